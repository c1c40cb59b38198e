"""Validate a turn, and fix the slips in it that have only one reading.

The turn's shape and its texts are checked here. A memory's fields are left to the rules, which know the
project's schema and aliases: each memory is tried out as a file that is then thrown away.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from lorelint.documents.field_path import parse_key_path
from lorelint.documents.layout import document
from lorelint.documents.prose import visible
from lorelint.documents.text import composed
from lorelint.documents.values import WAS_PREFIX, is_own, value_at
from lorelint.editing.workspace import Workspace
from lorelint.engine.fixing.loop import FixLoop
from lorelint.model import Finding, KeyPath, Refused, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.actions import has_default, usual_fields
from lorelint.packs.world.memories.prose import is_unfinished
from lorelint.packs.world.model_output.debris import without_debris
from lorelint.packs.world.model_output.junk import find_junk
from lorelint.packs.world.references import subjects_besides_npcs
from lorelint.packs.world.souls.actions import LARGEST_DRIFT
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.packs.world.turns.replies import TurnError, error_at, memory_error
from lorelint.packs.world.turns.schema import MAX_ITEMS, memory_fields, movable_traits, state_fields
from lorelint.records.config import Config
from lorelint.records.references import target_at
from lorelint.regex import regex
from lorelint.rules.remedies import possible_meanings, without_typography
from lorelint.schema.validate import Schema
from lorelint.wording import choices, nearest, quoted, suggestion

_MAX_MEMORIES = 20
_MAX_IDS_LISTED = 12
_PROSE_FIELDS = ("body", "gist", "current_state", "tendencies")
# Control characters but for tabs and line breaks, halves of surrogate pairs, and non-characters.
_NOT_TEXT = regex("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Front matter, a fence, a comment, a conflict marker or a heading. A heading may stand in a list or a
# quotation, and a line of `=` or `-` makes one of the line above.
_MARKUP = regex(
    r"""(?mx) --- | ``` | ~~~ | <!-- | ^[ \t]*+(?:\+\+\+|<{7}|>{7})
    | ^[-+*>0-9.) \t]*+\#{1,6}(?!\S) | ^[> \t]*+(?:=++|-++)[ \t]*+$"""
)
_RULES_FIXED = ("invalid-field", "invalid-date", "unknown-npc", "dangling-reference")
# What the rest of the turn may yet change, such as a house rule's verdict, is judged at its end.
_RULES_JUDGED_EARLY = (*_RULES_FIXED, "missing-field", "multiple-memories")

Memories = dict[int, dict[str, Any]]
"""Some of a turn's memories, by their index in its list."""


class ValidatedTurn(NamedTuple):
    """The valid parts of a turn, the `errors` of the rest, and the rules whose faults were fixed."""

    memories: Memories
    soul_fields: dict[str, object]
    errors: list[TurnError]
    fixed_rules: set[str]


def validate_turn(data: dict[str, Any], folder: Folder) -> ValidatedTurn:
    """Check a turn's shape and texts for one NPC or town. Blank values count as absent."""
    return _TurnValidator(data, folder).run()


class _TurnValidator:
    """Fixes a copy of a turn in place, and collects the errors that it cannot fix."""

    def __init__(self, data: dict[str, Any], folder: Folder) -> None:
        self._turn: dict[str, Any] = _without_blanks(data)
        self._folder = folder
        self._shape = _turn_shape(folder)
        self._errors: list[TurnError] = []
        self._fixed_rules: set[str] = set()

    def run(self) -> ValidatedTurn:
        """Check the whole turn, and return its memories without the fields that have errors."""
        memories = self._listed_memories()
        for fields in (self._turn, *memories.values()):
            # The caller sets the date.
            if fields.pop("date", None) is not None:
                self._fixed_rules.add("date-mismatch")
        self._check_texts()
        self._check_own_fields()
        self._check_shape()

        # The first three keys are `memories`, an index, and a memory's field.
        invalid = {parse_key_path(error.field)[:3] for error in self._errors}
        valid_memories = {}
        for index, memory in memories.items():
            valid = {
                name: value for name, value in memory.items() if ("memories", index, name) not in invalid
            }
            self._drop_repeated_drifts(valid, index)
            valid_memories[index] = valid
        soul_fields = self._soul_fields()
        self._check_state_of_dead(soul_fields)
        return ValidatedTurn(valid_memories, soul_fields, self._errors, self._fixed_rules)

    def _listed_memories(self) -> Memories:
        """Return the items of `memories` that are objects. `_check_shape` reports anything else."""
        listed = self._turn.get("memories")
        if not isinstance(listed, list):
            return {}
        return {index: item for index, item in enumerate(listed[:_MAX_MEMORIES]) if isinstance(item, dict)}

    def _set(self, keys: KeyPath, value: object) -> None:
        container: Any = value_at(self._turn, keys[:-1])
        container[keys[-1]] = value

    def _report(self, keys: KeyPath, rule: str, message: str, hint: str | None) -> None:
        self._errors.append(error_at(keys, rule, message, hint))

    def _check_texts(self) -> None:
        """Clean or report every text in the turn, however deep it lies."""
        for keys, value in list(_walk(self._turn)):
            if not isinstance(value, str):
                continue
            if keys[-1] != "slug":
                self._check_text(keys, value)
                continue
            # A slug is only raw material for a file's name, so it may hold any character.
            error = _junk_error(keys, value)
            if error:
                self._errors.append(error)

    def _check_text(self, keys: KeyPath, written: str) -> None:
        """Replace one text of the turn with its clean form, or report why it cannot be saved."""
        not_text = _NOT_TEXT.search(written)
        if not_text:
            message = f"this holds the character U+{ord(not_text[0]):04X}, which is not text"
            self._report(keys, "invalid-field", message, "Leave it out.")
            return
        given = composed("\n".join(written.splitlines())).strip()
        try:
            text = without_debris(given)
        except Refused as refusal:
            self._report(keys, "model-debris", refusal.message, refusal.hint)
            return
        if text != given:
            self._fixed_rules.add("model-debris")
        is_list_item = isinstance(keys[-1], int)
        # A gist and each item of a list are kept on one line.
        if is_list_item or keys[-1] == "gist":
            text = " ".join(text.split())
        error = _junk_error(keys, text) or _prose_error(keys, text, was_changed=text != given)
        if error:
            self._errors.append(error)
        else:
            self._set(keys, text)

    def _check_own_fields(self) -> None:
        """Report `x-` fields. A schema lets a writer's own fields pass, but they are not a model's to set."""
        for keys, _ in _walk(self._turn):
            if not keys or not is_own(keys[-1]):
                continue
            is_among_known_fields = bool(self._shape.names_at(keys[:-1]))
            if is_among_known_fields and self._shape.at(keys) is None:
                self._report_unknown_field(keys)

    def _check_shape(self) -> None:
        """Fix or report each place where the turn goes against the schema of a turn."""
        if self._shape.surely_valid(self._turn):
            return
        for fault in self._shape.faults(self._turn):
            keys = fault.place.keys
            if fault.rule == "unknown-field":
                self._report_unknown_field(keys)
            elif self._fix_value(keys):
                self._fixed_rules.add(fault.rule)
            else:
                self._report(keys, fault.rule, fault.message, fault.hint)

    def _fix_value(self, keys: KeyPath) -> bool:
        """Replace an invalid value with what it plainly means, and return whether there was such a value."""
        for value in possible_meanings(value_at(self._turn, keys), self._shape.at(keys) or {}):
            if self._shape.accepts(keys, value):
                self._set(keys, value)
                return True
        return False

    def _report_unknown_field(self, keys: KeyPath) -> None:
        """Report a field that has no place here, with a hint on where it belongs or which was meant."""
        name = str(keys[-1])
        is_at_top = len(keys) == 1
        if is_at_top and name in self._shape.names_at(("memories", 0)):
            hint = "Move it into an item of the list `memories`."
        elif not is_at_top and name in self._shape.names_at(()):
            hint = "Move it to the top of the turn, beside `memories`."
        else:
            known = self._shape.names_at(keys[:-1])
            hint = suggestion(name, known, f"The fields here are {choices(known, 'and')}. Use those only.")
        self._report(keys, "unknown-field", f"{quoted(name)} is not a field of a turn here", hint)

    def _drop_repeated_drifts(self, memory: dict[str, Any], index: int) -> None:
        """Let a memory move each trait once. An exact repeat is dropped, and any other is an error."""
        drift_by_trait: dict[str, object] = {}
        for list_name in DRIFT_LISTS:
            if list_name not in memory:
                continue
            kept = []
            for position, entry in enumerate(memory[list_name]):
                trait = entry["trait"]
                if trait not in drift_by_trait:
                    drift_by_trait[trait] = entry["drift"]
                    kept.append(entry)
                elif drift_by_trait[trait] == entry["drift"]:
                    self._fixed_rules.add("duplicate-entry")
                else:
                    keys = ("memories", index, list_name, position, "trait")
                    hint = "Name each trait once at most, under either `wounds` or `growth`."
                    self._report(keys, "duplicate-entry", f"{quoted(trait)} is moved twice", hint)
            memory[list_name] = kept

    def _soul_fields(self) -> dict[str, object]:
        """Return the fields that the turn sets in the soul, with each tendency once."""
        names = state_fields(self._folder.state.config, self._folder)
        fields = {name: self._turn[name] for name in names if name in self._turn}
        # After an error, `tendencies` may be no list of texts.
        if "tendencies" in fields and not self._errors:
            distinct = list(dict.fromkeys(fields["tendencies"]))
            if distinct != fields["tendencies"]:
                fields["tendencies"] = distinct
                self._fixed_rules.add("duplicate-entry")
        return fields

    def _check_state_of_dead(self, soul_fields: dict[str, object]) -> None:
        """Report a new state or new tendencies for an NPC who is dead. To repeat the old is harmless."""
        soul = self._folder.soul
        if soul is None or not self._folder.is_dead:
            return
        for name, value in soul_fields.items():
            # A block in YAML ends with a line break, which a turn's text has lost.
            if str(value).split() != str(soul.get("lived", name)).split():
                message = f"{self._folder.name} is dead, and the dead do not change"
                self._report((name,), "state-after-death", message, f"Set {quoted(name)} to null.")


def total_drift_errors(memories: Memories) -> list[TurnError]:
    """Return an error for each trait that a turn's memories, taken together, move by more than one step."""
    totals: dict[str, Decimal] = {}
    last_keys: dict[str, KeyPath] = {}
    for index, memory in memories.items():
        for list_name in DRIFT_LISTS:
            for position, entry in enumerate(memory.get(list_name, ())):
                trait = entry["trait"]
                totals[trait] = totals.get(trait, 0) + Decimal(repr(entry["drift"]))
                last_keys[trait] = ("memories", index, list_name, position, "drift")
    errors = []
    for trait, total in totals.items():
        if float(abs(total)) > LARGEST_DRIFT:
            message = (
                f"the drifts of {quoted(trait)} add up to {float(total):+g}, "
                f"but one turn moves a trait by {LARGEST_DRIFT} at most"
            )
            hint = "Make them smaller, or keep only the one that matters most."
            errors.append(error_at(last_keys[trait], "too-much-drift", message, hint))
    return errors


def _junk_error(keys: KeyPath, text: str) -> TurnError | None:
    """Return the error of a text in which a model speaks for itself, or has left a template's blank."""
    junk = find_junk(text)
    if junk is None:
        return None
    hint = junk.hint
    if junk.rule == "out-of-character":
        hint += ' If there is nothing that you can write, answer `{"memories": []}`.'
    return error_at(keys, junk.rule, f"this {junk.problem}", hint)


def _prose_error(keys: KeyPath, text: str, was_changed: bool) -> TurnError | None:
    """Return the error of a text that holds markup, has no words, or is cut off."""
    field_names = [key for key in keys if isinstance(key, str)]
    field = field_names[-1]
    markup = _MARKUP.search(text)
    if markup and field in ("body", "gist"):
        message = f"this holds {quoted(markup[0].strip())}, which is markup"
        return error_at(keys, "invalid-field", message, "Write plain sentences only.")
    has_words = any(char.isalnum() for char in visible(text))
    if not has_words and (field in _PROSE_FIELDS or was_changed):
        return error_at(keys, "empty-body", "this has no words", "Write it in plain words.")
    if field == "body" and is_unfinished(text):
        hint = "Finish the sentence, and end it with a full stop."
        return error_at(keys, "unfinished-body", "this stops in the middle of a sentence", hint)
    return None


def _turn_shape(folder: Folder) -> Schema:
    """Return the schema of what `apply` reads. It allows any value in a memory's own fields."""
    config = folder.state.config
    text = {"type": "string"}
    memory: dict[str, Any] = {name: {"maxItems": MAX_ITEMS} for name in memory_fields(config, folder)}
    memory.update(body=text, gist=text, slug=text)
    if not folder.is_town:
        for list_name in DRIFT_LISTS:
            memory[list_name] = _list_of(_drift_shape(folder))
    turn = {"memories": _list_of(_object_of(memory, required=["body"]), _MAX_MEMORIES)}
    for name in state_fields(config, folder):
        turn[name] = _list_of(text) if name == "tendencies" else text
    return Schema(_object_of(turn, required=[]), config.settings.calendar, lambda _: False)


def _drift_shape(folder: Folder) -> dict[str, Any]:
    """Return the schema of one wound or growth. Where the soul's traits are known, it must name one."""
    trait: dict[str, Any] = {"type": "string"}
    if folder.soul and movable_traits(folder.soul):
        trait["enum"] = movable_traits(folder.soul)
    drift = {"type": "number", "minimum": -LARGEST_DRIFT, "maximum": LARGEST_DRIFT}
    return _object_of({"trait": trait, "drift": drift}, required=["trait", "drift"])


def _object_of(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}


def _list_of(item: dict[str, Any], max_items: int = MAX_ITEMS) -> dict[str, Any]:
    return {"type": "array", "items": item, "maxItems": max_items}


def _is_blank(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _without_blanks(value: Any, keys: KeyPath = ()) -> Any:
    """Copy a turn without its blank values, which are how a model that must write every key says nothing."""
    if isinstance(value, list):
        if keys[-1] in ("tags", "tendencies"):
            return [item for item in value if not _is_blank(item)]
        return [_without_blanks(item, (*keys, index)) for index, item in enumerate(value)]
    # An object inside one of a memory's own fields is the project's to define, and is left whole.
    is_in_memory_field = len(keys) >= 3 and keys[2] not in DRIFT_LISTS
    if not isinstance(value, dict) or is_in_memory_field:
        return value
    fields = {name: _without_blanks(item, (*keys, name)) for name, item in value.items()}
    return {name: item for name, item in fields.items() if not _is_blank(item)}


def _walk(value: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    """Yield a value and every value inside it, each with its key path."""
    yield keys, value
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(item, (*keys, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, (*keys, index))


class TriedMemories(NamedTuple):
    """Each memory's `fields` after fixing, the `errors` that are left, and the rules that were fixed."""

    fields: Memories
    errors: list[TurnError]
    fixed_rules: set[str]


def try_memories(workspace: Workspace, folder: Folder, date: str, memories: Memories) -> TriedMemories:
    """Write a turn's memories to a scratch workspace, so that the rules can fix and check their fields."""
    tried = TriedMemories({}, [], set())
    if not memories:
        return tried
    config = workspace.config
    scratch = Workspace(workspace.overlay, config)
    index_by_path = {_write_draft(scratch, folder, date, memory): index for index, memory in memories.items()}
    loop = FixLoop(scratch, list(index_by_path), only=lambda rule: rule.name in _RULES_FIXED).run()
    for rule_names in loop.done.values():
        tried.fixed_rules.update(rule_names)

    reader = config.reader(folder.memory_kind)
    for path, index in index_by_path.items():
        draft = reader.content(path, "", scratch.content(path)).data or {}
        # Keep what the turn gave, and the `x-was-` lines that fixes added for it.
        given = {
            name: value for name, value in draft.items() if name.removeprefix(WAS_PREFIX) in memories[index]
        }
        tried.fields[index] = {"date": date, **given}
    for finding in loop.report().findings:
        if not _is_certain_error(finding, config):
            continue
        index = index_by_path[finding.path]
        error = memory_error(index, finding)
        if finding.rule == "unknown-npc":
            error = _with_ids_to_choose(error, finding, tried.fields[index], folder)
        elif finding.rule == "dangling-reference":
            error = _with_names_to_choose(error, finding, folder)
        tried.errors.append(error)
    return tried


def _write_draft(scratch: Workspace, folder: Folder, date: str, memory: dict[str, Any]) -> str:
    """Write one of a turn's memories as a file, with usual values for its other fields. Return the path."""
    given = {"date": date}
    for name in memory_fields(scratch.config, folder):
        if name in memory:
            given[name] = memory[name]
    fields = usual_fields(scratch.config.schemas["memory"], given) | given
    file_name = scratch.free_name(folder.memory_folder, f"{date}_draft")
    path = f"{folder.memory_folder}/{file_name}"
    scratch.create(path, document(fields, memory.get("body", "")))
    return path


def _is_certain_error(finding: Finding, config: Config) -> bool:
    """Return whether a finding in a draft would still be an error in the real memory."""
    if finding.severity is not Severity.ERROR or finding.rule not in _RULES_JUDGED_EARLY:
        return False
    return not (finding.rule == "missing-field" and has_default(config, finding.field or ""))


def _with_names_to_choose(error: TurnError, finding: Finding, folder: Folder) -> TurnError:
    """Give a `dangling-reference` error a hint that lists the names, since a model cannot add a file."""
    target = target_at(folder.memory_kind, parse_key_path(finding.field))
    assert target
    names = list(target.values(finding.path, folder.state))
    if not names:
        return error._replace(hint="Leave it out.")
    if len(names) <= _MAX_IDS_LISTED:
        return error._replace(hint=f"Write {choices(names)}.")
    if nearest(finding.offending or "", names):
        return error  # The rule's own hint suggests that one.
    return error._replace(hint=f"Write a name such as {choices(names[:_MAX_IDS_LISTED])}.")


def _with_ids_to_choose(
    error: TurnError, finding: Finding, fields: dict[str, Any], folder: Folder
) -> TurnError:
    """Give an `unknown-npc` error a hint that lists the ids, since a model cannot look at the folders.

    Where one id is close to what the model wrote, the rule's own hint suggests it, and stays.
    """
    npcs = folder.world.npc_ids()
    if finding.field == "subject":
        subjects = tuple(subjects_besides_npcs(folder.state))
        allowed = [*subjects, *npcs]
    else:
        subjects = ()
        allowed = [npc for npc in npcs if npc != folder.id]
    written = without_typography(str(value_at(fields, parse_key_path(finding.field))))
    if nearest(written, (*npcs.around(written), *subjects)):
        return error
    if not allowed:
        hint = f"Leave `{parse_key_path(finding.field)[0]}` empty."
    elif len(allowed) > _MAX_IDS_LISTED:
        hint = f"Write an id such as {choices(allowed[:_MAX_IDS_LISTED])}."
    else:
        hint = f"Write {choices(allowed)}."
    return error._replace(hint=hint)
