import calendar
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count as forever
from itertools import groupby, islice

DAYS_IN = {"day": 1, "week": 7}


def due_dates(start: date, every: int, unit: str, count: int, holidays: set[date]) -> list[date]:
    """The first `count` dates on which the chore is due."""
    if unit not in (*DAYS_IN, "month"):
        raise ValueError(f"unknown unit: {unit}")
    if every < 1 or count < 0:
        raise ValueError("every must be at least 1, and count at least 0")
    due = (next_free(day, holidays) for day in plan(start, every, unit))
    return list(islice((day for day, _ in groupby(due)), count))


def plan(start: date, every: int, unit: str) -> Iterator[date]:
    # Always count from the start, so that a short month or a holiday leaves no trace.
    for step in forever(0, every):
        if unit in DAYS_IN:
            yield start + timedelta(days=step * DAYS_IN[unit])
        else:
            years, month = divmod(start.month - 1 + step, 12)
            last = calendar.monthrange(start.year + years, month + 1)[1]
            yield date(start.year + years, month + 1, min(start.day, last))


def next_free(day: date, holidays: set[date]) -> date:
    while day in holidays:
        day += timedelta(days=1)
    return day
