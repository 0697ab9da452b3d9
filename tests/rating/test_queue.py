import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import F

from rating import queue, rubrics
from rating.levels import read_levels
from rating.models import Criterion, Place, Rating, Turn
from rating.queue import members, next_item
from tests.rating.raters import Person
from tests.rating.studies import add_items, make_study, rate

pytestmark = pytest.mark.django_db


def let_leases_expire():
    Turn.objects.update(handed=F("handed") - next_item.LEASE_SECONDS - 1)


def per_item():
    return Counter(Rating.objects.values_list("item__key", flat=True))


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_eight_raters_at_once_keep_to_the_quota_and_never_get_an_item_twice():
    study = make_study(items=20, raters_per_item=3)
    people = [Person(study) for _ in range(8)]
    start = Barrier(8)

    def work(person):
        start.wait(60)
        try:
            return person.rate_all()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(work, people))
    assert all(len(items) == len(set(items)) for items in seen)
    assert list(per_item().values()) == [3] * 20


def test_three_items_two_raters_give_six_ratings_none_overwritten():
    study = make_study(items=3, raters_per_item=2)
    ann, bob = Person(study).look(), Person(study).look()
    for _ in range(3):
        ann.send(c1=1)
        bob.send(c1=5)
    assert Counter(Rating.objects.values_list("rater", "value")) == {
        (ann.rater.pk, 1): 3,
        (bob.rater.pk, 5): 3,
    }
    assert "Finished" in ann.heading and "Finished" in bob.heading


def test_an_abandoned_item_returns_and_a_late_submission_is_still_kept():
    study = make_study(items=1, raters_per_item=1)
    slow, prompt = Person(study).look(), Person(study)
    assert not prompt.look().turn
    let_leases_expire()
    assert prompt.look().item == 0
    assert prompt.send(c1=4).status_code == slow.send(c1=2).status_code == 200
    assert sorted(Rating.objects.values_list("value", flat=True)) == [2, 4]


def test_the_scheduler_frees_an_item_and_its_holder_may_take_it_up_again():
    study = make_study(items=1, raters_per_item=1)
    person = Person(study).look()
    let_leases_expire()
    next_item.release_expired()
    assert Place.objects.get().free == 1
    assert person.look().turn == 1
    assert Place.objects.get().free == 0


def test_items_held_by_others_are_not_called_finished():
    study = make_study(items=1, raters_per_item=1)
    holder, waiter = Person(study).look(), Person(study).look()
    assert waiter.heading == "The last items are with other raters"
    assert "inished" not in waiter.page
    holder.send(c1=3)
    assert "Finished" in waiter.look().heading


def test_the_same_rating_sent_twice_gives_one_row_and_two_successes():
    person = Person(make_study()).look()
    first, second = person.send(turn=1, c1=4), person.send(turn=1, c1=4)
    assert first.status_code == second.status_code == 200
    assert first.text == second.text
    assert not Rating.objects.get().history.exists()


def test_reloading_shows_the_same_item():
    person = Person(make_study(items=30))
    assert len({person.look().item for _ in range(4)}) == 1


def test_going_back_changes_a_rating_and_keeps_the_earlier_value():
    person = Person(make_study()).look()
    first = person.item
    person.send(c1=2, comment="hm")
    second = person.item
    assert person.look(turn=1).item == first
    assert 'aria-keyshortcuts="2" checked' in person.page and ">hm</textarea>" in person.page
    assert person.heading == "Item 1 of 3"
    person.send(c1=5)
    assert (person.item, person.heading) == (second, "Item 2 of 3")
    rating = Rating.objects.get()
    assert (rating.value, rating.history.get().value, rating.history.get().comment) == (5, 2, "hm")


def test_a_skipped_item_goes_to_someone_else_and_the_owner_reads_why(viewer):
    study = make_study(items=1, raters_per_item=1)
    unsure = Person(study).look()
    unsure.send(skip="unsure", comment="It is in Welsh")
    assert "Finished" in unsure.heading
    assert Person(study).rate_all() == [0]
    page = viewer.get(f"/studies/{study.pk}/raters/skips/").text
    assert "I cannot judge this one" in page and "It is in Welsh" in page


def test_each_rater_has_an_order_of_their_own():
    study = make_study(items=20)
    ann, bob = Person(study).rate_all(), Person(study).rate_all()
    assert ann != bob
    assert sorted(ann) == sorted(bob) == list(range(20))


def test_progress_counts_up_to_a_steady_total_in_a_long_queue():
    person = Person(make_study(items=70, repeat_percent=10)).look()
    for position in range(1, 78):
        assert person.heading == f"Item {position} of 77"
        person.send(c1=3)
    assert "Finished" in person.heading


def test_hidden_repeats_come_later_and_use_no_quota():
    study = make_study(items=20, raters_per_item=1, repeat_percent=10)
    seen = Person(study).rate_all()
    assert (len(seen), len(set(seen))) == (22, 20)
    again = [(n, item) for n, item in enumerate(seen) if item in seen[:n]]
    assert again[0][0] - seen.index(again[0][1]) > next_item.REPEAT_GAP
    assert Rating.objects.filter(repeat=1).count() == 2
    assert set(Place.objects.values_list("free", flat=True)) == {0}


def test_everyone_with_work_to_do_gets_the_gold_items():
    study = make_study(items=5, raters_per_item=1)
    study.items.filter(key="item-4").update(gold={"quality": 5})
    ann, bob = Person(study).look(), Person(study).look()
    assert 4 in ann.rate_all() and 4 in bob.rate_all()
    assert Person(study).rate_all() == []


def test_only_the_sample_is_queued_and_imported_ratings_count_towards_the_quota():
    study = make_study(items=30, sample_size=6, raters_per_item=1)
    queue.rebuild(study)
    drawn = [int(item.key[5:]) for item in study.items.filter(drawn=True)]
    rate(study, "elsewhere", {drawn[0]: 3, drawn[1]: None})
    queue.refresh(study)
    assert sorted(Person(study).rate_all()) == sorted(drawn[1:])


def test_a_rating_begun_under_an_old_rubric_stays_with_it():
    study = make_study(items=2)
    person = Person(study).look()
    levels = read_levels("binary", "")
    rubrics.publish(study, "", [Criterion(name="safe", kind="binary", levels=levels)])
    person.send(c1=4)
    assert Rating.objects.get().criterion.rubric.version == 1
    assert person.heading == "Item 1 of 2" and "Safe" in person.page
    assert sorted(person.rate_all(1)) == [0, 1]


def test_items_added_later_reach_a_rater_who_had_finished():
    study = make_study(items=2)
    person = Person(study)
    person.rate_all()
    add_items(study, 1)
    queue.refresh(study)
    assert person.rate_all() == [2]


def test_a_rating_costs_the_same_few_queries(django_assert_max_num_queries):
    person = Person(make_study(items=200)).look()
    person.send(c1=3)
    with django_assert_max_num_queries(12):
        person.send(c1=3)


@pytest.mark.parametrize("seed", range(3))
def test_the_running_counts_match_a_recount_after_any_history(seed):
    chance = random.Random(seed)
    study = make_study(items=12, repeat_percent=20)
    people = [Person(study).look() for _ in range(5)]
    for _ in range(90):
        person = chance.choice(people)
        turn = chance.randint(max(1, person.turn - 2), max(1, person.turn))
        match chance.choices(["rate", "skip", "look", "lapse", "leave"], [10, 2, 3, 1, 1])[0]:
            case "rate":
                person.send(turn=turn, c1=chance.randint(1, 5))
            case "skip":
                person.send(turn=turn, skip="other")
            case "look":
                person.look()
            case "lapse":
                let_leases_expire()
                next_item.release_expired()
            case "leave":
                members.leave_out(person.rater, chance.random() < 0.5)
    members.withdraw(people[0].rater)
    running = dict(Place.objects.values_list("item", "free"))
    queue.rebuild(study)
    assert running == dict(Place.objects.values_list("item", "free"))
