"""The README and the guide to refusals print what they show."""

import re
import shutil

import pytest

from transcripts import follow
from worlds import CHECKOUT, Scratch


@pytest.mark.parametrize("page", ["README.md", "docs/guides/refused.md"])
def test_a_page_on_the_example_world(tmp_path, page):
    shutil.copytree(CHECKOUT / "world", tmp_path / "world")
    scratch = Scratch(tmp_path)
    scratch.remember("pim", "0012-03-09", "a-test")
    scratch.commit()
    follow(page, scratch)


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md"])
def test_links_outside_the_manual_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", (CHECKOUT / page).read_text(encoding="utf-8"))
    assert links
    assert [link for link in links if not (CHECKOUT / link).exists()] == []
