import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.lore.prose import count_sentences, is_first_person, is_hedged, visible
from lorelint.lore.rumors import rumor_body, rumor_slug, rumor_weight

TEN = [
    "warm",
    "suspicious",
    "melancholic",
    "bold",
    "jovial",
    "anxious",
    "stoic",
    "fiery",
    "gentle",
    "cunning",
]
USUAL = {
    "teller": "Mira Holt",
    "slug": "bridge-toll",
    "temperament": "warm",
    "valence": "neutral",
    "hearer": "tomas",
    "retold": False,
}


def body(**changes):
    return rumor_body(**USUAL | changes)


def assert_fit(text):
    assert count_sentences(text) == 3
    assert is_hedged(text) and is_first_person(text)
    assert visible(text) == text and "---" not in text
    assert len(text.encode().decode().splitlines()) == 1


@pytest.mark.parametrize("slug", ["fire", "heard-fire", "heard-heard-fire"])
def test_one_heard_only(slug):
    assert rumor_slug(slug) == "heard-fire"


@pytest.mark.parametrize(
    ("weight", "factor", "expected"), [(0.7, 0.4, 0.28), (0.25, 0.5, 0.13), (0.29, 0.5, 0.15), (1, 0.4, 0.4)]
)
def test_weights_round_half_up_in_decimal(weight, factor, expected):
    assert rumor_weight(weight, factor) == expected


@pytest.mark.parametrize("temperament", [*TEN, "odd"])
def test_every_temperament_has_many_fit_wordings(temperament):
    for valence in ("positive", "neutral", "negative"):
        for retold in (False, True):
            given = {"temperament": temperament, "valence": valence, "retold": retold}
            bodies = {body(hearer=f"npc-{n}", **given) for n in range(60)}
            assert len(bodies) > 20
            for text in bodies:
                assert_fit(text)
                assert "Mira Holt" in text and "“bridge toll”" in text


@pytest.mark.parametrize("retold", [False, True])
def test_a_slug_that_may_be_a_clause_is_quoted_at_the_end_of_its_sentence(retold):
    bodies = {body(slug="put-my-money-in", hearer=f"npc-{n}", retold=retold) for n in range(60)}
    assert len({text.partition("“")[0] for text in bodies}) >= 5
    for text in bodies:
        assert_fit(text)
        assert "Mira Holt" in text and "“put my money in”. " in text


def test_temperament_valence_and_retelling_each_change_the_words():
    assert len({body(temperament=temperament) for temperament in [*TEN, "odd"]}) == 11
    assert len({body(), body(valence="positive"), body(valence="negative"), body(retold=True)}) == 4


@pytest.mark.parametrize(
    ("text", "found"),
    [("Warm but wary", "warm"), ("wary", "suspicious"), ("not warm; stoic", "stoic"), ("lukewarm", "odd")],
)
def test_a_temperament_is_found_in_free_text(text, found):
    assert body(temperament=text) == body(temperament=found)


@pytest.mark.parametrize(
    ("slug", "event"),
    [
        ("heard-mill-fire-2", "mill fire"),
        ("player-interaction-1772315577835", "player interaction"),
        ("flood-of-42", "flood of 42"),
        ("the-mill-burned", "the mill burned"),
        ("the-wedding", "wedding"),
        ("7", "7"),
    ],
)
def test_the_event_is_named_without_its_bookkeeping(slug, event):
    assert f"“{event}”" in body(slug=slug)


def test_names_in_the_event_keep_their_capitals():
    assert "“Åsa paid Mira at the mill”" in body(slug="asa-paid-mira-at-the-mill", about="Åsa The Red")


@pytest.mark.parametrize(
    ("teller", "shown"),
    [('Åsa "Red": Lind',) * 2, ("Dr. J. Ames",) * 2, ("Bo.\nThe <!-- Bold!", "Bo The Bold"), ("", "someone")],
)
def test_the_teller_is_named(teller, shown):
    assert shown in body(teller=teller)


anything = st.text() | st.lists(st.sampled_from([*".!?。\n <>-#`A", "<!--", "Bo", "\ud800"])).map("".join)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(anything, anything, anything, anything, anything, st.booleans())
def test_any_input_gives_a_fit_body(teller, slug, temperament, valence, hearer, retold):
    assert_fit(
        body(teller=teller, slug=slug, temperament=temperament, valence=valence, hearer=hearer, retold=retold)
    )


def test_another_process_chooses_the_same_words():
    code = f"from lorelint.lore.rumors import rumor_body; print(ascii(rumor_body(**{USUAL})))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().strip() == ascii(body())
