"""The key store: the anchors that are sound, and the lexicon that decodes them."""

from collections.abc import Callable, Iterator

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, breakage, ignore
from lorelint.calendar import Calendar
from lorelint.documents.prose import visible
from lorelint.documents.text import MAX_BYTES
from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import STATE
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import write
from lorelint.model import LoreError, Refused
from lorelint.packs.agents.anchors.grammar import Parsed, decode, parse
from lorelint.packs.agents.anchors.tokens import Lexicon
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.kinds import LEXICON
from lorelint.records.config import Config
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry
from lorelint.wording import quoted

_MOST_TOLD = 3


def key_of(anchor: Record) -> str:
    return anchor.name[:-3]


def lexicon_of(state: State, on_skip: OnSkip) -> Lexicon:
    """Whatever is sound in the lexicon, so that one bad line costs only the anchors that need it."""
    path = f"{AgentFiles.of(state).anchor_folder}/lexicon.yaml"
    if (entry := state.entry(path)) is None:
        return Lexicon()
    record = state.read(File(path, "lexicon.yaml", LEXICON, entry))
    if reason := breakage(record):
        on_skip(Skipped(path, None, f"some symbols could not be read: {reason}"))
    return Lexicon.of(record.fields)


def live_anchors(state: State, on_skip: OnSkip) -> Iterator[Record]:
    """The anchors whose fields are sound, and which are not archived."""
    if (entry := state.entry(AgentFiles.of(state).anchor_folder)) not in (None, Entry.FOLDER):
        on_skip(
            Skipped(
                AgentFiles.of(state).anchor_folder,
                None,
                f"skipped: it is {entry and entry.value}, not a folder",
            )
        )
    for file in AgentFiles.of(state).anchors:
        anchor = state.read(file)
        if reason := breakage(anchor):
            on_skip(Skipped(file.path, None, f"skipped: {reason}"))
        elif not anchor.fields.get("archived"):
            yield anchor


def require_date(config: Config, date: str) -> Calendar:
    """The world's calendar, once a date from an argument is known to be in it."""
    calendar = config.settings.calendar
    if objection := calendar.objection(date):
        raise LoreError(f"{quoted(date)} is no date: {objection}.", field="date")
    return calendar


def write_anchors(
    project: Project, plan: Callable[[Workspace], object], on_skip: OnSkip, purpose: str | None = None
) -> None:
    """Carries out a plan, and tells `on_skip` what became of an interrupted command's work."""
    for event in write(project, plan, purpose=purpose).events:
        if event.kind == "recovered":
            on_skip(Skipped(STATE, None, event.detail))


def stamp(workspace: Workspace, anchor: Record, name: str, value: object, on_skip: OnSkip) -> bool:
    """Sets one field, and says whether it could. An anchor that cannot be edited holds up no other."""
    try:
        if anchor.fields.get(name) != value:
            workspace.set(anchor, {(name,): value})
    except Refused as error:
        on_skip(Skipped(anchor.path, None, f"skipped: {error}"))
        return False
    return True


def decodable(dense: str, lexicon: Lexicon) -> Parsed:
    """A dense string from an argument, read as `check` would read it in a file."""
    if len(dense) > MAX_BYTES:
        raise Refused("The dense string is longer than the limit of 1 MiB.")
    parsed = parse(visible(dense), lexicon)
    if parsed.faults:
        told = " Also, ".join(f"{fault.message}. {fault.hint}" for fault in parsed.faults[:_MOST_TOLD])
        raise Refused(f"The dense string cannot be decoded: {told}")
    return parsed


@checked
def anchor_decode(root: StrPath, dense: str, *, on_skip: OnSkip = ignore) -> str:
    """A dense string in words, by the project's lexicon. Raises `Refused` if it cannot be decoded."""
    return decode(decodable(dense, lexicon_of(Project(root).state(), on_skip)))
