from django.urls import URLPattern, URLResolver, path

from rounds.documentation import urls as documentation
from rounds.github import webhook
from rounds.views import board, rounds, scoreboard, transcript

app_name = "rounds"
urlpatterns: list[URLPattern | URLResolver] = [
    path("rounds/", rounds.index, name="list"),
    path("rounds/new/", rounds.new, name="new"),
    path("rounds/<uuid:round_id>/", board.show, name="round"),
    path("rounds/<uuid:round_id>/choose/", rounds.choose, name="choose"),
    path("rounds/<uuid:round_id>/abandon/", rounds.abandon, name="abandon"),
    path("rounds/<uuid:round_id>/again/", rounds.again, name="again"),
    path("rounds/<uuid:round_id>/attempts/<slug:label>/", transcript.show, name="transcript"),
    path("rounds/<uuid:round_id>/attempts/<slug:label>/patch/", transcript.patch, name="patch"),
    path("scoreboard/", scoreboard.show, name="scoreboard"),
    path("scoreboard/<int:scoreboard_id>/", scoreboard.show, name="scores"),
    path("github/webhook", webhook.receive, name="github-webhook"),
    *documentation.urlpatterns,
]
