"""Makes the story of a change out of its comparison."""

import tomllib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.history_hooks import hooks_of
from lorelint.changes.losses import Changed, Lost
from lorelint.changes.story import HIGHLIGHT_RANKS, FieldEdit, Highlight, RecordEdit, Story
from lorelint.changes.story.fields import field_edits
from lorelint.changes.story.narrator import FileChanges, Narrator
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings

if TYPE_CHECKING:
    from lorelint import Arc

_COLLECTION = "collection "
"""Starts the name under which a collection's settings are told."""


def _typed_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings as they were typed, with each collection under its name or its first pattern."""
    table: dict[str, Any] = tomllib.loads(settings.text)
    if settings.file == SHARED_FILE:
        # In pyproject.toml, the settings are under `[tool.lorelint]`.
        table = table["tool"]["lorelint"]
    typed_collections = table.pop("collections", ())
    for collection, typed in zip(settings.collections, typed_collections, strict=True):
        table[_COLLECTION + (collection.name or collection.files[0])] = typed
    return table


def _setting_edits(old: Settings, new: Settings) -> list[FieldEdit]:
    """Return the settings that differ. A collection that comes or goes is one edit, whatever it holds."""
    old_table = _typed_settings(old)
    new_table = _typed_settings(new)
    for name, value in (old_table | new_table).items():
        # Of any other table that only one side has, such as `[rules]`, each key is an edit of its own.
        if isinstance(value, dict) and not name.startswith(_COLLECTION):
            old_table.setdefault(name, {})
            new_table.setdefault(name, {})
    return field_edits(old_table, new_table)


def changed_settings(old: Config, new: Config) -> list[Highlight]:
    """Return a highlight for each setting and each schema that differs."""
    settings_path = new.settings.file or old.settings.file or OWN_FILE
    highlights = []
    for edit in _setting_edits(old.settings, new.settings):
        highlights.append(Highlight("setting", settings_path, what="setting", **edit._asdict()))
    for path, schema in new.schemas.own.items():
        old_schema = old.schemas.own.get(path)
        if old_schema and old_schema.text != schema.text:
            highlights.append(Highlight("setting", path, what="schema"))
    return highlights


def _is_free_to_change(outcome: Lost | Changed) -> bool:
    return not outcome.old.kind.append_only


class _StoryDraft:
    """A story in the making. It may be told a change under several settings, and tells each file once."""

    def __init__(self) -> None:
        self.highlights: list[Highlight] = []
        self.arcs: list[Arc] = []
        self.records: list[RecordEdit] = []
        self.ranks = dict(HIGHLIGHT_RANKS)
        self._told_paths: set[str] = set()

    def tell(self, change: Change) -> None:
        """Add all that a change does to the files that are not told yet."""
        self._add_large_losses(change)
        for narrator in self._narrators(change):
            if narrator.folder is None or self._claim(narrator.folder):
                self.highlights += narrator.highlights()
                self.arcs += narrator.arcs()
                self.records += narrator.record_edits()

    def _claim(self, path: str) -> bool:
        """Mark a path as told. Return False if it was told already."""
        if path in self._told_paths:
            return False
        self._told_paths.add(path)
        return True

    def _untold_files(self, change: Change) -> FileChanges:
        """Return the files of a change that are not told yet, and mark them as told."""
        comparison = Comparison(change, everything=True)
        files = FileChanges()
        # A file that two collections have is told as the one that guards it, so guarded files go first.
        for lost in sorted(comparison.lost(), key=_is_free_to_change):
            if self._claim(lost.old.path):
                files.lost.append(lost)
        for changed in sorted(comparison.changed(), key=_is_free_to_change):
            if self._claim(changed.new.path):
                files.changed.append(changed)
        for added in comparison.added():
            if self._claim(added.path):
                files.added.append(added)
        return files

    def _add_large_losses(self, change: Change) -> None:
        """Add a highlight for each file that is still there, and lost more than its `max_loss`."""
        for file in Comparison(change).large_losses():
            if file.new.path not in self._told_paths and change.head.entry(file.new.path):
                narrator = Narrator(change, FileChanges())
                self.highlights.append(narrator.large_loss_highlight(file))

    def _narrators(self, change: Change) -> list[Narrator]:
        """Return the packs' narrators for their own files, and a general one for the rest."""
        files = self._untold_files(change)
        narrators: list[Narrator] = []
        for hooks in hooks_of(change):
            narrators += hooks.narrators(change, files)
            self.ranks |= hooks.highlight_ranks()
        taken = set()
        for narrator in narrators:
            taken.update(narrator.files.files())
        rest = files.where(lambda file: file not in taken)
        return [*narrators, Narrator(change, rest)]

    def add_amendments(self, change: Change) -> None:
        """Add the change's amendments, and mark each rename that no amendment records."""
        unrecorded_paths = set()
        for amendment in change.amendments:
            # An amendment with `to` records a rename, which has a highlight already.
            if not amendment.to:
                self.highlights.append(Highlight("amended", amendment.path, detail=amendment.reason))
            elif amendment.is_inferred:
                unrecorded_paths.add(amendment.to)
        for index, highlight in enumerate(self.highlights):
            if highlight.kind == "renamed" and highlight.path in unrecorded_paths:
                self.highlights[index] = highlight._replace(detail="unrecorded")

    def finished(self, base: str | None) -> Story:
        """Return the story, with the gravest highlights and the most important arcs first."""
        highlights = sorted(self.highlights, key=lambda highlight: self.ranks[highlight.kind])
        arcs = sorted(self.arcs, key=lambda arc: arc.importance(), reverse=True)
        return Story(base, highlights, arcs, self.records)


def story_of(
    change: Change, base: str | None, extra: Iterable[Highlight] = (), as_stored: Change | None = None
) -> Story:
    """Return the story of a change from the commit `base`, with some `extra` highlights among its own.

    `as_stored` is the same change under earlier settings. It adds the files that only those settings name.
    """
    change = change.with_inferred_renames()
    draft = _StoryDraft()
    draft.tell(change)
    draft.highlights += extra
    if as_stored:
        draft.tell(as_stored.with_inferred_renames())
    if not change.keeps_settings:
        # The base's settings say nothing of the files that this change is the first to declare.
        base_under_new_settings = State(change.base.snapshot, change.config)
        under_new_settings = Change(base_under_new_settings, change.head, change.touched, change.command)
        draft.tell(under_new_settings.with_inferred_renames())
        draft.highlights += changed_settings(change.base.config, change.config)
    draft.add_amendments(change)
    return draft.finished(base)
