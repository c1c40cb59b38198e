"""action.yml and its script, run against local repositories, and every CI file against its schema."""

import json
import re
import sys

import pytest
from ruamel.yaml import YAML

from gates import AMENDMENTS, SETTINGS, amendment, apply, copy_of_checkout
from worlds import ADA, BODY, CHECKOUT, MEMORY, Scratch, memory

WET = memory(BODY.replace("stayed dry", "filled up"))
ZEROS = "0" * 40
GUIDE = CHECKOUT / "docs/guides/pull-requests.md"
STEPS = YAML(typ="safe").load(CHECKOUT / "action.yml")["runs"]["steps"]


def shown(title):
    return re.search(rf'```yaml title="{re.escape(title)}"\n(.*?)```', GUIDE.read_text("utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize(
    ("schema", "pattern"),
    [("github-actions", "action.yml"), ("github-workflows", ".github/workflows/*"), ("gitlab-ci", None)],
)
def test_files_match_their_published_schemas(tmp_path, schema, pattern):
    scratch = Scratch(tmp_path)
    title = {"github-workflows": ".github/workflows/world.yml", "gitlab-ci": ".gitlab-ci.yml"}.get(schema)
    files = list(CHECKOUT.glob(pattern)) if pattern else []
    files += [scratch.write(title, shown(title))] if title else []
    scratch.execute("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


def test_pre_commit_accepts_its_files(tmp_path):
    scratch, home = Scratch(tmp_path), {"PRE_COMMIT_HOME": str(tmp_path)}
    scratch.execute("pre-commit", "validate-manifest", CHECKOUT / ".pre-commit-hooks.yaml", env=home)
    scratch.execute("pre-commit", "validate-config", CHECKOUT / ".pre-commit-config.yaml", env=home)


def test_no_expression_is_pasted_into_a_shell():
    workflows = [YAML(typ="safe").load(file) for file in CHECKOUT.glob(".github/workflows/*")]
    steps = [*STEPS, *(step for each in workflows for job in each["jobs"].values() for step in job["steps"])]
    scripts = [step["run"] for step in steps if "run" in step]
    assert len(scripts) > 2
    assert not [script for script in scripts if "${{" in script]


class Runner:
    """A fresh clone of `origin`, with the environment that GitHub gives a step."""

    def __init__(self, origin, name, event, ref="main", clone=(), **inputs):
        self.temp = Scratch(origin.root.parent / f"run-{len(list(origin.root.parent.iterdir()))}")
        origin.git("clone", "-q", *clone, "-b", ref, origin.root.as_uri(), self.temp.root / "work")
        self.work = Scratch(self.temp.root / "work")
        self.temp.write("event.json", json.dumps({"repository": {"default_branch": "main"}} | event))
        self.env = {
            "GITHUB_WORKSPACE": str(self.work.root),
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.temp.root / "event.json"),
            "GITHUB_STEP_SUMMARY": str(self.temp.root / "summary.md"),
            "RUNNER_TEMP": str(self.temp.root),
            "RUNNER_OS": "Linux",
            **{f"LORELINT_{name.upper()}": value for name, value in inputs.items()},
        }

    def run(self, code):
        script = CHECKOUT / "scripts/github_action.py"
        done = self.work.execute(sys.executable, "-I", script, env=self.env, code=code)
        return done.stdout + done.stderr


def proposal(origin, files, branch="topic", **options):
    origin.commit()
    origin.git("switch", "-qc", branch)
    apply(origin, files)
    event = {"pull_request": {"head": {"sha": origin.commit(), "ref": branch}}}
    origin.git("switch", "-q", "main")
    return Runner(origin, options.pop("name", "pull_request"), event, **{"ref": branch} | options)


def push(origin, before, branch="main", **options):
    event = {"ref": f"refs/heads/{branch}", "before": before, "after": origin.git("rev-parse", branch)}
    return Runner(origin, "push", event, branch, **options)


def test_the_action_s_own_steps_install_and_judge(world, tmp_path):
    source = copy_of_checkout(tmp_path / "the action")
    runner = proposal(world, {MEMORY: WET}, "a$(touch${IFS}ran)'`b", sarif_file="out/lore.sarif")
    env = runner.env | {"GITHUB_ACTION_PATH": str(source.root), "PYTHON": sys.executable}
    install, check = (step["run"] for step in STEPS if "run" in step)
    runner.work.execute("bash", "-eo", "pipefail", "-c", install, env=env)
    log = runner.work.execute("bash", "-eo", "pipefail", "-c", check, env=env, code=1).stdout
    assert re.search(rf"^::error file={MEMORY},line=12,.*title=memory-rewritten::", log, re.MULTILINE)
    assert "stayed dry" in runner.temp.read("summary.md")
    (result,) = json.loads(runner.work.read("out/lore.sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "memory-rewritten"
    assert runner.work.git("status", "--porcelain") == "?? out/"


def test_an_amendment_is_a_notice_with_its_reason(world):
    runner = proposal(world, {MEMORY: WET, AMENDMENTS: amendment(MEMORY)}, strict="true")
    assert re.search(r"^::notice .*A real name slipped in", runner.run(0), re.MULTILINE)
    assert "A real name slipped in" in runner.temp.read("summary.md")


def test_a_pull_request_is_judged_though_its_target_is_checked_out(world):
    assert "memory-deleted" in proposal(world, {MEMORY: None}, name="pull_request_target", ref="main").run(1)


def test_a_pull_request_is_judged_as_merged(world):
    world.commit()
    new = world.remember(ADA, "0002-04-01", "rain")
    world.commit()
    world.git("switch", "-qc", "topic", "main~")
    tip = world.commit()
    world.git("switch", "-qc", "merged", "main")
    world.git("merge", "-q", "--no-commit", "--no-ff", "topic")
    apply(world, {new: None})
    world.commit()
    event = {"pull_request": {"head": {"sha": tip}}}
    Runner(world, "pull_request", event, "topic").run(0)
    assert "memory-deleted" in Runner(world, "pull_request", event, "merged").run(1)


def test_strict_and_all(world):
    world.write(MEMORY, memory(type="dream"))
    runner = proposal(world, {MEMORY.replace("flood", "fire"): memory("I ran.")})
    assert "invalid-field" not in runner.run(0)
    for name, value, code in (("STRICT", "true", 1), ("STRICT", "yes please", 2), ("ALL", "true", 1)):
        usual, runner.env = runner.env, runner.env | {f"LORELINT_{name}": value}
        runner.run(code)
        runner.env = usual


def test_a_first_push_a_push_and_a_force_push(world):
    first = world.commit()
    push(world, ZEROS).run(0)
    world.remember(ADA, "0002-04-01", "rain")
    second = world.commit()
    push(world, first).run(0)
    world.git("branch", "-f", "elsewhere", first)
    world.git("switch", "-qC", "main", first)
    assert "memory-deleted" in push(world, second).run(1)
    assert "could not be fetched" in push(world, "f" * 40).run(2)


def test_a_push_to_another_branch_may_rewrite_its_drafts_only(world):
    world.commit()
    world.git("switch", "-qc", "topic")
    draft = world.remember(ADA, "0002-04-01", "rain")
    before = world.commit()
    apply(world, {draft: None})
    world.commit()
    push(world, before, "topic").run(0)
    apply(world, {MEMORY: WET, SETTINGS: 'branch = "topic"\n'})
    world.commit()
    assert "memory-rewritten" in push(world, ZEROS, "topic").run(1)


def test_a_merge_queue(world):
    base = world.commit()
    world.git("switch", "-qc", "queue")
    world.write(MEMORY, WET)
    group = {"base_ref": "refs/heads/main", "base_sha": base, "head_sha": world.commit()}
    assert "memory-rewritten" in Runner(world, "merge_group", {"merge_group": group}, "queue").run(1)


def test_any_other_event_checks_the_whole_world(world):
    world.write(MEMORY, memory(type="dream"))
    world.commit()
    assert "invalid-field" in Runner(world, "schedule", {}).run(1)


def test_a_shallow_checkout_fails_and_says_why(world):
    assert "fetch-depth: 0" in proposal(world, {MEMORY: WET}, clone=["--depth=1"]).run(2)


def test_a_root_in_a_subfolder(tmp_path):
    top = Scratch(tmp_path / "origin")
    Scratch(top.root / "game").populate().write(SETTINGS, "")
    runner = proposal(top, {f"game/{MEMORY}": WET}, directory="game")
    assert f"::error file=game/{MEMORY}," in runner.run(1)
    apply(runner.work, {f"game/{SETTINGS}": None})
    assert "not a project's root" in runner.run(2)


def test_the_gitlab_job_s_script(world, tmp_path):
    job = YAML(typ="safe").load(shown(".gitlab-ci.yml"))["lorelint"]

    def run(branch, before, code):
        clone = Runner(world, "", {}, branch, clone=["--single-branch"]).work
        env = {"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": before}
        env |= {"CI_COMMIT_BRANCH": "main"} if branch == "main" else {}
        clone.execute("sh", "-ec", "\n".join(job["script"]), env=env, code=code)
        report = json.loads(clone.read(job["artifacts"]["reports"]["codequality"]))
        return [found["check_name"] for found in report]

    first = world.commit()
    assert run("main", ZEROS, 0) == []
    world.git("switch", "-qc", "topic")
    world.write(MEMORY, WET)
    world.commit()
    assert run("topic", ZEROS, 1) == ["memory-rewritten"]
    world.git("switch", "-q", "main")
    world.remember(ADA, "0002-04-01", "rain")
    second = world.commit()
    world.git("switch", "-qC", "main", first)
    assert run("main", second, 1) == ["memory-deleted"]
