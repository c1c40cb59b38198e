import itertools
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.documents.prose import visible
from lorelint.model import LoreError
from lorelint.packs.world.memories.prose import count_sentences, is_first_person, is_hedged
from lorelint.packs.world.model_output.debris import find_debris
from lorelint.packs.world.rumors.body import News, Person, rumor_body
from lorelint.packs.world.rumors.passing_on import rumor_slug, rumor_weight
from lorelint.packs.world.rumors.wordings import parse_wordings, shipped_wordings

TEMPERAMENTS = list(shipped_wordings()["temperament"])
MIRA, TOMAS, PLAYER = Person("mira", "Mira Holt"), Person("tomas", "Tomas Reed"), Person("player", "")
USUAL = News(MIRA, PLAYER, "player-interaction-1772314737946")
GIST = "the stranger burned the barn"


def body(hearer=TOMAS, temperament="warm", wordings=None, **changes):
    return rumor_body(USUAL._replace(**changes), hearer, temperament, wordings or shipped_wordings())


def assert_fit(text):
    assert count_sentences(text) == 2
    assert is_hedged(text) and is_first_person(text)
    assert visible(text) == text and "---" not in text and not find_debris(text)
    assert len(text.encode().decode().splitlines()) == 1


@pytest.mark.parametrize("slug", ["fire", "heard-fire", "heard-heard-fire"])
def test_one_heard_only(slug):
    assert rumor_slug(slug) == "heard-fire"


@pytest.mark.parametrize(
    ("weight", "factor", "expected"), [(0.7, 0.4, 0.28), (0.25, 0.5, 0.13), (0.29, 0.5, 0.15), (1, 0.4, 0.4)]
)
def test_weights_round_half_up_in_decimal(weight, factor, expected):
    assert rumor_weight(weight, factor) == expected


@pytest.mark.parametrize("temperament", TEMPERAMENTS)
def test_every_wording_is_fit_and_names_the_teller(temperament):
    kinds = ({"gist": GIST}, {"gist": "a quarrel"}, {"slug": "barn-fire"}, {}, {"subject": MIRA})
    for changes in (kind | {"is_retold": is_retold} for kind in kinds for is_retold in (False, True)):
        bodies = {body(Person(f"npc-{n}", "Bo"), temperament, **changes) for n in range(40)}
        assert len(bodies) > 3
        for text in bodies:
            assert_fit(text)
            assert "Mira Holt" in text and changes.get("gist", "") in text


@pytest.mark.parametrize("temperament", TEMPERAMENTS)
@pytest.mark.parametrize("changes", [{}, {"gist": "Tomas cheated"}, {"gist": "a bet"}, {"slug": "toll"}])
def test_the_subject_hears_that_people_talk_of_them(temperament, changes):
    for hearer in (Person(f"npc-{n}", "Tomas") for n in range(12)):
        assert_fit(text := body(hearer, temperament, subject=hearer, **changes))
        assert "about me" in text and changes.get("gist", "") in text


def test_so_does_one_who_is_named_but_not_a_namesake():
    assert "about me" in body(gist="the stranger argued with Tomas")
    assert "about me" not in body(gist="Tomas cheated", subject=Person("tomas-ash", "Tomas Ash"))


def test_temperament_and_retelling_each_change_the_words():
    assert len({body(temperament=temperament) for temperament in TEMPERAMENTS}) == 11
    assert body() != body(is_retold=True)


@pytest.mark.parametrize(
    ("text", "found"),
    [("Warm but wary", "warm"), ("wary", "suspicious"), ("not warm; stoic", "stoic"), ("lukewarm", "other")],
)
def test_a_temperament_is_found_in_free_text(text, found):
    assert body(temperament=text) == body(temperament=found)


BARE = parse_wordings(
    "own.toml",
    """
    temperament.other.doubt = ["Hm."]
    [firsthand]
    event = ["that {event}."]
    phrase = ["so: {event}."]
    topic = ["of {event}."]
    vague = ["{subject}?"]
    """,
)


@pytest.mark.parametrize(
    ("gist", "told"),
    [
        ("The river took the bridge.", "that the river took the bridge."),
        ("“Wren is leaving”", "that Wren is leaving."),
        ("Dr. Ames set the bone", "that Dr. Ames set the bone."),
        ("a fight over lost sheep", "so: a fight over lost sheep."),
        ("Wren fell. Nobody came!", "so: Wren fell; nobody came."),
        ("Wren\n---\nwrote <!-- {teller} [a](b)", "that Wren wrote {teller} (a)(b)."),
        (" … ", "The stranger?"),
    ],
)
def test_a_gist_is_fitted_into_its_sentence(gist, told):
    assert body(gist=gist, wordings=BARE) == f"{told} Hm."


@pytest.mark.parametrize(
    ("gist", "told"),
    [
        ("the stranger saved my son", ": “the stranger saved my son”."),
        ("Player paid the lute player", " the stranger paid the lute player"),
        ("a dog bit the player", " a dog bit the stranger"),
        ("a dog bit mira-holt", " a dog bit Mira Holt"),
        ("Wolves took three sheep", " wolves took three sheep"),
        ("Rose took three sheep", " Rose took three sheep"),
        ("who took the bell?", ": who took the bell."),
    ],
)
def test_a_gist_is_told_as_its_hearer_would_put_it(gist, told):
    teller = Person("mira-holt", "Mira Holt")
    assert told in body(gist=gist, teller=teller, body="I saw the wolves, and gave Rose a rose.")


@pytest.mark.parametrize(
    ("slug", "told"),
    [
        ("heard-mill-fire-2", "of the mill fire."),
        ("barn-fire-1772315577835", "of the barn fire."),
        ("flood-of-42", "of the flood of 42."),
        ("wren-wedding", "of Wren's wedding."),
        ("the-mill-burned-down", "that the mill burned down."),
        ("player-stole-from-merchant", "that the stranger stole from the merchant."),
        ("asa-paid-the-player-at-dawn", "that Åsa paid the stranger at dawn."),
        *(
            (slug, "The stranger?")
            for slug in (
                "player-interaction-1772315577835",
                "time-passage",
                "note-1",
                "7",
                "a1b2c3",
                "memory",
            )
        ),
        *((slug, "The stranger?") for slug in ("put-my-money-in", "passed-the-stewpot", "player-helps-wren")),
    ],
)
def test_a_slug_is_told_only_if_it_reads_as_an_event(slug, told):
    names = {"body": "I saw Åsa there.", "others": (Person("wren", "Wren"),)}
    assert body(slug=slug, wordings=BARE, **names) == f"{told} Hm."
    assert body(slug=slug, wordings=BARE, is_english=False) == "The stranger? Hm."


@pytest.mark.parametrize(
    ("teller", "shown"),
    [('Åsa "Red": Lind',) * 2, ("Dr. J. Ames",) * 2, ("Bo.\nThe <!-- Bold!", "Bo The Bold"), ("", "someone")],
)
def test_the_teller_is_named(teller, shown):
    assert shown in body(teller=Person("mira", teller))


pieces = st.sampled_from([*".!?。\n <>-#`A\\n", "<!--", "Bo", "\ud800", "[INST]", "went"])
anything = st.text() | st.lists(pieces).map("".join)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(anything, anything, anything, anything, anything, st.booleans())
def test_any_input_gives_a_fit_body(teller, slug, gist, subject, hearer, is_retold):
    people = {"teller": Person("a", teller), "subject": Person("b", subject), "hearer": Person("c", hearer)}
    assert_fit(body(temperament=slug, slug=slug, gist=gist, is_retold=is_retold, **people))


def test_another_process_chooses_the_same_words():
    code = (
        "from lorelint.packs.world.rumors.body import *;"
        "from lorelint.packs.world.rumors.wordings import shipped_wordings;"
        f"print(ascii(rumor_body({USUAL!r}, {TOMAS!r}, 'warm', shipped_wordings())))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().strip() == ascii(body())


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('\n[firsthand]\nevent = ["a', "3: "),
        ("\n[firsthnd]", "2: `firsthnd` is not a name that lorelint knows here. Did you mean `firsthand`?"),
        ("firsthand = 3", "1: `firsthand` must be a heading"),
        ('\n[retold]\nevent = ["{event}"]', "2: `retold` needs `vague`."),
        ('[retold]\nvague = ["a"]\nevent = "{event}"', "3: `retold.event` must be a list"),
        ('[retold]\nvague = ["a"]\nevent = [\n"{event}",\n"b"]', "5: `retold.event[1]` needs `{event}`"),
        ('[temperament.other]\ndoubt = ["{teller.__class__}"]', "2: `temperament.other.doubt[0]` holds"),
        ('[temperament.other]\ndoubt = ["a\\n---\\nb"]', "2: `temperament.other.doubt[0]` holds `---`"),
        ("[temperament.other]\ndoubt = [7]", "2: `temperament.other.doubt[0]` must be some text"),
        ('[temperament.warm]\ndoubt = ["a"]', "1: `temperament` needs `other`."),
        ('[subjects]\nplayer = "<b>"', "2: `subjects.player` holds `<`"),
    ],
)
def test_a_bad_file_of_wordings_is_refused_at_its_line(text, error):
    with pytest.raises(LoreError) as refusal:
        parse_wordings("own.toml", text)
    assert str(refusal.value).startswith(f"own.toml:{error}")


@pytest.mark.parametrize("temperament", TEMPERAMENTS)
def test_every_wording_is_fit_whoever_took_part(temperament):
    gists = (
        "Mira struck the miller",
        "a dog bit Mira",
        "Mira's luck",
        "Mira fined Bo",
        "Bo lost his hat",
        "Bo's luck",
    )
    kinds = [{"gist": gist} for gist in (*gists, "a dog bit me", "")] + [{"slug": "mira-wedding"}]
    for number in range(12):
        hearer = Person(f"npc-{number}", "Bo")
        for kind, subject in itertools.product(kinds, (PLAYER, MIRA, hearer)):
            assert_fit(body(hearer, temperament, subject=subject, is_interaction=True, **kind))
            assert_fit(body(hearer, temperament, subject=subject, is_retold=True, **kind))
            seen = body(hearer, temperament, subject=subject, is_seen=True, **kind)
            assert count_sentences(seen) == 2 and is_first_person(seen)
            assert re.search(r"\b(saw|see)\b", seen) and not re.search(r"\b(heard?|told)\b", seen)


def test_a_teller_who_did_it_is_named_once():
    text = body(gist="Mira struck the miller")
    assert text.startswith("Mira struck the miller, and told me") and text.count("Mira") == 1
    assert ", and told me" not in body(gist="Mira and Wren fought")


@pytest.mark.parametrize(
    ("gist", "told"),
    [
        ("Mira fined Tomas two shillings", " Mira fined me two shillings"),
        ("Tomas Reed was fined", " I was fined"),
        ("Mira and Tomas fought", " Mira and I fought"),
        ("Mira took Tomas's hat", " Mira took my hat"),
        ("Tomas lost his temper", "“Tomas lost his temper”"),
        ("Tomas owes Mira a penny", "“Tomas owes Mira a penny”"),
        ("Mira fined old Tomas", "“Mira fined old Tomas”"),
        ("Mira said Tomas cheated", "“Mira said Tomas cheated”"),
        ("Mira fined Tomas the baker", "“Mira fined Tomas the baker”"),
    ],
)
def test_a_hearer_who_took_part_says_so(gist, told):
    text = body(temperament="suspicious", gist=gist, subject=TOMAS, is_interaction=True)
    assert told in text and "about me" not in text


def test_a_name_is_known_without_its_accents():
    hearer = Person("tomas", "Tomás Reed")
    assert "Mira fined me" in body(hearer, gist="Mira fined Tomas Reed", is_interaction=True)


def test_one_who_was_only_spoken_of_took_no_part():
    assert "talk" in body(gist="Mira asked the stranger about Tomas", is_interaction=True)


def test_own_wordings_stand_in_for_their_special_cases_but_not_for_what_was_seen():
    assert body(gist="Mira struck the miller", wordings=BARE) == "that Mira struck the miller. Hm."
    assert body(gist=GIST, is_seen=True, wordings=BARE) == body(gist=GIST, is_seen=True)


@pytest.mark.parametrize("npc", ["mira-holt", "mira_holt"])
def test_an_id_in_a_gist_is_told_as_a_name(npc):
    news = USUAL._replace(subject=Person(npc, "Mira Holt"), gist=f"{npc} lost the boat")
    body = rumor_body(news, TOMAS, "warm", shipped_wordings())
    assert "Mira Holt lost the boat" in body
