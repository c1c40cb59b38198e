"""The templates, their pages and the spec's examples cannot drift from the schemas."""

import json
import re

import frontmatter
import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from worlds import CHECKOUT

TEMPLATES = {
    file.stem: file for file in (CHECKOUT / "templates").iterdir() if file.suffix in (".md", ".jsonl")
}
MARKDOWN_KINDS = ["memory", "soul", "town", "anchor"]


def read(path):
    return (CHECKOUT / path).read_text(encoding="utf-8")


def schema_of(kind):
    return json.loads(read(f"schemas/{kind}.schema.json"))


def load(text):
    post = frontmatter.loads(text)
    blocks = re.findall(r"^```(core|lived)\n(.*?)^```$", post.content, re.MULTILINE | re.DOTALL)
    return post.metadata | {name: YAML(typ="safe").load(block) for name, block in blocks}


def with_optional_fields(text):
    """The template after a writer has switched on everything that is commented out."""
    text = re.sub(r" \[\]\n(?=#   - )", "\n", text)
    return re.sub(r"^# (?=\w+: |  )", "", text, flags=re.MULTILINE)


def fields(schema, value, path=""):
    """Each field of a schema as (path, its schema, whether the value has it)."""
    for name, field in schema.get("properties", {}).items():
        yield path + name, field, name in value
        if name in value:
            yield from fields(field, value[name], f"{path}{name}.")
    if "properties" in schema.get("items", {}):
        yield from fields(schema["items"], value[0] if value else {}, path)


def assert_lists_everything(schema, value, text):
    found = list(fields(schema, value))
    assert found
    assert [path for path, _, present in found if not present] == []
    choices = [choice for _, field, _ in found for choice in field.get("enum", [])]
    assert [choice for choice in choices if not re.search(rf"\b{choice}\b", text)] == []


@pytest.mark.parametrize("kind", [*MARKDOWN_KINDS, "ledger", "persona"])
def test_the_page_holds_the_template_verbatim(kind):
    block = re.search(r"^````\w+\n(.*?)^````$", read(f"docs/templates/{kind}.md"), re.MULTILINE | re.DOTALL)
    assert block[1] == read(TEMPLATES[kind])


@pytest.mark.parametrize("kind", MARKDOWN_KINDS)
def test_a_template_lists_every_field_and_choice(kind):
    text = read(TEMPLATES[kind])
    notes = "\n".join(re.findall(r"^ *# \w+ - .*", text, re.MULTILINE))
    assert_lists_everything(schema_of(kind), load(with_optional_fields(text)), notes)


@pytest.mark.parametrize("kind", MARKDOWN_KINDS)
def test_a_template_is_valid_once_its_blanks_are_filled(kind):
    text = read(TEMPLATES[kind]).replace('""', '"filled"')
    validator = Draft202012Validator(schema_of(kind))
    validator.validate(load(text))
    validator.validate(load(with_optional_fields(text)))
    assert set(load(text)) == set(schema_of(kind)["required"])


@pytest.mark.parametrize("kind", MARKDOWN_KINDS)
def test_each_field_follows_its_own_note(kind):
    lines = read(TEMPLATES[kind]).splitlines()
    named = [(at, match[1]) for at, line in enumerate(lines) if (match := re.match(r"(?:# )?(\w+):", line))]
    assert named
    assert [name for at, name in named if not lines[at - 1].startswith(f"# {name} - ")] == []


def test_the_ledger_template_shows_both_shapes():
    schema = schema_of("ledger")
    for shape, line in zip(["else", "then"], read(TEMPLATES["ledger"]).splitlines(), strict=True):
        entry = json.loads(line)
        Draft202012Validator(schema).validate(entry)
        assert_lists_everything(schema[shape], entry, entry["x-note"])


def test_the_persona_is_one_protocol_section_with_the_three_steps():
    text = read(TEMPLATES["persona"]).casefold()
    assert re.findall(r"^#.*", text, re.MULTILINE) == ["## memory protocol"]
    assert all(step in text for step in ("session start", "before every response", "session end"))
    assert set(re.findall(r"{.*?}", text)) == {"{agent}"}


@pytest.mark.parametrize("kind", ["memory", "anchor", "ledger", "amendment"])
def test_the_examples_on_a_spec_page_are_valid(kind):
    page = read(f"docs/{kind}-schema.md")
    examples = [load(text) for text in re.findall(r"```markdown\n(.*?)```", page, re.DOTALL)]
    examples += [json.loads(line) for line in page.splitlines() if re.match(r'{.*"timestamp"', line)]
    assert examples
    for example in examples:
        Draft202012Validator(schema_of(kind)).validate(example)
