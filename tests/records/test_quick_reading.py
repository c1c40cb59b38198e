"""A header that is read the quick way is read as the parser and the validator read it."""

import random

import pytest

from lorelint.engine.project import Project
from lorelint.packs.world import kinds as world_kinds
from worlds import MEMORY, memory

EXTRA = ("tags: [a, b]", "tags:", "- a", "  - b", "x-a: 1", "x-a:", "  x-b: 2", "gist: a", "  b", "", "# a")
WRONG = ("weight: 7", "type: dream", 'date: "0002-02-31"', "wieght: 0.5", "tags: a", "faded: null")


@pytest.mark.slow
def test_the_quick_reading_changes_no_record(world):
    reader, dice = Project(world.root).config.reader(world_kinds.MEMORY), random.Random(1)
    _, header, body = memory().split("---\n")
    valid = 0
    for _ in range(500):
        lines = header.splitlines()
        while dice.random() < 0.6:
            at = dice.randrange(len(lines))
            lines[at : at + (dice.random() < 0.2)] = [dice.choice((*EXTRA, *EXTRA, *WRONG, *lines[:2]))]
        indent = dice.choice(("", "", "", " "))
        text = (
            "---\n" + "".join(f"{indent * (dice.random() < 0.95)}{line}\n" for line in lines) + f"---\n{body}"
        )
        quick = reader.content(MEMORY, "a.md", text.encode())
        plain = reader.text(MEMORY, "a.md", text)
        valid += not plain.faults
        for name in ("data", "fields", "faults", "prose", "regions", "body_start"):
            assert repr(getattr(quick, name)) == repr(getattr(plain, name)), text
    assert 100 < valid < 400
