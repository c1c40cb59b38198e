"""What a change does to one NPC or town, as data."""

from typing import Any, Literal, NamedTuple

from lorelint.changes.story import FieldEdit


class Drift(NamedTuple):
    """A new wound or growth. A town's has an `effect`, and no `trait` or `amount`."""

    kind: Literal["wound", "growth"]
    memory: str
    trait: str | None
    amount: float | None
    effect: str | None


class NewMemory(NamedTuple):
    """A memory that a change adds. What cannot be read of it is None."""

    path: str
    date: str | None
    weight: float | None
    is_rumor: bool
    text: str


class Arc(NamedTuple):
    """What a change does to one NPC or town. The heaviest of the new `memories` is first."""

    name: str
    path: str
    traits: list[FieldEdit]
    drifts: list[Drift]
    fields: list[FieldEdit]
    memories: list[NewMemory]
    faded: list[str]
    returned: list[str]
    edited: list[str]

    def changes_soul(self) -> bool:
        return bool(self.traits or self.drifts or self.fields)

    def is_empty(self) -> bool:
        return not (self.changes_soul() or self.memories or self.faded or self.returned or self.edited)

    def importance(self) -> tuple[float, int]:
        """Return a key by which the most eventful arcs are told first. Of equals, more memories win.

        The score is the weight of the heaviest new memory, from 0 to 1. To that come 0.5 for each of up to
        three wounds, growths or moved traits, twice the distance that the traits moved, and 0.6 if any
        other field changed.
        """
        heaviest = max((memory.weight or 0 for memory in self.memories), default=0)
        moves = max(len(self.drifts), len(self.traits))
        distance = 0.0
        for trait in self.traits:
            distance += abs((as_number(trait.after) or 0) - (as_number(trait.before) or 0))
        score = heaviest + min(moves, 3) / 2 + distance * 2
        if self.fields:
            score += 0.6
        return score, len(self.memories)


def as_number(value: Any) -> float | None:
    """Return a value if it is a number, which `true` is not, or else None."""
    if type(value) not in (int, float):
        return None
    number: float = value
    return number
