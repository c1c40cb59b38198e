"""Write the memories in a model's reply, with the fixes that are safe."""

from collections.abc import Mapping
from functools import partial
from hashlib import sha256

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project
from lorelint.documents.edits import comments
from lorelint.documents.text import Malformed, decode
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import check_state
from lorelint.engine.fixing.loop import SPLIT_OFF, FixLoop
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.model import Refused
from lorelint.packs.world.arguments import folder_named, slug_given
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.actions import (
    apply_consequences,
    memory_text,
    new_memory_path,
    normalized_fields,
    today_of,
)
from lorelint.packs.world.memories.remedies import date_readings
from lorelint.packs.world.model_output.debris import without_debris, words_left_out
from lorelint.packs.world.model_output.junk import find_junk
from lorelint.packs.world.model_output.replies import cut_off_error, skip_to_memory
from lorelint.packs.world.model_output.rules import model_debris, unfinished_body
from lorelint.records.kinds import Kind
from lorelint.records.parts import parts
from lorelint.records.record import Record
from lorelint.rules.fields import cut_value
from lorelint.rules.rule import Rule


@checked
def memory_from_reply(
    root: StrPath, npc: str, slug: str, reply: str | bytes, fields: Mapping[str, object] | None = None
) -> Outcome:
    """Write the memories in a model's reply, if the safe fixes leave no error in them.

    `fields` win over those that the reply gives.
    """
    if isinstance(reply, str):
        reply = reply.encode(errors="surrogatepass")
    overrides = normalized_fields(fields or {})
    plan = partial(_add_reply, npc=npc, slug=slug, reply=reply, overrides=overrides)
    purpose = ("new memory", npc, slug, sha256(reply).hexdigest(), *overrides.items())
    return write(open_project(root), plan, purpose=repr(purpose))


def _add_reply(
    workspace: Workspace, npc: str, slug: str, reply: bytes, overrides: Mapping[str, object]
) -> None:
    """Write a reply as a memory's file, fix it, and split it if it holds several memories."""
    folder = folder_named(workspace.state, npc, towns=True)
    kind = folder.memory_kind
    try:
        whole_reply = decode(reply)
    except Malformed as error:
        raise Refused(f"Nothing was written: {error.message}.", field="reply", hint=error.hint) from None
    text, is_fenced = skip_to_memory(whole_reply)
    date = _date_for(text, folder, overrides)
    first_path = new_memory_path(workspace, folder, date, slug_given(slug))
    workspace.create(first_path, text)

    paths, fixed_rules = _apply_fixes(workspace, first_path, text)
    paths = [_override_fields(workspace, path, kind, overrides) for path in paths]
    preamble = _preamble(whole_reply, text)
    if preamble:
        workspace.events.append(Event("dropped", paths[0], detail=preamble))
    if text.strip() != whole_reply.strip():
        fixed_rules.add(model_debris.name)
    for path in paths:
        if _remove_debris(workspace, path, kind, is_fenced):
            fixed_rules.add(model_debris.name)
        _refuse_junk(workspace.read(path, kind))
        _apply_usual_layout(workspace, path, kind)
    if not is_fenced:
        _refuse_if_cut_off(workspace, paths, text)
    for rule_name in sorted(fixed_rules):
        workspace.events.append(Event("mended", workspace.current_path(first_path), rule=rule_name))
    apply_consequences(workspace, folder, set(paths))


def _date_for(text: str, folder: Folder, overrides: Mapping[str, object]) -> str:
    """Return the caller's date, or that of the reply's first memory however it is spelled, or else today."""
    if "date" in overrides:
        return str(overrides["date"])
    reader = folder.state.config.reader(folder.memory_kind)
    first_memory = parts(reader, reader.text("", "", text))[0]
    written = (first_memory.data or {}).get("date")
    for date in date_readings(str(written), first_memory, ("date",)):
        if isinstance(date, str) and folder.state.is_date(date):
            return date
    return today_of(folder)


def _preamble(whole_reply: str, text: str) -> str:
    """Return what a reply has above `text`, which is its end."""
    reply = whole_reply.strip()
    return reply[: len(reply) - len(text.strip())].strip()


def _leaves_story_alone(rule: Rule) -> bool:
    """Return whether a rule's fix only corrects a file, and makes nothing happen in the world."""
    return rule.repair is None or not rule.repair.tells_story


def _apply_fixes(workspace: Workspace, path: str, text: str) -> tuple[list[str], set[str]]:
    """Fix a new file. Return the paths of the memories that it became, and the names of the rules fixed."""
    loop = FixLoop(workspace, [path], only=_leaves_story_alone).run()
    fixed_rules: set[str] = set()
    for rule_names in loop.done.values():
        fixed_rules.update(rule_names)
    fixed_rules.discard(SPLIT_OFF)
    paths = [workspace.current_path(created) for created in (path, *loop.made)]
    if " #" in text:
        # A model writes no comments, so a `#` after a value belongs to it. Elsewhere that fix is unsafe.
        loop = FixLoop(workspace, paths, only=lambda rule: rule.name == cut_value.name, unsafe=True).run()
        if loop.done:
            fixed_rules.add(cut_value.name)
    return paths, fixed_rules


def _override_fields(workspace: Workspace, path: str, kind: Kind, overrides: Mapping[str, object]) -> str:
    """Set the caller's fields in a memory. Return its path, which changes with its date."""
    memory = workspace.read(path, kind)
    if overrides and memory.data is not None:
        workspace.set(memory, {(field,): value for field, value in overrides.items()})
    folder, _, name = path.rpartition("/")
    if "date" in overrides and not name.startswith(f"{overrides['date']}_"):
        _, _, name_without_date = name.partition("_")
        workspace.move(path, f"{folder}/{overrides['date']}_{name_without_date}")
    return workspace.current_path(path)


def _remove_debris(workspace: Workspace, path: str, kind: Kind, is_fenced: bool) -> bool:
    """Take the debris out of a memory's body and gist, and return whether they had any."""
    old_content = workspace.content(path)
    memory = workspace.read(path, kind)
    if memory.prose:
        header = memory.text[: memory.body_start]
        body = memory.text[memory.body_start :]
        clean_body = without_debris(body, field="reply", is_fenced=is_fenced)
        if clean_body != body:
            workspace.rewrite(path, f"{header}\n{clean_body}\n")
            # Tell the user of any words that went with the tags.
            for words in words_left_out(body, is_fenced=is_fenced):
                workspace.events.append(Event("dropped", path, detail=words))
    gist = memory.fields.get("gist")
    if isinstance(gist, str):
        clean_gist = without_debris(gist, field="reply")
        if clean_gist != gist:
            workspace.set(workspace.read(path, kind), {("gist",): clean_gist})
    return workspace.content(path) != old_content


def _refuse_junk(memory: Record) -> None:
    """Raise `Refused` if a memory's body or one of its fields has a text that a turn could not have."""
    texts = [("body", memory.prose)]
    for name, value in memory.fields.items():
        items = value if isinstance(value, list) else [value]
        texts += [(name, item) for item in items]
    for name, text in texts:
        if not isinstance(text, str):
            continue
        junk = find_junk(text)
        if junk:
            message = f"Nothing was written: the memory's {name} {junk.problem}."
            raise Refused(message, field="reply", hint=junk.hint)


def _apply_usual_layout(workspace: Workspace, path: str, kind: Kind) -> None:
    """Lay a memory out as `new memory` would, keeping its comments, unless that would change a value."""
    memory = workspace.read(path, kind)
    if memory.data is None or not memory.prose:
        return
    text = memory_text(workspace, memory.data, memory.text[memory.body_start :])
    header = memory.regions[0]
    comment_lines = ""
    for _, comment in comments(memory.text[header.start : header.end]):
        comment_lines += f"{comment}\n"
    # The comments go at the end of the front matter, above its closing `---`.
    text = text.replace("\n---\n", f"\n{comment_lines}---\n", 1)
    if workspace.config.reader(kind).text(path, memory.name, text).data == memory.data:
        workspace.rewrite(path, text)


def _refuse_if_cut_off(workspace: Workspace, paths: list[str], reply: str) -> None:
    """Raise `Refused` if a reply ends with a memory's last word, in the middle of a sentence."""
    reply = reply.rstrip()
    # A full stop or the end of a tag shows that the reply is whole, which spares the check.
    if reply.endswith((".", ">")):
        return
    for finding in check_state(workspace.state, paths).findings:
        if finding.rule == unfinished_body.name and reply.endswith(finding.offending):
            raise cut_off_error("a sentence")
