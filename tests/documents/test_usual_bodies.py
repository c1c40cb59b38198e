"""The shortcuts for a usual body's links and headings give what the parser gives, or decline."""

import os
import random

from lorelint.documents import links
from lorelint.documents.headings import Headings, heading_lines

ROUNDS = 100 * int(os.environ.get("LORELINT_SEEDS", 40))
STARTS = (*[""] * 8, "# ", "## ", "## ", "####### ", "#", "- ", "> ", "1. ", "  ", "   ", "- > ", "* ", "\f")
WORDS = (
    *"aab  .#-_*!é:",
    "a.md",
    "../",
    "...",
    "%20",
    "&amp;",
    "https://",
    "toc",
    "1, 2",
    "x",
    "e\u0301",
    "/",
)
MARKS = (
    *"[]()|`<>$\\{}^~=\"'?\t\n\r\f\v\xa0\x01",
    "%%",
    "]:",
    "    ",
    "```",
    "~~~",
    "---",
    "-|-",
    "[^",
    "$$",
    "{#a}",
    "^a",
)
FORMS = (
    "{}",
    "[{}]({})",
    "[{}]({})",
    "![{}]({})",
    "[[{}]]",
    "[[{}#{}]]",
    "![[{}|{}]]",
    "*{}*",
    "`{}`",
    "[`{}`]({})",
    "![[{}]]{}](a)",
)


def words(dice):
    return "".join(dice.choice(MARKS if dice.random() < 0.04 else WORDS) for _ in range(dice.randint(0, 3)))


def line(dice):
    if dice.random() < 0.08:
        start, end = dice.choices(("```", "```", "```", "```a", " ```", "- ```", "````", "", "`"), k=2)
        return f"{start}\n{line(dice)}\n{end}"
    if dice.random() < 0.25:
        return dice.choice(STARTS) + dice.choice((*[""] * 9, *MARKS, "a|b\n-|-", "[a]: b", "[a]", "= ", "-"))
    parts = (dice.choice(FORMS).format(words(dice), words(dice)) for _ in range(dice.randint(1, 2)))
    return dice.choice(STARTS) + dice.choice(("", " ")).join(parts)


def bodies():
    dice = random.Random(1)
    return ("\n".join(line(dice) for _ in range(dice.randint(1, 4))) for _ in range(ROUNDS))


def test_usual_links_equal_the_parsers():
    taken = 0
    for text in (f"[é]\n{body}" for body in bodies()):
        if (usual := links._usual_links(text, 4)) is not None:
            assert usual == links._parsed_links(text, 4), text
            taken += bool(usual)
    assert taken > ROUNDS / 20


def test_the_heading_lines_have_the_bodys_outline():
    taken = 0
    for body in bodies():
        if (lines := heading_lines(body)) is not None:
            assert [*Headings(lines).outline()] == [*Headings(body).outline()], body
            taken += bool(lines)
    assert taken > ROUNDS / 20
