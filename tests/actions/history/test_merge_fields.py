"""What `merge` makes of three versions of a file."""

import re

import pytest

import lorelint
from worlds import ADA, BODY, CHECKOUT, FLOOD, MEMORY, SOUL, Scratch, memory, soul

TRUST = "trust: {seed: 0.5, current: 0.5}"
PLAIN = soul(ADA)
TOWN = "world/town/environment/town.md"
FADED = {"faded": "true", "fade_date": '"0003-01-01"'}


def template(kind):
    return (CHECKOUT / f"docs/templates/{kind}.md").read_text(encoding="utf-8").split("````")[1][9:]


def wound(slug, amount=-0.05, indent="  "):
    lines = (f'- event_ref: "0002-04-01_{slug}.md"', "  trait_affected: trust", f"  drift_amount: {amount}")
    return "".join(f"\n{indent}{line}" for line in (*lines, '  since_date: "0002-04-01"'))


def wounded(current, *wounds, seed=0.5):
    text = PLAIN.replace(TRUST, f"trust: {{seed: {seed}, current: {current}}}")
    return text.replace("wounds: []", "wounds:" + ("".join(wounds) or " []"))


def edited(text, *edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def conflicts(text):
    return re.findall(r"^<{7} ours\r?\n(.*?)^={7}\r?\n(.*?)^>{7} theirs", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def merged(tmp_path, monkeypatch):
    scratch = Scratch(tmp_path)
    monkeypatch.chdir(tmp_path)

    def merge(base, ours, theirs, path=SOUL, fallback=None):
        files = [scratch.write(name, text) for name, text in zip("bot", (base, ours, theirs), strict=True)]
        result = lorelint.merge(*files, path)
        text = (tmp_path / "o").read_bytes().decode(errors="replace")
        assert result.fallback == fallback
        assert result.clean == (not conflicts(text))
        assert sorted(scratch.files()) == sorted("bot")
        return text

    return merge


BLOCK = "\n  - mill\n  - rain"
MEMORIES = {
    "neighbouring fields": ({}, {"weight": 0.7}, {"source": "rumor"}, {"weight": 0.7, "source": "rumor"}),
    "the higher weight": ({}, {"weight": "0.80"}, {"weight": 0.7}, {"weight": "0.80"}),
    "the earlier fade": ({}, FADED, FADED | {"fade_date": "0003-02-01"}, FADED),
    "the later recall": ({}, {"recalled": "0003-01-01"}, *[{"recalled": "0003-02-01"}] * 2),
    "a fault of one side": ({}, {"faded": "true"}, {"weight": 0.7}, {"faded": "true", "weight": 0.7}),
    "new tags": ({}, {"tags": "[mill, rain]"}, {"tags": "[mill, sun]"}, {"tags": "[mill, rain, sun]"}),
    "a dropped tag": ({"tags": "[a, b]"}, {"tags": "[b]"}, {"tags": "[a, b, c]"}, {"tags": "[b, c]"}),
    "lists in two styles": (
        {"tags": "[mill]"},
        {"tags": BLOCK},
        {"tags": '[mill, "the sun"]'},
        {"tags": BLOCK + '\n  - "the sun"'},
    ),
    "witnesses": ({"witnesses": "[]"}, {"witnesses": "[b]"}, {"witnesses": "[a]"}, {"witnesses": "[a, b]"}),
    "a comment beside a value": ({}, {"weight": "0.6  # hm"}, {"weight": 0.7}, {"weight": "0.7  # hm"}),
    "a respelling and a change": ({}, {"subject": "player"}, {"subject": "'town'"}, {"subject": "'town'"}),
    "a group in brackets": (
        {"x-at": "{a: 1, b: 1}"},
        {"x-at": "{a: 2, b: 1}"},
        {"x-at": "{a: 1, b: 2, c: 3}"},
        {"x-at": "{a: 2, b: 2, c: 3}"},
    ),
    "a field left empty": (
        {"tags": "~"},
        {"tags": "~", "recalled": ""},
        {"tags": "~", "weight": 0.7},
        {"tags": "~", "recalled": "", "weight": 0.7},
    ),
    "a field dropped beside a change": ({"x-a": 1, "x-b": 1}, {"x-b": 1}, {"x-a": 1, "x-b": 2}, {"x-b": 2}),
}


@pytest.mark.parametrize("case", MEMORIES)
def test_a_memory_merges_alike_in_either_order(merged, case):
    base, ours, theirs, result = (memory(**fields).replace(": \n", ":\n") for fields in MEMORIES[case])
    assert merged(base, ours, theirs, MEMORY) == merged(base, theirs, ours, MEMORY) == result


A, B, C = wound("a"), wound("b"), wound("c", -0.1)
TRAITS = {
    "equal moves": ((0.5,), (0.45, A), (0.45, B), (0.4, A, B)),
    "a shared wound": ((0.5,), (0.4, A, B), (0.35, A, C), (0.3, A, B, C)),
    "a wound that one side has already": ((0.5,), (0.4, A, B), (0.45, A), (0.4, A, B)),
    "the floor": ((0.1,), (0.05, A), (0, C), (0, A, C)),
    "a shared wound at the floor": ((0.05,), (0, C), (0.1, C, wound("d", 0.1)), (0.1, C, wound("d", 0.1))),
    "a cherry-pick from after a wound that we lack": ((0.45, A), (0.4, C), (0.4, A, B), (0.35, B, C)),
    "a renamed cause": ((0.45, A), (0.45, B), (0.35, A, C), (0.35, B, C)),
    "a wound taken back on both sides": ((0.45, A), (0.45, B), (0.4, C), (0.35, B, C)),
    "a shared wound that one side has healed": (
        (0.5,),
        (0.5, A, wound("d", 0.05)),
        (0.4, A, B),
        (0.45, A, B, wound("d", 0.05)),
    ),
    "a shared wound that one side has not counted": ((0.5,), (0.5, A), (0.45, A), (0.45, A)),
    "the same repair": (("high",), (0.4,), (0.4,), (0.4,)),
    "the same move with no cause": ((0.5,), (0.6,), (0.6,), (0.6,)),
    "moves with no cause": ((0.5,), (0.6,), (0.7,), (0.8,)),
}


@pytest.mark.parametrize("case", TRAITS)
def test_moves_add_up(merged, case):
    base, ours, theirs, result = (wounded(*each) for each in TRAITS[case])
    assert merged(base, ours, theirs) == merged(base, theirs, ours) == result


def test_wounds_take_one_indentation_and_keep_their_comments(merged):
    theirs = wounded(0.45, "\n# The fire." + wound("b", indent=""))
    assert merged(PLAIN, wounded(0.45, A), theirs) == wounded(0.4, A, "\n  # The fire.", B)


def test_the_notes_of_a_template_are_neither_lost_nor_doubled(merged):
    base = template("memory")
    ours, theirs = ("# tags: [", "tags: ["), ("# witnesses: [", "witnesses: [")
    assert merged(base, edited(base, ours), edited(base, theirs), MEMORY) == edited(base, ours, theirs)


@pytest.mark.parametrize("note", ["# TODO\n", "\n"])
def test_the_same_note_in_two_places_is_two_notes(merged, note):
    ours, theirs = ((f"\n{field}", f"\n{note}{field}") for field in ("age:", "alive:"))
    assert merged(PLAIN, edited(PLAIN, ours), edited(PLAIN, theirs)) == edited(PLAIN, ours, theirs)
    assert merged(PLAIN, edited(PLAIN, ours), edited(PLAIN, ours, theirs)) == edited(PLAIN, ours, theirs)


def test_a_town(merged):
    base = template("town")
    ours = [("population: 100", "population: 90"), ("wounds: []", "wounds:\n  - event_ref: a.md")]
    theirs = [("condition: stable", "condition: ruined"), ("wounds: []", "wounds: [{event_ref: b.md}]")]
    result = edited(base, *ours, theirs[0], ("a.md", "a.md\n  - {event_ref: b.md}"))
    assert merged(base, edited(base, *ours), edited(base, *theirs), TOWN) == result


def test_front_matter_in_brackets(merged):
    texts = [
        f'---\n{{"weight": {w}, "tags": [{t}]}}\n---\n' for w, t in ((1, "a"), (0, "a"), (1, "b"), (0, "b"))
    ]
    assert merged(*texts[:3], MEMORY) == texts[3]


def test_distant_lines_of_one_value_merge_as_git_would_merge_them(merged):
    base = edited(PLAIN, ("Busy with the spring orders.", "|\n  One.\n  Two.\n  Three."))
    ours, theirs = ("One.", "First."), ("Three.", "Third.")
    assert merged(base, edited(base, ours), edited(base, theirs)) == edited(base, ours, theirs)


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize("saved", ["ours", "theirs", "base ours theirs"])
def test_a_bom_and_line_ends_survive(merged, saved):
    texts = {"base": PLAIN, "ours": wounded(0.45, A), "theirs": wounded(0.45, B)}
    result = merged(*(windows(text) if side in saved else text for side, text in texts.items()))
    assert result == windows(wounded(0.4, A, B))


RETURNED = {"weight": 0.7, "recalled": "0003-02-01"}
DISAGREEMENTS = {
    "one field": (
        (SOUL, PLAIN, soul(ADA, age=42, occupation="smith"), soul(ADA, age=43, occupation="cook", home="x")),
        [("occupation: smith\n", "occupation: cook\n")],
    ),
    "one wound of two sizes": (
        (SOUL, PLAIN, wounded(0.45, A), wounded(0.4, wound("a", -0.1))),
        [
            ("  trust: {seed: 0.5, current: 0.45}\n", "  trust: {seed: 0.5, current: 0.4}\n"),
            ("    drift_amount: -0.05\n", "    drift_amount: -0.1\n"),
        ],
    ),
    "two comments": (
        (SOUL, PLAIN, soul(ADA, age="42 # a"), soul(ADA, age="43 # b")),
        [("age: 43 # a\n", "age: 43 # b\n")],
    ),
    "a field dropped and changed": (
        (SOUL, soul(ADA, recruitable="true"), PLAIN, soul(ADA, recruitable="false")),
        [("", "recruitable: false\n")],
    ),
    "a field dropped and remarked on": (
        (SOUL, soul(ADA, recruitable="true"), PLAIN, soul(ADA, recruitable="true # keep")),
        [("", "recruitable: true # keep\n")],
    ),
    "a date that is none": (
        (SOUL, PLAIN, soul(ADA, last_simulated="soon"), soul(ADA, last_simulated="0003-01-01")),
        [("last_simulated: soon\n", "last_simulated: 0003-01-01\n")],
    ),
    "a placeholder published and rewritten": (
        (SOUL, soul(ADA, generated="true"), PLAIN, soul(ADA, "fiery", generated="true")),
        [("", "generated: true\n")],
    ),
    "two bodies": (
        (MEMORY, memory(), memory("I ran.", weight=0.7), memory("I hid.", weight=0.8)),
        [("I ran.\n", "I hid.\n")],
    ),
    "faded, and brought back": (
        (MEMORY, memory(), memory(**FADED), memory(**RETURNED)),
        [
            ("weight: 0.6\n", "weight: 0.7\n"),
            ("faded: true\n", "faded: false\n"),
            ('fade_date: "0003-01-01"\n', "fade_date: null\n"),
            ("", "recalled: 0003-02-01\n"),
        ],
    ),
}


@pytest.mark.parametrize("case", DISAGREEMENTS)
def test_a_conflict_is_marked_around_the_lines_at_odds(merged, case):
    (path, base, ours, theirs), marked = DISAGREEMENTS[case]
    assert conflicts(merged(base, ours, theirs, path)) == marked
    assert conflicts(merged(base, theirs, ours, path)) == [pair[::-1] for pair in marked]


def test_a_file_that_both_sides_added(merged):
    why = "both sides added it, and they differ"
    assert merged("", memory(tags="[a]"), memory(tags="[b]"), MEMORY) == memory(tags="[a, b]")
    for sides in ((memory(), memory(**FADED)), (memory(**FADED), memory())):
        assert merged("", *sides, MEMORY) == memory(**FADED)
    assert conflicts(merged("", memory(**FADED), memory(**RETURNED), MEMORY, why))
    assert merged("", wounded(0.45, A), wounded(0.45, B)) == wounded(0.4, A, B)
    text = merged("", memory(weight=0.2), memory("I hid."), MEMORY, why)
    assert all(part in text for part in ("weight: 0.2", "weight: 0.6", BODY, "I hid."))


@pytest.mark.parametrize("damage", [b"age: [", b"age: \xe9", b"age: 1\nage: 2"])
def test_what_cannot_be_read_is_merged_as_git_would(merged, damage):
    ours, why = PLAIN.encode().replace(b"age: 41", damage), "one of its versions cannot be read"
    assert len(conflicts(merged(PLAIN, ours, soul(ADA, age=42), fallback=why))) == 1
    assert FLOOD in merged(PLAIN, ours, soul(ADA, growth=FLOOD), fallback=why)


def test_another_kind_of_file_is_merged_as_git_would(merged):
    why = "lorelint has no rules for merging this kind of file"
    assert conflicts(merged(*(memory(weight=n) for n in (0.1, 0.2, 0.3)), "notes/a.md", why))
