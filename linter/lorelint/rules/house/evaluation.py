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
        self.reason = reason
        self.hint = hint


def _failure_for(error: str) -> Failure:
    """Put an error of the CEL library into a writer's words. The library gives only text, and no code."""
    absent_field = re.search(r'(?:Key not found in map|no_such_field) : "?(.*?)"?$', error, re.DOTALL)
    if absent_field:
        hint = "Add the field. If it may be left out, have the rule ask first with `has(…)`."
        return Failure(f"there is no field {quoted(absent_field[1])}", hint)
    if "SELECT" in error:
        hint = (
            "If the value may be empty, or `find` may find nothing, have the rule ask first with `== null`."
        )
        return Failure("it asks for a field of something that has no fields", hint)
    # The groups are the function's name, and the types of its arguments.
    misuse = re.search(r"No matching overloads found : ([^(]*)(.*)", error)
    if misuse:
        return Failure(misused(misuse[1], misuse[2]))
    if "Iteration budget" in error:
        return Failure(_TOO_MUCH, _SIMPLIFY)
    if "Index error" in error or "index out of" in error:
        return Failure("it asks for an item past the end of a list")
    # Any other error is shown as it is, but for a code such as `INVALID_ARGUMENT: `, and cut short.
    without_status = re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$", "", error)
    return Failure(without_status[:200])


class _Worker:
    """The process that runs `worker.py`.

    It is started when it is first needed, and again after a bound has ended it.
    """

    def __init__(self) -> None:
        self._process: Any = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def _start(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        # The worker's first message says that it is ready.
        if self._exchange() is None:
            raise LoreError(
                "The library that runs `require` does not start. Install the `rules` extra again."
            )

    def _stop(self) -> None:
        process = self._process
        self._process = None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _exchange(self, *messages: object) -> Any:
        """Send some messages and return the worker's next one, or None if it has ended."""
        try:
            self._process.stdin.write(b"".join(map(pickle.dumps, messages)))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None

    def _converse(self, expression: str, variables: Mapping[str, object], find: Find) -> object:
        """Send an expression, and answer the worker's calls of `find` until it gives its result."""
        reply = self._exchange((expression, variables))
        while reply is not None:
            verb, *arguments = reply
            if verb == "answer":
                return arguments[0]
            reply = self._exchange(find(*arguments))
        # The worker has ended without an answer, as it does when it passes a bound on time or memory.
        raise Failure(_TOO_MUCH, _SIMPLIFY)

    def evaluate(self, expression: str, variables: Mapping[str, object], find: Find) -> object:
        """Return an expression's truth value, the text of its error, or None for any other result."""
        with self._lock:
            try:
                if self._process is None:
                    self._start()
                return self._converse(expression, variables, find)
            except BaseException:
                # The worker may be waiting for an answer, and would take the next question for it.
                self._stop()
                raise


@cache
def _worker(_process_id: int) -> _Worker:
    """Return this process's worker. A forked process must not share its parent's."""
    return _Worker()


def holds(expression: str, variables: Mapping[str, object], find: Find) -> bool:
    """Return whether an expression is true. Raise `Failure` if it is neither true nor false."""
    answer = _worker(os.getpid()).evaluate(expression, variables, find)
    if isinstance(answer, bool):
        return answer
    if answer:
        raise _failure_for(str(answer))
    raise Failure("it comes out as neither true nor false")
