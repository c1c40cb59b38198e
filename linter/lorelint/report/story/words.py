"""The wording of a story's highlights and records, with whatever happened to many told once."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from lorelint.changes.story import Highlight, RecordEdit, Story
from lorelint.groups import grouped
from lorelint.report.story.phrases import (
    Limits,
    Line,
    brief,
    brief_path,
    contrast,
    edit_phrase,
    quote,
    titled,
)
from lorelint.wording import counted, listed

MOST_LINES = 8
"""How many lines each kind of highlight gets."""
_DETAILS = {
    "unreadable": "can no longer be read",
    "moved": "is out of its order",
    "joined": "no longer has a line to itself",
}


class Topic(NamedTuple):
    """How one kind of highlight is told.

    `describe` gives the texts of its lines. With a `noun`, singular and plural, the first line counts it.
    """

    label: str
    describe: Callable[[list[Highlight], Limits], Iterable[str]]
    noun: tuple[str, str] | None = None


class StoryWords:
    """The general wording. A pack's subclass words what its narrators tell, and overrides single steps."""

    arcs_title = ""
    records_title = "Collections"

    def __init__(self, subjects: Collection[str] = ()) -> None:
        self._subjects = subjects
        """The values of `what` that a pack's subclass is for."""

    def owns(self, item: Highlight | RecordEdit) -> bool:
        """Return whether a pack's subclass, rather than the general wording, is to tell something."""
        return item.what in self._subjects

    def topics(self) -> dict[str, Topic]:
        """Return how each kind of highlight is told."""
        return {
            "deleted": Topic("Deleted", self.deletions, ("deletion", "deletions")),
            "rewritten": Topic("Rewritten", self.rewrites, ("rewrite", "rewrites")),
            "amended": Topic("Amended", self._amendments, ("amendment", "amendments")),
            "renamed": Topic("Renamed", self.renames, ("renaming", "renamings")),
            "setting": Topic("Settings", _settings, ("setting changed", "settings changed")),
            "broken": Topic("Broken", self._unreadable_files),
        }

    def totals(self, story: Story) -> list[str]:
        """Return the counts that a pack adds to the story's first line."""
        return []

    def arc_lines(self, story: Story, limits: Limits) -> Iterable[Line]:
        """Return the lines for the arcs that a pack's narrators made."""
        return ()

    def group_label(self, record: RecordEdit) -> str:
        """Return the heading for a record's group."""
        return brief(record.group)

    def short_path(self, path: str) -> str:
        """Return a path as it is shown in a list of several."""
        return brief_path(path)

    # Deletions

    def deletions(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield a text for each group of files, and each file of entries, that lost something."""
        by_owner = grouped(highlights, _owner)
        worst_first = sorted(by_owner, key=lambda owner: min(map(self.deletion_rank, by_owner[owner])))
        for owner in worst_first:
            yield self._deletions_of(owner, by_owner[owner], limits)

    def deletion_rank(self, highlight: Highlight) -> int:
        """Return a number that is lower for a worse loss."""
        return 2 if highlight.detail == "draft" else 1

    def _deletions_of(self, owner: str, highlights: list[Highlight], limits: Limits) -> str:
        """Return a text such as `2 files of notes: a.md and b.md`."""
        in_full = len(highlights) < 3 or limits.everything
        by_what = grouped(sorted(highlights, key=self.is_part), lambda highlight: highlight.what)
        counts = []
        items = []
        for what, same in by_what.items():
            counts.append(self.count(what, len(same)))
            items += [self._deleted_item(highlight, in_full) for highlight in same if self.is_part(highlight)]
        if len(highlights) == 1 and highlights[0].what == "file":
            return items[0]
        return f"{listed(counts, 'and')} of {brief_path(owner)}: {limits.listed(items, 3)}".rstrip(": ")

    def is_part(self, highlight: Highlight) -> bool:
        """Return whether what was deleted is one of its owner's many parts, and so has to be named."""
        return True

    def count(self, what: str, number: int) -> str:
        """Return a number of things as in `3 entries`."""
        if what == "entry":
            return counted(number, "entry", "entries")
        return counted(number, what)

    def _deleted_item(self, highlight: Highlight, in_full: bool) -> str:
        text = self.deleted_part(highlight, in_full)
        if highlight.detail == "draft":
            text += " (a draft)"
        return text

    def deleted_part(self, highlight: Highlight, in_full: bool) -> str:
        """Return the name of a deleted file or entry. `in_full` adds the start of what it said."""
        if highlight.what == "entry":
            if highlight.field and not in_full:
                return brief(highlight.field)
            return titled(highlight.field, highlight.before, 70)
        name = self.file_name(highlight)
        if isinstance(highlight.before, int):
            return f"{name} (with {self.count('entry', highlight.before)})"
        if highlight.before and in_full:
            return f"{name} {quote(highlight.before, 70)}"
        return name

    def file_name(self, highlight: Highlight) -> str:
        """Return what a file is called where its owner is named already."""
        return brief_path(highlight.path)

    # The other kinds

    def rewrites(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield a text for each file that was rewritten. Changes to prose come before those to fields."""
        prose_first = sorted(highlights, key=lambda highlight: highlight.field is not None)
        for same_file in grouped(prose_first, lambda highlight: (highlight.path, highlight.what)).values():
            phrases = [_rewrite_phrase(highlight) for highlight in same_file]
            yield f"{self.subject(same_file[0])}, {limits.clauses(phrases, 2)}"

    def subject(self, highlight: Highlight) -> str:
        """Return what a rewritten file or entry is called."""
        if highlight.what == "entry" and not highlight.field:
            return f"an entry of {brief_path(highlight.path)}"
        return brief_path(highlight.path)

    def renames(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield a text for each rename. One with a `detail` has no record of being made by lorelint."""
        for highlight in highlights:
            text = self.rename_phrase(highlight)
            if highlight.detail:
                text += ", by hand and not with lorelint rename"
            yield text

    def rename_phrase(self, highlight: Highlight) -> str:
        return f"{brief_path(str(highlight.before))} → {brief_path(str(highlight.after))}"

    def _amendments(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield a text for each reason that was given, with the files that it was given for."""
        for reason, same_reason in grouped(highlights, lambda highlight: highlight.detail).items():
            paths = [self.short_path(highlight.path) for highlight in same_reason]
            yield f"{limits.listed(paths, 2)}, because {quote(reason, 300)}"

    def _unreadable_files(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield one text that names the files which cannot be read."""
        paths = dict.fromkeys(highlight.path for highlight in highlights)
        names = limits.listed([self.short_path(path) for path in paths], 2)
        yield f"{names}. Only what can be read is told; lorelint check says what is wrong"


def _owner(highlight: Highlight) -> str:
    """Return what something was deleted from: an entry's file, or a file's group."""
    if highlight.what == "entry":
        return highlight.path
    return highlight.name


def _rewrite_phrase(highlight: Highlight) -> str:
    """Return what happened to one field or passage."""
    old = highlight.before
    if highlight.detail == "large-loss":
        return f"lost {highlight.after}, starting with {quote(old)}"
    subject = brief(highlight.field) if highlight.field else quote(old)
    if highlight.detail in _DETAILS:
        return f"{subject} {_DETAILS[highlight.detail]}"
    if highlight.after is not None:
        return f"{brief(highlight.field or '')} {contrast(old, highlight.after)}".strip()
    if highlight.detail == "item":
        return f"{subject} lost {quote(old)}"
    if highlight.field:
        return f"{subject} is gone (it was {quote(old)})"
    return f"{subject} is gone"


def _settings(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    """Yield a text for each schema that was edited, and each setting that was added, removed or changed."""
    for highlight in highlights:
        name = brief(highlight.field)
        if highlight.what == "schema":
            yield f"the schema {brief_path(highlight.path)} was edited"
        elif highlight.before is None:
            yield f"{name} is set to {brief(highlight.after, 90)}"
        elif highlight.after is None:
            yield f"{name} is gone. It was {brief(highlight.before, 90)}"
        else:
            yield f"{name} {contrast(highlight.before, highlight.after)}"


def record_phrase(record: RecordEdit, limits: Limits) -> str:
    """Return what a new record says, or how a record was edited."""
    if record.how == "changed":
        name = brief(record.id) if record.id else brief_path(record.path)
        edits = limits.clauses([edit_phrase(edit) for edit in record.fields], 2)
        return f"{name}: {edits or 'edited'}"
    title = titled(record.id, record.text, 110)
    if record.id:
        return f"new {title}"
    return title or f"new in {brief_path(record.path)}"
