"""Outside coding agents: each runs in the sandbox, and reaches its model through our proxy."""
