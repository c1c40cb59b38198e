"""No setting does nothing in silence, and remembering that costs no second reading."""

import time

import pytest

import lorelint
from lorelint.model import LoreError
from lorelint.records.read import Reader
from lorelint.server.live import LiveProject
from worlds import Scratch, rules

START = '[[collections]]\nname = "quests"\nappend_only = true\n'
FILES = 'files = "quests/*.yaml"\n'
SLIP = START + FILES + 'mutable = ["stauts"]\n'


def project(folder, settings):
    scratch = Scratch(folder)
    scratch.write("lorelint.toml", settings)
    scratch.write("quests/hen.yaml", "title: hen\nstatus: open\nsteps:\n  - done: true\nnext: []\n")
    scratch.write("quests/fox.yaml", "title: fox\n")
    return scratch


@pytest.fixture
def parsed(monkeypatch):
    paths, content = [], Reader.content
    monkeypatch.setattr(
        Reader, "content", lambda self, path, *rest: paths.append(path) or content(self, path, *rest)
    )
    return paths


@pytest.mark.parametrize(
    ("setting", "right", "wrong"),
    [
        ('id = "%s"', "title", "titel"),
        ('unique = [["title", "%s"]]', "status", "stauts"),
        ('file_name = "{%s}.yaml"', "title", "titel"),
        ('references = { %s = "quests" }', "next", "nxet"),
        ('references.next = { to = "quests", back = "%s" }', "next", "nxet"),
        ('mutable = ["%s"]', "steps[].done", "steps[].dome"),
        ('grows = ["%s"]', "steps", "stesp"),
        ('frozen_when = { %s = "done" }', "status", "stauts"),
        ('frozen_when = { status = ["%s", "lost"] }', "open", "Open"),
        ('frozen_when = { status = "%s" }', "open", "opne"),
        ('files = ["quests/hen.yaml", "%s"]', "quests/*.yaml", "qests/*.yaml"),
        ('files = ["quests/hen.yaml", "%s"]', "**/*.yaml", "**.yaml"),
        ('files = ["quests/*", "%s"]', "!quests/fox.yaml", "!quests/fxo.yaml"),
    ],
)
def test_a_slip_is_reported_at_its_line_with_what_was_meant(tmp_path, setting, right, wrong):
    settings = f"{START}{setting}\n{FILES * ('files' not in setting)}"
    assert project(tmp_path, settings % right).check() == ()
    [found] = project(tmp_path, settings % wrong).check()
    assert (found.rule, found.path, found.line) == ("unused-setting", "lorelint.toml", 4)
    assert found.hint == f"Did you mean `{right}`?"


def test_a_field_of_the_schema_or_of_a_damaged_file_counts(tmp_path):
    scratch = project(tmp_path, START + FILES + 'schema = "quest.json"\nmutable = ["gifts.to", "giver"]\n')
    scratch.write("quest.json", '{"properties": {"gifts": {"items": {"properties": {"to": {}}}}}}')
    scratch.write("quests/torn.yaml", 'giver: "mira\n')
    assert rules(scratch.check()) == ["invalid-yaml"]


@pytest.mark.parametrize("setting", ["links = true", 'headings = ["Plot"]', 'grows = ["body"]'])
def test_what_needs_a_body_needs_markdown(tmp_path, setting):
    scratch = project(tmp_path, f'{START}files = "quests/*"\n{setting}\n')
    assert rules(scratch.check()) == ["unused-setting"]
    scratch.write("quests/owl.md", "---\ntitle: owl\n---\n# Plot\n")
    assert scratch.check() == ()


def test_a_state_that_the_schema_refuses_freezes_nothing(tmp_path):
    scratch = project(tmp_path, START + FILES + 'schema = "q.json"\nfrozen_when.status = ["done", "shut"]\n')
    scratch.write("q.json", '{"properties": {"status": {"enum": ["open", "done"]}}}')
    assert [each.message.partition(",")[0] for each in scratch.check()] == ["`shut` freezes nothing"]


def test_a_wildcard_that_finds_only_readmes_says_how_to_name_them(tmp_path):
    scratch = project(tmp_path, START + 'files = ["quests/*.yaml", "rfd/**/*.md"]\n')
    scratch.write("rfd/1/README.md", "Words.")
    assert [each.hint for each in scratch.check()] == ["Did you mean `rfd/**/README.md`?"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('schema = "quests/hne.yaml"', "no such file. Did you mean `hen.yaml`"),
        ('file_name = "{title"', "between"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_its_line(tmp_path, setting, said):
    with pytest.raises(LoreError, match=f"^lorelint.toml:5: .*{said}"):
        lorelint.check(project(tmp_path, START + FILES + setting).root)


def test_a_tables_hints_say_where_a_field_goes_and_nothing_empty(tmp_path):
    scratch = project(tmp_path, START + 'files = "quests/fox.yaml"\nschema = "q.md"\n')
    scratch.write(
        "q.md", "| Field | Type | Required | Values | Description |\n|-|-|-|-|-|\n|`by`|string|yes|||"
    )
    missing, unknown = sorted(scratch.check(), key=lambda each: each.rule)
    assert missing.hint == "Add `by`, with text." and unknown.hint.endswith("add it to `q.md`.")


def test_the_settings_are_not_content(tmp_path):
    assert lorelint.check(project(tmp_path, SLIP).root).files == 2
    with pytest.raises(LoreError, match=r"nothing to check.*Did you mean `quests/\*.yaml`"):
        project(tmp_path, START + 'files = "qests/*.yaml"\n').check()


def test_the_gate_looks_when_the_settings_change(tmp_path, parsed):
    scratch = project(tmp_path, START + FILES)
    scratch.commit()
    scratch.write("lorelint.toml", START + FILES + 'references = { nxet = "quests/{}.yaml" }\n')
    assert rules(scratch.staged()) == ["unused-setting"]
    scratch.commit()
    parsed.clear()
    scratch.write("quests/owl.yaml", "title: owl\n")
    assert scratch.staged() == ()
    assert set(parsed) == {"quests/owl.yaml"}
    scratch.write("lorelint.toml", "language = 'de'\n" + scratch.read("lorelint.toml"))
    assert scratch.staged() == (), "The base had it already."


def test_a_warm_cache_parses_nothing_and_still_sees_a_change(tmp_path, parsed):
    scratch = project(tmp_path, SLIP + 'id = "title"\nreferences = { next = "quests" }\n')

    def check():
        time.sleep(0.15)  # The cache does not trust a file that has only just changed.
        parsed.clear()
        return sorted(rules(lorelint.check(scratch.root, cache=True).findings))

    scratch.write("quests/owl.yaml", "title: owl\nnext: fox\n")
    assert check() == check() == ["unused-setting"] and not parsed
    scratch.write("quests/fox.yaml", "title: hen\nstauts: 1\n")
    assert check() == check() == ["dangling-reference", "duplicate-value"] and not parsed


def test_the_editor_follows_the_records_and_the_setting(tmp_path):
    scratch = project(tmp_path, SLIP)
    live = LiveProject(scratch.root)

    def lines():
        while live.step():
            pass
        return [found.line for found in live.findings("lorelint.toml")]

    assert lines() == [5]
    scratch.write("lorelint.toml", "# Ours.\n" + SLIP)
    live.changed_on_disk({"lorelint.toml"})
    assert lines() == [6]
    live.edit("quests/fox.yaml", "stauts: open\n")
    assert lines() == []


@pytest.mark.parametrize(
    ("on", "wrong", "right"), [("quests", "stauts", "status"), ("soul", "alvie", "alive")]
)
def test_a_house_rule_points_at_a_field_that_exists(tmp_path, on, wrong, right):
    rule = f'[[house_rules]]\nname = "ours"\non = "{on}"\nfield = "%s"\nrequire = "true"\nmessage = "No."\n'
    assert project(tmp_path, rule % right + START + FILES).check() == ()
    [found] = project(tmp_path, rule % wrong + START + FILES).check()
    assert (found.line, found.hint) == (4, f"Did you mean `{right}`?")
