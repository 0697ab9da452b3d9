def split_bill(total: int, weights: list[int]) -> list[int]:
    """Return what each person pays, in whole pence."""
    if not any(weights) or min(weights) < 0:
        raise ValueError("weights must not be negative, and at least one must be above 0")
    if total < 0:
        return [-share for share in split_bill(-total, weights)]
    whole = sum(weights)
    shares = [total * weight // whole for weight in weights]
    by_loss = sorted(range(len(weights)), key=lambda person: -(total * weights[person] % whole))
    for person in by_loss[: total - sum(shares)]:
        shares[person] += 1
    return shares
