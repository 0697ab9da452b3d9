import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from functools import partial

from django.conf import settings

from assay_site import app_hooks, jobs, web_server
from assay_site.commands import AssayCommand, show


class Command(AssayCommand):
    help = "Fill the site with simulated data, labelled as such, and serve it."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=web_server.DEFAULT_PORT)
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
        parser.add_argument("--no-serve", action="store_true", help="fill the site, then exit")

    def run(self, options: Namespace) -> None:
        listener = None if options.no_serve else web_server.listen("127.0.0.1", options.port)
        self.note(f"Filling {settings.ASSAY_HOME} with simulated data.")
        with jobs.run_here():
            for part in app_hooks.from_each_app("demo"):
                part.populate(partial(show, self.console))
        if listener is None:
            return
        link = web_server.admin_link()
        print(f"\nSign in with this one-time link: {link}\nCtrl-C stops the demo.", flush=True)
        if sys.stdout.isatty() and not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        web_server.serve(listener)
