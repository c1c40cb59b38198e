"""A fault stays old when a check for it is turned on, and when its file is renamed."""

import pytest

from gates import apply, change, in_memory
from lorelint import check_change, rename
from lorelint.engine.gating.judging import judge
from worlds import Scratch

PLAIN = '[[collections]]\nfiles = "**/*.md"\nfront_matter = "optional"\n'
NOTES = PLAIN + "links = true\n"
SETTINGS = "lorelint.toml"
OLD = "The plan for the mill, as we agreed it. See [the map](gone.md).\n"
SWEARING = '[[house_rules]]\nname = "polite"\non = "notes"\nforbid_words = ["mill"]\nmessage = "Mind it."\n'


def blamed(before, edits):
    after = {path: text for path, text in (before | edits).items() if text is not None}
    findings = judge(in_memory(before, after, set(edits))).findings
    return [(finding.path, finding.rule) for finding in findings]


@pytest.fixture
def notes(tmp_path):
    return Scratch(tmp_path / "notes")


TURNED_ON = {
    "a collection": ("", NOTES),
    "a wider pattern": (NOTES.replace("**/", "docs/"), NOTES),
    "links": (PLAIN, NOTES),
    "what was excluded": ('exclude = ["old.md"]\n' + NOTES, NOTES),
    "a rule": (NOTES + '[rules]\nbroken-link = "off"\n', NOTES),
    "a house rule": (PLAIN + 'name = "notes"\n', PLAIN + 'name = "notes"\n' + SWEARING),
}


@pytest.mark.parametrize(("old", "new"), TURNED_ON.values(), ids=TURNED_ON)
def test_turning_a_check_on_is_blamed_only_for_new_faults(old, new):
    before = {SETTINGS: old, "old.md": OLD, "docs/a.md": "Hello.\n"}
    assert blamed(before, {SETTINGS: new}) == []
    assert [path for path, _ in blamed(before, {SETTINGS: new, "new.md": OLD})] == ["new.md"]
    assert [path for path, _ in blamed(before, {SETTINGS: new, "old.md": OLD + OLD})] == ["old.md"]


def test_adopting_is_blamed_for_a_link_that_it_breaks():
    before = {"a.md": "[b](b.md)\n", "b.md": "Hello.\n"}
    assert blamed(before, {SETTINGS: NOTES, "b.md": None}) == [("a.md", "broken-link")]


def test_a_stricter_schema_is_blamed_for_the_values_that_it_breaks():
    settings = '[[collections]]\nfiles = "*.yaml"\nschema = "s.json"\n'
    before = {SETTINGS: settings, "s.json": '{"properties": {"n": {}}}', "a.yaml": "n: 5\n"}
    assert blamed(before, {"s.json": '{"properties": {"n": {"maximum": 3}}}'}) == [
        ("a.yaml", "invalid-field")
    ]


def test_faults_from_before_an_unpublished_adoption_stay_old(notes):
    notes.write("old.md", OLD)
    published = notes.commit()
    notes.git("update-ref", "refs/remotes/origin/main", published)
    assert change(notes, {"unpushed.md": OLD}, {SETTINGS: NOTES}) == ()
    assert check_change(notes.root, base=published, head=notes.commit()).findings == ()
    assert [finding.path for finding in change(notes, {"later.md": OLD}, {})] == ["later.md"]


MOVES = {
    "as it is": {"old.md": None, "notes/new.md": OLD},
    "with an edit": {"old.md": None, "new.md": OLD + "And more.\n"},
    "with its dead link rebased": {"old.md": None, "notes/new.md": OLD.replace("gone", "../gone")},
    "with the pattern": {"old.md": None, "new/old.md": OLD, SETTINGS: NOTES.replace("**/", "new/")},
}


@pytest.mark.parametrize("edits", MOVES.values(), ids=MOVES)
def test_a_moved_file_keeps_its_old_faults(edits):
    assert blamed({SETTINGS: NOTES, "old.md": OLD}, edits) == []


NO_MOVES = {
    "a copy": {"new.md": OLD},
    "a second heir": {"old.md": None, "moved.md": OLD, "new.md": OLD + "Again.\n"},
    "another text": {"old.md": None, "new.md": "Nothing alike here, but [a link](gone.md).\n"},
    "one more fault": {"old.md": None, "new.md": OLD + "[x](lost.md)\n"},
}


@pytest.mark.parametrize("edits", NO_MOVES.values(), ids=NO_MOVES)
def test_a_new_fault_does_not_pass_for_a_moved_one(edits):
    assert blamed({SETTINGS: NOTES, "old.md": OLD}, edits) == [("new.md", "broken-link")]


def test_a_move_is_blamed_for_the_links_that_it_breaks():
    text = OLD + "[b](b.md)\n"
    before = {SETTINGS: NOTES, "old.md": text, "b.md": "Hello.\n"}
    assert blamed(before, {"old.md": None, "a/new.md": text}) == [("a/new.md", "broken-link")]


def test_a_repeated_id_stays_old_when_the_order_of_its_files_changes():
    settings = '[[collections]]\nfiles = "*.yaml"\nid = "id"\n'
    text = "id: 1\nname: rope\n"
    before = {SETTINGS: settings, "b.yaml": "id: 1\nname: axe\n", "c.yaml": text}
    assert blamed(before, {"c.yaml": None, "a.yaml": text}) == []
    assert len(blamed(before, {"c.yaml": None, "a.yaml": text, "d.yaml": "id: 1\n"})) == 1


def test_a_moved_file_of_lines_keeps_its_old_faults_and_answers_for_new_ones():
    text = '{"at": 1}\n{"at": 2}\n{"at": 3}\n{"at":\n'
    before = {SETTINGS: '[[collections]]\nfiles = "*.jsonl"\n', "a.jsonl": text}
    assert blamed(before, {"a.jsonl": None, "b.jsonl": text}) == []
    assert len(blamed(before, {"a.jsonl": None, "b.jsonl": text + "oops\n"})) == 1


def test_the_links_that_rename_respells_keep_their_old_faults(notes):
    apply(notes, {SETTINGS: NOTES, "plan.md": "[b](b.md#no) [[Nowhere]]\n", "b.md": "[p](plan.md#none)\n"})
    notes.commit()
    rename(notes.root, "plan.md", "scheme.md")
    assert "scheme.md#none" in notes.read("b.md")
    assert notes.staged() == ()
