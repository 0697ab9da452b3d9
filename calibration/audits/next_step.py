"""What to do about an audit's verdict."""

from typing import NamedTuple

from django.urls import reverse

from assay.results import Verdict
from calibration.audits.conclusion import Row
from rating.models import Rater


class NextStep(NamedTuple):
    """A sentence that follows "Next:", and the button that takes the step."""

    text: str
    button: str
    url: str
    for_viewers: bool = False


def next_step(row: Row, study_id: int, *, systems: int) -> NextStep:
    """For the audit `row` of a study whose items were made by so many `systems`."""
    judges, agreement = reverse("rating:judges", args=[study_id]), row["findings"][0]["verdict"]
    if row["lapsed"]:
        return NextStep("run the judge again, to audit it as it is now.", "Run it again", judges)
    if row["verdict"] == Verdict.PASS:
        if systems > 1:
            url = reverse("calibration:systems", args=[study_id])
            return NextStep(
                "put it to use on the systems.", "Which system is better?", url, for_viewers=True
            )
        url = reverse("calibration:monitor-new")
        return NextStep("put it to use, and watch it for drift.", "Make a monitor", url)
    is_obscured = (
        row["verdict"] == Verdict.CANNOT_CHECK and "could hide a failure" in row["sentence"]
    )
    if is_obscured or (row["verdict"] != Verdict.FAIL and agreement != Verdict.PASS):
        if is_obscured or (
            row["unscored"] and "too few labels" not in row["findings"][0]["headline"]
        ):
            return NextStep("get its verdicts on the unscored items.", "See its runs", judges)
        url = reverse("rating:raters", args=[study_id])
        return NextStep("have people rate more items.", "Invite people to rate", url)
    if row["kind"] != Rater.Kind.JUDGE:
        url = reverse("calibration:cell", args=[study_id, row["criterion_id"], row["judge_id"]])
        return NextStep(
            "read where it and people differ, and mend the check.",
            "See the items",
            url,
            for_viewers=True,
        )
    url = f"{reverse('calibration:tuner', args=[study_id])}?criterion={row['criterion_id']}"
    return NextStep("tune it on half of people's labels, and prove it on the rest.", "Mend it", url)
