"""Write the body of a generated rumor: the hearer's own thought about what they were told."""

import hashlib
import re
from typing import NamedTuple
from unicodedata import category

from lorelint.documents.phrases import one_line
from lorelint.documents.text import composed
from lorelint.packs.world.memories.prose import count_sentences
from lorelint.packs.world.names import TITLES
from lorelint.packs.world.rumors.event_text import EventText, event_from_gist, event_from_slug, names_in
from lorelint.packs.world.rumors.passing_on import rumor_slug
from lorelint.packs.world.rumors.wordings import MARKUP, PLACEHOLDER, Wordings

# A word that is denied, as in "not very kind".
_DENIED_WORD = r"\b(?:not|never)\s+(?:(?:very|so|at all)\s+)?\w+"
# Square brackets could start a link, and the three others are no text.
_WITHOUT_LINKS = str.maketrans("[]", "()", "\ufeff\ufffe\uffff")
_EVENT_IN_QUOTES = r"[\"“«„]\s?\{event\}"
_INNER_PUNCTUATION = "'’\"“”-,;:()"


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


def rumor_body(news: News, hearer: Person, temperament: str, wordings: Wordings) -> str:
    """Return two sentences on one line: how the news arrived, and what the hearer makes of it.

    The same input always gives the same sentences.
    """
    event = _describe_event(news, hearer, wordings)
    is_about_hearer = hearer.id == news.subject.id
    if event and _names_hearer(event.text, hearer, news):
        is_about_hearer = True

    # The hash stands in for dice, so that hearers differ but no run does.
    dice = hashlib.sha256(f"{hearer.id}/{news.slug}/{news.gist}".encode(errors="replace")).digest()
    arrivals = _arrival_wordings(news, event, is_about_hearer, wordings)
    thoughts = _thought_wordings(temperament, is_about_hearer, wordings)
    arrival = arrivals[dice[0] % len(arrivals)]
    thought = thoughts[dice[1] % len(thoughts)]

    values = {"teller": _plain_text(news.teller.name), "subject": _subject_name(news, wordings), "event": ""}
    if event:
        values["event"] = event.text
    values = {name: _kept_in_one_sentence(arrival, name, value) for name, value in values.items()}
    if event and event.is_quotation and not re.search(_EVENT_IN_QUOTES, arrival):
        values["event"] = f"“{values['event']}”"
    return f"{_fill_in(arrival, values)} {_fill_in(thought, values)}"


def _arrival_wordings(
    news: News, event: EventText | None, is_about_hearer: bool, wordings: Wordings
) -> list[str]:
    """Return the wordings that fit the first sentence, which says who told the hearer what."""
    table_name = "firsthand"
    if is_about_hearer:
        table_name = "talked_of"
    elif news.is_retold:
        table_name = "retold"
    table: dict[str, list[str]] = wordings[table_name]
    # A project's own table is only required to have `event` and `vague`.
    if event:
        return table.get(event.shape) or table["event"]
    if news.subject.id == news.teller.id or not _subject_name(news, wordings):
        return table.get("private") or table["vague"]
    return table["vague"]


def _thought_wordings(temperament: str, is_about_hearer: bool, wordings: Wordings) -> list[str]:
    """Return the wordings that fit the second sentence: a doubt, or a reply to talk about oneself."""
    voice = _voice_for(temperament, wordings)
    if is_about_hearer:
        return voice.get("reply") or wordings["temperament"]["other"].get("reply") or voice["doubt"]
    return voice["doubt"]


def _voice_for(temperament: str, wordings: Wordings) -> dict[str, list[str]]:
    """Return the wordings of the first temperament that a soul's text names, or else hints at."""
    voices: dict[str, dict[str, list[str]]] = {}
    for name, voice in wordings["temperament"].items():
        voices[name.casefold()] = voice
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
    return event_from_slug(rumor_slug(news.slug).removeprefix("heard-"), names)


def _gist_with_names(news: News, hearer: Person, wordings: Wordings) -> str:
    """Return the gist with a name in place of each id, and of "the player". No NPC would say those."""
    # An id of one word could be an ordinary word.
    name_by_id = {
        person.id: person.name for person in (news.teller, news.subject, hearer) if "-" in person.id
    }
    gist = re.sub(r"[\w-]+", lambda word: name_by_id.get(word[0]) or word[0], news.gist)
    player_name = wordings["subjects"].get("player")
    if news.is_english and news.subject.id == "player" and player_name:
        gist = re.sub(r"(?:\A|\b[Tt]he )[Pp]layer\b", lambda _: player_name, gist)
    return gist


def _subject_name(news: News, wordings: Wordings) -> str:
    """Return what to call the memory's subject, or an empty string if it has no name."""
    return _plain_text(news.subject.name or wordings["subjects"].get(news.subject.id, ""))


def _names_hearer(text: str, hearer: Person, news: News) -> bool:
    """Return whether a text names the hearer. A first name will do, unless teller or subject shares it."""
    name = _plain_text(hearer.name)
    first_name = name.partition(" ")[0]
    others_names = f"{news.teller.name} {news.subject.name}".split()
    if first_name not in others_names and first_name.lower() not in TITLES:
        name = first_name
    if not name:
        return False
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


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
    if wording.startswith("{"):
        return text[0].upper() + text[1:]
    return text


def _plain_text(text: str) -> str:
    """Return a text as one line in which Markdown finds no markup."""
    text = composed(text).translate(_WITHOUT_LINKS).replace("\\n", " ")
    return one_line(re.sub(MARKUP, " ", text))
