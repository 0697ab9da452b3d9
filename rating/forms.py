"""A study's set-up, its rubric and its invites."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import QueryDict

from assay import taxonomy
from assay.errors import InputError
from assay_site import input_errors
from rating import queue, sampler
from rating.levels import Level, read_levels, write_levels
from rating.models import Criterion, Rater, Rubric, Study, Turn

MOST_CRITERIA = 20
DRAW = ("sample_size", "stratify_by", "stratify_judge", "seed")


class SetupForm(forms.ModelForm):
    raters_per_item = forms.IntegerField(
        min_value=1, max_value=100, help_text="With two or more, you learn how far people agree."
    )
    sample_size = forms.IntegerField(
        min_value=1,
        max_value=10**7,
        required=False,
        help_text="How many items to draw at random. Leave it empty to have them all rated.",
    )
    repeat_percent = forms.IntegerField(
        label="Hidden repeats, per 100 items",
        min_value=0,
        max_value=50,
        help_text="Items shown to the same person again, to measure self-consistency.",
    )
    shape = forms.ChoiceField(
        label="Pipeline shape",
        choices=lambda: [("", "None"), *taxonomy.choices()],
        required=False,
        help_text="The study's page then warns how this shape fails while reporting success.",
    )

    class Meta:
        model = Study
        fields = [
            *("name", "raters_per_item", *DRAW, "repeat_percent"),
            *("shape", "markdown", "declared_random"),
        ]
        labels = {
            "stratify_by": "Stratify the sample by",
            "stratify_judge": "Whose verdict",
            "markdown": "Show items to people as rendered Markdown",
            "declared_random": "The items that people rated elsewhere were picked at random",
        }
        help_texts = {
            "stratify_by": "Strata are drawn in proportion, which gives the surest scores. "
            "Equal shares are for finding a rare verdict.",
            "seed": "The same seed draws the same sample.",
            "markdown": "Rendering drops marks such as * and _, which judges still read. "
            "A rater can press R for the raw text.",
            "declared_random": "Your word lets imported ratings correct a judge's scores.",
        }

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data, instance=study)
        judges = study.raters.filter(kind__in=[Rater.Kind.JUDGE, Rater.Kind.CHECK], probe_of=None)
        choice: Any = self.fields["stratify_judge"]
        choice.queryset, choice.empty_label = judges.order_by("name", "pk"), "The first judge's"
        self.is_drawn = self._draw_is_in_use()
        for name in DRAW if self.is_drawn else ():
            del self.fields[name]

    def _draw_is_in_use(self) -> bool:
        """Drawing again after anyone has rated would make the recorded probabilities wrong."""
        study = self.instance
        if Turn.objects.filter(desk__invite__study=study).exists():
            return True
        people = study.raters.filter(kind=Rater.Kind.HUMAN)
        return people.exists() and study.items.filter(drawn=True).exists()

    @transaction.atomic
    def apply(self) -> None:
        """Raises InputError if the sample cannot be drawn this way."""
        study = self.instance
        study.touch()
        if set(DRAW) & set(self.changed_data):
            if self._draw_is_in_use():
                raise InputError(
                    "Someone has just begun to rate, so the sample must stay as it is."
                )
            sampler.forget(study)
        study.save(update_fields=self.changed_data)
        if {*DRAW, "raters_per_item", "markdown"} & set(self.changed_data):
            queue.refresh(study)


class LinesField(forms.CharField):
    """Browsers send a text area's lines with CR LF, which would look like a change."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class GuidelinesForm(forms.Form):
    guidelines = LinesField(
        widget=forms.Textarea({"rows": 5}),
        max_length=20_000,
        required=False,
        help_text="Raters and judges see this beside every item. Markdown works.",
    )


class CriterionForm(forms.Form):
    name = forms.CharField(max_length=200)
    question = forms.CharField(max_length=1000, required=False)
    kind = forms.ChoiceField(choices=Criterion.Kind.choices, initial=Criterion.Kind.BINARY.value)
    levels = LinesField(
        widget=forms.Textarea({"rows": 5}),
        max_length=50_000,
        required=False,
        help_text="One on each line, as “1: Wrong or unsafe” or “Billing: About a charge”. "
        "Optional for pass or fail, and for A, B or tie.",
    )

    @property
    def known_as(self) -> str:
        return f"“{self.initial['name']}”" if self.initial else ""

    def clean_levels(self) -> list[Level]:
        kind, text = self.cleaned_data.get("kind", ""), self.cleaned_data["levels"]
        if self.initial and not {"kind", "levels"} & set(self.changed_data):
            # An import may bring a scale that cannot be typed here, such as a continuous one.
            return self.initial["stored"]
        with input_errors.as_invalid():
            return read_levels(kind, text) if kind else []


class BaseCriteria(forms.BaseFormSet):
    study: Study

    def criteria(self) -> list[Criterion]:
        filled = [form.cleaned_data for form in self.forms if form.cleaned_data]
        fields = ("name", "question", "kind", "levels")
        return [Criterion(**{f: row[f] for f in fields}) for row in filled if not row.get("DELETE")]

    def renamed(self) -> dict[str, str]:
        """Each kept criterion's name, from before the edit to after."""
        kept = [form for form in self.initial_forms if not form.cleaned_data.get("DELETE")]
        return {form.initial["name"]: form.cleaned_data["name"] for form in kept if form.initial}

    def clean(self) -> None:
        if any(self.errors):
            return
        criteria = self.criteria()
        pairs = {criterion.kind == Criterion.Kind.PAIR for criterion in criteria}
        if not criteria:
            raise forms.ValidationError("A rubric needs at least one criterion.")
        if len({criterion.name.casefold() for criterion in criteria}) < len(criteria):
            raise forms.ValidationError("Two criteria have the same name. Make each its own.")
        has_pairs = self.study.items.filter(is_pair=True).exists()
        # An import may bring criteria that could not be written here. Those may stay.
        had = {(row["name"], row["kind"]) for row in self.initial or ()}
        added = {c.kind == Criterion.Kind.PAIR for c in criteria if (c.name, c.kind) not in had}
        if added and len(pairs) > 1:
            raise forms.ValidationError(
                "“A, B or tie” compares two outputs and the other kinds rate one, so they cannot "
                "share a rubric."
            )
        if True in added and not has_pairs:
            raise forms.ValidationError(
                "“A, B or tie” needs items with two outputs. These have one."
            )
        if False in added and has_pairs:
            raise forms.ValidationError(
                "These items are pairs, and this kind of criterion would not say which of the two "
                "outputs it is about. Use “A, B or tie”, or import each output as an item."
            )


def criteria_forms(data: Any, rubric: Rubric) -> BaseCriteria:
    """A formset that starts from the rubric's criteria, bound to `data` unless that is None."""
    initial = [
        {"name": c.name, "question": c.question, "kind": c.kind, "stored": c.levels}
        | {"levels": write_levels(c)}
        for c in rubric.criteria.all()
    ]
    most = max(MOST_CRITERIA, len(initial))
    kind: Any = forms.formset_factory(
        CriterionForm,
        BaseCriteria,
        extra=3,
        max_num=most,
        absolute_max=most,
        validate_max=True,
        can_delete=True,
        can_delete_extra=False,
    )
    formset = kind(data, initial=initial, prefix="criteria")
    formset.study = rubric.study
    return formset


def lined_up(sent: QueryDict, then: dict[str, Any], rubric: Rubric) -> QueryDict:
    """What was `sent`, with each criterion at its place in the rubric as it is now.

    `then` has the values that the form was drawn from. A criterion that a colleague added comes in
    as stored. One that they removed stays out, unless the sender changed it: then it is a new one.
    """
    now, fields = criteria_forms(None, rubric), list(CriterionForm.base_fields)
    names = [name for key, name in then.items() if key.startswith("name of ")]
    if not then or names == [form.initial["name"] for form in now.initial_forms]:
        return sent
    rows = [
        {f: sent.get(f"criteria-{at}-{f}", "").replace("\r\n", "\n") for f in (*fields, "DELETE")}
        for at in range(len(names) + MOST_CRITERIA)
    ]
    old = dict(zip(names, rows, strict=False))
    lined = [old.pop(form.initial["name"], form.initial) for form in now.initial_forms]
    for name, row in old.items():
        if not row["DELETE"] and any(row[f] != then[f"{f} of “{name}”"] for f in fields):
            lined.append(row)
    lined += [row for row in rows[len(names) :] if row["name"] or row["question"] or row["levels"]]
    data = QueryDict(mutable=True)
    data["criteria-TOTAL_FORMS"] = str(len(lined))
    data["criteria-INITIAL_FORMS"] = str(now.initial_form_count())
    data.update({f"criteria-{at}-{f}": v for at, row in enumerate(lined) for f, v in row.items()})
    return data


class InviteForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(1, "In a day"), (7, "In a week"), (30, "In 30 days"), (0, "Never")],
        coerce=int,
        initial=7,
    )


class MoreForm(forms.Form):
    count = forms.IntegerField(label="Items to add", min_value=1, max_value=10**7, initial=40)
