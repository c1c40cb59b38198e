"""The story of a change, for a terminal, a page or a program."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from lorelint import packs
from lorelint.changes.story import Highlight, RecordEdit, Story
from lorelint.groups import grouped
from lorelint.regex import regex
from lorelint.report.plain import encodable, printable
from lorelint.report.story.phrases import Limits, Line, brief
from lorelint.report.story.words import MOST_LINES, StoryWords, Topic, record_phrase
from lorelint.wording import counted

_WIDTH = 110
_MOST_GROUPS = 8
_MARKUP = regex(
    r"""
      [\\`*\[\]<>&|~\#$@]
    | (?<![^\W_])_ | _(?![^\W_])  # within a word, it means nothing
    | :(?=//) | (?<=www)\.        # would make a link
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What would start a list or underline a heading, such as `1.`, `-` or `==`.
_LIST_MARK = regex(r"^(\d*)([-+=.)])(?=[-=\s]|$)")


class _Section(NamedTuple):
    """A heading and its lines. With no lines, `title` is a sentence that stands alone."""

    title: str
    lines: list[Line]


def _pack_words(story: Story) -> list[StoryWords]:
    """Return the wording of each pack that has a part in a story. No other pack is loaded."""
    subjects = {highlight.what for highlight in story.highlights}
    subjects |= {record.what for record in story.records}
    if story.arcs:
        subjects.add("arc")
    pack_words = []
    for entry in packs.ENTRIES:
        if not subjects.isdisjoint(entry.story_subjects):
            words_class = packs.load(entry.name).history_hooks().story_words()
            pack_words.append(words_class(entry.story_subjects))
    return pack_words


class _Outline:
    """Lays a story out in sections of plain lines."""

    def __init__(self, story: Story, everything: bool) -> None:
        self._story = story
        self._limits = Limits(everything)
        self._pack_words = _pack_words(story)
        self._general_words = StoryWords()
        self._highlights_by_kind = grouped(story.highlights, lambda highlight: highlight.kind)

    def sections(self) -> list[_Section]:
        """Return the summary, each part that has any lines, and a note if anything was left out."""
        parts = [_Section("Do not miss", list(self._highlight_lines()))]
        for words in self._pack_words:
            parts.append(_Section(words.arcs_title, list(words.arc_lines(self._story, self._limits))))
        parts.append(_Section(self._records_title(), list(self._record_lines())))
        sections = [_Section(self._first_line(), [])]
        sections += [part for part in parts if part.lines]
        if self._limits.has_cut:
            sections.append(_Section("`lorelint diff --all` lists what is left out here.", []))
        return sections

    def _words_for(self, item: Highlight | RecordEdit) -> StoryWords:
        """Return the wording of the pack that owns an item, or else the general wording."""
        for words in self._pack_words:
            if words.owns(item):
                return words
        return self._general_words

    def _topic(self, highlight: Highlight) -> Topic:
        return self._words_for(highlight).topics()[highlight.kind]

    def _first_line(self) -> str:
        """Return the sentence that sums the story up, such as `Since 1a2b3c4: 2 deletions.`"""
        story = self._story
        since = f"Since {story.base[:7]}" if story.base else "From the very start"
        if not (story.highlights or story.arcs or story.records):
            return f"{since}: nothing in the story has changed."
        totals = ", ".join(self._totals())
        if not totals:
            return f"{since}."
        return f"{since}: {totals}."

    def _totals(self) -> Iterator[str]:
        """Yield the counts that sum the story up, losses first."""
        for highlights in self._highlights_by_kind.values():
            noun = self._topic(highlights[0]).noun
            if noun:
                yield counted(len(highlights), *noun)
        for words in self._pack_words:
            yield from words.totals(self._story)
        if self._story.records:
            yield counted(len(self._story.records), "other record")

    def _highlight_lines(self) -> Iterator[Line]:
        """Yield up to `MOST_LINES` lines for each kind of highlight, and then a count of the rest."""
        for kind, highlights in self._highlights_by_kind.items():
            texts: list[str] = []
            for words, own_highlights in grouped(highlights, self._words_for).items():
                texts += words.topics()[kind].describe(own_highlights, self._limits)
            label = self._topic(highlights[0]).label
            shown, rest = self._limits.split(texts, MOST_LINES)
            for text in shown:
                yield Line(label, text)
            if rest:
                files = counted(len({highlight.path for highlight in highlights}), "file")
                yield Line(label, f"{len(rest):,} more like these, in {files} altogether")

    def _records_title(self) -> str:
        """Return the heading of the first pack that has records here, or else the general one."""
        for record in self._story.records:
            words = self._words_for(record)
            if words is not self._general_words:
                return words.records_title
        return self._general_words.records_title

    def _record_lines(self) -> Iterator[Line]:
        """Yield the lines of the first few groups of records, and one that sums up the others."""
        groups = list(grouped(self._story.records, lambda record: (record.what, record.group)).values())
        shown, rest = self._limits.split(groups, _MOST_GROUPS)
        for records in shown:
            yield from self._group_lines(records, _most_records(len(groups)))
        if rest:
            names = self._limits.listed([brief(records[0].group) for records in rest], 6)
            total = sum(len(records) for records in rest)
            yield Line(names, f"{total:,} added or changed")

    def _group_lines(self, records: list[RecordEdit], most: int) -> Iterator[Line]:
        """Yield a group's heading, and up to `most` of its added records and as many of its changed ones."""
        by_how = grouped(records, lambda record: record.how)
        counts = [f"{len(same):,} {how}" for how, same in by_how.items()]
        yield Line(self._words_for(records[0]).group_label(records[0]), ", ".join(counts))
        for how, same in by_how.items():
            shown, rest = self._limits.split(same, most)
            for record in shown:
                yield Line("", record_phrase(record, self._limits), is_inner=True)
            other_ids = [brief(record.id, 40) for record in rest if record.id]
            if other_ids:
                yield Line("", f"also {how}: {self._limits.listed(other_ids, 6)}", is_inner=True)


def _most_records(group_count: int) -> int:
    """Return how many records of each group to show: the more groups, the fewer."""
    if group_count < 3:
        return 3
    if group_count < 6:
        return 2
    return 1


def _wrapped(line: Line) -> list[str]:
    """Return a line as rows for a terminal."""
    text = f"{line.label}: {line.text}" if line.label else line.text
    first_indent = "    - " if line.is_inner else "  "
    return textwrap.wrap(
        printable(text).rstrip(": "),
        _WIDTH,
        initial_indent=first_indent,
        subsequent_indent=" " * max(len(first_indent), 4),
        break_long_words=False,
        break_on_hyphens=False,
    )


def as_text(story: Story, everything: bool = False) -> str:
    """Return a story for a terminal. Unless `everything` is asked for, long lists are cut."""
    rows: list[str] = []
    for title, lines in _Outline(story, everything).sections():
        if rows:
            rows.append("")
        if lines:
            title = title.upper()
        rows += textwrap.wrap(title, _WIDTH)
        for line in lines:
            rows += _wrapped(line)
    # Wrapping may have brought `::` to the start of a row, where GitHub Actions takes it for a command.
    return "".join(f"{printable(row)}\n" for row in rows)


def _escaped(text: str) -> str:
    """Return a text in which nothing has a meaning in Markdown."""
    text = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    return _LIST_MARK.sub(r"\1\\\2", text)


def _list_item(line: Line) -> str:
    row = "  - " if line.is_inner else "- "
    if line.label:
        row += f"**{_escaped(line.label)}:** "
    return (row + _escaped(line.text)).rstrip()


def as_markdown(story: Story, everything: bool = False) -> str:
    """Return a story as Markdown. Unless `everything` is asked for, long lists are cut."""
    rows = ["## The story of this change"]
    for title, lines in _Outline(story, everything).sections():
        if lines:
            rows += ["", f"### {title}", ""]
            rows += [_list_item(line) for line in lines]
        else:
            rows += ["", title]
    return "\n".join(rows) + "\n"


def _json_data(value: object) -> object:
    """Return a value with each named tuple in it as a mapping, and each text fit to be encoded."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {encodable(key): _json_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_data(item) for item in value]
    if isinstance(value, str):
        return encodable(value)
    return value


def as_data(story: Story) -> object:
    """Return a story in the form of `diff --format json`."""
    return _json_data({"version": 1, **story._asdict()})
