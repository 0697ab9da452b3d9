from calendar import monthrange
from datetime import date, timedelta


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def due_dates(start: date, every: int, unit: str, count: int, holidays: set[date]) -> list[date]:
    if unit not in ("day", "week", "month") or every < 1 or count < 0:
        raise ValueError("bad rule")
    dates: list[date] = []
    planned = start
    while len(dates) < count:
        due = planned
        while due in holidays:
            due += timedelta(days=1)
        if due not in dates:
            dates.append(due)
        if unit == "month":
            planned = add_months(planned, every)
        else:
            planned += timedelta(days=every * (7 if unit == "week" else 1))
    return dates
