"""What a comparison tells its reader to do next."""

import pytest
from django.template.loader import render_to_string

from assay import stats
from assay_site.comparison.page import leaderboard
from assay_site.models import Role, User

SYSTEMS, ITEMS, CLOSE = ["a"] * 8 + ["b"] * 8, [*"stuvwxyz"] * 2, [1, 0] * 4 + [0, 1] * 4
GROUPS = [*"ppqqrrss"] * 2


@pytest.mark.parametrize(
    ("role", "values", "groups", "step"),
    [
        (Role.MAINTAINER, CLOSE, None, "add items that every system answers"),
        (Role.VIEWER, CLOSE, None, "ask a maintainer to add items that"),
        (Role.MAINTAINER, CLOSE, GROUPS, "add items in new groups"),
        (Role.VIEWER, [0] * 16, None, "read a few outputs to see why none passed"),
    ],
)
def test_the_step_fits_the_results_and_the_reader(rf, role, values, groups, step):
    request = rf.get("/")
    request.user = User(role=role)
    compared = leaderboard(stats.compare_systems(SYSTEMS, ITEMS, values, groups=groups))
    context = {"compared": compared, "request": request}
    assert render_to_string("site/comparison/next.html", context).strip().startswith(step)
