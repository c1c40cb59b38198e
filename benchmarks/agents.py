"""What an engine calls in a running process: the ledger, `recall` and `apply`."""

import json
import random
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench import Bench
from generate import THINGS, make_world, memory, npc_id, text_of
from measure import Cost, Row, timed

import lorelint
from lorelint.packs.agents.ledger.entries import content_hash, session_id

ENTRIES, MEMORIES = 10_000, 1_000
QUERY = "Do you remember the frost on the bridge, and what those pennies cost us at the mill?"
START = datetime(2026, 1, 1, tzinfo=UTC)


def _content(dice: random.Random, number: int) -> dict[str, object]:
    thing = dice.choice(THINGS)
    ban = f"Close the {thing} without asking, as in session {number}"
    return {
        "outcome": {"result": dice.choice(("success", "partial")), "confidence": dice.randint(1, 99) / 100},
        "learnings": {
            "MUST_DO": ["Write a plan first", f"Inspect the {thing} before session {number + 1}"],
            "MUST_NOT_DO": [ban],
            "failure_patterns": [f"Forgot the {dice.choice(THINGS)} while writing about the {thing}"],
            "boss_preferences": {"spelling": "British", "favourite": thing},
            "triggers": {ban: [f"shut {thing} {number}", f"lock {thing} {number}"]},
        },
    }


def make_ledger(root: Path, entries: int) -> Path:
    """Full entries, ten minutes apart, each with a ban and two triggers of its own."""
    dice, file = random.Random(1), root / "world/memory/ledger/scribe_memory.jsonl"
    file.parent.mkdir(parents=True)
    (root / "lorelint.toml").touch()
    with file.open("w", encoding="utf-8") as stream:
        for number in range(entries):
            content, at = _content(dice, number), (START + timedelta(minutes=10 * number)).isoformat()
            digest = content_hash(content["outcome"], content["learnings"])
            added = {"session_id": session_id(at, digest), "content_hash": digest, "timestamp": at}
            stream.write(json.dumps(added | content) + "\n")
    return file


def ledger(bench: Bench) -> Iterator[Row]:
    """An agent saves between its sessions, so each call follows a new entry."""
    with TemporaryDirectory() as scratch:
        file, fresh = make_ledger(root := Path(scratch), ENTRIES), count(ENTRIES)
        oldest_trigger = " ".join(f"shut {thing} 0" for thing in THINGS)

        def parse() -> None:
            with file.open(encoding="utf-8") as stream:
                for line in stream:
                    json.loads(line)

        def load() -> None:
            assert "Write a plan first" in str(lorelint.ledger_load(root, "scribe"))

        def verify() -> None:
            assert lorelint.ledger_verify(root, "scribe", oldest_trigger).decision == "revise"

        def save() -> None:
            number = next(fresh)
            at = (START + timedelta(minutes=10 * number)).isoformat()
            saved = lorelint.ledger_save(root, "scribe", _content(random.Random(number), number), at=at)
            assert saved.status == "saved"

        def after_saving(call: Callable[[], None]) -> Cost:
            save()
            return timed(call)

        def unseen() -> Cost:
            # Under settings that it has not seen, lorelint reuses nothing from earlier calls.
            (root / "lorelint.toml").write_text(f'branch = "run-{uuid.uuid4()}"\n', encoding="utf-8")
            return timed(load)

        first = bench.race(unseen, partial(timed, parse))
        yield first.row(
            "A process's first `ledger load` on 10,000 entries, against `json.loads` of each", at_most=2
        )
        for call in (load, verify):
            race = bench.race(partial(after_saving, call), partial(timed, parse), 4)
            yield race.row(f"A later `ledger {call.__name__}`, against the same", at_most=2)
        race = bench.race(partial(timed, save), partial(timed, parse), 4)
        yield race.row("`ledger save`, against the same", at_most=2)


def recall(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        fresh = count()

        def unseen() -> Path:
            make_world(root := Path(scratch, str(next(fresh))), MEMORIES, per_npc=MEMORIES)
            return root

        def added_to(root: Path) -> Path:
            name, fields, body = memory(random.Random(number := next(fresh)), MEMORIES + number, 1)
            (root / "world/town/npcs" / npc_id(0) / "memories" / name).write_text(
                text_of(fields, body), "utf-8"
            )
            return root

        def cost(world: Callable[[], Path], **wanted: Any) -> Cost:
            root, found = world(), []
            spent = timed(lambda: found.extend(lorelint.recall(root, npc_id(0), **wanted)))
            assert len(found) == 3
            return spent

        for case, world in (
            ("at the first call", unseen),
            ("after a new memory", partial(added_to, unseen())),
        ):
            race = bench.race(
                partial(cost, world, query=QUERY), partial(cost, world, tags=["bridge", "mill"]), 4
            )
            yield race.row(f"`recall` by words among an NPC's 1,000 {case}, against one by tags", at_most=2)


def apply(bench: Bench) -> Iterator[Row]:
    def turn(root: Path, numbers: Iterator[int]) -> Cost:
        """A memory with a witness, a wound and a new state, which is three files to write."""
        number, mark, written = next(numbers), uuid.uuid4(), []
        told = {
            "body": f"I lent out lantern {mark}. By midnight the barn was gone.",
            "gist": "the stranger burned a barn",
            "tags": ["barn"],
            "witnesses": [npc_id((number + 1) % 10)],
            "wounds": [{"trait": "hope", "drift": -0.01}],
        }
        scene = {"memories": [told], "current_state": f"At {mark}."}
        spent = timed(lambda: written.extend(lorelint.apply(root, npc_id(number % 10), scene).written))
        assert len(written) >= 3
        return spent

    race = bench.race(*(partial(turn, bench.world(size), count()) for size in (100_000, 1000)), 4)
    yield race.row("`apply` among 100,000 memories, against 1,000", at_most=2)
