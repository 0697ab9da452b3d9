import pytest

from assay.errors import InputError
from packs.documentation.contexts import file_context, snippet_context

SNIPPETS = {
    "python": "import os\ndef scale(self, value, by=2):\n        \n        return value * by",
    "java": "    private static int scale(int value, int by) {\n        return value * by;\n    }",
    "go": "func (s *S) scale(value, by int) int {\n\treturn value * by\n}",
    "javascript": "  async scale(value, by) {\n    return value * by;\n  }",
    "typescript": "private scale(value: number, by = 2): number { return value * by; }",
}


@pytest.mark.parametrize("language", SNIPPETS)
@pytest.mark.parametrize("dress", ["{}", "```\n{}\n```", "\n\n{}\r\n"])
def test_a_bare_method_gives_its_language_and_parameters(language, dress):
    symbol = snippet_context(dress.format(SNIPPETS[language])).symbol
    assert (symbol.language, symbol.short_name, symbol.returns) == (language, "scale", True)
    assert [parameter.name for parameter in symbol.parameters] == ["value", "by"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("public Cache(int limit) { this.limit = limit; }", "Cache"),
        ("@Override\npublic void run(int limit){\n  if (limit > 0) go();\n", "run"),
        ("import java.util.List;\nstatic List<String> top(int limit) { return null; }", "top"),
    ],
)
def test_java_that_is_not_a_whole_file_is_still_java(code, name):
    symbol = snippet_context(code).symbol
    assert (symbol.language, symbol.name, symbol.parameters[0].name) == ("java", name, "limit")


def test_several_definitions_are_a_module_unless_one_is_named():
    code = "def a(x): ...\ndef b(y): ..."
    assert snippet_context(code).symbol.members == ("a", "b")
    assert snippet_context(code, name="b").symbol.parameters[0].name == "y"


def test_code_of_another_language_still_gives_its_names():
    context = snippet_context("SELECT user_id FROM orders")
    assert context.symbol.language == ""
    assert "user_id" in context.names


@pytest.fixture
def package(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").write_text(
        '"""Has only_in_docs."""\nraise SystemExit\nfar_name = 1'
    )
    (tmp_path / "shop/broken.py").write_text("def far_name(:")
    (tmp_path / "shop/cache.py").write_text(
        "class A:\n def get(s): ...\nclass B:\n def get(s): ...\n def _put(s): ..."
    )
    return tmp_path / "shop"


def test_a_file_knows_the_names_of_its_package_without_running_it(package):
    context = file_context(package / "cache.py", "shop.cache.A.get")
    assert "far_name" in context.project
    assert "only_in_docs" not in context.project


@pytest.mark.parametrize("name", ["_put", "B._put", "B#_put()", "cache.B._put"])
def test_a_symbol_is_found_however_it_is_spelled(package, name):
    assert file_context(package / "cache.py", name).symbol.name == "B._put"


@pytest.mark.parametrize(
    ("file", "name", "message"),
    [
        ("cache.py", "get", "Name one: A.get, B.get"),
        ("cache.py", "A.gte", "It has A.get"),
        ("gone.py", "get", "No such file"),
        ("broken.py", "far_name", "broken.py:1: The file does not parse"),
    ],
)
def test_a_symbol_that_cannot_be_found_says_why(package, file, name, message):
    with pytest.raises(InputError, match=message):
        file_context(package / file, name)
