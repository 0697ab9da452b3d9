"""Where alerts go, and their delivery. Monitors raise them."""
