"""Field tables become schemas, and a table that cannot be understood is refused at its line."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from lorelint.model import LoreError, Refused
from lorelint.schema.derive import derive, kind_of, render
from lorelint.schema.portable import portable
from worlds import CHECKOUT

PAGES = sorted((CHECKOUT / "docs").glob("*-schema.md"))
HEADER = "| Field | Type | Required | Values | Description |\n|---|---|---|---|---|\n"
ROW = "| `a` | string | yes | | A. |\n"
MEMORY_PAGE = (CHECKOUT / "docs/memory-schema.md").read_text(encoding="utf-8")
MEMORY = {
    "date": "0012-03-10",
    "type": "interaction",
    "subject": "player",
    "emotional_valence": "positive",
    "weight": 0.8,
    "source": "direct",
    "faded": False,
    "fade_date": None,
}


def accepts(page, value):
    schema = derive(page, "page.md")
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema).is_valid(value)


def test_the_committed_schemas_are_those_of_the_pages():
    derived = {
        f"{kind_of(page.name)}.schema.json": render(
            portable(derive(page.read_text(encoding="utf-8"), page.name))
        )
        for page in PAGES
    }
    committed = {file.name: file.read_text(encoding="utf-8") for file in CHECKOUT.glob("schemas/*.json")}
    assert "memory.schema.json" in derived
    assert committed == derived


@pytest.mark.parametrize(
    ("old", "new", "value"),
    [
        ("| `tags` |", "| `mood` | string | no | `calm`, `wild` | Mood. |\n| `tags` |", {"mood": "wild"}),
        ("`rumor`, `secondhand` |", "`rumor`, `secondhand`, `dream` |", {"type": "dream"}),
        ("| 0 to 1 |", "| 0 to 10 |", {"weight": 7}),
        ("| `faded` | boolean | yes |", "| `faded` | boolean | no |", {"faded": ...}),
        ("| `faded` | boolean | yes | | Whether it has slipped from the NPC's mind. |\n", "", {"faded": ...}),
    ],
)
def test_editing_the_page_changes_the_verdict(old, new, value):
    memory = {key: each for key, each in (MEMORY | value).items() if each is not ...}
    assert accepts(MEMORY_PAGE, MEMORY)
    assert not accepts(MEMORY_PAGE, memory)
    assert accepts(MEMORY_PAGE.replace(old, new, 1), memory)


@pytest.mark.parametrize(
    ("kind", "values", "good", "bad"),
    [
        ("text", "", "", 1),
        ("non-empty text", "", "x", " "),
        ("Integer", "at least 0", 0, -1),
        ("integer", "`1`, `2` or `3`", 3, "3"),
        ("number", "−1 to 1", -1, -1.1),
        ("number", "0–.5", 0.5, 0.6),
        ("number", "at least 1; at most 2", 2, 3),
        ("boolean", "`true`", True, False),
        ("date or null", "", None, "3-4-12"),
        ("string or null", "`a;b`, `c`", None, "a"),
        ("string", r"a or b, matching `^(a\|b)$`", "b", "c"),
        ("list", "", [1, "a"], "a"),
        ("list of strings", "`a`, `b`; at most 1 item", ["a"], ["a", "b"]),
        ("list of numbers or null", "0 to 1", None, [2]),
        ("object", "must include `b`", {"b": 1, "c": 2}, {"c": 2}),
    ],
)
def test_the_vocabulary(kind, values, good, bad):
    page = f"{HEADER}| `a` | {kind} | yes | {values} | A. |\n"
    assert accepts(page, {"a": good, "x-mine": 1})
    assert not accepts(page, {"a": bad})


def test_parents_need_no_row():
    page = HEADER + "| `lived.wounds[].event_ref` | string | yes | | Why. |\n"
    assert accepts(page, {})
    assert accepts(page, {"lived": {"wounds": [{"event_ref": "a.md"}]}})
    assert not accepts(page, {"lived": {"wounds": [{}]}})
    assert not accepts(page, {"lived": {"wounds": [{"event_ref": "a.md", "other": 1}]}})
    assert not accepts(HEADER + "| `home.street` | string | yes | | Where. |\n", {})


def test_a_map_requires_some_keys_and_allows_more():
    page = HEADER + "| `m` | object | yes | must include `a` | M. |\n| `m.*` | number | | | One. |\n"
    assert accepts(page, {"m": {"a": 1, "b": 2, "x-note": "mine"}})
    assert not accepts(page, {"m": {"b": 2}})
    assert not accepts(page, {"m": {"a": "one"}})
    assert not accepts(page, {"m": {"a": 1, "b": "two"}})


def test_two_shapes_share_a_third_table():
    page = (
        f"Fields when `a` is present and `b` is absent:\n\n{HEADER}{ROW}\n"
        f"Fields otherwise:\n\n{HEADER}| `b` | number | yes | | B. |\n\n"
        f"{HEADER}| `c` | boolean | no | | C. |\n"
    )
    assert accepts(page, {"a": "", "c": True})
    assert accepts(page, {"b": 1, "c": True})
    assert not accepts(page, {"a": "", "b": 1})
    assert not accepts(page, {})


def test_fields_keep_their_order_and_a_plain_description():
    page = HEADER + "| `z` | string | no | | A **bold** [link](x.md) to `code`. |\n" + ROW
    fields = json.loads(render(derive(page, "page.md")))["properties"]
    assert list(fields) == ["z", "a"]
    assert fields["z"]["description"] == "A bold link to code."


@pytest.mark.parametrize(
    "page",
    [
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ROW).replace(" | ", "   |   ").replace("---", " :--- ").rstrip(),
        "Field | Type | Required | Values | Description\n-|-|-|-|-\na | string | Yes | | A.\n",
        "| **type** | Field | Required | Values | Description |\n|-|-|-|-|-|\n| string | a | yes | | A. |",
        f"{HEADER}{ROW}\n| Type | Description |\n|---|---|\n| b | c |\n",
        f"{HEADER}{ROW}\n```\n{HEADER}{ROW}```\n\n<!--\n{ROW}-->\n",
    ],
)
def test_how_a_page_is_typed_changes_nothing(page):
    assert derive(page, "page.md") == derive(HEADER + ROW, "page.md")


@pytest.mark.parametrize(
    ("page", "line", "words"),
    [
        ("# Nothing\n", 1, "no field table"),
        (HEADER.replace("Field", "Feild") + ROW, 1, "looks like a field table"),
        (f"{HEADER}{ROW}\n| Field | Type |\n|-|-|\n| b | string |\n", 5, "looks like a field table"),
        (HEADER.replace("|---|---|", "|", 1) + ROW, 1, "not part of a table"),
        (f"{HEADER}{ROW}\n{ROW}", 5, "not part of a table"),
        (f"{HEADER}{ROW}    {ROW}", 4, "not part of a table"),
        (f"{HEADER}{ROW}\n```\n\n{HEADER}{ROW}", 7, "not part of a table"),
        (f"{HEADER}{ROW}\n<!-- oops\n\n{HEADER}{ROW}", 7, "not part of a table"),
        (HEADER + "| `a` | string | yes | A. |\n", 3, "has 4"),
        (HEADER + "| `a` | string | yes | | A | B. |\n", 3, "has 6"),
        (HEADER + ROW + ROW, 4, "already has a row, on line 3"),
        (HEADER + ROW.replace("`a`", "`a, b`"), 3, "not a field's name"),
        (HEADER + ROW.replace("`a`", "a" + ".a" * 64), 3, "64 levels"),
        (HEADER + ROW.replace("string", "strng"), 3, "Did you mean `string`?"),
        (HEADER + ROW.replace("yes", "maybe"), 3, "yes or no"),
        (HEADER + ROW.replace("| |", "| calm, wild |"), 3, "backticks"),
        (HEADER + ROW.replace("| |", "| `calm`, `wild |"), 3, "backticks"),
        (HEADER + ROW.replace("| |", "| 0 to 1 |"), 3, "do not fit"),
        (HEADER + ROW.replace("| |", "| odd, matching `(` |"), 3, "regular expression"),
        (HEADER + "| `a` | number | yes | 1 to 0 | A. |\n", 3, "backwards"),
        (HEADER + "| `a` | number | yes | `many` | A. |\n", 3, "does not fit"),
        (HEADER + ROW + ROW.replace("`a`", "`a.b`"), 4, "`a` to be an object"),
        (f"Fields otherwise:\n\n{HEADER}{ROW}", 3, "two shapes"),
        (f"Fields when it rains:\n\n{HEADER}{ROW}\nFields otherwise:\n\n{HEADER}{ROW}", 3, "must read like"),
        pytest.param(HEADER + ROW + "x" * 2**20, 1, "1 MiB", id="too large"),
    ],
)
def test_a_fault_is_refused_at_its_line(page, line, words):
    with pytest.raises(Refused) as refusal:
        derive(page, "page.md")
    assert str(refusal.value).startswith(f"page.md:{line}: ")
    assert words in str(refusal.value)


ROWS = st.tuples(
    st.sampled_from(["a", "b", "a.b", "a[]", "a[].b", "a[][]", "a.*", "*", "a.*.b", "a..b", ""]).map(
        "`{}`".format
    ),
    st.sampled_from(
        ["string", "number or null", "object", "open object", "list", "list of objects", "list of"]
    ),
    st.sampled_from(["yes", "no"]),
    st.sampled_from(["", "", "", "0 to 1", "`a`", "at least 1 item", "must include `b`"])
    | st.text(max_size=3),
    st.text("ab`|\\ <", max_size=3),
).map(lambda cells: f"| {' | '.join(cells)} |\n")


@pytest.mark.slow
@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(ROWS, min_size=1, max_size=3))
def test_any_table_gives_a_valid_schema_or_a_refusal(rows):
    try:
        schema = derive(HEADER + "".join(rows), "page.md")
    except Refused as refusal:
        assert 1 <= int(str(refusal).split(":")[1]) <= len((HEADER + "".join(rows)).splitlines())
    else:
        Draft202012Validator.check_schema(schema)


def test_a_page_is_named_after_its_kind():
    assert kind_of("docs/side-quest-schema.md") == "side-quest"
    with pytest.raises(LoreError, match="named after its kind"):
        kind_of("docs/memory.md")
