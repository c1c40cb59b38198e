"""The `apply` command: write a turn's memories, rumors, drifts and state, all of them or none."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_calendar_date
from lorelint.actions.history.require_gate import require_gate
from lorelint.documents.field_path import parse_key_path
from lorelint.documents.prose import meaning
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import ProjectWorkspace, write
from lorelint.model import Finding, LoreError, Refused
from lorelint.packs.world.arguments import folder_named, slug_part
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.memories.actions import add_memory, today_of
from lorelint.packs.world.souls.actions import add_drift
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drifts
from lorelint.packs.world.turns.replies import (
    CANNOT_APPLY,
    TurnError,
    TurnRefused,
    error_at,
    memory_error,
    parse_turn,
    turn_refusal,
)
from lorelint.packs.world.turns.validation import Memories, total_drift_errors, try_memories, validate_turn
from lorelint.records.record import Record
from lorelint.slugs import slug_from
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.snapshot import base_name
from lorelint.wording import quoted


class Applied(NamedTuple):
    """The paths that were `written`, the turn's memories first, and the rules whose faults were `mended`."""

    written: tuple[str, ...] = ()
    mended: tuple[str, ...] = ()


@checked
def apply(
    root: StrPath,
    npc: str,
    turn: Mapping[str, Any] | str | bytes,
    *,
    date: str | None = None,
    dry_run: bool = False,
) -> Applied:
    """Write all that one scene does to an NPC or a town, or raise `TurnRefused` and write nothing.

    `turn` is a model's reply, or the JSON in it. A memory that the NPC has on that day is not written again.
    """
    data, had_debris = parse_turn(turn)
    writer = _TurnWriter(npc, data, date)
    if had_debris:
        writer.fixed_rules.add("model-debris")
    purpose = repr(("apply", npc, date, sha256(ascii(data).encode()).hexdigest()))
    try:
        outcome = write(Project(root, sees_ignored=True), writer.plan, purpose=purpose, diff=dry_run)
    except TurnRefused:
        raise
    except LoreError as error:
        raise turn_refusal(writer.errors_for(error)) from error
    # The turn's memories come first, then the other new files, and then the edited ones.
    written = sorted(
        outcome.paths, key=lambda path: (path not in writer.index_by_path, path not in outcome.made)
    )
    return Applied(tuple(written), tuple(sorted(writer.fixed_rules)))


class _TurnWriter:
    """Writes one turn. It remembers which files it made, so that a finding can be traced to its cause."""

    def __init__(self, npc: str, data: dict[str, Any], date: str | None) -> None:
        self._npc = npc
        self._data = data
        self._date = date
        self._soul_path = ""
        self.fixed_rules: set[str] = set()
        self.index_by_path: dict[str, int] = {}
        """For each memory that was written, its index in the turn."""

    def plan(self, workspace: ProjectWorkspace) -> None:
        """Validate the turn, and make its changes in a workspace."""
        folder = folder_named(workspace.state, self._npc, towns=True)
        date = require_calendar_date(workspace.config, "date", self._date) or today_of(folder)
        self._soul_path = folder.soul_path

        turn = validate_turn(self._data, folder)
        memories = _without_known_memories(turn.memories, folder, date)
        tried = try_memories(workspace, folder, date, memories)
        errors = turn.errors + tried.errors + total_drift_errors(memories)
        if errors:
            raise turn_refusal(errors)
        self.fixed_rules |= turn.fixed_rules | tried.fixed_rules

        for index, memory in memories.items():
            path = self._add_memory(workspace, folder, index, memory, tried.fields[index])
            for list_name in DRIFT_LISTS:
                for entry in memory.get(list_name, ()):
                    add_drift(
                        workspace, list_name, self._npc, base_name(path), entry["trait"], entry["drift"]
                    )
        for name, value in turn.soul_fields.items():
            _set_lived_field(workspace, folder, name, value)
        _require_not_ignored(workspace, [fields.get("subject") for fields in tried.fields.values()])
        require_gate(workspace)

    def _add_memory(
        self,
        workspace: ProjectWorkspace,
        folder: Folder,
        index: int,
        memory: dict[str, Any],
        fields: dict[str, Any],
    ) -> str:
        """Write one of the turn's memories under a free name, with its fixed `fields`. Return its path."""
        stem = f"{fields['date']}_{_slug_for(memory)}"
        cited = _cited_names(folder, [*fields.get("witnesses", ()), *fields.get("onlookers", ())])
        name = workspace.free_name(folder.memory_folder, stem, barred=cited)
        try:
            path = add_memory(workspace, self._npc, slug_part(name), fields, memory["body"])
        except LoreError as error:
            if error.field in memory:
                turn_error = error_at(("memories", index, str(error.field)), "invalid-field", error.message)
            elif error.field == "date":
                turn_error = TurnError(None, "memory-after-death", error.message)
            else:
                turn_error = TurnError(None, CANNOT_APPLY, error.message)
            raise turn_refusal([turn_error]) from None
        self.index_by_path[path] = index
        return path

    def errors_for(self, error: LoreError) -> list[TurnError]:
        """Turn the reason why the plan could not be written into errors of the turn."""
        if isinstance(error, Refused) and error.findings:
            return [self._error_for(finding) for finding in error.findings]
        return [TurnError(None, CANNOT_APPLY, error.message, error.hint)]

    def _error_for(self, finding: Finding) -> TurnError:
        """Trace a finding in what would have been written to the field of the turn that caused it."""
        if finding.rule == "memory-rewritten":
            message = f"the published memory {finding.path} was deleted, and this turn would take its name"
            return TurnError(None, CANNOT_APPLY, message, "Put it back with `lorelint restore`.")
        if finding.path in self.index_by_path:
            return memory_error(self.index_by_path[finding.path], finding)
        where = "a rumor or an older memory"
        if finding.path == self._soul_path:
            where = "the soul"
            # What a soul has under `lived`, a turn has at its top.
            keys_in_turn = parse_key_path(finding.field)[1:]
            if keys_in_turn and keys_in_turn[0] in ("current_state", "tendencies"):
                return error_at(
                    keys_in_turn, finding.rule, finding.message.replace("`lived.", "`"), finding.hint
                )
        return TurnError(None, finding.rule, f"in {where}, as this turn would leave it: {finding.message}")


def _without_known_memories(memories: Memories, folder: Folder, date: str) -> Memories:
    """Drop each memory whose body the owner has on that day already, so that a retry is harmless."""
    known_bodies = set()
    # Where the fields are unreadable, the body has no known start, so the whole text is kept.
    unreadable_texts = []
    for record in _memories_of_day(folder, date):
        if record.prose is None:
            unreadable_texts.append(meaning(record.text))
        else:
            known_bodies.add(meaning(record.prose))
    new_memories = {}
    for index, memory in memories.items():
        body = meaning(memory.get("body", ""))
        is_known = body in known_bodies or any(text.endswith(f"--- {body}") for text in unreadable_texts)
        if not body or not is_known:
            known_bodies.add(body)
            new_memories[index] = memory
    return new_memories


def _memories_of_day(folder: Folder, date: str) -> Iterator[Record]:
    """Yield the memories whose file names start with a date, without reading the others."""
    for name in folder.memory_names:
        if name.startswith(date):
            record = folder.memory(name)
            if record:
                yield record


def _slug_for(memory: dict[str, Any]) -> str:
    """Return a slug from the first of a memory's `slug`, `gist` and `body` that gives one."""
    for field in ("slug", "gist", "body"):
        slug = slug_from(memory.get(field, ""))
        if slug:
            return slug
    return "memory"


def _cited_names(folder: Folder, audience: Iterable[str]) -> set[str]:
    """Return the memory names that the owner's drifts and the audience's memories cite.

    A new memory that took a deleted one's name would inherit those.
    """
    names = set()
    if folder.soul:
        for _, entry in drifts(folder.soul):
            names.add(entry.get("event_ref", ""))
    for npc in audience:
        hearer = folder.world.npc(npc)
        if hearer is None:
            continue
        origins, _ = hearer.origins
        for origin in origins:
            teller, _, name = origin.rpartition("/")
            if teller == folder.id:
                names.add(name)
    return names


def _set_lived_field(workspace: ProjectWorkspace, folder: Folder, name: str, value: object) -> None:
    """Set a field in a soul's `lived` block. Raise `Refused` if that block cannot be read."""
    soul = folder.soul
    if soul is None or soul.get("lived") is None:
        raise Refused(
            f"{quoted(name)} cannot be set, since {folder.soul_path} has no readable `lived` block."
        )
    if soul.get("lived", name) != value:
        workspace.set(soul, {("lived", name): value})


def _require_not_ignored(workspace: ProjectWorkspace, subjects: Iterable[object]) -> None:
    """Raise `Refused` if git ignores a file that the turn writes or names, which the commit would lack."""
    paths = set(workspace.log)
    world = World.of(workspace.before)
    for subject in subjects:
        for folder in world.namesakes(str(subject)):
            paths.add(folder.soul_path)
    ignored = would_ignore(workspace.project.root, paths)
    if ignored:
        raise Refused(f"Git ignores {min(ignored)}, so the turn could not be committed. Change `.gitignore`.")
