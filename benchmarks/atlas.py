"""Times `lorelint site` on a generated world. Exits 1 if 10,000 memories would take over a minute."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generate import make_world

SECONDS_FOR_10_000 = 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--per-npc", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, out = Path(scratch, "project"), Path(scratch, "site")
        root.mkdir()
        make_world(root, options.memories, options.per_npc)
        start = time.perf_counter()
        command = [sys.executable, "-m", "lorelint", "site", "--out", str(out)]
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        pages = len(list(out.rglob("*.html")))
        megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
    print(f"{options.memories:,} memories: {seconds:.1f} s, {pages:,} pages, {megabytes:.0f} MB")
    return int(seconds > SECONDS_FOR_10_000 * max(1, options.memories / 10_000))


if __name__ == "__main__":
    sys.exit(main())
