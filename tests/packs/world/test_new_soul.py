"""`new npc`, `new wound`, `new growth` and `template`."""

import json

import frontmatter
import pytest

from lorelint import new_growth, new_npc, new_wound, template
from lorelint.model import LoreError
from worlds import ADA, CHECKOUT, FLOOD, NPCS, SOUL, rules, soul


@pytest.mark.parametrize("name", [None, 'Åsa "Red": Lind', "No", "a\n---\n```core"])
def test_a_new_npc_is_a_clean_placeholder_who_lives_in_the_present(world, name):
    world.commit()
    [path] = new_npc(world.root, "dov_marsh", name=name).paths
    post = frontmatter.load(str(world.root / path))
    assert path == f"{NPCS}/dov_marsh/soul.md"
    assert (post["name"], post["last_simulated"], post["generated"]) == (
        name or "Dov Marsh",
        "0002-05-01",
        True,
    )
    assert rules(world.check()) == rules(world.staged()) == []


def test_a_new_npcs_lists_are_blocks(world):
    [path] = new_npc(world.root, "dov").paths
    for name in ("values", "quirks", "tendencies"):
        assert f'\n{name}:\n  - "' in world.read(path)


def test_among_several_towns_one_must_be_named(world):
    assert new_npc(world.root, "dov", town="port").paths == ("world/port/npcs/dov/soul.md",)
    with pytest.raises(LoreError, match="`town`: `port` or `town`"):
        new_npc(world.root, "eli")


def test_a_folder_without_a_soul_gets_one_where_it_stands(world):
    world.write("world/port/npcs/dov/portrait.png", b"")
    assert new_npc(world.root, "dov").paths == ("world/port/npcs/dov/soul.md",)


@pytest.mark.parametrize(
    ("npc", "options"),
    [
        (ADA, {}),
        (ADA, {"town": "port"}),
        ("Dov", {}),
        ("../dov", {}),
        ("player", {}),
        ("dov", {"town": ".."}),
        ("dov", {"name": " "}),
    ],
)
def test_a_refused_npc_is_not_written(world, npc, options):
    before = world.files()
    with pytest.raises(LoreError):
        new_npc(world.root, npc, **options)
    assert world.files() == before


@pytest.mark.slow
def test_a_soul_and_its_template_follow_a_projects_own_schema(world):
    schema = json.loads((CHECKOUT / "schemas/soul.schema.json").read_text(encoding="utf-8"))
    schema["properties"]["guild"] = {"enum": ["coopers", "smiths"], "description": "Who trained them."}
    schema["required"].append("guild")
    world.write("own.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nsoul = "own.json"\n')
    [path] = new_npc(world.root, "dov").paths
    assert path not in [finding.path for finding in world.check()]
    assert "# guild - Who trained them. Coopers or smiths\nguild: coopers\n" in template(world.root, "soul")


@pytest.mark.parametrize("kind", ["memory", "soul", "town", "ledger", "anchor"])
def test_a_template_shows_a_field_that_the_project_added(world, kind):
    schema = json.loads((CHECKOUT / f"schemas/{kind}.schema.json").read_text(encoding="utf-8"))
    holder = schema["properties"]["core"] if kind == "town" else schema
    holder.setdefault("properties", {})["omen"] = {"type": "string", "description": "What foretold it."}
    assert "omen" not in template(world.root, kind)
    world.write("own.json", json.dumps(schema))
    world.write("lorelint.toml", f'[schemas]\n{kind} = "own.json"\n')
    text = template(world.root, kind)
    assert "omen" in text and "What foretold it" in text


def test_a_wound_adds_its_entry_and_moves_one_number(world):
    text = world.read(SOUL)
    world.write(SOUL, text.replace("\n", "\r\n"))
    world.commit()
    world.run("new", "wound", ADA, "FLOOD", "--trait", "hope", "--drift", "-0.1")
    entry = f'event_ref: "{FLOOD}"\n    trait_affected: hope\n    drift_amount: -0.1\n'
    entry += '    since_date: "0002-03-10"'
    text = text.replace("wounds: []", f"wounds:\n  - {entry}")
    text = text.replace("hope: {seed: 0.5, current: 0.5}", "hope: {seed: 0.5, current: 0.4}")
    assert world.read(SOUL) == text.replace("\n", "\r\n")
    assert rules(world.check()) == rules(world.staged()) == []


@pytest.mark.parametrize(
    ("was", "drift", "now"), [("0.2", "+0,1", "0.3"), ("0.97", "0.05", "1.0"), ("0", "−0.1", "0")]
)
def test_a_trait_moves_in_decimal_and_stays_within_bounds(world, was, drift, now):
    world.edit(SOUL, "hope: {seed: 0.5, current: 0.5}", f"hope: {{seed: 0.5, current: {was}}}")
    new_growth(world.root, ADA, FLOOD, "hope", drift)
    assert f"hope: {{seed: 0.5, current: {now}}}" in world.read(SOUL)
    assert not world.check()


@pytest.mark.parametrize(
    ("part", "trait", "drift", "code", "reason"),
    [
        ("flood", "hope", "0.11", 1, "0.1 at most"),
        ("flood", "hope", "nan", 2, "not a number"),
        ("flood", "hpoe", "0.1", 1, "Did you mean `hope`"),
        ("flood", "trust", "0.1", 1, "already, under `growth`"),
        ("player", "hope", "0.1", 2, "fits several"),
        ("drought", "hope", "0.1", 2, "No memory"),
    ],
)
def test_a_refused_wound_leaves_the_soul_alone(world, part, trait, drift, code, reason):
    world.remember(ADA, "0002-04-01", "player-left")
    with pytest.raises(LoreError, match=reason) as refusal:
        new_wound(world.root, ADA, part, trait, drift)
    assert refusal.value.exit_code == code
    assert world.read(SOUL) == soul(ADA, growth=FLOOD)
