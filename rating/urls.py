from django.urls import include, path

from rating.documentation import urls as gate
from rating.import_export import urls as import_export
from rating.views import disagreements, invites, items, rate, raters, rubrics, setup, studies

app_name = "rating"
study = [
    path("", studies.overview, name="study"),
    path("items/", items.items, name="items"),
    path("items/<int:item_id>/", items.item, name="item"),
    path("items/<int:item_id>/gold/", items.gold, name="gold"),
    path("raters/", raters.raters, name="raters"),
    path("raters/skips/", raters.skips, name="skips"),
    path("raters/<int:rater_id>/leave-out/", raters.leave_out, name="leave-out"),
    path("invites/", raters.new_invite, name="new-invite"),
    path("invites/<int:invite_id>/close/", raters.close_invite, name="close-invite"),
    path("disagreements/", disagreements.disagreements, name="disagreements"),
    path("disagreements/<int:criterion_id>/<int:item_id>/", disagreements.settle, name="settle"),
    path("setup/", setup.setup, name="setup"),
    path("setup/delete/", setup.delete, name="delete"),
    path("setup/sample/", setup.enlarge_sample, name="enlarge-sample"),
    path("setup/rubric/", rubrics.edit, name="edit-rubric"),
    path("setup/rubric/<int:version>/", rubrics.version, name="rubric"),
    path("setup/rubric/<int:version>/clarify/", rubrics.take_as_clarification, name="clarify"),
]
urlpatterns = [
    path("rate/<str:secret>/", rate.screen, name="rate"),
    path("rate/<str:secret>/me/", rate.own_page, name="rater-page"),
    path("invite/<slug:secret>/", invites.accept, name="invite"),
    path("studies/from-pack/<int:pack_id>/", studies.send_pack, name="from-pack"),
    path("studies/", studies.studies, name="studies"),
    path("studies/<int:study_id>/", include(study)),
    path("studies/<int:study_id>/judges/", include("rating.judges.urls")),
    *gate.urlpatterns,
    *import_export.urlpatterns,
]
