"""Reads `[[collections]]`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lorelint.documents.formats import BY_ENDING, BY_NAME
from lorelint.documents.text import composed
from lorelint.model import LoreError
from lorelint.regex import regex
from lorelint.settings import Collection, ReferenceSpec, values
from lorelint.settings.values import BadSetting, Reader, must
from lorelint.wording import choices, quoted, spelled, suggestion

_FIELD = regex(r"(?:\[\]\.)?[^.\[\]]+(?:\[\])*(?:\.[^.\[\]]+(?:\[\])*)*")
_LARGEST = 64
_NEEDS = {
    "grows": "append_only",
    "frozen_when": "append_only",
    "field_links": "links",
    "loose_links": "links",
}


def field(name: str, value: Any) -> str:
    is_field = _FIELD.fullmatch(values.text(name, value))
    must(is_field, name, "a field, such as `status` or `steps[].done`", value)
    return composed(value)


def _records(name: str, value: Any) -> str:
    return "[]" if value == "[]" else field(name, value)


def _name(name: str, value: Any) -> str:
    must(re.fullmatch(r"\w[\w .-]*", values.text(name, value)), name, "a plain name, such as `quests`", value)
    must(value != "npc", name, "a name of your own", value)
    return composed(value)


def _pattern(name: str, value: Any) -> str:
    is_taken_out = isinstance(value, str) and value.startswith("!")
    return "!" + values.pattern(name, value[1:]) if is_taken_out else values.pattern(name, value)


def _file_name(name: str, value: Any) -> str:
    is_paired = re.fullmatch(r"(?:[^{}]|\{[^{}]+\})*+", values.text(name, value))
    must(is_paired, name, "a name with each field between `{` and `}`, such as `adr-{number}.md`", value)
    return values.name(name, value)


def _size(name: str, value: Any) -> float:
    is_size = type(value) in (int, float) and 0 < value <= _LARGEST
    values.must_be_bare(is_size, name, f"a number of MiB, up to {_LARGEST}", value)
    return float(value)


def _state(name: str, value: Any) -> str:
    return composed(spelled(values.plain(name, value)))


def _is_path_or_npc(value: Any) -> bool:
    return isinstance(value, str) and (value == "npc" or "{}" in value)


def _target(name: str, value: Any) -> str:
    return values.path(name, value) if _is_path_or_npc(value) else composed(values.text(name, value))


def _separator(name: str, value: Any) -> str:
    must(isinstance(value, str) and value, name, 'the text between two values, such as ","', value)
    return str(value)


def _naming(name: str, value: Any) -> ReferenceSpec:
    if not isinstance(value, dict):
        return ReferenceSpec(_target(name, value))
    readers: dict[str, Reader[Any]] = {
        "to": _target,
        "split": _separator,
        "skip": values.one_or_list(values.text),
        "back": field,
    }
    table = values.table(name, value, readers)
    if "to" not in table:
        raise LoreError(f"`{name}` needs `to`, which says what the field names.")
    return ReferenceSpec(**table)


def _undotted(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads `a.b = 1` as a table within a table. Here it is one name, unless that is a `ReferenceSpec`."""
    for key, item in table.items():
        inner = item if isinstance(item, dict) else {}
        are_fields = len(inner) > 1 and all(map(_is_path_or_npc, inner.values()))
        if inner and (are_fields or inner.keys().isdisjoint(("to", "split", "skip"))):
            yield from ((f"{key}.{rest}", end) for rest, end in _undotted(inner))
        else:
            yield key, item


def _by_field(read: Reader[Any]) -> Reader[dict[str, Any]]:
    reader = values.mapping(read, field)
    return lambda name, value: reader(name, dict(_undotted(value)) if isinstance(value, dict) else value)


def _collection(name: str, value: Any) -> Collection:
    readers: dict[str, Reader[Any]] = {
        "name": _name,
        "files": values.one_or_list(_pattern),
        "format": values.choice(tuple(BY_NAME)),
        "front_matter": values.choice(("required", "optional")),
        "records": _records,
        "schema": values.path,
        "max_size": _size,
        "id": field,
        "unique": values.one_or_list(values.one_or_list(field)),
        "file_name": _file_name,
        "references": _by_field(_naming),
        "links": values.flag,
        "field_links": values.flag,
        "loose_links": values.flag,
        "headings": values.one_or_list(values.name),
        "append_only": values.flag,
        "mutable": values.listing(field),
        "grows": values.listing(field),
        "frozen_when": _by_field(values.one_or_list(_state)),
    }
    table = values.table(name, value, readers)
    if not any(pattern[:1] not in ("", "!") for pattern in table.get("files", ())):
        raise LoreError(f'`{name}` needs `files`, such as `files = "quests/*.md"`.')
    for key, needed in _NEEDS.items():
        if table.get(key) and not table.get(needed):
            raise BadSetting(f"{name}.{key}", f"`{key}` guards nothing without `{needed} = true`. Add that.")
    return Collection(**table)


def _check_endings(name: str, collection: Collection) -> None:
    """Refuse a pattern whose files would be neither checked nor guarded, and so pass unseen."""
    if collection.format or collection.append_only:
        return
    for pattern in collection.patterns:
        ending = pattern.rpartition("/")[2].rpartition(".")[2].lower()
        if ending not in BY_ENDING and not any(mark in ending for mark in "*?["):
            raise BadSetting(
                f"{name}.files",
                f"the collection {quoted(pattern)} names no files that lorelint can read. End it with "
                f"{choices(f'*.{end}' for end in BY_ENDING)}, or say what they are with `format`.",
            )


def _check_targets(name: str, collection: Collection, names: Sequence[str]) -> None:
    for path, naming in collection.references.items():
        setting = f"{name}.references.{path}"
        if naming.to not in names and not _is_path_or_npc(naming.to):
            hint = suggestion(naming.to, (*names, "npc"))
            wanted = '"npc", a path with `{}` in it, or the `name` of a collection'
            raise BadSetting(
                setting, f"`{setting}` must be {wanted}, not {quoted(naming.to)}. {hint}".strip()
            )
        if naming.back and naming.to not in names:
            raise BadSetting(f"{setting}.back", "`back` needs `to` to be the `name` of a collection.")


def collections(name: str, value: Any) -> tuple[Collection, ...]:
    found = values.tables(_collection)(name, value)
    names = [each.name for each in found if each.name]
    for index, each in enumerate(found):
        if each.name and any(other.name == each.name for other in found[:index]):
            raise BadSetting(f"{name}[{index}].name", f"two collections are named {quoted(each.name)}.")
        _check_endings(f"{name}[{index}]", each)
        _check_targets(f"{name}[{index}]", each, names)
    by_file_name = {each.name for each in found if each.id is None and each.records is None}

    def resolved(each: Collection) -> Collection:
        namings = each.references.items()
        return each._replace(
            references={key: it._replace(by_file_name=it.to in by_file_name) for key, it in namings}
        )

    return tuple(map(resolved, found))
