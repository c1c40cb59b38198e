"""The key store, the short-term buffer and the watchers."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorelint
from lorelint.documents.fields import load_fields
from systems import symlink
from worlds import Scratch

LEXICON = "world/anchors/lexicon.yaml"
COOK = "world/anchors/cook.md"
BY_HAND = (
    "\ufeff---\r\n# Keep this.\r\ntype: role\r\nsubject: Bo  # and this\r\nsummary: 'Bo cooks.'\r\n"
    "updated: 0001-01-01\r\nattributes:\r\n  voice: gruff\r\nwatchers:\r\narchived: true\r\n---\r\n"
    "\r\nα cook\r\n\r\n<!-- ask the author -->\r\n"
)


@pytest.fixture
def store(tmp_path):
    scratch = Scratch(tmp_path / "project")
    scratch.write("lorelint.toml", "")
    scratch.write(
        LEXICON, "symbols:\n  🍲: stew\nwatchers:\n  time: {🌙: late night}\n  mood: {⚡: afraid}\n"
    )
    return scratch


def ingest(store, key="cook", **fields):
    usual = {"type": "role", "subject": "Bo", "summary": "Bo cooks.", "text": "α cook", "date": "0001-01-01"}
    return lorelint.anchor_ingest(store.root, key, **usual | fields)


def keys(store, text="Bo", **options):
    return [anchor.key for anchor in lorelint.anchor_recall(store.root, text, **options)]


def test_ingest_writes_the_one_layout(store):
    assert (
        ingest(store, text="α cook Θ{🍲}\r\n", role="cook", attributes={"voice": "no"}, mood="glad") == COOK
    )
    assert store.read(COOK) == (
        '---\ntype: role\nsubject: "Bo"\nsummary: "Bo cooks."\nupdated: "0001-01-01"\nrole: "cook"\n'
        'attributes: {voice: "no"}\nwatchers: {mood: "glad"}\n---\n\nα cook Θ{🍲}\n'
    )
    assert store.check() == ()
    found = lorelint.anchor_recall(store.root, "Bo")
    assert found == [lorelint.Anchor("cook", "Bo cooks.", "is cook, containing (stew)")]


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*"\"'#:{}[]\\\n\x85\u2028\x1b é🍲", "\n---\n", "archived: true"])).map("".join)
)
def test_any_text_stays_one_value(tmp_path_factory, text):
    store = Scratch(tmp_path_factory.mktemp("anchor"))
    store.write("lorelint.toml", "")
    ingest(store, summary=f"x{text}", attributes={f"k{text}": text})
    lorelint.anchor_update(store.root, "cook", date="0001-01-02", context=text)
    fields = load_fields(store.read(COOK).split("\n---\n")[0].removeprefix("---\n"))
    assert (fields["summary"], fields["context"], fields["attributes"]) == (
        f"x{text}",
        text,
        {f"k{text}": text},
    )
    assert keys(store) == ["cook"]


@pytest.mark.parametrize(
    ("fields", "code", "says"),
    [
        ({"key": "cook"}, 1, "exists already"),
        ({"type": "chef"}, 1, "`chef`"),
        ({"subject": " "}, 1, "`subject`"),
        ({"summary": "\udcff"}, 1, "UTF-8"),
        ({"text": "α 🦑"}, 1, "not in the lexicon"),
        ({"text": "Θ{a"}, 1, "never closed"),
        ({"text": " "}, 1, "empty"),
        ({"text": "a" * (2 << 20)}, 1, "1 MiB"),
        ({"date": "0001-01-31"}, 2, "days 01 to 30"),
        ({"key": "../../../out"}, 2, "cannot be an anchor's key"),
        ({"key": "Cook"}, 2, "cannot be an anchor's key"),
        ({"key": "readme"}, 2, "never reads"),
        ({"key": "a" * 300}, 1, "255 bytes"),
    ],
    ids=lambda value: ascii(value)[:25],
)
def test_a_refused_ingest_writes_nothing(store, fields, code, says):
    ingest(store)
    before = store.files()
    with pytest.raises(lorelint.LoreError) as caught:
        ingest(store, **{"key": "other"} | fields)
    told = [str(caught.value), *(finding.message for finding in getattr(caught.value, "findings", ()))]
    assert (caught.value.exit_code, says in " ".join(told)) == (code, True)
    assert store.files() == before


def test_a_long_anchor_is_written_with_a_warning(store):
    skipped = []
    ingest(store, text="a " * 151, on_skip=skipped.append)
    assert "151 words" in skipped[0].reason
    assert [finding.rule for finding in store.check()] == ["long-anchor"]


def test_nothing_is_written_through_a_link(store):
    outside = Scratch((store.root / "world/anchors").rename(store.root.parent / "outside"))
    symlink(store.root / "world/anchors", outside.root)
    with pytest.raises(lorelint.Refused, match="symbolic link"):
        ingest(store)
    assert list(outside.files()) == ["lexicon.yaml"]


def test_update_touches_only_what_it_must(store):
    store.write(COOK, BY_HAND)
    changes = {"summary": "Bo cooks.", "attributes": {"hat": "tall"}, "time": "dawn", "text": "α cook Ω 🍲"}
    lorelint.anchor_update(store.root, "cook", date="0002-01-01", **changes)
    assert store.read(COOK) == (
        BY_HAND.replace("0001-01-01", '"0002-01-01"')
        .replace("gruff", 'gruff\r\n  hat: "tall"')
        .replace("watchers:", 'watchers: {time: "dawn"}')
        .replace("true", "false")
        .replace("α cook", "α cook Ω 🍲")
    )


def test_update_mends_a_fault_or_refuses(store):
    store.write(COOK, broken := BY_HAND.replace("type: role", "type: chef"))
    for changes in ({}, {"type": "baker"}, {"type": "role", "text": "α"}):
        with pytest.raises(lorelint.Refused):
            lorelint.anchor_update(store.root, "cook", date="0002-01-01", **changes)
        assert store.read(COOK) == broken
    lorelint.anchor_update(store.root, "cook", date="0002-01-01", type="role")
    assert keys(store) == ["cook"]
    with pytest.raises(lorelint.LoreError, match="Did you mean `cook`"):
        lorelint.anchor_update(store.root, "cooks", date="0002-01-01")


def test_updates_at_once_lose_nothing(store):
    def update(number):
        lorelint.anchor_update(store.root, "cook", date="0001-01-02", attributes={f"n{number}": "kept"})

    ingest(store)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(update, range(8)))
    assert store.read(COOK).count('"kept"') == 8


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("Where is BO  ANSEL’s ladle?", True),
        ("Ask the ship's cook.", True),
        ("galley-hand", True),
        ("a galley hand", True),
        ("Bo Anselm", False),
        ("ship's cooking", False),
        ("Bo cooks.", False),
        ("", False),
    ],
)
def test_key_subject_and_role_are_found_as_whole_words(store, text, is_found):
    ingest(store, "galley-hand", subject="Bo Ansel", role="ship's cook")
    assert keys(store, text) == ["galley-hand"] * is_found


def test_watchers_rank_before_dates(store):
    ingest(store, "both", text="α 🌙", mood="Afraid")
    ingest(store, "dense", text="🌙 🌙", time="late night", date="0002-01-01")
    ingest(store, "field", time="Late Night", date="0003-01-01")
    ingest(store, "denied", text="∇ 🌙", location="late night", date="0004-01-01")
    assert keys(store) == ["denied", "field", "dense", "both"]
    assert keys(store, time="late night", mood="afraid") == ["both", "field", "dense", "denied"]
    assert keys(store, time="🌙", mood="⚡") == ["both", "field", "dense", "denied"]


def test_broken_anchors_cost_only_themselves(store):
    ingest(store)
    store.write("world/anchors/torn.md", "---\nsubject: Bo")
    store.write("world/anchors/squid.md", store.read(COOK).replace("α cook", "α 🦑"))
    store.write(LEXICON, "symbols: [")
    skipped = []
    assert keys(store, date="0001-02-01", on_skip=skipped.append) == ["cook"]
    assert [skip.path.rpartition("/")[2] for skip in skipped] == ["lexicon.yaml", "squid.md", "torn.md"]


def test_only_a_dated_recall_marks_an_anchor_as_used(store):
    ingest(store)
    before = store.read(COOK)
    keys(store)
    assert store.read(COOK) == before
    keys(store, date="0003-02-30")
    assert store.read(COOK) == before.replace("\n---\n", '\nlast_used: "0003-02-30"\n---\n')


def test_expiry_counts_whole_steps_from_the_last_update_or_use(store):
    def expire(date):
        return lorelint.anchor_expire(store.root, date=date, older_than=6)

    ingest(store, date="0001-01-15")
    ingest(store, "used", subject="Ines", date="0001-01-15")
    keys(store, "Ines", date="0001-03-01")
    assert expire("0001-08-14") == []
    assert expire("0001-08-15") == ["cook"]
    assert keys(store, "Bo and Ines") == ["used"]
    assert expire("0001-10-01") == ["used"]
    lorelint.anchor_update(store.root, "cook", date="0001-10-01")
    assert (keys(store, "Bo and Ines"), store.check()) == (["cook"], ())


def test_each_conversation_keeps_its_last_twenty(store):
    ingest(store)
    names = [f"k{number:02}" for number in range(22)]
    for name in names:
        store.write(f"world/anchors/{name}.md", store.read(COOK).replace('"Bo"', '"crew"'))
    keys(store, "crew", conversation="../../out")
    keys(store, "k03", conversation="../../out")
    keys(store, "Bo")
    recent = lorelint.anchor_recent(store.root, conversation="../../out", last=99)
    assert recent == ["k03", *names[:3], *names[4:20]]
    assert lorelint.anchor_recent(store.root, conversation="../../out") == recent[:5]
    assert lorelint.anchor_recent(store.root) == ["cook"]
    assert [file.name for file in store.root.parent.iterdir()] == ["project"]


def test_a_spoiled_buffer_does_not_stop_recall(store):
    ingest(store)
    keys(store)
    [buffer] = (store.root / ".lorelint").glob("recent-*")
    buffer.write_text("{")
    assert lorelint.anchor_recent(store.root) == []
    buffer.unlink()
    buffer.mkdir()
    skipped = []
    assert keys(store, on_skip=skipped.append) == ["cook"]
    assert "buffer was not updated" in skipped[0].reason
