"""Random edits to collections, judged by the gate and by plain comparisons of what was generated."""

import copy
import itertools
import json
import os
import random
import re

import pytest

from gates import SETTINGS, in_memory
from lorelint.engine.gating.judging import history_findings

SEEDS = range(int(os.environ.get("LORELINT_SEEDS", "60")))
WORDS = ["mill", "dam", "the", "not", "Ada", "1990", "été", "水"]


def _fields(record, between):
    return [f"{key}{between}{json.dumps(value, ensure_ascii=False)}\n" for key, value in record.items()]


FORMS = {
    "json": lambda records: json.dumps({"items": records}, indent=1),
    "jsonl": lambda records: "".join(json.dumps(each) + "\n" for each in records),
    "yaml": lambda records: "items:\n" + "".join("- " + "  ".join(_fields(each, ": ")) for each in records),
    "toml": lambda records: "".join("[[items]]\n" + "".join(_fields(each, " = ")) for each in records),
}


def is_within(old, new):
    """Whether deleting some of `new` can leave `old`."""
    if not old or not new:
        return not old
    return is_within(old[1:] if old[0] == new[0] else old, new[1:])


def edit_list(chance, values, fresh):
    at = chance.randrange(len(values) + 1)
    match chance.choice(["add", "add", "drop", "move"]) if at < len(values) else "add":
        case "add":
            values.insert(at, fresh)
        case "drop":
            del values[at]
        case "move":
            values.insert(chance.randrange(len(values)), values.pop(at))


def new_record(chance, number):
    log = chance.choices(WORDS, k=chance.randrange(4))
    return {
        "id": f"r{number}",
        "state": chance.choice(["draft", "final", "final"]),
        "n": 1,
        "log": log,
        "free": 1,
    }


def edited(chance, records):
    records = copy.deepcopy(records)
    for number in range(10, 10 + chance.randint(1, 3)):
        what = chance.choice(["records", "records", "log", "log", "free", "n", "state"])
        if what == "records" or not records:
            edit_list(chance, records, new_record(chance, number))
        elif what == "log":
            edit_list(chance, chance.choice(records)["log"], chance.choice(WORDS))
        else:
            chance.choice(records)[what] = chance.choice(["draft", "final"]) if what == "state" else 2
    return records


def keeps_all(before, after, has_id):
    now, frozen = {each["id"]: each for each in after}, [each for each in before if each["state"] == "final"]
    for old in frozen:
        new = now.get(old["id"])
        if (
            not new
            or (new["state"], new["n"]) != ("final", old["n"])
            or not is_within(old["log"], new["log"])
        ):
            return False
    return has_id or is_within([each["id"] for each in frozen], list(now))


def passes(keys, path, before, after):
    settings = {SETTINGS: "\n".join(("[[collections]]", f'files = "{path}"', "append_only = true", *keys))}
    return not history_findings(in_memory(settings | {path: before}, settings | {path: after}))


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("ending", FORMS)
def test_a_change_passes_exactly_when_every_frozen_record_survives(ending, has_id):
    keys = ['grows = ["log"]', 'mutable = ["free", "state"]', 'frozen_when = { state = ["final"] }']
    keys += ['id = "id"'] * has_id + ['records = "items[]"'] * (ending != "jsonl")
    verdicts = set()
    for seed in SEEDS:
        chance = random.Random(f"{ending} {seed}")
        before = [new_record(chance, number) for number in range(chance.randint(1, 6))]
        after = edited(chance, before)
        verdicts.add(expected := keeps_all(before, after, has_id))
        assert passes(keys, f"a.{ending}", *map(FORMS[ending], (before, after))) == expected, seed
    assert verdicts == {True, False}


@pytest.mark.parametrize("fields", ["", "---\nby: Ada\n---\n"])
def test_a_journal_passes_exactly_when_every_word_survives(fields):
    verdicts = set()
    for seed in SEEDS:
        chance = random.Random(seed)
        after = list(before := chance.choices(WORDS, k=chance.randint(1, 30)))
        for _ in range(chance.randint(1, 3)):
            edit_list(chance, after, chance.choice(WORDS))
        gaps = [" ", " ", ", ", ".\n", "\n\n", "\n- ", "\n\n## ", "\n> "]
        texts = (fields + "".join(word + chance.choice(gaps) for word in each) for each in (before, after))
        verdicts.add(expected := is_within(before, after))
        assert passes(['front_matter = "optional"', 'grows = ["body"]'], "a.md", *texts) == expected, seed
    assert verdicts == {True, False}


def _page(fence, between):
    def written(record):
        fields = {key: value for key, value in record.items() if key != "log"}
        return f"{fence}\n{''.join(_fields(fields, between))}{fence}\n{' '.join(record['log'])}\n"

    return written


SINGLE_FORMS = [
    ("md", _page("---", ": ")),
    ("md", _page("+++", " = ")),
    ("json", json.dumps),
    ("yaml", lambda record: "".join(_fields(record, ": "))),
    ("toml", lambda record: "".join(_fields(record, " = "))),
]


@pytest.mark.parametrize("layout", ["pages", "data files", "lists"])
def test_records_with_ids_may_change_file_format_and_spelling_but_lose_nothing(layout):
    keys = ['files = "d/*"', "append_only = true", 'id = "id"', 'mutable = ["free", "state"]']
    keys += ['frozen_when = { state = ["final"] }', f'grows = ["{"body" if layout == "pages" else "log"}"]']
    settings = {SETTINGS: "\n".join(["[[collections]]", *keys, 'records = "items[]"' * (layout == "lists")])}

    def saved(chance, records):
        records = [dict(chance.sample(list(each.items()), len(each))) for each in records]
        if layout == "lists":
            homes = [chance.choice(["json", "yaml", "toml"]) for _ in records]
            files = {
                f"d/a.{ending}": FORMS[ending](
                    [r for r, at in zip(records, homes, strict=True) if at == ending]
                )
                for ending in sorted(set(homes))
            }
        else:
            forms = chance.choices(
                SINGLE_FORMS[:2] if layout == "pages" else SINGLE_FORMS[2:], k=len(records)
            )
            files = {
                f"d/{name}.{ending}": form(record)
                for name, (ending, form), record in zip(
                    chance.sample("abcdefghij", len(records)), forms, records, strict=True
                )
            }
        return settings | {
            path: text.replace("\n", chance.choice(["\n", "\r\n"])) for path, text in files.items()
        }

    verdicts = set()
    for seed in SEEDS:
        chance = random.Random(f"{layout} {seed}")
        before = [new_record(chance, number) for number in range(chance.randint(1, 6))]
        after = edited(chance, before)
        verdicts.add(expected := keeps_all(before, after, has_id=True))
        found = history_findings(in_memory(saved(chance, before), saved(chance, after)))
        assert (not found) == expected, seed
    assert verdicts == {True, False}


def _nested(chance, depth, number):
    if not depth or chance.random() < 0.3:
        return f"w{next(number)}"
    inner = [_nested(chance, depth - 1, number) for _ in range(chance.randint(1, 3))]
    return inner if chance.random() < 0.5 else {f"k{next(number)}": each for each in inner}


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["json", "jsonl", "yaml", "toml", "md"])
def test_mending_a_typo_passes_exactly_when_every_value_survives(ending):
    def toml(value):
        return json.dumps(value).replace('": ', '" = ')

    def written(record):
        if ending == "toml":
            return "".join(f"{key} = {toml(value)}\n" for key, value in record.items())
        text = json.dumps(record) + "\n" if "json" in ending else "".join(_fields(record, ": "))
        return f"---\n{text}---\nText.\n" if ending == "md" else text

    for seed in SEEDS:
        chance, number = random.Random(f"{ending} {seed}"), itertools.count(100)
        sound = written({f"k{next(number)}": _nested(chance, 2, number) for _ in range(3)})
        values = list(re.finditer(r'"w\d+"', sound))
        at = chance.choice(values).end()
        broken = sound[:at] + chance.choice([",,", ' ""', "]]]"]) + sound[at:]
        assert passes([], f"a.{ending}", broken, sound), seed
        assert not passes([], f"a.{ending}", broken, sound.replace(chance.choice(values)[0], '""')), seed
