"""`audit` on real repositories."""

import json
import shutil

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


def test_the_report_is_a_few_lines_for_a_commit_however_much_it_lost(world):
    paths = [world.remember(BRAM, f"0002-04-{day:02}", "snow") for day in range(1, 31)]
    world.commit()
    apply(world, dict.fromkeys(paths))
    world.git("commit", "-qam", "Tidy \x1b[2J up")
    commit = world.git("rev-parse", "HEAD")
    text = world.run("audit", code=1).stdout
    assert len(text.splitlines()) == 7 and "\x1b" not in text
    assert "memory-deleted in 30 files, still lost" in text and f"`lorelint restore {commit[:12]}`" in text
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


@pytest.mark.parametrize(
    "content", [b"\xff\x00\xfe", memory("Caf\xe9.").encode("latin-1"), b"", b"x" * 2**21]
)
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


def test_it_says_that_a_moved_world_hides_its_past(world, loss):
    world.git("mv", "world", "realm")
    world.write(SETTINGS, 'world = "realm"')
    moving = world.commit()
    assert lorelint.audit(world.root).moves == ((moving, "world", "realm"),)
    assert f"`lorelint audit {moving[:12]}~1`" in world.run("audit").stdout
    assert "moved `world` to `realm`" in world.run("audit", "--format", "json").stderr
    world.write(SETTINGS, "")
    assert summary(world, f"{moving}~1") == [(loss[1], "memory-deleted", True)]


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
