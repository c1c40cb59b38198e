"""`check` on notes that name and link to each other."""

import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import Bench
from databases import WORDS
from measure import Job, Row

SETTINGS = """[[collections]]
name = "notes"
files = "notes/**/*.md"
id = "id"
links = true
references = { see = "notes" }
"""


def make_notes(root: Path, notes: int, links: int = 3, broken: int = 0) -> Path:
    """Each note has an id, two references and `links` paragraphs with a link, half of them to a heading.

    In the first `broken` notes, one link misspells its file.
    """
    chance = random.Random(1)

    def paragraph(slip: str = "") -> str:
        other = chance.randrange(notes)
        link = f"../{other // 100}/note-{other}{slip}.md{chance.choice(('', '#afterwards'))}"
        return f"{' '.join(chance.choices(WORDS, k=40))}. See [the note]({link})."

    for number in range(notes):
        see = ", ".join(f"n{chance.randrange(notes)}" for _ in range(2))
        blocks = (
            f"---\nid: n{number}\ntitle: Note {number}\nsee: [{see}]\n---",
            "## At first",
            *(paragraph() for _ in range(links - 1)),
            "## Afterwards",
            paragraph(chance.choice("abcdefgh") if number < broken else ""),
        )
        file = root / f"notes/{number // 100}/note-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join(blocks) + "\n")
    (root / "lorelint.toml").write_text(SETTINGS)
    return root


def rows(bench: Bench) -> Iterator[Row]:
    def job(notes: int, links: int = 3, broken: int = 0) -> Job:
        name = f"notes-{notes}-{links}-{broken}"
        return bench.ours(
            bench.made(name, lambda root: make_notes(root, notes, links, broken)), code=int(broken > 0)
        )

    usual = job(10_000)
    if lychee := shutil.which("lychee"):
        other = Job(usual.folder, [lychee, "--offline", "--include-fragments", "--no-progress", "notes"])
        yield bench.race(usual, other).row(
            "Ids, references and links in 10,000 notes, against lychee", faster=1
        )
    else:
        print("lychee is not on the PATH, so its row is left out. conda-forge has it.", file=sys.stderr)
    for what, large, small in (
        ("notes (100,000)", job(100_000), usual),
        ("links (300,000)", job(10_000, 30), usual),
        ("broken links (10,000)", job(10_000, broken=10_000), job(10_000, broken=1000)),
    ):
        race = bench.race(large, small)
        yield from (
            race.row(f"Ten times the {what}", at_most=12, cost=cost) for cost in ("seconds", "megabytes")
        )
