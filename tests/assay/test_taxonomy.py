from dataclasses import replace

import pytest

from assay import taxonomy
from assay.errors import InputError

FAMILIES = {
    "acquire": "harvest batch document image stream",
    "condition": "validate clean impute dedupe merge migrate",
    "enrich": "reference geo time spacetime",
    "understand": "eda anomaly cluster conflict flow",
    "predict": "features tabular family timeseries policy",
    "generate": "tabular corpus adversarial document",
    "judge": "harness model redteam release",
    "orchestrate": "agents skill rag request notify",
    "operate": "monitor render backfill",
}


def test_there_are_41_shapes_in_nine_families():
    assert len(taxonomy.shapes()) == 41
    assert {
        family: " ".join(shape.name for shape in taxonomy.shapes(family))
        for family in taxonomy.families()
    } == FAMILIES


def test_each_shape_has_a_graph_and_a_failure_of_its_own():
    shapes = taxonomy.shapes()
    assert len({shape.fails_as for shape in shapes}) == 41
    assert {shape.graph for shape in shapes} == {"chain", "fan-out", "fan-in", "gate", "loop"}
    assert all((s.steps[0] == s.steps[-1]) == (s.graph == "loop") for s in shapes)


def test_a_shape_must_say_how_it_fails():
    with pytest.raises(InputError, match="fails_as"):
        replace(taxonomy.get("rag"), fails_as=" ")


@pytest.mark.parametrize("name", ["orchestrate.rag", " Orchestrate / RAG ", "rag"])
def test_a_shape_is_found_however_it_is_typed(name):
    assert taxonomy.get(name).id == "orchestrate.rag"


def test_an_ambiguous_or_misspelt_name_gets_the_candidates():
    with pytest.raises(InputError, match=r"acquire\.document or generate\.document"):
        taxonomy.get("document")
    with pytest.raises(InputError, match=r"Did you mean judge\.model"):
        taxonomy.get("judge.modle")
    assert taxonomy.find("document") is None
    assert taxonomy.find("") is None


def test_search_reads_the_warnings_and_puts_names_first():
    assert [shape.id for shape in taxonomy.search("CITATIONS")] == ["orchestrate.rag"]
    assert taxonomy.search("rag")[0].id == "orchestrate.rag"
    assert taxonomy.search("zeppelin") == []


def test_coverage_lists_uncovered_shapes_too():
    covered = taxonomy.coverage([("rag", "study support"), ("", "pack plain")])
    assert len(covered) == 41
    assert {k: v for k, v in covered.items() if v} == {"orchestrate.rag": ["study support"]}
