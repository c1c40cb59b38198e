"""Those who saw an event, and do not just hear of it."""

import json

import frontmatter
import pytest

import lorelint
from lorelint.model import Refused
from worlds import ADA, BODY, BRAM, CORA, NPCS, rules, soul

DATE = "0001-02-01"
SAW = f"{NPCS}/{BRAM}/memories/{DATE}_saw-blow.md"


def blow(world, **fields):
    return world.remember(ADA, DATE, "blow", weight="1", gist='"Ada struck the miller"', **fields)


def test_fix_gives_an_onlooker_an_observation_and_a_witness_a_rumor(world):
    blow(world, onlookers=f"[{BRAM}, {ADA}]", witnesses=f"[{BRAM}, {CORA}]")
    assert sorted(finding.field for finding in world.check()) == ["onlookers[0]", "witnesses[1]"]
    lorelint.fix(world.root)
    seen = frontmatter.load(str(world.root / SAW))
    assert [seen[key] for key in ("type", "source", "weight")] == ["observation", "direct", 0.6]
    assert "Ada struck the miller" in seen.content and "onlookers" not in seen
    assert [path for path in world.files() if "heard-blow" in path] == [
        f"{NPCS}/{CORA}/memories/{DATE}_heard-blow.md"
    ]
    assert not world.check()


def test_the_factor_is_a_setting_and_the_dead_see_nothing(world):
    world.write("lorelint.toml", "[rumor]\nonlooker_factor = 0.9\n")
    world.write(f"{NPCS}/{CORA}/soul.md", soul(CORA, alive="false"))
    fields = {"date": DATE, "weight": 0.5, "onlookers": [BRAM, CORA]}
    outcome = lorelint.new_memory(world.root, ADA, "blow", fields, BODY)
    assert "weight: 0.45" in world.read(SAW)
    assert "dead-onlooker" in [event.kind for event in outcome.events]


@pytest.mark.parametrize(("npc", "onlooker"), [("town", BRAM), (ADA, "nobody")])
def test_a_bad_onlooker_is_refused(world, npc, onlooker):
    before = world.files()
    with pytest.raises(lorelint.LoreError) as refusal:
        lorelint.new_memory(world.root, npc, "blow", {"onlookers": [onlooker]}, BODY)
    assert refusal.value.field == "onlookers" and world.files() == before


def test_an_onlooker_who_is_nobody_is_reported(world):
    blow(world, onlookers="[nobody]")
    [finding] = world.check()
    assert finding.rule == "unknown-npc" and "the onlooker `nobody`" in finding.message


def test_an_onlooker_passes_it_on_under_the_events_name_and_is_not_told_it(world):
    path = blow(world, onlookers=f"[{BRAM}]")
    with pytest.raises(Refused, match="onlooker"):
        lorelint.rumor(world.root, path, [BRAM])
    lorelint.fix(world.root)
    lorelint.rumor(world.root, SAW, [CORA])
    assert "weight: 0.24" in world.read(f"{NPCS}/{CORA}/memories/{DATE}_heard-blow.md")


def test_a_published_witness_may_become_an_onlooker_but_not_stop_being_one(world):
    path = blow(world, witnesses=f"[{BRAM}]")
    lorelint.fix(world.root)
    world.commit()
    world.edit(path, "witnesses:", f"onlookers: [{BRAM}]\nwitnesses:")
    assert rules(world.staged()) == ["missing-rumor"]
    lorelint.fix(world.root)
    assert SAW in world.files() and not world.staged()
    world.commit()
    world.edit(path, f"onlookers: [{BRAM}]", "onlookers: []")
    assert rules(world.staged()) == ["memory-rewritten"]


def test_the_gate_sees_a_sighting_turn_into_hearsay(world):
    world.write("lorelint.toml", '[rules]\nmemory-rewritten = "off"\n')
    blow(world, onlookers=f"[{BRAM}]")
    lorelint.fix(world.root)
    world.commit()
    world.edit(SAW, "source: direct", "source: rumor")
    assert rules(world.staged()) == ["missing-rumor"]


def test_a_renamed_onlooker_stays_one(world):
    path = blow(world, onlookers=f"[{BRAM}]")
    lorelint.fix(world.root)
    world.commit()
    world.run("rename", f"{NPCS}/{BRAM}", "bram-ash", "--reason", "He married.")
    assert "onlookers: [bram-ash]" in world.read(path) and "error" not in [f.severity for f in world.staged()]


def test_a_schema_without_onlookers_owes_them_nothing(world):
    schema = json.loads(world.run("schema", "show", "memory").stdout)
    del schema["properties"]["onlookers"]
    world.write("memory.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nmemory = "memory.json"\n')
    blow(world, onlookers=f"[{BRAM}, nobody]")
    assert rules(world.check()) == ["unknown-field"]
    with pytest.raises(Refused, match="has no `onlookers`"):
        lorelint.new_memory(world.root, ADA, "other", {"onlookers": [BRAM]}, BODY)


def test_what_was_seen_is_told_from_its_slug(world):
    world.remember(ADA, DATE, "saw-wolf", witnesses=f"[{CORA}]")
    lorelint.fix(world.root)
    [rumor] = [path for path in world.files() if f"{CORA}/memories" in path]
    assert "the wolf" in world.read(rumor)
