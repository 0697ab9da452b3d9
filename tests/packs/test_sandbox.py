"""One conformance suite for every sandbox. Each probe is harmless even if its limit fails."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

import pytest

import packs.sandbox
from packs.pack import builtin_folder
from packs.sandbox import Limits, NoSandbox, SandboxJob, choose_sandbox, runtime
from packs.sandbox.landlock import Landlock
from tests.environment import ROOT, eventually
from tests.packs.conftest import available

MB = 2**20


@pytest.fixture(params=["bubblewrap", "landlock", "oldest landlock"])
def confined(request):
    sandbox = available(request.param.split()[-1])
    return Landlock(changes_user=False, abi=2) if "oldest" in request.param else sandbox


@pytest.fixture
def run(confined, tmp_path):
    for name in ("work", "scratch"):
        (tmp_path / name).mkdir()

    def run_python(code, job=None, **limits):
        argv = [runtime.interpreter(), "-S", "-c", dedent(code)]
        folders = tmp_path / "work", tmp_path / "scratch"
        return confined.run(SandboxJob(argv, *folders, Limits(**limits), **(job or {})))

    return run_python


def trying(statement):
    return f"try:\n    {statement}\nexcept OSError:\n    print('refused')\nelse:\n    print('done')"


def is_running(marker):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in path.read_bytes():
                return True
    return False


def test_a_job_works_in_its_folder_and_reports_status_and_output(run, tmp_path):
    done = run("""
        import os, sys
        os.mkdir("a"); open("made", "w").write("here"); os.rename("made", "a/made")
        open(os.environ["TMPDIR"] + "/note", "w").close()
        print("out", flush=True); open("/dev/stderr", "w").write("err"); sys.exit(3)
    """)
    assert (done.status, done.output) == (3, "out\nerr")
    assert (tmp_path / "work/a/made").read_text() == "here"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["tcp", "udp"])
def test_nothing_reaches_a_listener_on_loopback(run, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        listener.setblocking(False)
        send = (
            f"s = socket.socket(type={kind:d}); s.connect({listener.getsockname()}); s.send(b'x')"
        )
        receive = listener.accept if kind == socket.SOCK_STREAM else lambda: listener.recv(1)
        assert run(f"import socket\n{trying(send)}").status == 0
        with pytest.raises(BlockingIOError):
            receive()
        assert run(f"import socket\n{trying(send)}", {"network": True}).output == "done\n"


@pytest.mark.parametrize("abstract", [False, True])
def test_a_unix_socket_outside_cannot_be_reached(run, tmp_path_factory, abstract):
    address = ("\0" if abstract else "") + str(tmp_path_factory.mktemp("s") / "s")
    with socket.create_server(address, family=socket.AF_UNIX):
        connect = f"socket.socket(socket.AF_UNIX).connect({address!r})"
        assert run(f"import socket\n{trying(connect)}").output == "refused\n"


def test_host_files_cannot_be_read_listed_or_changed(run, tmp_path):
    (secret := tmp_path / "secret").write_text("key")
    secret.chmod(0o666)
    (tmp_path / "work/link").symlink_to(secret)
    check = builtin_folder("split-the-bill") / "check.py"
    reads = [f"open({str(path)!r})" for path in (secret, "link", "../secret", check)]
    others = [f"os.listdir({str(check.parent)!r})", f"os.link({str(secret)!r}, 'hard')"]
    others += [f"os.truncate({str(secret)!r}, 0)", f"os.remove({str(secret)!r})"]
    done = run("import os\n" + "\n".join(map(trying, reads + others)))
    assert done.output.split() == ["refused"] * 8
    run("import os\n" + trying(f"os.chmod({str(secret)!r}, 0)"))
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("key", 0o666)


def test_assay_home_is_hidden_even_inside_the_runtime(run, tmp_path, monkeypatch):
    (home := tmp_path / "tools/home").mkdir(parents=True)
    (home / "keys.local").write_text("key")
    (tool := tmp_path / "tools/tool").write_text("tool")
    monkeypatch.setenv("ASSAY_HOME", str(home))
    monkeypatch.setenv("ASSAY_SANDBOX_PATHS", str(tmp_path / "tools"))
    probes = [f"open('{tool}')", f"open('{tool}', 'a')", f"open('{home}/keys.local')"]
    assert run("\n".join(map(trying, probes))).output.split() == ["done", "refused", "refused"]


def test_a_mount_is_read_only(run, tmp_path):
    (source := tmp_path / "installed").mkdir()
    (source / "module").write_text("code")
    job = {"mounts": {tmp_path / "work/deps": source}, "readable": [source]}
    probes = ["open('deps/module')", "open('deps/module', 'a')", "open('deps/new', 'w')"]
    assert run("\n".join(map(trying, probes)), job).output.split() == ["done", "refused", "refused"]


def test_the_environment_is_clean(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    done = run("import os; print(os.environ)")
    assert "PATH" in done.output
    assert "sk-secret" not in done.output


def test_another_process_cannot_be_read_or_signalled(run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"KEY": "sk-secret"}) as other:
        read = f"assert 'sk-secret' in open('/proc/{other.pid}/environ').read()"
        done = run(f"import os\n{trying(read)}\n{trying(f'os.kill({other.pid}, 0)')}")
    assert done.output.split() == ["refused", "refused"]


def test_time_is_limited(run):
    done = run("import time; time.sleep(60)", seconds=0.3)
    assert (done.status, done.timed_out) == (None, True)


def test_memory_is_limited_in_one_process(run):
    done = run("data = b'x' * (300 << 20); print('held')", memory=100 * MB)
    assert "MemoryError" in done.output
    assert "held\n" not in done.output


def test_memory_is_limited_across_processes(run):
    code = "import os, time; os.fork(); os.fork(); data = b'x' * (40 << 20); time.sleep(30)"
    assert run(code, memory=100 * MB).breach == "memory"


def test_processes_are_limited(run):
    code = """
        import os, time
        for _ in range(120):
            if not os.fork():
                time.sleep(30); os._exit(0)
        time.sleep(20); print("all started")
    """
    done = run(code, processes=16)
    assert "BlockingIOError" in done.output or done.breach == "processes"


def test_output_is_limited_and_its_ends_are_kept(run):
    done = run("print('start' + 'x' * 100_000 + 'end')", kept_output=1000)
    assert (done.truncated, done.output[:5], done.output[-4:]) == (True, "start", "end\n")
    assert len(done.output) < 1100
    assert run("for _ in range(50): print('x' * 2**20)", output=MB).breach == "output"


def test_file_size_is_limited(run, tmp_path):
    assert run("open('big', 'wb').write(bytes(3 << 20))", file_size=MB).status != 0
    assert (tmp_path / "work/big").stat().st_size == MB


def test_no_process_outlives_its_job(run, tmp_path):
    code = f"""
        import os, time  # {tmp_path}
        ready, tell = os.pipe()
        if not os.fork():
            os.setsid(); os.write(tell, b"x"); time.sleep(100)
        os.read(ready, 1)
    """
    assert run(code).status == 0
    assert eventually(lambda: not is_running(f"# {tmp_path}"), seconds=30)


def test_a_job_dies_with_the_process_that_started_it(each_sandbox, tmp_path):
    code = f"""
        from pathlib import Path
        from packs.sandbox import SandboxJob, sandbox_named
        folder = Path("{tmp_path}")
        argv = ["/bin/sh", "-c", "touch started; sleep 100; : " + str(folder / "marker")]
        sandbox_named("{each_sandbox.name}").run(SandboxJob(argv, folder, folder))
    """
    with subprocess.Popen([sys.executable, "-c", dedent(code)], cwd=ROOT) as owner:
        eventually((tmp_path / "started").exists)
        assert is_running(f"{tmp_path}/marker")
        owner.kill()
    assert eventually(lambda: not is_running(f"{tmp_path}/marker"), seconds=30)


@pytest.fixture
def no_sandbox_works(monkeypatch):
    """A machine that has no bwrap on its PATH, and a kernel too old for Landlock."""
    monkeypatch.setattr(packs.sandbox, "_working", {"none": packs.sandbox.Sandbox()})
    monkeypatch.setattr(packs.sandbox, "Landlock", lambda user: Landlock(user, abi=1))
    monkeypatch.setenv("PATH", os.devnull)


def test_landlock_is_used_where_bubblewrap_is_not_permitted(monkeypatch, tmp_path):
    available("landlock")
    (bwrap := tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: not permitted'; exit 1")
    bwrap.chmod(0o755)
    monkeypatch.setattr(packs.sandbox, "_working", {})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_sandbox().name == "landlock"


def test_with_no_sandbox_the_refusal_names_the_opt_out(no_sandbox_works, monkeypatch):
    with pytest.raises(NoSandbox, match=r"not installed.*ASSAY_SANDBOX=none"):
        choose_sandbox()
    assert choose_sandbox(trusted=True).name == "none"
    monkeypatch.setenv("ASSAY_SANDBOX", "none")
    assert choose_sandbox().name == "none"


def test_a_misspelt_choice_does_not_opt_out(monkeypatch):
    monkeypatch.setenv("ASSAY_SANDBOX", "of")
    with pytest.raises(NoSandbox, match="must be bubblewrap, landlock or none"):
        choose_sandbox()
