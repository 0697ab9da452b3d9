"""Examine what packs need of this machine: a sandbox, and git."""

import shutil
from collections.abc import Iterator

from assay_site.diagnosis import Diagnosis, Health
from packs.sandbox import NoSandbox, choose_sandbox


def examine() -> Iterator[Diagnosis]:
    """What `assay doctor` says of the sandbox and of git."""
    yield _sandbox()
    if shutil.which("git"):
        yield Diagnosis("git", Health.OK, "Installed.")
    else:
        yield Diagnosis("git", Health.WARNING, "Not installed.", "Install it to use a repository.")


def _sandbox() -> Diagnosis:
    try:
        name = choose_sandbox().name
    except NoSandbox as error:
        return Diagnosis("sandbox", Health.BROKEN, error.problem, error.remedy)
    if name == "none":
        problem = "Switched off: model-written code can read and change all that you can."
        return Diagnosis("sandbox", Health.WARNING, problem, "Unset ASSAY_SANDBOX.")
    return Diagnosis("sandbox", Health.OK, f"Model-written code runs in {name}.")
