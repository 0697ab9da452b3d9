"""The first release stored `.env` and its like with a pack. Each version keeps its hash."""

import io
import json
import re
import zipfile
from typing import Any

from django.db import migrations

# These rules are copied, so that a later change to them cannot alter what this migration does.
KEY_FILE = re.compile(
    r"(.*\.env|\.env[._-].*|\.envrc|keys\.local(\..*)?|\.netrc|\.pypirc|\.git-credentials)~?", re.I
)
TEMPLATE = re.compile(r"(^|[._-])(example|sample|template|dist|defaults?)([._-]|$)", re.I)
TEST_DATA = re.compile(r"(fixture|hidden)/(.*/)?(tests?|specs?|__tests__|testdata)/")
NPM_TOKEN = re.compile(
    rb"""(?im)^.*(?:_authToken|_auth|_password|npmAuthToken|npmAuthIdent)["']?[ \t]*[=: ]"""
    rb"""[ \t"']*(?![ \t"'=]|\$\{)([^\s"']+).*\n?"""
)
URL_LOGIN = re.compile(rb"(?<=://)(?:[^/\s:@]*:)?(?!\$\{)([^/\s:@]+)@")


def changed_files(old: zipfile.ZipFile, is_committed: bool) -> dict[str, bytes | None]:
    changed: dict[str, bytes | None] = {}
    for path in old.namelist():
        name = path.rpartition("/")[2]
        if is_committed and TEST_DATA.match(path):
            continue
        if KEY_FILE.fullmatch(name) and not TEMPLATE.search(name):
            changed[path] = None
        elif name in (".npmrc", ".yarnrc", ".yarnrc.yml"):
            clean = URL_LOGIN.sub(b"", NPM_TOKEN.sub(b"", old.read(path)))
            changed |= {path: clean} if clean != old.read(path) else {}
    return changed


def take_keys_out(apps: Any, schema_editor: Any) -> None:
    archives = apps.get_model("packs", "PackArchive").objects
    for pk, known in list(archives.values_list("pk", "version__hash")):
        old = zipfile.ZipFile(io.BytesIO(archives.get(pk=pk).content))
        header = json.loads(old.comment)
        if not (changed := changed_files(old, is_committed=bool(header["origin"]))):
            continue
        named = [
            path if kept is None else f"the tokens in {path}" for path, kept in changed.items()
        ]
        header |= {"hash": known, "left_out": [path[:100] for path in named[:20]]}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as new:
            new.comment = json.dumps(header).encode()
            for entry in old.infolist():
                if (content := changed.get(entry.filename, old.read(entry))) is not None:
                    new.writestr(entry, content)
        archives.filter(pk=pk).update(content=buffer.getvalue())


class Migration(migrations.Migration):
    dependencies = [("packs", "0001_initial")]
    operations = [migrations.RunPython(take_keys_out, migrations.RunPython.noop)]
