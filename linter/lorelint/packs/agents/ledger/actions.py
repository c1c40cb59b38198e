"""Hold an agent to its ledger: `load`, `checklist` and `verify`."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, why_not_written
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused
from lorelint.packs.agents.ledger.constraints import (
    ENTRIES_IN_FORCE,
    Item,
    Loaded,
    Verdict,
    Violation,
    ban_violations,
    checklist,
    checklist_violations,
    in_force,
)
from lorelint.packs.agents.ledger.entries import current_timestamp
from lorelint.packs.agents.ledger.files import (
    NumberedLine,
    agent_of,
    append_line,
    find_ledger,
    parse_entries,
    prepare_path,
    read_lines,
    reports_folder,
)
from lorelint.packs.agents.ledger.standing import standing
from lorelint.records.record import File
from lorelint.wording import quoted

_MAX_KEYS_SEARCHED = 20
_MAX_WORDS_SEARCHED = 20
_BACKSLASH = ord("\\")  # One byte is ten times quicker to look for than two.
_WORD = re.compile(rb"[a-z0-9]+")
# Anything but ASCII letters and digits, or a JSON escape such as `\n`.
_BETWEEN_WORDS = rb"(?:\\.|[^a-z0-9])++"


@checked
def ledger_load(
    root: StrPath, agent: str | None = None, *, last: int = ENTRIES_IN_FORCE, on_skip: OnSkip = ignore
) -> Loaded:
    """Return what the newest `last` entries of each shape say. With no ledger, every list is empty.

    `agent` may be None when the project has one ledger.
    """
    if last < 1:
        raise LoreError("`last` is how many entries to read, so it is at least 1.", field="last")
    project = Project(root)
    state = project.state_with_ignored()
    ledger = find_ledger(project, state, agent, on_skip)
    if ledger is None:
        return in_force([])
    return standing(state, ledger, on_skip, last).loaded


@checked
def ledger_checklist(
    root: StrPath, agent: str | None = None, *, on_skip: OnSkip = ignore
) -> tuple[Item, ...]:
    """Return an unanswered item for each loaded constraint and recent failure pattern."""
    return checklist(ledger_load(root, agent, on_skip=on_skip))


@checked
def ledger_verify(
    root: StrPath,
    agent: str | None,
    action: str,
    *,
    answers: Sequence[Item | Mapping[str, Any]] | None = None,
    log: bool = True,
    on_skip: OnSkip = ignore,
) -> Verdict:
    """Decide whether an action may go ahead. It does not understand prose.

    It says `revise` when the action holds the words or a trigger of any standing `MUST_NOT_DO`, however old,
    or when `answers` is given and leaves an item of the checklist unanswered or false. Each `revise`
    is logged, unless `log` is false. Raises `LoreError` if there is no ledger.
    """
    answer_mappings = None
    if answers is not None:
        answer_mappings = _as_mappings(answers)
    project = Project(root)
    state = project.state_with_ignored()
    ledger = find_ledger(project, state, agent, on_skip)
    if ledger is None:
        lack = "There is no ledger" if agent is None else f"{quoted(agent)} has no ledger"
        raise LoreError(f"{lack}, so nothing was verified. `lorelint ledger save` starts one.")

    loaded, triggered = standing(state, ledger, on_skip, action=action)
    violations: list[Violation] = []
    if triggered:
        # A ban may stand far from its trigger, and a second pass is cheaper than remembering every ban.
        lines = _lines_that_may_state(triggered, read_lines(state, ledger))
        violations += ban_violations(triggered, parse_entries(state, ledger, lines, ignore))
    if answer_mappings is not None:
        violations += checklist_violations(checklist(loaded), answer_mappings)
    if not violations:
        return Verdict("proceed", ())
    verdict = Verdict("revise", tuple(violations))
    if log:
        _log_verdict(project, ledger, action, verdict, on_skip)
    return verdict


def _lines_that_may_state(keys: Collection[str], lines: Iterable[NumberedLine]) -> Iterator[NumberedLine]:
    """Yield the lines whose bytes may hold one of some constraints. That spares parsing the others."""
    # With this many constraints, no search is made and every line is parsed.
    if len(keys) > _MAX_KEYS_SEARCHED:
        yield from lines
        return
    alternatives = []
    for key in keys:
        words = _WORD.findall(key.encode(errors="surrogatepass"))
        alternatives.append(_BETWEEN_WORDS.join(words[:_MAX_WORDS_SEARCHED]))
    pattern = re.compile(b"|".join(alternatives))
    for number, line in lines:
        # Beyond ASCII, or in a `\u` escape, a letter has too many spellings to search for.
        is_searchable = line.isascii() and not (_BACKSLASH in line and b"\\u" in line)
        if not is_searchable or pattern.search(line.lower()):
            yield number, line


def _as_mappings(answers: object) -> list[Mapping[str, Any]]:
    """Return a checklist's answers as mappings. Raise `LoreError` if they are no list of items."""
    if not isinstance(answers, list | tuple) or not all(isinstance(item, Item | Mapping) for item in answers):
        raise LoreError(
            "The answers must be the list that `lorelint ledger checklist` gives, "
            "with each item's `compliant` set to true or false.",
            field="answers",
        )
    return [asdict(item) if isinstance(item, Item) else item for item in answers]


def _log_verdict(project: Project, ledger: File, action: str, verdict: Verdict, on_skip: OnSkip) -> None:
    """Append a verdict to the agent's log of violations. A failure to do so is only a warning."""
    path = f"{reports_folder(ledger.path)}/{agent_of(ledger)}_violations.log"
    logged = {"timestamp": current_timestamp(), "action": action, **asdict(verdict)}
    line = json.dumps(logged, ensure_ascii=False).encode(errors="backslashreplace")
    try:
        append_line(prepare_path(project.root, path), line)
    except (OSError, Refused) as error:
        on_skip(Skipped(path, None, f"the violation was not logged: {why_not_written(error)}"))
