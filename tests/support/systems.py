"""What some systems cannot do. A test that needs it is marked, or is skipped as soon as it tries."""

import ctypes
import os
import re
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from lorelint.sources.portability import objection

WINDOWS = sys.platform == "win32"


@cache
def _keeps_apart(one, other):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, one).touch()
        return not Path(folder, other).exists()


def posix(reason):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {reason}")


def linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux has {reason}")


case_sensitive = pytest.mark.skipif(not _keeps_apart("a", "A"), reason="this disk ignores letter case")
case_blind = pytest.mark.skipif(_keeps_apart("a", "A"), reason="this disk tells letter case apart")
respells = pytest.mark.skipif(
    WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version"),
    reason="Wine 8 does nothing when a file is renamed to another letter case",
)


def require_name(path):
    if WINDOWS and any(map(objection, set(Path(path).as_posix().split("/")) - {".."})):
        pytest.skip("Windows allows no such name")
    if sys.platform in ("win32", "darwin") and re.search("[\ud800-\udfff]", str(path)):
        pytest.skip("a name here cannot hold bytes that are not UTF-8")


def symlink(link, target):
    """Windows lets only some users make one, and Wine only pretends to."""
    try:
        os.symlink(target, link, Path(link).parent.joinpath(target).is_dir())
    except OSError:
        if not WINDOWS:
            raise
    if not os.path.islink(link):
        pytest.skip("no symbolic link can be made here")
