"""What could be typed at the cursor: a field, one of its values, or the name of something."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.layout import Bare, inline
from lorelint.model import KeyPath
from lorelint.report.plain import printable
from lorelint.schema.expected import allowed_values, expected
from lorelint.schema.validate import Schema
from lorelint.server.hover import about_target, plain
from lorelint.server.links import follow, names_a_trait, names_for
from lorelint.server.session import Page
from lorelint.server.words import Word, being_typed
from lorelint.wording import spelled

_MOST, _MOST_EXPLAINED = 200, 60
_KIND = lsp.CompletionItemKind


class _Offer(NamedTuple):
    value: object
    kind: lsp.CompletionItemKind
    detail: str | None = None
    about: lsp.MarkupContent | None = None


def _fields(page: Page, schema: Schema, keys: KeyPath, others: list[Word]) -> Iterator[_Offer]:
    taken = {word.text for word in others if word.role == "key" and word.keys == keys}
    if not keys:
        taken.update(page.file.kind.without, page.file.kind.format.blocks)
    required = (schema.at(keys) or {}).get("required", ())
    for name in sorted(schema.names_at(keys), key=lambda name: name not in required):
        if name not in taken:
            outline = schema.at((*keys, name)) or {}
            detail = printable(expected(outline).replace("`", ""))
            yield _Offer(Bare(name), _KIND.Field, detail or None, plain(outline.get("description")))


def _values(schema: Schema, keys: KeyPath) -> Iterator[_Offer]:
    outline = schema.at(keys) or {}
    branches = [branch for name in ("anyOf", "oneOf") for branch in outline.get(name, ())]
    values = [
        value for part in (*branches, outline) if isinstance(part, dict) for value in allowed_values(part)
    ]
    for kind, literals in (("boolean", (True, False)), ("null", (None,))):
        values += literals if kind in outline.get("type", ()) else ()
    for value in {repr(value): value for value in values}.values():
        yield _Offer(Bare(value) if isinstance(value, str) else value, _KIND.EnumMember)


def _names(page: Page, word: Word, others: list[Word], typed: str) -> Iterator[_Offer]:
    names = names_for(page, word.keys, others)
    in_list = bool(names) and isinstance(word.keys[-1], int)
    if in_list:
        taken = {other.text for other in others if other.role != "key" and other.keys[:-1] == word.keys[:-1]}
        names = [name for name in names if name not in taken]
    # An editor narrows a list better than this does, so only one that is too long to send is narrowed here.
    if len(names) > _MOST:
        names = [name for name in names if typed.casefold() in name.casefold()]
    for index, name in enumerate(names):
        target = follow(page.world, page.file, word.keys, name) if index < _MOST_EXPLAINED else None
        value = Bare(name) if in_list or names_a_trait(page.file, word.keys) else name
        yield _Offer(value, _KIND.Reference, about=target and about_target(page, target))


def _spelling(page: Page, word: Word, offer: _Offer, as_list: bool) -> str:
    """The text that takes the word's place, in the quotes that the writer has begun."""
    text, (start, end) = page.sheet.text, word.span
    if word.quote == "'" and isinstance(offer.value, str):
        new = "'" + offer.value.replace("'", "''") + "'"
    elif word.quote or page.file.kind.format.syntax.is_strict:
        new = json.dumps(offer.value, ensure_ascii=False)
    else:
        new = inline(offer.value)
    if offer.kind is _KIND.Field and not text[end : end + 80].lstrip(" \t").startswith(":"):
        new += ": "
    elif as_list:
        new = f"[{new}]"
    return f" {new}" if text[start - 1 : start] == ":" else new


def complete(page: Page, offset: int) -> lsp.CompletionList:
    word, others = being_typed(page.sheet.text, page.file.kind.format, offset)
    schema = page.world.config.reader(page.file.kind).schema
    if word is None or (word.is_closed and offset == word.span[1]):
        return lsp.CompletionList(False, [])
    typed = page.sheet.text[word.span[0] + len(word.quote) : offset]
    wants_list = schema is not None and (schema.at(word.keys) or {}).get("type") == ["array"]
    as_list = word.role != "key" and wants_list
    value = word._replace(keys=(*word.keys, 0)) if as_list else word
    offers: list[_Offer] = []
    if schema and word.role != "value":
        offers += _fields(page, schema, word.keys, others)
    if word.role != "key":
        offers += islice(_names(page, value, others, typed), _MOST + 1)
        offers += _values(schema, value.keys) if schema else ()
    items = [
        lsp.CompletionItem(
            label=printable(spelled(offer.value)),
            kind=offer.kind,
            detail=offer.detail,
            documentation=offer.about,
            sort_text=f"{index:04}",
            filter_text=word.quote + spelled(offer.value),
            text_edit=lsp.TextEdit(page.sheet.range(word.span), _spelling(page, word, offer, as_list)),
        )
        for index, offer in enumerate(offers)
    ]
    return lsp.CompletionList(bool(typed) or len(items) > _MOST, items)
