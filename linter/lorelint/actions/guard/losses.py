"""Finds what one step of an agent's work loses: a write that it asks for, or a command that it has run."""

from collections import Counter
from collections.abc import Set
from functools import cached_property

from lorelint.actions.guard.scope import USUAL_MAX_LOSS, errors_among, guarded_files
from lorelint.changes.change import NO_HISTORY, Change, History
from lorelint.changes.comparison import Comparison
from lorelint.changes.growth import words
from lorelint.changes.outline import outline_change
from lorelint.engine.gating.judging import history_findings
from lorelint.engine.project import Project
from lorelint.model import Finding, LoreError, Severity, identity_of
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.rules.history.shrinking import describe_loss, large_loss
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError
from lorelint.sources.git.revisions import current_heads
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, Snapshot, entry_at


class Step:
    """The files before and after one step, which differ at `paths`."""

    def __init__(
        self, objects: Objects, config: Config, before: Snapshot, after: Snapshot, paths: Set[str]
    ) -> None:
        self._objects = objects
        self._git = objects.repository
        self._config = config
        self._before = before
        self._after = after
        self._paths = paths

    def losses(self) -> list[Finding]:
        """Return what the step loses of the files as they were, and else of what is published."""
        outline = self._outline(self._before, self._after, self._paths)
        if self._keeps_every_word() and not _objections(outline):
            return []
        losses = self._losses_of_drafts(outline)
        reported = {loss.path for loss in losses}
        # Each file is reported once, so if all have been, what is published need not be read.
        if reported >= self._paths:
            return losses
        return losses + [loss for loss in self._losses_of_published() if loss.path not in reported]

    def _keeps_every_word(self) -> bool:
        """Return whether the step only adds, as most do. What is published then need not be read."""
        return all(
            _word_counts(self._before, path) <= _word_counts(self._after, path) for path in self._paths
        )

    # Against the files as they were, committed or not

    def _losses_of_drafts(self, outline: Change) -> list[Finding]:
        """Return a finding for each file of which more goes than a correction would take."""
        suspects = {file.old.path for file in Comparison(outline).large_losses(USUAL_MAX_LOSS)}
        if not suspects:
            return []
        # Text is moved by adding it elsewhere first, so what other files have gained lately counts too.
        others = self._unpublished_paths - suspects
        change = self._exact_change(self._as_published(self._before, others), self._after)
        # What the history rules would allow if the file were published is allowed to a draft as well.
        objected = {finding.path for finding in _objections(change)}
        losses = []
        for file in Comparison(change).large_losses(USUAL_MAX_LOSS):
            if file.old.path in suspects and objected & {file.old.path, file.new.path}:
                message = describe_loss(file)
                losses.append(Finding(file.new.path, 1, 1, 1, 1, large_loss.name, Severity.ERROR, message))
        return losses

    def _as_published(self, files: Snapshot, paths: Set[str]) -> Snapshot:
        """Return some files, with the guarded ones at `paths` as they are published. Amendments stay."""
        overlay = Overlay(files)
        for file in guarded_files(self._config, files, paths):
            if file.kind.name == "amendment":
                continue
            if entry_at(self._published, file.path) is Entry.FILE:
                overlay.write(file.path, self._published.read(file.path))
            else:
                overlay.delete(file.path)
        return overlay

    # Against what is published

    def _losses_of_published(self) -> list[Finding]:
        """Return what the gate would refuse in the step's files, if it is this step that causes it."""
        if not _objections(self._outline(self._published, self._after, self._paths)):
            return []
        objections = self._gate_objections(self._after)
        if not objections:
            return []
        earlier = self._gate_objections(self._before)
        known = set(map(identity_of, earlier))
        already_harmed = {finding.path for finding in earlier}
        losses = []
        for finding in objections:
            if identity_of(finding) in known:
                continue
            # To put back a part of what was lost earlier changes the finding, and is no loss.
            if finding.path not in already_harmed or self._drops_published_words(finding.path):
                losses.append(finding)
        return losses

    def _gate_objections(self, files: Snapshot) -> list[Finding]:
        """Return the history rules' errors at the step's paths, if `files` were committed."""
        from lorelint.actions.history.past import GitHistory

        change = self._exact_change(self._published, files, GitHistory(self._published, self._config))
        return [finding for finding in _objections(change) if finding.path in self._paths]

    def _drops_published_words(self, path: str) -> bool:
        """Return whether a file had words of its published version before the step, and lacks them after."""
        remaining = _word_counts(self._published, path) & _word_counts(self._before, path)
        return bool(remaining - _word_counts(self._after, path))

    @cached_property
    def _published(self) -> Checkout:
        """The project's files in the newest published commit that the work builds on."""
        from lorelint.actions.history.gate import published_bases

        heads = current_heads(self._git)
        try:
            bases = published_bases(Project(self._git.top / self._git.prefix), self._objects, heads)
        # A `GitError` is a `LoreError` too, and must not be taken for the case below.
        except GitError:
            raise
        except LoreError:
            # The gate refuses a branch that shares no history, but its files are worth guarding.
            bases = heads
        commit = bases[0] if bases else None
        return Checkout.of(self._objects, commit).at(self._git.prefix)

    @cached_property
    def _unpublished_paths(self) -> set[str]:
        """The paths at which the work tree may differ from what is published."""
        prefix = self._git.prefix
        folder = prefix or "."
        commit = self._published.stored.commit
        paths = self._git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", folder)
        if commit:
            paths += self._git.fields("diff-index", "-z", "--name-only", "--no-renames", commit, "--", folder)
        else:
            paths += self._git.fields("ls-files", "-z", "--", folder)
        return {path.removeprefix(prefix) for path in paths}

    def _exact_change(self, old: Snapshot, new: Snapshot, history: History = NO_HISTORY) -> Change:
        """Return the change at the step's paths and at all that are unpublished."""
        paths = self._paths | self._unpublished_paths
        outline = self._outline(old, new, paths)
        if not outline.packs_in_use:
            return Change(outline.base, outline.head, paths, history=history)
        # A pack's rules may be answered by a file that is untouched, which an outline lacks.
        base = State(old, self._config)
        return Change(base, State(new, self._config, base=base), paths, history=history)

    def _outline(self, old: Snapshot, new: Snapshot, paths: Set[str]) -> Change:
        """Return the change at some paths alone. It is quick, and other files can only excuse it."""
        return outline_change(old, new, self._config, paths, {}, {})


def _objections(change: Change) -> list[Finding]:
    """Return the errors that the guarding history rules find in a change."""
    return errors_among(history_findings(change, only_guards=True))


def _word_counts(files: Snapshot, path: str) -> Counter[str]:
    """Return how often each word occurs in a file. What is absent, or is no file, has no words."""
    if entry_at(files, path) is not Entry.FILE:
        return Counter()
    return Counter(words(files.read(path).decode(errors="replace")))
