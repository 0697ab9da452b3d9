"""Lend books and charge for late returns.

A `Shelf` tracks the copies, `due_date` says when a loan ends, and `late_fee` what lateness costs.
"""

from datetime import date, timedelta


def due_date(borrowed: date, days: int = 21, closed: frozenset[date] = frozenset()) -> date:
    """Work out the day on which a loan ends.

    The loan is extended a day at a time until it ends on a day when the library is open, which
    is never a Sunday.

    Args:
        borrowed: The day on which the book left the shelf.
        days: The length of the loan.
        closed: Further days on which the library is closed.

    Returns:
        The first open day on or after the end of the loan.

    Raises:
        ValueError: If `days` is less than one.
    """
    if days < 1:
        raise ValueError("a loan lasts at least one day")
    due = borrowed + timedelta(days=days)
    while due in closed or due.isoweekday() == 7:
        due += timedelta(days=1)
    return due


def late_fee(due: date, returned: date, pence_per_day: int = 15, cap: int = 600) -> int:
    """Charge `daily_rate` for each day after the due date."""
    days_late = max((returned - due).days, 0)
    return min(days_late * pence_per_day, cap)


class Shelf:
    """Count the copies of each title that are free to borrow.

    `lend` takes a copy off the shelf and `take_back` returns it.

    Args:
        copies: The number of copies owned, by title.
    """

    def __init__(self, copies: dict[str, int]) -> None:
        self._owned = dict(copies)
        self._free = dict(copies)

    def lend(self, title: str) -> int:
        """Take one copy of `title` off the shelf, and return how many are left.

        Raises `LookupError` if no copy is free.
        """
        if not self._free.get(title):
            raise LookupError(f"no free copy of {title}")
        self._free[title] -= 1
        return self._free[title]

    def take_back(self, title: str) -> None:
        if self._free.get(title, 0) >= self._owned.get(title, 0):
            raise ValueError(f"{title} is not out on loan")
        self._free[title] += 1
