from rounds.models.rounds import Attempt, Round

__all__ = ["Attempt", "Round"]
