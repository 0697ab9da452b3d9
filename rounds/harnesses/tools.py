"""The tools as a model is told of them, and what happens when it calls one."""

import errno
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from packs.sandbox import Completed
from rounds.harnesses.workspace import LONGEST_RESULT, ToolError, Workspace
from rounds.providers import ToolCall

LONGEST_COMMAND_SECONDS = 300.0
DONE = "done"
BAD_PATH = (errno.ENAMETOOLONG, errno.ELOOP, errno.EISDIR, errno.EINVAL, errno.EILSEQ)

RunCommand = Callable[[str, float], Completed]


@dataclass(frozen=True)
class Tool:
    """`switch` is the word in a pack's `tools` that turns it on; without one it is always on."""

    name: str
    description: str
    required: tuple[str, ...] = ()
    optional: dict[str, str] = field(default_factory=dict)
    switch: str = ""

    @property
    def types(self) -> dict[str, str]:
        return dict.fromkeys(self.required, "string") | self.optional

    def specification(self) -> dict[str, Any]:
        properties = {name: {"type": kind} for name, kind in self.types.items()}
        parameters = {"type": "object", "properties": properties, "required": list(self.required)}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def arguments(self, call: ToolCall) -> dict[str, Any]:
        """The call's arguments, checked. Invented ones are ignored."""
        if (given := call.arguments) is None:
            raise ToolError("The arguments were not a JSON object. Call the tool again.")
        known = {name: given[name] for name in self.types if given.get(name) is not None}
        if missing := [name for name in self.required if name not in known]:
            raise ToolError(f"{self.name} needs {' and '.join(missing)}.")
        for name, value in known.items():
            if self.types[name] == "integer" and str(value).isdecimal() and len(str(value)) < 10:
                known[name] = int(value)
            elif self.types[name] == "integer" or not isinstance(value, str):
                raise ToolError(f"{name} must be of type {self.types[name]}.")
        return known


TOOLS = (
    Tool(
        "list_files", "List the files in the workspace, or in one folder.", (), {"path": "string"}
    ),
    Tool(
        "read_file",
        "Read a text file, or only the lines from start_line to end_line (the first is 1).",
        ("path",),
        {"start_line": "integer", "end_line": "integer"},
    ),
    Tool("write_file", "Create or replace a file with the whole content.", ("path", "content")),
    Tool(
        "edit_file",
        "Replace old_text, which must occur exactly once in the file, with new_text.",
        ("path", "old_text", "new_text"),
        switch="edit",
    ),
    Tool("delete_file", "Delete a file.", ("path",), switch="edit"),
    Tool(
        "search",
        "Find the lines that hold this plain text, in any letter case, in all files or under path.",
        ("text",),
        {"path": "string"},
        switch="search",
    ),
    Tool(
        "run",
        "Run a shell command in the workspace. There is no network.",
        ("command",),
        switch="run",
    ),
    Tool(DONE, "Finish, with a short summary of what you did.", (), {"summary": "string"}),
)


class Toolbox:
    def __init__(
        self, workspace: Workspace, switched_on: Collection[str], run_command: RunCommand
    ) -> None:
        self.workspace = workspace
        self.run_command = run_command
        self.tools = {t.name: t for t in TOOLS if not t.switch or t.switch in switched_on}
        self.specifications = [tool.specification() for tool in self.tools.values()]

    def use(self, call: ToolCall, seconds: float) -> str:
        """The tool's result. A model's mistake is a result too, so that it can try again."""
        try:
            result = self._use(call, seconds)
        except ToolError as error:
            result = f"Error: {error}"
        except UnicodeEncodeError:
            result = "Error: the text is not valid Unicode."
        except (FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError) as error:
            result = f"Error: {error.strerror}."
        except OSError as error:
            if error.errno not in BAD_PATH:
                raise  # A full disk is our fault, not the model's.
            result = f"Error: {error.strerror}."
        return result.encode(errors="replace").decode().replace("\0", "\ufffd")

    def _use(self, call: ToolCall, seconds: float) -> str:
        if (tool := self.tools.get(call.name)) is None:
            raise ToolError(f"There is no such tool. Use one of: {', '.join(self.tools)}.")
        if tool.name == DONE:
            return "Finished."
        arguments = tool.arguments(call)
        if tool.name == "run":
            return self._run(arguments["command"], min(seconds, LONGEST_COMMAND_SECONDS))
        return getattr(self.workspace, tool.name)(**arguments)

    def _run(self, command: str, seconds: float) -> str:
        if "\0" in command or len(command.encode()) > LONGEST_RESULT:
            raise ToolError("That is not a usable command. Write long scripts to a file.")
        ran = self.run_command(command, seconds)
        output = ran.output
        if len(output) > LONGEST_RESULT:
            half = LONGEST_RESULT // 2
            output = f"{output[:half]}\n[...]\n{output[-half:]}"
        ending = "It ran out of time." if ran.timed_out else f"Exit status {ran.status}."
        if ran.breach and not ran.timed_out:
            ending = f"It went past the limit on {ran.breach}."
        return f"{output}\n[{ending}{' The output was cut.' if ran.truncated else ''}]".lstrip("\n")
