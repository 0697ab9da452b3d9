"""Mend a judge on the development labels, and prove it on the held-out ones."""
