"""Which of the settings' patterns and field paths find nothing, and what each may have meant."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import Malformed
from lorelint.model import KeyPath
from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.records.read import EMPTY_FILE
from lorelint.records.record import Item, Record
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema
from lorelint.settings import Collection, Settings
from lorelint.sources.snapshot import Snapshot
from lorelint.wording import nearest, spelled

Unused = dict[str, str | None]
"""Each pattern or field path that finds nothing, with the nearest that would."""

_WILD = ("*", "~")


def _respelled(snapshot: Snapshot, pattern: str) -> str | None:
    """The pattern with its first name that is not there put right."""
    if (deep := re.sub(r"\*\*(?=[^/])", "**/*", pattern)) != pattern:
        return deep
    if pattern.endswith("/*.md") and any(globs.find(snapshot, named := f"{pattern[:-4]}README.md")):
        return named
    steps = pattern.split("/")
    with suppress(Malformed):
        for index, step in enumerate(steps):
            if re.search(r"[*?\[]", step):
                break
            if step not in (names := snapshot.list("/".join(steps[:index]))):
                close = nearest(step, names)
                return close and "/".join((*steps[:index], close, *steps[index + 1 :]))
    return None


def unused_patterns(snapshot: Snapshot, declared: Collection, kept: Set[str]) -> Unused:
    """`kept` are the paths of the collection's files."""
    found: Unused = {}
    for pattern in declared.files:
        bare = pattern.removeprefix("!")
        if bare == pattern:
            is_used = any(path in kept or not is_match for path, _, is_match in globs.find(snapshot, bare))
        else:
            is_used = any(globs.find(snapshot, bare)) or any(globs.find(snapshot, f"{bare}/**"))
            # Its wildcard finds no README, and yet takes out those that another pattern names.
            named = (path for each in declared.patterns for path, *_ in globs.find(snapshot, each))
            is_used = is_used or any(is_taken_out(Collection((pattern,)), path) for path in named)
        if not is_used:
            close = _respelled(snapshot, bare)
            found[pattern] = close and pattern.removesuffix(bare) + close
    return found


def named_fields(settings: Settings, declared: Collection) -> Iterator[tuple[str, str]]:
    """Each setting that names a field of a collection's records, with that field's path."""
    for number, rule in enumerate(settings.house_rules):
        if rule.field and rule.on == declared.name:
            yield f"house_rules[{number}].field", rule.field
    for number, each in enumerate(settings.collections):
        here = f"collections[{number}]"
        for path, naming in each.references.items():
            if naming.back and naming.to == declared.name:
                yield f"{here}.references.{path}.back", naming.back
        if each is declared:
            yield from [(f"{here}.id", each.id)] if each.id else ()
            for index, paths in enumerate(each.unique):
                yield from ((f"{here}.unique[{index}]", path) for path in paths)
            yield from (
                (f"{here}.file_name", path) for path in re.findall(r"\{([^{}]+)\}", each.file_name or "")
            )
            for key, named in (("references", each.references), ("frozen_when", each.frozen_when)):
                yield from ((f"{here}.{key}.{path}", path) for path in named)
            for key, paths in (("mutable", each.mutable), ("grows", each.grows)):
                yield from ((f"{here}.{key}[{index}]", path) for index, path in enumerate(paths))


def _steps(path: str) -> list[str]:
    return [step for step in FieldPath.of(path).steps if step != "[]"]


def _declared(schema: Schema, steps: Sequence[str], keys: KeyPath = (), lists: int = 0) -> Iterator[KeyPath]:
    """Where a schema has what a path names. A list is entered with or without `[]`."""
    if (here := schema.at(keys)) is None:
        return
    if not steps or list(steps) in (["*"], ["~"]):
        yield keys
    elif steps[0] in here["required"] and len(steps) == 1:
        yield (*keys, steps[0])
    else:
        for name in (*here["properties"], steps[0]) if steps[0] in _WILD else steps[:1]:
            yield from _declared(schema, steps[1:], (*keys, name))
    if lists < 3:
        yield from _declared(schema, steps, (*keys, 0), lists + 1)


def _meant(path: str, schema: Schema | None, values: Sequence[object]) -> str | None:
    """The path with its first name that nothing has put right."""
    steps = list(FieldPath.of(path).steps)
    for index, step in enumerate(steps):
        before = FieldPath(tuple(steps[:index]))
        held = (inner for data in values for _, inner in before.values(data) if isinstance(inner, dict))
        names = {name for inner in held for name in inner}
        if schema:
            places = _declared(schema, _steps(".".join(before.steps)))
            names.update(name for keys in places for name in schema.names_at(keys))
        if step not in (*names, *_WILD, "[]"):
            close = nearest(step, names)
            return close and ".".join((*steps[:index], close, *steps[index + 1 :])).replace(".[]", "[]")
    return None


def unused_fields(paths: Iterable[str], schema: Schema | None, records: Iterable[Record]) -> Unused:
    """Reads only until each has been seen. With no record and no schema, nothing can be said."""
    left = {
        path: FieldPath.of(path)
        for path in paths
        if not (schema and next(_declared(schema, _steps(path)), None) is not None)
    }
    values: list[object] = []
    for record in records if left else ():
        if record.is_damaged:
            # A file that cannot be read may hold the field.
            left = {path: field for path, field in left.items() if record.text and _may_lack(record, path)}
        elif isinstance(record, Item) or not record.kind.records:
            left = _unseen(left, record)
            values.append(record.data)
        if not left:
            break
    return {path: _meant(path, schema, values) for path in left if values or schema}


def unused_states(declared: Collection, schema: Schema | None, records: Iterable[Record]) -> Unused:
    """By `field=value`, the values of `frozen_when` that the schema refuses, or that misspell a record's.

    Any other may yet come, as `rejected` does when the first proposal is.
    """
    found: Unused = {}
    records = list(records) if declared.frozen_when else []
    for path, states in declared.frozen_when.items():
        places = [schema.at(keys) or {} for keys in _declared(schema, _steps(path))] if schema else []
        allowed = {spelled(value) for place in places for value in allowed_values(place)}
        values = (each.as_text(*it) for each in records for it in FieldPath.of(path).values(each.data))
        known = allowed or set(values)
        for state in (state for state in states if state not in known):
            close = (each for each in sorted(known.difference(states)) if _is_respelling(state, each))
            if (meant := next(close, None)) or allowed:
                found[f"{path}={state}"] = meant or nearest(state, allowed)
    return found


def _is_respelling(one: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    return OSA.distance(one.casefold(), other.casefold()) <= (len(one) > 3 and one.isalpha())


def _may_lack(record: Record, path: str) -> bool:
    return path != "body" and any(step not in record.text for step in _steps(path) if step not in _WILD)


def _unseen(fields: Mapping[str, FieldPath], record: Record) -> dict[str, FieldPath]:
    has_body = record.kind.format.has_prose
    return {
        path: field
        for path, field in fields.items()
        if not field.is_in(record.data) and not (has_body and path == "body")
    }


def unused_records(path: str, records: Iterable[Record]) -> Unused:
    """Whether `records` is a path that no file has. An empty file, or an empty list, may yet fill."""
    hints = []
    for record in records:
        if record.faults in ((), (EMPTY_FILE,)) or record.is_damaged or record.items:
            return {}
        hints.append(record.faults[-1].hint)
    return {path: hints[0]} if hints else {}
