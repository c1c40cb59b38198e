"""Real commits through real pre-commit, with the hooks installed from this project's git URL."""

import pytest

from gates import apply, copy_of_checkout
from worlds import ADA, BODY, BRAM, MEMORY, NPCS, SOUL, Scratch, memory, soul

pytestmark = pytest.mark.slow

WET = memory(BODY.replace("stayed dry", "filled up"))
SPARE = MEMORY.replace(ADA, BRAM)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_of_checkout(tmp_path_factory.mktemp("hooks") / "lorelint")


@pytest.fixture
def hooked(world, source, monkeypatch):
    """Gives a function that installs hooks in `world`, whose files are published."""
    home = {"PRE_COMMIT_HOME": str(source.root.parent / "home")}
    execute = Scratch.execute
    monkeypatch.setattr(
        Scratch,
        "execute",
        lambda *command, env=None, **rest: execute(*command, env=home | (env or {}), **rest),
    )

    def install(*hooks, is_published=True):
        listed = "".join(f"      - id: {hook}\n" for hook in hooks or ["lorelint"])
        pinned = f"  - repo: {source.root.as_uri()}\n    rev: {source.git('rev-parse', 'HEAD')}\n"
        world.write(".pre-commit-config.yaml", f"repos:\n{pinned}    hooks:\n{listed}")
        world.write(SPARE, memory())
        world.commit() if is_published else world.git("init", "-q", "-b", "main")
        world.execute("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")
        return world

    return install


def commit(scratch, *arguments, code=0):
    done = scratch.execute("git", "commit", "-m", "Change", *arguments, code=code)
    return done.stdout + done.stderr


def test_the_first_commit_is_checked(hooked):
    world = hooked(is_published=False)
    world.write(SPARE, memory(type="dream"))
    world.git("add", "-A")
    assert "error[invalid-field]" in commit(world, code=1)
    world.write(SPARE, memory())
    assert "Passed" in commit(world, "-a")


def test_a_commit_that_only_deletes_is_refused_until_it_is_amended(hooked):
    world = hooked()
    world.git("rm", "-q", SPARE)
    assert "error[memory-deleted]" in commit(world, code=1)
    world.run("amend", SPARE, "--reason", "It was a test file")
    assert "git add world/amendments.jsonl" in commit(world, code=1)
    world.git("add", "world/amendments.jsonl")
    assert "Passed" in commit(world)


def test_many_files_are_judged_in_one_call(hooked):
    world = hooked()
    for number in range(600):
        world.remember(BRAM, "0002-04-01", f"{'long-' * 40}{number}")
    world.write(MEMORY, WET)
    world.git("add", "-A")
    assert commit(world, code=1).count("error[memory-rewritten]") == 1


def test_what_is_not_staged_neither_helps_nor_harms(hooked):
    world = hooked()
    cause = world.remember(BRAM, "0002-04-01", "rain")
    world.write(MEMORY, WET)
    world.git("add", world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, "suspicious", cause.split("/")[-1])))
    refusal = commit(world, code=1)
    assert "dangling-event-ref" in refusal
    assert "memory-rewritten" not in refusal
    world.git("add", cause)
    commit(world)
    assert world.read(MEMORY) == WET
    assert "memory-rewritten" in commit(world, "-a", code=1)


def test_all_files_is_the_whole_world_and_a_range_is_its_commits(hooked):
    world = hooked()
    world.git("switch", "-qc", "topic")
    apply(world, {SPARE: None})
    commit(world, "-a", "--no-verify")
    world.git("switch", "-q", "main")
    ranged = world.execute("pre-commit", "run", "--from-ref", "main", "--to-ref", "topic", code=1)
    assert "memory-deleted" in ranged.stdout
    world.execute("pre-commit", "run", "--all-files")
    world.edit(SOUL, "41", "many")
    commit(world, "-a", "--no-verify")
    assert "invalid-field" in world.execute("pre-commit", "run", "--all-files", code=1).stdout


def test_pushes(hooked, tmp_path):
    world = hooked()

    def push(*arguments, code=0):
        return world.execute("git", "push", "origin", *arguments, code=code).stdout

    world.git("init", "-q", "--bare", tmp_path / "origin")
    world.git("remote", "add", "origin", tmp_path / "origin")
    assert "Passed" in push("main")
    world.git("switch", "-qc", "topic")
    draft = world.remember(ADA, "0002-04-01", "rain")
    world.commit()
    push("topic")
    world.edit(draft, "mattered", "did not")
    world.commit()
    assert "Passed" in push("topic")
    push("topic:main")
    assert "memory-deleted" in push("--force", "main", code=1)
    world.write(MEMORY, WET)
    commit(world, "-a", "--no-verify")
    assert "memory-rewritten" in push("topic", code=1)


@pytest.fixture
def pushed(hooked, tmp_path):
    world = hooked()
    world.git("init", "-q", "--bare", "-b", "main", tmp_path / "origin")
    world.git("remote", "add", "origin", tmp_path / "origin")
    world.git("push", "origin", "main")
    return world


def test_pushing_every_branch_judges_main_though_another_comes_first(pushed):
    pushed.git("switch", "-qc", "art")
    pushed.git("push", "origin", "art")
    pushed.remember(ADA, "0002-04-01", "rain")
    pushed.commit()
    pushed.git("switch", "-q", "main")
    apply(pushed, {SPARE: None})
    commit(pushed, "-a", "--no-verify")
    refusal = pushed.git("push", "--all", "origin", code=1)
    assert "memory-deleted" in refusal
    assert "your branch `main`" in refusal
    pushed.git("revert", "--no-edit", "HEAD")
    assert "Passed" in pushed.git("push", "--all", "origin")


def test_a_forced_push_over_commits_that_were_never_fetched(pushed, tmp_path):
    pushed.git("clone", "-q", tmp_path / "origin", tmp_path / "other")
    other = Scratch(tmp_path / "other")
    other.remember(ADA, "0002-04-01", "rain")
    other.commit()
    other.git("push")
    pushed.edit(SOUL, "41", "42")
    pushed.commit()
    assert "that this clone lacks" in pushed.git("push", "-f", "origin", "main", code=1)
    pushed.git("pull", "--rebase", "origin", "main")
    assert "Passed" in pushed.git("push", "-f", "origin", "main")


def test_a_forced_push_of_a_new_history_over_commits_that_were_never_fetched(pushed, tmp_path):
    pushed.git("clone", "-q", tmp_path / "origin", tmp_path / "other")
    other = Scratch(tmp_path / "other")
    other.commit()
    other.git("push")
    pushed.git("checkout", "-q", "--orphan", "fresh")
    pushed.git("rm", "-qf", SPARE)
    commit(pushed, "--no-verify")
    assert "that this clone lacks" in pushed.git("push", "-f", "origin", "fresh:main", code=1)


def test_the_fixing_hook_stops_a_commit_for_each_thing_that_it_writes(hooked):
    world = hooked("lorelint-fix", "lorelint")
    path = world.remember(ADA, "0002-04-01", "rain", type="Interaction")
    world.git("add", "-A")
    assert "files were modified" in commit(world, code=1)
    assert "type: interaction" in world.read(path)
    commit(world, "-a")
    # pre-commit does not notice a new file, so the hook has to fail by itself.
    world.remember(ADA, "0002-04-02", "hail", witnesses=f"[{BRAM}]")
    world.git("add", "-A")
    refusal = commit(world, code=1)
    assert "files were modified" not in refusal
    assert f"git add {NPCS}/{BRAM}/memories" in refusal
    assert "It is written, but not staged" in commit(world, code=1)
    world.git("add", f"{NPCS}/{BRAM}/memories")
    assert commit(world).count("Passed") == 2


def test_neither_hook_is_stopped_by_an_old_fault(hooked, world):
    world.write(MEMORY, memory(type="dream"))
    hooked("lorelint-fix", "lorelint").edit(SOUL, "41", "42")
    assert commit(world, "-a").count("Passed") == 2
