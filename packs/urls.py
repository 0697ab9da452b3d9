from django.urls import URLPattern, URLResolver, include, path

from packs.views import editing, reading

app_name = "packs"

PACK = "packs/<str:name>/"
VERSION = f"{PACK}versions/<slug:content_hash>/"

# A pack's name cannot start with "+", so these addresses can never be a pack's.
urlpatterns: list[URLPattern | URLResolver] = [
    path("packs/", reading.pack_list, name="list"),
    path("packs/+upload/", editing.upload, name="upload"),
    path("packs/+builtin/", editing.add_builtins, name="add-builtins"),
    path(PACK, reading.detail, name="detail"),
    path(f"{PACK}edit/", editing.edit, name="edit"),
    path(f"{PACK}retire/", editing.retire, name="retire"),
    path(f"{PACK}restore/", editing.restore, name="restore"),
    path(f"{PACK}compare/", reading.compare, name="compare"),
    path(f"{PACK}versions/", reading.versions, name="versions"),
    path(VERSION, reading.detail, name="version"),
    path(f"{VERSION}files/", reading.files, name="files"),
    path(f"{VERSION}download/", reading.download, name="download"),
    path(f"{VERSION}validate/", editing.validate, name="validate"),
    path(f"{VERSION}use/", editing.use, name="use"),
    path("", include("packs.documentation.urls")),
]
