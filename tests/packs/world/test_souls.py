"""What a change may and may not do to a published soul, the town's included."""

import pytest

from gates import change, errors, objections
from worlds import ADA, BRAM, CHECKOUT, FLOOD, NPCS, SOUL, memory, soul

TOWN = "world/town/environment/town.md"
GROWN = soul(ADA, growth=FLOOD)
TRUST = "  trust: {seed: 0.5, current: 0.5}\n"
WIT = GROWN.replace(TRUST, TRUST + "  wit: {seed: 0.4, current: 0.4}\n")
NESTED = GROWN.replace("current_state: Busy", "```lived\ncurrent_state: Busy")
CONFLICT = GROWN.replace("age: 41", "<<<<<<< HEAD\nage: 41\n=======\nage: 42\n>>>>>>> topic")


def edited(old, new, text=GROWN):
    assert old in text
    return text.replace(old, new, 1)


CASES = {
    "the present": (
        GROWN,
        edited("Busy with", "Done with", soul(ADA, growth=FLOOD, age="42", home="Mill")),
        [],
    ),
    "a trait's drift": (GROWN, edited("current: 0.5", "current: 0.55"), []),
    "a new trait": (GROWN, WIT, []),
    "prose around the blocks": (GROWN, edited("## Lived", "A note.\n\n## Lived"), []),
    "the core in another style": (GROWN, edited("[thrift, kin]", "\n  - 'thrift'  # first\n  - kin"), []),
    "the backstory re-wrapped": (GROWN, edited("Born on a barge, and", ">\n  Born on a barge,\n  and"), []),
    "death": (GROWN, soul(ADA, growth=FLOOD, alive="false", died='"0002-05-01"'), []),
    "time passing": (GROWN, soul(ADA, growth=FLOOD, last_simulated='"0002-06-01"'), []),
    "a placeholder written out": (soul(ADA, generated="true"), soul(ADA, "stoic"), []),
    "a placeholder still in the works": (
        soul(ADA, generated="true"),
        soul(ADA, "bold", generated="true"),
        [],
    ),
    "the temperament": (GROWN, edited("warm", "cold"), ["core-changed"]),
    "the order of values": (GROWN, edited("thrift, kin", "kin, thrift"), ["core-changed"]),
    "a new quirk": (GROWN, edited("hums at work", "hums at work, spits"), ["core-changed"]),
    "a lost field": (GROWN, edited("moral_grain: pragmatic\n", ""), ["core-changed"]),
    "an invalid field": (GROWN, edited("pragmatic", "7"), ["core-changed"]),
    "a seed": (GROWN, edited("seed: 0.5", "seed: 0.51"), ["core-changed"]),
    "a seed made invalid": (GROWN, edited("seed: 0.5", "seed: 5"), ["core-changed"]),
    "a lost trait": (WIT, GROWN, ["core-changed"]),
    "the core unfenced": (GROWN, edited("```core", "```text"), ["core-changed"]),
    "bad YAML in the core": (GROWN, edited("[thrift, kin]", "[thrift"), ["core-changed"]),
    "gaining the generated mark": (GROWN, soul(ADA, growth=FLOOD, generated="true"), ["core-changed"]),
    "gaining the mark in mending the front matter": (
        soul(ADA, age="[", generated="false"),
        soul(ADA, generated="true"),
        ["core-changed"],
    ),
    "a lost growth": (GROWN, soul(ADA), ["soul-rewound"]),
    "resurrection": (soul(ADA, alive="false"), soul(ADA), ["soul-rewound"]),
    "time running back": (soul(ADA), soul(ADA, last_simulated='"0002-04-30"'), ["soul-rewound"]),
    "an invalid core field mended": (edited("pragmatic", "kindly"), GROWN, []),
    "a missing core field added": (edited("moral_grain: pragmatic\n", ""), GROWN, []),
    "an invalid seed mended": (edited("seed: 0.5", "seed: 5"), GROWN, []),
    "a misspelt core key renamed": (edited("quirks", "qirks"), GROWN, []),
    "a dangling event mended": (edited("fought", "fouht"), GROWN, []),
    "more than the invalid field": (edited("pragmatic", "kindly"), edited("warm", "cold"), ["core-changed"]),
    "an unreadable core rebuilt": (edited("[thrift, kin]", "[thrift, kin"), GROWN, []),
    "a broken lived block rebuilt": (NESTED, GROWN, []),
    "the core beside a broken lived block": (NESTED, edited("warm", "cold"), ["core-changed"]),
    "a seed beside a broken core": (
        edited("kin]", "kin"),
        edited("seed: 0.5", "seed: 0.9"),
        ["core-changed"],
    ),
    "the core beside a broken header": (
        edited("age: 41", "age: ["),
        edited("warm", "cold"),
        ["core-changed"],
    ),
    "the core of an unfenced header": (GROWN[4:], edited("warm", "cold"), ["core-changed"]),
    "the core beside a conflict": (CONFLICT, edited("warm", "cold"), ["core-changed"]),
    "a conflict resolved": (CONFLICT, GROWN, []),
    "a mark in a mended header": (
        edited("age: 41", "age: ["),
        soul(ADA, growth=FLOOD, generated="true"),
        ["core-changed"],
    ),
    "an invalid mark is no mark": (soul(ADA, generated="maybe"), soul(ADA, "cold"), ["core-changed"]),
    "UTF-16 saved as UTF-8": (GROWN.encode("utf-16"), GROWN, []),
    "UTF-16 saved with another core": (GROWN.encode("utf-16"), edited("warm", "cold"), ["core-changed"]),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_a_soul(world, before, after, expected):
    found = change(world, {SOUL: before}, {SOUL: after})
    assert objections(found) == expected
    assert bool(errors(found)) == ("core-changed" in expected)


@pytest.mark.parametrize("after", ["", b"\xff" + GROWN.encode(), NESTED, edited("traits:", "traits: [")])
def test_breaking_a_soul_is_no_way_out(world, after):
    assert "core-changed" in objections(change(world, {}, {SOUL: after}))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("old", "new", "refused"), [("41", "42", False), ("warm", "cold", True), ("ä", "ö", True)]
)
def test_a_soul_that_stays_in_the_wrong_encoding(world, encoding, old, new, refused):
    text = edited("barge", "bärge")
    found = change(world, {SOUL: text.encode(encoding)}, {SOUL: edited(old, new, text).encode(encoding)})
    assert (objections(found), bool(errors(found))) == (["core-changed"] * refused, refused)


def test_a_deleted_soul_is_told_how_to_die(world):
    (found,) = change(world, {}, {f"{NPCS}/{BRAM}/soul.md": None})
    assert found.rule == "soul-deleted"
    assert "alive: false" in found.hint


def test_a_placeholder_may_go(world):
    path = f"{NPCS}/{BRAM}/soul.md"
    assert change(world, {path: soul(BRAM, generated="true")}, {path: None}) == ()


def test_the_town_s_core_is_written_once(world):
    town = (CHECKOUT / "templates/town.md").read_text(encoding="utf-8")
    assert (
        objections(change(world, {TOWN: town}, {TOWN: edited("## Lived", "## Lived\n\nA note.", town)})) == []
    )
    assert objections(change(world, {}, {TOWN: edited("archetype:", "x-archetype:", town)})) == [
        "core-changed"
    ]
    assert objections(change(world, {}, {TOWN: None})) == ["soul-deleted"]


DEAD = {"alive": "false", "died": '"0002-04-01"'}


@pytest.mark.parametrize(
    ("before", "after", "date", "expected"),
    [
        (DEAD, DEAD, "0002-04-01", []),
        (DEAD, DEAD, "0002-04-02", ["memory-after-death"]),
        (DEAD, DEAD | {"died": '"0002-04-30"'}, "0002-04-02", ["memory-after-death"]),
        ({"alive": "false"}, {"alive": "false"}, "0002-05-01", []),
        (
            {"alive": "false"},
            {"alive": "false", "last_simulated": "0003-01-01"},
            "0002-05-02",
            ["memory-after-death"],
        ),
        ({}, DEAD, "0002-04-02", ["memory-after-death"]),
        (DEAD, {}, "0002-04-02", ["soul-rewound"]),
    ],
)
def test_the_dead_remember_nothing_new(world, before, after, date, expected):
    new = {f"{NPCS}/{ADA}/memories/{date}_snow.md": memory("I saw snow. It lay.", date=date)}
    assert (
        objections(change(world, {SOUL: soul(ADA, **before)}, {SOUL: soul(ADA, **after)} | new)) == expected
    )


def test_a_renamed_memory_of_the_dead_is_not_new(world):
    text, folder = memory("I saw snow. It lay.", date="0002-06-01"), f"{NPCS}/{ADA}/memories"
    before = {SOUL: soul(ADA, **DEAD), f"{folder}/Snow.md": text}
    assert (
        errors(change(world, before, {f"{folder}/Snow.md": None, f"{folder}/0002-06-01_snow.md": text})) == []
    )
