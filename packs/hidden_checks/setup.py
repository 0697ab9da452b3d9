"""A pack's `setup` command: run once on each machine, with network, and then only read."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from assay.errors import InputError
from assay_site import home
from packs.hidden_checks import downloads
from packs.hidden_checks.registries import lend_settings
from packs.hidden_checks.shared_setups import (
    holds_only_dependencies,
    shared_inputs,
    stand_in,
    store_once,
)
from packs.pack import Pack
from packs.projects import is_build_output
from packs.sandbox import Limits, Sandbox, SandboxJob, runtime
from packs.sandbox.base import give
from packs.tree import (
    Tree,
    is_litter,
    make_folder,
    parents_of,
    remove,
    scratch_folder,
    tree_hash,
    write_tree,
)

FORMAT = 2
LIMITS = Limits(
    seconds=1800, memory=8 * 2**30, processes=1024, file_size=4 * 2**30, disk=20 * 2**30
)


class SetupError(InputError):
    """The pack's setup command failed."""


@dataclass(frozen=True)
class Installed:
    """What setup left in `cache`: `made` in its copy of the fixture, a Python, and downloads."""

    cache: Path | None = None
    made: tuple[str, ...] = ()

    @property
    def environments(self) -> list[Path]:
        if not self.cache:
            return []
        places = [*(self.cache / "tree" / path for path in self.made), self.cache / "python"]
        return [place for place in places if (place / "pyvenv.cfg").exists()]

    @property
    def libraries(self) -> list[str]:
        found = (path for place in self.environments for path in place.glob("lib/*/site-packages"))
        return [str(path) for path in found] or runtime.site_packages()

    def added_to(self, job: SandboxJob) -> SandboxJob:
        """`job` with what setup made in place, whatever the attempt has put at those paths."""
        programs = [job.folder / "node_modules/.bin", *(env / "bin" for env in self.environments)]
        programs += downloads.programs(self.cache / "downloads") if self.cache else []
        env = {
            "PATH": os.pathsep.join(
                [*map(str, programs), runtime.environment(job.scratch)["PATH"]]
            ),
            # The tree must win over a copy of the same project that is installed.
            "PYTHONPATH": os.pathsep.join(str(job.folder / path) for path in self._source_roots()),
        }
        if not self.cache:
            return replace(job, env=env | dict(job.env))
        env |= downloads.offered_to_job(self.cache / "downloads", job.scratch)
        mounts = {}
        for path in self.made:
            source, target = self.cache / "tree" / path, job.folder / path
            for parent in parents_of(path):
                make_folder(job.folder / parent)
            remove(target)
            if source.is_dir() and not source.is_symlink():
                mounts[target] = source
            else:
                shutil.copy(source, target, follow_symlinks=False)
        readable = [*job.readable, self.cache]
        return replace(job, env=env | dict(job.env), mounts=mounts, readable=readable)

    def clear_from(self, folder: Path) -> None:
        """Take what `added_to` put in a workspace out again: it is not the attempt's work."""
        give([folder], os.geteuid())  # The job may have locked us out of parts of it.
        for path in self.made:
            parents = [folder / parent for parent in parents_of(path)]
            if all(parent.is_dir() and not parent.is_symlink() for parent in parents):
                remove(folder / path)

    def _source_roots(self) -> list[str]:
        """The usual two, and wherever an editable install points."""
        roots = ["src", "."]
        if self.cache and self.environments:
            tree = self.cache / "tree"
            files = (file for place in self.libraries for file in Path(place).glob("*.pth"))
            lines = (line for file in files for line in file.read_text("latin-1").splitlines())
            paths = (Path(line) for line in lines if Path(line).is_relative_to(tree))
            roots += [str(path.relative_to(tree)) for path in paths]
        return list(dict.fromkeys(roots))


def prepare(pack: Pack, sandbox: Sandbox) -> Installed:
    """Run the pack's setup, unless this machine has already. Raises SetupError if it fails."""
    if not pack.setup:
        return Installed()
    if inputs := shared_inputs(pack):
        shared = _prepared(pack, sandbox, f"shared {inputs}", stand_in)
        if holds_only_dependencies(shared.made):
            return shared
    return _prepared(pack, sandbox, tree_hash(pack.fixture), lambda pack: pack.fixture)


def _prepared(
    pack: Pack, sandbox: Sandbox, inputs: str, files: Callable[[Pack], Tree]
) -> Installed:
    facts = f"{FORMAT}\0{pack.setup}\0{inputs}\0{runtime.interpreter()}"
    cache = home.locate() / "setup" / hashlib.sha256(facts.encode()).hexdigest()[:20]
    record = cache / "made.json"
    cache.parent.mkdir(parents=True, exist_ok=True)
    with cache.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not record.exists():
            remove(cache)  # Left by a setup that failed or was killed.
            made = _install(pack, files(pack), sandbox, cache)
            store_once(cache, cache.parent / "files")
            (draft := cache / "draft.json").write_text(json.dumps(made))
            draft.rename(record)
    return Installed(cache, tuple(json.loads(record.read_text())))


def _install(pack: Pack, files: Tree, sandbox: Sandbox, cache: Path) -> list[str]:
    tree, python, store = cache / "tree", cache / "python", cache / "downloads"
    write_tree(files, tree)
    python.mkdir()
    store.mkdir()
    cache.chmod(0o755)
    command = pack.setup
    if re.search(r"\b(pip|python|uv|poetry|pdm|make)|\.sh\b", command):
        command = f'"$ASSAY_PYTHON" -m venv "$VIRTUAL_ENV" || exit\n{command}'
    with scratch_folder() as scratch:
        registries = lend_settings(scratch)
        env = registries.env | downloads.filled_by_setup(store, scratch)
        env |= {"ASSAY_PYTHON": sys.executable, "VIRTUAL_ENV": str(python)}
        programs = map(str, [python / "bin", *downloads.programs(store)])
        env["PATH"] = os.pathsep.join([*programs, runtime.environment(scratch)["PATH"]])
        argv = ["/bin/sh", "-c", f"umask 022\n{command}"]
        job = SandboxJob(argv, tree, scratch, LIMITS, registries.readable, [python, store], env=env)
        done = sandbox.run(replace(job, network=True))
    give([tree, python, store], os.geteuid())
    if done.status != 0:
        remove(cache)
        said = registries.hidden_in(done.output.encode()).decode(errors="replace")
        how = f"went past the limit on {done.breach}" if done.breach else f"exited {done.status}"
        raise SetupError(
            f"The setup command of {pack.name}, `{pack.setup}`, {how}. Mend it under [fixture] in "
            f"pack.toml. It ended with:\n{said[-2000:].strip()}"
        )
    python.chmod(0o755)
    store.chmod(0o755)
    downloads.tidy(store)
    registries.clear_from(cache)
    installed = {path.name.split("-")[0] for path in python.glob("lib/*/site-packages/*-info")}
    if installed <= {"pip", "setuptools"}:
        remove(python)  # Unused, it would only hide the Python that has pytest.
    if (tree / "node_modules/vite").exists() and not (tree / "node_modules").is_symlink():
        # Vite must write its compiled settings there. Send them to the folder that it runs in.
        remove(tree / "node_modules/.vite-temp")
        (tree / "node_modules/.vite-temp").symlink_to("/proc/self/cwd")
    folders = {parent for path in files for parent in parents_of(path)}
    return _keep_only_new(tree, "", files, folders)


def _keep_only_new(folder: Path, prefix: str, files: Tree, folders: set[str]) -> list[str]:
    """List what setup added, and delete the fixture's files: no check may load those by mistake."""
    made = []
    folder.chmod(0o755)
    for entry in sorted(folder.iterdir()):
        path = prefix + entry.name
        if path in folders and entry.is_dir() and not entry.is_symlink():
            made += _keep_only_new(entry, f"{path}/", files, folders)
        elif path in files or path in folders or is_litter(path):
            remove(entry)
        elif is_build_output(path, files):
            remove(entry)  # Each job builds there, and could not if it were read-only.
        else:
            made.append(path)
    return made
