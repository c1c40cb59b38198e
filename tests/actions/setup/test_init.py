"""`init`, and that what it writes runs."""

import shutil
import sys
import tomllib

import pytest
from ruamel.yaml import YAML

from lorelint import describe, init
from lorelint.actions.setup import provenance
from lorelint.model import LoreError
from worlds import BODY, CHECKOUT, MEMORY, Scratch

CONFIG, WORKFLOW = ".pre-commit-config.yaml", ".github/workflows/lorelint.yml"
URL = "https://example.org/lorelint.git"
# With a revision named, nothing is asked of the host.
PINNED = f"{URL}@v1"
THEIRS = "{repo: meta, hooks: [{id: identity}]}"


def parsed(world, path):
    return YAML(typ="safe", pure=True).load(world.read(path))


@pytest.fixture
def empty(tmp_path):
    scratch = Scratch(tmp_path / "empty")
    scratch.git("init", "-q", "-b", "trunk")
    return scratch


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of lorelint as it is in this checkout, committed or not."""
    scratch = Scratch(tmp_path_factory.mktemp("source"))
    for folder in ("linter", "schemas", "templates", "docs"):
        litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(CHECKOUT / folder, scratch.root / folder, ignore=litter)
    for file in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / file, scratch.root)
    scratch.commit()
    return scratch


@pytest.mark.slow
def test_pre_commit_installs_the_hook_and_it_guards_real_commits(empty, source, tmp_path):
    env = {"PRE_COMMIT_HOME": str(tmp_path / "hooks")}
    empty.run("init", "--source", source.root)
    assert parsed(empty, CONFIG)["repos"][0]["rev"] == source.git("rev-parse", "HEAD")
    empty.execute(sys.executable, "-m", "pre_commit", "install", env=env)
    path = empty.run("new", "memory", "example_npc", "flood", "--body", BODY).stdout.strip()
    empty.git("add", "-A")
    assert "Passed" in empty.execute("git", "commit", "-m", "Begin", env=env).stderr
    empty.git("rm", "-q", path)
    assert "memory-deleted" in empty.execute("git", "commit", "-m", "Forget", env=env, code=1).stderr
    assert empty.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.slow
def test_the_workflow_is_valid_and_its_script_judges_pushes_and_pull_requests(world):
    init(world.root, PINNED)
    world.execute(sys.executable, "-m", "check_jsonschema", "--builtin-schema", "github-workflows", WORKFLOW)
    *_, install, check = parsed(world, WORKFLOW)["jobs"]["lorelint"]["steps"]
    assert install["env"] == {"LORELINT_SOURCE": f"git+{PINNED}"}

    def job(event, before, code):
        env = check["env"] | {"GITHUB_EVENT_NAME": event, "BEFORE": before}
        return world.execute("bash", "-ec", check["run"], env=env, code=code).stdout

    first = world.commit()
    world.git("update-ref", "refs/remotes/origin/main", first)
    job("push", "0" * 40, 0)
    world.edit(MEMORY, "dry", "wet")
    world.commit()
    assert "memory-rewritten" in job("push", first, 1)
    assert "memory-rewritten" in job("pull_request", "", 1)


def test_an_empty_repository_gets_a_clean_world_once(empty):
    paths = init(empty.root, PINNED).paths
    assert paths == (
        "lorelint.toml",
        CONFIG,
        WORKFLOW,
        ".gitattributes",
        "world/town/npcs/example_npc/soul.md",
    )
    assert tomllib.loads(empty.read("lorelint.toml")) == {"branch": "trunk"}
    assert parsed(empty, WORKFLOW)["on"]["push"] == {"branches": ["trunk"]}
    assert not empty.check() and not empty.staged()
    assert init(empty.root, PINNED).paths == init(empty.root).paths == ()


def test_a_feature_branch_is_not_taken_for_the_main_one(world):
    world.commit()
    world.git("switch", "-qc", "idea")
    init(world.root, PINNED)
    assert tomllib.loads(world.read("lorelint.toml")) == {"branch": "main"}


def test_what_is_there_is_kept(world):
    world.write("pyproject.toml", '[tool.lorelint]\nledgers = ["agent logs/*.jsonl", "*.jsonl"]\n')
    world.write(".gitattributes", "*.png binary")
    world.write(WORKFLOW, "name: Something else\n")
    world.commit()
    paths = init(world.root, PINNED).paths
    assert paths == (CONFIG, ".github/workflows/lorelint-check.yml", ".gitattributes")
    assert world.read(".gitattributes").startswith("*.png binary\n")
    for path in ("agent logs/a.jsonl", "a.jsonl", "world/amendments.jsonl"):
        assert world.git("check-attr", "merge", path).endswith("union")
    assert world.git("check-attr", "merge", "data/a.jsonl").endswith("unspecified")
    assert init(world.root, PINNED).paths == ()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# lorelint comes later\n",
        "repos:\n",
        "repos: []  # none yet\nfail_fast: true\n",
        f"repos: [{THEIRS}]",
        f"repos:\n- {THEIRS}\n\n# for the service\nci:\n  skip: []\n",
        "\ufeffrepos:\r\n-   repo: meta\r\n    hooks:\r\n    -   id: identity  # ours\r\n",
    ],
)
def test_the_hook_joins_any_configuration(empty, text):
    empty.write(CONFIG, text)
    was = parsed(empty, CONFIG) or {}
    init(empty.root, PINNED)
    ours = {"repo": URL, "rev": "v1", "hooks": [{"id": "lorelint"}]}
    assert parsed(empty, CONFIG) == was | {"repos": [*(was.get("repos") or ()), ours]}
    assert empty.read(CONFIG).count("#") == text.count("#")
    assert ("\r" in text) == ("lorelint\r\n" in empty.read(CONFIG))
    assert init(empty.root, PINNED).paths == ()


@pytest.mark.parametrize("content", [b"repos: [", b"- a list\n", b"repos: 7\n", b"\xff\xfe"])
def test_a_configuration_that_cannot_be_read_refuses_all(empty, content):
    empty.write(CONFIG, content)
    with pytest.raises(LoreError, match=CONFIG):
        init(empty.root, PINNED)
    assert empty.files() == {CONFIG: content}


def test_a_source_on_this_computer_gives_way_to_a_shared_one(empty, source):
    assert "only this computer" in describe(init(empty.root, str(source.root)))[0]
    assert init(empty.root, PINNED).paths == (CONFIG, WORKFLOW)
    assert not any(b"file:" in content for content in empty.files().values())


def test_by_default_the_source_is_where_this_copy_came_from(empty, monkeypatch):
    from lorelint.sources.installation import Source

    monkeypatch.setattr(
        provenance, "installed_from", lambda: Source(URL.replace("//", "//me:token@"), "abc123")
    )
    assert "left out" in describe(init(empty.root))[0]
    assert parsed(empty, CONFIG)["repos"] == [{"repo": URL, "rev": "abc123", "hooks": [{"id": "lorelint"}]}]
    assert not any(b"token" in content for content in empty.files().values())


@pytest.mark.slow
def test_a_wheel_is_installed_by_a_local_hook(empty, tmp_path):
    (wheel := tmp_path / "lorelint-0.1.0-py3-none-any.whl").touch()
    init(empty.root, str(wheel))
    empty.execute(
        sys.executable, "-m", "pre_commit", "validate-config", env={"PRE_COMMIT_HOME": str(tmp_path)}
    )
    assert parsed(empty, CONFIG)["repos"][0]["hooks"][0]["additional_dependencies"] == [wheel.as_uri()]


def test_a_bare_name_is_no_source(empty):
    with pytest.raises(LoreError, match="neither a URL"):
        init(empty.root, "lorelint")
    assert empty.files() == {}


def test_in_a_subfolder_nothing_is_written_above_the_root(empty):
    empty.write("lore/lorelint.toml", "")
    notes = describe(init(empty.root / "lore", PINNED))
    assert all(path.startswith("lore/") for path in empty.files())
    assert parsed(empty, f"lore/{CONFIG}")["repos"][0]["hooks"] == [
        {"id": "lorelint", "args": ["-C", "lore"]}
    ]
    assert f"pre-commit install --config lore/{CONFIG}" in notes[0]
    for name in (CONFIG, ".github"):
        (empty.root / "lore" / name).rename(empty.root / name)
    assert init(empty.root / "lore", PINNED).paths == ()


def test_a_project_with_only_a_ledger_gets_no_world(empty):
    empty.write("bot/memory/ledger/bot_memory.jsonl", "")
    init(empty.root, PINNED)
    assert not (empty.root / "world").exists()
    assert sorted(empty.read(".gitattributes").splitlines()) == [
        "*/memory/ledger/*.jsonl merge=union",
        "/lorelint-amendments.jsonl merge=union",
    ]
