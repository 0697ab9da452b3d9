"""When fixtures that differ may use one set-up: it must hold nothing made from their code."""

import re

from assay.hashes import digest
from packs import projects
from packs.pack import Pack, PackError
from packs.tree import tree_hash

READ_BY_SETUP = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|[^/]*(requirements|constraints)[^/]*|VERSION[^/]*"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|Cargo\.(toml|lock))$|^requirements/"
)
#: Signs that installing copies, builds or runs the project's own code.
USES_CODE = re.compile(
    r"""(?m)^\.{1,2}(/|\[|\s*$)|\bfile:(?! )|"workspaces"|link:"""
    r"""|"(pre|post)?(install|prepare|prepublish)"\s*:"""
    r"|ext[_-]modules|maturin|mesonpy|scikit.build|cmdclass|build\.hooks"
)
DEPENDENCIES = re.compile(r"node_modules|package-lock\.json|Cargo\.lock|(.*/)?[^/]*\.egg-info")


def shared_inputs(pack: Pack) -> str:
    """A hash of all that a guessed set-up reads. Empty if it may depend on any file."""
    tree = pack.fixture
    # Go's set-up compiles the project, so its cache would show a later fix to an earlier task.
    if not pack.setup.startswith(("pip install ", "npm ", "cargo fetch")):
        return ""
    try:
        if pack.setup != projects.setup_command(tree, pack.check.command):
            return ""
    except PackError:
        return ""
    read = {path: file for path, file in tree.items() if READ_BY_SETUP.search(path)}
    if any(USES_CODE.search(file.text or "") for file in read.values()):
        return ""
    if " -e " not in pack.setup:
        return tree_hash(read)
    # An editable install records the project's description, version and top packages.
    read |= {p: file for p, file in tree.items() if p.startswith("README")}
    code = {path: file.text or "" for path, file in tree.items() if path.endswith(".py")}
    versions = [found for text in code.values() for found in re.findall(r"__version__ *=.*", text)]
    tops = {path.removeprefix("src/").partition("/")[0] for path in code}
    return digest([tree_hash(read), sorted(versions), sorted(tops)])


def holds_only_dependencies(made: tuple[str, ...]) -> bool:
    """Whether these paths, which a set-up added to its fixture, suit another fixture too."""
    return all(DEPENDENCIES.fullmatch(path) for path in made)
