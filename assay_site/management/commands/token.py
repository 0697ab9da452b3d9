from argparse import ArgumentParser, Namespace
from itertools import count

from django.db import IntegrityError, transaction

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from assay_site.models import ApiToken, LogEntry, Role

LONGEST_NAME = 80


class Command(AssayCommand):
    help = "Make a token for the API and assay.Client. It is printed once, and never stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="what it is for (default: script-N)")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--read-only", action="store_true", help="let it read, but not send")
        add("--list", action="store_true", help="list the tokens, and make none")
        add("--revoke", action="store_true", help="end the token with this name")

    def run(self, options: Namespace) -> Output:
        name = " ".join((options.name or "").split())
        if options.list:
            return _listed()
        if options.revoke:
            return _revoke(name)
        if len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(f"Give the token a name of up to {LONGEST_NAME} plain characters.")
        taken = set(ApiToken.objects.values_list("name", flat=True))
        name = name or next(free for n in count(1) if (free := f"script-{n}") not in taken)
        role = Role.VIEWER if options.read_only else Role.MAINTAINER
        try:
            with transaction.atomic():
                secret = ApiToken.issue(name, role)
                LogEntry.record(None, "made", ApiToken(name=name))
        except IntegrityError:
            raise InputError(
                f"There is a token named {name!r}. Revoke it, or name another."
            ) from None
        if not options.json:
            self.note(f"Made the token {name}. Keep it: it cannot be shown again.")
        return Output({"token": secret, "name": name, "role": role.label.lower()}, secret)


def _listed() -> Output:
    rows = [
        {"name": each.name, "role": Role(each.role).label.lower(), "last_used": each.last_used}
        for each in ApiToken.objects.order_by("name")
    ]
    lines = [
        f"{row['name']} ({row['role']}), "
        + (f"last used {row['last_used']:%Y-%m-%d %H:%M} UTC" if row["last_used"] else "never used")
        for row in rows
    ]
    return Output({"tokens": rows}, "\n".join(lines) or "There are no tokens.")


def _revoke(name: str) -> Output:
    if not (token := ApiToken.objects.filter(name=name).first()):
        raise InputError(f"No token is named {name!r}. See assay token --list.")
    token.revoke(None)
    return Output({"revoked": name}, f"Revoked {token}.")
