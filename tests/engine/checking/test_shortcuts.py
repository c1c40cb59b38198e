"""The cache, parallel jobs and the quick reading of a file change no result."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorelint
from lorelint.documents.text import normalized
from lorelint.engine.checking import cache, parallel
from lorelint.packs.world import kinds as world_kinds
from lorelint.records.config import Config
from lorelint.settings import Settings
from lorelint.sources.disk import Disk
from systems import posix, symlink
from worlds import ADA, BRAM, CHECKOUT, CORA, FLOOD, MEMORY, NPCS, memory, rules, soul

EVERYONE = (ADA, BRAM, CORA, "dov-lark")
LEDGER = "world/memory/ledger/ash_memory.jsonl"
EXCLUDE = 'exclude = ["*thaw*"]'
QUESTS = f"""
[[collections]]
files = "quests/*.yaml"
[collections.references]
giver = "npc"
next = "quests/{{}}.yaml"
from = "{NPCS}/{BRAM}/memories/0002-01-01_{{}}.md"
"""


@pytest.fixture
def no_waiting(monkeypatch):
    """Lets the cache trust files as soon as the file system's clock has ticked once."""
    monkeypatch.setattr(cache, "_FINE_TICK_NS", 11_000_000)
    return lambda: time.sleep(0.012)


def edit_at_random(world, dice):
    npc, other = dice.choice(EVERYONE), dice.choice(EVERYONE)
    slug = dice.choice(("thaw", "heard-thaw"))
    fields = dice.choice(
        (
            {},
            {"subject": other},
            {"subject": f'"{other.replace("-", " ")}"'},
            {"witnesses": f"[{other}]"},
            {"origin": f'"{other}/0002-01-01_thaw.md"'},
            {"weight": dice.choice(("0.1", "7.0", "["))},
        )
    )
    path = f"{NPCS}/{npc}/memories/0002-01-01_{slug}.md"
    person = {"alive": dice.choice(("true", "false")), "name": dice.choice(("Ada", '"Dov Lark"'))}
    line = '{"timestamp": "2025-01-01T00:00:00Z", "outcome": "success", "learning": "Ask."}\n'
    dice.choice(
        (
            *[lambda: world.remember(npc, "0002-01-01", slug, **fields)] * 6,
            lambda: (world.root / path).unlink(missing_ok=True),
            lambda: world.write(f"{NPCS}/{npc}/soul.md", soul(npc, growth="0002-01-01_thaw.md", **person)),
            lambda: npc != ADA and shutil.rmtree(world.root / NPCS / npc, ignore_errors=True),
            lambda: world.write(LEDGER, line * dice.randint(1, 2)),
            lambda: world.write(".gitignore", dice.choice(("", "*heard*"))),
            lambda: world.write("lorelint.toml", dice.choice(("", "subjects = []", EXCLUDE)) + QUESTS),
            *[lambda: world.write(f"quests/{npc}.yaml", f"giver: {other}\nnext: {other}\nfrom: {slug}\n")]
            * 2,
            lambda: (world.root / f"quests/{npc}.yaml").unlink(missing_ok=True),
        )
    )()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_cached_and_parallel_equal_plain_over_random_edits(world, no_waiting, seed):
    dice, seen = random.Random(seed), set()
    world.write("lorelint.toml", QUESTS)
    world.commit()
    for _ in range(40):
        edit_at_random(world, dice)
        no_waiting()
        plain = lorelint.check(world.root)
        assert lorelint.check(world.root, cache=True, jobs=dice.choice((1, 2))) == plain
        assert lorelint.check(world.root, jobs=3) == plain
        seen.update(rules(plain.findings))
    assert len(seen) > 4
    assert "dangling-reference" in seen


def test_a_newcomer_leaves_the_cache_of_the_others_warm(world, no_waiting, monkeypatch):
    world.write("lorelint.toml", '[[collections]]\nfiles = "quests/*.yaml"\nreferences.giver = "npc"\n')
    world.write("quests/bell.yaml", f"giver: {ADA}\n")
    world.write("quests/rope.yaml", "giver: dov-lark\n")
    no_waiting()
    assert rules(lorelint.check(world.root, cache=True).findings) == ["dangling-reference"]
    world.write(f"{NPCS}/dov-lark/soul.md", soul("dov-lark"))
    checked, lint = [], cache.lint
    monkeypatch.setattr(cache, "lint", lambda state, unit: checked.append(unit.path) or lint(state, unit))
    assert lorelint.check(world.root, cache=True).findings == ()
    assert checked == [f"{NPCS}/dov-lark", "quests/rope.yaml"]


def test_a_warm_cache_reads_no_record(world, no_waiting, monkeypatch):
    world.write(MEMORY, memory(weight="7", subject="nobody"))
    world.write("lorelint.toml", QUESTS)
    world.write("quests/bell.yaml", "next: nothing\n")
    no_waiting()
    cold = lorelint.check(world.root, cache=True)
    monkeypatch.setattr(cache, "lint", None)
    assert lorelint.check(world.root, cache=True) == cold


@pytest.mark.parametrize("is_settled", [True, False])
@posix("`ctime` that an edit changes")
def test_an_edit_that_keeps_size_and_time_is_seen(world, no_waiting, is_settled):
    if is_settled:
        no_waiting()
    assert lorelint.check(world.root, cache=True).findings == ()
    facts = (world.root / MEMORY).stat()
    world.edit(MEMORY, "0.6", "6.0")
    os.utime(world.root / MEMORY, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    no_waiting()
    assert rules(lorelint.check(world.root, cache=True).findings) == ["invalid-field"]


@pytest.mark.parametrize("damage", ["cut", "edited", "a folder", "state is a file", "state is a link"])
def test_a_damaged_cache_changes_nothing(world, no_waiting, tmp_path, damage):
    world.write(MEMORY, memory(weight="7"))
    no_waiting()
    right, file = lorelint.check(world.root, cache=True), world.root / ".lorelint/cache"
    stored = file.read_bytes()
    if damage in ("cut", "edited"):
        file.write_bytes(stored[:-9] if damage == "cut" else stored.replace(b'"error"', b'"note"'))
    elif damage == "a folder":
        file.unlink()
        file.mkdir()
    else:
        shutil.rmtree(file.parent)
        file.parent.touch() if damage.endswith("file") else symlink(file.parent, tmp_path)
    assert lorelint.check(world.root, cache=True) == right
    assert not (tmp_path / "cache").exists()


def test_a_committed_cache_is_no_use_in_a_clone(world, no_waiting, tmp_path):
    no_waiting()
    lorelint.check(world.root, cache=True)
    world.commit()
    assert world.git("ls-files", ".lorelint") == ""
    world.write(MEMORY, memory(weight="7.0"))
    world.git("add", "-f", ".lorelint")
    world.commit()
    world.git("clone", "-q", ".", tmp_path / "clone")
    assert rules(lorelint.check(tmp_path / "clone", cache=True).findings) == ["invalid-field"]


@pytest.mark.slow
def test_runs_may_share_a_cache(world):
    world.write(f"{NPCS}/{BRAM}/memories/{FLOOD}", memory(weight="7"))
    command = (sys.executable, "-m", "lorelint", "check", "--format", "json")
    runs = [subprocess.Popen(command, cwd=world.root, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert {run.communicate()[0] for run in runs} == {world.run(*command[3:], "--no-cache", code=1).stdout}


@posix("fork")
def test_a_worker_that_dies_is_an_error():
    parent, (wait, go) = os.getpid(), os.pipe()

    def task(index):
        if os.getpid() != parent:
            os.write(go, b"!" * 8)
            os.kill(os.getpid(), signal.SIGKILL)
        return os.read(wait, 1)

    with pytest.raises(lorelint.LoreError, match="worker process died"):
        parallel.run(task, 8, 2, lambda _: None)


@posix("fork")
def test_ctrl_c_leaves_no_worker():
    parent, (wait, go), workers = os.getpid(), os.pipe(), []

    def task(index):
        if os.getpid() != parent:
            os.write(go, os.getpid().to_bytes(8))
            time.sleep(60)
        workers.append(int.from_bytes(os.read(wait, 8)))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        parallel.run(task, 8, 2, lambda _: None)
    with pytest.raises(ProcessLookupError):
        os.kill(workers[0], 0)


READER = Config(Disk(CHECKOUT), Settings()).reader(world_kinds.MEMORY)
PIECES = (
    "---",
    "\n---\n",
    "\n",
    " ",
    "<!-- -->",
    "\n>>>>>>> a\n",
    "\ndate: x",
    "\r",
    "\ufeff",
    "é",
    "tags: []\n",
)


@pytest.mark.slow
@settings(max_examples=500)
@given(
    st.lists(
        st.tuples(st.sampled_from((0, 3, 4, 23, -75, -74, -72, -71, -1)), st.sampled_from(PIECES)), max_size=2
    )
)
def test_the_quick_reading_of_a_usual_file_equals_the_full_one(insertions):
    text = memory()
    for at, piece in insertions:
        text = text[:at] + piece + text[at:]
    quick, full = READER.content("p", "n", text.encode()), READER.text("p", "n", normalized(text))
    assert [getattr(quick, name) for name in quick.__slots__] == [
        getattr(full, name) for name in full.__slots__
    ]
