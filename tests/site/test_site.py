"""What the atlas's pages say, and what a build does to its folder."""

import json
import re
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorelint
from lorelint.engine.project import Project
from lorelint.model import LoreError, Refused
from lorelint.packs.world.atlas import rumors, section
from lorelint.packs.world.atlas.plots import chronology
from lorelint.packs.world.atlas.views import WorldView, title_from_slug
from lorelint.site import atlas, build, folder, reference
from lorelint.site.text import as_html, paragraphs, with_code
from systems import symlink
from worlds import ADA, BODY, BRAM, CHECKOUT, CORA, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, soul

HEARD = {"type": "rumor", "source": "rumor", "weight": "0.24"}
ADAS = f"npc-{ADA}"


def survey(world):
    return build.survey_of(Project(world.root))


def view(world):
    return WorldView(survey(world))


def pages(world):
    return {page.name: page.html for page in atlas.pages(survey(world), "rules/")}


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def test_a_wound_links_to_its_memory_and_the_memory_says_what_cites_it(world):
    page = pages(world)[ADAS]
    anchor = FLOOD.removesuffix(".md")
    assert re.search(rf'class="drift growth">.*?<a href="#{anchor}">', page, re.DOTALL)
    assert f'<h3 id="{anchor}">' in page
    assert "trust +0.05 since 0002-03-10" in words(page)
    assert f"{BODY} growth: trust" in words(page)


def test_a_trait_is_plotted_from_seed_to_current(world):
    world.edit(SOUL, "trust: {seed: 0.5, current: 0.5}", "trust: {seed: 0.25, current: 0.8}")
    assert '<line class="move" x1="25.0%" x2="80.0%"' in pages(world)[ADAS]


def test_the_timeline_shows_date_weight_valence_and_fading(world):
    faded = {"faded": "true", "fade_date": '"0002-02-01"', "emotional_valence": "negative", "weight": "0.1"}
    world.remember(ADA, "0001-06-01", "old-quarrel", **faded)
    page = pages(world)[ADAS]
    marks = re.findall(r'class="([a-z ]+)"><title>.*?<use href="#shape-\w+" x="([\d.]+)%" y="([\d.]+)"', page)
    (old, old_x, old_y), (new, new_x, new_y) = marks
    assert (old, new) == ("negative faded", "positive")
    assert float(old_x) < float(new_x)
    assert float(old_y) > float(new_y)
    assert "Faded on 0002-02-01" in words(page)


def test_the_timeline_follows_the_projects_calendar(world):
    world.write("lorelint.toml", "calendar = [10, 10, 10, 10, 10]")
    line = chronology(view(world).npc(ADA))
    assert [tick.label for tick in line.ticks] == ["0002-03", "0002-04", "0002-05", "0003-01"]
    assert (line.marks[0].x, line.today) == (30, 66.67)


def test_a_memory_says_when_it_will_fade_and_links_its_echo(world):
    world.remember(ADA, "0002-01-01", "small-thing", weight="0.2", subject=BRAM)
    world.remember(ADA, "0002-04-01", "again", subject=BRAM)
    page = pages(world)[ADAS]
    assert "0002-10-01" in words(page)
    assert '“<a href="#0002-04-01_again">Again</a>”' in page


def test_a_memory_that_a_comment_spares_has_the_fate_that_show_tells(world):
    path = world.remember(ADA, "0002-01-01", "small-thing", weight="0.2", subject=BRAM)
    world.edit(path, "faded: false", "faded: false  # lorelint: ignore[fade-due]")
    [fate] = [each.fate for each in lorelint.show(world.root, ADA).memories if each.path == path]
    page = words(pages(world)[ADAS])
    assert fate.state == "kept"
    assert fate.why.replace("`", "") in page
    assert "Fades on" not in page


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", "caf\ufffd"), ("utf-16", "café")])
def test_a_memory_that_is_not_utf8_shows_what_can_be_made_out(world, encoding, shown):
    world.write(MEMORY, memory("I sat in the café. It rained. <!-- secret -->").encode(encoding))
    page = words(pages(world)[ADAS])
    assert f"I sat in the {shown}. It rained." in page
    assert "unreadable-file" in page
    assert "secret" not in page


@pytest.mark.slow
def test_the_health_page_says_what_fix_can_mend(world):
    assert "lorelint fix" not in words(pages(world)["health"])
    world.edit(MEMORY, "positive", "Positive")
    assert "Run lorelint fix to mend 1 of these." in words(pages(world)["health"])


def test_line_breaks_are_kept_but_for_those_that_only_wrap_a_long_line():
    long = "The river came up over the lower road before any of us had thought to"
    assert paragraphs(f"Roses\nare red\n\n\n{long}\nmove the cart.\n{long}.\nSo\n{long}\n- a") == [
        "Roses\nare red",
        f"{long} move the cart.\n{long}.\nSo\n{long}\n- a",
    ]


def test_a_rumor_is_traced_through_every_teller(world):
    told = world.remember(BRAM, "0002-03-11", "heard-it", origin=f"{ADA}/{FLOOD}", **HEARD)
    world.remember(CORA, "0002-03-12", "heard-it", origin=f"{BRAM}/{told.rpartition('/')[2]}", **HEARD)
    world.remember(CORA, "0002-03-13", "heard-again", origin=f"{ADA}/{FLOOD}", **HEARD)
    world.remember(CORA, "0002-03-14", "heard-from-nobody", origin=f"{ADA}/gone.md", **HEARD)
    found = view(world)
    [tree] = rumors.trees(found)
    assert [(t.memory.owner.folder.id, t.hops, t.row, t.teller) for t in tree] == [
        (ADA, 0, 0, None),
        (BRAM, 1, 0, 0),
        (CORA, 2, 0, 1),
        (CORA, 1, 1, 0),
    ]
    assert [each.title for each in rumors.untraced(found)] == ["Heard from nobody"]


def test_origins_in_a_circle_and_what_hangs_from_it_are_drawn_once(world):
    world.remember(BRAM, "0002-03-11", "a", origin=f"{CORA}/0002-03-12_b.md", **HEARD)
    world.remember(CORA, "0002-03-12", "b", origin=f"{BRAM}/0002-03-11_a.md", **HEARD)
    world.remember(ADA, "0002-01-01", "c", origin=f"{CORA}/0002-03-12_b.md", **HEARD)
    world.remember(BRAM, "0002-01-02", "d", origin=f"{ADA}/0002-01-01_c.md", **HEARD)
    [tree] = rumors.trees(view(world))
    assert sorted(telling.memory.title for telling in tree) == ["A", "B", "C", "D"]


def test_many_rumors_run_over_several_pages(world, monkeypatch):
    monkeypatch.setattr(section, "_RUMORS_ON_A_PAGE", 1)
    world.remember(ADA, "0002-04-01", "second")
    world.remember(BRAM, "0002-03-11", "one", origin=f"{ADA}/{FLOOD}", **HEARD)
    world.remember(BRAM, "0002-04-02", "two", origin=f"{ADA}/0002-04-01_second.md", **HEARD)
    found = pages(world)
    assert 'href="rumors-2.html"' in found["rumors"]
    assert "Second" in found["rumors-2"]
    assert "Second" not in found["rumors"]


def entry(day, **learnings):
    stamp = {"session_id": f"2026010{day}_000000_0000000{day}", "timestamp": f"2026-01-0{day}T00:00:00Z"}
    outcome = {"result": "success", "confidence": 1}
    return json.dumps(stamp | {"content_hash": "0" * 32, "outcome": outcome, "learnings": learnings})


def test_an_agents_page_has_the_constraints_in_force_and_marks_a_bad_line(world):
    lines = [entry(1, MUST_DO=["Plan", "Guess"]), "{torn", entry(2, MUST_NOT_DO=["Guess"])]
    world.write("world/memory/ledger/scribe_memory.jsonl", "\n".join(lines))
    world.write("world/memory/ledger/wide_memory.jsonl", "{}".encode("utf-16"))
    page = words(pages(world)["agents"])
    assert "Must do Plan Must not do Guess" in page
    assert "invalid-json" in page
    assert "unreadable-file" in page


@pytest.mark.slow
def test_what_a_mangled_file_holds_is_recovered_and_marked(world):
    world.write(MEMORY, memory().replace("\n", "") + "\n" + memory("Then I slept. I woke at noon."))
    found = pages(world)
    assert found[ADAS].count('<article class="memory positive broken"') == 2
    assert "The file as it stands" in found[ADAS]
    assert words(found[ADAS]).count("Then I slept.") == 2
    assert f'href="{ADAS}.html#{FLOOD.removesuffix(".md")}"' in found["health"]
    assert "1 error" in words(found["index"])


def test_an_invalid_value_is_shown_as_it_was_written(world):
    world.edit(MEMORY, "positive", "grim resolve")
    assert re.search(r'<dd class="broken"[^>]*>\s*<p[^>]*>grim resolve', pages(world)[ADAS])


def test_a_towns_measures_are_drawn_and_a_wrong_one_is_marked(world):
    town = "world/town/environment/town.md"
    world.write(town, "```core\n{}\n```\n```lived\npopulation: 0.5\nprosperity: 0.25\n```\n")
    page = pages(world)["town-town"]
    assert '<strong>0.25</strong> prosperity<span class="gauge" style="--share: 25.0%">' in page
    assert re.search(r'Population </dt>\s*<dd class="broken"[^>]*>\s*<p[^>]*>0.5', page)


def test_the_health_page_names_a_file_once_for_each_rule(world):
    world.write(MEMORY, memory(type="chat", weight="7"))
    page = words(pages(world)["health"])
    assert page.count(MEMORY) == 1
    assert re.search(r"line 3 type is chat.* line 6 weight is 7", page)


def test_excluded_files_and_comments_are_not_published(world):
    world.write("lorelint.toml", f'exclude = ["*draft*", "{NPCS}/{CORA}/"]')
    world.remember(ADA, "0002-04-01", "draft", "I am the secret heir. Tell nobody.")
    world.remember(ADA, "0002-04-02", "noted", "I baked. I ate. <!-- secret twist -->")
    found = pages(world)
    assert f"npc-{CORA}" not in found
    assert "I baked." in found[ADAS]
    assert "secret" not in "".join(found.values())


def test_namesakes_in_two_towns_each_have_a_page(world):
    world.write(f"world/hill-fort/npcs/{ADA}/soul.md", soul(ADA, name="Other Ada"))
    found = pages(world)
    assert sum(name.startswith("npc-") for name in found) == 4
    assert "NPCs of Hill fort" in words(found["index"])


@pytest.mark.slow
def test_a_file_saved_on_windows_gives_the_same_pages(world):
    before = pages(world)
    for path in (SOUL, MEMORY):
        world.write(path, "\ufeff" + world.read(path).replace("\n", "\r\n"))
    assert pages(world) == before


def test_a_title_takes_its_names_from_the_body():
    assert (
        title_from_slug("lost-joss-to-the-flood", "It took Joss. The flood took the Flood Gate.")
        == "Lost Joss to the flood"
    )


@given(st.text(st.characters() | st.sampled_from("<>&\"'`\ud800")))
def test_no_text_becomes_markup(text):
    assert not re.search(r"[<>\"'\0]", as_html(text).encode().decode())
    assert not re.search(r"[<>\"']", re.sub("</?code>", "", str(with_code(text))))


VALUES = ["null", "[]", "true", "-1", "1e999", ".nan", '""', "<b>", "[", "[1, {a: b}]", "{a: [b]}", "9" * 400]


@pytest.mark.slow
@pytest.mark.parametrize("own_schemas", [False, True])
def test_any_value_in_any_field_still_gives_pages(tmp_path, own_schemas):
    world = Scratch(tmp_path).populate()
    if own_schemas:
        world.write("any.json", '{"additionalProperties": {}}')
        world.write("lorelint.toml", '[schemas]\nmemory = "any.json"\nsoul = "any.json"\ntown = "any.json"')
    full = memory(tags="[a]", witnesses=f"[{BRAM}]", origin=f"{BRAM}/x.md", recalled='"0002-04-01"')
    town = "world/town/environment/town.md"
    sound = {SOUL: world.read(SOUL), MEMORY: full, town: Scratch(CHECKOUT).read(town)}

    @settings(max_examples=15)
    @given(st.randoms(use_true_random=True))
    def check(random):
        for path, text in sound.items():
            spoiled = re.sub(r"(?<=: ).*", lambda m: random.choice([m[0]] * 60 + VALUES), text)
            world.write(path, spoiled)
        page = pages(world)[ADAS]
        assert "My cellar stayed dry." in page
        assert "<b>" not in page

    check()


def test_links_to_pages_that_are_not_shipped_become_words():
    files = {"a/b.md": "[near](../c.md#x) and [far](../guides/d.md#y)", "c.md": ""}
    assert reference.without_dead_links(files)["a/b.md"] == "[near](../c.md#x) and far"


@pytest.fixture
def out(tmp_path):
    return Scratch(tmp_path / "out")


def install(out, *names, text="new"):
    built = Scratch(out.root.with_name(f"built-{text}"))
    for name in names:
        built.write(name, text)
    folder.install(built.root, out.root)


def contents(out):
    return {path: text for path, text in out.files().items() if not path.startswith(folder.MARK)}


def test_a_rebuild_replaces_its_own_files_and_keeps_all_others(out):
    install(out, "index.html", "gone/a.html", "shared/b.html", text="old")
    out.write("CNAME", "mine")
    out.write("shared/notes.txt", "mine")
    install(out, "index.html")
    assert contents(out) == {"index.html": b"new", "CNAME": b"mine", "shared/notes.txt": b"mine"}
    assert not (out.root / "gone").exists()


@pytest.mark.parametrize("theirs", ["more/page.html", "more", "more/page.html/inner.txt"])
def test_a_file_in_the_way_stops_the_whole_rebuild(out, theirs):
    install(out, "index.html", text="old")
    out.write(theirs, "mine")
    with pytest.raises(Refused, match="did not make"):
        install(out, "index.html", "more/page.html")
    assert contents(out) == {"index.html": b"old", theirs: b"mine"}


def test_a_doctored_list_or_a_link_reaches_nothing_outside(out, world):
    install(out, "index.html", text="old")
    before = world.files()
    symlink(out.root / "link", world.root)
    listed = ["index.html", f"../project/{SOUL}", str(world.root / SOUL), f"link/{SOUL}"]
    out.write(f"{folder.MARK}/files.json", json.dumps(listed))
    with pytest.raises(Refused):
        install(out, "link/page.html", text="through")
    install(out, "index.html")
    assert world.files() == before


def test_a_full_disk_leaves_the_old_site(out, monkeypatch):
    install(out, "index.html", "a.html", text="old")
    before = out.files()

    def fill(built, draft):
        Scratch(draft).write("index.html", "ha")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(folder.shutil, "copytree", fill)
    with pytest.raises(OSError, match="No space"):
        install(out, "index.html")
    assert out.files() == before


def test_a_failed_build_leaves_the_old_site_and_makes_no_new_folder(out, world):
    install(out, "index.html", text="old")
    world.write("lorelint.toml", "wrold = 1")
    for target in (out.root, out.root / "fresh"):
        with pytest.raises(LoreError, match="wrold"):
            lorelint.build_site(world.root, target)
    assert contents(out) == {"index.html": b"old"}
    assert not (out.root / "fresh").exists()


@pytest.mark.parametrize("target", [".", "notes", "notes/plan.txt", "link", "world/site", f"{NPCS}/site"])
def test_a_folder_that_is_not_the_sites_own_is_refused(world, out, target):
    world.write("notes/plan.txt", "mine")
    symlink(world.root / "link", out.root)
    before = world.files()
    with pytest.raises(Refused, match="Give `out` a folder"):
        lorelint.build_site(world.root, world.root / target)
    assert (world.files(), out.files()) == (before, {})


def test_the_timelines_caption_reads_as_sentences(world):
    world.remember(ADA, "0001-06-01", "weightless", weight="heavy")
    assert "never fade. Those without" in words(pages(world)[ADAS])


def test_an_empty_project_has_no_site(tmp_path):
    done = Scratch(tmp_path).run("site", "--out", "site", code=2)
    assert "Found nothing" in done.stderr
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_the_command_prints_the_page_as_seen_from_where_it_was_typed(world):
    world.edit(MEMORY, "positive", "grim")
    done = world.run("-C", world.root.name, "site", "--out", "my site", cwd="..")
    assert done.stdout == f"{Path(world.root.name, 'my site', 'index.html')}\n"
    assert (world.root.parent / done.stdout.strip()).is_file()
    assert done.stderr.endswith("1 error. The Health page lists them.\n")
    assert done.stderr.count("\n") == 1


def test_comments_in_memories_souls_and_mangled_files_are_not_published(world):
    path = f"{NPCS}/{ADA}/soul.md"
    world.write(path, world.read(path) + "\nShe hums. %% secret %%\n")
    world.remember(ADA, "0002-04-02", "noted", "I baked. I ate. %% secret twist %%")
    world.write(MEMORY, "I have no fields. <!-- secret --> %% secret %%")
    published = "".join(pages(world).values())
    assert "She hums." in published and "I have no fields." in published
    assert "secret" not in published


def test_an_excluded_soul_and_an_excluded_echo_are_not_named(world):
    world.write("lorelint.toml", f'exclude = ["*secret*", "{NPCS}/{ADA}/soul.md"]')
    world.remember(ADA, "0002-04-01", "first", weight=0.1, subject=CORA)
    world.remember(ADA, "0002-04-02", "secret", weight=0.1, subject=CORA)
    published = "".join(pages(world).values())
    assert "a memory that is not in this atlas echoed it" in published
    assert "secret" not in published and "Ada Reed" not in published
