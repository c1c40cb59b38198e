"""Build the JSON Schema that a model is handed, within what its provider's structured output accepts.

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
from lorelint.packs.world.arguments import folder_named, require_world_in, town_of
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import MEMORY
from lorelint.packs.world.references import subjects_besides_npcs
from lorelint.packs.world.souls.actions import LARGEST_DRIFT
from lorelint.packs.world.souls.fields import traits
from lorelint.records.config import Config
from lorelint.records.kinds import in_project
from lorelint.records.record import Record
from lorelint.records.references import spec_at, target_of
from lorelint.schema.expected import allowed_values, expected
from lorelint.schema.validate import Schema
from lorelint.wording import choices

Node = dict[str, Any]
"""A JSON Schema, or a part of one."""

MAX_ITEMS = 50

# Gemini names no limit, but refuses long lists of choices. OpenAI allows 1,000 in all, and 120,000 letters.
_MAX_CHOICES = 120
_MAX_TOTAL_CHOICES = 900
_MAX_TOTAL_LETTERS = 60_000
# Anthropic allows 16 fields that may be null, and two are the state's.
_MAX_OPTIONAL_FIELDS = 14
_MAX_DEPTH = 4
# A small model repeats a list's items until its tokens run out.
_LIST_BOUNDS = {"memories": 2, "wounds": 1, "growth": 1}
_DEFAULT_LIST_BOUND = 5
# It runs on in a text too. A bound on sentences, unlike one on letters, cuts no word. llama.cpp writes what a
# pattern allows straight into the JSON, so this allows nothing that would need an escape.
_LETTER = "[A-Za-zÀ-\u1fff\u3040-\ud7a3]"
_WORDS = r'[^.!?。！？"\\\x00-\x1F]+'
_STOP = "[.!?。！？]"
_ONE_SENTENCE = f"^{_LETTER}{_WORDS}{_STOP}?$"
_TEXT_PATTERNS = {
    "body": f"^{_LETTER}({_WORDS}{_STOP}['’”」]?){{1,5}}$",
    "gist": _ONE_SENTENCE,
    "tendencies[]": _ONE_SENTENCE,
    "current_state": f"^{_LETTER}{_WORDS}({_STOP}{_WORDS})?{_STOP}?$",
}
_JSON_TYPES = {str: "string", int: "number", float: "number", bool: "boolean"}
# A range of numbers is offered as choices if it is short: in twentieths, or in whole numbers.
_STEPS_PER_UNIT = 20
_MAX_NUMBER_RANGE = 2
_MAX_INTEGER_RANGE = 20

_SET_BY_LORELINT = ("date", "faded", "fade_date", "origin", "generated", "recalled")
_MAIN_FIELDS = ("gist", "type", "subject", "emotional_valence", "weight", "tags", "witnesses", "onlookers")
"""These come first, in this order, and are never null."""
_BODY_HELP = (
    "What {who} remembers of it: 2 to 5 whole sentences of plain prose, with no heading, markup or notes."
)
_TYPE_HELP = (
    "interaction: took part. observation: saw it. secondhand: was told by one who was there. "
    "rumor: heard talk of it, and the body admits doubt."
)
_AUDIENCE_HELP = {
    "witnesses": "The other NPCs who were not there, but get to hear of it, each as a rumor. Often empty.",
    "onlookers": "The other NPCs who were there and saw it. Each gets a memory of that. Often empty.",
}
_DRIFT_HELP = {"wounds": "The harm that it did", "growth": "The good that it did"}
_STATE_HELP = {
    "current_state": "How {who} is doing after the scene, in a sentence or two, or null if unchanged.",
    "tendencies": "How {who} behaves from now on. It replaces the whole list, so it is usually null.",
}


@checked
def turn_schema(root: StrPath, npc: str | None = None, *, bounded: bool = False) -> dict[str, Any]:
    """Return the JSON Schema of a turn, for a model's structured output.

    With `npc`, it has that NPC's choices.
    `bounded` keeps lists and texts short, which a small model needs and Anthropic refuses.
    """
    state = open_project(root).state()
    folder = None
    if npc is not None:
        folder = folder_named(state, npc, towns=True)
    return _SchemaBuilder(require_world_in(state), folder).build(bounded)


def memory_fields(config: Config, folder: Folder | None) -> list[str]:
    """Return the fields of a memory that a turn may set, the main ones first."""
    barred = set(_SET_BY_LORELINT)
    if folder:
        barred.update(folder.memory_kind.without)
    names = [name for name in config.schemas["memory"].names if name not in barred]
    main = [name for name in _MAIN_FIELDS if name in names]
    return main + [name for name in names if name not in main]


def state_fields(config: Config, folder: Folder | None) -> list[str]:
    """Return the fields of a soul's `lived` block that a turn may set."""
    declared = _soul_schema(config, folder).names_at(("lived",))
    return [name for name in _STATE_HELP if name in declared]


def movable_traits(soul: Record) -> list[str]:
    """Return the traits whose `current` value is valid."""
    return [name for name, trait in traits(soul).items() if trait and "current" in trait]


def _soul_schema(config: Config, folder: Folder | None) -> Schema:
    if folder and folder.is_town:
        return config.schemas["town"]
    return config.schemas["soul"]


class _SchemaBuilder:
    """Builds the schema for one NPC or town, or with no `folder` for any NPC.

    Providers limit the choices and the optional fields in a whole schema, so what is built first gets them.
    """

    def __init__(self, world: World, folder: Folder | None) -> None:
        self._world = world
        self._config = world.state.config
        self._memory_schema = self._config.schemas["memory"]
        self._folder = folder
        self._soul = None
        self._is_town = False
        self._who = "the NPC"
        if folder:
            self._soul = folder.soul
            self._is_town = folder.is_town
            self._who = "the town" if folder.is_town else folder.name
        self._choices_left = _MAX_TOTAL_CHOICES
        self._letters_left = _MAX_TOTAL_LETTERS
        self._optional_fields_left = _MAX_OPTIONAL_FIELDS

    def build(self, bounded: bool) -> Node:
        """Return the schema of a whole turn. `bounded` adds limits on the lengths of lists and texts."""
        memories = _described(
            _array_of(_object_of(self._memory_nodes())),
            f"What {self._who} will remember of the scene: usually one memory, and none if nothing mattered.",
        )
        turn = _object_of({"memories": memories, **self._state_nodes()})
        turn = _described(turn, f"All that one scene does to {self._who}.")
        if not bounded:
            return turn
        # The list of tendencies is replaced whole, so it needs room for the present ones and one more.
        tendencies_bound = max(len(self._tendencies()) + 1, _DEFAULT_LIST_BOUND)
        return _with_bounds(turn, "", {**_LIST_BOUNDS, "tendencies": tendencies_bound})

    def _is_lived_valid(self, *keys: str) -> bool:
        """Return whether a part of the `lived` block can be changed. An invalid soul still takes memories."""
        if self._folder is None:
            return True
        return self._soul is not None and self._soul.get("lived", *keys) is not None

    def _tendencies(self) -> list[object]:
        if self._soul is None:
            return []
        return [tendency for tendency in self._soul.get("lived", "tendencies") or () if tendency]

    def _state_nodes(self) -> dict[str, Node]:
        """Return the nodes of `current_state` and `tendencies`, where the soul can take them."""
        is_dead = self._folder is not None and self._folder.is_dead
        if is_dead or not self._is_lived_valid():
            return {}
        schema = _soul_schema(self._config, self._folder)
        nodes = {}
        for name in state_fields(self._config, self._folder):
            node = self._convert_field(schema, ("lived", name)) or {"type": "string"}
            node["description"] = _STATE_HELP[name].format(who=self._who)
            nodes[name] = _or_null(node)
        if "tendencies" in nodes and self._tendencies():
            # An engine's own prompt may not list them, and a model can keep only what it has seen.
            present = json.dumps(self._tendencies(), ensure_ascii=False)
            nodes["tendencies"] = _described(
                nodes["tendencies"], f"Keep those that still hold, of {present}."
            )
        return nodes

    def _memory_nodes(self) -> dict[str, Node]:
        """Return the node of each field of one memory."""
        body = _described({"type": "string"}, _BODY_HELP.format(who=self._who))
        if not self._is_town:
            body = _described(body, "It is their own thought, in the first person.")
        # The source follows from the type, and a model that is asked for both makes them disagree.
        names = [name for name in memory_fields(self._config, self._folder) if name != "source"]

        # These are built before the other fields, so that they have the first claim on choices.
        people = {}
        if "subject" in names and not self._is_town:
            people["subject"] = self._subject_node()
        for name in _AUDIENCE_HELP:
            if name in names:
                people[name] = self._audience_node(name)
        drifts = {}
        for list_name in _DRIFT_HELP:
            if not self._is_town and self._is_lived_valid(list_name):
                drifts[list_name] = self._drifts_node(list_name)

        nodes = {"body": body, **self._convert_fields(self._memory_schema, (), names), **people}
        self._explain_types(nodes)
        return {name: node for name, node in nodes.items() if node} | drifts

    def _explain_types(self, nodes: dict[str, Node]) -> None:
        """Say what the types of memory mean and usually weigh, unless the project has types of its own."""
        shipped_type = self._config.schemas.shipped("memory").at(("type",))
        if "type" not in nodes or self._memory_schema.at(("type",)) != shipped_type:
            return
        nodes["type"] = _described(nodes["type"], _TYPE_HELP)
        if "weight" in nodes:
            ranges = [f"{low} to {high} for {name}" for name, (low, high) in USUAL_WEIGHTS.items()]
            nodes["weight"] = _described(nodes["weight"], f"Usually {', '.join(ranges)}.")

    def _npcs(self) -> list[Folder]:
        return [folder for folder in self._world.folders if not folder.is_town]

    def _example_of_id(self) -> str:
        npcs = self._npcs()
        if not npcs:
            return ""
        return f"An NPC's id looks like {npcs[0].id}."

    def _subject_node(self) -> Node:
        """Return the node of `subject`: a choice of ids, or if they are too many, a text with advice."""
        subjects = subjects_besides_npcs(self._world.state)
        ids = [*subjects, *(npc.id for npc in self._npcs())]
        node = _described(self._id_node(("subject",), ids), "Who or what it is about.")
        if "enum" in node:
            return node
        named = choices(subjects[:_MAX_CHOICES])
        return _described(node, f"One of {named}, or an NPC's id. {self._example_of_id()}")

    def _audience_node(self, name: str) -> Node:
        """Return the node of `witnesses` or `onlookers`, or an empty one if there is nobody to list."""
        npcs = self._npcs()
        # Where the whole world is too many to offer, the owner's own town may be few enough.
        if self._folder and len(npcs) > _MAX_CHOICES:
            npcs = [npc for npc in npcs if town_of(npc) == town_of(self._folder)]
        others = [npc for npc in npcs if npc is not self._folder]
        # Telling who is dead reads each soul, which is wasted on a list that is too long to offer.
        if len(others) <= _MAX_CHOICES:
            others = [npc for npc in others if not npc.is_dead]
        if not others:
            return {}
        item = self._id_node((name, 0), [npc.id for npc in others])
        node = _described(_array_of(item), _AUDIENCE_HELP[name])
        if "enum" in item:
            return node
        return _described(node, self._example_of_id())

    def _id_node(self, keys: KeyPath, ids: list[str]) -> Node:
        """Return a choice of those ids that a project's own schema accepts at a key path."""
        schema = self._memory_schema
        # A long list can only become short enough to offer if the schema lists its own choices.
        may_be_offered = len(ids) <= _MAX_CHOICES or allowed_values(schema.at(keys) or {})
        if schema.source and may_be_offered:
            ids = [npc for npc in ids if schema.accepts(keys, npc)]
        return self._choice_node("string", list(dict.fromkeys(ids)))

    def _names_for(self, keys: KeyPath) -> list[str]:
        """Return what a memory's field can name, if `[references]` says so and it holds just one name."""
        spec = spec_at(in_project(MEMORY, self._config.settings), keys)
        if spec is None or not spec.is_from_settings or spec.split or spec.skip:
            return []
        return list(target_of(spec).values("", self._world.state))

    def _drifts_node(self, list_name: str) -> Node:
        """Return the node of a memory's `wounds` or `growth`."""
        if self._soul:
            trait_names = movable_traits(self._soul)
        else:
            traits_schema = self._config.schemas["soul"].at(("lived", "traits")) or {}
            trait_names = list(traits_schema.get("required", ()))
        # The choices are every hundredth up to the largest drift, both up and down.
        largest = round(LARGEST_DRIFT * 100)
        amounts = [hundredths / 100 for hundredths in range(-largest, largest + 1) if hundredths != 0]
        trait = _described(self._choice_node("string", trait_names), "The trait that moves.")
        drift = _described(
            self._choice_node("number", amounts), "How far it moves: above 0 is up, and below 0 down."
        )
        return _described(
            _array_of(_object_of({"trait": trait, "drift": drift})),
            f"{_DRIFT_HELP[list_name]} to who they are. Empty unless it changed them. "
            "A memory moves each trait once at most.",
        )

    def _choice_node(self, json_type: str, values: Sequence[object]) -> Node:
        """Return a node that lists some values, or that allows any of their type if they are too many."""
        letters = sum(len(str(value)) for value in values)
        are_too_many = len(values) > min(_MAX_CHOICES, self._choices_left) or letters > self._letters_left
        if not values or are_too_many:
            return {"type": json_type}
        self._choices_left -= len(values)
        self._letters_left -= letters
        return {"type": json_type, "enum": list(values)}

    def _convert_fields(self, schema: Schema, keys: KeyPath, names: Sequence[str]) -> dict[str, Node]:
        """Convert some fields of the object at a key path. An optional one may be null, or is left out."""
        required = (schema.at(keys) or {}).get("required", ())
        nodes = {}
        for name in names:
            is_main_field = not keys and name in _MAIN_FIELDS
            is_optional = name not in required and not is_main_field
            if is_optional:
                if self._optional_fields_left == 0:
                    continue
                self._optional_fields_left -= 1
            node = self._convert_field(schema, (*keys, name))
            if node:
                nodes[name] = _or_null(node) if is_optional else node
        return nodes

    def _convert_field(self, schema: Schema, keys: KeyPath) -> Node | None:
        """Restate a field of a project's schema in the providers' terms, or return None if they have none."""
        field = schema.at(keys) or {}
        json_type = _json_type(field)
        if json_type is None or len(keys) > _MAX_DEPTH:
            return None
        node = self._convert_type(schema, keys, json_type)
        if node is None:
            return None
        node = _described(node, str(field.get("description", "")))
        if "enum" in node or json_type == "object":
            return node
        # Limits that the node cannot hold are given in words.
        requirement = expected(field)
        if requirement and requirement != expected({"type": json_type}):
            return _described(node, f"It must be {requirement}.")
        return node

    def _convert_type(self, schema: Schema, keys: KeyPath, json_type: str) -> Node | None:
        """Return a field's node without a description, or None if nothing inside it can be restated."""
        field = schema.at(keys) or {}
        if json_type == "boolean":
            return {"type": "boolean"}
        if json_type == "object":
            inner = self._convert_fields(schema, keys, schema.names_at(keys))
            if not inner:
                return None
            return _object_of(inner)
        if json_type == "array":
            item = self._convert_field(schema, (*keys, 0))
            if item is None:
                return None
            node = _array_of(item)
            if field.get("minItems"):
                node["minItems"] = 1
            return node
        if schema is self._memory_schema and json_type == "string":
            names = self._names_for(keys)
            if names:
                return self._id_node(keys, names)
        values = _listed_values(field) or _round_numbers(schema, keys, json_type)
        # A list of choices has one type, so texts and numbers are not mixed.
        wants_text = json_type == "string"
        return self._choice_node(
            json_type, [value for value in values if isinstance(value, str) == wants_text]
        )


def _listed_values(field: Node) -> list[object]:
    return [value for value in allowed_values(field) if value is not None]


def _json_type(field: Node) -> str | None:
    """Return a field's first type other than null. Without one, its choices decide, or it is a string."""
    for json_type in field.get("type", ()):
        if json_type != "null":
            return str(json_type)
    values = _listed_values(field)
    if not values:
        return "string"
    return _JSON_TYPES.get(type(values[0]))


def _round_numbers(schema: Schema, keys: KeyPath, json_type: str) -> list[object]:
    """Return the round numbers in a field's range, if that is short."""
    field = schema.at(keys) or {}
    low = field.get("minimum", field.get("exclusiveMinimum"))
    high = field.get("maximum", field.get("exclusiveMaximum"))
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        return []
    numbers: list[object] = []
    if json_type == "number" and low < high <= low + _MAX_NUMBER_RANGE:
        steps = range(round(low * _STEPS_PER_UNIT), round(high * _STEPS_PER_UNIT) + 1)
        numbers = [step / _STEPS_PER_UNIT for step in steps]
    elif json_type == "integer" and high - low <= _MAX_INTEGER_RANGE:
        numbers = list(range(round(low), round(high) + 1))
    if schema.source:
        # A project's own schema may leave out the ends of the range, or ask for multiples.
        return [number for number in numbers if schema.accepts(keys, number)]
    return numbers


def _object_of(fields: dict[str, Node]) -> Node:
    """Return the node of an object that requires every field and allows no other, as providers ask."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array_of(item: Node) -> Node:
    return {"type": "array", "items": item}


def _described(node: Node, text: str) -> Node:
    """Return a node with some text added to its description."""
    if not text:
        return node
    if node.get("description"):
        text = f"{node['description']} {text}"
    return {**node, "description": text}


def _or_null(node: Node) -> Node:
    """Return a node that also allows null. Its description moves to the outside."""
    inner = dict(node)
    description = inner.pop("description", "")
    return _described({"anyOf": [inner, {"type": "null"}]}, description)


def _with_bounds(node: Node, name: str, list_bounds: dict[str, int]) -> Node:
    """Return the node of a field with a `maxItems` for each list in it, and a `pattern` for prose."""
    if name in _TEXT_PATTERNS and node.get("type") == "string" and "enum" not in node:
        return {**node, "pattern": _TEXT_PATTERNS[name]}
    if "anyOf" in node:
        return {**node, "anyOf": [_with_bounds(option, name, list_bounds) for option in node["anyOf"]]}
    if "items" in node:
        choice_count = len(node["items"].get("enum", ()))
        max_items = min(list_bounds.get(name, _DEFAULT_LIST_BOUND), choice_count or MAX_ITEMS)
        return {**node, "items": _with_bounds(node["items"], f"{name}[]", list_bounds), "maxItems": max_items}
    if "properties" in node:
        fields = {key: _with_bounds(field, key, list_bounds) for key, field in node["properties"].items()}
        return {**node, "properties": fields}
    return node
