"""The cases behind both the verdict and the board, so that the two cannot disagree."""

from datetime import date

from solution import due_dates

REFUSED = "refused"


def days(text: str) -> list[date]:
    return [date.fromisoformat(day) for day in text.split()]


class Case:
    """`rule` is "start every unit". `why` explains wrong dates that have no plainer cause."""

    def __init__(
        self,
        label: str,
        note: str,
        rule: str,
        due: str,
        why: str,
        holidays: str = "",
        count: int = 4,
    ) -> None:
        start, every, unit = rule.split()
        self.label, self.note, self.why = label, note, why
        self.rule = (date.fromisoformat(start), int(every), unit, count)
        self.holidays = days(holidays)
        self.expected = due if due == REFUSED else days(due)


CASES = [
    Case(
        "Feed the cat",
        "Every day, over the end of February.",
        "2025-02-27 1 day",
        "2025-02-27 2025-02-28 2025-03-01 2025-03-02",
        "It miscounts the days of a daily chore.",
    ),
    Case(
        "Water the plants",
        "Every three days.",
        "2025-06-01 3 day",
        "2025-06-01 2025-06-04 2025-06-07 2025-06-10",
        "It does not leave three days between dates.",
    ),
    Case(
        "Change the sheets",
        "Every other Saturday, into the new year.",
        "2025-12-06 2 week",
        "2025-12-06 2025-12-20 2026-01-03 2026-01-17",
        "It does not keep to every other Saturday.",
    ),
    Case(
        "Read the meter",
        "On the 15th of each month.",
        "2025-10-15 1 month",
        "2025-10-15 2025-11-15 2025-12-15 2026-01-15",
        "It does not keep to the same day of each month.",
    ),
    Case(
        "Pay the rent",
        "On the 31st, or the last day of a shorter month.",
        "2025-01-31 1 month",
        "2025-01-31 2025-02-28 2025-03-31 2025-04-30",
        "It gets the end of a short month wrong.",
    ),
    Case(
        "Test the smoke alarm",
        "On the 30th of each month, through a leap year's February.",
        "2023-12-30 1 month",
        "2023-12-30 2024-01-30 2024-02-29 2024-03-30",
        "It gets February wrong in a leap year.",
    ),
    Case(
        "Descale the kettle",
        "Every three months, on the 31st where there is one.",
        "2025-08-31 3 month",
        "2025-08-31 2025-11-30 2026-02-28 2026-05-31",
        "It gets the end of a short month wrong.",
    ),
    Case(
        "Put the bins out",
        "Every Monday. 26 May is a holiday.",
        "2025-05-19 1 week",
        "2025-05-19 2025-05-27 2025-06-02 2025-06-09",
        "A holiday should move one date to the next day, and leave the later ones alone.",
        holidays="2025-05-26",
    ),
    Case(
        "Take out the recycling",
        "Every Thursday. 25 and 26 December are both holidays.",
        "2025-12-18 1 week",
        "2025-12-18 2025-12-27 2026-01-01 2026-01-08",
        "Two holidays in a row should move one date past both, and leave the later ones alone.",
        holidays="2025-12-25 2025-12-26",
    ),
    Case(
        "Clean the oven",
        "On the 1st of each month, starting on a holiday.",
        "2026-01-01 1 month",
        "2026-01-02 2026-02-01 2026-03-01 2026-04-01",
        "Starting on a holiday should move only the first date.",
        holidays="2026-01-01",
    ),
    Case(
        "Do the accounts",
        "On the 31st. A holiday on 31 August pushes one date into September.",
        "2026-07-31 1 month",
        "2026-07-31 2026-09-01 2026-09-30 2026-10-31",
        "It loses its place when a holiday pushes a date into the next month.",
        holidays="2026-08-31",
    ),
    Case(
        "Wash up",
        "Every day, except the holiday on 25 December.",
        "2025-12-24 1 day",
        "2025-12-24 2025-12-26 2025-12-27 2025-12-28",
        "It mishandles a daily chore that a holiday moves onto the next day's.",
        holidays="2025-12-25",
    ),
    Case("No dates wanted", "None are asked for.", "2025-01-01 1 day", "", "", count=0),
    Case("Every fortnight", "That is not a known unit.", "2025-01-01 1 fortnight", REFUSED, ""),
    Case("Every 0 days", "Such a chore never moves on.", "2025-01-01 0 day", REFUSED, "", count=1),
    Case("Minus one date", "That makes no sense.", "2025-01-01 1 day", REFUSED, "", count=-1),
]


def show(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def attempt(case: Case) -> tuple[object, str]:
    """What the attempt gives, and its mistake in a plain sentence if it made one."""
    try:
        result = due_dates(*case.rule, set(case.holidays))
    except Exception as error:  # noqa: BLE001
        if case.expected == REFUSED and isinstance(error, ValueError):
            return REFUSED, ""
        return "crashed", f"It crashes ({type(error).__name__}) instead of answering."
    if not isinstance(result, list | tuple) or any(type(day) is not date for day in result):
        return "no dates", "It does not answer with a list of dates."
    return list(result), mistake(list(result), case)


def mistake(dates: list[date], case: Case) -> str:
    if dates == case.expected:
        return ""
    if not isinstance(case.expected, list):
        return "It accepts a rule that makes no sense, instead of refusing it."
    if len(dates) != len(case.expected):
        return f"It gives {len(dates)} dates when {len(case.expected)} were asked for."
    if len(set(dates)) < len(dates):
        return "It makes the chore due twice on the same day."
    got, due = next(pair for pair in zip(dates, case.expected, strict=True) if pair[0] != pair[1])
    if got in case.holidays:
        return f"It makes the chore due on {show(got)}, which is a holiday."
    earlier = dates[: dates.index(got)]
    same_month = (got.year, got.month) == (due.year, due.month)
    if same_month and earlier and got.day == earlier[-1].day < min(due.day, case.rule[0].day):
        return f"After a short month it stays on day {got.day}, and never returns to its own day."
    return case.why
