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
from lorelint.changes.merging.text import TextMerge
from lorelint.changes.merging.values import MergeRules, Sides, agrees, changed_one, common_values
from lorelint.documents.text import encode_like
from lorelint.engine.project import StrPath
from lorelint.model import LoreError, Refused
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.settings.find import find_root
from lorelint.sources.disk import Disk
from lorelint.sources.git.merge_file import merge_file

# A conflict as this driver marks it. The base's part is there only with git's `diff3` style.
_MARKED_CONFLICT = re.compile(
    rb"^<+ ours\r?\n(?P<ours>.*?)(?:^\|+ base\r?\n.*?)?^=+\r?\n(?P<theirs>.*?)^>+ theirs\r?\n",
    re.MULTILINE | re.DOTALL,
)


class Merged(NamedTuple):
    """Whether a merge is `clean`. If it went line by line, as git's own does, `fallback` says why."""

    clean: bool
    fallback: str | None = None


def _config_for(path: Path) -> Config:
    """Return the configuration of the project that a path lies in. Its folder need not exist yet."""
    folder = path.parent
    while not os.path.isdir(folder):
        folder = folder.parent
    return config_of(Disk(find_root(folder)))


def _merge_rules(path: Path, config: Config) -> MergeRules:
    """Return a pack's rules for merging the file at a path. Raise `Refused` if no pack has any."""
    # Every pack is asked, since the merge itself may bring the first of a pack's files.
    for pack in packs.load_all():
        rules = pack.history_hooks().merge_rules(path, config.settings)
        if rules:
            return rules
    raise Refused("lorelint has no rules for merging this kind of file")


def _by_lines(base: str, ours: str, theirs: str, marker_size: int) -> str:
    """Merge three texts line by line with git, which marks any conflicts."""
    merged, _ = merge_file(base.encode(), ours.encode(), theirs.encode(), marker_size)
    return merged.decode()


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
    return faults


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
        raise Refused("one of its versions cannot be read")
    shapes = set()
    for record in records:
        shapes.add(tuple(region.keys for region in record.regions))
    if len(shapes) > 1:
        raise Refused("its blocks were rearranged")


def _by_fields(contents: Sides[bytes], path: Path, marker_size: int) -> tuple[bytes, bool]:
    """Return the merged content, and whether it has no conflict. Raise `Refused` to leave it to git."""
    config = _config_for(path)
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
    text_merge = TextMerge(rules, partial(_by_lines, marker_size=marker_size), marker_size)
    text = text_merge.file(Sides(bases[0], ours, theirs), wanted)
    if text_merge.has_conflict(text):
        if is_added_twice:
            # They may be two records with one name, whose fields must not be blended.
            raise Refused("both sides added it, and they differ")
        return _with_merged_encoding(text, contents), False
    merged = reader.text(ours.path, ours.name, text)
    new_faults = _faults(merged) - _faults(ours) - _faults(theirs)
    if new_faults or not agrees(wanted, rules.keyed(merged.data)):
        raise Refused("its fields would not be valid together")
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
    try:
        content, is_clean = _by_fields(contents, Path(path).absolute(), marker_size)
    except Refused as refusal:
        fallback = str(refusal)
    except Exception as error:  # Whatever went wrong, git's own merge is still to be had.
        fallback = f"its fields could not be merged ({error})"
    if fallback is not None:
        content, is_clean = merge_file(*contents, marker_size)
    _replace_at_once(ours, content)
    return Merged(is_clean, fallback)
