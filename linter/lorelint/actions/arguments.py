"""Holds the arguments of the public functions to their annotations."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from types import UnionType
from typing import ParamSpec, TypeVar, get_args, get_origin

from lorelint.model import LoreError, argument

_P = ParamSpec("_P")
_R = TypeVar("_R")
_WANTED = {
    "str": "text",
    "bytes": "bytes",
    "int": "a whole number",
    "float": "a number",
    "bool": "True or False",
    "PathLike": "a path",
    "Sequence": "a list",
    "Iterable": "a list",
    "Mapping": "a mapping",
    "Callable": "a function",
    "NoneType": "None",
    "Outcome": "an `Outcome`, such as the `outcome` of what `fix` returns",
}
# These take many shapes, and have messages of their own that say which.
_CHECKED_IN_PLACE = ("payload", "answers", "perception", "turn")


def _fits(value: object, kind: type) -> bool:
    if kind in (int, float):
        return isinstance(value, int | kind) and not isinstance(value, bool)
    if kind is Sequence:
        return isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return isinstance(value, int if kind is bool else kind)


def require_type(field: str, value: object, annotation: object) -> None:
    """Raises `LoreError` unless a value, and each item of a list, is of a type."""
    options = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    kinds = {get_origin(option) or option: option for option in options}
    kind = next((kind for kind in kinds if _fits(value, kind)), None)
    if kind is None:
        wanted = " or ".join(_WANTED[kind.__name__] for kind in kinds)
        message = f"{argument(field)} cannot take a value of type `{type(value).__name__}`."
        raise LoreError(message, field=field, hint=f"Give {wanted}.")
    if kind in (Sequence, Iterable) and isinstance(value, Iterable):
        for item in value:
            require_type(field, item, get_args(kinds[kind])[0])


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Refuses an argument of the wrong type, and a required list that is empty.

    None stands for the default, unless it has a meaning of its own.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            annotation, default = signature.parameters[name].annotation, signature.parameters[name].default
            is_required = default is signature.empty
            if value is None and not is_required and type(None) not in get_args(annotation):
                bound.arguments[name] = default
            elif name not in _CHECKED_IN_PLACE:
                bound.arguments[name] = value = list(value) if isinstance(value, Iterator) else value
                require_type(name, value, annotation)
                if is_required and get_origin(annotation) is Sequence and not value:
                    raise LoreError(f"{argument(name)} is empty.", field=name, hint="Name at least one.")
        return function(*bound.args, **bound.kwargs)

    return call
