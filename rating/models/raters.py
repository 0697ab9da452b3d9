from typing import Any

from django.db import models
from django.utils import timezone

from rating.models.studies import Rubric, Study


class Rater(models.Model):
    """Whoever or whatever gives ratings in one study."""

    class Kind(models.TextChoices):
        HUMAN = "human"
        JUDGE = "judge"
        #: A judge on trial with the development items. Nothing counts it until it is promoted.
        CANDIDATE = "candidate"
        CHECK = "check", "Hidden check"
        #: The study's owner, settling an item on which people disagree.
        OWNER = "owner"

    class Probe(models.TextChoices):
        PADDING = "padding"
        REWORDING = "rewording"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    kind = models.CharField(max_length=10, choices=Kind)
    #: A person's pseudonym, or a judge's name.
    name = models.CharField(max_length=200)
    #: The name of a judge's prompt.
    prompt = models.CharField(max_length=200, blank=True)
    #: A hash of the next four fields, for a judge that Assay runs. Blank for everyone else.
    identity = models.CharField(max_length=64, blank=True)
    model = models.CharField(max_length=200, blank=True)
    prompt_hash = models.CharField(max_length=64, blank=True)
    rubric = models.ForeignKey(Rubric, models.CASCADE, null=True, related_name="judges")
    sampling = models.JSONField(default=dict)
    #: The fields of its `Judge`, with which it can be asked again. NULL for everyone else.
    settings = models.JSONField(null=True, blank=True)
    #: Among the study's judges of its name, from 1. Everyone else has 0.
    version = models.PositiveIntegerField(default=0)
    #: A probe is a judge's twin, shown padded answers or a reworded rubric. It is no judge itself.
    probe_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="probes")
    probe = models.CharField(max_length=10, choices=Probe, blank=True)
    #: A person who came by an invite link, and so rated only what the queue chose.
    invited = models.BooleanField(default=False)
    left_out = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "study", "name", "prompt", "identity", name="one_rater_per_identity"
            )
        ]

    def __str__(self) -> str:
        return self.label(numbered=self.version > 1)

    def label(self, *, numbered: bool = True) -> str:
        """As in "grader v2 (own prompt)"."""
        number = f" v{self.version}" * bool(numbered and self.version)
        name = self.name + (" candidate" if self.kind == self.Kind.CANDIDATE else number)
        return f"{name} ({self.prompt})" if self.prompt else name

    def is_called(self, text: str) -> bool:
        """Whether `text` is its label in any form, such as "name v2" or "name #46a5e8"."""
        plain = self.label(numbered=False)
        forms = self.label(), plain, f"{self.name} v{self.version}", f"{plain} #{self.identity[:6]}"
        return text.strip().casefold() in map(str.casefold, forms)

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells it from the study's other raters, on any site."""
        return self.name, self.prompt, self.identity

    @property
    def blend(self) -> dict[str, Any] | None:
        """How it rescales or combines other judges, if it does."""
        return (self.settings or {}).get("blend")

    @property
    def members(self) -> list[dict[str, Any]]:
        return members_of(self.blend)

    def repeats_another(self, criterion: str) -> bool:
        """On a criterion that it was not fitted on, a blend is its base, whose audit stands."""
        return bool(self.blend and criterion not in self.blend["fits"])

    @property
    def is_imported(self) -> bool:
        """Its ratings, or a member's, came from elsewhere."""
        return not self.identity or any(not member["settings"] for member in self.members)


def members_of(blend: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Each judge that a blend reads, once: its name, prompt, identity and settings."""
    if not blend:
        return []
    found = [blend["base"], *(each for fit in blend["fits"].values() for each in fit["judges"])]
    return list({(m["name"], m["prompt"], m["identity"]): m for m in found}.values())


class PseudonymKey(models.Model):
    """What imported people's pseudonyms hang on. It is a row, so that a backup carries it."""

    #: In hexadecimal. A digest of the site's first secret key, which it does not give away.
    key = models.CharField(max_length=64)
    #: An older rater may have a pseudonym from another key.
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return "the pseudonyms' key"
