"""Which rater gave each rating of a batch: one that the study has, or a new one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils import timezone

from assay.errors import InputError
from assay.tables.cells import fold, quoted
from rating.import_export import description, people
from rating.import_export.batch import MAX_RATERS, Who
from rating.judges.identity import Judge
from rating.judges.versions import number_new
from rating.models import Rater, Rubric, Study
from rounds.providers import parse_model

Key = tuple[str, str, str]
PEOPLE: tuple[str, ...] = (Rater.Kind.HUMAN, Rater.Kind.OWNER)


@dataclass
class Raters:
    """A study's raters as they will be. Rows with no key are new."""

    by_key: dict[Key, Rater] = field(default_factory=dict)
    by_folded_key: dict[Key, Rater] = field(default_factory=dict)
    #: From an export: a new rater's rubric version, and the judge that it is a probe of.
    links: list[tuple[Rater, int | None, Rater | None]] = field(default_factory=list)
    stratifier: Rater | None = None
    guessed: list[Rater] = field(default_factory=list)
    planned: datetime = field(default_factory=timezone.now)

    @classmethod
    def of(cls, study: Study) -> "Raters":
        raters = cls()
        for rater in study.raters.order_by("pk") if study.pk else ():
            raters._add(rater)
        return raters

    def adopt(self, export: dict[str, Any], versions: set[int]) -> None:
        described, stratifier = export["raters"], export["study"]["stratify_judge"]
        built = [description.build(Rater, entry) for entry in described]
        for rater in built:
            for judge in Judge(**rater.settings).asked if rater.settings else ():
                parse_model(judge.model)  # Refuses a damaged file.
        ours = [self.by_key.get(rater.key) or self._add(rater) for rater in built]
        self.stratifier = None if stratifier is None else ours[stratifier]
        for rater, entry in zip(ours, described, strict=True):
            if entry["rubric"] not in {None, *versions}:
                raise KeyError(entry["rubric"])
            twin = None if entry["probe_of"] is None else ours[entry["probe_of"]]
            if rater.pk is None and (entry["rubric"] or twin):
                self.links.append((rater, entry["rubric"], twin))

    def rater_for(self, who: Who, *, prompts_mark_judges: bool) -> Rater:
        key = who.name, who.prompt, who.identity
        rater = self.by_key.get(key) or self.by_folded_key.get(_folded(key))
        if rater is None:
            marked = Rater.Kind.JUDGE if who.prompt and prompts_mark_judges else ""
            kind = who.kind or marked or people.kind_by_name(who.name) or Rater.Kind.HUMAN
            rater = self._add(
                Rater(name=who.name, prompt=who.prompt, identity=who.identity, kind=kind)
            )
            if not who.kind:
                self.guessed.append(rater)
        elif who.kind and who.kind != rater.kind:
            where = "in the study" if rater.pk else "in another row"
            raise InputError(
                f"{quoted(who.name)} is a {who.kind} here, but a {rater.kind} {where}. "
                "Correct the kind, or give one of them another name."
            )
        return rater

    def forget(self, rater: Rater) -> None:
        """A new rater who turns out to be a stored one."""
        del self.by_key[rater.key]

    def save(self, study: Study, rubrics: dict[int, Rubric]) -> bool:
        """Whether anything was written."""
        new = [rater for rater in self.by_key.values() if rater.pk is None]
        if not new:
            return False
        people.keep_key(since=self.planned)
        # Another import may have added the same raters since this one was planned.
        stored = study.raters.values_list("name", "prompt", "identity", "pk")
        meanwhile = {row[:3]: row[3] for row in stored}
        for rater in new:
            rater.study, rater.pk = study, meanwhile.get(rater.key)
        Rater.objects.bulk_create([rater for rater in new if rater.pk is None], batch_size=500)
        for rater, version, twin in self.links:
            rubric = rubrics[version] if version else None
            Rater.objects.filter(pk=rater.pk).update(rubric=rubric, probe_of=twin)
        number_new(study)
        return True

    def _add(self, rater: Rater) -> Rater:
        if rater.pk is None and len(self.by_key) >= MAX_RATERS:
            raise InputError(f"A study has at most {MAX_RATERS:,} raters. Check that column.")
        self.by_key[rater.key] = rater
        self.by_folded_key.setdefault(_folded(rater.key), rater)
        return rater


def _folded(key: Key) -> Key:
    return fold(key[0]), fold(key[1]), key[2]
