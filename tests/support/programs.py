"""Programs that some tests need, and that pip cannot install."""

import os
import shutil
from functools import cache

import pytest

_which = cache(shutil.which)


def required(name):
    """The program's path. Without it the test is skipped, or fails in CI, where a skip would go unseen."""
    if not (path := _which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name} on PATH")
    return path


def chromium(playwright):
    """The system's own, told to leave the network alone."""
    flags = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
    return playwright.chromium.launch(
        executable_path=required("chromium"), args=[*flags.split(), "--no-first-run"]
    )
