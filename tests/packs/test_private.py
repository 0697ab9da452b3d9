"""Keys and git-ignored files are no part of a pack."""

from importlib import import_module

import pytest
from django.apps import apps

from packs.archive import to_zip
from packs.loader import load_pack, pack_of_upload
from packs.models import PackArchive, PackVersion, StoredPack
from packs.models.versions import _load
from packs.store import store
from packs.tree import tree_hash
from tests.packs.making import MANIFEST, WRONG, commit, git, pack_files, write_pack

KEY = "sk-very-secret"
KEYS = dict.fromkeys(
    [".env", "keys.local", "fixture/.env", "fixture/a/.env.production", "reference/prod.env"], KEY
)
IGNORED = {
    ".gitignore": "\ufeff*.pem\r\nnotes/\r\n",
    "fixture/.gitignore": "/local.json\n!public.pem",
}
IGNORED_FILES = dict.fromkeys(["fixture/a/id.pem", "notes/a", "fixture/local.json"], KEY)


def holds_key(pack):
    return [path for path, file in pack.files.items() if KEY.encode() in file.content]


def from_folder(folder, files):
    return load_pack(write_pack(folder, files))


def from_zip(folder, files):
    return pack_of_upload(to_zip(pack_files(files)))


@pytest.mark.parametrize("read", [from_folder, from_zip])
def test_keys_and_ignored_files_are_left_out_and_play_no_part_in_the_hash(tmp_path, read):
    harmless = IGNORED | {"fixture/.env.example": "KEY=", "fixture/public.pem": "x"}
    pack = read(tmp_path, harmless | KEYS | IGNORED_FILES)
    assert pack.hash == tree_hash(pack_files(harmless))
    assert all(path in pack.omissions for path in [*KEYS, "id.pem", "notes/", "local.json"])


@pytest.mark.parametrize("read", [from_folder, from_zip])
def test_a_file_that_the_task_needs_can_be_kept(tmp_path, read):
    manifest = f'keep = ["fixture/.env", "notes/a"]\n{MANIFEST}'
    pack = read(tmp_path, {"pack.toml": manifest} | KEYS | IGNORED | IGNORED_FILES)
    assert sorted(holds_key(pack)) == ["fixture/.env", "notes/a"]


def test_an_npmrc_loses_only_its_tokens(tmp_path):
    kept = "save-exact=true\n//b.test/:_authToken=${NPM_TOKEN}\n"
    npmrc = f"//a.test/:_authToken={KEY}\n_auth = {KEY}\n{kept}registry=https://me:{KEY}@a.test/"
    pack = from_folder(tmp_path, {"fixture/.npmrc": npmrc})
    assert pack.fixture[".npmrc"].text == f"{kept}registry=https://a.test/"


def test_the_rules_of_the_repository_around_a_pack_count_but_not_for_tracked_files(tmp_path):
    commit(tmp_path, {".gitignore": "*.log\nsecrets/\n", "tasks/a/fixture/tracked.log": "x"})
    pack = from_folder(tmp_path / "tasks/a", {"fixture/b/run.log": KEY, "secrets/key": KEY})
    assert (holds_key(pack), sorted(pack.fixture)) == ([], ["solution.py", "tracked.log"])


@pytest.mark.parametrize("rule", ["tasks/", "*", "tasks/*/*", "check.py\nreference/\nfixture"])
@pytest.mark.parametrize("place", [".gitignore", "tasks/a/.gitignore"])
def test_a_pack_that_git_ignores_to_keep_it_private_is_whole(tmp_path, rule, place):
    git(tmp_path, "init", "-q")
    files = {"reference/solution.py": "", "fixture/.gitignore": "id.pem", "fixture/id.pem": KEY}
    folder = write_pack(tmp_path / "tasks/a", files)
    (tmp_path / place).write_text(rule)
    assert load_pack(folder).left_out == ("fixture/id.pem",)


def test_a_committed_env_file_is_left_out_unless_it_is_test_data(tmp_path):
    files = {"solution.py": WRONG, ".env": KEY, "tests/.env": "A=1", ".gitignore": "*.py"}
    sha = commit(tmp_path / "repo", files)
    manifest = f'{MANIFEST}[fixture]\nrepo = "../repo"\ncommit = "{sha}"'
    pack = from_folder(tmp_path / "pack", {"pack.toml": manifest, "fixture/solution.py": None})
    assert sorted(pack.fixture) == [".gitignore", "solution.py", "tests/.env"]
    assert pack_of_upload(to_zip(pack.files)) == pack


@pytest.mark.parametrize(
    "line",
    [
        f"OPENAI_API_KEY={KEY}",
        f'export DB_PASSWORD = "{KEY}"',
        "STRIPE=sk_live_made_up_0123456789",
        "DATABASE_URL=postgres://me:pw@db/shop",
    ],
)
def test_a_key_among_the_tests_is_left_out_too(tmp_path, line):
    sha = commit(tmp_path / "repo", {"solution.py": WRONG, "tests/.env": f"A=1\n{line}\n"})
    manifest = f'{MANIFEST}[fixture]\nrepo = "../repo"\ncommit = "{sha}"'
    pack = from_folder(tmp_path / "pack", {"pack.toml": manifest, "fixture/solution.py": None})
    assert (list(pack.fixture), pack.left_out) == (["solution.py"], ("fixture/tests/.env",))


def test_the_command_says_what_it_left_out(assay, tmp_path):
    ran = assay("validate", write_pack(tmp_path / "pack", {"fixture/.env": KEY}))
    assert "Left out of sample: fixture/.env." in ran.err


def stored_by_the_first_release(files):
    pack = StoredPack.objects.create(name="sample")
    pack.current = PackVersion.objects.create(pack=pack, hash=tree_hash(files), version="1")
    pack.save()
    PackArchive.objects.create(version=pack.current, content=to_zip(files, origin=None))
    _load.cache_clear()
    return pack.current


def test_a_stored_version_loses_its_keys_and_keeps_its_hash(admin, viewer):
    npmrc = {"fixture/.npmrc": f"a=1\n_authToken={KEY}\n"}
    version = stored_by_the_first_release(pack_files(KEYS | npmrc))
    import_module("packs.migrations.0002_take_keys_out_of_packs").take_keys_out(apps, None)
    pack = version.load()
    assert dict(pack.files) == pack_files({"fixture/.npmrc": "a=1\n"})
    assert pack.hash == version.hash
    assert store(pack) == version
    assert "fixture/.env" in admin.get(version.get_absolute_url()).text
    assert admin.get("/packs/sample/edit/").context["form"].initial["base"] == version.hash


def test_an_ignored_file_in_a_stored_fixture_is_withheld_until_it_proves_tracked(db, tmp_path):
    files = {"fixture/.gitignore": "*.log", "fixture/a.log": KEY}
    version = stored_by_the_first_release(pack_files(files))
    assert (holds_key(version.load()), version.load().hash) == ([], version.hash)
    commit(write_pack(tmp_path, files), {})
    assert store(load_pack(tmp_path)) == version
    assert "a.log" in version.load().fixture
