"""Small studies for tests."""

from rating.models import Criterion, Item, Rater, Rating, Rubric, Study

LEVELS = {
    "binary": [(0, "Fail"), (1, "Pass")],
    "scale": [(value, str(value)) for value in range(1, 6)],
    "categories": [(0, "Billing"), (1, "Bug"), (2, "Other")],
    "pair": [(0, "Tie"), (1, "A"), (2, "B")],
}


def make_study(name="answers", items=3, criteria=None, systems=("alpha-9b",), **fields):
    """Items are "item-0" and on, with the text "Answer 0." and on."""
    study = Study.objects.create(name=name, **fields)
    rubric = Rubric.objects.create(study=study, guidelines="Read it *all*.")
    criteria = criteria or {"quality": "scale"}
    for position, (criterion, kind) in enumerate(criteria.items()):
        levels = [{"value": v, "label": label, "description": ""} for v, label in LEVELS[kind]]
        Criterion.objects.create(
            rubric=rubric, name=criterion, kind=kind, levels=levels, position=position
        )
    add_items(study, items, systems, paired="pair" in criteria.values())
    return study


def add_items(study, count, systems=("alpha-9b",), paired=False):
    start = study.items.count()
    Item.objects.bulk_create(
        Item(
            study=study,
            key=f"item-{n}",
            system=systems[n % len(systems)],
            input=f"Question {n}?",
            text=f"Answer {n}.",
            text_b=f"Other reply {n}." if paired else "",
        )
        for n in range(start, start + count)
    )


def rate(study, name, values, kind="human", criterion=None, **occasion):
    """`values` is a list from item 0 on, or {item number: value}. None is unscored."""
    rater, _ = Rater.objects.get_or_create(study=study, name=name, kind=kind)
    criteria = study.rubric.criteria
    criterion = criteria.get(name=criterion) if criterion else criteria.first()
    items = dict(study.items.values_list("key", "pk"))
    Rating.objects.bulk_create(
        Rating(item_id=items[f"item-{n}"], criterion=criterion, rater=rater, value=v, **occasion)
        for n, v in (values.items() if isinstance(values, dict) else enumerate(values))
    )
    study.touch()
    return rater
