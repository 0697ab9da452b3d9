import os
from argparse import ArgumentParser, Namespace

from django.conf import settings

from assay_site import addresses, web_server
from assay_site.commands import AssayCommand
from assay_site.models import Role, User


class Command(AssayCommand):
    help = "Run the site. Without CELERY_BROKER_URL it is the worker and the scheduler too."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=web_server.DEFAULT_PORT)
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument(
            "--public-url", default="", metavar="URL", help="the address that other people use"
        )

    def run(self, options: Namespace) -> None:
        listener = web_server.listen(options.host, options.port, options.public_url)
        if options.host in web_server.EVERY_INTERFACE and not settings.ASSAY_PUBLIC_URL:
            self.note("Other machines will be refused until you give --public-url.")
        print(f"Assay is at {addresses.link_to('/')}", flush=True)
        if User.objects.filter(role=Role.ADMIN, last_login__isnull=False).exists():
            print("To sign in without a password, run `assay sign-in`.", flush=True)
        else:
            print(f"Sign in with this one-time link: {web_server.admin_link()}", flush=True)
        web_server.serve(listener, os.environ.get("ASSAY_TRUSTED_PROXY", ""))
