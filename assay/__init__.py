"""Assay's library: statistics and audits that need no database and no Django set-up.

Submodules load on demand (`from assay import stats`), so that the command starts quickly.
"""

__version__ = "1.1.0"
