"""`fade`, `advance`, `reactivate` and `show`."""

import errno
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint import advance, describe, fade, new_npc, reactivate, show, turn_schema
from lorelint.model import LoreError, Refused
from worlds import ADA, BRAM, CORA, FLOOD, MEMORY, NPCS, SOUL, Scratch, rules, soul

FADED = {"faded": "true", "fade_date": '"0001-09-01"', "weight": "0.2"}


def changed(world, before):
    return sorted(path for path, content in world.files().items() if before.get(path) != content)


def test_fading_edits_two_values_and_mends_nothing_else(world):
    path = world.remember(BRAM, "0001-01-01", "lost-hat", weight="0.20  # slight")
    world.write(path, "\ufeff" + world.read(path).replace("\n", "\r\n"))
    world.remember(BRAM, "0001-01-02", "shouted", type="Interaction")
    world.commit()
    before, text = world.files(), world.read(path)
    assert fade(world.root).paths == (path,)
    assert world.read(path) == text.replace("false", "true").replace("null", '"0002-05-01"')
    assert changed(world, before) == [path]
    assert fade(world.root).paths == ()
    assert not world.staged()


def test_only_the_named_npcs_fade_and_a_date_changes_no_soul(world):
    path, _ = (world.remember(npc, "0002-04-01", "lost-hat", weight="0.1") for npc in (BRAM, CORA))
    before = world.files()
    assert fade(world.root, [BRAM]).paths == ()
    fade(world.root, [BRAM], date="0002-10-01")
    assert changed(world, before) == [path]
    assert 'fade_date: "0002-10-01"' in world.read(path)


def test_fade_works_with_the_warning_off_but_spares_a_silenced_or_excluded_file(world):
    world.write("lorelint.toml", 'exclude = ["*kept-out*"]\n[rules]\nfade-due = "off"\n')
    path = world.remember(BRAM, "0001-01-01", "lost-hat", weight="0.1")
    world.remember(BRAM, "0001-01-02", "pinned", weight="0.1  # lorelint: ignore[fade-due] a plot point")
    world.remember(BRAM, "0001-01-03", "kept-out", weight="0.1")
    assert [each.fate.state for each in show(world.root, BRAM).memories] == [
        "due-to-fade",
        "kept",
        "kept",
    ]
    assert fade(world.root).paths == (path,)


def test_time_passes_for_the_living_and_says_who_was_left_out(world):
    world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, alive="false"))
    world.write(f"{NPCS}/{CORA}/soul.md", soul(CORA, last_simulated="soon"))
    world.remember(BRAM, "0001-01-01", "lost-hat", weight="0.1")
    outcome = advance(world.root, steps=9)
    assert outcome.paths == (SOUL,)
    assert world.read(SOUL) == soul(ADA, growth=FLOOD, last_simulated='"0003-02-01"')
    assert "Cora Reed is left out" in describe(outcome)[0]


def test_time_never_runs_back(world):
    ahead = world.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, last_simulated='"0009-01-01"'))
    with pytest.raises(Refused, match="only runs forward"):
        advance(world.root, to="0002-04-30")
    assert ahead not in advance(world.root, to="0003-02-30").paths
    assert advance(world.root, to="0003-02-30").paths == ()


def test_a_step_ends_on_a_short_months_last_day(world):
    world.write("lorelint.toml", 'calendar = "gregorian"\n')
    world.edit(SOUL, "0002-05-01", "0004-01-31")
    advance(world.root, steps=1)
    assert 'last_simulated: "0004-02-29"' in world.read(SOUL)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("advance",), 2),
        (("advance", "--steps", "1", "--to", "0004-01-01"), 2),
        (("advance", "--to", "0004-01-31"), 2),
        (("advance", "--steps", "999999"), 1),
        (("fade", "ada"), 2),
        (("reactivate", SOUL), 2),
        (("reactivate", MEMORY), 1),
    ],
)
def test_bad_arguments_write_nothing(world, arguments, code):
    before = world.files()
    assert world.run(*arguments, code=code).stderr
    assert world.files() == before


def test_an_empty_folder_is_an_error_and_stays_empty(tmp_path):
    with pytest.raises(LoreError, match="lorelint init"):
        fade(tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_patch_is_what_would_be_written(world, tmp_path):
    twin = Scratch(tmp_path / "twin").populate()
    for each in (world, twin):
        each.remember(BRAM, "0002-04-01", "lost-hat", weight="0.1")
    world.commit()
    world.git("apply", stdin=world.run("advance", "--steps", "6", "--diff", code=1).stdout)
    assert len(advance(twin.root, steps=6).paths) == 4
    assert world.files() == twin.files()


def test_a_memory_recalled_without_an_echo_does_not_fade_again_at_once(world):
    path = world.remember(ADA, "0001-01-01", "lost-hat", **FADED | {"weight": "0.1"})
    world.commit()
    reactivate(world.root, [path, path])
    assert (
        'weight: 0.2\nsource: direct\nfaded: false\nfade_date: null\nrecalled: "0002-03-10"\n'
        in world.read(path)
    )
    assert not world.check()
    assert not world.staged()


def test_an_echoed_memory_needs_no_recalled(world):
    path = world.remember(BRAM, "0001-01-01", "quarrel", subject=ADA, **FADED)
    world.remember(BRAM, "0001-09-01", "made-up", subject=ADA)
    reactivate(world.root, [path])
    assert "weight: 0.3\nsource: direct\nfaded: false\nfade_date: null\n---" in world.read(path)


def test_one_memory_that_may_not_return_refuses_all(world):
    paths = [world.remember(npc, "0001-01-01", "lost-hat", **FADED) for npc in (ADA, BRAM)]
    before = world.files()
    with pytest.raises(Refused, match="Bram Tull has no other memory about `player` from 0001-09-01"):
        reactivate(world.root, paths)
    assert world.files() == before


def test_show_tells_what_cites_a_memory_and_when_it_fades(world):
    world.remember(ADA, "0002-02-15", "lost-hat", "I lost \x1b[31mit. I miss it.", weight="0.1")
    world.remember(BRAM, "0002-03-10", "heard-of-it", origin=f'"{ADA}/{FLOOD}"')
    text = world.run("show", ADA).stdout
    assert "Fades on 0002-08-15, 6 months after it happened" in text
    assert "Cited by a growth (trust +0.05)\n  Cited by Bram Tull, in 0002-03-10_heard-of-it.md" in text
    assert "\x1b" not in text
    hat, flood = json.loads(world.run("show", ADA, "--format", "json").stdout)["memories"]
    assert (hat["state"], hat["due"], flood["state"]) == ("will-fade", "0002-08-15", "kept")
    assert [each["field"] for each in flood["cited_by"]] == ["lived.growth[0].event_ref", "origin"]


def test_show_lists_a_broken_memory_too(world):
    world.write(MEMORY, b"\xff")
    [moment] = show(world.root, ADA).memories
    assert (moment.fate.state, len(moment.cited_by)) == ("unknown", 1)


memories = st.tuples(
    st.integers(1, 12),
    st.sampled_from(["0.1", "0.2", "0.3", "0.4", "0.8"]),
    st.sampled_from(["direct", "rumor"]),
    st.sampled_from(["player", ADA]),
    st.sampled_from([None, "[mill]"]),
    st.booleans(),
)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(memories, max_size=6), st.integers(0, 9))
def test_show_check_and_fade_agree_and_the_gate_accepts_the_result(tmp_path_factory, drawn, steps):
    world = Scratch(tmp_path_factory.mktemp("fades")).populate()
    for number, (month, weight, source, subject, tags, is_faded) in enumerate(drawn):
        date = f"0001-{month:02}-01"
        gone = {"faded": "true", "fade_date": f'"{date}"'} if is_faded and weight != "0.8" else {}
        fields = {"type": "observation", "weight": weight, "source": source, "subject": subject, "tags": tags}
        world.remember(BRAM, date, f"event-{number}", **fields, **gone)
    world.commit()
    shown = {each.path for each in show(world.root, BRAM).memories if each.fate.state.startswith("due")}
    assert {finding.path for finding in world.check()} == shown == set(fade(world.root).paths)
    advance(world.root, steps=steps)
    assert rules(world.check()) == rules(world.staged()) == []


@pytest.mark.parametrize("survived", [0, 1, 2])
def test_a_step_that_was_interrupted_is_finished_and_not_taken_twice(world, monkeypatch, survived):
    replace, left = os.replace, iter(range(survived))

    def failing(source, target):
        if str(target).endswith("soul.md") and next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(LoreError, match="same command again"):
        patch.setattr(os, "replace", failing)
        advance(world.root, steps=1)
    advance(world.root, steps=1)
    assert [show(world.root, npc).today for npc in (ADA, BRAM, CORA)] == ["0002-06-01"] * 3


@pytest.mark.parametrize(
    "command",
    [
        fade,
        turn_schema,
        lambda root: advance(root, steps=1),
        lambda root: new_npc(root, "ada"),
        lambda root: show(root, "ada"),
        lambda root: reactivate(root, ["a.md"]),
    ],
)
def test_a_worlds_command_says_that_the_project_has_no_world(tmp_path, command):
    notes = '[[collections]]\nfiles = "notes/*.md"\nfront_matter = "optional"\nappend_only = true\n'
    (tmp_path / "lorelint.toml").write_text("world = false\n" + notes, encoding="utf-8")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.md").write_text("A note.\n", encoding="utf-8")
    with pytest.raises(LoreError, match="world = false"):
        command(tmp_path)
    assert not (tmp_path / "world").exists()
