"""`check` on one large file of records, with ids, references and a few faults."""

import json
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import Bench
from measure import Row

SETTINGS = """[[collections]]
name = "items"
files = "items.{ending}"
{records}schema = "item-schema.md"
max_size = 64
id = "key"
references = {{ made_from = "items" }}
"""
PAGE = """| Field | Type | Required | Values | Description |
|---|---|---|---|---|
| `key` | string | yes | | |
| `kind` | string | yes | `tool`, `food`, `charm` | |
| `price` | integer | yes | at least 0 | |
| `made_from` | list of strings | yes | | |
| `about` | string | yes | | |
"""
WORDS = ("barley", "mill", "iron", "river", "lantern", "honey", "winter", "salt", "copper", "thread")
FRAMES = {
    "json": ('{"items": [\n', ",\n", "\n]}\n"),
    "jsonl": ("", "\n", "\n"),
    "yaml": ("items:\n", "\n", "\n"),
    "toml": ("", "\n\n", "\n"),
}


def items() -> Iterator[dict[str, object]]:
    """Of each thousand, one repeats an id, one names no item and one has a bad price."""
    chance = random.Random(1)
    for number in range(10**9):
        parts = [f"item-{chance.randrange(number // 10 + 1) * 10}" for _ in range(2)]
        yield {
            "key": f"item-{number - (number % 1000 == 1)}",
            "kind": chance.choice(("tool", "food", "charm")),
            "price": -1 if number % 1000 == 2 else chance.randrange(500),
            "made_from": [f"itme-{number}"] if number % 1000 == 3 else parts,
            "about": " ".join(chance.choices(WORDS, k=20)),
        }


def written(item: dict[str, object], ending: str) -> str:
    if ending == "yaml":
        return "- " + "\n  ".join(f"{name}: {json.dumps(value)}" for name, value in item.items())
    if ending == "toml":
        return "[[items]]\n" + "\n".join(f"{name} = {json.dumps(value)}" for name, value in item.items())
    return json.dumps(item)


def make_database(root: Path, ending: str, megabytes: int) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    records = "" if ending == "jsonl" else 'records = "items[]"\n'
    (root / "lorelint.toml").write_text(SETTINGS.format(ending=ending, records=records))
    (root / "item-schema.md").write_text(PAGE)
    start, between, end = FRAMES[ending]
    with open(root / f"items.{ending}", "w") as stream:
        size = 0
        for item in items():
            size += stream.write((between if size else start) + written(item, ending))
            if size >= megabytes * 10**6:
                break
        stream.write(end)
    return root


def rows(bench: Bench) -> Iterator[Row]:
    for ending in FRAMES:
        roots = (
            bench.made(f"{ending}-{size}", partial(make_database, ending=ending, megabytes=size))
            for size in (50, 5)
        )
        race = bench.race(*(bench.ours(root, code=1) for root in roots))
        work = f"50 MB of records in {ending.upper()}, against 5 MB"
        yield from (race.row(work, at_most=12, cost=cost) for cost in ("seconds", "megabytes"))
