"""Whether English words read as a model's own talk about the memory that it was asked for.

Words that do may be left out, so what an NPC or an agent might say as well is not enough.
"""

import re

from lorelint.model import Span
from lorelint.regex import regex

_SENTENCE = regex(r"[^\W_](?:[^.!?\n]|[.!?](?=\S))*+[.!?]?")
_MEMORY = r"(?:memory|entry|version|draft)"
_THE_TASK = r"""
    \bemotional_valence\b | \bmemory\ (?:file|entry)\b
    | \b(?:write|generate|create|produce|draft)\ (?:an?|the|this)\ (?:\w+\ )?memory\b
"""
_REASONS = regex(
    rf"""{_THE_TASK}
    | \b(?:the\ user|the\ prompt)(?:'s|\ (?:wants?|wanted|asks?|asked|is|has|needs?|says?|requested|gave))\b
    | \A(?:(?:okay|ok|alright|hmm),\ (?:so\ )?)?let(?:\ me|'s)\ (?:write|draft|craft|think\ step)\b""",
    re.VERBOSE,
)
_OF_A_MEMORY = regex(r"\b(?:memory|memories|npc|front ?matter|(?:emotional_)?valence)\b", re.IGNORECASE)
_CHATS = regex(
    rf"""{_THE_TASK}
    | \A(?: (?:please\ |just\ )?let\ me\ know
        (?:\W*\Z | \ (?:if|whether|how|what)\ (?:this|that|it|any\w*|you(?:'d|\ would)?\ (?:like|want|need)))
      | (?:please\ )?feel\ free\ to\ (?:ask|adjust|revise|tweak|edit|change|modify|let\ me)
      | would\ you\ like\ (?:me\ to|any|another\ {_MEMORY}|more\ memories) | (?:do\ you\ )?want\ me\ to
      | if\ you(?:'d|\ would)?\ (?:like|want|need|prefer)\b.*\b(?:i\ can|let\ me\ know)
      | (?:i\ )?hope\ (?:this|that)\ (?:helps|works|fits|captures|is\ what|meets)
      | (?:is\ there\ |need\ )?anything\ else(?:\W*\Z|\ (?:you|i\ can)) | happy\ to\ (?:adjust|revise|help)
      | (?:shall|should|can)\ i\ (?:adjust|revise|generate|add\ more|write\ another)
      | i\ can\ (?:also\ )?(?:adjust|revise|generate)
      | (?:this|the)\ (?:{_MEMORY}\ )?(?:captures|reflects|conveys|keeps\ to)
      | (?:this|the)\ {_MEMORY}\ (?:above|uses|follows|(?:is|was|has\ been)\ (?:written|saved|created))
      | here(?:'s|\ is)\ (?:an?|the|your|another)\ (?:\w+\ )?{_MEMORY}
      | i(?:'ve|\ have)?\ (?:set|kept|used|chose|chosen|written|created|saved)
        \ (?:the|a|this)\ (?:weight|{_MEMORY})
    )(?!\w)
    | \A(?:notes?|explanation|rationale)\**:.*\b(?:memory|weight|sentences?|tone|voice|kept\ it)\b""",
    re.VERBOSE,
)
_SIGNS_OFF = regex(
    rf"""\b(?:let\ me\ know\ if|would\ you\ like|want\ me\ to)\b.*
        \b(?:(?:another|different|\w+er)\ {_MEMORY}|more\ memories|any\ (?:adjustments|tweaks|revisions)
          |me\ to\ (?:adjust|revise|tweak|generate))\b
    | \A(?:i\ )?hope\ this\ helps\W*\Z | \Aword\ count: | \Anote\W+i\ (?:kept|set|chose)\ the\ weight\b
    | \Athis\ memory\ (?:captures|conveys)\b | \Athe\ memory\ above\b""",
    re.VERBOSE,
)
_ITEMS = ("- ", "* ", "1. ")
_GAP = regex(r"\n\s*\n")


def _says(talk: re.Pattern[str], sentence: str) -> bool:
    return talk.search(sentence[:300].lower().replace("’", "'")) is not None


def _opens_with(talk: re.Pattern[str], text: str) -> bool:
    sentence = _SENTENCE.search(text)
    return bool(sentence and _says(talk, sentence[0]))


def is_reasoning(text: str) -> bool:
    return _opens_with(_REASONS, text) and _OF_A_MEMORY.search(text) is not None


def opens_as_chatter(text: str) -> bool:
    return _opens_with(_CHATS, text)


def is_chatter(text: str) -> bool:
    """Whether each sentence is addressed to whoever asked, or is in a list that goes with that."""
    prose = (each for each in _GAP.split(text) if not each.lstrip().startswith(_ITEMS))
    return opens_as_chatter(text) and all(
        _says(_CHATS, sentence) for each in prose for sentence in _SENTENCE.findall(each)
    )


def sign_off(text: str) -> Span | None:
    """Where a last paragraph opens with what only a model would write, though no tag or fence sets it off."""
    above, _, last = text.rstrip().rpartition("\n\n")
    if above.strip() and last.lstrip()[0] not in "\"'“‘«>—":
        sentence = _SENTENCE.search(text, len(above))
        if sentence and _says(_SIGNS_OFF, sentence[0]):
            return sentence.span()
    return None
