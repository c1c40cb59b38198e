"""Places, factions and quests: `[references]`, `as_subjects` and the target `"memory"`."""

import json
import re
from pathlib import Path

import pytest

import lorelint
from gates import SETTINGS, errors, in_memory, objections
from lorelint.engine.gating.judging import judge
from lorelint.model import LoreError, Refused
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, memory, soul

PLACES = '[[collections]]\nname = "places"\nfiles = "places/*.md"\nas_subjects = true\n'
QUESTS = '[[collections]]\nname = "quests"\nfiles = "quests/*.yaml"\nreferences = { start = "memory" }\n'
REFERENCES = (
    '[references]\nmemory = { place = "places" }\nsoul = { faction = "places", "core.kin" = "npc" }\n'
)
MILL = "places/mill.md"
QUEST = "quests/flood.yaml"
HUM = f"{NPCS}/{BRAM}/memories/0002-03-10_hum.md"
FILES = {
    SETTINGS: REFERENCES + PLACES + QUESTS,
    MILL: "---\ntitle: The old mill\n---\n\nIt hums.\n",
    "places/quay.md": "---\ntitle: The quay\n---\n\nIt is wet.\n",
    QUEST: f"start: {ADA}/{FLOOD}\n",
    HUM: memory("I heard the wheel hum. I liked it.", subject='"mill"', place='"mill"'),
    f"{NPCS}/{BRAM}/soul.md": soul(BRAM, faction='"mill"').replace("quirks:", f"kin: [{ADA}]\nquirks:"),
}
ALL_FILES = FILES | {SOUL: soul(ADA), MEMORY: memory(), f"{NPCS}/{CORA}/soul.md": soul(CORA)}


@pytest.fixture
def town(world):
    for path, text in FILES.items():
        world.write(path, text)
    return world


def problems(findings):
    return sorted((finding.rule, finding.path, finding.field) for finding in findings)


def test_declared_fields_and_subjects_need_no_schema_and_are_checked_anew_under_the_cache(town):
    assert town.check() == ()
    (town.root / MILL).unlink()
    assert problems(town.check()) == [
        ("dangling-reference", HUM, "place"),
        ("dangling-reference", f"{NPCS}/{BRAM}/soul.md", "faction"),
        ("unknown-npc", HUM, "subject"),
    ]


@pytest.mark.parametrize(
    ("settings", "gone", "affected"),
    [(PLACES, MILL, HUM), (REFERENCES + PLACES.replace("true", "false"), MILL, HUM), (QUESTS, MEMORY, QUEST)],
)
def test_the_gate_reaches_what_names_a_deleted_thing(settings, gone, affected):
    before = ALL_FILES | {SETTINGS: settings}
    after = {path: text for path, text in before.items() if path != gone}
    quick = judge(in_memory(before, after, touched={gone}))
    assert affected in {finding.path for finding in quick.findings}
    assert quick.findings == judge(in_memory(before, after)).findings


@pytest.mark.parametrize(
    "settings",
    [
        PLACES + QUESTS,
        REFERENCES + PLACES.replace("true", "false") + QUESTS,
        REFERENCES.replace('place = "places"', 'place = "quests"') + PLACES + QUESTS,
    ],
)
def test_settings_that_open_a_published_value_to_repair_loosen_the_gate(settings):
    change = in_memory(ALL_FILES, ALL_FILES | {SETTINGS: settings})
    assert objections(judge(change).findings) == ["gate-loosened"]


def test_a_project_may_start_to_use_them():
    before = {path: text for path, text in ALL_FILES.items() if path not in FILES}
    assert judge(in_memory(before, ALL_FILES)).findings == ()


@pytest.mark.parametrize("field", ["subject", "place"])
def test_a_published_memory_cannot_be_led_to_another_place(field):
    edited = FILES[HUM].replace(f'{field}: "mill"', f'{field}: "quay"')
    assert objections(judge(in_memory(ALL_FILES, ALL_FILES | {HUM: edited})).findings) == ["memory-rewritten"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "path", "expected"),
    [
        (MILL, "old-mill", HUM, ['subject: "old-mill"', 'place: "old-mill"']),
        (MEMORY, "sandbags", QUEST, [f"{ADA}/0002-03-10_sandbags.md"]),
        (ADA, "ada-vane", QUEST, [f"ada-vane/{FLOOD}"]),
    ],
)
def test_a_rename_carries_references_and_passes_the_gate(town, old, new, path, expected):
    town.commit()
    lorelint.rename(town.root, old, new)
    assert all(text in town.read(path) for text in expected)
    assert town.check() == ()
    assert errors(town.staged()) == []


@pytest.mark.slow
def test_a_subject_follows_an_id_that_follows_its_files_name(world):
    world.write(SETTINGS, PLACES + 'id = "id"\nfile_name = "{id}.md"\n')
    world.write(MILL, "---\nid: mill\n---\n\nIt hums.\n")
    world.write(HUM, memory("I heard the wheel hum. I liked it.", subject='"mill"'))
    world.commit()
    lorelint.rename(world.root, MILL, "weir")
    assert 'subject: "weir"' in world.read(HUM)
    assert errors(world.staged()) == []


@pytest.mark.parametrize(("old", "new"), [(MILL, ADA), (MILL, "player"), (CORA, "mill")])
def test_nothing_takes_a_name_that_is_another_subjects(town, old, new):
    with pytest.raises(Refused, match="already"):
        lorelint.rename(town.root, old, new)


@pytest.mark.slow
def test_an_npc_moves_town_and_nothing_counts_as_lost(town):
    town.commit()
    lorelint.rename(town.root, f"{NPCS}/{ADA}", f"world/port/npcs/{ADA}")
    assert errors(town.staged()) == []
    town.commit()
    town.run("audit", code=0)
    town.run("restore", "HEAD", code=0)
    assert town.git("status", "--porcelain") == ""
    assert "port" in town.run("diff", "HEAD~", code=0).stdout


@pytest.mark.slow
def test_a_restored_memory_follows_its_owner_to_another_town(town):
    town.commit()
    (town.root / HUM).unlink()
    loss = town.commit()
    lorelint.rename(town.root, f"{NPCS}/{BRAM}", f"world/port/npcs/{BRAM}")
    town.commit()
    town.run("restore", loss, code=0)
    assert town.read(HUM.replace("/town/", "/port/")) == FILES[HUM]
    assert errors(town.staged()) == []


def test_a_projects_own_schema_must_have_the_field(town):
    schema = town.run("schema", "show", "memory").stdout
    town.write("memory.json", schema)
    town.write(SETTINGS, '[schemas]\nmemory = "memory.json"\n' + FILES[SETTINGS])
    town.edit(HUM, 'place: "mill"', 'place: "moon"')
    assert problems(town.check()) == [("dangling-reference", HUM, "place")]
    town.write("memory.json", schema.replace('"place"', '"spot"'))
    assert problems(town.check()) == [("unknown-field", HUM, "place")]


def test_a_misspelled_field_is_reported_until_a_file_has_it(town):
    town.edit(SETTINGS, "faction =", "factoin =")
    (finding,) = town.check()
    assert (finding.rule, finding.line, finding.hint) == ("unused-setting", 3, "Did you mean `faction`?")
    town.edit(f"{NPCS}/{BRAM}/soul.md", "faction:", 'factoin: "mill"\nfaction:')
    assert town.check() == ()


def test_a_new_field_may_wait_for_its_first_use(town):
    town.edit(SETTINGS, "faction =", "location =")
    assert town.check() == ()


def test_a_field_that_the_projects_own_schema_and_its_files_lack_is_reported(town):
    town.write("memory.json", town.run("schema", "show", "memory").stdout)
    settings = FILES[SETTINGS].replace("{ place =", '{ x-near = "places", inn =')
    town.write(SETTINGS, '[schemas]\nmemory = "memory.json"\n' + settings)
    (finding,) = town.check()
    assert finding.message == "`[references]` names `inn`, which no memory has"


def test_no_code_tells_a_kind_by_a_constant_that_references_replace():
    """Under `[references]`, a file's kind is a copy. Compare its `name`, or ask its folder."""
    kind = r"(kinds\.)?(SOUL|TOWN|MEMORY|TOWN_MEMORY)\b(?!\.)"
    comparison = re.compile(rf"(\bis|\bis not|==|!=) {kind}")
    sources = Path(lorelint.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if comparison.search(path.read_text("utf-8"))] == []


def test_a_collection_may_still_be_named_memory(world):
    notes = '[[collections]]\nname = "memory"\nfiles = "notes/*.yaml"\nid = "id"\n'
    world.write(SETTINGS, notes + 'references = { see = "memory" }\n')
    world.write("notes/a.yaml", "id: one\nsee: one\n")
    assert world.check() == ()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('memory = { place = "place" }', "Did you mean `places`"),
        ('memories = { place = "places" }', "`memory`"),
        ('memory = { subject = "places" }', "as_subjects"),
        ('soul = { faction = { to = "places", back = "members" } }', "`back` works only"),
        ('soul = "places"', "references.soul"),
    ],
)
def test_bad_references_are_refused_at_their_line(world, line, words):
    world.write(SETTINGS, f"[references]\n{line}\n{PLACES}")
    with pytest.raises(LoreError, match=f"lorelint.toml:2.*{words}"):
        world.check()


def test_a_rumor_keeps_its_originals_place(town):
    town.run(
        *("new", "memory", ADA, "wheel", "--subject", "mill", "--field", "place=quay", "--witness", CORA),
        *("--body", "I saw the wheel stop. I ran for help."),
        code=0,
    )
    rumor = town.read(f"{NPCS}/{CORA}/memories/0002-05-01_heard-wheel.md")
    assert 'subject: "mill"' in rumor
    assert 'place: "quay"' in rumor
    assert town.check() == ()


def test_no_rumor_is_written_of_a_memory_whose_place_is_nowhere(town):
    town.write(HUM, memory("I heard the wheel hum. I liked it.", place='"nowhere"', witnesses=f"[{CORA}]"))
    lorelint.fix(town.root)
    assert not list((town.root / NPCS / CORA).glob("memories/*"))


def test_a_model_is_offered_the_places_and_told_of_a_wrong_one(town):
    fields = lorelint.turn_schema(town.root, ADA)["properties"]["memories"]["items"]["properties"]
    assert {"player", "mill", BRAM} <= set(fields["subject"]["enum"])
    assert fields["place"]["anyOf"][0]["enum"] == ["mill", "quay"]
    turn = {"memories": [{"body": "I saw the wheel stop. I ran.", "subject": "sky", "place": "moon"}]}
    answer = town.run("apply", ADA, "--from", "-", stdin=json.dumps(turn), code=1).stdout
    assert answer.count("`quay`") == 2


@pytest.mark.slow
def test_the_atlas_links_a_place_with_those_who_name_it(town):
    town.run("site", "--out", "site", code=0)
    pages = {path.name: path.read_text("utf-8") for path in (town.root / "site").rglob("*.html")}
    [mill] = [name for name, text in pages.items() if name.startswith("collection-") and "It hums." in text]
    [bram] = [name for name in pages if BRAM in name and "Busy with" in pages[name]]
    assert pages[bram].count(f'href="{mill}"') == 2
    [about] = [text for text in pages.values() if ">About mill</h1>" in text]
    assert f'href="{mill}"' in about


@pytest.mark.slow
def test_an_editor_offers_places_and_leads_to_them(town, running):
    editor = running.switch_to(town.root)
    assert {"player", "mill", ADA} <= editor.complete(HUM, memory(subject="‸")).keys()
    assert list(editor.complete(HUM, memory(place="‸"))) == ["mill", "quay", "null"]
    assert f"{ADA}/{FLOOD}" in editor.complete(QUEST, "start: ‸\n")
    [(path, _)] = editor.definition(HUM, memory(subject="m‸ill"))
    assert path == MILL


@pytest.mark.slow
def test_two_branches_that_each_add_a_tendency_merge(world):
    for name, tendencies in (("base", ""), ("ours", ", counts coins"), ("theirs", ", avoids the quay")):
        world.write(f"{name}.txt", soul(ADA).replace("rises early", f"rises early{tendencies}"))
    world.run("merge", "base.txt", "ours.txt", "theirs.txt", SOUL, code=0)
    assert all(
        words in world.read("ours.txt") for words in ("rises early", "counts coins", "avoids the quay")
    )
