"""A judge in a form that other programs can run, and in words that people can compare."""

from typing import Any

from assay.judge.blend import Blend
from rating.judges.identity import Judge, judge_behind
from rating.judges.prompts import Prompt, Shown
from rating.models import Rater, Rubric

FORMAT = 1
FORMULA = (
    "score = intercept + sum(weight * (member's score - centre)); a silent member adds 0, and "
    "members with over half the weight must answer. A pair scores 1 for A, 0 for B, 0.5 for a tie. "
    "On a scale, clip the score to `levels`. With `cuts`, the verdict is levels[number of cuts at "
    "or under the score]. Among categories, it is the level whose voters have most weight."
)


def exported(rater: Rater) -> dict[str, Any]:
    """Its messages with placeholders and its settings, or for a blend its members and weights."""
    about = {
        "format": FORMAT,
        "name": rater.name,
        "version": rater.version,
        "identity": rater.identity,
    }
    judge = judge_behind(rater, or_blend=True)
    if not (judge and rater.rubric):
        return about | {"prompt": rater.prompt, "imported": True}
    if not judge.blend:
        return about | _request(judge, rater.rubric)
    rubric, fits = rater.rubric, judge.blend["fits"]

    def member(named: dict[str, Any]) -> dict[str, Any]:
        own = (
            _request(Judge(**named["settings"]), rubric)
            if named["settings"]
            else {"imported": True}
        )
        return {"name": named["name"], "prompt": named["prompt"]} | own

    criteria = {
        name: fit["blend"]
        | {"members": list(map(member, fit["judges"])), "no_verdict": fit["codes"]}
        for name, fit in fits.items()
    }
    return about | {
        "formula": FORMULA,
        "criteria": criteria,
        "otherwise": member(judge.blend["base"]),
    }


def _request(judge: Judge, rubric: Rubric) -> dict[str, Any]:
    prompt = judge.prompt(rubric)
    return {
        "model": judge.model,
        "messages": _messages(prompt),
        "schema": prompt.schema,
        "sampling": judge.identity(rubric)["sampling"],
        "verdict_field": judge.verdict_field,
        "verdict_pattern": judge.verdict_pattern,
    }


def _messages(prompt: Prompt) -> list[Any]:
    names = ("{{text}}", "{{text_b}}", "{{input}}", "{{context}}", "{{code}}")
    return prompt.messages(Shown(*names, is_pair=prompt.is_pair))


def in_words(rater: Rater) -> str:
    """All that makes it the judge that it is, a line for each thing. Empty if it was imported."""
    judge = judge_behind(rater, or_blend=True)
    if not (judge and rater.rubric):
        return ""
    if judge.blend:
        return "\n".join(_weights(name, fit) for name, fit in sorted(judge.blend["fits"].items()))
    request = _request(judge, rater.rubric)
    settings = request["sampling"] | {
        k: request[k] for k in ("model", "verdict_field", "verdict_pattern")
    }
    lines = [f"{name}: {value}" for name, value in sorted(settings.items()) if value != ""]
    return "\n".join([*lines, "", request["messages"][0]["content"]])


def _weights(criterion: str, fit: dict[str, Any]) -> str:
    blend = Blend(**fit["blend"])
    lines = [f"{criterion} = {blend.intercept:.3g}"]
    for member, weight, centre in zip(fit["judges"], blend.weights, blend.centres, strict=True):
        name = f"{member['name']} ({member['prompt']})" if member["prompt"] else member["name"]
        lines.append(f"  + {weight:.3g} × ({name} − {centre:.3g})")
    return "\n".join([*lines, *(f"  cut at {cut:.3g}" for cut in blend.cuts)])
