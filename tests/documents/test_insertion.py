"""Items are copied into every usual layout, and into an odd one rightly or not at all."""

import json
from itertools import combinations

import pytest

from lorelint.documents import formats
from lorelint.documents.insertion import Insertion, with_items
from lorelint.model import Refused

IDS = "abc"


def each(form, ids, between=""):
    return between.join(form.replace("@", name) for name in ids)


LISTS = [
    (formats.JSON, lambda ids: json.dumps({"x": [{"id": each} for each in ids], "y": 1}, indent="\t")),
    (formats.JSON, lambda ids: '{"x": [' + each('\n  {"id": "@"}', ids, ",") + "\n]}"),
    (formats.YAML, lambda ids: "x:\n" + each("- id: @\n  says: |\n    One.\n\n    Two.\n", ids) + "y: 1\n"),
    (formats.YAML, lambda ids: "x:  # all\n" + each("\n    # Of @.\n    -   id: @\n", ids)),
    (formats.YAML, lambda ids: "x:\n" + each("  -\n    id: @\n", ids)),
    (formats.YAML, lambda ids: "x:\n" + each("  - {id: @}\n", ids).rstrip()),
    (formats.YAML, lambda ids: "y: 1\n" + "x:\n" * bool(ids) + each("  - id: @\n", ids)),
    (formats.TOML, lambda ids: "y = 1\n" + each('\n[[x]]\nid = "@"\nsays = """\nOne.\n"""\n', ids)),
    (formats.TOML, lambda ids: "x = [\n" + each('  { id = "@" },\n', ids) + "]\n"),
    (formats.TOML, lambda ids: (each('[[x]]\nid = "@"\n', ids) or "x = []\n") + "[y]\nn = 1\n"),
    (formats.JSON, lambda ids: json.dumps({"x": [{"id": each} for each in ids]} if ids else {})),
]
MAPPINGS = [
    (formats.JSON, lambda ids: json.dumps({each: {"n": 1} for each in ids}, indent=2)),
    (formats.YAML, lambda ids: "# All.\n" + each("@:\n  n: 1\n", ids)),
    (formats.TOML, lambda ids: each("[@]\nn = 1\n[@.cost]\ngold = 1\n", ids, "\n")),
    (formats.TOML, lambda ids: each("@ = { n = 1 }\n", ids)),
]
KEPT = ["".join(kept) for count in range(3) for kept in combinations(IDS, count)]


def check(format, layout, kept, holder, key):
    lost = [(key(name), sum(other < name for other in kept)) for name in IDS if name not in kept]
    insertions = [Insertion((*holder, name), holder, at) for name, at in lost]
    text = with_items(format.syntax, layout(IDS), layout(kept), insertions)
    assert format.syntax.load(text, True) == format.syntax.load(layout(IDS), True)
    rest = iter(text)
    assert all(letter in rest for letter in layout(kept).replace("x = []\n", "") if not letter.isspace())


@pytest.mark.parametrize(("format", "layout"), LISTS)
def test_items_of_a_list(format, layout):
    for kept in KEPT:
        check(format, layout, kept, ("x",), IDS.index)


@pytest.mark.parametrize(("format", "layout"), MAPPINGS)
def test_items_of_a_mapping(format, layout):
    for kept in KEPT:
        check(format, layout, kept, (), str)


def test_what_stands_in_the_lists_place_is_not_overwritten():
    with pytest.raises(Refused):
        with_items(formats.YAML.syntax, "x: [1]\n", "x: none\n", [Insertion(("x", 0), ("x",), 0)])
