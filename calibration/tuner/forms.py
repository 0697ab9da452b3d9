from dataclasses import replace
from typing import Any

from django import forms

from calibration.tuner.job import MOST_REWRITES, REWRITES
from rating.judges.identity import Judge
from rating.judges.prompts import MAX_TEMPLATE
from rating.models import Rater
from rounds.batch.caps import CapForm


class TuningForm(CapForm):
    model = forms.CharField(
        label="Model to rewrite the prompt",
        required=False,
        max_length=200,
        help_text="As provider:name. It reads development items and people’s comments on them.",
    )
    rewrites = forms.IntegerField(initial=REWRITES, min_value=1, max_value=MOST_REWRITES)

    def __init__(self, judges: list[Rater], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", "The best on development labels"), *((j.pk, j.label()) for j in judges)]
        by_id = {str(judge.pk): judge for judge in judges}
        self.fields["judge"] = forms.TypedChoiceField(
            choices=choices, coerce=by_id.get, empty_value=None, required=False
        )


def _text(label: str, rows: int, help_text: str) -> forms.CharField:
    area = forms.Textarea({"rows": rows, "class": "code"})
    return forms.CharField(
        label=label,
        required=False,
        strip=False,
        max_length=MAX_TEMPLATE,
        widget=area,
        help_text=help_text,
    )


class EditForm(CapForm):
    model = forms.CharField(max_length=200, help_text="As provider:name.")
    template = _text(
        "Prompt template", 10, "Sent as written, with {{text}} and the rest filled in."
    )
    instructions = _text("Further instructions", 5, "Sent after the rubric, or before a template.")
    examples = _text("Examples", 3, "An item quoted here no longer counts for this judge.")

    def __init__(self, judge: Judge, *args: Any, **kwargs: Any) -> None:
        self.texts = ["template"] * bool(judge.template) + ["instructions", "examples"]
        kwargs["initial"] = {name: getattr(judge, name) for name in ("model", *self.texts)}
        super().__init__(*args, **kwargs)
        self.before = judge
        if judge.template:
            self.fields["template"].required = True
        else:
            del self.fields["template"]

    def edited(self, name: str) -> Judge:
        # Browsers send a text area's lines with CRLF, which would change the prompt's hash.
        texts = {key: self.cleaned_data[key].replace("\r\n", "\n") for key in self.texts}
        return replace(self.before, name=name, model=self.cleaned_data["model"], **texts)
