"""The links and headings in a body."""

import re
from collections.abc import Iterator

from lorelint.documents.headings import Headings, slug, title
from lorelint.documents.links import Link, links_in
from lorelint.documents.text import composed
from lorelint.editing.steps import Fix, ReplaceText
from lorelint.model import Place, Severity
from lorelint.records.links import from_folder, has_links, is_relative, links_in_fields, names_for
from lorelint.records.record import Record
from lorelint.records.references import spec_at
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.regex import regex
from lorelint.rules.rule import Problem, Repair, rule
from lorelint.sources.snapshot import Entry, base_name, parent
from lorelint.wording import command_line, nearest, numbers_differ, quoted, suggestion

# One or more `../`, and then a path with a folder in it.
_ABOVE_THE_ROOT = regex(r"(?:\.\./)++(.+/.+)")
# An ending such as `.md` or `.png`. A route may end in `.html`.
_FILE_ENDING = regex(r"(?i)\.(?!html?$)[a-z][a-z0-9]{0,7}$")
# `./`, `../`, and `@site/` or `~/`, which stand for a folder that only the site's settings know.
_LEADING_FOLDERS = regex(r"^(?:(?:\.\.?|@\w*|~)/)+")


def _target(link: Link, source: str, state: State) -> str | None:
    """Return the path that a link in the file `source` leads to, or None if it leads nowhere."""
    if not link.name:
        return source
    if link.is_wiki:
        path = state.wikilink_target(parent(source), link.name)
    else:
        path = state.path_target(parent(source), link.name)
    if path and path.startswith("../"):
        # With a `..` too many, a link leaves the root and then names one of the root's own files.
        from_root = _ABOVE_THE_ROOT.fullmatch(path)
        if from_root and state.entry(from_root[1]) is Entry.FILE:
            return None
    return path


def _name_for(path: str, link: Link, record: Record, state: State) -> str | None:
    """Return what a link would have to say to lead to a file, if it can."""
    for name in names_for(path, record.path, link):
        if _target(link._replace(name=name), record.path, state) != path:
            continue
        # These have a meaning inside `[[…]]`, and cannot be escaped there.
        if link.is_wiki and any(mark in name for mark in "#|[]"):
            return None
        return link.spelled(name, record.text)
    return None


def _is_of_another_folder(name: str, path: str) -> bool:
    """Return whether a link names an index page, such as `api/index.md`, and `path` is another folder's.

    Such a page is known by its folder, so one with the same file name elsewhere is not what was meant.
    """
    stem = base_name(name).lower().partition(".")[0]
    if stem not in ("index", "_index", "readme"):
        return False
    named_folder = base_name(parent(name)).lower()
    return named_folder not in ("", ".", "..", base_name(parent(path)).lower())


def _written_path(link: Link, record: Record) -> str:
    """Return the path that a link spells out, from the root."""
    if is_relative(link):
        return from_folder(parent(record.path), link.name)
    return link.name


def _has_other_numbers(written: str, path: str) -> bool:
    """Return whether two paths are numbered differently, as `2023/minutes.md` and `2024/minutes.md` are."""
    in_folder = numbers_differ(parent(written), parent(path))
    return in_folder or numbers_differ(base_name(written), base_name(path))


def _proposal(path: str | None, link: Link, record: Record, state: State) -> str | None:
    """Return what a broken link should say to lead to a file, unless it cannot have meant that file."""
    # A link to a missing `README.md` does not mean the one that it stands in.
    if path is None or path == record.path or _has_other_numbers(_written_path(link, record), path):
        return None
    return _name_for(path, link, record, state)


def _link_fix(link: Link, record: Record, path: str, meant: str) -> Fix | None:
    """Return the fix that leads a link to the one file of its name. Only mending letter case is safe."""
    if link.name.endswith("/") or _is_of_another_folder(link.name, path):
        return None
    written = _written_path(link, record).lower()
    is_same_path = composed(path).lower() in (written, f"{written}.md")
    return Fix((ReplaceText((link.start, link.name_end), meant),), safe=is_same_path)


def _no_file_hint(link: Link, record: Record, state: State) -> str:
    """Return the hint for a broken link when no file has its name."""
    if link.name.startswith("www."):
        return "If it is a web address, put `https://` before it."
    # As in `main.py:12`.
    with_line = re.fullmatch(r"(.+):(\d+)", link.name)
    if with_line and not link.is_wiki:
        file, line = with_line.groups()
        return f"To link to a line, write {quoted(f'{file}#L{line}', 300)}."
    close = nearest(base_name(link.name.rstrip("/")).removesuffix(".md"), state.file_names())
    if close:
        path = state.wikilink_target(parent(record.path), close)
        meant = _proposal(path, link, record, state)
        if meant:
            return f"Did you mean {quoted(meant, 300)}?"
    return "Correct the link, or add that file. One that git ignores does not count."


def _no_file(link: Link, record: Record, state: State) -> Problem:
    """Return the problem of a link that leads to no file, with a fix if just one file has its name."""
    place = Place(span=link.span)
    message = f"there is no file {quoted(link.name, 300)} for this link to lead to"
    # The staged files are being checked, and the target may be only in the work tree.
    if state.disk:
        unstaged = _target(link, record.path, state.disk())
        if unstaged:
            hint = f"It is written, but not staged. Run `git add {command_line(unstaged)}`."
            return Problem(place, message, hint)
    namesake = state.only_file(base_name(link.name.rstrip("/")))
    meant = _proposal(namesake, link, record, state)
    if namesake and meant:
        hint = f"Did you mean {quoted(meant, 300)}?"
        return Problem(place, message, hint, _link_fix(link, record, namesake, meant))
    return Problem(place, message, _no_file_hint(link, record, state))


def _no_heading(link: Link, path: str, headings: Headings) -> Problem:
    """Return the problem of a link whose file lacks the heading or block after its `#`."""
    where = quoted(path, 300) if link.name else "this file"
    thing = "block" if link.fragment.startswith("^") else "heading"
    last_resort = f"Name a {thing} that it has, or take away the part from `#` on."
    if link.is_wiki:
        hint = suggestion(link.fragment, headings.titles, last_resort)
    else:
        # The heading `Version 1.2` is `#version-12`, which is not another number.
        hint = suggestion(slug(link.fragment), headings.slugs, last_resort)
    message = f"{where} has no {thing} {quoted(link.fragment)} for this link to lead to"
    return Problem(Place(span=link.span), message, hint)


def _loose_target(link: Link, record: Record, state: State) -> str | None:
    """Return the file that a link leads to by a record's id, or by the end of its path as in Obsidian."""
    if not link.is_wiki:
        return state.wikilink_target("", _LEADING_FOLDERS.sub("", link.name))
    if record.kind.id is None:
        return None
    return state.record_path(record.kind.key, link.name)


def _leads_loosely(link: Link, record: Record, state: State) -> bool:
    """Return whether a link that names no file from its folder may work in a site, in Obsidian or by id."""
    if not link.is_wiki and not _FILE_ENDING.search(link.name):
        return True  # It is a route, which only the site can follow.
    return _loose_target(link, record, state) is not None


def destination(link: Link, record: Record, state: State) -> str | None:
    """Return the path that a link in a record leads to, allowing for its collection's `loose_links`."""
    path = _target(link, record.path, state)
    collection = record.kind.collection
    if path is None and collection and collection.loose_links:
        return _loose_target(link, record, state)
    return path


def _link_problem(link: Link, record: Record, state: State) -> Problem | None:
    """Return the problem of a link that leads to no file or no heading, or None if it works."""
    if link.never_reported:
        return None
    path = _target(link, record.path, state)
    if path is None:
        collection = record.kind.collection
        if collection and collection.loose_links and _leads_loosely(link, record, state):
            return None
        return _no_file(link, record, state)
    if link.fragment:
        headings = state.headings_in(path)
        if headings and headings.find(link.fragment, link.is_wiki) is None:
            return _no_heading(link, path, headings)
    return None


def _field_link_problems(record: Record, state: State) -> Iterator[Problem]:
    """Yield the problems of the wikilinks in fields, but for those that are declared as references."""
    for keys, _, link in links_in_fields(record.data):
        if spec_at(record.kind, keys):
            continue
        problem = _link_problem(link, record, state)
        if problem:
            # The link's offsets count from the start of its field's value, so they are of no use here.
            yield problem._replace(place=Place(keys), fix=None)


# Its fixes go by offsets, so they wait for those that move text or files.
@rule("broken-link", Severity.ERROR, "record", repair=Repair(stage=9))
def broken_link(record: Record, unit: Unit) -> Iterator[Problem]:
    """A link or picture in a body leads to no file, or to no heading in it.

    With `links = true`, a `[[wikilink]]` is followed as Obsidian follows it, and any other link as GitHub
    does. Web addresses are left alone. `field_links` adds the wikilinks in fields, and `loose_links`
    accepts what only a site or Obsidian could follow.

    Correct the link, or add the file or the heading. `lorelint fix` mends a path that is wrong only in
    its letter case. With `--unsafe`, it also leads a link to the one file of that name in another folder.
    """
    if not has_links(record.kind) or record.prose is None or record.keys:
        return
    if record.kind.collection and record.kind.collection.field_links:
        yield from _field_link_problems(record, unit.state)
    for link in links_in(record.text, record.body_start):
        problem = _link_problem(link, record, unit.state)
        if problem:
            yield problem


def _heading_key(heading: str) -> str:
    """Return a heading as it is compared: a colon or an emoji makes no difference, but `C++` is not `C#`."""
    # `slug` drops all punctuation, so `+` and `#` are first spelled out.
    words = slug(heading.replace("+", "plussign").replace("#", "sharpsign")).replace("-", " ").split()
    return "-".join(words) or heading


@rule("missing-heading", Severity.ERROR, "record")
def missing_heading(record: Record, unit: Unit) -> Iterator[Problem]:
    """A body lacks a heading that its collection asks for.

    `headings` lists the sections that every file must have, such as a decision's context and its outcome.
    They may be of any level, in any order and in any letter case.

    Add the heading, or correct its spelling.
    """
    collection = record.kind.collection
    if not collection or not collection.headings or record.prose is None or record.keys:
        return
    present_titles = [title(heading) for heading in Headings(record.text, record.body_start).all]
    present = {_heading_key(text): text for text in present_titles}
    required_titles = [heading.lstrip("# ") for heading in collection.headings]
    required = {_heading_key(text): text for text in required_titles}
    other_titles = [text for key, text in present.items() if key not in required]
    for key, text in required.items():
        if key in present:
            continue
        hint = f"Add the line {quoted(f'## {text}')}."
        close = nearest(text, other_titles)
        if close:
            hint = f"Is {quoted(close)} meant to be it?"
        yield Problem(Place(), f"the heading {quoted(text)} is missing", hint, offending=text)


RULES = (broken_link, missing_heading)
