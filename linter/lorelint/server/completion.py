"""What could be typed at the cursor: a field, one of its values, or the name of something."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.layout import Bare, inline
from lorelint.documents.syntax import TOML_SYNTAX
from lorelint.model import KeyPath, Span
from lorelint.report.plain import printable
from lorelint.schema.expected import allowed_values, expected
from lorelint.server.body_links import complete_link
from lorelint.server.hover import describe_destination, plain_text, schema_at
from lorelint.server.links import follow, mapping_named_by, possible_names, reference_spec_of
from lorelint.server.session import OpenFile
from lorelint.server.words import Word, being_typed
from lorelint.wording import spelled

_MAX_NAMES = 200
_MAX_PREVIEWS = 60
_TOML_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
# What follows a key that needs no separator added: in TOML, also the end of a header or a further key.
_AFTER_A_KEY = re.compile(r"[ \t]*[:=\].]")


class _Offer(NamedTuple):
    """Something to type, before it is spelled in the file's syntax."""

    value: object
    kind: lsp.CompletionItemKind
    detail: str | None = None
    documentation: lsp.MarkupContent | None = None


def _outline_at(document: OpenFile, keys_in_file: KeyPath) -> Mapping[str, Any]:
    """Return what the schema says of a field, which is empty if it says nothing."""
    schema, keys = schema_at(document, keys_in_file)
    if schema is None:
        return {}
    return schema.at(keys) or {}


def _field_offers(document: OpenFile, mapping: KeyPath, other_words: list[Word]) -> list[_Offer]:
    """Offer the fields that a mapping may have and lacks, the required ones first."""
    schema, keys = schema_at(document, mapping)
    if schema is None:
        return []
    unwanted = {word.text for word in other_words if word.role == "key" and word.keys == mapping}
    if not keys:
        unwanted.update(document.file.kind.without, document.file.kind.format.blocks)
    required = _outline_at(document, mapping).get("required", ())
    offers = []
    for name in sorted(schema.names_at(keys), key=lambda name: name not in required):
        if name in unwanted:
            continue
        outline = schema.at((*keys, name)) or {}
        accepted = printable(expected(outline).replace("`", ""))
        description = plain_text(outline.get("description"))
        offers.append(_Offer(Bare(name), lsp.CompletionItemKind.Field, accepted or None, description))
    return offers


def _value_offers(outline: Mapping[str, Any]) -> list[_Offer]:
    """Offer the values that a field's schema lists, in any of its branches."""
    values: list[object] = []
    for branch in (*outline.get("anyOf", ()), *outline.get("oneOf", ()), outline):
        if isinstance(branch, dict):
            values += allowed_values(branch)
    if "boolean" in outline.get("type", ()):
        values += [True, False]
    if "null" in outline.get("type", ()):
        values.append(None)
    # Values may be unhashable, and `1` must not be taken for `True`.
    distinct_values = {repr(value): value for value in values}
    offers = []
    for value in distinct_values.values():
        if isinstance(value, str):
            value = Bare(value)
        offers.append(_Offer(value, lsp.CompletionItemKind.EnumMember))
    return offers


def _name_offers(document: OpenFile, word: Word, other_words: list[Word], typed: str) -> list[_Offer]:
    """Offer what a word could name. There is one offer more than the limit if there are too many."""
    names = possible_names(document, word, other_words)
    if not names:
        return []
    is_list_item = word.role != "key" and isinstance(word.keys[-1], int)
    if is_list_item:
        list_keys = word.keys[:-1]
        listed = {other.text for other in other_words if other.role != "key" and other.keys[:-1] == list_keys}
        names = [name for name in names if name not in listed]
    # An editor narrows a list better than this does, so only one that is too long to send is narrowed here.
    if len(names) > _MAX_NAMES:
        names = [name for name in names if typed.casefold() in name.casefold()]
    names_a_key = mapping_named_by(word, document.state, document.file.kind) is not None
    offers = []
    for index, name in enumerate(names[: _MAX_NAMES + 1]):
        preview = None
        if index < _MAX_PREVIEWS:
            destination = follow(document.state, document.file, word, name)
            if destination:
                preview = describe_destination(document, destination)
        value = Bare(name) if is_list_item or names_a_key else name
        offers.append(_Offer(value, lsp.CompletionItemKind.Reference, documentation=preview))
    return offers


def _holds_list(document: OpenFile, word: Word) -> bool:
    """Return whether a word stands where a list is wanted, so that an offer needs brackets."""
    return word.role != "key" and _outline_at(document, word.keys).get("type") == ["array"]


def _offers(document: OpenFile, word: Word, other_words: list[Word], typed: str) -> list[_Offer]:
    """Return the keys and the values that could take a word's place, as far as its role allows each."""
    offers = []
    if word.role != "value":
        offers += _field_offers(document, word.keys, other_words)
        for offer in _name_offers(document, word._replace(role="key"), other_words, typed):
            offers.append(offer._replace(value=Bare(str(offer.value)), kind=lsp.CompletionItemKind.Field))
    if word.role != "key":
        if _holds_list(document, word):
            word = word._replace(keys=(*word.keys, 0))
        offers += _name_offers(document, word, other_words, typed)
        offers += _value_offers(_outline_at(document, word.keys))
    return offers


class _Speller:
    """Spells offers to take the place of one word, in its file's syntax and in the quotes that it has."""

    def __init__(self, document: OpenFile, word: Word) -> None:
        file_format = document.file.kind.format
        start, end = word.span
        self._quote = word.quote
        self._is_toml = any(
            region.syntax is TOML_SYNTAX for region in file_format.draft_regions(document.text)
        )
        self._is_json = file_format.syntax.is_strict
        self._needs_brackets = _holds_list(document, word)
        self._needs_space = document.text.endswith(":", 0, start)
        if _AFTER_A_KEY.match(document.text, end):
            self._key_separator = ""
        elif self._is_toml:
            self._key_separator = " = "
        else:
            self._key_separator = ": "

    def _scalar(self, value: object, is_key: bool) -> str:
        """Return a key or a value as the file's syntax writes it, in quotes if the word has them."""
        if self._is_toml:
            if is_key and not self._quote and _TOML_BARE_KEY.fullmatch(str(value)):
                return str(value)
            return json.dumps(value, ensure_ascii=False)
        if self._quote == "'" and isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        if self._quote or self._is_json:
            return json.dumps(value, ensure_ascii=False)
        return inline(value)

    def spell(self, offer: _Offer) -> str:
        """Return the text to insert: the offer, with any separator, brackets or space that it needs."""
        is_key = offer.kind is lsp.CompletionItemKind.Field
        text = self._scalar(offer.value, is_key)
        if is_key:
            text += self._key_separator
        elif self._needs_brackets:
            text = f"[{text}]"
        if self._needs_space:
            return f" {text}"
        return text


def _name_within_word(document: OpenFile, word: Word, offset: int) -> Span | None:
    """Return the span of the name at the cursor if its word holds more: a wikilink, or several names."""
    spec = reference_spec_of(word, document.file.kind)
    if spec is None:
        return None
    separators = ["[[", "]]"]
    if spec.split:
        separators.append(spec.split)
    separator = "|".join(re.escape(mark) for mark in separators)
    text = document.text
    if not re.search(separator, text[word.text_start : word.text_end]):
        return None
    before_cursor = re.split(separator, text[word.text_start : offset])[-1].lstrip()
    # In a wikilink, the name ends at a label or a heading too.
    after_cursor = re.split(rf"{separator}|[|#]", text[offset : word.text_end])[0].rstrip()
    return offset - len(before_cursor), offset + len(after_cursor)


def complete(document: OpenFile, offset: int) -> lsp.CompletionList:
    """Return what could be typed at the cursor, in a link or in a field."""
    link_completions = complete_link(document, offset)
    if link_completions:
        return link_completions
    word, other_words = being_typed(document.text, document.file.kind.format, offset)
    if word is None or (word.is_closed and offset == word.end):
        return lsp.CompletionList(is_incomplete=False, items=[])
    inner_span = _name_within_word(document, word, offset)
    typed_start = word.text_start
    if inner_span:
        typed_start, _ = inner_span
    typed = document.text[typed_start:offset]
    replaced_range = document.content.range(inner_span or word.span)
    speller = _Speller(document, word)
    items = []
    for index, offer in enumerate(_offers(document, word, other_words, typed)):
        label = spelled(offer.value)
        if inner_span:
            new_text = label
            filter_text = label
        else:
            new_text = speller.spell(offer)
            # The editor matches this against all that the edit replaces, which includes an opening quote.
            filter_text = word.quote + label
        item = lsp.CompletionItem(
            label=printable(label),
            kind=offer.kind,
            detail=offer.detail,
            documentation=offer.documentation,
            # The editor sorts by this text, so the number keeps the offers in their order.
            sort_text=f"{index:04}",
            filter_text=filter_text,
            text_edit=lsp.TextEdit(replaced_range, new_text),
        )
        items.append(item)
    return lsp.CompletionList(is_incomplete=bool(typed) or len(items) > _MAX_NAMES, items=items)
