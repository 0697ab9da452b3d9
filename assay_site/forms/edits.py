"""A form opened earlier never undoes a colleague's change.

The form carries the stored values that it was drawn from. If they have changed when it comes
back, nothing is saved. It is drawn again with what its sender typed, the colleague's values in
the fields that the sender left alone, and a notice. Sending it once more saves what it shows.
"""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

from django.core import signing
from django.db import connection, transaction
from django.forms import BaseForm, BoundField, CheckboxInput
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.choices import flatten_choices
from django.utils.html import format_html
from django.utils.text import Truncator

Page = Callable[..., HttpResponse]
FIELD = "seen"
LONGEST_QUOTE = 80
MOST_LOST = 20


def one_at_a_time(view: Page) -> Page:
    """Each POST to the address is one transaction, and waits for the one before it.

    Without this, two edits that arrive together could both find that nothing had changed.
    """

    @wraps(view)
    def in_turn(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():  # SQLite has one writer, so there this is the lock.
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    lock = zlib.crc32(request.path.encode())
                    cursor.execute("SELECT pg_advisory_xact_lock(%s)", [lock])
            return view(request, *args, **kwargs)

    return in_turn


class Seen:
    """What is stored now, beside what was stored when the form in `request` was drawn.

    `stored` has the values by name. In a template, this is the hidden field that carries them,
    as is `{% seen name=value %}`.
    `changed` has the names of those that differ. It is empty for a request with no such field.
    """

    def __init__(self, request: HttpRequest, stored: Mapping[str, Any]) -> None:
        self.now: dict[str, Any] = json.loads(json.dumps(stored, default=str))
        self.then, self._signer = self.now, signing.Signer(salt=FIELD)
        if FIELD in request.POST:
            try:
                self.then = self._signer.unsign_object(request.POST[FIELD])
            except signing.BadSignature:
                self.then = {}
        self.changed = [name for name, value in self.now.items() if self.then.get(name) != value]

    def __str__(self) -> str:
        signed = self._signer.sign_object(self.now, compress=True)
        return format_html('<input type="hidden" name="{}" value="{}">', FIELD, signed)

    @staticmethod
    def notice(*changes: str, lost: Sequence[str] = ()) -> str:
        """What to tell the sender. Each of `changes` is a clause, such as "Role is now Admin"."""
        more = f" and {len(lost) - MOST_LOST} more" if len(lost) > MOST_LOST else ""
        loss = f" That would also {', '.join(lost[:MOST_LOST])}{more}." if lost else ""
        return (
            f"Nothing was saved, because this was changed after you opened it: "
            f"{'; '.join(changes)}. What you entered is kept here. Send the form again to replace "
            f"what is stored with what it shows.{loss}"
        )


def guard(
    request: HttpRequest,
    *forms: BaseForm,
    also: Mapping[str, Any] | None = None,
    lost: Sequence[str] = (),
) -> None:
    """Make the first of `forms` invalid if saving them would undo a change made since they opened.

    The forms' initial values must be the stored ones. `also` has other stored values that saving
    would replace, by a label such as "the rubric's version". `lost` has the changes that the forms
    cannot take in, each as what saving would do: "remove notes.md". A form whose place among the
    others may change has a `known_as`. Call this before `is_valid`, in a view that is
    `one_at_a_time`. `{{ form }}` draws the hidden field; a form that is drawn field by field needs
    `{{ form.seen }}`.
    """
    fields = {_called(f, f.name) or f.html_name: f for form in forms for f in form}
    stored = {name: field.field.prepare_value(field.initial) for name, field in fields.items()}
    seen = forms[0].__dict__["seen"] = Seen(request, stored | dict(also or {}))
    changes = []
    for name in seen.changed if forms[0].is_bound else ():
        now, field = seen.now[name], fields.get(name)
        if field is None:
            changes.append(f"{name} is now {_quoted(now)}")
        elif not _holds(field, now):
            if not field.is_hidden:
                changes.append(
                    f"{_called(field, field.label) or field.label} is now {_quoted(now, field)}"
                )
            if _holds(field, seen.then.get(name)):
                _fill(field, now)
    if changes:
        forms[0].add_error(None, seen.notice(*changes, lost=lost))


def _called(field: BoundField, name: object) -> str:
    return f"{name} of {own}" if (own := getattr(field.form, "known_as", "")) else ""


def _holds(field: BoundField, value: Any) -> bool:
    if isinstance(value, str) and isinstance(field.data, str):  # Browsers send lines with CRLF.
        return value.strip().splitlines() == field.data.strip().splitlines()
    return not field.field.has_changed(value, field.data)


def _fill(field: BoundField, value: Any) -> None:
    assert isinstance(field.form.data, QueryDict)
    data = field.form.data = field.form.data.copy()
    values = value if isinstance(value, list) else ["" if value is None else value]
    data.setlist(field.html_name, list(map(str, values)))


def _quoted(value: Any, field: BoundField | None = None) -> str:
    if field is not None and isinstance(field.field.widget, CheckboxInput):
        return "ticked" if value else "not ticked"
    choices: Any = flatten_choices(getattr(field.field, "choices", ())) if field is not None else ()
    labels = {str(key): str(label) for key, label in choices}
    values = value if isinstance(value, list) else [value]
    words = ", ".join(labels.get(str(each), str(each)) for each in values if each is not None)
    return f"“{Truncator(words).chars(LONGEST_QUOTE)}”" if words else "blank"
