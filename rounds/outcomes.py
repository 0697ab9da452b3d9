"""How an attempt ended: why it stopped and, apart from that, what came of it."""

from enum import StrEnum


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NO_ARTEFACT = "no_artefact"
    EMPTY_OUTPUT = "empty_output"
    TRANSPORT_ERROR = "transport_error"
    CHECK_ERROR = "check_error"

    @property
    def label(self) -> str:
        return OUTCOME_LABELS[self]

    @property
    def is_error(self) -> bool:
        """Errors say nothing about the model, so no rate counts them."""
        return self in (Outcome.TRANSPORT_ERROR, Outcome.CHECK_ERROR)


class Stop(StrEnum):
    FINISHED = "finished"
    TURNS = "turns"
    TOKENS = "tokens"
    WALL_CLOCK = "wall_clock"
    CONTEXT = "context"
    LIMIT = "limit"
    PROVIDER = "provider"
    FILTER = "filter"
    SETUP = "setup"
    FAULT = "fault"
    INTERRUPTED = "interrupted"

    @property
    def label(self) -> str:
        return STOP_LABELS[self]

    @property
    def is_cut_off(self) -> bool:
        """The provider ended the attempt, so no rate counts it, whether or not its work passes."""
        return self in (Stop.PROVIDER, Stop.FILTER, Stop.SETUP)


OUTCOME_LABELS = {
    Outcome.PASS: "Passed these checks",
    Outcome.FAIL: "Failed",
    Outcome.NO_ARTEFACT: "Changed nothing",
    Outcome.EMPTY_OUTPUT: "Said nothing",
    Outcome.TRANSPORT_ERROR: "Provider error",
    Outcome.CHECK_ERROR: "Check error",
}
STOP_LABELS = {
    Stop.FINISHED: "finished",
    Stop.TURNS: "ran out of turns",
    Stop.TOKENS: "ran out of tokens",
    Stop.WALL_CLOCK: "ran out of time",
    Stop.CONTEXT: "filled its context window",
    Stop.LIMIT: "met the sandbox's limit on memory, processes, disk or output",
    Stop.PROVIDER: "lost its provider",
    Stop.FILTER: "was stopped by a content filter",
    Stop.SETUP: "met a fault in its server's set-up",
    Stop.FAULT: "met a fault of ours",
    Stop.INTERRUPTED: "was interrupted",
}
