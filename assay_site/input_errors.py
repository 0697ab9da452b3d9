"""Where a page shows an `InputError`: above the page, on its form, or on one field."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm, ValidationError
from django.http import HttpRequest

from assay.errors import InputError


@contextmanager
def as_message(request: HttpRequest, level: int = messages.ERROR) -> Iterator[None]:
    """The error ends the block, and the next page shows it."""
    try:
        yield
    except InputError as error:
        messages.add_message(request, level, str(error))


@contextmanager
def on_form(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """The error ends the block, and is shown on the form or on its `field`."""
    try:
        yield
    except InputError as error:
        form.add_error(field, ValidationError(error.faults))


@contextmanager
def as_invalid() -> Iterator[None]:
    """While a form or a field is cleaned, the error is raised as Django's `ValidationError`."""
    try:
        yield
    except InputError as error:
        raise ValidationError(error.faults) from error
