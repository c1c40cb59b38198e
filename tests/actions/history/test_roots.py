"""The gate follows a project whose folder is renamed or moved."""

import shutil
import unicodedata

import pytest

from gates import SETTINGS, apply
from lorelint import check_change
from worlds import ADA, BRAM, MEMORY, Scratch, memory, rules

SPARE = MEMORY.replace(ADA, BRAM)


def project(top, folder, settings=""):
    made = Scratch(top.root / folder).populate()
    made.write(SPARE, memory())
    if folder:
        made.write(SETTINGS, settings)
    return made


def move(top, old, new):
    moved = Scratch(top.root / new)
    moved.root.mkdir(parents=True, exist_ok=True)
    (top.root / old / "world").rename(moved.root / "world")
    (top.root / old / SETTINGS).unlink(missing_ok=True)
    if new:
        moved.write(SETTINGS, "")
    return moved


@pytest.fixture
def top(tmp_path):
    return Scratch(tmp_path / "top")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"), [("game", "lore"), ("", "game"), ("game", ""), ("game", "game/my lore"), ("a/b", "a")]
)
def test_a_move_alone_passes_and_a_deletion_beside_it_does_not(top, old, new):
    project(top, old).remember(BRAM, "0002-04-01", "old-fault", type="dream")
    base = top.commit()
    top.git("switch", "-qc", "topic")
    moved = move(top, old, new)
    assert check_change(moved.root, base="main").findings == moved.staged() == ()
    shutil.rmtree((moved.root / SPARE).parent)
    assert rules(check_change(moved.root, base="main").findings) == ["memory-deleted"] * 2
    assert rules(moved.staged()) == ["memory-deleted"] * 2
    found = check_change(moved.root, base=base, head=top.commit()).findings
    assert rules(found) == ["memory-deleted"] * 2
    for each in found:
        top.execute("sh", "-c", each.hint.split("`")[1])
    assert check_change(moved.root, staged=True).findings == moved.staged() == ()


def test_a_move_keeps_the_settings_that_judge_it(top):
    project(top, "game", 'branch = "canon"\n')
    top.commit()
    top.git("branch", "canon")
    draft = Scratch(top.root / "game").remember(BRAM, "0002-04-01", "rain")
    top.commit()
    top.git("mv", "game", "lore")
    moved = Scratch(top.root / "lore")
    apply(moved, {draft: None})
    assert moved.staged() == ()
    moved.write(SETTINGS, 'branch = "canon"\n[rules]\nmemory-deleted = "off"\n')
    assert rules(moved.staged()) == ["gate-loosened"]


def test_two_projects_that_move_at_once_keep_their_own_pasts_and_a_new_one_has_none(top):
    project(top, "a").remember(BRAM, "0002-04-01", "rain")
    project(top, "b").remember(BRAM, "0002-04-01", "hail")
    top.commit()
    first, second, new = move(top, "a", "y"), move(top, "b", "x"), project(top, "c")
    apply(second, {SPARE: None, "world/town/notes.txt": ""})
    assert first.staged() == new.staged() == ()
    assert rules(second.staged()) == ["memory-deleted"]


@pytest.mark.parametrize("old", ["", "game"])
def test_a_copy_is_a_new_project(top, old):
    project(top, old).remember(BRAM, "0002-04-01", "rain")
    top.commit()
    assert project(top, "sequel").staged() == ()


def test_a_range_from_before_the_move(top):
    game = project(top, "game")
    base = top.commit()
    apply(game, {SPARE: None})
    head = top.commit()
    moved = move(top, "game", "lore")
    assert rules(check_change(moved.root, base=base, head=head).findings) == ["memory-deleted"]


def test_a_root_whose_name_the_disk_gives_decomposed(top):
    game = project(top, "café")
    top.commit()
    game.edit(SPARE, "dry", "wet")
    top.git("add", "-A")
    root = game.root.rename(top.root / unicodedata.normalize("NFD", "café"))
    for options in ({"staged": True}, {"base": "main"}):
        assert rules(check_change(root, **options).findings) == ["memory-rewritten"]


def test_a_check_at_the_old_place_says_where_the_project_went(top):
    project(top, "")
    top.commit()
    move(top, "", "my game")
    [found] = top.staged()
    assert found.severity == "error" and "`-C 'my game'`" in found.hint
    assert "has moved" in found.message and "deleted" not in found.message
    shutil.rmtree(top.root / "my game")
    assert not any("has moved" in each.message for each in top.staged())
