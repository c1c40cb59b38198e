"""Checks a world, or some paths in it."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING
from zlib import crc32

from lorelint.engine.checking.lint import lint
from lorelint.model import Finding, Report, in_order
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.records.units import Batch, Unit
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import is_under

if TYPE_CHECKING:
    from lorelint.engine.checking.cache import Remembered

Progress = Callable[[int, int], None]
"""Told how many units are done, and of how many."""

_FILES_FOR_A_JOB = 750
_FEW_UNITS, _UNITS_JOINED = 500, 64


def _joined(state: State, units: Sequence[Unit]) -> Iterator[Unit]:
    """Among thousands, a unit for each small file costs more than checking it does."""
    files: list[File] = []
    for unit in units:
        is_small = type(unit) is Unit and unit.files[0].kind.is_one_record
        # The paths themselves say where a batch starts, so that a new file leaves the others as they were.
        if files and not (is_small and crc32(unit.path.encode(errors="replace")) % _UNITS_JOINED):
            yield Batch(state, files[0].path, files)
            files = []
        if is_small:
            files += unit.files
        else:
            yield unit
    if files:
        yield Batch(state, files[0].path, files)


def _jobs_that_pay(units: Sequence[Unit]) -> int:
    sample = units[:: len(units) // 8 + 1]
    worth = sum(unit.size() for unit in sample) * len(units) // max(len(sample), 1) // _FILES_FOR_A_JOB
    if worth < 2:
        return 1
    from lorelint.engine.checking.parallel import usable_cores

    return min(worth, usable_cores())


def check_state(
    state: State,
    paths: Sequence[str] = (),
    *,
    cache: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report:
    """The findings at `paths`, or everywhere. `jobs=None` takes as many processes as pay."""
    asked = set(paths)
    units = state.units_at(list(asked)) if asked else state.units
    if len(units) > _FEW_UNITS:
        units = list(_joined(state, units))
    remembered = None
    if cache and not asked and isinstance(state.snapshot, Disk):
        from lorelint.engine.checking.cache import Cache

        remembered = Cache(state.snapshot, state)

    def is_asked(path: str) -> bool:
        # What hides a path, such as a linked folder above it, is reported in its place.
        return is_under(path, asked) or (
            state.entry(path) is not None and any(p.startswith(f"{path}/") for p in asked)
        )

    def task(index: int) -> "tuple[int, list[Finding], Remembered | None]":
        if remembered:
            return remembered.lint(units[index])
        return *lint(state, units[index], is_asked if asked else None, recorded=False)[:2], None

    def tell(done: int) -> None:
        if progress:
            progress(done, len(units))

    jobs = jobs or _jobs_that_pay(units)
    if jobs > 1 and len(units) > 1 and hasattr(os, "fork"):
        from lorelint.engine.checking import parallel

        # The first unit loads the parsers and validators once, for every worker to inherit.
        results = [task(0), *parallel.run(lambda index: task(index + 1), len(units) - 1, jobs, tell)]
    else:
        results = []
        for index in range(len(units)):
            results.append(task(index))
            tell(index + 1)
    if remembered:
        remembered.save({unit.key: entry for unit, (*_, entry) in zip(units, results, strict=True)})
    findings = dict.fromkeys(finding for _, found, _ in results for finding in found)
    return Report(sum(files for files, *_ in results), in_order(list(findings)))
