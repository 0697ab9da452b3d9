from typing import Any

from django import forms

from assay.hashes import digest
from assay.judge.thresholds import Thresholds
from assay.obligations import OBLIGATIONS, State
from assay_site import input_errors
from calibration.audits import standards
from calibration.audits.ledger import MAX_NOTE


class EntryForm(forms.Form):
    obligation = forms.ChoiceField(choices=[(each.name, each.title) for each in OBLIGATIONS])
    state = forms.ChoiceField(
        label="It is",
        choices=[
            (State.DISCHARGED, "Discharged, with this evidence"),
            (State.WAIVED, "Waived, for this reason"),
            (State.FAILED, "Failed, with this evidence"),
        ],
    )
    note = forms.CharField(
        label="Evidence or reason", max_length=MAX_NOTE, widget=forms.Textarea({"rows": 3})
    )
    everyone = forms.BooleanField(label="For every judge of this study", required=False)
    everywhere = forms.BooleanField(label="On every criterion", required=False)


class ThresholdsForm(forms.Form):
    """A blank field takes the site's value."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        site = standards.thresholds().as_json()
        for name, meaning in Thresholds.meanings().items():
            widget = forms.NumberInput({"placeholder": f"{site[name]:g}"})
            self.fields[name] = forms.FloatField(label=meaning, required=False, widget=widget)

    def clean(self) -> dict[str, float]:
        given = {name: value for name, value in self.cleaned_data.items() if value is not None}
        for name, value in given.items():
            with input_errors.on_form(self, name):
                Thresholds.of({name: value})
        return given


class SlicesForm(forms.Form):
    groups_are_slices = forms.BooleanField(
        label="The groups are slices",
        required=False,
        help_text="Tick this if they are fixed parts of your data, such as five languages, and no "
        "sample of tasks or prompts. Intervals then resample items, and speak only of these.",
    )


class OwnSystemsForm(forms.Form):
    """A field for each judge. `own` is what is stored, by the judge's name."""

    def __init__(
        self, judges: list[str], systems: list[str], own: dict[str, list[str]], data: Any
    ) -> None:
        super().__init__(data)
        self.judges = {f"own_{digest(name)[:12]}": name for name in judges if systems}
        for key, name in self.judges.items():
            self.fields[key] = forms.MultipleChoiceField(
                label=f"Systems that {name} wrote",
                choices=[(system, system) for system in systems],
                initial=own.get(name),
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def by_judge(self) -> dict[str, list[str]]:
        return {name: self.cleaned_data[key] for key, name in self.judges.items()}


class MoreRatingsForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=1_000_000)
    system = forms.CharField(required=False, strip=False, max_length=500)
