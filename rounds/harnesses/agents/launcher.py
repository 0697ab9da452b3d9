"""Runs inside the sandbox: starts the agent, and joins a loopback port to the proxy's socket.

It is run as a script with no packages, so it may use only the standard library.
"""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path


def copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def join(client: socket.socket, address: str) -> None:
    with suppress(OSError), client, socket.socket(socket.AF_UNIX) as proxy:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        proxy.connect(address)
        threading.Thread(target=copy, args=(client, proxy), daemon=True).start()
        copy(proxy, client)


def forward(listener: socket.socket, address: str) -> None:
    while True:
        threading.Thread(target=join, args=(listener.accept()[0], address), daemon=True).start()


def main(plan_file: str) -> int:
    plan = json.loads(Path(plan_file).read_text())
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=forward, args=(listener, plan["socket"]), daemon=True).start()
    values = plan["values"] | {"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}

    def filled(text: str) -> str:  # In one pass, so that a brief may hold such braces too.
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)

    for name, text in plan["files"].items():
        file = Path.home() / name.removeprefix("~/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(filled(text), "utf-8")
    # Codex withholds its patch tool if the temporary folder is the home.
    (temporary := Path.home() / "tmp").mkdir(exist_ok=True)
    own = {name: filled(value) for name, value in plan["env"].items()}
    return subprocess.run(
        [filled(argument) for argument in plan["command"]],
        env={**os.environ, "TMPDIR": str(temporary), **own},
        input=filled(plan["stdin"]).encode(),
        check=False,
    ).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
