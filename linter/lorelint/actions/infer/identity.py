"""Finds the field that names each record, and how files are named after it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lorelint.actions.infer.content import stem
from lorelint.actions.infer.fields import Field, is_date, is_plain_name
from lorelint.actions.infer.spellings import words
from lorelint.records.record import Record

_SURE_IDS = ("id", "uid", "uuid", "guid", "slug")
# These mean other things too, so they need more records to go by.
_POSSIBLE_IDS = ("key", "identifier", "index", "code", "number")


def _slips(total: int) -> int:
    """How many of so many records may break a convention that still is one."""
    return max(total // 25, min(total // 8, 2), total > 3)


def texts_of(records: Sequence[Record], key: str) -> list[tuple[Record, str]]:
    return [(each, each.as_text((key,), each.get(key))) for each in records if each.get(key) is not None]


def file_name(records: Sequence[Record], key: str) -> str | None:
    """The template that nearly all the files' names follow, such as `adr-{number}.md`."""
    exact, loose = Counter[str](), Counter[str]()
    for record, text in texts_of(records, key):
        name, _, end = record.name.rpartition(".")
        found = re.fullmatch(
            rf"(|[\w -]*?(?:[ _-]|(?<=[a-z])(?=\d))){re.escape(text)}(?:([ _-]).+)?", name, re.I
        )
        if found:
            exact[f"{found[1]}{{{key}}}{found[2] + '*' if found[2] else ''}.{end}"] += 1
            loose[f"{found[1]}{{{key}}}*.{end}"] += 1
    for template, count in (*loose.most_common(1), *exact.most_common(1)):
        # A looser template is for when the exact one would refuse names that do hold the id.
        is_needless = template.endswith("}*." + template.rpartition(".")[2]) and max(exact.values()) == count
        if count >= max(2, len(records) - _slips(len(records))) and not is_needless:
            return template
    return None


def id_field(records: Sequence[Record], name: str, are_files: bool) -> str | None:
    """A repeat or two do not stop a field being the id: they are what `check` is to find."""
    noun, total, candidates = words(name)[-1:], len(records), {}
    for key, field in Field(record.fields for record in records).keys().items():
        values = [value for value in field.values if value is not None]
        is_token = set(field.types()) <= {"integer", "string"} and "" not in values and is_plain_name(key)
        if is_token and total > 1 and len(values) >= total - _slips(total):
            repeats = len(values) - len(set(map(str, values)))
            if repeats <= max(_slips(total), total > 2) and not is_date(str(values[0])):
                candidates[key] = repeats
    best, *others = ([each] for each in (*_SURE_IDS, *_POSSIBLE_IDS))
    for wanted in (best, [*noun, "id"], *others, [*noun, "number"]):
        for key, repeats in candidates.items():
            if words(key) == wanted and (wanted[-1] in _SURE_IDS or repeats * 5 <= total):
                return key
    if are_files:
        is_numbered = (key for key in candidates if any(type(each.get(key)) is int for each in records))
        return next((key for key in is_numbered if words(key) == noun or file_name(records, key)), None)
    names = (key for key in candidates if words(key) in (["name"], noun))
    return next((key for key in names if candidates[key] * 10 <= total and candidates[key] <= 2), None)


def is_called_by_name(records: Sequence[Record], collection: str, others: Iterable[Record]) -> bool:
    """Whether the fields named after a collection hold its records' `name`s more than their files' names."""
    names, noun = {text for _, text in texts_of(records, "name")}, words(collection)[-1:]
    if len(names) < len(records):
        return False
    fields = Field(each.fields for each in others).keys()
    named = [field for key, field in fields.items() if words(key)[-1:] == noun]
    said = {each for field in named for each in (*field.values, *field.items().values) if type(each) is str}
    return len(said & names) > max(len(said & {stem(each.name) for each in records}), len(said) // 2)
