"""Programs that some tests need, and that pip cannot install."""

import os
import shutil

import pytest


def required(name):
    """The program's path. Without it the test is skipped, or fails in CI, where a skip would go unseen."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name} on PATH")
    return path
