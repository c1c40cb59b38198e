"""What a result rests on. The cache, the fix loop, the gate and the editor all ask this what is stale."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import NamedTuple, Protocol, TypeVar, cast

from lorelint.sources.snapshot import is_under, with_parents

_MOST_CONFIRMED = 50_000


class Dependencies(NamedTuple):
    """The files and folders that were looked into, and each `lookup` that was made, with its answer."""

    paths: set[str]
    answers: set[str]


class _Recorder(Protocol):
    dependencies: Dependencies | None


_Method = TypeVar("_Method", bound=Callable[..., object])


def lookup(method: _Method) -> _Method:
    """Records each call of a world's method. It takes one text, and its answer's `repr` identifies it."""
    name = method.__name__

    @wraps(method)
    def ask(world: _Recorder, text: str) -> object:
        answer = method(world, text)
        if world.dependencies is not None:
            world.dependencies.answers.add(f"{name}\0{answer!r}\0{text}")
        return answer

    return cast(_Method, ask)


def staleness(world: _Recorder, is_changed: Callable[[str], bool]) -> Callable[[Dependencies], bool]:
    """Whether a result from another state may not hold in `world`, given the paths at which they differ."""
    confirmed: set[str] = set()

    def is_stale(dependencies: Dependencies) -> bool:
        if any(map(is_changed, dependencies.paths)):
            return True
        if len(confirmed) > _MOST_CONFIRMED:
            confirmed.clear()
        for recorded in dependencies.answers - confirmed:
            name, answer, text = recorded.split("\0", 2)
            if repr(getattr(world, name)(text)) != answer:
                return True
            confirmed.add(recorded)
        return False

    return is_stale


def changed_by(paths: Iterable[str]) -> Callable[[str], bool]:
    """Whether a file or folder holds any of these paths, or lies within one."""
    changed = set(paths)
    around = with_parents(changed)
    return lambda path: path in around or (bool(changed) and is_under(path, changed))
