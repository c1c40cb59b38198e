"""Ranks one NPC's memories by their words, with SQLite's full-text search."""

import sqlite3
from collections.abc import Iterable
from threading import Lock
from weakref import finalize

from lorelint.packs.world.recall.query import indexed, sought
from lorelint.packs.world.recall.ranking import Memory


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
