"""`retract` removes a memory with all that rests on it, or nothing."""

import pytest

from lorelint import (
    LoreError,
    Refused,
    amend,
    apply,
    audit,
    describe,
    fix,
    new_growth,
    new_wound,
    rename,
    retract,
    rumor,
    template,
)
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, SOUL, memory, rules

pytestmark = pytest.mark.slow

FIRE = f"{NPCS}/{ADA}/memories/0002-04-01_fire.md"
LOG = "world/amendments.jsonl"


def burn(world):
    """Ada remembers a fire, Bram heard of it and told Cora, and two souls cite it. Gives both rumors."""
    world.remember(ADA, "0002-04-01", "fire", witnesses=f"[{BRAM}]")
    (heard,) = fix(world.root).outcome.made
    (retold,) = rumor(world.root, heard, [CORA]).made
    new_wound(world.root, ADA, "fire", "trust", -0.1)
    new_growth(world.root, ADA, "fire", "courage", 0.03)
    new_wound(world.root, CORA, "fire", "hope", -0.05)
    return heard, retold


def assert_passes(world):
    assert {finding.severity.value for finding in world.staged()} <= {"note"}
    world.commit()
    assert not world.check()
    assert audit(world.root).passed()
    assert not fix(world.root).outcome.paths


def refusal(world, path):
    before = world.files()
    with pytest.raises(Refused) as raised:
        retract(world.root, path, "Cut")
    assert world.files() == before
    return raised.value.message


def without_log(world):
    return {path: raw for path, raw in world.files().items() if path != LOG}


def test_the_world_is_as_if_it_had_never_happened(world):
    before = world.files()
    rumors = burn(world)
    world.commit()
    done = world.run("retract", FIRE, "--reason", "Cut")
    assert without_log(world) == before
    assert {FIRE, *rumors, SOUL, LOG} <= set(done.stdout.splitlines())
    assert "Removed 3 memories" in done.stderr
    assert "Ada Reed's trust was 0.4, and is now 0.5." in done.stderr
    assert_passes(world)


def test_the_patch_does_the_same(world):
    before = world.files()
    burn(world)
    world.commit()
    burnt = world.files()
    patch = retract(world.root, FIRE, "Cut", diff=True).patch
    assert world.files() == burnt
    world.git("apply", stdin=patch.decode())
    assert without_log(world) == before
    assert_passes(world)


def test_a_trait_stays_within_its_range(world):
    world.edit(SOUL, "trust: {seed: 0.5, current: 0.5}", "trust: {seed: 0.02, current: 0.02}")
    world.commit()
    outcome = retract(world.root, MEMORY, "Cut")
    assert "trust: {seed: 0.02, current: 0.0}" in world.read(SOUL)
    assert "unexplained-drift" in describe(outcome)[-1]


def test_a_rumor_goes_alone_unless_it_is_owed(world):
    heard, retold = burn(world)
    world.commit()
    assert "owed it again" in refusal(world, heard)
    retract(world.root, retold, "Cut")
    assert {FIRE, heard} <= set(world.files())
    assert_passes(world)


@pytest.mark.parametrize(
    ("path", "text", "named"),
    [
        ("README.md", f"See [the fire]({FIRE}).\n", "README.md:1"),
        ("quests/a.md", f"---\nstarts_with: {ADA}/0002-04-01_fire.md\n---\n", "quests/a.md:2"),
        (f"{NPCS}/{CORA}/memories/0002-04-02_x.md", f"---\norigin: {ADA}/0002-04-01_fire.md\n: [\n", "_x.md"),
    ],
)
def test_nothing_is_left_referring_to_it(world, path, text, named):
    settings = '[[collections]]\nname = "quests"\nfiles = "quests/*.md"\n'
    world.write("lorelint.toml", settings + 'references = { starts_with = "memory" }\n')
    burn(world)
    world.write(path, text)
    world.commit()
    assert named in refusal(world, FIRE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mattered.", "mattered. I wept."),
        ("mattered.", "mattered. <!-- Ask Jo. -->"),
        ("faded: false", "faded: false  # Ask Jo."),
        ("faded: false", 'faded: false\ngist: "the barn burned"'),
    ],
)
def test_words_in_no_commit_are_never_lost(world, old, new):
    burn(world)
    world.commit()
    world.edit(FIRE, old, new)
    world.git("add", "-A")
    assert f"in no commit would be lost for good, from {FIRE}" in refusal(world, FIRE)


def test_a_new_rumor_or_a_world_without_git_is_in_no_commit(world):
    assert "no commit" in refusal(world, MEMORY)
    world.commit()
    (heard,) = rumor(world.root, MEMORY, [BRAM]).made
    assert heard in refusal(world, MEMORY)


def test_an_uncommitted_rename_or_weight_holds_no_words(world):
    burn(world)
    world.commit()
    world.edit(FIRE, "weight: 0.6", "weight: 0.7")
    rename(world.root, FIRE, "blaze")
    retract(world.root, FIRE.replace("fire", "blaze"), "Cut")
    assert_passes(world)


def test_a_draft_is_amended_for_the_audit(world):
    world.commit()
    world.git("switch", "-c", "draft")
    burn(world)
    world.commit()
    retract(world.root, FIRE, "Cut")
    assert_passes(world)


def test_a_later_turn_does_not_take_its_name(world):
    burn(world)
    world.commit()
    retract(world.root, FIRE, "Cut")
    memory = {"body": "I put the fire out. I was quick.", "slug": "fire", "witnesses": [BRAM]}
    apply(world.root, ADA, {"memories": [memory]}, date="0002-04-01")
    assert FIRE.replace("fire", "fire-2") in world.files()
    assert_passes(world)


def test_it_amends_no_other_change(world):
    burn(world)
    world.commit()
    world.edit(SOUL, "Born on a barge", "Born in a palace")
    retract(world.root, FIRE, "Cut")
    assert rules(finding for finding in world.staged() if finding.severity.value != "note") == [
        "core-changed"
    ]


@pytest.mark.parametrize(("path", "reason"), [(MEMORY, " "), (SOUL, "Cut"), (FIRE, "Cut")])
def test_bad_input_writes_nothing(world, path, reason):
    world.commit()
    before = world.files()
    with pytest.raises(LoreError) as raised:
        retract(world.root, path, reason)
    assert raised.value.exit_code == 2
    assert world.files() == before


def test_amending_a_text_names_the_rumors_that_tell_the_old_story(world):
    heard, retold = burn(world)
    world.commit()
    world.edit(FIRE, "positive", "negative")
    assert not describe(amend(world.root, [FIRE], "It hurt"))
    world.edit(FIRE, "I was there", "I was away")
    world.write(heard, world.read(heard).replace("generated: true\n", "") + "She was away.\n")
    said = world.run("amend", FIRE, "--reason", "She was away").stderr
    assert retold in said
    assert heard not in said


def test_the_gate_offers_it_for_a_memory_that_others_cite(world):
    alone = world.remember(BRAM, "0002-04-02", "walk")
    told = world.remember(BRAM, "0002-04-03", "row")
    rumor(world.root, told, [CORA])
    world.commit()
    world.git("rm", alone, told, MEMORY)
    hints = {finding.path: finding.hint for finding in world.staged() if finding.rule == "memory-deleted"}
    assert "retract" not in hints[alone]
    assert f"lorelint retract {told} " in hints[told]
    assert f"lorelint retract {MEMORY} " in hints[MEMORY]


def test_a_towns_wound_goes_with_its_memory_once_its_words_are_committed(world):
    town = "world/town/environment/town.md"
    flood = "world/town/environment/memories/0002-04-01_flood.md"
    unharmed = template(world.root, "town")
    wound = 'wounds:\n  - event_ref: "0002-04-01_flood.md"\n    effect: "Low Street was lost."'
    world.write(town, unharmed)
    world.write(flood, memory(date='"0002-04-01"'))
    world.commit()
    world.edit(town, "wounds: []", wound)
    assert "in no commit" in refusal(world, flood)
    world.commit()
    done = world.run("retract", flood, "--reason", "Cut")
    assert "wound from 0002-04-01_flood.md" in done.stderr
    assert world.read(town) == unharmed
    assert {finding.severity.value for finding in world.staged()} <= {"note"}
