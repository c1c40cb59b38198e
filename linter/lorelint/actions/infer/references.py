"""Finds the fields whose values name records, and takes no coincidence for that."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from lorelint.actions.infer.content import common_folder, stem
from lorelint.actions.infer.fields import Field, is_plain_name
from lorelint.actions.infer.spellings import words
from lorelint.documents.field_path import FieldPath
from lorelint.records.record import Record
from lorelint.records.references import names_in, references_at
from lorelint.settings import ReferenceSpec
from lorelint.wording import nearest

_TO_ITS_OWN_KIND = re.compile(
    r"requir|replac|super[sc]ed|obsolet|depend|parent|child|relat|extend|amend|block(s|ed)|prereq"
    r"|^next$|^prev(ious)?$|evolves|upgrades|see.?also",
    re.IGNORECASE,
)
_AMOUNTS = frozenset(("level", "count", "amount", "xp", "exp", "gold", "cost", "time", "age", "version"))
_LABELS = frozenset(("name", "title", "label", "tag", "keyword", "alias", "slug", "icon", "image", "sprite"))
_FILLERS = frozenset(("id", "ref", "key", "slug", "index", "name", "no", "number"))
_NOBODY = frozenset(("none", "null", "unknown", "n/a", "na", "tbd", "any", "all", "various", "-", "0", "-1"))


class Target(NamedTuple):
    """What a reference could lead `to`. `noun` is the collection's name, and `path` one of its files."""

    to: str
    noun: str
    ids: Set[str]
    path: str = ""
    by_file_name: bool = False


def _leaves(field: Field, path: str) -> Iterator[tuple[str, set[str]]]:
    """Each field path that holds texts or whole numbers, with those."""
    values = field.values
    while any(isinstance(value, list) for value in values):
        values = [item for value in values for item in (value if isinstance(value, list) else [value])]
    flat = Field(values)
    if path and flat.types() and set(flat.types()) <= {"integer", "string"}:
        yield path, {str(value) for value in values if value is not None}
    if not flat.groups or path.count(".") > 3:
        return
    prefix = path and path + "[]" * (field.types() == ["list"]) + "."
    if path:
        yield f"{prefix}~", set(flat.keys())
    if path and flat.is_map():
        yield from _leaves(flat.entries(), f"{prefix}*")
    else:
        for key, each in flat.keys().items():
            yield from _leaves(each, prefix + key) if is_plain_name(key) else ()


def _is_named_for(path: str, target: Target, is_own: bool) -> bool:
    """Whether a field's name says what it leads to, as `item_id` or `requires` does."""
    said = [word for word in words(path) if word not in _FILLERS]
    if path.endswith("*") or not said:
        return False
    if said[-1:] == words(target.noun)[-1:]:
        return True
    last = path.removesuffix(".~").removesuffix(".id").rpartition(".")[2]
    is_relation = bool(_TO_ITS_OWN_KIND.search(last)) and not re.match("required.", last, re.IGNORECASE)
    return is_own and is_relation and said[-1] not in _AMOUNTS


def _are_sparse(hits: Set[str], ids: Set[str]) -> bool:
    """Whether so many numbers could hardly all be ids by chance."""
    numbers = [int(each) for each in hits if re.fullmatch(r"[0-9]{1,18}", each)]
    if len(numbers) < 6 or sum(number % 5 == 0 for number in numbers) * 2 > len(numbers):
        return False
    among = sum(re.fullmatch(r"[0-9]{1,18}", each) is not None and int(each) <= max(numbers) for each in ids)
    return min(numbers) >= 100 and among * 3 < max(numbers)


def _is_convincing(path: str, hits: Set[str], misses: Set[str], target: Target, is_named: bool) -> bool:
    if is_named:
        # Words may name things that were never meant to be here, such as packages that a record depends on.
        share = 1 if all(each.isdigit() for each in hits) else 3
        return bool(hits) and len(misses) <= max(len(hits) // share, 1)
    if _LABELS.intersection(words(path)[-1:]) or len(misses) > max(len(hits) // 10, min(len(hits) // 3, 3)):
        return False
    is_of_titles = target.by_file_name and all(each[:1].isupper() for each in hits)
    if is_of_titles and not all(nearest(each, target.ids, 80) for each in misses):
        return False  # Plain words may tell of a place or person that has no note, as a link would not.
    if all(each.isdigit() for each in hits):
        return _are_sparse(hits, target.ids)
    are_words = all(each.isalpha() for each in hits)
    return len(hits) >= (2 if not are_words else 4 if misses or path.endswith("~") else 3)


def _naming(path: str, texts: Set[str], target: Target) -> tuple[ReferenceSpec, set[str]]:
    """How a field would name a target's records, and the names that it then holds."""
    is_split = not path.endswith("~") and any(
        "," in re.sub(r"\[\[.*?\]\]", "", text) for text in texts - target.ids
    )
    naming = ReferenceSpec(target.to, "," if is_split else None, by_file_name=target.by_file_name)
    if is_split or any("[[" in text for text in texts):
        return naming, {text[slice(*span)] for text in texts for span in names_in(text, naming)} - {""}
    return naming, set(texts) - {""}


def _skipped(misses: Set[str]) -> dict[str, str]:
    """The values that are not meant to name anything here, each with its pattern."""
    urls = {each: "http*://*" for each in misses if re.match(r"https?://", each)}
    return urls | {each: each for each in misses if each.casefold() in _NOBODY}


class Finder:
    """`notes` are the names, in lower case, that a wikilink could lead to anywhere in the repository."""

    def __init__(self, targets: Sequence[Target], notes: Set[str]) -> None:
        self.targets, self.notes = targets, notes

    def references(self, name: str, records: Sequence[Record], id: str | None) -> dict[str, ReferenceSpec]:
        found = {}
        for path, texts in _leaves(Field(record.fields for record in records), ""):
            rivals = [] if path == id else list(self._rivals(name, records, path, texts))
            if rivals and not _repeats_own_name(records, path, id):
                found[path] = max(rivals, key=lambda rival: rival[0])[1]
        return found

    def _rivals(
        self, name: str, records: Sequence[Record], path: str, texts: set[str]
    ) -> Iterator[tuple[tuple[int, ...], ReferenceSpec]]:
        has_links = any(text.startswith("[[") for text in texts)
        is_simple = not has_links and not any("," in text for text in texts)
        for target in self.targets:
            is_named = _is_named_for(path, target, target.noun == name)
            if is_simple and not is_named and texts.isdisjoint(target.ids):
                continue
            naming, names = _naming(path, texts, target)
            if is_named:
                # Read as `check` will, to which an unquoted `007` is that text.
                held = (references_at(each, FieldPath.of(path), naming, each.fields) for each in records)
                names = {reference.value for each in held for reference in each} - {""}
            hits, skipped = names & target.ids, _skipped(names - target.ids)
            misses = names - hits - skipped.keys()
            are_links = has_links and len(hits) >= max(len(misses), 1)
            if not (are_links or _is_convincing(path, hits, misses, target, is_named)):
                continue
            if self._lead_elsewhere(misses, texts, has_links):
                continue
            if "" in texts and "{}" in target.to:
                continue
            nearness = len(common_folder([target.path, records[0].path]))
            naming = ReferenceSpec(naming.to, naming.split, tuple(sorted(set(skipped.values()))))
            yield (len(hits), is_named, "{}" not in target.to, nearness, -len(target.ids)), naming

    def _lead_elsewhere(self, misses: Set[str], texts: Set[str], has_links: bool) -> bool:
        """Whether some of what names nothing here is still sound: another kind of record, or plain words."""
        if has_links:
            return any(each in texts or each.casefold().rpartition("/")[2] in self.notes for each in misses)
        return any(each in other.ids for each in misses if not each.isdigit() for other in self.targets)


def _repeats_own_name(records: Sequence[Record], path: str, id: str | None) -> bool:
    """Whether a field mostly holds its own record's name, as that of its picture may."""
    field = FieldPath.of(path)
    same = [
        isinstance(value, str) and value in (each.id, stem(each.name), id and each.get(id))
        for each in records[:200]
        for _, value in field.values(each.fields)
    ]
    return sum(same) * 2 > len(same)
