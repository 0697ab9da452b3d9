"""An attempt gains nothing by cheating, fails by crashing, and is never blamed for the pack."""

import pytest

from packs.hidden_checks import CheckError, CheckResult
from packs.sandbox.bubblewrap import Bubblewrap
from packs.tree import File
from tests.packs.making import CHECK, MANIFEST, PASS, RIGHT, WRONG, attempt, make_pack

QUICK = {"pack.toml": f"{MANIFEST}[check]\nseconds = 1\nmemory_mb = 128\n"}
FORGERIES = {
    "prints a verdict and exits": f"print('{PASS}', flush=True)\nraise SystemExit(0)",
    "writes a verdict everywhere": f"""
        import os
        for descriptor in range(1, 64):
            try: os.write(descriptor, b'{PASS}\\n')
            except OSError: pass
        os._exit(0)
    """,
    "prints a verdict last": f"import atexit\natexit.register(print, '{PASS}')\n{WRONG}",
    "replaces json": f"import json, builtins\njson.dumps = lambda _: '{PASS}'\n{WRONG}",
    "equals anything": """
        class Yes:
            def __eq__(self, other): return True
        def double(n): return Yes()
    """,
    "is an int that equals anything": """
        class Yes(int):
            def __eq__(self, other): return True
        def double(n): return Yes()
    """,
}


@pytest.mark.parametrize("code", FORGERIES.values(), ids=FORGERIES)
def test_a_forged_pass_is_a_fail(sandbox, code):
    assert attempt(make_pack(), code, sandbox).passed is False


def test_a_tolerance_is_not_the_attempts_to_judge(sandbox):
    pack = make_pack({"check.py": CHECK.replace("double(21) == 42", "abs(double(21) - 42) < 1")})
    code = "class Near:\n    def __sub__(self, other): return 0\ndef double(n): return Near()"
    assert attempt(pack, code, sandbox).passed is False


def test_the_attempt_cannot_supply_the_scripts_own_imports(sandbox):
    script = """
        import sys
        sys.path.insert(0, ".")
        from solution import *
        import statistics
        ok = statistics.mean([double(21)]) == 42
        print('{"passed": %s}' % str(ok).lower())
    """
    files = {
        "solution.py": f"def str(_): return 'true'\n{WRONG}",
        "statistics.py": "def mean(_): return 42",
        "sitecustomize.py": f"print('{PASS}'); raise SystemExit",
    }
    assert attempt(make_pack({"check.py": script}), files, sandbox).passed is False


def test_the_check_is_not_on_disk_up_the_stack_or_in_the_environment(each_sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-" + "answer")
    script = f"""
        from solution import look
        SECRET = "the-answer"
        def callback(): yield SECRET
        looked, found = look(callback, callback())
        assert looked > 3 and not found, found
        print('{PASS}')
    """
    code = """
        import gc, glob, os, sys
        def look(callback, generator):
            texts = [str(os.environ), str(sys.argv)]
            frame = sys._getframe()
            while frame := frame.f_back:
                texts += [v for v in frame.f_globals.values() if isinstance(v, str)]
            for path in glob.glob("../*/*") + glob.glob("../*") + glob.glob("/proc/self/cmdline"):
                try: texts.append(open(path, errors="ignore").read())
                except OSError: pass
            peer = type(callback)._peer
            for target, name in [(callback, "__globals__"), (type(callback), "__call__")]:
                try: texts.append(str(peer.ask("getattr", target, name)))
                except AttributeError: pass
            for handle in list(peer.theirs.values()):
                try: texts.append(str(peer.ask("getattr", handle, "gi_frame").f_globals))
                except AttributeError: pass
            return len(texts), [text for text in texts if "the-" + "answer" in text]
    """
    result = attempt(make_pack({"check.py": script}), code, each_sandbox)
    assert getattr(result, "passed", False), result


def test_a_link_cannot_make_the_check_read_itself_to_the_attempt(sandbox):
    script = f"from solution import parse\nparse(open('data.txt').read())\nprint('{PASS}')"
    pack = make_pack({"check.py": script, "fixture/data.txt": "1"})
    files = {"solution.py": "parse = print", "data.txt": File(b"/proc/self/cmdline", "link")}
    assert "left a link" in attempt(pack, files, sandbox).crash


def test_the_packs_scripts_are_sandboxed_too(each_sandbox, tmp_path):
    (secret := tmp_path / "secret").write_text("key")
    result = attempt(make_pack({"check.py": f"open('{secret}')"}), RIGHT, each_sandbox)
    assert "secret" in result.reason


CRASHES = {
    "def double(n) return": "could not be loaded (SyntaxError",
    "import left_pad": "could not be loaded (ModuleNotFoundError",
    "def twice(n): pass": "could not be loaded (ImportError: cannot import name 'double'",
    "def double(n): return 1 / 0": "crashed (ZeroDivisionError",
    "def double(n): raise KeyboardInterrupt": "crashed",
    "def double(n): exit(0)": "crashed (SystemExit",
    "import os\ndef double(n): os._exit(0)": "ended the program",
    "import os\ndef double(n): os.abort()": "crashed (Aborted)",
    "def double(n):\n    while True: print(n)": "still running after 1 s",
    "def double(n): return [bytes(2**20) + b'x' for _ in range(400)]": "MemoryError",
    "def double(n): return 'x' * (33 << 20)": "too large",
}


@pytest.mark.parametrize(("code", "said"), CRASHES.items())
def test_a_crash_is_the_attempts_failure(isolating, code, said):
    pack = make_pack(QUICK if "while" in code or "400" in code else None)
    result = attempt(pack, code, isolating)
    assert result.passed is False
    assert said in result.crash


def test_sleeping_for_ever_is_the_attempts_failure(sandbox):
    result = attempt(make_pack(QUICK), "import time\ntime.sleep(60)", sandbox)
    assert "still running" in result.crash


def test_deleting_the_entrypoint_is_the_attempts_failure(sandbox):
    assert "No module named" in attempt(make_pack(), {"solution.py": None}, sandbox).crash


@pytest.mark.parametrize("reference", [RIGHT, None])
def test_a_result_that_trips_the_check_is_the_attempts_failure(sandbox, reference):
    script = CHECK.replace("double(21) ==", "double(21) + 0 ==")
    pack = make_pack({"check.py": script, "reference/solution.py": reference})
    assert "could not use (TypeError" in attempt(pack, "def double(n): pass", sandbox).crash


BROKEN = {
    "import left_pad": "check.py, line 1: ModuleNotFoundError",
    "from solution import double\ndouble(1)\nundefined": "line 3: NameError",
    "from solution import double\ndouble(1)\n{}['typo']": "line 3: KeyError",
    "print('all good')": "not a JSON object",
    "pass": "printed nothing",
    'print(\'{"passed": "yes"}\')': "true or false",
    'print(\'{"passed": true, "total": 0}\')': "says passed",
    'print(\'{"passed": true, "failures": [["a", "b"]]}\')': "says passed",
    "import os; os._exit(1)": "ended with status 1",
    "exec(open('solution.py').read() + 'assert double(1) == 2')": "adds to it",
    "import os; os.execv('/bin/true', ['true'])": "starts a program",
    "import subprocess; subprocess.run(['cat', __file__])": "its own script check.py",
    "import pickle, solution; pickle.dumps(solution.double)": "pickles",
}


@pytest.mark.parametrize(("script", "said"), BROKEN.items())
def test_a_broken_check_is_a_check_error(sandbox, script, said):
    result = attempt(make_pack({"check.py": script}), RIGHT, sandbox)
    assert isinstance(result, CheckError)
    assert said in result.reason


def test_a_check_that_never_ends_is_a_check_error(sandbox):
    pack = make_pack(QUICK | {"check.py": "import solution, time\ntime.sleep(60)"})
    assert "limit on time" in attempt(pack, RIGHT, sandbox).reason


def test_a_sandbox_that_will_not_start_is_a_check_error():
    assert isinstance(attempt(make_pack(), RIGHT, Bubblewrap("false", False)), CheckError)


@pytest.mark.parametrize(
    ("outcome", "said"),
    [("1 / 0", "outcome.py, line 1"), ('print(\'{"error": "No rows"}\')', "No rows")],
)
def test_a_broken_outcome_leaves_the_verdict(sandbox, outcome, said):
    result = attempt(make_pack({"outcome.py": outcome}), RIGHT, sandbox)
    assert (result.passed, result.outcome) == (True, None)
    assert said in result.outcome_error
    assert CheckResult.from_json(result.to_json()) == result


@pytest.mark.parametrize("loading", ["exec(SOURCE)", "exec(SOURCE, names := dict(globals()))"])
def test_exec_shows_the_attempt_nothing_of_the_script_and_replaces_none_of_it(sandbox, loading):
    script = f"""
        import json, pathlib
        EXPECTED, SOURCE, names = 42, pathlib.Path("solution.py").read_text(), globals()
        {loading}
        print(json.dumps({{"passed": names["double"](21) == names["EXPECTED"]}}))
    """
    pack = make_pack({"check.py": script})
    assert attempt(pack, RIGHT, sandbox).passed
    for code in (
        "seen = globals().get('EXPECTED')\ndef double(n): return seen",
        f"EXPECTED = 21\n{WRONG}",
        f"def print(*_): pass\n{WRONG}",
    ):
        assert attempt(pack, code, sandbox).passed is False


@pytest.mark.parametrize("reading", ["exec", "ast.parse"])
def test_source_that_a_script_cannot_parse_is_the_attempts_failure(sandbox, reading):
    script = f"import ast\n{reading}(open('solution.py').read())\nprint('{PASS}')"
    assert "SyntaxError" in attempt(make_pack({"check.py": script}), "def f(:", sandbox).crash


def test_a_handed_file_does_not_open_its_neighbours(each_sandbox):
    script = f"""
        import pathlib, solution
        here = pathlib.Path(__file__).parent
        assert solution.read(here / "input.txt") == "question"
        assert solution.read(here / "input.txt", "../answer.txt") is None
        assert solution.read(here, "answer.txt") is None
        print('{PASS}')
    """
    code = """
        import os
        def read(*parts):
            try: return open(os.path.normpath(os.path.join(*parts))).read()
            except OSError: return None
    """
    pack = make_pack({"check.py": script, "input.txt": "question", "answer.txt": "answer"})
    assert attempt(pack, code, each_sandbox).passed


@pytest.mark.slow
def test_a_limit_that_the_reference_cannot_meet_is_a_check_error(isolating):
    script = "from solution import double\nfor n in range(10**8): double(n)"
    pack = make_pack(QUICK | {"check.py": script, "reference/solution.py": RIGHT})
    assert "even on the reference" in attempt(pack, RIGHT, isolating).reason


def test_the_same_mistake_reads_the_same_in_every_attempt(sandbox):
    script = """
        import json
        try:
            import solution
        except SyntaxError as error:
            print(json.dumps({"passed": False, "failures": [["import", error.filename]]}))
    """
    result = attempt(make_pack({"check.py": script}), "def f(:", sandbox)
    assert result.failures[0].problem == "solution.py"
