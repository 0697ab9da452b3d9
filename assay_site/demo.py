"""This app's part of the demo."""

from collections.abc import Callable

from assay_site.models import ApiToken, Role

TOKEN = "demo-ci (simulated: nobody has its secret)"


def populate(show: Callable[[str], None]) -> None:
    ApiToken.objects.get_or_create(name=TOKEN, role=Role.VIEWER, digest="matches no secret")
