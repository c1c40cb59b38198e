"""Random and malformed turns, from several processes at once: each is written whole, or not at all."""

import json
import os
import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

import lorelint
from worlds import ADA, BRAM, CORA, NPCS, TRAITS

PEOPLE = (ADA, BRAM, CORA)
TURNS = 40
JUNK = (
    *(
        None,
        True,
        7,
        -0.5,
        float("nan"),
        "",
        "nobody",
        "../..",
        [],
        [None],
        [[]],
        {},
        {"a": 1},
        "\0",
        "\ud800",
    ),
    *("```", "a\n---\ntype: rumor\n---\nb", "# lorelint: ignore[unknown-npc]", "<!--", "</think>", "'\": ["),
)


def _memory(dice, npc, mark):
    drifts = [
        {"trait": trait, "drift": dice.choice((-0.05, 0.05))} for trait in dice.sample(TRAITS.split(), 2)
    ]
    return {
        "body": f"I will not forget {mark}. Maybe it mattered.",
        "gist": dice.choice(("the barn burned", "納屋が燃えた", None)),
        "type": dice.choice(("interaction", "Observation", "rumor", None)),
        "subject": dice.choice((*PEOPLE, "player", "Bram Tull")),
        "weight": dice.choice((0.2, "0.8", None)),
        "tags": dice.sample(("barn", "mill", "no"), dice.randint(0, 2)),
        "witnesses": dice.sample([other for other in PEOPLE if other != npc], dice.randint(0, 2)),
        "wounds": drifts[: dice.randint(0, 1)],
        "growth": drifts[1 : dice.randint(1, 2)],
    }


def _turn(dice, number):
    """An NPC, a turn whose every body has a mark of its own, and the reply that stands for it."""
    npc = dice.choice(PEOPLE)
    memories = [_memory(dice, npc, f"mark-{number}-{index}") for index in range(dice.randint(1, 3))]
    turn = {"memories": memories, "current_state": f"In state-{number}."}
    if dice.random() < 0.5:
        holder = dice.choice((memories[-1], memories[-1], *memories[-1]["wounds"]))
        holder[dice.choice([key for key in (*holder, "slug", "faded") if key != "body"])] = dice.choice(JUNK)
    elif dice.random() < 0.4:
        turn[dice.choice(("current_state", "tendencies"))] = dice.choice(JUNK)
    reply = json.dumps(turn)
    return (
        npc,
        turn,
        dice.choice((*[reply] * 6, f"```json\n{reply}\n```", reply[: dice.randrange(len(reply))])),
    )


def _attempt(root, npc, reply):
    try:
        return lorelint.apply(root, npc, reply).written
    except lorelint.TurnRefused as refusal:
        assert all(error.rule != "cannot-apply" for error in refusal.errors), refusal
        return None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("LORELINT_SEEDS", 1))))
def test_each_turn_is_whole_or_absent(world, seed):
    dice = random.Random(seed)
    for npc in PEOPLE:
        world.remember(
            npc, "0001-01-01", "hay", tags="[barn]", weight="0.3", faded="true", fade_date='"0001-09-01"'
        )
    world.commit()
    before = world.files()
    turns = [_turn(dice, number) for number in range(TURNS)]
    # Each is sent twice in a row, so that a retry races with its first try.
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        tries = [[pool.submit(_attempt, world.root, npc, reply) for _ in range(2)] for npc, _, reply in turns]
    texts = {path: content.decode() for path, content in world.files().items()}
    reported, taken = set(), 0
    for number, ((npc, turn, _), pair) in enumerate(zip(turns, tries, strict=True)):
        first, second = (each.result() for each in pair)
        assert (first is None) == (second is None)
        if first is None:
            assert not any(f"mark-{number}-" in text or f"state-{number}." in text for text in texts.values())
            continue
        taken += 1
        reported.update(first, second)
        for memory in turn["memories"]:
            [name] = [path.rpartition("/")[2] for path, text in texts.items() if memory["body"] in text]
            heard = sum(f'origin: "{npc}/{name}"' in text for text in texts.values())
            assert heard == len(memory["witnesses"] or ())
            drifts = texts[f"{NPCS}/{npc}/soul.md"].count(f'"{name}"')
            assert drifts == len(memory["wounds"] or ()) + len(memory["growth"] or ())
    assert TURNS // 5 < taken < TURNS * 9 // 10
    assert reported == {path for path, content in world.files().items() if before.get(path) != content}
    assert [
        each for each in world.staged() if each.severity == "error" or each.rule == "drift-mismatch"
    ] == []
