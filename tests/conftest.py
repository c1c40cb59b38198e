import gc
import itertools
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

_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if config.option.quick:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # What was imported and collected lives to the end, so the collector need not look through it again.
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path):
    """pytest reuses the name of a folder that it has removed, which a shared server may still remember."""
    (folder := tmp_path / str(next(_numbers))).mkdir()
    return folder


@pytest.fixture
def world(tmp_path):
    return Scratch(tmp_path / "project").populate()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One language server for a whole file of tests."""
    from editors import Editor

    with Editor(tmp_path_factory.mktemp("empty")) as editor:
        yield editor
