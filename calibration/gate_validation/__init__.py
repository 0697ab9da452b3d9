"""Fit a gate on the development split, and test it against people on the rest."""
