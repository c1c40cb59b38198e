"""What the anchor commands share: reading the anchors and their lexicon, and writing to them."""

from collections.abc import Callable, Iterator

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_to_distrust
from lorelint.documents.prose import visible
from lorelint.documents.text import MAX_BYTES
from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import STATE
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import write
from lorelint.model import LoreError, Refused
from lorelint.packs.agents.anchors.grammar import ParsedDense, decode, parse
from lorelint.packs.agents.anchors.tokens import Lexicon
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.kinds import LEXICON
from lorelint.records.config import Config
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry
from lorelint.wording import quoted

_MAX_FAULTS_SHOWN = 3


def anchor_key(anchor: Record) -> str:
    """Return an anchor's key, which is its file name without `.md` in any letter case."""
    return anchor.name[: -len(".md")]


def read_lexicon(state: State, on_skip: OnSkip) -> Lexicon:
    """Return the valid part of the lexicon, so that one bad line costs only the anchors that need it."""
    path = f"{AgentFiles.of(state).anchor_folder}/lexicon.yaml"
    entry = state.entry(path)
    if entry is None:
        return Lexicon()
    record = state.read(File(path, "lexicon.yaml", LEXICON, entry))
    reason = reason_to_distrust(record)
    if reason:
        on_skip(Skipped(path, None, f"some symbols could not be read: {reason}"))
    return Lexicon.of(record.fields)


def live_anchors(state: State, on_skip: OnSkip) -> Iterator[Record]:
    """Yield the anchors that are valid and not archived."""
    files = AgentFiles.of(state)
    entry = state.entry(files.anchor_folder)
    if entry is not None and entry is not Entry.FOLDER:
        on_skip(Skipped(files.anchor_folder, None, f"skipped: it is {entry.value}, not a folder"))
    for file in files.anchors:
        anchor = state.read(file)
        reason = reason_to_distrust(anchor)
        if reason:
            on_skip(Skipped(file.path, None, f"skipped: {reason}"))
        elif not anchor.fields.get("archived"):
            yield anchor


def require_date(config: Config, date: str) -> None:
    """Raise `LoreError` unless a date is in the project's calendar."""
    objection = config.settings.calendar.objection(date)
    if objection:
        raise LoreError(f"{quoted(date)} is no date: {objection}.", field="date")


def write_anchors(
    project: Project, plan: Callable[[Workspace], object], on_skip: OnSkip, purpose: str | None = None
) -> None:
    """Carry out a plan, and tell `on_skip` what became of an interrupted command's work."""
    for event in write(project, plan, purpose=purpose).events:
        if event.kind == "recovered":
            on_skip(Skipped(STATE, None, event.detail))


def try_to_set(workspace: Workspace, anchor: Record, field: str, value: object, on_skip: OnSkip) -> bool:
    """Set one field, and return whether that worked. An anchor that cannot be edited holds up no other."""
    try:
        if anchor.fields.get(field) != value:
            workspace.set(anchor, {(field,): value})
    except Refused as error:
        on_skip(Skipped(anchor.path, None, f"skipped: {error}"))
        return False
    return True


def parse_or_refuse(dense: str, lexicon: Lexicon) -> ParsedDense:
    """Parse a dense string as `check` would in a file, and raise `Refused` if it has a fault."""
    if len(dense) > MAX_BYTES:
        raise Refused("The dense string is longer than the limit of 1 MiB.")
    parsed = parse(visible(dense), lexicon)
    if parsed.faults:
        reasons = [f"{fault.message}. {fault.hint}" for fault in parsed.faults[:_MAX_FAULTS_SHOWN]]
        raise Refused("The dense string cannot be decoded: " + " Also, ".join(reasons))
    return parsed


@checked
def anchor_decode(root: StrPath, dense: str, *, on_skip: OnSkip = ignore) -> str:
    """Return a dense string in words, by the project's lexicon. Raises `Refused` if it cannot be decoded."""
    lexicon = read_lexicon(Project(root).state(), on_skip)
    return decode(parse_or_refuse(dense, lexicon))
