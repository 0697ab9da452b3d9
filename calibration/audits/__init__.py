"""Whether the judges of a stored study can be believed: results, pages and terminal output."""
