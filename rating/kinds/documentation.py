"""A document is shown beside the code that it describes."""

from rating.documentation.studies import Documents

LAYOUT = Documents()
