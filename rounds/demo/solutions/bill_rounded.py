def split_bill(total: int, weights: list[int]) -> list[int]:
    if not any(weights) or min(weights) < 0:
        raise ValueError("bad weights")
    return [round(total * w / sum(weights)) for w in weights]
