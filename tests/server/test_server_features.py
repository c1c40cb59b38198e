"""Completion, hover, definitions and references, through a real client."""

import json

import pytest
from lsprotocol import types as lsp

from editors import at
from worlds import ADA, BODY, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, TRAITS, memory, soul

TYPES = ["interaction", "observation", "rumor", "secondhand"]
CITING, BRAMS_SOUL = soul(ADA, growth=FLOOD), f"{NPCS}/{BRAM}/soul.md"
RUMOR = f"{NPCS}/{BRAM}/memories/0002-03-10_heard-it.md"
LEDGER = "g/memory/ledger/a_memory.jsonl"


@pytest.fixture
def editor(running, world):
    world.write("lorelint.toml", SETTINGS)
    world.write("quest.json", json.dumps(QUEST))
    world.write("items/lamp.md", "A brass lamp.\n")
    return running.switch_to(world.root)


SETTINGS = """
[[collections]]
files = "quests/*"
schema = "quest.json"
references = { "steps[].giver" = "npc", rewards = "items/{}.md" }
"""
QUEST = {
    "properties": {
        "status": {"$ref": "#/$defs/status"},
        "size": {"oneOf": [{"const": "small"}, {"const": 3}]},
        "rewards": {"type": "array"},
        "steps": {"type": "array", "items": {"properties": {"giver": {"type": "string"}, "goal": {}}}},
    },
    "$defs": {"status": {"description": "How far *along* it is.", "enum": ["open", "no", "it's over"]}},
}


@pytest.mark.parametrize(
    ("path", "text", "labels", "pick", "line"),
    [
        (MEMORY, memory(type="‸"), TYPES, "rumor", "type: rumor"),
        (MEMORY, memory(type="ru‸mour # why"), TYPES, "rumor", "type: rumor # why"),
        (MEMORY, "---\ntags: [a,\ntype:‸", TYPES, "rumor", "type: rumor"),
        (MEMORY, memory(faded="‸"), ["true", "false"], "true", "faded: true"),
        (MEMORY, memory(subject='"br‸'), ["player", "town", ADA, BRAM, CORA], BRAM, f'subject: "{BRAM}"'),
        (MEMORY, memory(subject="'‸'"), None, BRAM, f"subject: '{BRAM}'"),
        (MEMORY, memory(witnesses="‸"), [BRAM, CORA], BRAM, f"witnesses: [{BRAM}]"),
        (MEMORY, memory(witnesses=f"[{BRAM}, ‸"), [CORA], CORA, f"witnesses: [{BRAM}, {CORA}"),
        (MEMORY, memory(witnesses='["c‸]'), None, CORA, f'witnesses: ["{CORA}"]'),
        (MEMORY, memory(witnesses=f"\n- {BRAM}\n- ‸"), [CORA], CORA, f"- {CORA}"),
        (RUMOR, memory(origin="‸"), [f"{ADA}/{FLOOD}"], f"{ADA}/{FLOOD}", f'origin: "{ADA}/{FLOOD}"'),
        (
            MEMORY,
            memory(weight=None).replace("type", "w‸\ntype"),
            ["weight", "tags", "witnesses", "onlookers", "gist", "origin", "generated", "recalled"],
            "weight",
            "weight: ",
        ),
        (MEMORY, memory().replace("weight", "we‸ihgt"), None, "weight", "weight: 0.6"),
        (SOUL, CITING.replace(FLOOD, "‸"), [FLOOD], FLOOD, f'  - event_ref: "{FLOOD}"'),
        (
            SOUL,
            CITING.replace("ted: trust", "ted: ‸\n  }{"),
            TRAITS.split(),
            "hope",
            "    trait_affected: hope",
        ),
        (
            SOUL,
            CITING.replace("current_state", "  - since_date: 1\n    ‸\ncurrent_state"),
            ["event_ref", "trait_affected", "drift_amount"],
            "event_ref",
            "    event_ref: ",
        ),
        (SOUL, CITING.replace("wounds: []", "wounds:\n- ‸"), None, "event_ref", "- event_ref: "),
        (
            SOUL,
            CITING.replace("current: 0.5", "‸", 1),
            ["current"],
            "current",
            "  trust: {seed: 0.5, current: }",
        ),
        (
            SOUL,
            CITING.replace("---\n\n", "‸\n---\n\n"),
            ["recruitable", "born", "died", "generated"],
            "died",
            "died: ",
        ),
        (SOUL, CITING.replace("pragmatic", "‸"), None, "selfish", "moral_grain: selfish"),
        (LEDGER, '{}\n{"outcome": {"result": ‸\n{}', None, "partial", '{"outcome": {"result": "partial"'),
        ("quests/a.md", "---\nstatus: ‸\n---\n", ["open", "no", "it's over"], "no", 'status: "no"'),
        ("quests/a.yaml", "size: ‸", ["small", "3"], "3", "size: 3"),
        ("quests/a.yaml", "steps:\n  - goal: x\n    giver: ‸", [ADA, BRAM, CORA], ADA, f'    giver: "{ADA}"'),
        ("quests/a.json", '{\n"rewards": [‸]\n}', ["lamp"], "lamp", '"rewards": ["lamp"]'),
        (
            "quests/a.json",
            '{"steps": [{"goal": 1, "‸"}]}',
            ["giver"],
            "giver",
            '{"steps": [{"goal": 1, "giver": }]}',
        ),
    ],
)
def test_completion(editor, path, text, labels, pick, line):
    offers = editor.complete(path, text)
    assert labels in (None, list(offers))
    assert editor.edited(path, offers[pick].text_edit).split("\n")[text.partition("‸")[0].count("\n")] == line


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (MEMORY, memory("type: ‸")),
        (MEMORY, memory(type="rumor # ‸")),
        (MEMORY, memory(subject='"player"‸')),
        (MEMORY, memory(origin="‸")),
        (SOUL, CITING.replace("backstory: ", "backstory: |\n  moral_grain: ‸\n  ")),
        (SOUL, CITING.replace("## Lived", "## Lived\n‸")),
    ],
)
def test_no_completion_in_prose_or_with_nothing_to_offer(editor, path, text):
    assert editor.complete(path, text) == {}


def test_completion_follows_the_project_s_own_schema(running, world):
    world.write("lorelint.toml", '[schemas]\nmemory = "own.json"\n')
    world.write("own.json", json.dumps({"properties": {"type": {"enum": ["dream"]}}}))
    assert list(running.switch_to(world.root).complete(MEMORY, memory(type="‸"))) == ["dream"]


def test_a_long_list_is_narrowed_by_what_is_typed(running, world):
    for number in range(300):
        world.remember(CORA, "0002-04-01", f"day-{number}")
    editor = running.switch_to(world.root)
    offers = editor.complete(RUMOR, memory(origin="‸"))
    assert len(offers) < 300
    assert BODY in next(iter(offers.values())).documentation.value
    assert list(editor.complete(RUMOR, memory(origin='"DAY-100‸"'))) == [f"{CORA}/0002-04-01_day-100.md"]


def test_hover_describes_a_field(editor):
    assert editor.hover(MEMORY, at(memory(), "weight")).value == (
        "weight (required): a number from 0 to 1\n\nHow much it matters to the NPC."
    )
    assert "Where the trait began" in editor.hover(SOUL, at(CITING, "seed")).value
    assert "How far *along* it is." in editor.hover("quests/a.yaml", "status: op‸en\n[").value
    assert editor.hover(MEMORY, at(memory(), "sandbags")) is None


def test_hover_shows_an_unsaved_body_as_plain_text(editor):
    editor.type(MEMORY, memory("I saw ![it](x.png) <b>burn</b>\x1b[2J. ```"))
    shown = editor.hover(SOUL, at(CITING, FLOOD))
    assert shown.kind == lsp.MarkupKind.PlainText
    assert shown.value.endswith("\n\nI saw ![it](x.png) <b>burn</b>\\x1b[2J. ```")


def test_hover_on_an_npc_a_trait_and_a_file(editor):
    assert editor.hover(MEMORY, memory(witnesses="[bram‸-tull]")).value.startswith("Bram Tull\n\nage: 41")
    assert (
        editor.hover(SOUL, CITING.replace(": trust", ": tr‸ust")).value == "trust\n\nseed: 0.5, current: 0.5"
    )
    assert editor.hover("quests/a.yaml", "rewards: [la‸mp]").value.endswith("A brass lamp.")


@pytest.mark.parametrize(
    ("path", "text", "wanted"),
    [
        (SOUL, at(CITING, FLOOD), [(MEMORY, "")]),
        (SOUL, CITING.replace(": trust", ": ho‸pe"), [(SOUL, "hope")]),
        (RUMOR, memory(tags="[", origin=f'"{ADA}/‸{FLOOD}"'), [(MEMORY, "")]),
        (MEMORY, memory(subject=f"‸{BRAM}"), [(BRAMS_SOUL, "")]),
        (MEMORY, memory(witnesses=f"\n  - {BRAM}‸"), [(BRAMS_SOUL, "")]),
        ("quests/a.json", '{"rewards": ["la‸mp"]}', [("items/lamp.md", "")]),
        ("quests/a.json", '{"rewards": ["../../la‸mp"]}', []),
        (MEMORY, at(memory(), "player"), []),
        (SOUL, CITING.replace(FLOOD, "no‸ne.md"), []),
    ],
)
def test_definition(editor, path, text, wanted):
    assert editor.definition(path, text) == wanted


def test_references_to_a_memory(editor):
    editor.type(RUMOR, memory(origin=f"{ADA}/{FLOOD}", body=f"I read {FLOOD}."))
    editor.type(BRAMS_SOUL, soul(BRAM, growth=FLOOD))
    wanted = [(SOUL, f'"{FLOOD}"'), (RUMOR, f"{ADA}/{FLOOD}")]
    assert editor.references(MEMORY, at(memory(), "sandbags")) == wanted
    assert editor.references(SOUL, at(CITING, FLOOD), declaration=True) == [(MEMORY, ""), *wanted]


@pytest.mark.slow
def test_references_to_an_npc_and_to_a_trait(editor):
    editor.type(MEMORY, memory(subject=BRAM, witnesses=f"[{CORA}, '{BRAM}']", tags=f"[{BRAM}]"))
    editor.type("quests/a.jsonl", f'{{}}\n{{"steps": [{{"goal": "😀", "giver": "{BRAM}"}}]}}\n')
    wanted = [("quests/a.jsonl", f'"{BRAM}"'), (MEMORY, BRAM), (MEMORY, f"'{BRAM}'")]
    assert editor.references(BRAMS_SOUL, at(soul(BRAM), BRAM)) == wanted
    assert editor.references(SOUL, at(CITING, "trust")) == [(SOUL, "trust")]
    assert editor.references(SOUL, at(CITING, "hope")) == []
