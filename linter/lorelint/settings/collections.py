"""Reads `[[collections]]` and `[references]`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lorelint.documents.formats import BY_ENDING, BY_NAME
from lorelint.documents.text import composed
from lorelint.model import LoreError
from lorelint.packs import REFERRING_KINDS, TARGETS, YIELDING_TARGETS
from lorelint.regex import regex
from lorelint.settings import Collection, ReferenceSpec, values
from lorelint.settings.values import BadSetting, Reader, must
from lorelint.wording import choices, quoted, spelled, suggestion

# Names with dots between them. Any number of `[]` may follow each, and `[].` may stand first.
_FIELD = regex(r"(?:\[\]\.)?[^.\[\]]+(?:\[\])*(?:\.[^.\[\]]+(?:\[\])*)*")
_LARGEST_MIB = 64
# Each setting that has no effect without another.
_NEEDS = {
    "grows": "append_only",
    "frozen_when": "append_only",
    "field_links": "links",
    "loose_links": "links",
}


def field(name: str, value: Any) -> str:
    """Read the path of a field."""
    path = values.text(name, value)
    must(_FIELD.fullmatch(path), name, "a field, such as `status` or `steps[].done`", value)
    return composed(path)


def _records(name: str, value: Any) -> str:
    """Read `records`: the path of a field, or `[]` for a file that is itself the list of records."""
    if value == "[]":
        return "[]"
    return field(name, value)


def _collection_name(name: str, value: Any) -> str:
    """Read a collection's name. It may not be one by which references already name a pack's files."""
    text = values.text(name, value)
    must(re.fullmatch(r"\w[\w .-]*", text), name, "a plain name, such as `quests`", value)
    must(text not in TARGETS, name, "a name of your own", value)
    return composed(text)


def _files_pattern(name: str, value: Any) -> str:
    """Read one pattern of `files`, and keep the `!` that makes it leave files out."""
    if isinstance(value, str) and value.startswith("!"):
        return "!" + values.pattern(name, value.removeprefix("!"))
    return values.pattern(name, value)


def _file_name(name: str, value: Any) -> str:
    """Read the template for a file's name, in which each field stands between braces."""
    has_paired_braces = re.fullmatch(r"(?:[^{}]|\{[^{}]+\})*+", values.text(name, value))
    wanted = "a name with each field between `{` and `}`, such as `adr-{number}.md`"
    must(has_paired_braces, name, wanted, value)
    return values.name(name, value)


def _max_size(name: str, value: Any) -> float:
    is_size = type(value) in (int, float) and 0 < value <= _LARGEST_MIB
    values.must_be_bare(is_size, name, f"a number of MiB, up to {_LARGEST_MIB}", value)
    return float(value)


def _frozen_value(name: str, value: Any) -> str:
    """Read a value of `frozen_when`, as the text that a record's value is compared with."""
    return composed(spelled(values.plain(name, value)))


def _is_path_or_pack_target(value: Any) -> bool:
    """Return whether a reference's `to` is anything but a collection's name."""
    return isinstance(value, str) and (value in TARGETS or value in YIELDING_TARGETS or "{}" in value)


def _target(name: str, value: Any) -> str:
    """Read what a reference points to: a path with `{}` in it, a pack's target or a collection's name."""
    if _is_path_or_pack_target(value):
        return values.path(name, value)
    return values.name(name, value)


def _separator(name: str, value: Any) -> str:
    must(isinstance(value, str) and value, name, 'the text between two values, such as ","', value)
    return str(value)


def _reference(name: str, value: Any) -> ReferenceSpec:
    """Read a reference's setting, which is a bare target or a table with the target under `to`."""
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


def _is_table_of_fields(value: object) -> bool:
    """Return whether a value is a table whose keys are fields, as opposed to the keys of a reference."""
    if not isinstance(value, dict) or not value:
        return False
    if value.keys().isdisjoint(("to", "split", "skip")):
        return True
    # In `letter = { to = "people/{}.md", from = "people/{}.md" }`, `to` is a field like the other.
    return len(value) > 1 and all(map(_is_path_or_pack_target, value.values()))


def _with_dotted_keys(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield a table's entries by their fields' paths, since TOML reads `a.b = 1` as a table in a table."""
    for key, value in table.items():
        if _is_table_of_fields(value):
            for inner_key, inner_value in _with_dotted_keys(value):
                yield f"{key}.{inner_key}", inner_value
        else:
            yield key, value


def _by_field(read: Reader[Any]) -> Reader[dict[str, Any]]:
    """Return a reader of a table whose keys are the paths of fields."""
    read_mapping = values.mapping(read, field)

    def reader(name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, dict):
            value = dict(_with_dotted_keys(value))
        return read_mapping(name, value)

    return reader


def _collection(name: str, value: Any) -> Collection:
    """Read one `[[collections]]` table, and refuse keys that do not go together."""
    readers: dict[str, Reader[Any]] = {
        "name": _collection_name,
        "files": values.one_or_list(_files_pattern),
        "format": values.choice(tuple(BY_NAME)),
        "front_matter": values.choice(("required", "optional")),
        "records": _records,
        "schema": values.path,
        "max_size": _max_size,
        "id": field,
        "unique": values.one_or_list(values.one_or_list(field)),
        "file_name": _file_name,
        "references": _by_field(_reference),
        "links": values.flag,
        "field_links": values.flag,
        "loose_links": values.flag,
        "as_subjects": values.flag,
        "headings": values.one_or_list(values.name),
        "append_only": values.flag,
        "max_loss": values.fraction,
        "mutable": values.listing(field),
        "grows": values.listing(field),
        "frozen_when": _by_field(values.one_or_list(_frozen_value)),
    }
    table = values.table(name, value, readers)
    if not any(pattern and not pattern.startswith("!") for pattern in table.get("files", ())):
        raise LoreError(f'`{name}` needs `files`, such as `files = "quests/*.md"`.')
    for key, needed in _NEEDS.items():
        if table.get(key) and not table.get(needed):
            raise BadSetting(f"{name}.{key}", f"`{key}` guards nothing without `{needed} = true`. Add that.")
    return Collection(**table)


def _check_endings(name: str, collection: Collection) -> None:
    """Refuse a pattern whose files would be neither checked nor guarded, and so pass unseen."""
    # With `format` any ending can be read, and a guarded file is guarded even if it is not read.
    if collection.format or collection.is_guarded:
        return
    for pattern in collection.patterns:
        file_name = pattern.rpartition("/")[2]
        ending = file_name.rpartition(".")[2].lower()
        has_wildcard = any(mark in ending for mark in "*?[")
        if ending not in BY_ENDING and not has_wildcard:
            endings = choices(f"*.{known}" for known in BY_ENDING)
            raise BadSetting(
                f"{name}.files",
                f"the collection {quoted(pattern)} names no files that lorelint can read. End it with "
                f"{endings}, or say what they are with `format`.",
            )


def _resolved(setting: str, spec: ReferenceSpec, declared: Sequence[Collection]) -> ReferenceSpec:
    """Return a reference that knows what its `to` stands for. Refuse one that can name nothing."""
    for collection in declared:
        if collection.name == spec.to:
            return spec._replace(by_file_name=collection.is_by_file_name)
    if not _is_path_or_pack_target(spec.to):
        names = [collection.name for collection in declared if collection.name]
        wanted = "a path with `{}` in it, or the `name` of a collection"
        hint = suggestion(spec.to, (*names, *TARGETS, *YIELDING_TARGETS))
        raise BadSetting(setting, f"`{setting}` must be {wanted}, not {quoted(spec.to)}. {hint}".strip())
    if spec.back:
        raise BadSetting(f"{setting}.back", "`back` needs `to` to be the `name` of a collection.")
    return spec._replace(to=YIELDING_TARGETS.get(spec.to, spec.to))


def _resolved_table(
    name: str, references: Mapping[str, ReferenceSpec], declared: Sequence[Collection]
) -> dict[str, ReferenceSpec]:
    return {path: _resolved(f"{name}.{path}", spec, declared) for path, spec in references.items()}


def collections(name: str, value: Any) -> tuple[Collection, ...]:
    """Read all the collections, and check them against one another."""
    read_tables = values.tables(_collection)
    declared = read_tables(name, value)
    earlier_names = set()
    resolved = []
    for index, collection in enumerate(declared):
        setting = f"{name}[{index}]"
        if collection.name and collection.name in earlier_names:
            raise BadSetting(f"{setting}.name", f"two collections are named {quoted(collection.name)}.")
        earlier_names.add(collection.name)
        _check_endings(setting, collection)
        references = _resolved_table(f"{setting}.references", collection.references, declared)
        resolved.append(collection._replace(references=references))
    return tuple(resolved)


def references_by_kind(value: Any, declared: Sequence[Collection]) -> dict[str, dict[str, ReferenceSpec]]:
    """Read `[references]`, which gives a pack's kinds of file references such as a collection has."""
    tables = values.table("references", value, dict.fromkeys(REFERRING_KINDS, _by_field(_reference)))
    by_kind = {}
    for kind, references in tables.items():
        name = f"references.{kind}"
        for path, spec in references.items():
            if path.replace("[]", "") in REFERRING_KINDS[kind]:
                message = f"what {quoted(path)} names is fixed. Take it out of `[references]`."
                if path == "subject":
                    message += " To allow more subjects, give their collection `as_subjects = true`."
                raise BadSetting(f"{name}.{path}", message)
            if spec.back:
                raise BadSetting(f"{name}.{path}.back", "`back` works only in a collection's `references`.")
        if references:
            by_kind[kind] = _resolved_table(name, references, declared)
    return by_kind
