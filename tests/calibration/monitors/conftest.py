import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from calibration.models import Destination, Monitor
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import record

ITEMS = [f"q{at}" for at in range(40)]


class Sender:
    """Another system, sending seeded scores to a monitor whose baseline is six runs."""

    def __init__(self, **settings):
        self.monitor = Monitor.objects.create(
            name="replies", kind="sent", baseline_runs=6, **settings
        )
        self.random = np.random.default_rng(4)
        self.ease = self.random.normal(0, 1, len(ITEMS))
        self.sent = 0

    def scores(self, level):
        return {"scores": self.random.normal(self.ease + level, 0.3).tolist(), "items": ITEMS}

    def run(self, subject=0, judge=0, metrics=("quality",), **rest):
        self.sent += 1
        return {
            "run": self.sent,
            "metrics": {metric: self.scores(subject + judge) for metric in metrics},
            "golden": {metrics[0]: self.scores(judge) | {"human": self.ease.tolist()}},
        } | rest

    def send(self, runs=1, **fault):
        """One call a run, so that every chart is stored and taken up again."""
        for _ in range(runs):
            record(self.monitor, [Reading.from_json(self.run(**fault))])
        return self.monitor


@pytest.fixture
def sender(db):
    """Its monitor has a frozen baseline and one quiet run after it."""
    sender = Sender()
    record(sender.monitor, [Reading.from_json(sender.run()) for _ in range(7)])
    return sender


@pytest.fixture
def webhook(db):
    """A destination on a loopback listener. Set `.status` to make it fail."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = [], 200
        server.url = f"json://127.0.0.1:{server.server_port}/secret-path"
        server.destination = Destination.objects.create(name="hook", url=server.url, service="JSON")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
