"""The real agents solve a pack. ASSAY_TEST_AGENTS lists the folders that hold their programs."""

import json
import os
import shlex

import pytest

from rounds.models import Call
from rounds.providers.scripted import Raw
from tests.rounds.packs import RIGHT
from tests.rounds.wire import CACHED, OUTPUT, PROMPT, REASONING, WIRES, Said, streamed

WRITE = f"printf %s {shlex.quote(RIGHT)} > solution.py; echo written"
#: Each agent's provider, API, shell tool with its argument, and file of instructions.
AGENTS = {
    "claude-code": ("anthropic", "messages", "Bash", "command", "CLAUDE.md"),
    "codex": ("openai", "responses", "exec_command", "cmd", "AGENTS.md"),
    "gemini-cli": ("gemini", "gemini", "run_shell_command", "command", "GEMINI.md"),
    "mini-swe-agent": ("openai", "chat", "bash", "command", ""),
}
TRIED = os.environ.get("ASSAY_TEST_AGENT_NAMES", "claude-code codex").split()


def gemini(said):
    parts = [{"functionCall": {"name": n, "args": json.loads(a)}} for _, n, a in said.calls]
    content = {"role": "model", "parts": parts or [{"text": said.text}]}
    usage = {
        "promptTokenCount": PROMPT,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT - REASONING,
        "thoughtsTokenCount": REASONING,
        "totalTokenCount": PROMPT + OUTPUT,
    }
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


@pytest.mark.parametrize("name", TRIED)
def test_a_real_agent_solves_a_pack_with_the_providers_receipts(
    name, attempt, endpoint, monkeypatch
):
    if not (folders := os.environ.get("ASSAY_TEST_AGENTS")):
        pytest.skip("needs the agents: set ASSAY_TEST_AGENTS, as .ci/run does")
    monkeypatch.setenv("PATH", folders, prepend=os.pathsep)
    provider, api, tool, argument, instructions = AGENTS[name]

    def shell(line):
        return Said(calls=[(f"call_{len(line)}", tool, json.dumps({argument: line}))])

    def answer(asked):
        endpoint.requests.append(asked)
        last = shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT") if api == "chat" else Said("Ok")
        said = shell(WRITE) if len(endpoint.requests) == 1 else last
        if api == "gemini":
            return streamed([gemini(said)])
        wire = WIRES[api]
        return streamed(wire.events(said)) if asked.body.get("stream") else Raw(wire.whole(said))

    monkeypatch.setattr(endpoint, "answer", answer)
    files = {f"fixture/{instructions}": "Mind the walrus."} if instructions else {}
    done = attempt(f"{name}+{provider}:scripted", files=files, seconds=300)
    assert (done.outcome, done.stop) == ("pass", "finished"), done.problem
    assert done.harness.startswith(f"{name}@")
    assert done.turns == len(endpoint.requests) == 2
    used = (done.prompt_tokens, done.cached_tokens, done.output_tokens, done.reasoning_tokens)
    assert used == (2 * PROMPT, 2 * CACHED, 2 * OUTPUT, 2 * REASONING)
    assert "written" in Call.objects.of(done)[0].results[0]
    first = endpoint.requests[0]
    assert "scripted-endpoint-key" in str(first.headers)
    assert "double a number" in str(first.body)
    assert not instructions or "Mind the walrus." in str(first.body)
    assert str(done.changes.patch()).count("+++ ") == 1
