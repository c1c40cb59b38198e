"""`lorelint site` on a generated world, and its search in Chromium, from disk."""

import random
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from generate import make_world
from measure import Job, Row, limited
from playwright.sync_api import sync_playwright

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


def search(site: Path, wanted: dict[str, str]) -> Iterator[Row]:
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
    yield Row(
        "Phrases that find their memory first", f"{first} of {PHRASES}", missed="all" * (first < PHRASES)
    )
    groups = {"a page's first search": fresh, "a later search": loaded, "a word in most memories": common}
    for name, answers in groups.items():
        yield limited(f"The slowest answer to {name}", max(seconds for seconds, _ in answers), 1)


def rows(_: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        root, out, dice = Path(scratch, "project"), Path(scratch, "site"), random.Random(1)
        make_world(root, 10_000)
        wanted = phrases(vary(root, dice), dice)
        build = Job(root, [sys.executable, "-m", "lorelint", "site", "--out", out])
        yield limited("`site` on 10,000 memories", build().seconds, 60)
        yield from search(out, wanted)
