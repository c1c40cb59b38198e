"""Files as people and engines save them: the same result, or a message that names the cause."""

import json
import os
import unicodedata

import pytest

import lorelint
from lorelint.documents.text import MAX_BYTES, MAX_DEPTH
from systems import posix, symlink
from worlds import ADA, BODY, BRAM, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, rules, soul

CLEAN = memory()
LEDGER = "g/memory/ledger/scribe_memory.jsonl"
WAYS_TO_SAVE = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3),
    "no last line end": str.rstrip,
    "space after fences": lambda text: text.replace("---\n", "--- \t\n").replace("```\n", "```  \n"),
    "single quotes": lambda text: text.replace('"', "'"),
    "no quotes": lambda text: text.replace('"', ""),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


def entry(learning="Plan first.", **fields):
    usual = {"timestamp": "2026-01-01T00:00:00Z", "outcome": "success", "learning": learning}
    return json.dumps(usual | fields, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_the_way_of_saving_changes_no_finding(world, way):
    def verdict(saved):
        world.write(MEMORY, saved(memory(subject='"Zoë"', weight="2")))
        world.write(SOUL, saved(soul(ADA, growth="0002-03-10_café.md")))
        return [(f.path, f.line, f.column, f.rule, f.message, f.hint, f.fix) for f in world.check()]

    plain = verdict(str)
    assert len(plain) == 3 and verdict(WAYS_TO_SAVE[way]) == plain


@pytest.mark.parametrize(
    "text",
    [
        memory(tags="", witnesses="", origin="", recalled="", fade_date=""),
        memory(tags="\n  - no\n  - 0003-02-30\n  - 1:30\n  - 1_000"),
        memory(tags="[place:mill, who?]", weight="6E-1"),
        memory(weight="\t0.6\t"),
        memory(weight="0.6\n\t\n\t# An indented note."),
        memory(weight="0.6 # Pasted\u2028from a page."),
        memory(**{"x-a": "{b: [.nan, {c: null}]}", "x-was-type": "null"}),
        memory(**{"x-a": "[" * (MAX_DEPTH - 1) + "]" * (MAX_DEPTH - 1)}),
        memory("I ran.\n\n---\n\ntype: that is all he said. I left."),
        CLEAN.replace("\n", "\r"),
        CLEAN.ljust(MAX_BYTES, "\n"),
    ],
    ids=lambda text: ascii(text[-130:-60]),
)
def test_what_is_valid_has_no_finding(world, text):
    world.write(MEMORY, text)
    assert world.check() == ()


@pytest.mark.parametrize(
    ("text", "rule", "line", "words"),
    [
        (memory("I met Zoë. I left.").encode("cp1252"), "unreadable-file", 1, "line 12"),
        (CLEAN.encode("utf-16"), "unreadable-file", 1, "UTF-16"),
        (CLEAN + "\0", "unreadable-file", 1, "NUL"),
        (CLEAN.ljust(MAX_BYTES + 1, "\n"), "unreadable-file", 1, "1 MiB"),
        (" \n", "broken-front-matter", 1, "empty"),
        (BODY, "broken-front-matter", 1, "no fields"),
        ("\n" + CLEAN, "broken-front-matter", 1, "very start"),
        ("Here it is:\n" + CLEAN, "broken-front-matter", 1, "other text"),
        (f"```md\n{CLEAN}```\n", "broken-front-matter", 1, "code fence"),
        (CLEAN.replace("---", "—"), "broken-front-matter", 1, "long dash"),
        (CLEAN.replace("\n", ""), "broken-front-matter", 1, "line breaks"),
        (CLEAN.replace("null\n---", "null"), "broken-front-matter", 1, "ends the fields is missing"),
        (CLEAN * 3, "multiple-memories", 13, "3 memories"),
        (CLEAN.replace("weight: ", "weight:"), "invalid-yaml", 6, "not a field"),
        (CLEAN.replace("weight: ", "weight:\xa0"), "invalid-yaml", 6, "special space"),
        (CLEAN.replace("weight", "\tweight"), "invalid-yaml", 6, "tab"),
        (CLEAN.replace("weight", " weight"), "invalid-yaml", 6, "indented"),
        (memory(weight="0.6\nweight: 0.6"), "invalid-yaml", 7, "twice"),
        (memory(weight="0.6\n<<<<<<< HEAD\n=======\n>>>>>>> b"), "invalid-yaml", 7, "merge"),
        (memory(subject='"player'), "invalid-yaml", 4, "never closed"),
        (memory(subject="the mill: fire"), "invalid-yaml", 4, "colon"),
        (memory(subject="*player"), "invalid-yaml", 4, "`*`"),
        (memory(subject="!!str player"), "invalid-yaml", 4, "`!`"),
        (memory(subject="a\x1b[0m"), "invalid-yaml", 4, "control character"),
        (memory(**{"[a]": "1"}), "invalid-yaml", 10, "field's name"),
        (memory(tags="[" * MAX_DEPTH + "]" * MAX_DEPTH), "invalid-yaml", 10, "64 levels"),
        (memory(tags="\n" + "- " * 200_000), "invalid-yaml", 11, "64 levels"),
        (memory(weight="9" * 5000), "invalid-field", 6, "from 0 to 1"),
        (memory(weight="-.inf"), "invalid-field", 6, "from 0 to 1"),
        (memory(weight="0,6"), "invalid-field", 6, "the text `0,6`"),
        (memory(tags="[a, '']", subject=""), "invalid-field", 4, "empty"),
        (memory(date="20020310"), "invalid-field", 2, "must be a date"),
        (memory(date='"0002-03-10\\n"'), "invalid-date", 2, "YYYY-MM-DD"),
        (memory(date="０００２-03-10"), "invalid-date", 2, "YYYY-MM-DD"),
        (memory(date="0000-03-10"), "invalid-date", 2, "first year"),
        (memory(fade_date='"null"'), "invalid-date", 9, "the text `null`"),
        (memory(subject="a\u2028b"), "unknown-npc", 4, "`a\u2028b`"),
        (memory("\u200b<!-- Later. -->"), "empty-body", 12, "no text"),
    ],
    ids=lambda value: ascii(value)[-20:],
)
def test_a_fault_is_named_once_at_its_line(world, text, rule, line, words):
    world.write(MEMORY, text)
    [finding] = world.check()
    assert (finding.rule, finding.line) == (rule, line) and words in finding.message and finding.hint


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("```core", "```Core", 16, "exactly ```core"),
        ("```core", "```yaml core", 16, "exactly ```core"),
        ("```core", "```yaml", 14, "Under `## Core`"),
        ("```core", "~~~core", 16, "only ~~~"),
        ("quay.\n```", "quay.", 16, "only ```"),
        ("## Lived", "```core\n```", 24, "Keep the one"),
    ],
)
def test_a_broken_block_leaves_the_rest_of_a_soul_checked(world, old, new, line, words):
    world.edit(SOUL, old, new)
    world.edit(SOUL, "age: 41", "age: old")
    world.edit(SOUL, "trait_affected: trust", "trait_affected: luck")
    age, block, trait = world.check()
    assert (age.rule, block.rule, trait.rule) == ("invalid-field", "broken-soul", "unknown-trait")
    assert block.line == line and words in block.hint


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"learning": "caf\xe9"}', "not UTF-8"),
        ("\0\0\0", "NUL"),
        ('{"learning": "cut sh', "never closed"),
        ('{"a": NaN}', "`NaN`"),
        ('{"a": {"b": 1, "b": 2}}', "twice"),
        ('{"a": 1,}', "comma has nothing after"),
        ('{"a": 1},', "comma has nothing after"),
        ('  "outcome": "success",', "part of an entry"),
        ("[", "part of an entry"),
        ("```json", "code fence"),
        ("// Monday", "comment"),
        ("=======", "merge"),
        ("{}\r{}", "line ends"),
        ("{}{}", "more text follows"),
        ("{'a': 1}", "cannot be read"),
        ("[1]", "where fields should be"),
        ('{"a":' * 100_000, "64 levels"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_line_of_a_ledger_spoils_no_other(world, line, words):
    raw = line if isinstance(line, bytes) else line.encode()
    world.write(LEDGER, entry().encode() + raw + b"\n" + entry("Ask.", outcome="won").encode())
    bad, later = world.check()
    assert (bad.rule, bad.line, later.rule, later.line) == ("invalid-json", 2, "invalid-field", 3)
    assert words in bad.message


def test_a_ledger_is_limited_by_the_line_and_not_as_a_whole(world):
    room = MAX_BYTES - len(entry("")) + 1
    world.write(LEDGER, entry("a" * room) + entry("b" * (room + 1)) + entry("c" * 3 * room) + "?")
    found = [(finding.rule, finding.line) for finding in world.check()]
    assert found == [("unreadable-file", 2), ("unreadable-file", 3), ("invalid-json", 4)]


def test_a_ledger_from_windows(world):
    world.write(LEDGER, ("\ufeff" + entry("a\u2028b\x85c") + " \n" + entry()).replace("\n", "\r\n").rstrip())
    assert world.check() == ()


@pytest.mark.parametrize(
    "path", [MEMORY, SOUL, f"{NPCS}/{ADA}/memories", f"{NPCS}/{ADA}", NPCS, "world/town", "world", LEDGER]
)
def test_a_link_is_reported_once_and_never_followed(world, tmp_path, path):
    world.write(LEDGER, entry())
    world.write(MEMORY, memory(weight="2") if MEMORY.startswith(path) else CLEAN)
    (world.root / path).rename(tmp_path / "elsewhere")
    symlink(world.root / path, tmp_path / "elsewhere")
    assert [(finding.rule, finding.path) for finding in world.check()] == [("unreadable-file", path)]


@posix("pipes in folders")
def test_a_named_pipe_is_not_waited_for(world):
    (world.root / MEMORY).unlink()
    os.mkfifo(world.root / MEMORY)
    assert rules(world.check()) == ["unreadable-file"]


@pytest.mark.parametrize(("call", "path"), [("open", MEMORY), ("scandir", f"{NPCS}/{ADA}/memories")])
def test_what_cannot_be_read_is_reported(world, monkeypatch, call, path):
    usual = getattr(os, call)

    # Permissions do not bind the superuser, whom CI often runs as.
    def refusing(name, *arguments, **options):
        if str(name).endswith(path):
            raise PermissionError(13, "Permission denied")
        return usual(name, *arguments, **options)

    monkeypatch.setattr(os, call, refusing)
    [finding] = world.check()
    assert (finding.rule, finding.path) == ("unreadable-file", path) and "permission" in finding.message


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"memories/{FLOOD}~", []),
        (f"memories/~${FLOOD}", []),
        (f"memories/._{FLOOD}", []),
        ("memories/Thumbs.db", []),
        ("memories/.obsidian/app.json", []),
        ("state.json", []),
        ("reputation/player.md", []),
        (FLOOD, ["misplaced-file"]),
        (f"Memories/{FLOOD}", ["misplaced-file"]),
        (f"memories/{FLOOD}.txt", ["misplaced-file"]),
        (f"memories/{FLOOD.upper()}", ["misplaced-file"]),
        ("memories/0002-03-10_a_b.md", ["bad-file-name"]),
        ("memories/0002-03-31_a.md", ["bad-file-name"]),
        ("memories/0002-03-10_.md", ["bad-file-name"]),
        ("memories/0002-03-10_a (1).md", ["bad-file-name"]),
        ("memories/0002-03-10_a\n.md", ["bad-file-name"]),
    ],
)
def test_names_and_places(world, path, expected):
    world.write(f"{NPCS}/{BRAM}/{path}", CLEAN)
    report = lorelint.check(world.root)
    assert (rules(report.findings), report.files) == (expected, 4 + len(expected))


@pytest.mark.slow
def test_a_submodule_is_checked_or_reported(world, tmp_path):
    vale = Scratch(tmp_path / "vale")
    vale.write(f"npcs/{BRAM}-jr/soul.md", soul(f"{BRAM}-jr", age="old"))
    vale.commit()
    world.commit()
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", vale.root, "world/vale")
    world.commit()
    assert rules(world.check()) == ["invalid-field"]
    world.git("submodule", "deinit", "-q", "world/vale")
    assert [(found.path, found.rule) for found in world.check()] == [("world/vale", "unreadable-file")]
