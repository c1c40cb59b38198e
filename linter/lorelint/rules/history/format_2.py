"""Matches an amendment of format 2, which has no `format` field, with findings whose digests it lacks.

Such an amendment names a lost passage by its words alone, without signs, code or links. For the repair of
an unreadable file, its digests have no counterpart among today's findings. Stored amendments depend on
every detail of how the digests are made here.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import digest, markdown_key
from lorelint.changes.following import relinked_body
from lorelint.changes.growth import word_tokens
from lorelint.changes.losses import BodyChanged, Changed, PassageLost
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.collections import passages
from lorelint.changes.tokens import Token
from lorelint.changes.versions import Versions, body
from lorelint.documents import formats
from lorelint.documents.rendering import character_events
from lorelint.model import Finding
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.rules.history.files import passage_digests

_RULE = "record-rewritten"
# A number and `.` or `)` at the start of a line, perhaps in a quote, which may or may not start a list item.
_LEADING_NUMBER = regex(r"^[ \t>]*+\d{1,3}[.)](?=\s)", re.MULTILINE)
_ITEM_NUMBER = regex(r"[\s>]*+\d++[.)]")
# Group 1 is text in which a comment mark means nothing. A match without it is a comment.
_CODE_OR_COMMENT = regex(
    r"("
    r"(?<!`)(`++).*?(?<!`)\2(?!`)"  # code between runs of backticks of one length
    r"|^ {0,3}~~~.*?(?:^ {0,3}~~~|\Z)"  # code fenced with tildes
    r"|\\[\\<]"  # an escaped backslash or `<`
    r"|(?<!^)<!--(?!-?>|.*?-->).*"  # a mark within a line that is never closed, and all after it
    r")"
    r"|<!--(?:-?>|.*?(?:-->|\Z))",
    re.DOTALL | re.MULTILINE,
)


def _blank_comments(text: str) -> str:
    """Replace each comment with its line ends, even one that spans paragraphs."""

    def replacement(code_or_comment: re.Match[str]) -> str:
        code = code_or_comment[1]
        if code:
            return code
        return "\n" * code_or_comment[0].count("\n")

    return _CODE_OR_COMMENT.sub(replacement, text)


def _words(text: str) -> list[Token]:
    """Split a text into words. A list item's number is not one, but a number that only looks like it is."""
    item_number_ends = set()
    for edge, name, _, start, _ in character_events(text):
        if edge == "Start" and name == "Item":
            number = _ITEM_NUMBER.match(text, start)
            if number:
                item_number_ends.add(number.end())

    def as_word_unless_item(number: re.Match[str]) -> str:
        if number.end() in item_number_ends:
            return number[0]
        # Without its `.` or `)`, the number is not taken for a list's.
        return number[0][:-1] + " "

    return word_tokens(_LEADING_NUMBER.sub(as_word_unless_item, text))


def _lost_words(change: Change, old: Record, new: Record) -> Iterator[PassageLost]:
    """Yield the passages that a body has lost, comparing nothing but words."""
    if old.kind.format is formats.TEXT:
        return passages(old, new, body(old), body(new), _words)
    old_body = _blank_comments(relinked_body(change, old, new))
    new_body = _blank_comments(body(new))
    return passages(old, new, old_body, new_body, _words, in_body=True)


def _rewritten_body_digest(new: Record) -> str:
    """Return what `covers` holds for a body that was rewritten to this record's."""
    without_comments = _CODE_OR_COMMENT.sub(r"\1", body(new)).strip()
    offending = digest([part.encode() for part in markdown_key(without_comments)])
    return digest([_RULE, None, offending])


class _LostPassages(NamedTuple):
    """The passages that one file has lost, in both formats."""

    offending: set[str]
    """The `offending` of each of their findings."""
    covers: set[str]
    """What an amendment of format 2 holds for them."""


class Format2Covers:
    """Tells which findings of one change an amendment of format 2 was written for."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._files = {file.new.path: file for file in Comparison(change).changed("record")}
        self._passages_by_path: dict[str, _LostPassages] = {}

    def covers(self, amendment: Amendment, finding: Finding) -> bool:
        """Return whether an amendment of format 2 was written for a finding."""
        file = self._files.get(finding.path)
        if finding.rule != _RULE or file is None or file.versions is None or not amendment.covers:
            return False
        policy = policy_of(file.old.kind, self._change, file.unit, file.unit)
        # Its digests for the repair of an unreadable file match no finding, so it covers them all.
        if policy.is_unreadable(file.versions.old):
            return True
        if finding.field is None and any(isinstance(loss, BodyChanged) for loss in file.losses):
            return _rewritten_body_digest(file.versions.new) in amendment.covers
        if finding.path not in self._passages_by_path:
            self._passages_by_path[finding.path] = self._lost_passages(file, file.versions)
        lost = self._passages_by_path[finding.path]
        return finding.offending in lost.offending and bool(lost.covers) and lost.covers <= amendment.covers

    def _lost_passages(self, file: Changed, both: Versions) -> _LostPassages:
        """Return the digests of the passages that a file lost, in the current format and in format 2."""
        lost = [loss for loss in file.losses if isinstance(loss, PassageLost)]
        if not lost:
            return _LostPassages(set(), set())
        lost_words = list(_lost_words(self._change, both.old, both.new))
        covers = {digest([_RULE, None, offending]) for offending in passage_digests(lost_words)}
        return _LostPassages(passage_digests(lost), covers)
