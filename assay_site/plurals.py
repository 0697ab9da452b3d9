"""A number with its noun."""

from django.template.defaultfilters import pluralize


def count(number: int, noun: str) -> str:
    """As "1,200 items". An irregular noun gives both forms: "person,people"."""
    return f"{number:,} {pluralize(number, noun if ',' in noun else f'{noun},{noun}s')}"
