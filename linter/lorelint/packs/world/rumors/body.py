"""The body of a generated rumor: the hearer's own thought of what they were told."""

import hashlib
import re
from typing import NamedTuple
from unicodedata import category

from lorelint.documents.phrases import one_line
from lorelint.documents.text import composed
from lorelint.packs.world.memories.prose import count_sentences
from lorelint.packs.world.names import TITLES
from lorelint.packs.world.rumors.event_text import Telling, from_gist, from_slug, names_in
from lorelint.packs.world.rumors.passing_on import rumor_slug
from lorelint.packs.world.rumors.wordings import MARKUP, PLACEHOLDER, Wordings

_DENIED = r"\b(?:not|never)\s+(?:(?:very|so|at all)\s+)?\w+"
_INERT = str.maketrans("[]", "()", "\ufeff\ufffe\uffff")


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
    """Two sentences on one line. The same input always gives the same ones."""
    telling = _told_gist(news, hearer, wordings) or _told_slug(news, hearer, wordings)
    is_talked_of = hearer.id == news.subject.id or bool(telling and _is_named(hearer, news, telling.text))
    subject = _subject(news.subject, wordings)
    is_private = not subject or news.subject.id == news.teller.id
    arrivals = wordings["talked_of" if is_talked_of else "retold" if news.is_retold else "firsthand"]
    shape = telling.shape if telling else "private" if is_private else "vague"
    voice = _voice(temperament, wordings)
    replies = is_talked_of and (voice.get("reply") or wordings["temperament"]["other"].get("reply"))
    choices = arrivals.get(shape) or arrivals["event" if telling else "vague"], replies or voice["doubt"]
    dice = hashlib.sha256(f"{hearer.id}/{news.slug}/{news.gist}".encode(errors="replace")).digest()
    arrival, thought = (lines[die % len(lines)] for lines, die in zip(choices, dice, strict=False))

    words = {"teller": _plain(news.teller.name), "subject": subject, "event": telling.text if telling else ""}
    # "Dr. Ames" keeps its stop; a name or a gist that would end the sentence loses its punctuation.
    for name in words:
        if count_sentences(_filled(arrival, {name: words[name]})) > count_sentences(_filled(arrival, {})):
            words[name] = _without_stops(words[name], ";" if name == "event" else "")
    if telling and telling.is_quotation and not re.search(r"[\"“«„]\s?\{event\}", arrival):
        words["event"] = f"“{words['event']}”"
    return f"{_filled(arrival, words)} {_filled(thought, words)}"


def _filled(wording: str, words: dict[str, str]) -> str:
    text = one_line(re.sub(PLACEHOLDER, lambda name: words.get(name[1]) or "someone", wording))
    return text[0].upper() + text[1:] if wording.startswith("{") else text


def _plain(text: str) -> str:
    """One line that Markdown reads as words."""
    text = composed(text).translate(_INERT).replace("\\n", " ")
    return one_line(re.sub(MARKUP, " ", text))


def _without_stops(text: str, instead: str) -> str:
    """Only letters with their marks, digits, and the punctuation that is usual inside a sentence."""
    text = re.sub(r"[.!?。！？]+(?=\s*\w)", f"{instead} ", text)
    kept = (char if category(char)[0] in "LMN" or char in "'’\"“”-,;:()" else " " for char in text)
    return " ".join("".join(kept).split())


def _subject(subject: Person, wordings: Wordings) -> str:
    return _plain(subject.name or wordings["subjects"].get(subject.id, ""))


def _names(news: News, hearer: Person) -> dict[str, str]:
    people = (person.name for person in (news.teller, news.subject, hearer, *news.others))
    return names_in(_plain(f"{news.body} and {' '.join(people)}"))


def _told_gist(news: News, hearer: Person, wordings: Wordings) -> Telling | None:
    """A model may call someone by their id, which no NPC would."""
    called = {each.id: each.name for each in (news.teller, news.subject, hearer) if "-" in each.id}
    gist = re.sub(r"[\w-]+", lambda word: called.get(word[0]) or word[0], news.gist)
    if news.is_english and news.subject.id == "player" and (player := wordings["subjects"].get("player")):
        gist = re.sub(r"(?:\A|\b[Tt]he )[Pp]layer\b", lambda _: player, gist)
    return from_gist(_plain(gist), news.body, _names(news, hearer)) if gist else None


def _told_slug(news: News, hearer: Person, wordings: Wordings) -> Telling | None:
    if not news.is_english:
        return None
    names = _names(news, hearer)
    names["player"] = wordings["subjects"].get("player", "player")
    return from_slug(rumor_slug(news.slug).removeprefix("heard-"), names)


def _is_named(hearer: Person, news: News, event: str) -> bool:
    """A first name will do, unless the teller or the subject has it too."""
    name, others = _plain(hearer.name), f"{news.teller.name} {news.subject.name}".split()
    first = name.partition(" ")[0]
    called = name if first in others or first.lower() in TITLES else first
    return bool(called) and re.search(rf"(?<!\w){re.escape(called)}(?!\w)", event) is not None


def _voice(temperament: str, wordings: Wordings) -> dict[str, list[str]]:
    """The wordings of the first temperament that the text names, or else hints at."""
    voices: dict[str, dict[str, list[str]]] = {
        name.casefold(): voice for name, voice in wordings["temperament"].items()
    }
    words = re.findall(r"[^\W_]+", re.sub(_DENIED, "", temperament.casefold()))
    named = [voices[word] for word in words if word in voices and word != "other"]
    hinted = [voice for word in words for voice in voices.values() if word in voice.get("also", ())]
    return (named or hinted or [voices["other"]])[0]
