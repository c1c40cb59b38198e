"""Shares numbered tasks among forked processes, which inherit all that is already loaded."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, NoReturn, TypeVar

from lorelint.model import LoreError

T = TypeVar("T")

# The queue is a pipe that holds each batch's number, and any pipe holds this much without blocking.
_MOST_BATCHES = 256
_BYTES_FOR_BATCH = 2


def usable_cores() -> int:
    """Return how many cores this process may run on, which may be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Pool(Generic[T]):
    """A queue of tasks, and the workers that take batches from it. Call `close` when done."""

    def __init__(self, task: Callable[[int], T], count: int) -> None:
        self._task = task
        self._count = count
        self._batches = min(count, _MOST_BATCHES)
        self._parent = os.getpid()
        self._workers: dict[int, int] = {}
        """By its process id, the pipe from which each running worker's results are read."""
        self._queue, queue_input = os.pipe()
        os.write(queue_input, b"".join(batch.to_bytes(_BYTES_FOR_BATCH) for batch in range(self._batches)))
        os.close(queue_input)

    def claim_tasks(self) -> Iterator[int]:
        """Yield the numbers of tasks that no other process has taken, until the queue is empty."""
        while True:
            ticket = os.read(self._queue, _BYTES_FOR_BATCH)
            if not ticket:
                return
            batch = int.from_bytes(ticket)
            # The batches divide the tasks as evenly as they can.
            start = batch * self._count // self._batches
            end = (batch + 1) * self._count // self._batches
            yield from range(start, end)

    def start_worker(self) -> bool:
        """Fork a worker. Return False if the system is out of processes."""
        read_end, write_end = os.pipe()
        try:
            pid = os.fork()
        except OSError:
            os.close(read_end)
            os.close(write_end)
            return False
        if pid == 0:
            self._work(read_end, write_end)
        os.close(write_end)
        self._workers[pid] = read_end
        return True

    def _work(self, read_end: int, write_end: int) -> NoReturn:
        """Be a worker: do tasks, send the results, and exit without ever returning into the parent's code."""
        status = 1
        try:
            for parents_pipe in (read_end, *self._workers.values()):
                os.close(parents_pipe)
            outcome = self._do_claimed_tasks()
            with open(write_end, "wb") as stream:
                pickle.dump(outcome, stream)
            status = 0
        finally:
            os._exit(status)

    def _do_claimed_tasks(self) -> dict[int, T] | LoreError:
        """Return the results by task number, or else the first `LoreError`, for the parent to raise."""
        results = {}
        try:
            for index in self.claim_tasks():
                # A worker whose parent was killed has nobody to work for.
                if os.getppid() != self._parent:
                    break
                results[index] = self._task(index)
        except LoreError as error:
            return error
        return results

    def collect(self) -> dict[int, T]:
        """Wait for each worker, and return all their results by the task's number."""
        results: dict[int, T] = {}
        for pid, read_end in list(self._workers.items()):
            with open(read_end, "rb", closefd=False) as stream:
                pickled = stream.read()
            _, status = os.waitpid(pid, 0)
            os.close(self._workers.pop(pid))
            if status != 0:
                raise LoreError(
                    "A worker process died, so not everything was checked. Try again with `--jobs 1`."
                )
            outcome = pickle.loads(pickled)
            if isinstance(outcome, LoreError):
                raise outcome
            results |= outcome
        return results

    def close(self) -> None:
        """Close the pipes, and kill any worker that is still running."""
        os.close(self._queue)
        for pid, read_end in self._workers.items():
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            os.close(read_end)


def run(task: Callable[[int], T], count: int, jobs: int, progress: Callable[[int], None]) -> list[T]:
    """Return the results of `task(0)` to `task(count - 1)`. Only this process calls `progress`."""
    pool = _Pool(task, count)
    results: dict[int, T] = {}
    try:
        # One fewer, since this process works too.
        for _ in range(min(jobs, count) - 1):
            if not pool.start_worker():
                break
        for index in pool.claim_tasks():
            results[index] = task(index)
            progress(index + 1)
        results |= pool.collect()
    finally:
        pool.close()
    return [results[index] for index in range(count)]
