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
from lorelint.records.references import naming_at
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.rule import Problem, Repair, rule
from lorelint.sources.snapshot import Entry, base_name, parent
from lorelint.wording import command_line, nearest, numbers_differ, quoted, suggestion


def _target(link: Link, source: str, state: State) -> str | None:
    ask = state.wikilink_target if link.is_wiki else state.path_target
    path = ask(parent(source), link.name) if link.name else source
    # With a `..` too many, a link leaves the root and then names one of the root's own files.
    inside = path and path[0] == "." and re.fullmatch(r"(?:\.\./)++(.+/.+)", path)
    return None if inside and state.entry(inside[1]) is Entry.FILE else path


def _name_for(path: str | None, link: Link, record: Record, state: State) -> str | None:
    """What the link would have to say to lead to a file."""
    for name in names_for(path, record.path, link) if path else ():
        if _target(link._replace(name=name), record.path, state) == path:
            return None if link.is_wiki and set(name) & set("#|[]") else link.spelled(name, record.text)
    return None


def _is_of_another_folder(name: str, path: str) -> bool:
    """`api/index.md` is known by its folder, so `blog/index.md` is not that page moved."""
    said, its = (base_name(parent(each)).lower() for each in (name, path))
    is_index = base_name(name).lower().partition(".")[0] in ("index", "_index", "readme")
    return is_index and said not in ("", ".", "..", its)


def _written_path(link: Link, record: Record) -> str:
    """Return the path that a link spells out, from the root."""
    if is_relative(link):
        return from_folder(parent(record.path), link.name)
    return link.name


def _has_other_numbers(written: str, path: str) -> bool:
    """Tell whether two paths are numbered differently, as `2023/minutes.md` and `2024/minutes.md` are."""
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
    if link.name.startswith("www."):
        return "If it is a web address, put `https://` before it."
    line = re.fullmatch(r"(.+):(\d+)", link.name)
    if line and not link.is_wiki:
        return f"To link to a line, write {quoted(f'{line[1]}#L{line[2]}', 300)}."
    close = nearest(base_name(link.name.rstrip("/")).removesuffix(".md"), state.file_names())
    if close:
        path = state.wikilink_target(parent(record.path), close)
        meant = _proposal(path, link, record, state)
        if meant:
            return f"Did you mean {quoted(meant, 300)}?"
    return "Correct the link, or add that file. One that git ignores does not count."


def _no_file(link: Link, record: Record, state: State) -> Problem:
    place = Place(span=link.span)
    message = f"there is no file {quoted(link.name, 300)} for this link to lead to"
    unstaged = state.disk and _target(link, record.path, state.disk())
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
    where = quoted(path, 300) if link.name else "this file"
    thing = "block" if link.fragment.startswith("^") else "heading"
    otherwise = f"Name a {thing} that it has, or take away the part from `#` on."
    if link.is_wiki:
        hint = suggestion(link.fragment, headings.titles, otherwise)
    else:
        # The heading `Version 1.2` is `#version-12`, which is not another number.
        hint = suggestion(slug(link.fragment), headings.slugs, otherwise)
    message = f"{where} has no {thing} {quoted(link.fragment)} for this link to lead to"
    return Problem(Place(span=link.span), message, hint)


def _leads_loosely(link: Link, record: Record, state: State) -> bool:
    """Whether a link that names no file from its own folder may work in a site, in Obsidian or by an id."""
    if link.is_wiki:
        return bool(record.kind.id and state.record_path(record.kind.key, link.name))
    is_route = not re.search(r"(?i)\.(?!html?$)[a-z][a-z0-9]{0,7}$", link.name)
    # `@site/` and `~/` stand for a folder that only the site's settings know.
    tail = re.sub(r"^(?:(?:\.\.?|@\w*|~)/)+", "", link.name)
    return is_route or state.wikilink_target("", tail) is not None


def _fault(link: Link, record: Record, state: State) -> Problem | None:
    if link.never_reported:
        return None
    if (path := _target(link, record.path, state)) is None:
        is_loose = record.kind.collection and record.kind.collection.loose_links
        return None if is_loose and _leads_loosely(link, record, state) else _no_file(link, record, state)
    headings = state.headings_in(path) if link.fragment else None
    if headings and headings.find(link.fragment, link.is_wiki) is None:
        return _no_heading(link, path, headings)
    return None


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
        for keys, _, link in links_in_fields(record.data):
            if not naming_at(record.kind, keys) and (problem := _fault(link, record, unit.state)):
                yield problem._replace(place=Place(keys), fix=None)
    for link in links_in(record.text, record.body_start):
        if problem := _fault(link, record, unit.state):
            yield problem


def _plain(heading: str) -> str:
    """A colon or an emoji does not make it another heading. `C++` and `C#` are two."""
    return "-".join(slug(heading.replace("+", "p").replace("#", "s")).replace("-", " ").split()) or heading


@rule("missing-heading", Severity.ERROR, "record")
def missing_heading(record: Record, unit: Unit) -> Iterator[Problem]:
    """A body lacks a heading that its collection asks for.

    `headings` lists the sections that every file must have, such as a decision's context and its outcome.
    They may be of any level, in any order and in any letter case.

    Add the heading, or correct its spelling.
    """
    wanted = record.kind.collection.headings if record.kind.collection else ()
    if not wanted or record.prose is None or record.keys:
        return
    found = {_plain(title(each)): each for each in Headings(record.text, record.body_start).all}
    names = {_plain(name.lstrip("# ")): name.lstrip("# ") for name in wanted}
    spare = [title(each) for key, each in found.items() if key not in names]
    for name in (name for key, name in names.items() if key not in found):
        close = nearest(name, spare)
        hint = f"Is {quoted(close)} meant to be it?" if close else f"Add the line {quoted(f'## {name}')}."
        yield Problem(Place(), f"the heading {quoted(name)} is missing", hint, offending=name)


RULES = (broken_link, missing_heading)
