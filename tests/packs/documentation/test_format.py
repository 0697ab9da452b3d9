import tomllib

import pytest

from packs.documentation.format import Source, read_corpus
from packs.pack import PackError


def read(text):
    return read_corpus(tomllib.loads(text))


def test_settings_are_read_as_people_type_them():
    typed = "[corpus]\nFolder = '.\\lib\\shop\\'\ninclude = '*.py'\naccept-license = 'GPL-3.0'"
    assert read(typed) == (Source("shop", "lib/shop", include=("*.py",), accept_licence="GPL-3.0"),)
    assert read("[[corpus]]\nrepo = 'git@example.com:me/shop.git'")[0].name == "shop"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "either folder or repo"),
        ("folder = 'a'\nrepo = 'b'", "either folder or repo"),
        ("folder = 'a'\nexclud = []", "Did you mean exclude"),
        ("folder = 3", "must be text in quotes"),
        ("folder = 'a'\ncommit = 'main'", "takes no commit"),
        ("folder = 'a'\nkinds = ['macro']", "macro is not a kind"),
        ("folder = 'a'\nname = '../b'", "name must be"),
        ("repo = 'a'\nsubfolder = 'b/../..'", "inside the repository"),
        ("repo = 'https://me:secret@example.com/a'", "user name or password"),
        ("folder = 'a/src'\n[[corpus]]\nfolder = 'b/src'", "2: another is also called src"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(table, message):
    with pytest.raises(PackError, match=message):
        read(f"[[corpus]]\n{table}")


def test_a_pack_must_list_some_code():
    with pytest.raises(PackError, match="lists no code"):
        read("name = 'a'")
