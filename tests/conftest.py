import os

import pytest
from hypothesis import HealthCheck, settings

from worlds import Scratch, environment

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The API runs git in this process's environment, which a hook or the user's own settings could steer.
_isolated = environment()
os.environ.clear()
os.environ.update(_isolated)


@pytest.fixture
def world(tmp_path):
    return Scratch(tmp_path / "project").populate()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One language server for a whole file of tests."""
    from editors import Editor

    with Editor(tmp_path_factory.mktemp("empty")) as editor:
        yield editor
