"""A name that means different things in different files is read by what stands beside it."""

import pytest

from assay.errors import InputError
from rating.models import Item, Rater, Rating
from tests.rating.import_export.conftest import values


def stored(*fields):
    return list(Item.objects.order_by("pk").values_list(*fields))


@pytest.mark.parametrize("known", ["answer", "summary"])
@pytest.mark.parametrize(
    "written", ["model_output", "model_answer", "Generated Summary", "completion", "prediction"]
)
def test_the_known_answer_is_not_taken_for_the_output(bring, known, written):
    bring(f"id,question,{known},{written},human\n1,2+2?,4,5,fail\n2,3+3?,6,6,pass\n")
    assert stored("text", "extra") == [("5", {known: "4"}), ("6", {known: "6"})]


def test_a_prediction_that_is_a_verdict_is_not_the_output(bring):
    bring("id,answer,prediction,human\n1,It is four.,pass,pass\n2,It is five.,fail,fail\n")
    assert stored("text") == [("It is four.",), ("It is five.",)]


@pytest.mark.parametrize("rater", ["kim", "gpt-4o"])
@pytest.mark.parametrize(
    "prompts",
    [
        ("Hello", "Name a colour", "Write a haiku"),
        ("天空为什么是蓝色的", "写一首关于秋天的诗", "你好"),
    ],
)
def test_short_questions_do_not_split_a_rater(bring, rater, prompts):
    rows = (f"{prompt},reply {n},{rater},{n + 2}\n" for n, prompt in enumerate(prompts))
    bring("prompt,response,rater,score\n" + "".join(rows))
    assert Rater.objects.get().prompt == ""
    assert stored("input") == [(prompt,) for prompt in prompts]


def test_one_word_prompts_that_people_answered_are_questions(bring):
    bring("prompt,response,rater,score\ncats,Purr,kim,3\ndogs,Woof,kim,4\n")
    assert stored("input") == [("cats",), ("dogs",)]


def test_a_judges_prompts_still_make_a_rater_each(bring):
    bring("item,rater,prompt,value\n1,gpt-4o,v1,3\n2,gpt-4o,v2,4\n")
    assert sorted(Rater.objects.values_list("prompt", flat=True)) == ["v1", "v2"]


@pytest.mark.parametrize("header", ["_id,_unit_id,_worker_id", "id,task_id,annotator"])
def test_an_id_for_each_rating_does_not_part_the_raters_of_an_output(bring, header):
    bring(f"{header},text,label\n1,7,ann,Hi,3\n2,7,bo,Hi,4\n3,8,ann,Bye,5\n")
    assert values() == {("7", "ann"): 3, ("7", "bo"): 4, ("8", "ann"): 5}


def test_several_outputs_for_a_task_keep_their_ids(bring):
    bring("id,task_id,annotator,text,label\n1,7,ann,Hi,3\n2,7,bo,Hey,4\n")
    assert values() == {("1", "ann"): 3, ("2", "bo"): 4}


@pytest.mark.parametrize("name", ["_ip", "worker_ip", "client_ip_address", "IPAddress"])
def test_an_ip_address_is_never_kept(bring, name):
    bring(f"item,rater,value,{name},zip\n1,ann,3,192.0.2.1,EH1\n")
    assert stored("extra") == [({"zip": "EH1"},)]


def test_votes_on_one_prompt_share_an_item_and_are_known_in_a_longer_file(bring):
    votes = "prompt,model_a,model_b,rater,winner\n"
    votes += "写一首关于秋天的诗,x,y,ann,model_a\n写一首关于秋天的诗,x,y,bo,tie\n"
    bring(votes)
    bring(votes + "写一首关于秋天的诗,x,y,cy,model_b\n")
    assert stored("input") == [("写一首关于秋天的诗",)]
    assert sorted(values().values()) == [0, 1, 2]


@pytest.mark.parametrize("criterion", ["", "preference"])
def test_0_and_1_between_two_outputs_are_asked_about(bring, criterion):
    ratings = "id,response_a,response_b,rater,label\n1,a,b,ann,0\n2,c,d,ann,1\n"
    with pytest.raises(InputError, match=r"row 2.*could be the first output"):
        bring(ratings, criterion=criterion)
    bring(ratings, criterion=criterion, scales={criterion or "overall": "pair"})
    assert values() == {("1", "ann"): 0, ("2", "ann"): 1}


@pytest.mark.parametrize("strength", ["5", "-3"])
def test_a_graded_preference_is_refused_at_its_own_cell(bring, strength):
    with pytest.raises(InputError, match=f'row 3.*"{strength}" is not a vote'):
        bring(f"id,output_1,output_2,rater,preference\n1,a,b,ann,1\n2,c,d,ann,{strength}\n")


def test_a_judge_that_is_sometimes_unsure_is_still_a_judge(bring):
    bring("item,human,judge\n1,pass,yes\n2,fail,no\n3,fail,unsure\n")
    assert values(rater__kind="judge") == {
        ("1", "judge"): 1,
        ("2", "judge"): 0,
        ("3", "judge"): None,
    }


def raters_beside(bring, header):
    rows = (f"{n},Reply {n}.,{n % 5 + 1},{n % 4 + 2},{n % 5 + 1}\n" for n in range(10))
    bring(f"{header}\n" + "".join(rows))
    return set(Rater.objects.values_list("name", flat=True))


@pytest.mark.parametrize("start", ["id,text", "id,note"])
@pytest.mark.parametrize(
    "word",
    ["max", "mark", "min", "rank", "grant", "page", "price", "Max score", "F1", "ok", "zest"],
)
def test_a_word_that_is_also_a_name_is_no_person(bring, start, word):
    assert raters_beside(bring, f"{start},Priya,{word},gpt-4o") == {"Priya", "gpt-4o"}


@pytest.mark.parametrize(("start", "more"), [("id,text", {"Max"}), ("Id,Text", set())])
def test_max_is_a_person_where_only_names_have_capitals(bring, start, more):
    assert raters_beside(bring, f"{start},Priya,Max,Tom") == {"Priya", "Tom"} | more


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("vote", ["model_a", "left", "x", "1"])
def test_votes_on_a_pair_in_either_order_share_an_item(bring, together, vote):
    header = "question_id,model_a,model_b,output_a,output_b,rater,winner\n"
    rows = ["1,y,x,Yes.,Ex.,ann,model_b\n1,y,x,Yes.,Ex.,gpt-4,model_a\n"]
    rows += [f"1,x,y,Ex.,Yes.,bo,{vote}\n1,x,y,Ex.,Yes.,gpt-4,model_a\n"]
    for part in ["".join(rows)] if together else rows:
        bring(header + part)
    assert stored("system", "system_b", "text", "text_b") == [("y", "x", "Yes.", "Ex.")]
    assert sorted(Rating.objects.values_list("rater__name", "order", "value")) == [
        ("ann", "ab", 2),
        ("bo", "ba", 2),
        ("gpt-4", "ab", 1),
        ("gpt-4", "ba", 2),
    ]
    assert bring(header + "".join(rows[::-1])).outcome.endswith("nothing was new.")
