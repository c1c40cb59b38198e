"""Writes the memories in a model's output, with the repairs that are safe."""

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
from lorelint.packs.world.memories.actions import fields_given, follow_through, free_path, laid_out, today_of
from lorelint.packs.world.model_output.debris import without_debris, words_left_out
from lorelint.packs.world.model_output.replies import cut_off, from_memory_on
from lorelint.packs.world.model_output.rules import unfinished_body
from lorelint.records.kinds import Kind
from lorelint.records.parts import parts
from lorelint.records.state import State
from lorelint.rules.fields import cut_value
from lorelint.rules.remedies import date_readings


def _date_in(text: str, kind: Kind, state: State) -> str | None:
    """The date of the first memory in a model's output, however mangled."""
    reader = state.config.reader(kind)
    first = parts(reader, reader.text("", "", text))[0]
    written = date_readings(str((first.data or {}).get("date")), first, ("date",))
    return next((day for day in written if isinstance(day, str) and state.is_date(day)), None)


def _tidy(workspace: Workspace, path: str, kind: Kind) -> None:
    """Gives a sound memory the one layout, unless that would change what it says."""
    memory = workspace.read(path, kind)
    if memory.data is not None and memory.prose:
        text = laid_out(workspace, memory.data, memory.text[memory.body_start :])
        start, end = memory.regions[0].start, memory.regions[0].end
        kept = (comment for _, comment in comments(memory.text[start:end]))
        text = text.replace("\n---\n", "\n".join(("", *kept, "---\n")), 1)
        if workspace.config.reader(kind).text(path, memory.name, text).data == memory.data:
            workspace.rewrite(path, text)


def _clear(workspace: Workspace, path: str, kind: Kind, is_fenced: bool) -> bool:
    """Takes the debris out of a memory's body and gist, and says whether it had any."""
    before, memory = workspace.content(path), workspace.read(path, kind)
    if memory.prose:
        body = memory.text[memory.body_start :]
        if (clear := without_debris(body, field="reply", is_fenced=is_fenced)) != body:
            workspace.rewrite(path, f"{memory.text[: memory.body_start]}\n{clear}\n")
            for words in words_left_out(body, is_fenced=is_fenced):
                workspace.events.append(Event("dropped", path, detail=words))
    gist = memory.fields.get("gist")
    if isinstance(gist, str) and (clear := without_debris(gist, field="reply")) != gist:
        workspace.set(workspace.read(path, kind), {("gist",): clear})
    return workspace.content(path) != before


def _overrule(workspace: Workspace, path: str, kind: Kind, fields: Mapping[str, object]) -> str:
    """Puts the caller's fields in place of a reply's, and gives the path, whose name follows the date."""
    folder, _, name = path.rpartition("/")
    memory = workspace.read(path, kind)
    if fields and memory.data is not None:
        workspace.set(memory, {(field,): value for field, value in fields.items()})
    if "date" in fields and not name.startswith(f"{fields['date']}_"):
        workspace.move(path, f"{folder}/{fields['date']}_{name.partition('_')[2]}")
    return workspace.path_now(path)


def _refuse_unfinished(workspace: Workspace, paths: list[str], reply: str) -> None:
    """A reply that ends with its last memory's last word, in the middle of a sentence, was cut off."""
    if reply.rstrip().endswith((".", ">")):
        return
    for found in check_state(workspace.state, paths).findings:
        if found.rule == unfinished_body.name and reply.rstrip().endswith(found.offending):
            raise cut_off("a sentence")


def add_reply(
    workspace: Workspace, npc: str, slug: str, reply: bytes, fields: Mapping[str, object]
) -> list[str]:
    """Writes the memories in a model's output, with the safe repairs, and gives their paths."""
    state = workspace.state
    folder = folder_named(state, npc, towns=True)
    kind = folder.memory_kind
    try:
        whole = decode(reply)
    except Malformed as error:
        raise Refused(f"Nothing was written: {error.message}.", field="reply", hint=error.hint) from None
    text, is_fenced = from_memory_on(whole)
    date = str(fields["date"]) if "date" in fields else _date_in(text, kind, state) or today_of(state, folder)
    path = free_path(workspace, folder, date, slug_given(slug))
    workspace.create(path, text)
    loop = FixLoop(workspace, [path], only=lambda rule: not (rule.repair and rule.repair.tells_story)).run()
    mended = {rule for rules in loop.done.values() for rule in rules} - {SPLIT_OFF}
    made = [workspace.path_now(each) for each in (path, *loop.made)]
    if " #" in text and FixLoop(workspace, made, only=lambda rule: rule is cut_value, unsafe=True).run().done:
        mended.add(cut_value.name)
    paths = [_overrule(workspace, each, kind, fields) for each in made]
    if above := whole.strip()[: -len(text.strip()) or None].strip():
        workspace.events.append(Event("dropped", paths[0], detail=above))
    for each in paths:
        if _clear(workspace, each, kind, is_fenced) or text.strip() != whole.strip():
            mended.add("model-debris")
        _tidy(workspace, each, kind)
    if not is_fenced:
        _refuse_unfinished(workspace, paths, text)
    workspace.events += [Event("mended", workspace.path_now(path), rule=rule) for rule in sorted(mended)]
    follow_through(workspace, folder, set(paths))
    return list(dict.fromkeys(map(workspace.path_now, paths)))


@checked
def memory_from_reply(
    root: StrPath, npc: str, slug: str, reply: str | bytes, fields: Mapping[str, object] | None = None
) -> Outcome:
    """Writes the memories in a model's output, if the safe repairs leave no error in them.

    `fields` win over those that the output gives.
    """
    raw = reply if isinstance(reply, bytes) else reply.encode(errors="surrogatepass")
    given = fields_given(fields or {})
    plan = partial(add_reply, npc=npc, slug=slug, reply=raw, fields=given)
    purpose = ("new memory", npc, slug, sha256(raw).hexdigest(), *given.items())
    return write(open_project(root), plan, purpose=repr(purpose))
