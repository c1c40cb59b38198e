"""Real merges, in clones that `init` has set up."""

import os
import random
import re
import shutil
from decimal import Decimal

import pytest
from ruamel.yaml import YAML

import lorelint
from systems import posix, symlink
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, SOUL, Scratch, environment, soul

pytestmark = pytest.mark.slow
SOURCE = "https://example.org/lorelint.git@v1"
SEEDS = int(os.environ.get("LORELINT_SEEDS", "6"))


def fork(repository, ours, theirs):
    """Commits one piece of work on `topic` and another on `main`, and gives the two commits."""
    base, tips = repository.commit(), []
    for branch, work in (("topic", theirs), ("main", ours)):
        repository.git("switch", "-qC", branch, base)
        work()
        tips.insert(0, repository.commit())
    return tips


def wounding(world, slug, drift):
    def work():
        world.remember(ADA, "0002-04-01", slug)
        lorelint.new_wound(world.root, ADA, slug, "trust", drift)

    return work


def two_wounds(world, repository=None):
    lorelint.init(world.root, SOURCE)
    return fork(repository or world, wounding(world, "fire", -0.1), wounding(world, "theft", -0.05))


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_two_writers_wounds_meet(world, command):
    world.commit()
    tips = two_wounds(world)
    world.git(command, "topic")
    assert "trust: {seed: 0.5, current: 0.35}" in world.read(SOUL)
    assert [lorelint.check_change(world.root, base=tip, exact=True).findings for tip in tips] == [(), ()]


def test_branches_that_have_merged_each_other_count_each_wound_once(world):
    world.commit()
    for branch, other, slug in zip(
        ("main", "topic"), two_wounds(world)[::-1], ("frost", "debt"), strict=True
    ):
        world.git("switch", "-q", branch)
        world.git("merge", other)
        wounding(world, slug, -0.05)()
        world.commit()
    assert len(world.git("merge-base", "--all", "main", "topic").split()) == 2
    world.git("merge", "main")
    assert "trust: {seed: 0.5, current: 0.25}" in world.read(SOUL)
    assert [world.read(SOUL).count(slug) for slug in ("_fire", "_theft", "_frost", "_debt")] == [1] * 4


def criss_cross(world, jobs):
    """Each branch merges the other, settles a conflict by taking a job, and adds a wound of one size."""

    def work(slug, job):
        wounding(world, slug, -0.1)()
        world.edit(SOUL, "cooper", job)

    tips = fork(world, lambda: work("fire", "smith"), lambda: work("theft", "cook"))
    for branch, other, slug, job in zip(("main", "topic"), tips[::-1], ("frost", "debt"), jobs, strict=True):
        world.git("switch", "-q", branch)
        world.git("merge", other, code=1)
        world.write(SOUL, re.sub(r"(?s)<{7}.*>{7} theirs", f'occupation: "{job}"', world.read(SOUL)))
        wounding(world, slug, -0.05)()
        world.commit()


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("line", [None, "lorelint merge %O %A %B %P"])
def test_wounds_count_once_after_the_two_bases_conflicted(world, line, style):
    world.commit()
    lorelint.init(world.root, SOURCE)
    world.git("config", "merge.conflictStyle", style)
    if line:
        world.git("config", "merge.lorelint.driver", line)
    criss_cross(world, ("smith", "smith"))
    world.git("merge", "main")
    assert "trust: {seed: 0.5, current: 0.2}" in world.read(SOUL)
    assert [world.read(SOUL).count(slug) for slug in ("_fire", "_theft", "_frost", "_debt")] == [1] * 4


def test_a_conflict_that_two_branches_settled_differently_is_one_again(world):
    world.commit()
    lorelint.init(world.root, SOURCE)
    criss_cross(world, ("smith", "cook"))
    world.git("merge", "main", code=1)
    assert '<<<<<<< ours\noccupation: "cook"\n=======\noccupation: "smith"\n>>>>>>> theirs' in world.read(
        SOUL
    )
    assert "trust: {seed: 0.5, current: 0.2}" in world.read(SOUL)


def test_marks_are_as_long_as_the_attributes_ask(world):
    world.write(".gitattributes", "*.md conflict-marker-size=12\n")
    world.commit()
    lorelint.init(world.root, SOURCE)
    fork(world, lambda: world.edit(SOUL, "cooper", "smith"), lambda: world.edit(SOUL, "cooper", "cook"))
    world.git("merge", "topic", code=1)
    marks = re.findall(r"(?m)^[<=>]+", world.read(SOUL))
    assert marks == ["<" * 12, "=" * 12, ">" * 12]
    assert "a merge left two versions" in lorelint.check(world.root).findings[0].message


def test_init_adds_the_marker_size_to_its_own_driver(world):
    world.commit()
    lorelint.init(world.root, SOURCE)
    line = world.git("config", "merge.lorelint.driver")
    world.git("config", "merge.lorelint.driver", line.replace(" --marker-size=%L", ""))
    lorelint.init(world.root, SOURCE)
    assert "%L" in line and world.git("config", "merge.lorelint.driver") == line


def test_amendments_on_both_sides_still_cover_the_merged_files(world):
    def amending(*edits):
        def work():
            for path, old, new in edits:
                world.edit(path, old, new)
            world.run("amend", *(path for path, _, _ in edits), "--reason", f"It should say {new}")

        return work

    def theirs():
        amending((f"{NPCS}/{BRAM}/soul.md", "suspicious", "bold"))()
        world.edit(MEMORY, "faded:", "tags: [flood]\nfaded:")
        wounding(world, "fire", -0.1)()

    world.commit()
    lorelint.init(world.root, SOURCE)
    tips = fork(world, amending((SOUL, "warm", "cold"), (MEMORY, "dry", "wet")), theirs)
    world.git("merge", "topic")
    assert [lorelint.check_change(world.root, base=tip, exact=True).passed() for tip in tips] == [True, True]


def test_a_revert_takes_back_one_wound_and_its_move(world):
    world.commit()
    _, theft = two_wounds(world)
    world.git("merge", "topic")
    world.git("revert", "--no-edit", theft)
    assert "trust: {seed: 0.5, current: 0.4}" in world.read(SOUL)
    assert "_theft" not in world.read(SOUL)


def test_a_windows_checkout_keeps_its_line_ends(world):
    world.commit()
    two_wounds(world)
    world.git("-c", "core.autocrlf=true", "merge", "topic")
    merged = world.files()[SOUL]
    assert b"current: 0.35}\r\n" in merged and merged.count(b"\n") == merged.count(b"\r\n")


def test_a_project_in_a_folder_whose_name_is_a_command(tmp_path):
    repository = Scratch(tmp_path)
    world = Scratch(tmp_path / "-C 'a' $(touch x) `touch y` %A").populate()
    (world.root / "world").rename(world.root / "my [world]")
    world.write("lorelint.toml", 'world = "my [world]"\n')
    path = SOUL.replace("world", "my [world]")
    repository.commit()
    lorelint.init(world.root, SOURCE)
    fork(repository, lambda: world.edit(path, "41", "43"), lambda: world.edit(path, "41", "42"))
    repository.git("merge", "topic")
    assert "age: 43" in world.read(path)
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("stand_in", [None, "exit 2", "exit 1", "kill -9 $$"])
@posix("git that runs from a link to it")
def test_without_a_working_lorelint_git_merges_as_ever(world, tmp_path, stand_in):
    world.commit()
    ours, _ = two_wounds(world)
    tools = Scratch(tmp_path / "bin")
    symlink(tools.root / "git", shutil.which("git", path=environment()["PATH"]))
    if stand_in:
        (tools.root / tools.write("lorelint", f"#!/bin/sh\n{stand_in}\n")).chmod(0o755)

    def outcome(**env):
        world.git("merge", "topic", code=1, env=env)
        lines = world.read(SOUL).splitlines()
        world.git("reset", "-q", "--hard", ours)
        return [line[:7] if line.startswith(("<<<<<<<", ">>>>>>>")) else line for line in lines]

    with_driver = outcome(PATH=str(tools.root))
    world.git("config", "--remove-section", "merge.lorelint")
    assert "<<<<<<<" in with_driver and with_driver == outcome()


def test_a_conflict_is_marked_once_and_in_the_clones_style(world):
    world.commit()
    lorelint.init(world.root, SOURCE)
    fork(world, lambda: world.edit(SOUL, "cooper", "smith"), lambda: world.edit(SOUL, "cooper", "cook"))
    world.git("config", "merge.conflictStyle", "diff3")
    world.git("merge", "topic", code=1)
    marked = '<<<<<<< ours\n{}"smith"\n||||||| base\n{}"cooper"\n=======\n{}"cook"\n>>>>>>> theirs\nhome'
    assert "age: 41\n" + marked.replace("{}", "occupation: ") in world.read(SOUL)


def test_a_file_that_is_not_text_stays_a_conflict(world):
    world.commit()
    lorelint.init(world.root, SOURCE)
    saved = soul(ADA, age=42).encode("utf-16")
    fork(world, lambda: world.write(SOUL, saved), lambda: world.edit(SOUL, "cooper", "cook"))
    world.git("merge", "topic", code=1)
    assert world.git("status", "--porcelain") == f"UU {SOUL}"
    assert world.files()[SOUL] == saved


def test_another_clone_gets_just_the_driver(world, tmp_path):
    world.commit()
    lorelint.init(world.root, SOURCE)
    world.commit()
    world.git("clone", "-q", ".", tmp_path / "clone")
    clone = Scratch(tmp_path / "clone")
    assert "field by field" in clone.run("init").stderr
    assert clone.git("status", "--porcelain") == ""
    assert clone.git("config", "merge.lorelint.driver") == world.git("config", "merge.lorelint.driver")
    clone.git("config", "merge.lorelint.driver", "mine")
    assert clone.run("init").stderr == "Everything is set up already.\n"
    assert clone.git("config", "merge.lorelint.driver") == "mine"


def test_earlier_attributes_are_kept_and_added_to(world):
    before = "*/memory/ledger/*.jsonl merge=union\nworld/amendments.jsonl merge=union\n"
    world.write(".gitattributes", before)
    world.commit()
    lorelint.init(world.root, SOURCE)
    assert world.read(".gitattributes").startswith(before)
    paths = (SOUL, MEMORY, "world/a/environment/town.md", "world/a/environment/memories/b.md", "world/c.md")
    ways = [world.git("check-attr", "merge", path).split()[-1] for path in paths]
    assert ways == ["lorelint"] * 4 + ["unspecified"]


def values(text):
    """Read without lorelint, and with dates left as text."""
    load = YAML(typ="base").load
    lived = text.partition("```lived\n")[2].partition("```")[0]
    return load(text.split("---\n")[1]) | (load(lived) or {})


def an_evening(world, dice, writer):
    """Some sound work, and the remarks that it left."""
    remarks = []
    for step in dice.sample(range(12), dice.randint(4, 9)):
        mark = f"{writer}{step}"
        if step < 4:
            # The same event, of which both writers may tell.
            slug, trait = ("storm", "trust") if step == 0 else (mark, dice.choice(["trust", "hope"]))
            world.remember(ADA, f"0002-04-0{step + 1}", slug, weight="0.8")
            add = lorelint.new_growth if step == 3 else lorelint.new_wound
            add(world.root, ADA, slug, trait, dice.choice([-0.1, -0.05, 0.05]) if step else -0.1)
        elif step == 4:
            lorelint.advance(world.root, steps=dice.randint(1, 12))
        elif step == 5:
            world.edit(SOUL, "age: 41", f"age: {dice.randint(42, 45)}")
        elif step == 6:
            world.edit(SOUL, {"ann": "cooper", "bo": "Quay Lane"}[writer], mark)
        elif step in (7, 8):
            world.edit(MEMORY, "tags: [", f"tags: [{dice.choice([mark, f'both{step}'])}, ")
        else:
            field = dice.choice(["name:", "alive:", "  hope:", "wounds:", "growth:", "current_state:"])
            remarks.append(f"# Remark {mark}.")
            world.edit(SOUL, f"\n{field}", f"\n{remarks[-1]}\n{field}")
    return remarks


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_clean_merge_keeps_both_sides_in_either_order_and_passes_the_gate(world, seed):
    dice, remarks = random.Random(seed), []
    slight = world.remember(BRAM, "0002-01-01", "rain", weight="0.1")
    world.edit(MEMORY, "faded:", "tags: [flood]\nfaded:")
    world.write(
        SOUL,
        world.read(SOUL).replace("{seed: 0.5, current: 0.5}", "\n    seed: 0.5\n    current: 0.5", seed % 3),
    )
    world.commit()
    lorelint.init(world.root, SOURCE)
    tips = fork(
        world, *(lambda who=who: remarks.extend(an_evening(world, dice, who)) for who in ("ann", "bo"))
    )
    paths = (SOUL, MEMORY, slight, f"{NPCS}/{CORA}/soul.md")
    sides = [[values(world.git("show", f"{tip}:{path}")) for path in paths] for tip in tips]
    results = []
    for ours, theirs in (tips, tips[::-1]):
        world.git("switch", "-q", "--detach", ours)
        assert "lorelint" not in world.execute("git", "merge", theirs).stderr
        results.append([values(world.read(path)) for path in paths])
        assert [world.read(SOUL).count(remark) for remark in remarks] == [1] * len(remarks)
        for tip in tips:
            report = lorelint.check_change(world.root, base=tip, exact=True)
            assert report.passed() and "drift-mismatch" not in [each.rule for each in report.findings]
    assert results[0] == results[1]
    (ada, flood, rain, cora), (adas, floods, rains, coras) = results[0], zip(*sides, strict=True)
    for merged, both, name in ((ada, adas, "wounds"), (ada, adas, "growth"), (flood, floods, "tags")):
        assert sorted(map(str, merged[name])) == sorted({str(item) for side in both for item in side[name]})
    for name, trait in ada["traits"].items():
        new = (each for each in ada["wounds"] + ada["growth"][1:] if each["trait_affected"] == name)
        assert Decimal(trait["current"]) == max(
            0, Decimal("0.5") + sum(Decimal(e["drift_amount"]) for e in new)
        )
    assert (ada["occupation"], ada["home"]) == (adas[0]["occupation"], adas[1]["home"])
    assert ada["age"] == max(side["age"] for side in adas)
    assert cora["last_simulated"] == max(side["last_simulated"] for side in coras)
    assert rain["fade_date"] == min(side["fade_date"] for side in rains)
