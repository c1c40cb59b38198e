"""Files whose parts are sound but stand in the wrong place: false starts, wrappers and circles."""

import re
from textwrap import indent

import pytest

from fixes import OTHER, mended
from lorelint import fix
from worlds import ADA, BRAM, CORA, MEMORY, SOUL, memory, rules

SECOND = MEMORY.replace(".md", "-2.md")
STUB = '---\ndate: "0002-03-10"\n---\n\n'


@pytest.mark.parametrize("start", [STUB, STUB * 3, STUB.strip() + "\n", memory("")])
def test_a_false_start_that_the_memory_repeats_is_dropped(world, start):
    files = world.files()
    world.write(MEMORY, start + memory())
    mended(world)
    assert world.files() == files


@pytest.mark.parametrize(
    "start",
    [
        memory("", weight="0.9"),
        memory("<!-- Ask about the cellar. -->"),
        STUB.replace('"\n', '"  # Or May?\n'),
    ],
)
def test_a_false_start_that_says_more_is_kept_but_not_under_the_cited_name(world, start):
    world.write(MEMORY, start + memory() + memory(OTHER))
    mended(world)
    assert world.read(MEMORY) == memory()
    assert world.read(SECOND) == memory(OTHER)
    assert set(start.split("\n")) <= set(world.read(MEMORY.replace(".md", "-3.md")).split("\n"))


@pytest.mark.parametrize(
    "start", ["---\n---\n\n# Flood\n\n", STUB + "# Flood\n\n", memory("## Flood"), memory("Flood\n=====")]
)
def test_a_false_start_with_only_a_heading_does_not_take_the_name(world, start):
    world.write(MEMORY, start + memory())
    world.commit()
    fix(world.root)
    assert world.read(MEMORY) == memory()
    assert "Flood" in world.read(SECOND)
    assert world.staged() == ()


@pytest.mark.parametrize("date", ["0002-3-10", "YYYY-MM-DD", "0002-03-11"])
def test_a_false_start_with_a_wrong_date_does_not_take_the_name(world, date):
    world.write(MEMORY, STUB.replace("0002-03-10", date) + memory())
    mended(world)
    assert world.read(MEMORY) == memory()


def test_an_unwritten_memory_keeps_its_name_from_one_of_another_day(world):
    later = memory(OTHER, date='"0002-03-11"')
    world.write(MEMORY, memory("") + later)
    mended(world, unsafe=True)
    assert world.read(SECOND.replace("03-10", "03-11")) == later


def test_the_memory_after_a_false_start_is_guarded(world):
    world.write(MEMORY, STUB + memory())
    world.commit()
    for text in (STUB, memory(OTHER), memory(weight="0.1")):
        world.write(MEMORY, text)
        assert "memory-rewritten" in rules(world.staged())


def wrap(world, path, opening, line):
    """Puts the fields after a fence under one more line."""
    head, fence, rest = world.read(path).partition(opening + "\n")
    fields, closing, tail = rest.partition(opening[:3])
    world.write(path, f"{head}{fence}{line}\n{indent(fields, '  ')}{closing}{tail}")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "opening", "line"),
    [
        (SOUL, "```lived", "lived:"),
        (SOUL, "```lived", '"Lived" : '),
        (SOUL, "```core", "core:"),
        (SOUL, "---", "soul:"),
        (MEMORY, "---", "memory:"),
    ],
)
def test_a_wrapper_is_one_fault_with_a_safe_fix(world, path, opening, line, end):
    sound = world.read(path).replace("\n", end)
    wrap(world, path, opening, line)
    world.write(path, world.read(path).replace("\n", end))
    [finding] = world.check()
    assert (finding.fix, finding.excerpt) == ("safe", line)
    mended(world)
    assert world.read(path) == sound


def test_unwrapping_keeps_comments_and_the_shape_of_long_text(world):
    world.edit(SOUL, "Busy with the spring orders.", "|\n  Busy.\n\n    # Very.")
    sound = world.read(SOUL)
    wrap(world, SOUL, "```lived", "# Above.\nlived:  # Beside.\n# Below.")
    mended(world)
    assert world.read(SOUL) == sound.replace("```lived\n", "```lived\n# Above.\n# Beside.\n# Below.\n")


def test_wrapped_fields_are_checked_and_guarded(world):
    world.commit()
    wrap(world, SOUL, "```core", "core:")
    assert rules(world.staged()) == ["missing-field"]
    world.commit()
    world.edit(SOUL, "[hums at work]", "7")
    assert [found.excerpt for found in world.check()] == ["core:", "  quirks: 7"]
    world.edit(SOUL, "warm", "anxious")
    assert "core-changed" in rules(world.staged())


def test_the_last_of_two_blocks_is_kept_though_it_is_wrapped(world):
    older = re.search(r"```lived\n.*", world.read(SOUL), re.DOTALL)[0]
    world.edit(SOUL, "spring", "autumn")
    wrap(world, SOUL, "```lived", "lived:")
    world.edit(SOUL, "```lived\n", older + "```lived\n")
    mended(world, unsafe=True)
    kept, aside = world.read(SOUL).split("## Set aside")
    assert "autumn" in kept and "spring" in aside and world.check() == ()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (SOUL, "current_state: Busy", "lived:\n  current_state: Busy"),
        (MEMORY, "weight: 0.6", "weight: 0.6\nevents: The river rose twice."),
        (SOUL, "wounds: []", "wounds: []\ndreams: [the sea, a dry cellar]"),
        (MEMORY, "faded: false\nfade_date: null", 'state:\n  faded: true\n  fade_date: "0002-04-01"'),
    ],
)
def test_fields_out_of_place_are_neither_to_be_removed_nor_buried(world, path, old, new):
    world.edit(path, old, new)
    hints = [finding.hint for finding in world.check()]
    assert hints and not re.search("remove|delete|add ", " ".join(hints), re.IGNORECASE)
    assert fix(world.root, unsafe=True).outcome.paths == ()


def tell(world, origins):
    """Rumor number n came from number `origins[n]`, or from nobody."""
    npcs = (ADA, BRAM, CORA)
    for number, teller in enumerate(origins):
        origin = None if teller is None else f'"{npcs[teller % 3]}/0002-04-01_toll-{teller}.md"'
        world.remember(npcs[number % 3], "0002-04-01", f"toll-{number}", origin=origin)


@pytest.mark.parametrize(
    ("origins", "circles"),
    [
        ([1, 0], 1),
        ([*range(1, 200), 0], 1),
        ([1, 2, 0, *range(2, 30)], 1),
        ([1, 0, 3, 4, 2], 2),
        ([*range(1, 200), None], 0),
        ([None, 0, 0, 1], 0),
    ],
)
def test_each_circle_of_origins_is_one_error(world, origins, circles):
    tell(world, origins)
    assert [(found.rule, found.severity) for found in world.check()] == [
        ("circular-origin", "error")
    ] * circles


@pytest.mark.parametrize("before", [[1, None], [None, 0]])
def test_the_gate_sees_a_circle_closed_from_either_end(world, before):
    tell(world, before)
    world.commit()
    tell(world, [1, 0])
    assert rules(world.staged()) == ["circular-origin"]
