from django.urls import URLPattern, URLResolver, include, path

from packs.views import dataset, editor, pages, repository

app_name = "packs"

PACK = "packs/<str:name>/"
VERSION = f"{PACK}versions/<slug:content_hash>/"

# A pack's name cannot start with "+", so these addresses can never be a pack's.
urlpatterns: list[URLPattern | URLResolver] = [
    path("packs/", pages.pack_list, name="list"),
    path("packs/+upload/", editor.upload, name="upload"),
    path("packs/+builtin/", editor.add_builtins, name="add-builtins"),
    path("packs/+code/", editor.new_code, name="new-code"),
    path("packs/+repository/", repository.start, name="mine"),
    path("packs/+repository/<int:pk>/", repository.show, name="mining"),
    path("packs/+table/", dataset.table, name="new-dataset"),
    path(f"{PACK}table/", dataset.table, name="table"),
    path(PACK, pages.detail, name="detail"),
    path(f"{PACK}edit/", editor.edit, name="edit"),
    path(f"{PACK}retire/", editor.retire, name="retire"),
    path(f"{PACK}restore/", editor.retire, {"retired": False}, name="restore"),
    path(f"{PACK}compare/", pages.compare, name="compare"),
    path(f"{PACK}versions/", pages.versions, name="versions"),
    path(VERSION, pages.detail, name="version"),
    path(f"{VERSION}files/", pages.files, name="files"),
    path(f"{VERSION}download/", pages.download, name="download"),
    path(f"{VERSION}validate/", editor.validate, name="validate"),
    path(f"{VERSION}accept/", editor.accept, name="accept"),
    path(f"{VERSION}use/", editor.use, name="use"),
    path("", include("packs.documentation.urls")),
]
