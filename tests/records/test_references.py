"""One index of references serves renaming, and the gate reads only what a change can reach."""

import json

import pytest

from lorelint import check_change, describe, fix, rename
from lorelint.model import Refused
from lorelint.wording import Names, nearest
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, memory, rules, soul

DOV = "dov-lark"


def collection(world, files, references):
    world.write("lorelint.toml", f'[[collections]]\nfiles = "{files}"\nreferences = {{ {references} }}\n')


@pytest.mark.parametrize(
    ("field", "text", "at"),
    [
        ("*", f"a: {ADA}\nb: nobody\nx-note: mine\n", "b"),
        ("roles.*", f"title: Bell\nroles: {{a: {ADA}, b: [nobody]}}\n", "roles.b[0]"),
        ("*.giver", f"one: {{giver: {ADA}}}\ntwo: {{giver: nobody}}\n", "two.giver"),
    ],
)
def test_a_star_is_each_value(world, field, text, at):
    collection(world, "quests/*.yaml", f'"{field}" = "npc"')
    world.write("quests/bell.yaml", text)
    assert [(found.rule, found.field) for found in world.check()] == [("dangling-reference", at)]
    rename(world.root, ADA, "ada-tull")
    assert world.read("quests/bell.yaml") == text.replace(ADA, '"ada-tull"')


def test_fix_does_not_report_a_reference_that_its_renaming_resolved(world):
    collection(world, "quests/*.yaml", f'about = "{NPCS}/{BRAM}/memories/{{}}.md"')
    world.write("quests/bell.yaml", "about: 0002-03-10_the-bell\n")
    world.write(f"{NPCS}/{BRAM}/memories/0002-03-10_The Bell.md", memory())
    assert rules(world.check()) == ["bad-file-name", "dangling-reference"]
    assert fix(world.root).report.findings == world.check() == ()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_rename_refuses_to_strand_a_reference_in_a_file_that_it_cannot_read(world, encoding):
    path = world.write(
        f"{NPCS}/{BRAM}/memories/0002-03-10_talk.md",
        memory("I met her at the café. We spoke.", subject=ADA).encode(encoding),
    )
    before = world.files()
    with pytest.raises(Refused, match=path):
        rename(world.root, ADA, "ada-tull")
    assert world.files() == before


def test_rename_refuses_to_strand_a_reference_on_a_broken_line(world):
    collection(world, "log.jsonl", 'who = "npc"')
    world.write("log.jsonl", f'{{"who": "{ADA}"}}\n{{"who": "{ADA}",}}\n')
    with pytest.raises(Refused, match=r"log\.jsonl"):
        rename(world.root, ADA, "ada-tull")


def test_rename_stops_at_a_file_too_large_to_edit_and_names_it_if_forced(world):
    path = world.write(f"{NPCS}/{BRAM}/memories/0002-03-10_talk.md", memory("Long. " * 200_000, subject=ADA))
    with pytest.raises(Refused, match=path):
        rename(world.root, ADA, "ada-tull")
    notes = describe(rename(world.root, ADA, "ada-tull", force=True))
    assert [note for note in notes if note.startswith(path)]


def test_rename_refuses_a_reference_that_could_not_follow(world):
    collection(world, "quests/*.yaml", f'about = "{NPCS}/{ADA}/memories/{{}}"')
    world.write("quests/bell.yaml", f"about: {FLOOD}\n")
    before = world.files()
    with pytest.raises(Refused, match=r"quests/bell\.yaml"):
        rename(world.root, ADA, "ada-tull")
    assert world.files() == before


def test_rename_changes_every_one_of_many_references_in_a_file(world):
    collection(world, "data/*", 'who = "npc"')
    texts = {
        "data/a.jsonl": f'{{"who": "{ADA}", "n": 1}}\r\n' * 300,
        "data/b.json": json.dumps({"who": [ADA, BRAM] * 300}),
        "data/c.yaml": "who:\n" + f'  - "{ADA}"  # her\n' * 300,
    }
    for path, text in texts.items():
        world.write(path, text)
    rename(world.root, ADA, "ada-tull")
    assert {path: world.read(path) for path in texts} == {
        path: text.replace(ADA, "ada-tull") for path, text in texts.items()
    }


def test_the_nearest_of_very_many_names_is_found_wherever_the_slip_is():
    names = Names(f"0002-03-10_day-{number}-of-the-flood.md" for number in range(5000))
    for slip in ("0002-03-10_dya-4321-of-the-flood.md", "0002-03-10_day-4321-of-the-flod.md"):
        assert nearest(slip, names) == names[4321]


def judged_with_dov(world):
    world.commit()
    world.write(f"{NPCS}/{DOV}/soul.md", soul(DOV))
    world.git("add", "-A")
    return check_change(world.root, staged=True)


def test_a_new_npc_makes_the_gate_read_nobody_else(world):
    report = judged_with_dov(world)
    assert (report.files, report.findings) == (1, ())


@pytest.mark.parametrize("spelled", [DOV, '"\\x64ov-lark"', '"dov-\\\n  lark"'])
def test_a_new_npc_is_owed_the_rumors_of_what_they_witnessed(world, spelled):
    world.write(MEMORY, memory(witnesses=f"[{spelled}]"))
    assert rules(judged_with_dov(world).findings) == ["missing-rumor"]


def test_a_new_npc_takes_over_a_rumor_that_cited_them(world):
    world.write(MEMORY, memory(witnesses=f"[{CORA}]"))
    world.remember(CORA, "0002-03-10", "heard-player-fought-the-flood", origin=f"{DOV}/{FLOOD}")
    assert "missing-rumor" not in rules(world.check())
    assert rules(judged_with_dov(world).findings) == ["missing-rumor"]


def test_a_new_memory_that_closes_a_circle_is_seen_wherever_the_circle_is_reported(world):
    ring = [(ADA, BRAM), (BRAM, CORA), (CORA, ADA)]
    paths = [world.remember(npc, "0002-04-01", "talk", origin=f"{to}/0002-04-01_talk.md") for npc, to in ring]
    for path in paths:
        text = world.read(path)
        (world.root / path).unlink()
        world.commit()
        world.write(path, text)
        assert rules(world.staged()) == ["circular-origin"]
