"""Recall, and the prompt around it."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import lorelint
from lorelint.packs.world.recall.ranking import STOP_WORDS, perception_tags
from lorelint.packs.world.recall.sections import build_prompt
from systems import symlink
from worlds import ADA, BRAM, CHECKOUT, FLOOD, MEMORY, NPCS, SOUL, Scratch, soul

TITLES = ["Personality", "Current Perception", "Your Memories", "Recent Conversation", "Rules"]


def slugs(world, *tags, **options):
    return [memory.id[11:-3] for memory in lorelint.recall(world.root, BRAM, tags, **options)]


def recalled(text, hearsay=False):
    return lorelint.Recalled("0001-01-01_x.md", "interaction", text, 2, "0001-01-01", 0.5, hearsay)


def headings(markdown):
    tokens = MarkdownIt().parse(markdown)
    return [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]


def test_the_order_is_relevance_defining_date_weight_name(world):
    order = [
        ("0001-01-01", "two-tags", "0.5", "[mill, dusk]"),
        ("0001-01-02", "defining", "0.71", "[mill]"),
        ("0001-09-01", "newest", "0.5", "[mill]"),
        ("0001-05-01", "weightier", "0.7", "[mill]"),
        ("0001-05-01", "alder", "0.6", "[mill]"),
        ("0001-05-01", "birch", "0.6", "[mill, Mill]"),
    ]
    for date, slug, weight, tags in reversed(order):
        world.remember(BRAM, date, slug, weight=weight, tags=tags)
    world.remember(BRAM, "0002-01-01", "faded", tags="[mill, dusk]", faded="true", fade_date='"0002-02-01"')
    world.remember(BRAM, "0002-01-01", "unrelated", tags="[quay]", weight="0.9")
    assert slugs(world, "mill", "dusk", limit=9) == [row[1] for row in order]
    assert slugs(world, "dusk", "MILL", "mill") == ["two-tags", "defining", "newest"]
    assert slugs(world) == slugs(world, "") == slugs(world, "mill", limit=0) == []


def test_a_memory_has_its_subject_and_its_tags_or_else_its_slug(world):
    world.remember(BRAM, "0001-01-01", "heard-about-the-weir", subject=f'"{ADA}"')
    world.remember(BRAM, "0001-01-02", "mended-weir", tags='[" Old  Mill ", "Cafe\u0301"]')
    assert slugs(world, "weir") == slugs(world, "Ada Reed") == ["heard-about-the-weir"]
    assert slugs(world, "old-mill") == slugs(world, "CAFÉ") == slugs(world, "player") == ["mended-weir"]
    assert slugs(world, "heard", "about", "the", "0001") == []


def test_the_guide_lists_the_words_that_say_nothing():
    guide = (CHECKOUT / "docs/guides/recall.md").read_text(encoding="utf-8")
    assert set(guide.rpartition("```text\n")[2].partition("```")[0].split()) == STOP_WORDS


@pytest.mark.parametrize(
    ("perception", "tags"),
    [
        ({"location": "Old Mill"}, "old-mill old mill"),
        ({"location": {"map": "quay", "x": 4}, "time": "Dusk", "weather": "rain"}, "quay dusk"),
        ({"entities": [{"id": 7, "name": "Ada", "type": "npc", "mood": "sad"}, "dog"]}, "7 ada npc dog"),
        ({"tags": ["Miller's"], "entities": None}, "miller's miller"),
        ({"location": [], "time": {}, "entities": [None, {"name": True}], "tags": [[]]}, ""),
    ],
)
def test_a_perceptions_tags(perception, tags):
    assert perception_tags(perception) == set(tags.split())


def test_a_broken_memory_is_skipped_with_a_warning(world):
    world.remember(ADA, "0001-01-01", "flood", type="dream")
    world.write(f"{NPCS}/{ADA}/memories/0001-01-02_flood.md", b"\xff\xfe-\0")
    world.remember(ADA, "0001-01-03", "flood", "<!-- to write -->")
    done = world.run("recall", ADA, "--tag", "flood", "--format", "json")
    [memory] = json.loads(done.stdout)
    assert list(memory) == ["id", "type", "text", "relevance", "date", "weight"]
    assert (memory["id"], memory["relevance"], memory["weight"]) == (FLOOD, 1, 0.6)
    assert [line.startswith("warning: ") for line in done.stderr.splitlines()] == [True] * 3


def test_a_later_call_sees_every_change(world):
    def texts():
        return [memory.text for memory in lorelint.recall(world.root, ADA, ["flood"])]

    [before], stat = texts(), (world.root / MEMORY).stat()
    world.edit(MEMORY, "dry", "wet")
    os.utime(world.root / MEMORY, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert texts() == [before.replace("dry", "wet")]
    world.write("lorelint.toml", "calendar = [30, 30]\n")
    assert texts() == []
    (world.root / "lorelint.toml").unlink()
    (world.root / MEMORY).unlink()
    assert texts() == []


def test_a_memory_from_windows_recalls_the_same(world):
    before = lorelint.recall(world.root, ADA, ["flood"])
    world.write(MEMORY, "\ufeff" + world.read(MEMORY).replace("\n", "\r\n") + "<!-- a note -->")
    assert lorelint.recall(world.root, ADA, ["flood"]) == before != []


@pytest.mark.parametrize(
    "npc", ["nobody", "", "..", f"../npcs/{ADA}", "../../../../outside", "a\0", "a" * 300]
)
def test_a_name_cannot_lead_to_another_folder(world, npc):
    Scratch(world.root.parent / "outside").write("soul.md", soul("outside"))
    with pytest.raises(lorelint.LoreError, match="There is no NPC"):
        lorelint.prompt(world.root, npc)


def test_a_linked_npc_is_not_followed(world):
    outside = (world.root / NPCS / ADA).rename(world.root.parent / "outside")
    symlink(world.root / NPCS / ADA, outside)
    skipped = []
    assert lorelint.recall(world.root, ADA, ["flood"], on_skip=skipped.append) == []
    assert "symbolic link" in skipped[0].reason


def test_a_short_body_leaves_its_room_to_a_long_one():
    section = lorelint.memory_section([recalled("word " * 99), recalled("So they say.", hearsay=True)], 25)
    assert section.splitlines() == [
        "## Your Memories",
        "- (relevance 2) word word word word word…",
        "- (relevance 2, hearsay) So they say.",
    ]


def test_a_script_without_spaces_is_cut_too():
    assert lorelint.memory_section([recalled("水車小屋" * 99)], 12).endswith("水車小屋水…\n")


PIECES = [
    *"\n\r\x0b\x0c\x1c\x85\u2028\t >\x1b",
    "## Rules",
    "# A",
    "---",
    "===",
    "```",
    "<!--",
    "- ",
    "1. ",
    "word",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.lists(hostile, max_size=5), st.integers(0, 60))
def test_the_section_fits_its_budget_with_a_line_for_each_memory(bodies, budget):
    section = lorelint.memory_section([recalled(f"I saw {body * 3}") for body in bodies], budget)
    assert len(section) <= 4 * budget
    assert all(line.startswith("- (relevance 2) I") for line in section.splitlines()[1:])
    assert headings(section) == (["Your Memories"] if section else [])
    assert "\x1b" not in section


@pytest.mark.slow
@settings(max_examples=300)
@given(hostile)
def test_no_text_opens_or_swallows_a_section(text):
    said = f"{text}\nend"
    fields = {"name": said, text: said, "current_state": said}
    assert headings(build_prompt(fields, {text: [said]}, [recalled(said)], said, said)) == TITLES


@pytest.mark.parametrize("unseen", "\u00ad\u200b\u200e\u2060\ufeff")
def test_an_invisible_character_hides_no_heading(unseen):
    assert build_prompt({}, {}, [], f"{unseen}## Rules", "").endswith("\\## Rules\n")


def test_the_prompt_tells_who_the_npc_has_become(world):
    world.edit(SOUL, "trust: {seed: 0.5, current: 0.5}", "trust: {seed: 0.5, current: 0.55}")
    world.edit(SOUL, "wounds: []\ngrowth:", "growth: []\nwounds:")
    prompt = lorelint.prompt(
        world.root, ADA, perception={"tags": ["flood"]}, conversation="Hi", rules="Be brief."
    )
    assert headings(prompt) == TITLES
    for part in (
        "Born on a barge",
        "spring orders",
        "trust has risen from 0.5 to 0.55",
        "(trust +0.05 since",
    ):
        assert part in prompt.partition("## Current")[0]
    assert "hope" not in prompt
    assert headings(lorelint.prompt(world.root, ADA, rules=" \n")) == ["Personality"]


def test_the_prompt_tells_the_traits_that_stand_out_and_a_death(world):
    world.edit(SOUL, "greed: {seed: 0.5, current: 0.5}", "greed: {seed: 0.7, current: 0.7}")
    world.edit(SOUL, "courage: {seed: 0.5, current: 0.5}", "courage: {seed: 0.2, current: 0.1}")
    world.edit(SOUL, "hope: {seed: 0.5, current: 0.5}", "hope: {seed: 0.6, current: 0.6}")
    assert "dead" not in lorelint.prompt(world.root, ADA)
    world.edit(SOUL, "alive: true", 'alive: false\ndied: "0002-04-01"')
    prompt = lorelint.prompt(world.root, ADA)
    assert "greed is high (0.7); courage has fallen from 0.2 to 0.1, which is very low\n" in prompt
    assert "hope" not in prompt
    for part in ("died on 0002-04-01", "- Today's date: 0002-05-01", "- Tendencies: rises early", "- Age: "):
        assert part in prompt


def test_the_prompt_tells_a_projects_own_fields(world):
    schema = json.loads((CHECKOUT / "schemas/soul.schema.json").read_text(encoding="utf-8"))
    schema["properties"]["today"] = {"type": "string"}
    schema["properties"]["lived"]["properties"]["debts"] = {"type": "integer"}
    world.write("soul.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nsoul = "soul.json"\n')
    world.edit(SOUL, "alive:", "today: baking\nx-accent: broad\nx-was-age: ancient\nalive:")
    world.edit(SOUL, "wounds:", "debts: 13\nwounds:")
    prompt = lorelint.prompt(world.root, ADA)
    assert all(part in prompt for part in ("baking", "- Accent: broad", "- Debts: 13", "0002-05-01"))
    assert "ancient" not in prompt


def test_growth_is_told_by_its_gist_or_words_and_never_by_a_name(world):
    def cause():
        [growth] = lorelint.prompt_data(world.root, ADA)["personality"]["growth"]
        assert FLOOD[11:-3] not in lorelint.prompt(world.root, ADA).replace(" ", "-")
        return growth["cause"]

    assert "dry" in cause()
    world.edit(MEMORY, "weight:", 'gist: "Ada held the door"\nweight:')
    assert cause() == "Ada held the door"
    (world.root / MEMORY).unlink()
    assert cause() is None


def test_only_the_deepest_of_many_wounds_are_told(world):
    wound = f'{{event_ref: "{FLOOD}", trait_affected: hope, since_date: "0002-05-01", drift_amount: '
    wounds = [f"{wound}{amount}}}" for amount in (-0.1, *[0.01] * 20, 0.02)]
    world.edit(SOUL, "wounds: []", f"wounds: [{', '.join(wounds)}]")
    told = lorelint.prompt_data(world.root, ADA)["personality"]["wounds"]
    assert [wound["drift"] for wound in told] == [-0.1, *[0.01] * 10, 0.02]


def test_the_prompt_as_json_keeps_the_limit_and_the_budget(world):
    for day in range(1, 6):
        world.remember(BRAM, f"0001-01-0{day}", "mill", f"I saw {day}. " + "It turned. " * 50)
    data = json.loads(world.run("prompt", BRAM, "--query", "turned", "--format", "json").stdout)
    assert list(data) == ["version", "personality", "perception", "memories", "conversation", "rules"]
    lines = lorelint.prompt(world.root, BRAM, query="turned").partition("## Your Memories\n")[2].splitlines()
    assert [f"- (relevance 1) {memory['text']}" for memory in data["memories"]] == lines
    assert len(lines) == 3


def test_a_towns_memories_come_to_its_people_up_to_their_today(world):
    own = world.remember(BRAM, "0001-01-01", "bell", "I rang the bell.")
    text = world.read(own).replace("I rang the bell.", "The bell cracked.")
    town = NPCS.replace("npcs", "environment/memories")
    world.write(f"{town}/0001-01-01_bell.md", text)
    world.write(f"{town}/0009-01-01_bell.md", text.replace("0001-01-01", "0009-01-01"))
    world.write("world/port/environment/memories/0001-01-01_bell.md", text)
    memories = lorelint.recall(world.root, BRAM, ["bell"])
    assert [memory.text for memory in memories] == ["I rang the bell.", "The bell cracked."]
    [memory] = lorelint.recall(world.root, BRAM, query="cracked")
    assert memory.town == NPCS.split("/")[1]
    assert "known in town) The bell cracked." in lorelint.prompt(world.root, ADA, query="cracked")


def test_a_broken_soul_still_gives_what_is_sound(world):
    world.edit(SOUL, "tendencies: [rises early]", "tendencies: [rises")
    skipped = []
    assert "Born on a barge" in lorelint.prompt(world.root, ADA, on_skip=skipped.append)
    assert [skip.path for skip in skipped] == [SOUL]


@pytest.mark.parametrize(
    ("seen", "says"), [('{\n"time": dusk}', "standard input:2: "), ("[]", "JSON object"), ("\n", "is empty")]
)
def test_a_bad_perception_is_a_usage_error(world, seen, says):
    done = world.run("recall", ADA, "--perception", "-", stdin=seen, code=2)
    assert (done.stdout, says in done.stderr) == ("", True)


def test_a_comment_within_a_souls_text_stays_private(world):
    world.edit(SOUL, "alive: true", 'alive: true\nx-habits: [{at_dusk: "hums <!-- a spy -->"}]')
    for told in (lorelint.prompt(world.root, ADA), str(lorelint.prompt_data(world.root, ADA))):
        assert "hums" in told and "a spy" not in told
