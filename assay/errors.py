"""The one kind of error that is the user's to mend."""


class InputError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do.

    A command prints it and exits 2; a page shows it beside the form.
    """
