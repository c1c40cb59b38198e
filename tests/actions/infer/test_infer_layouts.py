"""Layouts that public repositories have, and what `infer` and `check` then find in each."""

import json
import random

import pytest

import lorelint
from repositories import note
from worlds import Scratch

NAMES = ("ash", "birch", "cedar", "elm")


@pytest.fixture
def found(tmp_path):
    """Gives each finding's path and message, and keeps the settings and notes."""

    def run(files):
        repo = Scratch(tmp_path)
        for path, content in files.items():
            repo.write(path, content)
        inferred = lorelint.infer(repo.root, write=True)
        run.settings, run.notes = inferred.settings, "\n".join(inferred.notes)
        assert not lorelint.infer(repo.root, write=True).written
        return [(each.path, each.rule) for each in repo.check()]

    return run


def test_proposals_in_folders_of_their_own_share_their_numbers_and_have_their_readmes_checked(found):
    files = {f"keps/approvals/{n}.yaml": f"approver: a{n}" for n in range(4)}
    for n in range(12):
        folder = f"keps/sig-{n // 4}/{n}-change"
        files[f"{folder}/kep.yaml"] = f"title: T{n}\nkep-number: {n % 11}"
        files[f"{folder}/README.md"] = "## Why\n\n[Why](#why)" + " ![](gone.png)" * (n == 1)
    assert found(files) == [
        ("keps/sig-0/1-change/README.md", "broken-link"),
        ("keps/sig-2/11-change/kep.yaml", "duplicate-value"),
    ]


def test_readmes_with_fields_are_records(found):
    files = {f"rfd/{n}/README.md": note(id=n % 7, title=f"T{n}") for n in range(8)}
    assert found(files | {"README.md": "Hello."}) == [("rfd/7/README.md", "duplicate-value")]


def test_a_vault_has_its_properties_checked_and_no_folder_taken_for_code(found):
    homes = ("Mill", "Duke", "ash", "Atlantis")
    files = {
        f"2 NPCs/{name}.md": note(knows=f'"[[{home}]]"') for name, home in zip(NAMES, homes, strict=True)
    }
    files |= {".obsidian/app.json": "{}", "Mill.md": "", "Target/Duke.md": "[[No]]", "History.md": "[[No]]"}
    assert found(files) == [
        (path, "broken-link") for path in ("2 NPCs/elm.md", "History.md", "Target/Duke.md")
    ]
    assert 'name = "npcs"' in found.settings


def test_a_sites_routes_pass_and_its_lost_pictures_do_not(found):
    body = "[a](../intro/) [b](docs/ash.md) ![](@site/static/a.png)"
    files = {f"site/docs/{name}.md": body + " ![](gone.png)" * (name == "elm") for name in NAMES}
    files |= {"site/docusaurus.config.js": "", "site/static/a.png": ""}
    assert found(files) == [("site/docs/elm.md", "broken-link")] and "`loose_links`" in found.notes


def test_a_slip_or_two_are_no_reason_to_loosen(found):
    files = {f"notes/{name}.md": "Words." for name in NAMES} | {".obsidian/app.json": "{}"}
    assert found(files | {"log/a.md": "[it](ash.md)"}) == [("log/a.md", "broken-link")]


def test_an_agents_notes_may_call_each_other_by_name(found):
    links = ("use-birch", "use-cedar", "use-elm", "use-oak")
    files = {
        f"memory/user_{name}.md": f"---\nname: use-{name}\n---\n[[{link}]]"
        for name, link in zip(NAMES, links, strict=True)
    }
    assert found(files | {".claude/agents/a.md": "Hush."}) == [("memory/user_elm.md", "broken-link")]
    assert "`lorelint infer .claude`" in found.notes


def test_the_pages_beside_a_skill_are_no_skills(found):
    files = {f"skills/{name}/SKILL.md": note(name=name) for name in NAMES}
    files |= {f"skills/{name}/{name}.md": "[it](gone.md)" * (name == "elm") for name in NAMES}
    assert found(files) == [("skills/elm/elm.md", "broken-link")]
    assert 'files = "skills/**/SKILL.md"' in found.settings and '"!skills/**/SKILL.md"' in found.settings


def test_a_games_tables_as_its_tools_save_them(found):
    actors = [None, *({"id": n, "classId": n, "level": "7" if n == 3 else n} for n in range(1, 13))]
    files = {
        "data/Actors.json": json.dumps(actors),
        "data/Classes.json": json.dumps([None, *({"id": n} for n in range(1, 12))]),
        "data/moves.json": '{"kick": {"power": 1}, "bite": {"power": 2}, "kick": {"power": 3}}',
        "data/options.json": "// Not JSON.\n{}",
    }
    files |= {f"data/lang/{name}.json": '{"hello": "x"}' for name in NAMES}
    assert found(files) == [
        ("data/Actors.json", "invalid-field"),
        ("data/Actors.json", "dangling-reference"),
        ("data/moves.json", "invalid-json"),
    ]
    assert "Left out data/options.json: on line 1, JSON cannot" in found.notes


def test_a_sites_few_dead_links_are_not_taken_for_routes(found):
    files = {f"EIPS/eip-{n}.md": "[a](./eip-1.md) " * 4 for n in range(20)} | {"_config.yml": ""}
    files["EIPS/eip-3.md"] = "[a](./eip-404) [b](./eip-405) [c](old/eip-1.md)"
    assert found(files) == [("EIPS/eip-3.md", "broken-link")] * 3


def test_one_route_that_names_a_page_shows_how_a_small_site_links(found):
    assert found({"_config.yml": "", "docs/a.md": "[b](b.html)", "docs/b.md": "[a](a.md)"}) == []


def test_notes_that_lie_where_a_world_would_are_told_of(found):
    files = {"world/Coast/npcs/villains/Eve.md": "[[Nobody]]", "Home.md": "[[Eve]]"}
    assert [rule for _, rule in found(files)] == ["missing-soul"] and "`world = false`" in found.notes
    assert found({"lorelint.toml": "world = false"}) == [("world/Coast/npcs/villains/Eve.md", "broken-link")]


def test_plain_notes_get_no_pattern_that_matches_nothing(found):
    assert found({"Home.md": "[[Eve]]", "people/Eve.md": "[[Home]]"}) == []


@pytest.mark.parametrize("seed", range(20))
def test_in_any_layout_each_dead_link_is_found_and_nothing_else(found, seed):
    dice, files = random.Random(seed), {"Home.md": "[[Home]] [[Gone]]"}
    for _ in range(5):
        folder = "".join(dice.choices(["a/", "b/", "docs/"], k=dice.randint(0, 2)))
        fields = dice.choice(["", "---\nt: 1\n---\n", "---\nu: x\nv: y\n---\n"])
        usual = dice.choice(["n{}.md", "d{}/index.md", "d{}/README.md"])
        for n in range(dice.randint(1, 5)):
            name = dice.choice([usual] * 6 + ["_index.md", "README.md", "d{}/x.md"]).format(n)
            files[folder + name] = f"{fields}[[Home]] [[Gone]]"
    assert sorted(found(files)) == [(path, "broken-link") for path in sorted(files)]
