"""Read a memory's body as prose: count its sentences, and tell its language, its voice and its doubt.

These run on every memory, so each function first tries a cheap test that settles ordinary prose.
"""

import re

from lorelint.documents.prose import (
    is_plain_latin,
)
from lorelint.documents.text import composed
from lorelint.regex import regex


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stops end a sentence with or without a space after them.
_FIRM_STOPS = "。．｡！？؟۔।॥։።፧။។៕།᙮"
_STOPS = ".!?…‼⁇⁈⁉‽" + _FIRM_STOPS
_QUOTES = "\"'“”‘’«»‹›」』"
# A run of stops, which may be spaced as in ". . .", and any closing quotes, brackets or emphasis.
_STOP = regex(
    rf"(?P<marks>[{_STOPS}][{_STOPS}]*+(?: \.(?!\w))*+)"
    rf"(?P<closers>(?:[{_QUOTES})\]}}）】》*_~`]| [»›](?!\w))*+)"
)
# What parts paragraphs: a heading, a rule line, a bullet or a blank line. Or else a line's indentation.
_LAYOUT = regex(r"^[ \t>]*+(?:#{1,6} .*+|[-*_=][-*_= \t]{2,}+\r?$|[-*+•] |\r?$)|^[ \t>]++", re.MULTILINE)
_PARAGRAPH_BREAK = "\0"
_LETTER = regex(r"[^\W_]")
# A word that may hold stops and apostrophes, as "e.g" and "can't" do. It reads the same backwards.
_WORD = regex(r"(?:[^\W_]|(?<=\w)[.'’](?=\w))*")
_NEXT_WORD = regex(r"[\W_]{0,12}+(?P<word>[^\W_]{1,20})(?P<dot>\.?)")
_INITIALS = regex(r"(?:[^\W\d_]\.)*[^\W\d_]")
_FIRST_CJK_CHARACTER = "\u2e80"
_CONTEXT_BEFORE = 60
_CONTEXT_AFTER = 34

_TITLES = _word_set("mr mrs ms mx messrs mme mlle prof capt cpt sgt lt cmdr fr e.g i.e vs cf viz")
_ABBREVIATIONS = _word_set("st dr mt ft jr sr esq ave rd co ltd inc bros ph.d")
_CAPITALISED_ABBREVIATIONS = _word_set("Col Gen Gov Hon Rev Maj Adm Cpl Pvt Sen Br Ste Wm")
_TRAILING_ABBREVIATIONS = _word_set("etc approx ca lb lbs oz hr hrs yr yrs gp pp vol ch al")
_BEFORE_NUMBERS = _word_set("no nos fig jan feb mar apr jun jul aug sep sept oct nov dec")
_SHORTENED = _TITLES | _ABBREVIATIONS | _TRAILING_ABBREVIATIONS


def _not_after_abbreviation() -> str:
    """Return a pattern that fails after an abbreviation's stop, or after a short word with a capital."""
    # A capital with two, three or five characters after it, as in `Col.`, `Capt.` and `Messrs.`.
    pattern = r"(?<![A-Z]..\.)(?<![A-Z]...\.)(?<![A-Z].....\.)"
    # A look-behind has one width, so there is one for each length of abbreviation.
    for length in sorted({len(word) for word in _SHORTENED}):
        words = "|".join(sorted(re.escape(word) for word in _SHORTENED if len(word) == length))
        pattern += rf"(?<!(?<![a-z])(?:{words})\.)"
    return pattern


# Any full stop but one between an ordinary word and a capital or the end.
_DOUBTFUL_STOP = regex(rf"\.(?!(?<=[a-z][a-z]\.)(?= [A-Z]|\Z){_not_after_abbreviation()})")
_SENTENCE_OPENERS = _word_set(
    "I A An The He She It We They You My Our His Her Their Your This That These Those There Then Now But "
    "And So Yet Still No Not Nobody Nothing Everyone Someone What Why How Who When Where If After Before "
    "In On At By For As Maybe Perhaps Later Never"
)
# After these, `…` is a pause inside a sentence.
_BEFORE_A_PAUSE = _word_set(
    "i a an the and but or of to with for from at by as if than was is were are am be my his their our "
    "well oh um er maybe perhaps just then yet because think thought mean said saw like"
)
_SAID = (
    r"(?:said|says?|ask(?:ed|s)?|cried|cries|told|tells|replied|(?:shout|yell|scream|whisper|mutter|call|"
    r"answer|demand|roar|hiss|snapp|bark|growl|gasp|bellow|exclaim|laugh|warn|plead|begg|wonder)(?:ed|s))\b"
)
# Who spoke, after a quotation: " I said" or " Old Tom asked".
_SPEAKER = regex(
    rf" (?:I|(?!(?:He|She|They|We|It|The|Nobody)\b)(?:[^\W\d][\w'’.-]{{0,20}} ?){{1,2}}?) {_SAID}"
)
_SPEECH_VERB = regex(rf"\b{_SAID}")

_COMMAS = (",", "、", "，", "،")
_NEVER_LAST = _word_set("the a an and or but my our your their whose because than")
# A list, a heading, a quotation, a table, code, a signature, or `Mood: grim`.
_NO_SENTENCE = regex(r"\s*+(?:[-*+•#>|—–~\[]|[0-9]{1,3}[.)] |\w+(?: \w+)?: )|    |\t")
# Letters, perhaps joined by `'` or `-`, but not the emoticon "xD".
_PLAIN_WORD = regex(r"(?![xX]D\Z)[\"“‘'(]?[^\W\d_]++(?:['’-][^\W\d_]++)*+")
# What may follow the last stop: a signature such as "— Mira", or the rest of a word such as "notes.md".
_SIGNATURE_OR_WORD = regex(r" ?(?:—|–|--?|~) ?[A-Z][\w .'’-]{0,40}\Z|\w")
_SHORTEST_WRAPPED_LINE = 60
_MAX_CAPTION_WORDS = 4

_LATIN_LETTER = regex(r"[A-Za-z]")
_NON_LATIN_LETTER = regex(r"[^\W\d_\0-\u036f\u1e00-\u1eff]")
_FIRST_PERSON = regex(r"\b(?:i(?!\.e\.)|me|my|mine|myself|we|us|ours?|ourselves)\b")
# The words and phrases that attribute a statement to someone, or cast doubt on it.
_HEDGE = regex(
    r"""\b(?:
    (?:over)?hear(?:d|s|ing|say)? | sa(?:y|ys|id|ying) | t(?:old|ell|ells|elling) | rumou?r\w* | gossip\w*
    | (?:whisper|murmur|mutter|claim|insist|reckon|report|mention|suggest|hint|suspect|doubt|wonder|seem
        |guess|talk|recount|repeat|assert|accus|alleg|suppos|presum|assum|believ|confid|speculat|inform)
      (?:e|es|s|ed|ing|edly|ingly|ably|ful|ation|ations|ion|ions)?
    | swears? | swor[en] | speaks?\ of | spoke\ of | according | apparent(?:ly)? | evidently | ostensibly
    | purported(?:ly)? | reputed(?:ly)? | maybe | perhaps | perchance | mayhap | possibl[ey] | probabl[ey]
    | (?:un)?likely | might | may | could\ (?:be|have) | (?:might|could|must)'ve | must\ have | whether
    | un(?:sure|certain|confirmed|proven|verified|clear) | dubious | s[ck]eptical | suspicions?
    | word\ (?:is|was|has|had|of|from|came|comes|goes|went|got|gets|reached|around|about|on|in)
    | word\ (?:going|spread\w*) | word's | (?:the|their|his|her|\w+'s)\ word
    | tales? | stor(?:y|ies) | news | tidings | grapevine | chatter | scuttlebutt
    | (?:second|third)[-\ ]?hand | wind\ of | (?:going|goes|went)\ a?round | ha(?:s|ve)\ it\ that
    | i\ (?:think|gather|gathered|imagine|understand) | (?:appears?|sounds?)\ (?:that|like|as|to)
    | it\ appears | by\ (?:all|some|most|\w+'s|his|her|their)\ accounts? | who\ knows | if\ so
    | true\ or\ (?:not|false) | if\ (?:[\w']+\ ){0,4}(?:true|right|false) | (?:grain|pinch)\ of\ salt
    | (?:not|never|cannot|\w+n't|hardly)\ (?:\w+\ ){0,2}(?:sure|certain|know|convinced|confirm|vouch|prove)
    | no\ (?:proof|idea) | (?:is|can)\ (?:it|that|this)\ (?:be\ )?true
    )\b""",
    re.VERBOSE,
)


def count_sentences(text: str) -> int:
    """Count sentences as a writer would. Headings and rule lines are none."""
    # In plain prose with no doubtful stop, each ". " parts two sentences.
    if text[:1].isalpha() and not _DOUBTFUL_STOP.search(text) and is_plain_latin(text):
        return text.count(". ") + 1
    return sum(_count_in_paragraph(paragraph) for paragraph in _paragraphs(composed(text)))


def _paragraphs(text: str) -> list[str]:
    """Return each paragraph or list item as one line. One that ends in mid-sentence is joined to the next."""
    paragraphs: list[list[str]] = []
    for block in _LAYOUT.sub(_replace_layout, text).split(_PARAGRAPH_BREAK):
        line = " ".join(block.split())
        if not line:
            continue
        if paragraphs and (paragraphs[-1][-1].endswith((",", ":", ";")) or line[0].islower()):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return [" ".join(lines) for lines in paragraphs]


def _replace_layout(layout: re.Match[str]) -> str:
    """Drop a line's indentation, and turn any other layout into a paragraph break."""
    next_char = layout.string[layout.end() : layout.end() + 1]
    is_indentation = not layout[0].strip(" \t>") and next_char not in ("", "\n")
    if is_indentation:
        return ""
    return _PARAGRAPH_BREAK


def _count_in_paragraph(text: str) -> int:
    """Count the sentences in one line. A stretch with no letter or digit is none."""
    count = 0
    start = 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            if _LETTER.search(text, start, stop.start()):
                count += 1
            start = stop.end()
    if _LETTER.search(text, start):
        count += 1
    return count


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    """Return whether a stop ends the sentence that began at `start`."""
    marks = stop["marks"]
    before = text[max(start, stop.start() - _CONTEXT_BEFORE) : stop.start()]
    after = text[stop.end() : stop.end() + _CONTEXT_AFTER]
    if marks[-1] in _FIRM_STOPS:
        return _firm_stop_ends(stop, before, after)
    following = _NEXT_WORD.match(after)
    # No word follows closely, so there is nothing to carry the sentence on.
    if following is None:
        return True
    word = _last_word(before)
    is_ellipsis = "…" in marks or marks.count(".") > 1
    if not after.startswith(" ") and (is_ellipsis or not _needs_no_space(word, after, following["word"])):
        return False
    # The sentence goes on, as in "bread, ale, etc., and salt".
    if after.lstrip()[0] in ",;:":
        return False
    if marks == ".":
        return _full_stop_ends(stop, before, word, following)
    # From here on the stop is a `!`, a `?` or an ellipsis, which may stand in mid-sentence.
    if following["word"][0].islower():
        return False
    if is_ellipsis:
        return bool(before.strip()) and word.lower() not in _BEFORE_A_PAUSE
    return not _closes_an_insertion(stop, before)


def _last_word(text: str) -> str:
    """Return the word that a text ends with, or an empty string."""
    # Matching the reversed text avoids trying every start.
    backwards = _WORD.match(text[::-1])
    assert backwards is not None
    return backwards[0][::-1]


def _firm_stop_ends(stop: re.Match[str], before: str, after: str) -> bool:
    """Return whether a stop such as `。` ends a sentence."""
    is_decimal_point = stop["marks"] == "．" and before[-1:].isdigit() and after[:1].isdigit()
    # In Japanese, these particles tie a quotation to the rest of its sentence.
    is_in_quotation = bool(stop["closers"]) and after.startswith(("と", "って"))
    return not is_decimal_point and not is_in_quotation


def _needs_no_space(word: str, after: str, next_word: str) -> bool:
    """Return whether a stop may end a sentence though no space follows it."""
    # A lost space, as in "left.Then", is told from "3.5" and "notes.md" by the letters around it.
    is_space_lost = len(word) > 1 and word.islower() and next_word.istitle() and after[0].isupper()
    is_unspaced_script = after[0].isalpha() and after[0] >= _FIRST_CJK_CHARACTER
    return is_space_lost or is_unspaced_script


def _full_stop_ends(stop: re.Match[str], before: str, word: str, following: re.Match[str]) -> bool:
    """Return whether a single `.` after `word` ends a sentence."""
    # The number of a list's item, such as "12.", is no sentence.
    is_item_number = word.isdigit() and len(word) < 3 and before.strip() == word
    is_quoted_midway = bool(stop["closers"]) and following["word"][0].islower()
    return not is_item_number and not is_quoted_midway and not _is_shortened(word, following)


def _is_shortened(word: str, following: re.Match[str]) -> bool:
    """Return whether the `.` after a word only marks an abbreviation or an initial, given what follows."""
    lower = word.lower()
    next_word = following["word"]
    is_before_initial = len(next_word) == 1 and next_word.isupper() and bool(following["dot"])
    if lower in _TITLES:
        return True
    if lower in _BEFORE_NUMBERS:
        return next_word[0].isdigit()
    if lower in _TRAILING_ABBREVIATIONS:
        return not next_word[0].isupper()
    # This is the pronoun, unless another initial follows, as in "I. M. Reed".
    if word == "I":
        return is_before_initial
    is_initials = _INITIALS.fullmatch(word) and (word.isupper() or "." in word)
    if is_initials or lower in _ABBREVIATIONS or word in _CAPITALISED_ABBREVIATIONS:
        return is_before_initial or next_word not in _SENTENCE_OPENERS
    return False


def _closes_an_insertion(stop: re.Match[str], before: str) -> bool:
    """Return whether a `!` or `?` only closes a bracket or a quotation, as in `"Run!" Tom cried.`"""
    closers = stop["closers"]
    if not closers:
        return False
    # A bracket that opened after the sentence began holds an aside, and not the whole sentence.
    if closers.endswith(")") and "(" in before.lstrip()[1:]:
        return True
    # If a verb such as "said" came before the quotation, the next speaker starts a new sentence.
    is_speaker_next = _SPEAKER.match(stop.string, stop.end()) is not None
    return is_speaker_next and not _SPEECH_VERB.search(before)


def is_unfinished(text: str) -> bool:
    """Return whether a text stops in mid-sentence. Verse, lists and captions need no full stop."""
    if not text[-1:].isalnum() and not text.endswith(_COMMAS):
        return False
    # Only the last paragraph matters.
    lines = text.rpartition("\n\n")[2].split("\n")
    if _NO_SENTENCE.match(lines[0]) or _NO_SENTENCE.match(lines[-1]):
        return False
    words = lines[-1].split()
    last_word = words[-1]
    if last_word.endswith(_COMMAS) or (len(words) > 1 and last_word in _NEVER_LAST):
        return True
    # Scripts without capitals often go without a last stop.
    is_caseless = last_word.lower() == last_word.upper()
    if _is_verse(lines) or is_caseless or not _PLAIN_WORD.fullmatch(last_word):
        return False
    paragraph = " ".join(lines)
    stops = list(_STOP.finditer(paragraph))
    if stops:
        return not _SIGNATURE_OR_WORD.match(paragraph, stops[-1].end())
    # With no stop in the last paragraph, it counts only if the writer uses stops elsewhere.
    return len(words) > _MAX_CAPTION_WORDS and _STOP.search(text) is not None


def _is_verse(lines: list[str]) -> bool:
    """Return whether a paragraph's lines were broken on purpose, and not just wrapped."""
    # Verse on one line has slashes for its line breaks.
    if " / " in lines[-1]:
        return True
    return len(lines) > 1 and all(len(line) < _SHORTEST_WRAPPED_LINE for line in lines[:-1])


def may_be_english(text: str) -> bool:
    """Return whether Latin letters make up most of a text. A name among Chinese words does not."""
    if text.isascii():
        return True
    non_latin = 0
    for letter in _NON_LATIN_LETTER.findall(composed(text)):
        # A sign of Chinese, Japanese or Korean says about as much as three letters.
        non_latin += 3 if letter >= _FIRST_CJK_CHARACTER else 1
    return len(_LATIN_LETTER.findall(text)) >= non_latin


def is_first_person(text: str) -> bool:
    """Return whether English text has I, me, my, mine, myself, we, us or our."""
    if text.startswith("I ") or " I " in text:
        return True
    return _FIRST_PERSON.search(_simplified(text)) is not None


def is_hedged(text: str) -> bool:
    """Return whether anything in English text attributes it to someone, or doubts it."""
    if " heard " in text:
        return True
    return _HEDGE.search(_simplified(text)) is not None


def _simplified(text: str) -> str:
    """Return a text in lower case on one line, with straight apostrophes and without underscores."""
    words = composed(text).lower().replace("’", "'").replace("_", " ").split()
    return " ".join(words)
