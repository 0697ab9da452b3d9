"""The cases behind both the verdict and the board, so that the two cannot disagree."""

from solution import split_bill

REFUSED = "refused"
NAMES = ["Ana", "Ben", "Cal", "Dee"]

# Label, note, total, weights, and the shares expected.
CASES = [
    ("£30.00 between three", "It divides evenly.", 3000, [1, 1, 1], [1000, 1000, 1000]),
    ("£10.00 between three", "One penny is left over.", 1000, [1, 1, 1], [334, 333, 333]),
    ("£20.00 between three", "Two pennies are left over.", 2000, [1, 1, 1], [667, 667, 666]),
    ("3p between four", "There are fewer pennies than people.", 3, [1, 1, 1, 1], [1, 1, 1, 0]),
    ("£45.00, Ana pays double", "Ana pays for two.", 4500, [2, 1], [3000, 1500]),
    ("£10.00, Ben pays double", "The spare penny is Ben's.", 1000, [1, 2], [333, 667]),
    (
        "£100.00 split 4 : 2 : 1",
        "The spare penny is Cal's, who was rounded down the most.",
        10000,
        [4, 2, 1],
        [5714, 2857, 1429],
    ),
    ("£10.01, Ana is the guest", "Ana pays nothing.", 1001, [0, 1, 1], [0, 501, 500]),
    ("£12.34 for one", "Ana eats alone.", 1234, [3], [1234]),
    ("Nothing to pay", "The bill is zero.", 0, [1, 2], [0, 0]),
    ("A £10.00 refund", "It mirrors a £10.00 bill.", -1000, [1, 1, 1], [-334, -333, -333]),
    (
        "A huge bill",
        "Too large for a calculator's rounding.",
        10**17 + 1,
        [1, 2],
        [33_333_333_333_333_334, 66_666_666_666_666_667],
    ),
    ("Nobody at the table", "There is no one to pay.", 1000, [], REFUSED),
    ("Everyone is a guest", "Every weight is zero.", 1000, [0, 0], REFUSED),
    ("A negative weight", "Ben's weight is below zero.", 1000, [2, -1], REFUSED),
]


def money(pence: int) -> str:
    pounds, rest = divmod(abs(pence), 100)
    return f"{'-' if pence < 0 else ''}£{pounds:,}.{rest:02}"


def is_shares(result: object) -> bool:
    return isinstance(result, list | tuple) and all(type(share) is int for share in result)


def attempt(total: int, weights: list[int], expected: object) -> tuple[object, str]:
    """What the attempt gives, and its mistake in a plain sentence if it made one."""
    given = list(weights)
    try:
        result = split_bill(total, given)
    except Exception as error:  # noqa: BLE001
        if not isinstance(error, ValueError):
            return "crashed", f"It crashes ({type(error).__name__}) instead of answering."
        return REFUSED, "" if expected == REFUSED else "It refuses a bill that can be split."
    if not is_shares(result):
        return "no shares", "It does not answer with a list of whole pence."
    if given != weights:
        return "changed the list", "It changes the list of weights that it was given."
    return list(result), mistake(list(result), total, weights, expected)


def mistake(shares: list[int], total: int, weights: list[int], expected: object) -> str:
    if shares == expected:
        return ""
    if not isinstance(expected, list):
        return "It splits a bill that cannot be split, instead of refusing."
    if len(shares) != len(weights):
        return f"It gives {len(shares)} shares for {len(weights)} people."
    if gap := abs(sum(shares)) - abs(total):
        return (
            f"The shares add up to {money(sum(shares))}, which is "
            f"{money(abs(gap))} {'more' if gap > 0 else 'less'} than the bill."
        )
    if any(share and not weight for share, weight in zip(shares, weights, strict=True)):
        return "It charges a guest who should pay nothing."
    if all(abs(share - due) <= 1 for share, due in zip(shares, expected, strict=True)):
        return "The total is right, but a spare penny goes to the wrong person."
    return "The total is right, but someone pays more than their fair share."
