from django.urls import path

from rating.import_export import views

urlpatterns = [
    path("studies/import/", views.choose_files, name="import"),
    path("studies/import/<int:pk>/", views.upload, name="upload"),
    path("studies/import/<int:pk>/discard/", views.discard, name="discard-upload"),
    path("studies/<int:pk>/export/", views.download, name="export"),
]
