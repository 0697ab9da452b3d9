import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from packs.models import Mining, StoredPack
from packs.store import named
from tests.forms import form_with
from tests.packs.making import RIGHT, WRONG, commit

START = "/packs/+repository/"
TEST = """\
import unittest
from shop import double

class Doubling(unittest.TestCase):
    def test_it(self):
        self.assertEqual(double(2), 4)
"""


@pytest.fixture
def repo(tmp_path, settings, own_home):
    settings.ASSAY_HOME = own_home
    commit(repo := tmp_path / "code/shop", {"shop.py": WRONG})
    commit(repo, {"shop.py": RIGHT, "test_shop.py": TEST}, "Make double double")
    commit(repo, {"README.md": "A shop."})
    return repo


def ask(admin, repo, **typed):
    form = form_with(admin.get(START), "Make the tasks")
    return form.press(**{"repo": str(repo), "command": "python -m unittest"} | typed)


@pytest.mark.slow
def test_a_history_becomes_stored_packs_that_are_ready_to_run(admin, repo, run_jobs, isolating):
    address = ask(admin, repo).url
    assert "<progress" in admin.get(address).text
    assert "are being made" in ask(admin, repo).text
    run_jobs()
    page = admin.get(address)
    assert "1 task is ready. The history holds no more." in page.text
    assert "It changes no test." in page.text
    stored = StoredPack.objects.get()
    assert stored.current.latest_validation().valid
    assert "Validated" in admin.get("/packs/").text
    assert not stored.current.validations.get().started, "The miner's proof is not run again."
    assert page.context["draft"] == f"/packs/+briefs/new/?pack={stored.name}"
    start = form_with(admin.get(page.context["run"]), "Start").values()
    assert (start["packs"], start["name"]) == ([stored.name], ["shop"])
    assert stored.current.load().fixture["shop.py"].text == WRONG
    assert "fixture/shop.py" not in admin.get(reverse("packs:edit", args=[stored.name])).text


@pytest.mark.slow
def test_one_commit_becomes_a_validated_pack(admin, repo, run_jobs, isolating):
    address = ask(admin, repo, source="commit", commit="HEAD~1", name="fix", brief="Twice.").url
    run_jobs()
    assert "/rounds/new/?pack=fix" in admin.get(address).text
    assert (named("fix").load().brief, named("fix").latest_validation().valid) == ("Twice.", True)


def test_a_commit_that_makes_no_task_says_why_and_can_be_changed(admin, repo, run_jobs, isolating):
    address = ask(admin, repo, source="commit", commit="HEAD").url
    run_jobs()
    assert "adds or changes no test" in admin.get(address).text
    again = admin.get(START, {"like": Mining.objects.get().pk}).context["form"]
    assert (again["repo"].value(), again["source"].value()) == (str(repo), "commit")


def test_it_can_be_stopped(admin, repo, run_jobs, isolating):
    form_with(admin.get(ask(admin, repo).url), "Stop").press()
    run_jobs()
    assert (Mining.objects.get().state, StoredPack.objects.count()) == ("interrupted", 0)


def test_a_wrong_folder_or_commit_is_named_before_any_work(admin, repo):
    for typed, cause in [
        ({"repo": "shop"}, "Give the whole path"),
        ({"repo": "https://example.com/shop.git"}, "Clone it"),
        ({"repo": repo / "nowhere"}, "There is no folder"),
        ({"repo": repo.parent}, "not a git working copy"),
        ({"repo": repo, "source": "commit", "commit": "--all"}, "has no commit"),
        ({"repo": repo, "source": "commit"}, "Say which commit"),
    ]:
        assert cause in ask(admin, **typed).text
    assert not Mining.objects.exists()


def test_a_shared_site_opens_only_the_folders_that_it_was_given(admin, repo, settings, isolating):
    settings.ASSAY_PUBLIC_URL = "https://assay.example.com"
    assert "ASSAY_REPOSITORIES" in ask(admin, repo).text
    for source in (str(repo), f"file://{repo}"):
        zipped_suite = {"archive": SimpleUploadedFile("a.zip", b"zip"), "repository": source}
        assert "ASSAY_REPOSITORIES" in admin.post(reverse("rounds:new-suite"), zipped_suite).text
    (allowed := repo / "inner").mkdir()
    (allowed / "link").symlink_to(repo)
    settings.ASSAY_REPOSITORIES = [str(allowed)]
    for path in (repo, allowed, allowed / "link", allowed / "..", repo / "nowhere"):
        assert "opens only what lies in" in ask(admin, path).text
    settings.ASSAY_REPOSITORIES = [str(repo.parent)]
    assert ask(admin, repo).status_code == 302
