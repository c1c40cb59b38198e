"""Writes a turn's memories, rumors, drifts and state: all of them, or none."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.given import date_given
from lorelint.actions.history.require_gate import require_gate
from lorelint.documents.field_path import undotted
from lorelint.documents.prose import meaning
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import ProjectWorkspace, write
from lorelint.model import Finding, LoreError, Refused
from lorelint.packs.world.arguments import folder_named
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.memories.actions import add_memory, today_of
from lorelint.packs.world.souls.actions import add_drift
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drifts
from lorelint.packs.world.turns.replies import (
    CANNOT_APPLY,
    TurnError,
    TurnRefused,
    error_at,
    of_memory,
    parsed,
    refusal,
)
from lorelint.packs.world.turns.validation import repaired, shaped
from lorelint.slugs import slug_from
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.snapshot import base_name
from lorelint.wording import quoted


class Applied(NamedTuple):
    """The paths that were `written`, the turn's memories first, and the rules whose faults were `mended`."""

    written: tuple[str, ...] = ()
    mended: tuple[str, ...] = ()


class _Turn:
    """The steps of one turn. It keeps what they made, so that a finding can be traced to its cause."""

    def __init__(self, npc: str, turn: object, date: str | None) -> None:
        self.mended: set[str] = set()
        self.npc, self.data, self.date = npc, parsed(turn, self.mended), date
        self.memories: dict[str, int] = {}
        self.soul_path = ""

    def plan(self, workspace: ProjectWorkspace) -> None:
        folder = folder_named(workspace.state, self.npc, towns=True)
        date = date_given(workspace.config, "date", self.date) or today_of(workspace.state, folder)
        self.soul_path = folder.soul_path
        memories, soul_fields, errors = shaped(self.data, workspace.config, folder, self.mended)
        memories = _new_memories(folder, date, memories)
        fields, more = repaired(workspace, folder, date, memories, self.mended)
        if errors or more:
            raise refusal([*errors, *more])
        for index, memory in memories.items():
            path = self._add_memory(workspace, folder, index, memory, fields[index])
            for kind in DRIFT_LISTS:
                for entry in memory.get(kind, ()):
                    add_drift(workspace, kind, self.npc, base_name(path), entry["trait"], entry["drift"])
        for name, value in soul_fields.items():
            _set_state(workspace, folder, name, value)
        _require_kept_by_git(workspace, [each.get("subject") for each in fields.values()])
        require_gate(workspace)

    def _add_memory(
        self,
        workspace: ProjectWorkspace,
        folder: Folder,
        index: int,
        memory: dict[str, Any],
        fields: dict[str, Any],
    ) -> str:
        slugs = (slug_from(memory.get(name, "")) for name in ("slug", "gist", "body"))
        stem = f"{fields['date']}_{next(filter(None, slugs), 'memory')}"
        cited = _cited_names(folder, fields.get("witnesses", ()))
        name = workspace.free_name(folder.memory_folder, stem, barred=cited)
        try:
            path = add_memory(workspace, self.npc, name[11:-3], fields, memory["body"])
        except LoreError as error:
            if error.field in memory:
                raise refusal(
                    [error_at(("memories", index, str(error.field)), "invalid-field", error.message)]
                ) from None
            rule = "memory-after-death" if error.field == "date" else CANNOT_APPLY
            raise refusal([TurnError(None, rule, error.message)]) from None
        self.memories[path] = index
        return path

    def error(self, finding: Finding) -> TurnError:
        """A finding in what would have been written, as a fault of the turn."""
        if finding.rule == "memory-rewritten":
            message = f"the published memory {finding.path} was deleted, and this turn would take its name"
            return TurnError(None, CANNOT_APPLY, message, "Put it back with `lorelint restore`.")
        if finding.path in self.memories:
            return of_memory(self.memories[finding.path], finding)
        keys = undotted(finding.field)
        if finding.path == self.soul_path and keys[1:2] in (("current_state",), ("tendencies",)):
            return error_at(keys[1:], finding.rule, finding.message.replace("`lived.", "`"), finding.hint)
        whose = "the soul" if finding.path == self.soul_path else "a rumor or an older memory"
        return TurnError(None, finding.rule, f"in {whose}, as this turn would leave it: {finding.message}")


def _new_memories(
    folder: Folder, date: str, memories: dict[int, dict[str, Any]]
) -> dict[int, dict[str, Any]]:
    """By their places in the turn, the memories that the owner does not have on that day."""
    names = (name for name in folder.memory_names if name.startswith(date))
    of_the_day = list(filter(None, map(folder.memory, names)))
    known, found = {meaning(each.prose) for each in of_the_day if each.prose}, {}
    # Where the fields are broken, the body has no known start.
    endings = [meaning(each.text) for each in of_the_day if each.prose is None]
    for index, memory in memories.items():
        body = meaning(memory.get("body", ""))
        if not body or not (body in known or any(text.endswith(f"--- {body}") for text in endings)):
            known.add(body)
            found[index] = memory
    return found


def _cited_names(folder: Folder, witnesses: Iterable[str]) -> set[str]:
    """What drifts and rumors cite. A memory that took a deleted one's name would inherit those."""
    hearers = filter(None, map(folder.world.npc, witnesses))
    origins = (origin.rpartition("/") for hearer in hearers for origin in hearer.origins[0])
    causes = (entry.get("event_ref", "") for _, entry in (drifts(folder.soul) if folder.soul else ()))
    return {*causes, *(name for teller, _, name in origins if teller == folder.id)}


def _require_kept_by_git(workspace: ProjectWorkspace, subjects: Iterable[object]) -> None:
    """What cites a file that git ignores would be left dangling in the commit."""
    named = (
        folder.soul_path for each in subjects for folder in World.of(workspace.before).namesakes(str(each))
    )
    if ignored := would_ignore(workspace.project.root, {*workspace.log, *named}):
        raise Refused(f"Git ignores {min(ignored)}, so the turn could not be committed. Change `.gitignore`.")


def _set_state(workspace: ProjectWorkspace, folder: Folder, name: str, value: object) -> None:
    if folder.soul is None or folder.soul.get("lived") is None:
        raise Refused(
            f"{quoted(name)} cannot be set, since {folder.soul_path} has no readable `lived` block."
        )
    if folder.soul.get("lived", name) != value:
        workspace.set(folder.soul, {("lived", name): value})


@checked
def apply(
    root: StrPath,
    npc: str,
    turn: Mapping[str, Any] | str | bytes,
    *,
    date: str | None = None,
    dry_run: bool = False,
) -> Applied:
    """Writes all that one scene does to an NPC or a town, or raises `TurnRefused` and writes nothing.

    `turn` is a model's reply, or the JSON in it. A memory that the NPC has on that day is not written again.
    """
    steps = _Turn(npc, turn, date)
    purpose = repr(("apply", npc, date, sha256(ascii(steps.data).encode()).hexdigest()))
    try:
        outcome = write(Project(root, sees_ignored=True), steps.plan, purpose=purpose, diff=dry_run)
    except TurnRefused:
        raise
    except LoreError as error:
        errors = list(map(steps.error, error.findings)) if isinstance(error, Refused) else []
        raise refusal(errors or [TurnError(None, CANNOT_APPLY, error.message, error.hint)]) from error
    written = sorted(outcome.paths, key=lambda path: (path not in steps.memories, path not in outcome.made))
    return Applied(tuple(written), tuple(sorted(steps.mended)))
