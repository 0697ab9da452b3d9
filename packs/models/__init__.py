from packs.models.corpora import (
    Corpus,
    CorpusFile,
    CorpusSymbol,
    SkippedFile,
    Snapshot,
    SnapshotNames,
)
from packs.models.minings import Mining
from packs.models.versions import PackArchive, PackVersion, SharedFile, StoredPack, Validation
