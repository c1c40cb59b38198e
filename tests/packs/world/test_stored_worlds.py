"""What earlier versions wrote, byte for byte, opens as it is."""

import pytest

from lorelint import audit, fix, prompt, retract
from worlds import ADA, BRAM, NPCS, SOUL

FIRE_PATH = f"{NPCS}/{ADA}/memories/0002-05-01_fire.md"
RUMOR_PATH = f"{NPCS}/{BRAM}/memories/0002-05-01_heard-fire.md"
FIRE = """\
---
date: "0002-05-01"
type: interaction
subject: "player"
emotional_valence: negative
weight: 0.7
source: direct
faded: false
fade_date: null
tags: [barn]
witnesses: [bram-tull]
---

I saw the barn burn. I ran.
"""
RUMOR_FIELDS = """\
---
date: "0002-05-01"
type: rumor
subject: "player"
emotional_valence: negative
weight: 0.28
source: rumor
faded: false
fade_date: null
tags: [barn]
origin: "ada-reed/0002-05-01_fire.md"
generated: true
---

"""
WOUNDS = """\
wounds:
  - event_ref: "0002-05-01_fire.md"
    trait_affected: hope
    drift_amount: -0.05
    since_date: "0002-05-01"
"""
AMENDED = '{"path": "world/town/npcs/ada-reed/memories/0002-05-01_fire.md", "reason": "She hid", '
# By the commit of lorelint that wrote them, a rumor's text and an amendment.
WRITTEN = {
    "28cf80c": (
        "I ran into Ada Reed and was told all about the “fire” business. I always thought something of the "
        "kind was coming. Something may have been left out, and I mean to learn what.\n",
        AMENDED + '"timestamp": "2026-12-31T16:55:59.295+00:00"}\n',
    ),
    "011b486": (
        "I heard about the fire from Ada Reed. True or not, I wonder why I was meant to know.\n",
        AMENDED + '"timestamp": "2026-12-31T16:56:06.832+00:00", "covers": ["51c4c98d52e5a7c3"]}\n',
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("version", WRITTEN)
def test_a_stored_world_opens_unchanged(world, version):
    rumor_text, amendment = WRITTEN[version]
    world.write(FIRE_PATH, FIRE)
    world.write(RUMOR_PATH, RUMOR_FIELDS + rumor_text)
    world.edit(SOUL, "wounds: []\n", WOUNDS)
    world.edit(SOUL, "hope: {seed: 0.5, current: 0.5}", "hope: {seed: 0.5, current: 0.45}")
    world.commit()
    world.edit(FIRE_PATH, "I ran", "I hid")
    world.write("world/amendments.jsonl", amendment)
    assert [finding.severity.value for finding in world.staged()] == ["note"]
    world.commit()
    stored = world.files()

    assert not world.check()
    assert audit(world.root).passed()
    assert not fix(world.root).outcome.paths
    assert "I hid." in prompt(world.root, ADA)
    assert world.files() == stored

    assert RUMOR_PATH in retract(world.root, FIRE_PATH, "Cut").paths
    assert world.read("world/amendments.jsonl").startswith(amendment)
