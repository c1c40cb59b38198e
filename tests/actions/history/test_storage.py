"""The gate where a blob is not simply there: under filters, in submodules and in partial clones."""

import pytest

from gates import LEDGER, SETTINGS, apply, lesson
from lorelint import check_change
from lorelint.model import LoreError
from programs import required
from worlds import ADA, BRAM, MEMORY, Scratch, memory, rules, soul

ONE, TWO, THREE = map(lesson, (1, 2, 3))
FAR = "npcs/dov-marsh/memories/0002-03-10_flood.md"


def everywhere(world):
    """The rules that a change breaks, which must be the same on disk, in the index and in a commit."""
    on_disk, staged = check_change(world.root, base="main").findings, world.staged(base="main")
    head = world.git("commit-tree", "-m", "Change", "-p", "HEAD", world.git("write-tree"))
    assert rules(on_disk) == rules(staged) == rules(check_change(world.root, base="main", head=head).findings)
    return rules(staged)


@pytest.fixture(params=["pack", "lfs"])
def filtered(world, request):
    world.commit()
    if request.param == "pack":
        world.git("config", "filter.pack.clean", "base64")
        world.git("config", "filter.pack.smudge", "test -n %f && base64 -d")
    else:
        required("git-lfs")
        world.git("lfs", "install", "--local", "--skip-repo")
    apply(world, {".gitattributes": f"*.jsonl filter={request.param}\n", LEDGER: ONE + TWO})
    world.commit()
    assert ONE.strip() not in world.git("show", f"HEAD:{LEDGER}")
    world.filter = request.param
    return world


@pytest.mark.slow
def test_a_filtered_ledger_may_grow_and_not_shrink(filtered):
    filtered.write(LEDGER, ONE + TWO + THREE)
    assert everywhere(filtered) == []
    filtered.write(LEDGER, TWO)
    assert everywhere(filtered) == ["ledger-rewritten"]
    hint = filtered.staged()[0].hint
    assert filtered.execute("sh", "-c", hint.split("`")[1]).stdout == ONE + TWO


@pytest.mark.slow
def test_taking_the_filter_off_hides_nothing(filtered):
    apply(filtered, {".gitattributes": None, LEDGER: ONE + TWO + THREE})
    assert everywhere(filtered) == []
    filtered.write(LEDGER, TWO)
    assert everywhere(filtered) == ["ledger-rewritten"]


@pytest.mark.slow
def test_putting_a_filter_on_hides_nothing(filtered):
    filtered.write(".gitattributes", f"*.jsonl filter={filtered.filter}\n*.md filter={filtered.filter}\n")
    filtered.git("add", "--renormalize", ".")
    assert everywhere(filtered) == []
    filtered.edit(MEMORY, "dry", "wet")
    assert everywhere(filtered) == ["memory-rewritten"]


def test_a_filter_that_fails_or_is_not_set_up_is_named(filtered, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    filtered.write(LEDGER, TWO)
    filtered.git("add", "-A")
    filtered.git("config", "--remove-section", f"filter.{filtered.filter}")
    with pytest.raises(LoreError, match=f"`{filtered.filter}`, which is not set up here"):
        check_change(filtered.root, staged=True)
    filtered.git("config", f"filter.{filtered.filter}.smudge", "echo no key >&2; false")
    with pytest.raises(LoreError, match="It said: no key"):
        check_change(filtered.root, staged=True)


@pytest.fixture
def vale(world, tmp_path):
    """A submodule of `world` that holds a town."""
    source = Scratch(tmp_path / "vale")
    apply(source, {"npcs/dov-marsh/soul.md": soul("dov-marsh"), FAR: memory()})
    source.commit()
    world.commit()
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.root, "world/vale")
    world.commit()
    return Scratch(world.root / "world/vale")


@pytest.mark.slow
def test_a_submodule_s_history_is_guarded(world, vale):
    vale.write(FAR.replace("flood", "mud"), memory("I saw the mud come after. It stank."))
    vale.commit()
    assert everywhere(world) == []
    apply(vale, {FAR: None})
    (found,) = check_change(world.root, base="main").findings
    assert (found.rule, found.path) == ("memory-deleted", f"world/vale/{FAR}")
    vale.commit()
    assert everywhere(world) == ["memory-deleted"]
    in_a_hook = {"GIT_DIR": str(world.root / ".git"), "GIT_INDEX_FILE": ".git/index"}
    assert "memory-deleted" in world.run("hook", env=in_a_hook, code=1).stdout
    world.execute("sh", "-c", found.hint.split("`")[1])
    assert vale.read(FAR) == memory()


@pytest.mark.slow
def test_a_submodule_whose_past_is_not_at_hand_cannot_be_judged_unless_it_is_excluded(world, vale):
    def replace(digit):
        world.git("update-index", "--cacheinfo", f"160000,{digit * 40},world/vale")
        world.git("commit", "-qm", "Move")

    replace("1")
    with pytest.raises(LoreError, match="submodule world/vale held before"):
        check_change(world.root, base="main")
    with pytest.raises(LoreError, match="submodule world/vale held before"):
        world.staged()
    world.git("add", world.write(SETTINGS, 'exclude = ["world/vale"]\n'))
    replace("2")
    assert everywhere(world) == []


def test_a_submodule_that_is_not_checked_out_stops_no_other_change(world, vale):
    world.git("submodule", "deinit", "-q", "world/vale")
    world.remember(ADA, "0002-04-01", "rain")
    assert world.staged() == ()


@pytest.mark.slow
def test_a_submodule_that_holds_no_content_may_go(world, vale):
    world.git("mv", "world/vale", "engine")
    world.commit()
    world.git("rm", "-q", "engine")
    assert everywhere(world) == []


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_in_bulk_past_a_banner_and_leaves_the_art(world, tmp_path, kind):
    paths = [world.remember(BRAM, "0002-04-01", f"rain-{number}") for number in range(30)]
    world.write("art.png", "A picture")
    base = world.commit()
    art = world.git("rev-parse", "HEAD:art.png")
    apply(world, dict.fromkeys([*paths, "art.png"]))
    world.commit()
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("config", "uploadpack.allowAnySHA1InWant", "true")
    clone, calls = Scratch(tmp_path / "clone"), tmp_path / "calls"
    world.git("clone", "-q", f"--filter={kind}", world.root.as_uri(), clone.root)
    banner = "yes Welcome | head -n 20000 >&2"
    clone.git("config", "remote.origin.uploadpack", f"echo >> '{calls}'; {banner}; git-upload-pack")
    assert rules(check_change(clone.root, base=base, head="HEAD").findings) == ["memory-deleted"] * 30
    assert len(calls.read_text("utf-8")) <= 2
    assert f"?{art}" in clone.git("rev-list", "--objects", "--missing=print", base)
