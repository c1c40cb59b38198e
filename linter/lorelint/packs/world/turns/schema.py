"""The JSON Schema that a model is handed, within what the structured output of its providers accepts.

OpenAI, Anthropic and Gemini have only these in common: `type`, `description`, `enum` of texts or numbers,
`items`, `minItems` of 0 or 1, `anyOf`, and `properties` that are all `required`, with no others allowed.
So a range is given as choices where that is possible, and otherwise in words. `maxItems` and
`pattern`, which not all of them take, are added on request.
"""

import json
from collections.abc import Sequence
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project
from lorelint.engine.project import StrPath
from lorelint.model import KeyPath
from lorelint.packs.world.arguments import folder_named, town_of
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.settings import WorldSettings
from lorelint.packs.world.souls.actions import LARGEST_DRIFT
from lorelint.packs.world.souls.fields import traits
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.schema.expected import allowed_values, expected
from lorelint.schema.validate import Schema
from lorelint.wording import choices

Node = dict[str, Any]

MOST_ITEMS = 50

# Gemini names no limit, but refuses long lists of choices. OpenAI allows 1,000 in all, and 120,000 letters.
_MOST_CHOICES = 120
_MOST_CHOICES_IN_ALL = 900
_MOST_LETTERS_IN_ALL = 60_000
# Anthropic allows 16 fields that may be null, and two are the state's.
_MOST_OPTIONAL_FIELDS = 14
_DEEPEST = 4
# A small model repeats a list's items until its tokens run out.
_BOUNDS = {"memories": 2, "wounds": 1, "growth": 1}
_USUAL_BOUND = 5
# It runs on in a text too. A bound on sentences, unlike one on letters, cuts no word. llama.cpp writes what a
# pattern allows straight into the JSON, so this allows nothing that would need an escape.
_LETTER, _WORDS, _STOP = "[A-Za-zÀ-\u1fff\u3040-\ud7a3]", r'[^.!?。！？"\\\x00-\x1F]+', "[.!?。！？]"
_STATEMENT = f"^{_LETTER}{_WORDS}{_STOP}?$"
_PATTERNS = {
    "body": f"^{_LETTER}({_WORDS}{_STOP}['’”」]?){{1,5}}$",
    "gist": _STATEMENT,
    "tendencies[]": _STATEMENT,
    "current_state": f"^{_LETTER}{_WORDS}({_STOP}{_WORDS})?{_STOP}?$",
}
_LORELINTS_OWN = ("date", "faded", "fade_date", "origin", "generated", "recalled")
_FIRST = ("gist", "type", "subject", "emotional_valence", "weight", "tags", "witnesses")
_BODY = "What {who} remembers of it: 2 to 5 whole sentences of plain prose, with no heading, markup or notes."
_DRIFTS = {"wounds": "The harm that it did", "growth": "The good that it did"}
_STATE = {
    "current_state": "How {who} is doing after the scene, in a sentence or two, or null if unchanged.",
    "tendencies": "How {who} behaves from now on. It replaces the whole list, so it is usually null.",
}


def memory_fields(config: Config, folder: Folder | None) -> list[str]:
    """The fields of a memory that a turn may set."""
    barred = (*_LORELINTS_OWN, *(folder.memory_kind.without if folder else ()))
    names = [name for name in config.schemas["memory"].names if name not in barred]
    return list(dict.fromkeys((*(name for name in _FIRST if name in names), *names)))


def _soul_schema(config: Config, folder: Folder | None) -> Schema:
    return config.schemas["town" if folder and folder.is_town else "soul"]


def state_fields(config: Config, folder: Folder | None) -> list[str]:
    """The fields of a soul's `lived` block that a turn may set."""
    return [name for name in _STATE if name in _soul_schema(config, folder).names_at(("lived",))]


def movable_traits(soul: Record) -> list[str]:
    """The traits whose present value can be read."""
    return [name for name, trait in traits(soul).items() if "current" in (trait or {})]


def _group(fields: dict[str, Node]) -> Node:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _told(node: Node, *sentences: str) -> Node:
    words = " ".join(filter(None, (node.get("description"), *sentences)))
    return node | {"description": words} if words else node


def _or_null(node: Node) -> Node:
    inner = {word: value for word, value in node.items() if word != "description"}
    return _told({"anyOf": [inner, {"type": "null"}]}, node.get("description", ""))


def _bounded(node: Node, name: str, bounds: dict[str, int]) -> Node:
    """The node with a `maxItems` for each list in it, and a `pattern` for its prose."""
    if name in _PATTERNS and node.get("type") == "string" and "enum" not in node:
        return node | {"pattern": _PATTERNS[name]}
    if "anyOf" in node:
        return node | {"anyOf": [_bounded(each, name, bounds) for each in node["anyOf"]]}
    if "items" in node:
        most = min(bounds.get(name, _USUAL_BOUND), len(node["items"].get("enum", ())) or MOST_ITEMS)
        return node | {"items": _bounded(node["items"], f"{name}[]", bounds), "maxItems": most}
    inner = {key: _bounded(each, key, bounds) for key, each in node.get("properties", {}).items()}
    return node | {"properties": inner} if inner else node


class _TurnSchema:
    """For one NPC or town, or with no `folder` for any NPC."""

    def __init__(self, state: State, folder: Folder | None) -> None:
        self.state, self.config, self.folder = state, state.config, folder
        self.is_town = bool(folder and folder.is_town)
        self.who = "the town" if self.is_town else folder.name if folder else "the NPC"
        self.memory = state.config.schemas["memory"]
        self.choices_left, self.letters_left = _MOST_CHOICES_IN_ALL, _MOST_LETTERS_IN_ALL
        self.optionals_left = _MOST_OPTIONAL_FIELDS

    def whole(self, bounded: bool) -> Node:
        about = (
            f"What {self.who} will remember of the scene: usually one memory, and none if nothing mattered."
        )
        fields = {"memories": _told({"type": "array", "items": _group(self._memory())}, about)}
        for name in state_fields(self.config, self.folder) if self._can_change() else ():
            node = self._field(_soul_schema(self.config, self.folder), ("lived", name)) or {"type": "string"}
            fields[name] = _or_null(node | {"description": _STATE[name].format(who=self.who)})
        soul = self.folder and self.folder.soul
        habits = list(filter(None, (soul.get("lived", "tendencies") if soul else None) or ()))
        if habits and "tendencies" in fields:
            # A prompt does not tell them, and a model can keep only what it has seen.
            now = json.dumps(habits, ensure_ascii=False)
            fields["tendencies"] = _told(fields["tendencies"], f"Keep those that still hold, of {now}.")
        turn = _told(_group(fields), f"All that one scene does to {self.who}.")
        room = {"tendencies": max(len(habits) + 1, _USUAL_BOUND)}
        return _bounded(turn, "", _BOUNDS | room) if bounded else turn

    def _can_change(self, *keys: str) -> bool:
        """Whether a part of the `lived` block can be read. An NPC with a broken soul still takes memories."""
        return not self.folder or bool(self.folder.soul and self.folder.soul.get("lived", *keys) is not None)

    def _one_of(self, kind: str, values: Sequence[object]) -> Node:
        """Any value of the kind, if the choices are too many to list."""
        letters = sum(len(str(value)) for value in values)
        if not 0 < len(values) <= min(_MOST_CHOICES, self.choices_left) or letters > self.letters_left:
            return {"type": kind}
        self.choices_left -= len(values)
        self.letters_left -= letters
        return {"type": kind, "enum": list(values)}

    def _field(self, schema: Schema, keys: KeyPath) -> Node | None:
        """What a schema in force says of a field, or None if the providers have no way to say it."""
        field = schema.at(keys) or {}
        values = [value for value in allowed_values(field) if value is not None]
        implied = {str: "string", int: "number", float: "number", bool: "boolean"}.get(
            type(*values[:1] or [""])
        )
        kind = next((kind for kind in field.get("type", ()) if kind != "null"), implied)
        node: Node = {"type": kind}
        if kind is None or len(keys) > _DEEPEST:
            return None
        if kind == "object":
            if not (inner := self._fields(schema, keys, schema.names_at(keys))):
                return None
            node = _group(inner)
        elif kind == "array":
            if not (items := self._field(schema, (*keys, 0))):
                return None
            node |= {"items": items} | ({"minItems": 1} if field.get("minItems") else {})
        elif kind != "boolean":
            values = values or _steps(schema, keys, kind)
            node = self._one_of(
                kind, [value for value in values if isinstance(value, str) == (kind == "string")]
            )
        wanted = expected(field) if "enum" not in node and kind != "object" else ""
        is_news = wanted and wanted != expected({"type": kind})
        return _told(node, str(field.get("description", "")), f"It must be {wanted}." if is_news else "")

    def _fields(self, schema: Schema, keys: KeyPath, names: Sequence[str]) -> dict[str, Node]:
        required, found = (schema.at(keys) or {}).get("required", ()), {}
        for name in names:
            is_optional = name not in required and (bool(keys) or name not in _FIRST)
            if is_optional and not self.optionals_left:
                continue
            self.optionals_left -= is_optional
            if node := self._field(schema, (*keys, name)):
                found[name] = _or_null(node) if is_optional else node
        return found

    def _memory(self) -> dict[str, Node]:
        voice = "" if self.is_town else "It is their own thought, in the first person."
        fields = {"body": _told({"type": "string"}, _BODY.format(who=self.who), voice)}
        # The source follows from the type, and a model that is asked for both makes them disagree.
        names = [name for name in memory_fields(self.config, self.folder) if name != "source"]
        people = self._people(names)
        drifts = {name: self._drifts(name) for name in _DRIFTS if not self.is_town and self._can_change(name)}
        fields |= self._fields(self.memory, (), names)
        for name, node in people.items():
            fields[name] = node
        if "type" in fields and self.memory.at(("type",)) == self.config.schemas.shipped("memory").at(
            ("type",)
        ):
            fields["type"] = _told(
                fields["type"],
                "interaction: took part. observation: saw it. secondhand: was told by one who was there. "
                "rumor: heard talk of it, and the body admits doubt.",
            )
            usual = ", ".join(f"{low} to {high} for {kind}" for kind, (low, high) in USUAL_WEIGHTS.items())
            fields |= {"weight": _told(fields["weight"], f"Usually {usual}.")} if "weight" in fields else {}
        return {name: node for name, node in fields.items() if node} | drifts

    def _people(self, names: Sequence[str]) -> dict[str, Node]:
        """`subject` and `witnesses`, with this world's choices. With nobody to tell, `witnesses` is empty."""
        found: dict[str, Node] = {}
        npcs = [each for each in World.of(self.state).folders if not each.is_town]
        example = f"An NPC's id looks like {npcs[0].id}." if npcs else ""
        if "subject" in names and not self.is_town:
            subjects = WorldSettings.of(self.state.settings).subjects
            node = self._ids(("subject",), [*subjects, *(each.id for each in npcs)])
            advice = "" if "enum" in node else f"One of {choices(subjects)}, or an NPC's id. {example}"
            found["subject"] = _told(node, "Who it is about.", advice)
        if "witnesses" in names:
            if self.folder and len(npcs) > _MOST_CHOICES:
                npcs = [each for each in npcs if town_of(each) == town_of(self.folder)]
            others = [each for each in npcs if each is not self.folder]
            if len(others) <= _MOST_CHOICES:
                others = [each for each in others if not each.is_dead]
            node = self._ids(("witnesses", 0), [each.id for each in others])
            about = "The other NPCs who get to hear of it, each as a rumor. Often empty."
            advice = "" if "enum" in node else example
            found["witnesses"] = _told({"type": "array", "items": node}, about, advice) if others else {}
        return found

    def _ids(self, keys: KeyPath, ids: list[str]) -> Node:
        if self.memory.source and (len(ids) <= _MOST_CHOICES or allowed_values(self.memory.at(keys) or {})):
            ids = [each for each in ids if self.memory.accepts(keys, each)]
        return self._one_of("string", list(dict.fromkeys(ids)))

    def _drifts(self, name: str) -> Node:
        soul = self.folder and self.folder.soul
        common = (self.config.schemas["soul"].at(("lived", "traits")) or {}).get("required", ())
        most = round(LARGEST_DRIFT * 100)
        steps = [step / 100 for step in range(-most, most + 1) if step]
        drift = {
            "trait": _told(
                self._one_of("string", movable_traits(soul) if soul else list(common)),
                "The trait that moves.",
            ),
            "drift": _told(
                self._one_of("number", steps), "How far it moves: above 0 is up, and below 0 down."
            ),
        }
        about = f"{_DRIFTS[name]} to who they are. Empty unless it changed them."
        return _told(
            {"type": "array", "items": _group(drift)}, about, "A memory moves each trait once at most."
        )


def _steps(schema: Schema, keys: KeyPath, kind: str) -> list[object]:
    """The round numbers in a field's range, if that is short."""
    field = schema.at(keys) or {}
    low, high = (field.get(end.lower(), field.get(f"exclusive{end}")) for end in ("Minimum", "Maximum"))
    if kind == "string" or not (isinstance(low, int | float) and isinstance(high, int | float)):
        return []
    steps: list[object] = []
    if kind == "number" and low < high <= low + 2:
        steps += (step / 20 for step in range(round(low * 20), round(high * 20) + 1))
    elif kind == "integer" and high - low <= 20:
        steps += range(round(low), round(high) + 1)
    return [step for step in steps if not schema.source or schema.accepts(keys, step)]


@checked
def turn_schema(root: StrPath, npc: str | None = None, *, bounded: bool = False) -> dict[str, Any]:
    """The JSON Schema of a turn, for a model's structured output. With `npc`, it has that NPC's choices.

    `bounded` keeps lists and texts short, which a small model needs and Anthropic refuses.
    """
    state = open_project(root).state()
    return _TurnSchema(state, None if npc is None else folder_named(state, npc, towns=True)).whole(bounded)
