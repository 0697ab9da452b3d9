"""Users' regular expressions, in RE2, whose time grows only with the length of the text."""

from typing import Any

import re2

from assay.errors import InputError


def compile_pattern(
    pattern: str, name: str, *, any_case: bool = False, error: type[InputError] = InputError
) -> Any:
    """The compiled `pattern`. If it cannot be read, raises `error`, which calls it `name`."""
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not any_case
    try:
        return re2.compile(pattern, options)
    except re2.error as fault:
        raise error(
            f"{name} cannot be read: {fault.args[0].decode(errors='replace')}. "
            "It is in RE2's syntax, which has no lookaround and no backreferences."
        ) from None
