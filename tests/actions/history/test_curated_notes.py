"""`max_loss`, and files that move between the folders of a guarded collection."""

import json
import random

import pytest

import lorelint
from gates import SETTINGS, errors
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.engine.gating.judging import history_findings
from lorelint.engine.project import Project
from worlds import Scratch

FACTS = [
    "The mill opens on Monday at dawn",
    "Ann owes us nine sacks of flour",
    "Never cross the ford after rain",
    "Our ferry costs two coins each way",
    "Bees swarm early in warm years",
    "Keep the cellar key under its stone",
]
NOTES = '[[collections]]\nfiles = "notes/**/*"\nfront_matter = "optional"\nmax_loss = 0.33\n'
DAYS = '[[collections]]\nfiles = "days/**/*.md"\nfront_matter = "optional"\nappend_only = true\n'
DAYS += 'grows = ["body"]\n'
LISTS = '[[collections]]\nfiles = "*.json"\nrecords = "[]"\nmax_loss = 0.33\n'
ALL = NOTES + DAYS + LISTS
NOTE = "notes/a.md"


def listed(facts):
    return "".join(f"- {fact}\n" for fact in facts)


def window(numbers, **fields):
    return json.dumps([{"n": n, "lesson": "Be kind", **fields} for n in numbers], indent=1)


def lines(numbers):
    return "".join(json.dumps({"n": n, "lesson": "Be kind"}) + "\n" for n in numbers)


def change(folder, old, new):
    states = []
    for name, files in (("old", old), ("new", new)):
        for path, text in ({SETTINGS: ALL} | files).items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / name / path).write_text(text, encoding="utf-8")
        states.append(Project(folder / name).state())
    return Change(*states, None)


def rules(folder, old, new):
    return [finding.rule for finding in history_findings(change(folder, old, new))]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_large"),
    [
        (NOTE, listed(FACTS), listed(FACTS[1:]), False),
        (NOTE, listed(FACTS), listed(FACTS[:3]), True),
        (NOTE, listed(FACTS), listed(reversed(FACTS)).upper(), False),
        (NOTE, listed(FACTS), ". ".join(FACTS), False),
        (NOTE, ". ".join(FACTS), listed(FACTS), False),
        (NOTE, listed(FACTS[:2]), listed(FACTS[:1]), False),
        (NOTE, listed(FACTS), f"<!--\n{listed(FACTS)}-->\n", True),
        (NOTE, listed(FACTS), f"%%\n\n{listed(FACTS)}\n%%\n", True),
        (NOTE, f"<!--\n{listed(FACTS)}-->\n", listed(FACTS), False),
        (NOTE, f"Hens.\n\n<!--\n{listed(FACTS)}-->\n", "Hens.\n", True),
        (NOTE, listed(FACTS), listed(f"{fact} <!-- {'seen ' * 9}-->" for fact in FACTS), False),
        (NOTE, "---\ntitle: Farm\n---\nHens.\n", "---\ntitle: Farm\n---\n", True),
        (NOTE, "```\n" + "\n".join(FACTS) + "\n```\n", "```\n" + "\n".join(FACTS[:3]) + "\n```\n", True),
        (NOTE, "|a|\n|-|\n|" + "|\n|".join(FACTS) + "|\n", "|a|\n|-|\n|" + "|\n|".join(FACTS[:3]), True),
        (NOTE, "水車小屋は月曜日の夜明けに開く。\n", "水車小屋は火曜日の夜明けに開く。\n", False),
        (NOTE, "水車小屋は月曜日の夜明けに開く。\n\n雨\n", "雨\n", True),
        ("notes/a.txt", "\n".join(FACTS), "\n".join(FACTS[:3]), True),
        ("notes/a.json", '{"turn": 1, "mood": "glad"}', '{"turn": 2, "mood": "sad"}', False),
        ("notes/a.json", json.dumps({"facts": FACTS}), '{"facts": []}', True),
        ("notes/a.jsonl", lines(range(9)), lines(range(1, 10)), False),
        ("notes/a.jsonl", lines(range(9)), lines([9]), True),
        ("a.json", window(range(20)), window(range(2, 22)), False),
        ("a.json", window(range(20)), window(range(20, 40)), True),
        ("a.json", window(range(20)), window(range(20), by="Ann"), False),
        ("a.json", window(range(20)), window(range(20))[:-1], False),
    ],
)
def test_what_is_a_large_loss(tmp_path, path, old, new, is_large):
    assert rules(tmp_path, {path: old}, {path: new}) == ["large-loss"] * is_large


@pytest.mark.parametrize(("home", "is_large"), [("notes/b.md", False), ("days/b.md", False), ("b.md", True)])
def test_text_may_move_only_to_a_guarded_file(tmp_path, home, is_large):
    assert rules(tmp_path, {NOTE: listed(FACTS)}, {home: listed(FACTS)}) == ["large-loss"] * is_large


@pytest.mark.parametrize(
    ("settings", "is_looser"),
    [
        (NOTES.replace("0.33", "0.2"), False),
        (NOTES.replace("0.33", "0.5"), True),
        (NOTES.replace("max_loss = 0.33", "append_only = false").replace("**/*", "*.md"), True),
        ('exclude = ["notes"]\n' + NOTES, True),
        ('[rules]\nlarge-loss = "warning"\n' + NOTES, True),
    ],
)
def test_a_looser_limit_needs_an_amendment(tmp_path, settings, is_looser):
    old = {SETTINGS: NOTES, NOTE: "Hens.\n"}
    assert rules(tmp_path, old, old | {SETTINGS: settings}) == ["gate-loosened"] * is_looser


@pytest.mark.parametrize("settings", [LISTS.replace("[]", "x[]"), LISTS + 'id = "lesson"\n'])
def test_counting_other_records_needs_an_amendment(tmp_path, settings):
    old = {SETTINGS: LISTS, "a.json": window(range(9))}
    assert rules(tmp_path, old, old | {SETTINGS: settings}) == ["gate-loosened"]


@pytest.mark.parametrize(("settings", "is_looser"), [("", True), (NOTES.replace("notes/", ""), False)])
def test_an_empty_collection_keeps_its_limit(tmp_path, settings, is_looser):
    assert (
        rules(tmp_path, {SETTINGS: NOTES + DAYS}, {SETTINGS: DAYS + settings})
        == ["gate-loosened"] * is_looser
    )


@pytest.mark.slow
@pytest.mark.parametrize("left", [None, ""])
def test_a_file_comes_back_without_what_was_moved(notes, left):
    commit(notes, {NOTE: "# Farm\n\n" + listed(FACTS)})
    restore(notes, commit(notes, {NOTE: left, "notes/b.md": "# Farm\n\n" + listed(FACTS[:2])}))
    assert notes.read(NOTE) == "# Farm\n\n" + listed(FACTS[2:])


@pytest.mark.slow
def test_a_wipe_into_a_comment_is_audited_until_it_is_undone(notes):
    commit(notes, {NOTE: listed(FACTS)})
    wipe = commit(notes, {NOTE: f"<!--\n{listed(FACTS)}-->\n"})
    lorelint.restore(notes.root, wipe)
    assert not lorelint.audit(notes.root).passed()
    commit(notes, {NOTE: listed(FACTS)})
    assert lorelint.audit(notes.root).passed()


@pytest.mark.parametrize(("folder", "rule"), [("notes", "large-loss"), ("days", "record-rewritten")])
def test_an_excluded_folder_is_no_archive(tmp_path, folder, rule):
    settings = {SETTINGS: f'exclude = ["{folder}/old"]\n{ALL}'}
    old = settings | {f"{folder}/a.md": "Hens.\n"}
    assert rules(tmp_path, old, settings | {f"{folder}/old/a.md": "Hens.\n"}) == [rule]


def test_a_default_limit_spares_what_is_mutable(tmp_path):
    free = DAYS.replace("days", "free").replace("grows", "mutable")
    old = {SETTINGS: DAYS + free, "days/a.md": listed(FACTS), "free/a.md": listed(FACTS)}
    comparison = Comparison(change(tmp_path, old, old | {"days/a.md": "", "free/a.md": ""}))
    assert comparison.large_losses() == []
    assert [file.old.path for file in comparison.large_losses(0.33)] == ["days/a.md"]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"days/old/a.md": "Fed the hens.\nIt hailed.\n"}, []),
        ({"days/old/a.md": "Fed the hens.\n", "days/a.md": "Rain.\n"}, []),
        ({"days/old/a.md": "Fed the goats.\n"}, ["days/old/a.md"]),
        ({"days/old/b.md": "Fed the hens.\n"}, ["days/a.md"]),
        ({"notes/a.md": "Fed the hens.\n"}, ["days/a.md"]),
    ],
)
def test_a_moved_file_is_judged_against_its_old_self(tmp_path, new, expected):
    findings = history_findings(change(tmp_path, {"days/a.md": "Fed the hens.\n"}, new))
    assert [finding.path for finding in findings] == expected


def commit(scratch, files):
    for path, text in files.items():
        if text is None:
            (scratch.root / path).unlink()
        else:
            scratch.write(path, text)
    return scratch.commit()


@pytest.fixture
def notes(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write(SETTINGS, ALL)
    return scratch


def restore(scratch, loss):
    assert not lorelint.audit(scratch.root).passed()
    lorelint.restore(scratch.root, loss)
    assert lorelint.restore(scratch.root, loss) == lorelint.Outcome()
    scratch.commit()
    assert lorelint.audit(scratch.root).passed()


@pytest.mark.slow
def test_a_wipe_comes_back_but_not_what_was_moved_or_corrected(notes):
    header = "---\ntitle: Farm\n---\n"
    corrected = FACTS[5].replace("stone", "pot")
    commit(notes, {NOTE: header + listed(FACTS)})
    wipe = commit(notes, {NOTE: listed([corrected]), "notes/b.md": listed(FACTS[1:2])})
    [file] = lorelint.audit(notes.root).commits[0].files
    assert file.lost.words == file.missing.words == 26
    [highlight] = lorelint.diff(notes.root, base=wipe + "^").highlights
    assert (highlight.before, highlight.after) == (FACTS[0], "26 of its 40 words")
    restore(notes, wipe)
    assert notes.read(NOTE) == header + listed([FACTS[0], *FACTS[2:5], corrected])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.json", window(range(9)), window([9]), window(range(10))),
        ("notes/a.jsonl", lines(range(9)), lines([9]), lines(range(10))),
        (NOTE, listed(FACTS), None, listed(FACTS)),
        ("notes/a.txt", listed(FACTS), "- Hail\n", listed([*FACTS, "Hail"])),
    ],
)
def test_records_and_files_come_back(notes, path, old, new, expected):
    commit(notes, {path: old})
    restore(notes, commit(notes, {path: new}))
    assert notes.read(path) == expected


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_restore_brings_back_every_word_and_drops_none(notes, seed):
    chance = random.Random(seed)
    shapes = ["- {}\n", "\n{}\n\n", "\n## {}\n\n", "\n```\n{}\n```\n\n"]
    blocks = [chance.choice(shapes).format(f"a{n} b{n} c{n} d{n}") for n in range(30)]
    commit(notes, {NOTE: "".join(blocks[:20])})
    wipe = commit(notes, {NOTE: "".join(chance.sample(blocks[:20], 5) + blocks[20:25])})
    commit(notes, {NOTE: notes.read(NOTE) + "".join(blocks[25:])})
    restore(notes, wipe)
    assert [notes.read(NOTE).count(f"a{n} ") for n in range(30)] == [1] * 30


@pytest.mark.slow
def test_an_amendment_covers_only_its_own_pruning(notes):
    commit(notes, {NOTE: listed(FACTS)})
    notes.write(NOTE, listed(FACTS[:3]))
    lorelint.amend(notes.root, [NOTE], "Out of date")
    assert errors(notes.staged()) == []
    notes.write(NOTE, listed(FACTS[:1]))
    assert len(errors(notes.staged())) == 1


@pytest.mark.slow
def test_a_merge_may_not_drop_much_of_what_a_side_added(notes):
    commit(notes, {NOTE: listed(FACTS[:2])})
    notes.git("switch", "-qc", "laptop")
    commit(notes, {NOTE: listed(FACTS)})
    notes.git("switch", "-q", "main")
    commit(notes, {NOTE: listed([*FACTS[:2], "It hailed"])})
    notes.git("merge", "-q", "--no-edit", "-s", "ours", "laptop")
    restore(notes, "HEAD")
    assert notes.read(NOTE) == listed([*FACTS, "It hailed"])


@pytest.mark.slow
def test_restore_follows_an_archived_file_but_not_a_stranger_of_its_name(notes):
    commit(notes, {"days/a.md": listed(FACTS), "days/x/index.md": "Fed the hens.\n"})
    loss = commit(notes, {"days/a.md": None, "days/x/index.md": None})
    commit(notes, {"days/old/a.md": listed(FACTS[1:]), "days/y/index.md": "Rain.\n"})
    lorelint.restore(notes.root, loss)
    assert notes.read("days/old/a.md") == listed(FACTS) and not (notes.root / "days/a.md").exists()
    assert notes.read("days/x/index.md") == "Fed the hens.\n" and notes.read("days/y/index.md") == "Rain.\n"
