"""`--help` leads each reader to their commands."""

import re

import pytest

from lorelint.cli import lorelint

GROUPS = [
    name for name in lorelint.list_commands(None) if hasattr(lorelint.get_command(None, name), "commands")
]


def test_each_command_is_listed_once_under_who_needs_it(world):
    sections = [part.partition(":\n") for part in world.run("--help").stdout.split("\n\n")]
    listed = {heading: re.findall(r"^  ([a-z]+)  ", rows, re.MULTILINE) for heading, _, rows in sections}
    assert "new" in listed["For a world's writers"] and "apply" in listed["For engines and agents"]
    assert [name for names in listed.values() for name in names] == lorelint.list_commands(None)


@pytest.mark.parametrize("group", ["", *GROUPS])
def test_no_summary_is_cut_off(world, group):
    _, *lines = world.run(*group.split(), "--help").stdout.splitlines()
    assert [line for line in lines if line.endswith("...")] == []
