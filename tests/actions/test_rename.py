"""`rename`."""

import json

import pytest

from lorelint import rename, rumor
from lorelint.model import LoreError, Refused
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

LOG = "world/amendments.jsonl"
RENAMED = f"{NPCS}/{ADA}/memories/0002-03-10_sandbags.md"


def errors(world):
    return rules(each for each in (*world.check(), *world.staged()) if each.severity != "note")


def test_a_published_memory_takes_its_references_along_and_is_recorded(world):
    [heard] = rumor(world.root, MEMORY, [BRAM]).paths
    world.commit()
    rename(world.root, MEMORY, "sandbags", reason="Shorter")
    assert world.read(RENAMED) == memory()
    assert world.read(SOUL) == soul(ADA, growth="0002-03-10_sandbags.md")
    assert f'origin: "{ADA}/0002-03-10_sandbags.md"' in world.read(heard)
    entry = json.loads(world.read(LOG))
    assert (entry["path"], entry["to"], entry["reason"]) == (MEMORY, RENAMED, "Shorter")
    assert errors(world) == []


@pytest.mark.parametrize("has_git", [False, True])
def test_a_draft_needs_no_amendment(world, has_git):
    if has_git:
        world.commit()
    rename(world.root, world.remember(BRAM, "0002-04-01", "roof"), "0002-04-01_thatch.md")
    assert f"{NPCS}/{BRAM}/memories/0002-04-01_thatch.md" in world.files()
    assert LOG not in world.files()


@pytest.mark.parametrize("argument", [ADA, f"{NPCS}/{ADA}/"])
def test_an_npc_moves_whole_and_is_renamed_wherever_they_are_named(world, argument):
    world.write(".gitignore", "*.psd\n")
    world.write(f"{NPCS}/{ADA}/art/face.psd", b"\0")
    world.write("lorelint.toml", '[[collections]]\nfiles = "quests/*.yaml"\nreferences = { giver = "npc" }\n')
    world.write("quests/eels.yaml", f"giver: {ADA}  # for now\n")
    seen = world.remember(CORA, "0002-04-01", "roof", subject=ADA, witnesses=f"[{ADA}]")
    rumor(world.root, seen, [ADA])
    rumor(world.root, MEMORY, [BRAM])
    world.commit()
    rename(world.root, argument, "ada-tull")
    files = world.files()
    assert f"{NPCS}/ada-tull/art/face.psd" in files
    assert not (world.root / NPCS / ADA).exists()
    assert [path for path, content in files.items() if ADA.encode() in content] == [LOG]
    assert errors(world) == []


def test_renamings_in_one_change_add_up(world):
    world.commit()
    rename(world.root, MEMORY, "sandbags")
    rename(world.root, ADA, "ada-tull")
    rename(world.root, RENAMED.replace(ADA, "ada-tull"), "high-water")
    rename(world.root, "ada-tull", ADA)
    assert errors(world) == []


def test_a_badly_named_folder_can_be_renamed(world):
    world.write(f"{NPCS}/Dov Marsh/soul.md", soul("dov-marsh"))
    world.commit()
    rename(world.root, "Dov Marsh", "dov-marsh")
    assert errors(world) == []


def test_the_patch_renames_too(world):
    world.commit()
    before = world.files()
    patch = world.run("rename", ADA, "ada-tull", "--diff", code=1).stdout
    assert world.files() == before
    world.git("apply", stdin=patch)
    assert f"{NPCS}/ada-tull/soul.md" in world.files()
    assert errors(world) == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (ADA, BRAM, 1),
        (ADA, "dov", 1),
        (ADA, "player", 1),
        (ADA, "../x", 1),
        (MEMORY, "roof", 1),
        (MEMORY, "Sand Bags", 1),
        ("nobody", "x", 2),
        (SOUL, "x", 2),
        (MEMORY + "x", "x", 2),
    ],
)
def test_a_refused_renaming_changes_nothing(world, old, new, code):
    world.remember(ADA, FLOOD[:10], "roof")
    world.write("world/port/npcs/dov/soul.md", soul("dov"))
    before = world.files()
    with pytest.raises(LoreError) as refusal:
        rename(world.root, old, new)
    assert refusal.value.exit_code == code
    assert world.files() == before


def test_a_reference_in_a_broken_file_is_never_left_behind(world):
    broken = world.write(f"{NPCS}/{BRAM}/memories/{FLOOD}", memory(subject=ADA).replace("\n", ""))
    with pytest.raises(Refused, match=broken):
        rename(world.root, ADA, "ada-tull")
    assert rename(world.root, CORA, "cora-tull").paths
    world.edit(SOUL, "tendencies: [", "tendencies: [[")
    with pytest.raises(Refused, match=SOUL):
        rename(world.root, MEMORY, "sandbags")


def test_a_published_memory_takes_the_date_that_it_holds(world):
    world.edit(MEMORY, FLOOD[:10], "0002-03-01")
    world.commit()
    with pytest.raises(Refused, match="is not `0002-03-02`"):
        rename(world.root, MEMORY, "0002-03-02_flood")
    rename(world.root, MEMORY, f"{NPCS}/{ADA}/memories/0002-03-01_flood.md")
    assert world.read(SOUL) == soul(ADA, growth=FLOOD).replace(FLOOD, "0002-03-01_flood.md")
    assert errors(world) == []


def test_links_to_and_from_memories_follow_and_the_gate_passes(world):
    later = world.remember(ADA, "0002-04-01", "roof")
    world.write(later, world.read(later) + f"\nIt was after [the flood]({FLOOD}).\n")
    world.write("README.md", f"[Ada]({SOUL}) and [her flood]({MEMORY})\n")
    world.commit()
    rename(world.root, MEMORY, "sandbags")
    assert "[the flood](0002-03-10_sandbags.md)" in world.read(later)
    rename(world.root, ADA, f"world/port/npcs/{ADA}")
    assert world.read("README.md") == f"[Ada]({SOUL}) and [her flood]({RENAMED})\n".replace(
        NPCS, "world/port/npcs"
    )
    assert errors(world) == []


def test_a_path_into_an_npcs_folder_stops_the_renaming(world):
    world.write("game/cast.json", json.dumps({"folder": f"{NPCS}/{ADA}", "soul": SOUL, "name": ADA}))
    with pytest.raises(Refused) as refusal:
        rename(world.root, ADA, "ada-tull")
    assert [finding.offending for finding in refusal.value.findings] == [f"{NPCS}/{ADA}", SOUL]
