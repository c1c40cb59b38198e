"""Where each rule begins and ends. The rules' own case files show the plain instance."""

import json

import pytest

from lorelint.packs.agents.ledger.entries import content_hash
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

HEARD = "I heard that the mill burned. Maybe it did."
ORIGIN = f"{ADA}/{FLOOD}"
LEDGER = "world/memory/ledger/scribe_memory.jsonl"
TOWN = "world/town/environment"


def faded(on, **fields):
    return {"faded": "true", "fade_date": on, **fields}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (faded("0002-03-10", weight="0.7"), []),
        (faded("0002-03-09"), ["inconsistent-fade"]),
        (faded("0002-04-01", weight="0.71"), ["defining-memory-faded"]),
        (faded("0002-04-01", weight="2"), ["invalid-field"]),
        (faded("soon"), ["invalid-date"]),
        (faded(None), ["missing-field"]),
        ({"fade_date": "0002-04-01"}, ["inconsistent-fade"]),
        (faded("0003-05-01"), []),
        (faded("0003-05-02"), ["future-fade"]),
        ({"date": "0002-03-31"}, ["invalid-date"]),
        ({"date": "0001-03-10", "weight": "0.1"}, ["date-mismatch"]),
        ({"subject": ADA, "witnesses": f"[{ADA}]"}, []),
        ({"witnesses": "[player]"}, ["unknown-npc"]),
        ({"witnesses": f"[{BRAM}, {BRAM}, 7]"}, ["invalid-field", "missing-rumor"]),
        ({"origin": ORIGIN}, ["dangling-origin"]),
        ({"origin": f"../{ORIGIN}"}, ["dangling-origin"]),
        ({"source": "rumor"}, ["source-mismatch"]),
        ({"source": "rumor", "type": "observation"}, []),
        ({"source": "direct", "type": "secondhand"}, []),
    ],
)
def test_a_memorys_fields(world, fields, expected):
    world.write(MEMORY, memory(**fields))
    assert rules(world.check()) == expected


@pytest.mark.parametrize(
    ("date", "weight", "kind", "is_due"),
    [
        ("0001-11-01", "0.29", "observation", True),
        ("0001-11-02", "0.29", "observation", False),
        ("0001-01-01", "0.3", "observation", False),
        ("0002-02-01", "0.4", "rumor", True),
        ("0002-02-02", "0.4", "rumor", False),
        ("0001-01-01", "0.41", "rumor", False),
        ("0002-02-01", "0.2", "secondhand", False),
        ("0001-11-01", "0.2", "secondhand", True),
        ("0009-01-01", "0.1", "rumor", False),
    ],
)
def test_when_a_memory_is_due_to_fade(world, date, weight, kind, is_due):
    source = "direct" if kind == "observation" else "rumor"
    world.remember(BRAM, date, "mill", HEARD, weight=weight, type=kind, source=source)
    assert rules(world.check()) == ["fade-due"] * is_due
    world.edit(f"{NPCS}/{BRAM}/soul.md", "alive: true", "alive: false")
    assert world.check() == ()


@pytest.mark.parametrize(
    ("subject", "tags", "is_echo"),
    [(CORA, None, True), ("player", None, False), ("player", "[fair]", False), ("player", "[mill]", True)],
)
def test_an_echo_holds_off_a_fade_and_brings_a_memory_back(world, subject, tags, is_echo):
    slight = {"subject": subject, "tags": "[mill]", "weight": "0.2"}
    world.remember(BRAM, "0002-04-01", "later", subject=subject, tags=tags)
    world.remember(BRAM, "0001-01-01", "early", **slight)
    assert rules(world.check()) == ["fade-due"] * (not is_echo)
    world.remember(BRAM, "0001-01-01", "early", **faded("0002-04-01", **slight))
    assert rules(world.check()) == ["reactivation-due"] * is_echo
    world.remember(BRAM, "0001-01-01", "early", **faded("0002-04-02", **slight))
    assert world.check() == ()


def test_only_the_living_are_owed_a_rumor_and_any_name_will_do(world):
    world.write(MEMORY, memory(witnesses=f"[{BRAM}, {CORA}]"))
    assert [finding.field for finding in world.check()] == ["witnesses[0]", "witnesses[1]"]
    world.write(f"{NPCS}/{CORA}/soul.md", soul(CORA, alive="false"))
    world.remember(BRAM, "0002-04-01", "gossip", origin=ORIGIN)
    assert world.check() == ()


def test_a_broken_file_still_exists_for_references(world):
    world.remember(BRAM, "0002-04-01", "gossip", origin=ORIGIN, subject=CORA)
    broken = [world.write(MEMORY, b"\xff"), world.write(f"{NPCS}/{CORA}/soul.md", b"\xff")]
    assert [finding.path for finding in world.check()] == broken


def test_a_duplicate_is_the_later_written_body_of_the_same_npc(world):
    body = "I lost a hen. I blame the fox."
    world.remember(ADA, "0002-04-01", "hen", body)
    world.remember(BRAM, "0002-04-01", "hen", body)
    world.remember(ADA, "0002-04-02", "hen", body, generated="true")
    again = world.remember(ADA, "0002-04-03", "hen", body.replace(" I", "\nI") + " <!-- Again. -->")
    assert [(finding.rule, finding.path) for finding in world.check()] == [("duplicate-memory", again)]


def test_a_towns_memory_is_about_anything_and_has_no_witnesses(world):
    path, body = f"{TOWN}/memories/{FLOOD}", "The river rose. It fell."
    world.write(path, memory(body, subject="the flood", weight="0.1"))
    assert world.check() == ()
    world.write(path, memory(body, witnesses=f"[{BRAM}, nobody]"))
    assert [(finding.rule, finding.field) for finding in world.check()] == [("unknown-field", "witnesses")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("traits:\n", "traits:\n  x-note: mine\n  luck: {seed: 0, current: 0.0, x-why: dice}\n", []),
        ("trust: {seed: 0.5, current: 0.5}", "trust: {seed: 0.5, current: 1}", []),
        ("trust: {seed: 0.5, current: 0.5}", "trust: 0.5", [("invalid-field", "lived.traits.trust")]),
        ("trust:", "trsut:", [("missing-field", "lived.traits.trust")]),
        ("hope: {seed: 0.5", "hope: {seed: 5", [("invalid-field", "lived.traits.hope.seed")]),
        ("drift_amount: 0.05", "drift_amount: -1", []),
        ("wounds: []", "wounds:", [("invalid-field", "lived.wounds")]),
        ("[thrift, kin]", "[]", [("invalid-field", "core.values")]),
        ("age: 41", "age: 41.5", [("invalid-field", "age")]),
        ("faction: null", "faction:\ndied:", []),
        (
            'since_date: "0002-03-10"',
            "since_date: 0002-03-09",
            [("early-drift", "lived.growth[0].since_date")],
        ),
        ("0002-03-10_player", "0009-03-10_player", [("dangling-event-ref", "lived.growth[0].event_ref")]),
        ("age: 41", "age: 41\ngenerated: true", [("placeholder-soul", "generated")]),
        ("## Core", "````md\n```core\nan: example\n```\n````\n\n## Core", []),
    ],
)
def test_a_souls_fields(world, old, new, expected):
    world.edit(SOUL, old, new)
    assert [(finding.rule, finding.field) for finding in world.check()] == expected


def test_ids_reach_across_towns_and_must_be_unique(world):
    world.write("world/vale/npcs/dan/soul.md", soul("dan"))
    world.write(MEMORY, memory(subject="dan"))
    assert world.check() == ()
    twin = world.write(f"world/vale/npcs/{BRAM}/soul.md", soul(BRAM))
    assert [(finding.rule, finding.path) for finding in world.check()] == [("id-mismatch", twin)]


def full(timestamp, session="0", **learnings):
    outcome = {"result": "success", "confidence": 1.0}
    entry = {"session_id": f"20260101_000000_{session * 8}", "timestamp": timestamp, "outcome": outcome}
    return json.dumps(entry | {"learnings": learnings, "content_hash": content_hash(outcome, learnings)})


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (full("2026-01-03T00:00:00Z", "1", MUST_DO=["Plan"]), []),
        (full("2026-01-03T00:00:00+00:01", "1", MUST_DO=["Plan"]), ["duplicate-entry"]),
        (full("2026-01-01T00:00:01Z", "1", MUST_DO=["Plan"]), ["duplicate-entry"]),
        (full("2027-01-01T00:00:00Z", MUST_DO=["Ask"]), ["duplicate-entry"]),
        (full("2026-01-02T00:00:00Z", MUST_DO=["Plan"]), ["duplicate-entry"]),
        (full("2026-01-02T00:00:00Z", "1", MUST_NOT_DO=["Plan"]), []),
        (full("2026-01-02T00:00:00", "1", MUST_DO=["Plan"]), ["invalid-field"]),
        (full("2026-02-30T00:00:00Z", "1"), ["invalid-field"]),
        (full("2026-01-02T00:00:00Z", "1", MUST_DO=["ß"], MUST_NOT_DO=["SS."]), ["conflicting-constraints"]),
        (full("2026-01-02T00:00:00Z", "1").replace("1.0", "1"), []),
        (full("2026-01-02T00:00:00Z", "1").replace("1.0", "0.5"), ["wrong-hash"]),
        (full("2026-01-02T00:00:00Z", "1").replace("1.0", "5"), ["invalid-field"]),
    ],
)
def test_a_second_entry_in_a_ledger(world, line, expected):
    world.write(LEDGER, f"{full('2026-01-02T00:00:00Z', MUST_DO=['Plan'])}\n{line}\n")
    assert [(finding.rule, finding.line) for finding in world.check()] == [(rule, 2) for rule in expected]


@pytest.mark.parametrize("gist", ["[a, b]", "3", "{short: flood}"])
def test_a_gist_that_is_no_text_is_an_error(world, gist):
    world.write(MEMORY, memory(gist=gist))
    [finding] = world.check()
    assert (finding.rule, finding.field, finding.severity) == ("invalid-field", "gist", "error")


@pytest.mark.parametrize(
    ("body", "is_judged"),
    [
        ("磨坊昨夜烧毁了。我很害怕。", False),
        ("Mira Holt的磨坊烧毁了。我很害怕。", False),
        ("방앗간이 불탔다. 나는 무서웠다.", False),
        ("Мельница сгорела. Я испугалась.", False),
        ("The café burned. The sign read 水車.", True),
    ],
)
def test_a_body_in_another_script_is_not_judged_as_english(world, body, is_judged):
    world.remember(ADA, "0002-04-01", "mill", body, type="rumor")
    assert ({"impersonal-body", "unhedged-rumor"} & set(rules(world.check()))) == (
        {"impersonal-body", "unhedged-rumor"} if is_judged else set()
    )
