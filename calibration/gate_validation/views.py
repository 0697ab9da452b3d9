from typing import Any

from django import forms
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assay.errors import InputError
from assay_site import folders
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from assay_site.pagination import row_asked
from calibration.audits.charts import ForestRow, forest
from calibration.gate_validation import frozen_files, records
from calibration.gate_validation.evaluation import SPEARMAN
from calibration.gate_validation.trials import start_trial
from rating.documentation import frozen, setups
from rating.documentation.documents import holds_documents
from rating.documentation.forms import choice_fields
from rating.models import Study

VERSIONS_LISTED = 20


class TrialForm(forms.Form):
    development_only = forms.BooleanField(
        label="Fit only",
        required=False,
        help_text="Try a choice on the development split without a look at the test split.",
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= choice_fields(study, "The best on the development split", "The default")
        self.order_fields(["judge", "criterion"])


@requires(Role.VIEWER)
def gate(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    has_documents = holds_documents(study)
    form = TrialForm(study, request.POST if request.method == "POST" else None)
    if has_documents and form.is_valid():
        given = form.cleaned_data
        wish = setups.Wish(given.get("judge", ""), criterion=given.get("criterion", ""))
        return redirect(
            start_trial(study, wish, looks=not given["development_only"], by=request.user)
        )
    in_force = setups.version_in_force(study)
    version = row_asked(request, "version", study.gate_versions.all(), "number") or in_force
    validation = records.validation_of(study, version)
    context = {
        "study": study,
        "has_documents": has_documents,
        "form": form,
        "trial": study.gate_trials.order_by("pk").last(),
        "version": version,
        "in_force": in_force,
        "versions": study.gate_versions.select_related("rater").order_by("-number")[
            :VERSIONS_LISTED
        ],
        "validation": validation,
        "weights": records.weights(validation) if validation else [],
        "chart": _chart(validation["test"]) if validation and validation["test"] else None,
    }
    return render(request, "calibration/gate_validation/gate.html", context)


@requires(Role.MAINTAINER)
@require_POST
def freeze(request: HttpRequest, study_id: int) -> FileResponse:
    study = get_object_or_404(Study, pk=study_id)
    try:
        files = frozen_files.files_of(study.pack, study)
    except InputError as error:
        raise Http404(str(error)) from error
    LogEntry.record(request.user, "froze the gate of", study)
    return folders.download(str(frozen.FOLDER), files)


def _chart(test: dict[str, Any]) -> object:
    lines = [ForestRow("The composite", test["spearman"], stressed=True)]
    lines += [ForestRow(row["title"], row["spearman"]) for row in test["comparisons"]]
    return forest(lines, "Spearman with people; dashed: the target", rule=SPEARMAN)
