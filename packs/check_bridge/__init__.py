"""The two programs that run inside sandboxes for a check.py pack, and the line between them.

`pack_side` runs the pack's scripts, in a process that `forks` makes for each check, and
`attempt_side` the attempt's code. Only JSON passes between them. Assay's own files are hidden from
a sandbox, so this package is copied in: it may import only itself, relatively, and the standard
library. `attempt_side` starts for every attempt, so it imports little.
"""
