"""Scores that any kind of pack can use: opinions from 0 to 1, a composite and its gate."""
