from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assay import stats
from assay.results import CannotCheck
from packs.loader import load_pack
from packs.store import store
from rounds.decision import choose
from rounds.models import Attempt, Scoreboard
from rounds.providers.scripted import Raw, Say, call, in_order
from rounds.scoreboard.chart import over_time
from rounds.scoreboard.summary import Summary, SystemScore, summarise_scoreboard
from rounds.scoreboard.tally import MOST_POINTS, Tally
from tests.rounds.packs import RIGHT, WRONG, label_of


def solves(code, tokens):
    calls = [call("write_file", path="solution.py", content=code), call("done")]
    return Say(calls=calls, usage={"completion_tokens": tokens}, cost=0.01)


@pytest.mark.slow
def test_rounds_and_repeats_accumulate_with_errors_outside_n(play, models):
    models["m"] = in_order(solves(RIGHT, 10), solves(WRONG, 90), Raw({}, 401), solves(RIGHT, 20))
    round_ = play("m")
    choose(round_, label_of(round_, "m"))
    play("m", n=3)
    [standing] = summarise_scoreboard(Scoreboard.objects.get(), k=2).standings
    assert standing.pass_rate == stats.pass_rate(2, 3)
    assert standing.pass_at_k.value == 1
    assert standing.pass_power_k.value == pytest.approx(1 / 3)
    assert (standing.tally.tokens, standing.errors) == ([10, 20, 90], "1 transport")
    assert standing.cost_per_pass == pytest.approx(0.015)
    assert standing.failing == [{"case": "Twice 3", "times": 1, "problem": "gave 9"}]
    assert standing.tally.chosen == 1
    [refused] = summarise_scoreboard(Scoreboard.objects.get(), k=4).standings
    assert isinstance(refused.pass_at_k, CannotCheck)


def test_one_unreported_cost_makes_the_cost_per_pass_unknown(play, models):
    models["m"] = in_order(solves(RIGHT, 10), "I pass.")
    play("m", n=2)
    assert summarise_scoreboard(Scoreboard.objects.get()).standings[0].cost_per_pass is None


def test_other_versions_and_ceilings_are_never_pooled(play, folder):
    play("chatterbox", n=1)
    play("chatterbox", n=1, max_tokens=1000)
    play("chatterbox", n=1, max_tokens=500)
    (folder / "brief.md").write_text("Double it.")
    play("chatterbox", n=1, version=store(load_pack(folder)))
    boards = Scoreboard.objects.order_by("pk")
    assert [Tally(**board.scores.get().tally).judged for board in boards] == [2, 1, 1]
    assert "500 output tokens (set by --max-tokens)" in str(boards[1].policy)


def test_the_pages_say_whether_a_gap_is_noise(play, viewer):
    round_ = play("aardvark", "chatterbox", n=1)
    sentence = stats.compare_rates(1, 1, 0, 1).text("openai:aardvark", "openai:chatterbox")
    for url in ("/scoreboard/", round_.get_absolute_url()):
        response = viewer.get(url, {"k": "many"})
        assert "cannot tell them apart" in response.text
        assert response.context["comparison"].sentence == sentence


def test_a_gap_is_weighed_against_every_pair_on_the_scoreboard():
    def headline(*passes):
        tallies = [Tally({"pass": passed, "fail": 20 - passed}) for passed in passes]
        return Summary(
            [SystemScore(f"m{i}", each, 3) for i, each in enumerate(tallies)], 3
        ).headline

    assert "more than noise" in headline(18, 8)
    assert "cannot tell them apart" in headline(18, 8, 8, 8, 8)


def test_history_stays_bounded_and_loses_no_attempt():
    tally, start = Tally(), datetime(2026, 1, 1, tzinfo=UTC)
    for day in range(500):
        attempt = Attempt(outcome="pass" if day % 5 else "fail")
        tally.add([attempt], start + timedelta(days=day * 7 % 500), {})
    times, passed, judged = zip(*tally.history, strict=True)
    assert (len(times), sum(passed), sum(judged)) == (MOST_POINTS, 400, 500)
    assert list(times) == sorted(times)


@pytest.mark.parametrize("url", ["/scoreboard/", "/rounds/"])
def test_more_rounds_cost_no_more_queries_and_no_attempt_is_read(play, viewer, url):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert viewer.get(url).status_code == 200
        return [query["sql"] for query in captured]

    play("chatterbox", n=1)
    few = queries()
    for tokens in (10, 20, 30):
        play("chatterbox", n=2, max_tokens=tokens)
    assert len(queries()) == len(few)
    assert "rounds_attempt" not in str(few)


@pytest.mark.parametrize(
    ("seconds", "ends"),
    [
        ([0], ["2025-12-29T00:00:00", "2026-01-04T00:00:00"]),
        ([0, 1], ["2025-12-31T23:55:00", "2026-01-01T00:05:01"]),
    ],
)
def test_the_time_axis_never_counts_in_parts_of_a_second(seconds, ends):
    history = [[f"2026-01-01T00:00:0{second}+00:00", 1, 1] for second in seconds]
    standing = SystemScore("m", Tally({"pass": len(history)}, history=history), 1)
    assert over_time(SimpleNamespace(standings=[standing])).layout["xaxis"]["range"] == ends
