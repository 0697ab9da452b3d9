"""Runs in the sandbox: calls a pack's function on each answer, and writes a line for each."""

import faulthandler
import json
import runpy
import sys
from pathlib import Path


def main(file: str, name: str, seconds: str, asked: str, told: str) -> None:
    sys.path.insert(0, str(Path(file).resolve().parent))
    function = runpy.run_path(file, run_name="grader")[name]
    with Path(told).open("w", buffering=1) as lines:
        for case, answer in json.loads(Path(asked).read_text()):
            # Unlike a signal, this also ends a loop inside C, such as a pattern's.
            faulthandler.dump_traceback_later(float(seconds), exit=True)
            mark: list[object]
            try:
                given = function(answer, case)
                value, why = given if isinstance(given, tuple) else (given, "")
                mark = [-1 if value is None or isinstance(value, str) else float(value), str(why)]
            except Exception as error:  # noqa: BLE001 - It is the grader's fault, and is recorded.
                mark = [None, f"The grader failed: {type(error).__name__}: {error}"]
            faulthandler.cancel_dump_traceback_later()
            lines.write(json.dumps(mark) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
