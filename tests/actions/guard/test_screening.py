"""Which projects an agent at a repository's top may touch."""

import pytest

from lorelint.actions.guard.screening import with_projects_below
from worlds import Scratch


@pytest.mark.parametrize(
    ("name", "text", "is_project"),
    [
        ("lorelint.toml", "", True),
        ("pyproject.toml", "[tool.lorelint]\n", True),
        ("pyproject.toml", '[tool."lorelint"]\n', True),
        ("pyproject.toml", '[project]\ndependencies = ["lorelint"]\n', False),
    ],
)
def test_a_project_in_a_subfolder_is_found_by_its_settings(tmp_path, name, text, is_project):
    repo = Scratch(tmp_path)
    repo.write(f"notes/{name}", text)
    repo.commit()
    assert (str(tmp_path / "notes") in with_projects_below([str(tmp_path)])) is is_project
