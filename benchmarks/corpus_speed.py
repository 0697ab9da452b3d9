"""How long Django's source takes to extract, and how checking time grows with the documents.

python -m benchmarks.corpus_speed
"""

import ast
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import django

from packs.documentation.checkouts import read_checkout
from packs.documentation.checks import BUILT_IN, run_checks
from packs.symbols import Context


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall-clock and processor time. They differ when the machine is busy with other work."""
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


def check_all(contexts: list[Context]) -> None:
    for context in contexts:
        run_checks(context.symbol.documentation, context, BUILT_IN)


def main() -> None:
    root = Path(django.__file__).parent
    # django/test is a public package, not Django's own tests.
    extract = partial(read_checkout, root, exclude=["!/test/"])
    wall, processor = seconds(extract)
    _, peer = seconds(lambda: [bool(ast.parse(path.read_bytes())) for path in root.rglob("*.py")])
    checkout = extract()
    contexts = list(checkout.contexts())
    print(
        f"Django {django.__version__}: {len(checkout.files):,} files, {len(contexts):,} symbols, "
        f"{len(checkout.skipped)} skipped, in {wall:.1f} s (target: under 15 s)\n"
        f"  {processor:.1f} s of processor time, {processor / peer:.1f} times that of ast.parse"
    )
    documented = [context for context in contexts if context.symbol.documentation]
    many = random.Random(0).sample(documented, len(documented) // 10 * 10)
    check_all(many)
    # Each tenth is timed, so that the small figure does not hang on which documents were drawn.
    tenths = [seconds(partial(check_all, many[start::10]))[1] for start in range(10)]
    small, large = sum(tenths) / 10, seconds(partial(check_all, many))[1]
    print(
        f"Checking {len(many) // 10:,} documents: {small:.2f} s; {len(many):,}: {large:.2f} s; "
        f"{large / small:.1f} times as long (target: at most about 10)"
    )


if __name__ == "__main__":
    main()
