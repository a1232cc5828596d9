import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.detectors import play_detectors
from tests.support.models import brightness_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests run side by side, and torch's threads would spin while they wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def perfect(tmp_path_factory):
    """A model that finds exactly the white pieces that `tests.support.ground` draws."""
    return brightness_model(tmp_path_factory.mktemp("model") / "perfect.onnx")


@pytest.fixture(scope="module")
def played_detectors():
    with pytest.MonkeyPatch.context() as patch:
        play_detectors(patch)
        yield


@pytest.fixture(scope="session")
def sample():
    return ROOT / "sample_flights" / "rendered"


@pytest.fixture(scope="session")
def drone_files():
    return _borrowed("drone-files")


@pytest.fixture(scope="session")
def imagery():
    return _borrowed("imagery")


def _borrowed(name):
    folder = Path(os.environ.get("FILMMAP_TEST_DATA", ROOT.parent / "shared")) / name
    if not folder.is_dir():
        pytest.skip(f"needs other people's {name}, which are not distributed with filmmap")
    return folder
