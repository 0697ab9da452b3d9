def split_bill(total: int, weights: list[int]) -> list[int]:
    """Round every share down, then hand out the spare pennies from the top."""
    if not weights or min(weights) < 0 or sum(weights) == 0:
        raise ValueError("the weights cannot share a bill")
    sign = -1 if total < 0 else 1
    shares = [abs(total) * weight // sum(weights) for weight in weights]
    payers = [index for index, weight in enumerate(weights) if weight]
    for index in payers[: abs(total) - sum(shares)]:
        shares[index] += 1
    return [sign * share for share in shares]
