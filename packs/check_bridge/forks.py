"""The scripts' sandbox between checks: it waits with the bridge loaded, and forks for each check.

No script runs in this process. It ends, and its sandbox with it, if a check leaves anything behind.
"""

import json
import os
import socket
import sys

from . import pack_side, sources

IDLE_SECONDS = 60
#: Printed once a check has ended and the next may begin. No report holds it.
READY = b"\4"


def main() -> None:
    """Serve the socket that the first argument names. A request is a plan's path and two pipes."""
    line = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, int(sys.argv[1]))
    line.settimeout(IDLE_SECONDS)
    at_first, is_first = _shared_files(), True
    while (request := socket.recv_fds(line, 4096, 2))[0]:
        path, pipes = request[:2]
        with open(path, "rb") as file:  # noqa: PTH123
            plan = json.load(file)
        if is_first:
            sources.learn(plan["pack"])
            is_first = False
        watched, held = os.pipe()
        if not (child := os.fork()):
            line.close()
            os.chdir(plan["tree"])
            os.environ.update(plan["environment"])
            pack_side.main(plan | {"read": pipes[0], "write": pipes[1]})
        for descriptor in (*pipes, held):
            os.close(descriptor)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status or _is_held(watched) or _shared_files() != at_first:
            os._exit(status if status >= 0 else 128 - status)
        os.write(1, READY)


def _is_held(pipe: int) -> bool:
    """Whether a process that a script forked still has the other end."""
    os.set_blocking(pipe, False)
    with open(pipe, "rb", buffering=0) as reader:
        return reader.read(1) != b""


def _shared_files() -> list[list[str]]:
    """What a script could write outside its own check's folders."""
    try:
        return [os.listdir(folder) for folder in ("/tmp", "/dev/shm")]  # noqa: PTH208
    except OSError:
        return []
