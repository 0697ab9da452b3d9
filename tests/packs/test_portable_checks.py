"""Scripts written for one process, as packs from elsewhere are, run unchanged across two."""

from textwrap import dedent

import pytest

from tests.packs.making import MANIFEST, PASS, RIGHT, attempt, make_pack


@pytest.fixture
def holds(sandbox):
    """Assert that a script runs to its end against this solution."""

    def run(solution, script, files=None, written=None):
        pack = make_pack({"check.py": f"{dedent(script)}\nprint('{PASS}')", **(files or {})})
        result = attempt(pack, {pack.entrypoint: solution, **(written or {})}, sandbox)
        assert getattr(result, "passed", False), result

    return run


def test_plain_values_cross_both_ways_unchanged(holds):
    holds(
        "def echo(value): return value, type(value).__name__",
        r"""
        import datetime as dt, math, pathlib, uuid
        from collections import Counter, OrderedDict, defaultdict, deque
        from decimal import Decimal
        from fractions import Fraction
        from solution import echo

        zone = dt.timezone(dt.timedelta(hours=-3), "Here")
        for value in [
            None, True, 0, -10**80, 0.1, -0.0, math.inf, 2j, "é\n\0\ud800", b"\xff",
            bytearray(b"a"), (), (1, [2, {3}]), frozenset({(1, 2)}), {(1, 2): {None: 1.0}},
            range(1, 9, 2),
            Decimal("1.10"), Decimal("-0"), Fraction(1, 3), dt.date(2024, 2, 29), dt.time(1, 2, 3),
            dt.datetime(2024, 1, 1, 1, fold=1), dt.datetime(2024, 1, 1, tzinfo=zone),
            dt.datetime(2024, 1, 1, tzinfo=dt.UTC), dt.timedelta(-1, 5), uuid.UUID(int=5),
            Counter("aab"), OrderedDict(a=1), defaultdict(list, a=[1]), deque([1], 3),
            pathlib.Path("a/b"), int,
        ]:
            back, kind = echo(value)
            assert (repr(back), kind) == (repr(value), type(value).__name__), (back, kind)
        assert math.isnan(echo(math.nan)[0])
        """,
    )


def test_exceptions_are_caught_by_their_own_class_and_their_bases(holds):
    holds(
        """
        import decimal, json, sys
        class BillError(ValueError):
            def __init__(self, person, amount):
                super().__init__(f"{person} owes {amount}")
                self.amount = amount
        class TooMuch(BillError): pass
        def fail(how):
            if how == "own": raise TooMuch("Ana", 5)
            if how == "key": {}["k"]
            if how == "json": json.loads("{")
            if how == "decimal": decimal.Decimal("x")
            if how == "file": open("nowhere")
            if how == "exit": sys.exit(2)
            fail(how)
        """,
        """
        import decimal, json
        from solution import BillError, TooMuch, fail

        def raised(how, kind):
            try:
                fail(how)
            except kind as error:
                return error

        error = raised("own", BillError)
        assert type(error) is TooMuch and isinstance(error, ValueError)
        assert (str(error), error.amount, type(error).__name__) == ("Ana owes 5", 5, "TooMuch")
        assert repr(raised("key", KeyError)) == "KeyError('k')"
        assert raised("json", json.JSONDecodeError).pos == 1
        assert raised("decimal", decimal.InvalidOperation)
        assert "nowhere" in str(raised("file", FileNotFoundError))
        assert raised("exit", SystemExit).code == 2 and raised("exit", Exception)
        assert raised("deep", RecursionError)
        """,
    )


def test_a_script_sees_whether_an_argument_was_changed(holds):
    holds(
        """
        def spoil(rows, seen):
            rows[0]["tags"].append("new"); rows.reverse(); seen.add(1)
            return rows
        def copy(rows): return list(rows)
        def spoil_and_raise(rows): rows.clear(); raise ValueError
        def loop(): items = []; items.append(items); return items
        """,
        """
        import solution
        first = {"tags": []}
        rows, seen = [first, 2], set()
        assert solution.copy(rows) is not rows and rows == [{"tags": []}, 2]
        assert solution.spoil(rows, seen=seen) is rows
        assert rows == [2, {"tags": ["new"]}] and rows[1] is first and seen == {1}
        try:
            solution.spoil_and_raise(rows)
        except ValueError:
            assert rows == []
        items = solution.loop()
        assert items[0] is items
        """,
    )


def test_classes_and_their_instances_work_at_a_distance(holds):
    holds(
        """
        class Base: LIMIT = 2
        class Cache(Base):
            def __init__(self): self.items = {}
            def __setitem__(self, key, value): self.items[key] = value
            def __getitem__(self, key): return self.items[key]
            def __len__(self): return len(self.items)
            def __iter__(self): return iter(self.items)
            def __enter__(self): return self
            def __exit__(self, *error): self.closed = True
            @classmethod
            def empty(cls): return cls()
            @property
            def full(self): return len(self) >= self.LIMIT
        def size(cache): return len(cache)
        """,
        """
        import copy
        from solution import Base, Cache, size
        with Cache() as cache:
            assert not cache and not callable(cache) and not hasattr(cache, "missing")
            cache["a"] = cache["b"] = 1
        assert (list(cache), "a" in cache, cache.full, size(cache)) == (["a", "b"], True, True, 2)
        assert isinstance(cache, Base) and type(Cache.empty()) is Cache and Cache.LIMIT == 2
        assert vars(cache) == {"items": {"a": 1, "b": 1}, "closed": True}
        twin = copy.deepcopy(cache)
        cache.items = {}
        assert (len(cache), len(twin)) == (0, 2)
        """,
    )


def test_dataclasses_namedtuples_and_enums_keep_their_ways(holds):
    holds(
        """
        from dataclasses import dataclass
        from enum import Enum, IntEnum
        from typing import NamedTuple
        class Unit(str, Enum): DAY = "day"; WEEK = "week"
        class Level(IntEnum): LOW = 1
        class Colour(Enum):
            RED = 1
            def loud(self): return self.name + "!"
        class Point(NamedTuple):
            x: int
            y: int = 0
            def sum(self): return self.x + self.y
        @dataclass(frozen=True, order=True)
        class Share:
            name: str
            at: Point
        def shares(): return [Share("b", Point(1, 2)), Share("a", Point(3))]
        def is_day(unit): return unit is Unit.DAY
        def table(): return {"a": 1}.keys()
        """,
        """
        import dataclasses, json
        from solution import *
        first, second = sorted(shares())
        assert first == Share("a", Point(3)) and first != second and len({first, shares()[1]}) == 1
        assert dataclasses.is_dataclass(first)
        assert repr(first) == "Share(name='a', at=Point(x=3, y=0))"
        assert dataclasses.asdict(second) == {"name": "b", "at": (1, 2)}
        assert dataclasses.replace(first, name="c").name == "c"
        assert second.at == (1, 2) and second.at.sum() == 3
        assert second.at._asdict() == {"x": 1, "y": 2}
        assert is_day(Unit.DAY) and not is_day(Unit("week")) and Unit.DAY == "day"
        assert json.dumps([Level.LOW, Unit.DAY]) == '[1, "day"]' and Colour.RED.loud() == "RED!"
        assert table() == {"a"}
        """,
    )


def test_generators_are_lazy_and_coroutines_can_be_run(holds):
    holds(
        """
        import asyncio, itertools
        def evens():
            for n in itertools.count(): yield 2 * n
        def doubled(numbers): return map(lambda n: 2 * n, numbers)
        async def later(n): await asyncio.sleep(0); return n + 1
        """,
        """
        import asyncio, inspect, itertools
        from solution import doubled, evens, later
        assert inspect.isgenerator(evens()) and list(itertools.islice(evens(), 3)) == [0, 2, 4]
        assert list(doubled(n for n in range(3))) == list(doubled(iter([0, 1, 2]))) == [0, 2, 4]
        assert asyncio.run(later(1)) == 2
        """,
    )


def test_the_attempt_can_use_callbacks_and_fakes_from_the_script(holds):
    holds(
        """
        RATE = 1
        def retry(action, clock):
            try:
                return action()
            except ConnectionError:
                clock.sleep(RATE)
                return retry(action, clock)
        def names(people): return [person.name for person in people]
        """,
        """
        from collections import namedtuple
        from dataclasses import dataclass
        from types import SimpleNamespace
        from unittest import mock
        import solution
        class Clock:
            now = 0
            def sleep(self, seconds): self.now += seconds
        class Down(ConnectionError): pass
        clock = Clock()
        def action():
            if clock.now < 6: raise Down("not yet")
            return "up"
        with mock.patch("solution.RATE", 4):
            assert solution.retry(action, clock) == "up" and clock.now == 8
        assert solution.RATE == 1
        @dataclass
        class Person: name: str
        people = [Person("a"), namedtuple("P", "name")("b"), SimpleNamespace(name="c")]
        assert solution.names(people) == ["a", "b", "c"]
        """,
    )


@pytest.mark.parametrize(
    "loading",
    [
        "sys.path.insert(0, '.'); import solution",
        "sys.path.insert(0, os.getcwd()); import solution",
        "sys.path.insert(0, str(HERE)); import solution",
        "sys.path.insert(0, str(HERE / 'fixture')); import solution",
        "solution = importlib.reload(importlib.import_module('solution'))",
        "solution = load('solution.py')",
        "solution = load(HERE / 'solution.py')",
        "solution = load(HERE / 'fixture/solution.py')",
    ],
)
def test_every_usual_way_of_importing_gives_the_proxy(holds, loading):
    script = f"""
        import importlib, importlib.util, os, pathlib, sys
        HERE = pathlib.Path(__file__).resolve().parent
        def load(path):
            spec = importlib.util.spec_from_file_location("candidate", path)
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
        {loading}
        assert solution.double(2) == 4 and not hasattr(sys, "attempt_ran_here")
    """
    holds(f"import sys; sys.attempt_ran_here = True\n{RIGHT}", script)


@pytest.mark.parametrize("module", ["money", "shop.money", "src.shop.money"])
def test_an_entrypoint_in_a_package_can_import_its_neighbours(holds, module):
    files = {
        "pack.toml": MANIFEST.replace("solution.py", "src/shop/money.py"),
        "fixture/src/shop/__init__.py": "",
        "fixture/src/shop/money.py": "",
    }
    solution = "from .rates import RATE\ndef double(n): return RATE * n"
    script = f"from {module} import double\nassert double(2) == 4"
    holds(solution, script, files, {"src/shop/rates.py": "RATE = 2"})


def test_an_entrypoint_may_share_a_name_with_the_standard_library(holds):
    files = {"pack.toml": MANIFEST.replace("solution", "calendar"), "fixture/calendar.py": ""}
    holds(RIGHT, "from calendar import double\nassert double(2) == 4", files)


def test_files_are_shared_as_if_in_one_process(holds):
    holds(
        "def copy(source, target): open(target, 'w').write(open(source).read())",
        """
        import ast, inspect, pathlib, tempfile
        import solution
        from helper import EXPECTED
        here = pathlib.Path(__file__).parent
        with tempfile.TemporaryDirectory() as folder:
            solution.copy("data/rates.csv", target := pathlib.Path(folder, "out"))
            assert target.read_text() == EXPECTED == (here / "expected.txt").read_text()
        assert (here / "data/rates.csv").read_text() == open("data/rates.csv").read() == EXPECTED
        assert ast.parse(open("solution.py").read()).body[0].name == "copy"
        assert "def copy" in inspect.getsource(solution)
        import dataclasses, fractions
        dataclasses.make_dataclass("Later", ["field"])
        """,
        {"fixture/data/rates.csv": "1,2", "expected.txt": "1,2", "helper.py": "EXPECTED = '1,2'"},
    )


def test_prints_disturb_nothing_and_can_be_captured(holds):
    holds(
        """
        import os, sys
        print("importing", end="")
        def greet(): print("hello"); os.write(1, b"raw"); print("noise", file=sys.stderr)
        if __name__ == "__main__": print("main", sys.argv[1])
        """,
        """
        import contextlib, io, subprocess, sys
        from solution import greet
        greet()
        with contextlib.redirect_stdout(io.StringIO()) as output:
            greet()
        assert output.getvalue() == "hello\\n"
        printed = subprocess.check_output([sys.executable, "solution.py", "x"], text=True)
        assert printed == "importingmain x\\n"
        """,
    )


def test_functions_can_be_inspected(holds):
    holds(
        "def double(n, *, times=2):\n    'Twice n.'",
        """
        import inspect
        from solution import double
        assert callable(double) and (double.__name__, double.__doc__) == ("double", "Twice n.")
        assert str(inspect.signature(double)) == "(n, *, times=2)"
        """,
    )


def test_a_case_that_a_scripts_alarm_cuts_short_fails_the_attempt(sandbox):
    script = """
        import signal
        from solution import spin
        def ring(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        spin()
    """
    result = attempt(make_pack({"check.py": script}), "def spin():\n    while True: pass", sandbox)
    assert "longer over a case" in result.crash


def test_outcome_starts_with_fresh_modules(sandbox):
    counter = "calls = []\ndef count():\n    calls.append(1)\n    return len(calls)"
    outcome = """
        import json
        from solution import count
        row = {"label": "calls", "cells": [count()], "expected": [1]}
        print(json.dumps({"title": "T", "columns": ["N"], "rows": [row, row]}))
    """
    script = f"from solution import count\ncount()\nprint('{PASS}')\nexit(1)"
    result = attempt(make_pack({"check.py": script, "outcome.py": outcome}), counter, sandbox)
    assert result.passed
    assert [(row.label, row.cells) for row in result.outcome.rows] == [
        ("calls", ("1",)),
        ("calls (2)", ("1",)),
    ]
