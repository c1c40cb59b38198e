"""`rename` for a collection's file."""

import pytest

import lorelint
from gates import AMENDMENTS, SETTINGS, amendment, errors, objections
from worlds import MEMORY, Scratch

MIRE, FEN, LOG, SHOPS = "places/Mire.md", "places/The Fen.md", "log/one.md", "shops.toml"
VAULT = """
[[collections]]
name = "places"
files = ["places/**/*.md", "!places/draft*"]
front_matter = "optional"
links = true
append_only = true

[[collections]]
files = "log/*.md"
links = true
append_only = true
references = { at = "places", via = { to = "places/{}.md", split = "," } }

[[collections]]
files = "shops.toml"
records = "shop[]"
append_only = true
references = { in = "places", "tolls.~" = "places" }
"""
ENTRY = """---
at: "[[{0}]]"
via: "Hill, {0}"
seen: "[[{0}|it]]"
---
We left [[{0}|the bog]], and [came back](../places/{1}.md#mire). The Mire was wet. [[Hill]]
"""
SHOP = '[[shop]]\nin = "Hill"\n\n[[shop]]\nin = "{0}"\ntolls = {{ "{0}" = 2 }}\n'


@pytest.fixture
def vault(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write(SETTINGS, VAULT)
    scratch.write(MIRE, "# Mire\n\nSee [[Mire#Mire]] and [[Hill]].\n")
    scratch.write("places/Hill.md", "# Hill\n")
    scratch.write("places/draft-bog.md", "# Bog\n")
    scratch.write(LOG, ENTRY.format("Mire", "Mire"))
    scratch.write(SHOPS, SHOP.format("Mire"))
    scratch.commit()
    return scratch


@pytest.mark.parametrize("name", ["The Fen", "The Fen.md", FEN])
def test_references_and_links_follow_and_the_gate_passes(vault, name):
    lorelint.rename(vault.root, MIRE, name)
    assert vault.read(FEN) == "# Mire\n\nSee [[The Fen#Mire]] and [[Hill]].\n"
    assert vault.read(LOG) == ENTRY.format("The Fen", "The%20Fen")
    assert vault.read(SHOPS) == SHOP.format("The Fen")
    assert vault.check() == () and vault.staged() == ()


@pytest.mark.parametrize("grows", ["", 'grows = ["body"]\n'])
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (FEN, "# Mire", "# Bog"),
        (LOG, "The Mire was", "The Fen was"),
        (LOG, "the bog", "the fen"),
        (LOG, "[[Hill]]", "[[The Fen]]"),
        (LOG, "[[The Fen|the bog", "[[Hill|the bog"),
        (LOG, "[[The Fen|it", "[[Hill|it"),
        (LOG, "Hill, ", "The Fen, "),
        (SHOPS, '"Hill"', '"The Fen"'),
        (SHOPS, "= 2", "= 3"),
    ],
)
def test_nothing_else_changes_under_its_cover(vault, grows, path, old, new):
    vault.write(SETTINGS, VAULT.replace("links = true\n", f"links = true\n{grows}"))
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    vault.edit(path, old, new)
    assert objections(vault.staged()) == ["record-rewritten"]


def test_a_journal_may_grow_in_the_same_change(vault):
    vault.write(SETTINGS, VAULT.replace("links = true\n", 'links = true\ngrows = ["body"]\n'))
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    vault.edit(LOG, "We left", "First [[Hill]], then [[The Fen]].\n\nWe left")
    assert vault.staged() == ()


def test_a_renaming_cannot_fold_two_files_into_one(vault):
    vault.write(AMENDMENTS, amendment(MIRE, to="places/Hill.md"))
    (vault.root / MIRE).unlink()
    assert objections(vault.staged()) == ["record-rewritten"]


@pytest.mark.slow
def test_it_may_be_renamed_twice_and_keeps_its_amendment(vault):
    vault.git("switch", "-qc", "topic")
    vault.edit("places/Hill.md", "# Hill", "# The hill")
    lorelint.amend(vault.root, ["places/Hill.md"], "A slip")
    vault.commit()
    lorelint.rename(vault.root, "places/Hill.md", "Tor")
    lorelint.rename(vault.root, "places/Tor.md", "St. Tor")
    assert [(each.path, each.severity) for each in vault.staged()] == [("places/St. Tor.md", "note")]
    vault.edit("places/St. Tor.md", "The hill", "A hill")
    assert objections(vault.staged()) == ["record-rewritten"]


def test_a_memory_keeps_its_amendment_too(world):
    world.commit()
    world.write(MEMORY, world.read(MEMORY) + "\nI was wrong.\n")
    lorelint.amend(world.root, [MEMORY], "A slip")
    lorelint.rename(world.root, MEMORY, "high-water")
    lorelint.rename(world.root, MEMORY.split("/")[3], "ada-reed")
    assert errors(world.staged()) == []


def test_where_history_guards_nothing_no_amendment_is_written(vault):
    vault.write(SETTINGS, VAULT.replace("append_only = true\n", ""))
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    assert AMENDMENTS not in vault.files() and vault.staged() == ()


def test_a_free_file_that_guarded_ones_name_is_recorded(vault):
    vault.write(SETTINGS, VAULT.replace("append_only = true\n", "", 1))
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    assert vault.staged() == ()


@pytest.mark.parametrize(
    ("old", "name", "files", "said"),
    [
        (MIRE, "Hill", {}, "exists already"),
        (MIRE, "draft", {}, "no longer be checked"),
        (MIRE, "../Fen", {}, "path from the project's root"),
        (MIRE, "log/Fen.md", {}, "no longer be checked"),
        (MIRE, "places/.old/Fen", {}, "cannot name a file"),
        (MIRE, "places/old/", {".gitignore": "old/\n"}, "Git would ignore"),
        (MIRE, "", {}, "cannot name a file"),
        (MIRE, "Fen.json", {}, "not a `.json` file"),
        (MIRE, "Fen#2", {}, "cannot be written|no way|errors"),
        (MIRE, "Fen", {"places/far/Fen.md": "# Fen\n"}, "could mean either"),
        (MIRE, "Fen", {"log/two.md": "---\nat: Mire\nby: [\n---\n"}, "log/two.md"),
        ("places/Myre.md", "Fen", {}, "no file at"),
        (SETTINGS, "Fen", {}, "not one of a collection's files"),
    ],
)
def test_a_refusal_writes_nothing(vault, old, name, files, said):
    for path, text in files.items():
        vault.write(path, text)
    before = vault.files()
    with pytest.raises(lorelint.LoreError, match=said):
        lorelint.rename(vault.root, old, name)
    assert vault.files() == before


@pytest.fixture
def decisions(tmp_path):
    scratch = Scratch(tmp_path)
    keys = 'name = "adr"\nfiles = "adr/*"\nid = "n"\nfile_name = "adr-{n}-*.md"\nappend_only = true\n'
    scratch.write(SETTINGS, f'[[collections]]\n{keys}references = {{ needs = "adr" }}\n')
    scratch.write("adr/adr-1-mill.md", "---\nn: 1\n---\nA mill.\n")
    scratch.write("adr/adr-2-dam.md", "---\nn: 2\nneeds: [1]\n---\nA dam.\n")
    scratch.commit()
    return scratch


@pytest.mark.parametrize(("name", "number"), [("adr-1-old-mill", 1), ("adr-3-mill", 3)])
def test_an_id_that_the_name_holds_follows_it(decisions, name, number):
    lorelint.rename(decisions.root, "adr/adr-1-mill.md", name)
    assert decisions.read(f"adr/{name}.md") == f"---\nn: {number}\n---\nA mill.\n"
    assert f"needs: [{number}]" in decisions.read("adr/adr-2-dam.md")
    assert decisions.check() == () and decisions.staged() == ()
    decisions.edit("adr/adr-2-dam.md", f"[{number}]", "[2]")
    assert objections(decisions.staged()) == ["record-rewritten"]


@pytest.mark.parametrize("name", ["adr-2-mill", "mill", "adr-use-oak"])
def test_a_name_that_repeats_an_id_or_breaks_the_pattern_is_refused(decisions, name):
    with pytest.raises(lorelint.Refused):
        lorelint.rename(decisions.root, "adr/adr-1-mill.md", name)


def test_a_link_follows_in_a_file_whose_fields_cannot_be_read(vault):
    vault.write("log/two.md", "---\nby: a: b\n---\nInto [[Mire]].\n")
    vault.commit()
    lorelint.rename(vault.root, MIRE, "Fen")
    assert "Into [[Fen]]." in vault.read("log/two.md") and errors(vault.staged()) == []


def test_a_reference_that_cannot_be_edited_is_refused_with_its_file(vault):
    vault.write("log/two.md", "---\nat: &it Mire\nby: *it\n---\n")
    with pytest.raises(lorelint.Refused, match=r"In log/two\.md: An alias"):
        lorelint.rename(vault.root, MIRE, "Fen")


def test_a_house_rule_sees_no_change_in_a_reference_that_followed(vault):
    rule = 'name = "fixed"\non = "shops"\nrequire = "self == old"\nmessage = "No."\n'
    free = VAULT.replace('records = "shop[]"\nappend_only = true', 'name = "shops"\nrecords = "shop[]"')
    vault.write(SETTINGS, f"{free}\n[[house_rules]]\n{rule}")
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    assert vault.staged() == ()
    vault.edit(SHOPS, 'in = "The Fen"', 'in = "Hill"')
    assert [each.rule for each in vault.staged()] == ["fixed"]


def test_an_amendment_follows_a_file_that_moves_by_its_id(decisions):
    decisions.edit("adr/adr-1-mill.md", "A mill", "A wheel")
    lorelint.amend(decisions.root, ["adr/adr-1-mill.md"], "A slip")
    (decisions.root / "adr/adr-1-mill.md").rename(decisions.root / "adr/adr-1-wheel.md")
    assert [(each.path, each.severity) for each in decisions.staged()] == [("adr/adr-1-wheel.md", "note")]


@pytest.mark.parametrize("name", ["places/far/The Fen", "./places/far/The Fen.md"])
def test_a_guarded_file_moves_to_another_folder_with_its_own_links(vault, name):
    vault.write(LOG, "---\nat: Mire\nsee: 'The [bog](../places/Mire.md), [[Mire]]'\n---\n")
    vault.write(MIRE, "[a](Hill.md) [b](gone.md) <img src=Hill.md>\n")
    vault.commit()
    lorelint.rename(vault.root, MIRE, name)
    assert vault.read("places/far/The Fen.md") == "[a](../Hill.md) [b](../gone.md) <img src=../Hill.md>\n"
    assert "The [bog](../places/far/The%20Fen.md), [[The Fen]]" in vault.read(LOG)
    assert errors(vault.staged()) == []


def test_a_house_rule_that_does_not_use_old_brings_no_amendment(vault):
    rule = 'name = "rich"\non = "places"\nrequire = \'!body.contains("gold")\'\nmessage = "No."\n'
    vault.write(SETTINGS, VAULT.replace("append_only = true\n", "") + f"\n[[house_rules]]\n{rule}")
    vault.commit()
    lorelint.rename(vault.root, MIRE, "The Fen")
    assert AMENDMENTS not in vault.files() and vault.staged() == ()
