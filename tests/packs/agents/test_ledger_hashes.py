import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.documents.timestamps import instant
from lorelint.model import LoreError
from lorelint.packs.agents.ledger import entries as ledger
from lorelint.packs.agents.ledger.persona import holds_protocol, protocol_offset

PROTOCOL = "## Memory Protocol\n\n### Session start\n\nBefore every\nresponse, and at SESSION END.\n\n"


def test_the_hash_is_of_sorted_compact_unescaped_json_with_whole_numbers():
    written = '{"learnings":{"a":[{"b":2,"c":0.5},true,0],"ก":"é"},"outcome":{"confidence":1}}'
    learnings = {"ก": "é", "a": [{"c": 0.5, "b": 2.0}, True, -0.0]}
    assert ledger.content_hash({"confidence": 1.0}, learnings) == hashlib.md5(written.encode()).hexdigest()
    assert ledger.content_hash(1e23, {}) == ledger.content_hash(10**23, {})


def test_lone_surrogates_have_hashes_of_their_own():
    assert ledger.content_hash("\ud800", {}) != ledger.content_hash("\ud801", {})


def test_a_session_id_keeps_the_timestamps_own_clock():
    assert ledger.session_id("0001-11-21t02:40:45.5+07:00", "1f0c3a9e77") == "00011121_024045_1f0c3a9e"
    with pytest.raises(LoreError, match="not a time"):
        ledger.session_id("yesterday", "1f0c3a9e77")


@pytest.mark.parametrize(
    ("timestamp", "utc"),
    [
        ("2025-11-21T02:40:45+07:00", (2025, 11, 20, 19, 40, 45)),
        ("2025-11-21t02:40:45.1234567891234z", (2025, 11, 21, 2, 40, 45, 123456)),
        ("2016-12-31T15:59:60.5-08:00", (2016, 12, 31, 23, 59, 59, 999999)),
    ],
)
def test_instants(timestamp, utc):
    assert instant(timestamp) == datetime(*utc, tzinfo=UTC)


@pytest.mark.parametrize(
    "timestamp",
    [
        "2025-11-21T02:40:45",
        "2025-11-21 02:40:45Z",
        "2025-11-21T02:40:45Z\n",
        "2025-11-21T02:40:45+0700",
        "2025-11-21T02:40:45+07:60",
        "2025-11-21T02:40:45.Z",
        "2025-11-21T02:40:60Z",
        "2025-11-21T24:00:00Z",
        "2025-02-30T02:40:45Z",
        "２０２５-11-21T02:40:45Z",
    ],
)
def test_what_is_no_instant(timestamp):
    assert instant(timestamp) is None


def test_the_first_and_last_instants_can_be_compared():
    first, last = map(instant, ("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"))
    assert first < last
    assert last - first > ledger.REPEAT_WINDOW == timedelta(days=1)


def test_the_same_constraint():
    assert ledger.constraint_key(" Straße  CAFE\u0301. ") == ledger.constraint_key("strasse café")
    assert ledger.constraint_key("Ask!") != ledger.constraint_key("Ask")


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("\ufeff" + PROTOCOL, True),
        ("---\n## note\n---\n# Liam\n```\n## A\n```\n<!--\n## B\n-->\n" + PROTOCOL, True),
        ("## Tone\n\n" + PROTOCOL, False),
        (PROTOCOL.replace("Protocol", "Rules"), False),
        (PROTOCOL.replace("###", "##"), False),
        (PROTOCOL.replace("SESSION END", "<!-- session end -->"), False),
        ("````\n```\n" + PROTOCOL + "````\n", False),
    ],
)
def test_holding_the_protocol(text, holds):
    assert holds_protocol(text) is holds


@pytest.mark.parametrize(
    "marked",
    ["|", "# Liam\nHi|", "# Liam\n\n|## Tone\n", "Hi\n|~~~\n## A\n", "|<!--\n## A", "`<!--`\n|## A\n-->"],
)
def test_where_the_protocol_goes(marked):
    assert protocol_offset(marked.replace("|", "")) == marked.index("|")


LINES = ["---", "```", "````", "~~~", "<!--", "-->", "a <!-- b", "# A", "## B", "### C", "text", ""]


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_a_protocol_put_at_the_offset_is_held(lines):
    text = "".join(f"{line}\n" for line in lines)
    offset = protocol_offset(text)
    assert holds_protocol(text[:offset] + PROTOCOL + text[offset:])
