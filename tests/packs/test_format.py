import io
import os
import zipfile

import pytest

from packs.loader import load_pack, pack_of_upload
from packs.pack import Budget, Origin, Pack, PackError
from packs.tree import File
from tests.packs.making import MANIFEST, RIGHT, WRONG, commit, make_pack, pack_files, write_pack


def test_a_pack_is_known_by_its_content_alone(tmp_path):
    first = load_pack(write_pack(tmp_path / "first"))
    second = write_pack(tmp_path / "second", {"__pycache__/check.pyc": "x", ".DS_Store": "x"})
    os.utime(second / "check.py", (0, 0))
    assert load_pack(second).hash == first.hash == Pack.from_bytes(first.to_bytes()).hash
    assert (first.name, first.version, first.budget) == ("sample", "1", Budget(4, 1000, 60))


@pytest.mark.parametrize("path", ["brief.md", "check.py", "fixture/solution.py", "fixture/new"])
def test_any_changed_file_makes_another_version(path):
    assert make_pack({path: "# changed"}).hash != make_pack().hash


def test_a_pack_saved_on_windows_or_with_settings_of_its_own_loads():
    text = MANIFEST.replace("solution.py", ".\\\\solution.py") + '[author]\nteam = "x"\n'
    pack = make_pack({"pack.toml": File(("\ufeff" + text.replace("\n", "\r\n")).encode())})
    assert (pack.entrypoint, pack.budget) == ("solution.py", make_pack().budget)


def edited(old, new):
    assert old in MANIFEST
    return {"pack.toml": MANIFEST.replace(old, new)}


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"pack.toml": None}, "pack.toml is missing"),
        ({"pack.toml": "name = "}, "pack.toml is not valid TOML"),
        ({"pack.toml": File(MANIFEST.encode("utf-16"))}, "pack.toml is not UTF-8"),
        (edited('"sample"', '"../up"'), "pack.toml: name is '../up'"),
        (edited("version = 1", ""), "pack.toml: version is missing"),
        (edited("version = 1", "version = 1\nformat = 2"), "needs a newer Assay"),
        (edited("version = 1", 'version = 1\nkind = "poem"'), "kind is 'poem'"),
        (edited("version = 1", 'version = 1\nshape = "zzz"'), "pack.toml: .*zzz"),
        (edited("max_turns = 4", "max_turns = 0"), "max_turns is 0, but must be at least 1"),
        (edited("max_turns = 4", 'max_turns = "4"'), "max_turns .* without quotes"),
        (edited("max_turns = 4", "max_turns = true"), "max_turns is True"),
        (edited("max_turns = 4", "max_turns = 1.5"), "a whole number"),
        (edited("max_turns", "max_turn"), "Did you mean max_turns"),
        (edited("= 60", "= nan"), "wall_seconds is nan"),
        (edited("max_tokens = 1000", ""), r"max_tokens is missing.*under \[budget\]"),
        (edited("solution.py", "../check.py"), "fixture/ has no such file"),
        (edited("[task]", '[task]\ntools = ["web"]'), "drawn from search, edit, run"),
        (edited("[task]", '[check]\ncommand = "true"\n[task]'), "Keep one"),
        ({"brief.md": None}, "brief.md is missing"),
        ({"brief.md": " \n"}, "brief.md is empty"),
        ({"check.py": None}, "check.py is missing"),
        ({"check.py": "\nif:"}, "check.py, line 2"),
        ({"outcome.py": "("}, "outcome.py, line 1"),
        ({"fixture/solution.py": None}, "fixture/ is missing or empty"),
        ({"fixture/peek": File(b"../check.py", "link")}, "fixture/peek is a link"),
        ({"data": File(b"/elsewhere", "link")}, "data is a link"),
    ],
)
def test_a_broken_pack_is_refused_with_its_file_and_cause(tmp_path, changed, said):
    with pytest.raises(PackError, match=said) as refusal:
        load_pack(write_pack(tmp_path, changed))
    assert str(tmp_path) in str(refusal.value)


def from_repository(folder, repo, sha, more=""):
    manifest = f'{MANIFEST}[fixture]\nrepo = "{repo}"\ncommit = "{sha}"\n{more}'
    return load_pack(write_pack(folder, {"pack.toml": manifest, "fixture/solution.py": None}))


def test_a_git_fixture_is_the_pinned_commit_without_history_or_packs(tmp_path):
    files = {"solution.py": WRONG, ".gitattributes": "kept export-ignore", "kept": "", "big/a": ""}
    files |= {f"packs/own/{path}": file for path, file in pack_files().items()}
    sha = commit(repo := tmp_path / "repo", files | {"run": File(b"", "executable")})
    commit(repo, {"solution.py": RIGHT})
    pack = from_repository(tmp_path / "pack", "../repo", sha[:10], 'exclude = ["big/"]')
    assert sorted(pack.fixture) == [".gitattributes", "kept", "run", "solution.py"]
    assert (pack.fixture["solution.py"].text, pack.fixture["run"].mode) == (WRONG, "executable")
    assert Pack.from_bytes(pack.to_bytes()).origin == Origin(str(repo), sha)
    assert "big/a" in from_repository(tmp_path / "cloned", repo.as_uri(), sha).fixture


@pytest.mark.parametrize(("sha", "said"), [("main", "can move"), ("abcdef123", "has no commit")])
def test_a_git_fixture_needs_a_commit_that_exists(tmp_path, sha, said):
    commit(repo := tmp_path / "repo", {"solution.py": WRONG})
    with pytest.raises(PackError, match=said):
        from_repository(tmp_path / "pack", repo, sha)


def zipped(files, prefix="", method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for path, file in files.items():
            archive.writestr(prefix + path, file.content)
    return buffer.getvalue()


@pytest.mark.parametrize("prefix", ["", "./", "sample/", "work\\sample\\"])
def test_a_zip_may_wrap_the_pack_in_folders(prefix):
    files = {prefix + path: file for path, file in pack_files().items()}
    assert pack_of_upload(zipped(files | {"__MACOSX/._x": File(b"")})) == make_pack()


@pytest.mark.parametrize("path", ["../out", "/out", "a/../../out", "..\\out", "C:\\out"])
def test_a_zip_that_escapes_its_folder_is_refused(path):
    with pytest.raises(PackError, match="leads outside"):
        pack_of_upload(zipped(pack_files({path: "x"})))


def test_a_zip_is_judged_by_its_index_before_it_is_unpacked():
    data = bytearray(zipped(pack_files()))
    size_field = data.index(b"PK\x01\x02") + 24
    data[size_field : size_field + 4] = (2**30).to_bytes(4, "little")
    with pytest.raises(PackError, match="256 MB"):
        pack_of_upload(bytes(data))
    data[size_field : size_field + 4] = (1).to_bytes(4, "little")
    with pytest.raises(PackError, match="not a readable zip"):
        pack_of_upload(bytes(data))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"not a zip", "not a readable zip"),
        (zipped({}), "pack.toml is missing"),
        (zipped(pack_files(), method=zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped(pack_files({"brief.md/inner": "x"})), "lies inside brief.md"),
    ],
    ids=["text", "empty", "bzip2", "file as folder"],
)
def test_a_bad_zip_is_refused(data, said):
    with pytest.raises(PackError, match=said):
        pack_of_upload(data)


def test_an_upload_never_opens_a_repository_on_the_server(tmp_path):
    sha = commit(tmp_path, {"solution.py": WRONG})
    manifest = f'{MANIFEST}[fixture]\nrepo = "{tmp_path}"\ncommit = "{sha}"'
    with pytest.raises(PackError, match="fixture/ is missing"):
        pack_of_upload(zipped(pack_files({"pack.toml": manifest, "fixture/solution.py": None})))
