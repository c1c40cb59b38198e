"""A collection's values are guarded exactly: in sound files, in mended ones, and in files with no format."""

import pytest

import lorelint
from gates import AMENDMENTS, SETTINGS, amendment, apply, change, errors, in_memory, objections
from lorelint.engine.gating.judging import history_findings
from worlds import Scratch

LIST = 'records = "[]"'
BY_ID = LIST + '\nid = "id"'
ID = 'id = "id"'


def state(keys, files, pattern="d/*"):
    found = {SETTINGS: f'[[collections]]\nfiles = "{pattern}"\nappend_only = true\n{keys}\n'}
    for name, text in files.items():
        if text is not None:
            found[f"d/{name}"] = text
    return found


def judged(keys, name, before, after):
    return history_findings(in_memory(state(keys, {name: before}), state(keys, {name: after})))


JSON_LAYOUTS = [
    ("", "a.json", '{"id": 1, "v": %s}'),
    ("", "a.jsonl", '{"id":1,"v":%s}\n'),
    (ID, "a.jsonl", '{"id": 1, "v": %s}\n'),
    (LIST, "a.json", '[{"id": 1, "v": [%s]}]'),
    (LIST, "a.json", "[%s]"),
    (BY_ID, "a.json", '[{"id": 1, "v": %s}]'),
    ("", "a.toml", "v = %s\n"),
    ("", "a.md", "+++\nv = %s\n+++\nHi\n"),
]
YAML_LAYOUTS = [
    ("", "a.yaml", "v: %s\n"),
    ("", "a.md", "---\nv: %s\n---\nHi\n"),
    (LIST, "a.yaml", "- id: 1\n  v: %s\n"),
    (BY_ID, "a.yaml", "- id: 1\n  v:\n    w: %s\n"),
    (BY_ID, "a.yaml", "- id: %s\n"),
]


@pytest.mark.parametrize(("keys", "name", "layout"), JSON_LAYOUTS + YAML_LAYOUTS[:-1])
@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ('"a  b"', '"a b"', False),
        ('"a\\nb"', '"a b"', False),
        ('"a "', '"a"', False),
        ("12345678901234567890.5", "12345678901234567000.5", False),
        ("0.10000000000000000001", "0.1", False),
        ("-9007199254740993.0", "-9007199254740992.0", False),
        ("1e-400", "0.0", False),
        ("99999999999999991611392", "1e23", False),
        ("1", "true", False),
        ("1.50", "1.5", True),
        ("1e3", "1000", True),
        ("12345678901234567890.5", "12345678901234567890.50", True),
        ('"caf\\u00e9"', '"café"', True),
    ],
)
def test_a_value_is_compared_exactly(keys, name, layout, old, new, passes):
    assert bool(judged(keys, name, layout % old, layout % new)) != passes


@pytest.mark.parametrize(("keys", "name", "layout"), [*YAML_LAYOUTS, (LIST, "a.yaml", "- %s\n")])
@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("01234", "1234", False),
        ("-012", "-12", False),
        ("1234", "01234", False),
        ("01234", '"01234"', True),
        ("bug #12 here", "bug", False),
        ("bug #12", "bug #13", False),
        ("bug", "bug #12", False),
        ("#12", "#13", False),
        ("404 #12", "404", False),
        ("bug # a note", "bug # another", True),
    ],
)
def test_what_yaml_would_drop_is_guarded(keys, name, layout, old, new, passes):
    assert bool(judged(keys, name, layout % old, layout % new)) != passes


@pytest.mark.parametrize(("keys", "name", "layout"), YAML_LAYOUTS[:-1])
def test_a_cut_text_may_be_quoted_or_made_a_comment_but_not_unquoted(keys, name, layout):
    assert not judged(keys, name, layout % "bug #12", layout % '"bug #12"')
    assert judged(keys, name, layout % "bug #12", layout % "bug # 12")
    assert not judged(keys, name, layout % "bug #to do", layout % "bug # to do")
    assert judged(keys, name, layout % '"bug #12"', layout % "bug #12")
    assert judged(keys, name, layout % '"01234"', layout % "01234")


@pytest.mark.parametrize(("keys", "name", "layout"), [("", "a.jsonl", "%s"), (BY_ID, "a.json", "[%s]")])
def test_only_a_top_level_x_field_is_free(keys, name, layout):
    before = layout % '{"id": 1, "x-a": {"b": 1}, "v": {"x-ray": 3}}'
    assert not judged(keys, name, before, layout % '{"id": 1, "v": {"x-ray": 3}}')
    assert judged(keys, name, before, layout % '{"id": 1, "x-a": {"b": 1}, "v": {}}')


SPOILED = [
    ("5", "0.5"),
    ("5", "-5"),
    ("5", '"5"'),
    ("true", "false"),
    ("Ann Lee", "ann Lee"),
    ("Ann Lee", "Ann, Lee"),
    ("Ann Lee", "Ann  Lee"),
    ("Ann Lee", "Ann Lee Jr"),
]


@pytest.mark.parametrize(
    ("keys", "name", "broken", "mended", "arrival"),
    [
        (
            "",
            "a.json",
            '{"n": 5, "t": "Ann Lee", "b": true,}',
            '{"n": 5, "t": "Ann Lee", "b": true@}',
            ', "z": 1',
        ),
        (
            "",
            "a.json",
            "{n: 5, 't': 'Ann Lee', 'b': True}",
            '{"b": true, "n": 5, "t": "Ann Lee"@}',
            ', "z": 1',
        ),
        (
            "",
            "a.jsonl",
            '{"n": 5 "t": "Ann Lee", "b": true}',
            '{"n": 5, "t": "Ann Lee", "b": true@}',
            ', "z": 1',
        ),
        (
            ID,
            "a.jsonl",
            '{"id": 5, "t": "Ann Lee" "b": true}',
            '{"id": 5, "t": "Ann Lee", "b": true@}',
            ', "z": 1',
        ),
        (
            LIST,
            "a.json",
            '[{"n": 5, "t": "Ann Lee, "b": true}',
            '[{"n": 5, "t": "Ann Lee", "b": true@}]',
            ', "z": 1',
        ),
        (
            LIST,
            "a.json",
            '[{"n": 5, "t": "Ann Lee"} {"b": true}]',
            '[{"n": 5, "t": "Ann Lee"@}, {"b": true}]',
            ', "z": 1',
        ),
        ("", "a.yaml", "n: 5\nt: Re: Ann Lee\nb: true\n", "n: 5\nt: 'Re: Ann Lee'\nb: true\n@", "z: 1"),
        ("", "a.yaml", "n: 5\nt: Ann Lee\nb true\n", "n: 5\nt: Ann Lee\nb: true\n@", "z: 1"),
        (LIST, "a.yaml", "- n: 5\n\tt: Ann Lee\n- b: true\n", "- n: 5\n  t: Ann Lee\n- b: true\n@", "  z: 1"),
        (
            "",
            "a.toml",
            "n = 5\nt = Ann Lee\n[g]\nb = true\n",
            "n = 5\nt = 'Ann Lee'\n[g]\nb = true\n@",
            "z = 1",
        ),
        (
            "",
            "a.md",
            "---\nn: 5\nt: 'Ann Lee\n---\ntrue\n",
            "---\nn: 5\nt: 'Ann Lee'\n@---\ntrue\n",
            "z: 1\n",
        ),
        ("", "a.md", "---\nn: 5\nt: Ann Lee\n\ntrue\n", "---\nn: 5\nt: 'Ann Lee'\n@---\n\ntrue\n", "z: 1\n"),
        (
            "",
            "a.md",
            "+++\nn = 5\nt = Ann Lee\n+++\ntrue\n",
            "+++\nn = 5\nt = 'Ann Lee'\n@+++\ntrue\n",
            "z = 1\n",
        ),
        (
            "",
            "a.md",
            "+++\nn = 5\nt = 'Ann Lee'\ntrue\n",
            "+++\nn = 5\nt = 'Ann Lee'\n@+++\ntrue\n",
            "z = 1\n",
        ),
    ],
)
def test_mending_lets_no_value_change_or_arrive(keys, name, broken, mended, arrival):
    honest = mended.replace("@", "")
    assert not judged(keys, name, broken, honest)
    assert judged(keys, name, broken, mended.replace("@", arrival))
    for old, new in SPOILED:
        assert judged(keys, name, broken, honest.replace(old, new)), new


def test_mending_a_file_of_many_may_add_records_and_change_free_fields_but_swap_nothing():
    keys = BY_ID + '\nmutable = ["is"]'
    broken = '[{"id": 1, "n": 5, "is": "a"}, {"id": 2, "n": 7},]'
    assert not judged(keys, "a.json", broken, '[{"id": 1, "n": 5, "is": "b"}, {"id": 3}, {"id": 2, "n": 7}]')
    [found] = judged(keys, "a.json", broken, '[{"id": 1, "n": 7, "is": "a"}, {"id": 2, "n": 5}]')
    assert found.message.endswith('`"n": 5`')


def test_closing_a_header_hides_no_prose():
    assert not judged("", "a.md", "---\nn: 1\nNote: hi\n", "---\nn: 1\n---\nNote: hi\n")
    assert judged("", "a.md", "---\nn: 1\n# Title\nHi\n", "---\nn: 1\n---\nHi\n")
    assert judged("", "a.md", "---\nn: 01\nHi\n", "---\nn: 1\n---\nHi\n")


@pytest.mark.parametrize(
    ("name", "before", "after", "passes"),
    [
        ("a.pdf", b"%PDF\0\1", None, False),
        ("a.PNG", b"\x89\r\n\0", b"\x89\n\0", False),
        ("a.bin", b"\0\xfe", b"\0\xff", False),
        ("a.bin", b"\0a", b"a", False),
        ("a.csv", "a,b\n1,2\n", "a,b 1,2\n", False),
        ("a.py", "if a:\n  b\n", "if a:\nb\n", False),
        ("a.txt", b"caf\xe9", b"caf\xe8", False),
        ("a.txt", "a\nb\n", "a\r\nb\r\n", True),
        ("a.pdf", None, b"%PDF\0", True),
    ],
)
def test_a_file_with_no_format_is_guarded_as_bytes(name, before, after, passes):
    assert bool(judged("", name, before, after)) != passes


def test_a_pattern_takes_an_ending_in_any_case():
    before = state("", {"A.MD": "---\nn: 1\n---\n"}, "d/*.md")
    assert history_findings(in_memory(before, state("", {}, "d/*.md")))


def test_leaving_a_picture_unguarded_loosens_the_gate():
    files = {"a.png": b"\0", "a.md": "---\nn: 1\n---\n"}
    found = history_findings(in_memory(state("", files), state("", files, "d/*.md")))
    assert objections(found) == ["gate-loosened"]


def test_an_amendment_covers_one_replacement_of_a_picture(tmp_path):
    scratch = Scratch(tmp_path)
    assert errors(change(scratch, state("", {"a.png": b"\0a", "a.yaml": "n: 1"}), {"d/a.png": b"\0b"}))
    lorelint.amend(scratch.root, ["d/a.png"], "A better scan")
    assert errors(scratch.staged()) == []
    apply(scratch, {"d/a.png": b"\0c"})
    assert errors(scratch.staged())


POOR = '{"id": 1, "t": "", "l": ["a"]}'
RICH = '{"id": 1, "t": "hi", "l": ["a", "b"], "n": 2}'


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        ({"a.jsonl": f"{POOR}\n{RICH}"}, {"a.jsonl": RICH}, True),
        ({"a.jsonl": f"{RICH}\n{POOR}"}, {"a.jsonl": RICH}, True),
        ({"a.jsonl": POOR, "b.jsonl": RICH}, {"b.jsonl": RICH}, True),
        ({"a.json": POOR, "b.json": RICH}, {"b.json": RICH}, True),
        ({"a.jsonl": f"{POOR}\n{RICH}"}, {"a.jsonl": POOR}, False),
        ({"a.jsonl": f"{POOR}\n{RICH}"}, {"a.jsonl": ""}, False),
        ({"a.json": POOR, "b.json": RICH}, {"a.json": POOR}, False),
        ({"a.jsonl": POOR}, {"a.jsonl": RICH}, False),
        ({"a.jsonl": '{"id": 1, "n": 3}\n' + RICH}, {"a.jsonl": RICH}, False),
        ({"a.md": "---\nid: 1\n---\nMine.\n", "b.json": RICH}, {"b.json": RICH}, False),
    ],
)
def test_the_poorer_of_two_records_with_one_id_may_go(before, after, passes):
    assert bool(history_findings(in_memory(state(ID, before), state(ID, after)))) != passes


@pytest.mark.parametrize("keys", ["", LIST])
@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ('"to": "b"', '"x-was": 1', True),
        ('"to": "b"', '"to": null', True),
        ('"to": ["b", "c"]', '"to": ["c"]', True),
        ('"to": ["b"]', '"x-was": 1', True),
        ('"to": "b"', '"to": "c"', False),
        ('"to": ["b", "c"]', '"to": []', False),
        ('"to": ["b", "c"]', '"x-was": 1', False),
    ],
)
def test_a_reference_to_what_an_amendment_deletes_may_be_removed(keys, old, new, passes):
    def saved(field):
        text = f'{{"n": 1, {field}}}'
        files = {"a.json": f"[{text}]" if keys else text}
        return state(keys + '\nreferences = { to = "t/{}.txt" }', files) | {"t/c.txt": "c"}

    before = saved(old) | {"t/b.txt": "b"}
    assert history_findings(in_memory(before, saved(new)))
    amended = saved(new) | {AMENDMENTS: amendment("t/b.txt")}
    assert bool(history_findings(in_memory(before, amended))) != passes


@pytest.mark.parametrize("keys", ['records = "paid[]"', LIST])
def test_a_file_without_its_list_of_records_holds_nothing_guarded(keys):
    assert not judged(keys, "a.json", '{"balance": 1}', '{"balance": 2}')


@pytest.mark.parametrize(
    ("broken", "mended", "passes"),
    [
        ('{"a": [[1, 2], [3]],}', '{"a": [[1, 2], [3]]}', True),
        ('{"a": [[1, 2], [3]],}', '{"a": [[1], [2, 3]]}', False),
        ('{"a": {"b": 1}, "c": 2,}', '{"a": {"b": 1, "c": 2}}', False),
        ('{"a": 5,}', '{"a": [5]}', False),
        ('{"a": [],}', '{"a": {}}', False),
        ('{"a": {"b": 1, "c": 2}', '{"a": {"b": 1}, "c": 2}', True),
    ],
)
def test_mending_keeps_the_nesting_of_brackets_that_pair_up(broken, mended, passes):
    assert bool(judged("", "a.json", broken, mended)) != passes


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        ("Pay 5 coins.\n", "Pay 5 500 coins.\n", False),
        ("1990. The flood.\n", "1991. The flood.\n", False),
        ("In 1990 too.\n", "In 1990 300 came too.\n", True),
        ("|a|b|\n|-|-|\n|5|007|\n", "| a | b   |\n| - | --- |\n| 5 | 007 |\n\nMore.\n", True),
        ("```\n100\n200\n```\n", "```\n100\n150\n200\n```\n", True),
    ],
)
def test_a_growing_text_keeps_years_and_spaced_numbers(before, after, passes):
    assert bool(judged('front_matter = "optional"\ngrows = ["body"]', "a.md", before, after)) != passes


def test_diff_shows_a_change_of_spacing(tmp_path):
    scratch = Scratch(tmp_path)
    change(scratch, state("", {"a.json": '{"map": "#  #"}'}), {"d/a.json": '{"map": "# #"}'})
    assert "“#··#” → “#·#” (only spacing)" in scratch.run("diff").stdout


@pytest.mark.parametrize(
    ("broken", "mended", "passes"),
    [
        ("a:\n  b: 1\nc: 2\nd: [1\n", "a:\n  b: 1\n  c: 2\nd: [1]\n", False),
        ("a:\n  b: 1\nc: 2\nd: [1\n", "a:\n    b: 1\nc: 2\nd: [1]\n", True),
        ("a:\n  b: 1\nc: 2\n  d: 3\n", "a:\n  b: 1\n  c: 2\n  d: 3\n", True),
        ("a: 1\n b: 2\n", "a: 1\nb: 2\n", True),
    ],
)
def test_mending_yaml_moves_no_sound_field_into_another(broken, mended, passes):
    assert bool(judged("", "a.yaml", broken, mended)) != passes


@pytest.mark.parametrize(("name", "content"), [("map.png", b"\x89PNG\0\xff"), ("map.csv", b"a,b\n")])
@pytest.mark.parametrize("page", ["Text.\n", "![Map](%s)\n"])
def test_a_guarded_file_with_no_format_can_be_renamed(tmp_path, name, content, page):
    scratch = Scratch(tmp_path)
    apply(scratch, state('front_matter = "optional"', {"a.md": page.replace("%s", name)}))
    (scratch.root / "d" / name).write_bytes(content)
    scratch.commit()
    scratch.run("rename", f"d/{name}", "town")
    new_name = name.replace("map", "town")
    assert (scratch.root / "d" / new_name).read_bytes() == content
    assert scratch.read("d/a.md") == page.replace("%s", new_name)
    assert errors(scratch.staged()) == []


def test_a_pattern_may_name_only_files_with_no_format(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", '[[collections]]\nfiles = "deeds/*.pdf"\nappend_only = true\n')
    deed = scratch.write("deeds/mill.pdf", b"%PDF\0")
    scratch.commit()
    assert scratch.check() == ()
    scratch.git("rm", "-q", deed)
    assert [(finding.rule, finding.path) for finding in scratch.staged()] == [("record-rewritten", deed)]
