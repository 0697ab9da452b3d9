from django.apps import AppConfig

from rounds.providers import simulated


class RoundsConfig(AppConfig):
    name = "rounds"

    def ready(self) -> None:
        from rounds.models import IssueEvent, Round
        from rounds.models.rounds import round_revealed

        round_revealed.connect(IssueEvent.after_reveal, sender=Round)
        for name in ("careful", "hasty", "sloppy", "flaky"):
            simulated.register(name, f"rounds.demo.scripts:{name}")
        for name in ("thorough", "loose"):
            simulated.register(f"{name}-writer", f"rounds.demo.documents:{name}")
        for name in ("close_reader", "skimmer"):
            simulated.register(name.replace("_", "-"), f"rounds.demo.tickets:{name}")
