"""What a result depends on. The cache, the fix loop, the gate and the editor all ask this what is stale."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import NamedTuple, Protocol, TypeVar, cast

from lorelint.sources.snapshot import is_under, with_parents

# Answers that were seen to hold are remembered, so as not to ask again. This bounds their memory.
_MOST_CONFIRMED = 50_000

Answer = tuple[str, ...]
"""One call of a lookup: its pack (empty for the core), its name, the `repr` of its result, its arguments."""


class Dependencies(NamedTuple):
    """The files and folders that were looked into, and each `lookup` that was made, with its answer."""

    paths: set[str]
    answers: set[Answer]


class _HasLookups(Protocol):
    @property
    def pack(self) -> str: ...

    @property
    def dependencies(self) -> Dependencies | None: ...


class _CanRepeat(Protocol):
    def repeat_lookup(self, pack: str, name: str, *arguments: str) -> object: ...


_Method = TypeVar("_Method", bound=Callable[..., object])


def lookup(method: _Method) -> _Method:
    """Record each call of a method of `State` or `PackContent`.

    The arguments must be texts, and the result's `repr` must change whenever the result does.
    """
    name = method.__name__

    @wraps(method)
    def ask(owner: _HasLookups, *arguments: str) -> object:
        result = method(owner, *arguments)
        dependencies = owner.dependencies
        if dependencies is not None:
            dependencies.answers.add((owner.pack, name, repr(result), *arguments))
        return result

    return cast(_Method, ask)


def staleness(state: _CanRepeat, is_changed: Callable[[str], bool]) -> Callable[[Dependencies], bool]:
    """Return a test of whether a result from another state may be wrong in this one.

    `is_changed` says at which paths the two states differ.
    """
    confirmed: set[Answer] = set()

    def is_stale(dependencies: Dependencies) -> bool:
        if any(map(is_changed, dependencies.paths)):
            return True
        if len(confirmed) > _MOST_CONFIRMED:
            confirmed.clear()
        for answer in dependencies.answers - confirmed:
            pack, name, result, *arguments = answer
            if repr(state.repeat_lookup(pack, name, *arguments)) != result:
                return True
            confirmed.add(answer)
        return False

    return is_stale


def changed_by(paths: Iterable[str]) -> Callable[[str], bool]:
    """Return a test of whether a path is one of these, is a folder above one, or lies inside one."""
    changed = set(paths)
    around = with_parents(changed)
    return lambda path: path in around or (bool(changed) and is_under(path, changed))
