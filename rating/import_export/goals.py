"""What someone imports a file for. It words the pages, and says where they end."""

from dataclasses import dataclass

from django.http import HttpRequest


@dataclass(frozen=True)
class Goal:
    #: As in `?for=KEY`, and the name of the template that shows what its file looks like.
    key: str
    title: str
    promise: str
    file: str
    file_help: str
    button: str
    #: The URL name of the study's page that has the answer.
    answer: str


GOALS = {
    goal.key: goal
    for goal in (
        Goal(
            key="comparison",
            title="Compare from results or votes",
            promise="Learn which system leads, and which others cannot be told from it.",
            file="Results or votes",
            file_help="A table of your own, or a file from promptfoo or Inspect.",
            button="Import and compare",
            answer="calibration:systems",
        ),
        Goal(
            key="audit",
            title="Audit a judge",
            promise="Learn whether your LLM judge agrees with people well enough to be believed.",
            file="Labels",
            file_help="What the judge and people each said about the same outputs.",
            button="Import and audit",
            answer="calibration:study",
        ),
    )
}


def goal_of(request: HttpRequest) -> Goal | None:
    """The goal in the page's address, if it has one."""
    return GOALS.get(request.GET.get("for", ""))
