"""Checks a world, or some paths in it."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lorelint.documents.text import Malformed
from lorelint.engine.lint import Result, lint
from lorelint.model import Report, in_order
from lorelint.records.units import Folder, Unit
from lorelint.records.world import World, is_under
from lorelint.sources.disk import Disk

if TYPE_CHECKING:
    from lorelint.engine.cache import Entry

Progress = Callable[[int, int], None]
"""Told how many units are done, and of how many."""

_FILES_FOR_A_JOB = 750


def _jobs_that_pay(units: Sequence[Unit]) -> int:
    folders = [unit for unit in units if isinstance(unit, Folder)]
    sample = folders[:: len(folders) // 8 + 1]
    try:
        files = sum(len(folder.world.snapshot.list(folder.memory_folder)) + 10 for folder in sample)
    except Malformed:
        return 1
    worth = files * len(folders) // max(len(sample), 1) // _FILES_FOR_A_JOB
    if worth < 2:
        return 1
    from lorelint.engine.parallel import usable_cores

    return min(worth, usable_cores())


def check_world(
    world: World,
    paths: Sequence[str] = (),
    *,
    cache: bool = False,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Report:
    """The findings at `paths`, or everywhere. `jobs=None` takes as many processes as pay."""
    asked = set(paths)
    units = world.units_at(list(asked)) if asked else world.units
    remembered = None
    if cache and not asked and isinstance(world.snapshot, Disk):
        from lorelint.engine.cache import Cache

        remembered = Cache(world.snapshot, world)

    def is_asked(path: str) -> bool:
        # What hides a path, such as a linked folder above it, is reported in its place.
        return is_under(path, asked) or (
            world.entry(path) is not None and any(p.startswith(f"{path}/") for p in asked)
        )

    def task(index: int) -> "tuple[Result, Entry | None]":
        return (
            remembered.lint(units[index])
            if remembered
            else (lint(units[index], is_asked if asked else None), None)
        )

    def tell(done: int) -> None:
        if progress:
            progress(done, len(units))

    jobs = jobs or _jobs_that_pay(units)
    if jobs > 1 and len(units) > 1 and hasattr(os, "fork"):
        from lorelint.engine import parallel

        # The first unit loads the parsers and validators once, for every worker to inherit.
        results = [task(0), *parallel.run(lambda index: task(index + 1), len(units) - 1, jobs, tell)]
    else:
        results = []
        for index in range(len(units)):
            results.append(task(index))
            tell(index + 1)
    if remembered:
        remembered.save({unit.path: entry for unit, (_, entry) in zip(units, results, strict=True) if entry})
    findings = [finding for result, _ in results for finding in result.findings]
    return Report(sum(result.files for result, _ in results), in_order(list(dict.fromkeys(findings))))
