"""How an attempt ended: why it stopped and, apart from that, what came of it."""

from django.db.models import TextChoices


class Outcome(TextChoices):
    PASS = "pass", "Passed these checks"
    FAIL = "fail", "Failed"
    NO_ARTEFACT = "no_artefact", "Changed nothing"
    EMPTY_OUTPUT = "empty_output", "Said nothing"
    TRANSPORT_ERROR = "transport_error", "Provider error"
    CHECK_ERROR = "check_error", "Check error"

    @property
    def is_error(self) -> bool:
        """Errors say nothing about the model, so no rate counts them."""
        return self in (Outcome.TRANSPORT_ERROR, Outcome.CHECK_ERROR)


class Stop(TextChoices):
    FINISHED = "finished", "finished"
    TURNS = "turns", "ran out of turns"
    TOKENS = "tokens", "ran out of tokens"
    WALL_CLOCK = "wall_clock", "ran out of time"
    CONTEXT = "context", "filled its context window"
    LIMIT = "limit", "met the sandbox's limit on memory, processes, disk or output"
    PROVIDER = "provider", "lost its provider"
    FILTER = "filter", "was stopped by a content filter"
    SETUP = "setup", "met a fault in its server's set-up"
    FAULT = "fault", "met a fault of ours"
    INTERRUPTED = "interrupted", "was interrupted"

    @property
    def is_cut_off(self) -> bool:
        """The provider ended the attempt, so no rate counts it, whether or not its work passes."""
        return self in (Stop.PROVIDER, Stop.FILTER, Stop.SETUP)
