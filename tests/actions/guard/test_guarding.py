"""What the guard refuses before a write, and what it reports after a command."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import lorelint
from gates import LEDGER, apply, diverged, lesson
from lorelint.actions.guard.aftermath import report_after
from lorelint.actions.guard.judging import refusal_of
from lorelint.actions.guard.notes import take_note
from worlds import ADA, MEMORY, Scratch, memory

pytestmark = pytest.mark.slow

SETTINGS = """
[[collections]]
files = ["MEMORY.md", "topics/*.md"]
front_matter = "optional"
max_loss = 0.33

[[collections]]
files = "days/**/*.md"
front_matter = "optional"
append_only = true
grows = ["body"]

[[collections]]
files = "decisions/*.md"
append_only = true
frozen_when = { status = ["accepted"] }
"""
DAY = "days/monday.md"
TODAY = "days/today.md"


def facts(name, stop=6, start=0):
    """List items of six words each, of which no two share a word."""
    lines = []
    for number in range(start, stop):
        lines.append("- " + " ".join(f"{name}{number}{letter}" for letter in "abcdef") + "\n")
    return "".join(lines)


@pytest.fixture
def notes(tmp_path):
    scratch = Scratch(tmp_path)
    apply(scratch, {"lorelint.toml": SETTINGS, "MEMORY.md": facts("m"), DAY: facts("d"), "main.py": ""})
    scratch.commit()
    return scratch


def refusal(scratch, path, text):
    return refusal_of(scratch.root, {path: None if text is None else text.encode()})


def after(scratch, command):
    take_note(scratch.root, "call")
    scratch.execute("sh", "-c", command)
    return report_after(scratch.root, "call", [])


def restore(scratch, report):
    outcome = lorelint.restore(scratch.root, re.search(r"lorelint restore (\w+)", report)[1])
    assert "not-restored" not in [event.kind for event in outcome.events]


def test_a_refusal_says_what_goes_and_what_to_do(notes):
    reason = refusal(notes, "MEMORY.md", facts("new", 1))
    assert all(part in reason for part in ("m0a m0b", "To add", "first", "lorelint amend MEMORY.md"))


def test_text_moves_by_being_added_elsewhere_first(notes):
    assert refusal(notes, "MEMORY.md", facts("m", 1))
    notes.write("topics/farm.md", facts("m", start=1))
    assert refusal(notes, "MEMORY.md", facts("m", 1)) is None


def test_small_cuts_add_up_against_what_is_published(notes):
    notes.write("MEMORY.md", facts("m", 4))
    assert refusal(notes, "MEMORY.md", facts("m", 3))


@pytest.mark.parametrize(("path", "name"), [("MEMORY.md", "m"), (DAY, "d")])
def test_an_earlier_loss_stops_neither_an_addition_nor_its_repair(notes, path, name):
    notes.write(path, facts(name, 2))
    assert refusal(notes, path, facts(name, 2) + facts("new", 1)) is None
    assert refusal(notes, path, facts(name, 3)) is None
    assert refusal(notes, path, facts(name, 1))


def test_a_draft_is_free_and_a_frozen_text_comes_back(notes):
    path = notes.write("decisions/1.md", "---\nstatus: draft\n---\n\n" + facts("x"))
    assert refusal(notes, path, None) is None
    notes.edit(path, "draft", "accepted")
    assert refusal(notes, path, None)
    restore(notes, after(notes, f"printf -- '---\\nstatus: accepted\\n---\\n\\nHail.\\n' > {path}"))
    assert facts("x") in notes.read(path)


def test_an_ignored_file_is_neither_guarded_nor_noted(notes):
    apply(
        notes, {".gitignore": "secret.md\n", "topics/secret.md": facts("s"), "key.txt": "k", TODAY: "Hail."}
    )
    assert refusal(notes, "topics/secret.md", "") is None
    take_note(notes.root, "call")
    ref = notes.git("for-each-ref", "--format=%(refname)", "refs/lorelint/")
    assert set(notes.git("diff", "--name-only", "HEAD", ref).split()) == {TODAY}


def test_the_deletion_of_uncommitted_settings_is_reported(tmp_path):
    scratch = Scratch(tmp_path)
    apply(scratch, {"MEMORY.md": facts("m"), DAY: facts("d")})
    scratch.commit()
    scratch.write("lorelint.toml", SETTINGS)
    report = after(scratch, "rm lorelint.toml")
    assert "lorelint.toml was deleted" in report
    scratch.execute("sh", "-c", re.search(r"`(git restore .*?)`", report)[1])
    assert scratch.read("lorelint.toml") == SETTINGS
    assert after(scratch, "git stash -u") is None


def test_a_loss_is_reported_though_the_command_also_ignores_the_file(notes):
    path = notes.write("topics/farm.md", facts("f"))
    report = after(notes, f"echo {path} > .gitignore && echo Hail. > {path}")
    assert f"stop git from ignoring {path}" in report
    notes.write(".gitignore", "")
    restore(notes, report)
    assert facts("f") in notes.read(path)
    assert after(notes, f"echo {path} > .gitignore") is None


@pytest.mark.parametrize("command", ["echo Hail. > MEMORY.md", "rm MEMORY.md"])
def test_a_loss_is_reported_in_a_file_that_git_assumes_unchanged(notes, command):
    notes.git("update-index", "--assume-unchanged", "MEMORY.md")
    notes.write("MEMORY.md", facts("m", 9))
    restore(notes, after(notes, command))
    assert facts("m", 9) in notes.read("MEMORY.md")
    assert notes.git("ls-files", "-v", "MEMORY.md").startswith("h ")


def test_looser_settings_give_way_until_they_are_amended(notes):
    looser = SETTINGS.replace("0.33", "0.9")
    assert "loosen" in refusal(notes, "lorelint.toml", looser)
    assert "loosened" in after(notes, "sed s/0.33/0.9/ lorelint.toml > new && mv new lorelint.toml")
    assert refusal(notes, "MEMORY.md", facts("m", 2))
    assert refusal(notes, "lorelint.toml", SETTINGS) is None
    notes.run("amend", "lorelint.toml", "--reason", "These notes are rewritten weekly")
    assert refusal(notes, "MEMORY.md", facts("m", 2)) is None


def test_worlds_and_ledgers_are_guarded(tmp_path):
    world = Scratch(tmp_path).populate()
    world.commit()
    lessons = "".join(map(lesson, range(6)))
    world.write(LEDGER, lessons)
    assert refusal(world, MEMORY, memory("Nothing happened."))
    assert refusal(world, LEDGER, lesson(6))
    assert refusal(world, LEDGER, lessons + lesson(6)) is None
    restore(world, after(world, f": > {LEDGER}"))
    assert world.read(LEDGER) == lessons


@pytest.mark.parametrize(
    ("command", "is_loss"),
    [
        ("git stash -u", False),
        ("git stash -u && git switch pruned", False),
        ("git add -A && git commit -m Save && git switch pruned", False),
        ("git switch -c work && git add -A && git commit -m Save && git switch main", False),
        ("git add -A && git commit -m Save && git switch -c older HEAD~", False),
        ("git add -A && git commit -m Save && git reset --hard HEAD~", True),
        ("git switch pruned && git clean -fd && git switch main", True),
        ("git pull --ff-only . pruned", False),
        ("git merge --no-ff --no-commit pruned", False),
        ("mkdir days/old && mv days/*.md days/old", False),
        ("echo today.md > .gitignore", False),
        ("git clean -fd", True),
        (f"echo Hail > {TODAY} && git stash -u", True),
        ("echo Hail > MEMORY.md && git commit -am Wipe", True),
        (f"git switch pruned && echo Hail > {DAY}", True),
    ],
)
def test_what_git_puts_away_or_brings_is_no_loss(notes, command, is_loss):
    notes.git("switch", "-c", "pruned")
    notes.write("MEMORY.md", facts("m", 1))
    notes.commit()
    notes.git("switch", "main")
    notes.write(TODAY, facts("t"))
    assert bool(after(notes, command)) == is_loss


def test_a_pruning_that_comes_back_from_a_stash_is_no_loss(notes):
    notes.write("MEMORY.md", facts("m", 1))
    notes.git("stash")
    assert after(notes, "git stash pop") is None


def test_an_aborted_merge_is_no_loss_but_taking_one_side_is(notes):
    diverged(notes, {"MEMORY.md": facts("m") + facts("ours")}, {"MEMORY.md": facts("m") + facts("theirs")})
    assert "lorelint restore" not in (after(notes, "git merge main || true") or "")
    assert after(notes, "git merge --abort") is None
    notes.git("merge", "main", code=1)
    restore(notes, after(notes, "git checkout HEAD~ -- MEMORY.md"))
    assert facts("ours") in notes.read("MEMORY.md")


@pytest.mark.parametrize(("pull", "undo"), [("--rebase", "rebase"), ("--no-rebase", "merge")])
def test_a_pull_that_stops_at_a_conflict_is_no_loss(notes, pull, undo):
    notes.git("branch", "laptop")
    for branch in ("laptop", "main"):
        notes.git("switch", branch)
        notes.write(DAY, facts("d") + facts(branch))
        notes.commit()
    assert after(notes, f"! git pull {pull} . laptop") is None
    notes.write(TODAY, facts("t"))
    report = after(notes, f"git {undo} --abort && git clean -fd")
    assert TODAY in report and DAY not in report


def test_uncommitted_words_that_ride_through_a_pull_are_no_loss(notes):
    diverged(notes, {"MEMORY.md": facts("m", start=4)}, {})
    notes.write("MEMORY.md", facts("m") + facts("new", 1))
    assert after(notes, "git pull --rebase --autostash . main") is None
    assert notes.read("MEMORY.md") == facts("m", start=4) + facts("new", 1)


def test_lorelints_own_commands_lose_nothing(tmp_path):
    world = Scratch(tmp_path).populate()
    world.commit()
    world.remember(ADA, "0002-04-01", "saw-the-fair")
    take_note(world.root, "call")
    world.run("rename", ADA, "ada-miller")
    assert report_after(world.root, "call", []) is None


def test_an_amended_change_is_no_loss(notes):
    notes.write("MEMORY.md", facts("m", 9))
    take_note(notes.root, "call")
    notes.write("MEMORY.md", facts("m", 1))
    notes.run("amend", "MEMORY.md", "--reason", "These facts are out of date")
    assert report_after(notes.root, "call", []) is None


def test_words_come_back_though_the_settings_broke_too(notes):
    restore(notes, after(notes, "echo [[ > lorelint.toml; rm MEMORY.md"))
    assert notes.read("MEMORY.md") == facts("m")


@pytest.mark.parametrize("command", ["rm -r *", "git clean -fd", "rm lorelint.toml && : > MEMORY.md"])
@pytest.mark.parametrize("committed", [["main.py"], ["main.py", "lorelint.toml", "MEMORY.md"]])
def test_words_come_back_though_the_settings_went_too(tmp_path, command, committed):
    scratch = Scratch(tmp_path)
    files = {"main.py": "", "lorelint.toml": SETTINGS, "MEMORY.md": facts("m"), TODAY: facts("t")}
    apply(scratch, {path: files[path] for path in committed})
    scratch.commit()
    apply(scratch, files)
    restore(scratch, after(scratch, command))
    for path in ("lorelint.toml", "MEMORY.md", TODAY):
        assert (scratch.root / path).read_text() == files[path]


def test_a_project_below_the_top_comes_back_whole(tmp_path):
    scratch = Scratch(tmp_path)
    apply(scratch, {"notes/lorelint.toml": SETTINGS})
    scratch.commit()
    scratch.write("notes/MEMORY.md", facts("m"))
    event = {"tool_name": "Bash", "tool_input": {"command": "rm -r notes"}}
    lorelint.guard(scratch.root, event | {"hook_event_name": "PreToolUse"})
    scratch.execute("rm", "-r", "notes")
    restore(scratch, str(lorelint.guard(scratch.root, event | {"hook_event_name": "PostToolUse"}).reply))
    assert (scratch.root / "notes/MEMORY.md").read_text() == facts("m")
    assert (scratch.root / "notes/lorelint.toml").read_text() == SETTINGS


def test_a_doubt_about_an_unguarded_file_hides_no_loss_in_a_patch(notes):
    patch = "*** Begin Patch\n*** Update File: main.py\n@@\n-a\n+b\n*** Delete File: MEMORY.md\n*** End Patch"
    event = {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}}
    assert "MEMORY.md" in lorelint.guard(notes.root, event).refusal


def test_a_repository_without_a_commit_is_guarded(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.git("init")
    apply(scratch, {"bot/lorelint.toml": SETTINGS, f"bot/{TODAY}": facts("t")})
    project = Scratch(tmp_path / "bot")
    assert refusal(project, TODAY, "")
    restore(project, after(project, "rm -r days"))
    assert project.read(TODAY) == facts("t")


def test_only_new_errors_are_reported(notes):
    path = notes.write("decisions/1.md", "---\nstatus: [\n---\n")
    assert path in report_after(notes.root, "call", [path])
    notes.commit()
    assert report_after(notes.root, "call", [path]) is None


def test_errors_that_involve_other_notes_are_reported(notes):
    notes.write("lorelint.toml", '[[collections]]\nfiles = "cards/*.md"\nid = "id"\nlinks = true\n')
    apply(notes, {f"cards/{name}.md": f"---\nid: {name}\n---\n\nText.\n" for name in "ab"})
    notes.commit()
    path = notes.edit("cards/b.md", "Text.", "See [[a]].")
    assert report_after(notes.root, "call", [path]) is None
    notes.edit(path, "[[a]]", "[[nowhere]]")
    assert "nowhere" in report_after(notes.root, "call", [path])
    notes.write(path, notes.read("cards/a.md"))
    assert "duplicate-value" in report_after(notes.root, "call", [path])


def test_a_note_goes_after_a_week(notes, monkeypatch):
    for day in (1, 5, 9):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-03-0{day}T09:00:00Z")
        take_note(notes.root, str(day))
    assert len(notes.git("for-each-ref", "refs/lorelint/").splitlines()) == 2


@pytest.mark.parametrize("seed", range(6))
def test_restore_brings_back_every_lost_word_and_drops_no_new_one(notes, seed):
    chance = random.Random(seed)
    paths = ["MEMORY.md", DAY, TODAY, "topics/farm.md"]
    (notes.root / "topics").mkdir()
    for number, path in enumerate(paths):
        with (notes.root / path).open("a", newline="") as file:
            file.write(facts(f"old{number}x", chance.randint(6, 9)))
    if chance.random() < 0.5:
        notes.git("add", chance.choice(paths))
    index = (notes.root / ".git/index").read_bytes()
    expected = {word for path in paths for word in notes.read(path).split()}
    agents = [f"agent {number}" for number in range(chance.randint(1, 3))]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda key: take_note(notes.root, key), agents))
        for number, path in enumerate(chance.sample(paths, chance.randint(1, 4))):
            lines = notes.read(path).splitlines(keepends=True)
            lines = [lines[row] for row in sorted(chance.sample(range(len(lines)), chance.randint(0, 3)))]
            lines.insert(chance.randint(0, len(lines)), facts(f"new{number}x", chance.randint(0, 2)))
            text = "".join(lines)
            expected.update(text.split())
            apply(notes, {path: text or None})
        reports = list(pool.map(lambda key: report_after(notes.root, key, []), agents))
    for report in reports:
        restore(notes, report)
    restored = [word for path in paths for word in notes.read(path).split() if word != "-"]
    assert sorted(restored) == sorted(expected - {"-"})
    assert (notes.root / ".git/index").read_bytes() == index
