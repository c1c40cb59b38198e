"""Which of the settings' patterns and field paths find nothing, and what each may have meant."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import Malformed
from lorelint.documents.values import is_own
from lorelint.model import KeyPath
from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.records.file_names import SLOT
from lorelint.records.read import EMPTY_FILE
from lorelint.records.record import ItemRecord, Record
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema
from lorelint.settings import Collection, Settings
from lorelint.sources.snapshot import Snapshot
from lorelint.wording import nearest, spelled

Unused = dict[str, str | None]
"""Each pattern or field path that finds nothing, with the nearest that would, if there is one."""

_WILDCARDS = ("*", "~")
# Lists within lists are followed only this deep, since a schema may allow them without end.
_MOST_NESTED_LISTS = 3


# Patterns


def _finds_anything(snapshot: Snapshot, pattern: str) -> bool:
    return any(globs.find(snapshot, pattern))


def _with_name_corrected(snapshot: Snapshot, pattern: str) -> str | None:
    """Return a pattern in which the first name that is not there is replaced by the nearest that is."""
    steps = pattern.split("/")
    for index, step in enumerate(steps):
        if globs.is_wild(step):
            return None
        try:
            names = snapshot.list("/".join(steps[:index]))
        except Malformed:
            return None
        if step not in names:
            correction = nearest(step, names)
            if correction is None:
                return None
            steps[index] = correction
            return "/".join(steps)
    return None


def _meant_pattern(snapshot: Snapshot, pattern: str) -> str | None:
    """Return what a pattern that finds nothing was probably meant to be."""
    # `**.md` is a common mistake for `**/*.md`.
    with_slash = re.sub(r"\*\*(?=[^/])", "**/*", pattern)
    if with_slash != pattern:
        return with_slash
    if pattern.endswith("/*.md"):
        # A wildcard passes over a README, so that has to be named.
        readme = pattern.removesuffix("*.md") + "README.md"
        if _finds_anything(snapshot, readme):
            return readme
    return _with_name_corrected(snapshot, pattern)


def _takes_any_in(snapshot: Snapshot, pattern: str, file_paths: Set[str]) -> bool:
    """Return whether a pattern matches one of a collection's files, or something may hide one."""
    return any(path in file_paths or not is_match for path, _, is_match in globs.find(snapshot, pattern))


def _takes_any_out(snapshot: Snapshot, pattern: str, declared: Collection) -> bool:
    """Return whether a pattern, given without its `!`, matches any file or folder."""
    if _finds_anything(snapshot, pattern) or _finds_anything(snapshot, f"{pattern}/**"):
        return True
    # Its wildcard finds no README, and yet takes out those that another pattern names.
    only_this_pattern = Collection(files=(f"!{pattern}",))
    for including in declared.patterns:
        for path, _, _ in globs.find(snapshot, including):
            if is_taken_out(only_this_pattern, path):
                return True
    return False


def unused_patterns(snapshot: Snapshot, declared: Collection, file_paths: Set[str]) -> Unused:
    """Return those of a collection's patterns that have no effect, given the paths of its files."""
    unused: Unused = {}
    for written in declared.files:
        pattern = written.removeprefix("!")
        if written.startswith("!"):
            is_used = _takes_any_out(snapshot, pattern, declared)
        else:
            is_used = _takes_any_in(snapshot, pattern, file_paths)
        if is_used:
            continue
        meant = _meant_pattern(snapshot, pattern)
        if meant and written.startswith("!"):
            meant = f"!{meant}"
        unused[written] = meant
    return unused


# Fields


def _own_named_fields(declared: Collection) -> Iterator[tuple[str, str]]:
    """Yield each setting within a collection's table that names a field, with that field's path."""
    if declared.id:
        yield "id", declared.id
    for index, combination in enumerate(declared.unique):
        for path in combination:
            yield f"unique[{index}]", path
    for path in SLOT.findall(declared.file_name or ""):
        yield "file_name", path
    for path in declared.references:
        yield f"references.{path}", path
    for path in declared.frozen_when:
        yield f"frozen_when.{path}", path
    for index, path in enumerate(declared.mutable):
        yield f"mutable[{index}]", path
    for index, path in enumerate(declared.grows):
        yield f"grows[{index}]", path


def named_fields(settings: Settings, declared: Collection) -> Iterator[tuple[str, str]]:
    """Yield each setting that names a field of a collection's records, with that field's path."""
    for number, rule in enumerate(settings.house_rules):
        if rule.field and rule.on == declared.name:
            yield f"house_rules[{number}].field", rule.field
    for number, collection in enumerate(settings.collections):
        for path, spec in collection.references.items():
            if spec.back and spec.to == declared.name:
                yield f"collections[{number}].references.{path}.back", spec.back
        if collection is declared:
            for setting, path in _own_named_fields(declared):
                yield f"collections[{number}].{setting}", path


def is_writers_own(path: str) -> bool:
    """Return whether a field's path leads through an `x-` field, which no schema has."""
    return any(is_own(step) for step in path.split("."))


def _names_in(field: FieldPath) -> list[str]:
    """Return a field path's steps without its `[]`s."""
    return [step for step in field.steps if step != "[]"]


def _declared_at(schema: Schema, names: list[str], keys: KeyPath = (), lists: int = 0) -> Iterator[KeyPath]:
    """Yield each key path at which a schema declares the field that some names lead to from `keys`.

    A list is entered whether or not the path has `[]`. `lists` counts those entered since the last name.
    """
    group = schema.at(keys)
    if group is None:
        return
    is_last = len(names) == 1
    if not names or (is_last and names[0] in _WILDCARDS):
        yield keys
    elif is_last and names[0] in group["required"]:
        # A schema may require a field that it does not describe.
        yield (*keys, names[0])
    else:
        candidates = [names[0]]
        if names[0] in _WILDCARDS:
            candidates = [*group["properties"], names[0]]
        for name in candidates:
            yield from _declared_at(schema, names[1:], (*keys, name))
    if lists < _MOST_NESTED_LISTS:
        yield from _declared_at(schema, names, (*keys, 0), lists + 1)


def _is_declared(schema: Schema | None, field: FieldPath) -> bool:
    if schema is None:
        return False
    return next(_declared_at(schema, _names_in(field)), None) is not None


def _field_names_in(group: FieldPath, schema: Schema | None, all_data: Sequence[object]) -> set[str]:
    """Return the names of the fields that a group has in any record's data, or in the schema."""
    names: set[str] = set()
    for data in all_data:
        for _, value in group.values(data):
            if isinstance(value, dict):
                names.update(value)
    if schema:
        for keys in _declared_at(schema, _names_in(group)):
            names.update(schema.names_at(keys))
    return names


def _meant_field(field: FieldPath, schema: Schema | None, all_data: Sequence[object]) -> str | None:
    """Return a field's path in which the first name that nothing has is replaced by the nearest."""
    steps = list(field.steps)
    for index, step in enumerate(steps):
        if step in _WILDCARDS or step == "[]":
            continue
        names = _field_names_in(FieldPath(field.steps[:index]), schema, all_data)
        if step not in names:
            correction = nearest(step, names)
            if correction is None:
                return None
            steps[index] = correction
            return ".".join(steps).replace(".[]", "[]")
    return None


def _may_hold(unreadable: Record, path: str) -> bool:
    """Return whether a file that cannot be parsed may have a field, since its text has all the names."""
    # With no text at all it may have anything, and a body has no name to look for.
    if not unreadable.text or path == "body":
        return True
    names = _names_in(FieldPath.of(path))
    return all(name in unreadable.text for name in names if name not in _WILDCARDS)


def _holds(record: Record, path: str, field: FieldPath) -> bool:
    """Return whether a record has a field. In a page, `body` names the text below the fields."""
    if path == "body" and record.kind.format.has_prose:
        return True
    return field.is_in(record.data)


def unused_fields(paths: Iterable[str], schema: Schema | None, records: Iterable[Record]) -> Unused:
    """Return the field paths that neither the schema nor any record has.

    Records are read only until each path has been seen. With no record and no schema, none is unused.
    """
    fields = {path: FieldPath.of(path) for path in paths}
    unseen = {path: field for path, field in fields.items() if not _is_declared(schema, field)}
    if not unseen:
        return {}
    all_data: list[object] = []
    for record in records:
        if record.has_unreadable_part:
            unseen = {path: field for path, field in unseen.items() if not _may_hold(record, path)}
        elif isinstance(record, ItemRecord) or not record.kind.records:
            # A file that holds many records has no fields of its own, so only those records count.
            unseen = {path: field for path, field in unseen.items() if not _holds(record, path, field)}
            all_data.append(record.data)
        if not unseen:
            break
    if not all_data and not schema:
        return {}
    return {path: _meant_field(field, schema, all_data) for path, field in unseen.items()}


def misspelled_fields(paths: Iterable[str], schema: Schema) -> list[str]:
    """Return the field paths that a schema lacks, and that are one typo away from one that it has."""
    from rapidfuzz.distance import OSA

    misspelled = []
    for path, meant in unused_fields(paths, schema, ()).items():
        if meant and OSA.distance(path.casefold(), meant.casefold()) <= 1:
            misspelled.append(path)
    return misspelled


# Values of `frozen_when`


def _allowed_texts(field: FieldPath, schema: Schema | None) -> set[str]:
    """Return the choices that a schema gives a field, as texts."""
    texts: set[str] = set()
    if schema:
        for keys in _declared_at(schema, _names_in(field)):
            texts.update(spelled(value) for value in allowed_values(schema.at(keys) or {}))
    return texts


def _used_texts(field: FieldPath, records: list[Record]) -> set[str]:
    texts = set()
    for record in records:
        for keys, value in field.values(record.data):
            texts.add(record.as_text(keys, value))
    return texts


def _respelling_of(text: str, candidates: Set[str]) -> str | None:
    """Return the first candidate that differs only in letter case, or by one typo in a longer word."""
    from rapidfuzz.distance import OSA

    # In a short word or a code, one character makes another value, as in `v1` and `v2`.
    most_typos = 1 if len(text) > 3 and text.isalpha() else 0
    for candidate in sorted(candidates):
        if OSA.distance(text.casefold(), candidate.casefold()) <= most_typos:
            return candidate
    return None


def unused_frozen_values(declared: Collection, schema: Schema | None, records: Iterable[Record]) -> Unused:
    """Return, as `field=value`, the values of `frozen_when` that the schema refuses or that are misspelled.

    Any other value may yet come into use, as `rejected` does when the first proposal is.
    """
    if not declared.frozen_when:
        return {}
    records = list(records)
    unused: Unused = {}
    for path, values in declared.frozen_when.items():
        field = FieldPath.of(path)
        allowed = _allowed_texts(field, schema)
        known = allowed or _used_texts(field, records)
        for value in values:
            if value in known:
                continue
            meant = _respelling_of(value, known.difference(values))
            if meant or allowed:
                unused[f"{path}={value}"] = meant or nearest(value, allowed)
    return unused


def unused_records(path: str, records: Iterable[Record]) -> Unused:
    """Return a collection's `records` path with the first file's hint, if none of its files has that path."""
    hints = []
    for record in records:
        # An empty file or an empty list may yet fill, and an unreadable file may have the path.
        may_have_path = record.faults in ((), (EMPTY_FILE,)) or record.has_unreadable_part or record.items
        if may_have_path:
            return {}
        hints.append(record.faults[-1].hint)
    if not hints:
        return {}
    return {path: hints[0]}
