"""The guide to asking prints what it shows: first of the example world, and then of a vault."""

import shutil

import pytest

import repositories
from transcripts import follow
from worlds import CHECKOUT, Scratch


@pytest.mark.slow
def test_the_guide_to_asking(tmp_path):
    page = (CHECKOUT / "docs/guides/asking.md").read_text(encoding="utf-8")
    of_a_world, of_a_vault = page.split("## Of a vault")
    (tmp_path / "world.md").write_text(of_a_world, encoding="utf-8")
    (tmp_path / "vault.md").write_text(of_a_vault, encoding="utf-8")

    shutil.copytree(CHECKOUT / "world", tmp_path / "game/world")
    follow(tmp_path / "world.md", Scratch(tmp_path / "game"))

    vault = Scratch(tmp_path / "vault")
    for path, content in repositories.vault().items():
        vault.write(path, content)
    follow(tmp_path / "vault.md", vault)
