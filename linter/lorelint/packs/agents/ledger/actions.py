"""Holds an agent to its ledger: `load`, `checklist` and `verify`."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_of
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused
from lorelint.packs.agents.ledger.constraints import (
    LAST,
    Item,
    Loaded,
    Verdict,
    banned,
    checklist,
    in_force,
    unmet,
)
from lorelint.packs.agents.ledger.entries import now
from lorelint.packs.agents.ledger.files import (
    agent_of,
    append_line,
    entries,
    find_ledger,
    made_way,
    reports_folder,
)
from lorelint.packs.agents.ledger.standing import standing
from lorelint.records.record import File
from lorelint.wording import quoted

_MOST_SIEVED = 20
_BACKSLASH = ord("\\")  # One byte is ten times quicker to look for than two.
_WORD = re.compile(rb"[a-z0-9]+")
_BETWEEN_WORDS = rb"(?:\\.|[^a-z0-9])++"


@checked
def ledger_load(
    root: StrPath, agent: str | None = None, *, last: int = LAST, on_skip: OnSkip = ignore
) -> Loaded:
    """What the newest `last` entries of each shape say. With no ledger, every list is empty.

    `agent` may be None when the project has one ledger.
    """
    if last < 1:
        raise LoreError("`last` is how many entries to read, so it is at least 1.", field="last")
    project = Project(root)
    state = project.state_with_ignored()
    file = find_ledger(project, state, agent, on_skip)
    return standing(state, file, on_skip, last).loaded if file else in_force(())


@checked
def ledger_checklist(
    root: StrPath, agent: str | None = None, *, on_skip: OnSkip = ignore
) -> tuple[Item, ...]:
    """An unanswered item for each loaded constraint and recent failure pattern."""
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
    """Whether an action may go ahead. It does not understand prose.

    It says `revise` when the action holds the words or a trigger of any standing `MUST_NOT_DO`, however old,
    or when `answers` is given and leaves an item of the checklist unanswered or false. Each `revise`
    is logged, unless `log` is false. Raises `LoreError` if there is no ledger.
    """
    given = None if answers is None else _answers(answers)
    project = Project(root)
    state = project.state_with_ignored()
    file = find_ledger(project, state, agent, on_skip)
    if file is None:
        whose = "There is no ledger" if agent is None else f"{quoted(agent)} has no ledger"
        raise LoreError(f"{whose}, so nothing was verified. `lorelint ledger save` starts one.")
    loaded, tripped = standing(state, file, on_skip, action=action)
    # A ban may stand far from its trigger, and a second look is cheaper than remembering every one.
    naming = entries(state, file, ignore, _may_name(tripped)) if tripped else ()
    violations = (*banned(tripped, naming), *(() if given is None else unmet(checklist(loaded), given)))
    verdict = Verdict("revise" if violations else "proceed", violations)
    if violations and log:
        _log(project, file, action, verdict, on_skip)
    return verdict


def _may_name(keys: Collection[str]) -> Callable[[bytes], bool] | None:
    """Tells from its bytes whether a line may hold one of a few constraints, which spares parsing it."""
    if len(keys) > _MOST_SIEVED:
        return None
    words = (_WORD.findall(key.encode(errors="surrogatepass"))[:_MOST_SIEVED] for key in keys)
    search = re.compile(b"|".join(map(_BETWEEN_WORDS.join, words))).search

    def may_name(line: bytes) -> bool:
        # Beyond ASCII, or in an escape, a letter has too many spellings.
        return not line.isascii() or (_BACKSLASH in line and b"\\u" in line) or bool(search(line.lower()))

    return may_name


def _answers(answers: object) -> list[Mapping[str, Any]]:
    if not isinstance(answers, list | tuple) or not all(isinstance(item, Item | Mapping) for item in answers):
        raise LoreError(
            "The answers must be the list that `lorelint ledger checklist` gives, "
            "with each item's `compliant` set to true or false.",
            field="answers",
        )
    return [asdict(item) if isinstance(item, Item) else item for item in answers]


def _log(project: Project, ledger: File, action: str, verdict: Verdict, on_skip: OnSkip) -> None:
    path = f"{reports_folder(ledger.path)}/{agent_of(ledger)}_violations.log"
    line = json.dumps({"timestamp": now(), "action": action} | asdict(verdict), ensure_ascii=False)
    try:
        append_line(made_way(project.root, path), line.encode(errors="backslashreplace"))
    except (OSError, Refused) as error:
        on_skip(Skipped(path, None, f"the violation was not logged: {reason_of(error)}"))
