"""The `recall` and `prompt` commands: what an NPC remembers in a scene, and the prompt around that."""

from collections.abc import Iterable, Mapping, Sequence, Set
from copy import deepcopy
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_to_distrust
from lorelint.documents.text import Malformed
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, argument
from lorelint.packs.world.arguments import folder_named, town_of
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.kinds import MISPLACED
from lorelint.packs.world.recall.personality import Personality, personality_of
from lorelint.packs.world.recall.ranking import (
    DEFAULT_LIMIT,
    Memory,
    Recalled,
    perception_tags,
    rank_memories,
)
from lorelint.packs.world.recall.sections import build_prompt, within_budget
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry, Snapshot, join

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
    The memories of the NPC's town count as theirs, up to their today or their death.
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
    personality, memories = _personality_and_memories(root, npc, perception, query, conversation, on_skip)
    try:
        return build_prompt(personality, perception, memories, conversation, rules)
    except RecursionError:
        raise LoreError("The perception is nested too deeply, or holds itself.", field="perception") from None


@checked
def prompt_data(
    root: StrPath,
    npc: str,
    *,
    perception: Mapping[str, Any] | None = None,
    query: str = "",
    conversation: str = "",
    rules: str = "",
    on_skip: OnSkip = ignore,
) -> dict[str, Any]:
    """Return what `prompt` tells, as data with a key for each section, even an empty one."""
    perception = _checked_perception(perception)
    personality, memories = _personality_and_memories(root, npc, perception, query, conversation, on_skip)
    return {
        # The soul's values are shared with later calls, and the caller may edit these.
        "personality": deepcopy(personality),
        "perception": dict(perception),
        "memories": [asdict(memory) for memory in within_budget(memories)],
        "conversation": conversation,
        "rules": rules,
    }


def _personality_and_memories(
    root: StrPath, npc: str, perception: Mapping[str, Any], query: str, conversation: str, on_skip: OnSkip
) -> tuple[Personality, list[Recalled]]:
    """Read the two parts of a prompt that come from the world's files."""
    project = Project(root)
    folder = folder_named(project.state_with_ignored(), npc)
    _report_invalid_soul(folder, on_skip)
    queries = _queries(query, conversation)
    memories = _best_memories(project, folder, perception_tags(perception), queries, DEFAULT_LIMIT, on_skip)
    return personality_of(folder), memories


def _checked_perception(perception: object) -> Mapping[str, Any]:
    """Return a perception, or an empty one for None. Raise `LoreError` if it is not a mapping."""
    if perception is None:
        return {}
    if not isinstance(perception, Mapping):
        raise LoreError(
            'A perception is a JSON object, such as `{"location": "Old Mill", "time": "dusk"}`.',
            field="perception",
        )
    return perception


def _report_invalid_soul(folder: Folder, on_skip: OnSkip) -> None:
    """Tell `on_skip` if any of a soul's fields are left out of the personality."""
    reason: str | None = "there is no such file"
    if folder.soul:
        reason = reason_to_distrust(folder.soul)
    if reason:
        on_skip(Skipped(folder.soul_path, None, f"the personality lacks what could not be read: {reason}"))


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
    """Return the best memories for some tags and queries. Each further query counts half as much."""
    memories = _read_memories(project, folder, on_skip) + _town_memories(project, folder, on_skip)
    scores: dict[str, float] = {}
    for position, query in enumerate(queries):
        index = _word_index(project.root / folder.path)
        for name, score in index.scores(memories, query).items():
            scores[name] = scores.get(name, 0) + score / 2**position
    return rank_memories(memories, tags, scores, folder.settings, limit)


def _town_memories(project: Project, npc: Folder, on_skip: OnSkip) -> list[Memory]:
    """Return the memories of an NPC's town, but for those from after the NPC's today or death."""
    town_path = join(npc.settings.world, f"{town_of(npc)}/environment")
    town = npc.world.folder_of(town_path)
    if town is None:
        return []
    memories = _read_memories(project, town, on_skip)
    last_day = npc.today or npc.fact("died") or npc.fact("last_simulated")
    if last_day:
        memories = [memory for memory in memories if memory.fields.get("date", "") <= last_day]
    return [memory._replace(town=town.id) for memory in memories]


@lru_cache(maxsize=_MAX_NPCS_CACHED)
def _word_index(folder: Path) -> "WordIndex":
    """Return the index of words that this process keeps for an NPC's folder."""
    from lorelint.packs.world.recall.search import WordIndex

    return WordIndex()


class _ParsedFile(NamedTuple):
    content: bytes
    result: Memory | Skipped


@lru_cache(maxsize=2 * _MAX_NPCS_CACHED)  # Each may have a town of their own.
def _parsed_files(folder: Path, config_fingerprint: str) -> dict[str, _ParsedFile]:
    """Return the cache, by file name, of what earlier calls parsed in an NPC's or a town's folder."""
    return {}


def _read_memories(project: Project, folder: Folder, on_skip: OnSkip) -> list[Memory]:
    """Return a folder's valid memories. Every file is read, but parsed again only if a byte has changed."""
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
