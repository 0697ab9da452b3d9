"""A dataset pack's files, read and held against each other."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from assay.errors import Faults
from assay.hashes import digest
from assay.tables import Table, read_table
from assay.tables.cells import quoted
from packs.cases import MOST_CASES, Case, Cases, Prompt
from packs.dataset.prompts import PLACEHOLDER, Template, chat_in, read_template
from packs.graders import grader_settings, read_graders
from packs.graders.protocol import Settings
from packs.pack import Pack, PackError, text_of

KEYS = ("file", "id", "group", "chat", "sheet", "encoding", "raters_see_expected")
SETTINGS = ("temperature", "top_p", "seed", "reasoning_effort")
ID_COLUMNS = ("id", "case id", "case", "item")
PROMPT_FILE = re.compile(r"prompts/([^/]{1,100})\.(?:md|txt)")
MOST_PROMPTS = 20
LONGEST_KEY = 60


class Dataset(Cases):
    """A table's rows as cases, numbered from 0, with the prompts and graders that go with them.

    Raises `InputError`, with the file and the cause, unless every case can be asked.
    """

    def __init__(self, pack: Pack) -> None:
        self.settings = Settings(pack.settings.get("dataset", {}), "[dataset]", KEYS)
        with Faults(PackError) as faults:
            self.table = _table(pack, self.settings, faults)
            self.graders = faults.read([], read_graders, pack, self.table)
            #: No model sees these.
            self.expected_columns = list(dict.fromkeys(g.column for g in self.graders if g.column))
            self.raters_see_expected = faults.read(False, self.settings.flag, "raters_see_expected")
            #: By name. The prompt in brief.md has the empty name.
            self.prompts = faults.read({}, self._prompts, pack)
            self.id_column = self._id_column()
            self._named("group")
        self.shown_columns = sorted({c for each in self.prompts.values() for c in each.columns})
        self.keys, self.groups = self._keys_and_groups()
        self.prompt_names = list(self.prompts)
        self.prompt_hash = digest([vars(template) for template in self.prompts.values()])

    def __len__(self) -> int:
        return len(self.table)

    def numbers(self, name: str = "") -> list[int]:
        return [number for number, key in enumerate(self.keys) if name in ("", key)]

    def read(self, numbers: Sequence[int]) -> Iterator[Case]:
        for number in numbers:
            row, key = self.row(number), self.keys[number]
            prompts = {
                name: Prompt(
                    template.messages(row),
                    template.settings,
                    inputs={column: row[column] for column in template.columns},
                    twin=self.twins.get((number, name), 0),
                )
                for name, template in self.prompts.items()
            }
            yield Case(number, key, key, self.groups[number], prompts, data=row)

    def row(self, number: int) -> dict[str, str]:
        """A case's cells by column, the expected ones included."""
        return {column.name: column[number] for column in self.table.columns}

    def asked(self, number: int) -> str:
        """What a case asks, whichever prompt it goes in, as a judge or a rater reads it."""
        row, chat = self.row(number), self._named("chat")
        cells = {name: row[name] for name in row if name in self.shown_columns and name != chat}
        parts = [
            f"{turn['role']}: {turn['content']}" for turn in chat_in(row[chat] if chat else "")
        ]
        if len(cells) == 1 and not parts:
            return next(iter(cells.values()))
        return "\n\n".join([*parts, *(f"{name}: {cell}" for name, cell in cells.items())])

    def expected(self, number: int) -> dict[str, str]:
        return {name: self.table.column(name)[number] for name in self.expected_columns}

    @cached_property
    def twins(self) -> Mapping[tuple[int, str], int]:
        """For a case and prompt that say the same as earlier ones, how many those are."""
        seen: Counter[int] = Counter()
        twins = {}
        for number in range(len(self)):
            row = self.row(number)
            for name, template in self.prompts.items():
                said = hash(repr([template.messages(row), template.settings]))
                if seen[said]:
                    twins[number, name] = seen[said]
                seen[said] += 1
        return twins

    def _named(self, key: str) -> str:
        return self.table.column(name).name if (name := self.settings.text(key)) else ""

    def _prompts(self, pack: Pack) -> dict[str, Template]:
        files = {
            found[1]: path for path in sorted(pack.files) if (found := PROMPT_FILE.fullmatch(path))
        }
        if files and pack.brief.strip():
            files = {"brief": "brief.md"} | files
        if len(files) > MOST_PROMPTS:
            raise PackError(
                f"prompts/ holds {len(files)} prompts, and the limit is {MOST_PROMPTS}."
            )
        given = pack.settings.get("settings", {})
        shared = _sampling(Settings(given, "[settings]", (*SETTINGS, *files)))
        prompts = {}
        with Faults(PackError) as faults:
            for name, path in (files or {"": "brief.md"}).items():
                with faults.noted():
                    own = _sampling(Settings(given.get(name, {}), f"[settings.{name}]", SETTINGS))
                    prompts[name] = self._prompt(pack, path, dict(sorted((shared | own).items())))
        return prompts

    def _prompt(self, pack: Pack, path: str, settings: dict[str, Any]) -> Template:
        text = text_of(pack.files, path, "", "the prompt, with {{column}} for each cell")
        template = read_template(text, path, self.table, settings, self._named("chat"))
        if leaked := [c for c in template.columns if c in self.expected_columns]:
            raise PackError(
                f"{path} would show the model {quoted(leaked[0])}, the column of expected "
                "answers. Take it out of the prompt."
            )
        self._check_chats(template)
        return template

    def _check_chats(self, template: Template) -> None:
        causes = {}
        for number in range(len(self) if template.chat and self.table.has(template.chat) else 0):
            try:
                messages = template.messages(self.row(number))
                if not messages or messages[-1]["role"] != "user":
                    raise ValueError(
                        "the chat does not end with the user's message. Move a closing answer to "
                        "a column of its own."
                    )
            except ValueError as error:
                causes[number] = str(error)
        if causes:
            self.table.column(template.chat).refuse(list(causes), causes.__getitem__)

    def _id_column(self) -> str:
        """A column that is not named as the id is taken only if it can be one."""
        if "id" not in self.settings.values:
            found = self.table.find(*ID_COLUMNS)
            keys = set(found.keys()) - {""} if found else ()
            is_usable = found and len(keys) == len(self) and found.name not in self.expected_columns
            return found.name if found and is_usable else ""
        if name := self._named("id"):
            column = self.table.column(name)
            ids = column.keys(required=True)
            first = {key: number for number, key in reversed(list(enumerate(ids)))}
            column.refuse(
                [bool(key) and first[key] != number for number, key in enumerate(ids)],
                lambda row: f"{quoted(ids[row])} is an earlier row's id too. Give each its own.",
            )
        return name

    def _keys_and_groups(self) -> tuple[Sequence[str], Sequence[str]]:
        """Without ids, a case is known by what it asks. Rows that ask the same are one group."""
        columns = [self.table.column(name).texts() for name in self.shown_columns]
        asked = list(map(_label, zip(*columns, strict=True)))
        if self.id_column:
            keys = self.table.column(self.id_column).keys()
        else:
            seen: Counter[str] = Counter()
            keys = []
            for label in asked:
                seen[label] += 1
                keys.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
        first: dict[str, str] = {}
        alike = [first.setdefault(label, key) for label, key in zip(asked, keys, strict=True)]
        is_set = "group" in self.settings.values or not self.table.find("group")
        if not (name := self._named("group") if is_set else "group"):
            return keys, alike
        groups = self.table.column(name).keys()
        return keys, [group or own for group, own in zip(groups, alike, strict=True)]


@lru_cache(maxsize=4)
def dataset_of(pack: Pack) -> Dataset:
    """The pack's table, prompts and graders, read once."""
    return Dataset(pack)


def data_file(pack: Pack) -> str:
    """The path of the pack's table of cases, as pack.toml gives it."""
    settings = Settings(pack.settings.get("dataset", {}), "[dataset]", KEYS)
    return posixpath.normpath(settings.text("file", "cases.csv").replace("\\", "/"))


def _table(pack: Pack, settings: Settings, faults: Faults) -> Table:
    if (name := data_file(pack)) not in pack.files or pack.files[name].mode == "link":
        raise PackError(
            f"{name} is missing. Put the table of cases itself in the pack's folder, and give its "
            "name as file under [dataset]."
        )
    named = [str(each.get("expected", "")) for each in grader_settings(pack)]
    for path in filter(lambda path: path == "brief.md" or PROMPT_FILE.fullmatch(path), pack.files):
        named += PLACEHOLDER.findall(pack.files[path].text or "")
    table = read_table(
        pack.files[name].content,
        name,
        expect=["id", *named, *map(settings.text, ("id", "group", "chat"))],
        sheet=settings.text("sheet") or None,
        encoding=settings.text("encoding") or None,
        faults=faults,
    )
    if len(table) > MOST_CASES:
        raise PackError(f"{name} has {len(table):,} cases. The limit is {MOST_CASES:,}: split it.")
    return table


def _sampling(section: Settings) -> dict[str, Any]:
    readers = {
        "temperature": lambda key: float(section.number(key, None, most=2, least=0)),
        "top_p": lambda key: float(section.number(key, None, most=1, least=0)),
        "seed": lambda key: section.whole(key, None, most=2**31 - 1, least=0),
        "reasoning_effort": lambda key: section.text(key, None).lower(),
    }
    return {key: read(key) for key, read in readers.items() if key in section.values}


def _label(cells: Sequence[str]) -> str:
    """The cells themselves if they are short and plain, or else their start and their hash."""
    text = " ".join(" ".join(cells)[: 2 * LONGEST_KEY].split())
    if len(cells) == 1 and text == cells[0] and 0 < len(text) <= LONGEST_KEY and "#" not in text:
        return text
    return f"{text[: LONGEST_KEY - 14]}… {digest(cells)[:12]}"
