"""A list that is replaced keeps the style that it was written in."""

import pytest

from lorelint.documents.syntax import JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ('a:\n  - "x"\nb: 1', ["x", "y"], 'a:\n  - "x"\n  - "y"\nb: 1'),
        ("a:\n- x\n- two words", ["two words", "z", "no"], 'a:\n- two words\n- z\n- "no"'),
        ("a:  # Ours.\n  - p  # P\n\n  # Q\n  - q\n", ["q", "p"], "a:  # Ours.\n  # Q\n  - q\n  - p  # P\n"),
        ("a:\n  - p  # P\n  - q\n# B\nb: 1", ["r"], "a:\n  - r\n  # P\n# B\nb: 1"),
        ("a:\n  - p\n  - p", ["p"], "a:\n  - p"),
        ("a:\n  - |\n    One.\n  - q\nb: 1", ["One.\n", "r"], "a:\n  - |\n    One.\n  - r\nb: 1"),
        ("a:\n  - q\n  - |\n    One.\nb: 1", ["One.\n", "r"], "a:\n  - |\n    One.\n  - r\nb: 1"),
        ("a:\n  - k: 1", [{"k": 1}, {"k": 2, "m": 3}], "a:\n  - k: 1\n  - k: 2\n    m: 3"),
        ("a:\n  - 1", [True], "a:\n  - true"),
        ("a:\n  - p\nb: 1", [], "a: []\nb: 1"),
        ("a: [p, q]", ["p", "r"], "a: [p, r]"),
        ('a: ["p"]', ["p", "r"], 'a: ["p", "r"]'),
        ("a: [\n  p,\n  ]", ["p", "r"], "a: [\n  p,\n  r,\n  ]"),
    ],
)
def test_a_list_in_yaml(old, value, new):
    assert YAML_SYNTAX.set_values(old, {("a",): value}, lambda _: ()) == new


@pytest.mark.parametrize(
    ("syntax", "old", "new"),
    [
        (JSON_SYNTAX, '{"a": ["p"]}', '{"a": ["p", "r"]}'),
        (JSON_SYNTAX, '{\n\t"a": [\n\t\t"p"\n\t]\n}', '{\n\t"a": [\n\t\t"p",\n\t\t"r"\n\t]\n}'),
        (TOML_SYNTAX, 'a = [\n  "p",\n]\n', 'a = [\n  "p",\n  "r",\n]\n'),
    ],
)
def test_a_list_in_json_or_toml(syntax, old, new):
    assert syntax.set_values(old, {("a",): ["p", "r"]}, lambda _: ()) == new
