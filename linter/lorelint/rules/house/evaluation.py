"""Runs an expression within bounds, and words its failures for a writer."""

import atexit
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lorelint.model import LoreError
from lorelint.settings.expressions import misused
from lorelint.wording import quoted

Find = Callable[[str, str], object]
_TOO_MUCH = "it takes more work than a house rule may"
_SIMPLIFY = "Make its `require` simpler, with fewer loops inside loops."
_CHECK = "Check the values here, or the rule's `require` in the settings."


class Failure(Exception):
    """An expression came out as neither true nor false."""

    def __init__(self, reason: str, hint: str = _CHECK) -> None:
        self.reason, self.hint = reason, hint


def _worded(error: str) -> Failure:
    if absent := re.search(r'(?:Key not found in map|no_such_field) : "?(.*?)"?$', error, re.DOTALL):
        hint = "Add the field. If it may be left out, have the rule ask first with `has(…)`."
        return Failure(f"there is no field {quoted(absent[1])}", hint)
    if "SELECT" in error:
        hint = (
            "If the value may be empty, or `find` may find nothing, have the rule ask first with `== null`."
        )
        return Failure("it asks for a field of something that has no fields", hint)
    if misuse := re.search(r"No matching overloads found : ([^(]*)(.*)", error):
        return Failure(misused(misuse[1], misuse[2]))
    if "Iteration budget" in error:
        return Failure(_TOO_MUCH, _SIMPLIFY)
    if "Index error" in error or "index out of" in error:
        return Failure("it asks for an item past the end of a list")
    return Failure(re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$", "", error)[:200])


class _Worker:
    """`worker.py`, started when it is first needed, and again after a bound has ended it."""

    def __init__(self) -> None:
        self._process: Any = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def _start(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        if self._exchange() is None:
            raise LoreError(
                "The library that runs `require` does not start. Install the `rules` extra again."
            )

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _exchange(self, *messages: object) -> Any:
        """The worker's next message after these, or None if it has ended."""
        try:
            self._process.stdin.write(b"".join(map(pickle.dumps, messages)))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None

    def ask(self, expression: str, variables: Mapping[str, object], find: Find) -> object:
        with self._lock:
            try:
                if self._process is None:
                    self._start()
                reply = self._exchange((expression, variables))
                while reply and reply[0] == "find":
                    reply = self._exchange(find(*reply[1:]))
                if reply is None:
                    raise Failure(_TOO_MUCH, _SIMPLIFY)
            except BaseException:
                self._stop()
                raise
        return reply[1]


@cache
def _worker(_process_id: int) -> _Worker:
    """A forked process must not share its parent's."""
    return _Worker()


def holds(expression: str, variables: Mapping[str, object], find: Find) -> bool:
    """Raises `Failure` if there is no telling."""
    answer = _worker(os.getpid()).ask(expression, variables, find)
    if isinstance(answer, bool):
        return answer
    raise _worded(str(answer)) if answer else Failure("it comes out as neither true nor false")
