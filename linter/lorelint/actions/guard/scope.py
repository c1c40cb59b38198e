"""Decides which settings the guard goes by, and which files they guard."""

from collections.abc import Iterable, Set

from lorelint.changes.guarded import files_of_collections, is_guarded
from lorelint.changes.outline import PartialSnapshot
from lorelint.engine.project import rule_names
from lorelint.model import Finding, LoreError, Severity
from lorelint.records.config import Config
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.sources.disk import Disk
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError
from lorelint.sources.snapshot import Snapshot, entry_at

SETTINGS_FILES = frozenset((OWN_FILE, SHARED_FILE))
USUAL_MAX_LOSS = 0.33
"""How much may go at once from a file on disk whose collection has no `max_loss`."""


def read_config(files: Snapshot) -> Config:
    """Return the configuration that some files hold. Raise `LoreError` if it is invalid."""
    config = Config.of(files, rule_names())
    config.excludes("")  # The patterns of `exclude` are compiled at their first use, which may fail.
    return config


def valid_config(files: Snapshot) -> Config | None:
    """Return the configuration that some files hold, or None if it is invalid."""
    try:
        return read_config(files)
    # A `GitError` is a `LoreError` too, but does not mean that the settings are invalid.
    except GitError:
        raise
    except LoreError:
        return None


def guarding_config(objects: Objects, disk: Snapshot) -> Config:
    """Return the configuration on disk, or the committed one if that on disk is invalid or looser."""
    git = objects.repository
    head = git.ask("rev-parse", "-q", "--verify", "HEAD^{commit}")
    committed_files = Checkout.of(objects, head and head.strip()).at(git.prefix)
    committed = valid_config(committed_files)
    on_disk = valid_config(disk)
    if on_disk is None:
        return committed or Config(disk, Settings())
    if committed is None or committed.fingerprint == on_disk.fingerprint:
        return on_disk
    if not loosenings(disk, committed, disk, on_disk):
        return on_disk
    # Looser settings hold all the same once an amendment records the reason.
    from lorelint.changes.amendments import added_amendments

    state = State(disk, committed)
    amendments = added_amendments(State(committed_files, committed), state, state.amendment_logs)
    if any(amendment.path in SETTINGS_FILES for amendment in amendments):
        return on_disk
    return committed


def noted_config(objects: Objects, noted: Snapshot) -> Config:
    """Return the configuration that guarded the files of a note. A command may have deleted it with them."""
    git = objects.repository
    disk = Disk(git.top / git.prefix)
    # No note holds settings that git ignores.
    if entry_at(disk, OWN_FILE) and not entry_at(noted, OWN_FILE):
        return guarding_config(objects, disk)
    return guarding_config(objects, noted)


def loosenings(old_files: Snapshot, old: Config, new_files: Snapshot, new: Config) -> list[Finding]:
    """Return the errors of `gate-loosened` between two configurations, as if `old_files` were published."""
    from lorelint.changes.change import Change
    from lorelint.engine.checking.lint import findings
    from lorelint.engine.gating.judging import breaches
    from lorelint.rules.history.settings import gate_loosened
    from lorelint.rules.ruleset import rules_of

    change = Change(State(old_files, old), State(new_files, new), SETTINGS_FILES)
    rules = rules_of(change.base, change.packs_in_use)
    return errors_among(findings(breaches(change, [gate_loosened]), rules))


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def guarded_files(config: Config, files: Snapshot, paths: Set[str]) -> list[File]:
    """Return the guarded files at some paths, without listing any others."""
    state = State(PartialSnapshot(files, paths), config)
    candidates = list(files_of_collections(state))
    for unit in (*state.folder_units, *state.file_units):
        candidates += [file for file in unit.files if not file.kind.collection]
    return [file for file in candidates if is_guarded(file.kind) and not config.excludes(file.path)]
