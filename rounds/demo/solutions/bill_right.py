from fractions import Fraction
from math import floor


def split_bill(total: int, weights: list[int]) -> list[int]:
    """Share a bill by the largest remainder method."""
    if any(weight < 0 for weight in weights) or sum(weights) == 0:
        raise ValueError("somebody must pay, and nobody can have a negative weight")
    exact = [Fraction(abs(total) * weight, sum(weights)) for weight in weights]
    shares = [floor(share) for share in exact]
    # Sorting is stable, so a tie goes to whoever is earlier in the list.
    unluckiest = sorted(range(len(shares)), key=lambda i: shares[i] - exact[i])
    for i in unluckiest[: abs(total) - sum(shares)]:
        shares[i] += 1
    return [-share for share in shares] if total < 0 else shares
