"""A round in which models document a corpus."""
