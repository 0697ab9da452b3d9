"""`make test-live`: a round and a judge run against real providers. It spends a little money.

It takes the models in ASSAY_MODELS, or else the first default of each provider that has a key.
It tests the plumbing: a model may fail the task, but every call must be answered and read.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rounds.providers import available_providers
from rounds.providers.catalogue import PROVIDERS, defaults_of, models_in
from rounds.providers.keys import KEYS_FILE, key_files
from tests.rounds.packs import write_pack

RATINGS = """item,input,text,rater,value
a,What is 2 + 2?,4,simulated,pass
b,What is 2 + 2?,5,simulated,fail
"""


def assay(home, *arguments):
    command = [sys.executable, "-m", "assay", *map(str, arguments), "--json"]
    own = {"ASSAY_HOME": str(home), "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | own)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def try_round(home, model):
    """Whether it worked, and what happened."""
    pack = write_pack(home / "doubling", turns=6, tokens=8000, seconds=300)
    [attempt] = assay(home, "repeat", pack, "--models", model, "--n", 1)["attempts"]
    if not attempt["counted"]:
        return False, attempt["error"]
    if not attempt["output_tokens"]:
        return False, "The provider's usage was not read."
    return True, "{outcome}, in {turns} turns and {output_tokens} tokens".format(**attempt)


def try_judge(home, model):
    run = assay(home, "run-judge", "sums", "--model", model, "--repeats", 1, "--no-probes")
    scored = run["ratings"] - run["unscored"]
    return scored == 2, run["error"] or f"{scored} of 2 items scored"


def main():
    models = models_in("ASSAY_MODELS") or [
        defaults_of(PROVIDERS[name])[0] for name in available_providers()
    ]
    if not models:
        sys.exit("No key is set, so nothing was tried. See docs/providers.md.")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for path in key_files():
            if path != Path(KEYS_FILE):
                (home / KEYS_FILE).symlink_to(path.resolve())
        (home / "sums.csv").write_text(RATINGS)
        assay(home, "import", "sums", home / "sums.csv")
        for model in dict.fromkeys(models):
            for name, trial in (("round", try_round), ("judge", try_judge)):
                worked, detail = trial(home, model)
                print(f"{'ok' if worked else 'FAILED':7}{model} {name}: {detail}", flush=True)
                results.append(worked)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
