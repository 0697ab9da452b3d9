"""The `assay` command. It knows the commands by name only, so that help needs no Django."""

import difflib
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence

from assay import __version__

GROUPS = {
    "Start here": {
        "demo": "Open a site filled with simulated data",
        "serve": "Run the site",
        "doctor": "Check the database, broker, sandbox and keys",
    },
    "Which model can do my task?": {
        "init": "Write a new pack",
        "validate": "Show that a pack's check fails and passes when it should",
        "eval": "Run prompts and models on a pack's cases, grade them and compare",
        "run": "Run a round and show the blind board",
        "choose": "Choose an attempt and reveal who was who",
        "apply": "Put the chosen attempt on a new git branch",
        "repeat": "Measure pass rates over many attempts",
        "compare": "Say which system is better, from results or votes",
    },
    "Can I believe the number?": {
        "import": "Read ratings, items or a scoreboard from files",
        "export": "Write a study to files",
        "run-judge": "Have a judge rate a study",
        "calibrate": "Measure a study's judges against its people",
        "tune-judge": "Mend a judge, and prove it on held-out labels",
        "judge": "Audit a judge from one file",
    },
    "Documentation": {
        "build-corpus": "Extract a documentation pack's symbols",
        "generate": "Have models document a corpus",
        "score": "Score documents and apply the gate",
    },
    "Over time": {
        "drift-check": "Check monitors, or a file of scores, for drift",
        "report": "Write a self-contained report",
        "freeze": "Write gates and baselines to files for CI",
    },
    "For a team": {
        "worker": "Run background work from a Redis broker",
        "scheduler": "Send periodic work to a Redis broker",
        "sign-in": "Print a one-time sign-in link",
        "token": "Make, list or revoke tokens for the API",
        "backup": "Write everything to one file",
        "restore": "Load a backup into an empty site",
    },
}
#: Those that a page, a message or a workflow leads to. The help gives only their names.
OTHERS = {
    "Which model can do my task?": [
        "scoreboard",
        "abandon",
        "accept",
        "draft-briefs",
        "pairs",
        "github",
        "get-agents",
    ],
    "Can I believe the number?": ["controls", "obligations", "taxonomy"],
}
COMMANDS = [name for group in (*GROUPS.values(), *OTHERS.values()) for name in group]

BAD_INPUT = 2
OUR_FAULT = 3
INTERRUPTED = 130


def module_name(command: str) -> str:
    """The management command behind a name. `import` is a keyword, so no module can have it."""
    return "import_data" if command == "import" else command.replace("-", "_")


def usage() -> str:
    lines = ["usage: assay COMMAND [options]"]
    for title, group in GROUPS.items():
        lines += ["", title, *(f"  {name:<14}{summary}" for name, summary in group.items())]
        if title in OTHERS:
            lines.append(f"  Also: {', '.join(OTHERS[title])}")
    return "\n".join([*lines, "", "`assay COMMAND --help` lists a command's options."])


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default the process's own. Returns the exit status."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(usage())
        return 0
    if name == "--version":
        print(f"assay {__version__}")
        return 0
    if name not in COMMANDS:
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        advice = f"Did you mean `assay {close[0]}`?" if close else "See `assay --help`."
        print(f"assay: there is no command {name!r}. {advice}", file=sys.stderr)
        return BAD_INPUT
    if arguments is None:
        # Imports make some 100,000 lasting objects, which Python would search again and again.
        gc.set_threshold(50_000)
    return run(name, rest)


def run(name: str, arguments: list[str]) -> int:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import get_commands, load_command_class

    if isinstance(sys.stdout, io.TextIOWrapper):  # As Python does for standard error.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The caller's shell may name the settings of the project that is being evaluated.
    os.environ["DJANGO_SETTINGS_MODULE"] = "assay_site.settings"
    try:
        django.setup()
        module = module_name(name)
        command = load_command_class(get_commands()[module], module)
        command.run_from_argv(["assay", name, *arguments])
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except ImproperlyConfigured as error:
        print(f"assay: {error}", file=sys.stderr)
        return BAD_INPUT
    except Exception:  # noqa: BLE001 - Python's own status, 1, would read as a failed gate.
        traceback.print_exc()
        return OUR_FAULT
    return 0
