"""Finds what still points at an old path once a move has carried along all that it can.

Only a site knows its routes, so what is found here is never rewritten: it is listed for a person.
"""

import posixpath
import re
from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from lorelint.documents.links import links_in
from lorelint.documents.mentions import Mention, mentions_in_data, mentions_in_page
from lorelint.documents.text import Malformed, common_start, composed, decode, normalized
from lorelint.editing.renaming import Renamer
from lorelint.records.links import (
    LinkTargets,
    body_start,
    from_folder,
    is_markdown,
    parse_page,
    search_word,
    searchable,
)
from lorelint.regex import regex
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent, within

# `//host`, or a scheme such as `https:`.
_URL = regex(r"//|[a-zA-Z][a-zA-Z0-9+.-]*:")
# An ending such as `.md` or `.png`. A route may end in `.html`.
_ENDING = regex(r"(?i)\.(?!html?$)[a-z][a-z0-9]{0,7}$")
_PAGE_ENDING = regex(r"(?i)\.(?:md|markdown|mdx|html?)$")
# Sites drop the date or the number that orders their pages, and Jekyll a folder's `_`.
_ORDERING = regex(r"^(?:\d{4}-\d\d-\d\d-|\d+[-_](?=[^\W\d])|_)")
_POST_DATE = regex(r"(\d{4})-(\d\d)-(\d\d)-")
# A year, and perhaps a month and a day, before a route's last segment.
_ROUTE_DATE = regex(r"/(\d{4}/(?:\d\d/){0,2})[^/]+$")
# Hugo serves `content/oven.de.md` at `/de/oven/`.
_LANGUAGE = regex(r"((?:^|/)content/.*)\.(?!js\.)[a-z]{2}(?:-[a-z]{2,4})?\.md$")
# Obsidian keeps its open tabs and recent files here, and forgets those that are gone.
_OPEN_TABS = regex(r"(?:^|/)\.obsidian/workspace[^/]*$")
# `@site/` and `~/` stand for a site's root.
_ROOT_ALIAS = regex(r"^(?:@\w*|~)/")
# In these files, a page may go by its bare name.
_MENU_FILE = regex(r"(?i)(?:^|[/_.-])(?:sidebars?|nav|navigation|menus?|toc|meta|site-options)\.[^/]+$")


class Leftover(NamedTuple):
    """Text at a line and column that names the old path. `fault` says why its file could not be edited."""

    path: str
    line: int
    column: int
    name: str
    fault: str = ""


def leftover_at(path: str, text: str, offset: int, name: str, fault: str = "") -> Leftover:
    """Return the leftover that starts at an offset in a file's text. Lines and columns count from 1."""
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return Leftover(path, line, column, name, fault)


def read_leniently(snapshot: Snapshot, path: str) -> tuple[str | None, str]:
    """Return a file's text in whatever encoding, and the reason why it is not valid UTF-8, if any.

    The text is None for a binary file, and for one that cannot be opened.
    """
    try:
        with snapshot.open(path) as stream:
            # The start is enough to recognize a binary file, which has NUL bytes. So has UTF-16.
            raw = stream.read(4096)
            is_utf16 = raw.startswith((b"\xff\xfe", b"\xfe\xff"))
            if b"\0" in raw and not is_utf16 and not is_markdown(path):
                return None, ""
            raw += stream.read()
    except Malformed as error:
        return None, error.message
    try:
        return decode(raw, len(raw)), ""
    except Malformed as error:
        fault = error.message
    if is_utf16:
        return normalized(raw.decode("utf-16", "replace")), fault
    # What is not UTF-8 is most often Latin-1. A bad byte is decoded as U+DC00 plus its value, and
    # then becomes the Latin-1 character of that value.
    text = raw.replace(b"\0", b"").decode(errors="surrogateescape")
    return normalized(text.translate({0xDC00 + byte: byte for byte in range(128, 256)})), fault


def _path_in(mention: Mention) -> str:
    """Return a mention's path, without its escapes, its `?query` and its `#heading`."""
    # JSON may write a slash as `\/`.
    written = re.split("[#?]", mention.name.replace("\\/", "/"))[0]
    return _ROOT_ALIAS.sub("/", composed(unquote(written)))


def _segments(path: str, as_route: bool) -> list[str]:
    """Split a path in lower case. As a route, `01-Guide/My Oven/index.md` is `guide` and `my-oven`."""
    path = composed(path).lower()
    if as_route:
        path = _LANGUAGE.sub(r"\1", path)
        path = _PAGE_ENDING.sub("", path)
    segments = [segment for segment in path.split("/") if segment not in ("", ".", "..")]
    if not as_route:
        return segments
    segments = [_ORDERING.sub("", segment).replace(" ", "-") for segment in segments]
    if segments[-1:] == ["index"]:
        segments.pop()
    return segments


def _is_bare_word(name: str) -> bool:
    """Return whether a name has neither a folder nor an ending, so that it may be any word of a text."""
    return "/" not in name and not _ENDING.search(name) and not _PAGE_ENDING.search(name)


def _is_one_within_other(folder: str, other: str) -> bool:
    return within(folder, other) or within(other, folder)


def _fixed_route(snapshot: Snapshot, old: str, new: str) -> list[str]:
    """Return the segments of the address that a moved page's own fields give it, or none.

    A site serves such a page there whatever its file is called, so links to that address still work.
    """
    if not is_markdown(new):
        return []
    text, _ = read_leniently(snapshot, new)
    fields = parse_page(text or "").data or {}
    route = fields.get("permalink") or fields.get("url")
    # A slug replaces only the file's name in the address, so it holds only within one folder.
    if not route and parent(old) == parent(new):
        route = fields.get("slug")
    if not isinstance(route, str):
        return []
    return _segments(route, as_route=True)


class _Guesser:
    """Says which files of a snapshot a mention may mean, however the site or the tool reads it."""

    def __init__(self, snapshot: Snapshot, targets: LinkTargets, moved: str) -> None:
        """`moved` is the path of what is moved. It is the one folder that can be meant, if it is a folder."""
        self._snapshot = snapshot
        self._targets = targets
        self._moved = moved

    @cached_property
    def _by_last_segment(self) -> dict[tuple[str, bool], list[str]]:
        """The paths, by their last segment and by whether they were split as routes."""
        paths = list(self._targets.paths)
        if entry_at(self._snapshot, self._moved) is Entry.FOLDER:
            paths.append(self._moved)
        index: dict[tuple[str, bool], list[str]] = {}
        for path in paths:
            for as_route in (False, True):
                segments = _segments(path, as_route)
                if segments:
                    index.setdefault((segments[-1], as_route), []).append(path)
        return index

    def _with_same_last_segment(self, name: str, as_route: bool) -> list[str]:
        """Return the paths whose last segment is that of a name, as `docs/oven.md` is for `oven.md`."""
        segments = _segments(name, as_route)
        if not segments:
            return []
        return self._by_last_segment.get((segments[-1], as_route), [])

    def _is_route(self, name: str) -> bool:
        """Return whether a name is read as a site's route, and not as the path of a file."""
        if not _ENDING.search(name):
            return True
        # The dot in a route such as `/guide/node.js` starts no ending.
        return not is_markdown(name) and not self._with_same_last_segment(name, as_route=False)

    def meant(self, mention: Mention, source: str) -> list[str]:
        """Return the paths that a mention in the file `source` may mean."""
        if mention.is_wiki:
            path = self._targets.find(parent(source), composed(mention.name), is_wiki=True)
            return [path] if path else []
        name = _path_in(mention)
        # A bare word counts as a name only where a name is expected: as a link's target, or in a menu.
        expects_name = mention.is_destination or _MENU_FILE.search(source) is not None
        if _URL.match(name) or (_is_bare_word(name) and not expects_name):
            return []
        as_route = self._is_route(name)
        # No link leaves its Obsidian vault.
        vault = self._targets.vault_of(parent(source)) or ""
        candidates = [path for path in self._with_same_last_segment(name, as_route) if within(path, vault)]
        if "/" not in name and not expects_name:
            # The `index.md` in a script is not the one in some unrelated folder.
            candidates = [path for path in candidates if _is_one_within_other(parent(path), parent(source))]
        return self._choose(name, source, candidates, as_route)

    def _choose(self, name: str, source: str, candidates: list[str], as_route: bool) -> list[str]:
        """Choose the candidates that a name leads to from its file, or else those that end most like it."""
        segments = _segments(name, as_route)
        if not segments:
            return []
        is_absolute = name.startswith("/")
        if not is_absolute:
            beside = self._follow_relative(name, source, candidates, as_route)
            # `./oven` and `../a/oven.md` say where they lead, so no path that merely ends alike will do.
            is_only_relative = name.startswith(("./", "../")) and (len(segments) == 1 or is_markdown(name))
            if beside or is_only_relative:
                return beside
        return _choose_by_ending(segments, is_absolute, source, candidates, as_route)

    def _follow_relative(self, name: str, source: str, candidates: list[str], as_route: bool) -> list[str]:
        """Return the paths that a relative name leads to.

        From `guide/oven.md`, try `guide/` and then `guide/oven/`, since a site serves a page as a folder.
        """
        exact = from_folder(parent(source), name)
        entry = entry_at(self._snapshot, exact)
        if entry is Entry.FILE:
            return [exact]
        for path in (exact, from_folder(posixpath.splitext(source)[0], name)):
            wanted = _segments(path, as_route)
            matches = [candidate for candidate in candidates if _segments(candidate, as_route) == wanted]
            if matches:
                return matches
        if entry:
            return [exact]
        return []


def _may_be_post_at(path: str, route: list[str]) -> bool:
    """Return whether a page may be a post, whose route a site makes from a date and not from its folder."""
    in_name = _POST_DATE.match(base_name(path))
    in_route = _ROUTE_DATE.search("/" + "/".join(route))
    if in_name and in_route:
        # `2024-05-01-oven.md` may be served below `2024/`, `2024/05/` or `2024/05/01/`.
        return "{}/{}/{}/".format(*in_name.groups()).startswith(in_route[1])
    if in_route:
        # The name has no date to compare, so any page in a folder of posts may be meant.
        return not {"post", "posts", "blog"}.isdisjoint(_segments(parent(path), as_route=True))
    # Jekyll keeps its posts here, whatever their routes are.
    return "/_posts/" in f"/{path}"


def _choose_by_ending(
    segments: list[str], is_absolute: bool, source: str, candidates: list[str], as_route: bool
) -> list[str]:
    """Choose the paths that end most like the segments, and of those the nearest to the source.

    The route `/guide/oven` fits `docs/guide/oven.md` by two segments, with `docs` as the site's root.
    """
    source_folder = _segments(parent(source), as_route)
    # Of each path that fits: the folder that would be the site's root, and how many segments agree.
    roots: dict[str, list[str]] = {}
    lengths: dict[str, int] = {}
    for path in candidates:
        own = _segments(path, as_route)
        # Reversed, so that this counts the segments which agree at the end.
        length = common_start(own[::-1], segments[::-1])
        # A site may be served below a prefix, such as `/docs/`, that is no folder's name. Then the
        # name and its folder must agree, or all of a path that has no folder.
        has_prefix = is_absolute and length >= min(2, len(own))
        is_post = is_absolute and as_route and _may_be_post_at(path, segments)
        if length == len(segments) or has_prefix or is_post:
            roots[path] = own[: len(own) - length]
            lengths[path] = length
    all_roots = set(map(tuple, roots.values()))
    ranks = {}
    for path, root in roots.items():
        # From `fr/a.md`, the route `/oven` means `oven.md` rather than `fr/oven.md`.
        is_nested = is_absolute and any(tuple(root[:depth]) in all_roots for depth in range(len(root)))
        # Prefer more segments, then an outer root, then a root near the source, then a short one.
        ranks[path] = (lengths[path], not is_nested, common_start(root, source_folder), -len(root))
    best = max(ranks.values(), default=None)
    return [path for path, rank in ranks.items() if rank == best]


class Leftovers:
    """Searches every file that is not excluded, after the renamer has moved `old` to `new`."""

    def __init__(self, renamer: Renamer, old: str, new: str, before: Snapshot) -> None:
        self._renamer = renamer
        self._old = old
        self._new = new
        self._snapshot = renamer.workspace.overlay
        self._targets = LinkTargets(self._snapshot)
        self._before = _Guesser(before, LinkTargets(before), old)
        self._after = _Guesser(self._snapshot, self._targets, new)
        self._fixed_route = _fixed_route(self._snapshot, old, new)
        # Only a text with this word can name the old path, however it spells spaces and endings.
        route = _segments(old, as_route=True) or ["index"]
        self._words = [search_word(posixpath.splitext(route[-1])[0])]
        # An index page goes by its folder's name in a route, and by its own in a path.
        if base_name(old).lower().lstrip("_").startswith("index."):
            self._words.append("index")

    def find(self, skipped: Container[str]) -> Iterator[Leftover]:
        """Yield the leftovers in all files but those at the `skipped` paths."""
        for path in self._targets.paths:
            if path in skipped or _OPEN_TABS.search(path) or self._renamer.workspace.config.excludes(path):
                continue
            if entry_at(self._snapshot, path) is Entry.FILE:
                yield from self._in_file(path)

    def _may_name_it(self, text: str) -> bool:
        """Return whether a text may name the old path, as a quick first test."""
        text = searchable(text)
        return any(word in text for word in self._words)

    def _in_file(self, path: str) -> Iterator[Leftover]:
        """Yield the leftovers in the file that is now at a path. They give the path that it had before."""
        source = path
        if within(path, self._new):
            source = self._old + path.removeprefix(self._new)
        is_page = source in self._renamer.index.pages
        text, fault = read_leniently(self._snapshot, path)
        if text is None:
            if is_page and fault:
                # Nobody can tell what an unreadable page links to, so the whole page is listed.
                yield Leftover(source, 1, 1, "", fault)
            return
        has_moved = parent(source) != parent(path)
        # In a file that has changed folders, any relative name may be wrong now.
        if not has_moved and not self._may_name_it(text):
            return
        seen: set[int] = set()
        if is_page:
            start = body_start(text)
            mentions = mentions_in_page(text, start, is_mdx=path.lower().endswith(".mdx"))
            if not fault:
                seen.update(self._working_links(path, text, start))
        else:
            mentions = mentions_in_data(text)
        for mention in mentions:
            if mention.start in seen or not (has_moved or self._may_name_it(mention.name)):
                continue
            if self._is_left_behind(mention, source, path):
                seen.add(mention.start)
                yield leftover_at(source, text, mention.start, mention.name, fault)

    def _working_links(self, path: str, text: str, start: int) -> Iterator[int]:
        """Yield the offset of each link that leads to a file. The move has already updated those."""
        for link in links_in(text, start):
            target = self._targets.of(link, path)
            if target and entry_at(self._snapshot, target) is Entry.FILE:
                yield link.start

    def _is_fixed_route(self, mention: Mention) -> bool:
        """Return whether a mention is the route that the moved page keeps, by its own fields."""
        name = _path_in(mention)
        if not self._fixed_route or mention.is_wiki or "/" not in name or _ENDING.search(name):
            return False
        return _segments(name, as_route=True)[-len(self._fixed_route) :] == self._fixed_route

    def _is_left_behind(self, mention: Mention, source: str, path: str) -> bool:
        """Return whether a mention meant what has moved, or moved away from what it meant."""
        # The move has already updated each declared reference.
        if self._renamer.index.has_reference(source, mention.name):
            return False
        for target in self._before.meant(mention, source):
            if within(target, self._old):
                if self._is_fixed_route(mention):
                    return False
                if self._new + target.removeprefix(self._old) not in self._after.meant(mention, path):
                    return True
            elif source != path and target == from_folder(parent(source), mention.name):
                # It named a file from the folder that its page has left.
                return target != from_folder(parent(path), mention.name)
        return False
