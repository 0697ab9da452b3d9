import re

import pytest

from assay_site import jobs
from rating import holdout
from rating.models import JudgeRun, Look, Rater
from tests.calibration.tuner.conftest import FLAW, TEMPLATE, audits, flawed_judge, run
from tests.forms import form_with


@pytest.mark.slow
def test_edit_try_and_promote(replies, endpoint, maintainer, viewer):
    endpoint.models["judge"] = flawed_judge
    first, criterion = run(replies, TEMPLATE), replies.rubric.criteria.get()
    url = f"/studies/{replies.pk}/calibration/criteria/{criterion.pk}/judges/{first.pk}/version/"
    edit = {
        "model": "openai:judge",
        "max_tokens": 10**6,
        "template": TEMPLATE.replace("\n", "\r\n"),
    }
    assert "Change something" in maintainer.post(url, edit).text
    edit["template"] = edit["template"].replace(FLAW, "Be <exact>.")
    assert viewer.post(url, edit).status_code == 403
    (tried,) = {maintainer.post(url, edit).url for _ in range(2)}
    jobs.wait(JudgeRun.objects.all())
    page = maintainer.get(tried).text
    assert '<span class="gi">+Be &lt;exact&gt;. Pass or fail?</span>' in page
    assert re.search(r"fixed [1-9]\d* and broke 0", page)
    shown = {f"item {key}" for key in re.findall(r"<summary>(item-\d+) ", page)}
    assert shown
    assert shown <= holdout.stored_split(replies).development
    assert [row["lapsed"] for row in audits(replies).values()] == [""]
    assert (len(endpoint.requests), Look.objects.count()) == (72 + 36, 0)

    for _ in range(2):
        maintainer.post(tried + "run/", {"promote": "", "max_tokens": 10**6})
    jobs.wait(JudgeRun.objects.all())
    assert (
        "On held-out labels, grader v2 (own prompt) changes kappa by" in maintainer.get(tried).text
    )
    assert audits(replies)["grader v2 (own prompt)"]["verdict"] == "PASS"
    assert (len(endpoint.requests), Look.objects.count()) == (2 * 72, 1)
    assert (
        maintainer.get(tried + "export/").json()["messages"][0]["content"].startswith("Be <exact>")
    )


@pytest.mark.slow
def test_tuning_from_the_page_survives_a_double_click(scores, maintainer, run_jobs):
    url = f"/studies/{scores.pk}/calibration/tune/"
    form = form_with(maintainer.get(url), "Tune")
    for _ in range(2):
        form.press()
        run_jobs()
    page = maintainer.get(url).text
    assert (scores.tunings.count(), Rater.objects.filter(version=2).count()) == (1, 1)
    assert "is the new version of" in page
    assert "1 look at the held-out labels" in page
    version = re.search(r'href="([^"]+)">See the new version', page)[1]
    assert "quality = " in maintainer.get(version).text
