"""Which file a link leads to: a wikilink as in Obsidian, and any other as on GitHub."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from unicodedata import normalize
from urllib.parse import unquote

from lorelint.documents import formats
from lorelint.documents.document import Document
from lorelint.documents.formats import Shape
from lorelint.documents.headings import Headings, heading_lines
from lorelint.documents.links import Link, link_in_field
from lorelint.documents.text import MAX_BYTES, Malformed, composed, decode
from lorelint.model import KeyPath
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent, walk
from lorelint.wording import Names

_FIELD_ESCAPE = regex(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})")
_NOT_CONTENT = (".git", ".lorelint")
_SIGNS_OF_A_VAULT = (".obsidian", "publish.css")
_FILE = Entry.FILE
_LARGEST = 64 * MAX_BYTES
_ANY_PAGE = Shape(is_collection=True, may_lack_fields=True)
_headings_of = lru_cache(maxsize=1 << 14)(Headings)


def has_links(kind: Kind) -> bool:
    return bool(kind.collection and kind.collection.links and kind.format.has_prose)


def is_markdown(path: str) -> bool:
    return path.rpartition(".")[2].lower() in formats.MARKDOWN.endings


def texts_with_links(data: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield each field whose text may hold a link."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from texts_with_links(value, (*keys, key))
    elif isinstance(data, list):
        for index, value in enumerate(data):
            yield from texts_with_links(value, (*keys, index))
    elif isinstance(data, str) and ("[" in data or "<" in data):
        yield keys, data


def links_in_fields(data: object) -> Iterator[tuple[KeyPath, str, Link]]:
    """Yield each field that is one wikilink, with its text."""
    for keys, text in texts_with_links(data):
        link = link_in_field(text)
        if link:
            yield keys, text, link


def _folded(name: str) -> str:
    return composed(name).lower().replace("\N{NO-BREAK SPACE}", " ")


def link_key(name: str) -> str:
    """What a link's name and any path that it could lead to have in common."""
    return re.sub(r"(?:\.md)+$", "", _folded(base_name(posixpath.normpath(name))))


def searchable(text: str) -> str:
    """Return a text in lower case, without the escapes by which a link or a field can spell a name."""
    from html import unescape

    text = _FIELD_ESCAPE.sub(lambda escape: chr(int(escape[0][2:], 16)), text)
    return _folded(unquote(unescape(text)))


def search_word(name: str) -> str:
    """Return a word that the `searchable` form of any text holds, if the text has this name."""
    words: list[str] = re.findall(r"[^\W_]+", _folded(name))
    return max(words, key=len, default="")


def is_relative(link: Link) -> bool:
    return not link.is_wiki or link.name.startswith(("./", "../"))


def from_folder(folder: str, name: str) -> str:
    """The path from the root, which starts with `..` if it leaves the root."""
    path = posixpath.normpath(join(folder, name))
    return "" if path == "." else path


def is_outside(path: str) -> bool:
    return path == ".." or path.startswith("../")


def parse_page(text: str) -> Document:
    """Find the fields and the body of any Markdown file, whether or not it is in a collection."""
    page = Document()
    page.text = text
    page.body_start = 0
    page.regions = ()
    page.faults = ()
    page.data = None
    if text.lstrip().startswith(("---", "+++")):
        formats.MARKDOWN.parse(page, _ANY_PAGE)
    return page


def body_start(text: str) -> int:
    return parse_page(text).body_start


def _in_folder(paths: list[str], folder: str) -> list[str]:
    """Return those of some sorted paths that lie below a folder."""
    if not folder:
        return paths
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]


class LinkTargets:
    """All of a snapshot's files. They are listed only when a name has to be searched for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._chosen: dict[tuple[str, str], str | None] = {}
        self._vaults: dict[str, str | None] = {}
        self._headings: dict[str, Headings | None] = {}
        self._heading_lines: dict[str, str] = {}

    @cached_property
    def paths(self) -> Names:
        found: list[str] = []
        for name, entry in self._snapshot.list("").items():
            if name not in _NOT_CONTENT:
                below = walk(self._snapshot, name) if entry is Entry.FOLDER else [(name, entry)]
                found += (path for path, _ in below if "/.git/" not in path)
        return Names(sorted(found))

    @cached_property
    def names(self) -> Names:
        """Each file's name, as a wikilink has it."""
        return Names(sorted({composed(base_name(path)).removesuffix(".md") for path in self.paths}))

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """The paths, in order, under each tail of theirs. A whole path is also there after a `/`."""
        found: dict[str, list[str]] = {}
        for path in self.paths:
            tail = "/" + _folded(path)
            while tail and "/.trash/" not in f"/{path}":  # Obsidian keeps deleted notes there.
                found.setdefault(tail, []).append(path)
                tail = tail.partition("/")[2]
        return found

    def _ending_in(self, name: str) -> tuple[str, list[str]]:
        tail = _folded(name)
        if "." not in base_name(tail) or tail not in self._by_ending:
            tail += ".md" if f"{tail}.md" in self._by_ending else ""
        return tail, self._by_ending.get(tail, [])

    def only(self, name: str) -> str | None:
        """The one file with a name, in any letter case and with or without `.md`."""
        _, paths = self._ending_in(name)
        return paths[0] if len(paths) == 1 else None

    def vault_of(self, folder: str) -> str | None:
        """Return the nearest folder, from this one up, that is known to be an Obsidian vault."""
        if folder not in self._vaults:
            if any(entry_at(self._snapshot, join(folder, name)) for name in _SIGNS_OF_A_VAULT):
                self._vaults[folder] = folder
            elif folder:
                self._vaults[folder] = self.vault_of(parent(folder))
            else:
                self._vaults[folder] = None
        return self._vaults[folder]

    def _by_wikilink(self, folder: str, name: str) -> str | None:
        if name.startswith(("./", "../")):
            path = from_folder(folder, name)
            if is_outside(path):
                return path
            return next(iter(self._ending_in(f"/{path}")[1]), None)
        tail, paths = self._ending_in(name)
        vault = self.vault_of(folder)
        if len(paths) < 2 and not vault:
            return next(iter(paths), None)
        if (folder, name) not in self._chosen:
            self._chosen[folder, name] = self._choose(folder, name, tail, paths)
        return self._chosen[folder, name]

    def _choose(self, folder: str, name: str, tail: str, paths: list[str]) -> str | None:
        """Choose the file at that very path, or else the shortest path near the note, within its vault."""
        vault = self.vault_of(folder)
        root = vault or ""
        whole = self._by_ending.get("/" + join(_folded(root), tail))
        if whole:
            same_case = (join(root, name), join(root, f"{name}.md"))
            return next((path for path in whole if path in same_case), whole[0])
        near = _in_folder(paths, folder)
        while not near and folder != root:
            # Git often ignores Obsidian's settings, and then any folder above the note may be its vault.
            folder = parent(folder) if vault is None else vault
            near = _in_folder(paths, folder)
        return min(near, key=len, default=None)

    def holds(self, path: str) -> bool:
        """Git keeps no empty folder, so on disk one does not count either."""
        entry = entry_at(self._snapshot, path)
        return any(walk(self._snapshot, path)) if entry is Entry.FOLDER else entry is not None

    def _by_path(self, path: str) -> str | None:
        if is_outside(path) or self.holds(path):
            return path
        found = ""
        for name in path.split("/"):
            if entry_at(self._snapshot, found) in (Entry.LINK, Entry.SUBMODULE):
                return path  # What lies behind it is not known.
            # macOS saves accented names in the decomposed form.
            forms = (join(found, normalize(form, name)) for form in ("NFC", "NFD"))
            if not (found := next((each for each in forms if entry_at(self._snapshot, each)), "")):
                return None
        return found if self.holds(found) else None

    def find(self, folder: str, name: str, is_wiki: bool) -> str | None:
        """Where a name leads from a folder. One that leaves the root is taken on trust."""
        if is_wiki:
            return self._by_wikilink(folder, name)
        path = from_folder(folder, name)
        if entry_at(self._snapshot, path) is _FILE:
            return path
        return found if (found := self._by_path(path)) is not None else self._by_path(f"{path}.md")

    def of(self, link: Link, source: str) -> str | None:
        return self.find(parent(source), link.name, link.is_wiki) if link.name else source

    def note(self, page: Record) -> None:
        """Keeps what links may ask of a file that has been read for its fields."""
        is_page = isinstance(page.kind.format, formats.FrontMatter) and page.name.endswith(".md")
        is_wanted = is_page and page.fields and not page.faults and page.path not in self._heading_lines
        if is_wanted and (lines := heading_lines(page.text[page.body_start :])) is not None:
            self._heading_lines[page.path] = lines

    def outline(self, path: str) -> Headings | None:
        """As `headings`, but its offsets mean nothing."""
        lines = self._heading_lines.get(path)
        return self.headings(path) if lines is None else _headings_of(lines)

    def headings(self, path: str) -> Headings | None:
        """None unless it is a Markdown file that can be read."""
        if path not in self._headings:
            self._headings[path] = None
            if is_markdown(path) and entry_at(self._snapshot, path) is Entry.FILE:
                try:
                    with self._snapshot.open(path) as stream:
                        text = decode(stream.read(_LARGEST + 1), _LARGEST)
                except Malformed:
                    return None
                self._headings[path] = Headings(text, body_start(text))
        return self._headings[path]


def names_for(path: str, source: str, like: Link) -> Iterator[str]:
    """The names that a link in `source` could give a path, those most `like` its present one first."""
    # `relpath` would look at the working folder, and could not keep a path that leaves the root.
    up, down = parent(source).split("/") if parent(source) else [], path.split("/") if path else []
    while up and down and up[0] == down[0]:
        del up[0], down[0]
    relative = "/".join([".."] * len(up) + down) or "."
    if not up and down and down[0] != ".." and (like.is_wiki or like.name.startswith("./")):
        relative = f"./{relative}"
    parts = path.split("/")
    depths = range(min(like.name.count("/") + 1, len(parts)), len(parts) + 1)
    tails = [] if is_relative(like) else ["/".join(parts[-depth:]) for depth in depths]
    slash = "/" if like.name.endswith("/") else ""
    for name in map(composed, (*tails, relative)):
        if name.endswith(".md") and not like.name.lower().endswith(".md"):
            yield name.removesuffix(".md") + slash
        yield name if name.endswith(".md") else name + slash
