"""SQL over collections and their links."""

import json

import pytest

import lorelint
from lorelint.actions.query import runner
from worlds import Scratch

NOTES = '[[collections]]\nname = "notes"\nfiles = "*.md"\nfront_matter = "optional"\n'
ITEMS = '[[collections]]\nname = "items"\nfiles = "items.json"\nrecords = "[]"\nid = "id"\n'
COUNTING = "with recursive n(x) as (select 1 union all select x + 1 from n) "


@pytest.fixture
def project(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", NOTES + 'references = { needs = "items" }\n' + ITEMS)
    scratch.write("a.md", '---\nneeds: [1, 9]\nnext: "[[b]]"\n---\n[[b]] [[#top]]\n\n[gone](c.md)\n')
    scratch.write("b.md", "B. <!-- secret -->\n")
    scratch.write("items.json", '[{"id": 1, "rare": true}, {"id": 2, "size": {"é": 1}}]')
    return scratch


def rows(project, sql, **options):
    return [tuple(row.values()) for row in lorelint.query(project.root, sql, **options)]


def test_each_record_is_a_row(project):
    assert rows(project, "select id, rare, size from items") == [("1", 1, None), ("2", None, '{"é": 1}')]
    assert rows(project, "select body from notes where id = 'b'") == [("B.",)]
    assert rows(project, "select value from notes, json_each(needs)") == [(1,), (9,)]
    assert rows(project, "select rare from items where id = 1") == [(1,)]


def test_links_has_references_and_links_once_each(project):
    project.write("lorelint.toml", project.read("lorelint.toml") + NOTES.replace("notes", "pages"))
    assert rows(project, "select target, field, line from links") == [
        ("items.json", "needs", 2),
        ("", "needs", 2),
        ("b.md", "next", 3),
        ("b.md", None, 5),
        ("", None, 7),
    ]


def test_only_the_tables_in_use_are_read(project):
    project.write("broken.md", "---\na: [\n---\n")
    skipped = []
    assert rows(project, "select 'notes' as notes from items where rare", on_skip=skipped.append)
    assert skipped == []
    sql = "select count(*) from notes where path not in (select target from links)"
    assert rows(project, sql, on_skip=skipped.append) == [(1,)]
    assert [record.path for record in skipped] == ["broken.md"]
    assert "1 record" in project.run("query", sql).stderr


def test_a_table_is_found_behind_a_column_that_is_not_read_yet(project):
    sql = "select count(*) from items a join items b using (rare) where exists (select next from notes)"
    assert rows(project, sql) == [(1,)]


def test_excluded_files_stay_out(project):
    project.write("lorelint.toml", 'exclude = ["a.md"]\n' + project.read("lorelint.toml"))
    assert rows(project, "select path from notes union select source from links") == [("b.md",)]


def test_no_name_hides_another(project):
    project.write("lorelint.toml", NOTES.replace("notes", "Links"))
    project.write("b.md", "---\npath: north\nTitle: A\ntitle: b\n'x\"y': 99999999999999999999\n---\n")
    table, _ = lorelint.query_tables(project.root)
    assert (table.name, table.renamed) == ("collection_Links", {"path": "field_path", "title": "field_title"})
    sql = """select path, field_path as path, [x"y] from collection_links where field_title = 'b'"""
    assert lorelint.query(project.root, sql) == [{"path": "b.md", "path_2": "north", 'x"y': "9" * 20}]
    assert "`field_path`" in project.run("query").stdout


@pytest.mark.parametrize(
    "sql",
    [
        "delete from notes",
        "update items set rare = 0",
        "create temp table t (x)",
        "attach '{}' as other",
        "vacuum into '{}'",
        "pragma user_version",
        "select * from pragma_database_list",
        "select load_extension('{}')",
        "select 1; select 2",
        "explain select 1",
        "reindex",
        "select nothing_like_it from notes",
        "select '\0'",
        "select '\udc80'",
        "",
    ],
)
def test_only_one_select_is_run(project, sql):
    before = project.files()
    with pytest.raises(lorelint.LoreError) as refusal:
        lorelint.query(project.root, sql.format(project.root / "made.db"))
    assert refusal.value.field == "sql"
    assert project.files() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sql", "words"),
    [
        (COUNTING + "select x from n", "100,000 rows"),
        ("select zeroblob(900000000)", "50 MB"),
        (COUNTING + "select zeroblob(1000000) || x from n order by 1", "of memory"),
    ],
)
def test_too_much_is_stopped(project, sql, words):
    with pytest.raises(lorelint.LoreError, match=words):
        lorelint.query(project.root, sql)


def test_an_endless_query_is_stopped(project, monkeypatch):
    monkeypatch.setattr(runner, "MAX_SECONDS", -4.8)  # With the grace, a fifth of a second.
    with pytest.raises(lorelint.LoreError, match="stopped after"):
        lorelint.query(project.root, COUNTING + "select count(*) from n")


def test_any_value_is_safe_to_print(project):
    sql = "select char(27) || '[2J' || char(10) || 'x' as [\x1b], x'ff' as bytes, 1e999 as huge"
    text = project.run("query", sql).stdout
    assert "\x1b" not in text and r"\x1b[2J x" in text
    answer = json.loads(project.run("query", sql, "--format", "json").stdout)
    assert answer == {"version": 1, "rows": [{"\x1b": "\x1b[2J\nx", "bytes": "ff", "huge": "inf"}]}


def test_the_listing_quotes_names_that_are_keywords(project):
    project.write("lorelint.toml", NOTES.replace("notes", "order"))
    project.write("b.md", "---\ngroup: 1\ncurrent_date: 2\ndate: 3\n---\nB.\n")
    assert "[group], [current_date], date" in project.run("query").stdout
    table, _ = lorelint.query_tables(project.root)
    assert rows(project, table.examples[0]) == [("a.md",)]
