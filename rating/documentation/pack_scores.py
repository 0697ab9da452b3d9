"""Score a documentation pack: what its models wrote, or what its repositories hold."""

from assay.errors import InputError
from packs.documentation.corpus_builder import folder_of
from packs.kinds import kind_names
from packs.models import Corpus, StoredPack
from packs.pack import builtin_names
from rating import from_pack
from rating.documentation import frozen, setups
from rating.documentation.frozen import Frozen
from rating.documentation.job import start_scoring
from rating.documentation.setups import Wish
from rating.models import Scoring, Study
from rounds.batch.caps import Cap
from rounds.models import Generation

ROUNDS_OFFERED = 20


def names_pack(target: str) -> bool:
    """Whether a command's argument means a pack. Otherwise it means a study."""
    stored = StoredPack.objects.filter(name=target, current__kind__in=kind_names(has_corpus=True))
    if folder_of(target) or stored.exists():
        return True
    if Study.objects.filter(name=target).exists():
        return False
    return (
        "/" in target
        or target in builtin_names()
        or StoredPack.objects.filter(name=target).exists()
    )


def generations(pack: StoredPack) -> list[Generation]:
    """The rounds that wrote documents last, newest first, without monitors' samples."""
    written = Generation.objects.filter(round__pack=pack, progress_done__gt=0)
    written = written.exclude(round__for_monitor=True)
    return list(written.select_related("round").order_by("-started")[:ROUNDS_OFFERED])


def start_pack_scoring(
    pack: StoredPack,
    wish: Wish,
    *,
    generation: Generation | None = None,
    corpus: Corpus | None = None,
    gate: Frozen | None = None,
    cap: Cap | None = None,
) -> Scoring:
    """Score a round's documents, a corpus's own, or both. `gate` is put in force first."""
    if generation and not generation.has_ended:
        raise InputError(f"{str(generation).capitalize()} is still running. Wait for it to end.")
    if not generation and not (corpus and corpus.symbols().filter(is_documented=True).exists()):
        raise InputError(
            f"The corpus of {pack} has no documentation of its own. Have a model write some: "
            "press Generate documents on its page, or run `assay generate`."
        )
    simulated = setups.is_simulated(wish.judge) or bool(generation and generation.round.simulated)
    if gate and gate.simulated == simulated:
        frozen.thaw_gate(gate, pack)
    study = from_pack.study_of(pack, simulated=simulated)
    setup = setups.setup_for(study, wish)
    return start_scoring(study, setup, generation=generation, corpus=corpus, cap=cap)
