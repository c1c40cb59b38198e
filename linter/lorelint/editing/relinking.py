"""Keeps the links in bodies leading where they did, when a file or folder moves."""

from collections.abc import Callable
from functools import partial

from lorelint.documents.links import Link, links_in
from lorelint.documents.text import spliced
from lorelint.model import Refused
from lorelint.records.links import LinkTargets, body_start, from_folder, is_relative, names_for
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Snapshot, parent, within
from lorelint.wording import quoted


class Relinker:
    """For one move, which has not yet been made in `snapshot`."""

    def __init__(self, snapshot: Snapshot, old: str, new: str) -> None:
        self._old, self._new, after = old, new, Overlay(snapshot)
        after.move(old, new)
        self._before, self._after = LinkTargets(snapshot), LinkTargets(after)

    def moved(self, path: str) -> str:
        return self._new + path[len(self._old) :] if within(path, self._old) else path

    def _name(self, link: Link, source: str) -> str:
        """The name that a link needs after the move."""
        path, now = self._before.of(link, source), self.moved(source)
        if path is None:
            if link.is_idle or not is_relative(link) or parent(now) == parent(source):
                return link.name
            # It goes on naming the same missing file, and not whichever lies beside its new place.
            return next(names_for(self.moved(from_folder(parent(source), link.name)), now, link))
        wanted = self.moved(path)
        if self._after.of(link, now) == wanted or not link.name:
            return link.name
        for name in names_for(wanted, now, link):
            if self._after.find(parent(now), name, link.is_wiki) == wanted:
                return name
        if wanted == path and not self._after.holds(path):
            raise Refused(
                f"{source} links to the folder {path}, which would be empty. Change that link first."
            )
        raise Refused(f"The link to {quoted(link.name)} in {source} would have no way to name {wanted}.")

    def _rewritten(self, source: str, text: str, find: Callable[[str], list[Link]]) -> str:
        links = find(text)
        names = [self._name(link, source) for link in links]
        edits = [
            ((link.start, link.name_end), link.spelled(name, text))
            for link, name in zip(links, names, strict=True)
            if name != link.name
        ]
        text = spliced(text, edits)
        if edits and [link.name for link in find(text)] != names:
            raise Refused(
                f"The links in {source} cannot be written to name {self._new}. "
                "Choose a name without `#`, `|`, backticks or square brackets."
            )
        return text

    def body(self, source: str, text: str) -> str:
        """A file's text as it must be after the move. Only the names in its body's links differ."""
        return self._rewritten(source, text, partial(links_in, body_start=body_start(text)))

    def field(self, source: str, value: str) -> str:
        """The same for the value of one of its fields."""
        return self._rewritten(source, value, links_in)
