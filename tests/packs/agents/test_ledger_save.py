"""Saving to a ledger: repeats, refusals, rivals, interruptions and the report."""

import json
import random
import signal
import sys
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import lorelint
from ledgers import LEDGER, NOON, OUTCOME, REPORTS, day, full, payload
from lorelint.packs.agents.ledger import reports as ledger_reports
from lorelint.packs.agents.ledger import save as saving
from lorelint.packs.agents.ledger.reports import session_report
from systems import symlink
from worlds import Scratch

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, links and resource limits")

# The savers are released together, and each dawdles between looking and writing, so that they do collide.
SIXTEEN = """
import json, multiprocessing, sys, time
import filelock, jsonschema_rs
from lorelint.packs.agents.ledger import save as saving

append_line = saving.append_line
saving.append_line = lambda *arguments: (time.sleep(0.05), append_line(*arguments))

def save(payload):
    gate.wait()
    print(saving.ledger_save(".", "scribe", payload, at=sys.argv[1]).status + "\\n", end="", flush=True)

fork = multiprocessing.get_context("fork")
gate = fork.Barrier(16)
for payload in json.load(sys.stdin):
    fork.Process(target=save, args=[payload]).start()
"""

# The system stops the write at a given size. The signal then kills the saver, unless it is ignored.
CUT_SHORT = """
import resource, signal, sys
from lorelint.cli import main

size, handler = int(sys.argv.pop(1)), getattr(signal, sys.argv.pop(1))
sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, handler)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
main()
"""


def save(world, at=NOON, **learnings):
    return lorelint.ledger_save(world.root, "scribe", payload(**learnings), at=at)


def test_a_save_appends_in_place_and_writes_a_report(world):
    world.write(LEDGER, old := full(day(1), MUST_DO=["Plan"]))
    with (world.root / LEDGER).open(encoding="utf-8") as follower:
        saved = save(world, MUST_DO=["Écrire"])
        assert follower.read() == old + full(MUST_DO=["Écrire"])
    assert "## Must do\n\n- Écrire\n" in world.read(f"{REPORTS}/{saved.session_id}.md")
    assert world.check() == ()


@pytest.mark.parametrize(
    ("at", "status"),
    [
        ("2026-03-03T11:59:59Z", "duplicate"),
        ("2026-03-04T11:00:00+23:59", "duplicate"),
        ("2026-02-28T13:00:00-23:59", "duplicate"),
        ("2026-03-03T12:00:00Z", "saved"),
        ("2026-03-01T12:00:00Z", "saved"),
        ("0001-01-01T00:00:00+23:00", "saved"),
        ("9999-12-31T23:59:59-23:00", "saved"),
    ],
)
def test_a_repeat_is_one_less_than_a_day_away(world, at, status):
    save(world, MUST_DO=["Plan"])
    before = world.files()
    assert save(world, at, MUST_DO=["Plan"]).status == status
    assert (world.files() == before) == (status == "duplicate")
    assert world.check() == ()


@pytest.mark.parametrize(
    "respell",
    [
        lambda line: normalize("NFD", line),
        lambda line: json.dumps(json.loads(line), sort_keys=True, separators=(",", ":")),
        lambda line: line.replace("Visit", "Vis\\u0069t"),
        lambda line: line.replace("2026-03", "2026\\u002d03"),
        lambda line: line.replace("0.8", "8e-1").replace("\n", " \r\n"),
        lambda line: line.replace(json.loads(line)["content_hash"], "0" * 32),
    ],
)
def test_a_repeat_is_known_by_its_content_however_it_is_spelled(world, respell):
    world.write(LEDGER, respell(full("2026-03-02T09:00:00Z", MUST_DO=["Visit the café"])))
    assert save(world, MUST_DO=["Visit the café"]).status == "duplicate"


TIMES = [
    NOON,
    "2026-03-01T12:00:01Z",
    "2026-03-01T23:30:00-23:59",
    "2026-03-04T00:30:00+23:59",
    "2026-04-01T12:00:00Z",
    "0001-01-01T12:00:00Z",
    "9999-12-31T12:00:00Z",
]
LEARNINGS = [
    {},
    {"MUST_DO": ["Open the café"]},
    {"MUST_DO": [normalize("NFD", "Open the café")]},
    {"MUST_DO": ['Say "a/b"\tnow', "计划"]},
    {"MUST_NOT_DO": ["SHOUT."]},
    {"triggers": {"Shout": ["yell"]}},
]
RESPELLINGS = [
    lambda line: line,
    lambda line: normalize("NFD", line),
    lambda line: json.dumps(json.loads(line), sort_keys=True) + "\n",
    lambda line: line.replace("p", "\\u0070").replace("2", "\\u0032"),
    lambda line: line.replace("success", "partial"),
    lambda line: line[:-9] + "\n",
]


@pytest.mark.parametrize("seed", range(3))
def test_a_save_that_skips_lines_does_what_one_that_parses_them_all_does(world, monkeypatch, seed):
    dice = random.Random(seed)

    def outcome(ledger, at, learnings):
        world.write(LEDGER, ledger)
        warnings = []
        saved = lorelint.ledger_save(
            world.root, "scribe", payload(**learnings), at=at, on_skip=warnings.append
        )
        return saved, warnings

    statuses = set()
    for _ in range(25):
        learnings = dice.choice(LEARNINGS)
        ledger = ""
        for _ in range(6):
            line = full(dice.choice(TIMES), **dice.choice([learnings, dice.choice(LEARNINGS)]))
            ledger += dice.choice(RESPELLINGS)(line)
        at = dice.choice(TIMES)

        saved, warnings = outcome(ledger, at, learnings)

        with monkeypatch.context() as patch:
            patch.setattr(saving._LineFilter, "may_matter", lambda self, line: True)
            assert (saved, warnings) == outcome(ledger, at, learnings)
        statuses.add(saved.status)
    assert statuses == {"saved", "duplicate"}


def test_a_session_id_is_never_used_twice(world):
    first = save(world, "2026-03-02T12:00:00+14:00", MUST_DO=["Plan"])
    second = save(world, "2026-03-02T12:00:00-12:00", MUST_DO=["Plan"])
    assert (second.status, second.session_id == first.session_id) == ("saved", False)
    assert world.check() == ()


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"learnings": {}}, "`outcome` is missing"),
        ({"outcome": OUTCOME | {"confidence": 2}, "learnings": {}}, "outcome.confidence"),
        ({"outcome": OUTCOME | {"result": "fine"}, "learnings": {}}, "outcome.result"),
        (payload(MUST_DO="Plan"), "learnings.MUST_DO"),
        (payload(MUST_DO=[" "]), "learnings.MUST_DO"),
        (payload(MUSTDO=["Plan"]), "Did you mean `MUST_DO`"),
        (payload(MUST_DO=["Plan"], MUST_NOT_DO=["plan."]), "in both"),
        (payload() | {"timestamp": NOON}, "`timestamp` is added"),
        (payload(boss_preferences={"n": float("nan")}), "NaN"),
        (payload(MUST_DO=["\ud800"]), "UTF-8"),
        (payload(MUST_DO=["x" * (1 << 20)]), "1 MiB"),
        ('{"outcome": 1, "outcome": 2}', "twice"),
        ("[" * 1000, "nested"),
        ("[]", "a list"),
        ("", "is empty"),
        (payload(boss_preferences={"languages": {"en"}}), "holds a `set`"),
    ],
    ids=lambda value: ascii(value)[-25:],
)
def test_a_bad_payload_is_refused_by_name_and_leaves_no_trace(tmp_path, given, says):
    (tmp_path / "lorelint.toml").touch()
    with pytest.raises(lorelint.Refused, match=says):
        lorelint.ledger_save(tmp_path, "scribe", given)
    assert [file.name for file in tmp_path.iterdir()] == ["lorelint.toml"]


def test_triggers_for_no_ban_get_a_warning(world):
    save(world, day(1), MUST_NOT_DO=["Guess"])
    skipped = []
    learned = payload(triggers={"guess.": ["probably"], "Gues": ["maybe"]})
    lorelint.ledger_save(world.root, "scribe", learned, on_skip=skipped.append)
    assert ["`Gues` do nothing" in skip.reason for skip in skipped] == [True]


def test_a_project_without_a_world_gets_no_ledger_or_anchor_in_one(tmp_path):
    (tmp_path / "lorelint.toml").write_text("world = false\n", encoding="utf-8")
    content = {"outcome": {"result": "success", "confidence": 1}, "learnings": {"MUST_DO": ["Plan"]}}
    with pytest.raises(lorelint.Refused, match="world = false"):
        lorelint.ledger_save(tmp_path, "liam", content)
    with pytest.raises(lorelint.LoreError, match="world = false"):
        lorelint.anchor_ingest(
            tmp_path, "cook", type="role", subject="Bo", summary="Bo cooks.", text="α cook", date="0001-01-01"
        )
    assert not (tmp_path / "world").exists()


def test_a_first_ledger_is_not_put_where_no_one_would_look(world):
    world.write("lorelint.toml", 'ledgers = ["logs/*.jsonl"]\n')
    with pytest.raises(lorelint.Refused, match="`ledgers` setting"):
        save(world)
    world.write("logs/scribe_memory.jsonl", "")
    assert save(world).status == "saved"
    assert world.read("logs/scribe_memory.jsonl") == full()


@pytest.mark.slow
@posix
@pytest.mark.parametrize("different", [16, 1])
def test_sixteen_savers_at_once(world, different):
    payloads = [payload(MUST_DO=[f"Rule {number % different}"]) for number in range(16)]
    done = world.execute(sys.executable, "-c", SIXTEEN, NOON, stdin=json.dumps(payloads))
    assert sorted(done.stdout.split()) == ["duplicate"] * (16 - different) + ["saved"] * different
    assert sorted(world.read(LEDGER).splitlines(keepends=True)) == sorted(
        full(MUST_DO=[f"Rule {number}"]) for number in range(different)
    )
    assert len(list((world.root / REPORTS).iterdir())) == different


def cut_short(world, kept, handler, code):
    world.write(LEDGER, old := full(day(1), MUST_DO=["Before"]))
    arguments = ("ledger", "save", "--at", NOON, "--payload", json.dumps(payload(MUST_DO=["Déjà"])))
    return old, world.execute(
        sys.executable, "-c", CUT_SHORT, len(old) + kept, handler, *arguments, code=code
    )


@pytest.mark.slow
@posix
@pytest.mark.parametrize(("lost", "survives"), [(150, ()), (6, ()), (1, ("Déjà",))])
def test_a_kill_in_mid_save_harms_no_other_entry(world, lost, survives):
    line = full(MUST_DO=["Déjà"]).encode()
    old, _ = cut_short(world, len(line) - lost, "SIG_DFL", -signal.SIGXFSZ)
    assert world.files()[LEDGER] == old.encode() + line[:-lost]
    save(world, "2026-03-02T13:00:00Z", MUST_DO=["After"])
    assert lorelint.ledger_load(world.root).must_do == ("After", *survives, "Before")
    assert len(list((world.root / REPORTS).iterdir())) == 1 + len(survives)
    assert save(world, MUST_DO=["Déjà"]).status == ("duplicate" if survives else "saved")


@pytest.mark.parametrize("is_written", [False, True])
def test_a_retry_writes_the_report_that_an_interrupted_save_owes(world, monkeypatch, is_written):
    write = ledger_reports._write_report

    def interrupted(*arguments):
        if is_written:
            write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ledger_reports, "_write_report", interrupted)
        save(world, MUST_DO=["Plan"])
    again = save(world, "2026-03-02T12:00:09Z", MUST_DO=["Plan"])
    (report,) = (world.root / REPORTS).iterdir()
    assert (again.status, report.name) == ("duplicate", f"{again.session_id}.md")
    assert NOON in report.read_text(encoding="utf-8")
    report.unlink()
    assert (save(world, MUST_DO=["Plan"]).status, report.exists()) == ("duplicate", False)


@pytest.mark.parametrize("agent", ["scribe_memory", "scribe_memory.jsonl"])
def test_a_ledgers_file_name_starts_no_second_ledger(world, agent):
    world.write(LEDGER, full())
    with pytest.raises(lorelint.LoreError, match="name its agent, `scribe`"):
        lorelint.ledger_save(world.root, agent, payload())


def test_a_file_given_as_the_payload_is_told_how(world):
    path = world.write("lesson.json", json.dumps(payload()))
    assert "--payload - <" in world.run("ledger", "save", "scribe", "--payload", path, code=2).stderr


@pytest.mark.slow
@posix
def test_a_full_disk_leaves_no_half_line(world):
    old, done = cut_short(world, 40, "SIG_IGN", 2)
    assert (world.read(LEDGER), done.stdout) == (old, "")


def test_line_ends_follow_the_file(world):
    world.write(LEDGER, old := "\ufeff" + full(day(1)).replace("\n", "\r\n"))
    save(world, MUST_DO=["Plan"])
    assert world.read(LEDGER) == old + full(MUST_DO=["Plan"]).replace("\n", "\r\n")


@pytest.mark.parametrize(
    "agent", ["../../../../out", "..", "a/b", "a\\b", "C:x", "", ".x", "a\0", "a\n", "a" * 300]
)
def test_an_agents_name_cannot_lead_anywhere(world, agent):
    before = Scratch(world.root.parent).files()
    with pytest.raises(lorelint.LoreError, match="cannot be an agent's name"):
        lorelint.ledger_save(world.root, agent, payload())
    assert Scratch(world.root.parent).files() == before


@posix
@pytest.mark.parametrize("link", ["world/memory", "world/memory/ledger", LEDGER])
def test_no_entry_is_written_through_a_link(world, link):
    outside = Scratch(world.root.parent / "outside")
    outside.write("kept", "")
    (world.root / link).parent.mkdir(parents=True, exist_ok=True)
    symlink(world.root / link, outside.root / "kept" if link == LEDGER else outside.root)
    with pytest.raises(lorelint.Refused, match="symbolic link"):
        save(world)
    assert outside.files() == {"kept": b""}


@posix
def test_a_linked_report_folder_costs_only_the_report(world):
    outside, skipped = Scratch(world.root.parent / "outside"), []
    world.write(LEDGER, "")
    symlink(world.root / REPORTS, outside.root)
    assert lorelint.ledger_save(world.root, None, payload(), on_skip=skipped.append).status == "saved"
    assert (outside.files(), "report was not written" in skipped[0].reason) == ({}, True)


MARKUP = [
    *"#-+*_`[]()<>|~!\\&=: \n\r\t\u2028",
    "## Must do",
    "1.",
    "2)",
    "<b>",
    "&lt;",
    "---",
    "```",
    "a",
    "é",
]
hostile = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join).filter(str.strip)


@pytest.mark.slow
@settings(max_examples=150)
@given(hostile)
def test_saved_text_cannot_restructure_a_report(text):
    def parsed(said):
        entry = json.loads(
            full(MUST_DO=[said, "next"], boss_preferences={said: said}, triggers={said: [said]})
        )
        return MarkdownIt().enable(["table", "strikethrough"]).parse(session_report(said, entry))

    tokens = parsed(text)
    assert [token.type for token in tokens] == [token.type for token in parsed("plain")]
    assert {child.type for token in tokens for child in token.children or ()} == {"text"}
    assert " ".join(text.split()) in [token.children[0].content for token in tokens if token.children]
