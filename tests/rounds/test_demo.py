import pytest

from calibration.monitors.scoreboards import model_charts
from rounds import demo
from rounds.models import Attempt, Round, Scoreboard


@pytest.mark.slow
def test_the_demo_leaves_history_and_one_round_to_choose_in(background_jobs, viewer, monkeypatch):
    shown = []
    demo.populate(shown.append)
    count = Attempt.objects.count()
    flaky = Attempt.objects.counted().filter(model="simulated:flaky").order_by("outcome")
    assert {(a.outcome, bool(a.result.crash)) for a in flaky} == {("fail", True), ("pass", False)}
    for board in Scoreboard.objects.all():
        assert "cannot_check" not in {each.status for each in model_charts(board, board.updated)}
    waiting = Round.objects.awaiting_choice().get()
    assert waiting.passed >= 1
    assert not Attempt.objects.filter(outcome__endswith="error")
    for url in (
        "/rounds/",
        "/scoreboard/",
        waiting.get_absolute_url(),
        flaky[0].get_absolute_url(),
    ):
        assert "Simulated" in viewer.get(url).text
    assert "live round" not in str(shown)

    monkeypatch.setenv("GEMINI_API_KEY", "abc")
    demo.populate(shown.append)
    assert Attempt.objects.count() == count
    assert "live round" in shown[-1]
