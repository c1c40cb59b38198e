"""Git's merge driver for souls, towns and memories."""

import os
import re
from codecs import BOM_UTF8
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.history.roots import config_of
from lorelint.changes.merging.text import TextMerge, changed_one
from lorelint.documents.text import encode_like
from lorelint.engine.project import StrPath
from lorelint.model import LoreError, Refused
from lorelint.packs.world.kinds import MEMORY, SOUL, TOWN, TOWN_MEMORY
from lorelint.packs.world.merging.values import agrees, common_values, keyed, merged_values
from lorelint.records import kinds
from lorelint.records.record import Record
from lorelint.settings.find import find_root
from lorelint.sources.disk import Disk
from lorelint.sources.git.merge_file import merge_file

_MARKED_CONFLICT = re.compile(
    rb"^<+ ours\r?\n(?P<ours>.*?)(?:^\|+ base\r?\n.*?)?^=+\r?\n(?P<theirs>.*?)^>+ theirs\r?\n",
    re.MULTILINE | re.DOTALL,
)


class Merged(NamedTuple):
    """Whether a merge is `clean`. If it went line by line, as git's own does, `fallback` says why."""

    clean: bool
    fallback: str | None = None


def _kind(path: Path) -> kinds.Kind:
    """Told by the path alone, since the work tree need not have the file or its folder yet."""
    if path.parent.name == "memories":
        return TOWN_MEMORY if path.parent.parent.name == "environment" else MEMORY
    if kind := {"soul.md": SOUL, "town.md": TOWN}.get(path.name):
        return kind
    raise Refused("it is not a soul, a town or a memory")


def _by_lines(base: str, ours: str, theirs: str, marker_size: int) -> str:
    merged, _ = merge_file(base.encode(), ours.encode(), theirs.encode(), marker_size)
    return merged.decode()


def _encoded(text: str, versions: list[bytes]) -> bytes:
    """With our BOM and line ends, unless only the other side has changed them."""
    has_bom = changed_one(*(raw.startswith(BOM_UTF8) for raw in versions))
    base, ours, theirs = (b"\r" in raw for raw in versions)
    model = versions[2 if base == ours != theirs else 1].removeprefix(BOM_UTF8)
    return encode_like(BOM_UTF8 * bool(has_bom) + model, text)


def _faults(*records: Record) -> set[object]:
    """Without the numbers of list items, which a merge shifts."""
    faults = (fault for record in records for fault in record.faults)
    return {(fault.rule, *(key for key in fault.place.keys if isinstance(key, str))) for fault in faults}


def _possible_bases(base: bytes) -> list[bytes]:
    """Return the base, or both of its readings if it holds conflicts.

    When two branches have merged each other, git merges their two bases first, and passes on any marks.
    """
    if not _MARKED_CONFLICT.search(base):
        return [base]
    return [_MARKED_CONFLICT.sub(side, base) for side in (rb"\g<ours>", rb"\g<theirs>")]


def _by_fields(versions: list[bytes], path: Path, marker_size: int) -> tuple[bytes, bool]:
    config = config_of(Disk(find_root(next(filter(os.path.isdir, path.parents)))))
    reader = config.reader(_kind(path))
    read = partial(reader.content, path.as_posix(), path.name)
    bases = [read(raw) for raw in _possible_bases(versions[0])]
    ours = read(versions[1])
    theirs = read(versions[2])
    written = [ours, theirs]
    if versions[0]:
        written += bases
    if any(record.data is None or record.is_damaged for record in written):
        raise Refused("one of its versions cannot be read")
    if len({tuple(region.keys for region in record.regions) for record in written}) > 1:
        raise Refused("its blocks were rearranged")
    if bases[0].prose != bases[-1].prose and ours.prose != theirs.prose:
        raise Refused("the two branches settled an earlier conflict in its text differently")
    wanted = reduce(common_values, [merged_values(base, ours, theirs, config.settings) for base in bases])
    text_merge = TextMerge(partial(_by_lines, marker_size=marker_size), marker_size)
    text = text_merge.file([bases[0], ours, theirs], wanted)
    if text_merge.has_conflict(text):
        if not versions[0]:
            # They may be two memories with one name, whose fields must not be blended.
            raise Refused("both sides added it, and they differ")
        return _encoded(text, versions), False
    merged = reader.text(ours.path, ours.name, text)
    if not (agrees(wanted, keyed(merged.data)) and _faults(merged) <= _faults(ours, theirs)):
        raise Refused("its fields would not be valid together")
    return _encoded(text, versions), True


@checked
def merge(base: StrPath, ours: StrPath, theirs: StrPath, path: StrPath, *, marker_size: int = 7) -> Merged:
    """Merges three versions of the file at `path` into the file `ours`, with any conflicts marked."""
    if marker_size < 1:
        raise LoreError("A conflict's marks must be at least 1 character long.", field="marker_size")
    versions = [Path(file).read_bytes() for file in (base, ours, theirs)]
    fallback = None
    try:
        content, is_clean = _by_fields(versions, Path(path).absolute(), marker_size)
    except Exception as error:  # Whatever went wrong, git's own merge is still to be had.
        fallback = str(error) if isinstance(error, Refused) else f"its fields could not be merged ({error})"
        content, is_clean = merge_file(versions[0], versions[1], versions[2], marker_size)
    # All at once: the driver's command takes an untouched file as the sign to let git merge it.
    draft = Path(f"{os.fspath(ours)}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(ours)
    finally:
        draft.unlink(missing_ok=True)
    return Merged(is_clean, fallback)
