"""`check`, `query`, the hook and `fix`, on generated worlds."""

import json
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import Bench, commit_world, git
from generate import memory, npc_id, text_of
from measure import Job, Row, limited

import lorelint
from lorelint.packs.world.timeline.rules import RULES as TIMELINE_RULES

NPCS = "world/town/npcs"


def _memories(root: Path, count: int) -> list[Path]:
    """Some memories, spread evenly over the world."""
    every = sorted(root.glob(f"{NPCS}/*/memories/*.md"))
    return [every[index * len(every) // count] for index in range(count)]


def _editing(count: int, old: str, new: str) -> Callable[[Path], None]:
    def edit(root: Path) -> None:
        for file in _memories(root, count):
            file.write_text(file.read_text().replace(old, new, 1))

    return edit


def _add_memory(root: Path) -> None:
    name, fields, body = memory(random.Random(2), 10**6, 1)
    (root / NPCS / npc_id(0) / "memories" / name).write_text(text_of(fields, body))


def _add_npc(root: Path) -> None:
    lorelint.new_npc(root, "newcomer")


def _kill_npc(root: Path) -> None:
    soul = root / NPCS / npc_id(3) / "soul.md"
    soul.write_text(soul.read_text().replace("alive: true", "alive: false"))


def _delete_memory(root: Path) -> None:
    """One that nothing refers to."""
    [file] = (root / NPCS / npc_id(3) / "memories").glob("*-10.md")
    file.unlink()
    lorelint.amend(root, [file], "It never happened.")


def _add_ledger(root: Path, lines: int) -> None:
    entry = {"timestamp": "2025-01-01T00:00:00Z", "outcome": "success"}
    file = root / "world/memory/ledger/ash_memory.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text("".join(json.dumps(entry | {"learning": f"Lesson {n}"}) + "\n" for n in range(lines)))


def check(bench: Bench) -> Iterator[Row]:
    rivals = bench.rivals
    for size, times_the_script in ((10_000, 7), (100_000, 12)):
        ours = bench.ours(root := bench.world(size))
        work = f"Every rule on {size:,} memories, against"
        yield bench.race(ours, Job(root, rivals.ajv())).row(f"{work} ajv", faster=2)
        yield bench.race(ours, Job(root, rivals.script())).row(f"{work} the script", faster=times_the_script)
        if size == 10_000:
            yield bench.race(ours, Job(root, rivals.mdsmith())).row(f"{work} mdsmith", faster=1)
    alone = bench.race(bench.ours(root, "check", "--no-cache", "--jobs", 1), Job(root, rivals.ajv()))
    yield alone.row("The same with `--jobs 1`, against ajv", faster=1)
    yield limited("The memory that this takes", alone.pairs[0][0].megabytes, 300, "megabytes")
    cached = bench.race(bench.ours(root, "check"), Job(root, rivals.walk()))
    yield cached.row("The same from the cache, against `os.walk`", at_most=2)


def _give_lifespans(root: Path) -> None:
    """Give every soul a day of birth, and every fifth a day of death, that no memory goes against."""
    for number, soul in enumerate(sorted(root.glob(f"{NPCS}/*/soul.md"))):
        life = 'born: "0001-01-01"\nalive: true'
        if number % 5 == 0:
            life = 'born: "0001-01-01"\nalive: false\ndied: "0009-12-30"'
        soul.write_text(soul.read_text().replace("alive: true", life))


def timeline(bench: Bench) -> Iterator[Row]:
    def checking(name: str, settings: str) -> Job:
        def make(root: Path) -> None:
            commit_world(root, 20_000)
            _give_lifespans(root)
            (root / "lorelint.toml").write_text(settings)

        return bench.ours(bench.made(name, make))

    switches = "".join(f'{rule.name} = "off"\n' for rule in TIMELINE_RULES)
    race = bench.race(
        checking("timeline-on", "[rules]\n"), checking("timeline-off", f"[rules]\n{switches}"), 3
    )
    yield race.row("`check` of 20,000 with the timeline's rules, against without", at_most=1.05, cost="cpu")


def query(bench: Bench) -> Iterator[Row]:
    root = bench.world(100_000)
    sql = "select owner, count(*), sum(weight) from memories where body like '%the%' group by owner"
    race = bench.race(bench.ours(root, "query", sql), bench.ours(root, "check", "--no-cache", "--jobs", 1))
    yield race.row("A `query` of the bodies of 100,000 memories, against `check --jobs 1`", at_most=2)
    yield limited("The memory that this takes", race.pairs[0][0].megabytes, 500, "megabytes")


def hook(bench: Bench) -> Iterator[Row]:
    small = bench.world(50, 10, _add_memory)
    script = Job(small, bench.rivals.script(_memories(small, 1)[0]))
    yield bench.race(bench.ours(small, "hook"), script, 4).row(
        "The hook for a memory among 50, against the script on one file", at_most=1
    )
    for what, change in (
        ("a memory", _add_memory),
        ("a new NPC", _add_npc),
        ("a death", _kill_npc),
        ("an amended deletion", _delete_memory),
    ):
        large, middling = (bench.ours(bench.world(size, change=change), "hook") for size in (100_000, 1000))
        yield bench.race(large, middling).row(f"The hook for {what} among 100,000, against 1,000", at_most=3)
    root = bench.world(10_000, change=_editing(10_000, "faded:", "x-seen: 1\nfaded:"))
    yield bench.race(bench.ours(root, "hook"), bench.ours(root)).row(
        "The hook for 10,000 changed files, against `check` of them", at_most=3
    )


def _spoilt(bench: Bench, name: str, size: int, spoil: Callable[[Path], object]) -> Path:
    return bench.made(name, lambda root: (commit_world(root, size), spoil(root), git(root, "add", "-A")))


def growth(bench: Bench) -> Iterator[Row]:
    def faulty(count: int) -> Job:
        spoil = _editing(count, "weight: ", "weight: 7")
        return bench.ours(_spoilt(bench, f"faults-{count}", 10_000, spoil), code=1)

    def ledger(lines: int) -> Job:
        return bench.ours(_spoilt(bench, f"lines-{lines}", 100, lambda root: _add_ledger(root, lines)))

    for what, job in (
        ("memories of one NPC (20,000)", lambda n: bench.ours(bench.world(2000 * n, 2000 * n))),
        ("NPCs (5,000)", lambda n: bench.ours(bench.world(1000 * n, 2))),
        ("findings (10,000)", lambda n: faulty(1000 * n)),
        ("ledger's lines (100,000)", lambda n: ledger(10_000 * n)),
    ):
        yield bench.race(job(10), job(1)).row(f"`check` of ten times the {what}", at_most=12)


def fix(bench: Bench) -> Iterator[Row]:
    def fixing(count: int) -> Job:
        root = _spoilt(bench, f"fixes-{count}", 10_000, _editing(count, "faded: ", "faded: \u00a0"))
        return bench.ours(root, "fix", before=lambda: (git(root, "checkout", "-q", "."), os.sync()))

    some = fixing(1000)
    checking = some._replace(command=bench.ours(some.folder).command, code=1)
    yield bench.race(some, checking).row("`fix` of 1,000 faults in 10,000, against `check`", at_most=5)
    yield bench.race(fixing(10_000), some).row("`fix` of ten times the faults (10,000)", at_most=12)
