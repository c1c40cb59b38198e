"""What a change does to ledgers, anchors and collections.

The comparison says what history has lost. The rest is told here: what is new, and what was free to change.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator

from lorelint.changes.change import Change
from lorelint.changes.differences import canonical, is_same_markdown
from lorelint.changes.items import held, items_in
from lorelint.changes.lines import LineReader, raw_lines
from lorelint.changes.losses import Changed, EntryLost, FieldChanged, ItemLost, Loss, Lost, TextChanged
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.story import TEXT, FieldEdit, Highlight, RecordEdit
from lorelint.changes.story.fields import field_edits, is_broken, text
from lorelint.changes.story.losses import entry_id, rewritings, summary_of
from lorelint.changes.versions import body, raw_bytes
from lorelint.documents import formats
from lorelint.model import dotted
from lorelint.packs.agents.content import LEDGER_SUFFIX
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, base_name, parent

Told = Iterator[Highlight | RecordEdit]


def _group_name(each: File | Record) -> str:
    if declared := each.kind.collection:
        return declared.name or declared.patterns[0]
    return each.name.removesuffix(LEDGER_SUFFIX) if each.kind.name == "ledger" else f"{each.kind.name}s"


def _entries(state: State, file: File, twin: tuple[State, File] | None = None) -> Iterator[Record]:
    """The records of a file of many, less the lines that it shares with its `twin` in the other state."""
    if not file.kind.format.is_lines:
        yield from items_in(state, file)
        return
    shared, reader = Counter(line for _, line in (raw_lines(*twin) if twin else ())), LineReader(state, file)
    for number, line in raw_lines(state, file):
        shared[line] -= 1
        if shared[line] < 0:
            entry = reader.entry((number, line))
            yield from entry.items if file.kind.records and not is_broken(entry) else [entry]


def _added(record: Record) -> RecordEdit:
    name = entry_id(record) if record.kind.holds_many else record.id
    if record.kind.name == "persona":
        name = base_name(parent(record.path))
    return RecordEdit(
        _group_name(record), record.kind.name, "added", record.path, name, [], summary_of(record)
    )


def _edited(old: Record, new: Record, losses: list[Loss]) -> Iterator[RecordEdit]:
    """All that differs, but for the `losses`, which are told as such."""
    fields = [] if is_broken(old) or is_broken(new) else list(field_edits(old.data or {}, new.data or {}))
    has_text = new.kind.format.has_prose or new.kind.format is formats.TEXT
    if has_text and not is_same_markdown(body(old), body(new)):
        fields.append(FieldEdit(TEXT, text(body(old)), text(body(new))))
    told = set(map(_field_of, losses))
    fields = [edit for edit in fields if edit.field not in told]
    if fields or not (losses or new.kind.holds_many or is_broken(new)):
        yield _added(new)._replace(how="changed", fields=fields)


def _field_of(loss: Loss) -> str:
    if isinstance(loss, FieldChanged):
        return dotted(loss.difference.keys)
    return dotted(loss.keys) if isinstance(loss, ItemLost) else TEXT


class _Entries:
    """The records of the touched files that hold many. One with an id is the same in whichever file."""

    def __init__(self, change: Change) -> None:
        self._change, self._then, self._now = change, change.base, change.head_as_base
        self._olds, self._news = list[Record](), list[Record]()
        self._losses: dict[Hashable, list[Loss]] = {}
        """By the place of the record that stands there after the change."""

    def take(self, old: File | None, new: File | None, losses: list[Loss] | None = None) -> Told:
        then, now = old and (self._then, old), new and (self._now, new)
        self._olds += _entries(*then, now) if then else ()
        news = list(_entries(*now, then)) if now else []
        self._news += (record for record in news if not is_broken(record))
        for loss in losses or ():
            if not isinstance(loss, TextChanged) and loss.new:
                self._losses.setdefault((loss.new.path, loss.new.position), []).append(loss)
        if new and any(map(is_broken, news if new.kind.format.is_lines and news else self._first(new))):
            yield Highlight("broken", new.path, _group_name(new), "file")

    def _first(self, file: File) -> list[Record]:
        """What stands for a whole file, if it cannot be read at all."""
        first = next(self._now.records(file), None) if file.kind.format.is_lines else self._now.read(file)
        return [first] if first else []

    def _policy(self, kind: Kind) -> Policy:
        return policy_of(kind, self._change, Unit(self._then, ""), Unit(self._now, ""))

    def _identity(self, record: Record, is_local: bool) -> Hashable:
        path = self._change.path_now(record.path)
        if name := entry_id(record):
            return record.kind.key, name, is_local and path
        content = (
            self._policy(record.kind).immutable_fields(record) if record.data else held(record) or record.text
        )
        return record.kind.key, path, canonical(content)

    def tell(self) -> Told:
        heirs: dict[Record, Record] = {}
        for is_local in (True, False):
            left, pools = set(self._olds).difference(heirs.values()), dict[Hashable, deque[Record]]()
            for old in filter(left.__contains__, self._olds):
                pools.setdefault(self._identity(old, is_local), deque()).append(old)
            for new in self._news if pools else ():
                if new not in heirs and (same := pools.get(self._identity(new, is_local))):
                    heirs[new] = same.popleft()
        for new in self._news:
            losses = self._losses.get((new.path, new.position), [])
            if new in heirs and not any(isinstance(loss, EntryLost) for loss in losses):
                yield from _edited(heirs[new], new, losses)
            elif not losses:
                yield _added(new)
        kept = set(heirs.values())
        for old in (old for old in self._olds if old not in kept):
            is_draft = self._policy(old.kind).is_draft(old)
            if is_draft or not old.kind.append_only:
                about = Highlight(
                    "deleted", old.path, _group_name(old), "entry", entry_id(old), summary_of(old)
                )
                yield about._replace(detail="draft" if is_draft else None)


def _changed(change: Change, file: Changed, entries: _Entries) -> Told:
    old, new, _, both, losses = file
    losses = losses if old.kind.append_only else []
    about = Highlight("rewritten", new.path, _group_name(new), "file")
    yield from rewritings(losses, about)
    if old.path != new.path:
        yield about._replace(kind="renamed", before=old.path, after=new.path)
    if both and is_broken(both.new):
        yield about._replace(kind="broken")
    if not new.kind.holds_many:
        if both and (is_broken(both.old) or not is_broken(both.new)):
            yield from _edited(both.old, both.new, losses)
    elif new.kind.name != "amendment" and not (both and is_broken(both.new)):
        is_there = change.head.entry(new.path) is Entry.FILE
        yield from entries.take(old, new if is_there else None, losses)


def tell_records(change: Change, lost: list[Lost], changed: list[Changed], added: list[File]) -> Told:
    then, now, entries = change.base, change.head_as_base, _Entries(change)
    twins = {raw: file for file in (added if lost else ()) if (raw := raw_bytes(now, file))}
    moved = set()
    for old, _, is_draft in lost:
        about = Highlight("deleted", old.path, _group_name(old), "file")
        if twin := twins.pop(raw_bytes(then, old) or b"", None):
            moved.add(twin)
            yield about._replace(kind="renamed", path=twin.path, before=old.path, after=twin.path)
        elif not old.kind.holds_many:
            yield about._replace(before=summary_of(then.read(old)), detail="draft" if is_draft else None)
        elif is_draft:  # Its records were drafts, or stand in other files.
            yield from entries.take(old, None)
        else:
            yield about._replace(before=sum(1 for _ in _entries(then, old)))
    for file in changed:
        yield from _changed(change, file, entries)
    for new in added:
        if new in moved or new.kind.name == "amendment":
            continue
        if new.kind.holds_many:
            yield from entries.take(None, new)
        else:
            yield _added(record := now.read(new))
            if is_broken(record):
                yield Highlight("broken", new.path, _group_name(new), "file")
    yield from entries.tell()
