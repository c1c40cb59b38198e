"""What a report needs to know besides its findings."""

from collections.abc import Mapping
from typing import NamedTuple

from lorelint.report.plain import printable


class Context(NamedTuple):
    """The circumstances of a run.

    `rules` maps each rule's name to its description, whose first line is a summary. `prefix` is the
    root's path from the top of the repository, empty or ending in `/`: code hosts count from the top.
    """

    rules: Mapping[str, str]
    prefix: str = ""
    color: bool = False
    strict: bool = False

    def description(self, rule: str) -> str:
        """Return all that is known about a rule: at the least, its name."""
        return self.rules.get(rule) or rule

    def summary(self, rule: str) -> str:
        """Return what a rule finds, in one line."""
        return printable(self.description(rule).partition("\n")[0])
