"""The sentences that generated rumors are made of: the shipped ones, or a project's own."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pkgutil import get_data
from typing import Any

from lorelint.documents import toml
from lorelint.documents.phrases import one_line
from lorelint.documents.text import Malformed
from lorelint.model import KeyPath, LoreError, Span, dotted
from lorelint.wording import choices, quoted, suggestion

Wordings = dict[str, Any]
"""The tables of `templates/rumors.toml`."""

PLACEHOLDER = r"\{([^{}]*)\}"
MARKUP = r"<!--|-{2,}>|-{3,}|~{3,}|[<>`\\]"
"""What would open a comment, a tag, code or a front matter."""

# The tables for someone who took part, and the general table that each is a special case of.
GENERAL_TABLES = {
    "own_account": "firsthand",
    "own_rumor": "retold",
    "took_part": "talked_of",
    "lived": "seen",
}
_ARRIVAL_TABLES = (*GENERAL_TABLES.values(), *GENERAL_TABLES)
# The lists that each table may have, and the placeholders that their sentences may use.
_ARRIVAL_LISTS = {
    "event": ("teller", "subject", "event"),
    "phrase": ("teller", "subject", "event"),
    "topic": ("teller", "subject", "event"),
    "deed": ("teller", "subject", "event"),
    "quote": ("teller", "subject", "event"),
    "vague": ("teller", "subject"),
    "private": ("teller",),
}
_TEMPERAMENT_LISTS = {
    "also": (),
    "doubt": ("teller",),
    "reply": ("teller",),
    "confided": ("teller",),
    "involved": ("teller",),
    "watched": ("teller",),
}


class _InvalidWordings(Exception):
    """The first fault in a file of wordings. `complaint` goes on from the name of the key at fault."""

    def __init__(self, keys: KeyPath, complaint: str) -> None:
        self.keys = keys
        self.complaint = complaint


@cache
def shipped_wordings() -> Wordings:
    """Return the wordings that come with lorelint."""
    content = get_data("lorelint.templates", "rumors.toml")
    assert content is not None
    return toml.load(content.decode())


def parse_wordings(path: str, text: str) -> Wordings:
    """Return the shipped wordings, with each table of a project's own file in place of theirs.

    Raises `LoreError`, with the line, if the file is unreadable or invalid.
    """
    try:
        own = toml.load(text)
        _check_wordings(own)
    except Malformed as error:
        raise _error_at(path, text, error.span, f"{error.message}. {error.hint}") from None
    except _InvalidWordings as error:
        span = None
        node = toml.toml_nodes(text).get(error.keys)
        if node:
            span = node.key or node.value
        raise _error_at(path, text, span, f"{quoted(dotted(error.keys))} {error.complaint}") from None
    if "firsthand" in own:
        # The shipped `retold` would clash with the project's style, or its language.
        own.setdefault("retold", own["firsthand"])
    wordings = shipped_wordings() | own
    for special, general in GENERAL_TABLES.items():
        # So would a shipped special case of one of the project's tables.
        if general in own and special not in own:
            del wordings[special]
    return wordings


def _error_at(path: str, text: str, span: Span | None, message: str) -> LoreError:
    """Return an error that names the file and the line on which a span starts, or else line 1."""
    line = 1
    if span:
        line += text.count("\n", 0, span[0])
    return LoreError(f"{path}:{line}: {message}")


def _check_wordings(wordings: Wordings) -> None:
    """Raise `_InvalidWordings` for the first fault in a project's own wordings."""
    _check_table((), wordings, known=("subjects", *_ARRIVAL_TABLES, "temperament"))
    for name, table in wordings.items():
        if name == "subjects":
            _check_table((name,), table)
            for subject, subject_name in table.items():
                _check_sentence((name, subject), subject_name, placeholders=())
        elif name == "temperament":
            _check_table((name,), table, required=("other",))
            for temperament, lists in table.items():
                _check_lists((name, temperament), lists, _TEMPERAMENT_LISTS, required=("doubt",))
        else:
            _check_lists((name,), table, _ARRIVAL_LISTS, required=("event", "vague"))


def _check_table(
    keys: KeyPath, table: object, known: Collection[str] = (), required: Collection[str] = ()
) -> None:
    """Require a table with the `required` names. If any names are `known`, it may have no others."""
    if not isinstance(table, dict):
        heading = f"[{dotted(keys)}]"
        raise _InvalidWordings(keys, f"must be a heading, written {quoted(heading)}.")
    for name in table:
        if known and name not in known:
            hint = suggestion(name, known, f"There is {choices(known, 'and')}.")
            raise _InvalidWordings((*keys, name), f"is not a name that lorelint knows here. {hint}")
    for name in required:
        if name not in table:
            raise _InvalidWordings(keys, f"needs {quoted(name)}.")


def _check_lists(
    keys: KeyPath, table: Any, placeholders_by_list: Mapping[str, Collection[str]], required: Collection[str]
) -> None:
    """Require a table whose values are lists of valid sentences."""
    _check_table(keys, table, placeholders_by_list, required)
    for name, sentences in table.items():
        may_be_empty = name == "also"
        if not isinstance(sentences, list) or not (sentences or may_be_empty):
            raise _InvalidWordings((*keys, name), 'must be a list with some text in it, such as `["…"]`.')
        for index, sentence in enumerate(sentences):
            _check_sentence((*keys, name, index), sentence, placeholders_by_list[name])


def _check_sentence(keys: KeyPath, text: object, placeholders: Collection[str]) -> None:
    """Require plain text that uses only these placeholders, and uses `{event}` if it may."""
    # `one_line` differs from this only where the text holds a control character.
    if not isinstance(text, str) or not text.strip() or one_line(text) != " ".join(text.split()):
        raise _InvalidWordings(keys, "must be some text in quotes.")
    markup = re.search(MARKUP, text)
    if markup:
        raise _InvalidWordings(
            keys, f"holds {quoted(markup[0])}, which is no part of a sentence. Take it out."
        )
    for match in re.finditer(PLACEHOLDER, text):
        if match[1] in placeholders:
            continue
        hint = "Take it out."
        if placeholders:
            allowed = ["{" + name + "}" for name in placeholders]
            hint = f"Here there is only {choices(allowed, 'and')}."
        raise _InvalidWordings(keys, f"holds {quoted(match[0])}, which stands for nothing. {hint}")
    if "event" in placeholders and "{event}" not in text:
        raise _InvalidWordings(keys, "needs `{event}`, to say what happened.")
