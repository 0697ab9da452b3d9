"""A judge is its model, prompt, rubric version and sampling settings. Change one: a new rater."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from assay.errors import InputError
from rating.judges.prompts import Prompt, check_template
from rating.models import Rater, Rubric
from rounds.providers import parse_model

REPLY_TOKENS = 4096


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
        chosen = {name: value for name, value in self.sampling.items() if value is not None}
        if "temperature" in chosen:
            chosen["temperature"] = float(chosen["temperature"])  # 0 and 0.0 are one judge.
        stamps = {
            "model": str(parse_model(self.model)),
            "prompt_hash": self.prompt(rubric).reworded(wording).hash,
            "sampling": {"max_tokens": REPLY_TOKENS} | chosen,
        }
        spelled = json.dumps([stamps, rubric.version, probe], sort_keys=True)
        return stamps | {"identity": hashlib.sha256(spelled.encode()).hexdigest()}

    def rater(self, rubric: Rubric) -> Rater:
        label = "own prompt" if self.template else ""
        return self._rater(rubric, label, self.identity(rubric))

    def twin(self, rubric: Rubric, probe: Rater.Probe, wording: int = 0) -> Rater:
        """The rater that holds a probe's ratings."""
        label = f"wording {wording + 1}" if wording else "padded"
        stamps = self.identity(rubric, wording, probe)
        return self._rater(rubric, label, stamps | {"probe": probe, "probe_of": self.rater(rubric)})

    def _rater(self, rubric: Rubric, label: str, stamps: dict[str, Any]) -> Rater:
        rater, _ = Rater.objects.get_or_create(
            study=rubric.study,
            name=(self.name or stamps["model"])[:200],
            prompt=label,
            identity=stamps["identity"],
            defaults=stamps | {"kind": Rater.Kind.JUDGE, "rubric": rubric},
        )
        return rater
