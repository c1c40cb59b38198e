"""Programs that some tests need, and that pip cannot install."""

import os
import re
import shutil
import subprocess
from functools import cache

import pytest

_which = cache(shutil.which)


def required(name):
    """The program's path. Without it the test is skipped, or fails in CI, where a skip would go unseen."""
    if not (path := _which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {name} on PATH")
    return path


def needs_git(major, minor):
    """Marks a test whose own steps need a newer git than lorelint does."""
    answer = subprocess.check_output(["git", "--version"], text=True) if _which("git") else "0.0"
    version = tuple(map(int, re.findall(r"\d+", answer)[:2]))
    return pytest.mark.skipif(version < (major, minor), reason=f"its steps need git {major}.{minor}")


def chromium(playwright):
    """The system's own, told to leave the network alone."""
    flags = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
    return playwright.chromium.launch(
        executable_path=required("chromium"), args=[*flags.split(), "--no-first-run"]
    )
