"""The cases that check.py and outcome.py share. No model sees this file."""

from solution import initials

# A label, the input, the expected result, and what a wrong result means in plain words.
CASES = [
    ("Two names", "Ada Lovelace", "AL", "It gets an ordinary name wrong."),
    ("Small letters", "ada lovelace", "AL", "It does not make the letters capitals."),
    ("A hyphen", "Jean-Paul Sartre", "JPS", "It misses the name after a hyphen."),
    ("Extra spaces", "  Ada   Lovelace ", "AL", "It trips over extra spaces."),
    ("No name", "", "", "It does not cope with an empty name."),
]


def attempt(name: str) -> object:
    try:
        return initials(name)
    except Exception as error:  # noqa: BLE001
        return f"crashed ({type(error).__name__})"
