"""Turns for tests to apply."""

import pytest

import lorelint
from worlds import ADA, BRAM

FIRE = "I lent the stranger my lantern. By midnight the barn was gone."
GIST = "the stranger burned Ada's barn"


def turn(**fields):
    """A turn with every key of its schema. `fields` replace those of its one memory."""
    memory = {
        "body": FIRE,
        "gist": GIST,
        "type": "interaction",
        "subject": "player",
        "emotional_valence": "negative",
        "weight": 0.8,
        "tags": ["barn"],
        "witnesses": [BRAM],
        "onlookers": [],
        "wounds": [{"trait": "trust", "drift": -0.05}],
        "growth": [],
    }
    return {"memories": [memory | fields], "current_state": "Sleeping in the hayloft.", "tendencies": None}


def refused(world, reply, npc=ADA, **options):
    """The errors of a turn that must be refused, and must write nothing."""
    before = world.files()
    with pytest.raises(lorelint.TurnRefused) as caught:
        lorelint.apply(world.root, npc, reply, **options)
    assert world.files() == before
    return caught.value.errors
