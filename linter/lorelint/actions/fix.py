"""`fix`: mends what can be mended without a guess, and says what it did."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.engine.fixing import Mending
from lorelint.engine.judging import breaches
from lorelint.engine.project import Folderish, Project
from lorelint.engine.run import Progress
from lorelint.engine.workspace import Workspace
from lorelint.engine.writing import Outcome, conclude, turn
from lorelint.model import LoreError, Report
from lorelint.rules import RULES
from lorelint.rules.history.change import Change
from lorelint.schema.expected import allowed_values
from lorelint.wording import choices, counted, nearest, quoted, spelled, suggestion

_MOST_FILES_NAMED, _MOST_VALUES_NAMED = 40, 8
_TOLD = {
    "bad-file-name": "renamed",
    "multiple-memories": "split",
    "missing-rumor": "new rumor",
    "reactivation-due": "brought back",
    "fade-due": "faded",
}


class Fixed(NamedTuple):
    """What was written, and the findings that are left."""

    outcome: Outcome
    report: Report


def _endangered(mending: Mending) -> dict[str, str]:
    """The files whose mending history would refuse, with the reason. Such a fix may have lost something."""
    workspace = mending.workspace
    if not workspace.log:
        return {}
    change = Change(workspace.before, workspace.world, set(workspace.log), lambda *_: "")
    return {mending.source(hit.record.path): hit.problem.message for hit in breaches(change)}


def _deeds(mending: Mending) -> Iterator[str]:
    done = sorted(mending.done.items())
    for path, rules in done[:_MOST_FILES_NAMED]:
        yield f"{path}: {', '.join(_TOLD.get(rule, f'mended {rule}') for rule in dict.fromkeys(rules))}"
    if len(done) > _MOST_FILES_NAMED:
        yield f"… and {counted(len(done) - _MOST_FILES_NAMED, 'more file')}."
    if done:
        tally = Counter(rule for _, rules in done for rule in set(rules))
        yield f"Fixed {counted(len(done), 'file')}: {', '.join(f'{n} {rule}' for rule, n in tally.most_common())}."
    for (path, rule), reason in mending.failed.items():
        yield f"{path}: could not fix {rule}. {reason}"


def _settings_to_add(mending: Mending) -> Iterator[str]:
    """The `[aliases]` and `[defaults]` lines that would mend the faults that recur."""
    wrong: dict[str, Counter[str]] = {}
    missing: Counter[str] = Counter()
    for rule, record, problem in mending.hits():
        keys = problem.place.keys
        if record.kind.name != "memory" or problem.fix or not keys or keys[0] in ("date", "generated"):
            continue
        value = value_at(record.data, keys)
        if rule.name in ("missing-field", "invalid-field") and value in (ABSENT, None):
            missing[str(keys[0])] += 1
        elif rule.name in ("invalid-field", "unknown-npc") and not isinstance(value, list | dict):
            wrong.setdefault(str(keys[0]), Counter())[" ".join(spelled(value).casefold().split())] += 1
    config = mending.workspace.config
    schema, table = config.schemas["memory"], "tool.lorelint." * (config.settings.file == "pyproject.toml")

    def options(name: str) -> list[str]:
        words = [str(word) for word in allowed_values(schema.at((name,)) or {})]
        return [*config.settings.subjects, "{self}"] if name == "subject" else words

    def comment(name: str, count: int) -> str:
        return f"  # {count} times" + (
            f"; choose from {choices(options(name))}".replace("`", "") if options(name) else ""
        )

    lines = []
    for name, values in wrong.items():
        recurring = [
            value
            for value, n in values.most_common(_MOST_VALUES_NAMED)
            if n > 1 and len(value) < 60 and "*" not in value
        ]
        others = values.total() - sum(values[value] for value in recurring)
        pairs = [(value, nearest(value, options(name)) or "…") for value in recurring] + [("*", "…")] * (
            others > 2
        )
        if pairs:
            inner = ", ".join(f'{json.dumps(old, ensure_ascii=False)} = "{new}"' for old, new in pairs)
            lines.append(f"{name} = {{ {inner} }}{comment(name, values.total())}")
    lines = [f"[{table}aliases]", *lines] if lines else []
    if defaults := [f"{name} = …{comment(name, n)}" for name, n in missing.items() if n > 1]:
        lines += [f"[{table}defaults]", *defaults]
    if lines:
        yield f"Some faults recur. To mend them all, add this to {config.settings.file or 'lorelint.toml'}, fill in each …, and run `lorelint fix` again:"
        yield from (f"  {line}" for line in lines)


def fix(
    root: Folderish = ".",
    paths: Sequence[Folderish] = (),
    *,
    only: Sequence[str] = (),
    unsafe: bool = False,
    diff: bool = False,
    progress: Progress | None = None,
) -> Fixed:
    """Applies the fixes at `paths`, or everywhere. `only` names the rules whose fixes are wanted."""
    for name in only:
        if name not in RULES:
            raise LoreError(
                f"There is no rule {quoted(name)}. {suggestion(name, RULES, '`lorelint rules` lists them.')}"
            )
    project = Project(root)
    asked = [project.existing(path) for path in paths]
    spared: dict[str, str] = {}
    with turn(project, diff) as finished:
        while True:
            workspace = Workspace(project.disk(), project.config)
            if not workspace.before.has_content():
                raise project.no_content(workspace.before)
            scope = [] if "" in asked else asked
            mending = Mending(
                workspace, scope, only=only, unsafe=unsafe, spared=spared.keys(), progress=progress
            ).run()
            endangered = _endangered(mending)
            if not endangered:
                break
            if endangered.keys() <= spared.keys():
                path, reason = min(endangered.items())
                raise LoreError(
                    f"Nothing was written, because history would refuse it at {path}: {reason}. Name other PATHs to fix those."
                )
            spared |= endangered
        outcome = conclude(project, workspace, diff)
    notes = ["Finished the work of a command that was interrupted."] if finished else []
    notes += [] if diff else _deeds(mending)
    notes += [
        f"{path}: left as it is, since history would refuse the fix: {why}" for path, why in spared.items()
    ]
    notes += _settings_to_add(mending)
    written = (*(finished.paths if finished else ()), *outcome.paths)
    return Fixed(Outcome(written, tuple(notes), outcome.patch), mending.report())
