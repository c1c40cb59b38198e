"""Holds a turn's shape and its texts to what may be saved."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lorelint.documents.field_path import undotted
from lorelint.documents.layout import document
from lorelint.documents.prose import visible
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, WAS, is_own, value_at
from lorelint.editing.workspace import Workspace
from lorelint.engine.fixing.loop import FixLoop
from lorelint.model import Finding, KeyPath, Refused, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.actions import usual_fields
from lorelint.packs.world.memories.prose import is_unfinished
from lorelint.packs.world.model_output.debris import without_debris
from lorelint.packs.world.settings import WorldSettings
from lorelint.packs.world.souls.actions import LARGEST_DRIFT
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.packs.world.turns.replies import TurnError, error_at, of_memory
from lorelint.packs.world.turns.schema import MOST_ITEMS, memory_fields, movable_traits, state_fields
from lorelint.records.config import Config
from lorelint.regex import regex
from lorelint.rules.remedies import readings
from lorelint.schema.validate import Schema
from lorelint.wording import choices, quoted, suggestion

MOST_MEMORIES = 20
_PROSE = ("body", "gist", "current_state", "tendencies")
_UNSAVABLE = regex("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A heading may stand in a list or a quotation, and a line of `=` or `-` makes one of the line above.
_MARKUP = regex(
    r"""(?mx) --- | ``` | ~~~ | <!-- | ^[ \t]*+(?:\+\+\+|<{7}|>{7})
    | ^[-+*>0-9.) \t]*+\#{1,6}(?!\S) | ^[> \t]*+(?:=++|-++)[ \t]*+$"""
)


def _group(fields: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(required), "additionalProperties": False}


def _list(items: dict[str, Any], most: int = MOST_ITEMS) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _shape(config: Config, folder: Folder) -> Schema:
    """What `apply` reads. A memory's own fields are left to the rules, which know the aliases."""
    text = {"type": "string"}
    known = movable_traits(folder.soul) if folder.soul else []
    step = {"type": "number", "minimum": -LARGEST_DRIFT, "maximum": LARGEST_DRIFT}
    drift = _group({"trait": text | ({"enum": known} if known else {}), "drift": step}, "trait", "drift")
    memory: dict[str, Any] = {name: {"maxItems": MOST_ITEMS} for name in memory_fields(config, folder)}
    memory |= dict.fromkeys(("body", "gist", "slug"), text)
    memory |= {} if folder.is_town else dict.fromkeys(DRIFT_LISTS, _list(drift))
    soul_fields = {
        name: _list(text) if name == "tendencies" else text for name in state_fields(config, folder)
    }
    document = _group({"memories": _list(_group(memory, "body"), MOST_MEMORIES), **soul_fields})
    return Schema(document, config.settings.calendar, lambda _: False)


def _is_blank(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _without_blanks(value: Any, keys: KeyPath = ()) -> Any:
    """A model that must write every key has these ways to say nothing. A field's own value is left whole."""
    if isinstance(value, list) and keys[-1] in ("tags", "tendencies"):
        return [item for item in value if not _is_blank(item)]
    if isinstance(value, list):
        return [_without_blanks(item, (*keys, index)) for index, item in enumerate(value)]
    if isinstance(value, dict) and (len(keys) < 3 or keys[2] in DRIFT_LISTS):
        inner = {key: _without_blanks(item, (*keys, key)) for key, item in value.items()}
        return {key: item for key, item in inner.items() if not _is_blank(item)}
    return value


def _places(value: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    yield keys, value
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield from _places(item, (*keys, key))


def _put(turn: dict[str, Any], keys: KeyPath, value: object) -> None:
    holder: Any = value_at(turn, keys[:-1])
    holder[keys[-1]] = value


def _unknown(shape: Schema, keys: KeyPath) -> TurnError:
    name, known = str(keys[-1]), shape.names_at(keys[:-1])
    hint = suggestion(name, known, f"The fields here are {choices(known, 'and')}. Use those only.")
    if len(keys) == 1 and name in shape.names_at(("memories", 0)):
        hint = "Move it into an item of the list `memories`."
    elif len(keys) > 1 and name in shape.names_at(()):
        hint = "Move it to the top of the turn, beside `memories`."
    return error_at(keys, "unknown-field", f"{quoted(name)} is not a field of a turn here", hint)


def _shape_errors(turn: dict[str, Any], shape: Schema, mended: set[str]) -> Iterator[TurnError]:
    # A schema lets a writer's own `x-` fields pass, but they are not a model's to set.
    for keys, _ in _places(turn):
        if keys and is_own(keys[-1]) and shape.names_at(keys[:-1]) and shape.at(keys) is None:
            yield _unknown(shape, keys)
    for fault in () if shape.surely_valid(turn) else shape.faults(turn):
        keys = fault.place.keys
        meant = (
            each for each in readings(value_at(turn, keys), shape.at(keys) or {}) if shape.accepts(keys, each)
        )
        if fault.rule == "unknown-field":
            yield _unknown(shape, keys)
        elif (value := next(meant, ABSENT)) is not ABSENT:
            _put(turn, keys, value)
            mended.add(fault.rule)
        else:
            yield error_at(keys, fault.rule, fault.message, fault.hint)


def _plain(text: str, keys: KeyPath, mended: set[str]) -> str:
    """A model's text as it may be saved. The refusal's `field` is the rule that it breaks."""
    name = next(key for key in reversed(keys) if isinstance(key, str))
    if found := _UNSAVABLE.search(text):
        message = f"this holds the character U+{ord(found[0]):04X}, which is not text"
        raise Refused(message, field="invalid-field", hint="Leave it out.")
    given = composed("\n".join(text.splitlines())).strip()
    if (text := without_debris(given, field="model-debris")) != given:
        mended.add("model-debris")
    if name == "gist" or isinstance(keys[-1], int):
        text = " ".join(text.split())
    if name in ("body", "gist") and (found := _MARKUP.search(text)):
        message = f"this holds {quoted(found[0].strip())}, which is markup"
        raise Refused(message, field="invalid-field", hint="Write plain sentences only.")
    if not any(map(str.isalnum, visible(text))) and (name in _PROSE or text != given):
        raise Refused("this has no words", field="empty-body", hint="Write it in plain words.")
    if name == "body" and is_unfinished(text):
        hint = "Finish the sentence, and end it with a full stop."
        raise Refused("this stops in the middle of a sentence", field="unfinished-body", hint=hint)
    return text


def _text_errors(turn: dict[str, Any], mended: set[str]) -> Iterator[TurnError]:
    for keys, value in list(_places(turn)):
        if isinstance(value, str) and keys[-1] != "slug":
            try:
                _put(turn, keys, _plain(value, keys, mended))
            except Refused as refused:
                yield error_at(keys, str(refused.field), refused.message, refused.hint)


def _repeat_errors(memory: dict[str, Any], index: int, mended: set[str]) -> Iterator[TurnError]:
    """A memory moves each trait once. An entry that only repeats another is dropped."""
    moved: dict[str, object] = {}
    for kind in (kind for kind in DRIFT_LISTS if kind in memory):
        entries, memory[kind] = memory[kind], []
        for number, entry in enumerate(entries):
            trait, drift = entry["trait"], entry["drift"]
            if trait not in moved:
                moved[trait] = drift
                memory[kind].append(entry)
            elif moved[trait] == drift:
                mended.add("duplicate-entry")
            else:
                keys = "memories", index, kind, number, "trait"
                hint = "Name each trait once at most, under either `wounds` or `growth`."
                yield error_at(keys, "duplicate-entry", f"{quoted(trait)} is moved twice", hint)


class Shaped(NamedTuple):
    """The sound parts of a turn, with each memory under its index, and the `errors` of the rest."""

    memories: dict[int, dict[str, Any]]
    soul_fields: dict[str, object]
    errors: list[TurnError]


def shaped(data: dict[str, Any], config: Config, folder: Folder, mended: set[str]) -> Shaped:
    """Leaves out what is absent, mends slips and debris, and adds their rules to `mended`."""
    turn: dict[str, Any] = _without_blanks(data)
    listed = turn["memories"] if isinstance(turn.get("memories"), list) else []
    memories = {index: each for index, each in enumerate(listed[:MOST_MEMORIES]) if isinstance(each, dict)}
    for holder in (turn, *memories.values()):
        if holder.pop("date", None) is not None:
            mended.add("date-mismatch")
    errors = list(_text_errors(turn, mended))
    errors += _shape_errors(turn, _shape(config, folder), mended)
    faulty = {undotted(error.field)[:3] for error in errors}
    for index, memory in memories.items():
        memories[index] = {
            key: value for key, value in memory.items() if ("memories", index, key) not in faulty
        }
        errors += _repeat_errors(memories[index], index, mended)
    soul_fields = {name: turn[name] for name in state_fields(config, folder) if name in turn}
    if not errors and (habits := soul_fields.get("tendencies")) and len(set(habits)) < len(habits):
        soul_fields["tendencies"] = list(dict.fromkeys(habits))
        mended.add("duplicate-entry")
    return Shaped(memories, soul_fields, errors)


_REPAIRS = ("invalid-field", "invalid-date", "unknown-npc")
# What the rest of the turn may yet change, such as a house rule's verdict, is judged at its end.
_SETTLED = (*_REPAIRS, "missing-field", "multiple-memories")
_MOST_NAMED = 12


def _has_default(workspace: Workspace, finding: Finding) -> bool:
    name = finding.field or ""
    field = workspace.config.schemas["memory"].at((name,)) or {}
    return finding.rule == "missing-field" and (
        "default" in field or name in WorldSettings.of(workspace.config.settings).defaults
    )


def _error(folder: Folder, index: int, finding: Finding) -> TurnError:
    error = of_memory(index, finding)
    if finding.rule != "unknown-npc" or str(finding.hint).startswith("Did you mean"):
        return error
    is_subject = finding.field == "subject"
    ids = [npc for npc in folder.world.npc_ids() if is_subject or npc != folder.id]
    names = [*(WorldSettings.of(folder.settings).subjects if is_subject else ()), *ids]
    if not names:
        return error._replace(hint="Leave `witnesses` empty.")
    return error._replace(
        hint=f"Write {'an id such as ' * (len(names) > _MOST_NAMED)}{choices(names[:_MOST_NAMED])}."
    )


def repaired(
    workspace: Workspace, folder: Folder, date: str, memories: Mapping[int, dict[str, Any]], mended: set[str]
) -> tuple[dict[int, dict[str, Any]], list[TurnError]]:
    """The fields that each memory gives and the errors left, after repairs that `mended` is told of."""
    if not memories:
        return {}, []
    config, names = workspace.config, memory_fields(workspace.config, folder)
    scratch, indexes = Workspace(workspace.overlay, config), {}
    for index, memory in memories.items():
        given = {"date": date} | {name: memory[name] for name in names if name in memory}
        name = scratch.free_name(folder.memory_folder, f"{date}_draft")
        indexes[path := f"{folder.memory_folder}/{name}"] = index
        scratch.create(
            path, document(usual_fields(config.schemas["memory"], given) | given, memory.get("body", ""))
        )
    loop = FixLoop(scratch, list(indexes), only=lambda rule: rule.name in _REPAIRS).run()
    mended.update(*loop.done.values())
    errors = [
        _error(folder, indexes[each.path], each)
        for each in loop.report().findings
        if each.severity is Severity.ERROR and each.rule in _SETTLED and not _has_default(workspace, each)
    ]
    reader, found = config.reader(folder.memory_kind), {}
    for path, index in indexes.items():
        fields = reader.content(path, "", scratch.content(path)).data or {}
        found[index] = {"date": date} | {
            name: value for name, value in fields.items() if name.removeprefix(WAS) in memories[index]
        }
    return found, errors
