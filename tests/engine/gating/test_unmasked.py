"""A fault that a repair brings to light is old. One that comes in beside a repair is new."""

import pytest

from gates import LEDGER, SETTINGS, in_memory, lesson
from lorelint.engine.gating.judging import judge
from worlds import ADA, BRAM, FLOOD, MEMORY, NPCS, SOUL, memory, rules, soul

WITNESS, COPY = f"{NPCS}/{BRAM}/soul.md", MEMORY.replace(".md", "x.md")
LEXICON, ANCHOR = "world/anchors/lexicon.yaml", "world/anchors/ada.md"
USUAL = {SOUL: soul(ADA), WITNESS: soul(BRAM), MEMORY: memory()}
SEEN = {MEMORY: memory(witnesses=f"[{BRAM}]")}
RAINY = {ANCHOR: "---\ntype: fact\nsubject: Ada\nsummary: Ada\nupdated: 0002-01-01\n---\n\nada ☂\n"}
SLIGHT = {MEMORY: memory(weight="0.1")}
CITING = soul(ADA, growth="0001-01-01_nothing.md")
DOT = f"{NPCS}/dot/soul.md"
LISTS = {
    SETTINGS: '[[collections]]\nfiles = "*.list.json"\nschema = "list.json"\n',
    "list.json": '{"type": "array", "items": {"type": "integer"}}',
}
EARLY = soul(ADA, growth=FLOOD).replace('since_date: "0002', 'since_date: "0001')
NESTED = CITING.replace("```lived\n", "```lived\n```lived\n")


def glued(**fields):
    return memory(**fields).replace("\n", "")


def findings(before, after, **options):
    before = USUAL | (before if isinstance(before, dict) else {MEMORY: before})
    after = before | (after if isinstance(after, dict) else {MEMORY: after})
    after = {path: text for path, text in after.items() if text is not None}
    return rules(judge(in_memory(before, after), **options).findings)


OLD = {
    "under lost line breaks": (glued(type="dream"), memory(type="dream"), "invalid-field"),
    "a body under them": (glued(body="I ran."), memory("I ran."), "body-length"),
    "under a misspelt name": (memory(type=None, tpye="dream"), memory(type="dream"), "invalid-field"),
    "in a respelt value": (memory(faded="yes"), memory(faded="true"), "inconsistent-fade"),
    "in a respelt date": (memory(date="0002/3/11"), memory(date="0002-03-11"), "date-mismatch"),
    "beside a mended field": (memory(type="dream"), memory(type="rumor"), "source-mismatch"),
    "in text made a list": (memory(witnesses=BRAM), SEEN, "missing-rumor"),
    "in a list made shorter": (memory(witnesses="[nobody, Bram Tull]"), SEEN, "missing-rumor"),
    "in another encoding": (memory(type="rêve").encode("latin-1"), memory(type="rêve"), "invalid-field"),
    "in a split-off part": (
        memory() + memory(weight="["),
        {MEMORY: memory(), COPY: memory(weight="[")},
        "invalid-yaml",
    ),
    "in a rebuilt block": ({SOUL: NESTED}, {SOUL: CITING}, "dangling-event-ref"),
    "behind a witness's soul": (
        SEEN | {WITNESS: soul(BRAM, alive="yes")},
        {WITNESS: soul(BRAM)},
        "missing-rumor",
    ),
    "behind the owner's today": (
        SLIGHT | {SOUL: soul(ADA, last_simulated="0004/1/1")},
        {SOUL: soul(ADA, last_simulated="0004-01-01")},
        "fade-due",
    ),
    "behind a broken twin": ({MEMORY: glued(), COPY: memory()}, memory(), "duplicate-memory"),
    "behind a mended event": (
        {SOUL: EARLY.replace(".md", "")},
        {SOUL: EARLY},
        "early-drift",
    ),
    "behind the lexicon": (RAINY | {LEXICON: "symbols: ["}, {LEXICON: "symbols: {}\n"}, "invalid-anchor"),
    "under an earlier mistake": (memory(type="*a", weight="*b"), memory(weight="*b"), "invalid-yaml"),
    "in a list at the top of a file": (
        LISTS | {"a.list.json": "[1, true,]"},
        {"a.list.json": "[1, true]"},
        "invalid-field",
    ),
    "in another script, on a mended line": (
        {LEDGER: lesson(1, outcome="удача")[:-2] + "\n"},
        {LEDGER: lesson(1, outcome="удача")},
        "invalid-field",
    ),
    "on a mended line": (
        {LEDGER: lesson(1, outcome="great")[:-2] + "\n"},
        {LEDGER: lesson(1, outcome="great")},
        "invalid-field",
    ),
}


@pytest.mark.parametrize(("before", "after", "rule"), OLD.values(), ids=OLD)
def test_an_uncovered_fault_is_old(before, after, rule):
    assert rule == "invalid-yaml" or rule not in findings(before, {}, everything=True)
    assert rule in findings(before, after, everything=True)
    assert findings(before, after) == []


NEW = {
    "a mutable field set wrong": (glued(), memory(faded="true"), "inconsistent-fade"),
    "the same beside a mended field": (memory(type="dream"), memory(faded="true"), "inconsistent-fade"),
    "a word of the body as a value": (glued(type="dream"), memory(type="stranger"), "invalid-field"),
    "a word of the body as a witness": (glued(), memory(witnesses="[stranger]"), "unknown-npc"),
    "a witness added": (glued(), SEEN, "missing-rumor"),
    "a field dropped": (glued(type="dream"), memory(type=None), "missing-field"),
    "a field added": (glued(), memory(mood="grim"), "unknown-field"),
    "another date": (memory(date="soon"), memory(date="0002-03-11"), "date-mismatch"),
    "other bad YAML": (memory(weight="["), memory(weight="*big"), "invalid-yaml"),
    "a fence lost": (memory(weight="["), memory()[4:], "broken-front-matter"),
    "a bad name for a part": (
        memory() + memory("I ran. I fell."),
        {MEMORY: memory(), MEMORY.replace(FLOOD, "Part 2.md"): memory("I ran. I fell.")},
        "bad-file-name",
    ),
    "another event in a rebuilt block": (
        {SOUL: NESTED},
        {SOUL: CITING.replace("nothing", "other")},
        "dangling-event-ref",
    ),
    "a field dropped from it": (
        {SOUL: NESTED},
        {SOUL: CITING.replace("tendencies: [rises early]\n", "")},
        "missing-field",
    ),
    "a witness revived": (
        SEEN | {WITNESS: soul(BRAM, alive="false")},
        {WITNESS: soul(BRAM)},
        "missing-rumor",
    ),
    "time passing beside a repair": (
        SLIGHT | {COPY: glued(body="I ran. I fell.")},
        {SOUL: soul(ADA, last_simulated="0004-01-01"), COPY: memory("I ran. I fell.")},
        "fade-due",
    ),
    "an unknown witness brought to life": (
        {MEMORY: memory(witnesses="[dot]")},
        {DOT: soul("dot")},
        "missing-rumor",
    ),
    "a subject gone, in a file that stays broken": (
        {MEMORY: memory(subject="dot") + memory(), DOT: soul("dot", generated="true")},
        {DOT: None},
        "unknown-npc",
    ),
    "a header broken beside a broken block": (
        {SOUL: NESTED},
        {SOUL: NESTED.replace("age: 41", "age: 41\nage: 41")},
        "invalid-yaml",
    ),
    "another schema for a collection": (
        LISTS | {"a.list.json": "[1]"},
        {
            SETTINGS: LISTS[SETTINGS].replace('"list', '"texts'),
            "texts.json": LISTS["list.json"].replace("integer", "string"),
        },
        "invalid-field",
    ),
    "a symbol dropped": (
        RAINY | {LEXICON: "symbols: {☂: rain}\n"},
        {LEXICON: "symbols: {}\n"},
        "invalid-anchor",
    ),
    "another wrong word in another script": (
        {LEDGER: lesson(1, outcome="удача")},
        {LEDGER: lesson(1, outcome="провал")},
        "invalid-field",
    ),
    "a line in a torn one's place": (
        {LEDGER: '{"timest\n'},
        {LEDGER: lesson(1, learning=None)},
        "invalid-field",
    ),
}


@pytest.mark.parametrize(("before", "after", "rule"), NEW.values(), ids=NEW)
def test_a_fault_that_comes_with_a_repair_is_new(before, after, rule):
    assert rule in findings(before, after)
