"""Settings that do nothing."""

import re
from collections.abc import Iterator

from lorelint.documents.values import is_own
from lorelint.model import Place, Severity
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.records.usage import named_fields, unused_fields
from lorelint.rules.rule import Problem, rule
from lorelint.settings import Collection
from lorelint.wording import quoted

Slip = tuple[str, str, str, str]
"""A setting, the text at fault in it, a message and a hint."""


def _hint(meant: str | None, otherwise: str) -> str:
    return f"Did you mean {quoted(meant, 300)}?" if meant else otherwise


def _patterns(here: str, declared: Collection, key: str, state: State) -> Iterator[Slip]:
    otherwise = "Write it from the root, or remove it. Pictures, and files that git ignores, do not count."
    for pattern, meant in state.unused_patterns(key).items():
        message = f"the pattern {quoted(pattern, 300)} matches no file"
        yield f"{here}.files[{declared.files.index(pattern)}]", pattern, message, _hint(meant, otherwise)


def _fields(here: str, declared: Collection, key: str, state: State) -> Iterator[Slip]:
    name = quoted(declared.name or declared.patterns[0])
    for path, hint in state.unused_records(key).items():
        yield f"{here}.records", path, f"no file of {name} holds records at {quoted(path)}", hint or ""
    unused = state.unused_fields(key)
    for setting, path in named_fields(state.settings, declared):
        if path in unused:
            word = "back" if setting.endswith(".back") else re.findall(r"\w+", setting)[2]
            nor = ", nor its schema" * bool(declared.schema)
            message = f"`{word}` names {quoted(path)}, which no record of {name} has{nor}"
            otherwise = "Correct it, or remove it. If records will have it later, add it to a `schema`."
            yield setting, path, message, _hint(unused[path], otherwise)
    for path, states in declared.frozen_when.items():
        for frozen_value in (frozen_value for frozen_value in states if f"{path}={frozen_value}" in unused):
            message = f"{quoted(frozen_value)} freezes nothing, because no record of {name} has it as its {quoted(path)}"
            hint = _hint(
                unused[f"{path}={frozen_value}"], "Correct it, or add it to the field's values in the schema."
            )
            yield f"{here}.frozen_when.{path}", frozen_value, message, hint


def _slips(here: str, declared: Collection, kind: Kind, state: State) -> Iterator[Slip]:
    yield from _patterns(here, declared, kind.key, state)
    yield from _fields(here, declared, kind.key, state)
    if declared.mutable and not declared.append_only:
        message = "`mutable` frees fields in a collection that is `append_only`, and this one is not"
        yield (
            f"{here}.mutable",
            "mutable",
            message,
            "Add `append_only = true` to guard its history, or remove it.",
        )
    for word, is_set in (("links", declared.links), ("headings", declared.headings)):
        if is_set and state.lacks_markdown(kind.key):
            message = f"`{word}` is about the body of a Markdown file, and this collection has none"
            yield (
                f"{here}.{word}",
                word,
                message,
                "Remove it, or correct the collection's `files` or `format`.",
            )


def _all_slips(state: State) -> Iterator[Slip]:
    for number, (declared, by_ending) in enumerate(state.config.collections):
        yield from _slips(f"collections[{number}]", declared, next(iter(by_ending.values())), state)
    names = {each.name for each in state.settings.collections}
    for number, house in enumerate(state.settings.house_rules):
        # Apart from `x-` fields, which are the writer's own, the game's kinds have what their schemas say.
        if house.field and house.on not in names and not any(map(is_own, house.field.split("."))):
            for path, meant in unused_fields([house.field], state.config.schemas[house.on], ()).items():
                message = f"`field` names {quoted(path)}, which no {house.on} has"
                yield f"house_rules[{number}].field", path, message, _hint(meant, "Correct it, or remove it.")


@rule("unused-setting", Severity.WARNING, "settings")
def unused_setting(file: Record, unit: Unit) -> Iterator[Problem]:
    """A setting does nothing: a pattern matches no file, or a field is in no record and no schema.

    It is usually a slip of the pen, and what it was meant to check goes unchecked. `links` and `headings`
    do nothing in a collection without Markdown, nor `mutable` in one that is not `append_only`. The hook and
    the gate look for these when the settings or a schema change, and `lorelint check` always does.

    Correct the pattern, the field's name or the value of `frozen_when` in the settings, or remove it.
    """
    for setting, text, message, hint in _all_slips(unit.state):
        yield Problem(Place(span=unit.settings.span(setting)), message, hint, offending=f"{message} {text}")


RULES = (unused_setting,)
