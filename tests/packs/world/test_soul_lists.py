"""A soul's list that has no style of its own is written as a block."""

import json
import re

import pytest

from worlds import ADA, SOUL


@pytest.mark.parametrize("old", ["tendencies: []\n", "tendencies:\n", ""])
def test_new_tendencies_are_a_block(world, old):
    text, count = re.subn(r"tendencies:.*\n(?: +- .*\n)*", old, world.read(SOUL))
    assert count == 1
    world.write(SOUL, text)
    turn = {"memories": [], "tendencies": ["works late", "bars the door"]}
    world.write("turn.json", json.dumps(turn))
    world.run("apply", ADA, "--from", "turn.json", code=0)
    assert 'tendencies:\n  - "works late"\n  - "bars the door"\n' in world.read(SOUL)
