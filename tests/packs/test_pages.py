import html
import io

import pytest
from django.urls import reverse

from assay import taxonomy
from assay_site.models import LogEntry
from packs.hidden_checks.results import read_outcome, read_verdict, right_shape
from packs.loader import pack_of_upload
from packs.models import PackVersion, StoredPack
from packs.pack import PackError
from packs.store import resolve, store
from tests.browser import accessibility_faults
from tests.forms import form_with
from tests.packs.making import CHECK, MANIFEST, RIGHT, make_pack, pack_files
from tests.packs.test_command_checks import command_pack
from tests.packs.test_format import zipped

EDIT = "/packs/sample/edit/"


@pytest.fixture
def version(db):
    manifest = f"# A comment to keep\n{MANIFEST}"
    return store(make_pack({"pack.toml": manifest, "reference/solution.py": RIGHT}))


def url(name, version):
    return reverse(f"packs:{name}", args=[version.name, version.hash])


def form_data(admin, **changed):
    """The edit form as a browser sends it back."""
    form = admin.get(EDIT).context["form"]
    return {field.name: str(field.value() or "").replace("\n", "\r\n") for field in form} | changed


def logged():
    return list(LogEntry.objects.filter(actor="admin").values_list("action", flat=True))


def test_an_upload_is_stored_and_downloads_as_the_same_version(admin):
    upload = io.BytesIO(zipped(pack_files(), "sample/"))
    assert admin.post(reverse("packs:upload"), {"archive": upload}).url == "/packs/sample/"
    version = PackVersion.objects.get()
    assert pack_of_upload(admin.get(url("download", version)).content).hash == version.hash
    assert logged() == ["stored"]


def test_a_bad_upload_says_why_and_stores_nothing(admin):
    upload = io.BytesIO(zipped(pack_files({"../out": "x"})))
    assert "leads outside" in admin.post(reverse("packs:upload"), {"archive": upload}).text
    assert not StoredPack.objects.exists()


def refusal(admin, changed):
    upload = io.BytesIO(zipped(pack_files(changed)))
    page = admin.post(reverse("packs:upload"), {"archive": upload})
    return list(page.context["form"].errors["archive"])


def test_a_refused_upload_lists_all_its_faults(admin):
    manifest = MANIFEST.replace("= 4", "= 0").replace("= 60", '= "60"').replace("version", "verson")
    broken = {"brief.md": None, "fixture/solution.py": None, "check.py": "if:", "outcome.py": "("}
    faults = refusal(admin, broken | {"pack.toml": f"keep = 5\n{manifest}[check]\nseconds = 0"})
    files = ["brief.md is missing", "fixture/ is missing", "check.py, line 1", "outcome.py, line 1"]
    settings = ["verson is not", "version is missing", "keep is", "max_turns is", "wall_seconds is"]
    expected = [*files, *settings, ": seconds is"]
    assert [sum(words in fault for fault in faults) for words in expected] == [1] * len(faults)

    faults = refusal(admin, broken | {"pack.toml": "name ="})
    assert "not valid TOML" in faults[0]
    assert all(words in fault for words, fault in zip(files, faults[1:], strict=True))
    assert len(refusal(admin, {f"../{number}": "x" for number in range(3)})) == 3


def test_a_refused_dataset_pack_lists_each_grader_and_prompt(admin):
    graders = '[[grader]]\ntype = "exakt"\n[[grader]]\ntype = "exact"\nexpected = "nil"\n'
    files = {"pack.toml": f'name = "d"\nversion = 1\nkind = "dataset"\n{graders}', "brief.md": None}
    files |= {"cases.csv": "q,a\n1,2\n", "prompts/a.md": "{{one}}", "prompts/b.md": "{{two}}"}
    pairs = zip(["exakt", "nil", "one", "two"], refusal(admin, files), strict=True)
    assert all(word in fault for word, fault in pairs)


def test_a_pack_from_the_template_has_its_fixture_and_reference_edited(admin):
    page = admin.post(reverse("packs:new-code"), {"name": "My task"}, follow=True)
    names = {field.label: field.name for field in page.context["form"]}
    typed = {
        names["fixture/solution.py"]: "start = 1\r\n",
        names["reference/solution.py"]: "start = 2\r\n",
        f"delete_{names['outcome.py']}": "on",
        "new_path": "fixture/notes.txt",
        "new_text": "Mind the gap.",
        "summary": "Mine.",
    }
    form_with(page, "Save and validate").press("Save and validate", **typed)
    pack = (version := resolve("my-task")).load()
    assert {path: file.text for path, file in pack.fixture.items()} == {
        "solution.py": "start = 1\n",
        "notes.txt": "Mind the gap.",
    }
    assert (pack.reference["solution.py"].text, pack.summary) == ("start = 2\n", "Mine.")
    assert "outcome.py" not in pack.files
    assert version.validations.count() == 1
    assert "already a pack" in admin.post(reverse("packs:new-code"), {"name": "my-task"}).text


@pytest.mark.parametrize(
    ("path", "cause"),
    [("../x", "leads outside"), ("check.py", "exists already"), ("", "Give the new file a path")],
)
def test_a_new_file_needs_a_free_path_inside_the_pack(admin, version, path, cause):
    assert cause in admin.post(EDIT, form_data(admin, new_path=path, new_text="x")).text
    assert resolve("sample") == version


def test_a_check_that_prints_the_wrong_thing_is_shown_the_right_shape(admin, run_jobs, isolating):
    version = store(make_pack({"check.py": "print('PASS')"}))
    admin.post(url("validate", version))
    run_jobs()
    shown = html.unescape(admin.get(version.get_absolute_url()).text)
    assert "not a JSON object: 'PASS'" in shown
    example = shown.partition("last line is like:\n")[2].partition("\n")[0]
    assert read_verdict(example).total == 2
    assert read_outcome(right_shape("outcome.py").splitlines()[-1]).rows[0].wrong


def test_each_save_is_a_new_version_that_can_be_compared_and_undone(admin, version):
    admin.post(EDIT, form_data(admin))
    assert resolve("sample") == version
    admin.post(EDIT, form_data(admin, brief="Twice.", max_turns=9, file_0=f"# new\r\n{CHECK}"))
    pack = resolve("sample").load()
    assert (pack.version, pack.brief, pack.budget.max_turns) == ("2", "Twice.", 9)
    assert pack.files["check.py"].text == f"# new\n{CHECK}"
    assert pack.files["pack.toml"].text.startswith("# A comment to keep")
    page = admin.get("/packs/sample/compare/").text
    assert "3 files changed" in page
    assert "+max_turns = 9" in page
    admin.post(url("use", version))
    assert resolve("sample") == version
    assert logged() == ["stored", "went back to"]


def test_a_command_check_can_be_edited(admin):
    store(command_pack())
    admin.post(EDIT, form_data(admin, command="pytest -x", expected="a\r\nb\r\n", file_0="pass"))
    pack = resolve("sample").load()
    assert (pack.check.command, pack.check.expected) == ("pytest -x", ("a", "b"))
    assert pack.hidden["test_it.py"].text == "pass"


def test_a_broken_edit_is_refused_and_keeps_what_was_typed(admin, version):
    page = admin.post(EDIT, form_data(admin, brief="My new brief", file_0="if:")).text
    assert "check.py, line 1" in page
    assert "My new brief" in page
    assert PackVersion.objects.count() == 1


def test_an_edit_does_not_silently_replace_another(admin, version):
    save = "Save and validate"
    mine = form_with(admin.get(EDIT), save)
    admin.post(EDIT, form_data(admin, brief="Theirs", max_turns=7))
    refused = mine.press(save, brief="Mine")
    assert "brief.md is now “Theirs”" in refused.text
    assert resolve("sample").load().brief == "Theirs"
    form_with(refused, save).press(save)
    pack = resolve("sample").load()
    assert (pack.brief, pack.budget.max_turns) == ("Mine", 7)


def test_only_admins_see_a_check_or_change_a_pack(admin, maintainer, version, run_jobs, isolating):
    admin.post(url("validate", version))
    run_jobs()
    pages = [version.get_absolute_url(), url("files", version), "/packs/sample/versions/"]
    assert all(
        secret in "".join(admin.get(p).text for p in pages) for secret in ("not 42", "check.py")
    )
    seen = "".join(maintainer.get(page).text for page in pages)
    assert "The reference solution passes" in seen
    assert not any(secret in seen for secret in ("not 42", "check.py", "reference/"))
    assert maintainer.get(url("files", version), {"path": "check.py"}).status_code == 404
    assert maintainer.get(url("files", version), {"path": "fixture/solution.py"}).status_code == 200
    for page in (EDIT, "/packs/sample/compare/", url("download", version), "/packs/+upload/"):
        assert maintainer.get(page).status_code == 403
    for page in (EDIT, "/packs/sample/retire/", url("use", version), "/packs/+builtin/"):
        assert maintainer.post(page).status_code == 403


def test_a_retired_pack_starts_nothing_until_it_is_brought_back(admin, version):
    admin.post("/packs/sample/retire/")
    admin.post("/packs/sample/retire/")
    with pytest.raises(PackError, match="is retired"):
        resolve("sample")
    assert "/packs/sample/" not in admin.get("/packs/").text
    assert "/packs/sample/" in admin.get("/packs/?retired=1").text
    admin.post("/packs/sample/restore/")
    assert resolve("sample") == version
    assert logged() == ["retired", "brought back"]


def test_a_packs_page_warns_how_its_shape_fails_and_keeps_markup_as_text(viewer):
    manifest = MANIFEST.replace("[task]", '[task]\nshape = "judge.model"\nsummary = "<i>s</i>"')
    store(make_pack({"pack.toml": manifest, "brief.md": "<script>b</script>"}))
    response = viewer.get("/packs/sample/")
    assert response.context["shape"] == taxonomy.get("judge.model")
    assert taxonomy.get("judge.model").fails_as[:20] in response.text
    assert "<i>s" not in response.text
    assert "<script>b" not in response.text


def test_the_list_costs_the_same_however_many_packs_there_are(
    viewer, django_assert_max_num_queries
):
    for number in range(30):
        store(make_pack({"pack.toml": MANIFEST.replace("sample", f"pack-{number:02}")}))
    with django_assert_max_num_queries(6):
        assert len(viewer.get("/packs/").context["page"]) == 25
    assert len(viewer.get("/packs/?q=pack-1").context["page"]) == 10


def test_an_admin_adds_validates_and_edits_a_pack_in_the_browser(page, isolating):
    page.goto("/packs/")
    page.get_by_role("button", name="Add the built-in packs").click()
    page.get_by_role("link", name="split-the-bill").click()
    page.get_by_role("button", name="Validate").click()
    page.get_by_text("The reference solution passes").wait_for()
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Turns").fill("5")
    page.get_by_role("button", name="Save as a new version").click()
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("link", name="What changed").click()
    assert "1 file changed" in page.inner_text("main")
