"""Finds the fields whose values name records, and takes no coincidence for that."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from lorelint.actions.infer.content import common_folder, stem
from lorelint.actions.infer.fields import Field, is_plain_name
from lorelint.actions.infer.spellings import last_word, words
from lorelint.documents.field_path import FieldPath
from lorelint.records.record import Record
from lorelint.records.references import names_in, references_at
from lorelint.settings import ReferenceSpec
from lorelint.wording import nearest

# The names of fields that relate a record to others of its own collection.
_TO_ITS_OWN_KIND = re.compile(
    r"requir|replac|super[sc]ed|obsolet|depend|parent|child|relat|extend|amend|block(s|ed)|prereq"
    r"|^next$|^prev(ious)?$|evolves|upgrades|see.?also",
    re.IGNORECASE,
)
# `requires_level` holds an amount, and names no record.
_AMOUNTS = frozenset(("level", "count", "amount", "xp", "exp", "gold", "cost", "time", "age", "version"))
# Such a field may equal some id by chance.
_LABELS = frozenset(("name", "title", "label", "tag", "keyword", "alias", "slug", "icon", "image", "sprite"))
# These words say nothing of what a field leads to.
_FILLERS = frozenset(("id", "ref", "key", "slug", "index", "name", "no", "number"))
_NOBODY = frozenset(("none", "null", "unknown", "n/a", "na", "tbd", "any", "all", "various", "-", "0", "-1"))


class PossibleTarget(NamedTuple):
    """What a reference could lead `to`. `noun` is the collection's name, and `path` one of its files."""

    to: str
    noun: str
    ids: Set[str]
    path: str = ""
    by_file_name: bool = False

    @property
    def is_path_template(self) -> bool:
        """Return whether `to` is a path with a gap for the value, such as `quests/{}.md`."""
        return "{}" in self.to


class _Score(NamedTuple):
    """How well a field fits a target. Scores are compared in this order, and the highest wins."""

    hits: int
    is_named_for_it: bool
    is_collection: bool
    shared_folder_length: int
    smallness: int


def _flattened(values: list[object]) -> list[object]:
    """Return some values with every list, however deep, replaced by its items."""
    flat = []
    for value in values:
        if isinstance(value, list):
            flat.extend(_flattened(value))
        else:
            flat.append(value)
    return flat


def _text_fields(field: Field, path: str) -> Iterator[tuple[str, set[str]]]:
    """Yield each field path, from `path` down, that holds only texts or whole numbers, and its values."""
    flat = Field(_flattened(field.values))
    types = set(flat.types())
    if types and types <= {"integer", "string"}:
        yield path, {str(value) for value in flat.values if value is not None}
    if not flat.mappings or path.count(".") > 3:
        return
    if field.types() == ["list"]:
        path += "[]"
    yield f"{path}.~", set(flat.subfields())
    if flat.is_map():
        yield from _text_fields(flat.subfields_as_one(), f"{path}.*")
    else:
        yield from _text_subfields(flat, f"{path}.")


def _text_subfields(field: Field, prefix: str) -> Iterator[tuple[str, set[str]]]:
    for key, subfield in field.subfields().items():
        if is_plain_name(key):
            yield from _text_fields(subfield, prefix + key)


def _is_named_for(path: str, target: PossibleTarget, is_own_collection: bool) -> bool:
    """Return whether a field's name says that it leads to a target, as `item_id` or `requires` does."""
    telling_words = [word for word in words(path) if word not in _FILLERS]
    if path.endswith("*") or not telling_words:
        return False
    if telling_words[-1] == last_word(target.noun):
        return True
    if not is_own_collection or telling_words[-1] in _AMOUNTS:
        return False
    name = path.removesuffix(".~").removesuffix(".id").rpartition(".")[2]
    # `required_skills` says what it holds, and that is not this collection's noun.
    return bool(_TO_ITS_OWN_KIND.search(name)) and not re.match("required.", name, re.IGNORECASE)


def _whole_numbers(texts: Set[str]) -> list[int]:
    return [int(text) for text in texts if re.fullmatch(r"[0-9]{1,18}", text)]


def _are_unlikely_by_chance(hits: Set[str], ids: Set[str]) -> bool:
    """Return whether some numbers are many, large and not round, while most such numbers are no ids."""
    numbers = _whole_numbers(hits)
    round_count = sum(number % 5 == 0 for number in numbers)
    if len(numbers) < 6 or round_count * 2 > len(numbers) or min(numbers) < 100:
        return False
    largest = max(numbers)
    ids_in_range = sum(number <= largest for number in _whole_numbers(ids))
    return ids_in_range * 3 < largest


def _confirms_name(hits: Set[str], misses: Set[str]) -> bool:
    """Return whether a field that is named for a target holds enough of that target's ids."""
    if not hits:
        return False
    if all(hit.isdigit() for hit in hits):
        return len(misses) <= len(hits)
    # Words may name things that were never meant to be here, such as packages that a record depends on.
    return len(misses) <= max(len(hits) // 3, 1)


def _convinces_alone(path: str, hits: Set[str], misses: Set[str], target: PossibleTarget) -> bool:
    """Return whether a field's values show that it leads to a target, though its name does not say so."""
    most_misses = max(len(hits) // 10, min(len(hits) // 3, 3))
    if last_word(path) in _LABELS or len(misses) > most_misses:
        return False
    are_titles = target.by_file_name and all(hit[:1].isupper() for hit in hits)
    if are_titles and not all(nearest(miss, target.ids, 80) for miss in misses):
        return False  # Plain words may tell of a place or person that has no note, as a link would not.
    if all(hit.isdigit() for hit in hits):
        return _are_unlikely_by_chance(hits, target.ids)
    if not all(hit.isalpha() for hit in hits):
        return len(hits) >= 2
    # Single words agree by chance more easily.
    if misses or path.endswith("~"):
        return len(hits) >= 4
    return len(hits) >= 3


def _is_convincing(
    path: str, hits: Set[str], misses: Set[str], target: PossibleTarget, is_named: bool, has_links: bool
) -> bool:
    """Return whether a field leads to a target. `hits` are ids of that target, and `misses` are not."""
    if has_links and len(hits) >= max(len(misses), 1):
        return True
    if is_named:
        return _confirms_name(hits, misses)
    return _convinces_alone(path, hits, misses, target)


def _spec_for(path: str, texts: Set[str], target: PossibleTarget) -> ReferenceSpec:
    """Return how a field would name a target's records. It is split if commas stand outside its wikilinks."""
    split = None
    if not path.endswith("~"):
        without_links = [re.sub(r"\[\[.*?\]\]", "", text) for text in texts - target.ids]
        if any("," in text for text in without_links):
            split = ","
    return ReferenceSpec(target.to, split, by_file_name=target.by_file_name)


def _names_in_texts(texts: Set[str], spec: ReferenceSpec) -> set[str]:
    """Return the names that a field's texts hold, as a reference of some spec."""
    if not spec.split and not any("[[" in text for text in texts):
        return set(texts) - {""}
    names = set()
    for text in texts:
        for start, end in names_in(text, spec):
            names.add(text[start:end])
    return names - {""}


def _names_as_checked(records: Sequence[Record], path: str, spec: ReferenceSpec) -> set[str]:
    """Return the names in a field as `check` will read them, to which an unquoted `007` is that text."""
    field = FieldPath.of(path)
    names = set()
    for record in records:
        for reference in references_at(record, field, spec, record.fields):
            names.add(reference.value)
    return names - {""}


def _skip_patterns(misses: Set[str]) -> dict[str, str]:
    """Return the values that are not meant to name anything here, each with its pattern for `skip`."""
    patterns = {}
    for miss in misses:
        if miss.casefold() in _NOBODY:
            patterns[miss] = miss
        elif re.match(r"https?://", miss):
            patterns[miss] = "http*://*"
    return patterns


def _repeats_own_name(records: Sequence[Record], path: str, id_field: str | None) -> bool:
    """Return whether a field mostly holds its own record's name, as that of its picture may."""
    field = FieldPath.of(path)
    total = 0
    own = 0
    for record in records[:200]:
        own_names: list[object] = [record.id, stem(record.name)]
        if id_field:
            own_names.append(record.get(id_field))
        for _, value in field.values(record.fields):
            total += 1
            if isinstance(value, str) and value in own_names:
                own += 1
    return own * 2 > total


class ReferenceFinder:
    """`note_names` are the names, in lower case, that a wikilink could lead to anywhere in the repository."""

    def __init__(self, targets: Sequence[PossibleTarget], note_names: Set[str]) -> None:
        self._targets = targets
        self._note_names = note_names

    def references(
        self, collection: str, records: Sequence[Record], id_field: str | None
    ) -> dict[str, ReferenceSpec]:
        """Return the references of a collection's records, by their field paths."""
        references = {}
        for path, texts in _text_subfields(Field(record.fields for record in records), ""):
            if path == id_field:
                continue
            specs_by_score: dict[_Score, ReferenceSpec] = {}
            for score, spec in self._fitting_specs(collection, records, path, texts):
                specs_by_score.setdefault(score, spec)
            if specs_by_score and not _repeats_own_name(records, path, id_field):
                references[path] = specs_by_score[max(specs_by_score)]
        return references

    def _fitting_specs(
        self, collection: str, records: Sequence[Record], path: str, texts: set[str]
    ) -> Iterator[tuple[_Score, ReferenceSpec]]:
        """Yield a score and a spec for each target that the texts of one field could lead to."""
        has_links = any(text.startswith("[[") for text in texts)
        are_whole_names = not has_links and not any("," in text for text in texts)
        for target in self._targets:
            is_named = _is_named_for(path, target, target.noun == collection)
            if are_whole_names and not is_named and texts.isdisjoint(target.ids):
                continue
            if "" in texts and target.is_path_template:
                continue
            spec = _spec_for(path, texts, target)
            names = _names_as_checked(records, path, spec) if is_named else _names_in_texts(texts, spec)
            hits = names & target.ids
            skipped = _skip_patterns(names - hits)
            misses = names - hits - skipped.keys()
            if not _is_convincing(path, hits, misses, target, is_named, has_links):
                continue
            if self._lead_elsewhere(misses, texts, has_links):
                continue
            score = _Score(
                hits=len(hits),
                is_named_for_it=is_named,
                is_collection=not target.is_path_template,
                shared_folder_length=len(common_folder([target.path, records[0].path])),
                smallness=-len(target.ids),
            )
            skip = tuple(sorted(set(skipped.values())))
            yield score, ReferenceSpec(spec.to, spec.split, skip)

    def _lead_elsewhere(self, misses: Set[str], texts: Set[str], has_links: bool) -> bool:
        """Return whether some of a field's misses are sound: plain words, or names of other records."""
        for miss in misses:
            if has_links:
                is_plain_text = miss in texts
                if is_plain_text or miss.casefold().rpartition("/")[2] in self._note_names:
                    return True
            elif not miss.isdigit() and any(miss in target.ids for target in self._targets):
                return True
        return False
