"""A final action asks first, on a page of its own."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

TOKEN = "csrfmiddlewaretoken"
CONFIRMED = "confirmed"


@dataclass
class Confirmation(Exception):
    """It ends a view, as `Http404` does. `FormsMiddleware` then shows its page."""

    words: str
    consequence: str
    button: str

    def page(self, request: HttpRequest) -> HttpResponse:
        sent = [(name, value) for name, values in request.POST.lists() for value in values]
        fields = [(name, value) for name, value in sent if name != TOKEN]
        context = {"question": self, "fields": fields, "back": came_from(request)}
        return render(request, "site/question.html", context)


def ask_first(request: HttpRequest, question: str, consequence: str, button: str) -> None:
    """End the view with a question, unless this request is the answer to it.

    Call it before anything is changed. The page gives the `question` and its `consequence`, and
    its `button` sends the same fields again, but no files. A request that comes from no page's
    form, such as a script's with the token in a header, has nobody to ask and goes through.
    """
    if TOKEN in request.POST and CONFIRMED not in request.POST:
        raise Confirmation(question, consequence, button)


def came_from(request: HttpRequest) -> str:
    """The address of the page that sent the form, or else of the home page."""
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, request.get_host()) else "/"
