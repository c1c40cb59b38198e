"""Finds the field that names each record, and how files are named after it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lorelint.actions.infer.content import ending, stem
from lorelint.actions.infer.fields import Field, is_date, is_plain_name
from lorelint.actions.infer.spellings import last_word, words
from lorelint.records.record import Record

_SURE_IDS = ("id", "uid", "uuid", "guid", "slug")
# These mean other things too, so they need more records to go by.
_POSSIBLE_IDS = ("key", "identifier", "index", "code", "number")


def _allowed_exceptions(total: int) -> int:
    """Return how many of so many records may break a convention that still is one."""
    if total <= 3:
        return 0
    if total < 16:
        return 1
    return max(2, total // 25)


def texts_of(records: Sequence[Record], key: str) -> list[tuple[Record, str]]:
    """Return each record that has a field, with that field's value as it is written."""
    texts = []
    for record in records:
        value = record.get(key)
        if value is not None:
            texts.append((record, record.as_text((key,), value)))
    return texts


def file_name(records: Sequence[Record], key: str) -> str | None:
    """Return the template that nearly all the files' names follow, such as `adr-{number}.md`, if any."""
    exact_templates: Counter[str] = Counter()
    loose_templates: Counter[str] = Counter()
    for record, text in texts_of(records, key):
        # The id, perhaps after a prefix that ends in a separator or a letter, and before a title.
        pattern = rf"(?P<prefix>|[\w -]*?(?:[ _-]|(?<=[a-z])(?=\d))){re.escape(text)}(?:(?P<gap>[ _-]).+)?"
        match = re.fullmatch(pattern, stem(record.name), re.IGNORECASE)
        if not match:
            continue
        start = match["prefix"] + "{" + key + "}"
        title = match["gap"] + "*" if match["gap"] else ""
        exact_templates[f"{start}{title}.{ending(record.name)}"] += 1
        loose_templates[f"{start}*.{ending(record.name)}"] += 1
    if not exact_templates:
        return None

    [(template, count)] = exact_templates.most_common(1)
    [(loose_template, loose_count)] = loose_templates.most_common(1)
    # The looser template is for when the exact one would refuse names that do hold the id.
    if loose_count > count:
        template = loose_template
        count = loose_count
    if count < max(2, len(records) - _allowed_exceptions(len(records))):
        return None
    return template


def _possible_ids(records: Sequence[Record]) -> dict[str, int]:
    """Return the fields that nearly every record has a word or number of its own in, with their repeats.

    A repeat or two do not stop a field being the id: they are what `check` is to find.
    """
    total = len(records)
    if total <= 1:
        return {}
    most_repeats = _allowed_exceptions(total)
    if total > 2:
        most_repeats = max(most_repeats, 1)
    repeats_by_key = {}
    for key, field in Field(record.fields for record in records).subfields().items():
        values = [value for value in field.values if value is not None]
        if not is_plain_name(key) or "" in values or not set(field.types()) <= {"integer", "string"}:
            continue
        if len(values) < total - _allowed_exceptions(total) or is_date(str(values[0])):
            continue
        repeats = len(values) - len(set(map(str, values)))
        if repeats <= most_repeats:
            repeats_by_key[key] = repeats
    return repeats_by_key


def _key_named_like_id(repeats_by_key: dict[str, int], noun: list[str], total: int) -> str | None:
    """Return the possible id whose name says so most surely: `id`, then such as `quest_id`, and so on."""
    id_names = [[word] for word in (*_SURE_IDS, *_POSSIBLE_IDS)]
    id_names.insert(1, [*noun, "id"])
    id_names.append([*noun, "number"])
    for id_name in id_names:
        for key, repeats in repeats_by_key.items():
            if words(key) == id_name and (id_name[-1] in _SURE_IDS or repeats * 5 <= total):
                return key
    return None


def id_field(records: Sequence[Record], collection: str, are_files: bool) -> str | None:
    """Return the field that is the id of a collection's records, if one is."""
    noun = words(collection)[-1:]
    repeats_by_key = _possible_ids(records)
    named_like_id = _key_named_like_id(repeats_by_key, noun, len(records))
    if named_like_id:
        return named_like_id
    for key, repeats in repeats_by_key.items():
        if are_files:
            # A file has a name already, so only a number can add to it, as in `eip: 20`.
            is_number = any(type(record.get(key)) is int for record in records)
            if is_number and (words(key) == noun or file_name(records, key)):
                return key
        elif words(key) in (["name"], noun) and repeats <= 2 and repeats * 10 <= len(records):
            return key
    return None


def is_called_by_name(records: Sequence[Record], collection: str, others: Iterable[Record]) -> bool:
    """Return whether other records cite a collection by its `name` field, rather than by its files' names.

    Only their fields that are named after the collection count.
    """
    names = {text for _, text in texts_of(records, "name")}
    if len(names) < len(records):
        return False
    cited: set[str] = set()
    for key, field in Field(record.fields for record in others).subfields().items():
        if last_word(key) == last_word(collection):
            values = field.values + field.items().values
            cited.update(value for value in values if type(value) is str)
    file_names = {stem(record.name) for record in records}
    return len(cited & names) > max(len(cited & file_names), len(cited) // 2)
