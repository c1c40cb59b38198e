"""The sentences that generated rumors are made of: the shipped ones, or a project's own."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pkgutil import get_data
from typing import Any

from lorelint.documents import toml
from lorelint.documents.phrases import one_line
from lorelint.documents.text import Malformed
from lorelint.model import KeyPath, LoreError, dotted
from lorelint.wording import choices, quoted, suggestion

Wordings = dict[str, Any]
"""The tables of `templates/rumors.toml`."""

PLACEHOLDER = r"\{([^{}]*)\}"
MARKUP = r"<!--|-{2,}>|-{3,}|~{3,}|[<>`\\]"
"""What would open a comment, a tag, code or a front matter."""

_ARRIVALS = ("firsthand", "retold", "talked_of")
_TELLING = ("event", "phrase", "topic")
# The placeholders that each list of sentences may use.
_IN_ARRIVAL = dict.fromkeys(_TELLING, ("teller", "subject", "event")) | {
    "vague": ("teller", "subject"),
    "private": ("teller",),
}
_IN_TEMPERAMENT = {"also": (), "doubt": ("teller",), "reply": ("teller",)}
_Fault = tuple[KeyPath, str]


@cache
def shipped() -> Wordings:
    return toml.load((get_data("lorelint.templates", "rumors.toml") or b"").decode())


def _sentence_faults(keys: KeyPath, text: object, names: tuple[str, ...]) -> Iterator[_Fault]:
    if not isinstance(text, str) or not text.strip() or one_line(text) != " ".join(text.split()):
        yield keys, "must be some text in quotes"
        return
    if markup := re.search(MARKUP, text):
        yield keys, f"holds {quoted(markup[0])}, which is no part of a sentence. Take it out"
    for name in re.findall(PLACEHOLDER, text):
        if name not in names:
            known = f"Here there is only {choices((f'{{{each}}}' for each in names), 'and')}"
            hint = known if names else "Take it out"
            yield keys, f"holds {quoted(f'{{{name}}}')}, which stands for nothing. {hint}"
    if "event" in names and "{event}" not in text:
        yield keys, "needs `{event}`, to say what happened"


def _table_faults(
    keys: KeyPath, table: object, known: Collection[str], needs: tuple[str, ...] = ()
) -> Iterator[_Fault]:
    """If no names are `known`, any will do."""
    if not isinstance(table, dict):
        yield keys, f"must be a heading, written {quoted(f'[{dotted(keys)}]')}"
        return
    for name in table:
        if known and name not in known:
            hint = suggestion(name, known, f"There is {choices(known, 'and')}.")
            yield (*keys, name), f"is not a name that lorelint knows here. {hint}".removesuffix(".")
    yield from ((keys, f"needs {quoted(name)}") for name in needs if name not in table)


def _lists_faults(
    keys: KeyPath, table: Any, known: dict[str, tuple[str, ...]], needs: tuple[str, ...]
) -> Iterator[_Fault]:
    yield from _table_faults(keys, table, known, needs)
    for name, lines in table.items():
        if not isinstance(lines, list) or not (lines or name == "also"):
            yield (*keys, name), 'must be a list with some text in it, such as `["…"]`'
        for index, line in enumerate(lines):
            yield from _sentence_faults((*keys, name, index), line, known[name])


def _faults(own: Wordings) -> Iterator[_Fault]:
    """Only the first is of use: the search takes for granted whatever it has objected to."""
    yield from _table_faults((), own, ("subjects", *_ARRIVALS, "temperament"))
    for name, table in own.items():
        if name in _ARRIVALS:
            yield from _lists_faults((name,), table, _IN_ARRIVAL, ("event", "vague"))
            continue
        yield from _table_faults((name,), table, (), ("other",) if name == "temperament" else ())
        for key, value in table.items():
            if name == "subjects":
                yield from _sentence_faults((name, key), value, ())
            else:
                yield from _lists_faults((name, key), value, _IN_TEMPERAMENT, ("doubt",))


def own_wordings(path: str, text: str) -> Wordings:
    """The shipped wordings, with each table that a project's file has in place of theirs."""

    def refusal(at: int, message: str) -> LoreError:
        line = text.count("\n", 0, at) + 1
        return LoreError(f"{path}:{line}: {message}")

    try:
        own = toml.load(text)
    except Malformed as error:
        raise refusal(error.span[0] if error.span else 0, f"{error.message}. {error.hint}") from None
    for keys, complaint in _faults(own):
        node = toml.toml_nodes(text).get(keys)
        message = f"{quoted(dotted(keys))} {complaint}" + "." * (complaint[-1] != "?")
        raise refusal((node.key or node.value)[0] if node else 0, message)
    return shipped() | ({"retold": own["firsthand"]} if "firsthand" in own else {}) | own
