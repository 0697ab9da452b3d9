"""A past fix's brief once it is mined: accepted, drafted by a model, and stored."""

import pytest
from django.urls import reverse

from assay_site import jobs
from assay_site.models import LogEntry
from packs import briefs, starters
from packs.loader import load_pack
from packs.models import PackArchive, SharedFile
from packs.store import named, record_validation, resolve
from packs.validation import Findings
from rounds.models import BriefJob
from rounds.providers.scripted import Say, in_order
from tests.forms import form_with
from tests.packs.making import RIGHT, WRONG, commit

FAIR = "Doubling is wrong\n\nIt gives back the number that it was given. LIMIT should be nine."
LEAK = f"{FAIR} See test_limit."


@pytest.fixture
def folder(tmp_path):
    """A pack whose tests need a name, LIMIT, that its brief lacks."""
    commit(repo := tmp_path / "repo", {"solution.py": WRONG, "big.txt": "x" * 9000})
    test = "import solution\ndef test_limit():\n    assert solution.LIMIT == 9\n"
    commit(repo, {"solution.py": f"{RIGHT}LIMIT = 3 * 3\n", "tests/test_new.py": test}, "Mend it")
    starters.write(starters.from_commit(starters.Wishes("fix", repo), "HEAD"), tmp_path / "s/fix")
    return tmp_path / "s/fix"


def test_the_command_accepts_in_the_folder_and_taking_the_line_out_undoes_it(assay, folder):
    manifest = (folder / "pack.toml").read_text()
    assert "`LIMIT`" in assay("accept", folder).out
    assert not briefs.open_flags(load_pack(folder))
    assert "no flag" in assay("accept", "fix").out
    (folder / "pack.toml").write_text(manifest)
    assert briefs.open_flags(resolve(folder).load())


def test_the_button_accepts_for_the_folder_too_until_that_changes(admin, viewer, folder):
    version = resolve(folder)
    accept = reverse("packs:accept", args=["fix", version.hash])
    assert all(text in admin.get("/packs/fix/").text for text in (accept, "LIMIT"))
    seen = viewer.get("/packs/fix/").text
    assert ("Flagged" in seen, accept in seen, "LIMIT" in seen) == (True, False, False)
    assert "accepted by admin" in admin.post(accept, follow=True).text
    assert LogEntry.objects.filter(actor="admin", action="accepted the brief of").count() == 1
    assert not briefs.open_flags(resolve(folder).load())
    (folder / "brief.md").write_text("Another brief")
    assert briefs.open_flags(resolve(folder).load())
    assert "has changed since" in admin.post(accept, follow=True).text


def test_a_draft_is_marked_graded_and_paid_for_once(assay, endpoint, folder, admin):
    endpoint.models["writer"] = in_order(Say(LEAK), Say(FAIR))
    before = {name: (folder / name).read_text() for name in ("brief.md", "pack.toml")}
    draft = ("draft-briefs", folder.parent, "--model", "openai:writer", "--json")
    assert [(p["written"], p["brief"]) for p in assay(*draft).json["packs"]] == [(True, "fair")]
    first, second = (asked.text for asked in endpoint.requests)
    assert ("LIMIT == 9" in first, "3 * 3" in first, "names hidden" in second) == (
        True,
        False,
        True,
    )
    pack = load_pack(folder)
    assert (FAIR in pack.brief, pack.summary) == (True, "Doubling is wrong")
    assert (folder / "original-brief.md").read_text() == before["brief.md"]
    assert "A model, openai:writer, wrote it" in admin.get(resolve(folder).get_absolute_url()).text
    assert assay(*draft).json["packs"] == []
    for name, text in before.items():  # As if it had been killed before it wrote anything.
        (folder / name).write_text(text)
    assert (assay(*draft).json["calls"], len(endpoint.requests)) == (0, 2)
    assert load_pack(folder) == pack


@pytest.mark.parametrize("said", [LEAK, f"{FAIR} assert solution.LIMIT == 9", "LIMIT = 3 * 3", ""])
def test_a_draft_that_gives_anything_away_is_not_used(assay, endpoint, folder, said):
    endpoint.models["writer"] = lambda _: Say(said)
    before = load_pack(folder)
    assert assay("draft-briefs", folder, "--model", "openai:writer").status == 1
    assert load_pack(folder) == before


def test_versions_keep_one_copy_of_the_files_that_they_have_in_common(db, folder):
    first = resolve(folder)
    files = SharedFile.objects.count()
    (folder / "hidden/tests/test_more.py").write_text("pass")
    second = resolve(folder)
    assert (files, SharedFile.objects.count()) == (4, 5)
    assert b"big.txt" not in bytes(PackArchive.objects.get(version=first).content)
    assert second.load().files == load_pack(folder).files


def test_a_brief_is_drafted_read_and_stored_in_the_browser(
    admin, endpoint, folder, background_jobs
):
    endpoint.models["writer"] = in_order(Say(FAIR))
    version, new = resolve(folder), "/packs/+briefs/new/?pack=fix"
    record_validation(version, Findings(True, True, ()).with_brief_of(version.load()), "none")
    assert new in admin.get("/packs/fix/").text
    assert "nobody" in form_with(admin.get(new), "Draft").press(model="nobody").text
    address = form_with(admin.get(new), "Draft").press(model="openai:writer", max_tokens=1).url
    jobs.wait(BriefJob.objects.all())
    form_with(admin.get(address), "Resume").press(max_tokens=100_000)
    jobs.wait(BriefJob.objects.all())
    first, stale = (form_with(admin.get(address), "Store the ticked drafts") for _ in range(2))
    assert named("fix") == version and "LIMIT should be nine" in admin.get(address).text
    first.press()
    assert "has changed since" in admin.get(stale.press().url).text
    page = admin.get("/packs/fix/").text
    assert all(words in page for words in ("Validated", "openai:writer, wrote it", "No flags"))
    assert new not in page and "Its brief is flagged" not in page
    assert ("No brief is left" in admin.get(new).text, len(endpoint.requests)) == (True, 1)
