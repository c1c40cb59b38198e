"""Keeps the links in pages leading where they did, when a file or folder moves."""

from collections.abc import Callable
from functools import cached_property

from lorelint.documents.links import Link, links_in
from lorelint.documents.text import spliced
from lorelint.model import KeyPath, Refused
from lorelint.records.links import (
    LinkTargets,
    from_folder,
    is_relative,
    names_for,
    parse_page,
    texts_with_links,
)
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Snapshot, parent, within
from lorelint.wording import quoted


class Relinker:
    """Rewrites links for the move of `old` to `new`, which has not yet been made in `snapshot`."""

    def __init__(self, snapshot: Snapshot, old: str, new: str) -> None:
        self._snapshot = snapshot
        self._old = old
        self._new = new
        self._before = LinkTargets(snapshot)

    @cached_property
    def _after(self) -> LinkTargets:
        """The files that links can lead to once the move is made."""
        after = Overlay(self._snapshot)
        after.move(self._old, self._new)
        return LinkTargets(after)

    def _moved(self, path: str) -> str:
        """Return where a path is after the move."""
        if within(path, self._old):
            return self._new + path.removeprefix(self._old)
        return path

    def _new_name_of_broken(self, link: Link, source: str) -> str:
        """Return the name that a link which leads nowhere has after the move."""
        new_source = self._moved(source)
        if link.never_reported or not is_relative(link) or parent(new_source) == parent(source):
            return link.name
        # It goes on naming the same missing file, and not whichever lies beside its new place.
        missing = self._moved(from_folder(parent(source), link.name))
        return next(names_for(missing, new_source, link))

    def _new_name(self, link: Link, source: str) -> str:
        """Return the name that a link needs after the move, or raise `Refused` if it can have none."""
        old_target = self._before.of(link, source)
        if old_target is None:
            return self._new_name_of_broken(link, source)
        new_source = self._moved(source)
        new_target = self._moved(old_target)
        if self._after.of(link, new_source) == new_target or not link.name:
            return link.name
        for name in names_for(new_target, new_source, link):
            if self._after.find(parent(new_source), name, link.is_wiki) == new_target:
                return name
        if new_target == old_target and not self._after.holds(old_target):
            raise Refused(
                f"{source} links to the folder {old_target}, which would be empty. Change that link first."
            )
        raise Refused(f"The link to {quoted(link.name)} in {source} would have no way to name {new_target}.")

    def _rewritten(self, source: str, text: str, body_start: int = 0) -> str:
        """Return a body, or a field's text, with the names that its links need after the move."""
        names = []
        edits = []
        for link in links_in(text, body_start):
            name = self._new_name(link, source)
            names.append(name)
            if name != link.name:
                edits.append(((link.start, link.name_end), link.spelled(name, text)))
        text = spliced(text, edits)
        # Read the links again, since a character such as `#` in the new name changes how they parse.
        if edits and [link.name for link in links_in(text, body_start)] != names:
            raise Refused(
                f"The links in {source} cannot be written to name {self._new}. "
                "Choose a name without `#`, `|`, backticks or square brackets."
            )
        return text

    def page(self, source: str, text: str, is_reference: Callable[[KeyPath], bool]) -> str:
        """Return a page as it must be after the move. Only the names in its links differ.

        A field that `is_reference` is left alone, since the settings say what it names.
        """
        page = parse_page(text)
        text = self._rewritten(source, text, page.body_start)
        values: dict[KeyPath, object] = {}
        for keys, value in texts_with_links(page.data):
            if not is_reference(keys):
                rewritten = self._rewritten(source, value)
                if rewritten != value:
                    values[keys] = rewritten
        if not values:
            return text
        # A page's one region is its front matter. No field is added, so their order is not needed.
        region = page.regions[0]
        try:
            fields = region.syntax.set_values(text[region.start : region.end], values, lambda _: ())
        except Refused as refusal:
            raise Refused(f"In {source}: {refusal.message}", hint=refusal.hint or "") from None
        return text[: region.start] + fields + text[region.end :]
