"""`restore` is the exact inverse of a cut, in random journals and files of records."""

import json
import os
from itertools import count
from random import Random

import pytest

import lorelint
from gates import SETTINGS, errors
from worlds import Scratch

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("LORELINT_SEEDS", "2")))
FILES_PER_LAYOUT = 6
BLOCKS = (
    "## Day {n}\n\nAll well.",
    "## Day {n}\n\nFed the hens.\nAll well.\n\n---",
    "We met Ann at gate {n}, and she told us\nof the flood in year {n}.",
    '```json\n{{\n  "a{n}": [\n    1\n  ]\n}}\n```',
    "```sh\ncd farm\n\nfeed --hens {n}\n```",
    "| a{n} | b |\n|---|---|\n| 1 | 2 |\n| {n} | 2 |",
    "- Barn {n}: red\n- Well: dry\n  - All well.",
    "> Quoted {n}\n>\n> All well.",
    "Note {n}  \n<!-- to check -->\n* * *",
)


def markdown(numbers):
    return (
        "---\ntitle: Log\n---\n\n" + "\n\n".join(Random(n).choice(BLOCKS).format(n=n) for n in numbers) + "\n"
    )


def record(n):
    """Any two are alike in most of their fields."""
    return {"type": "chat", "who": "ann", "n": n}


def joined(form, gap=""):
    return lambda numbers: gap.join(form.format(n=n, json=json.dumps(record(n))) for n in numbers)


LAYOUTS = {
    "md": ('grows = ["body"]', markdown),
    "days.md": ('front_matter = "optional"\ngrows = ["body"]', joined("Day {n}.\nAll well.\n")),
    "jsonl": ("", joined("{json}\n")),
    "ids.jsonl": ('id = "n"', joined("{json}\n")),
    "json": ('records = "[]"', lambda numbers: json.dumps([record(n) for n in numbers], indent=2) + "\n"),
    "yaml": ('records = "[]"', joined("# On {n}\n- type: chat\n  who: ann  # why\n  n: {n}\n", "\n")),
    "keys.yaml": ('records = "*"', joined("k{n}:\n  says: |\n    Hello\n    # {n}\n")),
    "toml": ('records = "x[]"', joined('# On {n}\n[[x]]\ntype = "chat"\nwho = "ann"\nn = {n}\n', "\n")),
    "list.yaml": ('grows = ["seen"]', lambda numbers: "seen:\n" + joined("  - k{n}\n")(numbers)),
}


def history(random, numbers):
    """Return the parts of a file at first, after the cut, after later work, and with only the cut undone."""
    before = [next(numbers) for _ in range(random.randint(3, 8))]
    cut, cut_later = random.sample(before, 2), []
    spared = random.choice([n for n in before if n not in cut])
    if random.random() < 0.5:
        cut_later = [n for n in before if n not in cut and n != spared and random.random() < 0.4]
    undone, is_after_a_later_cut = [], False
    for n in [*before, None]:
        # What is written where something was cut belongs below it. In place of a later cut, it has no order.
        is_after_a_later_cut |= n in cut_later
        if n not in cut and n not in cut_later:
            if not is_after_a_later_cut and random.random() < 0.4:
                undone.append(next(numbers))
            is_after_a_later_cut = False
        if n is not None and n not in cut_later:
            undone.append(n)
    return before, [n for n in before if n not in cut], [n for n in undone if n not in cut], undone


def saved(text, line_end, has_last_end):
    if not has_last_end:
        text = text.removesuffix("\n")
    return text.replace("\n", line_end).encode()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cut_comes_back_byte_for_byte_and_once(tmp_path, seed):
    random, scratch, numbers = Random(seed), Scratch(tmp_path), count(seed * 10_000 + 100)
    settings, files = "", {}
    for index, (ending, (keys, layout)) in enumerate(LAYOUTS.items()):
        settings += f'[[collections]]\nfiles = "{index}/*.{ending}"\nappend_only = true\n{keys}\n'
        for number in range(FILES_PER_LAYOUT * (8 if ending == "md" else 1)):
            style = random.choice(("\n", "\r\n")), ending == "keys.yaml" or random.random() < 0.7
            files[f"{index}/{number}.{ending}"] = [
                saved(layout(parts), *style) for parts in history(random, numbers)
            ]
    scratch.write(SETTINGS, settings)

    def commit(version):
        for path, versions in files.items():
            scratch.write(path, versions[version])
        return scratch.commit()

    def restores_to(version):
        outcome = lorelint.restore(scratch.root, loss)
        assert [event for event in outcome.events if event.kind != "reinserted"] == []
        for path, versions in files.items():
            found, wanted = (scratch.root / path).read_bytes(), versions[version]
            # Of a last line that came back, the line end is its own.
            assert found == wanted or (version == 3 and found.rstrip() == wanted.rstrip()), (path, versions)
        assert lorelint.restore(scratch.root, loss) == lorelint.Outcome()

    commit(0)
    loss = commit(1)
    restores_to(0)
    commit(2)
    restores_to(3)
    assert errors(scratch.staged()) == []
    scratch.commit()
    [audited] = [commit for commit in lorelint.audit(scratch.root).commits if commit.commit == loss]
    assert not any(finding.still_lost for finding in audited.findings)
