from django.urls import URLPattern, URLResolver, path

from rounds.batch.actions import resume_view, stop_view
from rounds.github import webhook
from rounds.models import BriefJob, Generation
from rounds.views import (
    board,
    briefs,
    dataset,
    documentation,
    generation,
    keys,
    rounds,
    runs,
    scoreboard,
    suites,
    transcript,
)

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
    path("runs/<uuid:run_id>/", runs.show, name="run"),
    path("runs/<uuid:run_id>/outputs/", runs.outputs, name="outputs"),
    path("runs/<uuid:run_id>/choose/", runs.choose, name="run-choose"),
    path("runs/<uuid:run_id>/resume/", runs.resume, name="run-resume"),
    path("runs/<uuid:run_id>/stop/", runs.stop, name="run-stop"),
    path("runs/<uuid:run_id>/all/", dataset.run_all, name="run-all"),
    path("runs/<uuid:run_id>/add/", suites.add_models, name="run-add"),
    path("suites/", suites.index, name="suites"),
    path("suites/new/", suites.new, name="new-suite"),
    path("suites/<int:pk>/", suites.show, name="suite"),
    path("packs/<str:name>/run/", dataset.workbench, name="dataset"),
    path("packs/+briefs/new/", briefs.new, name="new-briefs"),
    path("packs/+briefs/<int:pk>/", briefs.show, name="briefs"),
    path("packs/+briefs/<int:pk>/resume/", resume_view, {"model": BriefJob}, name="briefs-resume"),
    path("packs/+briefs/<int:pk>/stop/", stop_view, {"model": BriefJob}, name="briefs-stop"),
    path("scoreboard/", scoreboard.show, name="scoreboard"),
    path("scoreboard/<int:scoreboard_id>/", scoreboard.show, name="scores"),
    path("team/keys/", keys.show, name="keys"),
    path("github/webhook", webhook.receive, name="github-webhook"),
    path("packs/<str:name>/generate/", documentation.generate, name="generate"),
    path("rounds/<uuid:round_id>/documents.zip", documentation.download, name="documents"),
    path("rounds/<uuid:round_id>/documents/<int:pk>/", generation.document, name="document"),
    path("rounds/<uuid:round_id>/resume/", resume_view, {"model": Generation}, name="resume"),
    path("rounds/<uuid:round_id>/stop/", stop_view, {"model": Generation}, name="stop"),
]
