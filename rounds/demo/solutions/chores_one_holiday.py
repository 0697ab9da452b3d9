import calendar
import datetime as dt


def due_dates(
    start: dt.date, every: int, unit: str, count: int, holidays: set[dt.date]
) -> list[dt.date]:
    """Plan each date from the start, then move it off a holiday."""
    if every < 1 or count < 0:
        raise ValueError("every and count are out of range")
    result = []
    for n in range(0, count * every, every):
        if unit == "day":
            day = start + dt.timedelta(days=n)
        elif unit == "week":
            day = start + dt.timedelta(weeks=n)
        elif unit == "month":
            y = start.year + (start.month - 1 + n) // 12
            m = (start.month - 1 + n) % 12 + 1
            day = dt.date(y, m, min(start.day, calendar.monthrange(y, m)[1]))
        else:
            raise ValueError(f"unknown unit {unit}")
        if day in holidays:
            day += dt.timedelta(days=1)
        result.append(day)
    return result
