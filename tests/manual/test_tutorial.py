"""The tutorial, the engine guide and the README's picture show what lorelint really prints."""

import runpy
from xml.etree import ElementTree

import pytest

from transcripts import follow
from worlds import CHECKOUT, Scratch


@pytest.mark.slow
@pytest.mark.parametrize("page", ["install", "tutorial", "guides/engine", "guides/engine-commands"])
def test_a_page_can_be_followed_in_an_empty_folder(page, tmp_path):
    follow(f"docs/{page}.md", Scratch(tmp_path), anonymous=True)


def test_the_picture_shows_todays_report():
    script = runpy.run_path(str(CHECKOUT / "scripts/picture.py"))
    drawn = ElementTree.parse(script["PICTURE"]).iter("{http://www.w3.org/2000/svg}text")
    shown = "".join("".join(each.text or "" for each in drawn).split())
    assert shown == "".join(script["session"]().plain.split()), "Run scripts/picture.py."
