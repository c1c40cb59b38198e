"""Shares numbered tasks among forked processes, which inherit all that is already loaded."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from lorelint.model import LoreError

T = TypeVar("T")
# Each batch is two bytes in a pipe, and every system's pipes hold this many without blocking.
_MOST_BATCHES = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _claimed(queue: int, count: int) -> Iterator[int]:
    batches = min(count, _MOST_BATCHES)
    while ticket := os.read(queue, 2):
        batch = int.from_bytes(ticket)
        yield from range(batch * count // batches, (batch + 1) * count // batches)


def _work(task: Callable[[int], T], queue: int, count: int, answer: int, parent: int) -> None:
    """A worker's whole life. It never returns into its parent's code."""
    status = 1
    try:
        results: dict[int, T] | LoreError = {}
        try:
            results = {index: task(index) for index in _claimed(queue, count) if os.getppid() == parent}
        except LoreError as error:
            results = error
        with open(answer, "wb") as stream:
            pickle.dump(results, stream)
        status = 0
    finally:
        os._exit(status)


def run(task: Callable[[int], T], count: int, jobs: int, progress: Callable[[int], None]) -> list[T]:
    """The results of `task(0)` to `task(count - 1)`. This process takes its share, and reports progress."""
    queue, feed = os.pipe()
    os.write(feed, b"".join(batch.to_bytes(2) for batch in range(min(count, _MOST_BATCHES))))
    os.close(feed)
    workers: dict[int, int] = {}
    results: dict[int, T] = {}
    parent = os.getpid()
    try:
        for _ in range(min(jobs, count) - 1):
            listen, answer = os.pipe()
            try:
                pid = os.fork()
            except OSError:
                pid = -1  # Out of processes: those that did start share the work.
            if pid == 0:
                for other in (listen, *workers.values()):
                    os.close(other)
                _work(task, queue, count, answer, parent)
            os.close(answer)
            if pid < 0:
                os.close(listen)
                break
            workers[pid] = listen
        for index in _claimed(queue, count):
            results[index] = task(index)
            progress(index + 1)
        for pid, listen in list(workers.items()):
            with open(listen, "rb", closefd=False) as stream:
                answered = stream.read()
            status = os.waitpid(pid, 0)[1]
            os.close(workers.pop(pid))
            if status != 0:
                raise LoreError(
                    "A worker process died, so not everything was checked. Try again with `--jobs 1`."
                )
            if isinstance(theirs := pickle.loads(answered), LoreError):
                raise theirs
            results |= theirs
    finally:
        os.close(queue)
        for pid, listen in workers.items():
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            os.close(listen)
    return [results[index] for index in range(count)]
