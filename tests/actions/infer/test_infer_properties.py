"""Whatever the records hold, what is inferred from them accepts them."""

import json
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorelint
from worlds import Scratch

KEYS = st.sampled_from(
    ["a", "kind", "b c", "a.b", "x[]", "p|q", "`", "*", "~", "x-y", "7", "", "é", "\n", "to"]
)
TEXTS = [
    "on",
    "off",
    "",
    "2024-01-31",
    "2024-01-31T10:00:00Z",
    "https://example.org",
    "a|b",
    "`",
    "[[x]]",
    "1, 2",
]
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.just(0.5)
    | st.sampled_from(TEXTS)
    | st.text(max_size=4)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
RECORDS = st.lists(st.dictionaries(KEYS, VALUES, max_size=4), min_size=1, max_size=6)
LAYOUTS = {
    "list": lambda records: {"a.json": json.dumps(records)},
    "keys": lambda records: {
        "a.json": json.dumps({"all": {f"r{n}": each for n, each in enumerate(records)}})
    },
    "lines": lambda records: {"a.jsonl": "".join(json.dumps(each) + "\n" for each in records)},
    "files": lambda records: {f"a/r{n}.json": json.dumps(each) for n, each in enumerate(records)},
    "notes": lambda records: {
        f"a/r{n}.md": f"---\n{json.dumps(each)}\n---\n\nWords.\n" for n, each in enumerate(records)
    },
}


@pytest.mark.slow
@settings(max_examples=150)
@given(RECORDS, st.sampled_from([1, 5]), st.sampled_from(sorted(LAYOUTS)))
def test_the_files_that_were_read_pass(records, times, layout):
    with tempfile.TemporaryDirectory() as folder:
        repo = Scratch(folder)
        records = [{"id": f"r{n}"} | each for n, each in enumerate(records * times * 2)]
        for path, text in LAYOUTS[layout](records).items():
            repo.write(path, text)
        found = lorelint.infer(folder, write=True)
        assert found.written
        # Text that YAML cannot hold is at fault whatever the settings say.
        rules = {each.rule for each in repo.check()} - {"invalid-yaml", "unreadable-file"}
        assert not rules or (rules <= {"invalid-field", "unknown-field"} and "where most" in str(found.notes))
        assert not lorelint.infer(folder, write=True).written
