"""What the simulated models write. They are read as text, and most are wrong on purpose."""
