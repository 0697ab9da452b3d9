"""What a column's name says about its cells. These are the only words that import guesses from."""

import re
import unicodedata

from assay.tables.cells import name_key
from rating.import_export import people
from rating.import_export.given_names import GIVEN_NAMES, WORD_NAMES


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: Facts about an item or a row, which nobody gave as an opinion.
_FACTS = _set(
    """id ids uid uuid index idx no nr num number n q row line seq position pos rank order key hash
    length len token tokens word words char chars characters sentences lines size bytes count
    counts cost costs price usd eur dollars cents spend budget reward bonus pay amount credits
    latency time times duration elapsed runtime seconds secs sec ms minutes hours speed ttft
    timeout date day week month quarter year hour timestamp tstamp created updated started finished
    age mean avg average median mode total sum std sd stdev var variance min diff delta gap spread
    error majority consensus agreement agree disagreement votes weight weights prob probability
    percent pct difficulty difficult hard hardness easy level levels tier priority severity
    confidence effort turn turns step steps call calls retry retries attempt attempts trial trials
    round rounds epoch iteration iter hops shot shots batch fold split shard bucket bin chunk block
    wave phase stage session sample seed temperature temp top k p version revision variant arm
    condition treatment cohort cluster segment set subset dataset source origin domain topic
    subject category class type kind genre tag tags task project team region country city locale
    lang language gender channel platform device provider vendor status state flag flagged is has
    was cached sampled truncated selected included excluded reviewed done active valid duplicate
    control anony anonymous train test dev page section chapter title name url link path file
    filename unnamed column memory gpu cpu params parameters views clicks likes upvotes popularity
    frequency noise random misc other extra meta info comment comments note notes reason reasoning
    rationale explanation feedback output response answer text input prompt question reference
    target expected pair maximum minimum limit threshold range width height quantity qty"""
)
#: What outputs are commonly rated on, by people or by machines.
_QUALITIES = _set(
    """overall quality accuracy accurate correct clarity clear fluency fluent coherence coherent
    consistency consistent relevance relevancy relevant adequacy adequate helpful harmful harmless
    honest honesty truthful factual factuality faithful grounded complete concise brevity verbosity
    safe safety toxic toxicity bias biased hallucination hallucinated style tone depth detail
    grammar readability creativity originality novelty engagement engaging empathy surprise humor
    humour polite natural useful informative specificity simplicity structure formatting sentiment
    coverage following adherence compliance satisfaction preference acceptable acceptability
    plausibility precision recall similarity bleu rouge rougel meteor chrf bertscore bleurt comet
    perplexity"""
)
_COUNTED = _set("is has num count cost latency time tokens mean avg average median total")
_VALUES = _set("score scores rating ratings label labels verdict grade vote result eval s")
_ABSTRACT = re.compile(r"\w{3,}(ity|[ae]ncy|ness|[st]ion|ment|ism|ing|ance|ive|able|ous|ful)s?")
_CHECK = re.compile(
    r"(is|was|all|unit|hidden|answer)?(tests?)?(correct|resolved|solved|pass(ed|es|at1|@1)?"
    r"|success(ful)?|succeeded|compiled|compiles|exactmatch|em|match(es)?)(tests)?"
    r"|(unit|hidden)?tests?(result|outcome)|(unit|hidden)?tests|unittest|check(result|passed)?"
)
_GRADER = re.compile(r"(auto)?grader(result|score|verdict|pass(ed)?|correct)?")
_WORD = re.compile(r"[^\W\d_]+|\d+")


def words(header: str) -> list[str]:
    """Without a last word such as `score`, which says nothing of who or what."""
    found = _WORD.findall(people.HUMP.sub(" ", header).lower())
    while len(found) > 1 and found[-1] in _VALUES:
        found.pop()
    return found


def is_question(header: str) -> bool:
    return "?" in header or "？" in header


def is_quality(header: str) -> bool:
    """Whether it ends in something that outputs are rated on, such as `fluency`."""
    last = next((word for word in reversed(words(header)) if len(word) > 1 and word.isalpha()), "")
    return last in _QUALITIES or (last.endswith("ness") and last not in _FACTS)


def is_fact(header: str) -> bool:
    """Whether it names something that nobody gave as an opinion, such as `latency`."""
    if people.EMAIL.search(header) or is_question(header) or is_quality(header):
        return False
    # In `rater_k`, `gemma-3n` or `text-davinci (judge)`, only a last word can tell of a fact.
    found = words(header)
    if people.kind_by_name(header):
        found = [word for word in (*found[-1:], *_COUNTED.intersection(found)) if len(word) > 1]
    facts = _FACTS.intersection(found)
    return bool(facts or people.PERSONAL_COLUMN.search(header))


def is_criterion(header: str) -> bool:
    """Whether it is a question, a quality, or a name such as `irony_score`."""
    scored = len(words(header)) < len(_WORD.findall(people.HUMP.sub(" ", header)))
    return is_question(header) or is_quality(header) or (scored and not is_fact(header))


def is_check(header: str) -> bool:
    """Of a column of passes and failures."""
    return bool(_CHECK.fullmatch(name_key(header)))


def is_grader(header: str) -> bool:
    """Whether it is a name such as `grader` or `autograder_score`."""
    return bool(_GRADER.fullmatch(name_key(header)))


def could_be_a_name(header: str) -> bool:
    """Such as `ann`, `Bo Li` or `h2`, but neither `hop_depth` nor `severity`."""
    found = words(header)
    letters = [word for word in found if word.isalpha()]
    if is_fact(header) or is_question(header) or not 0 < len(letters) <= 3:
        return False
    if name_key(header) == "f1" or (len(letters) > 1 and is_also_a_word(header)):
        return False
    if len(letters) > 1 and "_" in header:
        return False
    return not any(w in _QUALITIES or _ABSTRACT.fullmatch(w) or is_check(w) for w in letters)


def is_a_name(header: str) -> bool:
    """A well-known given name, initials, or a label such as `h2`."""
    plain = unicodedata.normalize("NFKD", header).encode("ascii", "ignore").decode()
    first = next(iter(words(plain)), "")
    return first in GIVEN_NAMES or (first.isalpha() and len(first) <= 2)


def is_also_a_word(header: str) -> bool:
    """Such as `max`, `Mark` or `ok`, which may head a person's ratings or anything else."""
    return next(iter(words(header)), "") in WORD_NAMES


def rater_and_quality(header: str) -> tuple[str, str] | None:
    """The two halves of a name such as `human_fluency` or `Fluency (GPT-4)`."""
    found = [match for match in _WORD.finditer(header) if is_quality(match[0])]
    if len(found) != 1:
        return None
    rest = header[: found[0].start()] + header[found[0].end() :]
    return re.sub(r"([\W_])[\W_]+", r"\1", rest).strip(" _-.:()[]"), found[0][0].lower()
