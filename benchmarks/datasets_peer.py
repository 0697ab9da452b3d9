"""The cases of `benchmarks.datasets` as an Inspect task, run by the peer's own interpreter.

Usage: python datasets_peer.py CASES.csv LOG_FOLDER. It prints how many passed.
"""

import sys

import inspect_ai
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import match


def main(cases: str, logs: str) -> None:
    dataset = csv_dataset(cases, FieldSpec(input="question", target="answer"))
    task = inspect_ai.Task(dataset=dataset, scorer=match(numeric=True))
    [log] = inspect_ai.eval(task, "openai-api/openai/model", display="none", log_dir=logs)
    print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))


if __name__ == "__main__":
    main(*sys.argv[1:])
