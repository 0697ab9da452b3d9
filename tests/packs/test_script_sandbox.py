"""One check after another shares the scripts' sandbox, and nothing that a check leaves there."""

import pytest

from packs.hidden_checks import CheckError
from tests.packs.making import CHECK, RIGHT, WRONG, attempt, make_pack

#: Its one failure names the process that forked it, and all that an earlier check could have left.
LOOKS = """\
import glob, json, os, solution
seen = [os.getppid(), hasattr(json, "left"), os.environ.get("LEFT"), os.listdir(os.environ["HOME"])]
seen += [len(glob.glob(os.path.dirname(os.getcwd()) + "/../*")), os.listdir()]
json.left = os.environ["LEFT"] = "left"
for folder in (os.environ["HOME"], "."):
    open(f"{folder}/left", "w").close()
print(json.dumps({"passed": False, "failures": [["seen", seen]]}))
"""


def test_a_check_finds_nothing_of_the_one_before(each_sandbox):
    pack = make_pack({"check.py": LOOKS})
    first, second = (attempt(pack, RIGHT, each_sandbox).failures[0].problem for _ in range(2))
    assert first == second
    assert first.endswith(', false, null, [], 1, ["solution.py"]]')


def test_a_file_in_the_sandboxs_own_tmp_is_gone_by_the_next_check(isolating):
    if isolating.name != "bubblewrap":
        pytest.skip("only bubblewrap gives a sandbox its own /tmp")
    pack = make_pack({"check.py": f"open('/tmp/left', 'x').close()\n{CHECK}"})
    assert [attempt(pack, RIGHT, isolating).passed for _ in range(2)] == [True, True]


def test_a_script_that_is_killed_costs_only_its_own_check(isolating):
    dies = "import os, solution\nif solution.double(1) == 1:\n    os.abort()\n"
    pack = make_pack({"check.py": dies + CHECK})
    died = attempt(pack, WRONG, isolating)
    assert isinstance(died, CheckError)
    assert "status 134" in died.reason
    assert attempt(pack, RIGHT, isolating).passed


def test_scripts_that_are_compiled_once_know_where_they_are_in_each_check(isolating):
    here = "def here():\n    return here.__code__.co_filename == __file__\n"
    check = f"import cases\n{here}assert here() and cases.here()\n{CHECK}"
    pack = make_pack({"check.py": check, "cases.py": f"# Cases.\n{here}", "unused.py": "def ("})
    assert [attempt(pack, RIGHT, isolating).passed for _ in range(2)] == [True, True]
