"""Times `lorelint site` on a generated world, and its search in Chromium, from disk.

Exits 1 if 10,000 memories would take over a minute to build, if a phrase from one memory does not give
that memory first, or if an answer takes over a second.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from generate import make_world
from playwright.sync_api import sync_playwright

SECONDS_FOR_10_000, SECONDS_TO_ANSWER = 60, 1
PHRASES, WORDS_IN_A_PHRASE = 25, 4
EXAMPLE_WORLD = Path(__file__).parent.parent / "world"
OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
# From the click that opens the box, if it is closed, to the frame that shows the answer.
ASK = """async (query) => {
    const start = performance.now(), box = document.querySelector(".search input");
    if (!document.querySelector(".search").open) document.querySelector(".search-opener").click();
    box.value = query;
    box.dispatchEvent(new Event("input"));
    do await new Promise(requestAnimationFrame);
    while (document.querySelector(".search ol").ariaBusy !== "false");
    return [(performance.now() - start) / 1000, document.querySelector(".search li a")?.href ?? ""];
}"""


def body(file: Path) -> str:
    return file.read_text(encoding="utf-8").partition("\n---\n")[2]


def vary(root: Path, dice: random.Random) -> dict[Path, str]:
    """Gives each memory a sentence of its own: 30 words drawn from the example world's, and a rare one."""
    prose = " ".join(map(body, sorted(EXAMPLE_WORLD.glob("*/npcs/*/memories/*.md"))))
    words, sentences = re.findall(r"\b[a-z]+\b", prose), {}
    for file in sorted(root.glob("world/*/npcs/*/memories/*.md")):
        rare = "".join(dice.choice("bdgklmnprstv") + dice.choice("aeiou") for _ in range(3))
        sentences[file] = " ".join([*dice.choices(words, k=30), rare])
        with file.open("a", encoding="utf-8") as stream:
            stream.write(f"Then {sentences[file]}.\n")
    return sentences


def phrases(sentences: dict[Path, str], dice: random.Random) -> dict[str, str]:
    """Runs of common words that only one memory has, each with that memory's address."""
    everything, files, found = " ".join(sentences.values()), list(sentences), {}
    while len(found) < PHRASES:
        file, start = dice.choice(files), dice.randrange(30 - WORDS_IN_A_PHRASE)
        phrase = " ".join(sentences[file].split()[start : start + WORDS_IN_A_PHRASE])
        if everything.count(phrase) == 1:
            found[phrase] = f"npc-{file.parent.parent.name}.html#{file.stem}"
    return found


def search(site: Path, wanted: dict[str, str]) -> bool:
    chromium = shutil.which("chromium") or sys.exit("There is no `chromium` on PATH.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split()).new_page()
        fresh = []
        for phrase in wanted:
            page.goto((site / "health.html").as_uri())
            fresh.append(page.evaluate(ASK, phrase))
        common = [page.evaluate(ASK, query) for query in ("I", "the", "that I will not forget", "villager")]
        loaded = [page.evaluate(ASK, phrase) for phrase in wanted]
    first = sum(url.endswith(end) for (_, url), end in zip(fresh, wanted.values(), strict=True))
    print(f"that memory first: {first} of {len(wanted)} phrases")
    groups = {"a page's first search": fresh, "a later search": loaded, "words in most memories": common}
    for name, answers in groups.items():
        seconds = [each for each, _ in answers]
        print(f"{name}: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    return first == len(wanted) and max(each for each, _ in fresh + loaded + common) <= SECONDS_TO_ANSWER


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--per-npc", type=int, default=50)
    parser.add_argument("--out", type=Path, help="keep the site in this folder")
    options, dice = parser.parse_args(), random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        root, out = Path(scratch, "project"), (options.out or Path(scratch, "site")).resolve()
        root.mkdir()
        make_world(root, options.memories, options.per_npc)
        wanted = phrases(vary(root, dice), dice)
        start = time.perf_counter()
        command = [sys.executable, "-m", "lorelint", "site", "--out", str(out)]
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        pages = len(list(out.rglob("*.html")))
        megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
        print(f"{options.memories:,} memories: {seconds:.1f} s, {pages:,} pages, {megabytes:.0f} MB")
        print(f"the search index: {(out / 'assets/search-index.js').stat().st_size / 1e6:.1f} MB")
        is_quick = search(out, wanted)
    return int(not is_quick or seconds > SECONDS_FOR_10_000 * max(1, options.memories / 10_000))


if __name__ == "__main__":
    sys.exit(main())
