"""A dataset pack: each system answers a rolling sample, and the golden set is graded again."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from assay.drift import Key, Run
from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from calibration.models import Monitor, MonitorRun
from calibration.monitors.chart_store import GOLDEN_SET
from calibration.monitors.readings import MOST_SERIES, Reading
from calibration.monitors.runner import Measured
from calibration.monitors.sources.code import setup
from calibration.monitors.sources.steps import Steps, rolling_sample
from packs.dataset.format import Dataset, dataset_of
from packs.graders import grader_settings
from packs.kinds import kind_named, require_command
from packs.models import PackVersion
from rating import arrays, from_pack
from rating.judges import grader
from rating.kinds.dataset import LAYOUT, judge_raters
from rating.models import GoldenSet, Study
from rating.scoring.golden import freeze_golden
from rounds.batch.caps import Cap
from rounds.models import Document, Generation, Round
from rounds.runs import systems_of
from rounds.start import start_round, start_sent

GOLDEN = "golden set"

#: By case number, the golden outputs for it: each one's key and text.
Frozen = dict[int, list[tuple[str, str]]]


def validate(monitor: Monitor) -> None:
    require_command(monitor.version, "eval")
    if not dataset_of(monitor.version.load()).graders:
        raise InputError(f"{monitor.pack} has no grader, so there is no score to watch. Add one.")
    if len(systems_of(monitor.version, monitor.subjects)) > MOST_SERIES // 2:
        raise InputError(f"A monitor watches up to {MOST_SERIES // 2} systems. Name fewer models.")
    grader.check(monitor.version.load())


def measure(run: MonitorRun, lease: jobs.Lease) -> Measured:
    monitor, steps = run.monitor, Steps(run, lease, count=2)
    validate(monitor)
    version = PackVersion.objects.get(pk=run.work.setdefault("version", monitor.version.pk))
    pack, stamps = version.load(), run.work.setdefault("stamps", setup(monitor) | _stamps(version))
    dataset, systems = dataset_of(pack), systems_of(version, monitor.subjects)
    asked = steps.take("answering", Generation, partial(_start_asking, version, run))
    outputs = list(asked.documents.select_related("call", "generation").order_by(*Document.ORDER))
    runs, links, people = {}, {}, {}
    for system in systems:
        own = [output for output in outputs if output.system == system]
        names = [_input_name(dataset, output) for output in own]
        sizes = [len(dataset.asked(output.number)) for output in own]
        runs[Key(system[:200])] = Run.of_scores(run.label, _values(own), names, sizes)
        for name, output in zip(names, own, strict=True):
            if name not in links or output.value == 0:  # Systems share a case's one link.
                links[name] = output.get_absolute_url()
    stamps = stamps | _served_by(outputs)
    if all(output.value is None for output in outputs):
        return steps.measured(Reading(run.label, runs, stamps))

    study = from_pack.study_of(version.pack, simulated=monitor.simulated)
    golden = _golden_set(study, asked.round, lease)
    if golden and (frozen := _still_asked(golden, dataset)):
        graded = steps.take("golden", Generation, partial(_start_grading, version, run, frozen))
        again = list(graded.documents.select_related("generation").order_by(*Document.ORDER))
        names = [frozen[output.number][output.repeat][0] for output in again]
        regraded = Run.of_scores(run.label, _values(again), names)
        runs |= {Key(system[:200], True): regraded for system in systems}
        links |= {name: own.get_absolute_url() for name, own in zip(names, again, strict=True)}
        stamps |= {GOLDEN_SET: digest(sorted(names))[:8]}
        rated = {key: min(own.values()) for key, own in golden.people.items() if own}
        people = {system[:200]: rated for system in systems if rated}
    with lease.write():
        learnt = {"judge": next(iter(judge_raters(study, pack).values()), None)}
    return steps.measured(Reading(run.label, runs, stamps, links, people), learnt)


def _stamps(version: PackVersion) -> dict[str, str]:
    pack = version.load()
    judges = grader.judges_of(dataset_of(pack)).values()
    return {
        "prompt hash": kind_named(version.kind).cases(version).prompt_hash[:8],
        "graders": digest(str([grader_settings(pack), [judge.rubric for judge in judges]]))[:8],
        **({"judge": ", ".join(str(grader.model_of(j)) for j in judges)} if judges else {}),
    }


def _served_by(outputs: Sequence[Document]) -> dict[str, str]:
    """What the provider says answered most often: an alias may move to another model."""
    served = Counter((o.model, o.call.served_by) for o in outputs if o.call and o.call.served_by)
    rising = sorted(served, key=lambda pair: (served[pair], pair))
    return {f"model behind {model}"[:200]: name[:200] for model, name in rising}


def _start_asking(version: PackVersion, run: MonitorRun, *, cap: Cap) -> Generation:
    keys = dataset_of(version.load()).keys
    only = rolling_sample(run, ((key, number) for number, key in enumerate(keys)))
    return _marked(start_round(version, run.monitor.subjects, only=only, cap=cap, fresh=True), run)


def _start_grading(
    version: PackVersion, run: MonitorRun, frozen: Frozen, *, cap: Cap
) -> Generation:
    texts = {number: [text for _, text in own] for number, own in frozen.items()}
    return _marked(start_sent(version, {GOLDEN: texts}, only=[*texts], cap=cap, fresh=True), run)


def _marked(round_: Round, run: MonitorRun) -> Generation:
    by, simulated = f"the monitor {run.monitor}", run.monitor.simulated
    Round.objects.filter(pk=round_.pk).update(for_monitor=True, started_by=by, simulated=simulated)
    return round_.generation


def _golden_set(study: Study, round_: Round, lease: jobs.Lease) -> GoldenSet | None:
    """Frozen once, from the study's outputs. An empty study is first given this round's."""
    if golden := study.golden_sets.order_by("pk").last():
        return golden
    if not study.items.exists():
        from_pack.deliver(study, LAYOUT.parcels_of(study, round_, {}), lease)
    return freeze_golden(arrays.load(study), study.items.exclude(text=""))


def _still_asked(golden: GoldenSet, dataset: Dataset) -> Frozen:
    """An output for a case that has since been changed or removed can no longer be graded."""
    numbers, frozen = {key[:480]: n for n, key in enumerate(dataset.keys)}, Frozen()
    for own in golden.documents:
        number = numbers.get(own["key"].rpartition(" ")[0])
        if number is not None and dataset.asked(number) == own["input"]:
            frozen.setdefault(number, []).append((own["key"], own["text"]))
    return frozen


def _values(outputs: Sequence[Document]) -> list[Any]:
    return [output.value for output in outputs]


def _input_name(dataset: Dataset, output: Document) -> str:
    """A case whose cells have changed is a new input."""
    return f"{output.case[:500]} ({digest(dataset.asked(output.number))[:6]})"
