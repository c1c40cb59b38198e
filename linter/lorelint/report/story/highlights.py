"""What a reviewer must not miss, with whatever happened to many told once."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lorelint.changes.story import Highlight
from lorelint.groups import grouped
from lorelint.report.story.phrases import Line, Room, brief, contrast, said, stem, titled
from lorelint.wording import counted, listed

Highlights = list[Highlight]
_MOST_LINES = 8
_PLURALS = {"memory": "memories", "entry": "entries", "growth": "growth entries"}
_DETAILS = {
    "unreadable": "can no longer be read",
    "moved": "is out of its order",
    "joined": "no longer has a line to itself",
}


def _names(found: Highlights, room: Room, most: int = 3) -> str:
    return room.some([brief(name) for name in dict.fromkeys(each.name for each in found)], most)


def _who(found: Highlights, room: Room) -> str:
    return counted(len(found), "NPC") if room.split(found, 3)[1] else _names(found, room)


def _is_soul(each: Highlight) -> bool:
    return each.what in ("soul", "town")


def _subject(each: Highlight) -> str:
    if each.what == "memory":
        return f"{brief(each.name)}'s memory {stem(each.path)}"
    if _is_soul(each):
        return f"{brief(each.name)}'s soul"
    return ("an entry of " if each.what == "entry" and not each.field else "") + brief(each.path, 120)


def _rank(each: Highlight) -> tuple[bool, bool]:
    """A soul is the worst loss, and a draft the least."""
    return not _is_soul(each), each.detail == "draft"


def _draft(each: Highlight) -> str:
    return " (a draft)" if each.detail == "draft" else ""


def _deleted(found: Highlights, room: Room) -> Iterator[str]:
    def owner(each: Highlight) -> str:
        return each.path if each.what == "entry" else each.name

    souls = list(filter(_is_soul, found))
    if len(souls) > _MOST_LINES and not room.everything:
        yield f"the souls of {_names(souls, room, 40)}"
    groups = grouped(found, owner).items()
    for name, lost in sorted(groups, key=lambda group: min(map(_rank, group[1]))):
        kinds = grouped(lost, lambda each: each.what)
        whole = ["the soul"] if kinds.pop("soul", None) or kinds.pop("town", None) else []
        counts = [counted(len(some), what, _PLURALS.get(what, "")) for what, some in kinds.items()]
        in_full = len(lost) < 3 or room.everything
        items = [_lost(each, in_full) + _draft(each) for some in kinds.values() for each in some]
        if len(lost) == 1 and lost[0].what == "file":
            yield items[0]
        else:
            yield f"{listed(whole + counts, 'and')} of {brief(name, 120)}: {room.some(items, 3)}".rstrip(": ")


def _lost(each: Highlight, in_full: bool) -> str:
    if each.what in ("wound", "growth"):
        return f"{brief(each.field or each.what)} from {stem(str(each.before))}"
    if each.what == "entry":
        return titled(each.field, each.before if in_full or not each.field else None, 70)
    name = stem(each.path) if each.what == "memory" else brief(each.path, 120)
    if isinstance(each.before, int):
        return f"{name} (with {counted(each.before, 'entry', 'entries')})"
    return f"{name} {said(each.before, 70)}" if each.before and in_full else name


def _rewriting(each: Highlight) -> str:
    subject = brief(each.field) if each.field else said(each.before)
    if each.detail in _DETAILS:
        return f"{subject} {_DETAILS[each.detail]}"
    if each.after is None:
        return f"{subject} lost {said(each.before)}" if each.detail else f"{subject} is gone{_was(each)}"
    return f"{brief(each.field or '')} {contrast(each.before, each.after)}".strip()


def _was(each: Highlight) -> str:
    return f" (it was {said(each.before)})" if each.field else ""


def _rewritten(found: Highlights, room: Room) -> Iterator[str]:
    """Souls come first, and then texts before fields."""
    found = sorted(found, key=lambda each: (each.what != "soul", each.field is not None))
    for edits in grouped(found, lambda each: (each.path, each.what)).values():
        yield f"{_subject(edits[0])}, {room.some(list(map(_rewriting, edits)), 2, are_clauses=True)}"


def _short(path: str) -> str:
    return brief(re.sub(r".*/npcs/", "", path).replace("/memories/", "/"), 120)


def _amended(found: Highlights, room: Room) -> Iterator[str]:
    for reason, same in grouped(found, lambda each: each.detail).items():
        yield f"{room.some([_short(each.path) for each in same], 2)}, because {said(reason, 300)}"


def _died(found: Highlights, room: Room) -> Iterator[str]:
    yield room.some(
        [brief(each.name) + (f" (on {brief(each.after)})" if each.after else "") for each in found], 40
    )


def _returned(found: Highlights, room: Room) -> Iterator[str]:
    yield _names(found, room, 40)


def _introduced(each: Highlight) -> str:
    facts: Any = each.after
    known = [brief(facts[name], 40) for name in ("age", "occupation") if facts.get(name) is not None]
    known = ["a placeholder"] if each.detail else known + ["dead"] * (facts.get("alive") is False)
    return brief(each.name) + (f" ({', '.join(known)})" if known else "")


def _arrived(found: Highlights, room: Room) -> Iterator[str]:
    yield room.some(list(map(_introduced, found)), 20)


def _renamed(found: Highlights, _: Room) -> Iterator[str]:
    def towns(each: Highlight) -> tuple[str, ...]:
        return tuple(re.sub(r"/(environment|npcs/[^/]+)$", "", str(x)) for x in (each.before, each.after))

    moved = {towns(each) for each in found if each.what == "town"}
    for each in sorted(found, key=lambda each: each.what != "soul"):
        old, new = towns(each) if each.what == "town" else (str(each.before), str(each.after))
        if each.what == "soul" and towns(each) in moved and stem(old) == stem(new):
            continue  # It went with its town.
        is_short = each.what != "file" and stem(old) != stem(new)
        old, new = (stem(path) if is_short else brief(path, 120) for path in (old, new))
        leads = {
            "soul": f"{brief(each.name)}, ",
            "memory": f"{brief(each.name)}'s memory ",
            "town": "the town ",
        }
        by_hand = ", by hand and not with lorelint rename" if each.detail and each.what != "town" else ""
        yield f"{leads.get(each.what, '')}{old} → {new}{by_hand}"


def _aging(each: Highlight) -> int:
    before, after = each.before, each.after
    return after - before if each.field == "age" and isinstance(before, int) and isinstance(after, int) else 0


def _identity(found: Highlights, room: Room) -> Iterator[str]:
    together = {years: same for years, same in grouped(found, _aging).items() if years > 0 and len(same) > 2}
    alone = (each for each in found if _aging(each) not in together)
    by_soul = grouped(alone, lambda each: each.path)
    # A birthday is the least of these, so it is the first to be left out.
    for edits in sorted(by_soul.values(), key=lambda edits: all(map(_aging, edits))):
        told = (f"{brief(each.field)} {contrast(each.before, each.after)}" for each in edits)
        yield f"{brief(edits[0].name)}, {'; '.join(told)}"
    for years, same in together.items():
        yield f"{_who(same, room)} are {counted(years, 'year')} older"


def _span(each: Highlight) -> tuple[bool, int, int]:
    years, months = map(int, re.findall(r"\d+", str(each.detail)))
    return str(each.after) < str(each.before), years, months


def longest_time(found: Highlights) -> str:
    """How far the clock that went furthest has moved."""
    is_backward, years, months = max(map(_span, found), key=lambda span: span[1:])
    parts = [counted(number, unit) for number, unit in ((years, "year"), (months, "month")) if number]
    return f"{' and '.join(parts) or 'less than a month'} {'BACKWARD' if is_backward else 'passed'}"


def _time(found: Highlights, room: Room) -> Iterator[str]:
    """NPCs whose clocks moved by about as much are told together."""
    groups = grouped(found, lambda each: _span(each)[:2])
    for _, same in sorted(groups.items(), reverse=True):
        longest, bound = max(same, key=_span), "up to " * (len(set(map(_span, same))) > 1)
        example = "such as " * any(each.before != longest.before for each in same)
        dates = f"{example}{longest.before} → {longest.after}"
        yield f"{bound}{longest_time(same)} for {_who(same, room)} ({dates})"


def _setting(found: Highlights, _: Room) -> Iterator[str]:
    for each in found:
        if each.what == "schema":
            yield f"the schema {brief(each.path, 120)} was edited"
        elif each.before is None:
            yield f"{brief(each.field)} is set to {brief(each.after, 90)}"
        elif each.after is None:
            yield f"{brief(each.field)} is gone. It was {brief(each.before, 90)}"
        else:
            yield f"{brief(each.field)} {contrast(each.before, each.after)}"


def _broken(found: Highlights, room: Room) -> Iterator[str]:
    paths = list(map(_short, dict.fromkeys(each.path for each in found)))
    yield f"{room.some(paths, 2)}. Only what can be read is told; lorelint check says what is wrong"


_KINDS: dict[str, tuple[str, Callable[[Highlights, Room], Iterator[str]]]] = {
    "deleted": ("Deleted", _deleted),
    "rewritten": ("Rewritten", _rewritten),
    "amended": ("Amended", _amended),
    "died": ("Died", _died),
    "returned": ("Back from the dead", _returned),
    "arrived": ("New", _arrived),
    "written": ("No longer a placeholder", _arrived),
    "renamed": ("Renamed", _renamed),
    "identity": ("Changed", _identity),
    "time": ("Time", _time),
    "setting": ("Settings", _setting),
    "broken": ("Broken", _broken),
}


def highlight_lines(highlights: Highlights, room: Room) -> Iterator[Line]:
    for kind, found in grouped(highlights, lambda each: each.kind).items():
        label, tell = _KINDS[kind]
        shown, rest = room.split(list(tell(found, room)), _MOST_LINES)
        yield from (Line(label, text) for text in shown)
        if rest:
            files = counted(len({each.path for each in found}), "file")
            yield Line(label, f"{len(rest):,} more like these, in {files} altogether")
