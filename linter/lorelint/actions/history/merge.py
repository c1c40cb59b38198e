"""Git's merge driver, which merges a file field by field where it has rules for that kind of file."""

import os
import re
from codecs import BOM_UTF8
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from lorelint import packs
from lorelint.actions.arguments import checked
from lorelint.actions.history.roots import config_of
from lorelint.changes.merging.collections import AddedTwice, CollectionMerge
from lorelint.changes.merging.sides import Sides, changed_one, for_sides
from lorelint.changes.merging.text import TextMerge
from lorelint.changes.merging.values import MergeRules, agrees, common_values
from lorelint.documents.text import Malformed, decode, encode_like
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused
from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.records.config import Config
from lorelint.records.kinds import Kind
from lorelint.records.read import Reader
from lorelint.records.record import Record
from lorelint.settings.find import find_root
from lorelint.sources.disk import Disk
from lorelint.sources.git.merge_file import merge_file

# A conflict as this driver marks it. The base's part is there only with git's `diff3` style.
_MARKED_CONFLICT = re.compile(
    rb"^<+ ours\r?\n(?P<ours>.*?)(?:^\|+ base\r?\n.*?)?^=+\r?\n(?P<theirs>.*?)^>+ theirs\r?\n",
    re.MULTILINE | re.DOTALL,
)
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_UNREADABLE = "one of its versions cannot be read"
_INVALID = "its fields would not be valid together"


class Merged(NamedTuple):
    """Whether a merge is `clean`. If it went line by line, as git's own does, `fallback` says why."""

    clean: bool
    fallback: str | None = None


def _root_for(path: Path) -> Path:
    """Return the root of the project that a path lies in. Its folder need not exist yet."""
    folder = path.parent
    while not os.path.isdir(folder):
        folder = folder.parent
    return find_root(folder)


def _collection_kind(relative_path: str, config: Config) -> Kind | None:
    """Return the kind of a file in the first collection that takes it. Only the path tells."""
    ending = relative_path.rpartition(".")[2].lower()
    for collection, by_ending in config.collections:
        kind = by_ending.get(ending) or by_ending.get("")
        is_matched = any(globs.matches(pattern, relative_path) for pattern in collection.patterns)
        if kind and is_matched and not is_taken_out(collection, relative_path):
            return kind
    return None


def _is_merged_by_pack(root: Path, relative_path: str) -> bool:
    """Return whether a pack has this driver merge a file. It knows more of it than a collection does."""
    state = Project(root).state()
    if not state.packs:
        return False
    for pack in packs.load_all():
        setup = pack.frontend().setup(state)
        if not setup or not setup.merged_by_field:
            continue
        if any(globs.matches(pattern, relative_path) for pattern in setup.merge_drivers):
            return True
    return False


def _merge_rules(path: Path, config: Config) -> MergeRules:
    """Return a pack's rules for merging the file at a path. Raise `Refused` if no pack has any."""
    # Every pack is asked, since the merge itself may bring the first of a pack's files.
    for pack in packs.load_all():
        rules = pack.history_hooks().merge_rules(path, config.settings)
        if rules:
            return rules
    raise Refused("lorelint has no rules for merging this kind of file")


def _with_merged_encoding(text: str, contents: Sides[bytes]) -> bytes:
    """Encode a text with our byte order mark and line ends, unless only their side changed those."""
    has_cr = Sides(*(b"\r" in content for content in contents))
    model = contents.ours
    if has_cr.base == has_cr.ours != has_cr.theirs:
        model = contents.theirs
    model = model.removeprefix(BOM_UTF8)
    if changed_one(*(content.startswith(BOM_UTF8) for content in contents)):
        model = BOM_UTF8 + model
    return encode_like(model, text)


def _faults(record: Record) -> set[object]:
    """Return the rule and the field of each fault, without the indexes in lists, which a merge shifts."""
    faults: set[object] = set()
    for fault in record.faults:
        names = [key for key in fault.place.keys if isinstance(key, str)]
        faults.add((fault.rule, *names))
    for item in record.items:
        faults |= _faults(item)
    return faults


def _require_no_new_faults(merged: Record, ours: Record, theirs: Record) -> None:
    """Refuse a merged file that has a fault which neither side has."""
    if _faults(merged) - _faults(ours) - _faults(theirs):
        raise Refused(_INVALID)


def _possible_bases(base: bytes) -> list[bytes]:
    """Return the base, or both of its readings if it holds conflicts.

    When two branches have merged each other, git merges their two bases first, and passes on any marks.
    """
    if not _MARKED_CONFLICT.search(base):
        return [base]
    return [_MARKED_CONFLICT.sub(side, base) for side in (rb"\g<ours>", rb"\g<theirs>")]


def _require_same_shape(records: list[Record]) -> None:
    """Refuse versions that are unreadable, or that do not have their fields in the same blocks."""
    if any(record.data is None or record.has_unreadable_part for record in records):
        raise Refused(_UNREADABLE)
    shapes = set()
    for record in records:
        shapes.add(tuple(region.keys for region in record.regions))
    if len(shapes) > 1:
        raise Refused("its blocks were rearranged")


def _merged_lines(texts: Sides[str], path: Path, reader: Reader) -> str:
    """Return a collection's merged JSONL file. A line that neither side has written must be as valid."""
    text = CollectionMerge(reader.kind).lines(texts)
    written = {*texts.ours.split("\n"), *texts.theirs.split("\n")}

    def faults_in(lines: set[str]) -> set[object]:
        faults: set[object] = set()
        for line in filter(str.strip, lines):
            faults |= _faults(reader.text(path.as_posix(), path.name, line))
        return faults

    faults = faults_in(set(text.split("\n")) - written)
    if faults and faults - faults_in(written):
        raise Refused(_INVALID)
    return text


def _merged_document(texts: Sides[str], path: Path, reader: Reader) -> str:
    """Return a collection's merged file in any format but JSONL. It must be as valid as the two sides."""
    read = partial(reader.text, path.as_posix(), path.name)
    records = for_sides(texts, read)
    unreadable = [record for record in records if record.text and record.has_unreadable_part]
    headers = for_sides(records, lambda record: record.text[: record.body_start])
    # Front matter need not be read if at most one side has changed it.
    is_body_enough = all(record.body_start for record in unreadable) and changed_one(*headers) is not None
    if unreadable and not (reader.kind.format.has_prose and is_body_enough):
        raise Refused(_UNREADABLE)
    text = CollectionMerge(reader.kind).file(records)
    _require_no_new_faults(read(text), records.ours, records.theirs)
    return text


def _by_collection(contents: Sides[bytes], path: Path, reader: Reader) -> bytes:
    """Return the merged content of a collection's file. Raise `Refused` for all but a clean merge."""
    if any(_LONE_CARRIAGE_RETURN.search(content) for content in contents):
        raise Refused("lorelint cannot keep its line ends")
    try:
        if reader.kind.format.is_lines:
            # Its limit is on each line, and not on the file.
            texts = for_sides(contents, lambda content: decode(content, len(content)))
            text = _merged_lines(texts, path, reader)
        else:
            texts = for_sides(contents, lambda content: decode(content, reader.kind.max_bytes))
            text = _merged_document(texts, path, reader)
    except Malformed:
        raise Refused(_UNREADABLE) from None
    return _with_merged_encoding(text, contents)


def _by_fields(contents: Sides[bytes], path: Path, marker_size: int) -> tuple[bytes, bool]:
    """Return the merged content, and whether it has no conflict. Raise `Refused` to leave it to git."""
    root = _root_for(path)
    config = config_of(Disk(root))
    relative_path = Path(os.path.relpath(path.resolve(), root.resolve())).as_posix()
    kind = _collection_kind(relative_path, config)
    if kind and not _is_merged_by_pack(root, relative_path):
        return _by_collection(contents, path, config.reader(kind)), True
    return _by_pack(contents, path, config, marker_size)


def _by_pack(contents: Sides[bytes], path: Path, config: Config, marker_size: int) -> tuple[bytes, bool]:
    """Return the content that a pack's rules give, and whether it has no conflict."""
    rules = _merge_rules(path, config)
    reader = config.reader(rules.kind)
    read = partial(reader.content, path.as_posix(), path.name)
    bases = [read(content) for content in _possible_bases(contents.base)]
    ours = read(contents.ours)
    theirs = read(contents.theirs)
    is_added_twice = not contents.base
    if is_added_twice:
        _require_same_shape([ours, theirs])
    else:
        _require_same_shape([ours, theirs, *bases])
    # There are two bases if the base held a conflict, and otherwise these are the same one.
    if bases[0].prose != bases[-1].prose and ours.prose != theirs.prose:
        raise Refused("the two branches settled an earlier conflict in its text differently")
    wanted = reduce(common_values, [rules.merged_values(Sides(base, ours, theirs)) for base in bases])
    text_merge = TextMerge(rules, marker_size)
    text = text_merge.file(Sides(bases[0], ours, theirs), wanted)
    if text_merge.has_conflict(text):
        if is_added_twice:
            # They may be two records with one name, whose fields must not be blended.
            raise Refused("both sides added it, and they differ")
        return _with_merged_encoding(text, contents), False
    merged = reader.text(ours.path, ours.name, text)
    _require_no_new_faults(merged, ours, theirs)
    if not agrees(wanted, rules.keyed(merged.data)):
        raise Refused(_INVALID)
    return _with_merged_encoding(text, contents), True


def _replace_at_once(path: StrPath, content: bytes) -> None:
    """Write a file whole or not at all, so that git's own merge can still take over after a failure."""
    temporary = Path(f"{os.fspath(path)}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@checked
def merge(base: StrPath, ours: StrPath, theirs: StrPath, path: StrPath, *, marker_size: int = 7) -> Merged:
    """Merge three versions of the file at `path` into the file `ours`, with any conflicts marked."""
    if marker_size < 1:
        raise LoreError("A conflict's marks must be at least 1 character long.", field="marker_size")
    contents = Sides(Path(base).read_bytes(), Path(ours).read_bytes(), Path(theirs).read_bytes())
    fallback = None
    is_added_twice = False
    try:
        content, is_clean = _by_fields(contents, Path(path).absolute(), marker_size)
    except Refused as refusal:
        fallback = str(refusal)
        is_added_twice = isinstance(refusal, AddedTwice)
    except Exception as error:  # Whatever went wrong, git's own merge is still to be had.
        fallback = f"its fields could not be merged ({error})"
    if fallback is not None:
        content, is_clean = merge_file(*contents, marker_size)
    if is_added_twice and is_clean:
        # Git has kept both, since they stand apart. With no base, it marks wherever the sides differ.
        content, is_clean = merge_file(b"", contents.ours, contents.theirs, marker_size)
    _replace_at_once(ours, content)
    return Merged(is_clean, fallback)
