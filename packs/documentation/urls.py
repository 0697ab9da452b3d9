from django.urls import path

from packs.documentation import views

urlpatterns = [
    path("packs/<str:name>/corpus/", views.corpus, name="corpus"),
    path("packs/<str:name>/corpus/build/", views.build, name="build-corpus"),
    path("packs/<str:name>/corpus/skipped/", views.skipped, name="skipped-files"),
    path("packs/+symbols/<int:pk>/", views.symbol, name="symbol"),
]
