"""Lines and commands, as people really type them."""

import pytest

from assay.errors import InputError
from rounds.github.issue_commands import choice_in, commands_in, request_in


@pytest.mark.parametrize(
    "body",
    [
        "pack: tax\nmodels: a:x, b:y:8b",
        "Fix it.\r\n\r\nPack : tax\r\nMODELS:a:x;b:y:8b\r\n",
        "\ufeff- **Pack:** `tax`\n- **Models**: `a:x`, `b:y:8b`",
        "pack: “tax”\nmodel: a:x and b:y:8b.",
        "models:\n  - a:x\n  - b:y:8b\npack: tax",
        "pack: tax\nmodels: a:x,\nb:y:8b\nThanks!",
        '```yaml\npack: \'tax\'\nmodels: ["a:x", "b:y:8b"]\n```',
        "<!-- pack: NAME\nmodels: A -->\n> pack: old\n\npack: tax\nmodels: a:x b:y:8b",
        "```\nTraceback\nmodels: 3\n```\npack: tax\npack: tax\nmodels: a:x,b:y:8b",
    ],
)
def test_every_spelling_asks_for_the_same_round(body):
    wishes = request_in(body)
    assert (wishes.pack, list(map(str, wishes.models))) == ("tax", ["a:x", "b:y:8b"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pack:\nSome text", "`pack:` line is empty"),
        ("pack: a\npack: b", "two different `pack:` lines"),
        ("models: gpt-5", "'gpt-5' is not a model"),
        ("models: ,", "names no model"),
    ],
)
def test_a_bad_line_names_its_cause(body, cause):
    with pytest.raises(InputError, match=cause):
        request_in(body)


@pytest.mark.parametrize(
    "body",
    [
        "/assay choose B",
        "  /Assay  CHOOSE\u00a0b.\r\n",
        "Clearly the best.\r\n/assay choose `B`\r\nThanks",
        "> /assay choose A\n\n/assay choose B",
        "/assay choose Attempt B\n/assay choose B",
        "/assay choose B\n---\nSent from my phone",
    ],
)
def test_every_spelling_makes_the_same_choice(body):
    assert choice_in(commands_in(body)) == "B"


@pytest.mark.parametrize(
    "body",
    [
        "> /assay choose B",
        "> They said\n/assay choose B",
        "```\n/assay choose B\n```",
        "~~~\n/assay choose B",
        "    /assay choose B",
        "`/assay choose B`",
        "Type `\n/assay choose B\n` to choose",
        "<!--\n/assay choose B\n-->",
        "See <!--\n/assay choose B\n-->",
        "<blockquote>\n\n/assay choose B\n\n</blockquote>",
        "I would /assay choose B",
        "/assayer choose B",
    ],
)
def test_a_command_that_is_only_mentioned_is_none(body):
    assert commands_in(body) == []


@pytest.mark.parametrize(
    "body", ["/assay", "/assay choose", "/assay pick B", "/assay choose A\n/assay choose B"]
)
def test_an_unclear_command_chooses_nothing(body):
    with pytest.raises(InputError):
        choice_in(commands_in(body))
