"""The one view of the API: it admits a token, finds the route, and answers every error in JSON."""

import logging
from copy import copy
from typing import Any, NoReturn

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import Resolver404, resolve
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

import assay
from assay.errors import InputError
from assay.results import Json
from assay_site import throttle
from assay_site.models import ApiToken
from portal.api import limits, monitors, outputs, studies, systems
from portal.api.protocol import CODES, BodyParser, Refusal, Renderer, refusal_of

logger = logging.getLogger(__name__)

api = NinjaAPI(
    title="Assay",
    version=assay.__version__,
    description=(
        "Send items, results, ratings and run scores, and read comparisons and verdicts. "
        "A request is stored whole or not "
        f"at all, and sending it again changes nothing. A body may have {limits.MEGABYTES} MB, "
        f"nested {limits.DEPTH} deep. A token may make {limits.REQUESTS.times:,} requests a minute."
    ),
    servers=[{"url": "/api/v1"}],
    openapi_extra={"security": [{"token": []}]},
    openapi_url=None,  # Without it, ninja serves no documentation page, which would need a CDN.
    parser=BodyParser(),
    renderer=Renderer(),
)
api.add_router("", studies.routes)
api.add_router("", systems.routes)
api.add_router("", monitors.routes)
api.add_router("", outputs.routes)
urlpatterns = api.urls[0]


@api.exception_handler(Exception)
@api.exception_handler(HttpError)
@api.exception_handler(ValidationError)
def _pass_on(request: HttpRequest, error: Exception) -> NoReturn:
    raise error


def describe() -> Json:
    """The OpenAPI description. It holds no data, so it needs no token."""
    described = api.get_openapi_schema(path_prefix="")
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return described


def serve(request: Any, route: str) -> HttpResponse:
    """Answer a request for `route`, the part of the path after /api/v1/."""
    if route == "openapi.json":
        return require_safe(lambda _: JsonResponse(describe()))(request)
    try:
        request.auth = _admit(request)
        return _dispatch(copy(request), route)
    except (Refusal, InputError, HttpError, ValidationError) as error:
        refusal = refusal_of(error)
    except Exception:
        logger.exception("The API failed on %s %r", request.method, request.path)
        refusal = Refusal(500, "Assay failed. The server's log has the details.")
    body = {"error": str(refusal), "code": CODES[refusal.status]}
    return JsonResponse(body, status=refusal.status, headers=refusal.headers)


def _dispatch(request: HttpRequest, route: str) -> HttpResponse:
    try:
        if "\0" in route:
            raise Resolver404
        found = resolve(f"/{route}", urlconf=__name__)
    except Resolver404:
        raise Refusal(404, "There is no such route. /api/v1/openapi.json lists them.") from None
    request.method = "GET" if request.method == "HEAD" else request.method
    response = found.func(request, **found.kwargs)
    if response.status_code == 405:
        raise Refusal(405, f"This route takes {response['Allow']}.", {"Allow": response["Allow"]})
    response["Content-Type"] = "application/json"
    return response


def _admit(request: HttpRequest) -> ApiToken:
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    token = ApiToken.authenticate(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        _spend(limits.BAD_TOKENS, throttle.address(request), "requests without a valid token")
        advice = "Send `Authorization: Bearer TOKEN`. Make one with `assay token`, or under Team."
        raise Refusal(
            401, f"The token is missing or unknown. {advice}", {"WWW-Authenticate": "Bearer"}
        )
    _spend(limits.REQUESTS, f"token {token.pk}", "requests")
    return token


def _spend(limit: throttle.Limit, client: str, what: str) -> None:
    if wait := limit.take(client):
        message = f"The limit is {limit.times:,} {what} in {limit.seconds} s. Wait {wait} s."
        raise Refusal(429, message, {"Retry-After": str(wait)})
