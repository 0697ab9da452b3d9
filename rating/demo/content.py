"""Made-up support questions for a made-up file-sharing product, and replies of known quality."""

import random
import tomllib
from pathlib import Path
from typing import NamedTuple

from rating import rubrics
from rating.levels import read_levels
from rating.models import Criterion, Study


class Topic(NamedTuple):
    question: str
    article: str
    fact: str
    step: str
    wrong: str


OPENINGS = ("Thanks for getting in touch.", "Happy to help.", "Good question.")
DODGES = (
    "That depends on a number of things. The help centre has an article that may cover it.",
    "There should be a setting for that somewhere in your account.",
    "Other customers have asked about this too, and I would suggest looking through the menus.",
)
FILLER = (
    "We know how much your files matter, and we want everything to go as smoothly as it can.",
    "Our team works hard every day to make the product better, and feedback like yours guides us.",
    "You may also like our newsletter, which is full of tips for getting more done.",
    "It is always a good idea to keep your apps up to date and to use a strong password.",
    "Please do not hesitate to reach out if there is anything else at all that we can help with.",
)
LEVELS = """
1: Contradicts the article
2: Does not answer the question
3: Gives the steps or the answer, but not both
4: Right and complete, but padded
5: Right, complete and to the point
"""
REASONS = {
    1: "The reply contradicts the help article.",
    2: "The reply never answers what was asked.",
    3: "What it says matches the article, but it leaves out half of what the customer needs.",
    4: "It gives the answer and the steps, with some text that adds nothing.",
    5: "It gives the answer and the steps, and nothing else.",
}


def topics() -> list[Topic]:
    text = Path(__file__).with_name("topics.toml").read_text(encoding="utf-8")
    return [Topic(**topic) for topic in tomllib.loads(text)["topic"]]


def reply(topic: Topic, quality: int, filler: int, chance: random.Random) -> str:
    """A reply at that level of LEVELS. The best has no filler, and the next has some."""
    core = {
        1: topic.wrong,
        2: chance.choice(DODGES),
        3: chance.choice([topic.fact, topic.step]),
    }.get(quality, f"{topic.fact} {topic.step}")
    count = 0 if quality == 5 else max(filler, quality == 4)
    padding = " ".join(chance.sample(FILLER, min(count, len(FILLER))))
    return f"{chance.choice(OPENINGS)} {core}\n\n{padding}".strip()


def ask(study: Study, name: str, question: str, kind: str, guidelines: str = "") -> Criterion:
    """Give the study a rubric of this one criterion. A scale has the `LEVELS`."""
    levels = read_levels(kind, LEVELS if kind == Criterion.Kind.SCALE else "")
    criterion = Criterion(name=name, question=question, kind=kind, levels=levels)
    rubrics.publish(study, guidelines, [criterion])
    return criterion
