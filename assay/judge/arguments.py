"""From lists as callers hold them to what an audit reads."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from assay import labels, scales
from assay.errors import InputError
from assay.judge.audit_data import Items, Judged, Labelling, Sheet
from assay.judge.side_by_side import Panel, Sampling
from assay.judge.thresholds import Thresholds
from assay.labels import Floats, Labels, Weights
from assay.scale_kinds import PAIR, pick
from assay.tables.cells import quoted

Naming = Literal["output", "position"] | None

OWN, OTHER = "its own model", "other systems"
MOST_NAMED = 5


def read(
    model: Any,
    human: Any,
    bars: Thresholds,
    *,
    scores: Any = None,
    texts: Any = None,
    texts_b: Any = None,
    padded: Any = None,
    swapped: Any = None,
    swapped_names: Naming = None,
    wordings: Any = None,
    own: Any = None,
    systems: Any = None,
    systems_b: Any = None,
    slices: Any = None,
    repeats: Any = None,
    scale: Iterable[Any] | None = None,
    weights: Weights = "auto",
    **sampling: Any,
) -> Judged:
    """The arguments are those of `audit`."""
    if swapped_names not in ("output", "position", None):
        raise InputError(f'names is {swapped_names!r}. Use "output" or "position".')
    human, scores = _kept(human), _kept(scores)
    sampling = {name: _kept(given) for name, given in sampling.items()}
    if model is None:
        known = scores if scores is not None else human if human is not None else []
        model = np.full(labels.read(known, "human").values.shape[1], np.nan)
    first = labels.read(model, "model")
    size = first.values.shape[1]
    people = _people(human, size)
    numbers = None if scores is None else labels.read_numbers(scores, "scores", size)

    again = (labels.read(run, "repeats", size) for run in named(repeats).values())
    columns = {"model": Labels.stack([first, *again])}
    if swapped is not None:
        columns["swapped"] = labels.read(swapped, "swapped", size)
    if padded is not None and numbers is None:
        columns["padded"] = labels.read(padded, "padded", size)
    others = named(wordings)
    columns |= {f"={name}": labels.read(each, "wordings", size) for name, each in others.items()}

    said, note = Labels.stack(list(columns.values())), ""
    if scale is None and not people.words:
        values, note = labels.without_codes(people.values)
        people = replace(people, values=values)
    of_pairs = any(given is not None for given in (swapped, texts_b, systems_b))
    kind, ours, theirs, found = labels.align(said, people, scale, weights, of_pairs=of_pairs)
    ends = np.cumsum([len(column.values) for column in columns.values()])
    rows = dict(zip(columns, np.split(ours, ends[:-1]), strict=True))

    raters = people.row_names or [f"rater {row + 1}" for row in range(len(theirs))]
    panel = Panel(theirs, found, dict(zip(raters, theirs, strict=True)) if len(theirs) > 1 else {})
    authors, authors_b, names = _authors(own, systems, systems_b, size)
    lengths = lengths_of(texts, size)
    if kind == PAIR and (numbers is None or texts_b is not None):
        lengths = lengths - lengths_of(texts_b, size)
    groups = sampling.get("groups") if slices is None else slices
    items = Items(
        groups=_labellings(size, groups=groups)[0],
        systems=authors,
        systems_b=authors_b,
        lengths=lengths,
        sampling=Sampling.of(size, **sampling),
    )
    sheet = Sheet(kind=kind, items=items, panel=panel, note=note)

    order = "" if swapped is None else "ab"
    runs = {order: rows["model"]}
    if swapped is not None:
        by_place = swapped_names is None and scales.PLACES & set(said.words)
        turned = swapped_names == "position" or by_place
        runs["ba"] = _by_output(rows["swapped"], sheet) if turned else rows["swapped"]

    def judged(runs: Mapping[str, Floats], **more: Any) -> Judged:
        return Judged(sheet=sheet, runs=runs, asked_in=np.ones((len(runs), size), bool), **more)

    probe = None
    if padded is not None:
        gave = None if numbers is None else labels.read_numbers(padded, "padded", size)
        probe = judged({order: rows["padded"] if gave is None else gave[None]}, numbers=gave)
    return judged(
        runs,
        names=names,
        numbers=numbers,
        padded=probe and probe.where_scored(bars.min_bias_items),
        wordings={n: judged({order: rows[f"={n}"]}).where_scored(bars.min_labels) for n in others},
        note=_unreadable(said, ours),
    )


def named(lists: Any) -> dict[str, Any]:
    """Several lists, from a mapping by name or a list of lists."""
    if hasattr(lists, "keys"):
        return {str(name): lists[name] for name in lists}
    rows = [] if lists is None else labels.as_list(lists, "wordings")
    return {f"wording {number}": row for number, row in enumerate(rows, start=1)}


def lengths_of(texts: Any, size: int) -> Floats:
    """From texts or their lengths. An empty text has none."""
    if texts is None:
        return np.full(size, np.nan)
    texts = labels.as_list(texts, "texts")
    labels.same_length(size, texts=texts)
    if isinstance(texts, np.ndarray) and texts.dtype.kind in "iuf":
        return texts.astype(float)
    sizes = [
        len(t) or None if isinstance(t, str) else t if isinstance(t, Real) else None for t in texts
    ]
    return np.array(sizes, dtype=float)


def _kept(given: Any) -> Any:
    """A generator can be read only once."""
    return list(given) if hasattr(given, "__next__") else given


def _people(human: Any, size: int) -> Labels:
    if human is not None and not hasattr(human, "keys"):
        human = labels.as_list(human, "human")
    nobody = human is None or len(human) == 0
    return labels.read(np.full(size, np.nan) if nobody else human, "human", size)


def _by_output(picks: Floats, sheet: Sheet) -> Floats:
    """Picks that name a place in the swapped order, as the outputs that stood there."""
    scale = sheet.panel.scale
    sides = [v for v, name in zip(scale.levels, scale.names, strict=True) if pick(name) != 0]
    sides = list(scale.levels) if len(scale.levels) == 2 else sides
    if len(sides) != 2:
        listed = ", ".join(scale.names[:MOST_NAMED])
        raise InputError(f"Picks by position must name two places, or a tie. These are: {listed}.")
    return np.select([picks == sides[0], picks == sides[1]], sides[::-1], picks)


def _authors(
    own: Any, systems: Any, systems_b: Any, size: int
) -> tuple[Labelling, Labelling, list[str]]:
    """Who wrote each output, and the judge's names among them."""
    if own is not None and systems is None:
        flags = labels.read_numbers(own, "own", size)
        systems, own = [{1: OWN, 0: OTHER}.get(flag) for flag in flags.tolist()], OWN
    first, second = _labellings(size, systems=systems, systems_b=systems_b)
    return (
        first,
        second,
        [own] if isinstance(own, str) else [] if own is None else list(map(str, own)),
    )


def _labellings(size: int, **columns: Any) -> list[Labelling]:
    """Columns of names, numbered alike."""
    texts = []
    for name, given in columns.items():
        cells = [None] * size if given is None else labels.as_list(given, name)
        labels.same_length(size, **{name: cells})
        texts.append(["" if cell is None else str(cell).strip() for cell in cells])
    names = sorted(set().union(*texts) - {"", "nan", "<NA>"})
    code_of = {name: code for code, name in enumerate(names)}
    return [Labelling(np.array([code_of.get(t, -1) for t in each], int), names) for each in texts]


def _unreadable(said: Labels, aligned: Floats) -> str:
    lost = said.values[np.isnan(aligned) & ~np.isnan(said.values)]
    if not lost.size:
        return ""
    word_of = dict(zip(said.used(), said.as_words(), strict=True))
    words = ", ".join(quoted(word_of[code]) for code in np.unique(lost)[:MOST_NAMED].tolist())
    return f"Only the judge uses {words} ({lost.size:,} of the labels), which counts as unscored."
