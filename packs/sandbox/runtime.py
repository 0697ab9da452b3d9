"""What sandboxed code may read of this machine, and what stays hidden even inside that."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from assay_site import home

PACKAGES = ("assay", "assay_site", "packs", "rounds", "rating", "calibration", "portal")

# Not all of /usr or /etc: applications live in /usr/src, and secrets in /etc.
PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "go")
SETTINGS = ("alternatives", "ld.so.cache", "mime.types", "ssl/openssl.cnf", "java-*", "maven")
NETWORK_SETTINGS = (
    "resolv.conf",
    "hosts",
    "nsswitch.conf",
    "ssl/certs",
    "pki/tls/certs",
    "pki/ca-trust",
)
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin")


def readable(network: bool = False) -> list[Path]:
    """System programs and libraries, this Python, and the toolchains that the operator added."""
    return [*_system(network), *_python(), *_toolchains()]


def hidden() -> list[Path]:
    """Assay's code (it holds the built-in checks), its data and keys, and other sandboxes."""
    installed = Path(__file__).resolve().parents[2]
    places = [home.locate(), Path("keys.local"), Path(tempfile.gettempdir())]
    return [*(installed / name for name in PACKAGES), *(path.resolve() for path in places)]


def interpreter() -> str:
    """The Python that this process runs, outside any virtual environment."""
    return os.path.realpath(sys.executable)


def site_packages() -> list[str]:
    return site.getsitepackages()


def environment(scratch: Path) -> dict[str, str]:
    """The whole environment of sandboxed code. Nothing of ours is passed on."""
    added = (path / "bin" if (path / "bin").is_dir() else path for path in _toolchains())
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *map(str, added), *SYSTEM_PATH]),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # Its thread per core would use up the process limit.
        "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    }


@cache
def _system(network: bool) -> list[Path]:
    folders = [Path(root, name) for root in ("/usr", "/usr/local", "/") for name in PROGRAMS]
    patterns = SETTINGS + NETWORK_SETTINGS if network else SETTINGS
    settings = [path for pattern in patterns for path in Path("/etc").glob(pattern)]
    return [path for path in folders + settings if path.exists() and path != Path("/go")]


@cache
def _python() -> list[Path]:
    # A prefix may be a project's or a user's own folder, so only its Python parts are taken.
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).parent.parent}
    if Path(sys.executable).is_symlink():
        prefixes.add((Path(sys.executable).parent / Path(sys.executable).readlink()).parent.parent)
    prefixes |= {prefix.resolve() for prefix in prefixes} | {Path(interpreter()).parent.parent}
    parts = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
    paths = {Path(os.path.normpath(prefix / part)) for prefix in prefixes for part in parts}
    return sorted(path for path in paths if path.exists())


def _toolchains() -> list[Path]:
    listed = os.environ.get("ASSAY_SANDBOX_PATHS", "").split(os.pathsep)
    paths = [Path(path).expanduser().resolve() for path in listed if path]
    return [path for path in paths if path.exists()] + _node() + _go() + _rust()


@cache
def _node() -> list[Path]:
    """Node as a version manager installs it: in a folder of its own, outside the system's."""
    prefix = Path(shutil.which("node") or "/usr/bin/node").resolve().parent.parent
    if prefix.is_relative_to("/usr") or not (prefix / "lib/node_modules").is_dir():
        return []
    return [prefix / "bin", prefix / "lib"]


@cache
def _go() -> list[Path]:
    """Go's own folder, wherever the `go` on PATH has it."""
    root = Path(shutil.which("go") or "/").resolve().parent.parent
    return [root] if (root / "pkg/tool").is_dir() and (root / "src").is_dir() else []


@cache
def _rust() -> list[Path]:
    """The toolchain itself: rustup's stand-ins need a home folder that also holds tokens."""
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(
            ["rustc", "--print", "sysroot"], capture_output=True, check=True, timeout=30, cwd="/"
        )
        root = Path(os.fsdecode(said.stdout.strip()))
        return [] if root == Path("/usr") else [root / "bin", root / "lib"]
    return []
