"""A formatter may respell published Markdown, and nothing else passes for that."""

import random

import pytest

from lorelint.changes.differences import is_same_markdown

SAME = [
    ("*a* __b__", "_a_ **b**"),
    ("***a***", "**_a_**"),
    ("* a\n* b", "- a\n- b"),
    ("* a\n\n* b", "- a\n- b"),
    ("1) a\n1) b", "1. a\n2. b"),
    ("Title\n=====", "# Title"),
    ("a\n\n***\n\nb", "a\n\n---\n\nb"),
    ("2 * 3 and snake_case_", "2 \\* 3 and snake_case\\_"),
    ("salt &amp; oil", "salt & oil"),
    ("[a](<b> 'c')", '[a](b "c")'),
    ("> a b\n> c", "> a\n> b c"),
    ("|a|b|\n|-|:-|\n|1|2|", "| a   | b   |\n| --- | :-- |\n| 1   | 2   |"),
    ("~~~py\nif a:\n  b\n~~~", "```py\nif a:\n  b\n```"),
    ("*a* <!-- one -->", "_a_ <!-- two -->"),
    ("Run `a b` now", "Run `a\nb`  now"),
    ("> - Run `a b`", "> - Run `a\n>     b`"),
    ("*Run* `a`", "_Run_ `` a ``"),
    ("a  \nb", "a\\\nb"),
    ("- a\n  - b\n- c", "- a\n    - b\n- c"),
    ("- a\n  - b c", "- a\n\n  - b\n    c"),
    ("- a\n\nb - c", "- a\n\nb\n- c"),
]
DIFFERENT = [
    ("*a*", "a"),
    ("*a*", "**a**"),
    ("*not*", "~~not~~"),
    ("*a* b", "*a b*"),
    ("*a*", "\\*a\\*"),
    ("*now* here", "_now_here"),
    ("*a*.", "_a_?"),
    ("# a", "## a"),
    ("> a", "a"),
    ("> a\n\nb", "> a\nb"),
    ("- a\n\nb", "- a\nb"),
    ("# a\nb", "# a b"),
    ("a\n===", "a ==="),
    ("a\n\nb", "a\n\n    b"),
    ("- a\n- b", "- a - b"),
    ("- a\n- b", "1. a\n2. b"),
    ("- [ ] a", "- [x] a"),
    ("- a\n- b", "- a\n  - b"),
    ("- é\n  - b c\n  - d", "- é\n  - b\n    c\n- d"),
    ("1. a\n   - b", "1. a\n- b"),
    ("> - a\n> - b", "> - a\n>   - b"),
    ("- a\n- b", "- a\n        - b"),
    ("- a\n\n  b", "- a\n\nb"),
    ("1990. war\n1995. peace", "1990. war\n1996. peace"),
    ("[a](b-c)", "[a](b_c)"),
    ("[a](b)", "![a](b)"),
    ("[a][r]\n\n[r]: b-c", "[a][r]\n\n[r]: b/c"),
    ("a\n\n[unused]: b-c", "a\n\n[unused]: b/c"),
    ("a", "a\n\n[//]: # (That is a lie)"),
    ("[[a-b|c]]", "[[a_b|c]]"),
    ("[[a]]", "\\[\\[a\\]\\]"),
    ("|a|\n|-|\n|1|+2|", "|a|\n|-|\n|1|-2|"),
    ("`*a*`", "`_a_`"),
    ("Split at `a b`", "Split at `a  b`"),
    ("Split at `, `", "Split at `,`"),
    ("*Split* at `a b`", "_Split_ at `a\tb`"),
    ("$*a*$", "$_a_$"),
    ("```\n*a*\n```", "```\n_a_\n```"),
    ("```\nif a:\n  b\n  c\n```", "```\nif a:\n  b\nc\n```"),
    ("```\n<!-- a -->\n```", "```\n<!-- b -->\n```"),
    ("Type `<!--` first. We sold it.", "Type `<!--` first. We kept it."),
    ("It points <!-- this way. We sold it.", "It points <!-- this way. We kept it."),
    ("We wrote \\<!-- sold --> on it.", "We wrote \\<!-- kept --> on it."),
    ("<b>a</b>", "**a**"),
    ("<b>a</b>", "\\<b>a\\</b>"),
    ('<a href="b-c">a</a>', '<a href="b_c">a</a>'),
    ("<div>\n*a*\n</div>", "<div>\n_a_\n</div>"),
    ('"a" -- b', "“a” – b"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_another_spelling(one, other):
    assert is_same_markdown(one, other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_another_meaning(one, other):
    assert not is_same_markdown(one, other)


def test_no_markup_hides_a_changed_word():
    marks = [*'*_`~[]()<>|#$!^:\\"é \n', "\n\n", "[[", "]]", "```", "- ", "1. ", "\n|-|\n", "]: ", "[^"]
    chance = random.Random(1)
    for _ in range(3000):
        start, end = ("".join(chance.choices(marks, k=chance.randrange(12))) for _ in range(2))
        assert not is_same_markdown(f"{start}sold{end}", f"{start}kept{end}")
