"""Each way in which the gate saves time gives what the plain way gives, through real git."""

import os
from random import Random
from unicodedata import normalize

import pytest

from gate_worlds import BODIES, EDITS, MEMORY_DAMAGE, memories, world, wrecked
from gates import SETTINGS, apply, in_memory
from lorelint.actions.history.gate import open_change
from lorelint.engine.gating.judging import judge
from lorelint.engine.project import Project
from lorelint.packs.world.memories import policy as memory_policy
from lorelint.sources.git import search
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError, repository
from lorelint.sources.snapshot import join
from worlds import NPCS, Scratch, memory, rules, soul

SEEDS = int(os.environ.get("LORELINT_SEEDS", "40"))
IDS = ("ada", "Kit-irons", "zoë", "inés-k", "洪水")
SLUGS = ("flood", "flood", "flood", "Kiln", "Kiln", "café-talk", "İz", "洪水", "o'hara said")


def spelled(random, name):
    """One of the ways in which YAML can say a name, or nearly say it."""
    at = random.randrange(len(name))
    if "K" in name and random.random() < 0.5:
        return '"{}"'.format(name.replace("K", "\N{KELVIN SIGN}"))
    return random.choice(
        (
            f'"{name}"',
            "'{}'".format(name.replace("'", "''")),
            f'"{normalize("NFD", name)}"',
            f'"{name[:at]}\\u{ord(name[at]):04x}{name[at + 1 :]}"',
            f'"{name[:at]}\\U{ord(name[at]):08X}{name[at + 1 :]}"',
            '"{}"'.format(name.replace("-", "\\x2d")),
            f'"{name[:at]}\\\n    {name[at:]}"',
            f">-\n    {name}",
            '"{}"'.format(name.replace(" ", "\n    ")),
            f'"{name.upper()}"',
        )
    )


def gossip(random):
    """NPCs who each cite the one before them, and a collection outside the world that cites them."""
    files, slugs = {}, [random.choice(SLUGS) for _ in IDS]
    for index, npc in enumerate(IDS):
        teller, hearer = (
            random.choice((IDS[index - 1], IDS[index - 1], "nobody")),
            IDS[(index + 1) % len(IDS)],
        )
        origin = spelled(random, f"{teller}/0002-03-10_{slugs[index - 1]}.md")
        texts = {
            "soul.md": soul(npc, alive=random.choice(("true", "true", "true", "false"))),
            f"memories/0002-03-10_{slugs[index]}.md": memory(witnesses=f"\n  - {spelled(random, hearer)}"),
            f"memories/0002-03-10_heard-{slugs[index - 1]}.md": memory("Maybe so.", origin=origin),
        }
        for name, text in texts.items():
            files[f"{NPCS}/{npc}/{name}"] = text.replace("\n", random.choice(("\n", "\n", "\r\n")))
    files[SETTINGS] = '[[collections]]\nfiles = "quests/*.md"\nreferences = { giver = "npc" }\n'
    for index, npc in enumerate(IDS):
        files[f"quests/{index}.md"] = f"---\ngiver: {spelled(random, npc)}\n---\n\nFind it.\n"
    return files


def thinned(random, files):
    """Without two memories, or one NPC."""
    npc = f"/{random.choice(IDS)}/"
    gone = random.sample(memories(files), 2) if random.random() < 0.7 else [p for p in files if npc in p]
    return {path: text for path, text in files.items() if path not in gone}


def immutable_fields(report):
    return [(each.path, each.line, each.rule, each.message) for each in report.findings]


@pytest.mark.slow
def test_searching_for_names_however_they_are_spelled_equals_checking_everything(tmp_path):
    scratch, files, elsewhere, shortened = Scratch(tmp_path), {}, 0, 0

    def turn_to(state):
        apply(scratch, dict.fromkeys(files) | state)
        files.clear()
        files.update(state)

    for seed in range(SEEDS):
        whole = gossip(random := Random(seed))
        before, after = (whole, thinned(random, whole))[:: random.choice((1, 1, -1))]
        turn_to(before)
        scratch.commit()
        turn_to(after)
        scratch.git("add", "-A")
        with open_change(Project(scratch.root), staged=True) as change:
            # The earlier worlds are no part of this one.
            change.history.earlier_versions = lambda _: iter(())
            short = judge(change)
        plain = judge(in_memory(before, after))
        assert immutable_fields(short) == immutable_fields(plain), seed
        shortened += short.files < plain.files
        elsewhere += any(before.get(each.path) == after.get(each.path) for each in plain.findings)
    assert min(elsewhere, shortened) > SEEDS // 4


@pytest.mark.parametrize("prefix", ["", "game/", "gäme/lore/"])
def test_a_search_that_is_shared_out_finds_what_reading_each_file_does(tmp_path, monkeypatch, prefix):
    random, scratch = Random(1), Scratch(tmp_path)
    folders = [join(top, "/".join(random.choices("ab", k=random.randrange(4)))) for top in "xyé" * 15]
    files = {
        f"{folder}/{random.choice('cd')}.md".replace("//", "/"): random.choice("Nno") for folder in folders
    }
    files |= {"top.md": "n", "x/same/c.md": "n", "y/same/c.md": "n"}
    apply(scratch, {prefix + path: text for path, text in files.items()} | {"beside/c.md": "n"})
    commit, wanted = scratch.commit(), {path for path in files if files[path] != "o"}
    monkeypatch.setattr(search, "_TREES_FOR_A_PROCESS", 4)
    with Objects(repository(scratch.root)) as objects:
        state = Checkout.of(objects, commit).at(prefix)
        assert state.search("n", {"x", "y", "top.md"}) == {path for path in wanted if path[0] != "é"}
        assert (
            state.search("n", {""})
            == state.search("n", {"é"})
            == wanted | ({"beside/c.md"} if not prefix else set())
        )
        assert state.at("nowhere/").search("n", {""}) is None


@pytest.mark.slow
def test_a_sound_memory_whose_references_stay_needs_no_lookups(monkeypatch):
    edits = (
        ("faded: false\nfade_date: null", 'faded: true\nfade_date: "0002-04-01"'),
        ("weight: 0.", "weight: 0.9"),
        ("type: ", "x-was-type: dream\ntype: "),
        ("type: ", "gist: Gate #3\ntype: "),
        ("type: ", "tags: [a]\ntype: "),
        ("subject: ", "subject: x"),
        ("witnesses: [", "witnesses: [nobody, "),
        ("origin: ", "x-origin: "),
        (BODIES[0], BODIES[1]),
    )
    changes = []
    for seed in range(SEEDS):
        before = (random := Random(seed)).choice((world, wrecked))(random)
        after = before | {path: before[path].replace(*random.choice(edits)) for path in memories(before)}
        path = random.choice(memories(after))
        after[path] = random.choice(MEMORY_DAMAGE)(random, after[path])
        random.choice(EDITS)(random, after)
        changes.append((before, after) if seed % 2 else (after, before))
    short = [judge(in_memory(*change)).findings for change in changes]
    monkeypatch.setattr(memory_policy, "_has_nothing_to_repair_or_follow", lambda *_: False)
    assert short == [judge(in_memory(*change)).findings for change in changes]
    assert sum("memory-rewritten" in rules(found) for found in short) > SEEDS // 2


def test_reading_ahead_gives_each_file_its_own_bytes_and_minds_only_what_is_asked_for(tmp_path):
    random, scratch = Random(1), Scratch(tmp_path)
    sizes = [0, 0, 40_000, 300_000, *(random.randint(1, 400) for _ in range(200))]
    files = {
        f"{random.choice('ab')}/{random.random()}.{random.choice(('md', 'md', 'png'))}": random.randbytes(
            size
        )
        for size in sizes
    }
    apply(scratch, files | {"a/0.md": "Lost."})
    commit, lost = scratch.commit(), scratch.git("rev-parse", "HEAD:a/0.md")
    (blob := scratch.root / ".git/objects" / lost[:2] / lost[2:]).chmod(0o644)
    blob.unlink()
    for order in (sorted(files), random.choices(sorted(files), k=300)):
        with Objects(repository(scratch.root)) as objects:
            state = Checkout.of(objects, commit)
            assert [state.read(path) for path in order] == [files[path] for path in order]
            with pytest.raises(GitError, match="missing from this clone"):
                state.read("a/0.md")
