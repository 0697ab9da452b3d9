"""The home page: first steps, then whatever needs attention."""
