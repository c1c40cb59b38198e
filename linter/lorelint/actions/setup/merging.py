"""Tells git how to merge a project's files: attributes for everyone, and the driver for this clone."""

import json
import re
from collections.abc import Mapping

from lorelint.sources.git.merge_file import LABELS
from lorelint.sources.git.repository import Repository, summary

_SETTING = "merge.lorelint.driver"
# If a driver fails, git keeps our side with no marks, which looks like a finished merge. So when lorelint
# is missing, too old or broken, and has left our file untouched, git merges it. Git quotes %P itself.
_DRIVER = (
    "ours=$(git hash-object --no-filters %A); lorelint merge --marker-size=%L %O %A %B %P || "
    '{ test "$ours" = "$(git hash-object --no-filters %A)" && '
    f"git merge-file --marker-size=%L {' '.join(LABELS)} %A %O %B; }} || exit 1"
)
# What an earlier `init` may have put into a clone's config.
_OLDER_DRIVER = _DRIVER.replace(" --marker-size=%L", "")


def _as_attribute_pattern(pattern: str) -> str:
    """Return a pattern from the root, spelled for `.gitattributes`."""
    # Git looks for a pattern with no `/` in every folder, and takes these first characters for syntax.
    if "/" not in pattern or pattern.startswith(("!", "#", '"')):
        pattern = f"/{pattern}"
    if re.search(r"\s", pattern):
        return json.dumps(pattern, ensure_ascii=False)
    return pattern


def missing_attributes(text: str, drivers: Mapping[str, str]) -> list[str]:
    """Return the lines that a `.gitattributes` lacks. A pattern that has a merge driver keeps it."""
    lines = []
    for pattern, driver in drivers.items():
        spelled = _as_attribute_pattern(pattern)
        has_driver = re.search(rf"^\s*/?{re.escape(spelled)}\s.*\bmerge\b", text, re.MULTILINE)
        if not has_driver:
            lines.append(f"{spelled} merge={driver}")
    return lines


def add_driver(git: Repository, merged_files: str) -> str | None:
    """Put the merge driver into the clone's git config, and return a message that says so.

    Return None if the config has it already, or has a driver of the user's own.
    """
    if _SETTING in git.config and git.config[_SETTING] != _OLDER_DRIVER:
        return None
    process = git.start("config", "--local", _SETTING, _DRIVER)
    _, stderr = process.communicate()
    if process.returncode:
        return f"Git could not save the merge driver: {summary(stderr)}. Run `lorelint init` again."
    return f"Git now merges {merged_files} field by field here. Run `lorelint init` in each other clone too."
