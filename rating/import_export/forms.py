"""Choosing the files, then correcting what was guessed about them."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from assay.errors import InputError
from assay.tables.limits import MAX_BYTES, check_bytes
from assay_site import input_errors
from rating.import_export.goals import Goal
from rating.import_export.roles import (
    ITEM_ROLES,
    OTHER_ROLES,
    RATER_ROLES,
    RATING_ROLES,
    WIDE_ROLES,
)
from rating.import_export.scales import parse_scale
from rating.models import Criterion, Study, Upload

Kind = Criterion.Kind
_ROLE_GROUPS = {
    "About the item": ITEM_ROLES,
    "About the value": RATING_ROLES,
    "Wide files": WIDE_ROLES,
    "Other": OTHER_ROLES,
}
#: The choices that decide what table a file is, and so void all others.
_WAYS = ("encoding", "plain", "sheet")
_GIVERS = [("people", "A person"), ("judges", "An LLM judge"), ("checks", "A test or a grader")]
_NUMBER = "number"
_KINDS = [*Kind.choices, (_NUMBER, "Any number")]
_WITHOUT_LEVELS = {Kind.BINARY: "pass-fail", Kind.PAIR: "pair", _NUMBER: "number"}


class FileField(forms.FileField):
    widget = forms.FileInput

    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False)
        self.widget.attrs["data-max-bytes"] = MAX_BYTES

    def validate(self, value: UploadedFile | None) -> None:
        with input_errors.as_invalid():
            if value:
                check_bytes(value.name or "The file", value.size or 0)


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(FileField):
    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        files = [FileField.clean(self, file, initial) for file in data or ()]
        if len({file.name for file in files}) < len(files):
            raise forms.ValidationError("Two of the files have the same name. Rename one.")
        return files


class FilesForm(forms.Form):
    name = forms.CharField(
        label="Study",
        max_length=200,
        help_text="A new name makes a study. The name of an existing one adds to it.",
    )
    ratings = FileField(
        "Ratings file",
        "The columns item, rater and value, or a column per rater. "
        "Or votes, a benchmark's results, a crowd batch, a survey, or a file from promptfoo, "
        "Inspect, Label Studio, Argilla, Langfuse or Assay.",
    )
    items = SeveralFilesField(
        "Items file",
        "A row per output: item and text, with system, group, input, context or code if you "
        "have them. This file alone is enough to start rating. Questions may be in a second file.",
    )

    def __init__(self, *args: Any, goal: Goal | None = None, **kwargs: Any) -> None:
        """With a `goal` it asks for one file, whose name will do for the study."""
        super().__init__(*args, **kwargs)
        if goal:
            name, ratings = self.fields["name"], self.fields["ratings"]
            ratings.label, ratings.help_text, ratings.required = goal.file, goal.file_help, True
            name.label, name.required = "Name", False
            name.help_text = "Left empty, it is the file's. The name of a study adds to that study."
            del self.fields["items"]
            self.order_fields(["ratings"])

    def clean(self) -> None:
        if self.errors:
            return
        if not self.uploaded:
            raise forms.ValidationError("Choose a ratings file, an items file or both.")
        if not self.cleaned_data["name"]:
            stem = " ".join(PurePath(self.uploaded[0][1].name or "").stem.split())[:190] or "study"
            names = chain([stem], (f"{stem} {number}" for number in count(2)))
            taken = set(Study.objects.filter(name__startswith=stem).values_list("name", flat=True))
            self.cleaned_data["name"] = next(name for name in names if name not in taken)

    @property
    def uploaded(self) -> list[tuple[str, UploadedFile]]:
        data = self.cleaned_data
        files = {"ratings": [data.get("ratings")], "items": data.get("items", [])}
        return [(slot, file) for slot, listed in files.items() for file in listed if file]


class MappingForm(forms.Form):
    """Its fields follow the preview. What the owner does not change stays a guess."""

    def __init__(self, upload: Upload, data: Any = None, goal: str = "") -> None:
        super().__init__(data)
        self.preview, self.earlier, self.goal = upload.preview, upload.choices, goal
        self.files_shown = self.preview.get("files", [])
        is_export = any(file["is_export"] for file in self.files_shown)
        self.criteria = [] if is_export else self._criteria()
        for file in self.files_shown:
            self._add_roles(file)
        for index, criterion in enumerate(self.criteria):
            self._add_scale(index, criterion)
        unrated = "contents" in self.preview and not self.preview.get("examples")
        unrated = not is_export and (unrated or bool(self.earlier.get("criterion")))
        if unrated or any(file["lacks_criterion"] for file in self.files_shown):
            tense = "is to be" if unrated and not self.preview.get("examples") else "was"
            label = "What was measured" if goal == "comparison" else f"What {tense} rated"
            advice = "The file does not say. Name it here, if you like."
            self._add_text("criterion", label, 200, advice)
        if (raters := self.preview.get("raters")) and self.files_shown[0]["lacks_kinds"]:
            self.fields["judges"] = forms.MultipleChoiceField(
                label="Which raters are LLM judges?",
                choices=[(name, name) for name, _ in raters],
                initial=[name for name, is_judge in raters if is_judge],
                required=False,
                widget=forms.CheckboxSelectMultiple,
                help_text="The others count as people.",
            )
        lacks_rater = any(file.get("lacks_rater") for file in self.files_shown)
        if lacks_rater or self._concerns("giver", "rater API"):
            advice = "If one rater gave them all, name that rater."
            self._add_text("giver", "Who gave these values?", 200, advice)
            self.fields["giver_kind"] = forms.ChoiceField(
                label="That rater is",
                choices=[("", "Choose"), *_GIVERS],
                required=False,
                initial=self.earlier.get("giver_kind", ""),
            )
        self._add_ways_to_read()

    def _add_text(self, name: str, label: str, longest: int, advice: str = "") -> None:
        """An optional field, which starts from the earlier choice."""
        initial = self.earlier.get(name, "")
        self.fields[name] = forms.CharField(
            label=label, max_length=longest, required=False, initial=initial, help_text=advice
        )

    def _add_ways_to_read(self) -> None:
        if self._concerns("encoding", "encoding"):
            advice = (
                "If letters look wrong, name the right one, such as utf-8, "
                "windows-1252, windows-1251 or shift_jis."
            )
            self._add_text("encoding", "Encoding", 40, advice)
        if self._concerns("plain", "was read as", "--plain", "nothing to import"):
            self.fields["plain"] = forms.BooleanField(
                label="Read as a plain table",
                required=False,
                initial=self.earlier.get("plain", False),
                help_text="If the file was taken for a format that it is not.",
            )
        if self._concerns("sheet", "sheet"):
            self._add_text("sheet", "Sheet to read", 100)

    def _concerns(self, choice: str, *words: str) -> bool:
        """Whether the choice has been made, or a remark about the files uses one of the words."""
        notes = [note for file in self.files_shown for note in file.get("notes", [])]
        remarks = " ".join([self.preview.get("error", ""), *notes])
        return bool(self.earlier.get(choice)) or any(word in remarks for word in words)

    def _criteria(self) -> list[dict[str, Any]]:
        found = self.preview.get("criteria", [])
        if "error" not in self.preview:
            return found
        chosen = self.earlier.get("scales", {})
        names = [c["name"] for c in found if c["name"] or not chosen]
        return [
            {"name": name, "scale": chosen.get(name, "")}
            for name in dict.fromkeys([*names, *chosen])
        ]

    def _add_roles(self, file: dict[str, Any]) -> None:
        choices = [
            (title, [(name, role.title) for name, role in roles.items()])
            for title, roles in _ROLE_GROUPS.items()
            if file["slot"] == "ratings" or roles in (ITEM_ROLES, OTHER_ROLES)
        ]
        for column in file["columns"]:
            self.fields[f"{file['slot']}-{column['index']}"] = forms.ChoiceField(
                label=column["name"], choices=choices, initial=column["role"]
            )

    def _add_scale(self, index: int, criterion: dict[str, Any]) -> None:
        text = criterion["scale"]
        kind = criterion.get("kind") or (parse_scale(text).kind if text else "")
        kind = _NUMBER if text == _NUMBER else kind
        self.fields[f"kind-{index}"] = forms.ChoiceField(
            label="Scale", choices=[("", "Infer it"), *_KINDS], initial=kind, required=False
        )
        self.fields[f"levels-{index}"] = forms.CharField(
            label="Levels",
            max_length=5000,
            required=False,
            initial="" if kind in _WITHOUT_LEVELS or text == "categories" else text,
        )

    def clean(self) -> None:
        if self.cleaned_data.get("giver") and not self.cleaned_data.get("giver_kind"):
            self.add_error("giver_kind", "Say what kind of rater that is.")
        self.scales = {}
        chosen = self.earlier.get("scales", {})
        for index, criterion in enumerate(self.criteria):
            touched = {f"kind-{index}", f"levels-{index}"} & set(self.changed_data)
            if touched or criterion["name"] in chosen or "" in chosen:
                with input_errors.on_form(self, f"levels-{index}"):
                    if text := self._scale(index):
                        self.scales[criterion["name"]] = text

    def _scale(self, index: int) -> str:
        kind = self.cleaned_data.get(f"kind-{index}", "")
        levels = self.cleaned_data.get(f"levels-{index}", "")
        if kind not in (Kind.SCALE, Kind.CATEGORIES):
            return _WITHOUT_LEVELS.get(kind, "")
        if kind == Kind.CATEGORIES and not {",", "<"} & set(levels):
            return "categories"
        if not levels:
            raise InputError("Give the levels in order, as 1 to 5 or as poor < fair < good.")
        text = levels.replace(*((",", " < ") if kind == Kind.SCALE else ("<", ",")))
        parse_scale(text)
        return text

    @property
    def reads_differently(self) -> bool:
        """The rows would come out otherwise than in the preview, which should be seen first."""
        return self.goal != self.earlier.get("goal", "") or any(
            name.startswith(("ratings-", "items", "giver", *_WAYS)) for name in self.changed_data
        )

    def choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        ways = {name: data[name] for name in _WAYS if name in data}
        is_new_table = ways.keys() & set(self.changed_data)
        ways["goal"] = self.goal
        if is_new_table or self.goal != self.earlier.get("goal", ""):
            return ways
        roles = {slot: dict(chosen) for slot, chosen in self.earlier.get("roles", {}).items()}
        for name in self.changed_data:
            slot, _, index = name.partition("-")
            if slot.startswith(("ratings", "items")):
                roles.setdefault(slot, {})[index] = data[name]
        choices = ways | {"roles": roles, "criterion": data.get("criterion", "")}
        now_named = {"rater", *RATER_ROLES} & set(roles.get("ratings", {}).values())
        if data.get("giver") and not now_named:
            choices |= {name: data[name] for name in ("giver", "giver_kind")}
        if self._regroups(roles):
            return choices
        scales = self.scales
        if "criterion" in self.changed_data:
            scales = dict.fromkeys([""], *scales.values()) if scales else {}
        judges = data["judges"] if "judges" in self.changed_data else self.earlier.get("judges")
        return choices | {"scales": scales, "judges": judges}

    def _regroups(self, roles: dict[str, dict[str, str]]) -> bool:
        """Other columns now name the criteria or raters, so choices about those are void."""
        naming = {"criterion", "scores", "rater", *RATER_ROLES}
        return any(
            naming & {column["role"], role}
            for file in self.files_shown
            for column in file["columns"]
            if (role := roles.get(file["slot"], {}).get(str(column["index"]), column["role"]))
            != column["role"]
        )

    def file_rows(self) -> Iterator[tuple[dict[str, Any], list[Any]]]:
        for file in self.files_shown:
            yield file, [(c, self[f"{file['slot']}-{c['index']}"]) for c in file["columns"]]

    def scale_rows(self) -> Iterator[tuple[Any, ...]]:
        for index, criterion in enumerate(self.criteria):
            yield criterion, self[f"kind-{index}"], self[f"levels-{index}"]

    def other_fields(self) -> list[forms.BoundField]:
        return [
            self[name]
            for name in (*_WAYS, "giver", "giver_kind", "criterion", "judges")
            if name in self.fields
        ]
