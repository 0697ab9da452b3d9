import pytest

from packs.sandbox import NoSandbox, choose_sandbox, sandbox_named


def available(name):
    try:
        return sandbox_named(name)
    except NoSandbox as error:
        pytest.skip(str(error))


@pytest.fixture
def sandbox():
    """The best sandbox that this machine has, if any."""
    return choose_sandbox(trusted=True)


@pytest.fixture
def isolating():
    """The best sandbox, for a test that means nothing without one."""
    try:
        return choose_sandbox()
    except NoSandbox as error:
        pytest.skip(str(error))


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request):
    return available(request.param)


@pytest.fixture
def own_home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir(mode=0o700)
    monkeypatch.setenv("ASSAY_HOME", str(home))
    return home
