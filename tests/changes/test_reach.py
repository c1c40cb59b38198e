"""The gate checks only the units that a change can reach, so it must account for every lookup."""

import ast

import pytest

from gates import SETTINGS, in_memory
from lorelint.engine.checking.lint import lint
from lorelint.engine.gating.judging import judge
from worlds import ADA, BRAM, CHECKOUT, FLOOD, MEMORY, NPCS, SOUL, memory, soul

AFFECTED = "notes/b.md"
RUMOR = f"{NPCS}/{BRAM}/memories/0002-03-10_heard.md"


def note(fields="", body="Text."):
    return f"---\ntitle: A note\n{fields}\n---\n\n{body}\n"


def notes(settings, files):
    """A collection with these settings and files, and one note that no change reaches."""
    collection = f'[[collections]]\nname = "notes"\nfiles = "notes/*.md"\n{settings}\n'
    return {SETTINGS: collection, "notes/other.md": note("id: other")} | files


def town(rumor):
    """Two NPCs, of whom the second has a memory that names the first, and a third who names nobody."""
    souls = {f"{NPCS}/{npc}/soul.md": soul(npc) for npc in (ADA, BRAM, "cora-vane")}
    return souls | {MEMORY: memory(), RUMOR: rumor}


# For each lookup that can give a finding: a project, an edit, and the untouched file that it makes wrong.
REACHED = {
    "entry": (
        notes('references = { map = "maps/{}.png" }', {AFFECTED: note("map: quay"), "maps/quay.png": "-"}),
        {"maps/quay.png": None},
        AFFECTED,
    ),
    "twins_in": (notes("", {AFFECTED: note()}), {"notes/B.md": note()}, AFFECTED),
    "record_path": (
        notes(
            'id = "id"\nreferences = { see = "notes" }',
            {"notes/a.md": note("id: quay"), AFFECTED: note("id: b\nsee: quay")},
        ),
        {"notes/a.md": note("id: kiln")},
        AFFECTED,
    ),
    "record": (
        notes(
            'id = "id"\nreferences = { after = { to = "notes", back = "before" } }',
            {"notes/a.md": note("id: quay\nbefore: kiln"), AFFECTED: note("id: kiln\nafter: quay")},
        ),
        {"notes/a.md": note("id: quay")},
        AFFECTED,
    ),
    "repeats_in": (
        notes('unique = ["slug"]', {AFFECTED: note("slug: quay")}),
        {"notes/a.md": note("slug: quay")},
        AFFECTED,
    ),
    "wikilink_target": (
        notes("links = true", {"notes/quay.md": note(), AFFECTED: note(body="See [[quay]].")}),
        {"notes/quay.md": None},
        AFFECTED,
    ),
    "path_target": (
        notes("links = true", {"notes/quay.md": note(), AFFECTED: note(body="See [it](quay.md).")}),
        {"notes/quay.md": None},
        AFFECTED,
    ),
    "is_npc": (town(memory(subject=ADA)), {SOUL: None, MEMORY: None}, RUMOR),
    "npc_for_soul": (town(memory(subject=ADA)), {SOUL: soul(ADA, born="0002-04-01"), MEMORY: None}, RUMOR),
    "npc": (town(memory(source="rumor", origin=f"{ADA}/{FLOOD}")), {MEMORY: None}, RUMOR),
}
# These only choose the hint or the fix of a finding that is there anyway.
FOR_HINTS = {"file_values", "record_ids", "only_file", "file_names", "npc_ids", "npcs_called", "owner_of"}
# These give findings in the settings file. The gate reports those only if it changes, and then checks all.
FOR_SETTINGS = {"unused_patterns", "unused_records", "unused_fields", "unused_added_fields", "lacks_markdown"}
# This gives a finding only if the log of amendments loses a line, which the gate refuses in its own right.
FOR_AMENDMENTS = {"is_amended"}


def lookups():
    """The name of every function in the source that is marked `@lookup`."""
    names = set()
    for path in (CHECKOUT / "linter/lorelint").rglob("*.py"):
        source = path.read_text("utf-8")
        if "@lookup" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and "lookup" in map(ast.unparse, node.decorator_list):
                names.add(node.name)
    return names


def test_every_lookup_is_accounted_for():
    """For a new lookup, extend `changes/reach.py` or the pack's `reach`, and add a case to `REACHED`."""
    assert lookups() == REACHED.keys() | FOR_HINTS | FOR_SETTINGS | FOR_AMENDMENTS


@pytest.mark.parametrize("lookup", REACHED)
def test_the_gate_reaches_an_untouched_file_whose_lookup_changes(lookup):
    before, edit, affected = REACHED[lookup]
    after = {path: text for path, text in (before | edit).items() if text is not None}
    change = in_memory(before, after, touched=set(edit))
    [unit] = change.head.units_holding(affected)
    assert lookup in {answer[1] for answer in lint(change.head, unit).dependencies.answers}

    quick = judge(change)
    thorough = judge(in_memory(before, after))
    assert affected in {finding.path for finding in quick.findings}
    assert quick.findings == thorough.findings
    assert quick.files < thorough.files
