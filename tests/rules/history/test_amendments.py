"""Amendments are the one way past the gate, and settings are not."""

import json

import pytest

from gates import AMENDMENTS, LEDGER, SETTINGS, amendment, apply, change, errors, lesson, objections
from worlds import ADA, BODY, BRAM, CHECKOUT, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

WET = memory(BODY.replace("stayed dry", "filled up"))
NEW_NAME = "0002-03-10_sandbags.md"
RENAMED = MEMORY.replace(FLOOD, NEW_NAME)
HEARD = f"{NPCS}/{BRAM}/memories/0002-03-10_heard.md"


def test_an_amendment_shows_reviewers_the_reason_and_both_texts(world):
    (note,) = change(world, {}, {MEMORY: WET, AMENDMENTS: amendment(MEMORY)})
    assert (note.rule, note.severity) == ("memory-rewritten", "note")
    for words in ("A real name slipped in", "stayed dry", "filled up"):
        assert words in f"{note.message} {note.hint}"
    world.run("check", "--staged", "--strict")


VOID = {
    "another path": ({}, amendment(SOUL)),
    "its folder": ({}, amendment(f"{NPCS}/{ADA}/memories")),
    "a pattern": ({}, amendment(f"{NPCS}/*/memories/*")),
    "no reason": ({}, amendment(MEMORY, reason="")),
    "a blank reason": ({}, amendment(MEMORY, reason="  ")),
    "no timestamp": ({}, amendment(MEMORY, timestamp="today")),
    "an older one": ({AMENDMENTS: amendment(MEMORY)}, amendment(MEMORY) + amendment(SOUL)),
    "an older one respelt": ({AMENDMENTS: amendment(MEMORY)}, amendment(MEMORY).replace(": ", ":  ")),
    "a renaming to itself": ({}, amendment(MEMORY, to=MEMORY)),
}


@pytest.mark.parametrize(("before", "log"), VOID.values(), ids=VOID)
def test_an_amendment_that_waives_nothing(world, before, log):
    assert objections(change(world, before, {MEMORY: WET, AMENDMENTS: log})) == ["memory-rewritten"]


def test_an_amendment_waives_only_history(world):
    found = change(world, {}, {MEMORY: None, AMENDMENTS: amendment(MEMORY)})
    assert {one.rule: one.severity for one in found} == {
        "memory-deleted": "note",
        "dangling-event-ref": "error",
    }


def test_amend_records_each_file_with_a_finding_once(world):
    before = {LEDGER: lesson(1), HEARD: memory()}
    change(world, before, {MEMORY: WET, SOUL: soul(ADA, "cold", FLOOD), LEDGER: "", HEARD: None})
    world.run("amend", "world", "--reason", "The river never rose")
    log = world.read(AMENDMENTS)
    assert sorted(json.loads(line)["path"] for line in log.splitlines()) == sorted(
        [MEMORY, SOUL, LEDGER, HEARD]
    )
    assert {one.severity for one in world.staged()} == {"note"}
    world.run("amend", "world", "--reason", "Again", code=None)
    assert world.read(AMENDMENTS) == log


def test_amend_takes_a_deleted_path_and_leaves_the_rest(world):
    change(world, {HEARD: memory()}, {HEARD: None, MEMORY: WET})
    world.run("amend", HEARD, "--reason", "A test file")
    assert [one.path for one in world.staged() if one.severity == "error"] == [MEMORY]


@pytest.mark.parametrize("arguments", [(SOUL, "--reason", "Nothing changed"), (MEMORY, "--reason", " ")])
def test_amend_writes_nothing_without_a_finding_and_a_reason(world, arguments):
    change(world, {}, {MEMORY: WET})
    assert world.run("amend", *arguments, code=None).returncode
    assert AMENDMENTS not in world.files()


A, B, C, D = map(lesson, range(1, 5))
TYPO = B.replace("Lesson", "Lessons")
COLD = soul(ADA, "cold", FLOOD)
LATER = {
    "a deletion": (HEARD, memory(), WET, None, False),
    "another text": (HEARD, memory(), WET, memory("I was never there. I slept."), False),
    "a field too": (HEARD, memory(), WET, WET.replace("0.6", "0.1"), False),
    "another value": (HEARD, memory(), memory(weight="0.5"), memory(weight="0.1"), False),
    "other text for a deleted one": (HEARD, memory(), None, WET, False),
    "more lost in a rebuilding": (HEARD, memory()[4:], WET, memory("I slept. I woke."), False),
    "a fade": (HEARD, memory(), WET, WET.replace("faded: false", "faded: true"), True),
    "other line ends and wrapping": (
        HEARD,
        memory(),
        WET,
        WET.replace(". ", ".\n").replace("\n", "\r\n"),
        True,
    ),
    "another core": (SOUL, soul(ADA, "warm", FLOOD), COLD, soul(ADA, "cruel", FLOOD), False),
    "time passing": (SOUL, soul(ADA, "warm", FLOOD), COLD, COLD.replace("0002-05-01", "0002-06-01"), True),
    "another entry lost": (LEDGER, A + B + C, A + TYPO + C, A + TYPO, False),
    "the mended entry lost": (LEDGER, A + B + C, A + TYPO + C, A + C, False),
    "the mended entry rewritten": (LEDGER, A + B, A + TYPO + C, A + lesson(2, learning="No.") + C, False),
    "the ledger deleted": (LEDGER, A + B, A + TYPO, None, False),
    "an entry after a mended one": (LEDGER, A + B, A + TYPO + C, A + TYPO + D, True),
    "an entry after a removed one": (LEDGER, A + B, A, A + C, True),
    "another loosening": (SETTINGS, "", "fade.bump = 0.2\n", "fade.bump = 0.9\n", False),
}


@pytest.mark.slow
@pytest.mark.parametrize(("path", "first", "amended", "last", "passes"), LATER.values(), ids=LATER)
def test_an_amendment_excuses_only_what_it_was_written_for(world, path, first, amended, last, passes):
    change(world, {path: first}, {path: amended})
    world.git("switch", "-qc", "topic")
    world.run("amend", path, "--reason", "A typo")
    assert errors(world.staged()) == []
    world.commit()
    apply(world, {path: last})
    found = [one for one in world.staged() if objections([one])]
    assert bool(found) != passes
    if found:
        assert "for another change" in found[0].hint
        world.run("amend", path, "--reason", "On second thoughts")
        assert errors(world.staged()) == []


def test_the_digests_in_a_stored_amendment_keep_their_meaning(world):
    log = amendment(MEMORY, covers=["1a66acb1f0a8af32"]) + amendment(
        LEDGER, covers=["7ab2322c268ca0a0"], keeps=["e11da71bc8b8a4d7"]
    )
    found = change(world, {LEDGER: A + B}, {MEMORY: WET, LEDGER: A + TYPO, AMENDMENTS: log})
    assert [one.severity for one in found] == ["note", "note"]


def test_a_lost_amendment_can_be_amended(world):
    change(world, {AMENDMENTS: amendment(MEMORY)}, {AMENDMENTS: ""})
    world.run("amend", AMENDMENTS, "--reason", "Its reason gave the name away")
    assert [one.severity for one in world.staged()] == ["note"]


def renaming(text):
    return {
        MEMORY: None,
        RENAMED: text,
        SOUL: soul(ADA, growth=NEW_NAME),
        HEARD: memory(origin=f"{ADA}/{NEW_NAME}"),
        AMENDMENTS: amendment(MEMORY, to=RENAMED),
    }


def test_a_renaming_lets_references_follow(world):
    found = change(world, {HEARD: memory(origin=f"{ADA}/{FLOOD}")}, renaming(memory()))
    assert {one.severity for one in found} <= {"note"}


def test_a_renaming_compares_the_old_path_with_the_new(world):
    found = change(world, {HEARD: memory(origin=f"{ADA}/{FLOOD}")}, renaming(WET))
    assert objections(found) == ["memory-rewritten"]


def test_renamings_apply_in_order(world):
    between = MEMORY.replace(FLOOD, "0002-03-10_between.md")
    log = amendment(MEMORY, to=between) + amendment(between, to=RENAMED)
    assert errors(change(world, {}, renaming(memory()) | {AMENDMENTS: log})) == []


@pytest.mark.parametrize("to", [RENAMED, "attic/flood.md", f"{NPCS}/{ADA}/memories/.hidden.md", SOUL])
def test_a_renaming_must_arrive_at_a_guarded_memory(world, to):
    kept = {} if to in (RENAMED, SOUL) else {to: memory()}
    assert objections(change(world, {}, {MEMORY: None, AMENDMENTS: amendment(MEMORY, to=to)} | kept))


def test_a_renaming_cannot_land_on_a_published_memory(world):
    after = {MEMORY: None, SOUL: soul(ADA, growth=NEW_NAME), AMENDMENTS: amendment(MEMORY, to=RENAMED)}
    assert objections(change(world, {RENAMED: memory()}, after))


def test_an_older_renaming_waives_nothing(world):
    after = {MEMORY: None, RENAMED: memory()}
    assert "memory-deleted" in objections(change(world, {AMENDMENTS: amendment(MEMORY, to=RENAMED)}, after))


def test_an_npc_may_be_renamed_with_all_that_names_them(world):
    def files(npc, temperament="warm"):
        return {
            f"{NPCS}/{npc}/soul.md": soul(npc, temperament, FLOOD),
            f"{NPCS}/{npc}/memories/{FLOOD}": memory(),
            HEARD: memory(subject=npc, witnesses=f"[{npc}]", origin=f"{npc}/{FLOOD}"),
        }

    moved = {SOUL: None, MEMORY: None, AMENDMENTS: amendment(f"{NPCS}/{ADA}", to=f"{NPCS}/ada-tull")}
    assert errors(change(world, files(ADA), moved | files("ada-tull"))) == []
    world.edit(f"{NPCS}/ada-tull/soul.md", "warm", "cold")
    world.edit(HEARD, "subject: ada-tull", "subject: cora-reed")
    (world.root / NPCS / "ada-tull/memories" / FLOOD).unlink()
    assert objections(world.staged()) == ["core-changed", "memory-deleted", "memory-rewritten"]


def schema(**fields):
    shipped = json.loads((CHECKOUT / "schemas/memory.schema.json").read_text(encoding="utf-8"))
    shipped["properties"] = {name: value for name, value in (shipped["properties"] | fields).items() if value}
    shipped["required"] = [name for name in shipped["required"] if name in shipped["properties"]]
    return json.dumps(shipped)


OWN = {SETTINGS: '[schemas]\nmemory = "own.json"\n'}
LOOSER = {
    "a rule off": ({}, {SETTINGS: '[rules]\nmemory-deleted = "off"\n'}),
    "a rule lowered": ({}, {SETTINGS: '[rules]\ncore-changed = "warning"\n'}),
    "this very rule off": ({}, {SETTINGS: '[rules]\ngate-loosened = "off"\n'}),
    "a raised rule let down again": ({SETTINGS: '[rules]\nsoul-rewound = "error"\n'}, {SETTINGS: ""}),
    "an exclusion": ({}, {SETTINGS: f'exclude = ["{FLOOD}"]\n'}),
    "another world": ({}, {SETTINGS: 'world = "other"\n', f"other/town/npcs/{ADA}/soul.md": soul(ADA)}),
    "other ledgers": ({LEDGER: lesson(1)}, {SETTINGS: "ledgers = []\n"}),
    "a larger bump": ({}, {SETTINGS: "fade.bump = 0.5\n"}),
    "a subject made unknown": ({}, {SETTINGS: 'subjects = ["town"]\n'}),
    "a date made invalid": ({}, {SETTINGS: "calendar = [9, 9, 9, 9, 9]\n"}),
    "a value made invalid": ({}, OWN | {"own.json": schema(type={"enum": ["rumor"]})}),
    "a field made unknown": ({}, OWN | {"own.json": schema(weight=None)}),
    "only the schema edited": (OWN | {"own.json": schema()}, {"own.json": schema(type={"enum": ["rumor"]})}),
}


@pytest.mark.parametrize(("before", "after"), LOOSER.values(), ids=LOOSER)
def test_loosening_the_gate_is_reported_and_amended_at_the_settings(world, before, after):
    found = change(world, before, after)
    assert {(one.rule, one.path) for one in found if objections([one])} == {("gate-loosened", SETTINGS)}
    world.run("amend", SETTINGS, "--reason", "Agreed at the table")
    assert objections(world.staged()) == []


HARMLESS = {
    "a stricter rule": '[rules]\nsoul-rewound = "error"\n',
    "another kind of rule off": '[rules]\nbody-length = "off"\n',
    "an exclusion of nothing published": 'exclude = ["drafts/"]\n',
    "a smaller bump": "fade.bump = 0.05\n",
    "more subjects": 'subjects = ["player", "town", "river"]\n',
}


@pytest.mark.parametrize("settings", HARMLESS.values(), ids=HARMLESS)
def test_settings_that_loosen_nothing(world, settings):
    assert change(world, {}, {SETTINGS: settings}) == ()


@pytest.mark.parametrize("after", [after for before, after in LOOSER.values() if not before])
def test_even_an_amended_loosening_does_not_serve_its_own_change(world, after):
    edits = {MEMORY: memory(weight="0.1", subject="town"), AMENDMENTS: amendment(SETTINGS)}
    assert "memory-rewritten" in objections(change(world, {}, after | edits))


def test_settings_in_pyproject_are_guarded_there(world):
    found = change(world, {}, {"pyproject.toml": '[tool.lorelint.rules]\nmemory-deleted = "off"\n'})
    assert [(one.rule, one.path) for one in found] == [("gate-loosened", "pyproject.toml")]


def test_the_base_s_own_leniency_holds(world):
    before = {SETTINGS: '[rules]\nmemory-rewritten = "warning"\n'}
    assert [one.severity for one in change(world, before, {MEMORY: WET})] == ["warning"]
    assert change(world, {SETTINGS: f'exclude = ["{FLOOD}"]\n'}, {MEMORY: memory()}) == ()


def test_invalid_settings_in_the_base_stand_for_the_defaults(world):
    before = {SETTINGS: 'wrold = 1\n[rules]\nmemory-rewritten = "off"\n'}
    assert rules(change(world, before, {SETTINGS: "", MEMORY: WET})) == ["memory-rewritten"]


@pytest.mark.parametrize("broken", ["{", '{"type": 7}', '{"$ref": "gone.json"}'])
def test_a_broken_schema_in_the_base_may_be_mended(world, broken):
    after = {"own.json": schema(), MEMORY: WET}
    assert rules(change(world, OWN | {"own.json": broken}, after)) == ["memory-rewritten"]


def test_a_schema_is_guarded_through_its_references(world):
    before = OWN | {"own.json": schema(type={"$ref": "type.json"}), "type.json": '{"type": "string"}'}
    assert objections(change(world, before, {"type.json": '{"const": "rumor"}'})) == ["gate-loosened"]


def test_invalid_settings_in_the_change_stop_the_check(world):
    world.commit()
    world.write(SETTINGS, "wrold = 1\n")
    world.git("add", "-A")
    assert "`world`" in world.run("check", "--staged", code=2).stderr
