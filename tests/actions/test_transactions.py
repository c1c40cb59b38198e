"""Steps that follow one another in one transaction."""

import pytest

import lorelint
from interruptions import copy, interrupted
from lorelint.actions.history.amend import add_amendments
from lorelint.actions.history.require_gate import require_gate
from lorelint.actions.rename import give_name
from lorelint.engine.project import Project
from lorelint.engine.writing.write import write
from lorelint.packs.agents.anchors.writing import add_anchor, archive_anchors
from lorelint.packs.world.fading.actions import advance_time
from lorelint.packs.world.memories.actions import add_memory
from lorelint.packs.world.rumors.actions import add_rumors
from lorelint.packs.world.souls.actions import add_drift, add_npc
from worlds import ADA, BRAM, MEMORY, NPCS, SOUL, memory

ROOF = "I mended the roof. It still leaks on my bed."
COOK = {"type": "role", "subject": "Bo", "summary": "Bo cooks."}


def story(workspace):
    add_npc(workspace, "dov")
    path = add_memory(workspace, "dov", "roof", {"weight": 0.2}, ROOF)
    add_drift(workspace, "wounds", "dov", "roof", "hope", -0.05)
    add_rumors(workspace, path, [BRAM])
    give_name(workspace, path, "thatch")
    advance_time(workspace, steps=24)
    add_anchor(workspace, "cook", COOK | {"updated": "0001-01-01"}, "α cook")
    assert archive_anchors(workspace, "0003-01-01", 12) == ["cook"]


def test_one_transaction_does_what_its_commands_would_do_in_turn(world):
    root = (twin := copy(world, "twin")).root
    lorelint.new_npc(root, "dov")
    [path] = lorelint.new_memory(root, "dov", "roof", {"weight": 0.2}, ROOF).made
    lorelint.new_wound(root, "dov", "roof", "hope", -0.05)
    lorelint.rumor(root, path, [BRAM])
    lorelint.rename(root, path, "thatch")
    lorelint.advance(root, steps=24)
    lorelint.anchor_ingest(root, "cook", **COOK, text="α cook", date="0001-01-01")
    lorelint.anchor_expire(root, date="0003-01-01", older_than=12)
    before = world.files()
    outcome = write(Project(world.root), story)
    unquoted = {path: raw.replace(b'"role"', b"role") for path, raw in world.files().items()}
    assert unquoted == twin.files()
    assert set(outcome.made) == world.files().keys() - before.keys()
    assert {"drifted", "renamed", "advanced", "faded"} <= {event.kind for event in outcome.events}


def test_a_late_refusal_takes_back_the_earlier_steps(world):
    before = world.files()
    with pytest.raises(lorelint.LoreError, match="no NPC"):
        write(Project(world.root), lambda work: (story(work), add_memory(work, "eli", "roof", {}, ROOF)))
    assert world.files() == before


def test_a_draft_excuses_no_other_empty_body(world):
    def plan(workspace):
        add_memory(workspace, ADA, "draft", {})
        add_memory(workspace, ADA, "hollow", {}, "")

    with pytest.raises(lorelint.Refused) as refusal:
        write(Project(world.root), plan)
    assert [each.path[-9:] for each in refusal.value.findings] == ["hollow.md"]


def test_a_second_renaming_is_known_to_be_of_something_published(world):
    world.commit()

    def plan(workspace):
        give_name(workspace, ADA, "ada-tull")
        give_name(workspace, MEMORY.replace(ADA, "ada-tull"), "sandbags")
        require_gate(workspace)

    kinds = [event.kind for event in write(Project(world.root), plan).events]
    assert kinds.count("renaming-recorded") == 2
    assert lorelint.check_change(world.root).passed()


def test_the_gate_is_asked_before_anything_is_written(world):
    world.commit()
    before = world.files()

    def retell(workspace):
        workspace.rewrite(MEMORY, memory(ROOF))

    with pytest.raises(lorelint.Refused) as refusal:
        write(Project(world.root), lambda work: (retell(work), require_gate(work)))
    assert [each.path for each in refusal.value.findings] == [MEMORY]
    assert world.files() == before
    write(
        Project(world.root),
        lambda work: (retell(work), add_amendments(work, [MEMORY], "Misremembered"), require_gate(work)),
    )
    assert world.read(MEMORY) == memory(ROOF)
    assert lorelint.check_change(world.root).passed()


def test_what_the_gate_refuses_already_holds_up_no_other_work(world):
    world.commit()
    world.write(MEMORY, memory(ROOF))
    outcome = write(Project(world.root), lambda work: (add_npc(work, "dov"), require_gate(work)))
    assert outcome.made == (f"{NPCS}/dov/soul.md",)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "anchor ingest mate --type role --subject Al --summary Sails --text mate --date 0002-01-01",
        "anchor update cook --date 0002-01-01",
        "anchor expire --date 0009-01-01 --older-than 1",
        "anchor recall cook --date 0002-01-01",
        f"amend {MEMORY} --reason Misremembered",
    ],
)
def test_a_command_tells_of_the_interrupted_work_that_it_finishes(world, command):
    lorelint.anchor_ingest(world.root, "cook", **COOK, text="α cook", date="0001-01-01")
    world.commit()
    world.write(MEMORY, memory(ROOF))
    lorelint.advance(copy(world, "warm").root, steps=1)
    for at in range(200):
        trial = copy(world, f"trial{at}")
        assert interrupted(lambda root=trial.root: lorelint.advance(root, steps=1), at)
        if trial.read(SOUL) != world.read(SOUL):
            break
    assert "Finished the work of a command that was interrupted." in trial.run(*command.split()).stderr


def test_a_step_sees_that_an_earlier_one_emptied_a_file(world):
    def empty_and_append(workspace):
        workspace.put("log.txt", b"")
        workspace.append_line("log.txt", "new")

    world.write("log.txt", "old\n")
    write(Project(world.root), empty_and_append)
    assert world.read("log.txt") == "new\n"
