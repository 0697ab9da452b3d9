import subprocess

import pytest

MIT = """Permission is hereby granted, free of charge, to any person obtaining a copy
of this software, to deal in the Software without restriction."""


@pytest.fixture
def write(tmp_path):
    """`write({"a/b.py": "..."})` lays files out in the test's folder, and gives that folder."""

    def lay_out(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return tmp_path

    return lay_out


@pytest.fixture
def commit():
    """`commit(folder)` commits everything there, and gives the commit's SHA."""

    def commit_all(folder):
        git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "x", "--no-gpg-sign"]):
            subprocess.run([*git, *arguments], check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    return commit_all
