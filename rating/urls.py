from django.urls import URLPattern, URLResolver

from rating.transfer import urls as transfer

app_name = "rating"
urlpatterns: list[URLPattern | URLResolver] = [*transfer.urlpatterns]
