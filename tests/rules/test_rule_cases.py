"""Runs each rule's cases. After a change of wording, `UPDATE_CASES=1 pytest` writes their reports anew."""

import os
import re
import shlex

import pytest
from click.testing import CliRunner

from lorelint.cli import lorelint as command_line
from lorelint.model import Report
from lorelint.report import Context, render
from lorelint.report.rule_pages import explanation, index_page, page, topics
from lorelint.rules.examples import case_files, cases, sections
from lorelint.rules.registry import RULES
from lorelint.rules.rule import HistoryRule
from worlds import Scratch, rules

NAMES = sorted(name for name in case_files() if name in RULES)
CASES = [(name, index) for name in NAMES for index in range(len(cases(name)))]
REMEDIED = [(name, index) for name, index in CASES if any(cases(name)[index][-2:])]


def apply(scratch, edits):
    for verb, path, text in edits:
        if verb == "edit":
            lines = text.splitlines(keepends=True)
            old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != sign) for sign in "+-")
            whole = "\n" + scratch.read(path)
            assert whole.count("\n" + old) == 1, old
            scratch.write(path, whole.replace("\n" + old, "\n" + new)[1:])
        elif verb == "move":
            # In two steps, since not every system takes a change of letter case for a move.
            os.renames(scratch.root / path, scratch.root / "moving")
            os.renames(scratch.root / "moving", scratch.root / text.strip())
        elif verb == "delete":
            (scratch.root / path).unlink()
        else:
            scratch.write(path, text.encode("utf-8" if verb == "file" else verb))
    return scratch


def staged_for(case, folder):
    scratch = apply(Scratch(folder), sections("base"))
    if case.published is not None:
        apply(scratch, case.published).commit()
    return apply(scratch, case.edits)


def findings_of(case, scratch):
    return scratch.check() if case.published is None else scratch.staged()


def update(name, index, report):
    file = case_files()[name]
    text = file.read_text(encoding="utf-8")
    old = list(re.finditer(r"^=== report\n(.*?)(?=\n=== |\Z)", text, re.MULTILINE | re.DOTALL))[index]
    file.write_text(text[: old.start(1)] + report + text[old.end(1) :], encoding="utf-8")


def test_every_rule_has_a_case_and_every_case_a_rule():
    names = {rule.name for rules in topics(()).values() for rule in rules}
    assert set(case_files()) == {"base", *names}
    assert set(RULES) == names


def test_the_base_world_has_no_finding(tmp_path):
    assert apply(Scratch(tmp_path), sections("base")).check() == ()


@pytest.mark.parametrize("name", NAMES)
def test_a_rule_that_offers_a_fix_shows_one(name):
    commands = {case.command for case in cases(name) if case.command.startswith("lorelint fix")}
    promised = {"safe": "lorelint fix", "unsafe": "lorelint fix --unsafe"}.get(RULES[name].fixes)
    assert promised in commands if promised else not commands


@pytest.mark.parametrize(("name", "index"), CASES)
def test_the_report_is_exact(name, index, tmp_path):
    case = cases(name)[index]
    findings = findings_of(case, staged_for(case, tmp_path))
    assert rules(findings) == [name], "One mistake gives one finding."
    assert (case.published is not None) == isinstance(RULES[name], HistoryRule)
    report = render(Report(0, findings), "text", Context({})).partition("\nChecked 0 files")[0]
    if os.environ.get("UPDATE_CASES"):
        update(name, index, report)
    assert report == cases(name)[index].report
    offered = {"lorelint fix": "safe", "lorelint fix --unsafe": "unsafe"}.get(case.command)
    assert findings[0].fix == offered


@pytest.mark.parametrize(("name", "index"), REMEDIED)
def test_the_remedy_is_as_shown_and_leaves_nothing_to_report(name, index, tmp_path, monkeypatch):
    case = cases(name)[index]
    scratch = staged_for(case, tmp_path / "real")
    monkeypatch.chdir(scratch.root)

    def run():
        done = CliRunner().invoke(command_line, shlex.split(case.command)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return scratch.files()

    if not case.command:
        apply(scratch, case.remedy)
    elif case.published is not None:
        run()
    else:
        scratch.commit()
        before, after = scratch.files(), run()
        assert after != before
        if case.remedy:
            assert after == apply(staged_for(case, tmp_path / "shown"), case.remedy).files()
        assert run() == after, "A second run changes nothing."
        assert scratch.staged() == (), "What a fix writes can be committed."
    assert [finding for finding in findings_of(case, scratch) if finding.severity != "note"] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_rule_is_explained_by_its_docstring_and_first_case(name):
    rule, report = RULES[name], cases(name)[0].report
    summary, reason, remedy = rule.doc.split("\n\n")
    assert summary == rule.summary and summary.endswith(".")
    assert reason in page(name) and f"## What to do\n\n{remedy}" in page(name) and report in page(name)
    assert rule.summary in explanation(name) and report.splitlines()[0] in explanation(name)
    assert f"[{name}]({name}.md)" in index_page()


def test_the_rules_command(world):
    assert sorted(re.findall(r"^  (\S+)", world.run("rules").stdout, re.MULTILINE)) == sorted(RULES)
    assert world.run("rules", "fade-due").stdout == explanation("fade-due")
    assert "Did you mean `fade-due`?" in world.run("rules", "fade_due", code=2).stderr
    assert "`lorelint rules` lists them" in world.run("rules", "../base", code=2).stderr
