import textwrap
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.documents.prose import meaning, visible
from lorelint.documents.text import composed
from lorelint.packs.world.memories.prose import count_sentences, is_first_person, is_hedged

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

SENTENCES = {
    "": 0,
    "... ?!": 0,
    "I came. I saw. I left": 3,
    "i came. i saw.": 2,
    "Mr. Holt met Mrs. Dunn and Capt. Irons at St. Anne's.": 1,
    "I live on Mill St. The rent is low.": 2,
    "I like fruit, e.g. Pippins, pears, etc. and nuts.": 1,
    "I sold pots, pans, etc. Nobody paid.": 2,
    "J. A. Holt and É. Dunn came at 5 p.m. on foot.": 1,
    "We chose plan B. It failed.": 2,
    "So did I. Then Mira left.": 2,
    "So did I. Mira left.": 2,
    "It cost 3.5 crowns at No. 4. I said no. Mira paid.": 3,
    "I thought... well, no matter.": 1,
    "It was… Tomas, and I… I ran.": 1,
    "I waited . . . and waited.": 1,
    "I waited... Nobody came.": 2,
    '"Run!" she said. I ran.': 2,
    "“Run!” Mira shouted. “Why?” I asked.": 2,
    'She said "Run!" I said nothing.': 2,
    "« Cours ! » dit-elle. Je cours.": 2,
    "He did what?! I am lost.": 2,
    "He said “go.” (I went.) *It hurt.* **Badly!** _Truly._ Yes.": 6,
    "He paid (at last!) Mira's bill.": 1,
    "He left.Then I read notes.md twice.": 2,
    "雨が降った。寒い！なぜ？": 3,
    "「走れ！」と彼女は言った。": 1,
    "मैं आया। मैंने देखा।": 2,
    "لماذا؟ لا أعرف. ذهبت.": 3,
    "비가 왔다. 나는 갔다.": 2,
    "I came.\n\n---\n\nI left.": 2,
    "# Harvest\n\nI came to\nthe mill with Mr.\nHolt.\n* * *\nI left.": 2,
    "> I came to\n> Tomas.\r\n\r\nI left": 2,
    "1. I came.\n2. I left.": 2,
    "I came\n\nI left": 2,
}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("text", SENTENCES)
def test_sentences_are_counted_as_a_writer_would(text, form):
    assert count_sentences(normalize(form, text)) == SENTENCES[text]


TOKENS = "I the mill. Mira. Mr. mrs. dr. st. vs. viz. Capt. Messrs. Prof. Gen. etc. no. ran! É. 3 so..."
prose = st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=8).map(" ".join)


@pytest.mark.slow
@seeded
@given(prose, st.integers(8, 30))
def test_wrapping_changes_neither_the_count_nor_the_meaning(text, width):
    wrapped = textwrap.fill(text, width) + "\n"
    assert count_sentences(wrapped) == count_sentences(text)
    assert meaning(wrapped) == meaning(text)


@seeded
@given(st.text() | st.text(".!?…\"' \n\r>-Ie\u0301\u0323か\u3099。"))
def test_normal_form_changes_nothing(text):
    for read in (count_sentences, meaning, is_first_person, is_hedged):
        assert read(normalize("NFD", text)) == read(normalize("NFC", text))


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (" a <!-- b\n --> c\n", "a  c"),
        ("a <!-- b", "a <!-- b"),
        ("a\n<!-- b", "a"),
        ("<!-- a --><!-- b -->", ""),
        ("<!-->1 < 2", "1 < 2"),
    ],
)
def test_comments_are_not_visible(body, seen):
    assert visible(body) == seen


@pytest.mark.parametrize("text", ["I’m cold.", "It hurt _me_.", "OUR mill", "So did\nI.", "We'll see."])
def test_first_person(text):
    assert is_first_person(text)


@pytest.mark.parametrize("text", ["Ines mended it, i.e. the museum.", "Mine\u0301 was wet.", ""])
def test_not_first_person(text):
    assert not is_first_person(text)


@pytest.mark.parametrize(
    "text",
    ["Word\nis it burned.", "I don’t know.", "Mira swears so.", "If it’s true, good.", "*Supposedly*."],
)
def test_hedged(text):
    assert is_hedged(text)


@pytest.mark.parametrize(
    "text", ["The mill burned down. I am ruined.", "The mayor's sword is by the hearth."]
)
def test_not_hedged(text):
    assert not is_hedged(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [("雨が降った。寒い", "雨が\n降った。\n寒い"), ("ฝนตก หนัก", "ฝน\nตก\nหนัก"), ("a\u00a0b", " a  b")],
)
def test_same_meaning(one, other):
    assert meaning(one) == meaning(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("now here", "nowhere"), ("é a", "éa"), ("아버지가 방에", "아버지 가방에"), ("x²", "x2")],
)
def test_different_meaning(one, other):
    assert meaning(one) != meaning(other)


@pytest.mark.slow
@seeded
@given(st.text("\u0301\u0323\u0344\u0f73\u0f71≠", min_size=1))
def test_a_heap_of_marks_is_composed_as_the_library_does_it(marks):
    text = "a" + (marks * 1100)[:1100]
    assert composed(text) == normalize("NFC", text)
