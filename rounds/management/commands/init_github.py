import secrets
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from assay_site.commands import AssayCommand, Output
from assay_site.folders import write_files
from packs import git
from rounds.github.crypto import VARIABLE
from rounds.github.events import LABEL
from rounds.github.source import given_source, own_source
from rounds.providers import available_providers
from rounds.providers.catalogue import PROVIDERS

WORKFLOWS = ("assay.yml", "assay-drift.yml")
UNSET_SOURCE = "${{ vars.ASSAY_SOURCE }}"
SET_SOURCE = "gh variable set ASSAY_SOURCE --body git+https://github.com/OWNER/assay@COMMIT"


class Command(AssayCommand):
    help = "Write the workflows that run rounds in issues and check for drift."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--source", metavar="URL", help="the git address to install Assay from")

    def uses_database(self, options: Namespace) -> bool:
        return False

    def run(self, options: Namespace) -> Output:
        source = given_source(options.source) if options.source else own_source()
        folder = _root() / ".github/workflows"
        texts = {name: _workflow(name, source) for name in WORKFLOWS}
        kept = [name for name, text in texts.items() if _differs(folder / name, text)]
        written = write_files(folder, {n: text for n, text in texts.items() if n not in kept})
        secret = secrets.token_hex(32)
        key = PROVIDERS[next(iter(available_providers()), "gemini")].variable("API_KEY")
        commands = [
            f"gh secret set {VARIABLE} --body {secret}",
            f"gh secret set {key}",
            f"gh label create {LABEL} --force --description 'Run a blind round'",
            *([] if source else [SET_SOURCE]),
        ]
        lines = [
            *(f"Wrote {path}" for path in written),
            *(f"Kept {folder / name}, which differs. Delete it to get a new one." for name in kept),
            *_steps(source, commands),
        ]
        data = {
            "files": list(map(str, written)),
            "kept": [str(folder / name) for name in kept],
            "source": source or None,
            "secret_name": VARIABLE,
            "secret": secret,
            "commands": commands,
        }
        return Output(data, "\n".join(lines))


def _root() -> Path:
    with suppress(git.GitError):
        return git.top_folder(Path())
    return Path.cwd()


def _workflow(name: str, source: str) -> str:
    text = files("rounds.github").joinpath("workflows", name).read_text("utf-8")
    return (
        text.replace(UNSET_SOURCE, f"${{{{ vars.ASSAY_SOURCE || '{source}' }}}}")
        if source
        else text
    )


def _differs(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") != text.encode()


def _steps(source: str, commands: list[str]) -> list[str]:
    others = ", ".join(p.variable("API_KEY") for p in PROVIDERS.values() if p.needs_key)
    unknown = (
        "This copy of Assay does not know its own git address. Fill it in in the last command "
        "below, or pass --source."
    )
    return [
        f"The workflows install Assay from {source}" if source else unknown,
        "",
        "1. Run these. The second asks for your model key.",
        "",
        *(f"   {command}" for command in commands),
        "",
        f"   Any of these keys will do: {others}.",
        f"   The secret is new and is stored nowhere else. If {VARIABLE} is set already, leave it:",
        "   another cannot open the boards that are waiting for a choice.",
        "2. Under Settings → Actions → General, switch on",
        "   “Allow GitHub Actions to create and approve pull requests”.",
        "3. Commit the workflows and a pack to the default branch, and push.",
        f"4. Add the {LABEL} label to an issue.",
    ]
