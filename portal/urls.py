from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from assay_site.access import public
from portal.home.views import home


@public
@csrf_exempt  # A cookie counts for nothing here, so a forged request gains nothing.
@never_cache
def api(request: HttpRequest, route: str) -> HttpResponse:
    # Any command that prints a link loads every URL. None should wait for ninja and pydantic.
    from portal.api import gateway

    return gateway.serve(request, route)


app_name = "portal"
urlpatterns = [path("", home, name="home"), path("api/v1/<path:route>", api, name="api")]
