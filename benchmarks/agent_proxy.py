"""What the metering proxy adds to a call.

One small client times its calls to an instant loopback endpoint: directly, and as an agent in the
sandbox, where each call also crosses the socket and is stored in SQLite before and after. A call
of 50 kB is sent in two shapes: one message with a whole reply, and a long conversation with tool
results whose reply is streamed and calls a tool, as agents send it. Calls follow with no pause.

    python -m benchmarks.agent_proxy
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit

from packs.pack import builtin_folder
from rounds.providers.scripted import Asked, Raw, ScriptedEndpoint

TARGET_MS = 10
CLIENT = """
import json, sys, time, urllib.request

def post(messages, stream=False):
    body = {"model": "instant", "messages": messages, "stream": stream}
    data, began = json.dumps(body).encode(), time.perf_counter()
    opener.open(sys.argv[1] + "/chat/completions", data).read()
    return 1000 * (time.perf_counter() - began)

def turn(n):
    call = {"id": f"c{n}", "type": "function", "function": {"name": "read", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": f"c{n}", "content": "word " * 170}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, result]

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
one = [{"role": "user", "content": "word " * 10_000}]
many = [message for n in range(50) for message in turn(n)]
times = [(post(one), post(many, stream=True)) for _ in range(int(sys.argv[2]) // 2)]
post([{"role": "user", "content": json.dumps(times)}])
"""
SHAPES = ("One message, a whole reply", "100 messages, a reply in 20 events")


def _answer(asked: Asked) -> str | Raw:
    if not asked.body["stream"]:
        return "Yes."
    word = {"choices": [{"delta": {"content": "word "}}]}
    usage = {"prompt_tokens": 12_000, "completion_tokens": 20}
    call = {"index": 0, "id": "c49", "function": {"name": "read", "arguments": "{}"}}
    last = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    end = {"choices": [last], "usage": usage}
    events = "".join(f"data: {json.dumps(event)}\n\n" for event in [*[word] * 19, end])
    return Raw(events + "data: [DONE]\n\n", headers={"Content-Type": "text/event-stream"})


def _prepare(scratch: Path, calls: int) -> tuple[Path, Path]:
    """The client's script, defined as an agent too, and a pack with room for its calls."""
    (agents := scratch / "agents").mkdir()
    (client := agents / "timer.py").write_text(CLIENT)
    command = ["python3", str(client), "{url}/v1", str(calls)]
    (agents / "timer.toml").write_text(tomlkit.dumps({"command": command}))
    pack = Path(shutil.copytree(builtin_folder("split-the-bill"), scratch / "pack"))
    manifest = tomlkit.parse((pack / "pack.toml").read_text())
    manifest["name"] = "timed"
    manifest["budget"] = {"max_turns": calls + 1, "max_tokens": 100_000, "wall_seconds": 600}
    (pack / "pack.toml").write_text(tomlkit.dumps(manifest))
    return client, pack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100, help="of each shape")
    calls = 2 * parser.parse_args().calls
    instant = ScriptedEndpoint({"instant": _answer})
    with instant as endpoint, tempfile.TemporaryDirectory() as scratch:
        client, pack = _prepare(Path(scratch), calls)
        env = {"PATH": os.environ["PATH"], "ASSAY_HOME": scratch, **endpoint.environment("own")}

        def timed(*arguments: str) -> list[list[float]]:
            endpoint.requests.clear()
            subprocess.run(
                [sys.executable, *arguments], env=env, stdout=subprocess.DEVNULL, check=False
            )
            assert len(endpoint.requests) == calls + 1, len(endpoint.requests)
            return list(json.loads(endpoint.requests[-1].text))

        system = "timer+own:instant"
        proxied = timed("-m", "assay", "repeat", str(pack), "--models", system, "--n", "1")
        direct = timed(str(client), endpoint.url, str(calls))
    print(
        f"{calls} calls of 50 kB, at a load of {os.getloadavg()[0]:.1f}. Target: +{TARGET_MS} ms."
    )
    for at, shape in enumerate(SHAPES):
        ours, bare = (statistics.median(pair[at] for pair in run) for run in (proxied, direct))
        print(f"{shape}: direct {bare:.1f} ms, proxied {ours:.1f} ms, added {ours - bare:.1f} ms")


if __name__ == "__main__":
    main()
