"""A project's own kinds of file, as they are on disk."""

import json

import pytest

import lorelint
from lorelint.model import LoreError
from systems import symlink
from worlds import ADA, Scratch, rules

QUEST = {
    "type": "object",
    "required": ["status"],
    "properties": {"status": {"enum": ["open", "done"]}, "giver": {"type": "string"}},
}


def declare(scratch, files="quests/**", schema=QUEST, references=""):
    named = f'schema = "{scratch.write("quest.json", json.dumps(schema))}"' if schema else ""
    scratch.write(
        "lorelint.toml", f'[[collections]]\nfiles = "{files}"\n{named}\nreferences = {{{references}}}\n'
    )
    return scratch


def places(scratch):
    return [(finding.rule, finding.line, finding.column, finding.field) for finding in scratch.check()]


@pytest.mark.parametrize(
    ("name", "text", "line", "column"),
    [
        ("a.md", "---\ngiver: x\nstatus: opne\n---\n", 3, 9),
        ("a.MD", "\ufeff---\r\nstatus: opne\r\n---\r\n", 2, 9),
        ("a.yaml", "---\n# A note.\nstatus: opne\n", 3, 9),
        ("a.yml", "status:   opne", 1, 11),
        ("a.json", '{\n  "giver": "🐔", "status": "opne"\n}', 2, 27),
        ("a.jsonl", '{"status": "open"}\n\n{"status": "opne"}\n', 3, 12),
    ],
)
def test_each_form_is_checked_in_place_with_no_world(tmp_path, name, text, line, column):
    scratch = declare(Scratch(tmp_path))
    scratch.write(f"quests/{name}", text)
    assert places(scratch) == [("invalid-field", line, column, "status")]
    assert scratch.check()[0].hint == "Did you mean `open`?"
    scratch.edit(f"quests/{name}", "opne", "open")
    assert scratch.check() == ()


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("a.md", "# A quest\n", "broken-front-matter"),
        ("a.md", b"\xff", "unreadable-file"),
        ("a.yaml", "- open\n", "invalid-yaml"),
        ("a.yaml", "a: 1\n---\na: 2\n", "invalid-yaml"),
        ("a.json", '{"a": 1, "a": 2}', "invalid-json"),
        ("a.json", "", "invalid-json"),
        ("a.jsonl", "{}\n[]\n", "invalid-json"),
    ],
)
def test_without_a_schema_a_file_must_still_be_readable(world, name, text, rule):
    declare(world, schema=None).write(f"quests/{name}", text)
    assert rules(world.check()) == [rule]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("quests/*.md", ["quests/a.md"]),
        ("quests/**/*.md", ["quests/a.md", "quests/act/b.md"]),
        ("quests/**", ["quests/a.md", "quests/act/b.md", "quests/c.yaml"]),
        ("./quests/a*/?.md", ["quests/act/b.md"]),
        ("quests\\\\*.yaml", ["quests/c.yaml"]),
        ("quests/README.md", ["quests/README.md"]),
        ("quests/.old/*.md", ["quests/.old/d.md"]),
    ],
)
def test_which_files_a_pattern_takes(tmp_path, pattern, expected):
    scratch = declare(Scratch(tmp_path), pattern)
    for name in ("a.md", "act/b.md", "c.yaml", ".old/d.md", "README.md", "~$a.md", "map.png"):
        scratch.write(f"quests/{name}", "")
    assert [finding.path for finding in scratch.check()] == expected


@pytest.mark.parametrize(
    ("references", "fields", "dangling"),
    [
        ('giver = "npc"', f"giver: {ADA}", []),
        ('giver = "npc"', "giver: null", []),
        ('giver = "npc"', "giver: player", ["giver"]),
        ('giver = "npc"', f"giver: [{ADA}, nobody]", ["giver[1]"]),
        ('"steps[].giver" = "npc"', f"steps: [{{giver: {ADA}}}, {{}}, {{giver: x}}]", ["steps[2].giver"]),
        ('reward.item = "items/{}.md"', "reward: {item: crown}", ["reward.item"]),
        ('"rewards[]" = "items/{}.md"', "rewards: [egg, Egg, 007, 7]", ["rewards[1]", "rewards[3]"]),
        ('"rewards[]" = "items/{}.md"', "rewards: [../items/egg]", ["rewards[0]"]),
        ('"rewards[]" = "items/{}.md"', "rewards: [caf\xe9, cafe\u0301]", []),
        ('file = "{}"', "file: items", ["file"]),
    ],
)
def test_references(world, references, fields, dangling):
    declare(world, schema=None, references=references).write("quests/a.yaml", fields)
    for item in ("egg", "007", "cafe\u0301"):
        world.write(f"items/{item}.md", "")
    assert [(f.rule, f.field) for f in world.check()] == [("dangling-reference", name) for name in dangling]


@pytest.mark.parametrize(
    ("target", "value", "says"),
    [
        ("items/{}.md", "egg.md", "Write only `egg`"),
        ("items/{}.md", "items/egg.md", "Write only `egg`"),
        ("items/{}.md", "secret", "git ignores"),
        ("items/{}", "tools", "is a folder and not a file. Name a file."),
        ("items/{}/index.md", "tools", "does not exist. Correct the name"),
    ],
)
def test_a_reference_to_something_that_is_there_says_what_is_amiss(world, target, value, says):
    declare(world, schema=None, references=f'item = "{target}"').write("quests/a.yaml", f"item: {value}")
    for path in ("items/egg.md", "items/secret.md", "items/tools/saw.md", ".gitignore"):
        world.write(path, "secret.md\n")
    world.commit()
    (finding,) = world.check()
    assert says in f"{finding.message}. {finding.hint}"


def test_a_target_that_is_not_staged_or_is_removed_stops_the_commit(world):
    declare(world, schema=None, references='item = "items/{}.md"').commit()
    world.write("items/an egg.md", "")
    world.git("add", world.write("quests/a.yaml", "item: an egg"))
    assert "`git add 'items/an egg.md'`" in world.run("check", "--staged", code=1).stdout
    world.commit()
    (world.root / "items/an egg.md").unlink()
    assert rules(world.staged()) == ["dangling-reference"]


def test_an_invalid_field_is_not_a_dangling_reference_too(world):
    declare(world, references='giver = "npc"').write("quests/a.yaml", "status: open\ngiver: 7\n")
    assert rules(world.check()) == ["invalid-field"]


@pytest.mark.parametrize("field", ["giver", "[].giver"])
def test_a_file_may_be_a_list_if_its_schema_says_so(world, field):
    declare(world, schema={"type": "array", "items": QUEST}, references=f'"{field}" = "npc"')
    world.write("quests/all.yaml", "- status: open\n  giver: ada-red\n- giver: ada-reed\n")
    assert places(world) == [
        ("dangling-reference", 2, 10, "[0].giver"),
        ("missing-field", 3, 3, "[1].status"),
    ]
    assert world.check()[0].hint == f"Did you mean `{ADA}`?"


def test_a_reference_is_looked_up_anew_despite_the_cache(world):
    declare(world, schema=None, references='item = "items/{}.md"').write("quests/a.yaml", "item: egg")
    world.write("items/egg.md", "")
    assert lorelint.check(world.root, cache=True).findings == ()
    (world.root / "items/egg.md").unlink()
    assert rules(lorelint.check(world.root, cache=True).findings) == ["dangling-reference"]


def test_a_linked_folder_of_records_is_reported(world, tmp_path):
    declare(world)
    symlink(world.root / "quests", tmp_path)
    assert [(finding.rule, finding.path) for finding in world.check()] == [("unreadable-file", "quests")]


def test_unsaved_text_is_judged_as_a_record(world):
    report = lorelint.check_text(declare(world).root, "quests/new.md", "---\ngiver: x\n---\n")
    assert rules(report.findings) == ["missing-field"]


def test_a_pattern_that_matches_nothing_is_not_passed_over(world, tmp_path):
    with pytest.raises(LoreError, match="nothing to check"):
        declare(Scratch(tmp_path / "alone")).check()
    assert "the pattern `quests/**` matches no file" in [each.message for each in declare(world).check()]
    world.write("quests/a.yaml", "status: open")
    assert not any("pattern" in each.message for each in world.check())


@pytest.mark.parametrize("files", ["quests/*", "quests/*.toml"])
def test_invalid_toml_is_an_error_under_any_pattern(tmp_path, files):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", f'[[collections]]\nfiles = "{files}"\n')
    scratch.write("quests/tool.toml", "a ==")
    assert [(found.rule, found.severity) for found in scratch.check()] == [("invalid-toml", "error")]


def test_a_symbolic_link_in_no_known_format_is_only_warned_of(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", '[[collections]]\nfiles = "quests/*"\n')
    scratch.write("quests/a.yaml", "a: 1")
    symlink(tmp_path / "quests/latest", "a.yaml")
    assert {each.severity for each in scratch.check()} == {"warning"}


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("[[1,2],[3,4]], [[1, 2]], [[ -f a ]] and [[ $a == b ]]", []),
        ("[[1]] and [[$5 Job]]", ["add that file", "add that file"]),
        ("[it](src/a.py:12)", ["`src/a.py#L12`"]),
        ("---\nallies: [[A]], [[B]]\n---\n", ['`["[[One]]", "[[Two]]"]`']),
        ("---\n\nIt rained.\n\n---\n", ["`***`"]),
    ],
)
def test_what_notes_really_hold(tmp_path, text, hints):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", '[[collections]]\nfiles = "*.md"\nfront_matter = "optional"\nlinks = true')
    scratch.write("note.md", text)
    assert all(hint in each.hint for hint, each in zip(hints, scratch.check(), strict=True))


@pytest.mark.parametrize("name", ["data/b.yaml", "data/b.toml", "data/b.jsonl"])
def test_an_emptied_file_of_records_is_an_error(tmp_path, name):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", '[[collections]]\nfiles = "data/*"\nrecords = "items[]"\n')
    scratch.write("data/a.yaml", "items: [{id: egg}]")
    scratch.write(name, "")
    assert [(each.message, each.severity) for each in scratch.check()] == [("this file is empty", "error")]


@pytest.mark.parametrize(
    ("link", "fixes"),
    [
        ("../../blog/index.md", ["unsafe"]),
        ("../../issues/new", []),
        ("../api/index.md", [None]),
        ("old/blog/index.md", ["unsafe"]),
    ],
)
def test_a_link_is_led_only_to_the_page_that_it_means(tmp_path, link, fixes):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", '[[collections]]\nfiles = "*/*"\nfront_matter = "optional"\nlinks = true')
    scratch.write("blog/index.md", "News.")
    scratch.write("notes/a.md", f"[it]({link})")
    assert [each.fix for each in scratch.check()] == fixes
