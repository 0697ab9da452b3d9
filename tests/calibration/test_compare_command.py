import json
import os
import subprocess
import sys

import pytest

from tests.environment import ROOT

TOOLS = ROOT / "tests" / "rating" / "import_export" / "files"
CLEAN = "system,item,value\n" + "".join(f"main,{i},1\nnew,{i},{int(i >= 10)}\n" for i in range(20))


@pytest.fixture
def compare(assay, tmp_path):
    def run(text, *flags):
        (tmp_path / "results.csv").write_text(text, encoding="utf-8")
        return assay("compare", tmp_path / "results.csv", *flags)

    return run


def scores(ran):
    return {
        row["system"]: (row["score"]["value"], row["score"]["n"]) for row in ran.json["systems"]
    }


def test_only_the_gate_turns_a_loss_into_an_exit_status(compare, tmp_path):
    assert compare(CLEAN, "--baseline=main").status == 0
    assert compare(CLEAN, "--baseline=new", "--gate").status == 0
    ran = compare(CLEAN, "--baseline=main", "--gate", "--markdown", "--summary", tmp_path / "s.md")
    assert ran.status == 1
    assert ran.out.startswith("**FAIL. Shown worse than main: new.**")
    assert (tmp_path / "s.md").read_text().strip() == ran.out.strip()
    data = compare(CLEAN, "--baseline=main", "--json").json
    assert ([row["item"] for row in data["broke"]], data["fixed"]) == (list("0123456789"), [])


@pytest.mark.parametrize(
    "text",
    [
        "Results\n\nModel;Task ID;Passed\n"
        + "".join(
            f"main;{i};yes\n{'new' if i else 'NEW '};{i}.0;{'PASS' if i >= 10 else 'fail'}\n"
            for i in range(20)
        ),
        "id,main,new\n" + "".join(f"{i},1,{int(i >= 10)}\n" for i in range(20)),
        "".join(
            json.dumps(
                {"id": f"{s}{i}", "model": s, "question": f"Q{i}?", "ok": s == "main" or i >= 10}
            )
            + "\n"
            for s in ("main", "new")
            for i in range(20)
        ),
        "item,group,system,value\n"
        + "".join(f"m{i},{i},main,1\nn{i},{i},new,{int(i >= 10)}\n" for i in range(20)),
        "task,item,system,value\n"
        + "".join(
            f"t{i % 2},{i // 2},main,1\nt{i % 2},{i // 2},new,{int(i >= 10)}\n" for i in range(20)
        ),
        "agent,task,passes,attempts\n"
        + "".join(f"main,{i},3,3\nnew,{i},{5 * (i >= 10)},5\n" for i in range(20)),
    ],
    ids=["typed", "wide", "row ids", "output ids", "numbered by task", "counts"],
)
def test_a_file_as_people_save_it_gives_the_clean_answer(compare, text):
    found, clean = (compare(each, "--json").json for each in (text, CLEAN))
    assert found["differences"] == clean["differences"]
    assert found["sentence"] == clean["sentence"]


def test_a_name_spelled_another_way_is_the_same_system(compare):
    text = "left,right,winner\n" + "wren,lark,wren\n" * 3 + "Wren,lark.,ｌａｒｋ\n"
    assert scores(compare(text, "--json")) == {
        "wren": pytest.approx((0.75, 4)),
        "lark": pytest.approx((0.25, 4)),
    }


def test_one_model_with_two_prompts_is_two_systems(compare):
    text = "model,prompt,case,score\n" + "".join(f"m,long,{i},1\nm,short,{i},0\n" for i in range(4))
    assert scores(compare(text, "--json")) == {"m + long": (1, 4), "m + short": (0, 4)}


def test_metrics_are_never_averaged(compare):
    text = "system,item,metric,value\n" + "".join(
        f"a,{i},tone,4\na,{i},facts,{i}\n" for i in range(4)
    )
    assert "2 metrics, which cannot be averaged: facts, tone" in compare(text).err
    assert scores(compare(text, "--metric=Facts", "--json")) == {"a": (1.5, 4)}


def test_columns_prices_slices_and_the_grid(compare):
    text = "who,q,x,y,topic,cost,tokens\n" + "".join(
        f"{s},{i},{i % 2},9,t{i // 4},$0.25,2000\n" for s in "ab" for i in range(8)
    )
    flags = "--column who=system --column q=item --metric x --price a=5 --slice topic --grid --json"
    data = compare(text, *flags.split()).json
    assert [(s["cost"], s["at_your_prices"]) for s in data["systems"]] == [
        (0.25, 0.01),
        (0.25, None),
    ]
    assert [part["label"] for part in data["slices"]["topic"]] == ["t0", "t1"]
    assert data["grid"]["values"] == [[0, 1] * 4] * 2


def test_votes_as_flags_and_a_judges_ranking(compare, tmp_path):
    pairs = [("x", "y"), ("y", "z"), ("x", "z")] * 8
    text = "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
    text += "".join(f"{a},{b},{int(i > 2)},{int(i <= 2)},0\n" for i, (a, b) in enumerate(pairs))
    judged = "left,right,judge,winner\n" + "".join(f"{a},{b},contrary,{b}\n" for a, b in pairs)
    (tmp_path / "judges.csv").write_text(judged)
    data = compare(text, "--judge-file", tmp_path / "judges.csv", "--json").json
    assert [row["system"] for row in data["systems"]] == ["x", "y", "z"]
    assert [(row["judge"], row["correlation"]["value"]) for row in data["judges"]] == [
        ("contrary", -1)
    ]


def test_promptfoo_is_read_by_case(assay):
    data = assay("compare", TOOLS / "promptfoo.json", "--json").json
    assert [(row["system"], row["missing"]) for row in data["systems"]] == [
        ("openai:careful", 0),
        ("openai:hasty", 2),
    ]


@pytest.mark.slow
def test_a_file_needs_no_database(tmp_path):
    home = tmp_path / "home"
    command = [sys.executable, "-m", "assay", "compare", TOOLS / "inspect.eval", "--rater=human"]
    ran = subprocess.run(
        command,
        env=os.environ | {"ASSAY_HOME": str(home)},
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert (ran.returncode, ran.stderr, list(home.glob("*.sqlite3"))) == (0, "", [])


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CLEAN, ["--gate"], "needs --baseline"),
        (CLEAN, ["--baseline=old"], "The systems are: main, new"),
        (CLEAN, ["--margin=two"], "must be a number"),
        (CLEAN, ["--price=main"], "must be like"),
        (CLEAN, ["--price=main=3"], "have no tokens"),
        (CLEAN, ["--column=item=thing"], "There is no role"),
        (CLEAN, ["--slice=system"], "differs between the rows of one item"),
        (CLEAN + "new,20,timeout\n", [], 'row 42, column "value": "timeout" is not a number'),
        (CLEAN + ",20,1\n", [], 'row 42, column "system": it is empty'),
        ("item,value\n1,1\n", [], "--column NAME=system"),
        ("system,item,value,trials\na,1,6,5\n", [], "6 successes in 5 trials"),
        ("system,system_b,value\nx,y,A\nx,y,maybe\n", [], "row 3"),
        ("system,system_b,value\nx,y,1\nx,y,0\n", [], "could be the first system"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_bad_input_exits_2_with_its_cause(compare, text, flags, message):
    ran = compare(text, *flags)
    assert ran.status == 2
    assert message in ran.err
