"""The report.

    stored data --studies, scoreboards, monitors--> JSON --conclusions--> JSON --document--> HTML

The JSON holds no row id, address or clock time of its own, so the same data gives the same bytes
on any site. The HTML is drawn from that JSON alone.
"""
