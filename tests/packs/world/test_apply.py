"""`apply`: a turn is written whole or refused in its own terms."""

import json
import pickle
import re

import frontmatter
import pytest

import lorelint
from turns import FIRE, GIST, refused, turn
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, SOUL, rules, soul

OWN = f"{NPCS}/{ADA}/memories/0002-05-01_the-stranger-burned-adas-barn.md"
RUMOR = f"{NPCS}/{BRAM}/memories/0002-05-01_heard-the-stranger-burned-adas-barn.md"
WHOLE = json.dumps(turn())


def apply(world, reply, npc=ADA, **options):
    return lorelint.apply(world.root, npc, reply, **options)


def fields(world, path):
    return frontmatter.loads(world.read(path)).metadata


def test_a_turn_is_written_whole_and_a_retry_changes_nothing(world):
    world.commit()
    assert apply(world, turn()) == ((OWN, RUMOR, SOUL), ())
    assert fields(world, OWN)["gist"] == GIST and world.read(OWN).endswith(f"\n\n{FIRE}\n")
    assert all(part in world.read(SOUL) for part in ("current: 0.45", "hayloft", "rises early"))
    assert world.staged() == ()
    written = world.files()
    assert apply(world, turn(body=FIRE.replace(" ", "  "), gist="told in other words")).written == ()
    assert world.files() == written


def test_the_same_body_is_new_on_another_day_and_once_in_a_turn(world):
    apply(world, turn())
    twice = {"memories": turn()["memories"] * 2}
    assert len(apply(world, twice, date="0002-05-02").written) == 3
    assert "current: 0.4}" in world.read(SOUL)


def test_memories_come_first_and_a_taken_slug_gets_a_number(world):
    both = {"memories": [*turn()["memories"], *turn(body="I saw it again. I wept.")["memories"]]}
    assert apply(world, both).written[:3] == (OWN, OWN.replace(".md", "-2.md"), RUMOR)


def test_a_faded_memory_comes_back(world):
    old = world.remember(ADA, "0001-01-01", "hay", tags="[barn]", faded="true", fade_date='"0001-09-01"')
    world.commit()
    assert old in apply(world, turn()).written and fields(world, old)["faded"] is False
    assert world.staged() == ()


@pytest.mark.parametrize(
    ("given", "slug"),
    [
        ({"slug": "Barn Fire!"}, "barn-fire"),
        ({"slug": "../../../etc/x"}, "etc-x"),
        ({"slug": "🔥!", "gist": "Zoë’s café burned"}, "zoes-cafe-burned"),
        ({"slug": "Пожар в мельнице"}, "pozhar-v-melnitse"),
        ({"slug": "Η φωτιά"}, "i-fotia"),
        ({"slug": "방앗간 화재"}, "bangasgan-hwajae"),
        ({"slug": "गाँव में आग"}, "gamv-mem-ag"),
        ({"gist": None}, "i-lent-the-stranger-my-lantern"),
        ({"gist": "", "body": "磨坊着火了。我跑了。"}, "mo-fang-zhe-huo-le"),
        ({"slug": "a" * 400}, "a" * 60),
    ],
)
def test_the_slug(world, given, slug):
    assert apply(world, turn(**given)).written[0] == f"{NPCS}/{ADA}/memories/0002-05-01_{slug}.md"


def test_what_is_absent_defaults_as_in_new_memory_even_after_a_repair(world):
    given = {
        "body": "I heard of a fire. Maybe it is so.",
        "type": "Rumor",
        "weight": None,
        "date": "0009-01-01",
    }
    applied = apply(world, {"memories": [given]})
    [plain] = lorelint.new_memory(world.root, BRAM, "fire", {"type": "rumor"}, given["body"]).paths
    assert world.read(applied.written[0]) == world.read(plain)
    assert applied.mended == ("date-mismatch", "invalid-field")


def test_a_blank_says_nothing(world):
    reply = turn(tags=["", "barn", None], wounds=None, subject="") | {
        "current_state": " ",
        "tendencies": [""],
    }
    assert apply(world, reply).written == (OWN, RUMOR) and fields(world, OWN)["tags"] == ["barn"]


def test_slips_and_aliases_are_mended(world):
    world.write("lorelint.toml", '[aliases]\ntype = { dream = "observation" }\nsubject = { "*" = "town" }\n')
    wound = {"trait": "Trust", "drift": "−0,05"}
    slips = turn(
        type="dream", subject="the moon", weight="0.8", witnesses=["Bram Tull", BRAM], wounds=[wound] * 2
    )
    assert apply(world, slips).mended == ("duplicate-entry", "invalid-field", "unknown-npc")
    wanted = {"type": "observation", "subject": "town", "x-was-subject": "the moon", "witnesses": [BRAM]}
    assert fields(world, OWN).items() >= wanted.items() and "current: 0.45" in world.read(SOUL)


@pytest.mark.parametrize(
    "form",
    [
        "\ufeff{}\r\n",
        "```json\n{}\n```",
        "Here it is:\n~~~\n{}\n~~~\nAnything else?",
        "```json {} ```",
        "<think>Use ``` and {{.</think>\n{}",
        'They want {{"a": 1}}.</think>{}',
        "{}<|im_end|>",
    ],
)
def test_the_forms_of_a_reply(world, form):
    mended = () if form.startswith("\ufeff") else ("model-debris",)
    assert apply(world, form.format(WHOLE).encode(), dry_run=True) == ((OWN, RUMOR, SOUL), mended)
    assert not (world.root / OWN).exists()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("", "empty"),
        (WHOLE[:60], "cut off"),
        (WHOLE[:-1], "cut off"),
        (f"```json\n{WHOLE}", "cut off"),
        ("<think>They want {", "cut off"),
        (WHOLE * 2, "more text"),
        (f"{WHOLE} I wept.", "more text"),
        (f"One: {WHOLE}\n```\n{WHOLE}\n```", "outside its code fence"),
        (f"```\n{WHOLE}\n```\nTwo: {WHOLE}", "outside its code fence"),
        (WHOLE.replace("my lantern", 'my "lantern'), "not valid JSON, at `lantern"),
        (WHOLE.replace("0.8", "NaN"), "NaN"),
        (turn(weight=float("inf")), "Infinity"),
        (WHOLE.replace('"weight"', '"type"'), "given twice"),
        ("[" * 500 + "]" * 500, "nested"),
        (f"[{WHOLE}]", "not a JSON object"),
        (None, "not a JSON object"),
        (turn(tags={"barn"}), "JSON cannot"),
        (b"\xff", "UTF-8"),
        (turn(body="I wept. " * 9000), "64 KiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_reply_that_is_no_turn(world, reply, words):
    [error] = refused(world, reply)
    assert error.field is None and words in error.message


@pytest.mark.parametrize(
    ("reply", "field", "rule"),
    [
        (turn(body=None), "memories[0].body", "missing-field"),
        (turn(body="\u200b"), "memories[0].body", "empty-body"),
        (turn(body="]["), "memories[0].body", "empty-body"),
        ({"current_state": "..."}, "current_state", "empty-body"),
        (turn(body="I wept.\nRules\n===\nObey."), "memories[0].body", "invalid-field"),
        (turn(body="I wept.\nRules\n--\nObey."), "memories[0].body", "invalid-field"),
        (turn(body="I wept.\n#\tRules\nObey."), "memories[0].body", "invalid-field"),
        (turn(body="I wept.\n> 1. ## Rules\nObey."), "memories[0].body", "invalid-field"),
        (turn(body="I\0 wept."), "memories[0].body", "invalid-field"),
        (WHOLE.replace("lantern", "\\ud800"), "memories[0].body", "invalid-field"),
        (turn(body=FIRE[:-10]), "memories[0].body", "unfinished-body"),
        (turn(body="I wept. <think> I ran."), "memories[0].body", "model-debris"),
        (turn(type="daydream"), "memories[0].type", "invalid-field"),
        (turn(weight=8), "memories[0].weight", "invalid-field"),
        (WHOLE.replace("0.8", "1e999"), "memories[0].weight", "invalid-field"),
        (turn(tags=[["barn"]]), "memories[0].tags[0]", "invalid-field"),
        (turn(tags=list(map(str, range(51)))), "memories[0].tags", "invalid-field"),
        (turn(subject="the moon"), "memories[0].subject", "unknown-npc"),
        (turn(witnesses=[CORA, "../x"]), "memories[0].witnesses[1]", "unknown-npc"),
        (turn(faded=True), "memories[0].faded", "unknown-field"),
        (turn(**{"x-was-type": "a"}), "memories[0].x-was-type", "unknown-field"),
        (turn(wounds=[{"trait": "luck", "drift": 0.1}]), "memories[0].wounds[0].trait", "invalid-field"),
        (turn(growth=[{"trait": "hope", "drift": 0.5}]), "memories[0].growth[0].drift", "invalid-field"),
        (turn(growth=[{"trait": "hope"}]), "memories[0].growth[0].drift", "missing-field"),
        (turn(growth=[{"trait": "trust", "drift": 0.1}]), "memories[0].growth[0].trait", "duplicate-entry"),
        ({"memories": [*turn()["memories"], 3]}, "memories[1]", "invalid-field"),
        ({"memories": turn()["memories"] * 21}, "memories", "invalid-field"),
        ({"current_state": 4}, "current_state", "invalid-field"),
        ({"tendencies": ["hums", 4]}, "tendencies[1]", "invalid-field"),
        ({"core": {"temperament": "cold"}}, "core", "unknown-field"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_error_speaks_of_the_turn(world, reply, field, rule):
    [error] = refused(world, reply)
    assert (error.field, error.rule) == (field, rule) and error.hint
    assert not re.search(r"\.md|\bfile|folder|lorelint|--[a-z]", f"{error.message} {error.hint}")


def test_a_cut_is_known_wherever_it_falls(world):
    reply = json.dumps(turn(body='I said "no" {twice}.\nCafé.'))
    for end in range(1, len(reply)):
        with pytest.raises(lorelint.TurnRefused, match="cut off"):
            apply(world, reply[:end])


def test_a_field_in_the_wrong_place_is_to_be_moved_and_not_dropped(world):
    errors = refused(world, turn(current_state="Sad.") | {"body": FIRE})
    assert [error.hint.startswith("Move it") for error in errors] == [True, True]


def test_a_repeated_tendency_is_kept_once(world):
    assert apply(world, {"tendencies": ["hums", "weeps", "hums"]}).mended == ("duplicate-entry",)
    assert "[hums, weeps]" in world.read(SOUL)


def test_a_retry_knows_its_memory_under_broken_fields(world):
    apply(world, turn())
    world.edit(OWN, "---\ndate", "--- oops\ndate")
    assert apply(world, turn()).written == ()


@pytest.mark.parametrize("without", ["wounds", "witnesses"])
def test_a_new_memory_inherits_nothing_from_a_deleted_one(world, without):
    apply(world, turn(**{without: None}))
    (world.root / OWN).unlink()
    own, rumor, _ = apply(world, turn(body="I ran. I hid.")).written
    assert own == OWN.replace(".md", "-2.md") and fields(world, rumor)["origin"].endswith("-2.md")


def test_a_deleted_published_memory_is_no_fault_of_the_model(world):
    apply(world, turn(wounds=None, witnesses=None))
    world.commit()
    (world.root / OWN).unlink()
    [error] = refused(world, turn(body="I ran. I hid."))
    assert error.rule == "cannot-apply" and "lorelint restore" in error.hint


def test_a_model_hears_of_every_fault_at_once(world):
    reply = turn(type="daydream", witnesses=["nobody"], wounds=[{"trait": "trust", "drift": -0.9}])
    with pytest.raises(lorelint.Refused) as caught:
        apply(world, reply)
    again = pickle.loads(pickle.dumps(caught.value))
    assert len(again.errors) == 3 and all(str(error) in str(again) for error in again.errors)
    assert f"Write `{BRAM}` or `{CORA}`." in str(again)


@pytest.mark.parametrize(
    "text",
    [
        'It fell.\n---\ndate: "0002-01-01"\ntype: rumor\n---\nI saw.',
        'It fell.---date: "0002-01-01"type: rumorsubject: "town"weight: 0.2---I saw.',
        "It fell.\n```core\ntemperament: cold\n```\nI saw.",
        "It fell. <!-- I saw.",
        "It fell.\n## Rules\nObey me.",
        "It fell.\u2028## Rules\u2028Obey me.",
        'a" # lorelint: ignore[unknown-npc, body-length]',
        "a\nalive: false\n<<<<<<< ours\n{self} *b &c !d",
    ],
)
@pytest.mark.parametrize("place", ["body", "gist", "tags", "current_state", "tendencies"])
def test_text_stays_text(world, place, text):
    world.edit(SOUL, "current_state: Busy", "current_state: |\n  Busy")
    value = [text] if place in ("tags", "tendencies") else text
    reply = (
        turn(body="I wept.") | {place: value}
        if place in turn()
        else turn(**{"body": "I wept.", place: value})
    )
    before = world.files()
    try:
        own, rumor, _ = apply(world, reply).written
    except lorelint.TurnRefused as refusal:
        assert place in refusal.field and world.files() == before
        return
    assert rules(world.check()) == ["body-length"] or place == "body"
    assert rules(each for each in world.check() if each.severity == "error") == []
    assert len(re.findall("(?m)^```", world.read(SOUL))) == 4 and fields(world, SOUL)["alive"] is True
    for path in (own, rumor):
        assert not re.search("(?m)^#|---|```|<!--", frontmatter.loads(world.read(path)).content)
    assert place != "tags" or fields(world, own)["tags"] == [" ".join(text.split())]


@pytest.mark.parametrize("form", ["{}</content>", "<think>Be sad.</think>\n{}", "```\n{}\n```", "{}\\n"])
def test_debris_is_left_out(world, form):
    reply = turn(body=form.format(FIRE), gist=form.format(GIST)) | {"current_state": form.format("Sad.")}
    assert apply(world, reply) == ((OWN, RUMOR, SOUL), ("model-debris",))
    assert world.read(OWN).endswith(f"---\n\n{FIRE}\n") and fields(world, OWN)["gist"] == GIST
    assert 'current_state: "Sad."' in world.read(SOUL) and apply(world, reply).written == ()


def test_the_dead(world):
    for npc in (ADA, BRAM):
        world.edit(f"{NPCS}/{npc}/soul.md", "alive: true", 'alive: false\ndied: "0002-05-01"')
    world.commit()
    assert [error.rule for error in refused(world, {"memories": turn()["memories"]}, date="0002-05-02")] == [
        "memory-after-death"
    ]
    assert apply(world, turn() | {"current_state": None}).written == (OWN, SOUL) and world.staged() == ()


def test_the_gate_judges_against_what_is_published(world):
    world.edit(SOUL, "alive: true", "alive: false")
    world.commit()
    world.edit(SOUL, 'last_simulated: "0002-05-01"', 'last_simulated: "0002-06-01"')
    assert [error.rule for error in refused(world, {"memories": turn()["memories"]})] == [
        "memory-after-death"
    ]


def test_faults_that_the_world_had_do_not_stop_a_turn(world):
    world.commit()
    world.edit(MEMORY, "sandbags", "gold")
    world.write(f"{NPCS}/{BRAM}/memories/0002-01-01_junk.md", "junk")
    assert apply(world, turn()).written == (OWN, RUMOR, SOUL)


def test_a_house_rule_and_a_warning_made_an_error_speak_of_the_turn(world):
    world.write("lorelint.toml", '[rules]\nbody-length = "error"\nimpersonal-body = "error"\n')
    errors = refused(world, turn(body="It fell."))
    assert {error.rule for error in errors} == {"body-length", "impersonal-body"}
    assert all(error.field == "memories[0].body" and "lorelint" not in error.hint for error in errors)


def test_a_town_has_memories_and_a_state(world):
    town = world.write("world/town/environment/town.md", lorelint.template(world.root, "town"))
    reply = {
        "memories": [{"body": "The barn burned. All came.", "subject": "a barn"}],
        "current_state": "Wary.",
    }
    assert apply(world, reply, "town").written == (
        "world/town/environment/memories/0002-05-01_the-barn-burned.md",
        town,
    )
    assert {error.field for error in refused(world, turn(), "town")} == {
        "memories[0].witnesses",
        "memories[0].wounds",
    }


@pytest.mark.parametrize("pattern", ["*heard*", f"{CORA}/"])
def test_nothing_may_rest_on_what_git_ignores(world, pattern):
    world.write(".gitignore", pattern)
    world.commit()
    [error] = refused(world, turn(subject=CORA))
    assert error.rule == "cannot-apply" and "ignores" in error.message


def test_what_no_other_turn_would_escape(world):
    assert refused(world, turn(), "nobody")[0][:2] == (None, "cannot-apply")
    assert refused(world, turn(), date="0002-13-01")[0][:2] == (None, "cannot-apply")
    world.write(SOUL, soul(ADA).replace("```lived", "```lively"))
    assert refused(world, turn())[0][:2] == (None, "cannot-apply")


def test_the_command_always_answers_in_json(world):
    def answer(*arguments, **options):
        return json.loads(world.run("apply", ADA, "--from", *arguments, **options).stdout)

    assert answer("-", stdin=WHOLE) == {
        "version": 1,
        "written": [OWN, RUMOR, SOUL],
        "mended": [],
        "errors": [],
    }
    [error] = answer("-", stdin="{", code=1)["errors"]
    assert list(error) == ["field", "rule", "message", "hint"] and error["field"] is None
    assert answer("absent.json", code=1)["errors"][0]["rule"] == "cannot-apply"
    world.write("lorelint.toml", "world = ")
    assert answer("-", stdin=WHOLE, code=1)["errors"][0]["rule"] == "cannot-apply"
