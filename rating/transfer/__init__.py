"""Import and export.

    files --sources--> tables --layout, parsing--> Batch --plan--> Plan --storing--> a study

Only the last step writes, and it writes everything or nothing.
"""
