"""The `recall` and `prompt` commands: what an NPC remembers in a scene, and the prompt around that."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_to_distrust
from lorelint.documents.text import Malformed
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, argument
from lorelint.packs.world.arguments import folder_named
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.kinds import MISPLACED
from lorelint.packs.world.recall.ranking import (
    DEFAULT_LIMIT,
    Memory,
    Recalled,
    perception_tags,
    rank_memories,
)
from lorelint.packs.world.recall.sections import build_prompt
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry, Snapshot

if TYPE_CHECKING:
    from lorelint.packs.world.recall.search import WordIndex

_MAX_NPCS_CACHED = 32
_MAX_QUERY_LENGTH = 10_000
_CONVERSATION_LINES_SEARCHED = 4


@checked
def recall(
    root: StrPath,
    npc: str,
    tags: Iterable[str] = (),
    *,
    perception: Mapping[str, Any] | None = None,
    query: str = "",
    limit: int = DEFAULT_LIMIT,
    on_skip: OnSkip = ignore,
) -> list[Recalled]:
    """Return the NPC's memories that share the most with `tags` and the tags of `perception`, best first.

    After those come the memories whose body or gist has words of `query`, which also breaks ties.
    Faded memories and those that share nothing are left out. Raises `LoreError` if there is no such NPC.
    """
    if limit < 0:
        raise LoreError("`limit` is the most memories to give, so it cannot be below 0.", field="limit")
    if isinstance(tags, str):
        tags = [tags]
    tag_keys = {tag_key(tag) for tag in tags}
    tag_keys |= perception_tags(_checked_perception(perception))
    project = Project(root)
    folder = folder_named(project.state_with_ignored(), npc)
    return _best_memories(project, folder, tag_keys, _queries(query), limit, on_skip)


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
    """Return the NPC's personality, perception, memories, conversation and rules, less the empty ones.

    Memories are recalled by `perception` and `query`. Without a query, the conversation's last lines serve.
    """
    perception = _checked_perception(perception)
    project = Project(root)
    folder = folder_named(project.state_with_ignored(), npc)
    soul_fields = _soul_fields(folder, on_skip)
    queries = _queries(query, conversation)
    memories = _best_memories(project, folder, perception_tags(perception), queries, DEFAULT_LIMIT, on_skip)
    try:
        return build_prompt(soul_fields, perception, memories, conversation, rules)
    except RecursionError:
        raise LoreError("The perception is nested too deeply, or holds itself.", field="perception") from None


def _checked_perception(perception: object) -> Mapping[str, Any]:
    if perception is None:
        return {}
    if not isinstance(perception, Mapping):
        raise LoreError(
            'A perception is a JSON object, such as `{"location": "Old Mill", "time": "dusk"}`.',
            field="perception",
        )
    return perception


def _soul_fields(folder: Folder, on_skip: OnSkip) -> Mapping[str, Any]:
    """Return the valid fields of an NPC's soul, and tell `on_skip` if any are left out."""
    fields: Mapping[str, Any] = {}
    reason: str | None = "there is no such file"
    if folder.soul:
        fields = folder.soul.fields
        reason = reason_to_distrust(folder.soul)
    if reason:
        on_skip(Skipped(folder.soul_path, None, f"the personality lacks what could not be read: {reason}"))
    return fields


def _queries(query: str, conversation: str = "") -> list[str]:
    """Return the texts to search by: the query, or else the conversation's last lines, newest first."""
    if len(query) > _MAX_QUERY_LENGTH:
        raise LoreError(
            f"{argument('query')} is longer than {_MAX_QUERY_LENGTH:,} characters.",
            field="query",
            hint="Give only what was said last.",
        )
    if query:
        return [query]
    ending = conversation.rstrip()[-_MAX_QUERY_LENGTH:]
    lines = [line for line in ending.splitlines() if line.strip()]
    return list(reversed(lines[-_CONVERSATION_LINES_SEARCHED:]))


def _best_memories(
    project: Project, folder: Folder, tags: Set[str], queries: Sequence[str], limit: int, on_skip: OnSkip
) -> list[Recalled]:
    """Return the best memories for some tags and queries. Each query counts half as much as the last."""
    memories = _read_memories(project, folder, on_skip)
    scores: dict[str, float] = {}
    for position, query in enumerate(queries):
        index = _word_index(project.root / folder.path)
        for name, score in index.scores(memories, query).items():
            scores[name] = scores.get(name, 0) + score / 2**position
    return rank_memories(memories, tags, scores, folder.settings, limit)


@lru_cache(maxsize=_MAX_NPCS_CACHED)
def _word_index(folder: Path) -> "WordIndex":
    """Return the index of words that this process keeps for an NPC's folder."""
    from lorelint.packs.world.recall.search import WordIndex

    return WordIndex()


class _ParsedFile(NamedTuple):
    content: bytes
    result: Memory | Skipped


@lru_cache(maxsize=_MAX_NPCS_CACHED)
def _parsed_files(folder: Path, config_fingerprint: str) -> dict[str, _ParsedFile]:
    """Return the cache, by file name, of what earlier calls parsed in an NPC's folder."""
    return {}


def _read_memories(project: Project, folder: Folder, on_skip: OnSkip) -> list[Memory]:
    """Return an NPC's valid memories. Every file is read, but parsed again only if a byte has changed."""
    reader = project.config.reader(folder.memory_kind)
    cache = _parsed_files(project.root / folder.path, project.config.fingerprint)
    files = [file for file in folder.files if file.path != folder.soul_path]
    # Reading them all before parsing any is quicker than taking turns.
    contents = [_read_bytes(folder.state.snapshot, file) for file in files]
    memories = []
    for file, content in zip(files, contents, strict=True):
        if content is None or file.kind is not folder.memory_kind:
            result = _memory_or_skipped(folder.state.read(file))
        else:
            parsed = cache.get(file.name)
            if parsed is None or parsed.content != content:
                record = reader.content(file.path, file.name, content)
                parsed = _ParsedFile(content, _memory_or_skipped(record))
                cache[file.name] = parsed
            result = parsed.result
        if isinstance(result, Memory):
            memories.append(result)
        else:
            on_skip(result)
    return memories


def _read_bytes(snapshot: Snapshot, file: File) -> bytes | None:
    """Return a file's content, or None if it is no plain file or cannot be read."""
    if file.entry is not Entry.FILE:
        return None
    try:
        return snapshot.read(file.path)
    except Malformed:
        return None


def _memory_or_skipped(record: Record) -> Memory | Skipped:
    """Return a record as a memory that can be recalled, or the reason why it cannot be."""
    if record.kind is MISPLACED:
        return Skipped(record.path, None, "skipped: only a `.md` file directly in `memories` is a memory")
    reason = reason_to_distrust(record)
    if reason:
        return Skipped(record.path, None, f"skipped: {reason}")
    if not record.prose:
        return Skipped(record.path, None, "skipped: it has no body")
    return Memory(record.name, record.fields, record.prose)
