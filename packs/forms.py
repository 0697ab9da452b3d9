"""Uploading a pack, and editing one into its next version."""

import re
from typing import Any

import tomlkit
from django import forms

from assay_site import input_errors
from packs.archive import MAX_ZIP_BYTES
from packs.kinds import kind_named
from packs.loader import pack_of_files, pack_of_upload
from packs.manifest import MAX_CEILINGS
from packs.models import PackVersion
from packs.pack import Pack
from packs.tree import File

MAX_EDITED_FILES = 20
MAX_EDITED_BYTES = 100_000
CEILINGS = {"max_turns": "Turns", "max_tokens": "Output tokens", "wall_seconds": "Seconds"}


class UploadForm(forms.Form):
    archive = forms.FileField(
        label="Zip file",
        help_text=f"The pack's folder, zipped. Up to {MAX_ZIP_BYTES >> 20} MB.",
        widget=forms.FileInput(attrs={"accept": ".zip,application/zip"}),
    )

    def clean_archive(self) -> Pack:
        with input_errors.as_invalid():
            return pack_of_upload(self.cleaned_data["archive"].read(MAX_ZIP_BYTES + 1))


class EditForm(forms.Form):
    """The brief, ceilings and check of `pack`. Once valid, `edited` is the pack that they make."""

    base = forms.CharField(widget=forms.HiddenInput)
    replaces = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, pack: Pack, data: Any = None) -> None:
        super().__init__(data, initial={"base": pack.hash, "replaces": pack.hash})
        self.pack = self.edited = pack
        self.paths = {"brief": "brief.md"} if "brief.md" in pack.files else {}
        self.paths |= {f"file_{number}": path for number, path in enumerate(_check_files(pack))}
        for name, path in self.paths.items():
            self.fields[name] = _text_area(path, pack.files[path])
        for name, label in CEILINGS.items():
            kind = forms.FloatField if name == "wall_seconds" else forms.IntegerField
            initial, most = getattr(pack.budget, name), MAX_CEILINGS[name]
            self.fields[name] = kind(label=label, initial=initial, min_value=1, max_value=most)
        if pack.check.command:
            self.fields["command"] = forms.CharField(
                initial=pack.check.command, widget=_code_widget(rows=2)
            )
            self.fields["expected"] = forms.CharField(
                label="Cases that must pass",
                help_text="One on each line. Left empty, it is every case reported.",
                initial="\n".join(pack.check.expected),
                required=False,
                widget=_code_widget(rows=6),
            )

    def ceiling_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in CEILINGS]

    def check_fields(self) -> list[forms.BoundField]:
        names = ("command", "expected", *self.paths)
        return [self[name] for name in names if name in self.fields and name != "brief"]

    def clean(self) -> None:
        if self.errors:
            return
        files = dict(self.pack.files)
        for name, path in self.paths.items():
            # A browser rewrites line ends, which alone must not make a new version.
            if (text := unix(self.cleaned_data[name])) != unix(files[path].text or ""):
                files[path] = File(text.encode(), files[path].mode)
        changed = self._changed_settings()
        if changed or files != self.pack.files:
            files["pack.toml"] = File(self._manifest(changed).encode())
        else:
            return
        with input_errors.as_invalid():
            self.edited = pack_of_files(files, self.pack.origin)

    def warn_of(self, newer: PackVersion) -> None:
        """Keep what was typed, and let a second save replace the version that came between."""
        self.data = {**dict(self.data.items()), "replaces": newer.hash}
        self.add_error(
            None,
            f"{newer.author or 'Someone'} saved version {newer.short_hash} while you were editing. "
            "Save again to put your version in its place. Theirs stays in the list of versions.",
        )

    def _changed_settings(self) -> dict[tuple[str, str], Any]:
        data, pack = self.cleaned_data, self.pack
        numbers = {
            name: int(data[name]) if data[name] % 1 == 0 else data[name] for name in CEILINGS
        }
        changed = {("budget", k): v for k, v in numbers.items() if v != getattr(pack.budget, k)}
        if pack.check.command:
            cases = [line for line in unix(data["expected"]).split("\n") if line.strip()]
            if (command := unix(data["command"])) != pack.check.command:
                changed["check", "command"] = command
            if cases != list(pack.check.expected):
                changed["check", "expected"] = tomlkit.item(cases).multiline(True)
        return changed

    def _manifest(self, changed: dict[tuple[str, str], Any]) -> str:
        document = next_manifest(self.pack)
        for (table, key), value in changed.items():
            document.setdefault(table, tomlkit.table())[key] = value
        return tomlkit.dumps(document)


def next_manifest(pack: Pack) -> Any:
    """pack.toml as a document to edit, with the next version number. Its comments are kept."""
    document = tomlkit.parse(unix(pack.files["pack.toml"].text or ""))
    label = re.sub(r"\d+(?=\D*$)", lambda last: str(int(last[0]) + 1), pack.version)
    document["version"] = int(label) if type(pack.settings["version"]) is int else label
    return document


def _check_files(pack: Pack) -> list[str]:
    """The pack's scripts or hidden tests, as far as they are text that fits a form."""
    paths = (
        path
        for path, file in pack.files.items()
        if (path.startswith("hidden/") or ("/" not in path and path.endswith(".py")))
        and file.mode != "link"
        and len(file.content) <= MAX_EDITED_BYTES
        and file.text is not None
    )
    ordered = sorted(paths, key=lambda path: (path != "check.py", path != "outcome.py", path))
    return ordered[:MAX_EDITED_FILES] if kind_named(pack.kind).has_check else []


def _text_area(path: str, file: File) -> forms.CharField:
    text = unix(file.text or "")
    widget = _code_widget(rows=min(max(text.count("\n") + 2, 6), 28))
    return forms.CharField(label=path, initial=text, strip=False, required=False, widget=widget)


def _code_widget(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, "class": "code", "spellcheck": "false"})


def unix(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
