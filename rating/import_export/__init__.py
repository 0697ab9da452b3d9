"""Import and export. An import takes three steps, and only the last one writes:

1. Recognise the layout: a module in `formats` turns a file into a table.
2. Map the columns: `guesses` gives each a role, and `parser` reads a `Batch` from them.
3. Store: `plan` checks the batch against a study, and `store` writes all of it or nothing.

`sources` runs the first two for a command, and `uploads` all three for the browser.
"""
