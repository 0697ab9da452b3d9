"""Making a dataset pack in the browser: its table, then its prompts and graders."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import tomlkit
from django import forms
from django.utils.text import slugify

from assay.errors import Faults, InputError
from assay.tables import Table
from assay.tables.cells import quoted
from assay_site import input_errors
from packs.archive import MAX_ZIP_BYTES
from packs.dataset.format import MOST_PROMPTS, PROMPT_FILE, data_file, dataset_of
from packs.dataset.prompts import read_template
from packs.dataset.starter import dataset_files
from packs.forms import next_manifest, unix
from packs.graders import GRADERS, MOST_GRADERS, SHARED_KEYS, grader_settings, read_grader
from packs.loader import pack_of_files
from packs.manifest import NAME, SettingError
from packs.models import PackVersion, StoredPack
from packs.pack import Pack, builtin_names
from packs.tree import File

BRIEF = "brief"
LONGEST_TEXT = 200_000
MARKED = "Nothing was saved. Mend the fields that are marked below."
FUNCTION = (
    "def grade(answer, case):\n"
    '    """`case` holds the cells by column. Return True, False or a number from 0 to 1."""\n'
    "    return len(answer) <= 200\n"
)
TYPES = {
    "": "None",
    "exact": "Is the expected answer",
    "contains": "Contains the expected answer",
    "regex": "Matches a pattern",
    "number": "Is the expected number",
    "choice": "Names the expected label",
    "json": "Is JSON that fits",
    "python": "Passes a Python function",
    "judge": "Passes a judge",
}


def _lines(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "spellcheck": "false"})


def _text(label: str, help_text: str = "", rows: int = 0) -> forms.CharField:
    widget = _lines(rows) if rows else forms.TextInput({"spellcheck": "false"})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=LONGEST_TEXT, widget=widget
    )


class TableForm(forms.Form):
    """Once valid, `pack` is a new pack around the table, or `base` with it as its table."""

    table = forms.FileField(
        help_text="One case in each row, under a row of column names: CSV, Excel or JSON Lines. "
        f"Up to {MAX_ZIP_BYTES >> 20} MB."
    )
    name = forms.CharField(
        label="Name of the pack",
        required=False,
        max_length=100,
        help_text="Letters, digits and hyphens. Left empty, it is the file's name.",
    )
    pack: Pack

    def __init__(self, *args: Any, base: PackVersion | None = None) -> None:
        super().__init__(*args)
        self.base = base
        if base:
            del self.fields["name"]

    def clean(self) -> None:
        if not (upload := self.cleaned_data.get("table")):
            return
        if len(data := upload.read(MAX_ZIP_BYTES + 1)) > MAX_ZIP_BYTES:
            raise forms.ValidationError(f"The limit is {MAX_ZIP_BYTES >> 20} MB. Split the table.")
        with input_errors.as_invalid():
            if self.base:
                self.pack = _with_table(self.base.load(), data, upload.name)
            else:
                self.pack = self._new(data, upload.name)

    def _new(self, data: bytes, filename: str) -> Pack:
        name = self.cleaned_data.get("name") or PurePath(filename).stem
        if not NAME.fullmatch(name):
            name = slugify(name, allow_unicode=True)[:100] or "cases"
        others = StoredPack.objects.filter(name=name)
        with Faults() as faults:
            with faults.noted():
                pack = pack_of_files(dataset_files(name, data, filename))
                others = others.exclude(current__hash=pack.hash)
            if name in builtin_names() or others.exists():
                raise InputError(
                    f"There is already a pack named {name}. Choose another name, or replace that "
                    "pack's table from its own page."
                )
        return pack


def _with_table(pack: Pack, data: bytes, filename: str) -> Pack:
    files, old = dict(pack.files), data_file(pack)
    if files.pop(old).content == data:
        return pack
    suffix = PurePath(filename).suffix.lower()
    new = str(PurePath(old).with_suffix(suffix)) if re.fullmatch(r"\.\w{1,6}", suffix) else old
    document = next_manifest(pack)
    document.setdefault("dataset", tomlkit.table())["file"] = new
    document["dataset"].pop("encoding", None)
    manifest = File(tomlkit.dumps(document).encode())
    try:
        return pack_of_files(files | {new: File(data), "pack.toml": manifest})
    except InputError as error:
        raise InputError(*(_as_on_page(f).replace(new, filename) for f in error.faults)) from None


def _as_on_page(fault: str) -> str:
    """A page shows prompts, and not the files that hold them."""
    return re.sub(r"^(?:brief\.md|prompts/([^/]+?)\.(?:md|txt))", _prompt_called, fault)


def _prompt_called(path: re.Match[str]) -> str:
    return f"The prompt {quoted(path[1])}" if path[1] else "The prompt"


class PromptForm(forms.Form):
    text = _text("Prompt", rows=7)
    name = forms.RegexField(
        r"^\w[\w .-]*$",
        required=False,
        strip=True,
        max_length=60,
        help_text="It tells this prompt's results from the others'.",
        error_messages={"invalid": "Use letters, digits, spaces and hyphens."},
    )


class GraderForm(forms.Form):
    """One [[grader]]. The settings that it has no field for are kept as they are."""

    type = forms.ChoiceField(label="A reply passes if it", choices=TYPES, required=False)
    expected = forms.ChoiceField(label="Column of expected answers", required=False)
    pattern = _text("Pattern", "In RE2's syntax. Leave it empty if a column holds the patterns.")
    tolerance = forms.FloatField(required=False, min_value=0, help_text="How far off it may be.")
    choices = _text("Labels", "One on each line. Left empty, they are the column's.", 3)
    schema = _text("JSON Schema", "Optional.", 4)
    field = _text("Field", "Optional: the part of the JSON to hold against the expected answer.")
    file = _text("Function", "It runs in the sandbox.", 6)
    rubric = _text("Rubric", "What must be true of a reply that passes.", 3)
    model = _text("Judge", "As provider:name. It sees the expected answer if you name its column.")
    extract = _text("Where the answer is", "Optional: a pattern with a group, such as A:(.*)")

    def __init__(self, pack: Pack, given: Mapping[str, Any], data: Any, prefix: str) -> None:
        self.given, self.path, table = given, given.get("file", "grader.py"), dataset_of(pack).table
        initial = {key: value for key, value in given.items() if not isinstance(value, dict)}
        labels = given.get("choices", "")
        column = table.find(given["expected"]) if given.get("expected") else None
        initial |= {
            "type": given.get("type", "").strip().lower(),
            "expected": column.name if column else "",
            "choices": labels if isinstance(labels, str) else "\n".join(map(str, labels)),
            "file": unix(pack.files[self.path].text or "") if self.path in pack.files else FUNCTION,
        }
        super().__init__(data, initial=initial, prefix=prefix)
        self.fields["expected"].choices = [("", "None"), *((h, h) for h in table.headers)]  # type: ignore[attr-defined]

    def rows(self) -> list[tuple[forms.BoundField, str]]:
        """Each field after the type, and the types that take it."""
        return [
            (field, " ".join(name for name in GRADERS if field.name in _keys(name)))
            for field in self
            if field.name != "type"
        ]

    def settings(self, files: dict[str, File]) -> dict[str, Any]:
        """The table for pack.toml, or an empty one for no grader. A function goes in `files`."""
        data = {k: unix(v) if isinstance(v, str) else v for k, v in self.cleaned_data.items()}
        if not data["type"]:
            return {}
        own = dict(self.given)
        for key, value in data.items():
            before = self.initial.get(key, "")
            is_same = value == (before.strip() if isinstance(before, str) else before)
            if key == "file":
                if data["type"] == "python" and not (is_same and self.path in files):
                    files[self.path] = File(f"{value}\n".encode())
            elif not is_same:
                own[key] = [*filter(str.strip, value.split("\n"))] if key == "choices" else value
        if data["expected"]:
            own.pop("value", None)
        return {
            k: v for k, v in own.items() if k in _keys(data["type"]) and v not in ("", None, [])
        }

    def fits(self, pack: Pack, table: Table) -> bool:
        """False if a setting that has a field here is wrong, which is then said on that field."""
        try:
            if own := self.settings(dict(pack.files)):
                read_grader(own, pack, table)
        except InputError as error:
            if isinstance(error, SettingError) and error.key in self.fields:
                self.add_error(error.key, f"This must be {error.need}.")
        return not self.errors


def _keys(type_: str) -> tuple[str, ...]:
    return (*SHARED_KEYS, *GRADERS[type_].keys)


class DatasetForm(forms.Form):
    """A pack's prompts and graders, each with a spare. `edited` gives the pack that they make."""

    base = forms.CharField(widget=forms.HiddenInput)
    case = forms.IntegerField(label="Case", required=False, min_value=1, initial=1)
    temperature = forms.FloatField(
        required=False, min_value=0, max_value=2, help_text="Left empty, it is the provider's."
    )
    raters_see_expected = forms.BooleanField(
        label="Show the expected answer to people who rate the outputs", required=False
    )

    def __init__(self, pack: Pack, data: Any = None) -> None:
        self.pack, self.dataset = pack, dataset_of(pack)
        initial = {
            "base": pack.hash,
            "raters_see_expected": self.dataset.raters_see_expected,
            "temperature": pack.settings.get("settings", {}).get("temperature"),
        }
        super().__init__(data, initial=initial)
        self.fields["case"].widget.attrs["max"] = len(self.dataset)
        self.paths = {BRIEF: "brief.md"} if pack.brief.strip() else {}
        self.paths |= {f[1]: p for p in sorted(pack.files) if (f := PROMPT_FILE.fullmatch(p))}
        prompts = [
            {"name": name, "text": unix(pack.files[path].text or "").strip()}
            for name, path in self.paths.items()
        ]
        self.prompts = [
            PromptForm(data, initial=own, prefix=f"prompt{at}")
            for at, own in enumerate([*prompts, {}][:MOST_PROMPTS], 1)
        ]
        self.graders = [
            GraderForm(pack, own, data, f"grader{at}")
            for at, own in enumerate([*grader_settings(pack), {}][:MOST_GRADERS], 1)
        ]

    def preview(self) -> dict[str, Any]:
        """What a model would be sent for one case, with each prompt as it is typed."""
        typed = str(self["case"].value() or "")
        number = int(typed) if typed.isdecimal() and len(typed) < 9 else 1
        number = min(max(number, 1), len(self.dataset))
        row, table = self.dataset.row(number - 1), self.dataset.table
        hidden = [
            name
            for own in self.graders
            if own["type"].value()
            if (name := own["expected"].value()) in row
        ]
        chat = next(iter(self.dataset.prompts.values())).chat
        prompts = []
        for at, own in enumerate(self.prompts, 1):
            if not (text := (own["text"].value() or "").strip()):
                continue
            shown: dict[str, Any] = {"name": own["name"].value() or f"prompt-{at}"}
            try:
                template = read_template(text[:LONGEST_TEXT], "The prompt", table, {}, chat)
                if leaked := [column for column in template.columns if column in hidden]:
                    raise InputError(
                        f"It shows the model {quoted(leaked[0])}, the expected answer."
                    )
                shown["messages"] = template.messages(row)
            except InputError as error:
                shown["error"] = str(error)
            prompts.append(shown)
        return {"number": number, "prompts": prompts, "expected": {n: row[n] for n in hidden}}

    def edited(self) -> Pack | None:
        """The next version, or the same pack if nothing changed. None if there are errors."""
        if not all([form.is_valid() for form in (self, *self.prompts, *self.graders)]):  # noqa: C419
            if not self.non_field_errors():
                self.add_error(None, MARKED)
            return None
        try:
            return self._pack()
        except InputError as error:
            self.add_error(None, forms.ValidationError(list(map(_as_on_page, error.faults))))
            return None

    def _pack(self) -> Pack:
        files, document = dict(self.pack.files), next_manifest(self.pack)
        before = document.unwrap()
        self._write_prompts(files, document)
        graders = [own for form in self.graders if (own := form.settings(files))]
        draft = replace(self.pack, files=files)
        if not all([form.fits(draft, self.dataset.table) for form in self.graders]):  # noqa: C419
            raise InputError(MARKED)
        if graders != grader_settings(self.pack):
            document.pop("grader", None)
            document.update({"grader": graders} if graders else {})
        for table, key in (("settings", "temperature"), ("dataset", "raters_see_expected")):
            if key in self.changed_data and self.cleaned_data[key] is None:
                del document[table][key]
            elif key in self.changed_data:
                document.setdefault(table, tomlkit.table())[key] = self.cleaned_data[key]
        if files == self.pack.files and document.unwrap() == before:
            return self.pack
        files["pack.toml"] = File(tomlkit.dumps(document).encode())
        return pack_of_files(files, self.pack.origin)

    def _write_prompts(self, files: dict[str, File], document: Any) -> None:
        """A prompt's own settings follow it to its new name."""
        old = {name: files.pop(path) for name, path in self.paths.items()}
        settings, names = document.get("settings", {}), {}
        for at, form in enumerate(self.prompts, 1):
            if not (text := unix(form.cleaned_data["text"])):
                continue
            name = form.cleaned_data["name"] or f"prompt-{at}"
            if name in names:
                raise InputError(f"Two prompts are named {quoted(name)}. Give each its own name.")
            names[name] = was = form.initial.get("name")
            path = self.paths.get(name, "brief.md" if name == BRIEF else f"prompts/{name}.md")
            is_same = text == form.initial.get("text")
            files[path] = old[str(was)] if is_same else File(f"{text}\n".encode())
        if not names:
            raise InputError("Write a prompt.")
        moved = [was for was in old if was in settings and names.get(was) != was]
        own = {was: settings.pop(was) for was in moved}
        settings.update({name: own[was] for name, was in names.items() if was in own})
        if list(names) == [BRIEF] and BRIEF in settings:
            settings.update(settings.pop(BRIEF))
