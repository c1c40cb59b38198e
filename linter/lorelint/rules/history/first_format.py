"""Matches an amendment that has no `format` with the findings whose digests it cannot hold.

Such an amendment names a lost passage by its words alone, without signs, code or links. It names what
was lost in mending a broken file in terms that the comparison of fields has no counterpart for.
"""

import re
from collections.abc import Iterator

from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import digest, markdown_key
from lorelint.changes.following import relinked
from lorelint.changes.growth import word_tokens
from lorelint.changes.losses import BodyChanged, Changed, PassageLost
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.collections import passages
from lorelint.changes.tokens import Token
from lorelint.changes.versions import Versions, body
from lorelint.documents import formats
from lorelint.documents.rendering import character_events
from lorelint.model import Finding
from lorelint.regex import regex
from lorelint.rules.history.files import passage_digests

_NUMBERED = regex(r"^[ \t>]*+\d{1,3}[.)](?=\s)", re.MULTILINE)
_ITEM = regex(r"[\s>]*+\d++[.)]")
_CODE_OR_COMMENT = regex(
    r"((?<!`)(`++).*?(?<!`)\2(?!`)|^ {0,3}~~~.*?(?:^ {0,3}~~~|\Z)|\\[\\<]|(?<!^)<!--(?!-?>|.*?-->).*)"
    r"|<!--(?:-?>|.*?(?:-->|\Z))",
    re.DOTALL | re.MULTILINE,
)


def _uncommented(text: str) -> str:
    """Leave only the line ends of what stands between comment marks, even in different paragraphs."""
    return _CODE_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def _words(text: str) -> list[Token]:
    """Split a text into words. A number that only looks like a list's is one of them."""
    item_ends = set()
    for edge, name, _, start, _ in character_events(text):
        number = _ITEM.match(text, start) if (edge, name) == ("Start", "Item") else None
        if number:
            item_ends.add(number.end())

    def without_stop(number: re.Match[str]) -> str:
        return number[0] if number.end() in item_ends else number[0][:-1] + " "

    return word_tokens(_NUMBERED.sub(without_stop, text))


def _lost_words(change: Change, both: Versions) -> Iterator[PassageLost]:
    old, new, _ = both
    if old.kind.format is formats.TEXT:
        return passages(old, new, body(old), body(new), _words)
    was = _uncommented(relinked(change, old, new))
    return passages(old, new, was, _uncommented(body(new)), _words, in_body=True)


class FirstFormat:
    """Judges the amendments without `format` that one change brings."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._files: dict[str, Changed] = {}
        self._digests: dict[str, tuple[set[str], set[str]]] = {}
        for file in Comparison(change).changed("record"):
            self._files[file.new.path] = file

    def excuses(self, amendment: Amendment, finding: Finding) -> bool:
        """Excuse a mended file, a rewritten body, or lost passages all of whose words are covered."""
        file = self._files.get(finding.path)
        if finding.rule != "record-rewritten" or not (file and file.versions and amendment.covers):
            return False
        policy = policy_of(file.old.kind, self._change, file.unit, file.unit)
        if policy.is_broken(file.versions.old):
            return True
        if finding.field is None and any(isinstance(loss, BodyChanged) for loss in file.losses):
            shown = _CODE_OR_COMMENT.sub(r"\1", body(file.versions.new)).strip()
            text = digest([part.encode() for part in markdown_key(shown)])
            return digest([finding.rule, None, text]) in amendment.covers
        if finding.path not in self._digests:
            lost = [loss for loss in file.losses if isinstance(loss, PassageLost)]
            lost_words = list(_lost_words(self._change, file.versions)) if lost else []
            marks = {digest([finding.rule, None, words]) for words in passage_digests(lost_words)}
            self._digests[finding.path] = passage_digests(lost), marks
        of_passages, marks = self._digests[finding.path]
        return finding.offending in of_passages and bool(marks) and marks <= amendment.covers
