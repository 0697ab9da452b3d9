"""A documentation pack: one case for each public symbol of its corpus."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from django.db.models import Q

from assay.chunks import chunks
from assay.errors import InputError
from assay.hashes import digest
from packs.cases import Case, Cases, Prompt
from packs.dataset.grades import said
from packs.documentation.corpus_builder import built_corpus
from packs.documentation.format import read_corpus
from packs.kinds import Graded, PackKind
from packs.models import Corpus, CorpusSymbol, PackVersion
from packs.pack import Pack, PackError
from packs.symbols import Symbol

LAYOUT = "The {kind} `{name}`, in {path}:\n\n{fence}{language}\n{source}\n{fence}"
WRAPPED = re.compile(r"(`{3,})(?:markdown|md)[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)


class Documentation(PackKind):
    command, next_command = "generate", "score"
    case_noun, output_noun = "symbol", "document"
    has_corpus = True

    def verify(self, pack: Pack, where: str) -> None:
        read_corpus(pack.settings, f"{where}pack.toml")

    def cases(self, version: PackVersion, corpus: Corpus | None = None) -> Cases:
        return Symbols(corpus or built_corpus(version))

    def grade(self, pack: Pack, replies: Sequence[tuple[Case, str]]) -> Sequence[Graded]:
        """Documents get no value here: a study scores them."""
        return [Graded(document_in(text)) for _, text in replies]

    def named_paths(self, pack: Pack) -> Sequence[str]:
        sources = pack.settings.get("corpus")
        tables = [s for s in sources if isinstance(s, dict)] if isinstance(sources, list) else []
        return [posixpath.normpath(str(table["folder"])) for table in tables if "folder" in table]

    def require_prompt(self, pack: Pack) -> None:
        if not pack.brief.strip():
            raise PackError(
                f"{pack.name} has no prompt. Write one in its brief.md, or score the documentation "
                "that exists: press Score documents on its page, or run `assay score`."
            )


class Symbols(Cases):
    """A corpus as cases. The symbols of one file are a group."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.rows, self.brief = corpus, corpus.symbols(), corpus.version.load().brief
        self.identity = sorted(corpus.snapshots.values_list("identity", flat=True))
        self.prompt_hash = prompt_hash(self.brief)

    def numbers(self, name: str = "") -> list[int]:
        called = Q(name=name) | Q(key=name) | Q(name__endswith=f".{name}") if name else Q()
        if not (found := list(self.rows.filter(called).values_list("pk", flat=True))):
            raise InputError(f"The corpus has no symbol called {name!r}. Its page lists them all.")
        return found

    def read(self, numbers: Sequence[int]) -> Iterator[Case]:
        rows = CorpusSymbol.objects.select_related("snapshot").order_by("pk")
        for row in chain.from_iterable(rows.filter(pk__in=some) for some in chunks(numbers)):
            source, prompts = row.snapshot.name, {"": _prompt(self.brief, row.symbol())}
            group = f"{source}/{row.path}"
            yield Case(row.pk, row.key, row.name, group, prompts, source, symbol_id=row.pk)


def _prompt(brief: str, symbol: Symbol) -> Prompt:
    """`symbol.source` holds none of the symbol's existing documentation."""
    longest = max(map(len, re.findall(r"`+", symbol.source)), default=0)
    shown = LAYOUT.format(
        kind=symbol.kind,
        name=symbol.name,
        path=symbol.path,
        fence="`" * max(3, longest + 1),
        language=symbol.language,
        source=symbol.source,
    )
    return Prompt([{"role": "system", "content": brief}, {"role": "user", "content": shown}])


def prompt_hash(brief: str) -> str:
    """A hash of all that a model is told besides the symbol."""
    return digest([brief, LAYOUT])


def document_in(reply: str) -> str:
    """The reply without a local model's thinking, or a Markdown fence around the whole."""
    text = said(reply).replace("\r\n", "\n")
    return wrapped[2].strip() if (wrapped := WRAPPED.fullmatch(text)) else text


KIND = Documentation()
