"""Settings that do nothing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorelint.model import Place, Severity
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.records.usage import is_writers_own, named_fields, unused_fields
from lorelint.rules.rule import Problem, rule
from lorelint.settings import Collection
from lorelint.wording import quoted


class _Unused(NamedTuple):
    """A setting that does nothing."""

    setting: str
    """Its path in the settings, such as `collections[0].files[1]`."""
    text: str
    """The part of it that is at fault."""
    message: str
    hint: str


def _hint(meant: str | None, last_resort: str) -> str:
    if meant:
        return f"Did you mean {quoted(meant, 300)}?"
    return last_resort


class _CollectionSettings:
    """Finds what does nothing in one of the `[[collections]]`."""

    def __init__(self, state: State, index: int, collection: Collection, key: str) -> None:
        self._state = state
        self._collection = collection
        self._key = key
        self._path = f"collections[{index}]"
        self._name = quoted(collection.name or collection.patterns[0])

    def unused(self) -> Iterator[_Unused]:
        yield from self._patterns()
        yield from self._records()
        yield from self._fields()
        yield from self._frozen_values()
        yield from self._mutable()
        yield from self._body_settings()

    def _patterns(self) -> Iterator[_Unused]:
        """Yield the entries of `files` that match nothing."""
        last_resort = (
            "Write it from the root, or remove it. Pictures, and files that git ignores, do not count."
        )
        for pattern, meant in self._state.unused_patterns(self._key).items():
            setting = f"{self._path}.files[{self._collection.files.index(pattern)}]"
            message = f"the pattern {quoted(pattern, 300)} matches no file"
            yield _Unused(setting, pattern, message, _hint(meant, last_resort))

    def _records(self) -> Iterator[_Unused]:
        """Yield `records` if no file has anything at that path."""
        for field, hint in self._state.unused_records(self._key).items():
            message = f"no file of {self._name} holds records at {quoted(field)}"
            yield _Unused(f"{self._path}.records", field, message, hint or "")

    def _fields(self) -> Iterator[_Unused]:
        """Yield the settings that name a field which no record has."""
        unused = self._state.unused_fields(self._key)
        last_resort = "Correct it, or remove it. If records will have it later, add it to a `schema`."
        for setting, field in named_fields(self._state.settings, self._collection):
            if field not in unused:
                continue
            message = f"`{_short_name(setting)}` names {quoted(field)}, which no record of {self._name} has"
            if self._collection.schema:
                message += ", nor its schema"
            yield _Unused(setting, field, message, _hint(unused[field], last_resort))

    def _frozen_values(self) -> Iterator[_Unused]:
        """Yield the values of `frozen_when` that are misspelled, or that the schema refuses."""
        unused = self._state.unused_fields(self._key)
        last_resort = "Correct it, or add it to the field's values in the schema."
        for field, values in self._collection.frozen_when.items():
            for value in values:
                if f"{field}={value}" not in unused:
                    continue
                reason = f"no record of {self._name} has it as its {quoted(field)}"
                message = f"{quoted(value)} freezes nothing, because {reason}"
                hint = _hint(unused[f"{field}={value}"], last_resort)
                yield _Unused(f"{self._path}.frozen_when.{field}", value, message, hint)

    def _mutable(self) -> Iterator[_Unused]:
        """Yield `mutable` if the collection is not append-only."""
        if self._collection.mutable and not self._collection.append_only:
            message = "`mutable` frees fields in a collection that is `append_only`, and this one is not"
            hint = "Add `append_only = true` to guard its history, or remove it."
            yield _Unused(f"{self._path}.mutable", "mutable", message, hint)

    def _body_settings(self) -> Iterator[_Unused]:
        """Yield `links` and `headings` if the collection has no Markdown."""
        for name, value in (("links", self._collection.links), ("headings", self._collection.headings)):
            if value and self._state.lacks_markdown(self._key):
                message = f"`{name}` is about the body of a Markdown file, and this collection has none"
                hint = "Remove it, or correct the collection's `files` or `format`."
                yield _Unused(f"{self._path}.{name}", name, message, hint)


def _short_name(setting: str) -> str:
    """Return the name of a setting in a table: `unique` for `collections[0].unique[1]`."""
    if setting.endswith(".back"):
        return "back"
    _, _, in_table = setting.partition("].")
    return re.split(r"\W", in_table)[0]


def _unused_house_rule_fields(state: State) -> Iterator[_Unused]:
    """Yield each house rule's `field` that the schema of a pack's kind lacks."""
    collection_names = {collection.name for collection in state.settings.collections}
    for index, house_rule in enumerate(state.settings.house_rules):
        if not house_rule.field or house_rule.on in collection_names:
            continue
        if is_writers_own(house_rule.field):
            continue
        schema = state.config.schemas[house_rule.on]
        for field, meant in unused_fields([house_rule.field], schema, ()).items():
            message = f"`field` names {quoted(field)}, which no {house_rule.on} has"
            hint = _hint(meant, "Correct it, or remove it.")
            yield _Unused(f"house_rules[{index}].field", field, message, hint)


def _unused_added_fields(state: State) -> Iterator[_Unused]:
    """Yield each field under `[references]` that checks nothing."""
    for kind_name in state.settings.references:
        for field, meant in state.unused_added_fields(kind_name).items():
            message = f"`[references]` names {quoted(field)}, which no {kind_name} has"
            hint = _hint(meant, "Correct it, remove it, or add it to your schema.")
            yield _Unused(f"references.{kind_name}.{field}", field, message, hint)


def _unused_settings(state: State) -> Iterator[_Unused]:
    # The catalogs are in the order of the settings.
    for index, (key, catalog) in enumerate(state.catalogs.items()):
        yield from _CollectionSettings(state, index, catalog.declared, key).unused()
    yield from _unused_house_rule_fields(state)
    yield from _unused_added_fields(state)


@rule("unused-setting", Severity.WARNING, "settings")
def unused_setting(file: Record, unit: Unit) -> Iterator[Problem]:
    """A setting does nothing: a pattern matches no file, or a field is in no record and no schema.

    It is usually a slip of the pen, and what it was meant to check goes unchecked. `links` and `headings`
    do nothing in a collection without Markdown, nor `mutable` in one that is not `append_only`. The hook and
    the gate look for these when the settings or a schema change, and `lorelint check` always does.

    Correct the pattern, the field's name or the value of `frozen_when` in the settings, or remove it.
    """
    for setting, text, message, hint in _unused_settings(unit.state):
        yield Problem(Place(span=unit.settings.span(setting)), message, hint, offending=f"{message} {text}")


RULES = (unused_setting,)
