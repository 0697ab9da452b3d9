from argparse import ArgumentParser, Namespace

from assay.errors import InputError
from assay_site import addresses, web_server
from assay_site.commands import AssayCommand, Output
from assay_site.models import SignInLink, User


class Command(AssayCommand):
    help = "Print a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first admin")

    def run(self, options: Namespace) -> Output:
        if not options.username:
            link = web_server.admin_link()
        elif (user := User.objects.named(options.username)) and user.is_active:
            link = addresses.link_to(SignInLink.issue(user))
        else:
            raise InputError(f"Nobody named {options.username!r} may sign in. See the Team page.")
        return Output({"link": link}, link)
