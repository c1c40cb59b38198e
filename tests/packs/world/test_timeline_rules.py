"""The rules that hold memories to the days of birth and death, in `check`, at the gate and in commands."""

import json

import pytest

import lorelint
from worlds import ADA, BRAM, CHECKOUT, CORA, FLOOD, MEMORY, NPCS, memory, rules, soul

ORIGIN = f"{ADA}/{FLOOD}"
HEARD = {"type": "rumor", "source": "rumor", "weight": "0.3", "origin": ORIGIN}


def lives(world, npc, **fields):
    if "died" in fields:
        fields["alive"] = "false"
    temperament = {ADA: "warm", BRAM: "suspicious", CORA: "anxious"}[npc]
    world.write(f"{NPCS}/{npc}/soul.md", soul(npc, temperament, FLOOD if npc == ADA else None, **fields))


def silence(world, path, rule):
    world.edit(path, "---\n", f"---\n# lorelint: ignore[{rule}]\n")


# The NPC whose soul has the fields, Bram's memory on the last day that passes and the first that does not.
LIMITS = {
    "memory-after-death": (BRAM, {"died": "0002-04-01"}, {}, "0002-04-01", "0002-04-02"),
    "memory-before-birth": (BRAM, {"born": "0002-04-01"}, {}, "0002-04-01", "0002-03-30"),
    "impossible-rumor": (ADA, {"died": "0002-04-01"}, HEARD, "0002-04-01", "0002-04-02"),
    "impossible-rumor early": (ADA, {}, HEARD, "0002-03-10", "0002-03-09"),
    "absent-subject": (CORA, {"died": "0002-04-01"}, {"subject": CORA}, "0002-04-01", "0002-04-02"),
    "absent-subject early": (CORA, {"born": "0002-04-01"}, {"subject": CORA}, "0002-04-01", "0002-03-30"),
    "distant-memory": (BRAM, {}, {}, "0012-05-01", "0012-05-02"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_rule_starts_a_day_past_its_limit_and_a_comment_silences_it(world, limit):
    npc, life, fields, last_good_day, first_bad_day = LIMITS[limit]
    rule = limit.split()[0]
    lives(world, npc, **life)
    world.remember(BRAM, last_good_day, "good", **fields)
    world.commit()
    bad = world.remember(BRAM, first_bad_day, "bad", **fields)
    for findings in (world.check(), world.staged()):
        assert [(finding.rule, finding.path) for finding in findings] == [(rule, bad)]
    silence(world, bad, rule)
    assert world.check() == world.staged() == ()


@pytest.mark.parametrize("limit", [limit for limit in LIMITS if LIMITS[limit][1]])
def test_a_new_day_in_a_soul_is_a_new_fault_in_a_published_memory(world, limit):
    npc, life, fields, _, first_bad_day = LIMITS[limit]
    rule = limit.split()[0]
    bad = world.remember(BRAM, first_bad_day, "bad", **fields)
    world.commit()
    lives(world, npc, **life)
    assert [(finding.rule, finding.path) for finding in world.staged()] == [(rule, bad)]
    silence(world, bad, rule)
    assert world.staged() == ()


def test_repairing_a_day_of_death_is_not_blamed_for_what_it_shows(world):
    lives(world, ADA, died="0002-3-1")
    world.remember(BRAM, "0002-04-02", "heard", **HEARD)
    world.remember(CORA, "0002-04-02", "supper", subject=ADA)
    world.commit()
    lives(world, ADA, died="0002-03-01")
    assert set(rules(world.check())) == {"memory-after-death", "impossible-rumor", "absent-subject"}
    assert world.staged() == ()


def test_the_dead_may_be_thought_of(world):
    lives(world, CORA, died="0002-04-01")
    world.remember(BRAM, "0002-04-02", "grave", type="observation", subject=CORA)
    assert world.check() == ()


def test_a_schema_without_born_silences_its_rules(world):
    schema = json.loads((CHECKOUT / "schemas/soul.schema.json").read_text(encoding="utf-8"))
    del schema["properties"]["born"]
    schema["additionalProperties"] = True
    world.write("soul.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nsoul = "soul.json"\n')
    lives(world, ADA, born="0002-04-01")
    assert world.check() == ()


@pytest.mark.slow
def test_an_amendment_excuses_a_memory_after_death_for_good(world):
    lives(world, BRAM, died="0002-04-01")
    world.commit()
    late = world.remember(BRAM, "0002-04-02", "late")
    lorelint.amend(world.root, [late], "He haunts the quay.")
    assert [finding.severity for finding in world.staged()] == ["note"]
    world.commit()
    assert world.check() == ()
    lorelint.rename(world.root, BRAM, "bram-pale")
    assert world.check() == world.staged() == ()
    world.remember("bram-pale", "0002-04-02", "later")
    assert rules(world.check()) == ["memory-after-death"]


def test_the_unborn_are_owed_no_rumor(world):
    lives(world, BRAM, born="0002-04-01")
    world.write(MEMORY, memory(witnesses=f"[{BRAM}]"))
    assert world.check() == ()
    outcome = lorelint.new_memory(
        world.root, ADA, "fire", {"date": "0002-03-20", "witnesses": [BRAM, CORA]}, "I saw it burn. I ran."
    )
    assert [path.split("/")[3] for path in outcome.made] == [ADA, CORA]
    world.commit()
    lives(world, BRAM, born="0002-03-15")
    assert rules(world.staged()) == ["missing-rumor"]


def test_a_ghost_owes_no_rumor(world):
    lives(world, ADA, died="0002-04-01")
    silence(world, world.remember(ADA, "0002-04-02", "walk", witnesses=f"[{BRAM}]"), "memory-after-death")
    assert world.check() == ()


def test_no_command_writes_an_impossible_date(world):
    lives(world, ADA, died="0002-04-01")
    lives(world, BRAM, born="0002-03-20")
    before = world.files()
    with pytest.raises(lorelint.Refused):
        lorelint.new_memory(world.root, BRAM, "womb", {"date": "0002-03-19"}, "I was warm. It was dark.")
    with pytest.raises(lorelint.Refused):
        lorelint.rumor(world.root, MEMORY, [BRAM])
    with pytest.raises(lorelint.Refused):
        lorelint.rumor(world.root, MEMORY, [CORA], date="0002-04-02")
    with pytest.raises(lorelint.Refused):
        lorelint.rename(world.root, MEMORY, "0002-04-02_flood.md")
    assert world.files() == before


def test_fix_does_not_trust_a_name_from_after_death(world):
    lives(world, BRAM, died="0002-04-01")
    path = world.write(f"{NPCS}/{BRAM}/memories/0002-04-02_late.md", memory("I slept. It rained."))
    assert lorelint.fix(world.root, [path], unsafe=True).outcome.paths == ()


@pytest.mark.slow
def test_fix_does_not_bring_back_a_rumor_that_has_become_impossible(world):
    world.write(MEMORY, memory(witnesses=f"[{BRAM}]"))
    heard = world.remember(BRAM, "0002-04-02", "heard", **HEARD)
    world.commit()
    (world.root / heard).unlink()
    world.commit()
    lives(world, ADA, died="0002-04-01")
    assert lorelint.fix(world.root).report.findings == ()
