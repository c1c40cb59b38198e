"""Two states compare to data, with no rule involved."""

import pytest

from gates import AMENDMENTS, LEDGER, amendment, in_memory, lesson
from lorelint.changes.comparison import Comparison
from lorelint.changes.losses import BodyChanged, RecordFate
from worlds import ADA, MEMORY, NPCS, SOUL, memory, soul

A, B, C = lesson(1), lesson(2), lesson(3)
BEFORE = {SOUL: soul(ADA), MEMORY: memory(weight=0.5), LEDGER: A + B}
OTHER = MEMORY.replace("flood", "fire")


@pytest.fixture(params=[True, False], ids=["touched paths known", "unknown"])
def compare(request):
    def after(files):
        state = {path: text for path, text in (BEFORE | files).items() if text is not None}
        return Comparison(in_memory(BEFORE, state, set(files) if request.param else None))

    return after


def test_nothing_happened(compare):
    found = compare({})
    assert (found.lost(), found.changed(), found.added()) == ([], [], [])


def test_lost_and_added_files(compare):
    newcomer = f"{NPCS}/dot/soul.md"
    found = compare({MEMORY: None, OTHER: memory("It burned."), newcomer: soul("dot")})
    assert [each.old.path for each in found.lost()] == [MEMORY]
    assert found.lost("soul") == found.changed() == []
    assert [file.path for file in found.added()] == [OTHER, newcomer]


def test_a_renamed_file_is_neither_lost_nor_added(compare):
    found = compare({MEMORY: None, OTHER: BEFORE[MEMORY], AMENDMENTS: amendment(MEMORY, to=OTHER)})
    assert [(each.old.path, each.new.path, each.losses) for each in found.changed()] == [(MEMORY, OTHER, [])]
    assert (found.lost(), [file.path for file in found.added()]) == ([], [AMENDMENTS])


def test_only_what_the_policy_guards_is_a_loss(compare):
    [file] = compare({MEMORY: memory("I forget.", weight=0.25, tags=["new"])}).changed()
    field, body = file.losses
    assert field.difference == (("weight",), 0.5, 0.25)
    assert body == BodyChanged(file.versions.old, file.versions.new)


@pytest.mark.parametrize(
    ("after", "fates"),
    [
        (A + B + C, []),
        (A, [RecordFate.GONE]),
        (A + C, [RecordFate.REPLACED]),
        (B + A, [RecordFate.MOVED]),
        (A + B.rstrip() + C, [RecordFate.JOINED]),
    ],
)
def test_what_became_of_an_entry(compare, after, fates):
    [file] = compare({LEDGER: after}).changed("ledger")
    assert [(loss.old.line, loss.fate) for loss in file.losses] == [(2, fate) for fate in fates]
