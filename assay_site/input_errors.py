"""Where a page shows an `InputError`: above the page, on its form, or on one field.

A message that both a terminal and a page may show says what to do in the page's words, and names
a flag only in an aside: "Give the test command (--command)." A page leaves the aside out.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm, ValidationError
from django.http import HttpRequest

from assay.errors import InputError

_FLAGS = re.compile(r""" \((?:assay [a-z-]+ )?--[a-z](?:'[^']*+'|"'"|[^()'\n])*+\)""")


def without_flags(message: object) -> str:
    """The message as a page shows it. Templates have this as a filter."""
    return _FLAGS.sub("", str(message))


@contextmanager
def as_message(request: HttpRequest, level: int = messages.ERROR) -> Iterator[None]:
    """The error ends the block, and the next page shows it."""
    try:
        yield
    except InputError as error:
        messages.add_message(request, level, without_flags(error))


@contextmanager
def on_form(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """The error ends the block, and is shown on the form or on its `field`."""
    try:
        yield
    except InputError as error:
        form.add_error(field, ValidationError(list(map(without_flags, error.faults))))


@contextmanager
def as_invalid() -> Iterator[None]:
    """While a form or a field is cleaned, the error is raised as Django's `ValidationError`."""
    try:
        yield
    except InputError as error:
        raise ValidationError(list(map(without_flags, error.faults))) from error
