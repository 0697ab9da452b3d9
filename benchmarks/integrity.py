"""Does referential integrity pass real docstrings, and catch an invented name planted in them?

    python -m benchmarks.integrity [--half development] [--show]

Django's and SciPy's subpackages are split in two. The rules were written against the development
half; the figures to report are the test half's, which is the default. Documents with examples are
the docstrings that have one, and each other public function's with one written from its signature.
"""

import argparse
import importlib.util
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from scipy.stats import binomtest

from assay.results import Estimate
from assay.splits import Split, split
from packs.documentation.checkouts import read_checkout
from packs.documentation.checks import integrity
from packs.documentation.outline import outline
from packs.symbols import Context, Kind

PACKAGES = ("django", "scipy")
REJECTED_BELOW = 0.9
VERBS = [
    "get",
    "set",
    "load",
    "parse",
    "build",
    "compute",
    "validate",
    "apply",
    "resolve",
    "update",
    "create",
    "check",
    "merge",
    "fetch",
]
NOUNS = [
    "cache",
    "value",
    "result",
    "config",
    "token",
    "buffer",
    "index",
    "weight",
    "limit",
    "field",
    "record",
    "handler",
    "timeout",
    "matrix",
    "sample",
    "option",
    "batch",
    "session",
    "schema",
    "window",
]
WORDS = [
    "throttler",
    "memoizer",
    "sanitizer",
    "prefetcher",
    "debounce",
    "hydrate",
    "checksummer",
    "unspool",
    "verbosely",
]
SENTENCES = (
    "Internally this relies on {}.",
    "See {} for details.",
    "The result is passed to {} before it is returned.",
    "{} controls this behaviour.",
    "Use {} to change the default.",
    "It works with helpers such as {}.",
)


def near_miss(draw: random.Random, context: Context) -> str:
    """A real name of the file with one of its words changed."""
    real = sorted(name for name in context.names if re.fullmatch(r"[a-z]{3,}(_[a-z]{2,})+", name))
    words = draw.choice(real or ["get_value"]).split("_")
    words[draw.randrange(len(words))] = draw.choice(NOUNS)
    return "_".join(words)


def snake(draw: random.Random, context: Context) -> str:
    return f"{draw.choice(VERBS)}_{draw.choice(NOUNS)}"


def words(draw: random.Random, *lists: list[str]) -> str:
    return "".join(draw.choice(each).title() for each in lists)


NAMES: dict[str, Callable[[random.Random, Context], str]] = {
    "snake_case": snake,
    "call()": lambda draw, context: f"{snake(draw, context)}()",
    "ClassName": lambda draw, _: words(draw, NOUNS, ["error", "manager", "builder", "warning"]),
    "camelCase": lambda draw, _: draw.choice(VERBS) + words(draw, NOUNS, NOUNS),
    "CONSTANT": lambda draw, _: f"{draw.choice(['MAX', 'DEFAULT'])}_{draw.choice(NOUNS).upper()}",
    "real.invented": lambda draw, context: f"{context.symbol.short_name}.{snake(draw, context)}",
    "near miss": near_miss,
    "one word": lambda draw, _: draw.choice(WORDS),
}
# One plain word is a name only if it is marked as one, so it is not planted bare.
KINDS = [(kind, mark) for kind in NAMES for mark in ("`", "") if mark or kind != "one word"]


def planted(context: Context, kind: str, mark: str, taken: set[str]) -> tuple[str, str]:
    """The docstring with a sentence that holds a name new to the package, and that name."""
    draw = random.Random(f"{context.symbol.key} {kind} {mark}")
    names = (NAMES[kind](draw, context) for _ in range(1000))
    name = next(n for n in names if n.removesuffix("()").rpartition(".")[2] not in taken)
    sentence = draw.choice(SENTENCES).format(f"{mark}{name}{mark}")
    summary, gap, rest = context.symbol.documentation.partition("\n\n")
    document = draw.choice(
        [
            f"{summary} {sentence}{gap}{rest}",
            f"{summary}\n\n{sentence}{gap}{rest}",
            f"{summary}{gap}{rest}\n\n{sentence}",
        ]
    )
    return document, name.removesuffix("()")


#: The ways in which an example may use an invented name.
IN_EXAMPLES = {
    "imported": "from {module} import {symbol}, {name}\n{symbol}({arguments})\n{name}()",
    "from the module": "import {module} as lib\nlib.{symbol}({arguments})\nlib.{name}()",
    "keyword": "{symbol}({arguments}{comma}{name}=3)",
    "signature": "def {symbol}({arguments}{comma}{name}=3): ...",
    "caught": "try:\n    {symbol}({arguments})\nexcept {name}:\n    pass",
    "method": "made = {symbol}({arguments})\nmade.{name}()",
}
HONEST = (
    "from {module} import {symbol}\nimport requests\n\n"
    "sample_input = requests.get(address, stream_mode=True)\n"
    "made = {symbol}({keywords})\nprint(made, sample_input.status_line)"
)
SAMPLE_VALUES = "For example, `Café` becomes `cafe`, and `Sunday` is kept in `sample_input`."


def has_example(context: Context) -> bool:
    return "(" in outline(context.symbol.documentation).code


def with_example(context: Context, sentence: str, example: str, name: str = "") -> str:
    symbol = context.symbol
    names = [each.name for each in symbol.parameters if not each.variadic]
    code = example.format(
        module=symbol.module,
        symbol=symbol.name,
        arguments=", ".join(names),
        keywords=", ".join(f"{each}={each}" for each in names),
        comma=", " * bool(names),
        name=name,
    )
    return f"{symbol.documentation}\n\n{sentence}\n\n```python\n{code}\n```"


def planted_in_example(context: Context, way: str, taken: set[str]) -> tuple[str, str]:
    """A name that an example uses. Half of the documents also speak of it."""
    draw = random.Random(f"{context.symbol.key} {way}")
    names = (
        NAMES["ClassName" if way == "caught" else "snake_case"](draw, context) for _ in range(999)
    )
    name = next(name for name in names if name not in taken)
    sentence = draw.choice([draw.choice(SENTENCES).format(f"`{name}`"), "An example:"])
    return with_example(context, sentence, IN_EXAMPLES[way], name), name


def documented(package: str, half: str) -> Iterator[tuple[Context, set[str]]]:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    checkout = read_checkout(Path(spec.origin).parent, include=["*.py"], exclude=["!/test/"])
    contexts = [context for context in checkout.contexts() if context.symbol.documentation]
    subpackages = [".".join(context.symbol.module.split(".")[:2]) for context in contexts]
    halves = split(subpackages, [subpackages.count(name) for name in subpackages])
    assert isinstance(halves, Split)
    for context, subpackage in zip(contexts, subpackages, strict=True):
        if subpackage in getattr(halves, half):
            yield context, checkout.names


def share(outcomes: list[bool]) -> str:
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return Estimate(sum(outcomes) / len(outcomes), low, high, len(outcomes)).text(
        percent=True, digits=1
    )


def rejects(context: Context, document: str = "", *, show: bool) -> bool:
    document = document or context.symbol.documentation
    result = integrity.score(document, context)
    for each in [each for each in result.evidence if each.fault and show][:3]:
        around = document[max(each.start - 40, 0) : each.end + 25]
        print(f"    {context.symbol.short_name}: {each.name}: {around!r}")
    return result.value < REJECTED_BELOW


def catches(context: Context, document: str, name: str) -> bool:
    result = integrity.score(document, context)
    return result.value < REJECTED_BELOW and any(
        found == name or found.endswith(f".{name}") for found in result.names("unknown_name")
    )


def examples(cases: list[tuple[Context, set[str]]], *, show: bool) -> None:
    print("With examples, rejected (target: at most 5%)")
    real = [rejects(context, show=False) for context, _ in cases if has_example(context)]
    print(f"  {'their own':30}{share(real)}")
    plain = [
        (context, taken)
        for context, taken in cases
        if context.symbol.kind in (Kind.FUNCTION, Kind.CLASS)
        and "." not in context.symbol.name
        and not has_example(context)
    ]
    honest = [rejects(c, with_example(c, SAMPLE_VALUES, HONEST), show=show) for c, _ in plain]
    print(f"  {'one added, and sample values':30}{share(honest)}")
    print("Name planted in an example reported and document rejected")
    everything = []
    for way in IN_EXAMPLES:
        chosen = [case for case in plain if way != "method" or case[0].symbol.kind is Kind.CLASS]
        caught = [catches(c, *planted_in_example(c, way, taken)) for c, taken in chosen]
        everything += caught
        print(f"  {way:30}{share(caught)}")
    print(f"  {'all':30}{share(everything)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--show", action="store_true", help="list the names that reject")
    options = parser.parse_args()
    cases = {package: list(documented(package, options.half)) for package in PACKAGES}
    print(f"Rejected as written, {options.half} half (target: at most 5%)")
    overall = []
    for package, found in cases.items():
        rejected = [rejects(context, show=options.show) for context, _ in found]
        alone = [rejects(replace(context, project=None), show=False) for context, _ in found]
        overall += rejected
        print(f"  {package:24}{share(rejected)}; seeing one file only: {share(alone)}")
    print(f"  {'all':24}{share(overall)}")
    print("Planted name reported and document rejected (target: at least 95%)")
    everything = [case for found in cases.values() for case in found]
    caught: dict[tuple[str, str], list[bool]] = {kind: [] for kind in KINDS}
    for number, (context, taken) in enumerate(everything):
        kind = KINDS[number % len(KINDS)]
        caught[kind].append(catches(context, *planted(context, *kind, taken)))
    for (name, mark), outcomes in caught.items():
        print(f"  {name + (', in backticks' if mark else ', bare'):30}{share(outcomes)}")
    print(f"  {'all':30}{share([each for outcomes in caught.values() for each in outcomes])}")
    examples(everything, show=options.show)


if __name__ == "__main__":
    main()
