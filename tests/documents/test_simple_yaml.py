"""The shortcut for simple YAML gives what the parser gives, or declines."""

import os
import random

import pytest

from lorelint.documents import yaml
from lorelint.documents.simple_yaml import load_simple
from worlds import ADA, FLOOD, memory, soul

PLAIN = (*"aeExo019._-/+~( ", "true", "null", "No", "0x", "0o", "---", "...", ".inf", "1e999", "é", "e\u0301")
TRICKY = (*"a1 \t:#,\"'\\[]{}&*!|>%@`?-~é\x85\u2028\ufeff\xa0\ufdd0\x7f🐔\n", ": ", " #", "- ", "''")
KEYS = ("a", "b", "x-c", "d_1", "null", "true", "e5", "1", "007", "a.b", "_")


def joined(dice, pieces):
    return "".join(dice.choices(pieces, k=dice.randint(0, 4)))


def scalar(dice):
    text = joined(dice, dice.choice((PLAIN, PLAIN, TRICKY)))
    return dice.choice(("{}", "a{}", "a{}", '"{}"', "'{}'")).format(text)


def lines(dice, indent, depth):
    is_list = dice.random() < 0.35
    for key in dice.sample(KEYS, dice.randint(1, 3)):
        start, form = " " * indent + ("-" if is_list else f"{key}:"), dice.random()
        if form < 0.3 and depth:
            first, *rest = lines(dice, indent + dice.choice((0, 1, 2, 2, 4)), depth - 1)
            is_beside = is_list and dice.random() < 0.7
            yield from [start + first[len(start) :]] if is_beside else [start + dice.choice(("", " ")), first]
            yield from rest
        elif form < 0.42:
            yield f"{start} {dice.choice(('|', '>', '|-', '>-', '|', '>', '|+', '>2'))}"
            inner = " " * (indent + dice.choice((0, 1, 2, 2, 3)))
            for _ in range(dice.randint(0, 4)):
                odd = (" " * dice.randint(0, 6), f"{inner}# a", f"{inner} a", f"{inner[1:]}# a")
                yield dice.choice((inner + scalar(dice), dice.choice(odd)))
        elif form < 0.6:
            frame, names = dice.choice(
                (("[{}]", [""]), ("[ {} ]", ["", "a: "]), ("{{{}}}", ["a: ", "b: ", "c:"]))
            )
            items = [dice.choice(names) + scalar(dice) for _ in range(dice.randint(0, 2))]
            yield f"{start} {frame.format(dice.choice((',', ', ', ' ,')).join(items))}"
        else:
            yield start + dice.choice((" ", " ", " ", "  ")) + scalar(dice)


def document(dice):
    found = list(lines(dice, dice.choice((0, 0, 0, 2)), 2))
    while dice.random() < 0.4:
        at, spaces = dice.randrange(len(found)), " " * dice.randint(0, 5)
        stray = dice.choice(("", "", "# note", "# a: b", scalar(dice), found[at].lstrip(), "a:b", "-", "- "))
        found[at : at + dice.randint(0, 1)] = [spaces + stray]
    return "\n".join(found) + dice.choice(("", "", "\n", "\n\n"))


def test_a_usual_field_is_read_as_any_other_line():
    dice = random.Random(1)
    for _ in range(3000):
        words = ", ".join(joined(dice, PLAIN) for _ in range(dice.randint(1, 2)))
        line = f"{dice.choice(KEYS)}: {dice.choice((words, f'[{words}]'))}"
        # A blank line below takes it the long way.
        assert repr(load_simple(line)) == repr(load_simple(f"{line}\n"))


def test_it_equals_the_parser():
    dice, taken = random.Random(1), 0
    for _ in range(count := 200 * int(os.environ.get("LORELINT_SEEDS", "30"))):
        if (value := load_simple(text := document(dice))) is not None:
            assert repr(value) == repr(yaml.load(text + "\n")), text
            taken += 1
    assert count / 10 < taken < count / 2


@pytest.mark.parametrize(
    "text",
    [
        memory(tags='[mill, "old road"]', origin=f'"{ADA}/{FLOOD}"').split("---")[1].strip(),
        *(soul(ADA, growth=FLOOD).split(f"```{name}")[1].split("```")[0] for name in ("core", "lived")),
        "title: Tomás’s mill, at 10:30\ntags:\n- a\n- 'b'\n\n# A note\nurl: https://example.org/#top",
        "- id: 1\n  drops:\n    - egg\n- id: -2",
    ],
)
def test_it_takes_what_is_usually_written(text):
    assert load_simple(text) == yaml.load(text + "\n")


@pytest.mark.parametrize(("depth", "is_taken"), [(64, True), (65, False)])
def test_it_keeps_the_limit_on_nesting(depth, is_taken):
    text = "\n".join(f"{' ' * level}a:" for level in range(depth))
    assert load_simple(text) == (yaml.load(text) if is_taken else None)
