"""What authors write in a check gives the same value as plain Python gives in one process."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from packs.tree import write_tree
from tests.packs.making import attempt, make_pack, tree

IDIOMS = tomllib.loads(Path(__file__).with_name("idioms.toml").read_text())
REPORT = 'import json\nprint(json.dumps({"passed": False, "failures": [["", repr(found)]]}))\n'


@pytest.mark.parametrize("files", IDIOMS.values(), ids=IDIOMS)
def test_a_check_finds_what_it_would_in_one_process(sandbox, tmp_path, files):
    files = files | {"check.py": files["check.py"] + REPORT}
    beside = {path.removeprefix("fixture/"): text for path, text in files.items()}
    write_tree(tree(files | beside), tmp_path)
    printed = subprocess.check_output([sys.executable, "check.py"], cwd=tmp_path)
    [[_, expected]] = json.loads(printed.splitlines()[-1])["failures"]

    result = attempt(make_pack(files | {"solution.py": None}), files["solution.py"], sandbox)

    assert [failure.problem for failure in getattr(result, "failures", ())] == [expected], result
