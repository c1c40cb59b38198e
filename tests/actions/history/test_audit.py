"""`audit` on real repositories."""

import json
import shutil
from itertools import pairwise

import pytest

import lorelint
from gates import LEDGER, SETTINGS, apply, lesson
from worlds import ADA, BRAM, MEMORY, NPCS, SOUL, Scratch, memory, soul


def summary(scratch, *arguments, root="."):
    commits = lorelint.audit(scratch.root / root, *arguments).commits
    return [(each.commit, f.rule, is_lost) for each in commits for f, is_lost in each.findings]


@pytest.fixture
def loss(world):
    """Bram's memory, and the commit that deleted it."""
    path = world.remember(BRAM, "0002-04-01", "snow")
    world.commit()
    apply(world, {path: None})
    return path, world.commit()


def test_the_report_names_every_file_and_quotes_a_few(world):
    paths = [world.remember(BRAM, f"0002-04-{day:02}", "snow") for day in range(1, 31)]
    world.commit()
    apply(world, dict.fromkeys(paths))
    world.git("commit", "-qam", "Tidy \x1b[2J up")
    commit = world.git("rev-parse", "HEAD")
    text = world.run("audit", code=1).stdout
    assert text.count("memory-deleted") == 3 and "\x1b" not in text
    assert all(f"  {path}: deleted, with " in text for path in paths)
    assert f"`lorelint restore {commit[:12]}`" in text
    report = json.loads(world.run("audit", "--format", "json", code=1).stdout)
    assert report["examined"] == 2 and [each["path"] for each in report["commits"][0]["findings"]] == paths


@pytest.mark.parametrize("way", ["revert", "another name", "renamed later", "NPC renamed later"])
def test_what_has_come_back_is_not_still_lost(world, loss, way):
    path, commit = loss
    assert summary(world) == [(commit, "memory-deleted", True)]
    if way == "another name":
        world.write(path, memory("I took its place.", date="0002-04-01"))
        world.commit()
        assert summary(world) == [(commit, "memory-deleted", True)]
    if way == "revert":
        world.git("revert", "--no-edit", commit)
    else:
        lorelint.restore(world.root, commit)
        world.commit()
    if "renamed" in way:
        lorelint.rename(world.root, *((BRAM, "bram-stone") if "NPC" in way else (path, "first-snow")))
        world.commit()
    assert summary(world) == [(commit, "memory-deleted", False)]


def test_what_came_back_and_was_then_removed_on_purpose_is_not_still_lost(world, loss):
    path, commit = loss
    world.git("revert", "--no-edit", commit)
    apply(world, {path: None})
    lorelint.amend(world.root, [path], "It names a real person.")
    world.commit()
    assert lorelint.audit(world.root).passed()


def test_a_memory_with_the_same_words_does_not_stand_for_a_lost_one(world):
    first, _ = (world.remember(BRAM, "0002-04-01", slug, "I said nothing.") for slug in ("a", "b"))
    world.commit()
    apply(world, {first: None})
    world.remember(BRAM, "0002-04-02", "c", "I said nothing.")
    assert [(world.commit(), "memory-deleted", True)] == summary(world)


def test_each_field_is_lost_by_itself(world):
    world.commit()
    world.write(MEMORY, memory(type="observation", emotional_valence="neutral"))
    world.commit()
    world.write(MEMORY, memory(type="observation"))
    world.commit()
    found = lorelint.audit(world.root).commits[0].findings
    assert {each.field: is_lost for each, is_lost in found} == {"type": True, "emotional_valence": False}


def test_entries_that_only_changed_places_are_not_lost(world):
    world.write(LEDGER, lesson(1) + lesson(2))
    world.commit()
    world.write(LEDGER, lesson(2) + lesson(1))
    assert [(world.commit(), "ledger-rewritten", False)] == summary(world)


def test_a_merge_answers_for_its_branch(world):
    path = world.remember(BRAM, "0002-04-01", "snow")
    world.commit()
    world.git("switch", "-qc", "topic")
    draft = world.remember(BRAM, "0002-04-02", "draft")
    world.commit()
    apply(world, {path: None, draft: None})
    world.commit()
    world.git("switch", "-q", "main")
    world.git("merge", "--no-ff", "--no-edit", "topic")
    [commit] = lorelint.audit(world.root).commits
    assert commit.commit == world.git("rev-parse", "HEAD")
    assert [each.finding.path for each in commit.findings] == [path]


@pytest.mark.slow
def test_ranges_and_progress(world, loss):
    world.commit()
    seen = []
    assert lorelint.audit(world.root, progress=lambda *counts: seen.append(counts)).examined == 3
    assert seen == [(1, 3), (2, 3), (3, 3)]
    assert summary(world, "HEAD~2") == summary(world, "HEAD~1..") == []
    assert summary(world, "HEAD~2..HEAD") == [(loss[1], "memory-deleted", True)]
    for bad in ("nowhere", "HEAD~1...HEAD", "--all", ""):
        with pytest.raises(lorelint.LoreError):
            lorelint.audit(world.root, bad)


def test_no_commit_a_root_commit_and_commits_from_before_the_world(world, tmp_path):
    world.git("init", "-qb", "main")
    assert lorelint.audit(world.root) == lorelint.Audit(0, ())
    world.write("README.md", "A game.\n")
    world.git("add", "README.md")
    world.git("commit", "-qm", "Start")
    root = world.git("rev-parse", "HEAD")
    world.commit()
    assert lorelint.audit(world.root) == lorelint.Audit(2, ())
    assert lorelint.restore(world.root, root).paths == ()


@pytest.mark.slow
def test_a_project_that_moved(tmp_path):
    repository, game = Scratch(tmp_path), Scratch(tmp_path / "old").populate()
    game.write(SETTINGS, "")
    path = game.remember(BRAM, "0002-04-01", "snow", type="gossip")
    repository.commit()
    apply(game, {path: None})
    first = repository.commit()
    shutil.move(game.root, tmp_path / "new")
    game = Scratch(tmp_path / "new")
    game.write(SOUL, game.read(SOUL).replace("warm", "cold"))
    second = repository.commit()
    assert summary(game) == [(first, "memory-deleted", True), (second, "core-changed", True)]
    assert lorelint.restore(game.root, first).paths == (path,)
    assert game.staged() == ()


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_with_less_than_all(world, loss, tmp_path, option):
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("clone", "-q", option, world.root.as_uri(), tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    if option == "--depth=1":
        assert "git fetch --unshallow" in clone.run("audit").stdout
        assert "git fetch --unshallow" in clone.run("restore", "HEAD", code=2).stderr
    else:
        assert summary(clone) == [(loss[1], "memory-deleted", True)]
        assert lorelint.restore(clone.root, "HEAD").paths == (loss[0],)


@pytest.mark.parametrize("content", [b"\xff\x00\xfe", memory("Caf\xe9.").encode("latin-1"), b"x" * 2**21])
def test_an_unreadable_old_file(world, content):
    path = world.write(f"{NPCS}/{ADA}/memories/0002-04-01_odd.md", content)
    world.commit()
    apply(world, {path: None})
    commit = world.commit()
    assert summary(world) == [(commit, "memory-deleted", True)]
    lorelint.restore(world.root, commit)
    assert world.files()[path] == content and world.staged() == ()
    world.commit()
    assert summary(world) == [(commit, "memory-deleted", False)]


def test_a_memory_after_death_is_listed_but_loses_nothing(world):
    world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, "suspicious", alive="false"))
    world.commit()
    world.remember(BRAM, "0003-01-01", "late")
    assert [(world.commit(), "memory-after-death", False)] == summary(world)


def test_the_users_git_settings_change_nothing(world, loss):
    settings = {
        "log.showRoot": "true",
        "diff.renames": "copies",
        "color.ui": "always",
        "log.decorate": "full",
    }
    for pair in (settings | {"i18n.logOutputEncoding": "UTF-16", "log.diffMerges": "cc"}).items():
        world.git("config", *pair)
    assert summary(world) == [(loss[1], "memory-deleted", True)]


@pytest.mark.parametrize(
    ("old", "new"), [(f"{NPCS}/{BRAM}", f"{NPCS}/bram-stone"), ("world/town", "world/hearth")]
)
def test_a_folder_that_was_renamed_by_hand_is_not_brought_back_as_a_double(world, old, new):
    path = world.remember(BRAM, "0002-04-01", "snow", type="gossip")
    world.remember(BRAM, "0002-04-02", "thaw")
    world.commit()
    apply(world, {path: None})
    loss = world.commit()
    world.git("mv", old, new)
    renaming = world.commit()
    assert {(commit, is_lost) for commit, _, is_lost in summary(world)} == {(loss, True), (renaming, False)}
    assert lorelint.restore(world.root, renaming).paths == ()
    assert lorelint.restore(world.root, loss).paths == (path.replace(old, new),)
    assert world.staged() == ()


def test_it_says_how_to_look_inside_a_merged_branch(world):
    world.commit()
    world.git("switch", "-qc", "side")
    path = world.remember(BRAM, "0002-04-01", "snow")
    world.commit()
    apply(world, {path: None})
    loss = world.commit()
    world.git("switch", "-q", "-")
    world.git("merge", "-q", "--no-ff", "--no-edit", "side")
    assert "`lorelint audit M~1..M^2`" in world.run("audit").stdout
    assert summary(world, "HEAD~1..HEAD^2") == [(loss, "memory-deleted", True)]


def test_it_gives_no_assurance_where_nothing_is_guarded(tmp_path):
    scratch = Scratch(tmp_path)
    apply(scratch, {SETTINGS: '[[collections]]\nfiles = "*.json"', "a.json": "{}"})
    scratch.commit()
    assert "append_only = true" in scratch.run("audit", code=2).stderr


def test_what_a_broken_file_lost_is_shown_whole_and_not_promised(tmp_path):
    scratch, broken = Scratch(tmp_path), '[{"a": "mill"}, {"a": "ford"}, {"a": "weir"}'
    scratch.write(SETTINGS, '[[collections]]\nfiles = "*.json"\nrecords = "[]"\nappend_only = true')
    for text in (broken, '[{"a": "ford"}]'):
        scratch.write("a.json", text)
        commit = scratch.commit()
    assert "Only overwriting" in scratch.run("audit", code=1).stdout
    assert [each.before for each in lorelint.restore(tmp_path, commit).events] == [broken]


def test_an_npc_who_was_renamed_and_then_rewritten_is_known_by_their_memories(world):
    for day, words in enumerate(("I saw snow.", "I saw the thaw."), 1):
        world.write(f"{NPCS}/{BRAM}/memories/0002-04-0{day}_a.md", memory(words, date=f"0002-04-0{day}"))
    world.commit()
    world.git("mv", f"{NPCS}/{BRAM}", f"{NPCS}/bram-stone")
    renaming = world.commit()
    world.write(f"{NPCS}/bram-stone/soul.md", soul("bram-stone", "bold"))
    world.commit()
    outcome = lorelint.restore(world.root, renaming)
    assert outcome.paths == () and "suspicious" in [each.before for each in outcome.events]


# Sizes

LOGS = '[[collections]]\nfiles = "*.jsonl"\nappend_only = true\n'
NOTES = '[[collections]]\nfiles = "notes/*.md"\nfront_matter = "optional"\nappend_only = true\n'


def entries(*names):
    return "".join(json.dumps({"n": name}) + "\n" for name in names)


def committed(scratch, files):
    apply(scratch, files)
    return scratch.commit()


@pytest.fixture
def logs(tmp_path):
    scratch = Scratch(tmp_path)
    committed(scratch, {SETTINGS: LOGS + NOTES, "log.jsonl": entries(1, 2, 3)})
    return scratch


@pytest.mark.parametrize("setting", ["", 'id = "n"\n'])
def test_the_largest_loss_comes_first_and_is_not_shown_as_a_move(logs, setting):
    old = {"log.jsonl": entries(*range(60)), "a.jsonl": entries(70, 80), "notes/a.md": "Fed the goat. " * 99}
    committed(logs, {SETTINGS: LOGS + setting + NOTES} | old)
    new = {"log.jsonl": entries(1, 0, *range(2, 9)), "a.jsonl": None}
    committed(logs, new | {"notes/a.md": old["notes/a.md"].replace("goat", "hen", 1)})
    lines = logs.run("audit", "HEAD~1..", code=1).stdout.splitlines()
    assert lines[1].startswith("  log.jsonl: lost 51 entries") and " is gone" in lines[2]
    assert lines[3] == "  a.jsonl: deleted, with 2 entries; still lost"
    assert lines[5] == "  notes/a.md: lost 1 word; still lost"


def test_it_tells_how_much_is_still_missing(logs):
    committed(logs, {"log.jsonl": entries(1)})
    committed(logs, {"log.jsonl": entries(1, 2)})
    assert "lost 2 entries; partly still lost" in logs.run("audit", code=1).stdout
    [file] = json.loads(logs.run("audit", "--format", "json", code=1).stdout)["commits"][0]["files"]
    assert (file["path"], file["lost"]["entries"], file["missing"]["entries"]) == ("log.jsonl", 2, 1)


def test_deleting_an_empty_file_is_no_loss(world):
    lists = '[[collections]]\nfiles = "*.json"\nrecords = "[]"\nappend_only = true\n'
    paths = ["a.jsonl", "a.json", "notes/a.md", f"{NPCS}/{ADA}/memories/0002-04-01_odd.md"]
    committed(world, {SETTINGS: LOGS + NOTES + lists, "notes/b.md": "\n"} | dict.fromkeys(paths, ""))
    apply(world, dict.fromkeys([*paths, "notes/b.md"]))
    assert world.staged() == ()
    world.commit()
    assert summary(world) == []


# Moved folders


@pytest.mark.slow
@pytest.mark.parametrize("places", [["realm"], ["game/lore", "realm"], ["realm", "world"]])
def test_it_follows_a_moved_world(world, loss, places):
    path, commit = loss
    world.edit(MEMORY, "type: interaction", "type: observation")
    lorelint.amend(world.root, [MEMORY], "It was only seen.")
    amended = world.commit()
    for old, new in pairwise(["world", *places]):
        shutil.move(world.root / old, world.root / new)
        shutil.rmtree(world.root / old.partition("/")[0], ignore_errors=True)
        world.write(SETTINGS, f'world = "{new}"')
        assert not lorelint.audit(world.root).passed()
        world.commit()
    audit = lorelint.audit(world.root)
    path_today = path.replace("world", places[-1], 1)
    assert [audited.commit for audited in audit.commits] == [commit, amended] and not audit.moves
    assert summary(world, commit) == [(commit, "memory-deleted", True)]
    assert lorelint.restore(world.root, commit).paths == (path_today,)
    world.commit()
    assert lorelint.audit(world.root).passed()


@pytest.mark.parametrize(("old", "new"), [("days/*.jsonl", "log/days/*.jsonl"), ("a.jsonl", "b.jsonl")])
def test_it_follows_a_moved_collection(tmp_path, old, new):
    scratch = Scratch(tmp_path)
    committed(scratch, {old.replace("*", "a"): entries(1, 2)})
    loss = committed(scratch, {old.replace("*", "a"): entries(1)})
    moved = {old.replace("*", "a"): None, new.replace("*", "a"): entries(1)}
    committed(scratch, moved | {SETTINGS: LOGS.replace("*.jsonl", new)})
    assert summary(scratch) == [(loss, "record-rewritten", True)]
    lorelint.amend(scratch.root, [], "Junk.", commit=loss)
    assert lorelint.audit(scratch.root).passed()


def test_drafts_that_were_published_by_a_move_were_free_to_change(logs):
    committed(logs, {"drafts/a.md": "First try.\n"})
    committed(logs, {"drafts/a.md": "Second try.\n"})
    moving = committed(logs, {"drafts/a.md": None, "notes/a.md": "Second try.\n"})
    audit = lorelint.audit(logs.root)
    assert not audit.commits and audit.moves == ((moving, "drafts", "notes"),)


# Accepted losses


@pytest.mark.slow
def test_accepting_a_commit_accepts_no_other(logs):
    first = committed(logs, {"log.jsonl": entries(1, 2)})
    second = committed(logs, {"log.jsonl": entries(1)})
    logs.run("amend", "--commit", second[:8], "--reason", "It was junk.")
    assert logs.staged() == ()
    logs.commit()
    audit = lorelint.audit(logs.root)
    assert [commit.commit for commit in audit.commits if commit.findings[0].is_open] == [first]
    assert "It was junk." in audit.commits[1].files[0].worst.message
    assert lorelint.audit(logs.root, f"{first}..{second}").passed()
    lorelint.amend(logs.root, [], "It was junk.", commit=first)
    assert lorelint.audit(logs.root).passed()


def test_an_acceptance_excuses_no_new_loss(logs):
    loss = committed(logs, {"log.jsonl": None})
    committed(logs, {"log.jsonl": entries(4)})
    lorelint.amend(logs.root, [], "It was junk.", commit=loss)
    apply(logs, {"log.jsonl": None})
    assert [(finding.rule, finding.severity) for finding in logs.staged()] == [("record-rewritten", "error")]
    logs.commit()
    assert not lorelint.audit(logs.root).passed()


@pytest.mark.slow
def test_paths_accept_a_part_of_a_commit(logs):
    start = committed(logs, {"notes/a.md": "Fed the goat.\n"})
    loss = committed(logs, {"log.jsonl": None, "notes/a.md": None})
    lorelint.amend(logs.root, ["notes"], "It was junk.", commit=loss)
    [commit] = lorelint.audit(logs.root).commits
    assert [past.finding.path for past in commit.findings if past.is_open] == ["log.jsonl"]
    for paths, revision in ((["notes"], loss), (["log.jsonl", "slip.jsonl"], loss), ([], start)):
        with pytest.raises(lorelint.Refused, match="nothing to accept"):
            lorelint.amend(logs.root, paths, "Again.", commit=revision)
    assert "--commit" in logs.run("amend", "--reason", "Why not.", code=2).stderr


@pytest.mark.parametrize("reverts", [1, 2])
def test_a_revert_is_covered_by_the_amendment_that_follows_it(logs, reverts):
    old_loss = committed(logs, {"log.jsonl": entries(1, 2)})
    additions = [committed(logs, {"log.jsonl": entries(1, 2, *more)}) for more in ([4], [4, 5])]
    logs.git("switch", "-qc", "undo")
    logs.git("revert", "--no-edit", *additions[::-1][:reverts])
    lorelint.amend(logs.root, ["log.jsonl"], "They were wrong.")
    logs.commit()
    assert {finding.severity for finding in lorelint.check_change(logs.root, base="main").findings} == {
        "note"
    }
    audit = lorelint.audit(logs.root)
    assert len(audit.commits) == 1 + reverts
    assert [commit.commit for commit in audit.commits if commit.findings[0].is_open] == [old_loss]


@pytest.mark.slow
def test_an_amended_commit_can_be_reverted(logs):
    apply(logs, {"log.jsonl": entries(1, 2, 4)})
    lorelint.amend(logs.root, ["log.jsonl"], "It was four.")
    logs.commit()
    logs.git("switch", "-qc", "undo")
    logs.git("revert", "--no-edit", "HEAD")
    assert not lorelint.audit(logs.root).passed()
    lorelint.amend(logs.root, ["."], "It was three after all.")
    logs.commit()
    assert lorelint.audit(logs.root).passed()


# Merges


def dropping_merge(scratch, onto, other):
    """Let two new branches each add an entry, and merge them so that only `onto` keeps its own."""
    start = scratch.git("rev-parse", "HEAD")
    for branch in (other, onto):
        scratch.git("switch", "-qC", branch, start)
        committed(scratch, {"log.jsonl": entries(1, 2, 3, branch)})
    scratch.git("merge", "-q", "--no-edit", "-s", "ours", other)
    return scratch.git("rev-parse", "HEAD")


def merged_into_main(scratch, branch):
    scratch.git("switch", "-q", "main")
    scratch.git("merge", "-q", "--no-ff", "--no-edit", branch)
    return scratch.git("rev-parse", "HEAD")


@pytest.mark.slow
@pytest.mark.parametrize("branch", ["main", "topic"])
def test_a_merge_that_dropped_an_addition_is_reported_where_it_reached_the_main_line(logs, branch):
    merge = dropping_merge(logs, branch, "laptop")
    arrival = merged_into_main(logs, branch)
    [commit] = lorelint.audit(logs.root).commits
    [(finding, still_lost)] = commit.findings
    assert commit.commit == arrival and still_lost and commit.files[0].lost.entries == 1
    assert merge[:12] in finding.message and "laptop" in finding.message
    lorelint.amend(logs.root, [], "It was junk.", commit=merge)
    assert lorelint.audit(logs.root).passed()


def test_what_the_main_line_lost_through_a_side_merge_counts_once(logs):
    dropping_merge(logs, "topic", "main")
    arrival = merged_into_main(logs, "topic")
    assert summary(logs) == [(arrival, "record-rewritten", True)]


def test_a_drop_that_its_branch_made_good_is_not_reported(logs):
    dropping_merge(logs, "topic", "laptop")
    committed(logs, {"log.jsonl": entries(1, 2, 3, "laptop", "topic")})
    merged_into_main(logs, "topic")
    assert summary(logs) == []


@pytest.mark.slow
def test_a_drop_is_covered_by_the_amendment_that_follows_it(logs):
    logs.git("switch", "-qc", "topic")
    dropping_merge(logs, "topic", "laptop")
    lorelint.amend(logs.root, ["log.jsonl"], "It was junk.")
    logs.commit()
    assert len(summary(logs)) == 1 and lorelint.audit(logs.root).passed()


def test_a_drop_is_found_in_a_folder_that_has_moved_since(logs):
    merge = dropping_merge(logs, "main", "laptop")
    moved = {"log.jsonl": None, "old/log.jsonl": logs.read("log.jsonl")}
    committed(logs, moved | {SETTINGS: LOGS.replace("*", "old/log")})
    assert summary(logs) == [(merge, "record-rewritten", True)]


# `diff` reads the past as `audit` does


@pytest.mark.parametrize("old_settings", [None, "not toml", NOTES, LOGS.replace("append_only = true", "")])
def test_diff_reads_an_old_commit_with_todays_settings(tmp_path, old_settings):
    scratch = Scratch(tmp_path)
    if old_settings:
        scratch.write(SETTINGS, old_settings)
    start = committed(scratch, {"log.jsonl": entries(1, 2)})
    loss = committed(scratch, {"log.jsonl": entries(1)})
    scratch.write(SETTINGS, LOGS)
    story = lorelint.diff(scratch.root, start, head=loss)
    assert [(told.kind, told.path) for told in story.highlights] == [("deleted", "log.jsonl")]


def test_diff_reads_an_old_base_with_todays_settings_and_paths(tmp_path):
    scratch = Scratch(tmp_path)
    old = '[[collections]]\nfiles = "old/*.json"\n'
    start = committed(scratch, {SETTINGS: old, "old/a.json": '[{"id": 1}, {"id": 2}]', "old/b.json": "[]"})
    scratch.git("mv", "old", "new")
    committed(
        scratch, {SETTINGS: old.replace("old/", "new/") + 'records = "[]"\nid = "id"\nappend_only = true\n'}
    )
    scratch.write("new/a.json", '[{"id": 2}]')
    told = [(told.kind, told.path) for told in lorelint.diff(scratch.root, start).highlights]
    assert [pair for pair in told if pair[0] != "setting"] == [("deleted", "new/a.json")]


def test_diff_tells_the_loss_in_a_collection_that_todays_settings_lack(tmp_path):
    scratch = Scratch(tmp_path)
    notes = '[[collections]]\nfiles = "*.yaml"\n'
    start = committed(scratch, {SETTINGS: LOGS + notes, "log.jsonl": entries(1, 2), "a.yaml": "n: 1\n"})
    committed(scratch, {SETTINGS: notes, "log.jsonl": entries(1)})
    told = [(told.kind, told.path) for told in lorelint.diff(scratch.root, start).highlights]
    assert ("deleted", "log.jsonl") in told


@pytest.mark.slow
@pytest.mark.parametrize("is_accepted_later", [False, True])
def test_restore_leaves_out_what_came_back_and_was_then_amended(tmp_path, is_accepted_later):
    scratch = Scratch(tmp_path)
    committed(scratch, {SETTINGS: LOGS, "log.jsonl": entries(1, 2, 3)})
    loss = committed(scratch, {"log.jsonl": entries(1)})
    committed(scratch, {"log.jsonl": entries(1, 2)})
    scratch.write("log.jsonl", entries(1))
    if is_accepted_later:
        lorelint.amend(scratch.root, reason="It named a real person.", commit=scratch.commit())
    else:
        lorelint.amend(scratch.root, ["log.jsonl"], "It named a real person.")
    scratch.commit()
    lorelint.restore(scratch.root, loss)
    assert scratch.read("log.jsonl") == entries(1, 3)
    lorelint.restore(scratch.root, loss, ["log.jsonl"])
    assert scratch.read("log.jsonl") == entries(1, 2, 3)
