"""What a memory becomes when it is passed on: the rumor's slug, weight and wording."""

import hashlib
import re
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Any
from unicodedata import category

from lorelint.lore.names import slugified
from lorelint.lore.prose import composed, count_sentences

_LONGEST_NAME = 2
_HEARD = r"\A(?:heard-)+"
# An engine's clock reading, or the number that tells files of one name apart.
_SERIAL = r"[0-9]{6,}|[2-9]|[1-9][0-9]"
_BEFORE_A_REAL_NUMBER = frozenset({"of", "in", "at", "by", "to", "for", "day", "year", "number"})
# What would open a comment, a tag, code or a front matter, or is no text at all.
_NOT_IN_A_NAME = r"<!--|-{2,}>?|[<>`\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
_DENIED = r"\b(?:not|never)\s+(?:(?:very|so|at all)\s+)?\w+"


def rumor_slug(slug: str) -> str:
    """The slug of a rumor of the memory with this slug."""
    return "heard-" + re.sub(_HEARD, "", slug)


def rumor_weight(weight: float, factor: float) -> float:
    """The weight times the factor, in decimal, rounded half up to two places."""
    exact = Decimal(str(weight)) * Decimal(str(factor))
    return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))


def rumor_body(
    *, teller: str, slug: str, temperament: str, valence: str, hearer: str, retold: bool, about: str = ""
) -> str:
    """The hearer's own hedged thought, on one line. The same input always gives the same one.

    `teller` is a display name, `slug` that of the teller's memory, and `hearer` an NPC id.
    `retold` means that the teller only heard it too. `about` is the subject's name, if that is an NPC.
    """
    voice, words = _voice(temperament), _event(slug, f"{teller} {about}")
    is_a_name = len(words) <= _LONGEST_NAME
    choices = (
        _wordings()["arrival"]["named" if is_a_name else "quoted"]["retold" if retold else "firsthand"],
        voice[valence if valence in ("positive", "negative") else "neutral"],
        voice["doubt"],
    )
    dice = hashlib.sha256(f"{hearer}/{slug}".encode(errors="replace")).digest()
    arrival, feeling, doubt = (lines[die % len(lines)] for lines, die in zip(choices, dice, strict=False))

    event = f"“{' '.join(words)}”"
    name = " ".join(re.sub(_NOT_IN_A_NAME, " ", composed(teller)).split())
    opening = arrival.format(teller=name or "someone", event=event)
    if count_sentences(opening) != 1:
        # "Dr. Ames" keeps its stop; a name that would end the sentence loses its punctuation.
        opening = arrival.format(teller=_without_stops(name) or "someone", event=event)
    return f"{opening} {feeling} {doubt}"


@cache
def _wordings() -> dict[str, Any]:
    import tomllib
    from importlib.resources import files

    return tomllib.loads(files("lorelint.templates").joinpath("rumors.toml").read_text(encoding="utf-8"))


def _voice(temperament: str) -> dict[str, list[str]]:
    """The wordings of the first temperament that the text names, or else hints at."""
    voices: dict[str, dict[str, list[str]]] = _wordings()["temperament"]
    words = re.findall(r"[^\W_]+", re.sub(_DENIED, "", temperament.casefold()))
    named = [voices[word] for word in words if word in voices and word != "other"]
    hinted = [voice for word in words for voice in voices.values() if word in voice.get("also", ())]
    return (named or hinted or [voices["other"]])[0]


def _event(slug: str, names: str) -> list[str]:
    """A slug's words, with those that are in someone's name spelled as they are there."""
    words = _without_stops(re.sub(_HEARD, "", slug).replace("-", " ").replace("_", " ")).split()
    while len(words) > 1 and re.fullmatch(_SERIAL, words[-1]) and words[-2] not in _BEFORE_A_REAL_NUMBER:
        words.pop()
    if 1 < len(words) <= _LONGEST_NAME and words[0] in ("the", "a", "an"):
        del words[0]  # The wordings for a name bring their own article.
    proper = {
        slugified(word): word for word in _without_stops(names).split() if word.istitle() and word.isalpha()
    }
    return [(proper | {"i": "I", "the": "the"}).get(word, word) for word in words] or ["untitled"]


def _without_stops(text: str) -> str:
    """Only letters with their marks, digits, and the punctuation that is usual inside a name."""
    kept = (char if category(char)[0] in "LMN" or char in "'’\"“”-,:()" else " " for char in text)
    return " ".join("".join(kept).split())
