from django.urls import path

from calibration.audits import judge_views, study_views

STUDY = "studies/<int:study_id>/calibration/"
JUDGE = STUDY + "criteria/<int:criterion_id>/judges/<int:judge_id>/"

urlpatterns = [
    path("calibration/", study_views.index, name="index"),
    path(STUDY, study_views.study, name="study"),
    path(STUDY + "thresholds/", study_views.thresholds, name="thresholds"),
    path(STUDY + "more-ratings/", study_views.more_ratings, name="more-ratings"),
    path(JUDGE, judge_views.judge, name="judge"),
    path(JUDGE + "items/", judge_views.cell, name="cell"),
    path(JUDGE + "ledger/", judge_views.obligations, name="ledger"),
    path(JUDGE + "ledger/<int:entry_id>/withdraw/", judge_views.withdraw, name="withdraw"),
    path(JUDGE + "reinstate/", judge_views.reinstate, name="reinstate"),
]
