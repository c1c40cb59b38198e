"""What a change does to ledgers, anchors and collections."""

from collections import Counter
from collections.abc import Iterator

from lorelint.changes.change import Change
from lorelint.changes.differences import canonical, is_same_markdown
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import Changed, EntryLost, Lost
from lorelint.changes.story import FieldEdit, Highlight, RecordEdit
from lorelint.changes.story.fields import field_edits, is_broken, text
from lorelint.changes.story.losses import gist, rewritings
from lorelint.changes.versions import body, raw_bytes
from lorelint.records.record import File, Record
from lorelint.records.world import LEDGER_SUFFIX, World

Told = Iterator[Highlight | RecordEdit]


def _group(file: File) -> str:
    if declared := file.kind.collection:
        return declared.name or declared.patterns[0]
    return file.name.removesuffix(LEDGER_SUFFIX) if file.kind.name == "ledger" else f"{file.kind.name}s"


def _holds_many(file: File) -> bool:
    return file.kind.format.is_lines or file.kind.records is not None


def _records(world: World, file: File, other: World | None = None) -> Iterator[Record]:
    """A file's records, less the lines that it has in an `other` state too."""
    if not file.kind.format.is_lines:
        whole = world.read(file)
        yield from whole.items if file.kind.records else [whole]
        return
    shared = Counter(line for _, line in raw_lines(other, file)) if other else Counter()
    for number, line in raw_lines(world, file):
        shared[line] -= 1
        if shared[line] < 0:
            yield world.config.reader(file.kind).line(file.path, file.name, number, line)


def _name(record: Record) -> str | None:
    return None if record.kind.format.is_lines and not record.kind.id else record.id


def _new(file: File, record: Record) -> RecordEdit:
    return RecordEdit(_group(file), file.kind.name, "added", file.path, _name(record), [], gist(record))


def _edited(file: File, old: Record, new: Record) -> Iterator[RecordEdit]:
    fields = [] if is_broken(old) or is_broken(new) else list(field_edits(old.data or {}, new.data or {}))
    if file.kind.format.has_prose and not is_same_markdown(body(old), body(new)):
        fields.append(FieldEdit("(text)", text(body(old)), text(body(new))))
    if fields or not _holds_many(file):
        yield _new(file, new)._replace(how="changed", fields=fields)


def _identity(record: Record) -> object:
    return _name(record) or (canonical(record.text if record.data is None else record.data),)


def _changed(change: Change, file: Changed, about: Highlight) -> Told:
    is_guarded, new = file.old.kind.append_only, file.new
    if is_guarded:
        yield from rewritings(file, about)
    if file.versions and is_broken(file.versions.new):
        yield about._replace(kind="broken")
    elif not _holds_many(new):
        if file.versions and not (is_guarded and file.losses):
            yield from _edited(new, file.versions.old, file.versions.new)
    elif new.kind.name != "amendment":
        yield from _many(change, file, about)


def _many(change: Change, file: Changed, about: Highlight) -> Told:
    then, now, is_guarded = change.base, change.head_as_base, file.old.kind.append_only
    olds: dict[object, list[Record]] = {}
    for record in _records(then, file.old, now):
        olds.setdefault(_identity(record), []).append(record)
    losses = file.losses if is_guarded else []
    told = {loss.new.position for loss in losses if isinstance(loss, EntryLost) and loss.new}
    for record in _records(now, file.new, then):
        old = same.pop() if (same := olds.get(_identity(record))) else None
        if is_broken(record):
            yield about._replace(kind="broken")
        elif record.position not in told:
            yield from _edited(file.new, old, record) if old else [_new(file.new, record)]
    for old in () if is_guarded else (record for same in olds.values() for record in same):
        yield about._replace(kind="deleted", what="entry", field=_name(old), before=gist(old))


def tell_records(change: Change, lost: list[Lost], changed: list[Changed], added: list[File]) -> Told:
    then, now = change.base, change.head_as_base
    twins = {raw: file for file in (added if lost else ()) if (raw := raw_bytes(now, file))}
    moved = set()
    for old, _, _ in lost:
        about = Highlight("deleted", old.path, _group(old), "file")
        if twin := twins.pop(raw_bytes(then, old) or b"", None):
            moved.add(twin)
            yield about._replace(kind="renamed", path=twin.path, before=old.path, after=twin.path)
        elif _holds_many(old):
            yield about._replace(before=sum(1 for _ in _records(then, old)))
        else:
            yield about._replace(before=gist(then.read(old)))
    for file in changed:
        yield from _changed(change, file, Highlight("rewritten", file.new.path, _group(file.new), "file"))
    for new in added:
        if new not in moved and new.kind.name != "amendment":
            records = list(_records(now, new))
            if any(map(is_broken, records or now.records(new))):
                yield Highlight("broken", new.path, _group(new), "file")
            yield from (_new(new, record) for record in records)
