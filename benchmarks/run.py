"""Races lorelint against its rivals and itself, and prints the table of docs/performance.md.

It needs Linux or macOS, git, Node, Chromium, about 3 GB of disk, and lorelint with its `dev` extra.
lychee is raced too, if it is on the PATH. It exits 1, and says why, if a row misses its goal.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import agents
import atlas
import databases
import editor
import guarding
import history
import notes
from bench import Bench, apart

import worlds

GROUPS = {
    "check": worlds.check,
    "timeline": worlds.timeline,
    "hook": worlds.hook,
    "growth": worlds.growth,
    "fix": worlds.fix,
    "query": worlds.query,
    "notes": notes.rows,
    "guard": guarding.rows,
    "databases": databases.rows,
    "audit": history.rows,
    "ledger": agents.ledger,
    "recall": agents.recall,
    "apply": agents.apply,
    "editor": editor.rows,
    "atlas": atlas.rows,
}


def _print_rows(group: str, bench: Bench, misses: Path) -> None:
    for row in GROUPS[group](bench):
        print(f"| {row.work} | {row.ours} | {row.other} | {row.ratio} |", flush=True)
        if row.missed:
            with misses.open("a", encoding="utf-8") as stream:
                stream.write(f"{row.work}: {row.ratio or row.ours}, and the goal is {row.missed}.\n")


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--runs", type=int, default=5, help="pairs of runs for each row")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the tools and worlds for next time")
    options = parser.parse_args()
    if unknown := set(options.groups).difference(GROUPS):
        parser.error(f"there is no group {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        bench, misses = (
            Bench((options.keep or Path(temporary)).resolve(), options.runs),
            Path(temporary, "misses"),
        )
        bench.rivals.install()
        print("| Work | lorelint | The other | Ratio |\n|---|---|---|---|", flush=True)
        for group in options.groups or GROUPS:
            apart(partial(_print_rows, group, bench, misses))
        return misses.read_text(encoding="utf-8") if misses.exists() else None


if __name__ == "__main__":
    sys.exit(main())
