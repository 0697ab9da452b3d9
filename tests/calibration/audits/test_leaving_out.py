"""A judge that has been retired must not hold back the one in use."""

from assay_site.models import LogEntry
from rating.models import Rater
from tests.calibration.audits.conftest import finding, noisy, row_of
from tests.rating.studies import rate


def test_a_retired_prompt_fails_its_sibling_until_it_is_left_out(assay, study):
    old = rate(study, "old", noisy(0.5, 9), kind="judge")
    Rater.objects.filter(pk=old.pk).update(name="sharp", prompt="draft")
    study.touch()
    rubric = finding(row_of(study, "sharp"), "rubric")
    assert rubric["verdict"] == "FAIL"
    assert "taken as rewordings" in rubric["explanation"] and "--leave-out" in rubric["explanation"]

    ran = assay("calibrate", study.name, "--leave-out", "Sharp (draft)", "--json")
    assert ran.json["left_out"] == ["sharp (draft)"]
    assert assay("judge", study.name, "--judge", "sharp").status == 0
    assay("calibrate", study.name, "--put-back", "sharp (draft)")
    assert assay("judge", study.name, "--judge", "sharp").status == 1
    assert LogEntry.objects.count() == 2


def test_a_wrong_name_leaves_nobody_out(assay, study):
    ran = assay("calibrate", study.name, "--leave-out", "kind", "--leave-out", "ann")
    assert ran.status == 2 and "There are: kind, sharp." in ran.err
    assert not Rater.objects.filter(left_out=True).exists()


def test_leaving_out_a_newer_judge_brings_back_the_earlier_audit(maintainer, study):
    study.raters.filter(name="sharp").update(version=1, identity="a" * 64)
    newer = rate(study, "newer", [1], kind="judge")
    Rater.objects.filter(pk=newer.pk).update(name="sharp", identity="b" * 64, version=2)
    assert row_of(study, "sharp v1")["lapsed"]
    url = f"/studies/{study.pk}/judges/leave-out/{newer.pk}/"
    assert url in maintainer.get(f"/studies/{study.pk}/judges/").text
    assert "Put back" in maintainer.post(url, follow=True).text
    assert row_of(study, "sharp")["verdict"] == "PASS"
