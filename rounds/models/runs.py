from functools import cached_property
from uuid import uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from packs.models import PackVersion
from rounds.models.attempts import Attempt
from rounds.models.calls import Call, CallQuerySet, job_name
from rounds.models.documents import Generation
from rounds.models.rounds import Round, id_starts_with

HIDDEN_PROBLEM = "Some answers are missing. Why is shown with the names."


class RunQuerySet(models.QuerySet["Run"]):
    def named(self, text: str) -> "Run | None":
        """The one run with this id, this start of an id, or this page."""
        found = list(self.filter(id_starts_with(text.strip().rstrip("/").rpartition("/")[2]))[:2])
        return found[0] if len(found) == 1 else None

    def blind(self) -> "RunQuerySet":
        return self.filter(revealed_at=None).exclude(labels={})

    def awaiting_choice(self) -> "RunQuerySet":
        """The blind ones that have ended, newest first."""
        ended = self.blind().exclude(job__state__in=Attempt.UNFINISHED)
        return ended.exclude(rounds__status=Round.Status.RUNNING).order_by("-created")

    def hiding(self, round_id: object) -> "Run | None":
        """The blind run that a round waits in, unless another run has shown its names."""
        runs = list(self.filter(rounds=round_id))  # type: ignore[misc]
        return runs[0] if runs and all(run.is_blind for run in runs) else None


class Run(models.Model):
    """Rounds, of one pack or several, whose results are compared with each other."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    rounds = models.ManyToManyField(Round, related_name="runs")
    #: A hash of its rounds' ids, or of a suite's request, so that asking again gives this run.
    plan = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now, db_index=True)
    started_by = models.TextField(blank=True)
    #: Of a run that began blind: each system by its letter, and the letter that was chosen, if any.
    labels = models.JSONField(default=dict)
    choice = models.CharField(max_length=8, blank=True)
    revealed_at = models.DateTimeField(null=True)
    #: Of a suite's run, which also has a `job`: what `suite_runs` asked for, and whom it dropped.
    suite = models.JSONField(default=dict)

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"run {self.short_id}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:run", args=[self.pk])

    @property
    def title(self) -> str:
        """The name of its suite, or of its one pack."""
        return self.suite.get("name") or self.versions[0].name

    @property
    def is_blind(self) -> bool:
        return bool(self.labels) and not self.revealed_at

    @property
    def decision(self) -> str:
        return f"System {self.choice} was chosen." if self.choice else "No system was chosen."

    @property
    def who_was_who(self) -> str:
        return " ".join(f"{label} was {name}." for label, name in sorted(self.labels.items()))

    @property
    def short_id(self) -> str:
        return self.id.hex[:8]

    @property
    def generations(self) -> models.QuerySet[Generation]:
        """The jobs behind its rounds of plain calls, with their progress and receipts."""
        return Generation.objects.filter(round__runs=self).order_by("created")

    @property
    def calls(self) -> CallQuerySet:
        """Those of all its rounds, whichever run paid for them."""
        jobs = (self.generations, Attempt.objects.filter(round__runs=self))
        names = [
            job_name(rows.model, pk) for rows in jobs for pk in rows.values_list("pk", flat=True)
        ]
        return Call.objects.filter(job__in=names)

    @cached_property
    def versions(self) -> list[PackVersion]:
        """Its packs. A suite's are in the order of its tasks, whether or not they were begun."""
        found = PackVersion.objects.select_related("pack")
        if not self.suite:
            return list(found.filter(rounds__runs=self).distinct())
        hashes = [task["hash"] for task in self.suite["tasks"]]
        by_hash = found.in_bulk(hashes, field_name="hash")
        return [by_hash[each] for each in hashes]

    @property
    def size(self) -> int:
        """The attempts and answers that were asked for."""
        if not self.suite:
            return sum(self.rounds.values_list("size", flat=True))
        each = sum(task["cases"] * len(task["systems"]) for task in self.suite["tasks"])
        return each * self.suite["terms"]["n"]

    @property
    def has_ended(self) -> bool:
        if (
            self.suite
            and Run.objects.filter(pk=self.pk, job__state__in=Attempt.UNFINISHED).exists()
        ):
            return False
        return not self.rounds.filter(status=Round.Status.RUNNING).exists()

    @property
    def is_cut_short(self) -> bool:
        """It is a suite's, and was stopped or capped before every task had its turn."""
        return bool(self.suite) and (self.job.capped or self.job.state != self.job.State.DONE)

    @property
    def problems(self) -> list[str]:
        """Why it fell short, if it did. A provider's words would give a blind system away."""
        errors = set(self.generations.values_list("error", flat=True)) if self.is_blind else set()
        secret = {error for error in errors if error.startswith("The provider")}
        found = [job.problem for job in ([self.job] if self.suite else self.generations)]
        found = [HIDDEN_PROBLEM if any(e in why for e in secret) else why for why in found]
        return list(dict.fromkeys(filter(None, found)))

    def record(self, **facts: object) -> None:
        """Change what `suite` holds. Call it in a transaction."""
        self.refresh_from_db(
            fields=["suite"], from_queryset=Run.objects.select_for_update(no_key=True)
        )
        self.suite |= facts
        self.save(update_fields=["suite"])
