"""What can be told of an event, from a memory's gist or else from its slug. The grammar is English."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from lorelint.documents.phrases import cut
from lorelint.slugs import slugified


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PAST = _words(
    "ate became began bent bit bled blew bought broke brought built burnt came caught chose crept cut dealt "
    "did drank drew drove dug fed fell felt fled flew forgave forgot fought found froze gave got grew had "
    "heard held hid hit hung hurt kept knelt knew laid led left lent let lit lost made met paid put quit ran "
    "rang rode rose said sang sank sat saw sent set shook shot shut slept slew sold sought spent spoke stole "
    "stood struck swam swept swore taught thought threw told took tore was went wept were woke won wore wrote"
)
_PRESENT = _words("is are has have does will would can cannot could must owes wants")
_NO_VERBS = _words("hundred sacred wicked naked crooked beloved rugged ragged hatred kindred shed sled")
_DETERMINERS = _words(
    "the a an his her their its some no every all both another this that one two three four five six ten"
)
_PRONOUNS = _words("someone somebody nobody everyone something nothing everything him them it he she they")
_PREPOSITIONS = _words(
    "about across after against along at before behind by during for from in into near of off on out over "
    "past through to under up with without"
)
# What takes no article after a verb or a preposition.
_BARE = _words(
    "again alone and apart asleep away back down here home late never not or there together twice well "
    "bread cards dawn debt dice dusk fire gold grain help love midnight money night noon peace sea supper "
    "town trouble water work spring summer autumn winter"
)
_TAKES_NO_THING = _words("helped was were became felt went came got grew fell seemed looked")
_ASKING = _words("who what why how where when whether")
_SAYS_I = r"\b(?:I|[Mm][ey]|[Ww]e|us|[Oo]ur|myself)\b(?!\.\w)"
_FIRST_PERSON = _words("i im me my we us our")
# An engine's words for a file, which say nothing of what is in it.
_BOOKKEEPING = _words(
    "interaction observation reflection secondhand rumor memory memories note entry event log turn scene "
    "session chat dialogue conversation encounter passage advance update untitled test draft new misc npc"
)
_NOUNS_IN_ING = _words("wedding missing morning evening spring king ring burning drowning hanging meeting")
# An engine's clock reading, or the number that tells files of one name apart.
_SERIAL = r"[0-9]{6,}|[0-9]{1,2}"
_BEFORE_A_REAL_NUMBER = _words("of in at by to for day year number")
_LONGEST_GIST, _LONGEST_TOPIC = 300, 4

Shape = Literal["event", "phrase", "topic"]


class Telling(NamedTuple):
    """An event in words. Its `shape` names the list of wordings that they fit."""

    shape: Shape
    text: str
    is_quotation: bool = False
    """Whether it says `I`, which in the hearer's own sentence would be the hearer."""


def _is_past(word: str) -> bool:
    is_regular = len(word) > 3 and word.endswith("ed") and not word.endswith("eed") and word not in _NO_VERBS
    return word in _PAST or word in ("agreed", "freed") or (is_regular and word.islower())


def _verb_in(words: list[str]) -> int | None:
    """Where the verb of a clause stands. In `the burned barn` and `a fight over lost sheep` there is none."""
    for index, (before, word) in enumerate(pairwise(words), 1):
        is_describing = before.lower() in _DETERMINERS | _PREPOSITIONS or before.endswith(("'s", "’s"))
        if word in ("who", "which", "that") or before.lower() in _ASKING:
            break
        if (_is_past(word) or word in _PRESENT) and not is_describing:
            return None if _is_past(words[0]) or words[index + 1 : index + 2] == ["by"] else index
    return None


def _run_in(sentence: str, body: str, names: Collection[str]) -> str:
    """A sentence as part of another. A word keeps its capital unless the body shows it to be no name."""
    word = sentence.partition(" ")[0]
    is_common = word.istitle() and (
        word.lower() in _DETERMINERS | _PRONOUNS
        or (word.lower() in re.findall(r"\w+", body) and word.lower() not in names)
    )
    return sentence[0].lower() + sentence[1:] if is_common else sentence


def from_gist(gist: str, body: str, names: Collection[str]) -> Telling | None:
    """`gist` is one line of plain text. `names` are the words, in lower case, that are someone."""
    text = cut(gist, _LONGEST_GIST).strip(" .!?;:,。！？")
    if re.fullmatch(r"[\"“][^\"“”]*[\"”]", text):
        text = text[1:-1].strip(" .!?")
    if not any(map(str.isalnum, text)):
        return None
    if re.search(_SAYS_I, re.sub(r"[\"“][^\"“”]*[\"”]", "", text)):
        return Telling("phrase", text, is_quotation=True)
    # After a word as short as `Dr`, a stop may end no sentence.
    first, *more = re.split(r"(?:(?<=[a-z]{2}[^\W_])|(?<= [a-z]{2}))[.!?]+ ", text)
    shape: Shape = "phrase" if more or _verb_in(first.split()) is None else "event"
    return Telling(shape, "; ".join(_run_in(each, body, names) for each in (first, *more)))


def names_in(text: str) -> dict[str, str]:
    """The words with a capital inside a sentence, by their slugs."""
    words = (word for word in re.findall(r"(?<=[^\W\d_] |, )[^\W\d_]{2,}", text) if word.istitle())
    return {slug: word for word in words if (slug := slugified(word)) and slug not in _DETERMINERS}


def _with_articles(words: list[str], verb: int, names: Mapping[str, str]) -> list[str]:
    """A slug drops them: `player-stole-from-merchant`."""
    told = []
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        is_object = index == verb + 1 and before not in _TAKES_NO_THING and not word.endswith("ing")
        starts_a_thing = not index or is_object or (before in _PREPOSITIONS and before != "to")
        is_whole = word in names or word in _DETERMINERS | _PRONOUNS | _PREPOSITIONS or word.isdigit()
        is_bare = index and (word.endswith("ly") or _is_past(word) or (word in _BARE and word == words[-1]))
        is_bare = is_bare or word in ("and", "away", "back", "down", "not")
        if starts_a_thing and not is_whole and not is_bare:
            told.append("the")
        told.append(names.get(word, word))
    return told


def from_slug(slug: str, names: Mapping[str, str]) -> Telling | None:
    """None unless a slug reads as an event. `names` has what to write for each word that is someone."""
    words = re.findall(r"[^\W_]+", slug)
    while len(words) > 1 and re.fullmatch(_SERIAL, words[-1]) and words[-2] not in _BEFORE_A_REAL_NUMBER:
        words.pop()
    is_code = any(not word.isalpha() and not (word.isdigit() and len(word) < 5) for word in words)
    if not words or is_code or words[0].isdigit() or not _FIRST_PERSON.isdisjoint(words):
        return None
    if "player" in words[1:] and words[words.index("player", 1) - 1] == "the":
        del words[words.index("player", 1) - 1]
    if (verb := _verb_in(words)) is not None:
        return Telling("event", " ".join(_with_articles(words, verb, names)))
    owner = [names[word] for word in words[:2] if word in names] if words[0] in names else []
    thing = words[len(owner) :]
    if not thing or len(thing) > _LONGEST_TOPIC or not _BOOKKEEPING.isdisjoint(thing):
        return None
    head = thing[0]
    may_be_verb = _is_past(head) or (head.endswith("ing") and head not in _NOUNS_IN_ING)
    has_object = any(
        (word in names or word in _DETERMINERS) and before not in _PREPOSITIONS
        for before, word in pairwise(thing)
    )
    if may_be_verb or has_object or head in _PREPOSITIONS or (owner and head.endswith("s")):
        return None
    told = _with_articles(thing, len(thing), names)
    return Telling("topic", " ".join([f"{' '.join(owner)}'s", *told[1:]] if owner else told))
