"""`lorelint guard` as a process: an event in, an answer and an exit code out.

It is apart from `cli`, since importing that takes longer than all that most events need.
"""

import gc
import json
import os
import sys
from typing import TextIO

from lorelint.actions.guard.answering import answer_event
from lorelint.actions.guard.events import parse_event

# Agents take 2 for a refusal, so no failure may exit with it.
_FAILED = 1
_REFUSED = 2


def _print(stream: TextIO, text: str) -> None:
    stream.buffer.write(text.encode(errors="backslashreplace") + b"\n")
    stream.buffer.flush()


def run() -> int:
    """Answer the event on standard input, and return the exit code."""
    gc.disable()  # The process is short, and records hold no cycles.
    if sys.platform == "win32":
        # Or Windows would run a `git.exe` that lies in the project.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        answer = answer_event(os.curdir, parse_event(sys.stdin.buffer.read()))
    except Exception as error:
        _print(sys.stderr, f"lorelint guard: {str(error) or type(error).__name__}")
        return _FAILED
    finally:
        gc.freeze()  # Spares the interpreter a last look through everything on its way out.
    if answer.reply:
        _print(sys.stdout, json.dumps(answer.reply))
    if answer.refusal:
        _print(sys.stderr, answer.refusal)
        return _REFUSED
    return 0
