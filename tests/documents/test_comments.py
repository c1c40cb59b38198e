"""What is a comment in Markdown."""

import pytest

from lorelint.documents.headings import slug
from lorelint.documents.rendering import (
    with_comments_as_blank_lines,
    with_comments_as_spaces,
    without_comments,
)


@pytest.mark.parametrize(
    "text",
    [
        "We use oak. <!--\n\nWe use pine.\n\n-->\n",
        "    <!-- start\n\nWe owe Ann 500.\n\nA --> B\n",
        "- a <!-- b\n- c --> d\n",
        "# a <!--\nb -->\n",
        "`<!-- a -->` and \\<!-- b -->",
        "> ```\n> <!-- a -->\n> ```\n",
        '[a](b "<!--") c [d](e "-->")',
        '<div title="<!--">\nShown -->\n</div>\n',
        "<script>a('<!--')</script>\n",
    ],
)
def test_what_only_looks_like_a_comment_stays(text):
    assert without_comments(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("é <!-- a\nb --> c", "é  c"),
        ("<!--\n\na\n\n--> b <!-- c -->\n", " b \n"),
        ("A stray ` mark.\n\n<!-- a -->\n\nAnother `.", "A stray ` mark.\n\n\n\nAnother `."),
        ("($5) <!-- a --> ($10)", "($5)  ($10)"),
        ("<div>\n<!-- a -->b\n</div>", "<div>\nb\n</div>"),
        ("> <!-- a\n\nb --> c", "> \nb --> c"),
        ("a\n\n<!-- never closed\n\nb", "a\n\n"),
        ("\ud800 <!-- a -->", "\ud800 "),
    ],
)
def test_a_comment_is_removed(text, shown):
    assert without_comments(text) == shown
    assert with_comments_as_blank_lines(text).count("\n") == text.count("\n")
    assert len(with_comments_as_spaces(text)) == len(text)


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [("Area in m²", "area-in-m"), ("½ cup ①", "-cup-"), ("Part Ⅳ ٣", "part-ⅳ-٣"), ("a_b‿c", "a_b‿c")],
)
def test_an_anchor_keeps_only_the_numerals_that_github_does(heading, anchor):
    assert slug(heading) == anchor
