"""Uploading a pack, starting one from the template, and editing one into its next version."""

import re
from collections import defaultdict
from typing import Any

import tomlkit
from django import forms
from django.utils.text import slugify

from assay.errors import InputError
from assay_site import input_errors
from packs import starters
from packs.archive import MAX_ZIP_BYTES
from packs.changes import Changes
from packs.kinds import kind_named
from packs.loader import pack_of_files, pack_of_upload
from packs.manifest import MAX_CEILINGS, NAME
from packs.models import PackVersion, StoredPack
from packs.pack import Pack, builtin_names
from packs.tree import File, check_path

MAX_EDITED_FILES = 20
MAX_EDITED_BYTES = 100_000
CEILINGS = {"max_turns": "Turns", "max_tokens": "Output tokens", "wall_seconds": "Seconds"}
SETTINGS = {
    ("task", "summary"): ("Summary", "One sentence for lists. No model sees it."),
    ("task", "entrypoint"): ("Entrypoint", "The file in the fixture that check.py imports."),
    ("fixture", "setup"): ("Set-up command", "Optional: it installs what the code depends on."),
}


class UploadForm(forms.Form):
    archive = forms.FileField(
        label="Zip file",
        help_text=f"The pack's folder, zipped. Up to {MAX_ZIP_BYTES >> 20} MB.",
        widget=forms.FileInput(attrs={"accept": ".zip,application/zip"}),
    )

    def clean_archive(self) -> Pack:
        with input_errors.as_invalid():
            return pack_of_upload(self.cleaned_data["archive"].read(MAX_ZIP_BYTES + 1))


class TemplateForm(forms.Form):
    """Once valid, `pack` is the example code pack under the name that was typed."""

    name = forms.CharField(
        label="Name of the pack", max_length=100, help_text="Letters, digits and hyphens."
    )

    def clean_name(self) -> str:
        with input_errors.as_invalid():
            self.pack = pack_of_files(starters.example(unused_name(self.cleaned_data["name"])))
        return self.pack.name


def pack_name(typed: str) -> str:
    """What was typed, made fit to name a pack. Raises `InputError` if nothing is left of it."""
    name = typed if NAME.fullmatch(typed) else slugify(typed, allow_unicode=True)[:100]
    if not NAME.fullmatch(name):
        raise InputError("A name needs a letter or a digit.")
    return name


def unused_name(typed: str) -> str:
    """As `pack_name`, and no other pack may have it."""
    name = pack_name(typed)
    if name in builtin_names() or StoredPack.objects.usable().filter(name=name).exists():
        raise InputError(f"There is already a pack named {name}. Choose another name.")
    return name


class EditForm(forms.Form):
    """The brief, settings and files of `pack`. Once valid, `edited` is the pack that they make."""

    base = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, pack: Pack, data: Any = None) -> None:
        super().__init__(data, initial={"base": pack.hash})
        self.pack = self.edited = pack
        self.paths = {"brief": "brief.md"} if "brief.md" in pack.files else {}
        self.has_code = kind_named(pack.kind).in_workspace
        self.paths |= {f"file_{number}": path for number, path in enumerate(_check_files(pack))}
        main = f"/{pack.entrypoint}"
        # A fixture from a repository stays as its commit has it, so that a patch applies there.
        for part in ("fixture", "reference")[bool(pack.origin) :] if self.has_code else ():
            paths = sorted(_editable(pack, f"{part}/"), key=lambda p: (not p.endswith(main), p))
            self.paths |= {f"{part}_{n}": path for n, path in enumerate(paths[:MAX_EDITED_FILES])}
        for name, path in self.paths.items():
            self.fields[name] = _text_area(path, pack.files[path])
            if name != "brief":
                self.fields[f"delete_{name}"] = forms.BooleanField(required=False)
        if self.has_code:
            self._add_code_fields()
        for name, label in CEILINGS.items():
            kind = forms.FloatField if name == "wall_seconds" else forms.IntegerField
            initial, most = getattr(pack.budget, name), MAX_CEILINGS[name]
            self.fields[name] = kind(label=label, initial=initial, min_value=1, max_value=most)
        if pack.check.command:
            self.fields["command"] = forms.CharField(
                initial=pack.check.command, widget=code_widget(rows=2)
            )
            self.fields["expected"] = forms.CharField(
                label="Cases that must pass",
                help_text="One on each line. Left empty, it is every case reported.",
                initial="\n".join(pack.check.expected),
                required=False,
                widget=code_widget(rows=6),
            )

    def _add_code_fields(self) -> None:
        for (_, key), (label, help_text) in SETTINGS.items():
            initial = getattr(self.pack, key)
            self.fields[key] = forms.CharField(
                label=label,
                help_text=help_text,
                initial=initial,
                required=False,
                widget=code_widget(rows=2) if key != "entrypoint" else None,
            )
        self.fields["new_path"] = forms.CharField(
            label="Path of the new file",
            required=False,
            max_length=500,
            help_text="Such as fixture/helpers.py, reference/helpers.py or hidden/test_more.py.",
        )
        self.fields["new_text"] = _text_area("Its contents", File(b""))

    def clean_new_path(self) -> str:
        if path := self.cleaned_data["new_path"].replace("\\", "/").removeprefix("./"):
            with input_errors.as_invalid():
                check_path(path)
            if path in self.pack.files:
                raise forms.ValidationError(f"{path} exists already.")
            if self.pack.origin and path.startswith("fixture/"):
                raise forms.ValidationError("This fixture is a commit's, and cannot be changed.")
        elif self.data.get("new_text", "").strip():
            raise forms.ValidationError("Give the new file a path.")
        return path

    def parts(self) -> dict[str, list[tuple[forms.BoundField, forms.BoundField]]]:
        """Each file's text and its box to delete it, under "fixture", "reference" or "file"."""
        parts = defaultdict(list)
        for name in (name for name in self.paths if name != "brief"):
            parts[name.partition("_")[0]].append((self[name], self[f"delete_{name}"]))
        return dict(parts)

    @property
    def shape(self) -> object:
        """Equal for two versions whose forms have the same fields, for the same files."""
        return list(self.fields), self.paths

    def ceiling_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in CEILINGS]

    def clean(self) -> None:
        if self.errors:
            return
        files = dict(self.pack.files)
        for name, path in self.paths.items():
            # A browser rewrites line ends, which alone must not make a new version.
            if (text := unix(self.cleaned_data[name])) != unix(files[path].text or ""):
                files[path] = File(text.encode(), files[path].mode)
            if self.cleaned_data.get(f"delete_{name}"):
                del files[path]
        if added := self.cleaned_data.get("new_path"):
            files[added] = File(unix(self.cleaned_data["new_text"]).encode())
        changed = self._changed_settings()
        if changed or files != self.pack.files:
            files["pack.toml"] = File(self._manifest(changed).encode())
        else:
            return
        with input_errors.as_invalid():
            self.edited = pack_of_files(files, self.pack.origin)

    def _changed_settings(self) -> dict[tuple[str, str], Any]:
        data, pack = self.cleaned_data, self.pack
        numbers = {
            name: int(data[name]) if data[name] % 1 == 0 else data[name] for name in CEILINGS
        }
        changed = {("budget", k): v for k, v in numbers.items() if v != getattr(pack.budget, k)}
        for table, key in SETTINGS if self.has_code else ():
            if key in self.data and (text := unix(data[key])) != unix(getattr(pack, key)):
                changed[table, key] = text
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


def losses(base: Pack, current: Pack) -> list[str]:
    """What storing an edit of `base` would do to the changes that made `current`."""
    verbs = {"added": "remove", "deleted": "bring back", "changed": "undo the change to"}
    files = (c for c in Changes.between(base.files, current.files) if c.path != "pack.toml")
    keys = sorted({*base.settings, *current.settings} - {"version"})
    return [f"{verbs[change.kind]} {change.path}" for change in files] + [
        f"undo the change to “{key}” in pack.toml"
        for key in keys
        if base.settings.get(key) != current.settings.get(key)
    ]


def next_manifest(pack: Pack) -> Any:
    """pack.toml as a document to edit, comments and all, with the next unused version number."""
    document = tomlkit.parse(unix(pack.files["pack.toml"].text or ""))
    taken = set(PackVersion.objects.filter(pack__name=pack.name).values_list("version", flat=True))
    label, last_number = pack.version, re.compile(r"\d+(?=\D*$)")
    while last_number.search(label) and label in taken | {pack.version}:
        label = last_number.sub(lambda last: str(int(last[0]) + 1), label)
    document["version"] = int(label) if type(pack.settings["version"]) is int else label
    return document


def _editable(pack: Pack, folder: str) -> list[str]:
    """The paths under `folder` whose files are text that fits a form."""
    return [
        path
        for path, file in pack.files.items()
        if path.startswith(folder)
        and file.mode != "link"
        and len(file.content) <= MAX_EDITED_BYTES
        and file.text is not None
    ]


def _check_files(pack: Pack) -> list[str]:
    """The pack's scripts, what lies beside them, and its hidden tests."""
    is_code = kind_named(pack.kind).in_workspace
    paths = (
        path
        for path in _editable(pack, "")
        if path.startswith("hidden/") or ("/" not in path and (is_code or path.endswith(".py")))
        if path not in ("pack.toml", "brief.md")
    )
    ordered = sorted(paths, key=lambda path: (path != "check.py", path != "outcome.py", path))
    return ordered[:MAX_EDITED_FILES] if kind_named(pack.kind).has_check else []


def _text_area(path: str, file: File) -> forms.CharField:
    text = unix(file.text or "")
    widget = code_widget(rows=min(max(text.count("\n") + 2, 6), 28))
    return forms.CharField(label=path, initial=text, strip=False, required=False, widget=widget)


def code_widget(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows, "class": "code", "spellcheck": "false"})


def unix(text: str) -> str:
    """The text with Unix line ends and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
