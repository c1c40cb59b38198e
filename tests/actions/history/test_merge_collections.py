"""The merge driver on a project's own collections."""

import json
import os
import random
import tomllib

import pytest
from ruamel.yaml import YAML

import lorelint
from lorelint.sources.git.merge_file import merge_file
from worlds import Scratch

SOURCE = "https://example.org/lorelint.git@v1"
SEEDS = int(os.environ.get("LORELINT_SEEDS", "3"))
GUARDED = 'id = "id"\nappend_only = true\nmutable = ["is", "by"]\ngrows = ["log"]\n'
SETTINGS = f"""
[[collections]]
files = "*.jsonl"
{GUARDED}
[[collections]]
files = ["data/*", "!data/old"]
records = "items[]"
{GUARDED}
[[collections]]
files = "memories/*.md"
front_matter = "optional"
append_only = true
mutable = ["is", "by"]
grows = ["body", "log"]

[[collections]]
files = "MEMORY.md"
front_matter = "optional"
max_loss = 0.33

[[collections]]
files = "plain/*"
front_matter = "optional"

[[collections]]
files = "chat/*"
records = "[]"
"""
DAY = "memories/day.md"
PARAGRAPH = "The miller came by at noon and asked for his sacks.\n"
HEADING = "## What the hens and the geese were fed on this day\n"


@pytest.fixture
def project(tmp_path):
    scratch = Scratch(tmp_path / "project")
    scratch.write("lorelint.toml", SETTINGS)
    return scratch


def merged(project, path, *texts):
    files = [project.root.parent / name for name in ("base", "ours", "theirs")]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode())
    outcome = lorelint.merge(*files, project.root / path)
    return outcome, files[1].read_bytes().decode()


# Each is a path, the base, ours, theirs and the result.
CLEAN = [
    (
        "t.jsonl",
        '{"id":1,"is":1.50,"by":"\\u00e9"}',
        '{"id":1,"is":2.50,"by":"\\u00e9"}\n{"id":10}',
        '{"id":1,"is":1.50,"by":"\\u00e9","x":1}\n{"id":9}',
        '{"id":1,"is":2.50,"by":"\\u00e9","x":1}\n{"id":9}\n{"id":10}',
    ),
    (
        "t.jsonl",
        "",
        '{"id": 1}\r\n{"id": 2}\r\n',
        '{"id": 1}\r\n{"id": 3}\r\n',
        '{"id": 1}\r\n{"id": 2}\r\n{"id": 3}\r\n',
    ),
    (
        "chat/a.json",
        '[{"a":1},{"a":2},{"a":3}]',
        '[{"a":2},{"a":3},{"a":4}]',
        '[{"a":3},{"a":5},{"a":6}]',
        '[{"a":3},{"a":4},{"a":5},{"a":6}]',
    ),
    ("chat/a.json", "[]\n", '[\n  {"a": 1}\n]\n', '[\n  {"a": 2}\n]\n', '[\n  {"a": 1},\n  {"a": 2}\n]\n'),
    (
        "chat/a.yaml",
        "- a: |\n    x\n",
        "- a: |\n    x\n# Why\n- a: 2\n",
        "- a: |\n    x\n- a: 3 # So\n",
        "- a: |\n    x\n# Why\n- a: 2\n- a: 3 # So\n",
    ),
    (
        "plain/a.toml",
        "a = 1 # One\n[t]\nb = 1\nc = 1\n",
        "a = 1 # One\n[t]\nb = 2\nc = 1\n",
        "a = 1 # One\n[t]\nb = 1\nc = 2\n",
        "a = 1 # One\n[t]\nb = 2\nc = 2\n",
    ),
    (
        DAY,
        "+++\nlog = [1]\n+++\nA\n",
        "+++\nlog = [1, 2]\n+++\nA\n",
        "+++\nlog = [1, 3]\n+++\nA\n",
        "+++\nlog = [1, 2, 3]\n+++\nA\n",
    ),
    (DAY, "---\nlog:\n---\n", "---\nlog:\n- a\n---\n", "---\nlog:\n- b\n---\n", "---\nlog:\n- a\n- b\n---\n"),
    (DAY, "A\n", "A\n\nB\n", "A\n\nC\n", "A\n\nB\n\nC\n"),
    (DAY, "", "# Day\n\n- B\n", "# Day\n\n- C\n", "# Day\n\n- B\n- C\n"),
    (DAY, "A\n", "A\n\n```\nb\n```\n", "A\n\n```\nc\n```\n", "A\n\n```\nb\n```\n\n```\nc\n```\n"),
    ("MEMORY.md", "- A\n- B", "- A\n- Bee\n- C", "- A\n- B\n- D", "- A\n- Bee\n- C\n- D"),
    ("MEMORY.md", "Egs\n", "Eggs\nA\n", "Eggs\nB\n", "Eggs\nA\nB\n"),
    (DAY, "Hens.", "Hens. Rain.", "Hens. Hail.", "Hens. Rain. Hail."),
    (DAY, "Fed hens.\n", "Fed red hens.\nA\n", "Fed hens. Hail.\nB\n", "Fed red hens. Hail.\nA\nB\n"),
    (DAY, "A\n", "A\n- x\n- y\n", "A\n- y\n- z\n", "A\n- x\n- y\n- z\n"),
    (DAY, "- a\n", "- a\n- x\n\n## S\n- y\n", "- a\n- z\n", "- a\n- x\n- z\n\n## S\n- y\n"),
    (DAY, "- a\n", "- a\n- b\n", "- a\n  - of a\n", "- a\n  - of a\n- b\n"),
    (DAY, "|a|\n|-|\n", "|a|\n|-|\n\nB\n", "|a|\n|-|\n|c|\n", "|a|\n|-|\n|c|\n\nB\n"),
    (DAY, "A\n", "A\n\n## X\n- ok\n", "A\n\n## Y\n- ok\n", "A\n\n## X\n- ok\n\n## Y\n- ok\n"),
    (
        DAY,
        *(
            f"A\n{added}"
            for added in ("", "\nB\nAll well.\n", "\nC\nAll well.\n", "\nB\nAll well.\n\nC\nAll well.\n")
        ),
    ),
    (DAY, "A\n", f"A\n# B\n{HEADING}", f"A\n# C\n{HEADING}", f"A\n# B\n{HEADING}# C\n{HEADING}"),
    (DAY, "A\n", f"A\n\n{PARAGRAPH}\nB\n", f"A\n\n{PARAGRAPH}\nC\n", f"A\n\n{PARAGRAPH}\nB\n\nC\n"),
    (DAY, *(f"---\nlog: [{items}]\n---\n" for items in ("a", "a, b, c", "a, c, d", "a, b, c, d"))),
    (DAY, *(f"---\nabout: a: b\n---\nA\n{added}" for added in ("", "B\n", "C\n", "B\nC\n"))),
]


@pytest.mark.parametrize("case", CLEAN)
def test_both_sides_are_kept_with_their_own_bytes(project, case):
    path, *texts, expected = case
    assert merged(project, path, *texts) == ((True, None), expected)


LEFT_TO_GIT = [
    ("t.jsonl", '{"id": 1, "is": 1}\n', '{"id": 1, "is": 2}\n', '{"id": 1, "is": 3}\n'),
    ("t.jsonl", '{"id": 1, "is": 0}\n', '{"id": 1, "is": 1}\n', '{"id": 1, "is": true}\n'),
    ("t.jsonl", '{"id": 1, "is": "a"}\n', '{"id": 1, "is": "a b"}\n', '{"id": 1, "is": "ab"}\n'),
    ("t.jsonl", "", '{"id": 1, "is": 2}\n', '{"id": 1, "is": 3}\n'),
    ("t.jsonl", '{"id": 1}\n', "", '{"id": 1, "is": 3}\n'),
    ("t.jsonl", "", '{"id": 1}\n{"id": 1, "is": 2}\n', '{"id": 2}\n'),
    ("t.jsonl", "", '{"id": 1\n', '{"id": 2}\n'),
    ("chat/a.json", '[{"a": 1}]', '[{"a": 2}]', '[{"a": 3}]'),
    ("plain/a.yaml", "a: [1]\n", "a: [1, 2]\n", "a: [1, 3]\n"),
    ("plain/a.md", "A\n", "A\nB\n", "A\nC\n"),
    ("MEMORY.md", "- Monday\n", "- Tuesday\n", "- Friday\n"),
    ("MEMORY.md", "- A\n- Monday\n", "- A\n", "- A\n- Friday\n"),
    ("MEMORY.md", "a\nb\nc\nd\ne\n", "b\nc\nd\ne\na\nx\n", "b\nc\nd\na\ne\ny\n"),
    (
        "MEMORY.md",
        "\n```\na\n```\n\n```\nb\n```\n\nC.\n- D.\n",
        "\n```\na\n```\n\nC.\n\n```\nb\n```\n- D. E.\n",
        "\n```\nb\n```\n\nC.\n- D.\n\n```\na\n```\n",
    ),
    ("MEMORY.md", "Fed hens.\n", "Fed red hens.\n", "Fed brown hens.\n"),
    ("MEMORY.md", "It costs 5\n", "It costs 5 coins.\n", "It costs 5 sacks.\n"),
    ("MEMORY.md", "Hens.\nb\nc\nd\n", "b\nc\nd\nHens.\n", "b\nc\nd\nRed hens.\n"),
    ("MEMORY.md", "Hens.\nb\nc\nd\n", "b\nc\nRed hens.\nd\nx\n", "b\nc\nd\nHens.\n"),
    (DAY, "A\n", f"A\n\nB\n\n{PARAGRAPH}", f"A\n\nC\n\n{PARAGRAPH}"),
    (DAY, "A\n", "A\n\n<!-- B\n", "A\n\nC -->\n"),
]


@pytest.mark.parametrize("case", LEFT_TO_GIT)
def test_a_disagreement_gets_gits_own_conflict(project, case):
    path, *texts = case
    outcome, text = merged(project, path, *texts)
    assert outcome.fallback
    assert not outcome.clean
    assert text.encode() == merge_file(*map(str.encode, texts), 7)[0]


def test_two_new_records_with_one_id_conflict_though_they_stand_apart(project):
    base = '{"id": 1}\n{"id": 2}\n'
    outcome, text = merged(
        project, "t.jsonl", base, base + '{"id": 3, "is": 1}\n', '{"id": 3, "is": 2}\n' + base
    )
    assert not outcome.clean
    assert all(part in text for part in ("<<<<<<< ours", '"is": 1', '"is": 2'))


def test_fields_that_are_invalid_together_are_left_to_git(project):
    project.write("lorelint.toml", '[[collections]]\nfiles = "*.jsonl"\nid = "id"\nschema = "s.json"\n')
    project.write("s.json", '{"type": "object", "maxProperties": 2}')
    outcome, _ = merged(project, "t.jsonl", '{"id": 1}\n', '{"id": 1, "a": 1}\n', '{"id": 1, "b": 1}\n')
    assert outcome == (False, "its fields would not be valid together")


@pytest.mark.slow
def test_init_gives_the_driver_only_what_nothing_else_merges(project):
    project.git("init", "-qb", "main")
    project.write(".gitattributes", "*.png binary\nown.jsonl merge=union\n")
    lorelint.init(project.root, SOURCE)
    expected = {
        "t.jsonl": "lorelint",
        "own.jsonl": "union",
        "deep/t.jsonl": "unspecified",
        "data/a.json": "lorelint",
        "data/a.png": "unset",
        "data/old": "unspecified",
    }
    answers = project.git("check-attr", "merge", *expected).splitlines()
    assert dict(answer.split(": merge: ") for answer in answers) == expected
    assert not lorelint.init(project.root, SOURCE).paths


def fields(record, form):
    return [form.format(name, json.dumps(value)) for name, value in record.items()]


def files_of(records):
    """Gives the same records in every format. The page has the first one's fields, and a passage for each."""
    passages = "".join(f"\nNote {record['id']} is here.\n" for record in records)
    yaml_items = ["  - " + "    ".join(fields(record, "{}: {}\n")) for record in records]
    toml_items = ["\n[[items]]\n" + "".join(fields(record, "{} = {}\n")) for record in records]
    return {
        "t.jsonl": "".join(json.dumps(record) + "\n" for record in records),
        "data/a.json": json.dumps({"items": records}, indent=2).replace('"id": "', '"id": "j'),
        "data/a.yaml": "# Kept\nitems:\n" + "".join(yaml_items).replace('id: "', 'id: "y'),
        "data/a.toml": "# Kept\n" + "".join(toml_items).replace('id = "', 'id = "t'),
        DAY: "---\n" + "".join(fields(records[0], "{}: {}\n")) + "---\n" + passages,
    }


def worked_on(records, field, chance):
    """Gives the records after one side's work, which changes only its own field."""
    records = json.loads(json.dumps(records))
    for record in records:
        if chance.random() < 0.7:
            record[field] = f"{field}{chance.randrange(99)}"
        for number in range(chance.randrange(3)):
            record["log"].insert(chance.randint(0, len(record["log"])), f"{field}{number}")
    for number in range(chance.randint(1, 3)):
        place = chance.choice([len(records), chance.randint(1, len(records))])
        records.insert(place, {"id": f"{field}{number}", "log": []})
    return records


def in_order(part, whole):
    return [item for item in whole if item in part] == part


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_clean_merge_loses_nothing_and_passes_the_gate(project, seed):
    chance = random.Random(seed)
    base = [
        {"id": f"r{number}", "is": "new", "by": "ann", "log": ["a"][: chance.randrange(2)]}
        for number in range(3)
    ]
    sides = {"is": worked_on(base, "is", chance), "by": worked_on(base, "by", chance)}

    def commit(records):
        for path, text in files_of(records).items():
            project.write(path, text)
        return project.commit()

    project.git("init", "-qb", "main")
    lorelint.init(project.root, SOURCE)
    start = commit(base)
    tips = []
    for branch, records in zip(("topic", "main"), sides.values(), strict=True):
        project.git("switch", "-qC", branch, start)
        tips.append(commit(records))
    project.git("merge", "--no-edit", "topic")

    results = [json.loads(line) for line in project.read("t.jsonl").splitlines()]
    by_id = {record["id"]: record for record in results}
    assert len(by_id) == len(results) == len(sides["is"]) + len(sides["by"]) - len(base)
    for field, records in sides.items():
        assert in_order([record["id"] for record in records], by_id)
        assert in_order(
            [f"Note {record['id']} is here." for record in records], project.read(DAY).split("\n")
        )
        for record in records:
            assert by_id[record["id"]].get(field) == record.get(field)
            assert in_order(record["log"], by_id[record["id"]]["log"])
    for path, load in {
        "data/a.json": json.loads,
        "data/a.yaml": YAML().load,
        "data/a.toml": tomllib.loads,
    }.items():
        assert [{**record, "id": record["id"][1:]} for record in load(project.read(path))["items"]] == results
    assert [lorelint.check_change(project.root, base=tip, exact=True).passed() for tip in tips] == [
        True,
        True,
    ]
