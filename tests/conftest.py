import math
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public photographs and materials, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    """Indexes of read-only folders go to the user's cache; a test's must not."""
    home = Path.home() / ".cache" / "huggingface"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(home)))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _threads_only():
    """A stopwatch decides whether a batch forks, and a fork hides what a test counts. test_forking.py forces both."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sidelight.batch.FEWEST_TO_FORK", math.inf)
        yield
