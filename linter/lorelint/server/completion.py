"""What could be typed at the cursor: a field, one of its values, or the name of something."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.layout import Bare, inline
from lorelint.documents.syntax import TOML_SYNTAX
from lorelint.model import KeyPath, Span
from lorelint.report.plain import printable
from lorelint.schema.expected import allowed_values, expected
from lorelint.server.body_links import complete_link
from lorelint.server.hover import about_target, plain, schema_at
from lorelint.server.links import follow, names_a_trait, names_for, naming_of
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


def _fields(page: Page, path: KeyPath, others: list[Word]) -> Iterator[_Offer]:
    schema, keys = schema_at(page, path)
    if schema is None:
        return
    taken = {word.text for word in others if word.role == "key" and word.keys == path}
    if not keys:
        taken.update(page.file.kind.without, page.file.kind.format.blocks)
    required = (schema.at(keys) or {}).get("required", ())
    for name in sorted(schema.names_at(keys), key=lambda name: name not in required):
        if name not in taken:
            outline = schema.at((*keys, name)) or {}
            detail = printable(expected(outline).replace("`", ""))
            yield _Offer(Bare(name), _KIND.Field, detail or None, plain(outline.get("description")))


def _outline(page: Page, path: KeyPath) -> Mapping[str, Any]:
    schema, keys = schema_at(page, path)
    return (schema.at(keys) if schema else None) or {}


def _values(outline: Mapping[str, Any]) -> Iterator[_Offer]:
    branches = [branch for name in ("anyOf", "oneOf") for branch in outline.get(name, ())]
    values = [
        value for part in (*branches, outline) if isinstance(part, dict) for value in allowed_values(part)
    ]
    for kind, literals in (("boolean", (True, False)), ("null", (None,))):
        values += literals if kind in outline.get("type", ()) else ()
    for value in {repr(value): value for value in values}.values():
        yield _Offer(Bare(value) if isinstance(value, str) else value, _KIND.EnumMember)


def _names(page: Page, word: Word, others: list[Word], typed: str) -> Iterator[_Offer]:
    names = names_for(page, word, others)
    in_list = bool(names) and word.role != "key" and isinstance(word.keys[-1], int)
    if in_list:
        taken = {other.text for other in others if other.role != "key" and other.keys[:-1] == word.keys[:-1]}
        names = [name for name in names if name not in taken]
    # An editor narrows a list better than this does, so only one that is too long to send is narrowed here.
    if len(names) > _MOST:
        names = [name for name in names if typed.casefold() in name.casefold()]
    for index, name in enumerate(names):
        target = follow(page.state, page.file, word, name) if index < _MOST_EXPLAINED else None
        value = Bare(name) if in_list or names_a_trait(page.file, word.keys) else name
        yield _Offer(value, _KIND.Reference, about=target and about_target(page, target))


def _spelling(page: Page, word: Word, offer: _Offer, as_list: bool, is_toml: bool) -> str:
    """The text that takes the word's place, in the quotes that the writer has begun."""
    text, (start, end) = page.sheet.text, word.span
    is_key, mark = offer.kind is _KIND.Field, " = " if is_toml else ": "
    if word.quote == "'" and isinstance(offer.value, str) and not is_toml:
        new = "'" + offer.value.replace("'", "''") + "'"
    elif is_toml and is_key and not word.quote and re.fullmatch(r"[A-Za-z0-9_-]+", str(offer.value)):
        new = str(offer.value)
    elif word.quote or is_toml or page.file.kind.format.syntax.is_strict:
        new = json.dumps(offer.value, ensure_ascii=False)
    else:
        new = inline(offer.value)
    if is_key:
        new += "" if text[end : end + 80].lstrip(" \t").startswith((":", "=", "]", ".")) else mark
    elif as_list:
        new = f"[{new}]"
    return f" {new}" if text[start - 1 : start] == ":" else new


def _one_of_several(page: Page, word: Word, offset: int) -> Span | None:
    """The name at the cursor, if the word holds more: it is a wikilink, or a text that is split."""
    naming, text = naming_of(word, page.file), page.sheet.text
    start, end = word.span[0] + len(word.quote), word.span[1] - word.is_closed
    marks = "|".join(map(re.escape, ("[[", "]]", *([naming.split] if naming and naming.split else ()))))
    if not naming or not re.search(marks, text[start:end]):
        return None
    before = re.split(marks, text[start:offset])[-1].lstrip()
    return offset - len(before), offset + len(re.split(rf"{marks}|[|#]", text[offset:end])[0].rstrip())


def complete(page: Page, offset: int) -> lsp.CompletionList:
    if in_link := complete_link(page, offset):
        return in_link
    word, others = being_typed(page.sheet.text, page.file.kind.format, offset)
    if word is None or (word.is_closed and offset == word.span[1]):
        return lsp.CompletionList(False, [])
    part = _one_of_several(page, word, offset)
    typed = page.sheet.text[part[0] if part else word.span[0] + len(word.quote) : offset]
    as_list = word.role != "key" and _outline(page, word.keys).get("type") == ["array"]
    value = word._replace(keys=(*word.keys, 0)) if as_list else word
    offers: list[_Offer] = []
    if word.role != "value":
        offers += _fields(page, word.keys, others)
        names = islice(_names(page, word._replace(role="key"), others, typed), _MOST + 1)
        offers += (offer._replace(value=Bare(str(offer.value)), kind=_KIND.Field) for offer in names)
    if word.role != "key":
        offers += islice(_names(page, value, others, typed), _MOST + 1)
        offers += _values(_outline(page, value.keys))
    is_toml = any(each.syntax is TOML_SYNTAX for each in page.file.kind.format.draft_regions(page.sheet.text))
    items = [
        lsp.CompletionItem(
            label=printable(spelled(offer.value)),
            kind=offer.kind,
            detail=offer.detail,
            documentation=offer.about,
            sort_text=f"{index:04}",
            filter_text=("" if part else word.quote) + spelled(offer.value),
            text_edit=lsp.TextEdit(page.sheet.range(part), spelled(offer.value))
            if part
            else lsp.TextEdit(page.sheet.range(word.span), _spelling(page, word, offer, as_list, is_toml)),
        )
        for index, offer in enumerate(offers)
    ]
    return lsp.CompletionList(bool(typed) or len(items) > _MOST, items)
