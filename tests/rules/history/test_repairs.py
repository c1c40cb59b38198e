"""Repairs are allowed, and are no cover for anything else. Old faults block nothing."""

import pytest

from gates import LEDGER, SETTINGS, change, errors, lesson, objections
from systems import symlink
from worlds import ADA, BODY, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

FOLDER = f"{NPCS}/{ADA}/memories"
SECOND = "I counted the barrels at dawn. Two had floated off."
SPLIT = MEMORY.replace(".md", "-2.md")
GLUED = memory().replace("\n", "")

FAULTS = {
    "missing-field": memory(weight=None),
    "invalid-field": memory(type="reflection"),
    "invalid-date": memory(date='"0002/03/10"'),
    "unknown-npc": memory(subject="the stranger"),
    "an unknown witness": memory(witnesses="[nobody]"),
    "dangling-origin": memory(origin=f"{BRAM}/0001-01-01_nothing.md"),
    "date-mismatch": memory(date='"0002-03-11"'),
    "unknown-field, removed": memory(mood="grim"),
    "unknown-field, renamed": memory().replace("weight", "wieght"),
    "not UTF-8": memory().encode("utf-16"),
    "a NUL": memory() + "\0",
    "line breaks lost": GLUED,
    "no opening fence": memory()[4:],
    "no closing fence": memory().replace("null\n---", "null"),
    "wrapped in a code fence": f"```markdown\n{memory()}```\n",
    "chatter": f"Here is the memory you asked for:\n\n{memory()}",
    "invalid-yaml": memory(subject='"player'),
    "a fault under a fault": memory(type="reflection").replace("\n", ""),
}


@pytest.mark.parametrize("faulty", FAULTS.values(), ids=FAULTS)
def test_a_fault_may_be_repaired_but_covers_nothing_else(world, faulty):
    assert errors(change(world, {MEMORY: faulty}, {MEMORY: memory()})) == []
    for more in (memory(BODY.replace("cellar ", "")), memory(emotional_valence="negative")):
        world.write(MEMORY, more)
        assert objections(world.staged()) == ["memory-rewritten"]


def test_a_repair_is_allowed_though_its_rule_is_silenced(world):
    before = {SETTINGS: '[rules]\ninvalid-field = "off"\n', MEMORY: memory(type="reflection")}
    assert change(world, before, {MEMORY: memory()}) == ()
    before = {MEMORY: memory(subject="nobody  # lorelint: ignore[unknown-npc] later")}
    assert change(world, before, {MEMORY: memory()}) == ()


ALLOWED = {
    "an empty body written": ({MEMORY: memory("<!-- What does she think? -->")}, {MEMORY: memory()}),
    "front matter given to bare prose": ({MEMORY: BODY}, {MEMORY: memory()}),
    "an empty file filled": ({MEMORY: ""}, {MEMORY: memory()}),
    "a file over the limit replaced": ({MEMORY: "x" * (2**20 + 1)}, {MEMORY: memory()}),
    "Latin-1": ({MEMORY: memory(f"{BODY} Café.").encode("latin-1")}, {MEMORY: memory(f"{BODY} Café.")}),
    "Shift JIS": ({MEMORY: memory("私は見た。ソ表。").encode("cp932")}, {MEMORY: memory("私は見た。ソ表。")}),
    "a broken and misnamed file with an accent": (
        {f"{FOLDER}/Cafe.md": memory(f"{SECOND} Café.")[4:]},
        {f"{FOLDER}/Cafe.md": None, SPLIT: memory(f"{SECOND} Café.")},
    ),
    "misnamed twins, one with a field fewer": (
        {f"{FOLDER}/Twins.md": memory(SECOND, fade_date=None) + memory(SECOND)},
        {
            f"{FOLDER}/Twins.md": None,
            SPLIT: memory(SECOND),
            SPLIT.replace("-2", "-20"): memory(SECOND, fade_date=None),
        },
    ),
    "the first of two twins mended in place": (
        {MEMORY: memory(fade_date=None, type="dream") + memory(type="dream")},
        {MEMORY: memory(fade_date=None) + memory(type="dream")},
    ),
    "a split": ({MEMORY: memory() + memory(SECOND)}, {MEMORY: memory(), SPLIT: memory(SECOND)}),
    "a conflict resolved": (
        {
            MEMORY: memory(tags="[a]").replace(
                "tags: [a]", "<<<<<<< HEAD\ntags: [a]\n=======\ntags: [b]\n>>>>>>> topic"
            )
        },
        {MEMORY: memory(tags="[a, b]")},
    ),
}


@pytest.mark.parametrize(("before", "after"), ALLOWED.values(), ids=ALLOWED)
def test_rebuilding(world, before, after):
    assert errors(change(world, before, after)) == []


TWO = memory() + memory(SECOND, emotional_valence="negative")
COVERS = {
    "a field beside an empty body": ({MEMORY: memory("")}, {MEMORY: memory(weight="0.1")}),
    "a good witness beside an unknown one": (
        {MEMORY: memory(witnesses=f"[{BRAM}, nobody]")},
        {MEMORY: memory()},
    ),
    "an unknown key renamed over a present one": (
        {MEMORY: memory(wieght="0.1")},
        {MEMORY: memory(weight="0.1")},
    ),
    "the second memory dropped": ({MEMORY: TWO}, {MEMORY: memory()}),
    "the second memory's field": ({MEMORY: TWO}, {MEMORY: memory(), SPLIT: memory(SECOND)}),
    "the second memory given away": (
        {MEMORY: TWO},
        {MEMORY: memory(), SPLIT.replace(ADA, BRAM): memory(SECOND, emotional_valence="negative")},
    ),
    "the prose hidden in a comment": ({MEMORY: GLUED}, {MEMORY: memory(f"<!-- {BODY} -->\n{SECOND}")}),
    "bare prose replaced": ({MEMORY: BODY}, {MEMORY: memory(SECOND)}),
    "a broken file broken otherwise": ({MEMORY: GLUED}, {MEMORY: GLUED.replace("cellar", "attic")}),
    "an unreadable file emptied": ({MEMORY: memory().encode("utf-16")}, {MEMORY: b"\xff"}),
    "a rebuilt file marked generated": ({MEMORY: GLUED}, {MEMORY: memory(generated="true")}),
    "a rebuilt file given a stand-in mark": ({MEMORY: GLUED}, {MEMORY: memory(**{"x-was-weight": "null"})}),
    "a bad mark mended to true": ({MEMORY: memory(generatd="true")}, {MEMORY: memory(SECOND)}),
    "UTF-16 that is not Latin": (
        {MEMORY: memory("私は見た。").encode("utf-16")},
        {MEMORY: memory("何もない。")},
    ),
    "Latin-1 hidden in a comment": (
        {MEMORY: memory(f"{BODY} Café.").encode("latin-1")},
        {MEMORY: memory(f"<!-- {BODY} Café. -->")},
    ),
    "a generated text that keeps its mark": (
        {MEMORY: memory(generated="true")[4:]},
        {MEMORY: memory(SECOND, generated="true")},
    ),
    "the second memory put out of the gate's sight": (
        {SETTINGS: 'exclude = ["*-2.md"]', MEMORY: TWO},
        {MEMORY: memory(), SPLIT: memory(SECOND, emotional_valence="negative")},
    ),
    "prose that is not Latin": (
        {MEMORY: memory("洪水が来た。私は見た。").replace("\n", "")},
        {MEMORY: memory("何もない。")},
    ),
}


@pytest.mark.parametrize(("before", "after"), COVERS.values(), ids=COVERS)
def test_a_repair_is_no_cover(world, before, after):
    assert objections(change(world, before, after)) == ["memory-rewritten"]


MISNAMED = [
    f"{FOLDER}/The Flood.md",
    f"{FOLDER}/{FLOOD.replace('03-10', '03-11')}",
    f"{FOLDER}/{FLOOD.replace('.md', '.txt')}",
    f"{FOLDER}/spring/{FLOOD}",
    f"{NPCS}/{ADA}/{FLOOD}",
]


@pytest.mark.parametrize("old", MISNAMED)
def test_a_misnamed_file_may_be_put_right_but_not_changed_or_given_away(world, old):
    assert (
        errors(change(world, {MEMORY: None, SOUL: soul(ADA), old: memory()}, {old: None, MEMORY: memory()}))
        == []
    )
    world.write(MEMORY, memory(SECOND))
    assert objections(world.staged())
    (world.root / MEMORY).unlink()
    world.write(MEMORY.replace(ADA, BRAM), memory())
    assert objections(world.staged()) == ["memory-deleted"]


def test_two_misnamed_files_cannot_become_one(world):
    one, other = f"{FOLDER}/One.md", f"{FOLDER}/Other.md"
    before = {one: memory(SECOND), other: memory(SECOND)}
    assert objections(change(world, before, {one: None, other: None, SPLIT: memory(SECOND)})) == [
        "memory-deleted"
    ]


def test_a_misnamed_file_cannot_vanish_into_an_old_one(world):
    assert objections(change(world, {MISNAMED[0]: memory()}, {MISNAMED[0]: None})) == ["memory-deleted"]


def test_a_misnamed_file_cannot_be_put_out_of_the_gate_s_sight(world):
    before = {SETTINGS: 'exclude = ["*-2.md"]', MISNAMED[0]: memory(SECOND)}
    assert objections(change(world, before, {MISNAMED[0]: None, SPLIT: memory(SECOND)})) == ["memory-deleted"]


def test_references_follow_a_repaired_name(world):
    old, heard = MISNAMED[1], f"{NPCS}/{BRAM}/memories/0002-03-10_heard.md"
    name = old.split("/")[-1]
    before = {
        MEMORY: None,
        old: memory(),
        SOUL: soul(ADA, growth=name),
        heard: memory(origin=f"{ADA}/{name}"),
    }
    after = {
        old: None,
        MEMORY: memory(),
        SOUL: soul(ADA, growth=FLOOD),
        heard: memory(origin=f"{ADA}/{FLOOD}"),
    }
    assert objections(change(world, before, after)) == []


def test_references_may_follow_a_part_that_is_split_off(world):
    def citing(name):
        return {SOUL: soul(ADA, growth=name), MEMORY.replace(ADA, BRAM): memory(origin=f"{ADA}/{name}")}

    before = citing(FLOOD) | {MEMORY: memory() + memory(SECOND)}
    assert (
        change(world, before, citing(SPLIT.split("/")[-1]) | {MEMORY: memory(), SPLIT: memory(SECOND)}) == ()
    )


def test_a_badly_named_folder_may_be_renamed_where_it_stands(world):
    def npc(folder, temperament="warm"):
        return {f"{folder}/soul.md": soul("dot-vane", temperament), f"{folder}/memories/{FLOOD}": memory()}

    before = npc(f"{NPCS}/Dot Vane")
    assert errors(change(world, before, dict.fromkeys(before) | npc(f"{NPCS}/dot-vane"))) == []
    world.write(f"{NPCS}/dot-vane/soul.md", soul("dot-vane", "cold"))
    assert objections(world.staged())


def test_a_link_may_be_replaced_by_a_file(world):
    symlink(world.root / SPLIT, FLOOD)
    world.commit()
    (world.root / SPLIT).unlink()
    world.write(SPLIT, memory(SECOND))
    assert world.staged() == ()


def test_a_stray_file_that_is_no_memory_may_go(world):
    stray = f"{FOLDER}/portrait.png"
    assert (
        errors(
            change(world, {stray: b"\x89PNG\0"}, {stray: None, f"{NPCS}/{ADA}/portrait.png": b"\x89PNG\0"})
        )
        == []
    )


WRECKS = {
    "glued and split": {
        MEMORY: (memory(type="Interaction") + memory(SECOND, date='"0002-03-12"')).replace("\n", "")
    },
    "misnamed and glued": {
        f"{FOLDER}/Two Floods.md": (memory(SECOND) + memory(f"{SECOND} Again.")).replace("\n", "")
    },
    "faults that nothing mends": {
        MEMORY: (memory(type="dream") + memory(SECOND, weight="9", subject="nobody")).replace("\n", "")
    },
    "stand-ins": {
        SETTINGS: '[aliases]\ntype = { "*" = "observation" }\n[defaults]\nweight = 0.5\n',
        MEMORY: memory(type="dream", weight=None).replace("\n", ""),
    },
    "misnamed twins, one with a stand-in": {
        SETTINGS: '[aliases]\nsubject = { "*" = "player" }\n',
        f"{FOLDER}/Twins.md": memory(SECOND, subject="nobody") + memory(SECOND),
    },
    "misnamed twins that are cited": {
        f"{FOLDER}/Twins.md": memory(SECOND) * 2,
        SOUL: soul(ADA, growth=FLOOD).replace(FLOOD, "Twins.md"),
        MEMORY.replace(ADA, BRAM): memory(origin=f"{ADA}/Twins.md"),
    },
    "a part with stray fences in its text": {
        MEMORY: memory("It rained.\n```\n```markdown\nSo") + memory(SECOND)
    },
    "misnamed twins, one with a default": {
        SETTINGS: '[defaults]\nsource = "rumor"\n',
        f"{FOLDER}/Twins.md": memory(SECOND, source=None) + memory(SECOND),
    },
    "a part that cannot be read": {MEMORY: memory() + memory(SECOND, weight="[")},
    "rumors and fades that are due": {
        MEMORY: memory(weight="0.2", witnesses=f"[Bram Tull, {CORA}]"),
        SOUL: soul(ADA, growth=FLOOD[:-3], last_simulated='"0004-01-01"'),
    },
    "guesses": {MEMORY: "Sure!\n" + memory(date='"0002-03-11"').replace("weight", "wieght")},
}


@pytest.mark.parametrize("wreck", WRECKS.values(), ids=WRECKS)
def test_what_fix_writes_can_be_committed(world, wreck):
    assert change(world, wreck, {}) == ()
    before = world.files()
    assert "history would refuse" not in world.run("fix", "--unsafe", code=None).stderr
    assert world.files() != before
    assert errors(world.staged()) == []


def test_an_old_fault_stays_old_when_its_line_or_place_in_a_list_moves(world):
    before = {MEMORY: memory(type="dream", tags="[a, 7]"), LEDGER: "torn\n"}
    after = {
        MEMORY: memory(date='"0002-03-10"\n# A note', type="'dream'", tags="[b, a, 7]"),
        LEDGER: lesson(1) + "torn\n",
    }
    assert change(world, before, after) == ()
    assert rules(world.staged(everything=True)) == ["invalid-field", "invalid-field", "invalid-json"]


def test_one_more_of_an_old_fault_is_new(world):
    assert rules(change(world, {LEDGER: "torn\n"}, {LEDGER: "torn\ntorn\n"})) == ["invalid-json"]


def test_another_wrong_value_is_new(world):
    assert rules(change(world, {MEMORY: memory(type="dream")}, {MEMORY: memory(type="vision")})) == [
        "invalid-field"
    ]


def test_a_fault_that_the_change_causes_in_an_untouched_file_is_new(world):
    dot = f"{NPCS}/dot-vane/soul.md"
    before = {dot: soul("dot-vane", generated="true"), MEMORY: memory(subject="dot-vane")}
    assert [(one.rule, one.path) for one in change(world, before, {dot: None})] == [("unknown-npc", MEMORY)]


def test_a_rule_that_is_turned_on_is_blamed_only_for_new_faults(world):
    before = {SETTINGS: '[rules]\nsource-mismatch = "off"\n', MEMORY: memory(source="rumor")}
    new = f"{NPCS}/{BRAM}/memories/0002-03-10_sandbags.md"
    found = change(world, before, {SETTINGS: "", new: memory(source="rumor")})
    assert [(finding.rule, finding.path) for finding in found] == [("source-mismatch", new)]


CHATTER = "\n```\n\nLet me know if it suits!"


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        (memory(BODY + CHATTER), memory(), True),
        (memory(BODY + CHATTER), memory(f"{BODY}\n\nLet me know if it suits!"), True),
        (f"```markdown\n{memory(BODY + CHATTER)}", memory(), True),
        (memory(f"<think>Be brief.</think> {BODY}").replace("\n", ""), memory(), True),
        (memory(f"{BODY}\n</think>\n{SECOND}"), memory(f"{BODY} {SECOND}"), True),
        (memory(f"{BODY}\n</think>\n{SECOND}"), memory(), False),
        (memory(f"{BODY}\n</think>\n{SECOND}"), memory(SECOND), False),
        (memory(f"{BODY}\n```\n{SECOND}"), memory(), False),
        (memory(f"{BODY} {SECOND}{CHATTER}"), memory(), False),
        (memory(f"{BODY} {SECOND}{CHATTER}").replace("---\n\n", "---"), memory(), False),
        (memory(BODY + CHATTER), memory(f"{BODY} {SECOND}"), False),
        (memory(f"{BODY} <!-- <think> --> {SECOND} <!-- </think> -->"), memory(), False),
        (memory(f"{BODY} {SECOND}"), memory(f"{BODY} <think>{SECOND}</think>"), False),
        (memory(f"{BODY}\n\n```\nLet me know.\n```\n\n{SECOND}"), memory(), False),
        (memory(gist="gate #3 fell"), memory(gist='"gate #3 fell"'), True),
        (memory(gist="gate #3 fell"), memory(gist='"gate #4 fell"'), False),
        (memory(gist="the gate fell"), memory(gist="the gate fell # Ask Ada."), True),
        (memory(gist="the gate fell"), memory(gist="the gate fell #on Bram"), False),
    ],
)
def test_debris_may_be_taken_out_and_no_word_with_it(world, before, after, passes):
    assert objections(change(world, {MEMORY: before}, {MEMORY: after})) == ["memory-rewritten"] * (not passes)


def test_a_core_cannot_gain_an_end_for_a_repair_to_bring_in(world):
    longer = world.read(SOUL).replace("the quay.", "the quay. #Nor paid his debts.")
    assert objections(change(world, {}, {SOUL: longer})) == ["core-changed"]
