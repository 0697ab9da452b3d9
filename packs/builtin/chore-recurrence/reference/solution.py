from calendar import monthrange
from datetime import date, timedelta


def planned(start: date, steps: int, unit: str) -> date:
    if unit != "month":
        return start + timedelta(days=steps * (7 if unit == "week" else 1))
    year, month = divmod(start.year * 12 + start.month - 1 + steps, 12)
    return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))


def due_dates(start: date, every: int, unit: str, count: int, holidays: set[date]) -> list[date]:
    """Return the first `count` dates on which the chore is due."""
    if unit not in ("day", "week", "month") or every < 1 or count < 0:
        raise ValueError("unit must be day, week or month; every at least 1; count at least 0")
    dates: list[date] = []
    steps = 0
    while len(dates) < count:
        day = planned(start, steps, unit)
        while day in holidays:
            day += timedelta(days=1)
        if not dates or day > dates[-1]:
            dates.append(day)
        steps += every
    return dates
