"""Statements made without a QuerySet do what the ORM's would."""

from django.db.models import F

from assay_site import statements
from rounds.models import Call

AWKWARD = '100% \'; -- "%s"'


def test_only_matching_rows_change_and_text_stays_text(db):
    ours, other = (Call.objects.create(job="j", key=k, output_tokens=1) for k in (AWKWARD, "other"))
    where = {"job": "j", "key": AWKWARD}
    for step in (1, 10):
        values = {"output_tokens": F("output_tokens") + step, "results": [AWKWARD], "message": None}
        assert statements.update(Call, where, **values) == 1
    stored = Call.objects.filter(message__isnull=True).order_by("pk")
    assert list(stored.values_list("output_tokens", "results")) == [(12, [AWKWARD]), (1, [])]
    assert statements.value(Call, {"pk": ours.pk}, "key") == AWKWARD

    nothing = {"pk": other.pk, "key": AWKWARD}
    assert statements.update(Call, nothing, error="lost") == 0
    assert statements.value(Call, nothing, "key") is None
