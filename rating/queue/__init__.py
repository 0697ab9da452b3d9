"""Who rates what next.

Every change to a queue is made in a transaction that first locks its study's row. Two changes
therefore never interleave, on any database, and no count below can drift.
"""

from rating.queue.places import queue_more, rebuild, refresh
