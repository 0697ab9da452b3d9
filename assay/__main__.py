"""Start the `assay` command."""

import sys

from assay_site.cli import main

if __name__ == "__main__":
    sys.exit(main())
