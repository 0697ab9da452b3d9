import pytest

from tests.rounds.datasets.conftest import sums  # noqa: F401
from tests.rounds.packs import write_pack

BOTH = ("--models", "openai:aardvark,openai:bumblebee")
MODELS = "openai:aardvark\nopenai:bumblebee"


@pytest.fixture
def suite(tmp_path, models):
    """A folder of two code packs, which `aardvark` passes and `bumblebee` fails."""
    for name in "ab":
        write_pack(tmp_path / "shop" / name)
    return tmp_path / "shop"
