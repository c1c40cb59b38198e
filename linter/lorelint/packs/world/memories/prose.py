"""What a memory's body says: its sentences, its voice, its doubt and its meaning.

These run on every memory, so each function first tries a cheap test that settles ordinary prose.
"""

import re

from lorelint.documents.prose import (
    _is_plain,
)
from lorelint.documents.text import composed
from lorelint.regex import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stops end a sentence with or without a space after them.
_FIRM_STOPS = "。．｡！？؟۔।॥։።፧။។៕།᙮"
_STOPS = ".!?…‼⁇⁈⁉‽" + _FIRM_STOPS
_QUOTES = "\"'“”‘’«»‹›」』"
_STOP = regex(rf"([{_STOPS}][{_STOPS}]*+(?: \.(?!\w))*+)((?:[{_QUOTES})\]}}）】》*_~`]| [»›](?!\w))*+)")
_LAYOUT = regex(r"^[ \t>]*+(?:#{1,6} .*+|[-*_=][-*_= \t]{2,}+\r?$|[-*+•] |\r?$)|^[ \t>]++", re.MULTILINE)
_LETTER = regex(r"[^\W_]")
_LAST_WORD = regex(r"(?:[^\W_]|(?<=\w)[.'’](?=\w))*")
_NEXT_WORD = regex(r"[\W_]{0,12}+([^\W_]{1,20})(\.?)")
_INITIALS = regex(r"(?:[^\W\d_]\.)*[^\W\d_]")

_TITLES = _words("mr mrs ms mx messrs mme mlle prof capt cpt sgt lt cmdr fr e.g i.e vs cf viz")
_ABBREVIATIONS = _words("st dr mt ft jr sr esq ave rd co ltd inc bros ph.d")
_CAPITALISED_ABBREVIATIONS = _words("Col Gen Gov Hon Rev Maj Adm Cpl Pvt Sen Br Ste Wm")
_TRAILING_ABBREVIATIONS = _words("etc approx ca lb lbs oz hr hrs yr yrs gp pp vol ch al")
_BEFORE_NUMBERS = _words("no nos fig jan feb mar apr jun jul aug sep sept oct nov dec")
_SHORTENED = _TITLES | _ABBREVIATIONS | _TRAILING_ABBREVIATIONS
# A look-behind has one width, so there is one for each length of abbreviation.
_NOT_SHORTENED = r"(?<![A-Z]..\.)(?<![A-Z]...\.)(?<![A-Z].....\.)" + "".join(
    rf"(?<!(?<![a-z])(?:{'|'.join(sorted(re.escape(word) for word in _SHORTENED if len(word) == size))})\.)"
    for size in sorted(set(map(len, _SHORTENED)))
)
# Any full stop but one between an ordinary word and a capital or the end.
_DOUBTFUL_STOP = regex(rf"\.(?!(?<=[a-z][a-z]\.)(?= [A-Z]|\Z){_NOT_SHORTENED})")
_OPENERS = _words(
    "I A An The He She It We They You My Our His Her Their Your This That These Those There Then Now But "
    "And So Yet Still No Not Nobody Nothing Everyone Someone What Why How Who When Where If After Before "
    "In On At By For As Maybe Perhaps Later Never"
)
_UNFINISHED = _words(
    "i a an the and but or of to with for from at by as if than was is were are am be my his their our "
    "well oh um er maybe perhaps just then yet because think thought mean said saw like"
)
_SAID = (
    r"(?:said|says?|ask(?:ed|s)?|cried|cries|told|tells|replied|(?:shout|yell|scream|whisper|mutter|call|"
    r"answer|demand|roar|hiss|snapp|bark|growl|gasp|bellow|exclaim|laugh|warn|plead|begg|wonder)(?:ed|s))\b"
)
_SPEAKER = regex(
    rf" (?:I|(?!(?:He|She|They|We|It|The|Nobody)\b)(?:[^\W\d][\w'’.-]{{0,20}} ?){{1,2}}?) {_SAID}"
)
_INTRODUCED = regex(rf"\b{_SAID}")

_COMMAS = (",", "、", "，", "،")
_LEADS_ON = _words("the a an and or but my our your their whose because than")
# A list, a heading, a quotation, a table, code, a signature, or `Mood: grim`.
_NO_SENTENCE = regex(r"\s*+(?:[-*+•#>|—–~\[]|[0-9]{1,3}[.)] |\w+(?: \w+)?: )|    |\t")
_PLAIN_WORD = regex(r"(?![xX]D\Z)[\"“‘'(]?[^\W\d_]++(?:['’-][^\W\d_]++)*+")
_SIGNED = regex(r" ?(?:—|–|--?|~) ?[A-Z][\w .'’-]{0,40}\Z|\w")
_SHORTEST_WRAP, _LONGEST_CAPTION = 60, 3

_LATIN_LETTER, _FOREIGN_LETTER = regex(r"[A-Za-z]"), regex(r"[^\W\d_\0-\u036f\u1e00-\u1eff]")
_FIRST_PERSON = regex(r"\b(?:i(?!\.e\.)|me|my|mine|myself|we|us|ours?|ourselves)\b")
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
    """How many sentences a writer would count. Headings and rule lines are none."""
    if text[:1].isalpha() and not _DOUBTFUL_STOP.search(text) and _is_plain(text):
        return text.count(". ") + 1
    return sum(map(_count_in_paragraph, _paragraphs(composed(text))))


def is_unfinished(text: str) -> bool:
    """Whether text stops in the middle of a sentence. Verse, lists and captions need no full stop."""
    if not (text[-1:].isalnum() or text.endswith(_COMMAS)):
        return False
    *above, line = text.rpartition("\n\n")[2].split("\n")
    if any(map(_NO_SENTENCE.match, (*above[:1], line))):
        return False
    *earlier, word = line.split()
    if word.endswith(_COMMAS) or (earlier and word in _LEADS_ON):
        return True
    is_verse = " / " in line or (bool(above) and max(map(len, above)) < _SHORTEST_WRAP)
    # Scripts without capitals often go without a last stop.
    if is_verse or not _PLAIN_WORD.fullmatch(word) or word.lower() == word.upper():
        return False
    stops = list(_STOP.finditer(" ".join((*above, line))))
    if not stops:
        return len(earlier) > _LONGEST_CAPTION and _STOP.search(text) is not None
    return not _SIGNED.match(stops[-1].string, stops[-1].end())


def may_be_english(text: str) -> bool:
    """Whether Latin letters make up most of its words' length. A name among Chinese words does not."""
    if text.isascii():
        return True
    # A sign of Chinese, Japanese or Korean says about as much as three letters.
    other = sum(3 if letter >= "\u2e80" else 1 for letter in _FOREIGN_LETTER.findall(composed(text)))
    return len(_LATIN_LETTER.findall(text)) >= other


def is_first_person(text: str) -> bool:
    """Whether English text has I, me, my, mine, myself, we, us or our."""
    return text.startswith("I ") or " I " in text or _FIRST_PERSON.search(_folded(text)) is not None


def is_hedged(text: str) -> bool:
    """Whether anything in English text attributes it to someone, or doubts it."""
    return " heard " in text or _HEDGE.search(_folded(text)) is not None


def _folded(text: str) -> str:
    return " ".join(composed(text).lower().replace("’", "'").replace("_", " ").split())


def _paragraphs(text: str) -> list[str]:
    """Each paragraph or list item on one line. One that breaks off in mid-sentence is joined to the next."""
    parts: list[str] = []
    for block in _LAYOUT.sub(_break_or_indent, text).split("\0"):
        if line := " ".join(block.split()):
            continues = not parts or parts[-1][-1] in ",:;" or line[0].islower()
            parts += (" " if continues else "\0", line)
    return "".join(parts).lstrip().split("\0")


def _break_or_indent(layout: re.Match[str]) -> str:
    line_goes_on = layout.string[layout.end() : layout.end() + 1] not in "\n"
    return "" if line_goes_on and not layout[0].strip(" \t>") else "\0"


def _count_in_paragraph(text: str) -> int:
    count = start = 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            count += _LETTER.search(text, start, stop.start()) is not None
            start = stop.end()
    return count + (_LETTER.search(text, start) is not None)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    marks, closers = stop.groups()
    before = text[max(start, stop.start() - 60) : stop.start()]
    after = text[stop.end() : stop.end() + 34]
    if marks[-1] in _FIRM_STOPS:
        decimal = marks == "．" and before[-1:].isdigit() and after[:1].isdigit()
        return not decimal and not (closers and after.startswith(("と", "って")))
    following = _NEXT_WORD.match(after)
    if following is None:
        return True
    word, next_word = _last_word(before), following[1]
    trails_off = "…" in marks or marks.count(".") > 1
    if not after.startswith(" "):
        # A lost space, as in "left.Then", is told from "3.5" and "notes.md" by the letters around it.
        lost_space = len(word) > 1 and word.islower() and (next_word.istitle() and after[0].isupper())
        unspaced_script = after[0].isalpha() and after[0] >= "\u2e80"
        if trails_off or not (lost_space or unspaced_script):
            return False
    if after.lstrip()[0] in ",;:":
        return False
    if marks == ".":
        if word.isdigit() and len(word) < 3 and before.strip() == word:
            return False  # The number of a list item.
        return not (closers and next_word[0].islower()) and _full_stop_ends(word, following)
    if next_word[0].islower():
        return False
    if trails_off:
        return word.lower() not in _UNFINISHED and bool(word or before.strip())
    if closers[-1:] == ")" and "(" in before.lstrip()[1:]:
        return False
    return not (closers and _SPEAKER.match(text, stop.end()) and not _INTRODUCED.search(before))


def _last_word(text: str) -> str:
    backwards = _LAST_WORD.match(text[::-1])
    return backwards[0][::-1] if backwards else ""


def _full_stop_ends(word: str, following: re.Match[str]) -> bool:
    lower, next_word = word.lower(), following[1]
    another_initial = len(next_word) == 1 and next_word.isupper() and bool(following[2])
    if lower in _TITLES:
        return False
    if lower in _BEFORE_NUMBERS:
        return not next_word[0].isdigit()
    if lower in _TRAILING_ABBREVIATIONS:
        return next_word[0].isupper()
    if word == "I":
        return not another_initial
    initials = _INITIALS.fullmatch(word) and (word.isupper() or "." in word)
    if initials or lower in _ABBREVIATIONS or word in _CAPITALISED_ABBREVIATIONS:
        return next_word in _OPENERS and not another_initial
    return True
