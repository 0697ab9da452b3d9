"""The written rubric for documentation, which the judge and people both see."""

from typing import Any

from rating.models import Criterion

GUIDELINES = (
    "You are shown some source code and documentation written for it. Rate the documentation as "
    "a programmer would who must call this code and has not read it. Check each claim against "
    "the code. Rate each criterion on its own, and give no credit for length."
)
LABELS = ("Unusable", "Poor", "Fair", "Good", "Excellent")
CRITERIA = {
    "accuracy": (
        "Is what it says true of the code, and does it leave out nothing that a caller needs?",
        "It describes something else, or says nothing of what the code does.",
        "A main claim is false, or it names things that the code does not have.",
        "The purpose is right, but a detail is wrong or an important behaviour is missing.",
        "Every claim is true. Only a minor case goes unmentioned.",
        "Every claim is true, and the inputs, result, errors and edge cases are all there.",
    ),
    "clarity": (
        "Can a reader understand it at the first reading?",
        "It cannot be understood.",
        "It is vague, padded or tangled: the reader must turn to the code.",
        "It can be understood with effort, or is too terse to act on.",
        "It is clear, with a little that could be cut or put better.",
        "It leads with the purpose, and each sentence is plain and needed.",
    ),
    "consistency": (
        "Does it agree with itself, and use the code's names and one style throughout?",
        "It contradicts itself on a main point.",
        "Its terms or claims shift enough to mislead.",
        "It calls one thing by several names, or mixes formats.",
        "It has one small slip in terms or format.",
        "Its terms match the code's, and its format is the same throughout.",
    ),
}


def written() -> dict[str, Any]:
    """In the form that `rubrics.described` gives."""
    criteria = [
        {
            "name": name,
            "question": question,
            "kind": Criterion.Kind.SCALE.value,
            "levels": [
                {"value": value, "label": label, "description": meaning}
                for value, (label, meaning) in enumerate(zip(LABELS, meanings, strict=True), 1)
            ],
        }
        for name, (question, *meanings) in CRITERIA.items()
    ]
    return {"version": 1, "guidelines": GUIDELINES, "criteria": criteria}
