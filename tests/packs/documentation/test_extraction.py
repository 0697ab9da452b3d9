from textwrap import dedent

import pytest

from packs.documentation.extraction import MAX_FILE_BYTES, ParseError, extract
from packs.symbols import Symbol

PYTHON = '''\
"""Module words."""
import numpy as np
from typing import overload

class Cache:
    """Class words."""
    size: int = 3
    """Attribute words."""
    _hidden = 1

    def __init__(self, limit, *, label="é"): ...

    @property
    def full(self):
        """Getter words."""

    @full.setter
    def full(self, value): ...

    @staticmethod
    def make(kind): ...

    async def get(self, key: str, /, *rest, default=None, **options):
        """
        Method words.

        More.
        """
        def inner():
            """Inner words."""
            raise OSError
        try:
            raise KeyError(key)
        except KeyError:
            raise errors.Missing(key) from None
        return 1

@overload
def pick(a: int): ...
def pick(a, b=2):
    yield a

def _private(): ...
def nothing():
    return None
'''
TYPESCRIPT = """\
/** Module words. */
import { join as j } from "path";

/**
 * Function words.
 */
export default async function load(
  this: A, { url, tries = 1 }: O, ...rest: string[]): Promise<void> {
  throw new errors.Timeout("x");
}
// Arrow words.
export const double = (x) => x * 2;
function listed() {}
function hidden() {}
export { listed };
export function pick(a: string): string;
export function pick(a: any, b?: number) { return a; }
export class Cache {
  /** Field words. */
  size = 1;
  private secret = 2;
  #also() {}
  constructor(public limit: number) {}
  /** Method words. */
  @logged()
  get(key: string): number { return 1; }
}
export interface Store { name: string; put(item: Item): void }
export enum Colour { Red, Blue = 2 }
export namespace Maths { export function add(a, b) { return a + b; } function no() {} }
"""
GO = """\
// Copyright 2020 Nobody.

// Package cache has module words.
package cache

import yaml "example.com/yaml.v3"

// Cache has type words.
type Cache[T any] struct {
	// Field words.
	Size, used int
}

// Get has method words.
//
//go:noinline
func (c *Cache[T]) Get(key, scope string, rest ...int) (T, error) { panic("x") }

func Close() error { return nil }
func helper() {}

type Store interface {
	Put(item string) bool
}
"""
JAVA = """\
package shop;
import java.util.List;

/** Class words. */
public class Cache {
    /** Field words. */
    public static final int SMALL = 1, LARGE = 2;
    private int used;

    public Cache(int limit) {}

    /**
     * Method words.
     */
    @Override
    public <T> List<T> get(final String key, @Nullable int... rest) throws java.io.IOException {
        throw new IllegalStateException();
    }
    public void get(int index) {}
    void packaged() {}
    public interface Store { void put(String item); }
    public record Point(int x, int y) {}
}
"""
FILES = {"src/shop/cache.py": PYTHON, "cache.ts": TYPESCRIPT, "cache.go": GO, "Cache.java": JAVA}


def public(path, source=None):
    symbols = extract(source or FILES[path], path).symbols
    return {symbol.name + symbol.overload: symbol for symbol in symbols if symbol.public}


def facts(symbol):
    return [p.name for p in symbol.parameters], symbol.returns, symbol.raises


def test_python():
    found = public("src/shop/cache.py")
    assert list(found) == [
        "shop.cache",
        "Cache",
        "Cache.full",
        "Cache.make",
        "Cache.get",
        "pick",
        "nothing",
    ]
    assert found["shop.cache"].members == ("Cache", "pick", "nothing")
    assert found["Cache"].members == ("size", "full", "make", "get")
    assert facts(found["Cache"])[0] == ["limit", "label"]
    assert facts(found["Cache.get"]) == (["key", "rest", "default", "options"], True, ("Missing",))
    assert facts(found["Cache.make"])[0] == ["kind"]
    assert facts(found["pick"]) == (["a", "b"], True, ())
    assert facts(found["nothing"]) == ([], False, ())
    assert found["Cache.get"].documentation == "Method words.\n\nMore."
    assert found["Cache.full"].source == "@property\ndef full(self):\n    ..."


def test_python_all_says_what_is_public():
    assert list(public("m.py", "__all__ = ['a']\ndef a(): ...\ndef b(): ...")) == ["m", "a"]
    assert "b" in public("m.py", "__all__ = other.__all__ + ['a']\ndef b(): ...")


def test_typescript():
    found = public("cache.ts")
    assert list(found) == [
        *("cache", "load", "double", "listed", "pick", "Cache", "Cache.get"),
        *("Store", "Store.put", "Colour", "Maths.add"),
    ]
    assert facts(found["load"]) == (["url", "tries", "rest"], False, ("Timeout",))
    assert facts(found["double"]) == (["x"], True, ())
    assert facts(found["pick"])[0] == ["a", "b"]
    assert (found["Cache"].members, facts(found["Cache"])[0]) == (("size", "get"), ["limit"])
    assert found["Colour"].members == ("Red", "Blue")
    documented = {name: s.documentation for name, s in found.items() if s.documentation}
    assert documented == {
        "cache": "Module words.",
        "load": "Function words.",
        "double": "Arrow words.",
        "Cache.get": "Method words.",
    }


def test_common_js_and_plain_scripts():
    source = """
        function Queue() {}
        Queue.prototype.push = function (item) {};
        function hidden() {}
        exports.drain = (queue, limit = 3) => {};
        module.exports = { Queue, peek(queue) {} };
    """
    assert list(public("q.js", source)) == ["q", "Queue", "Queue.push", "drain", "peek"]
    assert list(public("s.js", "function a() {}\nfunction _b() {}")) == ["s", "a"]


def test_go():
    found = public("cache.go")
    assert list(found) == ["cache", "Cache", "Cache.Get", "Close", "Store", "Store.Put"]
    assert found["cache"].documentation == "Package cache has module words."
    assert found["Cache"].members == ("Size", "Get")
    assert facts(found["Cache.Get"]) == (["key", "scope", "rest"], True, ("error", "panic"))
    assert facts(found["Close"]) == ([], False, ("error",))
    assert found["Cache.Get"].documentation == "Get has method words."


def test_java():
    found = public("Cache.java")
    assert list(found) == [
        *("Cache", "Cache.Cache", "Cache.get(String, int...)", "Cache.get(int)"),
        *("Cache.Store", "Cache.Store.put", "Cache.Point"),
    ]
    assert found["Cache"].members == ("SMALL", "LARGE", "get", "Store", "Point")
    method = found["Cache.get(String, int...)"]
    assert facts(method) == (["key", "rest"], True, ("IOException", "IllegalStateException"))
    assert method.full_name == "shop.Cache.get"
    assert facts(found["Cache.Point"])[0] == ["x", "y"]


@pytest.mark.parametrize("path", FILES)
def test_documentation_reaches_neither_the_source_nor_the_names(path):
    file = extract(FILES[path], path)
    assert "words" not in file.names
    assert not [symbol.name for symbol in file.symbols if "words" in symbol.source]
    assert extract(file.symbols[0].source, path).symbols[0].documentation == ""


@pytest.mark.parametrize("path", FILES)
def test_each_line_of_documentation_keeps_its_line_in_the_file(path):
    lines = FILES[path].split("\n")
    for symbol in extract(FILES[path], path).symbols:
        for number, line in enumerate(symbol.documentation.split("\n"), symbol.documentation_line):
            assert line in lines[number - 1]


@pytest.mark.parametrize("path", FILES)
def test_a_file_saved_on_windows_gives_the_same_symbols(path):
    saved = FILES[path].replace("\n", "\r\n").encode("utf-8-sig")
    assert extract(saved, path) == extract(FILES[path], path)


def test_a_symbol_survives_being_stored():
    symbol = public("src/shop/cache.py")["Cache.get"]
    assert Symbol.from_json(symbol.as_json()) == symbol


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x = 1\n\ndef f(:\n", "m.py:3: The file does not parse"),
        (b"x = 1\ny = '\xe9'\n", "m.py:2: The file is not UTF-8"),
        (b"x\0 = 1", "NUL"),
        (b"#" * (MAX_FILE_BYTES + 1), "larger than"),
    ],
    ids=["syntax", "encoding", "binary", "size"],
)
def test_an_unreadable_file_is_refused_with_its_line(content, message):
    with pytest.raises(ParseError, match=message):
        extract(content, "m.py")


def test_deep_nesting_does_not_overflow_the_stack():
    classes = "public class A {" * 2000 + "}" * 2000
    assert len(extract(classes, "A.java").symbols) == 20
    sums = dedent(f"""
        export function f() {{ return {"(" * 5000}1{")" * 5000}; }}
    """)
    assert public("f.js", sums)["f"].returns
