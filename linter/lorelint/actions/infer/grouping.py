"""Sorts files into collections, by where they lie and which fields they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from lorelint.actions.infer.content import common_folder, ending, is_readme, stem
from lorelint.actions.infer.fields import is_plain_name
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import BY_ENDING, MARKDOWN
from lorelint.documents.links import links_in
from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.records.kinds import Kind, collection_kinds
from lorelint.records.state import State
from lorelint.settings import Collection
from lorelint.sources.snapshot import Entry, base_name, parent, within

LARGEST = 64
_FEWEST = 3
_KINDS = collection_kinds(Collection((), front_matter="optional", max_size=LARGEST), 0)
_ABOUT_THE_FILE = re.compile(r"[$_].*|.*version|.*(updated|generated).*|comment|count|total", re.IGNORECASE)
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
        return self.data if isinstance(self.data, dict) else {}

    @property
    def is_markdown(self) -> bool:
        return BY_ENDING[ending(self.path).lower()] is MARKDOWN

    @property
    def is_lines(self) -> bool:
        return BY_ENDING[ending(self.path).lower()].is_lines


class Group(NamedTuple):
    """The files of one collection. The loose notes that fit no other have `is_loose`."""

    samples: list[Sample]
    records: str | None = None
    is_loose: bool = False

    @property
    def is_of_files(self) -> bool:
        """Whether each file is one record."""
        return not self.records and not self.samples[0].is_lines

    @property
    def paths(self) -> list[str]:
        return sorted(sample.path for sample in self.samples)


def _values(kind: Kind, text: str) -> Any:
    """A key that is given twice may be a repeated id, which `check` is to find, so it is read as another."""
    for number in range(10):
        try:
            return kind.format.syntax.load(text, True)
        except Malformed as error:
            if not (error.message.endswith("` is given twice") and error.span):
                raise
            text = f"{text[: error.span[0] + 1]}_{number}{text[error.span[0] + 1 :]}"
    return kind.format.syntax.load(text, True)


def sample(state: State, path: str) -> Sample:
    kind = _KINDS[ending(path).lower()]
    reader, text = state.config.reader(kind), ""
    try:
        if kind.format.is_lines:
            lines = islice(reader.lines(state.snapshot, path, Entry.FILE), 200)
            return Sample(path, [line.data for line in lines if line.data])
        raw = reader.raw(state.snapshot, path)
        if kind.format is MARKDOWN:
            page = reader.content(path, base_name(path), raw)
            links = links_in(page.text, page.body_start) if is_readme(path) else ()
            return Sample(path, page.data, len(raw), "", any(not link.never_reported for link in links))
        text = decode(raw, LARGEST * MAX_BYTES, "split it")
        return Sample(path, _values(kind, text), len(raw))
    except Malformed as error:
        line = text.count("\n", 0, error.span[0]) + 1 if text and error.span else 0
        return Sample(path, None, fault=f"on line {line}, " * bool(line) + error.message)


def _usual(records: Sequence[_Fields]) -> set[str]:
    """The fields that most of the records have."""
    counts = Counter(key for record in records for key in record)
    return {key for key, count in counts.items() if count * 2 > len(records)}


def _are_alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= 0.7 * len(one | other)


def _usual_in(samples: Iterable[Sample]) -> set[str]:
    return _usual([each.fields for each in samples if each.data is not None])


def _joined(parts: list[list[Sample]]) -> list[list[Sample]]:
    """Folders beside a different one still belong together, if their files have one name or many fields."""
    alike: list[tuple[set[str], list[list[Sample]]]] = []
    for part in parts:
        usual = _usual_in(part)
        if (found := next((each for its, each in alike if usual and _are_alike(usual, its)), None)) is None:
            alike.append((usual, found := []))
        found.append(part)
    joined = []
    for usual, some in alike:
        whole = [each for part in some for each in part]
        is_one = len({base_name(each.path) for each in whole}) == 1 or min(len(some), len(usual)) > _FEWEST
        joined += [whole] if is_one else some
    return joined


def _by_folder(samples: list[Sample], depth: int = 0) -> tuple[list[list[Sample]], list[Sample]]:
    """The subfolders that are collections, and the files left over. Folders that are alike stay together."""
    below, rest, groups = defaultdict[str, list[Sample]](list), list[Sample](), []
    for each in samples:
        steps = each.path.split("/")
        (below[steps[depth]] if len(steps) > depth + 1 else rest).append(each)
    for inside in below.values():
        if len(inside) < (_FEWEST if depth else 2):
            rest += inside
            continue
        parts, left = _by_folder(inside, depth + 1)
        whole = _usual_in(inside)
        compared = [*parts, *([left] if len(left) >= _FEWEST else ())]
        fits = all(_are_alike(_usual_in(each), whole) for each in compared)
        if not parts or (fits and len(compared) > 1) or (fits and _are_alike(_usual_in(left), whole)):
            groups.append(inside)
        else:
            groups += _joined(parts)
            if len(left) >= _FEWEST:
                groups.append(left)
            else:
                rest += left
    return groups, rest


def without_indexes(samples: list[Sample]) -> list[Sample]:
    """Less the pages that list a folder's records, and are none themselves."""
    usual, folder = _usual_in(samples), common_folder([each.path for each in samples])

    def is_index(each: Sample) -> bool:
        name = stem(each.path).casefold()
        is_named_so = name in ("index", "_index", "memory", "summary", base_name(folder).casefold())
        is_placed_so = name == "_index" or parent(each.path) == folder
        return is_named_so and is_placed_so and not usual <= each.fields.keys()

    return [each for each in samples if not is_index(each)] or samples


def _without_attachments(samples: list[Sample]) -> list[Sample]:
    """Where each record has a folder, as a `SKILL.md` has, less the plain pages beside it."""
    described = [each for each in samples if each.data != {}]
    names = {base_name(each.path) for each in described}
    if len(names) > 1 or len(described) < _FEWEST:
        return samples
    return [each for each in samples if base_name(each.path) in names]


def _readmes(samples: list[Sample], has_notes: bool) -> Iterator[Group]:
    """No wildcard matches a README, so they get collections of their own, if they have fields or links."""
    groups = [Group(part) for part in _by_folder(samples)[0] if _usual_in(part)]
    yield from groups
    taken = {path for group in groups for path in group.paths}
    rest = [each for each in samples if each.path not in taken]
    if any(each.is_linking_readme for each in rest) and (has_notes or len(rest) >= _FEWEST):
        yield Group(rest, is_loose=True)


def _notes(samples: list[Sample]) -> Iterator[Group]:
    parts, rest = _by_folder(samples)
    top = [each for each in rest if not parent(each.path)]
    if len(top) >= _FEWEST and _usual_in(top):
        parts.append(top)
    groups = [Group(without_indexes(_without_attachments(part))) for part in parts]
    yield from groups
    taken = {path for group in groups for path in group.paths}
    if loose := [each for each in samples if each.path not in taken]:
        yield Group(loose, is_loose=True)


def _are_records(values: Sequence[object], fewest: int) -> bool:
    records = [value for value in values if isinstance(value, dict)]
    return len(records) == len(values) >= fewest and bool(_usual(records))


def tables(data: object, path: str = "") -> Iterator[str]:
    """The paths at which a file holds many records."""
    # Deep in a file, a short list is more likely some tool's options.
    fewest = 5 if "." in path else 2
    items = data[1:] if not path and isinstance(data, list) and data[:1] == [None] else data
    if isinstance(items, list) and _are_records(items, fewest if path else 1):
        yield f"{path}[]"
    if not isinstance(data, dict) or path.count(".") > 2:
        return
    values, dot = list(data.values()), "." * bool(path)
    if _are_records(values, fewest) and any(
        not isinstance(v, dict) for each in values for v in each.values()
    ):
        shared = _usual(values)
        if sum(len(shared & each.keys()) for each in values) * 3 >= sum(map(len, values)):
            yield f"{path}{dot}*"
            return
    if len(values) > 12 and all(isinstance(each, list) for each in values):
        if _are_records([item for each in values for item in each], 2):
            yield f"{path}{dot}*[]"
        return
    for key in filter(is_plain_name, data if len(data) <= 40 else ()):
        yield from tables(data[key], f"{path}{dot}{key}")


def is_one_record(each: Sample) -> bool:
    """Whether a data file says something of its own, besides any records that it holds."""
    own = (value for key, value in each.fields.items() if not _ABOUT_THE_FILE.fullmatch(key))
    return any(not isinstance(value, dict | list) for value in own) or bool(
        each.fields and not any(tables(each.data))
    )


def _files_as_records(samples: list[Sample]) -> Iterator[Group]:
    parts, rest = _by_folder([each for each in samples if each.fault or is_one_record(each)])
    for part in (*parts, [each for each in rest if not parent(each.path)]):
        usual = _usual_in(part)
        alike = [each for each in part if usual and len(usual & each.fields.keys()) * 2 >= len(usual)]
        held = {tuple(tables(each.data)) for each in alike}
        # Two files that each hold another list of records are two lists, whatever heads them.
        are_lists = len(held) == len(alike) and () not in held
        fewest = 2 if held == {()} and part in parts else _FEWEST
        if len(alike) >= fewest and not are_lists:
            folder = common_folder([each.path for each in alike])
            yield Group(alike + [each for each in part if each.fault and within(each.path, folder)])


def _names(records: Sequence[_Fields], data: object, path: str | None) -> set[str]:
    """Roughly what the records are called."""
    if path and path.endswith("*"):
        return {str(keys[-1]) for keys, _ in FieldPath.of(path).values(data)}
    key = next((key for key in ("id", "key", "slug", "index", "code", "name") if key in records[0]), "")
    return {str(record[key]) for record in records if key in record}


def _files_of_records(samples: list[Sample]) -> list[Group]:
    """Files are joined if their records have the same fields and other names."""
    found: dict[object, list[tuple[Group, set[str], set[str]]]] = defaultdict(list)
    for each in samples:
        for path in ([None] if each.data else []) if each.is_lines else tables(each.data):
            records: list[Any] = [
                value for _, value in FieldPath.of(path or "[]").values(each.data) if value is not None
            ]
            usual, names = _usual(records), _names(records, each.data, path)
            near = found[parent(each.path).partition("/")[0], each.is_lines, path]
            for group, its_usual, its_names in near:
                is_one_of_many = len(near) > 8 and parent(each.path) == parent(group.samples[0].path)
                is_telling = each.is_lines or (len(usual) > 3 and usual == its_usual) or is_one_of_many
                has_other_names = len(names & its_names) <= max(len(names) // 5, len(names) > 2)
                if is_telling and has_other_names and _are_alike(usual, its_usual):
                    group.samples.append(each)
                    its_names |= names
                    break
            else:
                near.append((Group([each], path), usual, names))
    return [group for near in found.values() for group, *_ in near]


def discovered(samples: list[Sample]) -> list[Group]:
    groups = list(_notes([each for each in samples if each.is_markdown and not is_readme(each.path)]))
    groups += _readmes([each for each in samples if is_readme(each.path)], bool(groups))
    data = [each for each in samples if not each.is_markdown]
    # What is left may look otherwise without the rest, and a second run must find nothing new.
    while True:
        new = list(_files_as_records([each for each in data if not each.is_lines]))
        if not (new := new or _files_of_records(data)):
            return sorted(groups, key=lambda group: (group.is_loose, group.paths[0]))
        taken = {path for group in new for path in group.paths}
        groups, data = groups + new, [each for each in data if each.path not in taken]


def as_one(samples: list[Sample]) -> list[Group]:
    """Files that were named together: one collection, or one for each list of records that they all hold."""
    read = [each for each in samples if each.data is not None]
    if len({(each.is_markdown, each.is_lines) for each in samples}) > 1:
        return discovered(samples)
    if samples[0].is_markdown or samples[0].is_lines:
        return [Group(without_indexes(samples))]
    if not read or (len(read) > 1 and all(map(is_one_record, read))):
        return [Group(samples)]
    paths = dict.fromkeys(path for each in read for path in tables(each.data))
    shared = [path for path in paths if all(not each.data or path in tables(each.data) for each in read)]
    if shared or (all(isinstance(each.data, dict) for each in read) and not paths):
        return [Group(samples, path) for path in shared] or [Group(samples)]
    return discovered(samples)
