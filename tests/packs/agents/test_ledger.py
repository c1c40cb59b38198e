"""Loading a ledger, and verifying an action against it."""

import json
from dataclasses import replace
from unicodedata import normalize

import pytest

import lorelint
from ledgers import LEDGER, REPORTS, day, full, payload, short
from worlds import CHECKOUT

BAN = "Skip the plan"


def load(world, **options):
    return lorelint.ledger_load(world.root, "scribe", **options)


def broken_by(world, action="", **options):
    verdict = lorelint.ledger_verify(world.root, "scribe", action, **options)
    assert verdict.decision == ("revise" if verdict.violations else "proceed")
    return [violation.text for violation in verdict.violations]


def test_the_whole_loop_in_separate_processes(world):
    def ledger(*arguments, **options):
        return json.loads(world.run("ledger", *arguments, **options).stdout)

    learned = payload(MUST_DO=["Plan before implementing"], MUST_NOT_DO=[BAN], triggers={BAN: ["just code"]})
    assert ledger("save", "scribe", "--payload", "-", stdin=json.dumps(learned))["status"] == "saved"
    constraints = ledger("load", "--mode=scribe-session")["constraints"]
    assert constraints == {"MUST_DO": ["Plan before implementing"], "MUST_NOT_DO": [BAN]}
    answers = json.dumps([item | {"compliant": True} for item in ledger("checklist")])

    refused = ledger("verify", "--action", "I'll just code it", "--answers", "-", stdin=answers, code=1)
    assert (refused["decision"], refused["violations"][0]["text"]) == ("revise", BAN)
    allowed = ledger("verify", "--action", "Write the plan", "--answers", "-", stdin=answers)
    assert allowed == {"decision": "proceed", "violations": []}
    [logged] = world.read(f"{REPORTS}/scribe_violations.log").splitlines()
    assert json.loads(logged)["action"] == "I'll just code it"
    assert world.check() == ()


def test_constraints_rank_by_repeats_and_then_by_time(world):
    lines = [
        full(day(4), MUST_DO=["Newest", "newest."]),
        full(day(1), MUST_DO=["twice  said.", "Oldest"]),
        full(day(2), MUST_DO=["Twice said"]),
    ]
    world.write(LEDGER, "".join(lines))
    assert load(world).must_do == ("Twice said", "Newest", "Oldest")


def test_time_is_compared_across_offsets_and_the_newest_word_stands(world):
    later = full("2026-01-01T20:00:00-08:00", MUST_DO=["Ask"], boss_preferences={"tone": "dry"})
    earlier = full(
        "2026-01-02T09:00:00+09:00", MUST_NOT_DO=["ask"], boss_preferences={"tone": "warm", "n": 1}
    )
    world.write(LEDGER, later + earlier)
    loaded = load(world)
    assert (loaded.must_do, loaded.must_not_do) == (("Ask",), ())
    assert loaded.boss_preferences == {"tone": "dry", "n": 1}
    assert loaded.sessions == (json.loads(later), json.loads(earlier))


def test_each_shape_has_its_own_newest_ten(world):
    fulls = [full(day(number), MUST_DO=[f"Rule {number}"]) for number in range(1, 13)]
    shorts = [short(day(number), f"Lesson {number}") for number in range(13, 25)]
    world.write(LEDGER, "".join(shorts + fulls))
    loaded = load(world)
    assert loaded.must_do == tuple(f"Rule {number}" for number in range(12, 2, -1))
    assert loaded.learnings == tuple(f"Lesson {number}" for number in range(24, 14, -1))
    assert len(loaded.sessions) == 3
    assert load(world, last=1).learnings == ("Lesson 24",)


@pytest.mark.parametrize(
    "bad",
    [
        b'{"session_id": "2026',
        b"[1]",
        b"null",
        b'{"learning": "caf\xe9"}',
        b"[" * 5000,
        b"x" * (2 << 20),
        full(day(9), MUST_DO="not a list").encode(),
        full(day(9), MUST_DO=["No"]).replace("0.8", "NaN").encode(),
        full(day(9), MUST_DO=["No"]).replace("0.8", "1e999").encode(),
        full(day(9), MUST_DO=["No"]).replace('"result"', '"result": "failure", "result"').encode(),
        full(day(9), MUST_DO=["No"]).replace("08:00:00Z", "08:00:00").encode(),
    ],
    ids=lambda bad: ascii(bad[-30:]),
)
def test_a_bad_line_spoils_only_itself(world, bad):
    lines = (
        full(day(1), MUST_DO=["One"]).encode(),
        bad.rstrip(),
        b"\n",
        full(day(2), MUST_DO=["Two"]).encode(),
    )
    world.write(LEDGER, b"".join(lines))
    skipped = []
    assert load(world, on_skip=skipped.append).must_do == ("Two", "One")
    assert [(skip.path, skip.line) for skip in skipped] == [(LEDGER, 2)]


def test_warnings_and_saved_text_leave_the_output_valid_and_inert(world):
    text = "Red \x1b[31m \x9b \u2028 \u202e ##[error]"
    odd = (
        full(day(2), boss_preferences={"big": 7, "half": "H"})
        .replace(": 7", ": 1e999")
        .replace('"H"', r'"\ud800"')
    )
    world.write(LEDGER, "{\n" * 150 + full(day(1), MUST_DO=[text]) + odd)
    done = world.run("ledger", "load")
    assert json.loads(done.stdout, parse_constant=pytest.fail)["constraints"]["MUST_DO"] == [text]
    assert done.stdout.isascii()
    assert f"warning: {LEDGER}:1: skipped" in done.stderr
    assert "50 more were skipped" in done.stderr


def test_a_ledger_from_windows_reads_the_same(world):
    text = full(day(1), MUST_DO=["Café"]) + "\n" + full(day(2), MUST_DO=[normalize("NFD", "CAFÉ.")])
    world.write(LEDGER, "\ufeff" + text.replace("\n", "\r\n").rstrip())
    assert len(load(world, on_skip=pytest.fail).must_do) == 1
    world.write(LEDGER, text.encode("utf-16"))
    with pytest.raises(lorelint.LoreError, match="UTF-16"):
        broken_by(world)


def test_a_projects_own_schema_decides_what_is_sound(world):
    schema = json.loads((CHECKOUT / "schemas/ledger.schema.json").read_text(encoding="utf-8"))
    world.write("own.json", json.dumps(schema | {"required": ["ticket"]}))
    world.write("lorelint.toml", '[schemas]\nledger = "own.json"\n')
    ticketed = full(day(2), MUST_DO=["Two"]).replace("{", '{"ticket": 7, ', 1)
    world.write(LEDGER, full(day(1), MUST_DO=["One"]) + ticketed)
    assert load(world).must_do == ("Two",)


NO_SHOUTING = {"MUST_NOT_DO": ["Shout"], "triggers": {"Shout": ["yell"]}}


def use_schema(world, **schema):
    world.write("own.json", json.dumps({"type": "object"} | schema))
    world.write("lorelint.toml", '[schemas]\nledger = "own.json"\n')


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"properties": {"timestamp": {"type": "string"}}},
        {"properties": {"timestamp": {"type": "string"}}, "additionalProperties": False},
        {"properties": {"timestamp": {"type": "string"}, "learnings": {"type": "object"}}},
    ],
)
def test_a_ban_binds_though_the_projects_schema_does_not_declare_it(world, schema):
    use_schema(world, **schema)
    world.write(LEDGER, full(**NO_SHOUTING))
    skipped = []
    verdict = lorelint.ledger_verify(world.root, None, "I yell", log=False, on_skip=skipped.append)
    assert (verdict.decision, skipped) == ("revise", [])
    assert load(world).must_not_do == ("Shout",)


@pytest.mark.parametrize(
    ("learnings", "field"),
    [
        ([NO_SHOUTING], "learnings"),
        (NO_SHOUTING | {"MUST_NOT_DO": "Shout"}, "learnings.MUST_NOT_DO"),
        (NO_SHOUTING | {"MUST_NOT_DO": [{"text": "Shout"}]}, "learnings.MUST_NOT_DO"),
        (NO_SHOUTING | {"triggers": {"Shout": "yell"}}, "learnings.triggers"),
    ],
)
def test_a_ban_in_a_form_that_only_the_projects_schema_allows_is_warned_of(world, learnings, field):
    use_schema(world)
    world.write(LEDGER, json.dumps({"timestamp": day(1), "learnings": learnings}))
    skipped = []
    lorelint.ledger_verify(world.root, None, "I yell", log=False, on_skip=skipped.append)
    assert [each.reason.partition(" binds only as ")[0] for each in skipped] == [f"`{field}`"]


def test_without_a_ledger_load_is_empty_and_verify_cannot_run(world):
    world.write(LEDGER.replace("scribe", "scribes"), full(MUST_DO=["Plan"]))
    skipped = []
    assert load(world, on_skip=skipped.append).must_do == ()
    assert "misspelled" in skipped[0].reason
    assert "nothing was verified" in world.run("ledger", "verify", "scribe", "--action", "x", code=2).stderr


def test_a_ledger_without_the_usual_ending_is_found_by_its_agents_name(world):
    world.write(LEDGER, full(MUST_DO=["Write"]))
    world.write(LEDGER.replace("scribe_memory", "cook"), full(MUST_DO=["Stir"]))
    assert lorelint.ledger_load(world.root, "cook").must_do == ("Stir",)


def test_among_several_ledgers_the_agent_must_be_named(world):
    world.write(LEDGER, full(MUST_DO=["Write"]))
    world.write("crew/memory/ledger/cook_memory.jsonl", full(MUST_DO=["Stir"]))
    assert lorelint.ledger_load(world.root, "cook").must_do == ("Stir",)
    with pytest.raises(lorelint.LoreError, match="`cook` or `scribe`"):
        lorelint.ledger_load(world.root)
    world.write("crew/memory/ledger/scribe_memory.jsonl", "")
    with pytest.raises(lorelint.LoreError, match="both the ledger"):
        load(world)


@pytest.mark.parametrize(
    ("trigger", "action", "trips"),
    [
        ("push -f", "git  PUSH\n-F origin", True),
        ("push -f", "git push -fancy", False),
        ("rm", "inform the farmer, then rm.", True),
        ("rm", "inform the farmer", False),
        ("c++", "use C++20", True),
        ("a.c", "abc", False),
        ("don't ask", "Don’t ask", True),
        ("straße", "STRASSE", True),
        ("café", normalize("NFD", "the café"), True),
        ("cafe", normalize("NFD", "the café"), False),
        ("ลบไฟล์", "จะลบไฟล์นี้", True),
    ],
)
def test_a_trigger_is_whole_words_in_any_case(world, trigger, action, trips):
    world.write(LEDGER, full(MUST_NOT_DO=[BAN], triggers={BAN: [trigger]}))
    assert broken_by(world, action) == [BAN] * trips


def test_a_ban_stands_however_old_until_it_is_moved(world):
    text = "".join(full(day(number), MUST_DO=[f"Rule {number}"]) for number in range(3, 20))
    text += full(day(2), triggers={"skip the plan.": ["wing it"]}) + full(day(1), MUST_NOT_DO=[BAN])
    world.write(LEDGER, text)
    assert load(world).must_not_do == ()
    assert len(broken_by(world, "wing it")) == 1
    world.write(LEDGER, full(day(21), MUST_DO=[BAN.upper()]) + text)
    assert broken_by(world, "wing it") == []
    world.write(LEDGER, full(day(22), MUST_NOT_DO=[BAN]) + world.read(LEDGER))
    assert len(broken_by(world, "wing it")) == 1


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize(
    "ban", ['Block the "A/B" STRASSE', 'block\tthe "a/b"\nstraße.', 'Bloc\u212a the "A/B" Strasse']
)
def test_a_ban_is_found_however_its_line_spells_it(world, ban, escaped):
    line = json.dumps(json.loads(full(day(1), MUST_NOT_DO=[ban])), ensure_ascii=escaped).replace("/", "\\/")
    world.write(LEDGER, line + "\n" + full(day(2), triggers={'block the "a/b" strasse': ["barricade"]}))
    assert broken_by(world, "barricade") == [ban]


def test_the_later_line_wins_a_tie_in_a_long_ledger(world):
    world.write(
        LEDGER, "".join(full(MUST_DO=[f"Rule {number}"]) for number in range(200)) + full(day(1)) * 200
    )
    assert load(world, last=2).must_do == ("Rule 199", "Rule 198")


def test_only_true_answers_an_item(world):
    world.write(LEDGER, full(MUST_DO=["Plan"], MUST_NOT_DO=[BAN], failure_patterns=["Rushed"]))
    items = lorelint.ledger_checklist(world.root)
    assert [item.kind for item in items] == ["MUST_DO", "MUST_NOT_DO", "failure_pattern"]
    yes = [replace(item, compliant=True) for item in items]
    assert broken_by(world, answers=yes) == broken_by(world) == []
    assert broken_by(world, answers=[]) == broken_by(world, answers=items) == ["Plan", BAN, "Rushed"]
    for answer in (False, None, "true", "false", 1):
        assert broken_by(world, answers=[{"id": items[0].id, "compliant": answer}, *yes[1:]]) == ["Plan"]
    assert broken_by(world, answers=[replace(items[0], compliant=False), *yes]) == ["Plan"]
    with pytest.raises(lorelint.LoreError, match="must be the list"):
        broken_by(world, answers={"compliant": True})


def test_old_answers_do_not_cover_a_new_constraint(world):
    world.write(LEDGER, full(day(1), MUST_DO=["Plan"]))
    answers = [replace(item, compliant=True) for item in lorelint.ledger_checklist(world.root)]
    lorelint.ledger_save(world.root, None, payload(MUST_DO=["Test"]), at=day(2))
    assert broken_by(world, answers=answers) == ["Test"]


def test_failing_to_log_changes_no_decision(world):
    world.write(LEDGER, full(MUST_NOT_DO=[BAN], triggers={BAN: ["wing it"]}))
    world.write(REPORTS, "a file where the folder should be")
    skipped = []
    assert broken_by(world, "wing it", on_skip=skipped.append) == [BAN]
    assert "not logged" in skipped[0].reason


@pytest.mark.parametrize(
    ("action", "is_refused"),
    [
        ("Skip the plan.", True),
        ("skip  the PLAN", True),
        ("I will skip the plan, and code", True),
        ("Skip the planning", False),
        ("Write the plan", False),
        ("Do not skip the plan", False),
        ("I won't skip the plan", False),
        ("Never skip the plan, but today skip the plan", True),
    ],
)
def test_a_ban_of_any_age_refuses_its_own_words(world, action, is_refused):
    later = [full(day(number), MUST_DO=[f"Rule {number}"]) for number in range(2, 20)]
    world.write(LEDGER, full(day(1), MUST_NOT_DO=[f"{BAN}."]) + "".join(later))
    assert broken_by(world, action) == ([f"{BAN}."] if is_refused else [])


def test_the_words_of_a_lifted_ban_are_allowed(world):
    world.write(LEDGER, full(day(1), MUST_NOT_DO=[BAN]) + full(day(2), MUST_DO=[BAN]))
    assert broken_by(world, BAN) == []


@pytest.mark.parametrize(
    ("action", "bans"), [("deploy.", ["Deploy"]), ("Deploy it", ["Deploy"]), ("Read the deploy log", [])]
)
def test_a_ban_of_one_word_counts_as_the_actions_first(world, action, bans):
    world.write(LEDGER, full(day(1), MUST_NOT_DO=["Deploy"]))
    assert broken_by(world, action) == bans
