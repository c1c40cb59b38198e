"""The options that an engine leans on: `--body -`, `--from` with fields, a text as a change, and `--age`."""

import json

import frontmatter
import pytest

import lorelint
from worlds import ADA, BODY, BRAM, CORA, MEMORY, NPCS, SOUL, memory, rules

ROOF = "I mended the roof. It still leaks on my bed."


def loaded(world, path):
    return frontmatter.loads(world.read(path))


def test_a_body_comes_from_standard_input(world):
    text = f"\ufeff{ROOF}\r\n\r\nIt’s `$HOME`.\r\n"
    path = world.run("new", "memory", BRAM, "roof", "--body", "-", stdin=text).stdout.split()[0]
    assert loaded(world, path).content == f"{ROOF}\n\nIt’s `$HOME`."
    heard = "I heard that the roof leaks. Maybe it does."
    rumor = world.run("rumor", path, "--to", CORA, "--body", "-", stdin=f"{heard}\n").stdout.split()[0]
    assert loaded(world, rumor).content == heard


@pytest.mark.parametrize(("more", "stdin", "code"), [((), "", 1), (("--from", "-"), memory(), 2)])
def test_no_body_or_two_is_refused(world, more, stdin, code):
    before = world.files()
    world.run("new", "memory", BRAM, "roof", "--body", "-", *more, stdin=stdin, code=code)
    assert world.files() == before


@pytest.mark.parametrize(
    "reply",
    [
        memory(ROOF, tags="[old]"),
        memory(ROOF, tags="\n  - old\n  - older"),
        memory(ROOF, date="someday", subject="nobody", weight="heavy", witnesses="[nobody]"),
        memory(ROOF, date=None, subject=None, weight=None),
        f"```markdown\n{memory(ROOF, type='Interaction')}```\n",
    ],
)
def test_options_win_over_a_reply(world, reply):
    options = (
        "--date",
        "0002-04-01",
        "--subject",
        ADA,
        "--weight",
        "0.8",
        "--tag",
        "roof",
        "--witness",
        CORA,
    )
    own, rumor = world.run("new", "memory", BRAM, "roof", "--from", "-", *options, stdin=reply).stdout.split()
    assert own == f"{NPCS}/{BRAM}/memories/0002-04-01_roof.md"
    expected = memory(
        ROOF, date='"0002-04-01"', subject=ADA, weight="0.8", tags="[roof]", witnesses=f"[{CORA}]"
    )
    assert loaded(world, own).to_dict() == frontmatter.loads(expected).to_dict()
    assert CORA in rumor
    assert "error" not in [finding.severity for finding in world.check()]


def test_fields_win_in_each_memory_of_a_reply(world):
    reply = memory() + memory(ROOF, date='"0002-04-01"')
    paths = lorelint.memory_from_reply(world.root, BRAM, "spring", reply, {"date": "0002-04-09"}).paths
    assert [path.rpartition("/")[2] for path in paths] == ["0002-04-09_spring.md", "0002-04-09_spring-2.md"]
    assert [loaded(world, path).content for path in paths] == [BODY, ROOF]
    assert world.check() == ()


@pytest.mark.parametrize(
    "fields", [{"type": "daydream"}, {"date": "../x"}, {"date": ""}, {"witnesses": ["nobody"]}]
)
def test_a_bad_field_beside_a_reply_is_refused(world, fields):
    before = world.files()
    with pytest.raises(lorelint.Refused):
        lorelint.memory_from_reply(world.root, BRAM, "roof", memory(ROOF), fields)
    assert world.files() == before


@pytest.mark.parametrize("change", [("--staged",), ("--base", "HEAD"), ("--base", "HEAD", "--exact")])
def test_a_text_is_judged_as_a_change(world, change):
    world.commit()
    world.remember(BRAM, "0002-01-01", "unrelated", type="daydream")
    world.git("add", "-A")
    before = world.files()

    def found(path, text, code):
        done = world.run("check", "--stdin-path", path, *change, "--format", "json", stdin=text, code=code)
        return [finding["rule"] for finding in json.loads(done.stdout)["findings"]]

    assert found(SOUL, world.read(SOUL).replace("warm", "fiery"), 1) == ["core-changed"]
    assert found(MEMORY, memory(ROOF), 1) == ["memory-rewritten"]
    assert found(MEMORY, memory(), 0) == []
    assert found(f"{NPCS}/{CORA}/memories/0002-03-10_new.md", memory(subject="ghost"), 1) == ["unknown-npc"]
    assert "reads no file" in world.run("check", "--stdin-path", "notes.txt", *change, code=2).stderr
    assert world.files() == before


def test_a_text_answers_for_what_it_breaks_elsewhere(world):
    world.write(
        "lorelint.toml",
        '[[collections]]\nname = "items"\nfiles = "items/*.md"\nid = "id"\nreferences = {needs = "items"}\n',
    )
    world.write("items/axe.md", "---\nid: axe\n---\nAn axe.\n")
    world.write("items/log.md", "---\nid: log\nneeds: axe\n---\nA log.\n")
    world.commit()
    report = lorelint.check_text(world.root, "items/axe.md", "---\nid: adze\n---\nAn axe.\n", staged=True)
    assert [(each.path, each.rule) for each in report.findings] == [("items/log.md", "dangling-reference")]


def test_a_staged_text_is_judged_among_what_is_staged(world):
    world.commit()
    lorelint.new_npc(world.root, "dov")
    path, text = f"{NPCS}/{CORA}/memories/0002-03-10_new.md", memory(subject="dov")
    assert rules(lorelint.check_text(world.root, path, text, staged=True).findings) == ["unknown-npc"]
    assert lorelint.check_text(world.root, path, text, base="HEAD").findings == ()


def test_each_new_year_adds_to_the_age_of_the_living(world):
    bram, cora = (f"{NPCS}/{npc}/soul.md" for npc in (BRAM, CORA))
    world.edit(bram, '"0002-05-01"', '"0003-12-30"')
    world.edit(cora, "alive: true", "alive: false")
    world.commit()

    def ages():
        return [loaded(world, path)["age"] for path in (SOUL, bram, cora)]

    lorelint.advance(world.root, to="0002-12-30", age=True)
    assert ages() == [41, 41, 41]
    assert "2 NPCs grew older." in world.run("advance", "--to", "0004-01-01", "--age").stderr
    assert ages() == [43, 42, 41]
    lorelint.advance(world.root, to="0004-01-01", age=True)
    lorelint.advance(world.root, steps=12)
    assert ages() == [43, 42, 41]
    assert world.staged() == ()


def test_an_age_that_is_no_number_is_left_and_told_of(world):
    world.edit(SOUL, "age: 41", "age: ancient")
    outcome = lorelint.advance(world.root, steps=12, age=True)
    assert f"Ada Reed grows no older: {SOUL} has no valid `age`." in lorelint.describe(outcome)
    assert "age: ancient" in world.read(SOUL)
