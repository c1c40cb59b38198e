"""What an NPC remembers in given surroundings, and the prompt that is built around that."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, breakage, ignore
from lorelint.documents.text import Malformed
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, argument
from lorelint.packs.world.arguments import folder_named
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import MEMORY, MISPLACED
from lorelint.packs.world.recall.ranking import LIMIT, Memory, Recalled, brought_to_mind, perception_tags
from lorelint.packs.world.recall.sections import assemble
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.slugs import is_id
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent

if TYPE_CHECKING:
    from lorelint.packs.world.recall.search import WordIndex

_NPCS_KEPT = 32
_LONGEST_QUERY = 10_000
_LINES_RECALLED_BY = 4


class _OneNpc(Disk):
    """The disk with one NPC on it, so that finding it takes no longer in a world of thousands."""

    def __init__(self, root: Path, state: str, npc: str) -> None:
        super().__init__(root)
        self._state, self._npc = state, npc

    def list(self, folder: str) -> Mapping[str, Entry]:
        if base_name(folder) != "npcs" or parent(parent(folder)) != self._state:
            return super().list(folder)
        path = self.root / folder / self._npc
        is_there = entry_at(self, folder) is Entry.FOLDER and os.path.isdir(path) and not path.is_symlink()
        return {self._npc: Entry.FOLDER} if is_there else {}


def _folder(project: Project, npc: str) -> Folder:
    if is_id(npc):
        state = State(_OneNpc(project.root, project.config.settings.world, npc), project.config)
        if World.of(state).is_npc(npc):
            return folder_named(state, npc)
    return folder_named(project.state_with_ignored(), npc)


@lru_cache(maxsize=_NPCS_KEPT)
def _parsed_before(folder: Path, fingerprint: str) -> dict[str, tuple[bytes, Memory | Skipped]]:
    """What earlier calls made of each file. It is still read, and parsed again if a byte differs."""
    return {}


@lru_cache(maxsize=_NPCS_KEPT)
def _word_index(folder: Path) -> "WordIndex":
    from lorelint.packs.world.recall.search import WordIndex

    return WordIndex()


def _bytes(disk: Snapshot, file: File) -> bytes | None:
    try:
        return disk.read(file.path) if file.entry is Entry.FILE else None
    except Malformed:
        return None


def _memory(record: Record) -> Memory | Skipped:
    if record.kind is MISPLACED:
        return Skipped(record.path, None, "skipped: only a `.md` file directly in `memories` is a memory")
    reason = breakage(record) if record.faults else None
    if reason or not record.prose:
        return Skipped(record.path, None, f"skipped: {reason or 'it has no body'}")
    return Memory(record.name, record.fields, record.prose)


def _memories(project: Project, folder: Folder, on_skip: OnSkip) -> Iterator[Memory]:
    state, content = folder.state, project.config.reader(MEMORY).content
    known = _parsed_before(project.root / folder.path, project.config.fingerprint)
    # Reading them all before parsing any is quicker than taking turns.
    files = [(file, _bytes(state.snapshot, file)) for file in folder.files if file.path != folder.soul_path]
    for file, raw in files:
        if raw is None or file.kind is not MEMORY:
            found = _memory(state.read(file))
        elif (before := known.get(file.name)) and before[0] == raw:
            found = before[1]
        else:
            found = _memory(content(file.path, file.name, raw))
            known[file.name] = raw, found
        if isinstance(found, Memory):
            yield found
        else:
            on_skip(found)


def _queries(query: str, conversation: str = "") -> list[str]:
    """Return the texts to search by: the query, or else the conversation's last lines, newest first."""
    if len(query) > _LONGEST_QUERY:
        raise LoreError(
            f"{argument('query')} is longer than {_LONGEST_QUERY:,} characters.",
            field="query",
            hint="Give only what was said last.",
        )
    if query:
        return [query]
    ending = conversation.rstrip()[-_LONGEST_QUERY:]
    lines = [line for line in ending.splitlines() if line.strip()]
    return list(reversed(lines[-_LINES_RECALLED_BY:]))


def _recalled(
    project: Project, folder: Folder, tags: Set[str], queries: Sequence[str], limit: int, on_skip: OnSkip
) -> list[Recalled]:
    """Return the best memories for some tags and queries. Each query counts half as much as the last."""
    memories = list(_memories(project, folder, on_skip))
    scores: dict[str, float] = {}
    for position, query in enumerate(queries):
        index = _word_index(project.root / folder.path)
        for name, score in index.scores(memories, query).items():
            scores[name] = scores.get(name, 0) + score / 2**position
    return brought_to_mind(memories, tags, scores, folder.settings, limit)


def _seen(perception: object) -> Mapping[str, Any]:
    if perception is None or isinstance(perception, Mapping):
        return perception or {}
    raise LoreError(
        'A perception is a JSON object, such as `{"location": "Old Mill", "time": "dusk"}`.',
        field="perception",
    )


@checked
def recall(
    root: StrPath,
    npc: str,
    tags: Iterable[str] = (),
    *,
    perception: Mapping[str, Any] | None = None,
    query: str = "",
    limit: int = LIMIT,
    on_skip: OnSkip = ignore,
) -> list[Recalled]:
    """The NPC's memories that share the most with `tags` and the tags of `perception`, best first.

    After those come the memories whose body or gist has words of `query`, which also breaks ties.
    Faded memories and those that share nothing are left out. Raises `LoreError` if there is no such NPC.
    """
    if limit < 0:
        raise LoreError("`limit` is the most memories to give, so it cannot be below 0.", field="limit")
    wanted = {tag_key(tag) for tag in ([tags] if isinstance(tags, str) else tags)}
    wanted |= perception_tags(_seen(perception))
    project = Project(root)
    return _recalled(project, _folder(project, npc), wanted, _queries(query), limit, on_skip)


@checked
def prompt(
    root: StrPath,
    npc: str,
    *,
    perception: Mapping[str, Any] | None = None,
    query: str = "",
    conversation: str = "",
    rules: str = "",
    on_skip: OnSkip = ignore,
) -> str:
    """The NPC's personality, perception, memories, conversation and rules, less the empty ones.

    Memories are recalled by `perception` and `query`. Without a query, the conversation's last lines serve.
    """
    seen = _seen(perception)
    project = Project(root)
    folder = _folder(project, npc)
    soul = folder.soul
    reason = breakage(soul) if soul else "there is no such file"
    if reason:
        on_skip(Skipped(folder.soul_path, None, f"the personality lacks what could not be read: {reason}"))
    queries = _queries(query, conversation)
    memories = _recalled(project, folder, perception_tags(seen), queries, LIMIT, on_skip)
    try:
        return assemble(soul.fields if soul else {}, seen, memories, conversation, rules)
    except RecursionError:
        raise LoreError("The perception is nested too deeply, or holds itself.", field="perception") from None
