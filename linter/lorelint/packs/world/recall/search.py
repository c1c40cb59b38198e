"""Score an NPC's memories by the words of a query, with SQLite's full-text search.

Texts are searched without their case, accents, punctuation, or the words that say nothing.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from threading import Lock
from unicodedata import category, normalize
from weakref import finalize

from lorelint.documents.prose import UNSPACED
from lorelint.packs.world.recall.ranking import STOP_WORDS, Memory
from lorelint.regex import regex

_COMMON = """
    above ago ah all almost also always am another any anybody anyone anything around because being below
    between both can cannot could do does doing done down during each either else even ever every few get gets
    got having hear hello here hers herself hey hi himself hmm how if itself just knew know let may maybe
    might more most much must myself neither never no nor now oh ok okay once only onto other ours ourselves
    perhaps please quite rather really recall remember remembered remembers said same say shall should since
    so some somebody someone something still such tell than thank thanks theirs themselves then there these
    thing things think those though through told too under until upon very what when where whether which
    while whom whose why will within without would yeah yes yet yours yourself
    cant couldnt didnt doesnt dont im isnt ive thats wasnt whats wouldnt youre
"""
_COMMON_WORDS = STOP_WORDS | frozenset(_COMMON.split())
# Chinese and Japanese pronouns, particles and endings. No space sets them apart, so they are cut out.
_COMMON_PIECES = regex(
    "[你您]好|[谢謝]{2}|再[见見]|[记記]得|知道|告[诉訴]|什[么麼]|怎[么麼]|[关關][于於]|可以|一[个個]|"
    "[我你您他她它们們的了吗嗎呢吧啊是在有没沒不也都还還就很这這那哪个個和把被请請]|"
    "覚え|教え|知っ|思[いうっ]|[私僕俺君彼何を]|あなた|わたし|について|ください|でしょう|ありがとう|こんにちは|"
    "(?:[てで]い?|あり)?ま(?:す|した|せん)|で(?:す|した)|[てで]い?(?:る|ない|た)|だった|なかった|"
    "[こそあど][のれこ]|から|まで|けど|こと|[あい]る|ない"
)
_CONTRACTION = regex(r"'(?:s|d|m|ll|re|ve)\b")
_NEGATION = regex(r"\b[a-z]{1,7}n't\b")
# A village has a well, so that is a word, except in "Well, …" and "very well.".
_INTERJECTION = regex(r"(?:^|[.,!?\"“]|\b(?:oh|ah|very|as))\s{0,3}well(?=[,.!]| then\b)")
# Will and May are someone, unless they open a question or a wish.
_WILL_OR_MAY_AS_NAME = regex(
    r"\b(Will|May)\b(?! (?:I|you|your|he|she|it|we|they|the|this|that|there|be|not)\b)"
)
# Accents, the vowel points of Hebrew and Arabic, and what cannot be seen.
_IGNORED_MARKS = regex("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
# Apostrophes, and the letters whose stroke Unicode does not treat as an accent.
_PLAIN_LETTERS = str.maketrans("‘’ʼøłđı", "'''oldi")

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0003ffff"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30ff"
_HANGUL = "\uac00-\ud7af"  # Korean has spaces, but its particles cling to the word before.
_UNSPACED_LETTER = regex(f"[{UNSPACED}{_HANGUL}]")
# A run of one script. It names no group if the script has spaces between its words.
_SCRIPT_RUN = regex(
    f"(?P<han>[{_HAN}]+)|(?P<hiragana>[{_HIRAGANA}]+)|(?P<katakana>[{_KATAKANA}]+)|(?P<hangul>[{_HANGUL}]+)"
    f"|(?P<unspaced>(?:(?![{_HAN}{_HIRAGANA}{_KATAKANA}])[{UNSPACED}])+)|[^{UNSPACED}{_HANGUL}]+"
)
# How many letters in a row mean something, in each script whose words cannot be told apart.
_PHRASE_LENGTHS = {"han": (1, 2), "hangul": (2,), "hiragana": (3,), "katakana": (3,), "unspaced": (3,)}


class _NonWordsToSpaces(dict[int, int]):
    """A table for `str.translate` that turns all but letters, marks and digits into spaces.

    A regular expression's `\\w` would split Hindi at its vowels.
    """

    def __missing__(self, code: int) -> int:
        if category(chr(code))[0] in "LMN":
            self[code] = code
        else:
            self[code] = ord(" ")
        return self[code]


_NON_WORDS_TO_SPACES = _NonWordsToSpaces()


def _simplified(text: str) -> str:
    """Return a text in lower case, without accents, punctuation or contractions."""
    # Each `in` test spares most texts a regular expression.
    if "Will" in text or "May" in text:
        # A `0` sets the name apart from the common word, which is not searched for.
        text = _WILL_OR_MAY_AS_NAME.sub(r"\g<1>0", text)
    if not text.isascii():
        decomposed = normalize("NFKD", text.replace("´", "'"))
        letters = decomposed.casefold().translate(_PLAIN_LETTERS)
        text = normalize("NFC", _IGNORED_MARKS.sub("", letters))
    text = text.lower()
    if "well" in text:
        text = _INTERJECTION.sub(" ", text)
    if "'" in text:
        text = _NEGATION.sub("", text)
        text = _CONTRACTION.sub("", text)
    return text.translate(_NON_WORDS_TO_SPACES)


def _words_to_index(text: str) -> str:
    """Return the words to find a text by, between spaces. In a script without spaces, each letter is one."""
    text = _simplified(text)
    if not text.isascii():
        text = _UNSPACED_LETTER.sub(r" \g<0> ", text)
    return " ".join([word for word in text.split() if word not in _COMMON_WORDS])


def _search_phrases(query: str) -> list[str]:
    """Return what a query looks for: words, and runs of letters spaced as they are in the index."""
    phrases: set[str] = set()
    for word in _simplified(query).split():
        for piece in _COMMON_PIECES.split(word):
            for run in _SCRIPT_RUN.finditer(piece):
                phrases.update(_phrases_in_run(run[0], run.lastgroup, is_alone=run[0] == piece))
    return sorted(phrases)


def _phrases_in_run(letters: str, script: str | None, is_alone: bool) -> Iterator[str]:
    """Yield what to search for in a run of one script. `script` is None if it has spaces between words."""
    if script is None:
        is_single_letter = len(letters) == 1 and letters.isalpha()
        if letters not in _COMMON_WORDS and not is_single_letter:
            yield letters
        return
    if script == "hiragana":
        # A little hiragana beside other letters is grammar. Alone, two may be a noun.
        shortest = 2 if is_alone else 3
        if len(letters) < shortest:
            return
    for length in _PHRASE_LENGTHS[script]:
        # A run that is shorter than the phrase is searched for whole.
        last_start = max(len(letters) - length, 0)
        for start in range(last_start + 1):
            yield " ".join(letters[start : start + length])


class WordIndex:
    """An index in memory. Each search brings it up to date, at the cost of only what has changed."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        finalize(self, self._database.close)
        # The words come ready split, and `ascii` splits no other script further. `porter` takes endings off.
        self._database.execute(
            "CREATE VIRTUAL TABLE memories USING fts5(name UNINDEXED, words, tokenize = 'porter ascii')"
        )
        # The body and the gist of each memory in the index, by its `key`.
        self._indexed: dict[str, tuple[str, object]] = {}

    def scores(self, memories: Iterable[Memory], query: str) -> dict[str, float]:
        """Return, by its `key`, the BM25 score of each memory with a word of the query. Higher is better."""
        # A phrase holds only letters, digits and spaces, so between quotes none of it is syntax.
        expression = " OR ".join(f'"{phrase}"' for phrase in _search_phrases(query))
        if not expression:
            return {}
        with self._lock:
            self._update(memories)
            # SQLite's `bm25` is lower for a better match, so its sign is turned.
            rows = self._database.execute(
                "SELECT name, -bm25(memories) FROM memories WHERE memories MATCH ?", (expression,)
            )
            return {_decode_name(name): score for name, score in rows}

    def _update(self, memories: Iterable[Memory]) -> None:
        """Make the index hold exactly those of the memories that have not faded."""
        wanted = {}
        for memory in memories:
            if not memory.fields.get("faded"):
                wanted[memory.key] = (memory.body, memory.fields.get("gist"))
        if wanted == self._indexed:
            return
        stale_rows = []
        for row_id, stored_name in self._database.execute("SELECT rowid, name FROM memories"):
            name = _decode_name(stored_name)
            if wanted.get(name) != self._indexed[name]:
                stale_rows.append((row_id,))
        new_rows = []
        for name, (body, gist) in wanted.items():
            if self._indexed.get(name) != (body, gist):
                new_rows.append((_encode_name(name), _words_to_index(f"{body}\n{gist or ''}")))
        with self._database:
            self._database.executemany("DELETE FROM memories WHERE rowid = ?", stale_rows)
            self._database.executemany("INSERT INTO memories VALUES (?, ?)", new_rows)
        self._indexed = wanted


def _encode_name(name: str) -> bytes:
    """Return a file name as bytes, since it need not be the valid Unicode that SQLite's text must be."""
    return name.encode(errors="surrogatepass")


def _decode_name(stored: bytes) -> str:
    return stored.decode(errors="surrogatepass")
