import subprocess

import pytest

from tests.documentation import SOUND, SOURCE, judging


@pytest.fixture
def docs(docs_pack):
    folder = docs_pack.parent / "docs"
    folder.mkdir()
    for name, text in SOUND.items():
        (folder / f"{name}.md").write_text(f"{text}\n")
    return folder


def gate(assay, *more, docs="docs"):
    return assay("score", "sums", "--docs", docs, "--gate", *more)


def test_sound_documents_pass_and_are_judged_once(assay, docs, endpoint):
    for _ in range(2):
        ran = gate(assay, "--judge", "openai:kind")
        assert ran.status == 0 and "3 of 3" in ran.out and "unvalidated" in ran.out
    assert len(endpoint.requests) == 9


def test_reasons_are_given_at_their_file_and_line(assay, docs, endpoint):
    (docs / "add.md").write_text(SOUND["add"] + "\nPass `carry_bit` too.\n")
    endpoint.models["kind"] = judging(lambda shown: 2 if "halve" in shown else 5)
    ran = gate(assay, "--judge", "openai:kind")

    assert ran.status == 1
    assert any(
        line.startswith("docs/add.md:4:") and "carry_bit" in line for line in ran.out.splitlines()
    )
    assert "docs/halve.md:1: halve: Judge, accuracy 2: As I see it." in ran.out
    assert "negate.md" not in ran.out
    assert len(endpoint.requests) == 6


def test_static_only_calls_nothing_and_only_rejects(assay, docs, endpoint):
    passed = gate(assay, "--static-only", "--json")
    assert (passed.status, passed.json["decisions"]["publish"]) == (0, 0)

    docstrings = gate(assay, "--static-only", docs="sums/src")
    assert docstrings.status == 1 and "sums/src/sums.py:7:" in docstrings.out
    assert not endpoint.requests


def test_nothing_matched_does_not_pass(assay, docs_pack):
    (docs_pack.parent / "docs").mkdir()
    (docs_pack.parent / "docs" / "welcome.md").write_text("Hello.")
    ran = gate(assay, "--static-only")
    assert ran.status == 1 and "Nothing under docs matched" in ran.out and "welcome.md:1" in ran.out


def test_only_what_changed_is_gated(assay, docs):
    (docs / "add.md").write_text("Uses `carry_bit`.")
    for command in ("init", "add .", "-c user.name=T -c user.email=t@example.org commit -m Start"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    since = ("--static-only", "--changed-since", "HEAD", "--json")
    assert gate(assay, *since).status == 0

    (docs / "halve.md").write_text("Uses `rounding_mode`.")
    ran = gate(assay, *since)
    assert (ran.status, [d["file"] for d in ran.json["documents"]]) == (1, ["docs/halve.md"])


def test_generated_files_are_matched_again(assay, docs_pack):
    assay("generate", docs_pack, "--models", "openai:writer", "--out", "docs")
    assert gate(assay, "--judge", "openai:kind", "--json").json["decisions"]["publish"] == 3


def test_a_page_for_a_function_that_does_not_exist_fails(assay, docs):
    (docs / "welcome.md").write_text("Hello.")
    assert gate(assay, "--static-only").status == 0

    (docs / "square_root.md").write_text("# `square_root`\n\nReturns the root of `number`.")
    for how in (["--static-only"], ["--judge", "openai:kind"]):
        ran = gate(assay, *how)
        assert ran.status == 1
        assert "docs/square_root.md:1: fails: No public symbol is called square_root" in ran.out


def test_removing_a_function_fails_its_unchanged_page(assay, docs, docs_pack):
    (docs / "negate.md").write_text("# `negate`\n\nFlips the sign.")
    for command in ("init", "add .", "-c user.name=T -c user.email=t@example.org commit -m Start"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    (docs_pack / "src/sums.py").write_text(SOURCE[: SOURCE.index("def negate")])
    ran = gate(assay, "--static-only", "--changed-since", "HEAD")
    assert ran.status == 1 and "docs/negate.md:1: fails" in ran.out


@pytest.mark.parametrize("harm", ["too long", "unreadable", "source broken"])
def test_what_cannot_be_checked_does_not_pass(assay, docs, docs_pack, harm):
    if harm == "source broken":
        (docs_pack / "src/sums.py").write_text(SOURCE + "def broken(:")
        (docs_pack / "src/more.py").write_text('def one():\n    """Returns 1."""\n    return 1\n')
    else:
        filler = "word " * (50_000 if harm == "too long" else 500_000)
        (docs / "add.md").write_text(f"Uses `carry_bit`. {filler}")
    ran = gate(assay, "--static-only", docs="sums/src" if harm == "source broken" else "docs")
    assert ran.status == 1 and ("sums.py:" if harm == "source broken" else "add.md:1") in ran.out


def test_a_run_in_ci_leaves_no_word_of_licences_in_the_report(assay, docs, tmp_path):
    gate(assay, "--judge", "openai:kind")
    ran = assay("report", "--out", tmp_path / "report", "--json")
    assert ran.json["withheld"]["studies"] == 0 and "licence" not in str(ran.json["notes"])
    assert not ran.json["studies"]


def test_a_document_that_the_judge_left_unscored_can_be_asked_about_again(assay, docs, endpoint):
    sound = endpoint.models["kind"]
    endpoint.models["kind"] = lambda asked: "Hmm." if "halve" in asked.text else sound(asked)
    assert gate(assay, "--judge", "openai:kind").status == 1
    endpoint.models["kind"] = sound
    assert assay("run-judge", "sums in CI", "--model", "openai:kind", "--ask-again").status == 0
    assert gate(assay, "--judge", "openai:kind").status == 0 and len(endpoint.requests) == 12
