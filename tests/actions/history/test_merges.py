"""A change is judged against every merge base, and a merge keeps what each of its parents added."""

import pytest

from gates import AMENDMENTS, amendment, apply, diverged, errors, line, objections
from lorelint import LoreError, amend, check_change, rename
from worlds import ADA, BRAM, MEMORY, NPCS, Scratch, memory

SETTINGS = """
[[collections]]
files = "logs/*"
append_only = true

[[collections]]
files = "journal/*.md"
append_only = true
front_matter = "optional"
grows = ["body", "seen"]

[[collections]]
files = "items.json"
records = "[]"
id = "id"
append_only = true
"""
LOG = "logs/a.jsonl"
JOURNAL = "journal/a.md"
FIRST = line(at="first")
HENS = "- Fed the hens\n"


def items(*more):
    rows = [line(id=number, name=name).strip() for number, name in ((1, "axe"), *more)]
    return "[\n" + ",\n".join(rows) + "\n]\n"


def seen(names):
    return f"---\nseen: [{names}]\n---\n"


@pytest.fixture
def notes(tmp_path):
    scratch = Scratch(tmp_path / "notes")
    files = {"lorelint.toml": SETTINGS, LOG: FIRST, JOURNAL: HENS, "journal/b.md": seen("Ann")}
    apply(scratch, files | {"items.json": items()})
    return scratch


def merging(scratch, on_main, on_topic, into="main"):
    """Starts a merge that has taken nothing from the other branch."""
    diverged(scratch, on_main, on_topic)
    scratch.git("switch", "-q", into)
    scratch.git("merge", "-q", "--no-commit", "-s", "ours", "topic" if into == "main" else "main")


ADDITIONS = {
    "entry": (LOG, FIRST + line(at="main"), FIRST + line(at="topic")),
    "passage": (JOURNAL, HENS + "- Sold eggs\n", HENS + "- Mended the fence\n"),
    "item of a list": ("journal/b.md", seen("Ann, Bo"), seen("Ann, Cy")),
    "record": ("items.json", items((2, "rope")), items((3, "torch"))),
    "record with the same id": ("items.json", items((2, "rope")), items((2, "torch"))),
    "record with the same values": ("items.json", items((2, "rope")), items((3, "rope"))),
    "file of no format": ("logs/deed.pdf", b"%PDF\0one", b"%PDF\0two"),
    "file with the same name": ("journal/c.md", "It rained.\n", "We dug a well.\n"),
}


@pytest.mark.parametrize(("path", "ours", "theirs"), ADDITIONS.values(), ids=ADDITIONS)
def test_a_merge_may_not_drop_what_the_other_side_added(notes, path, ours, theirs):
    merging(notes, {path: ours}, {path: theirs})
    [finding] = notes.staged()
    assert (finding.rule, finding.path) == ("record-rewritten", path)
    assert notes.git("rev-parse", "--short=12", "topic") in finding.message


def test_a_merge_may_not_drop_what_its_own_side_added(notes):
    merging(notes, {LOG: FIRST + line(at="main")}, {LOG: FIRST + line(at="topic")}, into="topic")
    notes.git("checkout", "main", "--", LOG)
    assert objections(notes.staged()) == ["record-rewritten"]


def test_the_same_words_in_the_other_sides_file_do_not_stand_in(world):
    ours = f"{NPCS}/{BRAM}/memories/0002-04-01_rain.md"
    theirs = f"{NPCS}/{BRAM}/memories/0002-04-01_snow.md"
    text = memory("It fell all day.", date='"0002-04-01"')
    merging(world, {ours: text}, {theirs: text})
    [finding] = world.staged()
    assert (finding.rule, finding.path) == ("memory-deleted", theirs)
    assert "published" not in finding.message


SETTLED = {
    "entries in any order": (
        {LOG: FIRST + line(at="main")},
        {LOG: FIRST + line(at=1) + line(at=2)},
        {LOG: FIRST + line(at=2) + line(at="main") + line(at=1)},
    ),
    "one copy of what both added": (
        {LOG: FIRST + line(at=1) + line(at=2)},
        {LOG: FIRST + line(at=1)},
        {},
    ),
    "passages in turn": (
        {JOURNAL: HENS + "- Sold eggs\n"},
        {JOURNAL: HENS + "- Sold milk\n"},
        {JOURNAL: HENS + "- Sold milk\n- Sold eggs\n"},
    ),
    "another id": (
        {"items.json": items((2, "rope"))},
        {"items.json": items((2, "torch"))},
        {"items.json": items((2, "rope"), (3, "torch"))},
    ),
    "another name": (
        {"journal/c.md": "It rained.\n"},
        {"journal/c.md": "We dug a well.\n"},
        {"journal/d.md": "We dug a well.\n"},
    ),
    "what the other side deleted on purpose": (
        {JOURNAL: None, AMENDMENTS: amendment(JOURNAL)},
        {LOG: FIRST + line(at=1)},
        {LOG: FIRST + line(at=1)},
    ),
}


@pytest.mark.parametrize(("ours", "theirs", "result"), SETTLED.values(), ids=SETTLED)
def test_a_merge_that_keeps_both_sides_passes(notes, ours, theirs, result):
    merging(notes, ours, theirs)
    apply(notes, result)
    assert errors(notes.staged()) == []


@pytest.mark.slow
@pytest.mark.parametrize("into", ["main", "topic"])
@pytest.mark.parametrize("path", [LOG, JOURNAL])
def test_additions_may_follow_a_file_that_the_other_side_renamed(notes, into, path):
    published = notes.commit()
    addition = line(at="topic") if path == LOG else "- Sold eggs\n"
    diverged(notes, {}, {path: notes.read(path) + addition})
    notes.git("switch", "-q", "main")
    [moved] = [new for new in rename(notes.root, path, "moved").paths if "moved" in new]
    notes.commit()
    notes.git("switch", "-q", into)
    notes.git("merge", "-q", "--no-commit", "topic" if into == "main" else "main")
    assert notes.staged() == notes.staged(base=published) == ()
    notes.edit(moved, addition, "")
    assert objections(notes.staged()) == ["record-rewritten"]


def test_a_memory_may_follow_an_npc_whom_the_other_side_renamed(world):
    diverged(world, {}, {f"{NPCS}/{ADA}/memories/0002-04-01_rain.md": memory("Rain.", date='"0002-04-01"')})
    world.git("switch", "-q", "main")
    rename(world.root, ADA, "ada-stone")
    world.commit()
    world.git("-c", "merge.directoryRenames=true", "merge", "-q", "--no-commit", "topic")
    assert errors(world.staged()) == []
    apply(world, {f"{NPCS}/ada-stone/memories/0002-04-01_rain.md": None})
    assert objections(world.staged()) == ["memory-deleted"]


def test_each_side_of_a_merge_of_three_counts(notes):
    notes.commit()
    for branch in ("one", "two", "main"):
        notes.git("switch", "-qC", branch, "main")
        notes.write(f"journal/{branch}.md", f"Written on {branch}.\n")
        notes.commit()
    notes.git("merge", "-q", "--no-commit", "one", "two")
    assert notes.staged() == ()
    apply(notes, {"journal/two.md": None})
    assert [finding.path for finding in notes.staged()] == ["journal/two.md"]


def test_a_draft_that_one_side_deleted_may_stay_deleted(notes):
    published = notes.commit()
    notes.write(LOG, FIRST + line(at="draft"))
    merging(notes, {LOG: FIRST}, {"journal/c.md": "It rained.\n"})
    notes.git("checkout", "topic", "--", "journal/c.md")
    assert notes.staged(base=published) == ()


def test_a_merge_within_a_range_is_judged_until_the_loss_is_made_good(notes):
    merging(notes, {LOG: FIRST + line(at="main")}, {LOG: FIRST + line(at="topic")})
    base = notes.git("rev-parse", "HEAD")
    merge = notes.commit()
    notes.write(JOURNAL, HENS + "- Sold eggs\n")
    [finding] = check_change(notes.root, base=base, head=notes.commit()).findings
    assert merge[:12] in finding.message
    notes.write(LOG, FIRST + line(at="main") + line(at="topic"))
    assert notes.staged(base=base) == ()


def test_a_draft_that_a_merge_kept_may_go_afterwards(notes):
    merging(notes, {LOG: FIRST + line(at="main")}, {"journal/c.md": "It rained.\n"}, into="topic")
    notes.git("checkout", "main", "--", LOG)
    notes.commit()
    apply(notes, {"journal/c.md": None})
    assert notes.staged() == ()


@pytest.mark.slow
def test_a_deliberate_drop_can_be_amended(notes):
    merging(notes, {LOG: FIRST + line(at="main")}, {LOG: FIRST + line(at="topic")})
    base = notes.git("rev-parse", "HEAD")
    amend(notes.root, [LOG], "It was a test entry")
    assert [finding.severity for finding in notes.staged()] == ["note"]
    report = check_change(notes.root, base=base, head=notes.commit())
    assert [finding.severity for finding in report.findings] == ["note"]


@pytest.mark.slow
@pytest.mark.parametrize("holder", ["main", "topic"])
def test_each_merge_base_guards_its_files_and_owns_its_faults(world, holder):
    kept = f"{NPCS}/{ADA}/memories/0002-04-01_rain.md"
    files = {kept: memory("It rained.", date='"0002-04-01"', type="dream")}
    other = {"notes.txt": "Nothing."}
    diverged(world, *((files, other) if holder == "main" else (other, files)))
    before = world.git("rev-parse", "main")
    world.git("switch", "-q", "main")
    world.git("merge", "-q", "--no-edit", "topic")
    world.git("switch", "-q", "topic")
    world.git("merge", "-q", "--no-edit", before)
    assert len(world.git("merge-base", "--all", "main", "topic").split()) == 2
    assert world.staged() == ()
    apply(world, {kept: None})
    assert [finding.rule for finding in world.staged()] == ["memory-deleted"]
    assert [finding.rule for finding in world.staged(base="main")] == ["memory-deleted"]


@pytest.mark.parametrize("has_commit", [False, True])
def test_an_orphan_branch_is_refused_and_its_hint_leads_back(world, has_commit):
    world.commit()
    world.git("checkout", "-q", "--orphan", "fresh")
    apply(world, {MEMORY: None})
    if has_commit:
        world.commit()
    with pytest.raises(LoreError, match="no history in common") as refusal:
        world.staged()
    assert "gh-pages" in refusal.value.hint and "SKIP=lorelint" in refusal.value.hint
    world.git(*refusal.value.hint.split("`")[-2].split()[1:])
    assert objections(world.staged()) == ["memory-deleted"]


def test_a_file_that_a_merge_dropped_counts_as_checked(notes):
    merging(notes, {JOURNAL: HENS + "- Sold eggs\n"}, {"logs/b.jsonl": FIRST})
    assert "Checked 1 file: 1 error." in notes.run("check", "--staged", code=1).stdout


def test_an_orphan_branch_passes_where_the_permanent_one_guards_nothing(tmp_path):
    scratch = Scratch(tmp_path / "code")
    scratch.write("main.py", "")
    scratch.commit()
    scratch.git("checkout", "-q", "--orphan", "lore")
    assert scratch.populate().staged() == ()


@pytest.mark.slow
def test_a_merge_is_judged_by_a_collection_that_is_not_yet_published(tmp_path):
    notes = Scratch(tmp_path / "notes")
    apply(notes, {LOG: FIRST})
    notes.git("update-ref", "refs/remotes/origin/main", notes.commit())
    apply(notes, {"lorelint.toml": SETTINGS})
    merging(notes, {LOG: FIRST + line(at="main")}, {LOG: FIRST + line(at="topic")})
    assert objections(notes.staged()) == ["record-rewritten"]
    merge = notes.commit()
    assert objections(check_change(notes.root, base="origin/main", head=merge).findings) == [
        "record-rewritten"
    ]
    amend(notes.root, [LOG], "It was noise.")
    assert errors(notes.staged()) == []


def test_adopting_is_not_blamed_for_an_earlier_merge(tmp_path):
    notes = Scratch(tmp_path / "notes")
    apply(notes, {LOG: FIRST})
    notes.git("update-ref", "refs/remotes/origin/main", notes.commit())
    merging(notes, {LOG: FIRST + line(at="main")}, {LOG: FIRST + line(at="topic")})
    notes.commit()
    apply(notes, {"lorelint.toml": SETTINGS})
    assert errors(notes.staged()) == []
