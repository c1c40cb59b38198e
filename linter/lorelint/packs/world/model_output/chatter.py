"""Tell whether English words read as a model's own talk about the memory that it was asked for.

Such words may be deleted, so nothing counts that an NPC or an agent might say as well.
"""

import re

from lorelint.model import Span
from lorelint.regex import regex

# From a letter to a stop that a space follows, or to the end of the line.
_SENTENCE = regex(r"[^\W_](?:[^.!?\n]|[.!?](?=\S))*+[.!?]?")
_MEMORY = r"(?:memory|entry|version|draft)"
# The patterns below are matched against one sentence in lower case.
_THE_TASK = r"""
    \bemotional_valence\b | \bmemory\ (?:file|entry)\b
    | \b(?:write|generate|create|produce|draft)\ (?:an?|the|this)\ (?:\w+\ )?memory\b
"""
# How a model starts to think aloud: "The user wants…", "Let me draft…".
_REASONING = regex(
    rf"""{_THE_TASK}
    | \b(?:the\ user|the\ prompt)(?:'s|\ (?:wants?|wanted|asks?|asked|is|has|needs?|says?|requested|gave))\b
    | \A(?:(?:okay|ok|alright|hmm),\ (?:so\ )?)?let(?:\ me|'s)\ (?:write|draft|craft|think\ step)\b""",
    re.VERBOSE,
)
_ABOUT_MEMORIES = regex(r"\b(?:memory|memories|npc|front ?matter|(?:emotional_)?valence)\b", re.IGNORECASE)
# What a model says to whoever asked: "Let me know if…", "Here is the memory".
_CHATTER = regex(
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
# The chatter that is unmistakable even with no tag or fence before it.
_SIGN_OFF = regex(
    rf"""\b(?:let\ me\ know\ if|would\ you\ like|want\ me\ to)\b.*
        \b(?:(?:another|different|\w+er)\ {_MEMORY}|more\ memories|any\ (?:adjustments|tweaks|revisions)
          |me\ to\ (?:adjust|revise|tweak|generate))\b
    | \A(?:i\ )?hope\ this\ helps\W*\Z | \Aword\ count: | \Anote\W+i\ (?:kept|set|chose)\ the\ weight\b
    | \Athis\ memory\ (?:captures|conveys)\b | \Athe\ memory\ above\b""",
    re.VERBOSE,
)
_LIST_MARKS = ("- ", "* ", "1. ")
_QUOTATION_MARKS = "\"'“‘«>—"
_BLANK_LINE = regex(r"\n\s*\n")
_MAX_SENTENCE_LENGTH = 300


def is_reasoning(text: str) -> bool:
    """Return whether a text starts as a model's thinking, and speaks of memories."""
    return _first_sentence_matches(_REASONING, text) and _ABOUT_MEMORIES.search(text) is not None


def opens_as_chatter(text: str) -> bool:
    """Return whether a text's first sentence is addressed to whoever asked the model."""
    return _first_sentence_matches(_CHATTER, text)


def is_chatter(text: str) -> bool:
    """Return whether every sentence is addressed to whoever asked, or is in a list that goes with that."""
    if not opens_as_chatter(text):
        return False
    for paragraph in _BLANK_LINE.split(text):
        if paragraph.lstrip().startswith(_LIST_MARKS):
            continue
        for sentence in _SENTENCE.findall(paragraph):
            if not _matches(_CHATTER, sentence):
                return False
    return True


def find_sign_off(text: str) -> Span | None:
    """Return the span of the last paragraph's first sentence, if only a model would write that."""
    above, _, last_paragraph = text.rstrip().rpartition("\n\n")
    # A lone paragraph is the memory itself, and a quotation is what someone in it said.
    if not above.strip() or last_paragraph.lstrip()[0] in _QUOTATION_MARKS:
        return None
    sentence = _SENTENCE.search(text, len(above))
    if sentence and _matches(_SIGN_OFF, sentence[0]):
        return sentence.span()
    return None


def _first_sentence_matches(pattern: re.Pattern[str], text: str) -> bool:
    sentence = _SENTENCE.search(text)
    return sentence is not None and _matches(pattern, sentence[0])


def _matches(pattern: re.Pattern[str], sentence: str) -> bool:
    """Return whether a pattern is in the start of a sentence, in lower case and with straight apostrophes."""
    simplified = sentence[:_MAX_SENTENCE_LENGTH].lower().replace("’", "'")
    return pattern.search(simplified) is not None
