"""Ranks one NPC's memories by their words, with SQLite's full-text search."""

import sqlite3
from collections.abc import Iterable, Iterator
from threading import Lock
from unicodedata import category, normalize
from weakref import finalize

from lorelint.documents.prose import UNSPACED
from lorelint.packs.world.recall.ranking import IDLE_WORDS, Memory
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
_COMMON_WORDS = IDLE_WORDS | frozenset(_COMMON.split())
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
_NAMESAKE = regex(r"\b(Will|May)\b(?! (?:I|you|your|he|she|it|we|they|the|this|that|there|be|not)\b)")
# Accents, the vowel points of Hebrew and Arabic, and what cannot be seen.
_UNSPOKEN = regex("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]")
_PLAIN = str.maketrans("‘’ʼøłđı", "'''oldi")

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0003ffff"
_HIRAGANA, _KATAKANA = "\u3041-\u309f", "\u30a1-\u30ff"
_HANGUL = "\uac00-\ud7af"  # Korean has spaces, but its particles cling to the word before.
_BY_LETTER = regex(f"[{UNSPACED}{_HANGUL}]")
_RUN = regex(
    f"(?P<han>[{_HAN}]+)|(?P<hiragana>[{_HIRAGANA}]+)|(?P<katakana>[{_KATAKANA}]+)|(?P<hangul>[{_HANGUL}]+)"
    f"|(?P<unspaced>(?:(?![{_HAN}{_HIRAGANA}{_KATAKANA}])[{UNSPACED}])+)|[^{UNSPACED}{_HANGUL}]+"
)
# How many letters in a row mean something, in each script whose words cannot be told apart.
_WINDOWS = {"han": (1, 2), "hangul": (2,), "hiragana": (3,), "katakana": (3,), "unspaced": (3,)}


class _Spacing(dict[int, int]):
    """For `str.translate`: a space for what is no part of a word. `\\w` would split Hindi at its vowels."""

    def __missing__(self, code: int) -> int:
        self[code] = code if category(chr(code))[0] in "LMN" else ord(" ")
        return self[code]


_SPACING = _Spacing()


def _plain(text: str) -> str:
    if "Will" in text or "May" in text:
        text = _NAMESAKE.sub(r"\g<1>0", text)
    if not text.isascii():
        letters = normalize("NFKD", text.replace("´", "'")).casefold().translate(_PLAIN)
        text = normalize("NFC", _UNSPOKEN.sub("", letters))
    text = text.lower()
    if "well" in text:
        text = _INTERJECTION.sub(" ", text)
    if "'" in text:
        text = _CONTRACTION.sub("", _NEGATION.sub("", text))
    return text.translate(_SPACING)


def indexed(text: str) -> str:
    """The words to find a text by, between spaces. In a script without spaces, each letter is one."""
    plain = _plain(text)
    words = (plain if plain.isascii() else _BY_LETTER.sub(r" \g<0> ", plain)).split()
    return " ".join([word for word in words if word not in _COMMON_WORDS])


def _phrases(word: str) -> Iterator[str]:
    for piece in _COMMON_PIECES.split(word):
        for run in _RUN.finditer(piece):
            letters, script = run[0], run.lastgroup
            if script is None:
                if letters not in _COMMON_WORDS and (len(letters) > 1 or not letters.isalpha()):
                    yield letters
            # A little hiragana beside other letters is grammar. Alone, two may be a noun.
            elif script != "hiragana" or len(letters) > 2 or (len(letters) == 2 and letters == piece):
                for size in _WINDOWS[script]:
                    for start in range(max(len(letters) - size, 0) + 1):
                        yield " ".join(letters[start : start + size])


def sought(query: str) -> list[str]:
    """What a query looks for: words, and runs of letters, spaced as `indexed` spaces them."""
    return sorted({phrase for word in _plain(query).split() for phrase in _phrases(word)})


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
        self._texts: dict[str, tuple[str, object]] = {}

    def _update(self, memories: Iterable[Memory]) -> None:
        texts = {
            name: (body, fields.get("gist")) for name, fields, body in memories if not fields.get("faded")
        }
        if texts == self._texts:
            return
        rows = self._database.execute("SELECT rowid, name FROM memories").fetchall()
        stale = [(row,) for row, name in rows if texts.get(_name(name)) != self._texts[_name(name)]]
        fresh = [
            (name.encode(errors="surrogatepass"), indexed(f"{body}\n{gist or ''}"))
            for name, (body, gist) in texts.items()
            if self._texts.get(name) != (body, gist)
        ]
        with self._database:
            self._database.executemany("DELETE FROM memories WHERE rowid = ?", stale)
            self._database.executemany("INSERT INTO memories VALUES (?, ?)", fresh)
        self._texts = texts

    def scores(self, memories: Iterable[Memory], query: str) -> dict[str, float]:
        """By name, the BM25 score of each memory that has a word of the query. Higher is better."""
        # A phrase holds only letters, digits and spaces, so between quotes none of it is syntax.
        expression = " OR ".join(f'"{phrase}"' for phrase in sought(query))
        if not expression:
            return {}
        with self._lock:
            self._update(memories)
            found = self._database.execute(
                "SELECT name, -bm25(memories) FROM memories WHERE memories MATCH ?", (expression,)
            )
            return {_name(name): score for name, score in found}


def _name(stored: bytes) -> str:
    """A file's name need not be valid Unicode, which SQLite's text must be."""
    return stored.decode(errors="surrogatepass")
