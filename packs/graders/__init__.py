"""Graders turn a reply into a mark. Each type is one module with a `Grader`, listed here."""

from assay.errors import Faults
from assay.tables import Table
from packs.graders.choice import Choice
from packs.graders.contains import Contains
from packs.graders.exact import Exact
from packs.graders.json_value import JsonValue
from packs.graders.judge import JudgeGrader
from packs.graders.number import Number
from packs.graders.protocol import Grader, Settings
from packs.graders.python import PythonFunction
from packs.graders.regex import Regex
from packs.pack import Pack, PackError

#: By the `type` in pack.toml.
GRADERS: dict[str, type[Grader]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Regex,
    "number": Number,
    "choice": Choice,
    "json": JsonValue,
    "python": PythonFunction,
    "judge": JudgeGrader,
}
SHARED_KEYS = ("type", "name", "expected", "extract")
MOST_GRADERS = 20


def grader_settings(pack: Pack) -> list[dict]:
    """Each [[grader]] table of pack.toml, unread."""
    if "graders" in pack.settings:
        raise PackError("pack.toml: graders is not a setting. Write [[grader]] above each.")
    listed = pack.settings.get("grader", [])
    listed = listed if isinstance(listed, list) else [listed]
    if len(listed) > MOST_GRADERS or not all(isinstance(each, dict) for each in listed):
        raise PackError(f"pack.toml may hold up to {MOST_GRADERS} tables headed [[grader]].")
    return listed


def read_graders(pack: Pack, table: Table) -> list[Grader]:
    """The pack's graders. Raises `InputError` for a wrong setting or a missing column."""
    graders = []
    with Faults(PackError) as faults:
        for values in grader_settings(pack):
            with faults.noted():
                graders.append(read_grader(values, pack, table))
    return graders


def read_grader(values: dict, pack: Pack, table: Table) -> Grader:
    """The grader that one [[grader]] table's `values` describe. Raises `InputError`."""
    if not (own := GRADERS.get(name := str(values.get("type")).strip().lower())):
        Settings(values, "[[grader]]", list(values)).refuse("type", f"one of {', '.join(GRADERS)}")
    return own(Settings(values, f"the {name} [[grader]]", (*SHARED_KEYS, *own.keys)), pack, table)
