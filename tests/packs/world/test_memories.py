"""What a change may and may not do to a published memory."""

import unicodedata

import pytest

from gates import SETTINGS, change, errors, objections
from worlds import ADA, BODY, BRAM, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

FADED = {"faded": "true", "fade_date": '"0002-04-01"'}
STAND_IN = {"weight": "0.5", "x-was-weight": "null"}
OTHER_BODY = "I never saw the stranger. My cellar flooded."
LATER = f"{NPCS}/{ADA}/memories/0002-04-20_player-came-back.md"
TOWN_MEMORY = "world/town/environment/memories/0002-03-10_the-flood.md"
OFF = '[rules]\ninvalid-field = "off"\ninvalid-yaml = "off"\nmissing-field = "off"\nunreadable-file = "off"\n'


def later(**fields):
    return memory("I met the stranger again. We spoke of rain.", date='"0002-04-20"', **fields)


ALLOWED = {
    "quoting": (memory(), memory(date="0002-03-10", subject="'player'", type='"interaction"')),
    "key order": (memory(), memory(date=None).replace("null\n", 'null\ndate: "0002-03-10"\n')),
    "comments and number spelling": (memory(), memory(weight="6e-1  # checked", fade_date="~")),
    "line ends and a BOM": (memory(), "\ufeff" + memory().replace("\n", "\r\n").rstrip()),
    "re-wrapping": (memory(), memory(BODY.replace(" ", "\n", 5))),
    "normal form": (memory(f"{BODY} Café."), unicodedata.normalize("NFD", memory(f"{BODY} Café."))),
    "an empty optional field": (memory(), memory(tags="", witnesses="")),
    "fading": (memory(), memory(**FADED)),
    "un-fading": (memory(**FADED), memory(recalled='"0002-04-20"')),
    "changing tags": (memory(tags="[flood]"), memory(tags="[rain]")),
    "dropping tags": (memory(tags="[flood]"), memory()),
    "x- keys": (memory(**{"x-a": "1", "x-b": "2"}), memory(**{"x-a": "[3]", "x-c": "4"})),
    "a generated body, with its mark": (memory(generated="true"), memory(OTHER_BODY)),
    "the generated mark alone": (memory(generated="true"), memory()),
    "a stand-in, with its mark": (memory(**STAND_IN), memory(weight="0.2")),
    "the stand-in mark alone": (memory(**STAND_IN), memory(weight="0.5")),
    "a mark that comes with its repair": (memory(weight="heavy"), memory(**{"x-was-weight": "heavy"})),
    "a bump for un-fading": (memory(weight="0.2", **FADED), memory(weight="0.3")),
    "a bump that stops at one": (memory(weight="0.95", **FADED), memory(weight="1")),
}


@pytest.mark.parametrize(("before", "after"), ALLOWED.values(), ids=ALLOWED)
def test_allowed(world, before, after):
    assert errors(change(world, {MEMORY: before}, {MEMORY: after})) == []


REWRITTEN = {
    "a word": (memory(), memory(BODY.replace("dry", "wet"))),
    "a full stop": (memory(), memory(BODY.replace("dry.", "dry?"))),
    "letter case": (memory(), memory(BODY.replace("stranger", "Stranger"))),
    "a space that joins words": (memory("I am now here. So it is."), memory("I am nowhere. So it is.")),
    "an added sentence": (memory(), memory(f"{BODY} Or so I dreamt.")),
    "the body commented out": (memory(), memory(f"<!-- {BODY} -->")),
    "a paragraph between stray comment marks changed": (
        memory(f"{BODY} <!--\n\nI owe Ann.\n\nSo --> I left."),
        memory(f"{BODY} <!--\n\nAnn owes me.\n\nSo --> I left."),
    ),
    "a sentence commented out": (memory(), memory(BODY.replace("My", "<!-- My") + " -->")),
    "the type": (memory(), memory(type="observation")),
    "the subject": (memory(), memory(subject='"town"')),
    "the source": (memory(), memory(source="rumor")),
    "the date": (memory(), memory(date='"0002-03-11"')),
    "a lighter weight": (memory(), memory(weight="0.59")),
    "a heavier weight": (memory(), memory(weight="0.7")),
    "true for a weight of one": (memory(weight="1"), memory(weight="true")),
    "two bumps for un-fading": (memory(weight="0.2", **FADED), memory(weight="0.4")),
    "a bump for fading": (memory(weight="0.2"), memory(weight="0.3", **FADED)),
    "a bump for a new fade date": (
        memory(weight="0.2", **FADED),
        memory(weight="0.3", faded="true", fade_date='"0002-04-02"'),
    ),
    "a lost witness": (memory(witnesses=f"[{BRAM}]"), memory()),
    "a swapped witness": (memory(witnesses=f"[{BRAM}]"), memory(witnesses="[cora-reed]")),
    "witnesses made invalid": (memory(witnesses=f"[{BRAM}]"), memory(witnesses=f"[{BRAM}, 7]")),
    "a bump for adding a missing `faded`": (memory(faded=None), memory(weight="0.7")),
    "a mark beside an unknown field that stays": (
        memory(mood="sad"),
        memory(mood="sad", tags="[flood]", **{"x-was-tags": "null"}),
    ),
    "invalid tags": (memory(tags="[flood]"), memory(tags="7")),
    "an invalid fade": (memory(), memory(faded="perhaps")),
    "a dropped fade field": (memory(), memory(faded=None)),
    "gaining the generated mark": (memory(), memory(generated="true")),
    "a generated body that keeps its mark": (memory(generated="true"), memory(OTHER_BODY, generated="true")),
    "a generated body emptied": (memory(generated="true"), memory("")),
    "a field of a generated memory": (memory(generated="true"), memory(OTHER_BODY, type="observation")),
    "a stand-in that keeps its mark": (memory(**STAND_IN), memory(**STAND_IN | {"weight": "0.2"})),
    "a stand-in made invalid": (memory(**STAND_IN), memory(weight="heavy")),
    "another field beside a stand-in": (memory(**STAND_IN), memory(weight="0.5", type="observation")),
    "a mark without a repair": (memory(), memory(**{"x-was-weight": "null"})),
    "a mark beside another repair": (memory(type="dream"), memory(**{"x-was-weight": "null"})),
    "an edited mark": (memory(**STAND_IN), memory(**STAND_IN | {"x-was-weight": "9"})),
    "front matter in a comment": (memory(), memory(f"{BODY}\n<!--\n{memory('')}-->")),
    "a second memory glued on": (memory(), memory() + memory(OTHER_BODY)),
}


@pytest.mark.parametrize(("before", "after"), REWRITTEN.values(), ids=REWRITTEN)
def test_rewritten(world, before, after):
    assert objections(change(world, {MEMORY: before}, {MEMORY: after})) == ["memory-rewritten"]


BROKEN = {
    "emptied": "",
    "no front matter": BODY,
    "no body": memory(""),
    "a missing field": memory(weight=None),
    "an invalid field": memory(weight="heavy"),
    "a misspelt key": memory().replace("weight", "wieght"),
    "bad YAML": memory(weight="["),
    "a duplicate key": memory(weight="0.6\nweight: 0.1"),
    "line breaks lost": memory().replace("\n", ""),
    "UTF-16": memory().encode("utf-16"),
    "too large": memory() + " " * 2**20,
    "an ignore comment": memory(OTHER_BODY, weight="0.6  # lorelint: ignore[memory-rewritten] I may"),
}


@pytest.mark.parametrize("after", BROKEN.values(), ids=BROKEN)
def test_breaking_a_memory_is_no_way_out_whatever_is_silenced(world, after):
    assert objections(change(world, {SETTINGS: OFF}, {MEMORY: after})) == ["memory-rewritten"]


@pytest.mark.parametrize(
    "new",
    [
        MEMORY.replace("fought", "fled"),
        MEMORY.replace("player", "Player"),
        MEMORY.replace(ADA, BRAM),
        MEMORY.replace("memories/", "memories/old/"),
        MEMORY + "~",
        "attic/" + FLOOD,
    ],
)
def test_a_moved_memory_is_deleted_at_its_old_path(world, new):
    found = change(world, {}, {MEMORY: None, new: memory()})
    assert [one.path for one in found if one.rule == "memory-deleted"] == [MEMORY]


def test_a_folder_in_a_memory_s_place(world):
    assert objections(change(world, {}, {MEMORY: None, f"{MEMORY}/a.md": memory()})) == ["memory-deleted"]


def test_a_town_s_memories_are_guarded_too(world):
    before = {TOWN_MEMORY: memory(subject="the flood")}
    assert objections(change(world, before, {TOWN_MEMORY: None})) == ["memory-deleted"]


def test_a_generated_or_broken_memory_may_not_be_deleted(world):
    before = {MEMORY: memory(generated="true"), LATER: later(weight="[")}
    found = change(world, before, {MEMORY: None, LATER: None})
    assert [one.path for one in found if one.rule == "memory-deleted"] == [MEMORY, LATER]


def test_witnesses_may_be_added_and_reordered(world):
    before, after = memory(witnesses=f"[{BRAM}]"), memory(witnesses=f"[cora-reed, {BRAM}]")
    assert rules(change(world, {MEMORY: before}, {MEMORY: after})) == ["missing-rumor"]


def test_an_origin_may_be_added_but_not_changed_or_dropped(world):
    one, other = (world.remember(BRAM, "0002-03-10", slug).split("/")[-1] for slug in ("one", "other"))
    assert errors(change(world, {}, {MEMORY: memory(origin=f"{BRAM}/{one}")})) == []
    assert objections(change(world, {}, {MEMORY: memory(origin=f"{BRAM}/{other}")})) == ["memory-rewritten"]
    assert objections(change(world, {}, {MEMORY: memory()})) == ["memory-rewritten"]


BUMPS = {
    "one new memory": ({}, {LATER: later()}, "0.7", True),
    "two bumps for one": ({}, {LATER: later()}, "0.8", False),
    "two bumps for two": ({}, {LATER: later(), LATER.replace("came", "ran"): later()}, "0.8", True),
    "a fall": ({}, {LATER: later()}, "0.5", False),
    "another subject": ({}, {LATER: later(subject="town")}, "0.7", False),
    "another NPC's memory": ({}, {LATER.replace(ADA, BRAM): later()}, "0.7", False),
    "an old memory": ({LATER: later()}, {}, "0.7", False),
    "the base's bump": ({SETTINGS: "fade.bump = 0.25"}, {LATER: later()}, "0.85", True),
    "a renamed file": (
        {LATER.replace("came-", "Came "): later()},
        {LATER.replace("came-", "Came "): None, LATER: later()},
        "0.7",
        False,
    ),
    "a split-off file": (
        {LATER: later() + memory()},
        {LATER: later(), MEMORY.replace(FLOOD[11:], "player-came-back-2.md"): memory()},
        "0.7",
        False,
    ),
}


@pytest.mark.parametrize(("before", "after", "weight", "passes"), BUMPS.values(), ids=BUMPS)
def test_weight_rises_only_for_a_new_memory_of_the_same_subject(world, before, after, weight, passes):
    found = change(world, before, after | {MEMORY: memory(weight=weight)})
    assert [one.path for one in found if objections([one])] == ([] if passes else [MEMORY])


def test_a_memory_that_returned_and_faded_anew_keeps_its_bump(world):
    before = {MEMORY: memory(weight="0.1", **FADED), LATER: later()}
    after = {MEMORY: memory(weight="0.2", faded="true", fade_date='"0002-11-01"')}
    assert errors(change(world, before, after)) == []


@pytest.mark.parametrize("day", ["0002-03-20", "0002-04-19"])
def test_a_fade_before_the_later_memory_earns_no_bump(world, day):
    before = {MEMORY: memory(weight="0.2", **FADED), LATER: later()}
    after = {MEMORY: memory(weight="0.3", faded="true", fade_date=f'"{day}"')}
    assert objections(change(world, before, after)) == ["memory-rewritten"]


@pytest.mark.parametrize(("weight", "expected"), [("0.3", []), ("0.4", ["memory-rewritten"])])
def test_a_bump_under_a_schema_that_names_no_field(world, weight, expected):
    own = {SETTINGS: '[schemas]\nmemory = "any.json"\n', "any.json": "{}"}
    found = change(world, own | {MEMORY: memory(weight="0.2", **FADED)}, {MEMORY: memory(weight=weight)})
    assert objections(found) == expected


RETURNS = {
    "recalled by an old memory": ({}, {}, {"recalled": '"0002-04-20"'}, "0.3", True),
    "twice": ({}, {}, {"recalled": '"0002-04-20"'}, "0.4", False),
    "recalled by nothing": ({}, {}, {"recalled": '"0002-04-21"'}, "0.3", False),
    "recalled before": ({"recalled": '"0002-04-20"'}, {}, {}, "0.3", False),
    "an echo from today": ({"tags": "[rain]"}, {"date": '"0002-05-01"', "tags": "[rain]"}, {}, "0.3", True),
    "an echo from before it could fade": ({"tags": "[rain]"}, {"tags": "[rain]"}, {}, "0.3", False),
    "too heavy to fade": ({"weight": "0.8"}, {}, {"recalled": '"0002-04-20"'}, "0.9", False),
}


@pytest.mark.parametrize(("own", "other", "marks", "weight", "passes"), RETURNS.values(), ids=RETURNS)
def test_fading_and_returning_in_one_change(world, own, other, marks, weight, passes):
    sign = memory("I met the stranger again. We spoke of rain.", **{"date": '"0002-04-20"'} | other)
    before = {MEMORY: memory(**{"weight": "0.2"} | own), LATER: sign}
    found = change(world, before, {MEMORY: memory(**own | marks | {"weight": weight})})
    assert objections(found) == ([] if passes else ["memory-rewritten"])


def test_what_fade_and_reactivate_write_passes_together(world):
    world.write(MEMORY, memory(weight="0.2"))
    world.write(SOUL, soul(ADA, last_simulated='"0003-01-01"'))
    world.write(LATER.replace("0002-04-20", "0003-01-01"), memory(OTHER_BODY, date='"0003-01-01"'))
    world.commit()
    world.run("fade")
    world.run("reactivate", MEMORY)
    assert "weight: 0.3" in world.read(MEMORY)
    assert errors(world.staged()) == []


GLUED = {
    "a file of two": memory() + later(),
    "a file with no line breaks": memory().replace("\n", ""),
    "a file with bad YAML": memory(weight="["),
}


@pytest.mark.parametrize("before", GLUED.values(), ids=GLUED)
def test_one_more_memory_in_a_broken_file_is_a_new_fault(world, before):
    assert errors(change(world, {MEMORY: before}, {MEMORY: before + memory(OTHER_BODY)}))


def test_a_file_of_three_may_be_split_a_part_at_a_time(world):
    first = memory() + memory(OTHER_BODY)
    assert errors(change(world, {MEMORY: first + later()}, {MEMORY: first, LATER: later()})) == []


@pytest.mark.parametrize("broken", [lambda text: text, lambda text: text[4:], lambda text: text + later()])
def test_a_formatter_may_follow_a_repair(world, broken):
    before, after = (memory(f"I did {word} ask. They stayed.") for word in ("*not*", "_not_"))
    assert errors(change(world, {MEMORY: broken(before)}, {MEMORY: after, LATER: later()})) == []


def test_a_placeholder_s_memories_are_guarded(world):
    before = {SOUL: soul(ADA, generated="true")}
    assert objections(change(world, before, {SOUL: None, MEMORY: None})) == ["memory-deleted"]


@pytest.mark.parametrize(("after", "was"), [(memory(OTHER_BODY), "sandbags"), (memory(weight="0.2"), "0.6")])
def test_a_finding_shows_what_was_there_and_both_ways_on(world, after, was):
    (found,) = change(world, {}, {MEMORY: after})
    assert was in found.message
    assert "git show" in found.hint
    assert "lorelint amend" in found.hint


def test_a_gist_may_be_added_but_not_changed_or_dropped(world):
    assert errors(change(world, {}, {MEMORY: memory(gist="the river rose")})) == []
    assert objections(change(world, {}, {MEMORY: memory(gist="the river fell")})) == ["memory-rewritten"]
    assert objections(change(world, {}, {MEMORY: memory()})) == ["memory-rewritten"]
