from packs.models.corpora import (
    Corpus,
    CorpusFile,
    CorpusSymbol,
    SkippedFile,
    Snapshot,
    SnapshotNames,
)
from packs.models.validations import Validation
from packs.models.versions import PackArchive, PackVersion, StoredPack

__all__ = [
    "Corpus",
    "CorpusFile",
    "CorpusSymbol",
    "PackArchive",
    "PackVersion",
    "SkippedFile",
    "Snapshot",
    "SnapshotNames",
    "StoredPack",
    "Validation",
]
