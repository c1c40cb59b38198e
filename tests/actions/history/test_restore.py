"""`restore` on real repositories."""

import json

import pytest

import lorelint
from gates import LEDGER, SETTINGS, apply, errors, lesson, session
from worlds import BODY, BRAM, FLOOD, MEMORY, SOUL, Scratch, memory


def restored(scratch, path, *versions):
    """Commits each version, and restores what the second lost. The result is final, and can be committed."""
    commits = [(scratch.write(path, text), scratch.commit())[1] for text in versions]
    assert not lorelint.audit(scratch.root, commits[1]).passed()
    outcome = lorelint.restore(scratch.root, commits[1])
    assert outcome.paths == (path,) and [event.kind for event in outcome.events] in (
        ["reinserted"],
        ["restored"],
    )
    assert lorelint.restore(scratch.root, commits[1]) == lorelint.Outcome()
    assert errors(scratch.staged()) == []
    scratch.commit()
    assert lorelint.audit(scratch.root).passed()
    return scratch.read(path)


def collection(folder, path, *keys):
    scratch = Scratch(folder)
    scratch.write(SETTINGS, "\n".join(("[[collections]]", f'files = "{path}"', "append_only = true", *keys)))
    return scratch


def lessons(numbers):
    return "".join(lesson(int(number)) for number in numbers)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        (("123", "13", "134"), "1234"),
        (("12", "", "3"), "123"),
        (("12", "13"), "123"),
        (("123", "3", "43"), "1243"),
    ],
)
def test_lines_come_back_in_their_old_order(world, versions, expected):
    assert restored(world, LEDGER, *map(lessons, versions)) == lessons(expected)


@pytest.mark.slow
def test_line_ends_and_a_byte_order_mark_are_todays(world):
    today = "\ufeff" + lessons("23").replace("\n", "\r\n").rstrip()
    assert (
        restored(world, LEDGER, lessons("12"), lessons("2"), today)
        == "\ufeff" + lessons("123").replace("\n", "\r\n").rstrip()
    )


@pytest.mark.slow
@pytest.mark.parametrize("way", [1, -1])
def test_a_log_that_was_emptied_again_and_again(world, way):
    commits = [(world.write(LEDGER, lessons(each)), world.commit())[1] for each in ("12", "34", "56", "7")]
    for commit in commits[1:][::way]:
        lorelint.restore(world.root, commit)
    assert world.read(LEDGER) == lessons("1234567")


@pytest.mark.slow
def test_equal_lines_come_back_as_often_as_they_were_there(tmp_path):
    ping = '{"event": "ping"}\n'
    assert restored(collection(tmp_path, "log.jsonl"), "log.jsonl", ping * 3, "", ping) == ping * 3


def test_an_entry_that_was_edited_under_its_id_is_printed(world):
    world.write(LEDGER, session(1))
    world.commit()
    world.edit(LEDGER, "Plan first", "Act first")
    commit, before = world.commit(), world.files()
    assert "Plan first" in world.run("restore", commit, code=1).stderr and world.files() == before


def test_old_text_gives_no_order_to_a_ci_runner(world):
    world.edit(SOUL, "warm", '"::error::Forged"')
    world.commit()
    world.edit(SOUL, "::error::Forged", "cold")
    assert "    \\x3a:error::Forged\n" in world.run("restore", world.commit(), code=1).stderr


def test_a_wound_comes_back_and_follows_its_memory(world):
    text = world.read(SOUL)
    world.commit()
    world.write(SOUL, text[: text.index("growth:")] + "growth: []\n" + text[text.index("current_state") :])
    commit = world.commit()
    lorelint.rename(world.root, MEMORY, "sandbags")
    world.commit()
    assert lorelint.restore(world.root, commit).paths == (SOUL,)
    assert FLOOD not in world.read(SOUL) and "_sandbags.md" in world.read(SOUL)
    world.commit()
    assert lorelint.audit(world.root).passed()


@pytest.mark.parametrize("path", [MEMORY, SOUL])
def test_a_file_that_was_emptied_is_filled_again(world, path):
    world.commit()
    before = world.files()
    world.write(path, "")
    commit = world.commit()
    assert "To bring it back" in world.run("audit", code=1).stdout
    assert lorelint.restore(world.root, commit).paths == (path,)
    assert world.files() == before and errors(world.staged()) == []


def test_memories_bring_back_the_placeholder_soul_that_went_with_them(world):
    [path] = lorelint.new_npc(world.root, "dot", name="Dot").paths
    paths = (world.remember("dot", "0001-01-01", "snow"), path)
    world.commit()
    apply(world, dict.fromkeys(paths))
    assert sorted(lorelint.restore(world.root, world.commit()).paths) == sorted(paths)
    assert errors(world.staged()) == []


def test_a_changed_core_is_shown_and_audit_promises_no_more(world):
    world.commit()
    world.edit(SOUL, "warm", "cold")
    commit, before = world.commit(), world.files()
    assert "To see the old text" in world.run("audit", code=1).stdout
    assert "    warm\n" in world.run("restore", commit, code=1).stderr and world.files() == before


@pytest.mark.slow
def test_paths_a_patch_and_amendments(world):
    kept, meant, other = (world.remember(BRAM, "0002-04-01", slug) for slug in ("a", "b", "c"))
    world.commit()
    whole = world.files()
    apply(world, dict.fromkeys((kept, meant, other)))
    lorelint.amend(world.root, [meant], "It names a real person.")
    commit, before = world.commit(), world.files()
    assert kept in world.run("restore", commit, "--diff", code=1).stdout and world.files() == before
    assert lorelint.restore(world.root, commit, [kept]).paths == (kept,)
    done = world.run("restore", commit)
    assert done.stdout.split() == [other] and meant in done.stderr
    assert lorelint.restore(world.root, commit, [meant]).paths == (meant,)
    assert whole.items() <= world.files().items()
    assert "no file or folder" in world.run("restore", commit, "nowhere", code=2).stderr


def test_an_overwritten_memory_takes_no_name_that_another_lost_one_had(world):
    second = world.write(MEMORY.replace(".md", "-2.md"), memory("I dug a ditch."))
    world.commit()
    apply(world, {MEMORY: memory("I lost a hen."), second: None})
    lorelint.restore(world.root, world.commit())
    assert "ditch" in world.read(second) and BODY in world.read(MEMORY.replace(".md", "-3.md"))


LAYOUTS = {
    "json": lambda ids: json.dumps({"items": [{"id": each, "n": [1]} for each in ids]}, indent=2) + "\n",
    "min.json": lambda ids: json.dumps({"items": [{"id": each} for each in ids]}),
    "yaml": lambda ids: (
        "items:" + ("".join(f"\n  - id: {each}\n    n: 1  # why" for each in ids) or " []") + "\n"
    ),
    "flow.yaml": lambda ids: f"items: [{', '.join(f'{{id: {each}}}' for each in ids)}]\n",
    "toml": lambda ids: "".join(f'[[items]]\nid = "{each}"\n[items.cost]\ngold = 1\n' for each in ids),
}


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["", 'id = "id"'])
@pytest.mark.parametrize("ending", LAYOUTS)
@pytest.mark.parametrize("versions", [("abcd", "b", "be"), ("abcde", "")])
def test_records_come_back_as_they_were_written(tmp_path, ending, keys, versions):
    scratch = collection(tmp_path, path := f"items.{ending}", 'records = "items[]"', keys)
    assert restored(scratch, path, *map(LAYOUTS[ending], versions)) == LAYOUTS[ending]("abcde")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.yaml", "egg:\n  n: 1\nham:\n  n: 2\n", "ham:\n  n: 2\n"),
        ("a.json", '{"egg": {"n": 1}, "ham": {"n": 2}}', '{"egg": {"n": 1}}'),
        ("a.toml", "[egg]\nn = 1\n[ham]\nn = 2\n", "[egg]\nn = 1\n"),
    ],
)
def test_records_under_their_keys(tmp_path, path, old, new):
    assert restored(collection(tmp_path, path, 'records = "*"'), path, old, new) == old


def test_a_file_of_records_that_was_emptied_and_then_removed(tmp_path):
    scratch = collection(tmp_path, "a.json", 'records = "[]"')
    versions = '[{"n": 1}]', "[]", None
    commits = [(apply(scratch, {"a.json": text}), scratch.commit())[1] for text in versions]
    lorelint.restore(scratch.root, commits[1])
    assert scratch.read("a.json") == versions[0]


@pytest.mark.slow
def test_a_faulty_record_comes_back_and_can_be_committed(tmp_path):
    scratch = collection(tmp_path, "a.json", 'records = "[]"', 'id = "id"', 'schema = "item.json"')
    scratch.write("item.json", '{"properties": {"n": {"type": "number"}}}')
    old = '[{"id": "a", "n": "x"}, {"id": "b"}]'
    assert restored(scratch, "a.json", old, '[{"id": "b"}]') == old
    scratch.write("a.json", old.replace("]", ', {"id": "c", "n": "x"}]'))
    assert len(errors(scratch.staged())) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "layout"),
    [("a.md", "---\nseen: [{}]\n---\n\nText.\n"), ("a.jsonl", '{{"id": 1, "seen": [{}]}}\n')],
)
def test_items_of_a_list_that_grows(tmp_path, path, layout):
    versions = (layout.format(each) for each in ("1, 2, 3", "1, 3", "1, 3, 4"))
    assert restored(collection(tmp_path, path, 'grows = ["seen"]'), path, *versions) == layout.format(
        "1, 2, 3, 4"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "versions", [("123", "13", "134"), ("123", "23", "234"), ("123", "12", "124"), ("1234", "")]
)
def test_passages_of_a_journal(tmp_path, versions):
    def journal(days):
        return "---\ntitle: Log\n---\n" + "".join(
            f"\n## Day {day}\n\nWe sailed {day} leagues.\n" for day in days
        )

    text = restored(collection(tmp_path, "log.md", 'grows = ["body"]'), "log.md", *map(journal, versions))
    assert text == journal("1234")


JOURNAL = 'grows = ["body"]', 'front_matter = "optional"'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        # Words cut from a line, and from a paragraph that was wrapped anew.
        (("We met Ann and Bob.\n", "We met Ann.\n", "We met Ann.\nRain.\n"), "We met Ann and Bob.\nRain.\n"),
        (("One two. Three\nfour. Five six.\n", "One two. Five\nsix.\n"), "One two. Three\nfour. Five six.\n"),
        # What the commit wrote stays, and a line that only grew is not doubled.
        (("Give 0.5 drops.\n", "Give 5 drops.\n"), "Give 0.5 drops.\nGive 5 drops.\n"),
        (("Hens.\nWe met Ann.\n", "We met Ann today.\n"), "Hens.\nWe met Ann today.\n"),
        (("A\n\nOld text.\n\nZ\n", "A\n\nNew words.\n\nZ\n"), "A\n\nOld text.\n\nNew words.\n\nZ\n"),
        (
            ("Old:\n```py\nx\nrun\n```\n", "New:\n```sh\ny\nrun\n```\n"),
            "Old:\n```py\nx\nrun\n```\nNew:\n```sh\ny\nrun\n```\n",
        ),
        # A part was put back by hand.
        (("A\n## Monday\nHens.\nZ\n", "A\nZ\n", "A\n## Monday\nZ\n"), "A\n## Monday\nHens.\nZ\n"),
        (("A\r\nB\nC\r\n", "A\r\nC\r\n"), "A\r\nB\nC\r\n"),
    ],
)
def test_a_journal_gets_back_just_what_was_removed(tmp_path, versions, expected):
    assert restored(collection(tmp_path, "a.md", *JOURNAL), "a.md", *versions) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "setting", "old", "cut"),
    [
        ("a.md", JOURNAL[0], "---\nis: a: b\n---\nOne.\n\nTwo.\n\nThree.\n", "Two.\n\n"),
        ("a.md", JOURNAL[0], "One.\n\nTwo.\n\nThree.\n", "Two.\n\n"),
        ("a.toml", 'grows = ["x"]', "x = [\n  1,\n  2, # why\n  3,\n]\n", "  2, # why\n"),
        ("a.json", 'records = "[]"', '[{"n":1},{"n":2},{"n":3}]', '{"n":2},'),
    ],
)
def test_a_broken_or_oddly_laid_out_file_comes_back_as_it_was(tmp_path, path, setting, old, cut):
    assert restored(collection(tmp_path, path, setting), path, old, old.replace(cut, "")) == old


def commits_of(scratch, path, *versions):
    return [(scratch.write(path, text), scratch.commit())[1] for text in versions]


def test_a_passage_that_was_only_moved_is_not_doubled(tmp_path):
    scratch = collection(tmp_path, "a.md", *JOURNAL)
    commits = commits_of(scratch, "a.md", "Hens.\nGoats.\nRain.\n", "Goats.\nRain.\nHens.\n")
    assert lorelint.restore(scratch.root, commits[1]) == lorelint.Outcome()


def test_a_passage_that_was_commented_out_is_still_lost(tmp_path):
    scratch = collection(tmp_path, "a.md", *JOURNAL)
    commits = commits_of(scratch, "a.md", "Hens.\n\nGoats.\n", "Hens.\n\n<!--\nGoats.\n-->\n")
    assert [event.kind for event in lorelint.restore(scratch.root, commits[1]).events] == ["not-restored"]
    assert not lorelint.audit(scratch.root).passed()


@pytest.mark.parametrize(
    ("path", "setting", "layout"),
    [
        ("a.jsonl", "", lambda names: "".join(f'{{"is": "{name}"}}\n' for name in names)),
        ("a.json", 'records = "[]"', lambda names: json.dumps([{"is": name} for name in names])),
        ("a.json", 'grows = ["seen"]', lambda names: json.dumps({"seen": list(names)})),
    ],
)
def test_of_equal_items_only_the_commits_own_comes_back(tmp_path, path, setting, layout):
    scratch = collection(tmp_path, path, setting)
    commits = commits_of(scratch, path, *map(layout, ("papbpc", "apbpc", "apbc")))
    for _ in range(2):
        lorelint.restore(scratch.root, commits[1])
        assert scratch.read(path) == layout("papbc")


def test_a_record_whose_id_was_reused_is_printed_whole(tmp_path):
    scratch = collection(tmp_path, "a.jsonl", 'id = "id"')
    lost = '{"id": 2, "is": "hen"}'
    versions = f'{{"id": 1}}\n{lost}\n', '{"id": 1}\n', '{"id": 1}\n{"id": 2, "is": "goat"}\n'
    [event] = lorelint.restore(scratch.root, commits_of(scratch, "a.jsonl", *versions)[1]).events
    assert (event.kind, event.before) == ("not-restored", lost)


@pytest.mark.slow
@pytest.mark.parametrize("is_on_main", [True, False])
@pytest.mark.parametrize(
    ("path", "settings", "form"), [("a.jsonl", (), '{{"at": "{}"}}\n'), ("a.md", JOURNAL, "We were at {}.\n")]
)
def test_what_a_merge_dropped_comes_back(tmp_path, path, settings, form, is_on_main):
    scratch = collection(tmp_path, path, *settings)
    [start] = commits_of(scratch, path, form.format("home"))
    for branch in ("laptop", "desk"):
        scratch.git("switch", "-qC", branch, start)
        commits_of(scratch, path, form.format("home") + form.format(branch))
    scratch.git("merge", "-s", "ours", "laptop")
    scratch.git("switch", "-q", "main")
    scratch.git("merge", "--ff-only" if is_on_main else "--no-ff", "desk")
    [flagged] = lorelint.audit(scratch.root).commits
    for _ in range(2):
        lorelint.restore(scratch.root, flagged.commit)
        assert scratch.read(path) == "".join(map(form.format, ("home", "laptop", "desk")))
    assert errors(scratch.staged()) == []
    scratch.commit()
    assert lorelint.audit(scratch.root).passed()
