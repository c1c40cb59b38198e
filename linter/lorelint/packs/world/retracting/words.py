"""Tells whether git could give back all that a writer has put in a file."""

from collections.abc import Generator, Iterator
from contextlib import closing

from lorelint.actions.history.gate import open_change
from lorelint.documents.edits import comments
from lorelint.documents.prose import meaning
from lorelint.engine.project import Project
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.records.state import State
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import log
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import find_repository, repository
from lorelint.sources.git.revisions import current_heads
from lorelint.sources.snapshot import Entry, base_name


def texts_in(value: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield each text in a value, however deep, after its key path."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from texts_in(inner, (*keys, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from texts_in(inner, (*keys, index))


def written_words(memory: Record, state: State) -> list[str]:
    """Return a memory's body, comments and texts. Dates and references, which commands change, are none."""
    if memory.prose is None or memory.data is None or any(fault.hides for fault in memory.faults):
        return [memory.text]
    words = [memory.text[memory.body_start :]]
    for region in memory.regions:
        words += [comment for _, comment in comments(memory.text[region.start : region.end])]
    reference_keys = {reference.keys for reference in references(memory)}
    for keys, text in texts_in(memory.data):
        if keys not in reference_keys and not state.is_date(text):
            words.append(text)
    return words


def _holds(version: Record, words: str) -> bool:
    """Return whether a version of a file has some words, as they are written or as a field's value."""
    wanted = meaning(words)
    if wanted in meaning(version.text):
        return True
    return any(wanted in meaning(text) for _, text in texts_in(version.data))


def _version_in(state: State, path: str, record: Record) -> Record | None:
    """Return the file at a path in another state, read as the same kind as a record."""
    if state.entry(path) is not Entry.FILE:
        return None
    return state.read(File(path, base_name(path), record.kind, Entry.FILE))


def _earlier_versions(project: Project, record: Record) -> Generator[Record, None, None]:
    """Yield a file as each commit of any branch left it."""
    git = repository(project.root)
    commits = log(git, "--full-history", "HEAD", "--branches", paths=[git.prefix + record.path])
    with Objects(git) as objects, closing(commits):
        for commit in commits:
            files = Checkout.of(objects, commit.id).at(git.prefix).on_demand()
            version = _version_in(State(files, project.config), record.path, record)
            if version:
                yield version


def _were_once_committed(project: Project, record: Record, words: list[str]) -> bool:
    """Return whether each of some words is in one or another committed version of a file."""
    with closing(_earlier_versions(project, record)) as versions:
        for version in versions:
            words = [text for text in words if not _holds(version, text)]
            if not words:
                return True
    return False


def with_uncommitted_words(project: Project, words_by_record: dict[Record, list[str]]) -> list[str]:
    """Return the paths of the records for which some of the given words are in no commit."""
    git = find_repository(project.root)
    if git is None or not current_heads(git):
        return [record.path for record, words in words_by_record.items() if words]
    paths = []
    with open_change(project, base="HEAD") as since_last_commit:
        change = since_last_commit.with_inferred_renames()
        for record, words in words_by_record.items():
            last = _version_in(change.base, change.path_in_base(record.path) or record.path, record)
            if last:
                words = [text for text in words if not _holds(last, text)]
            if words and not _were_once_committed(project, record, words):
                paths.append(record.path)
    return paths
