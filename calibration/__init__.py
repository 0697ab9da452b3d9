"""Whether a number can be believed."""
