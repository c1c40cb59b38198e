"""Ledgers only grow, and so do append-only collections."""

import json

import pytest

from gates import (
    AMENDMENTS,
    LEDGER,
    SETTINGS,
    amendment,
    apply,
    change,
    errors,
    in_memory,
    lesson,
    line,
    objections,
    session,
)
from lorelint.engine.gating.judging import judge
from worlds import ADA, MEMORY, NPCS, Scratch, rules, soul

A, B, C = lesson(1), lesson(2), lesson(3)
TORN = '{"timestamp": "2025-'
FAULTY = lesson(2, outcome="great")

GROWS = {
    "appended": (A, A + B),
    "between, as a union merge leaves it": (A + C, A + B + C),
    "another spelling": (
        A,
        "\ufeff\n" + json.dumps(json.loads(A), sort_keys=True, separators=(",", ":")) + "\r\n",
    ),
    "after a last line with no end": (A.rstrip(), A + B),
    "a line that is not JSON removed": (A + TORN + "\n" + C, A + C),
    "a line that is not JSON kept": (A + TORN, A + TORN + "\n" + C),
    "a faulty field mended": (A + FAULTY + C, A + B + C),
    "a missing field added": (line(outcome="success", learning="Lesson 2."), B),
    "a repeat removed": (session(1) + session(2), session(1)),
    "two entries parted": (A.rstrip() + B, A + B),
    "a spoilt line kept below a repair": (FAULTY + A.rstrip() + C, B + A.rstrip() + C),
    "a torn start dropped from an entry": (TORN + B, B),
    "a torn entry with an object in it removed": (A + session(1).partition('"learnings"')[0], A),
    "a repeat on its line removed": (session(1).rstrip() + session(1), session(1)),
    "a faulty entry parted and mended": (A.rstrip() + FAULTY, A + B),
    "a list made into lines": (f"[{A.rstrip()}, {B.rstrip()}]", A + B),
    "a doubled line removed": (session(1) + session(1), session(1)),
}


@pytest.mark.parametrize(("before", "after"), GROWS.values(), ids=GROWS)
def test_a_ledger_may(world, before, after):
    assert errors(change(world, {LEDGER: before}, {LEDGER: after})) == []


LOSES = {
    "deleted": (A, None),
    "emptied": (A, ""),
    "the first line gone": (A + B, B),
    "the last line replaced": (A + B, A + C),
    "reordered": (A + B, B + A),
    "a word": (A, A.replace("Lesson", "Rule")),
    "an added key": (A, lesson(1, note="withdrawn")),
    "a line broken": (A + B, A + B[:-3] + "\n"),
    "two lines joined": (A + B, A.rstrip() + B),
    "a line of two entries removed": (A + B.rstrip() + C, A),
    "one of two on a line": (A.rstrip() + B, A),
    "a word on a spoilt line": (A.rstrip() + B, A + B.replace("Lesson", "Rule")),
    "two on a line, swapped": (A.rstrip() + B, B + A),
    "an entry before a torn one": (A + B.rstrip() + TORN, A),
    "an entry after a torn one": (A + TORN + B, A),
    "an entry after one torn at a colon": (A + '{"outcome": ' + B, A),
    "an entry with a comma after it": (A + B.rstrip() + ",", A),
    "an entry in a list": (f"[{A.rstrip()}, {B.rstrip()}]", A),
    "entries with old Mac line ends": ((A + B).replace("\n", "\r"), A),
    "a bad byte": (A + B, A.encode() + B.encode().replace(b"L", b"\xff")),
    "true for one": (lesson(1, **{"x-n": 1}), lesson(1, **{"x-n": True})),
    "a faulty line removed": (A + FAULTY, A),
    "more than the faulty field": (FAULTY, lesson(2, learning="Something else.")),
    "a good line beside a torn one": (A + B + TORN, A),
    "both repeats removed": (A + session(1) + session(2), A),
    "a repeated id with other learnings": (
        session(1) + session(1, "Ask", session_id=json.loads(session(1))["session_id"]),
        session(1),
    ),
    "one of two lines in another tool's shape": (line(note="a") + line(note="b"), line(note="b")),
    "one mended line for two": (FAULTY + lesson(2, outcome="awful"), B),
}


@pytest.mark.parametrize(("before", "after"), LOSES.values(), ids=LOSES)
def test_a_ledger_may_not(world, before, after):
    assert objections(change(world, {LEDGER: before}, {LEDGER: after})) == ["ledger-rewritten"]


SPOILT = {
    "a bad byte in the lesson": B.encode().replace(b"Lesson", b"Le\xe7on"),
    "a bad byte in a name": B.encode().replace(b"learning", b"le\xe4rning"),
    "a bad byte in a note": lesson(2, **{"x-by": "?"}).encode().replace(b"?", b"\xe9"),
    "NaN": B.replace('"success"', "NaN").encode(),
    "a name given twice": B.replace("{", '{"outcome": "failure", ').encode(),
    "a raw tab": B.replace("Lesson ", "Lesson\t").encode(),
}


@pytest.mark.parametrize("spoilt", SPOILT.values(), ids=SPOILT)
def test_an_entry_that_is_spoilt_inside_may_be_mended_but_not_lost(spoilt):
    def refused(before, after):
        return objections(judge(in_memory({LEDGER: before}, {LEDGER: after})).findings)

    a, b, c = A.encode(), B.encode(), C.encode()
    assert not refused(a + spoilt + c, a + b + c)
    assert not refused(spoilt + c, a + spoilt + c)
    assert not refused(spoilt + spoilt, spoilt)
    assert refused(a + spoilt + c, a + c) == ["ledger-rewritten"]
    assert refused(a + spoilt, a + c) == ["ledger-rewritten"]
    assert refused(a + b, a + spoilt) == ["ledger-rewritten"]


def test_a_faulty_entry_cannot_be_mended_into_one_that_nothing_reads(world):
    found = change(world, {LEDGER: FAULTY}, {LEDGER: SPOILT["NaN"]})
    assert objections(found) == ["ledger-rewritten"]


def test_a_renamed_ledger_is_gone(world):
    found = change(world, {LEDGER: A}, {LEDGER: None, LEDGER.replace("scribe", "clerk"): A})
    assert [(one.rule, one.path) for one in found] == [("ledger-rewritten", LEDGER)]


def test_a_ledger_past_the_size_of_a_page_is_guarded_to_its_end(world):
    long = "".join(lesson(n, learning=f"{n} " + "x" * 400_000) for n in range(3))
    assert objections(change(world, {LEDGER: long + C}, {LEDGER: long})) == ["ledger-rewritten"]


def test_a_repeat_is_reported_at_the_line_that_the_base_lacks(world):
    found = change(world, {LEDGER: session(2)}, {LEDGER: session(1) + session(2)})
    assert [(one.rule, one.line) for one in found] == [("duplicate-entry", 1)]


@pytest.mark.parametrize("after", [None, "", amendment(MEMORY, reason="Another story")])
def test_amendments_are_guarded_as_a_ledger_is(world, after):
    assert objections(change(world, {AMENDMENTS: amendment(MEMORY)}, {AMENDMENTS: after})) == [
        "ledger-rewritten"
    ]


SCHEMA = {
    "type": "object",
    "required": ["title"],
    "properties": {
        "title": {"type": "string"},
        "status": {"enum": ["open", "done"]},
        "giver": {"type": "string"},
    },
}
QUEST, LOG = "world/quests/bell.md", "world/quests/log.jsonl"
BELL = "---\ntitle: The bell\nstatus: open\ngiver: ada-reed\n---\n\nFind the clapper.\n"
PLAIN = "# Monday\n\nWe *sold* the mill.\n"


def collection(append_only="true", mutable='["status"]', files="world/quests/*"):
    return (
        f'[[collections]]\nfiles = "{files}"\nschema = "quest.json"\nappend_only = {append_only}\n'
        f'mutable = {mutable}\nreferences = {{ giver = "npc" }}\n'
    )


@pytest.fixture
def quests(world):
    world.write(SETTINGS, collection())
    world.write("quest.json", json.dumps(SCHEMA))
    return world


RECORDS = {
    "a mutable field": (QUEST, BELL, BELL.replace("open", "done"), True),
    "another style": (QUEST, BELL, BELL.replace("The bell", '"The bell"').replace("the c", "the\nc"), True),
    "an invalid field mended": (QUEST, BELL.replace("The bell", "7"), BELL, True),
    "a dangling reference mended": (QUEST, BELL.replace("ada-reed", "ada"), BELL, True),
    "a fixed field": (QUEST, BELL, BELL.replace("The bell", "The gong"), False),
    "the body": (QUEST, BELL, BELL.replace("Find", "Lose"), False),
    "a mutable field made invalid": (QUEST, BELL, BELL.replace("open", "lost"), False),
    "broken": (QUEST, BELL, BELL[4:], False),
    "deleted": (QUEST, BELL, None, False),
    "YAML": ("world/quests/a.yaml", "title: A\n", "title: B\n", False),
    "JSON in another style": ("world/quests/a.json", '{"title":"A"}', '{\n "title": "A"\n}', True),
    "JSON": ("world/quests/a.json", '{"title": "A"}', '{"title": "B"}', False),
    "broken JSON mended": (
        "world/quests/a.json",
        '{"title": "Caf\\u00e9", "status": "open", "giver": 7,}',
        '{"title": "Café", "status": "done"}',
        True,
    ),
    "a stray quote in JSON": ("world/quests/a.json", '{"title": "A "b" c"}', '{"title": "A b c"}', True),
    "broken JSON replaced": ("world/quests/a.json", '{"title": "A",}', '{"title": "B"}', False),
    "broken YAML mended": ("world/quests/a.yaml", "title: A\nstatus: [\n", "title: A\n", True),
    "broken YAML replaced": ("world/quests/a.yaml", "title: A\nstatus: [\n", "title: B\n", False),
    "broken Markdown mended": (QUEST, BELL[4:], BELL, True),
    "broken Markdown replaced": (QUEST, BELL[4:], BELL.replace("Find", "Lose"), False),
    "text added to broken Markdown": (QUEST, BELL[4:], BELL[4:] + "Or do not.\n", False),
    "text added in mending it": (QUEST, BELL[4:], BELL + "Or do not.\n", False),
    "a formatter's spelling": (QUEST, BELL + "* *a*\n", BELL + "\n- _a_\n", True),
    "plain Markdown, added to": (QUEST, PLAIN, PLAIN + "That is a lie.\n", False),
    "plain Markdown, a word put in": (QUEST, PLAIN, PLAIN.replace("We", "They say We"), False),
    "plain Markdown, reordered": (QUEST, "One.\nTwo.\n", "Two.\nOne.\n", False),
    "plain Markdown, code added": (QUEST, PLAIN, PLAIN + "```sh\n```\n", False),
    "plain Markdown, emptied": (QUEST, PLAIN, "", False),
    "plain Markdown, respelled": (QUEST, PLAIN, "Monday\n===\n\nWe _sold_\nthe mill.\n", True),
    "plain Markdown, given fields": (QUEST, PLAIN, "---\ntitle: A\n---\n" + PLAIN, True),
    "plain Markdown, given fields and text": (QUEST, PLAIN, BELL + PLAIN, False),
    "one of two records on a line": (LOG, line(title="A").rstrip() + line(title="B"), line(title="A"), False),
    "a line with NaN removed": (LOG, '{"title": "A", "x-n": NaN}\n', "", False),
    "a line with NaN mended": (LOG, '{"title": "A", "x-n": NaN}\n', line(title="A"), True),
    "a list nested anew": (QUEST, BELL + "- a\n- b\n", BELL + "- a\n  - b\n", False),
    "a line added": (LOG, line(title="A"), line(title="B") + line(title="A"), True),
    "a line's mutable field": (LOG, line(title="A", status="open"), line(title="A", status="done"), True),
    "a line lost": (LOG, line(title="A") + line(title="B"), line(title="B"), False),
    "one of two equal lines lost": (LOG, line(title="A") * 2, line(title="A"), False),
}


@pytest.mark.parametrize(("path", "before", "after", "passes"), RECORDS.values(), ids=RECORDS)
def test_an_append_only_collection(quests, path, before, after, passes):
    found = change(quests, {path: before}, {path: after})
    assert objections(found) == ([] if passes else ["record-rewritten"])


def test_any_other_collection_is_free(quests):
    assert change(quests, {SETTINGS: collection("false", "[]"), QUEST: BELL}, {QUEST: None}) == ()


@pytest.mark.parametrize(
    "settings",
    [
        "",
        collection("false", "[]"),
        collection(mutable='["status", "title"]'),
        collection(files="world/quests/*.json"),
    ],
)
def test_a_change_cannot_unguard_a_collection(quests, settings):
    found = change(quests, {QUEST: BELL}, {SETTINGS: settings, QUEST: BELL.replace("The bell", "The gong")})
    assert [name for name in rules(found) if name != "unused-setting"] == [
        "gate-loosened",
        "record-rewritten",
    ]


def test_a_collection_needs_no_world_and_can_be_amended(tmp_path):
    notes, path = Scratch(tmp_path), "decisions/0001.md"
    settings = '[[collections]]\nfiles = "decisions/*.md"\nappend_only = true\n'
    assert rules(change(notes, {SETTINGS: settings, path: BELL}, {path: None})) == ["record-rewritten"]
    notes.run("amend", path, "--reason", "Withdrawn")
    assert [one.severity for one in notes.staged()] == ["note"]


def test_a_collection_s_references_follow_a_renaming_and_nothing_else(quests):
    def giver(npc):
        return {QUEST: BELL.replace(ADA, npc), LOG: line(title="A", giver=npc)}

    before = giver("dot") | {f"{NPCS}/dot/soul.md": soul("dot")}
    after = giver("dorothy") | {f"{NPCS}/dot/soul.md": None, f"{NPCS}/dorothy/soul.md": soul("dorothy")}
    assert change(quests, before, after | {AMENDMENTS: amendment(f"{NPCS}/dot", to=f"{NPCS}/dorothy")}) == ()
    apply(quests, giver(ADA))
    assert rules(quests.staged()) == ["record-rewritten"] * 2


@pytest.mark.parametrize("entry", [FAULTY, session(1, timestamp="soon"), session(1, mood="grim")])
@pytest.mark.parametrize("spoilt", ["> {}\n", "{} x\n"])
def test_a_fault_in_an_entry_is_no_leave_to_spoil_its_line(entry, spoilt):
    found = judge(in_memory({LEDGER: entry + C}, {LEDGER: spoilt.format(entry.rstrip()) + C})).findings
    assert {"invalid-json", "ledger-rewritten"} <= set(rules(found))
