"""Pairs the records, files or folders of one state with those of another, by keys that are tried in order."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Likeness(NamedTuple):
    """Ranks candidates by how similar their `text` is. `scorer` is one of rapidfuzz's."""

    text: Callable[[Any], Sequence[Hashable]]
    scorer: Callable[..., float]
    minimum: float = 0


@dataclass(frozen=True, eq=False)
class Key(Generic[T]):
    """One way to recognize an old item among the new ones, such as by its path, its id or its content.

    The candidates for an old item are the unpaired new items with an equal `value`. The first of them is
    chosen, unless `accepts`, `score` or `likeness` decides otherwise.
    """

    value: Callable[[T], Hashable] = lambda item: ()
    """Gives what both items must share, or None for an item that this key cannot pair."""
    new_value: Callable[[T], Hashable] | None = None
    """Takes the place of `value` for the new items."""
    accepts: Callable[[T, T], object] | None = None
    """Tells whether an old item may be paired with a candidate."""
    score: Callable[[T, T], Any] | None = None
    """Rates a candidate for an old item. The highest wins, and of equals the first."""
    likeness: Likeness | None = None
    """Chooses the most similar candidate. It cannot be combined with `accepts` or `score`."""
    max_tries: int | None = None
    """Limits how many candidates `accepts` and `score` are asked about, where they are slow."""


def _choose(key: Key[T], old: T, candidates: Mapping[int, T]) -> int | None:
    """Return the position of the candidate that a key prefers for an old item."""
    if key.likeness:
        return _most_similar(key.likeness, old, candidates)
    scores = {}
    for position, new in islice(candidates.items(), key.max_tries):
        if key.accepts and not key.accepts(old, new):
            continue
        if key.score is None:
            return position
        scores[position] = key.score(old, new)
    return max(scores, key=scores.__getitem__, default=None)


def _most_similar(likeness: Likeness, old: Any, candidates: Mapping[int, Any]) -> int | None:
    """Return the position of the candidate most like `old`, or None if none reaches the minimum."""
    from rapidfuzz.process import extractOne

    best = extractOne(
        old, candidates, processor=likeness.text, scorer=likeness.scorer, score_cutoff=likeness.minimum
    )
    if best is None:
        return None
    _, _, position = best
    return int(position)


class _Index(Generic[T]):
    """The unpaired new items, grouped by their value for one key."""

    def __init__(self, key: Key[T], items: Mapping[int, T]) -> None:
        value_of = key.new_value or key.value
        # A plain dict would grow slow to read as its first items are removed.
        self.groups: dict[Hashable, OrderedDict[int, T]] = {}
        self._values: dict[int, Hashable] = {}
        for position, item in items.items():
            value = value_of(item)
            if value is None:
                continue
            if value not in self.groups:
                self.groups[value] = OrderedDict()
            self.groups[value][position] = item
            self._values[position] = value

    def remove(self, position: int) -> None:
        if position in self._values:
            del self.groups[self._values[position]][position]


class Matcher(Generic[T]):
    """Hands out new items to old ones, each at most once. Use `match` unless the keys vary by item."""

    def __init__(self, news: Iterable[T]) -> None:
        self._unpaired = dict(enumerate(news))
        self._indexes: dict[Key[T], _Index[T]] = {}

    def unpaired(self) -> list[T]:
        """Return the new items that have not been taken, in their order."""
        return list(self._unpaired.values())

    def take(self, old: T, *keys: Key[T]) -> T | None:
        """Pair an old item by the first key that finds a new item for it, and return that new item."""
        position = self._position(old, keys)
        if position is None:
            return None
        for index in self._indexes.values():
            index.remove(position)
        return self._unpaired.pop(position)

    def find(self, old: T, *keys: Key[T]) -> T | None:
        """Return the new item that `take` would, but leave it available."""
        position = self._position(old, keys)
        if position is None:
            return None
        return self._unpaired[position]

    def _position(self, old: T, keys: Iterable[Key[T]]) -> int | None:
        """Return the position of an old item's partner, by the first key that finds one, or None."""
        if not self._unpaired:
            return None
        for key in keys:
            value = key.value(old)
            if value is None:
                continue
            if key not in self._indexes:
                self._indexes[key] = _Index(key, self._unpaired)
            candidates = self._indexes[key].groups.get(value)
            if not candidates:
                continue
            position = _choose(key, old, candidates)
            if position is not None:
                return position
        return None


class Matches(NamedTuple, Generic[T]):
    """The result of `match`: each old item with its new one, and the items that have no partner."""

    pairs: list[tuple[T, T]]
    removed: list[T]
    added: list[T]


def match(olds: Iterable[T], news: Iterable[T], keys: Iterable[Key[T]]) -> Matches[T]:
    """Pair old items with new ones. Each key makes all the pairs that it can before the next is tried.

    So list the surest key first. Items that a key cannot tell apart are paired in their order.
    """
    matcher = Matcher(news)
    pairs = []
    waiting = list(olds)
    for key in keys:
        still_waiting = []
        for old in waiting:
            new = matcher.take(old, key)
            if new is None:
                still_waiting.append(old)
            else:
                pairs.append((old, new))
        waiting = still_waiting
    return Matches(pairs, waiting, matcher.unpaired())


class OrderedMatcher(Generic[T]):
    """Hands out new items to old ones that must keep their order, as the entries of a log must.

    Taking an item moves the `cursor` past it, and no item before the cursor can be taken any more.
    `values_of` gives the values under which a new item can be found.
    """

    def __init__(self, news: Sequence[T], values_of: Callable[[T], Iterable[Hashable]]) -> None:
        self.cursor = 0
        self._news = news
        self._positions: dict[Hashable, list[int]] = {}
        for position, new in enumerate(news):
            for value in values_of(new):
                self._positions.setdefault(value, []).append(position)

    def upcoming(self) -> T | None:
        """Return the item at the cursor, or None if all have been passed."""
        if self.cursor < len(self._news):
            return self._news[self.cursor]
        return None

    def count(self, value: Hashable) -> int:
        """Return how many new items have a value, on either side of the cursor."""
        return len(self._positions.get(value, ()))

    def take(
        self, value: Hashable, accepts: Callable[[T], bool] | None = None, max_tries: int | None = None
    ) -> T | None:
        """Take the next item that has a value, and that `accepts` agrees to."""
        positions = self._positions.get(value, [])
        start = bisect_left(positions, self.cursor)
        ahead = (positions[index] for index in range(start, len(positions)))
        return self._take_first(islice(ahead, max_tries), accepts)

    def take_any(self, accepts: Callable[[T], bool] | None = None, max_tries: int | None = None) -> T | None:
        """Take the next item that `accepts` agrees to, whatever its value."""
        ahead = range(self.cursor, len(self._news))
        return self._take_first(islice(ahead, max_tries), accepts)

    def _take_first(self, positions: Iterable[int], accepts: Callable[[T], bool] | None) -> T | None:
        """Take the first accepted item at these positions, and move the cursor past it."""
        for position in positions:
            new = self._news[position]
            if accepts is None or accepts(new):
                self.cursor = position + 1
                return new
        return None
