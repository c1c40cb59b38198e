"""An expression can compute any id, and still the cache and the gate's reach change no result."""

import json
import time
from random import Random

import pytest

from gates import in_memory
from lorelint.engine.checking import cache
from lorelint.engine.checking.run import check_state
from lorelint.engine.gating.judging import judge
from lorelint.engine.project import Project
from worlds import Scratch, memory, soul

SETTINGS = """
collections = [
    { name = "items", files = "items/*.yaml", id = "key" },
    { name = "places", files = "places/*.yaml" },
    { files = "ignored/*.yaml" },
]
rules = { unused-setting = "off" }
""" + "".join(
    f'[[house_rules]]\nname = "{name}"\non = "{on}"\nmessage = "No."\nrequire = {json.dumps(require)}\n'
    for name, on, require in [
        ("friend", "memory", "find('npc', 'npc-' + string(self['x-n'])).alive"),
        ("owned", "memory", "owner.alive"),
        ("holds", "soul", "find('items', 'it' + 'em' + string(self['x-n'])) != null"),
        ("lies", "items", "find('places', 'pla' + 'ce' + string(self.n)).n > 0"),
        ("kept", "places", "find('npc', 'npc-' + string(self.n)) == null"),
        ("rises", "items", "self.n >= old.n"),
    ]
)


def edit(dice, files):
    one, other, third = (dice.randrange(3) for _ in range(3))
    npc = f"world/{dice.choice(['town'] * 4 + ['bay'])}/npcs/npc-{one}"
    path, text = dice.choice(
        [
            (f"{npc}/soul.md", soul(f"npc-{one}", alive=dice.choice(["true", "false"]), **{"x-n": other})),
            (f"{npc}/memories/0002-03-10_flood.md", memory(**{"x-n": other})),
            (f"items/{'abc'[one]}.yaml", f"key: item{other}\nn: {third}\n"),
            (f"places/place{one}.yaml", f"n: {other}\n"),
        ]
    )
    files[path] = dice.choice([text] * 5 + ["[broken", None])
    if files[path] is None:
        del files[path]
    return path


def started(dice):
    files = {"lorelint.toml": SETTINGS}
    for _ in range(25):
        edit(dice, files)
    return files


@pytest.mark.slow
def test_the_gate_s_reach_equals_checking_both_states_whole():
    afar = set()
    for seed in range(150):
        before = started(dice := Random(seed))
        after = dict(before)
        touched = {edit(dice, after) for _ in range(dice.randint(1, 2))}
        found = judge(in_memory(before, after, touched)).findings
        assert found == judge(in_memory(before, after)).findings, seed
        afar |= {each.rule for each in found if each.path not in touched}
    assert afar >= {"friend", "owned", "holds", "lies", "kept"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_cache_equals_checking_afresh(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(cache, "_FINE_TICK_NS", 11_000_000)
    repo, files = Scratch(tmp_path), started(dice := Random(seed))
    for path, text in files.items():
        repo.write(path, text)
    for _ in range(25):
        if (path := edit(dice, files)) in files:
            repo.write(path, files[path])
        else:
            (tmp_path / path).unlink(missing_ok=True)
        time.sleep(0.012)
        project = Project(tmp_path)
        assert check_state(project.state(), cache=True) == check_state(project.state())
