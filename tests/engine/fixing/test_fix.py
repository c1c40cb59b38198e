"""`lorelint fix`: what it changes, what it leaves, and what it says."""

import json
import re
import tomllib

import pytest

from fixes import OTHER, mended
from lorelint import describe, fix
from transcripts import follow
from worlds import ADA, BODY, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, rules, soul

BAD_NAME = "0002-03-10_Player Fought the Flood.md"


def misname(world):
    (world.root / MEMORY).rename((world.root / MEMORY).with_name(BAD_NAME))
    world.edit(SOUL, FLOOD, BAD_NAME)
    return MEMORY.replace(FLOOD, BAD_NAME)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_only_the_faulty_value_changes(world, start, end):
    text = start + memory(type="Interaction  # she was there", weight="0.60", subject="'player'").rstrip()
    world.write(MEMORY, text.replace("\n", end))
    (world.root / MEMORY).chmod(0o640)
    mode = (world.root / MEMORY).stat().st_mode
    mended(world)
    assert world.read(MEMORY) == text.replace("Interaction", "interaction").replace("\n", end)
    assert (world.root / MEMORY).stat().st_mode == mode


def test_a_split_off_memory_never_takes_a_name_in_use(world):
    hidden = world.write(MEMORY.replace(".md", "-2.md"), "A draft that git ignores.")
    world.write(".gitignore", "*-2.md\n")
    world.write(MEMORY, memory() + memory(OTHER))
    mended(world)
    assert world.read(hidden) == "A draft that git ignores."
    assert world.read(MEMORY.replace(".md", "-3.md")) == memory(OTHER)


def test_a_part_that_was_split_off_already_is_not_written_twice(world):
    world.write(MEMORY, memory() + memory(OTHER))
    world.write(MEMORY.replace(".md", "-2.md"), memory(OTHER))
    assert mended(world).paths == (MEMORY,)


def test_two_equal_parts_both_survive(world):
    world.write(MEMORY, memory() + memory(OTHER) + memory(OTHER))
    assert len(mended(world).paths) == 3


def test_a_renamed_memory_is_followed_by_every_reference(world):
    misname(world)
    heard = world.remember(BRAM, "0002-03-11", "told", origin=f'"{ADA}/{BAD_NAME}"')
    world.write("quests/flood.json", json.dumps({"cause": BAD_NAME[:-3]}))
    world.write("quests/log.jsonl", f'{{"n": 1}}\r\n{{"cause": "{BAD_NAME[:-3]}"}}\r\n')
    collection = (
        f'files = "quests/*"\nappend_only = true\nreferences = {{cause = "{NPCS}/{ADA}/memories/{{}}.md"}}'
    )
    world.write("lorelint.toml", f"[[collections]]\n{collection}\n")
    mended(world)
    assert world.check() == ()
    assert world.read(SOUL) == soul(ADA, growth=FLOOD)
    assert f'origin: "{ADA}/{FLOOD}"' in world.read(heard)
    assert world.read("quests/log.jsonl") == f'{{"n": 1}}\r\n{{"cause": "{FLOOD[:-3]}"}}\r\n'


def test_two_bad_names_with_one_slug_both_survive(world):
    for name, body in (("0002-03-10_Cut Rope.md", OTHER), ("0002-03-10_cut_rope.md", BODY)):
        world.write(f"{NPCS}/{BRAM}/memories/{name}", memory(body))
    assert [path.rpartition("_")[2] for path in mended(world).paths] == ["cut-rope.md", "cut-rope-2.md"]


def test_repairs_come_before_rumors_and_rumors_before_fades(world):
    world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, alive="Yes", last_simulated='"0003/05/01"'))
    world.write(MEMORY, memory(witnesses='["Bram Tull"]', weight='"0,6"').replace("\n", ""))
    misname(world)
    mended(world)
    assert world.check() == ()
    heard = world.read(f"{NPCS}/{BRAM}/memories/{FLOOD.replace('_', '_heard-')}")
    assert (
        f'weight: 0.24\nsource: rumor\nfaded: true\nfade_date: "0003-05-01"\norigin: "{ADA}/{FLOOD}"' in heard
    )


def test_a_rumor_has_the_fields_that_the_projects_schema_adds(world):
    schema = json.loads(world.run("schema", "show", "memory").stdout)
    schema["properties"]["place"] = {"type": "string"}
    schema["required"].append("place")
    world.write("memory.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nmemory = "memory.json"\n')
    world.write(MEMORY, memory(place="quay", witnesses=f"[{BRAM}]"))
    [heard] = mended(world).paths
    assert 'place: "quay"' in world.read(heard)


def test_paths_and_rules_narrow_it(world):
    world.write(MEMORY, memory(type="Interaction", faded=None))
    other = world.remember(CORA, "0002-01-01", "thaw", type="Interaction")
    assert fix(world.root, [f"{NPCS}/{ADA}"], only=["invalid-field"]).outcome.paths == (MEMORY,)
    assert [(found.path, found.rule) for found in world.check()] == [
        (MEMORY, "missing-field"),
        (other, "invalid-field"),
    ]
    assert "invalid-field" in world.run("fix", "--only", "invalid-feild", code=2).stderr


def test_a_named_file_is_mended_to_the_end(world):
    world.write(MEMORY, memory() + memory(OTHER, type="Observation"))
    assert fix(world.root, [misname(world)]).report.findings == ()
    assert world.check() == ()


def test_a_guess_needs_unsafe(world):
    world.write(MEMORY, "Here is the memory:\n" + memory(date='"0002-03-11"', weight=None, wieght="0.6"))
    assert mended(world).paths == ()
    mended(world, unsafe=True)
    assert world.check() == ()


@pytest.mark.parametrize("settings", ['exclude = ["**/ada-reed/"]', '[rules]\ninvalid-field = "off"'])
def test_what_is_not_reported_is_not_fixed(world, settings):
    world.write("lorelint.toml", settings)
    world.write(MEMORY, memory(type="Interaction"))
    assert mended(world).paths == ()


def test_a_ledger_is_never_edited(world):
    line = '{"timestamp": "2025-01-01T00:00:00Z", "outcome": "Success", "learning": "Ask."}\n'
    ledger = world.write("world/memory/ledger/ash_memory.jsonl", line)
    assert mended(world, unsafe=True).paths == ()
    assert world.read(ledger) == line


def test_a_fix_that_cannot_be_made_stops_no_other(world):
    world.write(f"{NPCS}/{BRAM}/memories", "A file where the folder should be.")
    world.write(MEMORY, memory(witnesses=f"[{BRAM}, {CORA}]"))
    done = world.run("fix", code=1)
    assert f"{NPCS}/{BRAM}/memories is a file" in done.stderr
    assert rules(world.check()) == ["missing-rumor"]


@pytest.mark.slow
@pytest.mark.parametrize("root", ["", "game data/é"])
def test_the_patch_gives_what_fixing_would(tmp_path, root):
    top = Scratch(tmp_path)
    world = Scratch(tmp_path / root).populate()
    world.write("lorelint.toml", "")
    text = memory(type="Interaction", witnesses=f"[{BRAM}]") + memory(OTHER).rstrip()
    world.write(MEMORY, "\ufeff" + text.replace("\n", "\r\n"))
    misname(world)
    world.write(f'{NPCS}/{CORA}/memories/0002-03-10_"Café".md', memory(OTHER))
    top.commit()
    before = top.files()
    world.execute("sh", "-c", 'lorelint fix --diff > "$0"', tmp_path / ".git/patch", code=1)
    assert top.files() == before
    assert not (world.root / ".lorelint").exists()
    world.git("apply", tmp_path / ".git/patch")
    patched = world.files()
    assert world.run("fix", "--diff").stdout == ""
    top.git("stash", "-u")
    fix(world.root)
    assert world.files() == patched


def test_the_suggested_settings_mend_what_recurs(world):
    for number in range(3):
        feeling = f'"tired, and a little proud of day {number}"'
        world.remember(
            BRAM, "0002-01-01", f"day-{number}", type="musing", emotional_valence=feeling, weight=None
        )
    suggested = "\n".join(line for line in describe(fix(world.root).outcome) if line.startswith("  "))
    filled = re.sub(r'"…"(.*; )(\w+)', r'"\2"\1', suggested).replace("…", "0.5")
    assert tomllib.loads(filled) == {
        "aliases": {"type": {"musing": "interaction"}, "emotional_valence": {"*": "positive"}},
        "defaults": {"weight": 0.5},
    }
    world.write("lorelint.toml", filled)
    mended(world)
    assert world.check() == ()


def test_it_reports_like_check_and_tells_its_deeds_apart(world):
    world.write(MEMORY, memory(type="Interaction", weight="7"))
    done = world.run("fix", "--format", "json", code=1)
    assert done.stdout == world.run("check", "--format", "json", code=1).stdout
    assert f"{MEMORY}: mended invalid-field" in done.stderr


def test_the_hook_fails_just_when_it_wrote(world):
    world.write(MEMORY, memory(witnesses=f"[{BRAM}]"))
    world.remember(CORA, "0002-01-01", "thaw", weight="7")
    assert f"git add {NPCS}/{BRAM}/memories\n" in world.run("fix", "--hook", code=1).stderr
    world.run("fix", "--hook", code=0)


def test_no_world_is_an_error_and_leaves_no_trace(tmp_path):
    assert "nothing to check" in Scratch(tmp_path).run("fix", code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_rescue_guide(tmp_path):
    follow("docs/guides/rescue.md", Scratch(tmp_path))


def test_subjects_that_name_someone_get_aliases_and_stand_ins_are_counted(world):
    meant = {"Ada's cellar": ADA, "a talk with Cora Reed": CORA, "the armada": BRAM, "the Reed boats": BRAM}
    paths = {
        world.remember(BRAM, "0002-01-01", f"day-{number}", subject=f'"{subject}"'): npc
        for number, (subject, npc) in enumerate(meant.items())
    }
    suggested = "\n".join(line for line in describe(fix(world.root).outcome) if line.startswith("  "))
    world.write("lorelint.toml", suggested.replace("…", "{self}"))
    assert "Wrote 4 stand-ins in 4 memories." in world.run("fix").stderr
    assert all(f'subject: "{npc}"' in world.read(path) for path, npc in paths.items())
    world.write("lorelint.toml", '[rules]\nstand-in = "warning"\n')
    assert [(found.path, found.rule) for found in world.check()] == [(path, "stand-in") for path in paths]


def test_every_cut_value_of_a_published_collection_is_quoted_and_its_code_is_no_debris(world):
    world.write("lorelint.toml", '[[collections]]\nfiles = "db/*"\nappend_only = true\n')
    kept = "c: 3 #three\nd: 'x' #y\ne: word # note\nf: |\n  a #b\ng: C#\n"
    world.write("db/a.yaml", f"a: gate #3\nb:\n  - rooms #12 and #13\n{kept}")
    world.write("db/b.md", "---\na: 1\n---\nPrint \\n after </think>, and\n")
    world.commit()
    assert [found.field for found in world.check()] == ["a", "b[0]"]
    fix(world.root, unsafe=True)
    assert world.read("db/a.yaml") == f'a: "gate #3"\nb:\n  - "rooms #12 and #13"\n{kept}'
    assert world.staged() == ()
