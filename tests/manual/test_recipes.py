"""The guide to collections and the recipes print what they show, each in a repository of its kind."""

import pytest

import repositories
from transcripts import follow
from worlds import Scratch


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("guides/collections.md", repositories.quests),
        ("recipes/vault.md", repositories.vault),
        ("recipes/decisions.md", repositories.proposals),
        ("recipes/database.md", repositories.database),
    ],
)
def test_a_page(tmp_path, page, files):
    scratch = Scratch(tmp_path)
    for path, content in files().items():
        scratch.write(path, content)
    follow(f"docs/{page}", scratch)


@pytest.mark.slow
def test_the_guide_to_an_agents_notes(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.commit()
    scratch.write("MEMORY.md", "- The mill opens on Monday at dawn.\n- Ann owes us nine sacks of flour.\n")
    follow("docs/guides/agent-memory.md", scratch)
