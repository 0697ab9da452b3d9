"""Users' tables, as they really save them: CSV, TSV, JSON, JSON Lines and xlsx."""

from assay.tables.column import Column
from assay.tables.limits import MAX_BYTES, TableError
from assay.tables.reader import read_table
from assay.tables.table import Table
from assay.tables.writer import csv_lines

__all__ = ["MAX_BYTES", "Column", "Table", "TableError", "csv_lines", "read_table"]
