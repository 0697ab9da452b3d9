"""The user's registry settings: setup may use them, and must leave no credential of theirs."""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from packs.private import NPM_SETTINGS, NPM_TOKEN, URL_LOGIN, without_tokens

SETTINGS = re.compile(
    r"(PIP|UV|NPM_CONFIG|YARN|COREPACK|CARGO_REGISTRIES|CARGO_HTTP)_.*|(HTTPS?|NO|ALL)_PROXY"
    r"|GO(NO)?(PROXY|PRIVATE|SUMDB)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO",
    re.IGNORECASE,
)
NAMES_A_FILE = re.compile(r"CERT|CA_?(BUNDLE|INFO|FILE)|FIND_LINKS|CONSTRAINT|CONFIG_FILE", re.I)
NAMES_A_SECRET = re.compile(r"(TOKEN|PASSWORD|_AUTH|AUTH_IDENT)$", re.IGNORECASE)
MAVEN_PASSWORD = re.compile(rb"<password>\s*([^<\s]+)")
SYSTEM_SETTINGS = ("/etc/pip.conf", "/etc/npmrc")
USER_SETTINGS = (".config/pip/pip.conf", ".pip/pip.conf", ".npmrc", ".m2/settings.xml")
#: A shorter one would also be found, and spoilt, in code that has nothing to do with it.
SHORTEST_SECRET = 8
LARGEST_SEARCHED = 16 * 2**20


@dataclass(frozen=True)
class Registries:
    env: dict[str, str]
    readable: list[Path]
    secrets: frozenset[bytes]

    def hidden_in(self, content: bytes) -> bytes:
        """Its length is kept, which a binary file may rely on."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            content = content.replace(secret, b"*" * len(secret))
        return content

    def clear_from(self, folder: Path) -> None:
        """Take the credentials out of every file below `folder`, where model-written code reads."""
        for place, _, names in os.walk(folder):
            for path in (Path(place, name) for name in names):
                is_settings = path.name in NPM_SETTINGS
                if not (is_settings or self.secrets) or path.is_symlink() or not path.is_file():
                    continue
                if path.stat().st_size <= LARGEST_SEARCHED:
                    old = path.read_bytes()
                    if (new := self.hidden_in(without_tokens(old) if is_settings else old)) != old:
                        path.write_bytes(new)


def lend_settings(home: Path) -> Registries:
    """Copy the user's settings files into `home`. No model-written code runs during setup."""
    env = {name: value for name, value in os.environ.items() if SETTINGS.fullmatch(name)}
    env = {name: value for name, value in env.items() if "CACHE" not in name.upper()}
    named = (value for name, value in env.items() if NAMES_A_FILE.search(name))
    paths = [Path(path) for value in (*named, *SYSTEM_SETTINGS) for path in value.split()]
    readable = [path for path in paths if path.is_absolute() and os.access(path, os.R_OK)]
    texts = [os.fsencode(value) for value in env.values()]
    texts += [path.read_bytes() for path in readable if path.is_file()]
    for name in USER_SETTINGS:
        if os.access(source := Path.home() / name, os.R_OK):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            texts.append(source.read_bytes())
            (home / name).write_bytes(texts[-1])
    secrets = {os.fsencode(value) for name, value in env.items() if NAMES_A_SECRET.search(name)}
    secrets |= set(_secrets_in(texts))
    return Registries(env, readable, frozenset(s for s in secrets if len(s) >= SHORTEST_SECRET))


def _secrets_in(texts: Iterable[bytes]) -> Iterator[bytes]:
    for text in texts:
        yield from (*NPM_TOKEN.findall(text), *MAVEN_PASSWORD.findall(text))
        for login in URL_LOGIN.finditer(text):
            pair = unquote_to_bytes(login[0][:-1])
            yield from (login[0][:-1], login[1], unquote_to_bytes(login[1]), base64.b64encode(pair))
