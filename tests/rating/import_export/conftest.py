import pytest

from rating.import_export.choices import Choices
from rating.import_export.scales import parse_scale
from rating.import_export.sources import read_sources, sources_at
from rating.import_export.store import store
from rating.models import Rating


def read_files(ratings, *items, **choices):
    """The batch in a ratings file and any items files. The keywords are those of `Choices`."""
    return read_sources(sources_at(ratings, *items), Choices(**choices))


@pytest.fixture
def bring(db, tmp_path):
    """`bring(ratings, items)` imports files of these contents into the study "s"."""

    def run(ratings=None, items=None, study="s", scales=None, **options):
        paths = []
        for name, text in (("ratings.csv", ratings), ("items.csv", items)):
            paths.append(text and tmp_path / name)
            if text:
                paths[-1].write_text(text, encoding="utf-8", newline="")
        wanted = {name: parse_scale(text) for name, text in (scales or {}).items()}
        return store(study, read_files(*paths, **options), wanted)

    return run


def values(study="s", **filters):
    """The stored values, by item and rater."""
    rows = Rating.objects.filter(item__study__name=study, **filters)
    return {(i, r): v for i, r, v in rows.values_list("item__key", "rater__name", "value")}


def long(*cells, rater="ann", kind="human", header=True):
    """A ratings file in which one rater gives these values to items 0, 1, 2 and so on."""
    rows = "".join(f"{item},{rater},{kind},{cell}\n" for item, cell in enumerate(cells))
    return ("item,rater,rater_kind,value\n" if header else "") + rows


def by_judge(*cells):
    return long(*cells, rater="j", kind="judge", header=False)
