"""A destination's address is a password: no copy of the database gives it away."""

import zipfile

from assay_site import backups, crypto, home
from calibration.doctor import examine
from calibration.models import Delivery, Destination

PAGE = "/alerts/destinations/"
ANOTHER_KEY = "the secret key of another site, which is long enough to be one"


def send_test(client, destination, run_jobs):
    client.post(f"{PAGE}{destination.pk}/test/")
    run_jobs()
    return Delivery.objects.latest("pk")


def test_an_address_is_in_neither_the_database_nor_a_backup(transactional_db, admin, tmp_path):
    url = "mailtos://ops:hunter2@example.test?to=team@example.test"
    admin.post(PAGE, {"name": "mail", "url": url})
    assert Destination.objects.get().url == url
    assert "hunter2" not in str(list(Destination.objects.values()))
    backups.write(tmp_path / "site.zip", lambda done, total: None)
    with zipfile.ZipFile(tmp_path / "site.zip") as backup:
        everything = b"".join(map(backup.read, backup.namelist()))
    assert b'"mail"' in everything and b"hunter2" not in everything


def test_under_another_key_it_is_asked_for_again(webhook, admin, run_jobs, settings, tmp_path):
    settings.SECRET_KEY, settings.ASSAY_HOME = ANOTHER_KEY, tmp_path
    admin.force_login(admin.user)
    assert "another secret key" in send_test(admin, webhook.destination, run_jobs).error
    assert "No alert can reach 1 of" in admin.get(PAGE).text
    assert "hook" in next(examine()).found

    address = f"{PAGE}{webhook.destination.pk}/address/"
    assert "not one address" in admin.post(address, {"url": "nonsense"}, follow=True).text
    admin.post(address, {"url": webhook.url})
    assert send_test(admin, webhook.destination, run_jobs).state == "done"
    assert (len(webhook.received), list(examine())) == (1, [])


def test_setting_a_key_keeps_what_the_generated_one_encrypted(settings, tmp_path):
    settings.ASSAY_HOME, settings.SECRET_KEY = tmp_path, home.secret_key(tmp_path)
    stored = crypto.encrypt("hunter2")
    settings.SECRET_KEY = ANOTHER_KEY
    assert crypto.decrypt(stored) == "hunter2"
