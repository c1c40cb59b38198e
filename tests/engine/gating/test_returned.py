"""What was published once may come back with its faults, and nothing else may."""

import pytest

import lorelint
from gates import LEDGER, SETTINGS, apply, errors, lesson, session
from worlds import ADA, BRAM, MEMORY, NPCS, memory, rules, soul

SNOW = f"{NPCS}/{BRAM}/memories/0002-03-10_snow.md"
SECOND = SNOW.replace(".md", "-2.md")
FAULTY = memory("I saw the first snow.", type="gossip")


def history(scratch, *changes):
    """Commits each change but the last, and gives the rules that refuse that one."""
    for files in changes[:-1]:
        apply(scratch, files)
        scratch.commit()
    apply(scratch, changes[-1])
    return rules(each for each in scratch.staged() if each.severity == "error")


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({SNOW: FAULTY}, []),
        ({SNOW: FAULTY.replace("\n", "\r\n")}, []),
        ({SNOW: FAULTY.replace("snow", "hail")}, ["invalid-field"]),
        ({SNOW.replace(BRAM, ADA): FAULTY}, ["invalid-field"]),
        ({SECOND: FAULTY}, ["invalid-field"]),
        ({SNOW: FAULTY, SECOND: FAULTY}, ["invalid-field"]),
    ],
)
def test_only_the_same_file_in_the_same_place_is_old(world, last, expected):
    assert history(world, {SNOW: FAULTY}, {SNOW: None}, last) == expected


def test_an_overwritten_memory_comes_back_once_under_the_next_name(world):
    assert history(world, {SNOW: FAULTY}, {SNOW: memory("I lost a hen.")}, {SECOND: FAULTY}) == []
    assert history(world, {}, {SNOW.replace(".md", "-3.md"): FAULTY}) == ["invalid-field"]


def test_a_file_that_was_emptied_comes_back_in_its_place(world):
    assert history(world, {SNOW: FAULTY}, {SNOW: ""}, {SNOW: FAULTY}) == []


def test_an_old_version_may_not_overwrite_a_mended_one(world):
    mended = memory("I saw the first snow.")
    assert history(world, {SNOW: FAULTY}, {SNOW: mended}, {SNOW: FAULTY}) == [
        "invalid-field",
        "memory-rewritten",
    ]
    assert history(world, {SNOW: mended, SECOND: FAULTY}) == ["invalid-field"]


def test_an_ancestor_behind_a_merges_second_parent_counts(world):
    world.commit()
    world.git("switch", "-qc", "topic")
    history(world, {SNOW: FAULTY}, {SNOW: None}, {})
    world.git("switch", "-q", "main")
    world.git("merge", "--no-ff", "--no-edit", "topic")
    assert history(world, {SNOW: FAULTY}) == []


def test_what_a_draft_held_is_new(world):
    world.commit()
    world.git("switch", "-qc", "topic")
    assert history(world, {SNOW: FAULTY}, {SNOW: None}, {SNOW: FAULTY}) == ["invalid-field"]


def test_what_was_excluded_in_its_day_is_new(world):
    excluded = {SETTINGS: 'exclude = ["*_snow.md"]\n', SNOW: FAULTY}
    assert history(world, excluded, {SNOW: None, SETTINGS: ""}, {SNOW: FAULTY}) == ["invalid-field"]


def test_a_memory_that_comes_back_is_none_after_death(world):
    late, dead = (
        memory("I walked.", date="0002-03-10"),
        soul(BRAM, "suspicious", alive="false", died="0002-01-01"),
    )
    assert history(world, {SNOW: late}, {SNOW: None, f"{NPCS}/{BRAM}/soul.md": dead}, {SNOW: late}) == []
    assert history(world, {SNOW: late.replace("walked", "ran")}) == ["memory-after-death"]


def test_memories_that_had_no_soul_come_back_without_one(world):
    path, other = SNOW.replace(BRAM, "dot"), SNOW.replace(BRAM, "eve")
    assert history(world, {path: FAULTY}, {path: None}, {path: FAULTY}) == []
    whole = {other: FAULTY, f"{NPCS}/eve/soul.md": soul("eve")}
    assert history(world, whole, dict.fromkeys(whole), {other: FAULTY}) == ["missing-soul"]


def test_a_memory_follows_its_renamed_owner(world):
    history(world, {SNOW: FAULTY}, {SNOW: None}, {})
    lorelint.rename(world.root, BRAM, "bram-stone")
    assert history(world, {}, {SNOW.replace(BRAM, "bram-stone"): FAULTY}) == []
    assert MEMORY in world.files()


def test_a_faulty_line_comes_back_as_often_as_it_was_there(world):
    faulty = lesson(1, outcome="great")
    assert (
        history(world, {LEDGER: faulty + lesson(2)}, {LEDGER: lesson(2)}, {LEDGER: faulty + lesson(2)}) == []
    )
    assert "invalid-field" in history(world, {LEDGER: faulty + faulty + lesson(2)})
    world.write(LEDGER, faulty + lesson(2) + lesson(3, outcome="great"))
    assert len(errors(world.staged())) == 1


def test_what_comes_back_may_not_clash_with_what_is_there(world):
    later = session(1, timestamp="2025-06-01T00:00:00Z")
    assert history(world, {LEDGER: session(1)}, {LEDGER: later}, {LEDGER: later + session(1)}) == [
        "duplicate-entry"
    ]


def test_a_lesson_that_was_learned_again_keeps_no_lost_one_out(world):
    first, again, third = (lesson(1, timestamp=f"2025-01-01T0{hour}:00:00Z") for hour in (1, 2, 3))
    assert history(world, {LEDGER: first}, {LEDGER: again}, {LEDGER: first + again}) == []
    assert history(world, {LEDGER: first + again + third}) == ["duplicate-entry"]
    assert history(world, {LEDGER: lesson(2)}, {LEDGER: lesson(2) + third + first}) == ["duplicate-entry"]
