"""Odd things that models and editors do to a file, and what `fix` makes of each."""

import json
import textwrap

import pytest

from fixes import OTHER, mended
from lorelint import describe
from worlds import ADA, BODY, BRAM, MEMORY, NPCS, SOUL, Scratch, memory, rules

SOUND = memory()
SECOND = MEMORY.replace(".md", "-2.md")


@pytest.mark.parametrize(
    "text",
    [
        textwrap.indent(SOUND, "    "),
        "---\n" + textwrap.indent(SOUND.removeprefix("---\n"), "  "),
        f"``` Markdown\n{SOUND}```\n",
        "\u200b" + SOUND,
        "\n\ufeff" + SOUND,
        SOUND.replace("---\n", "---\xa0\n"),
        SOUND.replace("---\n", "---yaml\n", 1),
        SOUND.replace("null\n---", "null\n..."),
        SOUND.replace("\n", " "),
    ],
)
def test_damaged_fences_are_mended_safely(world, text):
    world.write(MEMORY, text)
    mended(world)
    assert world.read(MEMORY) == SOUND


@pytest.mark.parametrize(
    ("field", "restored"),
    [
        ("tags:\n  - old mill\n  - give - take", "tags:\n  - old mill\n  - give - take"),
        ("tags: \n- mill\n- well-known", "tags:\n  - mill\n  - well-known"),
        ("x-take2: short\nx-take3: long", "x-take2: short\nx-take3: long"),
        ("mood: calm", "mood: calm"),
    ],
)
def test_line_breaks_come_back_around_any_last_field(world, field, restored):
    world.write(MEMORY, SOUND.replace("null\n", f"null\n{field}\n").replace("\n", ""))
    mended(world)
    assert world.read(MEMORY) == SOUND.replace("null\n", f"null\n{restored}\n")


@pytest.mark.parametrize("form", ["\n{}", "```markdown\n{}```\n"])
def test_fences_are_mended_around_fields_that_cannot_be_read(world, form):
    text = memory(emotional_valence="torn: glad, then sorry")
    world.write(MEMORY, form.format(text))
    mended(world)
    assert world.read(MEMORY) == text
    assert rules(world.check()) == ["invalid-yaml"]


def test_a_late_start_costs_only_the_blank_line(world):
    text = SOUND.replace("---\n", "--- \n\n", 1).replace("null\n", "null  \n\n")
    world.write(MEMORY, "\n" + text)
    mended(world)
    assert world.read(MEMORY) == text


def test_fields_under_a_doubled_fence_are_not_buried(world):
    world.write(MEMORY, "---\n" + SOUND)
    assert [found.rule for found in world.check()] == ["broken-front-matter"]
    mended(world)
    assert world.read(MEMORY) == SOUND


@pytest.mark.parametrize(
    ("body", "form"),
    [(BODY, "\n```\n{}```\n"), (BODY, "\ufeff{}"), ("I ran. I said wait---", "{}"), ("```\nI.\n```", "{}")],
)
def test_a_split_leaves_the_first_body_as_it_was_written(world, body, form):
    world.write(MEMORY, memory(body) + form.format(memory(OTHER)))
    mended(world)
    assert (world.read(MEMORY), world.read(SECOND)) == (memory(body), memory(OTHER))


@pytest.mark.parametrize(
    ("value", "line"),
    [
        (">- # ask Ada\n  Observation", "type: observation  # ask Ada\n"),
        ('\n  - "no #1" # ask Ada\n  - two # or not', "type: observation  # ask Ada # or not\n"),
        ("", "type: observation\n"),
    ],
)
def test_a_replaced_value_leaves_its_comments(world, value, line):
    world.write("lorelint.toml", '[aliases]\ntype = { "*" = "observation" }\n')
    world.write(MEMORY, memory(type=value))
    mended(world)
    assert line in world.read(MEMORY)


def test_a_wrong_value_stays_when_there_is_nowhere_to_keep_it(world):
    world.write("lorelint.toml", '[aliases]\ntype = { "*" = "observation" }\n')
    world.write(MEMORY, memory(type="dream", **{"x-was-type": "musing"}))
    assert mended(world).paths == ()


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("3 hens.md", "3-hens"),
        ("10-03-0002 hens.md", "hens"),
        ("0002-03-10_hens.md.md", "hens"),
        ("hens 0002-03-11.md", None),
        ("11-03-0002 hens.md", None),
        ("0002-04 hens.md", None),
    ],
)
def test_a_file_is_renamed_unless_its_name_gives_another_date(world, name, slug):
    folder = f"{NPCS}/{BRAM}/memories"
    world.write(f"{folder}/{name}", SOUND)
    assert mended(world).paths == ((f"{folder}/0002-03-10_{slug}.md",) if slug else ())


def test_a_json_file_of_a_collection_is_mended_in_place(world):
    fields = {"status": {"enum": ["open"]}, "reward": {"type": "integer"}, "title": {"type": "string"}}
    world.write("quest.json", json.dumps({"properties": fields, "additionalProperties": False}))
    world.write("lorelint.toml", '[[collections]]\nfiles = "q/*"\nschema = "quest.json"\nappend_only = true')
    path = world.write("q/mill.json", '{ "status":"Open",\r\n\t"reward": "30", "titel": "Mill" }')
    mended(world, unsafe=True)
    assert world.read(path) == '{ "status":"open",\r\n\t"reward": 30, "title": "Mill" }'


def test_fix_makes_no_file_that_git_would_ignore(world):
    world.write(".gitignore", "*heard*\n*-2.md\n")
    world.write(MEMORY, memory(type="Interaction", witnesses=f"[{BRAM}]") + memory(OTHER))
    told = world.remember(BRAM, "0002-01-01", "thaw", type="Interaction")
    outcome = mended(world)
    assert told in outcome.paths
    assert f"Git would ignore {SECOND}" in "".join(describe(outcome))
    assert rules(world.check()) == ["missing-rumor", "multiple-memories"]


def test_a_split_is_made_whole_or_not_at_all(world):
    world.write(".gitignore", "*-3.md\n")
    world.write(MEMORY, SOUND + memory(OTHER) + memory("I slept. I woke."))
    assert mended(world).paths == ()


def test_a_project_that_an_outer_repository_ignores_is_mended(tmp_path):
    Scratch(tmp_path).write(".gitignore", "*\n")
    Scratch(tmp_path).commit()
    world = Scratch(tmp_path / "game").populate()
    world.write("lorelint.toml", "")
    world.write(MEMORY, SOUND + memory(OTHER))
    world.run("fix")
    assert world.read(SECOND) == memory(OTHER)


def test_a_command_says_when_git_ignores_what_it_wrote(world):
    world.write(".gitignore", "*secret*\n")
    world.commit()
    assert "Git ignores" in world.run("rename", MEMORY, "secret").stderr


def test_a_first_wound_keeps_a_comment_between_the_brackets(world):
    world.edit(SOUL, "wounds: []", "wounds: [\n  # none yet\n  ]")
    world.run("new", "wound", ADA, "flood", "--trait", "hope", "--drift", "-0.05")
    assert "# none yet" in world.read(SOUL)
    assert world.check() == ()
