"""What a process remembers of a ledger changes no answer and no warning."""

import json
import os
import random

import pytest

import lorelint
from ledgers import LEDGER, day, full, short
from lorelint.engine.project import Project
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.ledger import standing
from lorelint.packs.agents.ledger.constraints import ban_violations, in_force, triggered_by
from lorelint.packs.agents.ledger.files import parse_entries, read_lines
from worlds import CHECKOUT

SCHEMA = json.loads((CHECKOUT / "schemas/ledger.schema.json").read_text(encoding="utf-8"))
BANS = ("Skip the plan", "skip the plan.", "Shut the café", "Guess", "Shout")
PHRASES = ("just code", "JUST\ncode", "cod", "shut café", "wing it")


def any_line(dice):
    at, ban = dice.choice((day(dice.randint(1, 6)), "2026-01-03T09:00:00+01:00")), dice.choice(BANS)
    triggers = {dice.choice((ban, ban, "x-note")): dice.sample(PHRASES, 2)}
    line = dice.choice(
        (
            full(at, MUST_NOT_DO=[ban], triggers=triggers),
            full(at, MUST_NOT_DO=[ban], unknown=1, triggers=triggers),
            full(at, MUST_DO=[ban], boss_preferences={"mood": dice.randrange(9)}),
            full(at, triggers={"x-note": dice.choice((1, [1, "wing it"]))}),
            short(at, f"Lesson {dice.randrange(9)}"),
        )
    )
    return dice.choice((*[line] * 6, line[:40], line.replace("\n", "\r\n"), "\n", "[]\n")).encode()


def edited(lines, dice):
    at = dice.randrange(len(lines))
    same_size = lines[at].replace(*dice.choice(((b"-01-0", b"-02-0"), (b"just", b"must"), (b"{", b"["))))
    middle = dice.choice(([], [same_size], [same_size], [any_line(dice)], [b"\n", lines[at]]))
    return dice.choice(([*lines, any_line(dice)], [*lines[:at], *middle, *lines[at + 1 :]]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_ledger_that_was_read_before_gives_what_reading_all_of_it_gives(world, monkeypatch, seed):
    monkeypatch.setattr(standing, "_LINES_PER_BLOCK", 4)
    monkeypatch.setattr(standing, "_MAX_CACHED_BLOCKS", 60)
    dice, decisions = random.Random(seed), set()
    lines = [any_line(dice) for _ in range(25)]
    world.write("lorelint.toml", '[schemas]\nledger = "own.json"\n' if seed == 2 else "")
    for _ in range(25):
        lines, last, action = edited(lines, dice), dice.choice((1, 10)), f"I {dice.choice(PHRASES)}."
        world.write("own.json", json.dumps(SCHEMA | {"required": [dice.choice(("timestamp", "session_id"))]}))
        world.write(LEDGER, b"".join(lines))
        os.utime(world.root / LEDGER, (0, 0))
        whole, warnings, of_load, of_verify = Project(world.root).state_with_ignored(), [], [], []
        ledger = AgentFiles.of(whole).ledgers[0]
        every = list(parse_entries(whole, ledger, read_lines(whole, ledger), warnings.append))

        loaded = lorelint.ledger_load(world.root, last=last, on_skip=of_load.append)
        verdict = lorelint.ledger_verify(world.root, None, action, log=False, on_skip=of_verify.append)

        assert loaded == in_force(every, last)
        assert list(verdict.violations) == ban_violations(triggered_by(action, every), every)
        assert of_load == of_verify == warnings
        decisions.add(verdict.decision)
        for session in loaded.sessions:
            session.clear()  # What a caller does with an answer must not reach the next.
    assert decisions == {"proceed", "revise"}
