from datetime import UTC, datetime, time
from typing import Any, cast

from django import forms
from django.db.models import QuerySet

from assay.errors import InputError
from assay_site import input_errors
from packs.kinds import kind_names
from packs.models import PackVersion, StoredPack
from packs.pack import builtin_names
from rounds.models import Exposure, Round
from rounds.models.rounds import RoundQuerySet, id_starts_with
from rounds.start import DEFAULT_REPEATS, MOST_TOKENS, start_round
from rounds.systems import parse_systems


def code_packs() -> QuerySet[StoredPack]:
    """The packs that a round of attempts can start from."""
    return StoredPack.objects.active().filter(current__kind__in=kind_names(in_workspace=True))


def refuse_simulated(pack_name: str, models: str) -> None:
    """Raise `InputError` if a simulated model is named for a pack that it cannot know."""
    is_simulated = any(system.model.is_simulated for system in parse_systems(models))
    if is_simulated and pack_name not in builtin_names():
        raise InputError(
            f"The simulated models know only the built-in packs. Name real ones for {pack_name}."
        )


class StartForm(forms.Form):
    pack = forms.ModelChoiceField(StoredPack.objects.none(), to_field_name="name", empty_label=None)
    models = forms.CharField(
        required=False,
        max_length=4_000,
        widget=forms.Textarea({"rows": 4, "class": "code", "spellcheck": "false"}),
        help_text="One provider:name or AGENT+provider:name on each line. "
        "Name one twice to give it two attempts.",
    )
    kind = forms.ChoiceField(
        label="What to run",
        required=False,
        initial=Round.Kind.BLIND,
        widget=forms.RadioSelect,
        choices=[
            (Round.Kind.BLIND, "A blind round: one attempt each, then you choose"),
            (Round.Kind.REPEAT, "A repeat: many attempts each, for pass rates"),
        ],
    )
    n = forms.IntegerField(
        label="Attempts for each model, in a repeat",
        required=False,
        min_value=1,
        initial=DEFAULT_REPEATS,
    )
    max_tokens = forms.IntegerField(
        label="Output tokens for one attempt",
        required=False,
        min_value=1,
        max_value=MOST_TOKENS,
        help_text="Leave it empty for the pack's own. Another ceiling has its own scoreboard.",
    )

    def __init__(
        self, *args: Any, simulated: bool = False, version: PackVersion | None = None, **kwargs: Any
    ) -> None:
        """A `simulated` form lists only the built-in packs, as the scripts know no other.

        With a `version`, it lists only that one's pack, and starts no other version.
        """
        super().__init__(*args, **kwargs)
        self.simulated, self.packs = simulated, code_packs().order_by("name")
        if simulated:
            self.packs = self.packs.filter(name__in=builtin_names())
        if version:
            self.packs = self.packs.filter(pk=version.pack_id)
        self.version, choice = version, cast(Any, self.fields["pack"])
        wanted = str(self["pack"].value() or "").replace("\0", "")
        if wanted and not self.packs.filter(name=wanted).exists():
            choice.empty_label = "Choose a pack"  # Or else the first would be chosen in its place.
        choice.queryset = self.packs

    def clean(self) -> None:
        if self.cleaned_data.get("kind") != Round.Kind.REPEAT:
            self.errors.pop("n", None)  # It is hidden, and not used.

    def spent(self) -> list[tuple[str, Exposure]]:
        """The packs whose version on offer has been on a public board."""
        offered = [self.version.pk] if self.version else self.packs.values("current")
        versions = PackVersion.objects.filter(pk__in=offered).order_by("pack__name")
        exposed = Exposure.objects.filter(pack_hash__in=versions.values("hash")).in_bulk()
        packs = versions.filter(hash__in=exposed).values_list("pack__name", "hash")
        return [(name, exposed[pack_hash]) for name, pack_hash in packs]

    def start(self, by: object) -> Round | None:
        """The new round, or None with the cause among the form's errors."""
        if not self.is_valid():
            return None
        data = self.cleaned_data
        n = (data["n"] or DEFAULT_REPEATS) if data["kind"] == Round.Kind.REPEAT else None
        with input_errors.on_form(self):
            version, ceiling = self.version or data["pack"].current, data["max_tokens"]
            refuse_simulated(version.name, data["models"])
            return start_round(version, data["models"], n, max_tokens=ceiling, by=by)
        return None


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "Pack or round id"}),
    )
    pack = forms.ModelChoiceField(
        StoredPack.objects.order_by("name"), to_field_name="name", required=False, empty_label="Any"
    )
    status = forms.ChoiceField(choices=[("", "Any"), *Round.Status.choices], required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def narrow(self, rounds: RoundQuerySet) -> RoundQuerySet:
        if not self.is_valid():
            return rounds.none()
        data = self.cleaned_data
        wanted = {
            "pack": data["pack"],
            "status": data["status"],
            "created__gte": data["since"] and datetime.combine(data["since"], time.min, UTC),
            "created__lte": data["until"] and datetime.combine(data["until"], time.max, UTC),
        }
        rounds = rounds.filter(**{lookup: value for lookup, value in wanted.items() if value})
        if not (text := data["q"]):
            return rounds
        # Models are not searched: a hit would tell who is in a round that is still blind.
        packs = list(StoredPack.objects.filter(name__icontains=text).values_list("pk", flat=True))
        return rounds.filter(pack__in=packs) | rounds.filter(id_starts_with(text))
