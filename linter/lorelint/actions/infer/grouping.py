"""Sorts files into collections, by where they lie and which fields they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from lorelint.actions.infer.content import common_folder, ending, is_readme, stem
from lorelint.actions.infer.fields import is_plain_name
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import BY_ENDING, MARKDOWN, Format
from lorelint.documents.links import links_in
from lorelint.documents.text import MAX_BYTES, Malformed, RepeatedKey, decode
from lorelint.records.kinds import Kind, collection_kinds
from lorelint.records.state import State
from lorelint.settings import Collection
from lorelint.sources.snapshot import Entry, base_name, parent, within

LARGEST_MIB = 64
_FEWEST = 3
"""It usually takes so many files to make a collection."""
_SAMPLED_LINES = 200
_MOST_REPEATED_KEYS = 10
_KINDS = collection_kinds(Collection((), front_matter="optional", max_size=LARGEST_MIB), 0)
_ABOUT_THE_FILE = re.compile(r"[$_].*|.*version|.*(updated|generated).*|comment|count|total", re.IGNORECASE)
_INDEX_NAMES = ("index", "_index", "memory", "summary")
_LIKELY_ID_KEYS = ("id", "key", "slug", "index", "code", "name")
_Fields = dict[str, Any]


class Sample(NamedTuple):
    """A file's values, or else its `fault`. Of a file of lines, they are a list of its first records."""

    path: str
    data: Any
    size: int = 0
    fault: str = ""
    is_linking_readme: bool = False

    @property
    def fields(self) -> _Fields:
        if isinstance(self.data, dict):
            return self.data
        return {}

    @property
    def format(self) -> Format:
        return BY_ENDING[ending(self.path).lower()]

    @property
    def is_markdown(self) -> bool:
        return self.format is MARKDOWN

    @property
    def is_lines(self) -> bool:
        return self.format.is_lines


class Group(NamedTuple):
    """The files of one collection. The loose notes that fit no other have `is_loose`."""

    samples: list[Sample]
    records: str | None = None
    """Where the records stand in each file, as the setting of that name says it."""
    is_loose: bool = False

    @property
    def is_of_files(self) -> bool:
        """Return whether each file is one record."""
        return not self.records and not self.samples[0].is_lines

    @property
    def has_keyed_records(self) -> bool:
        """Return whether the records are a mapping's values, so that their keys are their ids."""
        return self.records is not None and self.records.endswith("*")

    @property
    def paths(self) -> list[str]:
        return sorted(sample.path for sample in self.samples)


# Reading


def _load_despite_repeated_keys(kind: Kind, text: str) -> Any:
    """Return a data file's values. A repeated key is renamed, since it may be an id for `check` to report."""
    for number in range(_MOST_REPEATED_KEYS):
        try:
            return kind.format.syntax.load(text, True)
        except RepeatedKey as error:
            if error.span is None:
                raise
            key_start, _ = error.span
            inside_key = key_start + 1  # That is after any opening quote.
            text = f"{text[:inside_key]}_{number}{text[inside_key:]}"
    return kind.format.syntax.load(text, True)


def read_sample(state: State, path: str) -> Sample:
    """Read as much of a file as it takes to sort it into a group."""
    kind = _KINDS[ending(path).lower()]
    reader = state.config.reader(kind)
    text = ""
    try:
        if kind.format.is_lines:
            lines = islice(reader.lines(state.snapshot, path, Entry.FILE), _SAMPLED_LINES)
            return Sample(path, [line.data for line in lines if line.data])
        raw = reader.raw(state.snapshot, path)
        if kind.format is MARKDOWN:
            page = reader.content(path, base_name(path), raw)
            is_linking_readme = is_readme(path) and _has_reported_links(page.text, page.body_start)
            return Sample(path, page.data, len(raw), is_linking_readme=is_linking_readme)
        text = decode(raw, LARGEST_MIB * MAX_BYTES, "split it")
        return Sample(path, _load_despite_repeated_keys(kind, text), len(raw))
    except Malformed as error:
        if not text or not error.span:
            return Sample(path, None, fault=error.message)
        line = text.count("\n", 0, error.span[0]) + 1
        return Sample(path, None, fault=f"on line {line}, {error.message}")


def _has_reported_links(text: str, body_start: int) -> bool:
    return any(not link.never_reported for link in links_in(text, body_start))


# Comparing


def _usual_keys(records: Sequence[_Fields]) -> set[str]:
    """Return the keys that most of some records have."""
    counts: Counter[str] = Counter()
    for record in records:
        counts.update(record.keys())
    return {key for key, count in counts.items() if count * 2 > len(records)}


def _usual_keys_in(samples: Iterable[Sample]) -> set[str]:
    """Return the keys that most of the readable files have."""
    return _usual_keys([sample.fields for sample in samples if sample.data is not None])


def _are_alike(keys: set[str], other_keys: set[str]) -> bool:
    return len(keys & other_keys) >= 0.7 * len(keys | other_keys)


def _not_in_groups(samples: list[Sample], groups: list[Group]) -> list[Sample]:
    taken = set()
    for group in groups:
        taken.update(group.paths)
    return [sample for sample in samples if sample.path not in taken]


def _at_the_root(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if not parent(sample.path)]


def _folder_of(samples: list[Sample]) -> str:
    return common_folder([sample.path for sample in samples])


# Files that are each one record


def _by_folder(samples: list[Sample], depth: int = 0) -> tuple[list[list[Sample]], list[Sample]]:
    """Return the files of each collection in the subfolders at some depth, and the files left over.

    A folder whose subfolders are alike is one collection.
    """
    by_subfolder: dict[str, list[Sample]] = defaultdict(list)
    left_over = []
    for sample in samples:
        folders = sample.path.split("/")[:-1]
        if len(folders) > depth:
            by_subfolder[folders[depth]].append(sample)
        else:
            left_over.append(sample)

    fewest = _FEWEST if depth else 2
    parts = []
    for inside in by_subfolder.values():
        if len(inside) < fewest:
            left_over.extend(inside)
            continue
        inner_parts, inner_rest = _by_folder(inside, depth + 1)
        if _is_one_collection(inside, inner_parts, inner_rest):
            parts.append(inside)
            continue
        parts.extend(_join_alike(inner_parts))
        if len(inner_rest) >= _FEWEST:
            parts.append(inner_rest)
        else:
            left_over.extend(inner_rest)
    return parts, left_over


def _is_one_collection(whole: list[Sample], parts: list[list[Sample]], rest: list[Sample]) -> bool:
    """Return whether the parts of a folder, and the rest of its files, have the fields that it has in all."""
    if not parts:
        return True
    compared = list(parts)
    # Beside several parts that agree, a stray file or two do not count.
    if len(rest) >= _FEWEST or len(parts) == 1:
        compared.append(rest)
    usual = _usual_keys_in(whole)
    return all(_are_alike(_usual_keys_in(part), usual) for part in compared)


def _join_alike(parts: list[list[Sample]]) -> list[list[Sample]]:
    """Join the folders that are alike, if their files have one name, or many of them share many fields."""
    clusters: list[tuple[set[str], list[list[Sample]]]] = []
    for part in parts:
        usual = _usual_keys_in(part)
        for cluster_keys, cluster in clusters:
            if usual and _are_alike(usual, cluster_keys):
                cluster.append(part)
                break
        else:
            clusters.append((usual, [part]))

    joined = []
    for cluster_keys, cluster in clusters:
        samples = list(chain.from_iterable(cluster))
        has_one_name = len({base_name(sample.path) for sample in samples}) == 1
        if has_one_name or (len(cluster) > _FEWEST and len(cluster_keys) > _FEWEST):
            joined.append(samples)
        else:
            joined.extend(cluster)
    return joined


def _without_indexes(samples: list[Sample]) -> list[Sample]:
    """Leave out the pages that list a folder's records and are none themselves, unless all are such."""
    usual = _usual_keys_in(samples)
    folder = _folder_of(samples)
    index_names = (*_INDEX_NAMES, base_name(folder).casefold())
    records = []
    for sample in samples:
        name = stem(sample.path).casefold()
        # Hugo has an `_index` in each subfolder too.
        looks_like_index = name == "_index" or (name in index_names and parent(sample.path) == folder)
        if not looks_like_index or usual <= sample.fields.keys():
            records.append(sample)
    return records or samples


def _without_attachments(samples: list[Sample]) -> list[Sample]:
    """Where each record has a folder, as a `SKILL.md` has, leave out the plain pages beside it."""
    with_fields = [sample for sample in samples if sample.data != {}]
    names = {base_name(sample.path) for sample in with_fields}
    if len(names) > 1 or len(with_fields) < _FEWEST:
        return samples
    return [sample for sample in samples if base_name(sample.path) in names]


def _group_notes(samples: list[Sample]) -> list[Group]:
    """Group Markdown files. Those that fit no collection make one loose group."""
    parts, left_over = _by_folder(samples)
    at_root = _at_the_root(left_over)
    if len(at_root) >= _FEWEST and _usual_keys_in(at_root):
        parts.append(at_root)
    groups = [Group(_without_indexes(_without_attachments(part))) for part in parts]
    loose = _not_in_groups(samples, groups)
    if loose:
        groups.append(Group(loose, is_loose=True))
    return groups


def _group_readmes(samples: list[Sample], has_notes: bool) -> list[Group]:
    """Group the READMEs that have fields or links. No wildcard matches one, so they are kept apart."""
    parts, _ = _by_folder(samples)
    groups = [Group(part) for part in parts if _usual_keys_in(part)]
    loose = _not_in_groups(samples, groups)
    if any(sample.is_linking_readme for sample in loose) and (has_notes or len(loose) >= _FEWEST):
        groups.append(Group(loose, is_loose=True))
    return groups


def _is_one_record(sample: Sample) -> bool:
    """Return whether a data file says something of its own, besides any records that it holds."""
    for key, value in sample.fields.items():
        if not _ABOUT_THE_FILE.fullmatch(key) and not isinstance(value, dict | list):
            return True
    return bool(sample.fields) and not any(_record_paths(sample.data))


def _group_data_files(samples: list[Sample]) -> list[Group]:
    """Group the data files that are each one record."""
    candidates = [sample for sample in samples if sample.fault or _is_one_record(sample)]
    parts, left_over = _by_folder(candidates)
    groups = [_alike_data_files(part, has_own_folder=True) for part in parts]
    groups.append(_alike_data_files(_at_the_root(left_over), has_own_folder=False))
    return [group for group in groups if group is not None]


def _alike_data_files(samples: list[Sample], has_own_folder: bool) -> Group | None:
    """Return the files that have the usual fields, and the unreadable ones among them, if they are enough."""
    usual = _usual_keys_in(samples)
    if not usual:
        return None
    alike = [sample for sample in samples if len(usual & sample.fields.keys()) * 2 >= len(usual)]
    layouts = {tuple(_record_paths(sample.data)) for sample in alike}
    if len(layouts) == len(alike) and () not in layouts:
        return None  # Two files that each hold another list of records are two lists, whatever heads them.
    fewest = _FEWEST
    if has_own_folder and layouts == {()}:
        fewest = 2
    if len(alike) < fewest:
        return None
    folder = _folder_of(alike)
    unreadable = [sample for sample in samples if sample.fault and within(sample.path, folder)]
    return Group(alike + unreadable)


# Files that hold many records


def _are_records(values: Sequence[Any], fewest: int) -> bool:
    """Return whether there are enough values, and they are all mappings with some key in common."""
    if len(values) < fewest or not all(isinstance(value, dict) for value in values):
        return False
    return bool(_usual_keys(values))


def _are_keyed_records(values: list[Any], fewest: int) -> bool:
    """Return whether a mapping's values are records, and not further mappings of records or mixed options."""
    if not _are_records(values, fewest):
        return False
    inner_values = chain.from_iterable(record.values() for record in values)
    if all(isinstance(value, dict) for value in inner_values):
        return False
    usual = _usual_keys(values)
    usual_fields = sum(len(usual & record.keys()) for record in values)
    all_fields = sum(len(record) for record in values)
    return usual_fields * 3 >= all_fields


def _record_paths(data: object, path: str = "") -> Iterator[str]:
    """Yield each `records` setting that would suit some data, which stands at `path` in its file."""
    # Deep in a file, a short list is more likely some tool's options.
    fewest = 5 if "." in path else 2
    if isinstance(data, list):
        if not path:
            fewest = 1
            if data and data[0] is None:
                data = data[1:]  # Some engines count their records from 1.
        if _are_records(data, fewest):
            yield f"{path}[]"
    elif isinstance(data, dict) and path.count(".") <= 2:
        prefix = f"{path}." if path else ""
        yield from _record_paths_in_mapping(data, prefix, fewest)


def _record_paths_in_mapping(mapping: _Fields, prefix: str, fewest: int) -> Iterator[str]:
    values = list(mapping.values())
    if _are_keyed_records(values, fewest):
        yield f"{prefix}*"
    elif len(values) > 12 and all(isinstance(value, list) for value in values):
        # So many lists are one collection, sorted under some headings.
        if _are_records(list(chain.from_iterable(values)), 2):
            yield f"{prefix}*[]"
    elif len(values) <= 40:
        for key, value in mapping.items():
            if is_plain_name(key):
                yield from _record_paths(value, prefix + key)


@dataclass
class _Table:
    """The records at one place in some files: their usual keys, and roughly what they are called."""

    group: Group
    usual_keys: set[str]
    names: set[str]

    @property
    def first_sample(self) -> Sample:
        return self.group.samples[0]


def _table_at(sample: Sample, path: str | None) -> _Table:
    """Return the table of one file. `path` is None for a file of lines."""
    group = Group([sample], path)
    entries = list(FieldPath.of(path or "[]").values(sample.data))
    records: list[Any] = [value for _, value in entries if value is not None]
    if group.has_keyed_records:
        return _Table(group, _usual_keys(records), names={str(keys[-1]) for keys, _ in entries})
    return _Table(group, _usual_keys(records), names=_likely_ids(records))


def _likely_ids(records: list[_Fields]) -> set[str]:
    for key in _LIKELY_ID_KEYS:
        if key in records[0]:
            return {str(record[key]) for record in records if key in record}
    return set()


def _tables_in(sample: Sample) -> list[_Table]:
    if not sample.is_lines:
        return [_table_at(sample, path) for path in _record_paths(sample.data)]
    if sample.data:
        return [_table_at(sample, None)]
    return []


def _continues(table: _Table, earlier: _Table, is_one_of_many: bool) -> bool:
    """Return whether a file's table is more of an earlier one: it has the same fields, and other names."""
    # The same names again mean a translation or a copy. A few may be the repeats that `check` is to find.
    most_shared_names = len(table.names) // 5
    if len(table.names) > 2:
        most_shared_names = max(most_shared_names, 1)
    if len(table.names & earlier.names) > most_shared_names:
        return False
    if not _are_alike(table.usual_keys, earlier.usual_keys):
        return False
    if table.first_sample.is_lines:
        return True
    if is_one_of_many and parent(table.first_sample.path) == parent(earlier.first_sample.path):
        return True
    return len(table.usual_keys) > 3 and table.usual_keys == earlier.usual_keys


def _group_tables(samples: list[Sample]) -> list[Group]:
    """Group the files that hold many records. One file may hold the records of several groups."""
    tables_by_place: dict[object, list[_Table]] = defaultdict(list)
    for sample in samples:
        top_folder = parent(sample.path).partition("/")[0]
        for table in _tables_in(sample):
            earlier_tables = tables_by_place[top_folder, table.group.records]
            for earlier in earlier_tables:
                if _continues(table, earlier, is_one_of_many=len(earlier_tables) > 8):
                    earlier.group.samples.append(sample)
                    earlier.names |= table.names
                    break
            else:
                earlier_tables.append(table)
    return [table.group for table in chain.from_iterable(tables_by_place.values())]


def discover_groups(samples: list[Sample]) -> list[Group]:
    """Sort files into collections, by their first paths, with the loose groups last."""
    notes = [sample for sample in samples if sample.is_markdown and not is_readme(sample.path)]
    readmes = [sample for sample in samples if is_readme(sample.path)]
    data_files = [sample for sample in samples if not sample.is_markdown]
    groups = _group_notes(notes)
    groups += _group_readmes(readmes, has_notes=bool(groups))
    # What is left may look otherwise without the rest, and a second run must find nothing new.
    while True:
        new_groups = _group_data_files([sample for sample in data_files if not sample.is_lines])
        if not new_groups:
            new_groups = _group_tables(data_files)
        if not new_groups:
            return sorted(groups, key=lambda group: (group.is_loose, group.paths[0]))
        groups += new_groups
        data_files = _not_in_groups(data_files, new_groups)


def group_as_given(samples: list[Sample]) -> list[Group]:
    """Group files that were named together: as one collection, or one for each table that they all hold."""
    sorts = {(sample.is_markdown, sample.is_lines) for sample in samples}
    if len(sorts) > 1:
        return discover_groups(samples)
    if samples[0].is_markdown or samples[0].is_lines:
        return [Group(_without_indexes(samples))]
    readable = [sample for sample in samples if sample.data is not None]
    if not readable or (len(readable) > 1 and all(map(_is_one_record, readable))):
        return [Group(samples)]

    paths_by_file = [list(_record_paths(sample.data)) for sample in readable if sample.data]
    if not any(paths_by_file):
        if all(isinstance(sample.data, dict) for sample in readable):
            return [Group(samples)]
        return discover_groups(samples)
    shared_paths = paths_by_file[0]
    for paths in paths_by_file:
        shared_paths = [path for path in shared_paths if path in paths]
    if not shared_paths:
        return discover_groups(samples)
    return [Group(samples, path) for path in shared_paths]
