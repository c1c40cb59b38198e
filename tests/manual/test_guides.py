"""The README and the guide to refusals print what they show."""

import re
import shutil

import pytest

from transcripts import follow
from worlds import CHECKOUT, Scratch


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/guides/refused.md"])
def test_a_page_on_the_example_world(tmp_path, page):
    shutil.copytree(CHECKOUT / "world", tmp_path / "world")
    scratch = Scratch(tmp_path)
    scratch.commit()
    follow(page, scratch, anonymous=True)


@pytest.mark.slow
def test_the_guide_to_branches(tmp_path):
    shutil.copytree(CHECKOUT / "world", tmp_path / "world")
    scratch = Scratch(tmp_path)
    scratch.commit()
    follow("docs/guides/branches.md", scratch)
    merged = scratch.read("world/town/npcs/pim/soul.md")
    assert "_fire.md" in merged and "_theft.md" in merged


def test_no_page_gives_a_command_that_throws_work_away():
    pages = [CHECKOUT / "README.md", *(CHECKOUT / "docs").rglob("*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    commands = re.findall(
        r"(?:^\$ |^|`)(git (?:restore|checkout|clean|reset --hard) [^`\n]+)", text, re.MULTILINE
    )
    assert commands
    assert [command for command in commands if not command.endswith((".md", "…"))] == []


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md"])
def test_links_outside_the_manual_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", (CHECKOUT / page).read_text(encoding="utf-8"))
    assert links
    assert [link for link in links if not (CHECKOUT / link).exists()] == []
