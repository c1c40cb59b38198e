"""A safe fix keeps every meaning, a promised fix is made, and a hint names no other number."""

import json
import re

import pytest

from fixes import mended
from lorelint import amend, fix, rumor
from lorelint.wording import nearest
from worlds import BRAM, MEMORY, SOUL, Scratch, memory, rules

NUMBER = {"type": "number"}


def typed(tmp_path, path, text, properties, settings=""):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", f'[[collections]]\nfiles = "{path}"\nschema = "s.json"\n{settings}\n')
    scratch.write("s.json", json.dumps({"properties": properties, "required": list(properties)}))
    scratch.write(path, text)
    return scratch


@pytest.mark.parametrize(
    ("written", "field", "offered"),
    [
        ("'“Never,” she wrote — “never.”'", {"type": "string", "maxLength": 28}, None),
        ("'“Never”'", {"type": "string", "maxLength": 5}, None),
        ("'“ab”'", {"type": "string", "pattern": "^[a-z]+$"}, "unsafe"),
        ('"1.10"', NUMBER, "unsafe"),
        ('"1.000"', {"type": "integer"}, "unsafe"),
        ('"01234"', NUMBER, "unsafe"),
        ('"+4930123"', NUMBER, "unsafe"),
        ('"12e3"', NUMBER, "unsafe"),
        ('"0x10"', NUMBER, "unsafe"),
        ('"12345678901234567890.5"', NUMBER, "unsafe"),
        ("1,5", NUMBER, "unsafe"),
        ("5'", NUMBER, "unsafe"),
        ('"No"', {"type": ["string", "boolean"], "minLength": 3}, "unsafe"),
        ("not able", {"enum": ["notable"]}, "unsafe"),
        ("nowhere", {"enum": ["now here"]}, "unsafe"),
        ("A'", {"enum": ["A", "B"]}, "unsafe"),
        ("“A’", {"enum": ["A", "B"]}, "unsafe"),
        ("no'", {"type": "boolean"}, "unsafe"),
        ("1 0", {"enum": ["10"]}, None),
        ("Maße", {"enum": ["masse"]}, None),
        ("None", {"enum": [None, "low"]}, None),
    ],
)
def test_a_value_that_could_mean_something_else_is_kept(tmp_path, written, field, offered):
    scratch = typed(tmp_path, "a.yaml", f"a: {written}\n", {"a": field})
    outcome, report = fix(scratch.root)
    assert outcome.paths == ()
    assert [found.fix for found in report.findings] == [offered]


@pytest.mark.parametrize(
    ("written", "field", "wanted"),
    [
        ('"12"', NUMBER, "12"),
        ('"1.5"', NUMBER, "1.5"),
        ("“−3”", NUMBER, "-3"),
        ("yes", {"type": "boolean"}, "true"),
        ("“Shut”", {"enum": ["shut"]}, "shut"),
        ('" In Use "', {"enum": ["in use"]}, '"in use"'),
        ("well–known", {"enum": ["well-known"]}, "well-known"),
        ("a'", {"enum": ["A", "A'"]}, '"A\'"'),
    ],
)
def test_a_value_with_one_meaning_is_mended(tmp_path, written, field, wanted):
    scratch = typed(tmp_path, "a.yaml", f"a: {written}\n", {"a": field})
    fix(scratch.root)
    assert scratch.read("a.yaml") == f"a: {wanted}\n"


@pytest.mark.parametrize(
    ("end", "settings", "is_offered"),
    [("#3", "", True), ("#old", "append_only = true", True), ("#3", "append_only = true", False)],
)
def test_a_cut_value_is_called_a_comment_only_where_history_allows_it(tmp_path, end, settings, is_offered):
    [found] = typed(tmp_path, "a.yaml", f"a: gate {end}\n", {"a": {"type": "string"}}, settings).check()
    assert found.rule == "cut-value"
    assert ("put a space" in found.hint) is is_offered


@pytest.mark.parametrize("weight", ["0,6", '"0.60"', '".6"'])
def test_a_memorys_weight_is_a_quantity(world, weight):
    world.write(MEMORY, memory(weight=weight))
    fix(world.root)
    assert world.read(MEMORY) == memory(weight="0.6")


def linked(tmp_path, text):
    scratch = Scratch(tmp_path)
    settings = '[[collections]]\nfiles = "**/*.md"\nfront_matter = "optional"\nlinks = true\n'
    scratch.write("lorelint.toml", settings)
    for path in ("2024/minutes.md", "LICENSE.md", "plan-1.md", "places/Mire.md"):
        scratch.write(path, "# Step 1\n\n## Version 1.2\n")
    scratch.write("a.md", text)
    return scratch


@pytest.mark.parametrize("link", ["[a](vendor/LICENSE.md)", "[a](Mire.md)", "[[old/Mire]]"])
def test_a_file_of_the_same_name_elsewhere_is_a_guess(tmp_path, link):
    scratch = linked(tmp_path, link)
    assert fix(scratch.root).outcome.paths == ()
    assert fix(scratch.root, unsafe=True).report.findings == ()


def test_a_links_letter_case_is_mended(tmp_path):
    scratch = linked(tmp_path, "[a](Places/mire.md#step-1)")
    fix(scratch.root)
    assert scratch.read("a.md") == "[a](places/Mire.md#step-1)"


@pytest.mark.parametrize(
    "link", ["[a](2023/minutes.md)", "[[2023/minuts]]", "[[plan-1155]]", "[a](plan-1.md#step-2)"]
)
def test_no_link_is_led_to_another_number(tmp_path, link):
    [found] = linked(tmp_path, link).check()
    assert found.fix is None
    assert "Did you mean" not in found.hint


def test_a_hint_spells_a_headings_number_as_an_anchor(tmp_path):
    [found] = linked(tmp_path, "[a](plan-1.md#version-1.2)").check()
    assert found.hint == "Did you mean `version-12`?"


@pytest.mark.parametrize(
    ("word", "names", "meant"),
    [
        ("plan-1155", ["plan-1", "plan-115"], None),
        ("paln-12", [*(f"paln-{number}" for number in range(120, 129)), "plan-12"], "plan-12"),
        ("adr-7", ["adr-007"], "adr-007"),
        ("v0.05", ["v0.5"], None),
        ("-150", ["150"], None),
    ],
)
def test_the_nearest_name_has_the_same_numbers(word, names, meant):
    assert nearest(word, names) == meant


def test_no_choice_of_another_number_is_proposed(tmp_path):
    [found] = typed(tmp_path, "a.yaml", "a: 1.5\n", {"a": {"enum": [1, 2]}}).check()
    assert "Did you mean" not in (found.hint or "")


def test_a_name_above_a_records_fields_is_not_dropped(tmp_path):
    scratch = typed(tmp_path, "a.yaml", "en:\n  a: 1\n", {"a": NUMBER})
    outcome, report = fix(scratch.root)
    assert outcome.paths == ()
    assert [found.fix for found in report.findings] == ["unsafe"]


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("\n---\na: 1\n---\nWords.\n", "safe"),
        ("---\na: 1\n\nWords.\n", "safe"),
        ("---a: 1\n---\nWords.\n", "safe"),
        ("```yaml\n---\na: 1\n---\n```\n", "unsafe"),
        ("a: 1\n\nWords.\n", "unsafe"),
        ("---a: 1b: 2---Words.\n", "unsafe"),
    ],
)
def test_only_the_fences_of_a_projects_own_page_are_safe_to_mend(tmp_path, text, offered):
    [found] = typed(tmp_path, "a.md", text, {"a": NUMBER}).check()
    assert (found.rule, found.fix) == ("broken-front-matter", offered)


def with_deleted_rumor(world, is_committed):
    """Return the path and text of a rumor that was rewritten by hand, committed and deleted."""
    world.write(MEMORY, memory(witnesses=f"[{BRAM}]"))
    [path] = fix(world.root).outcome.made
    text = world.read(path).replace("generated: true\n", "") + "I doubt it.\n"
    world.write(path, text)
    world.commit()
    (world.root / path).unlink()
    if is_committed:
        world.commit()
    return path, text


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_deleted_rumor_comes_back(world, is_committed):
    path, text = with_deleted_rumor(world, is_committed)
    outcome, report = fix(world.root)
    assert world.read(path) == text
    assert [(event.kind, event.path) for event in outcome.events] == [("restored", path)]
    assert report.findings == ()
    assert world.staged() == ()


def test_a_rumor_with_new_words_does_not_take_a_deleted_ones_name(world):
    path, _ = with_deleted_rumor(world, is_committed=True)
    outcome = rumor(world.root, MEMORY, [BRAM], body="They say it flooded. Maybe so.")
    assert outcome.made == (path.replace(".md", "-2.md"),)


def test_a_rumor_that_was_deleted_on_purpose_stays_deleted(world):
    path, _ = with_deleted_rumor(world, is_committed=False)
    amend(world.root, [path], reason="He never said that.")
    assert fix(world.root).outcome.made == (path.replace(".md", "-2.md"),)


AFTER = "```lived\n{old}```\n```lived\n{new}```\n"
INSIDE = "```lived\n```lived\n{new}```\n```lived\n{old}```\n```\n"


def with_two_blocks(world, layout, change):
    head, old = re.fullmatch(r"(.*)```lived\n(.*)```\n", world.read(SOUL), re.DOTALL).groups()
    world.write(SOUL, head + layout.format(old=old, new=change(old)))


@pytest.mark.parametrize("layout", [AFTER, INSIDE])
@pytest.mark.parametrize("point", [".", ","])
def test_the_newest_lived_block_is_kept(world, layout, point):
    def change(old):
        return old.replace("spring", "autumn").replace("seed: 0.5", f'seed: "0{point}5"', 1)

    with_two_blocks(world, layout, change)
    mended(world, unsafe=True)
    kept, aside = world.read(SOUL).split("## Set aside")
    assert "autumn" in kept
    assert "spring" in aside
    assert world.check() == ()


@pytest.mark.parametrize("layout", [AFTER, INSIDE])
@pytest.mark.parametrize("newest", ['{"current_state": "Old and wise."}\n', "current_state: a: b\n"])
def test_an_older_lived_block_never_replaces_a_newer(world, layout, newest):
    with_two_blocks(world, layout, lambda _: newest)
    outcome, report = fix(world.root, unsafe=True)
    assert outcome.paths == ()
    assert rules(report.findings) == ["broken-soul"]


def test_lived_blocks_of_unknown_age_are_left_to_a_person(world):
    with_two_blocks(world, "```lived\n{old}```lived\n{new}```\n", lambda old: old.replace("spring", "autumn"))
    assert fix(world.root, unsafe=True).outcome.paths == ()


def test_a_value_that_an_alias_repeats_is_promised_no_fix(tmp_path):
    text = "- is: &usual Shut\n- is: *usual\n- is: Ajar\n"
    scratch = typed(tmp_path, "a.yaml", text, {"is": {"enum": ["shut", "ajar"]}}, 'records = "[]"')
    assert [found.fix for found in scratch.check()] == [None, None, "safe"]
    fix(scratch.root)
    assert scratch.read("a.yaml") == text.replace("Ajar", "ajar")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{"needs": {"Egg": 1, "egg": 2}}'),
        ("a.toml", "[needs.Egg]\nn = 1\n"),
        ("a.yaml", "a: &n 1\nneeds: {Egg: *n}\n"),
    ],
)
def test_a_name_that_cannot_be_changed_is_promised_no_fix(tmp_path, path, text):
    scratch = typed(tmp_path, path, text, {}, 'references = { "needs.~" = "items/{}.txt" }')
    scratch.write("items/egg.txt", "")
    assert [(found.rule, found.fix) for found in scratch.check()] == [("dangling-reference", None)]
