"""One process that is the web server and, without Redis, the worker and the scheduler too."""

import os
import socket
import threading
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from assay.errors import InputError
from assay_site import addresses, jobs
from assay_site.jobs import shutdown
from assay_site.jobs.celery_setup import celery_app, worker_options
from assay_site.models import Role, SignInLink, User

DEFAULT_PORT = 8000
WEB_THREADS = 8
EVERY_INTERFACE = ("0.0.0.0", "::")


def listen(host: str, port: int, public_url: str = "") -> socket.socket:
    """Take the port, and make the settings agree with how the site will be reached."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --port or --host."
        ) from error
    own_name = "127.0.0.1" if host in EVERY_INTERFACE else addresses.bracketed(host)
    changes = addresses.settings_for(public_url or settings.ASSAY_PUBLIC_URL)
    changes["ALLOWED_HOSTS"].append(own_name)
    for name, value in changes.items():
        setattr(settings, name, value)
    addresses.remember(
        settings.ASSAY_PUBLIC_URL or f"http://{own_name}:{listener.getsockname()[1]}"
    )
    return listener


def admin_link() -> str:
    """A sign-in link for the first admin, who is created if there is none."""
    admin = User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first()
    if admin is None:
        rights = {"role": Role.ADMIN, "is_active": True}
        admin, _ = User.objects.update_or_create(username="admin", defaults=rights)
    return addresses.link_to(SignInLink.issue(admin))


def start_worker() -> None:
    """A worker on the memory broker, in a thread."""
    app = celery_app()
    app.set_default()
    ready = threading.Event()
    worker = app.WorkController(ready_callback=lambda _: ready.set(), **worker_options())
    threading.Thread(target=worker.start, name="worker", daemon=True).start()
    ready.wait(30)


def run_scheduler() -> None:
    """Celery beat, with no file of its own: what is due is decided from the rows."""
    from celery.beat import Service

    Service(celery_app(), scheduler_cls="celery.beat:Scheduler", max_interval=1).start()


def serve(listener: socket.socket, trusted_proxy: str = "") -> None:
    """Serve until Ctrl-C or SIGTERM, then wait for the model calls in flight."""
    if not settings.ASSAY_HAS_BROKER:
        start_worker()
        jobs.sweep()
        threading.Thread(target=run_scheduler, name="scheduler", daemon=True).start()
    options: dict[str, Any] = {"threads": WEB_THREADS, "ident": "", "connection_limit": 500}
    if settings.SECURE_SSL_REDIRECT:
        options["url_scheme"] = "https"
    if trusted_proxy:
        options |= {"trusted_proxy": trusted_proxy, "trusted_proxy_headers": "x-forwarded-for"}
    server = create_server(get_wsgi_application(), sockets=[listener], **options)
    with shutdown.on_signals():
        server.run()
        listener.close()
        shutdown.drain()
    # Python would wait for every running job. The next start takes them up instead.
    if not settings.ASSAY_HAS_BROKER:
        os._exit(0)
