"""Writes notes that name and link to each other, and the settings that check them."""

import random
from pathlib import Path

from databases import WORDS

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
