from datetime import timedelta

import pytest
from django.utils import timezone

from calibration.alerts.delivery import RETRY_AFTER, retry_due
from calibration.alerts.messages import plain
from calibration.models import Alert, Delivery, Destination, Monitor
from tests.forms import form_with


def retry(run_jobs):
    Delivery.objects.exclude(retry_at=None).update(retry_at=timezone.now() - timedelta(seconds=1))
    retry_due()
    retry_due()
    run_jobs()


def test_an_incident_is_delivered_once_with_its_cause_and_a_link(sender, webhook, run_jobs):
    for _ in range(3):
        sender.send(subject=-1)
        run_jobs()
    (message,) = webhook.received
    assert message["title"] == "Assay, replies: The subject model moved"
    assert message["message"].endswith(Alert.objects.get().get_absolute_url())


def test_a_failed_delivery_shows_and_is_tried_again(sender, webhook, run_jobs, viewer):
    webhook.status = 500
    sender.send(subject=-1)
    run_jobs()
    page = viewer.get(Alert.objects.get().get_absolute_url()).text
    assert "Not delivered" in page
    assert "error=500" in page
    assert "secret-path" not in page
    retry_due()
    run_jobs()
    assert len(webhook.received) == 1
    webhook.status = 200
    retry(run_jobs)
    retry(run_jobs)
    assert (len(webhook.received), Delivery.objects.get().state) == (2, "done")


def test_retries_end_but_a_person_can_try_again(sender, webhook, run_jobs, maintainer):
    webhook.status = 500
    sender.send(subject=-1)
    for _ in range(len(RETRY_AFTER) + 3):
        retry(run_jobs)
    assert len(webhook.received) == len(RETRY_AFTER) + 1
    webhook.status = 200
    maintainer.post(f"/alerts/{Alert.objects.get().pk}/resend/")
    run_jobs()
    assert Delivery.objects.get().state == "done"


@pytest.mark.parametrize(("status", "words"), [(200, "Delivered"), (500, "Not delivered")])
def test_an_alert_names_a_removed_destination(sender, webhook, run_jobs, admin, status, words):
    webhook.status, name = status, Destination.objects.get().name
    sender.send(subject=-1)
    run_jobs()
    question = form_with(admin.get("/alerts/destinations/"), "Remove").press("Remove")
    form_with(question, "Remove").press()
    retry(run_jobs)
    page = admin.get(Alert.objects.get().get_absolute_url()).text
    assert f"{name} (since removed)" in page and words in page
    assert "sent nowhere" not in page and "Try again" not in page
    assert (len(webhook.received), Destination.objects.count()) == (1, 0)


def test_a_destination_for_other_monitors_hears_nothing(sender, webhook, admin):
    other = Monitor.objects.create(name="other", kind="sent")
    admin.post(
        "/alerts/destinations/", {"name": "theirs", "url": webhook.url, "monitors": [other.pk]}
    )
    sender.send(subject=-1)
    assert Destination.objects.count() == 2
    assert Delivery.objects.get().destination.name == "hook"


def test_the_test_button_sends_and_shows_the_result(webhook, maintainer, run_jobs):
    maintainer.post(f"/alerts/destinations/{webhook.destination.pk}/test/")
    run_jobs()
    page = maintainer.get("/alerts/destinations/").text
    assert webhook.received[0]["title"] == "Assay: a test"
    assert "Delivered" in page
    assert "secret-path" not in page


def test_only_an_admin_adds_a_destination_and_only_a_real_address(admin, maintainer):
    form = {"name": "x", "url": "not an address"}
    assert maintainer.post("/alerts/destinations/", form).status_code == 403
    assert "not one address that Apprise knows" in admin.post("/alerts/destinations/", form).text


def test_users_text_cannot_become_a_mention_or_markup(sender, webhook, run_jobs):
    hostile = "<!channel> @everyone *bold* _it_ `x` [a](http://evil.example) <b>&amp;\n# big"
    sender.send(stamps={"model": "plain"})
    sender.send(subject=-1, stamps={"model": hostile})
    run_jobs()
    line = next(line for line in webhook.received[0]["message"].splitlines() if "channel" in line)
    assert "big" in line
    assert not any(markup in line for markup in (*"<>@*_`&#", "](", "://"))


@pytest.mark.parametrize(
    "text", ["pass_rate fell by 3.0 [1.2, 4.8], n = 50", "openai:gpt-5.4 at 09:30"]
)
def test_ordinary_text_is_left_as_it_is(text):
    assert plain(text) == text
