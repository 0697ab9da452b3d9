"""Who may open which page. A view that does not say is for admins alone."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from assay_site.models import Role

View = TypeVar("View", bound=Callable[..., Any])


def requires(role: Role, *, post: Role | None = None) -> Callable[[View], View]:
    """Reading needs `role`. Changing needs `post`: by default a maintainer, at the least."""

    def mark(view: View) -> View:
        view.__dict__["roles"] = (role, post or max(role, Role.MAINTAINER))
        return view

    return mark


def public(view: View) -> View:
    """No sign-in. The view itself checks whatever stands in for one."""
    view.__dict__["roles"] = (None, None)
    return view


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        to_read, to_change = getattr(view, "roles", (Role.ADMIN, Role.ADMIN))
        needed = to_read if request.method in ("GET", "HEAD") else to_change
        if needed is None:
            return None
        if not request.user.is_authenticated:
            if "HX-Request" in request.headers:
                return HttpResponseClientRedirect(resolve_url("site:sign-in"))
            return redirect_to_login(request.get_full_path())
        if request.user.role < needed:
            raise PermissionDenied(f"This needs the {needed.label.lower()} role.")
        return None
