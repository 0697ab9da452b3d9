from typing import Any

from django import forms

from packs.models import Corpus, PackVersion
from rating.documentation import pack_scores, setups
from rating.documentation.job import start_scoring
from rating.documentation.setups import Wish
from rating.models import Criterion, Rater, Scoring, Study
from rating.scoring.opinions import ORDERED
from rounds.batch.caps import CapForm

MOST_JUDGES = 100
EXISTING = "existing"


def choice_fields(study: Study, any_judge: str, any_criterion: str) -> dict[str, forms.Field]:
    """A `judge` and a `criterion` field, with these blank choices, where there are several."""
    judges = study.raters.filter(kind=Rater.Kind.JUDGE, probe_of=None, left_out=False)
    judge_names = list(dict.fromkeys(map(str, judges.order_by("name", "prompt")[:MOST_JUDGES])))
    criteria = Criterion.objects.filter(rubric=study.rubrics.order_by("version").last())
    return {
        field: forms.ChoiceField(choices={"": blank} | {n: n for n in names}, required=False)
        for field, blank, names in (
            ("judge", any_judge, judge_names),
            ("criterion", any_criterion, [c.name for c in criteria.filter(kind__in=ORDERED)]),
        )
        if len(names) > 1
    }


class JudgingForm(CapForm):
    model = forms.CharField(
        label="Model to judge",
        required=False,
        max_length=200,
        help_text="As provider:name. Blank is the gate’s own judge, or the one used last.",
    )
    static_only = forms.BooleanField(
        label="Static checks only", required=False, help_text="Needs no key, and can only reject."
    )


class StudyScoringForm(JudgingForm):
    field_order = ["judge", "criterion", "model", "static_only"]

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study = study
        self.fields |= choice_fields(study, "The gate’s own", "The gate’s own")
        self.order_fields(self.field_order)

    def start(self) -> Scoring:
        given = self.cleaned_data
        wish = Wish(
            judge=given["model"] or given.get("judge", ""),
            criterion=given.get("criterion", ""),
            static_only=given["static_only"],
        )
        return start_scoring(self.study, setups.setup_for(self.study, wish), cap=self.cap)


class PackScoringForm(JudgingForm):
    def __init__(self, version: PackVersion, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.version, self.corpus = version, Corpus.objects.latest_built(version)
        self.rounds = {str(g.round_id): g for g in pack_scores.generations(version.pack)}
        choices = [
            (key, f"Round {g.round.short_id}: {', '.join(g.writers)}")
            for key, g in self.rounds.items()
        ]
        if self.corpus:
            choices.append((EXISTING, "The documentation that the corpus has"))
        self.has_documents = bool(choices)
        self.fields["documents"] = forms.ChoiceField(choices=choices)
        self.order_fields(["documents", "model", "static_only"])

    def start(self) -> Scoring:
        given = self.cleaned_data
        return pack_scores.start_pack_scoring(
            self.version.pack,
            Wish(given["model"], static_only=given["static_only"]),
            generation=self.rounds.get(given["documents"]),
            corpus=self.corpus if given["documents"] == EXISTING else None,
            cap=self.cap,
        )
