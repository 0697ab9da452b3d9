"""Opinions on outputs, from people and from judges."""
