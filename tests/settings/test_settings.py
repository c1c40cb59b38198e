"""Settings, where they are found, and comments that silence rules."""

import re
import tomllib

import pytest

import lorelint
from lorelint.engine.project import Project
from lorelint.model import LoreError
from lorelint.packs.agents.settings import AgentSettings
from lorelint.packs.world.settings import Fade, WorldSettings
from lorelint.rules.registry import RULES
from lorelint.settings import Settings
from lorelint.settings.parse import parse
from worlds import ADA, BRAM, CHECKOUT, MEMORY, NPCS, SOUL, memory, rules

PAGE = (CHECKOUT / "docs/settings.md").read_text(encoding="utf-8")
TERSE = "It rained."


def test_the_page_gives_every_default():
    rows = re.findall(r"^\| `([\w.]+)` \| `(.+?)` \|", PAGE.partition("## Rules")[0], re.MULTILINE)
    assert parse(tomllib.loads("\n".join(map(" = ".join, rows))), "", RULES) == Settings()
    tables = {"file", "text", "references", "fade", "rules", "schemas", "aliases", "defaults", "collections"}
    tables |= {"house_rules", "names_calendar", "rumor_wordings", "allows_world", "pack_settings"}
    names = vars(Settings()) | vars(WorldSettings()) | vars(AgentSettings())
    names = names.keys() - tables | {f"fade_{name}" for name in Fade._fields}
    assert {name.replace(".", "_") for name, _ in rows} == names


@pytest.mark.parametrize("example", re.findall(r"^```toml.*?\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
def test_each_example_on_the_page_is_accepted(example):
    assert parse(tomllib.loads(example), "", RULES) != Settings()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('wolrd = "a"', "Did you mean `world`?"),
        ("[fade]\nbelwo = 0.1", "Did you mean `below`?"),
        ('[rules]\nbody-lenght = "off"', "Did you mean `body-length`?"),
        ('[rules]\nbody-length = "warn"', "Did you mean `warning`?"),
        ('[rules]\nsubjects = ["a"]', "Move it above the first heading"),
        ('[schemas]\nmemroy = "a"', "Did you mean `memory`?"),
        ('calendar = "gregorain"', "Did you mean `gregorian`?"),
        ("calendar = []", "month lengths"),
        ("calendar = [30, 0]", "`calendar[1]` must be a month length"),
        ("[fade]\nbelow = 2", "from 0 to 1"),
        ("[fade]\nbelow = true", "from 0 to 1"),
        ("[rumor]\nfactor = nan", "from 0 to 1"),
        ("[fade]\nsteps = 1.5", "whole number"),
        ('[fade]\nbump = "0.1"', "is the text `0.1`. Write a number from 0 to 1, with no quotes"),
        ('[fade]\nsteps = "6"', "no quotes"),
        ('calendar = [30, "31"]', "no quotes"),
        ('[defaults]\nweight = "0.5"', "without quotation marks"),
        ('[[collections]]\nfiles = "*.md"\nappend_only = "true"', "no quotes"),
        ('exclude = "a"', "a list"),
        ('exclude = ["a", "[z-a]"]', "`[z-a]` in `exclude`"),
        ("exclude = ['drafts\\']", "`/` between folders"),
        ('world = "../other"', "inside the project"),
        ('ledgers = ["/logs/*.jsonl"]', "inside the project"),
        ('branch = "--all"', "name of a branch"),
        ("world = “a”", "straight double quotes"),
        ('[tool.lorelint]\nworld = "a"', "only for pyproject.toml"),
        ('[aliases]\ntpye = { a = "rumor" }', "Did you mean `type`?"),
        ('[aliases]\ntype = { a = "rumour" }', "Did you mean `rumor`?"),
        ("[defaults]\nweight = 2", "from 0 to 1"),
        ("[defaults]\ndate = 0003-04-12", "needs double quotes"),
        ('[collections]\nfiles = "*.md"', "double square brackets"),
        ("[[collections]]\nappend_only = true", "needs `files`"),
        ('[[collections]]\nfiles = "quests"', "End it with `*.md`"),
        ('[[collections]]\nfiles = "*.{md,json}"', "one pattern"),
        ('[[collections]]\nfiles = "*.md"\nreferences = { a = "npcs" }', "a path with `{}`"),
        ('world = "a"'.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_setting_stops_the_check_and_says_why(world, text, words):
    world.write("lorelint.toml", text)
    with pytest.raises(LoreError, match=f"^lorelint.toml.*{re.escape(words)}"):
        world.check()


def test_lorelint_toml_comes_before_pyproject(world):
    world.write(MEMORY, memory("I left."))
    world.write("pyproject.toml", '[tool.lorelint.rules]\nbody-length = "error"\n')
    assert [finding.severity for finding in world.check()] == ["error"]
    world.write("lorelint.toml", "\ufeff# Nothing yet.\r\n")
    assert [finding.severity for finding in world.check()] == ["warning"]


def test_a_pyproject_matters_only_if_it_names_lorelint(world):
    world.write("pyproject.toml", "[[[")
    assert world.check() == ()
    world.write("pyproject.toml", "tool.lorelint = 3")
    with pytest.raises(LoreError, match=r"`tool\.lorelint` must be a table"):
        world.check()


@pytest.mark.parametrize(
    ("mark", "text"), [("lorelint.toml", ""), (".git/HEAD", ""), ("pyproject.toml", "[tool.lorelint]")]
)
def test_the_root_is_the_nearest_marked_folder(world, mark, text):
    world.write("../lorelint.toml", "")
    world.write("world/pyproject.toml", "[project]")
    world.write(mark, text)
    assert Project(world.root / NPCS).root == world.root.resolve()


def test_the_world_may_lie_elsewhere(world):
    world.write(MEMORY, memory(weight="2"))
    world.write("lorelint.toml", 'world = "game/lore/"')
    project = Project(world.root)
    assert "`game/lore`, and there is no such folder" in project.config.unmatched(project.disk())[0]
    (world.root / "game").mkdir()
    (world.root / "world").rename(world.root / "game/lore")
    assert [finding.path for finding in world.check()] == [MEMORY.replace("world", "game/lore")]


def test_an_excluded_file_is_not_judged_but_still_exists(world):
    world.write(MEMORY, "Broken.")
    kept = world.remember(BRAM, "0002-01-01", "kept", weight="2")
    world.write("lorelint.toml", 'exclude = ["**/memories/*", "!*_kept.md"]')
    report = lorelint.check(world.root)
    assert (report.files, [finding.path for finding in report.findings]) == (4, [kept])


@pytest.mark.parametrize(
    ("setting", "text", "without", "with_it"),
    [
        ('subjects = ["weather"]', memory(subject="weather"), ["unknown-npc"], []),
        ('subjects = ["weather"]', memory(), [], ["unknown-npc"]),
        ('language = "de"', memory("Es regnete. Ich blieb."), ["impersonal-body"], []),
        ('calendar = "gregorian"', memory(recalled="0002-02-30"), [], ["invalid-date"]),
        ('calendar = "gregorian"', memory(recalled="0004-02-29"), [], []),
        (f"calendar = {[31] * 13}", memory(recalled="0002-13-31"), ["invalid-date"], []),
        ("fade = { below = 0.7, steps = 1 }", memory(), [], ["fade-due"]),
        (
            "fade.never_above = 0.5",
            memory(faded="true", fade_date="0002-04-01"),
            [],
            ["defining-memory-faded"],
        ),
        ('rules.unusual-weight = "warning"', memory(weight="1"), [], ["unusual-weight"]),
        ('rules.invalid-field = "off"', memory(weight="2"), ["invalid-field"], []),
        ('aliases.type.dream = "rumor"', memory(type="dream"), ["invalid-field"], ["invalid-field"]),
    ],
)
def test_a_setting_has_its_effect(world, setting, text, without, with_it):
    world.write(MEMORY, text)
    assert rules(world.check()) == without
    world.write("lorelint.toml", setting)
    assert rules(world.check()) == with_it


def test_ledgers_are_where_the_settings_say(world):
    usual, own = world.write("g/memory/ledger/a.jsonl", "?"), world.write("logs/2026/a.jsonl", "?")
    assert [finding.path for finding in world.check()] == [usual]
    world.write("lorelint.toml", 'ledgers = ["logs/**/*.jsonl"]')
    assert [finding.path for finding in world.check()] == [own]


@pytest.mark.parametrize(
    ("value", "left"),
    [
        ("1\n# lorelint: ignore[body-length, impersonal-body] He is terse.", []),
        ("1  #lorelint:ignore[body-length]", ["impersonal-body"]),
        ("1 # lorelint: ignore[body-length]\n# lorelint: ignore[impersonal-body]", []),
        ("| # lorelint: ignore[body-length]\n  text", ["impersonal-body"]),
        ('"a # lorelint: ignore[body-length]"', ["body-length", "impersonal-body"]),
        ("|\n  # lorelint: ignore[body-length]", ["body-length", "impersonal-body"]),
        ("1 # lorelint: ignore[body]", ["body-length", "impersonal-body"]),
        ("1 # lorelint: ignore", ["body-length", "impersonal-body"]),
    ],
)
def test_only_a_real_comment_silences_and_only_what_it_names(world, value, left):
    world.write(MEMORY, memory(TERSE, **{"x-note": value}))
    assert rules(world.check()) == left


def test_a_comment_reaches_no_further_than_its_files_yaml(world):
    comment = "# lorelint: ignore[body-length, unexplained-drift]"
    world.write(MEMORY, memory(f"I left.\n\n{comment}"))
    world.edit(SOUL, "hope: {seed: 0.5", "hope: {seed: 0.4")
    world.edit(SOUL, "## Lived", f"{comment}\n## Lived")
    world.remember(ADA, "0002-01-01", "other", "I stayed.", weight=f"0.6 {comment}")
    assert [(f.path, f.rule) for f in world.check()] == [(MEMORY, "body-length"), (SOUL, "unexplained-drift")]
    world.edit(SOUL, "```core\n", f"```core\n{comment}\n")
    assert rules(world.check()) == ["body-length"]
