"""A judge is its model, prompt, rubric version and sampling settings. Change one: a new rater."""

from dataclasses import asdict, dataclass, field
from typing import Any

from assay.errors import InputError
from assay.hashes import digest
from rating.judges import versions
from rating.judges.prompts import MAX_TEMPLATE, Prompt, check_template
from rating.models import Rater, Rubric
from rating.models.raters import members_of
from rounds.providers import parse_model

REPLY_TOKENS = 4096
#: Each probe, with its wording and the label of the rater that holds its ratings.
PROBES = (
    (Rater.Probe.PADDING, 0, "padded"),
    (Rater.Probe.REWORDING, 1, "wording 2"),
    (Rater.Probe.REWORDING, 2, "wording 3"),
)


@dataclass(frozen=True)
class Judge:
    """Without a template it gets the rubric that people see. `criterion` narrows it to one."""

    model: str
    name: str = ""
    template: str = ""
    verdict_field: str = ""
    criterion: str = ""
    #: Any of temperature, top_p, reasoning_effort and max_tokens (for one reply).
    sampling: dict[str, Any] = field(default_factory=dict)
    #: For a template whose reply is not JSON. With neither this nor a field, it is a bare word.
    verdict_pattern: str = ""
    #: Further instructions, and items with people's verdicts. Both are sent as written.
    instructions: str = ""
    examples: str = ""
    #: If it only rescales or combines other judges: {"base": a member, "fits": {criterion:
    #: {"judges": members, "blend": a `Blend`, "codes": numbers that mean no verdict}}}.
    #: On other criteria it says what `base` says.
    blend: dict[str, Any] | None = None

    @property
    def asked(self) -> list["Judge"]:
        """Whose calls it takes: its own, or those of its members that Assay can ask."""
        members = [Judge(**each["settings"]) for each in members_of(self.blend) if each["settings"]]
        return members if self.blend else [self]

    def own_words(self, rubric: Rubric) -> str:
        """All the text of its prompts that someone chose."""
        parts = []
        for judge in self.asked:
            parts += [judge.template, judge.instructions, judge.examples]
            if not judge.template:
                parts.append(rubric.guidelines)
                for criterion in rubric.criteria.all():
                    parts.append(criterion.question)
                    parts += [level.get("description", "") for level in criterion.levels]
        return "\n".join(parts)

    def prompt(self, rubric: Rubric) -> Prompt:
        known = list(rubric.criteria.all())
        criteria = [c for c in known if self.criterion.casefold() in ("", c.name.casefold())]
        names = ", ".join(criterion.name for criterion in known)
        if not criteria:
            raise InputError(
                f"No criterion is named {self.criterion!r}. There are: {names}."
                if known
                else "The study has no criteria yet. Write its rubric first."
            )
        prompt = Prompt(
            criteria,
            rubric.guidelines,
            self.template,
            self.verdict_field,
            verdict_pattern=self.verdict_pattern,
            instructions=self.instructions,
            examples=self.examples,
        )
        if max(len(self.instructions), len(self.examples)) > MAX_TEMPLATE:
            raise InputError(
                f"Instructions and examples have a limit of {MAX_TEMPLATE:,} characters."
            )
        if self.template:
            if len(criteria) > 1:
                raise InputError(f"A template rates one criterion. Name one of: {names}.")
            check_template(prompt)
        elif self.verdict_field or self.verdict_pattern:
            raise InputError("A verdict field or pattern goes with your own template. Give both.")
        return prompt

    def identity(self, rubric: Rubric, wording: int = 0, probe: str = "") -> dict[str, Any]:
        """The rater's stamps. They are the same on any site that has this rubric."""
        stamps = (
            self._blend_stamps(rubric, wording) if self.blend else self._stamps(rubric, wording)
        )
        return stamps | {"identity": digest([stamps, rubric.version, probe])}

    def _stamps(self, rubric: Rubric, wording: int) -> dict[str, Any]:
        chosen = {name: value for name, value in self.sampling.items() if value is not None}
        if "temperature" in chosen:
            chosen["temperature"] = float(chosen["temperature"])  # 0 and 0.0 are one judge.
        return {
            "model": str(parse_model(self.model)),
            "prompt_hash": self.prompt(rubric).reworded(wording).hash,
            "sampling": {"max_tokens": REPLY_TOKENS} | chosen,
        }

    def _blend_stamps(self, rubric: Rubric, wording: int) -> dict[str, Any]:
        members = sorted(judge.identity(rubric)["identity"] for judge in self.asked)
        prompt_hash = digest([self.blend, members, wording])
        return {"model": self.model, "prompt_hash": prompt_hash, "sampling": {}}

    def rater(self, rubric: Rubric, *, candidate: bool = False) -> Rater:
        """Its row. Unless a `candidate` will do, it is a numbered version from now on."""
        label = "own prompt" if self.template else ""
        if self.blend:
            label = "panel" if len(members_of(self.blend)) > 1 else "rescaled"
        kind = Rater.Kind.CANDIDATE if candidate else Rater.Kind.JUDGE
        rater = self._rater(rubric, label, self.identity(rubric) | {"kind": kind})
        if rater.settings is None:
            rater.settings = asdict(self)
            rater.save(update_fields=["settings"])
        if not (candidate or rater.version):
            versions.promote(rater)
        return rater

    def twin(self, rubric: Rubric, probe: Rater.Probe, wording: int = 0) -> Rater:
        """The rater that holds a probe's ratings."""
        stamps = self.identity(rubric, wording, probe)
        stamps |= {"probe": probe, "probe_of": self.rater(rubric), "kind": Rater.Kind.JUDGE}
        return self._rater(rubric, PROBES[wording][2], stamps)

    def _rater(self, rubric: Rubric, label: str, stamps: dict[str, Any]) -> Rater:
        rater, _ = Rater.objects.get_or_create(
            study=rubric.study,
            name=(self.name or stamps["model"])[:200],
            prompt=label,
            identity=stamps["identity"],
            defaults=stamps | {"rubric": rubric},
        )
        return rater


def judge_behind(rater: Rater, *, or_blend: bool = False) -> Judge | None:
    """How to ask this rater again. None if its ratings came from elsewhere.

    With `or_blend`, a blend of such ratings will do: it can be worked out again, if not asked.
    """
    if rater.settings:
        return Judge(**rater.settings) if or_blend or not rater.is_imported else None
    if rater.identity and rater.rubric and rater.model:
        judge = Judge(
            rater.model, rater.name * (rater.name != rater.model), sampling=rater.sampling
        )
        if judge.identity(rater.rubric)["identity"] == rater.identity:
            return judge
    return None


def member_of(rater: Rater) -> dict[str, Any]:
    """How a blend names one of the judges that it reads, on any site."""
    judge = judge_behind(rater)
    names = {"name": rater.name, "prompt": rater.prompt, "identity": rater.identity}
    return names | {"settings": judge and asdict(judge)}
