from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from time import sleep

from assay.errors import InputError
from assay_site import jobs
from assay_site.commands import AssayCommand, Output
from packs.documentation import matcher
from packs.documentation.contexts import file_context
from packs.documentation.corpus_builder import built_corpus, folder_of
from packs.documentation.extraction import normalised
from packs.documentation.sources import sources_of, working_checkouts
from packs.loader import load_pack
from packs.models import Corpus, StoredPack
from packs.pack import Pack
from packs.store import resolve
from rating import from_pack
from rating.documentation import checkouts, frozen, pack_scores, setups, terminal
from rating.documentation.documents import documents_among
from rating.documentation.frozen import Frozen
from rating.documentation.job import start_scoring
from rating.documentation.setups import Wish
from rating.models import JudgeRun, Scoring, Study
from rating.scoring.composite import Gate, GateStatus
from rounds.batch import caps
from rounds.models import Generation, Round

ONE_DOCUMENT = ("source", "symbol", "doc")


class Command(AssayCommand):
    help = "Score documents and apply the gate. Run it again to go on: no call is paid for twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("target", nargs="?", metavar="PACK|STUDY")
        add("--gate", action="store_true", help="exit 1 unless every document may be published")
        add("--static-only", action="store_true", help="ask no judge: this can only reject")
        add("--judge", "--model", default="", help="provider:name, or a judge of the study")
        add("--prompt", default="", metavar="NAME", help="which of an imported judge's prompts")
        add("--criterion", default="", metavar="NAMES", help="which of the study's criteria")
        add("--reply-tokens", type=int, metavar="N", help="for one reply of the judge")
        caps.add_flags(parser)
        add = parser.add_argument_group("for a pack").add_argument
        add("--round", metavar="ID", help="default: the latest documentation round")
        add("--existing", action="store_true", help="the documentation that its corpus has")
        add("--docs", type=Path, metavar="DIR", help="the Markdown files and docstrings under DIR")
        add("--changed-since", metavar="REF", help="with --docs, only what has changed")
        add("--frozen", type=Path, metavar="PATH", help=f"default: the nearest {frozen.FOLDER}")
        add = parser.add_argument_group("the static checks of one document").add_argument
        add("--source", type=Path, metavar="FILE")
        add("--symbol", metavar="NAME")
        add("--doc", type=Path, metavar="FILE")

    def uses_database(self, options: Namespace) -> bool:
        on_files = options.static_only and options.docs and folder_of(options.target or "")
        return bool(options.target and not on_files)

    def run(self, options: Namespace) -> Output:
        _refuse_mixtures(options)
        if options.docs or not options.target:
            output = self.checkout(options) if options.docs else _one_document(options)
            is_complete = output.data.get("complete", True)
            return replace(output, passed=output.passed if options.gate else is_complete)
        is_pack = pack_scores.names_pack(options.target)
        scoring = self.finished(_score_pack(options) if is_pack else _score_study(options))
        return terminal.of_scoring(scoring, enforce=options.gate, static_only=options.static_only)

    def finished(self, scoring: Scoring) -> Scoring:
        row = Scoring.objects.filter(pk=scoring.pk)
        checking = row.filter(state__in=Scoring.UNFINISHED, judge_run=None)
        with self.progress("Checking") as advance:
            while now := checking.values_list("progress_done", "progress_total").first():
                advance(*now)
                sleep(0.05)
        self.wait(JudgeRun.objects.filter(pk__in=row.values("judge_run")), "Judging")
        jobs.wait(row)
        if (scoring := row.get()).summary is None:
            raise InputError(scoring.error)
        return scoring

    def checkout(self, options: Namespace) -> Output:
        pack = _pack_on_disk(options.target)
        with self.progress("Reading the code"):
            found = matcher.find_documents(working_checkouts(pack, options.docs), options.docs)
        gated = found
        if options.changed_since and found.matches:
            gated = matcher.changed_since(found, options.changed_since, options.docs)
        matches = gated.matches
        gate = frozen.find(pack.name, options.frozen, pack.folder) or self.site_gate(pack, options)
        documents, scoring = [], None
        with self.progress("Checking") as advance:
            for match in matches:
                documents.append(checkouts.check(match, gate.gate))
                advance(len(documents), len(matches))
        standing = gate.standing
        if documents and not options.static_only:
            scoring = self.judged(pack, gate, documents, options)
            standing = GateStatus(**scoring.standing)
        output = terminal.of_checkout(
            documents,
            gated.unmatched,
            gate.gate,
            standing,
            scoring,
            static_only=options.static_only,
        )
        lines = [str(output.display), *([f"The gate is from {gate.path}."] if gate.path else [])]
        has_faults = any(each.fault for each in gated.unmatched)
        if not found.matches:
            lines.append(f"Nothing under {options.docs} matched a symbol of {pack.name}.")
        elif not (matches or has_faults):
            lines.append(f"No document, nor its code, has changed since {options.changed_since}.")
        passed = output.passed if matches else bool(found.matches) and not has_faults
        data = {
            "passed": passed,
            "matched": len(found.matches),
            "frozen": gate.path and str(gate.path),
        }
        return Output(output.data | data, "\n".join(lines), passed)

    def site_gate(self, pack: Pack, options: Namespace) -> Frozen:
        stored = self.uses_database(options) and StoredPack.objects.filter(name=pack.name).first()
        simulated = setups.is_simulated(options.judge)
        study = from_pack.find_study(stored, simulated=simulated) if stored else None
        return Frozen.of(study) if study else Frozen.starting()

    def judged(
        self, pack: Pack, gate: Frozen, documents: list[checkouts.Checked], options: Namespace
    ) -> Scoring:
        if gate.judge and not (gate.judge["settings"] or options.judge):
            raise InputError(
                f"This gate's judge, {gate.judge['name']}, rated elsewhere and cannot be asked. "
                "Name a model with --judge provider:name, or pass --static-only."
            )
        simulated = setups.is_simulated(options.judge) if options.judge else gate.simulated
        study = checkouts.study_for(pack.name, gate, simulated=simulated)
        setup = setups.setup_for(study, _wish(options))
        items = checkouts.store(study, pack.name, documents)
        cap = caps.from_flags(options)
        scoring = start_scoring(study, setup, items=items, judges_rejected=False, cap=cap)
        scoring = self.finished(scoring)
        checkouts.take_scores(scoring, documents)
        return scoring


def _refuse_mixtures(options: Namespace) -> None:
    given = [name for name in ONE_DOCUMENT if getattr(options, name)]
    if (given and options.target) or (not options.target and len(given) < len(ONE_DOCUMENT)):
        raise InputError(
            "Give either a PACK or STUDY, or all of --source FILE --symbol NAME --doc FILE."
        )
    if options.changed_since and not options.docs:
        raise InputError("--changed-since needs --docs DIR.")
    if options.docs and (given or options.round or options.existing):
        raise InputError("--docs scores a pack's checkout, so it goes with no other documents.")
    if options.judge and (options.static_only or given):
        raise InputError("The static checks stand alone here, so leave --judge out.")


def _wish(options: Namespace) -> Wish:
    return Wish(
        options.judge, options.prompt, options.criterion, options.static_only, options.reply_tokens
    )


def _one_document(options: Namespace) -> Output:
    context = file_context(options.source, options.symbol)
    try:
        text = normalised(options.doc.read_bytes(), str(options.doc)).decode()
    except OSError as error:
        raise InputError(f"{options.doc}: {error.strerror}. Give a document's path.") from None
    gate = Gate.starting()
    checked = checkouts.check(matcher.Match(text, options.doc, 1, context, options.source), gate)
    if reason := getattr(checked.results["integrity"], "reason", ""):
        raise InputError(f"{options.doc}: {reason}")
    return terminal.of_document(checked, gate)


def _score_study(options: Namespace) -> Scoring:
    study = Study.objects.named(options.target)
    if options.round or options.existing or options.frozen:
        raise InputError(f"{study} is a study. --round, --existing and --frozen are for a pack.")
    if not documents_among(study.items.all()).exists():
        raise InputError(
            f"{study} holds no documents. Import items with `code` and `text` columns."
        )
    setup = setups.setup_for(study, _wish(options))
    return start_scoring(study, setup, cap=caps.from_flags(options))


def _score_pack(options: Namespace) -> Scoring:
    version, folder = resolve(options.target), folder_of(options.target)
    sources_of(version.load())
    latest = [] if options.existing else pack_scores.generations(version.pack)
    generation = latest[0] if latest else None
    if options.round:
        round_ = Round.objects.named(options.round)
        generation = Generation.objects.filter(round=round_, round__pack=version.pack).first()
        if generation is None:
            raise InputError(f"{str(round_).capitalize()} wrote no documents for {version.name}.")
    corpus = built_corpus(version, folder) if options.existing or not generation else None
    study = from_pack.find_study(version.pack, simulated=False)
    has_own_gate = study and study.gate_versions.filter(fit__isnull=False).exists()
    gate = None
    if options.frozen or not has_own_gate:
        gate = frozen.find(version.name, options.frozen, folder)
    return pack_scores.start_pack_scoring(
        version.pack,
        _wish(options),
        generation=generation,
        corpus=corpus,
        gate=gate,
        cap=caps.from_flags(options),
    )


def _pack_on_disk(target: str) -> Pack:
    """A stored pack reads its local sources from where its corpus was built."""
    if folder := folder_of(target):
        return load_pack(folder)
    version = resolve(target)
    builds = Corpus.objects.filter(version__pack=version.pack_id).exclude(base="").order_by("pk")
    return replace(version.load(), folder=Path(build.base) if (build := builds.last()) else None)
