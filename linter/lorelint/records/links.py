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

# An escape in a quoted field, such as `\xe9` or `\u00e9`.
_FIELD_ESCAPE = regex(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})")
_NOT_CONTENT = (".git", ".lorelint")
_SIGNS_OF_A_VAULT = (".obsidian", "publish.css")
_LARGEST_PAGE = 64 * MAX_BYTES
_ANY_PAGE = Shape(is_collection=True, may_lack_fields=True)


@lru_cache(maxsize=1 << 14)
def _shared_headings(lines: str) -> Headings:
    """Return the headings in some lines. Pages that are made from one template share the result."""
    return Headings(lines)


def has_links(kind: Kind) -> bool:
    """Return whether the links in a kind's files are checked."""
    return bool(kind.collection and kind.collection.links and kind.format.has_prose)


def is_markdown(path: str) -> bool:
    ending = path.rpartition(".")[2]
    return ending.lower() in formats.MARKDOWN.endings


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
    """Return a name as Obsidian compares it with others."""
    return composed(name).lower().replace("\N{NO-BREAK SPACE}", " ")


def link_key(name: str) -> str:
    """Return what a link's name shares with any path that it could lead to: the folded name, less `.md`."""
    file_name = base_name(posixpath.normpath(name))
    return re.sub(r"(?:\.md)+$", "", _folded(file_name))


def searchable(text: str) -> str:
    """Return a text in lower case, without the escapes by which a link or a field can spell a name."""
    from html import unescape

    # The digits after `\x` or `\u` are the character's number.
    text = _FIELD_ESCAPE.sub(lambda escape: chr(int(escape[0][2:], 16)), text)
    return _folded(unquote(unescape(text)))


def search_word(name: str) -> str:
    """Return the longest word in a name, by which to find the texts that may mention it.

    `My Oven-Guide` gives `guide`, which is in the `searchable` text however a link spells the spaces.
    """
    words: list[str] = re.findall(r"[^\W_]+", _folded(name))
    return max(words, key=len, default="")


def is_relative(link: Link) -> bool:
    """Return whether a link's name is a path from its own file's folder."""
    return not link.is_wiki or link.name.startswith(("./", "../"))


def from_folder(folder: str, name: str) -> str:
    """Return the path from the root of a name in a folder. It starts with `..` if it leaves the root."""
    path = posixpath.normpath(join(folder, name))
    if path == ".":
        return ""
    return path


def is_outside(path: str) -> bool:
    """Return whether a path from the root leaves the root."""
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
    """Return the offset at which a Markdown file's body starts, after any front matter."""
    return parse_page(text).body_start


def _in_folder(paths: list[str], folder: str) -> list[str]:
    """Return those of some sorted paths that lie below a folder."""
    if not folder:
        return paths
    start = bisect_left(paths, f"{folder}/")
    # `0` is the character after `/`.
    end = bisect_left(paths, f"{folder}0")
    return paths[start:end]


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
        """Each file's path, in order."""
        paths = []
        for name, entry in self._snapshot.list("").items():
            if name in _NOT_CONTENT:
                continue
            if entry is Entry.FOLDER:
                paths += [path for path, _ in walk(self._snapshot, name) if "/.git/" not in path]
            else:
                paths.append(name)
        return Names(sorted(paths))

    @cached_property
    def names(self) -> Names:
        """Each file's name, as a wikilink has it."""
        names = {composed(base_name(path)).removesuffix(".md") for path in self.paths}
        return Names(sorted(names))

    # Wikilinks

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """The sorted paths, under each folded tail: `A/b.md` is under `/a/b.md`, `a/b.md` and `b.md`."""
        by_tail: dict[str, list[str]] = {}
        for path in self.paths:
            # Obsidian keeps deleted notes there.
            if "/.trash/" in f"/{path}":
                continue
            tail = "/" + _folded(path)
            while tail:
                by_tail.setdefault(tail, []).append(path)
                tail = tail.partition("/")[2]
        return by_tail

    def _tail_for(self, name: str) -> str:
        """Return the key of `_by_tail` that a link's name stands for, which may have `.md` added."""
        tail = _folded(name)
        # A name with an ending, such as `map.png`, means that very file before `map.png.md`.
        if "." in base_name(tail) and tail in self._by_tail:
            return tail
        if f"{tail}.md" in self._by_tail:
            return f"{tail}.md"
        return tail

    def _ending_in(self, name: str) -> list[str]:
        """Return the paths that end in a name, in any letter case and with or without `.md`."""
        return self._by_tail.get(self._tail_for(name), [])

    def only(self, name: str) -> str | None:
        """Return the file that has a name, in any letter case and with or without `.md`, if only one has."""
        paths = self._ending_in(name)
        if len(paths) == 1:
            return paths[0]
        return None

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
        """Return the file that a wikilink in a folder leads to, as Obsidian would choose it, or None."""
        if name.startswith(("./", "../")):
            path = from_folder(folder, name)
            if is_outside(path):
                return path
            paths = self._ending_in(f"/{path}")
            return paths[0] if paths else None
        paths = self._ending_in(name)
        if not paths:
            return None
        # In a vault even a lone match must be tested, since it may lie outside that vault.
        if len(paths) == 1 and not self.vault_of(folder):
            return paths[0]
        if (folder, name) not in self._chosen:
            self._chosen[folder, name] = self._choose(folder, name, paths)
        return self._chosen[folder, name]

    def _choose(self, folder: str, name: str, paths: list[str]) -> str | None:
        """Choose among the `paths` that end in a wikilink's name, within the note's vault.

        The name as a path from the vault's root wins, then the shortest path in the note's folder, and then
        the shortest further out.
        """
        vault = self.vault_of(folder)
        root = vault or ""
        at_very_path = self._by_tail.get("/" + join(_folded(root), self._tail_for(name)))
        if at_very_path:
            in_same_case = (join(root, name), join(root, f"{name}.md"))
            for path in at_very_path:
                if path in in_same_case:
                    return path
            return at_very_path[0]
        near = _in_folder(paths, folder)
        while not near and folder != root:
            # Git often ignores Obsidian's settings, and then any folder above the note may be its vault.
            folder = parent(folder) if vault is None else vault
            near = _in_folder(paths, folder)
        return min(near, key=len, default=None)

    # Ordinary links

    def holds(self, path: str) -> bool:
        """Return whether there is a file, or a folder with files, at a path. Git keeps no empty folder."""
        entry = entry_at(self._snapshot, path)
        if entry is Entry.FOLDER:
            return any(walk(self._snapshot, path))
        return entry is not None

    def _in_either_form(self, folder: str, name: str) -> str | None:
        """Return the path of a name in a folder. macOS saves accented names in the decomposed form."""
        for form in ("NFC", "NFD"):
            path = join(folder, normalize(form, name))
            if entry_at(self._snapshot, path):
                return path
        return None

    def _by_path(self, path: str) -> str | None:
        """Return a path as the snapshot spells it, or None if there is nothing there."""
        if is_outside(path) or self.holds(path):
            return path
        reached = ""
        for name in path.split("/"):
            if entry_at(self._snapshot, reached) in (Entry.LINK, Entry.SUBMODULE):
                # What lies behind it is not known.
                return path
            inner = self._in_either_form(reached, name)
            if not inner:
                return None
            reached = inner
        if self.holds(reached):
            return reached
        return None

    def find(self, folder: str, name: str, is_wiki: bool) -> str | None:
        """Return the path that a link's name leads to from a folder. One that leaves the root is trusted."""
        if is_wiki:
            return self._by_wikilink(folder, name)
        path = from_folder(folder, name)
        if entry_at(self._snapshot, path) is Entry.FILE:
            return path
        target = self._by_path(path)
        if target is None:
            return self._by_path(f"{path}.md")
        return target

    def of(self, link: Link, source: str) -> str | None:
        """Return the path that a link in the file `source` leads to. One with no name stays in that file."""
        if not link.name:
            return source
        return self.find(parent(source), link.name, link.is_wiki)

    # Headings

    def note(self, page: Record) -> None:
        """Keep the headings of a file that has been read for its fields, so that no link reads it again."""
        if not isinstance(page.kind.format, formats.FrontMatter) or not page.name.endswith(".md"):
            return
        # Only where the front matter was read without fault is it sure where the body starts.
        if not page.fields or page.faults or page.path in self._heading_lines:
            return
        lines = heading_lines(page.text[page.body_start :])
        if lines is not None:
            self._heading_lines[page.path] = lines

    def outline(self, path: str) -> Headings | None:
        """Return what `headings` does, often more quickly, but with offsets that mean nothing."""
        if path in self._heading_lines:
            return _shared_headings(self._heading_lines[path])
        return self.headings(path)

    def headings(self, path: str) -> Headings | None:
        """Return a file's headings, or None unless it is a Markdown file that can be read."""
        if path not in self._headings:
            self._headings[path] = self._read_headings(path)
        return self._headings[path]

    def _read_headings(self, path: str) -> Headings | None:
        if not is_markdown(path) or entry_at(self._snapshot, path) is not Entry.FILE:
            return None
        try:
            with self._snapshot.open(path) as stream:
                text = decode(stream.read(_LARGEST_PAGE + 1), _LARGEST_PAGE)
        except Malformed:
            return None
        return Headings(text, body_start(text))


def _steps(path: str) -> list[str]:
    if not path:
        return []
    return path.split("/")


def _relative_name(path: str, folder: str, wants_dot: bool) -> str:
    """Return the way from a folder to a path. With `wants_dot`, one that leads down starts with `./`."""
    # `relpath` would look at the working folder, and could not keep a path that leaves the root.
    up = _steps(folder)
    down = _steps(path)
    while up and down and up[0] == down[0]:
        del up[0]
        del down[0]
    steps = [".."] * len(up) + down
    if not steps:
        return "."
    if wants_dot and steps[0] != "..":
        steps.insert(0, ".")
    return "/".join(steps)


def names_for(path: str, source: str, like: Link) -> Iterator[str]:
    """Yield the names that a link in the file `source` could give a path, those most `like` a link first."""
    names = []
    if not is_relative(like):
        # A wikilink keeps at least as many folders in its name as it has.
        steps = path.split("/")
        fewest = min(like.name.count("/") + 1, len(steps))
        names = ["/".join(steps[-count:]) for count in range(fewest, len(steps) + 1)]
    names.append(_relative_name(path, parent(source), wants_dot=like.is_wiki or like.name.startswith("./")))
    slash = "/" if like.name.endswith("/") else ""
    for name in map(composed, names):
        if not name.endswith(".md"):
            yield name + slash
            continue
        # A link that leaves out `.md` goes on doing so, if that still leads to the file.
        if not like.name.lower().endswith(".md"):
            yield name.removesuffix(".md") + slash
        yield name
