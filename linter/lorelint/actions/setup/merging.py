"""Tells git how to merge a project's files: attributes for everyone, and the driver for this clone."""

import json
import re
from collections.abc import Mapping, Sequence

from lorelint.documents.formats import BY_ENDING
from lorelint.settings import Collection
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
# A line that says how to merge some files, other than the lines that are written for collections.
_OTHER_MERGE_LINE = re.compile(r"^[^#\n].*[ \t](?:-?merge(?!=lorelint\b)|binary)\b", re.MULTILINE)


def _as_attribute_pattern(pattern: str) -> str:
    """Return a pattern from the root, spelled for `.gitattributes`."""
    # Git looks for a pattern with no `/` in every folder, and takes these first characters for syntax.
    if "/" not in pattern or pattern.startswith(("!", "#", '"')):
        pattern = f"/{pattern}"
    if re.search(r"\s", pattern):
        return json.dumps(pattern, ensure_ascii=False)
    return pattern


def missing_attributes(text: str, drivers: Mapping[str, str | None]) -> list[str]:
    """Return the lines that a `.gitattributes` lacks. A pattern that has a merge driver keeps it.

    The driver None takes files out of an earlier line's pattern.
    """
    lines = []
    for pattern, driver in drivers.items():
        spelled = _as_attribute_pattern(pattern)
        has_driver = re.search(rf"^\s*/?{re.escape(spelled)}\s.*\bmerge\b", text, re.MULTILINE)
        if has_driver:
            continue
        if driver is None:
            lines.append(f"{spelled} !merge")
        else:
            lines.append(f"{spelled} merge={driver}")
    return lines


def _taken_out(collection: Collection) -> list[str]:
    """Return a collection's `!` patterns as git needs them: one for a folder does not reach its files."""
    patterns = []
    for written in collection.files:
        if not written.startswith("!"):
            continue
        pattern = written.removeprefix("!")
        patterns.append(pattern)
        if not pattern.endswith("**") and pattern.rpartition(".")[2].lower() not in BY_ENDING:
            patterns.append(f"{pattern}/**")
    return patterns


def with_collection_attributes(text: str, collections: Sequence[Collection]) -> str:
    """Return a `.gitattributes` that gives the collections' files to the merge driver.

    The last line that matches a file counts, so the new lines go above any other choice of how to merge.
    """
    drivers: dict[str, str | None] = {}
    # Those that take files out come first, since another collection may take the same files in.
    for collection in sorted(collections, key=lambda collection: not _taken_out(collection)):
        for pattern in collection.patterns:
            drivers.pop(pattern, None)
            drivers[pattern] = "lorelint"
        for pattern in _taken_out(collection):
            drivers.setdefault(pattern, None)
    added = "".join(f"{line}\n" for line in missing_attributes(text, drivers))
    other_line = _OTHER_MERGE_LINE.search(text)
    if other_line:
        return text[: other_line.start()] + added + text[other_line.start() :]
    if added and text and not text.endswith("\n"):
        text += "\n"
    return text + added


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
