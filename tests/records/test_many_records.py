"""Collections' formats, the records inside their files, and how those agree with one another."""

import json
import random
import tomllib

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from lorelint.actions.fix import fix
from lorelint.documents import toml
from lorelint.documents.values import value_at
from lorelint.model import LoreError
from worlds import ADA, Scratch, rules

ITEMS = {
    "items.json": '{"item": [\n{"key": "egg"},\n{"key": "hen",\n"lays": "%s"}\n]}\n',
    "items.yaml": "item:\n- key: egg\n- key: hen\n  lays: %s\n",
    "items.toml": 'item = [\n{key = "egg"},\n\n{key = "hen", lays = "%s"}]\n',
    "tables.toml": '[[item]]\nkey = "egg"\n[[item]]\nlays = "%s"\nkey = "hen"\n',
    "items.md": "---\nitem:\n- key: egg\n- {key: hen, lays: %s}\n---\n\nOur items.\n",
}
LAYS = 'name = "items"\nrecords = "item[]"\nid = "key"\nreferences = { lays = "items" }'


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path)


def declare(repo, files, more=""):
    repo.write("lorelint.toml", f"[[collections]]\nfiles = {json.dumps(files)}\n{more}\n")


def places(repo):
    return [(found.rule, found.path, found.line) for found in repo.check()]


@pytest.mark.parametrize("path", ITEMS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_record_is_named_at_its_own_line_and_mended_in_place(repo, path, saved):
    declare(repo, path, LAYS)
    repo.write(path, saved(ITEMS[path] % "EGG"))
    [found] = repo.check()
    assert (found.line, found.message) == (4, 'item "hen": there is no item `EGG`')
    assert fix(repo.root).report.findings == ()
    assert repo.read(path).replace('"', "") == saved(ITEMS[path] % "egg").replace('"', "")


def test_a_missing_field_is_at_the_start_of_its_record(repo):
    declare(repo, "items.toml", 'records = "item[]"\nschema = "s.json"')
    repo.write("s.json", '{"required": ["key"]}')
    repo.write("items.toml", '[[item]]\nkey = "egg"\n\n[[item]]\nprice = 2\n')
    assert [(found.line, found.message) for found in repo.check()] == [(4, "item no. 2: `key` is missing")]


def test_records_under_their_keys_go_by_those(repo):
    declare(repo, "items.yaml", 'name = "items"\nrecords = "*"\nreferences = { "needs.~" = "items" }')
    repo.write("items.yaml", "egg: {}\ncake:\n  needs:\n    Egg: 2\n    milk: 1\nbun: 7\n")
    assert [(found.rule, found.line) for found in fix(repo.root).report.findings] == [
        ("dangling-reference", 5),
        ("invalid-field", 6),
    ]
    assert "    egg: 2\n" in repo.read("items.yaml")


@pytest.mark.parametrize(
    ("text", "found"),
    [("itme: []", ["missing-field", "unused-setting"]), ("item: []", []), ("", ["missing-field"])],
)
def test_a_file_without_its_records_is_reported(repo, text, found):
    declare(repo, "items.yaml", 'records = "item[]"')
    repo.write("items.yaml", text)
    assert rules(repo.check()) == found


def test_a_comment_silences_only_its_own_record(repo):
    declare(repo, "items.yaml", LAYS)
    repo.write(
        "items.yaml",
        "item:\n- key: d\n  lays: a  # lorelint: ignore[dangling-reference]\n- lays: b\n  key: c\n",
    )
    assert places(repo) == [("dangling-reference", "items.yaml", 4)]


def test_one_slip_in_a_file_is_not_reported_again_at_what_refers_to_it(repo):
    declare(repo, "*.yaml", LAYS)
    repo.write("a.yaml", "item:\n- key: egg\n  note: [\n")
    repo.write("b.yaml", "item:\n- {key: hen, lays: [egg, note]}\n")
    assert [found.offending for found in repo.check() if found.path == "b.yaml"] == ["note"]


@pytest.mark.slow
def test_a_file_over_a_mebibyte_is_read_and_mended_whole_if_the_settings_allow(repo):
    items = [
        {"key": f"k{number}", "lays": f"K{number}" if number % 5000 == 0 else "k0"}
        for number in range(30_000)
    ]
    text = json.dumps({"item": items}, indent=1)
    repo.write("items.json", text)
    declare(repo, "items.json", LAYS)
    [found] = repo.check()
    assert "`max_size`" in found.hint
    declare(repo, "items.json", f"{LAYS}\nmax_size = 2")
    assert fix(repo.root).report.findings == ()
    assert repo.read("items.json") == text.replace("K", "k")


def test_values_repeat_as_text_and_in_combination(repo):
    declare(repo, "*.yaml", 'id = "n"\nunique = ["aka", ["x", "y"]]')
    repo.write("a.yaml", "n: 2\naka: [p, q, q]\nx: 1\ny: 1\n")
    repo.write("b.yaml", 'n: "2"\naka: null\nx: 1\ny: 2\n')
    repo.write("c.yaml", "n: 02\naka: q\nx: 1\ny: 1\n")
    repo.write("d.yaml", "n: 3\nx: 1\n")
    assert [place[1:] for place in places(repo)] == [("b.yaml", 1), ("c.yaml", 2), ("c.yaml", 3)]


def test_patterns_take_files_in_and_out_and_no_text_file_passes_unseen(repo):
    declare(repo, ["a/**", "b/*.md", "!a/drafts", "!**/skip.md"])
    for path in ("a/one.md", "a/drafts/two.md", "b/skip.md", "b/three.md", "a/note.txt", "a/map.svg"):
        repo.write(path, "Words.\n")
    repo.write("a/save.dat", b"\0\1")
    assert [place[:2] for place in places(repo)] == [
        ("unknown-format", "a/note.txt"),
        ("broken-front-matter", "a/one.md"),
        ("broken-front-matter", "b/three.md"),
    ]


def test_a_format_reads_any_ending(repo):
    declare(repo, "*.item", 'format = "toml"')
    repo.write("egg.item", "key = egg\n")
    assert rules(repo.check()) == ["invalid-toml"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Only words.\n", []),
        ("", []),
        ("---\n\nA rule, then words.\n", []),
        ("+++\nday = 2024-01-31\n+++\nWords.\n", []),
        ("+++\n+++\n", []),
        ("+++\nday = 1\n\nWords.\n", ["broken-front-matter"]),
        ("\n---\ntitle: A\n---\n", ["broken-front-matter"]),
        ("---\ntitle: A\n\nWords.\n", ["broken-front-matter"]),
    ],
)
def test_optional_front_matter_may_be_absent_but_not_broken(repo, text, found):
    declare(repo, "*.md", 'front_matter = "optional"')
    repo.write("a.md", text)
    assert rules(repo.check()) == found


@pytest.mark.parametrize("written", ['"letter.to" = "npc"', 'letter = { to = "npc", from = "npc" }'])
def test_a_field_named_to_is_still_a_field(world, written):
    declare(world, "post/*.yaml", f"references = {{ {written} }}")
    world.write("post/a.yaml", f"letter: {{to: nobody, from: {ADA}}}\n")
    assert [found.field for found in world.check()] == ["letter.to"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('fromat = "yaml"', "Did you mean `format`?"),
        ('format = "yml"', "Did you mean `yaml`?"),
        ('references = { a = "itmes" }', "Did you mean `items`?"),
        ('references = { a = { to = "items", splt = "," } }', "Did you mean `split`?"),
        ('references = { a = { to = "npc", back = "b" } }', "`back` needs"),
        ("max_size = 65", "up to 64"),
        ('grows = ["body"]', "`append_only = true`"),
    ],
)
@pytest.mark.parametrize("file", ["lorelint.toml", "pyproject.toml"])
def test_a_bad_setting_is_refused_at_its_line(repo, setting, said, file):
    heading = "collections" if file == "lorelint.toml" else "tool.lorelint.collections"
    repo.write(
        file, f'[[{heading}]]\nfiles = "*.md"\n\n[[{heading}]]\nname = "items"\n{setting}\nfiles = "*.md"\n'
    )
    with pytest.raises(LoreError) as refusal:
        repo.check()
    assert str(refusal.value).startswith(f"{file}:6: ")
    assert said in str(refusal.value)


TEXT = st.text("a.\"'#[]{}=, \n\\é", max_size=5)
VALUES = st.recursive(
    TEXT | st.integers() | st.booleans() | st.dates() | st.datetimes(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@pytest.mark.slow
@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_each_toml_value_is_found_where_it_is_written(data):
    text = tomlkit.dumps(data)
    loaded, nodes = toml.load(text), toml.toml_nodes(text)
    assert {keys[0] for keys in nodes} == loaded.keys()
    for keys, node in nodes.items():
        value, written = value_at(loaded, keys), text[slice(*node.value)]
        assert node.block or value == toml.load(f"v = {written}")["v"]
        assert not (node.key and isinstance(keys[-1], str)) or tomllib.loads(
            f"{text[slice(*node.key)]} = 0"
        ) == {keys[-1]: 0}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_gate_finds_what_a_change_adds_anywhere_in_a_collection(repo, seed):
    dice, seen = random.Random(seed), set()
    declare(repo, "d/*.yaml", 'name = "d"\nid = "n"\nunique = ["t"]\nreferences.a = { to = "d", back = "b" }')
    repo.write("d/first.yaml", "n: first\n")

    def marks(findings):
        return {(found.path, found.rule, found.offending) for found in findings}

    for _ in range(12):
        repo.commit()
        before, path = marks(repo.check()), f"d/{dice.randrange(5)}.yaml"
        repo.write(path, "".join(f"{name}: v{dice.randrange(4)}\n" for name in "ntab"))
        if dice.random() < 0.2:
            (repo.root / path).unlink()
        added = marks(repo.check()) - before
        assert marks(repo.staged()) == added
        seen |= {rule for where, rule, _ in added if where != path}
    assert seen


def test_mutable_does_nothing_where_history_is_not_guarded(repo):
    declare(repo, "items.yaml", 'mutable = ["price"]')
    repo.write("items.yaml", "price: 1\n")
    [finding] = repo.check()
    assert (finding.rule, finding.severity) == ("unused-setting", "warning")
    assert "`append_only = true`" in finding.hint
