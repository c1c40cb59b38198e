"""Checks one state of a project, or some paths in it."""

import os
from collections.abc import Callable, Iterator, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from lorelint.engine.checking.lint import lint
from lorelint.model import Finding, Report, in_order
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.records.units import Batch, Unit, Wanted
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import is_under

if TYPE_CHECKING:
    from lorelint.engine.checking.cache import CacheEntry

Progress = Callable[[int, int], None]
"""Is told how many units are done, and of how many."""

# One process is started for each so many files.
_FILES_FOR_A_JOB = 750
# Up to this many units, none are joined into batches.
_FEW_UNITS = 500
# How many files a batch has, on average.
_UNITS_JOINED = 64


class _Outcome(NamedTuple):
    """What the checking of one unit gives."""

    files: int
    findings: list[Finding]
    new_cache_entry: "CacheEntry | None" = None


def _starts_batch(path: str) -> bool:
    """Return whether a new batch starts at a path, as it does at about one in `_UNITS_JOINED`.

    A hash of the path decides, and not a count, so that a new file leaves the other batches, and their
    entries in the cache, as they were.
    """
    return crc32(path.encode(errors="replace")) % _UNITS_JOINED == 0


def _with_small_units_joined(state: State, units: Sequence[Unit]) -> Iterator[Unit]:
    """Yield the units, with neighbouring files of one record each joined into batches.

    To handle a unit for each such file costs more than to check it.
    """
    files: list[File] = []
    for unit in units:
        is_small = type(unit) is Unit and unit.files[0].kind.is_one_record
        if files and (not is_small or _starts_batch(unit.path)):
            yield Batch(state, files[0].path, files)
            files = []
        if is_small:
            files += unit.files
        else:
            yield unit
    if files:
        yield Batch(state, files[0].path, files)


def _choose_job_count(units: Sequence[Unit]) -> int:
    """Return how many processes are worth starting, going by the sizes of a few of the units."""
    if not units:
        return 1
    # At most eight units, evenly spaced.
    sample = units[:: len(units) // 8 + 1]
    estimated_files = sum(unit.size() for unit in sample) * len(units) // len(sample)
    jobs = estimated_files // _FILES_FOR_A_JOB
    if jobs < 2:
        return 1
    from lorelint.engine.checking.parallel import usable_cores

    return min(jobs, usable_cores())


def _path_filter(state: State, asked: Set[str]) -> Wanted | None:
    """Return the test of whether a file is among those asked for, or None if all are."""
    if not asked:
        return None

    def is_asked(path: str) -> bool:
        if is_under(path, asked):
            return True
        # What hides an asked path, such as a linked folder above it, is reported in its place.
        return state.entry(path) is not None and any(inner.startswith(f"{path}/") for inner in asked)

    return is_asked


def _check_units(
    units: Sequence[Unit], check: Callable[[Unit], _Outcome], jobs: int, progress: Progress | None
) -> list[_Outcome]:
    """Return each unit's outcome, in order, from up to `jobs` processes."""

    def report_progress(done: int) -> None:
        if progress:
            progress(done, len(units))

    if jobs > 1 and len(units) > 1 and hasattr(os, "fork"):
        from lorelint.engine.checking import parallel

        # The first unit loads the parsers and validators once, for every worker to inherit.
        first = check(units[0])
        others = units[1:]
        return [first, *parallel.run(lambda index: check(others[index]), len(others), jobs, report_progress)]
    outcomes = []
    for unit in units:
        outcomes.append(check(unit))
        report_progress(len(outcomes))
    return outcomes


def check_state(
    state: State,
    paths: Sequence[str] = (),
    *,
    cache: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report:
    """Return the findings at `paths`, or everywhere.

    With `jobs=None`, choose the number of processes from the size of the project.
    """
    asked = set(paths)
    units = state.units_at(list(asked)) if asked else state.units
    if len(units) > _FEW_UNITS:
        units = list(_with_small_units_joined(state, units))
    is_wanted = _path_filter(state, asked)
    findings_cache = None
    # The cache holds the results of whole units, and goes by the times of files on disk.
    if cache and not asked and isinstance(state.snapshot, Disk):
        from lorelint.engine.checking.cache import Cache

        findings_cache = Cache(state.snapshot, state)

    def check(unit: Unit) -> _Outcome:
        if findings_cache:
            return _Outcome(*findings_cache.lint(unit))
        result = lint(state, unit, is_wanted, recorded=False)
        return _Outcome(result.files, result.findings)

    outcomes = _check_units(units, check, jobs or _choose_job_count(units), progress)
    if findings_cache:
        entries = [outcome.new_cache_entry for outcome in outcomes]
        findings_cache.save({unit.key: entry for unit, entry in zip(units, entries, strict=True)})
    findings = []
    for outcome in outcomes:
        findings += outcome.findings
    # A file that two units hold may get the same finding from both.
    distinct = list(dict.fromkeys(findings))
    return Report(sum(outcome.files for outcome in outcomes), in_order(distinct))
