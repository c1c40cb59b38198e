"""`fix`: mends what can be mended without a guess, and says what it did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorelint.actions.recurring import settings_to_add
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import Progress
from lorelint.engine.fixing.loop import SPLIT_OFF, FixLoop
from lorelint.engine.gating.judging import breaches_in
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, conclude, out_of_sight, write_lock
from lorelint.model import LoreError, Report
from lorelint.rules import RULES
from lorelint.rules.rule import Repair
from lorelint.rules.ruleset import rules_of
from lorelint.wording import counted, quoted, suggestion

_MOST_FILES_NAMED = 40


class Fixed(NamedTuple):
    """What was written, and the findings that are left."""

    outcome: Outcome
    report: Report


def _endangered(loop: FixLoop) -> dict[str, str]:
    """The files whose mending history would refuse, with the reason."""
    return {loop.source(hit.record.path): hit.problem.message for hit in breaches_in(loop.workspace)}


def _deed(name: str) -> str:
    repair = RULES[name].repair if name in RULES else Repair(deed=name)
    return (repair and repair.deed) or f"mended {name}"


def _deeds(loop: FixLoop) -> Iterator[str]:
    done = sorted(loop.done.items())
    for path, rules in done[:_MOST_FILES_NAMED]:
        yield f"{path}: {', '.join(map(_deed, dict.fromkeys(rules)))}"
    if len(done) > _MOST_FILES_NAMED:
        yield f"… and {counted(len(done) - _MOST_FILES_NAMED, 'more file')}."
    if done:
        tally = Counter(rule for _, rules in done for rule in dict.fromkeys(rules) if rule != SPLIT_OFF)
        rules_told = ", ".join(f"{rule} in {n}" for rule, n in tally.most_common())
        yield f"Wrote {counted(len(done), 'file')}. Fixed {rules_told}."
    for (path, rule), reason in loop.failed.items():
        yield f"{path}: could not fix {rule}. {reason}"


def fix(
    root: StrPath = ".",
    paths: Sequence[StrPath] = (),
    *,
    only: Sequence[str] = (),
    unsafe: bool = False,
    diff: bool = False,
    progress: Progress | None = None,
) -> Fixed:
    """Applies the fixes at `paths`, or everywhere. `only` names the rules whose fixes are wanted."""
    project = Project(root)
    for name in only:
        if name not in (known := rules_of(project.config).by_name):
            raise LoreError(
                f"There is no rule {quoted(name)}. {suggestion(name, known, '`lorelint rules` lists them.')}"
            )
    asked = [project.existing(path) for path in paths]
    if not (world := project.world()).has_content():
        raise project.no_content(world)
    spared: dict[str, str] = {}
    ignored: set[str] = set()
    with write_lock(project, diff) as recovery:
        while True:
            workspace = Workspace(project.disk(), project.config)
            workspace.ignored = ignored
            scope = [] if "" in asked else asked
            loop = FixLoop(
                workspace,
                scope,
                only=lambda rule: not only or rule.name in only,
                unsafe=unsafe,
                spared=spared.keys(),
                progress=progress,
            ).run()
            # A file that the next run cannot see would be made again by it.
            if unseen := out_of_sight(project, workspace) - ignored:
                ignored |= unseen
                continue
            endangered = _endangered(loop)
            if not endangered:
                break
            if endangered.keys() <= spared.keys():
                path, reason = min(endangered.items())
                raise LoreError(
                    f"Nothing was written, because history would refuse it at {path}: {reason}. "
                    "To fix other files, name them as PATHs."
                )
            spared |= endangered
        outcome = conclude(project, workspace, diff)
    notes = list(recovery.notes)
    notes += [] if diff else _deeds(loop)
    notes += [
        f"{path}: left as it is, since history would refuse the fix: {why}" for path, why in spared.items()
    ]
    notes += settings_to_add(loop.hits(), project.config)
    written = (*recovery.paths, *outcome.paths)
    return Fixed(Outcome(written, tuple(notes), outcome.patch), loop.report())
