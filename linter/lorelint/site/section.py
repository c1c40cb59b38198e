"""What a pack adds to the atlas: pages, a part of the home page, and an address for each of its files."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from markupsafe import Markup

from lorelint.site.search import SearchEntry


class AtlasPage(NamedTuple):
    """One page. `name` has no ending, `title` is plain text, and `group` is its heading in the menu."""

    name: str
    title: str
    html: str
    group: str | None = None
    entries: Sequence[SearchEntry] = ()
    is_in_menu: bool = True


class Figure(NamedTuple):
    """A count on the home page, with what it counts, and the address that it links to if any."""

    number: int
    singular: str
    plural: str
    url: str = ""


class HomePart(NamedTuple):
    """A section's share of the home page. `title` and `lede` are plain text, and head the page."""

    figures: Sequence[Figure] = ()
    title: str = ""
    lede: str = ""
    html: Markup = Markup()


class Render(Protocol):
    def __call__(self, template: str, /, **values: object) -> Markup:
        """Return the HTML that the file `<template>.jinja` makes of some values."""


class AtlasSection:
    """The base of each pack's part of the atlas."""

    package: str
    """The package whose folder `assets` holds the section's templates. They may import the core's too."""
    scripts: Sequence[str] = ()
    """The scripts in that folder, which every page loads."""

    def template_globals(self) -> Mapping[str, object]:
        """Return what the section's templates may use, besides what the core's may."""
        return {}

    def home(self, render: Render) -> HomePart:
        raise NotImplementedError

    def pages(self, render: Render) -> Iterator[AtlasPage]:
        """Yield the section's pages, in the menu's order."""
        raise NotImplementedError

    def url_of(self, path: str) -> str | None:
        """Return the address at which the section shows a file or a folder, if it does."""
        return None
