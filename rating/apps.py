from django.apps import AppConfig

from rounds.providers import simulated


class RatingConfig(AppConfig):
    name = "rating"

    def ready(self) -> None:
        simulated.register("documentation-judge", "rating.demo.documents:judge")
        simulated.register("totals-judge", "rating.demo.totals:judge")
