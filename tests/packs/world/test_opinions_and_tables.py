"""A world's tables, and its people's opinions."""

import pytest

import lorelint
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, memory


def opinions(world, subject, **options):
    return [(npc.id, npc.opinion) for npc in lorelint.show_about(world.root, subject, **options)]


def test_an_opinion_counts_unfaded_feelings(world):
    faded = {"weight": "0.1", "faded": "true", "fade_date": '"0002-05-01"'}
    world.remember(ADA, "0002-04-01", "theft", emotional_valence="negative", weight="0.4")
    world.remember(ADA, "0002-01-01", "nod", **faded)
    world.remember(BRAM, "0002-04-01", "passed", emotional_valence="neutral")
    world.remember(CORA, "0002-01-01", "wave", **faded)
    world.write("world/town/environment/memories/0002-04-01_fair.md", memory())
    assert opinions(world, "player") == [(BRAM, 0), (ADA, 0.2)]
    assert "Ada Reed (ada-reed): +0.2" in world.run("show", "--about", "player").stdout


def test_a_subject_must_exist(world):
    assert opinions(world, BRAM) == []
    with pytest.raises(lorelint.LoreError, match=f"Did you mean `{BRAM}`"):
        opinions(world, "Bram Tull")
    world.run("show", code=2)
    world.run("show", ADA, "--about", "player", code=2)


def test_an_unreadable_memory_is_reported(world):
    path = f"{NPCS}/{BRAM}/memories/0002-04-01_torn.md"
    world.write(path, b"\xff\x00")
    skipped = []
    assert opinions(world, "player", on_skip=skipped.append) == [(ADA, 0.6)]
    assert [record.path for record in skipped] == [path]


def test_the_tables_join(world):
    world.remember(BRAM, "0002-04-01", "chat", subject=ADA, origin=f"{ADA}/{FLOOD}")
    world.write("world/town/environment/memories/0002-04-01_fair.md", memory())
    owners = lorelint.query(world.root, "select owner from memories where town = 'town' order by 1")
    assert [row["owner"] for row in owners] == [ADA, BRAM, "town"]
    sql = f"select field, target from links join memories on path = links.source where owner = '{BRAM}'"
    assert lorelint.query(world.root, sql) == [
        {"field": "subject", "target": SOUL},
        {"field": "origin", "target": MEMORY},
    ]
    sql = f"select json_extract(core, '$.temperament') as temper, died from npcs where id = '{ADA}'"
    assert lorelint.query(world.root, sql) == [{"temper": "warm", "died": None}]


@pytest.mark.slow
def test_the_atlas_has_a_page_for_each_subject(world, tmp_path):
    world.remember(BRAM, "0002-04-01", "quarrel", subject=ADA, emotional_valence="negative")
    world.write("world/town/environment/memories/0002-04-01_fair.md", memory(subject='"<b>/fair"'))
    site = tmp_path / "site"
    lorelint.build_site(world.root, site)
    assert "opinion −0.6" in (site / f"about-{ADA}.html").read_text(encoding="utf-8")
    assert f'href="about-{ADA}.html"' in (site / f"npc-{ADA}.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;/fair" in (site / "subjects.html").read_text(encoding="utf-8")
    assert len(list(site.glob("about-*.html"))) == 3


def test_a_place_is_a_subject_and_a_target_like_any_other(world):
    places = '[[collections]]\nname = "places"\nfiles = "places/*.md"\nas_subjects = true\n'
    world.write("lorelint.toml", '[references]\nsoul = { faction = "places" }\n' + places)
    world.write("places/mill.md", "---\nkind: mill\n---\n")
    assert opinions(world, "mill") == []
    world.remember(BRAM, "0002-04-01", "hum", subject="mill")
    world.edit(SOUL, "faction: null", "faction: mill")
    assert opinions(world, "mill") == [(BRAM, 0.6)]
    links = lorelint.query(world.root, "select field from links where target = 'places/mill.md' order by 1")
    assert links == [{"field": "faction"}, {"field": "subject"}]
