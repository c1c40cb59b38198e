"""action.yml and its script, run against local repositories, and every CI file against its schema."""

import json
import re
import sys

import pytest
from ruamel.yaml import YAML

from gates import AMENDMENTS, SETTINGS, amendment, apply, copy_of_checkout
from systems import linux
from worlds import ADA, BODY, CHECKOUT, MEMORY, Scratch, memory, soul

WET = memory(BODY.replace("stayed dry", "filled up"))
ZEROS = "0" * 40
GUIDE = CHECKOUT / "docs/guides/pull-requests.md"
STEPS = YAML(typ="safe").load(CHECKOUT / "action.yml")["runs"]["steps"]


def shown(title):
    return re.search(rf'```yaml title="{re.escape(title)}"\n(.*?)```', GUIDE.read_text("utf-8"), re.DOTALL)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schema", "pattern"),
    [("github-actions", "action.yml"), ("github-workflows", ".github/workflows/*"), ("gitlab-ci", None)],
)
def test_files_match_their_published_schemas(tmp_path, schema, pattern):
    scratch = Scratch(tmp_path)
    workflows = [f".github/workflows/{name}.yml" for name in ("world", "catch-up", "scan")]
    titles = {"github-workflows": workflows, "gitlab-ci": [".gitlab-ci.yml"]}.get(schema, [])
    files = list(CHECKOUT.glob(pattern)) if pattern else []
    files += [scratch.write(title, shown(title)) for title in titles]
    scratch.execute("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.parametrize("before", ["", "/opt/lib"])
@linux("`LD_LIBRARY_PATH`")
def test_each_step_tells_python_where_its_library_is(tmp_path, before):
    scratch = Scratch(tmp_path)
    for name in ("tool cache/bin/python", "lorelint-venv/bin/python"):
        (tmp_path / scratch.write(name, '#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')).chmod(0o755)
    python = tmp_path / "tool cache/bin/python"
    for step in (step for step in STEPS if "run" in step):
        assert step["env"]["PYTHON"] == "${{ steps.python.outputs.python-path }}"
        env = {"PYTHON": str(python), "RUNNER_TEMP": str(tmp_path), "LD_LIBRARY_PATH": before}
        seen = scratch.execute("bash", "-ec", step["run"], env=env).stdout.splitlines()
        # An empty entry would stand for the folder under review.
        assert set(seen) == {f"{python.parent}/../lib:{before}".rstrip(":")}


@linux("a shell script that stands in for Python")
@pytest.mark.parametrize("has_wheel", [True, False])
@pytest.mark.parametrize("file", ["action.yml", "templates/workflow.yml"])
def test_the_extra_rules_is_installed_where_it_can_be_and_left_out_elsewhere(tmp_path, file, has_wheel):
    scratch = Scratch(tmp_path)
    refusal = "" if has_wheel else 'case "$*" in *"[rules]"*) exit 1;; esac\n'
    python = tmp_path / scratch.write("bin/python", f'#!/bin/sh\n{refusal}echo "$*" >> "$RUNNER_TEMP/log"\n')
    python.chmod(0o755)
    document = YAML(typ="safe").load(CHECKOUT / file)
    job = document.get("runs") or document["jobs"]["lorelint"]
    [script] = [step["run"] for step in job["steps"] if step.get("name") == "Install lorelint"]
    env = {"PYTHON": str(python), "RUNNER_TEMP": str(tmp_path), "PATH": f"{python.parent}:/usr/bin:/bin"}
    env |= {"GITHUB_ACTION_PATH": "/source", "LORELINT_SOURCE": "file:///source"}
    scratch.execute("bash", "-ec", script, env=env)
    [installed] = [line for line in scratch.read("log").splitlines() if " install " in line]
    assert "/source" in installed
    assert ("[rules]" in installed) == has_wheel


@pytest.mark.slow
def test_sarif_holds_the_old_findings_which_fail_nothing(world):
    world.write(MEMORY, memory(type="dream"))
    runner = proposal(world, {"notes.txt": "Unrelated."}, sarif_file="lore.sarif")
    assert "invalid-field" not in runner.run(0)
    (result,) = json.loads(runner.work.read("lore.sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "invalid-field"


@pytest.mark.slow
def test_a_run_that_stops_early_leaves_no_sarif_to_upload(world):
    runner = proposal(world, {"lore.sarif": "{}"}, clone=["--depth=1"], sarif_file="lore.sarif")
    runner.run(2)
    assert not (runner.work.root / "lore.sarif").exists()


@pytest.mark.slow
def test_the_nightly_job_judges_pushes_that_started_no_run(world):
    script = YAML(typ="safe").load(shown(".github/workflows/catch-up.yml"))["jobs"]["catch-up"]["steps"][-1]

    def night(code):
        return Runner(world, "schedule", {}).work.execute("bash", "-ec", script["run"], code=code).stdout

    first = world.commit()
    night(2)
    world.git("branch", "lorelint-passed")
    world.write(MEMORY, WET)
    skipped = world.commit()
    world.remember(ADA, "0002-04-01", "rain")
    world.commit()
    push(world, skipped).run(0)
    assert "memory-rewritten" in night(1)
    assert world.git("rev-parse", "lorelint-passed") == first
    world.write(MEMORY, memory())
    mended = world.commit()
    night(0)
    assert world.git("rev-parse", "lorelint-passed") == mended


@pytest.mark.slow
def test_an_amendment_is_a_notice_with_its_reason(world):
    runner = proposal(world, {MEMORY: WET, AMENDMENTS: amendment(MEMORY)}, strict="true")
    assert re.search(r"^::notice .*A real name slipped in", runner.run(0), re.MULTILINE)
    assert "A real name slipped in" in runner.temp.read("summary.md")


@pytest.mark.slow
def test_the_summary_tells_the_story_below_the_findings(world):
    runner = proposal(world, {MEMORY: None})
    runner.run(1)
    findings, _, story = runner.temp.read("summary.md").partition("## The story of this change")
    assert "memory-deleted" in findings
    assert "**Deleted:** 1 memory of Ada" in story


@pytest.mark.slow
@pytest.mark.parametrize("room", [20, 300])
def test_the_story_takes_only_the_room_that_is_left(world, room):
    runner = proposal(world, {f"world/town/npcs/new-{n}/soul.md": soul(f"new-{n}") for n in range(20)})
    runner.run(0)
    findings = runner.temp.read("summary.md").index("## The story")
    runner.temp.write("summary.md", "x" * (2**20 - findings - room))
    runner.run(0)
    summary = runner.temp.read("summary.md")
    assert len(summary.encode()) <= 2**20
    assert ("The rest does not fit" in summary) == (room == 300)


@pytest.mark.slow
def test_a_pull_request_is_judged_though_its_target_is_checked_out(world):
    assert "memory-deleted" in proposal(world, {MEMORY: None}, name="pull_request_target", ref="main").run(1)


@pytest.mark.slow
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


@pytest.mark.slow
def test_strict_and_all(world):
    world.write(MEMORY, memory(type="dream"))
    runner = proposal(world, {MEMORY.replace("flood", "fire"): memory("I ran.")})
    assert "invalid-field" not in runner.run(0)
    for name, value, code in (("STRICT", "true", 1), ("STRICT", "yes please", 2), ("ALL", "true", 1)):
        usual, runner.env = runner.env, runner.env | {f"LORELINT_{name}": value}
        runner.run(code)
        runner.env = usual


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_merge_queue(world):
    base = world.commit()
    world.git("switch", "-qc", "queue")
    world.write(MEMORY, WET)
    group = {"base_ref": "refs/heads/main", "base_sha": base, "head_sha": world.commit()}
    assert "memory-rewritten" in Runner(world, "merge_group", {"merge_group": group}, "queue").run(1)


@pytest.mark.slow
def test_any_other_event_checks_the_whole_world(world):
    world.write(MEMORY, memory(type="dream"))
    world.commit()
    assert "invalid-field" in Runner(world, "schedule", {}).run(1)


@pytest.mark.slow
def test_a_shallow_checkout_fails_and_says_why(world):
    assert "fetch-depth: 0" in proposal(world, {MEMORY: WET}, clone=["--depth=1"]).run(2)


@pytest.mark.slow
def test_a_root_in_a_subfolder(tmp_path):
    top = Scratch(tmp_path / "origin")
    Scratch(top.root / "game").populate().write(SETTINGS, "")
    runner = proposal(top, {f"game/{MEMORY}": WET}, directory="game")
    assert f"::error file=game/{MEMORY}," in runner.run(1)
    apply(runner.work, {f"game/{SETTINGS}": None})
    assert "not a project's root" in runner.run(2)


@pytest.mark.slow
def test_the_permanent_branch_is_read_from_where_the_root_was(tmp_path):
    top = Scratch(tmp_path / "origin")
    game = Scratch(top.root / "game").populate()
    game.write(SETTINGS, 'branch = "live"\n')
    top.commit()
    top.git("switch", "-qc", "live")
    rain = game.remember(ADA, "0002-04-01", "rain")
    top.commit()
    top.git("switch", "-qc", "topic")
    top.git("mv", "game", "lore")
    top.edit(f"lore/{rain}", "Maybe it mattered", "It never mattered")
    event = {"pull_request": {"head": {"sha": top.commit()}}}
    top.git("switch", "-q", "main")
    log = Runner(top, "pull_request", event, "topic", directory="lore").run(1)
    assert "--base refs/remotes/origin/live" in log
    assert "memory-rewritten" in log


def pipeline(origin, source, code, branch="main", before=ZEROS, **variables):
    """Runs the guide's GitLab script in a clone, and gives the rules in its report."""
    job = YAML(typ="safe").load(shown(".gitlab-ci.yml"))["lorelint"]
    clone = Runner(origin, "", {}, branch, clone=["--single-branch"]).work
    env = {"CI_PIPELINE_SOURCE": source, "CI_COMMIT_BEFORE_SHA": before}
    env |= {f"CI_MERGE_REQUEST_{name.upper()}_SHA": value for name, value in variables.items()}
    clone.execute("sh", "-ec", "\n".join(job["script"]), env=env, code=code)
    report = job["artifacts"]["reports"]["codequality"]
    return None if code == 2 else [found["check_name"] for found in json.loads(clone.read(report))]


@pytest.mark.slow
def test_gitlab_judges_a_first_push_and_a_force_push(world):
    first = world.commit()
    assert pipeline(world, "push", 0) == []
    world.remember(ADA, "0002-04-01", "rain")
    second = world.commit()
    world.git("switch", "-qC", "main", first)
    assert pipeline(world, "push", 1, before=second) == ["memory-deleted"]


@pytest.mark.slow
def test_gitlab_refuses_a_rewrite_that_is_on_a_fork_s_own_main(world):
    base = world.commit()
    world.write(MEMORY, WET)
    world.commit()
    assert pipeline(world, "merge_request_event", 1, diff_base=base, target_branch="") == ["memory-rewritten"]
    pipeline(world, "merge_request_event", 2)


@pytest.mark.slow
def test_gitlab_judges_a_merged_result_against_the_target_s_tip(world):
    base = world.commit()
    rain = world.remember(ADA, "0002-04-01", "rain")
    tip = world.commit()
    apply(world, {rain: None})
    world.commit()
    assert pipeline(world, "merge_request_event", 1, diff_base=base, target_branch=tip) == ["memory-deleted"]


@pytest.mark.slow
@pytest.mark.parametrize(("source", "code"), [("web", 0), ("schedule", 0), ("push", 1)])
def test_gitlab_reports_faults_but_fails_only_the_push_that_brought_them(world, source, code):
    world.write(MEMORY, memory(type="dream"))
    world.commit()
    assert pipeline(world, source, code) == ["invalid-field"]
