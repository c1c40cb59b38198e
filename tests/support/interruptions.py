"""Stops a command at a chosen effect on the disk."""

import errno
import itertools
import os
import shutil
import sys

import pytest

from lorelint import LoreError
from worlds import Scratch

EFFECTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.chmod")


def _is_effect(event, arguments):
    is_reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    return event in EFFECTS and not is_reading and not str(arguments[0]).endswith(".pyc")


def interrupted(command, at, how="kill"):
    """Runs a command in a process that fails at its nth effect on the disk. False if it has no such."""
    if not hasattr(os, "fork"):
        pytest.skip("Windows cannot fork; test_portability.py interrupts a command there")
    pid = os.fork()
    if pid == 0:
        count, status = itertools.count(), [0]

        def strike(event, arguments):
            if _is_effect(event, arguments) and next(count) >= at:
                status[0] = 1
                if how == "kill":
                    os._exit(1)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        try:
            sys.addaudithook(strike)
            command()
        except (LoreError, OSError):
            pass
        except BaseException:
            status[0] = 2
        os._exit(status[0])
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, 1)
    return status == 1


def copy(world, name):
    return Scratch(shutil.copytree(world.root, world.root.with_name(name), symlinks=True))
