from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from assay.drift import read_drift_file
from assay.drift.files import DriftFile
from assay.drift.names import unmatched
from assay_site import input_errors
from calibration.models import Monitor
from calibration.models.monitors import LONGEST_NAME
from calibration.monitors.readings import MOST_SERIES
from calibration.monitors.runner import source_of
from packs.models import StoredPack
from rating.models import Rater
from rounds.batch.caps import DEFAULT_CAP_TOKENS
from rounds.models import StoredSuite
from rounds.systems import parse_systems

PERIODS = {
    0: "No schedule",
    1: "Every hour",
    6: "Every 6 hours",
    24: "Every day",
    168: "Every week",
}
TUNING = ("baseline_runs", "min_effect", "false_alarms")
MOST_MODELS = 12
MOST_JUDGES = 200
LARGEST_FILE = 50 * 2**20


class Names(forms.CharField):
    """A list, written with commas between."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        names = (name.strip() for name in super().clean(value).split(","))
        return list(dict.fromkeys(filter(None, names)))


class MonitorForm(forms.ModelForm):
    #: What a new monitor of this kind starts with, where the model's default does not suit.
    first_values: dict[str, int] = {"every_hours": 24}

    every_hours = forms.TypedChoiceField(label="Schedule", coerce=int, choices=PERIODS)

    class Meta:
        model = Monitor
        fields = ["name", "every_hours", "paused", *TUNING]
        labels = {
            "baseline_runs": "Runs in the baseline",
            "min_effect": "Smallest change that matters, in SDs",
            "false_alarms": "False alarms per 100 quiet runs",
            "max_tokens": "Most output tokens in a run",
            "max_cost": "Most dollars in a run",
            "keep_order": "Take runs in the order in which they come",
        }
        help_texts = {
            "name": "Letters, digits and hyphens. Commands and the API know the monitor by it.",
            "baseline_runs": "They set what is normal. Fewer start sooner, with wider limits.",
            "false_alarms": "One budget, shared among all the monitor's metrics.",
            "max_cost": "Optional. It binds only where the provider reports what a call cost.",
            "keep_order": "Otherwise they are sorted by date, or by the numbers in their names.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk is None:
            del self.fields["paused"]
            self.initial = {**self.initial, **self.first_values}
        if (hours := self.instance.every_hours) not in PERIODS:
            self.fields["every_hours"].choices = PERIODS | {hours: f"Every {hours} hours"}  # type: ignore[attr-defined]

    def basics(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in TUNING]

    def tuning(self) -> list[forms.BoundField]:
        return [self[name] for name in TUNING]

    def tuning_has_errors(self) -> bool:
        return any(name in self.errors for name in TUNING)


class JudgeField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj}, in {obj.study}"


class SentForm(MonitorForm):
    first_values = {}

    lower_is_better = Names(
        label="Metrics where lower is better",
        required=False,
        max_length=MOST_SERIES * LONGEST_NAME,
        help_text="Their names, with commas between. For all others, a fall is bad.",
    )
    unjudged = Names(
        label="Metrics that no judge scores",
        required=False,
        max_length=MOST_SERIES * LONGEST_NAME,
        help_text="Such as a test's pass rate. Their cause is named without golden scores.",
    )
    judge = JudgeField(
        Rater.objects.none(),
        label="The judge that gives the scores",
        required=False,
        empty_label="None audited here",
        help_text="Its audit lapses if its scores on the golden set move.",
    )

    class Meta(MonitorForm.Meta):
        fields = [
            "name",
            "every_hours",
            "lower_is_better",
            "unjudged",
            "judge",
            "paused",
            *TUNING,
            "keep_order",
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["every_hours"].label = "When runs should come"
        self.fields["every_hours"].help_text = "A run that is half a period late raises an alert."
        judges = Rater.objects.filter(kind=Rater.Kind.JUDGE, probe_of=None).order_by("-pk")
        offered = [self.instance.judge_id, *judges.values_list("pk", flat=True)[:MOST_JUDGES]]
        self.fields["judge"].queryset = judges.filter(pk__in=offered).select_related("study")  # type: ignore[attr-defined]

    def clean_lower_is_better(self) -> list[str]:
        return self._metrics("lower_is_better")

    def clean_unjudged(self) -> list[str]:
        return self._metrics("unjudged")

    def _metrics(self, field: str) -> list[str]:
        """Before the first run there is nothing to hold the names against."""
        series = self.instance.series.all() if self.instance.pk else []
        known = sorted({row.metric for row in series})
        for name in unmatched(self.cleaned_data[field], known) if known else ():
            raise forms.ValidationError(
                f"No metric is named {name!r}. There are: {', '.join(known[:20])}."
            )
        return self.cleaned_data[field]


class PackForm(MonitorForm):
    pack = forms.ModelChoiceField(StoredPack.objects.none(), to_field_name="name", empty_label=None)
    subjects = Names(
        label="Models",
        max_length=MOST_MODELS * LONGEST_NAME,
        help_text="Each as provider:name or AGENT+provider:name, with commas between. "
        "Each gets its own chart.",
    )

    class Meta(MonitorForm.Meta):
        fields = [
            *("name", "pack", "subjects", "sample", "every_hours", "max_tokens", "max_cost"),
            *("paused", *TUNING),
        ]
        labels = MonitorForm.Meta.labels | {"sample": "Attempts by each model in a run"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["every_hours"].help_text = "A new pack version or model also starts a run."
        if self.instance.pk or self.instance.kind == Monitor.Kind.SUITE:
            del self.fields["pack"]
        else:
            packs = StoredPack.objects.active().filter(current__kind=self.instance.kind)
            self.fields["pack"].queryset = packs.order_by("name")  # type: ignore[attr-defined]

    def clean_subjects(self) -> list[str]:
        with input_errors.as_invalid():
            models = list(dict.fromkeys(parse_systems(self.cleaned_data["subjects"])))
        if not 1 <= len(models) <= MOST_MODELS:
            raise forms.ValidationError(f"Name from 1 to {MOST_MODELS} models.")
        if self.instance.pk is None:
            self.instance.simulated = models[0].model.is_simulated
        if any(system.model.is_simulated != self.instance.simulated for system in models):
            raise forms.ValidationError("Simulated and real models cannot share a monitor.")
        return [str(model) for model in models]

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors and not self.instance.paused:
            with input_errors.on_form(self):
                source_of(self.instance).validate(self.instance)


class DocumentationForm(PackForm):
    first_values = PackForm.first_values | {"sample": 30}

    subjects = Names(
        label="Model", max_length=LONGEST_NAME, help_text="The one that writes, as provider:name."
    )

    class Meta(PackForm.Meta):
        fields = [*PackForm.Meta.fields[:3], "judge_model", *PackForm.Meta.fields[3:]]
        labels = MonitorForm.Meta.labels | {
            "judge_model": "Judge",
            "sample": "Documents in a run",
            "max_tokens": "Most tokens in a run, prompts and the judge's included",
        }
        help_texts = MonitorForm.Meta.help_texts | {
            "judge_model": "As provider:name, or a judge of the study. Empty is the gate's own.",
            "sample": "Each run takes the next symbols of the corpus, and also has the golden set "
            "judged again.",
        }


class DatasetForm(PackForm):
    first_values = DocumentationForm.first_values

    class Meta(PackForm.Meta):
        labels = DocumentationForm.Meta.labels | {"sample": "Cases in a run"}
        help_texts = MonitorForm.Meta.help_texts | {
            "sample": "Each run asks the next cases of the table with every prompt, and also has "
            "the golden set graded again."
        }


class SuiteForm(PackForm):
    first_values = PackForm.first_values | {"sample": 1, "max_tokens": DEFAULT_CAP_TOKENS}

    suite = forms.ModelChoiceField(
        StoredSuite.objects.order_by("name"),
        to_field_name="name",
        empty_label=None,
        help_text="Its code packs are watched. A dataset pack needs a monitor of its own.",
    )

    class Meta(PackForm.Meta):
        fields = ["name", "suite", *PackForm.Meta.fields[1:]]
        labels = MonitorForm.Meta.labels | {
            "sample": "Attempts at each task in a run",
            "max_tokens": "Most tokens in a run, prompts included",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            del self.fields["suite"]


FORMS: dict[str, type[MonitorForm]] = {
    Monitor.Kind.CODE: PackForm,
    Monitor.Kind.DOCUMENTATION: DocumentationForm,
    Monitor.Kind.DATASET: DatasetForm,
    Monitor.Kind.SUITE: SuiteForm,
    Monitor.Kind.SENT: SentForm,
}


class ResetForm(forms.Form):
    reason = forms.CharField(
        max_length=1000,
        widget=forms.Textarea({"rows": 3}),
        help_text="It is marked on the charts and kept in the audit log.",
    )
    keep = forms.IntegerField(
        label="Latest runs to start the new baseline with",
        min_value=0,
        max_value=100,
        initial=0,
        help_text="Count only runs that show the new normal. The next runs make up the rest.",
    )


class DriftFileField(forms.FileField):
    keep_order = False

    def clean(self, data: Any, initial: Any = None) -> DriftFile | None:
        upload: UploadedFile | None = super().clean(data, initial)
        if not upload:
            return None
        if (upload.size or 0) > LARGEST_FILE:
            raise forms.ValidationError(f"The limit is {LARGEST_FILE // 2**20} MB. Split the file.")
        with input_errors.as_invalid():
            return read_drift_file(upload.read(), upload.name, keep_order=self.keep_order)


class SendForm(forms.Form):
    scores = DriftFileField(
        help_text="Columns: run and value, and optionally metric, item, n and date. Runs that the "
        "monitor already has are passed over."
    )
    golden = DriftFileField(
        label="Golden scores",
        required=False,
        help_text="Optional, in the same form: the judge's scores, in each run, for outputs that "
        "never change. With them, an alert can tell the judge from the subject.",
    )

    def __init__(self, *args: Any, keep_order: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.keep_order = keep_order  # type: ignore[attr-defined]
