"""Holds the arguments of the public functions to their annotations."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, get_args, get_origin

from lorelint.model import LoreError, argument

_P = ParamSpec("_P")
_R = TypeVar("_R")
_TYPES_IN_WORDS = {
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


def _is_of_type(value: object, expected: type) -> bool:
    """Return whether a value will do for a type. A boolean is no number, and text is no list."""
    if expected in (int, float):
        return isinstance(value, int | expected) and not isinstance(value, bool)
    if expected is bool:
        return isinstance(value, int)
    if expected is Sequence:
        return isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return isinstance(value, expected)


def require_type(field: str, value: object, annotation: object) -> None:
    """Raise `LoreError` unless a value, and each item of a list, is of the type that an annotation names."""
    options: tuple[Any, ...] = (annotation,)
    if isinstance(annotation, UnionType):
        options = get_args(annotation)
    wanted = []
    for option in options:
        expected = get_origin(option) or option
        if not _is_of_type(value, expected):
            wanted.append(expected.__name__)
            continue
        if expected in (Sequence, Iterable) and isinstance(value, Iterable):
            [item_annotation] = get_args(option)
            for item in value:
                require_type(field, item, item_annotation)
        return
    message = f"{argument(field)} cannot take a value of type `{type(value).__name__}`."
    in_words = " or ".join(_TYPES_IN_WORDS[name] for name in dict.fromkeys(wanted))
    raise LoreError(message, field=field, hint=f"Give {in_words}.")


def _checked_argument(parameter: inspect.Parameter, value: object) -> object:
    """Return the value to pass for a parameter, or raise `LoreError`."""
    name = parameter.name
    is_required = parameter.default is parameter.empty
    if value is None and not is_required and NoneType not in get_args(parameter.annotation):
        return parameter.default
    if name in _CHECKED_IN_PLACE:
        return value
    if isinstance(value, Iterator):
        value = list(value)  # Checking its items would use it up.
    require_type(name, value, parameter.annotation)
    if is_required and get_origin(parameter.annotation) is Sequence and not value:
        raise LoreError(f"{argument(name)} is empty.", field=name, hint="Name at least one.")
    return value


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Make a function refuse an argument of the wrong type, and a required list that is empty.

    None stands for the default, unless it has a meaning of its own.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            bound.arguments[name] = _checked_argument(signature.parameters[name], value)
        return function(*bound.args, **bound.kwargs)

    return call
