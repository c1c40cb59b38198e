"""`infer`, as a newcomer runs it."""

import json
import tomllib

import pytest

import lorelint
import repositories
from repositories import note
from worlds import Scratch


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path / "project")


def filled(repo, files):
    for path, content in files.items():
        repo.write(path, content)
    return repo


def inferred(repo, *patterns):
    found = lorelint.infer(repo.root, patterns)
    return {each["name"]: each for each in tomllib.loads(found.settings).get("collections", ())}


def row(repo, field, values):
    """The type, Required and Values cells of a field that has these values."""
    repo.write("things.json", json.dumps([{"id": n, field: value} for n, value in enumerate(values)]))
    [page] = lorelint.infer(repo.root).pages.values()
    [line] = [line for line in page.split("\n") if line.startswith(f"| `{field}` ")]
    return tuple(cell.strip() for cell in line.split("|")[2:5])


def quests(repo, folder="quests"):
    return filled(repo, {f"{folder}/q{n}.md": note(title=f"Quest {n}") for n in range(3)})


@pytest.mark.parametrize(("kind", "faults"), [
    ("vault", [
        ("broken-link", "Campaign Journal/Main/Session 2.md"), ("broken-link", "Home.md"),
        ("invalid-field", "NPCs/Gravy.md"), ("dangling-reference", "NPCs/Wren.md"),
    ]),
    ("proposals", [
        ("dangling-reference", "EIPS/eip-1559.md"), ("invalid-field", "EIPS/eip-55.md"),
        ("duplicate-value", "EIPS/eip-7717.md"), ("name-mismatch", "EIPS/eip-7717.md"),
    ]),
    ("decisions", [("broken-link", "docs/decisions/0001-choice-1.md")]),
    ("site", []),
    ("database", [
        ("invalid-field", "data/items.json"), ("duplicate-value", "data/items.json"),
        ("dangling-reference", "data/monsters.json"), ("dangling-reference", "data/recipes.yaml"),
        ("name-mismatch", "data/shops/dock.json"),
    ]),
    ("agent_notes", [("broken-link", "MEMORY.md"), ("duplicate-value", "logs/2024-05-02.jsonl")]),
])  # fmt: skip
def test_two_commands_find_the_faults_and_nothing_else(repo, kind, faults):
    before = filled(repo, getattr(repositories, kind)()).files()
    assert "--write" in repo.run("infer").stderr and repo.files() == before
    repo.run("infer", "--write")
    written = repo.files()
    assert [(each.rule, each.path) for each in repo.check()] == faults
    repo.run("infer", "--write")
    assert repo.files() == written and before.items() <= written.items()


@pytest.mark.parametrize(("field", "values", "cells"), [
    ("status", ["Draft"] * 30 + ["draft"], ("string", "yes", "`Draft`")),
    ("status", ["Draft"] * 30, ("string", "yes", "")),
    ("status", ["Final", "Draft"] * 30 + ["Living"], ("string", "yes", "`Draft`, `Final`, `Living`")),
    ("time", ["light", "dark"] * 30 + ["night"], ("string", "yes", "`dark`, `light`, `night`")),
    ("kind", ["cat", "dog"] * 5 + ["hen", "fox"], ("string", "yes", "")),
    ("author", ["Ann", "Bo"] * 20, ("string", "yes", "")),
    ("kind", ["a|b", "`c`\n"] * 20, ("string", "yes", "")),
    ("kind", ["cat", "dog", None] * 9, ("string or null", "no", "`cat`, `dog`")),
    ("day", ["2024-01-31"] * 20 + ["2023-02-30"], ("real date", "yes", "")),
    ("day", ["2024-01-31"] * 20 + ["soon"], ("string", "yes", "")),
    ("size", [1, 2.5, "big"], ("number or string", "yes", "")),
    ("size", [1, True, [2]], ("any", "yes", "")),
    ("home", ["https://example.org/a"] * 3, ("url", "yes", "")),
])  # fmt: skip
def test_a_field_is_described_as_it_is_meant(repo, field, values, cells):
    assert row(repo, field, values) == cells


def test_a_misspelt_field_is_left_for_check(repo):
    filled(repo, {f"a/{n}.md": note(**{"staus" if n == 3 else "status": n}) for n in range(9)})
    assert "`staus`" in repo.run("infer", "--write").stderr
    assert [(each.rule, each.path) for each in repo.check()] == [
        ("missing-id", "a/3.md"),
        ("unknown-field", "a/3.md"),
    ]


@pytest.mark.parametrize(("field", "values", "naming"), [
    ("level", [1, 2, 3, 4, 5, 6], None),
    ("item_count", [1, 2, 3, 4, 5, 6], None),
    ("requiredLevel", [1, 2, 3, 4, 5, 6], None),
    ("item_id", [1, 2, 3, 99], "items"),
    ("item_id", [1, 2, 3, -1], {"to": "items", "skip": "-1"}),
    ("colour", ["egg", "apple", "red", "blue"], None),
    ("tags", [["egg"], ["milk"], ["wheat"], ["flour"]], None),
    ("eats", ["egg", "milk", "wheat", "flour", "mlik"], "goods"),
    ("eats", ["egg, milk", "wheat", "https://example.org"], {"to": "goods", "split": ",", "skip": "http*://*"}),
])  # fmt: skip
def test_a_reference_is_no_coincidence(repo, field, values, naming):
    repo.write("items.json", json.dumps([{"id": n} for n in range(1, 20)]))
    repo.write("goods.json", json.dumps([{"key": name} for name in repositories.GOODS]))
    repo.write("pets.json", json.dumps([{"id": n, field: value} for n, value in enumerate(values, 1)]))
    assert inferred(repo)["pets"].get("references", {}).get(field) == naming


def test_lists_with_the_same_fields_and_ids_stay_apart(repo):
    records = json.dumps([{"id": n, "name": f"n{n}", "cost": 1, "weight": 2} for n in range(5)])
    assert list(inferred(filled(repo, {"db/arms.json": records, "db/foods.json": records}))) == [
        "arms",
        "foods",
    ]


def test_a_large_file_gets_room(repo):
    repo.write("items.json", json.dumps([{"id": n, "text": "x" * 4000} for n in range(300)]))
    repo.run("infer", "--write")
    assert "max_size = 3" in repo.read("lorelint.toml") and not repo.check()


@pytest.mark.parametrize(("file", "text"), [
    ("lorelint.toml", '# Ours.\r\n[rules]\r\nbody-length = "off" # Why not.'),
    ("lorelint.toml", '# Ours.\ncollections = [{ files = "other/*.md" }] # Why not.\n'),
    ("pyproject.toml", '# Ours.\n[tool.lorelint]\nbranch = "x" # Why not.\n\n[tool.other]\na = 1\n'),
    ("pyproject.toml", '# Ours.\n[tool]\nlorelint = { branch = "x" } # Why not.\n'),
])  # fmt: skip
def test_the_settings_keep_what_they_have(repo, file, text):
    filled(quests(repo), {file: text, "other/a.md": note(a=1)}).run("infer", "quests", "--write")
    assert "# Ours." in repo.read(file) and "# Why not." in repo.read(file)
    repo.write("quests/new.md", note(titel="New"))
    assert {each.path for each in repo.check()} == {"quests/new.md"}


def test_no_page_is_overwritten(repo):
    quests(repo).write("schemas/quests-schema.md", "Mine.\n")
    repo.run("infer", "--write")
    assert repo.read("schemas/quests-schema.md") == "Mine.\n"
    assert "schemas/quests-2-schema.md" in repo.read("lorelint.toml") and not repo.check()


@pytest.mark.parametrize("folder", ['a "b" [c]', "!x{a,b}*", "new\nline\x1b", "back\\slash", "npc", "🔮"])
def test_a_folder_may_have_any_name(repo, folder):
    quests(repo, folder).run("infer", "--write")
    report = lorelint.check(repo.root)
    assert report.files == 3 and {each.rule for each in report.findings} <= {"unportable-name"}


def test_patterns_count_from_where_it_is_run_and_spare_its_own_files(repo):
    quests(repo).write("quests/template.md", "Copy me.\n")
    repo.commit()
    assert '"!quests/template.md"' in repo.run("infer", "*.md", "--name", "jobs", cwd="quests").stdout
    repo.run("infer", "**/*.md", "--write")
    assert lorelint.check(repo.root).files == 3


@pytest.mark.parametrize(("arguments", "said"), [
    (["qests/*.md"], "matches no"), (["--name", "a/b"], "plain word"), (["--name", "x"], "2 collections"),
    (["../*.md"], "outside"),
])  # fmt: skip
def test_bad_arguments_write_nothing(repo, arguments, said):
    before = quests(quests(repo), "jobs").files()
    assert said in repo.run("infer", "--write", *arguments, code=2).stderr and repo.files() == before


def test_the_world_is_left_alone_and_its_npcs_can_be_named(world):
    npcs = sorted(path.name for path in world.root.glob("world/*/npcs/*"))
    filled(world, {f"quests/q{n}.md": note(giver=npc) for n, npc in enumerate(npcs)})
    [collection] = inferred(world).values()
    assert (collection["files"], collection["references"]) == ("quests/*.md", {"giver": "npc"})


def test_it_says_what_only_grew_and_guesses_no_more(repo):
    quests(quests(repo), "jobs").commit()
    filled(repo, {"quests/q9.md": note(title="More"), "jobs/q0.md": note(title="Other")}).commit()
    repo.git("branch", "-m", "trunk")
    assert "history, `quests` only ever grew" in repo.run("infer", "--write").stderr
    assert "append_only" not in repo.read("lorelint.toml") and 'branch = "trunk"' in repo.read(
        "lorelint.toml"
    )


def test_init_and_check_offer_it_among_other_content(repo):
    assert "lorelint infer" in quests(repo).run("check", code=2).stderr
    assert "lorelint infer" in repo.run("init", "--source", repo.root).stderr
    repo.run("infer", "--write")
    repo.run("init")
    assert not (repo.root / "world").exists() and not repo.check()
    assert "NPC" not in repo.read("lorelint.toml") and "soul" not in repo.read(".gitattributes")


def test_an_empty_text_among_choices_is_no_slip(repo):
    assert row(repo, "kind", ["magic"] * 9 + [""]) == ("string", "yes", "")


def test_a_record_may_be_named_like_a_lock_file(repo):
    filled(repo, {f"spells/{name}.json": '{"level": 1}' for name in ("arcane-lock", "light", "sleep")})
    assert inferred(repo)["spells"]["files"] == "spells/*.json"


def test_an_index_among_records_is_named_and_takes_no_new_record_in(repo):
    filled(quests(repo), {"quests/index.md": "[[q1]]", "Home.md": "[[q2]]", "CLAUDE.md": "Hush."})
    assert inferred(repo)["notes"]["files"] == ["*.md", "quests/index.md", "!CLAUDE.md"]


def test_files_that_others_call_by_name_have_it_as_their_id(repo):
    names = ("File Transfer", "Wikis", "Blogs")
    filled(repo, {f"tags/t{n}.yml": f"name: {name}" for n, name in enumerate(names)})
    filled(repo, {f"tools/{n}.yml": f"tags: [{name}]" for n, name in enumerate((*names, "Wiki"))})
    repo.run("infer", "--write")
    assert [each.message for each in repo.check()] == ["there is no tag `Wiki`"]


def test_a_sites_output_and_settings_are_no_collections(repo):
    records = '[[main]]\nname = "a"\n[[main]]\nname = "b"\n'
    others = dict.fromkeys(("config/_default/menus.toml", "i18n/en.toml", "public/a.toml"), records)
    assert list(inferred(filled(repo, repositories.site() | others))) == ["posts", "notes"]


@pytest.mark.slow
def test_old_faults_stop_neither_the_change_that_adds_the_settings_nor_the_next(repo):
    filled(repo, repositories.database()).commit()
    repo.run("infer", "--write")
    repo.execute("git", "add", ".")
    assert "duplicate-value" in repo.run("check", code=1).stdout
    repo.run("check", "--staged", code=0)
    repo.commit()
    repo.write("data/items.json", repo.read("data/items.json").replace("cider", "perry"))
    repo.execute("git", "add", ".")
    repo.run("check", "--staged", code=0)
