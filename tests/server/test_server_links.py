"""Links, headings and references to records, through a real client."""

import json

import pytest

from editors import at
from worlds import Scratch

SETTINGS = """
[[collections]]
files = "notes/**/*.md"
front_matter = "optional"
links = true
field_links = true
references = { sells = { to = "items", split = "," }, "prices.~" = "items" }

[[collections]]
name = "items"
files = "items/*"
records = "item[]"
id = "key"
schema = "item.json"
references = { lays = "items" }
"""
ITEM = {"properties": {"key": {}, "lays": {}, "size": {"enum": ["small"], "description": "How big."}}}
MIRE, NOTE, ITEMS = "notes/places/Old Mire.md", "notes/log.md", "items/farm.toml"
FARM = '[[item]]\nkey = "hen"\nlays = "egg"\n\n[[item]]\nkey = "egg"\n'


@pytest.fixture
def editor(running, tmp_path):
    repo = Scratch(tmp_path)
    repo.write("lorelint.toml", SETTINGS)
    repo.write("item.json", json.dumps(ITEM))
    repo.write(MIRE, "# Mire\n\n## The Ford\n\nWet.\n")
    repo.write(NOTE, "")
    repo.write(ITEMS, FARM)
    return running.switch_to(repo.root)


@pytest.mark.parametrize(
    ("path", "text", "label", "result"),
    [
        (NOTE, "See [[mi‸", "Old Mire", "See [[Old Mire"),
        (NOTE, "See [[O‸x|it]].", "Old Mire", "See [[Old Mire|it]]."),
        (NOTE, "[[Old Mire#‸]]", "The Ford", "[[Old Mire#The Ford]]"),
        (NOTE, "[a](pl‸)", "places/Old%20Mire.md", "[a](places/Old%20Mire.md)"),
        (NOTE, "[a](<places/Old Mire.md#‸>)", "the-ford", "[a](<places/Old Mire.md#the-ford>)"),
        (NOTE, "## Here\n[a](#‸)", "here", "## Here\n[a](#here)"),
        (NOTE, "---\nsells: hen, e‸\n---\n", "egg", "---\nsells: hen, egg\n---\n"),
        (NOTE, '---\nsells: "[[‸]]"\n---\n', "egg", '---\nsells: "[[egg]]"\n---\n'),
        (NOTE, '---\nat: "[[mi‸]]"\n---\n', "Old Mire", '---\nat: "[[Old Mire]]"\n---\n'),
        (NOTE, "---\nprices:\n  e‸\n---\n", "egg", "---\nprices:\n  egg: \n---\n"),
        (NOTE, "+++\nsells = ‸\n+++\n", "egg", '+++\nsells = "egg"\n+++\n'),
        (ITEMS, FARM + "s‸\n", "size", FARM + "size = \n"),
        (ITEMS, FARM + 'size = "‸"\n', "small", FARM + 'size = "small"\n'),
        ("items/b.toml", "item = [{}, {lays = ‸}]", "hen", 'item = [{}, {lays = "hen"}]'),
        ("items/b.yaml", "item:\n- key: a\n  ‸\n", "size", "item:\n- key: a\n  size: \n"),
        ("items/b.json", '{"item": [{"size": ‸}]}', "small", '{"item": [{"size": "small"}]}'),
    ],
)
def test_completion(editor, path, text, label, result):
    assert editor.edited(path, editor.complete(path, text)[label].text_edit) == result


def test_a_records_fields_are_not_offered_outside_it(editor):
    assert not editor.complete(ITEMS, "‸\n" + FARM)


def test_a_link_is_followed_to_its_heading_and_found_from_there(editor):
    text = "[[Old Mire#the ford|there]], [back](places/Old%20Mire.md) and `[[Old Mire]]`\n"
    assert editor.definition(NOTE, at(text, "back")) == [(MIRE, "")]
    assert editor.hover(NOTE, at(text, "there")).value.endswith("\n\n## The Ford\n\nWet.")
    mire, links = editor.text(MIRE), [(NOTE, "Old Mire#the ford"), (NOTE, "places/Old%20Mire.md")]
    assert editor.references(MIRE, at(mire, "Wet")) == links
    assert editor.references(MIRE, at(mire, "Ford")) == links[:1]


def test_a_link_in_a_field_is_followed(editor):
    assert editor.definition(NOTE, at('---\nat: "[[Old Mire]]"\n---\n', "Mire")) == [(MIRE, "")]
    assert editor.references(MIRE, at(editor.text(MIRE), "Wet")) == [(NOTE, "Old Mire")]


def test_a_reference_is_followed_to_its_record_and_found_from_there(editor):
    text = "---\nsells: hen, egg\nprices: {egg: 1}\n---\n"
    assert editor.definition(NOTE, at(text, "hen")) == [(ITEMS, '"hen"')]
    assert editor.definition(NOTE, at(text, "egg:")) == [(ITEMS, '"egg"')]
    found = editor.references(ITEMS, at(FARM, 'key = "egg"'))
    assert found == [(ITEMS, '"egg"'), (NOTE, "egg"), (NOTE, "egg")]
    assert "How big." in editor.hover(ITEMS, FARM + 'si‸ze = "small"\n').value


@pytest.mark.slow
def test_a_heading_that_is_being_changed_breaks_the_link_to_it(editor):
    editor.type(NOTE, "---\nsells: hen\nprices: {egg: 1}\n---\n[[Old Mire#The Ford]]\n")
    editor.type(MIRE, "## The Bridge\n")
    editor.expect({NOTE: ["broken-link"]})
    editor.type(MIRE, "## The Ford\n")
    editor.expect({})
