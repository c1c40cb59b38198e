"""Whatever happens between a kill and the next command, no word is lost and nothing is done by halves."""

import itertools
import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interruptions import copy, interrupted
from lorelint import advance, describe, fix, memory_from_reply, rename
from lorelint.engine.project import Project
from lorelint.engine.writing.revert import reverted
from lorelint.engine.writing.write import write
from worlds import ADA, BRAM, CORA, NPCS, memory

PARTS = ("I found the rope cut. Nobody will say who.", "I sold the last cask. My shop is bare.")
REPLY = memory("I saw the barn burn. It was gone by midnight.", witnesses=f"[{BRAM}, {CORA}]").encode()
COMMANDS = {
    "fix": fix,
    "advance": lambda root: advance(root, steps=12),
    "rename": lambda root: rename(root, ADA, "ada-tull"),
    "new memory": lambda root: memory_from_reply(root, ADA, "barn", REPLY),
}
GIT = {
    "clean": ["clean -fd"],
    "reset": ["reset --hard"],
    "roll back": ["reset --hard", "clean -fd"],
    "stash": ["stash"],
    "stash all": ["stash -u"],
    "stash and pop": ["stash -u", "stash pop"],
    "branch off": ["switch -C other"],
    "switch": ["switch -f side"],
    "commit": ["add -A", "commit -m Half"],
}
ROUNDS = int(os.environ.get("LORELINT_SEEDS", "1"))
AMENDMENTS = "world/amendments.jsonl"
EDIT = b"Very busy with"


def prepare(world, name):
    for npc in (BRAM, CORA):
        world.remember(npc, "0002-04-01", f"supper-with-{npc}", subject=f'"{ADA}"')
    if name == "fix":
        text = "".join(memory(part, date='"0002-04-02"') for part in ("I shut the shop. It rained.", *PARTS))
        world.write(f"{NPCS}/{BRAM}/memories/0002-04-02_Rope.md", text)
        world.edit(f"{NPCS}/{CORA}/soul.md", "modest", "Modest")
    world.commit()
    world.git("branch", "side")


def meddle(world, deed, chance):
    if deed in GIT:
        for command in GIT[deed]:
            world.git(*command.split(), code=None)
    elif souls := sorted(path for path, raw in world.files().items() if b"Busy with" in raw):
        world.edit(chance.choice(souls), "Busy with", EDIT.decode())


def unedited(world):
    """The files, less the writer's edit and the time of an amendment."""
    return {
        path: raw.replace(EDIT, b"Busy with").partition(b', "timestamp"')[0]
        for path, raw in world.files().items()
    }


def edits(world):
    return b"".join(world.files().values()).count(EDIT)


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_kill_at_every_step_and_then_any_meddling(world, name, seed):
    prepare(world, name)
    command, chance, whole = COMMANDS[name], random.Random(f"{name} {seed}"), copy(world, "whole")
    command(whole.root)
    ends, halves = (unedited(world), unedited(whole)), 0
    for at in itertools.count():
        trial = copy(world, str(at))
        if not interrupted(lambda root=trial.root: command(root), at):
            break
        is_half = unedited(trial) not in ends
        halves += is_half
        for attempt in range(4 if is_half else 1):
            if attempt:
                trial = copy(world, f"{at}-{attempt}")
                interrupted(lambda root=trial.root: command(root), at)
            deeds = chance.choices([*GIT, "edit", "edit", "edit"], k=chance.randint(1, 2))
            for deed in deeds:
                meddle(trial, deed, chance)
            story, edited, before = (at, deeds), edits(trial), trial.files()
            if chance.random() < 0.3:
                # The recovery may be killed too.
                interrupted(
                    lambda root=trial.root: write(Project(root), lambda _: None), chance.randrange(25)
                )
            elif chance.random() < 0.6:
                notes = describe(write(Project(trial.root), lambda _: None))
                assert notes or trial.files() == before, story
                assert before != ends[0] or trial.files() == before, story
                if "may remain" not in " ".join(notes):
                    assert unedited(trial) in ends, story
            assert edits(trial) == edited, story
            if (trial.root / NPCS / ADA).exists() and (trial.root / NPCS / "ada-tull").exists() and edited:
                continue  # Someone has edited one of two copies, and only they can choose.
            command(trial.root)
            # A move that is committed already is no change, and so is not recorded.
            is_moved = name == "rename" and not trial.git("ls-tree", "HEAD", f"{NPCS}/{ADA}").strip()
            spared = {AMENDMENTS: ends[1][AMENDMENTS]} if is_moved else {}
            assert spared | unedited(trial) == ends[1], story
            assert edits(trial) == edited, story
    assert halves >= 2


@given(st.lists(st.sampled_from("kcaied"), max_size=12))
def test_undoing_a_change_keeps_the_edits_of_other_lines(roles):
    """By its role a line is changed, added or dropped by the command, or edited or inserted afterwards."""
    forms = {"k": "xxxx", "c": "xyyx", "a": "-xx-", "d": "x--x", "e": "xxyy", "i": "--xx"}
    before, after, now, wanted = (
        "".join(
            f"kept{n}\n" + ("" if forms[role][state] == "-" else f"{forms[role][state]}{n}\n")
            for n, role in enumerate(roles)
        ).encode()
        for state in range(4)
    )
    assert reverted(before, after, now) == wanted
    assert reverted(before, after, wanted) == wanted
