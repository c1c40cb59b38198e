"""Reads and applies the patches of `apply_patch`, whose hunks have context and no line numbers."""

from collections.abc import Callable
from typing import NamedTuple

_ADD = "*** Add File:"
_DELETE = "*** Delete File:"
_UPDATE = "*** Update File:"
_MOVE = "*** Move to:"
_END_OF_FILE = "*** End of File"
_END_OF_PATCH = "*** End Patch"
# The agents look for a hunk's lines exactly, and then with less and less regard for spaces.
_COMPARISONS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


class Unpredictable(Exception):
    """What a tool will make of a file cannot be worked out."""


class Section(NamedTuple):
    """The part of a patch that is about one file."""

    header: str
    path: str
    new_path: str
    """The same as `path`, unless the file is moved."""
    lines: list[str]

    @property
    def adds_file(self) -> bool:
        return self.header == _ADD

    @property
    def deletes_file(self) -> bool:
        return self.header == _DELETE


class _Hunk(NamedTuple):
    landmark: str
    """A line that comes somewhere before the hunk, or the empty text."""
    lines: list[str]


def read_sections(patch: str) -> list[Section]:
    """Return a patch's sections, in order."""
    sections: list[Section] = []
    for line in patch.replace("\r\n", "\n").rstrip().split("\n"):
        if line.rstrip() == _END_OF_PATCH:
            break
        name, colon, path = line.partition(":")
        header = name + colon
        if header in (_ADD, _DELETE, _UPDATE):
            sections.append(Section(header, path.strip(), path.strip(), []))
        elif sections and header == _MOVE:
            sections[-1] = sections[-1]._replace(new_path=path.strip())
        elif sections:
            sections[-1].lines.append(line)
    return sections


def added_text(section: Section) -> str:
    """Return the text of a file that a section adds."""
    return "".join(f"{line[1:]}\n" for line in section.lines if line.startswith("+"))


def _read_hunks(section: Section) -> list[_Hunk]:
    """Split a section's lines at each `@@`. Raise `Unpredictable` for a line that no hunk may hold."""
    hunks = [_Hunk("", [])]
    for line in section.lines:
        if line.startswith("@@"):
            hunks.append(_Hunk(line.removeprefix("@@").strip(), []))
        elif line[:1] in ("", " ", "+", "-") or line == _END_OF_FILE:
            hunks[-1].lines.append(line)
        else:
            raise Unpredictable
    for hunk in hunks:
        # A bare empty line at the end only parts a hunk from the next.
        while hunk.lines and not hunk.lines[-1]:
            hunk.lines.pop()
    return hunks


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    """Return the first index, from `start` on, at which some lines stand."""
    for simplify in _COMPARISONS:
        simple_lines = [simplify(line) for line in lines]
        simple_wanted = [simplify(line) for line in wanted]
        for index in range(start, len(lines) - len(wanted) + 1):
            if simple_lines[index : index + len(wanted)] == simple_wanted:
                return index
    raise Unpredictable


def updated_text(section: Section, text: str) -> str:
    """Return a file's text after a section's hunks, or raise `Unpredictable` if one does not fit."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    appended = []
    position = 0
    for hunk in _read_hunks(section):
        if hunk.landmark:
            position = _find(lines, [hunk.landmark], position) + 1
        # A line's first character says whether it stays (a space), goes (`-`) or comes (`+`).
        old_lines = [line[1:] for line in hunk.lines if line[:1] in ("", " ", "-")]
        new_lines = [line[1:] for line in hunk.lines if line[:1] in ("", " ", "+")]
        # A hunk that only adds has no lines to be found by, and goes at the end of the file.
        if not old_lines:
            appended += new_lines
            continue
        if _END_OF_FILE in hunk.lines:
            position = max(position, len(lines) - len(old_lines))
        position = _find(lines, old_lines, position)
        lines[position : position + len(old_lines)] = new_lines
        position += len(new_lines)
    return "".join(f"{line}\n" for line in lines + appended)
