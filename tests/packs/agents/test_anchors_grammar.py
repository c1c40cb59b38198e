from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.packs.agents.anchors.grammar import decode, parse
from lorelint.packs.agents.anchors.tokens import OPERATORS, Lexicon

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

SYMBOLS = {"⚓": "captain", "⛵": "ship", "❤️": "devoted", "⚓⚓": "admiral", "👩": "woman", "->": "leads to"}
LEXICON = Lexicon.of(
    {
        "symbols": SYMBOLS | {"cpt": "captain", "cafe\u0301": "inn", "≠": "unlike", "배": "boat"},
        "watchers": {"time": {"🌙": "night", "☀": "day"}, "mood": {"grr": "angry"}},
    }
)


@pytest.mark.parametrize(
    ("dense", "reading"),
    [
        ("", ""),
        (
            "α❤⚓️Θ{Ω⛵Ψcrew}∇pirate",
            "is devoted captain, containing (together with ship, connected to crew), not pirate",
        ),
        ("Inesα⚓/Ξports|;\nΔowes 3.5", "Ines is captain; in a network of ports; note: owes 3.5"),
        ("α⚓🌙grr/🌙⛵ by ☀", "is captain (time: night) (mood: angry); night ship by day"),
        ("⚓⚓⚓", "admiral captain"),
        ("cpt, cpts café", "captain, cpts inn"),
        ("⚓,⛵ rum->ruin", "captain, ship rum leads to ruin"),
        ("Ξ{a|b/}c", "in a network of (a; b), c"),
        ("α ใช้ हिन्दी o’er ά", "is ใช้ हिन्दी o’er ά"),
    ],
)
def test_readings(dense, reading):
    parsed = parse(dense, LEXICON)
    assert (parsed.faults, decode(parsed)) == ((), reading)


@pytest.mark.parametrize(
    ("dense", "culprit", "says"),
    [
        ("α⚓Θ{Ω⛵", "{", "never closed"),
        ("Θ{", "{", "never closed"),
        ("α}⚓", "}", "closes nothing"),
        ("α⚓Ψ", "Ψ", "connected to"),
        ("αΩ⚓", "α", "no word or symbol"),
        ("Ω/⚓", "Ω", "no word or symbol"),
        ("Θ{}", "Θ", "no word or symbol"),
        ("Θ{Ω}", "Ω", "no word or symbol"),
        ("cafe\u0301❤️α🦑️ Ω🦑", "🦑️", "not in the lexicon"),
        ("α👩🏽\u200d🚀", "👩🏽\u200d🚀", "not in the lexicon"),
        ("α🇹🇭", "🇹🇭", "not in the lexicon"),
        ("a\x1bb", "\x1b", "U+001B"),
        ("∆late", "∆", "Did you mean `Δ`"),
        ("{" * 5000 + "a", "{", "more than 64"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_one_mistake_gives_one_fault(dense, culprit, says):
    [fault] = parse(dense, LEXICON).faults
    assert dense[slice(*fault.span)] == culprit
    assert says in f"{fault.message} {fault.hint}"


def test_two_operators_in_a_row_are_explained():
    (fault,) = parse("α∇cook", LEXICON).faults
    assert (fault.span, "belongs to `∇` alone" in fault.hint) == ((0, 1), True)


def test_sixty_four_levels_are_allowed():
    assert parse("{" * 64 + "a" + "}" * 64, LEXICON).faults == ()


def test_length_leaves_out_braces_and_separators():
    assert parse("α❤️⚓ Θ{old crew}/🌙", LEXICON).length == 7


def test_watchers_are_those_not_denied():
    assert parse("α🌙🌙 grr.", LEXICON).watchers == {"time": ("night",), "mood": ("angry",)}
    assert parse("∇🌙/∇{Ωgrr}☀", LEXICON).watchers == {"time": ("day",)}


def test_ill_typed_parts_of_a_lexicon_are_ignored():
    data = {"symbols": {"⚓": "captain", 1: "one", "⛵": ["ship"], "": "none"}, "watchers": {"time": 3}}
    assert Lexicon.of(data).meanings == {"⚓": "captain"}
    assert Lexicon.of({"symbols": [], "watchers": "x"}) == Lexicon()


PIECES = [*OPERATORS, *SYMBOLS, *"{}/ a,🦑🌙≠배ά\u0301\u0323\u200d\ufe0f\u2126", "café"]
anything = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


def outcome(dense):
    parsed = parse(dense, LEXICON)
    return decode(parsed), parsed.length, parsed.watchers, [fault.message for fault in parsed.faults]


@pytest.mark.slow
@seeded
@given(anything)
def test_normal_form_and_variation_selectors_change_nothing(dense):
    assert outcome(normalize("NFD", dense)) == outcome(normalize("NFC", dense)) == outcome(dense)
    assert outcome("\ufe0f".join(dense)) == outcome(dense)


@pytest.mark.slow
@seeded
@given(anything)
def test_no_word_holds_an_operator_and_spans_lie_in_the_string(dense):
    parsed = parse(dense, LEXICON)
    assert not any(set(token.text) & set(OPERATORS) for token in parsed.tokens if token.kind == "word")
    assert all(0 <= fault.span[0] <= fault.span[1] <= len(dense) for fault in parsed.faults)


clause = st.tuples(st.sampled_from(list(OPERATORS)), st.sampled_from(["⛵", "crew", "🌙"])).map(list)
sound = st.recursive(
    clause,
    lambda inner: st.tuples(inner, inner).map(lambda pair: [*pair[0], "Θ", "{", *pair[1], "}"]),
    max_leaves=8,
)


@pytest.mark.slow
@seeded
@given(sound)
def test_sound_strings_pass_spaced_or_not_and_a_lost_brace_is_one_fault(pieces):
    dense = "".join(pieces)
    assert outcome(dense) == outcome(" ".join(pieces))
    assert parse(dense, LEXICON).faults == ()
    assert len(parse(dense.replace("}", "", 1), LEXICON).faults) == ("}" in dense)
