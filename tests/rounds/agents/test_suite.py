"""An agent on a suite."""

from rounds.models import Attempt, Call
from tests.rounds.packs import write_pack


def test_an_agent_runs_a_suite_within_its_cap(assay, define, models, tmp_path):
    define("post()\npost()\nsolve()")
    for name in "ab":
        write_pack(tmp_path / "shop" / name)
    command = ("eval", tmp_path / "shop", "--models", "pocket+openai:chatterbox", "--json")
    capped = assay(*command, "--max-tokens", "70")
    assert capped.json["capped"] and not Attempt.objects.judged().exclude(outcome="pass").exists()
    assert sum(call.prompt_tokens + call.output_tokens for call in Call.objects.billed()) <= 70
    (row,) = assay(*command).json["systems"]
    assert row["system"].startswith("pocket@") and (row["score"]["value"], row["score"]["n"]) == (
        1,
        2,
    )
    assert assay(*command, "--models", "openai:chatterbox").json["calls"] == 2
