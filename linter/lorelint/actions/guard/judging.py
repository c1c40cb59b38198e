"""Judges a write before it is made."""

from collections.abc import Mapping
from pathlib import Path

from lorelint.actions.guard.scope import (
    SETTINGS_FILES,
    guarding_config,
    loosenings,
    read_config,
    valid_config,
)
from lorelint.actions.guard.wording import amend_command, listing
from lorelint.model import Finding, LoreError
from lorelint.records.config import Config
from lorelint.sources.disk import Disk
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import repository
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Snapshot, entry_at


def refusal_of(root: Path, writes: Mapping[str, bytes | None]) -> str | None:
    """Return why some writes must not be made, in words for the model, or None if they may.

    `writes` has each file's new content by its path from the root, or None to delete it.
    """
    disk = Disk(root)
    written = Overlay(disk)
    for path, content in writes.items():
        if content is None:
            written.delete(path)
        else:
            written.write(path, content)
    with Objects(repository(root)) as objects:
        config = guarding_config(objects, disk)
        if not SETTINGS_FILES.union(config.schemas.own).isdisjoint(writes):
            refusal = _refusal_of_settings(config, disk, written)
            if refusal:
                return refusal
        # A new file takes nothing away.
        if not any(entry_at(disk, path) for path in writes):
            return None
        from lorelint.actions.guard.losses import Step

        losses = Step(objects, config, disk, written, set(writes)).losses()
    # A file that git ignores is not guarded.
    ignored = would_ignore(root, {loss.path for loss in losses})
    losses = [loss for loss in losses if loss.path not in ignored]
    if not losses:
        return None
    return _refusal_of_losses(losses)


def _refusal_of_losses(losses: list[Finding]) -> str:
    """Return the words that tell the model what its write would lose, and what to do instead."""
    return (
        "lorelint refused this write, and nothing was changed. It would lose text that is guarded:\n"
        f"{listing(losses)}\n"
        "To add something, read the file and make an edit that keeps what is there, or write a new file. "
        "To move text, add it to the other file first, and then remove it here.\n"
        "If this pruning is deliberate, make it with a shell command, and then record why with "
        f"{amend_command(losses)}."
    )


def _refusal_of_settings(config: Config, disk: Snapshot, written: Snapshot) -> str | None:
    """Return the refusal of a write that breaks the settings, or makes them looser than they are."""
    on_disk = valid_config(disk)
    try:
        new_config = read_config(written)
    except LoreError as error:
        if on_disk is None:
            return None  # It may take several edits to mend them.
        return f"lorelint refused this write, since it would leave settings that guard nothing: {error}"
    looser = loosenings(disk, config, written, new_config)
    # What is already loosened on disk is not this write's doing.
    if looser and on_disk:
        known = {finding.offending for finding in loosenings(disk, config, disk, on_disk)}
        looser = [finding for finding in looser if finding.offending not in known]
    if not looser:
        return None
    return (
        "lorelint refused this write, and nothing was changed. It would loosen the settings:\n"
        f"{listing(looser)}\n"
        "Leave them as they are. If the user asked for this, make the change with a shell command, and then "
        f"record why with {amend_command(looser)}."
    )
