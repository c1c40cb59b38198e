"""Write the body of a generated memory: the NPC's own thought about what they heard or saw."""

import hashlib
import re
from typing import NamedTuple
from unicodedata import category, normalize

from lorelint.documents.phrases import one_line
from lorelint.documents.text import composed
from lorelint.packs.world.memories.prose import count_sentences
from lorelint.packs.world.names import TITLES
from lorelint.packs.world.rumors.event_text import (
    EventText,
    event_from_gist,
    event_from_slug,
    in_first_person,
    is_deed_of,
    names_in,
)
from lorelint.packs.world.rumors.passing_on import sighting_slug
from lorelint.packs.world.rumors.wordings import (
    GENERAL_TABLES,
    MARKUP,
    PLACEHOLDER,
    Wordings,
    shipped_wordings,
)

# A word that is denied, as in "not very kind".
_DENIED_WORD = r"\b(?:not|never)\s+(?:(?:very|so|at all)\s+)?\w+"
# Square brackets could start a link, and the three others are no text.
_WITHOUT_LINKS = str.maketrans("[]", "()", "\ufeff\ufffe\uffff")
_ACCENT = r"[\u0300-\u036f]"
_EVENT_IN_QUOTES = r"[\"“«„]\s?\{event\}"
_INNER_PUNCTUATION = "'’\"“”-,;:()"
# For each table of first sentences, the lists of second sentences that can follow, the best first.
_THOUGHT_LISTS = {
    "firsthand": ("doubt",),
    "retold": ("doubt",),
    "talked_of": ("reply", "doubt"),
    "seen": ("watched",),
    "own_account": ("confided", "doubt"),
    "own_rumor": ("doubt",),
    "took_part": ("involved", "reply", "doubt"),
    "lived": ("involved", "watched"),
}


class Person(NamedTuple):
    id: str
    name: str


class News(NamedTuple):
    """The teller's memory. `subject` has no name unless it is an NPC. Only English slugs are told."""

    teller: Person
    subject: Person
    slug: str
    gist: str = ""
    body: str = ""
    others: tuple[Person, ...] = ()
    """Whoever else the slug may name."""
    is_retold: bool = False
    is_english: bool = True
    is_interaction: bool = False
    """Whether the teller dealt with the subject in person."""
    is_seen: bool = False
    """Whether the hearer was an onlooker, and so needed no telling."""


def rumor_body(news: News, hearer: Person, temperament: str, wordings: Wordings) -> str:
    """Return two sentences on one line: how the news arrived, and what the hearer makes of it.

    The same input always gives the same sentences.
    """
    event = _describe_event(news, hearer, wordings)
    table_name = _table_for(news, event, hearer)
    # A special table is dropped when the project has its own version of only the general one.
    if table_name not in wordings:
        table_name = GENERAL_TABLES[table_name]
    hearer_pattern = _name_pattern(hearer, news, hearer)
    if table_name in ("took_part", "lived") and event and re.search(hearer_pattern, event.text):
        event = in_first_person(event, hearer_pattern)

    # The hash stands in for dice, so that hearers differ but no run does.
    dice = hashlib.sha256(f"{hearer.id}/{news.slug}/{news.gist}".encode(errors="replace")).digest()
    arrivals = _arrival_wordings(news, event, hearer, wordings[table_name], wordings)
    thoughts = _thought_wordings(temperament, table_name, wordings)
    arrival = arrivals[dice[0] % len(arrivals)]
    thought = thoughts[dice[1] % len(thoughts)]

    values = {"teller": _plain_text(news.teller.name), "subject": _subject_name(news, wordings), "event": ""}
    if event:
        values["event"] = event.text
    values = {name: _kept_in_one_sentence(arrival, name, value) for name, value in values.items()}
    if event and event.is_quotation and not re.search(_EVENT_IN_QUOTES, arrival):
        values["event"] = f"“{values['event']}”"
    return f"{_fill_in(arrival, values)} {_fill_in(thought, values)}"


def _table_for(news: News, event: EventText | None, hearer: Person) -> str:
    """Return the name of the table of first sentences that fits the parts that teller and hearer played."""
    text = event.text if event else ""
    hearer_pattern = _name_pattern(hearer, news, hearer)
    is_subject = hearer.id == news.subject.id
    is_about_hearer = is_subject or re.search(hearer_pattern, text)
    if news.is_seen and is_about_hearer:
        return "lived"
    if news.is_seen:
        return "seen"
    if is_about_hearer:
        # Someone may be spoken of, or have their barn burned, while they are away.
        is_spoken_of = re.search(rf"\b(?:about|of) {hearer_pattern}", text)
        is_only_owner = not is_subject and re.search(rf"{hearer_pattern}['’]s", text)
        if news.is_interaction and not (news.is_retold or is_spoken_of or is_only_owner):
            return "took_part"
        return "talked_of"
    names_teller = re.search(_name_pattern(news.teller, news, hearer), text)
    if news.is_retold and names_teller:
        return "own_rumor"
    if news.is_retold:
        return "retold"
    if names_teller:
        return "own_account"
    return "firsthand"


def _arrival_wordings(
    news: News, event: EventText | None, hearer: Person, table: dict[str, list[str]], wordings: Wordings
) -> list[str]:
    """Return those of a table's wordings that fit the first sentence, which says how the hearer knows."""
    # A project's own table is only required to have `event` and `vague`.
    if event is None:
        if news.subject.id == news.teller.id or not _subject_name(news, wordings):
            return table.get("private") or table["vague"]
        return table["vague"]
    if event.is_quotation and "quote" in table:
        return table["quote"]
    if "deed" in table and is_deed_of(event, _name_pattern(news.teller, news, hearer)):
        return table["deed"]
    return table.get(event.shape) or table["event"]


def _thought_wordings(temperament: str, table_name: str, wordings: Wordings) -> list[str]:
    """Return the wordings of the second sentence that suit a temperament, and can follow a table's first."""
    voices = (_voice_for(temperament, wordings), wordings["temperament"]["other"])
    for list_name in _THOUGHT_LISTS[table_name]:
        for voice in voices:
            if list_name in voice:
                return voice[list_name]
    # The project's temperaments have only words for hearsay, and nobody doubts what they saw.
    return _thought_wordings(temperament, table_name, shipped_wordings())


def _voice_for(temperament: str, wordings: Wordings) -> dict[str, list[str]]:
    """Return the wordings of the first temperament that a soul's text names, or else hints at."""
    voices: dict[str, dict[str, list[str]]] = {}
    for name, voice in wordings["temperament"].items():
        voices[name.casefold()] = voice
    # "Not very kind" must not count as kind.
    affirmed = re.sub(_DENIED_WORD, "", temperament.casefold())
    words = re.findall(r"[^\W_]+", affirmed)
    for word in words:
        if word in voices and word != "other":
            return voices[word]
    for word in words:
        for voice in voices.values():
            if word in voice.get("also", ()):
                return voice
    return voices["other"]


def _describe_event(news: News, hearer: Person, wordings: Wordings) -> EventText | None:
    """Put the event into words, from the memory's gist or else from its slug."""
    people = (news.teller, news.subject, hearer, *news.others)
    all_names = " ".join(person.name for person in people)
    # The "and" keeps the first name from standing at the start of a sentence, where any word has a capital.
    names = names_in(_plain_text(f"{news.body} and {all_names}"))
    event = event_from_gist(_plain_text(_gist_with_names(news, hearer, wordings)), news.body, names)
    if event or not news.is_english:
        return event
    names["player"] = wordings["subjects"].get("player", "player")
    # That the teller heard or saw it is no part of the event.
    return event_from_slug(sighting_slug(news.slug).removeprefix("saw-"), names)


def _gist_with_names(news: News, hearer: Person, wordings: Wordings) -> str:
    """Return the gist with a name in place of each id, and of "the player". No NPC would say those."""
    # An id of one word could be an ordinary word.
    people = (news.teller, news.subject, hearer)
    name_by_id = {person.id: person.name for person in people if "-" in person.id or "_" in person.id}
    gist = re.sub(r"[\w-]+", lambda word: name_by_id.get(word[0]) or word[0], news.gist)
    player_name = wordings["subjects"].get("player")
    if news.is_english and news.subject.id == "player" and player_name:
        gist = re.sub(r"(?:\A|\b[Tt]he )[Pp]layer\b", lambda _: player_name, gist)
    return gist


def _subject_name(news: News, wordings: Wordings) -> str:
    """Return what to call the memory's subject, or an empty string if it has no name."""
    return _plain_text(news.subject.name or wordings["subjects"].get(news.subject.id, ""))


def _name_pattern(person: Person, news: News, hearer: Person) -> str:
    """Return a regex for a person's name. A first name will do, unless someone else in the news shares it."""
    name = _plain_text(person.name)
    if not name:
        return "(?!)"  # This matches nothing.
    others = [other for other in (news.teller, news.subject, hearer) if other.id != person.id]
    others_names = " ".join(other.name for other in others).split()
    spellings = [name]
    first_name = name.partition(" ")[0]
    if first_name not in others_names and first_name.lower() not in TITLES:
        spellings.append(first_name)
    # A gist often has Tomas for Tomás.
    spellings += [re.sub(_ACCENT, "", normalize("NFD", spelling)) for spelling in spellings]
    longest_first = sorted(spellings, key=len, reverse=True)
    alternatives = "|".join(re.escape(spelling) for spelling in longest_first if spelling)
    return rf"(?<!\w)(?:{alternatives})(?!\w)"


def _kept_in_one_sentence(wording: str, placeholder: str, value: str) -> str:
    """Return a placeholder's value, without its stops if they would split the wording's sentence.

    "Dr. Ames" keeps its stop, and a gist of two sentences gets a semicolon.
    """
    with_value = count_sentences(_fill_in(wording, {placeholder: value}))
    if with_value <= count_sentences(_fill_in(wording, {})):
        return value
    separator = "; " if placeholder == "event" else " "
    value = re.sub(r"[.!?。！？]+(?=\s*\w)", separator, value)
    kept = []
    for char in value:
        is_letter_mark_or_digit = category(char)[0] in "LMN"
        if is_letter_mark_or_digit or char in _INNER_PUNCTUATION:
            kept.append(char)
        else:
            kept.append(" ")
    return " ".join("".join(kept).split())


def _fill_in(wording: str, values: dict[str, str]) -> str:
    """Replace each placeholder in a wording with its value, or with "someone" if it has none."""
    text = one_line(re.sub(PLACEHOLDER, lambda match: values.get(match[1]) or "someone", wording))
    # A value that starts the sentence may lack its capital.
    if wording.startswith("{"):
        return text[0].upper() + text[1:]
    return text


def _plain_text(text: str) -> str:
    """Return a text as one line in which Markdown finds no markup."""
    text = composed(text).translate(_WITHOUT_LINKS).replace("\\n", " ")
    return one_line(re.sub(MARKUP, " ", text))
