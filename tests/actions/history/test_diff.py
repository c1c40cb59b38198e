"""`lorelint diff`: the story of a change, as data and in words."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt

import lorelint
from gates import AMENDMENTS, SETTINGS, amendment, apply, lesson, line
from lorelint import Arc, Drift, FieldEdit, Highlight, NewMemory, RecordEdit, Story
from lorelint.report.story import as_markdown, as_text
from transcripts import follow
from worlds import ADA, BODY, BRAM, CHECKOUT, CORA, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, soul

LEDGER = "world/memory/ledger/scribe_memory.jsonl"
QUESTS = '[[collections]]\nname = "quests"\nfiles = "quests/*.md"\n'
ITEMS = '[[collections]]\nname = "items"\nfiles = "items.json"\nrecords = "[]"\nid = "id"\n'


def told(world, before, after):
    apply(world, before)
    world.commit()
    apply(world, after)
    return lorelint.diff(world.root)


def gists(story):
    return [(each.kind, each.what, each.field, each.before, each.after) for each in story.highlights]


def items(**prices):
    return json.dumps([{"id": name, "price": price} for name, price in prices.items()])


def test_no_change_is_said_to_be_none(world):
    base = world.commit()
    assert world.run("diff").stdout == f"Since {base[:7]}: nothing in the story has changed.\n"


def test_losses_come_first_and_the_exit_code_is_still_0(world):
    gone = world.remember(CORA, "0002-04-01", "rain", "It rained.")
    world.commit()
    apply(world, {gone: None, AMENDMENTS: amendment(MEMORY), f"{NPCS}/dov/soul.md": soul("dov")})
    world.edit(MEMORY, "dry", "wet")
    world.edit(f"{NPCS}/{BRAM}/soul.md", "alive: true", "alive: false")
    world.edit(SOUL, "cooper", "reeve")
    world.edit(SOUL, "0002-05-01", "0102-07-01")
    story = lorelint.diff(world.root)
    kinds = ["deleted", "rewritten", "amended", "died", "arrived", "identity", "time"]
    assert [each.kind for each in story.highlights] == kinds
    text = " ".join(world.run("diff").stdout.split())
    parts = ["It rained.", "stayed wet", "A real name", "Died: Bram", "New: Dov", "cooper → reeve"]
    places = [text.rindex(part) for part in (*parts, "100 years and 2 months passed")]
    assert places == sorted(places)


def test_an_arc_has_its_causes_its_heaviest_memories_and_its_fades(world):
    light = world.remember(ADA, "0002-01-01", "crumb", weight="0.1")
    world.commit()
    world.remember(ADA, "0002-04-01", "talk", type="rumor", source="rumor", weight="0.2")
    fire = world.remember(ADA, "0002-04-02", "fire", "The barn burned.", weight="0.9")
    lorelint.new_wound(world.root, ADA, "fire", "hope", -0.1)
    lorelint.advance(world.root, steps=6)
    [arc] = lorelint.diff(world.root).arcs
    assert arc.traits == [FieldEdit("hope", 0.5, 0.4)]
    assert arc.drifts == [Drift("wound", "0002-04-02_fire.md", "hope", -0.1, None)]
    assert arc.memories[0] == NewMemory(fire, "0002-04-02", 0.9, False, "The barn burned.")
    assert arc.faded == [light]
    assert "hope 0.5 → 0.4 (wound: fire)" in world.run("diff").stdout


@pytest.mark.parametrize(
    ("text", "gist"),
    [
        (soul(ADA), ("deleted", "growth", "trust", FLOOD, None)),
        (
            soul(ADA, growth=FLOOD).replace("0.05", "0.1"),
            ("rewritten", "soul", "a growth's amount", 0.05, 0.1),
        ),
        (soul(ADA, "cold", FLOOD), ("rewritten", "soul", "core.temperament", "warm", "cold")),
        (None, ("deleted", "soul", None, None, None)),
    ],
)
def test_what_a_soul_loses_is_told_once(world, text, gist):
    story = told(world, {}, {SOUL: text})
    assert (gists(story), story.arcs) == ([gist], [])


def test_a_return_and_time_running_backward(world):
    path = f"{NPCS}/{BRAM}/soul.md"
    story = told(world, {path: soul(BRAM, alive="false")}, {path: soul(BRAM, last_simulated='"0001-05-01"')})
    assert [each.kind for each in story.highlights] == ["returned", "time"]
    assert "1 year BACKWARD" in as_text(story)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_renaming_is_neither_a_loss_nor_an_arrival(world, by_hand):
    world.commit()
    old, new = (
        f"{NPCS}/ada/memories/0002-03-10_{slug}.md" for slug in ("player-fought-the-flood", "sandbags")
    )
    if by_hand:
        world.git("mv", f"{NPCS}/{ADA}", f"{NPCS}/ada")
        world.git("mv", old, new)
        world.edit(f"{NPCS}/ada/soul.md", "player-fought-the-flood", "sandbags")
    else:
        lorelint.rename(world.root, ADA, "ada")
        lorelint.rename(world.root, old, "sandbags")
    story, detail = lorelint.diff(world.root), "unrecorded" if by_hand else None
    assert {(each.kind, each.before, each.after, each.detail) for each in story.highlights} == {
        ("renamed", f"{NPCS}/{ADA}", f"{NPCS}/ada", detail),
        ("renamed", MEMORY, new, detail),
    }
    assert story.arcs == []


def test_a_newcomer_with_the_same_core_hides_no_deletion(world):
    story = told(
        world, {}, {f"{NPCS}/{BRAM}/soul.md": None, f"{NPCS}/dov/soul.md": soul("dov", "suspicious")}
    )
    assert [each.kind for each in story.highlights] == ["deleted", "arrived"]


def test_ledgers_and_collections_that_are_free_to_change(world):
    quest = "---\nstatus: {}\n---\n{}\n".format
    before = {SETTINGS: QUESTS + ITEMS, LEDGER: lesson(1) + lesson(2), "items.json": items(rope=1, eel=2)}
    before |= {f"quests/{name}.md": quest("open", name) for name in "abc"}
    after = {LEDGER: lesson(2) + lesson(3), "items.json": items(tin=4, rope=9), "quests/b.md": None}
    after |= {"quests/a.md": quest("done", "a"), "quests/c.md": None, "quests/d.md": quest("open", "c")}
    story = told(world, before, after)
    assert set(gists(story)) == {
        ("deleted", "file", None, "b", None),
        ("deleted", "entry", None, "Lesson 1.", None),
        ("deleted", "entry", "eel", "price: 2", None),
        ("renamed", "file", None, "quests/c.md", "quests/d.md"),
    }
    assert sorted((each.group, each.how, each.id, each.fields) for each in story.records) == [
        ("items", "added", "tin", []),
        ("items", "changed", "rope", [("price", 1, 9)]),
        ("quests", "changed", "a", [("status", "open", "done")]),
        ("scribe", "added", None, []),
    ]


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_an_append_only_collection_names_the_records_that_it_loses(world, form):
    def write(**prices):
        lines = "".join(line(id=name, price=price) for name, price in prices.items())
        return {f"items.{form}": items(**prices) if form == "json" else lines}

    settings = ITEMS if form == "json" else ITEMS.replace('json"\nrecords = "[]"', 'jsonl"')
    before = {SETTINGS: settings + "append_only = true\n"} | write(rope=1, eel=2, bell=3)
    story = told(world, before, write(rope=9, bell=3, tin=4))
    assert gists(story) == [
        ("deleted", "entry", "eel", "price: 2", None),
        ("rewritten", "entry", "rope: price", 1, 9),
    ]
    assert [(each.how, each.id) for each in story.records] == [("added", "tin")]


def test_what_grows_tells_its_gains_apart_from_its_losses(world):
    journal = '[[collections]]\nname = "diary"\nfiles = "diary/*.md"\nappend_only = true\ngrows = ["body"]\n'
    settings = journal + ITEMS + 'append_only = true\nmutable = ["price"]\ngrows = ["lore"]\n'
    page, first, more = (
        "---\nyear: 1\n---\n{}\n".format,
        "The eels left early that year.",
        "So the reeve left too.",
    )

    def oar(price, *lore):
        return json.dumps([{"id": "oar", "price": price, "lore": lore}])

    before = {
        "diary/a.md": page(first),
        "diary/b.md": page(f"{first} {more}"),
        "items.json": oar(1, "Ash.", "Old."),
    }
    after = {"diary/a.md": page(f"{first} {more}"), "diary/b.md": page(first), "items.json": oar(2, "Ash.")}
    story = told(world, before | {SETTINGS: settings}, after)
    assert set(gists(story)) == {
        ("rewritten", "file", None, more[:-1], None),
        ("rewritten", "entry", "oar: lore", "Old.", None),
    }
    assert [(each.id, [edit.field for edit in each.fields]) for each in story.records] == [
        ("a", ["(text)"]),
        ("oar", ["price"]),
    ]
    assert f"text gained “{more}”" in as_text(story)


@pytest.mark.parametrize("guard", ["", "append_only = true\n"])
@pytest.mark.parametrize("left", [None, items(rope=1)])
def test_a_record_that_moves_to_another_file_is_neither_lost_nor_new(world, guard, left):
    before = {SETTINGS: ITEMS.replace("items.json", "items/*.json") + guard, "items/b.json": items(tin=4)}
    before["items/a.json"] = items(rope=1, eel=2) if left else items(eel=2)
    story = told(world, before, {"items/a.json": left, "items/b.json": items(tin=4, eel=2)})
    assert (story.highlights, story.records) == ([], [])


def test_a_draft_is_free_to_change_and_is_called_one_when_it_goes(world):
    def write(**states):
        return json.dumps([{"id": name, "state": state} for name, state in states.items()])

    settings = ITEMS + 'append_only = true\nfrozen_when = {state = ["sold"]}\n'
    before = {SETTINGS: settings, "items.json": write(rope="idea", eel="idea", bell="sold")}
    story = told(world, before, {"items.json": write(rope="sold")})
    assert [(each.kind, each.field, each.detail) for each in story.highlights] == [
        ("deleted", "bell", None),
        ("deleted", "eel", "draft"),
    ]
    assert [each.fields for each in story.records] == [[("state", "idea", "sold")]]


def test_a_field_or_a_trait_that_a_soul_gains_is_told(world):
    before = soul(ADA, growth=FLOOD, faction=None)
    after = soul(ADA, growth=FLOOD, faction="wardens").replace(
        "traits:", "traits:\n  awe: {seed: 0.2, current: 0.2}"
    )
    story = told(world, {SOUL: before}, {SOUL: after})
    assert ("identity", "soul", "faction", None, "wardens") in gists(story)
    assert story.arcs[0].traits == [("awe", None, 0.2)]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (ADA, "someone-else", "id ada-reed → someone-else"),
        ("alive: true", "alive: no", "alive true → “no”"),
        ("current: 0.5", "current: high", "0.5 → high (no cause given)"),
        ("```lived", "She is the reeve's lost heir.\n\n```lived", "She is the reeve's lost heir."),
    ],
)
def test_no_edit_to_a_soul_passes_for_none(world, old, new, words):
    assert words in as_text(told(world, {}, {SOUL: world.read(SOUL).replace(old, new, 1)}))


def test_a_field_that_cannot_be_read_has_not_gone(world):
    story = told(world, {}, {SOUL: world.read(SOUL).replace("age: 41", "age: [")})
    assert ([each.kind for each in story.highlights], story.arcs) == (["broken"], [])


def test_the_first_line_sums_the_change_up(world):
    after = world.read(SOUL).replace("cooper", "reeve").replace("0002-05-01", "0102-05-01")
    story = told(
        world,
        {},
        {SOUL: after.replace("current: 0.5", "current: 0.4", 1), f"{NPCS}/dov/soul.md": soul("dov")},
    )
    assert as_text(story).partition("\n")[0].endswith(": 1 newcomer, 100 years passed, 1 soul changed.")


def test_a_lone_value_among_records_is_quoted(world):
    story = told(world, {SETTINGS: ITEMS, "items.json": "[7]"}, {"items.json": "[8]"})
    assert (story.highlights[0].before, story.records[0].text) == ("7", "8")


def test_a_persona_is_told_by_its_agent_and_its_words(world):
    path = "world/agents/scribe/PERSONA_PROMPT.md"
    story = told(world, {path: "Be brief.\n", LEDGER: lesson(1)}, {path: "Be kind.\n"})
    assert "scribe: text “Be brief.” → “Be kind.”" in as_text(story)


def test_each_of_many_deleted_npcs_is_named():
    gone = [Highlight("deleted", f"{n}/soul.md", f"Npc{n}x", "soul") for n in range(30)]
    text = as_text(Story(None, gone, [], []))
    assert all(each.name in text for each in gone)


def test_in_a_crowd_every_trait_move_is_told_and_the_widest_first():
    arcs = [
        Arc(f"N{n}", "", [FieldEdit("hope", 0.5, 0.4), FieldEdit("awe", 0, 1)], *[[]] * 6) for n in range(15)
    ]
    assert as_text(Story(None, [], arcs, [])).count("awe 0 → 1 (no cause given); hope 0.5 → 0.4") == 15


def test_a_state_is_quoted_where_it_is_new(world):
    state = "Busy with the spring orders, as she has been in every year since her father left her the yard."
    before = world.read(SOUL).replace("Busy with the spring orders.", state)
    story = told(world, {SOUL: before}, {SOUL: before.replace(state, f"{state} She limps.")})
    assert "now “She limps.”" in as_text(story)


def test_settings_are_told_with_what_they_bring_in(world):
    after = {SETTINGS: f'[rules]\nmemory-deleted = "off"\n{QUESTS}', "quests/a.md": "---\na: 1\n---\nGo.\n"}
    story = told(world, {SETTINGS: ""}, after | {MEMORY: None})
    assert [each.field for each in story.highlights] == [None, "rules.memory-deleted", "collection quests"]
    assert story.records == [RecordEdit("quests", "record", "added", "quests/a.md", "a", [], "Go.")]


@pytest.mark.parametrize(
    "junk", [b"", b"\xff\xfe\x00", b"---\na: [\n---\nI ran.", b"---\n- 1\n---\n", b"[1]\n7\n"]
)
@pytest.mark.parametrize("is_repair", [False, True])
def test_a_broken_file_does_not_stop_it(world, junk, is_repair):
    sound = {SOUL: world.read(SOUL), MEMORY: memory(), LEDGER: lesson(1), "items.json": items(rope=1)}
    broken = dict.fromkeys(sound, junk)
    before, after = (broken, sound) if is_repair else (sound, broken)
    new = {
        f"{NPCS}/{BRAM}/memories/0002-04-01_junk.md": junk,
        f"{NPCS}/{CORA}/soul.md": soul(CORA, "anxious", alive="false"),
    }
    story = told(world, before | {SETTINGS: ITEMS}, after | new)
    paths = {each.path for each in story.highlights}
    assert paths >= {*new, *(() if is_repair else sound)}
    assert "Died: Cora" in as_text(story)
    assert json.loads(world.run("diff", "--format", "json").stdout)["highlights"]


def test_a_writers_text_stays_text(world):
    words = "<b>x</b> *y* _z_ [a](b) ![c](d) `e` &amp; https://example.org \x1b[2J ##[error]"
    world.commit()
    world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, "suspicious", name='"::error::1. <i>"'))
    world.remember(BRAM, "0002-04-01", "odd", words)
    text = world.run("diff").stdout
    assert "\x1b" not in text
    assert "##[" not in text
    assert not any(row.lstrip().startswith("::") for row in text.splitlines())
    tokens = MarkdownIt().parse(world.run("diff", "--format", "markdown").stdout)
    inline = [child for token in tokens for child in token.children or ()]
    assert {each.type for each in inline} == {"text", "strong_open", "strong_close"}
    assert words.partition(" \x1b")[0] in "".join(each.content for each in inline)


@pytest.mark.slow
def test_the_size_of_a_page_does_not_follow_the_size_of_the_change():
    def story(count):
        wide = "\u202e" * 3000
        names = [f"{number}{wide}" for number in range(count)]
        kinds = ("deleted", "rewritten", "amended", "died", "renamed", "identity", "setting", "broken")
        edits, memories = [FieldEdit(wide, wide, "b")] * 9, [NewMemory(wide, wide, 1, False, wide)] * 9
        return Story(
            None,
            [
                Highlight(kind, name, name, "memory", wide, wide, "b", name)
                for kind in kinds
                for name in names
            ],
            [Arc(name, name, [], [], edits, memories, [], [], []) for name in names],
            [RecordEdit(name, "record", "changed", name, name, edits, wide) for name in names],
        )

    assert len(as_markdown(story(400)).encode()) < 1.05 * len(as_markdown(story(50)).encode()) < 250_000


def test_all_lists_what_a_count_stands_for(world):
    gone = [world.remember(ADA, f"0002-04-{day}", f"day-{day}") for day in range(10, 30)]
    told(world, {}, dict.fromkeys(gone))
    short = " ".join(world.run("diff").stdout.split())
    assert all(part in short for part in ("20 memories of Ada", "17 more", "--all"))
    assert world.run("diff", "--all").stdout.count("_day-") == 20


def test_before_the_first_commit_and_before_the_world_all_is_new(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.git("init", "-q", "-b", "main")
    scratch.populate()
    assert lorelint.diff(tmp_path).base is None
    (tmp_path / "world").rename(tmp_path / "lore")
    before = scratch.git("commit", "-q", "--allow-empty", "-m", "Start") or scratch.git("rev-parse", "HEAD")
    scratch.write(SETTINGS, 'world = "lore"\n')
    story = lorelint.diff(tmp_path, before, head=scratch.commit())
    assert [each.kind for each in story.highlights] == ["arrived"] * 3 + ["setting"]
    assert story.arcs[0].memories[0].text == BODY


def test_a_moved_project_has_lost_nothing(world):
    world.write(SETTINGS, "")
    base = world.commit()
    (world.root / "game").mkdir()
    world.git("mv", "world", SETTINGS, "game")
    assert lorelint.diff(world.root / "game", base, head=world.commit()) == Story(base, [], [], [])


def test_a_shallow_clone_says_what_to_fetch(world, tmp_path_factory):
    world.commit()
    world.commit()
    clone = Scratch(tmp_path_factory.mktemp("clone"))
    clone.git("clone", "-q", "--depth=1", world.root.as_uri(), ".")
    assert "git fetch --unshallow" in clone.run("diff", "HEAD~", code=2).stderr


@pytest.mark.slow
def test_the_guide_prints_what_it_shows(tmp_path):
    shutil.copytree(CHECKOUT / "world", tmp_path / "world")
    scratch = Scratch(tmp_path)
    scratch.commit()
    follow("docs/guides/review.md", scratch)


def test_a_renamed_town_is_one_line_and_the_first_line_counts_it(world):
    town = "world/town/environment/town.md"
    world.write(town, (CHECKOUT / town).read_bytes())
    world.commit()
    world.git("mv", "world/town", "world/hearth")
    first, *rest = as_text(lorelint.diff(world.root)).splitlines()
    assert "renamings" in first and rest == ["", "DO NOT MISS", "  Renamed: the town town → hearth"]
