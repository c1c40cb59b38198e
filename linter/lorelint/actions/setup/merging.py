"""Tells git how to merge a world's files: attributes for everyone, and the driver for this clone."""

import glob
import json
import re
from collections.abc import Iterator

from lorelint.packs.agents.settings import AgentSettings
from lorelint.records.state import State
from lorelint.sources.git.merge_file import LABELS
from lorelint.sources.git.repository import Repository, summary
from lorelint.sources.snapshot import join

_SETTING = "merge.lorelint.driver"
# If a driver fails, git keeps our side with no marks, which looks like a finished merge. So when lorelint
# is missing, too old or broken, and has left our file untouched, git merges it. Git quotes %P itself.
_DRIVER = (
    "ours=$(git hash-object --no-filters %A); lorelint merge --marker-size=%L %O %A %B %P || "
    '{ test "$ours" = "$(git hash-object --no-filters %A)" && '
    f"git merge-file --marker-size=%L {' '.join(LABELS)} %A %O %B; }} || exit 1"
)
_BY_FIELDS = (
    "*/npcs/*/soul.md",
    "*/npcs/*/memories/*.md",
    "*/environment/town.md",
    "*/environment/memories/*.md",
)


def missing_attributes(state: State, text: str, is_game: bool) -> Iterator[str]:
    """The lines that a `.gitattributes` at the root lacks. A pattern that has a way to merge keeps it."""
    log = state.amendments_path
    if is_game and not state.has_content():
        # The world is yet to be started, and its amendments will be kept in its folder.
        log = state.amendment_logs[-1]
    ways = dict.fromkeys((*(AgentSettings.of(state.settings).ledgers if is_game else ()), log), "union")
    if is_game:
        ways |= {join(glob.escape(state.settings.world), pattern): "lorelint" for pattern in _BY_FIELDS}
    for pattern, way in ways.items():
        anchored = pattern if "/" in pattern and pattern[0] not in '!#"' else f"/{pattern}"
        spelled = json.dumps(anchored, ensure_ascii=False) if re.search(r"\s", anchored) else anchored
        if not re.search(rf"^\s*/?{re.escape(spelled)}\s.*\bmerge\b", text, re.MULTILINE):
            yield f"{spelled} merge={way}"


def add_driver(git: Repository) -> str | None:
    """Sets the clone's git config, unless it names a driver of the user's own, and says what it did."""
    without_marker_size = _DRIVER.replace(" --marker-size=%L", "")
    if _SETTING in git.config and git.config[_SETTING] != without_marker_size:
        return None
    process = git.start("config", "--local", _SETTING, _DRIVER)
    complaint = process.communicate()[1]
    if process.returncode:
        return f"Git could not save the merge driver: {summary(complaint)}. Run `lorelint init` again."
    return (
        "Git now merges souls and memories field by field here. Run `lorelint init` in each other clone too."
    )
