"""Put an event into words, from a memory's gist or else from its slug. The grammar is English."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from lorelint.documents.phrases import cut
from lorelint.slugs import slugified


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_IRREGULAR_PAST = _word_set(
    "ate became began bent bit bled blew bought broke brought built burnt came caught chose crept cut dealt "
    "did drank drew drove dug fed fell felt fled flew forgave forgot fought found froze gave got grew had "
    "heard held hid hit hung hurt kept knelt knew laid led left lent let lit lost made met paid put quit ran "
    "rang rode rose said sang sank sat saw sent set shook shot shut slept slew sold sought spent spoke stole "
    "stood struck swam swept swore taught thought threw told took tore was went wept were woke won wore wrote"
)
_PRESENT_VERBS = _word_set("is are has have does will would can cannot could must owes wants")
_NON_VERBS_IN_ED = _word_set(
    "hundred sacred wicked naked crooked beloved rugged ragged hatred kindred shed sled"
)
_DETERMINERS = _word_set(
    "the a an his her their its some no every all both another this that one two three four five six ten"
)
_PRONOUNS = _word_set("someone somebody nobody everyone something nothing everything him them it he she they")
_PREPOSITIONS = _word_set(
    "about across after against along at before behind by during for from in into near of off on out over "
    "past through to under up with without"
)
# What takes no article after a verb or a preposition.
_WITHOUT_ARTICLE = _word_set(
    "again alone and apart asleep away back down here home late never not or there together twice well "
    "bread cards dawn debt dice dusk fire gold grain help love midnight money night noon peace sea supper "
    "town trouble water work spring summer autumn winter"
)
# After these verbs comes no noun that needs an article: `felt sad`, `helped carry`.
_VERBS_WITHOUT_OBJECT = _word_set("helped was were became felt went came got grew fell seemed looked")
_QUESTION_WORDS = _word_set("who what why how where when whether")
# A word of the first person, but not the start of something like "I.D".
_SAYS_I = r"\b(?:I|[Mm][ey]|[Ww]e|us|[Oo]ur|myself)\b(?!\.\w)"
_FIRST_PERSON = _word_set("i im me my we us our")
# An engine's words for a file, which say nothing of what is in it.
_BOOKKEEPING = _word_set(
    "interaction observation reflection secondhand rumor memory memories note entry event log turn scene "
    "session chat dialogue conversation encounter passage advance update untitled test draft new misc npc"
)
_NOUNS_IN_ING = _word_set("wedding missing morning evening spring king ring burning drowning hanging meeting")
# An engine's clock reading, or the number that tells files of one name apart.
_SERIAL_NUMBER = r"[0-9]{6,}|[0-9]{1,2}"
_BEFORE_A_REAL_NUMBER = _word_set("of in at by to for day year number")
_NEVER_AFTER_THE = _DETERMINERS | _PRONOUNS | _PREPOSITIONS | _word_set("and away back down not")
_QUOTATION = r"[\"“][^\"“”]*[\"”]"
# A stop and a space. After a word as short as `Dr`, a stop may end no sentence.
_SENTENCE_BREAK = r"(?:(?<=[a-z]{2}[^\W_])|(?<= [a-z]{2}))[.!?]+ "
_WORD_INSIDE_A_SENTENCE = r"(?<=[^\W\d_] |, )[^\W\d_]{2,}"
_THIRD_PERSON = r"\b(?:he|she|they|him|her|them|his|hers|theirs?|(?:him|her|them)sel(?:f|ves))\b"
_MAX_GIST_LENGTH = 300
_MAX_TOPIC_WORDS = 4
_MAX_NUMBER_DIGITS = 4


class EventText(NamedTuple):
    """An event in words. Its `shape` names the list of wordings that they fit.

    An `event` is a clause ("the barn burned"), a `topic` is a noun ("the barn fire"), and a `phrase` is
    anything else.
    """

    shape: Literal["event", "phrase", "topic"]
    text: str
    is_quotation: bool = False
    """Whether it needs quotation marks, as when it says `I` and does not mean the hearer."""


def names_in(text: str) -> dict[str, str]:
    """Return the words that have a capital inside a sentence, by their slugs."""
    names = {}
    for word in re.findall(_WORD_INSIDE_A_SENTENCE, text):
        if not word.istitle():
            continue
        slug = slugified(word)
        if slug and slug not in _DETERMINERS:
            names[slug] = word
    return names


def event_from_gist(gist: str, body: str, names: Collection[str]) -> EventText | None:
    """Turn a gist, which is one line of plain text, into part of a sentence. Return None if it has no words.

    `names` are the words, in lower case, that are someone's name.
    """
    text = cut(gist, _MAX_GIST_LENGTH).strip(" .!?;:,。！？")
    if re.fullmatch(_QUOTATION, text):
        text = text[1:-1].strip(" .!?")
    if not any(char.isalnum() for char in text):
        return None
    outside_quotations = re.sub(_QUOTATION, "", text)
    if re.search(_SAYS_I, outside_quotations):
        return EventText("phrase", text, is_quotation=True)
    sentences = re.split(_SENTENCE_BREAK, text)
    joined = "; ".join(_without_leading_capital(sentence, body, names) for sentence in sentences)
    if len(sentences) == 1 and _find_verb(text.split()) is not None:
        return EventText("event", joined)
    return EventText("phrase", joined)


def _without_leading_capital(sentence: str, body: str, names: Collection[str]) -> str:
    """Put a sentence's first word in lower case, if it is known to be no name."""
    first_word = sentence.partition(" ")[0]
    if not first_word.istitle():
        return sentence
    word = first_word.lower()
    is_lower_case_in_body = word in re.findall(r"\w+", body) and word not in names
    if word in _DETERMINERS or word in _PRONOUNS or is_lower_case_in_body:
        return sentence[0].lower() + sentence[1:]
    return sentence


def is_deed_of(event: EventText, name_pattern: str) -> bool:
    """Return whether an event is a clause with one person alone as its subject: "Mira struck the miller"."""
    name = re.match(name_pattern, event.text)
    if name is None or event.shape != "event":
        return False
    # The verb must come straight after the name.
    return _find_verb(event.text.split()) == len(name[0].split())


def in_first_person(event: EventText, name_pattern: str) -> EventText:
    """Return an event as someone who is named in it would say it: "Mira fined me".

    Where the grammar is in doubt, the words stay as they are, and become a quotation.
    """
    quotation = event._replace(is_quotation=True)
    pieces = re.split(name_pattern, event.text)
    # Two pieces mean that the name stands in the text exactly once.
    if event.is_quotation or len(pieces) != 2 or re.search(_QUOTATION, event.text):
        return quotation
    before, after = pieces
    words_before = before.split()
    # In "Tomas lost his temper", `his` may be Tomas or someone else. And "old Tomas" is no "old me".
    if re.search(_THIRD_PERSON, after) or (words_before and not _may_precede_pronoun(words_before[-1])):
        return quotation
    if after.startswith(("'s ", "’s ")):
        return event._replace(text=f"{before}my{after[2:]}")
    pronoun = _pronoun_between(words_before, after.split())
    if pronoun is None or event.shape != "event":
        return quotation
    return event._replace(text=f"{before}{pronoun}{after}")


def _may_precede_pronoun(word: str) -> bool:
    """Return whether "I" or "me" can follow a word: "and", a preposition or a verb."""
    return word == "and" or word in _PREPOSITIONS or word in _PRESENT_VERBS or _is_past_tense(word)


def _pronoun_between(before: list[str], after: list[str]) -> str | None:
    """Return "I" or "me" for a name that stands between these words of a clause, or None if in doubt."""
    next_word = after[0] if after else ""
    if _find_verb(before) is None:
        is_subject = not before or before[-1] == "and"
        # A verb in the present would have to change too.
        if is_subject and _is_past_tense(next_word):
            return "I"
        return None
    starts_a_clause = _is_past_tense(next_word) or next_word in _PRESENT_VERBS
    # A capital may be the rest of a name, and a comma or a `the` may bring a description.
    goes_on_naming = next_word == "the" or re.match(r"[^a-z0-9]", next_word)
    if starts_a_clause or goes_on_naming:
        return None
    return "me"


def event_from_slug(slug: str, names: Mapping[str, str]) -> EventText | None:
    """Turn a slug into a clause or a topic. Return None if it reads as neither.

    `names` has what to write for each word that is someone's name.
    """
    words = re.findall(r"[^\W_]+", slug)
    while _ends_with_serial_number(words):
        words.pop()
    if not _is_tellable(words):
        return None
    if "player" in words[1:]:
        # The player's name brings its own article.
        before_player = words.index("player", 1) - 1
        if words[before_player] == "the":
            del words[before_player]
    verb_index = _find_verb(words)
    if verb_index is None:
        return _topic(words, names)
    return EventText("event", " ".join(_with_articles(words, verb_index, names)))


def _ends_with_serial_number(words: list[str]) -> bool:
    """Return whether a slug's last word is a counter or a clock reading, unlike the 3 of `day-3`."""
    if len(words) < 2 or words[-2] in _BEFORE_A_REAL_NUMBER:
        return False
    return re.fullmatch(_SERIAL_NUMBER, words[-1]) is not None


def _is_tellable(words: list[str]) -> bool:
    """Return whether a slug's words are ordinary ones that someone else could say, and no code."""
    if not words or words[0].isdigit():
        return False
    for word in words:
        is_short_number = word.isdigit() and len(word) <= _MAX_NUMBER_DIGITS
        if word in _FIRST_PERSON or not (word.isalpha() or is_short_number):
            return False
    return True


def _topic(words: list[str], names: Mapping[str, str]) -> EventText | None:
    """Turn words without a verb into a topic, such as "the barn fire" or "Mira's wedding"."""
    owner = []
    if words[0] in names:
        # A first name may have a surname after it.
        owner = [names[word] for word in words[:2] if word in names]
    thing = words[len(owner) :]
    if not _is_noun_phrase(thing, names):
        return None
    # Without an owner, the first word may be a plural. After a name it is likelier a verb: `mira-leaves`.
    if owner and thing[0].endswith("s"):
        return None
    phrase = _with_articles(thing, None, names)
    if owner:
        # The owner takes the place of the article.
        phrase[0] = " ".join(owner) + "'s"
    return EventText("topic", " ".join(phrase))


def _is_noun_phrase(words: list[str], names: Mapping[str, str]) -> bool:
    """Return whether a few words name a thing, with no sign of a verb among them."""
    if not words or len(words) > _MAX_TOPIC_WORDS or not _BOOKKEEPING.isdisjoint(words):
        return False
    first = words[0]
    is_participle = first.endswith("ing") and first not in _NOUNS_IN_ING
    if _is_past_tense(first) or is_participle or first in _PREPOSITIONS:
        return False
    for before, word in pairwise(words):
        starts_an_object = word in names or word in _DETERMINERS
        if starts_an_object and before not in _PREPOSITIONS:
            return False
    return True


def _is_past_tense(word: str) -> bool:
    """Guess whether a word is a verb in the past tense: an irregular one, or most that end in `ed`."""
    if word in _IRREGULAR_PAST or word in ("agreed", "freed"):
        return True
    # `red` and `need` are not verbs in the past.
    has_ending = len(word) > 3 and word.endswith("ed") and not word.endswith("eed")
    return has_ending and word.islower() and word not in _NON_VERBS_IN_ED


def _find_verb(words: list[str]) -> int | None:
    """Return the index of a clause's verb. `the burned barn` and `a fight over lost sheep` have none."""
    for index in range(1, len(words)):
        word = words[index]
        before = words[index - 1]
        if word in ("who", "which", "that") or before.lower() in _QUESTION_WORDS:
            return None  # Any later verb belongs to an inner clause.
        is_verb_form = _is_past_tense(word) or word in _PRESENT_VERBS
        if not is_verb_form or _comes_before_a_noun(before):
            continue
        lacks_subject = _is_past_tense(words[0])
        is_passive = words[index + 1 : index + 2] == ["by"]
        if lacks_subject or is_passive:
            return None
        return index
    return None


def _comes_before_a_noun(word: str) -> bool:
    """Return whether a word makes a past form after it an adjective, as `the` does in `the burned barn`."""
    return word.lower() in _DETERMINERS or word.lower() in _PREPOSITIONS or word.endswith(("'s", "’s"))


def _with_articles(words: list[str], verb_index: int | None, names: Mapping[str, str]) -> list[str]:
    """Put back the articles and names that a slug drops, as in `player-stole-from-merchant`."""
    restored = []
    for index, word in enumerate(words):
        if word not in names and _needs_article(words, index, verb_index):
            restored.append("the")
        restored.append(names.get(word, word))
    return restored


def _needs_article(words: list[str], index: int, verb_index: int | None) -> bool:
    """Return whether the word at `index` starts a subject or an object that lacks its `the`."""
    word = words[index]
    if word in _NEVER_AFTER_THE or word.isdigit():
        return False
    if index == 0:
        return True
    if word.endswith("ly") or _is_past_tense(word) or (word in _WITHOUT_ARTICLE and word == words[-1]):
        return False
    before = words[index - 1]
    if index - 1 == verb_index:
        return before not in _VERBS_WITHOUT_OBJECT and not word.endswith("ing")
    # After `to` may come a verb.
    return before in _PREPOSITIONS and before != "to"
