"""Undoes git's filters, such as LFS and git-crypt, under which a blob is not the text that a writer sees."""

import io
import os
import shlex
import tempfile
from functools import cached_property, lru_cache
from pathlib import Path
from subprocess import Popen
from typing import IO

from lorelint.documents.text import MAX_BYTES
from lorelint.sources.git.objects import Stored
from lorelint.sources.git.repository import GitError, summary
from lorelint.sources.snapshot import Entry, entry_at, join, parent

LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Filters:
    """The filters of a whole commit or index, by its own `.gitattributes`, which a change may alter."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._objects = stored.objects
        self._git = stored.objects.repository
        self._filtered_folders: dict[str, bool] = {}
        # A comparison reads a file several times running, and each time would wait for git.
        self.read = lru_cache(maxsize=32)(self._read)

    @cached_property
    def _is_any_set_up(self) -> bool:
        return any(key.startswith("filter.") for key in self._git.config)

    @cached_property
    def are_opaque(self) -> bool:
        """Return whether a filter is set up whose blobs, unlike those of LFS, look like plain ones."""
        return any(
            key.startswith("filter.") and not key.startswith("filter.lfs.") for key in self._git.config
        )

    @cached_property
    def _scratch(self) -> Path:
        """A work tree of nothing but attributes, since git before 2.40 cannot read them from a commit."""
        return Path(self._objects.cleanup.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _process(self) -> "Popen[bytes]":
        command = (f"--work-tree={self._scratch}", "check-attr", "-z", "--stdin", "filter")
        return self._objects.serve(*command, env={"GIT_INDEX_FILE": str(self._scratch / ".git-index")})

    def _may_be_filtered(self, folder: str) -> bool:
        """Return whether the attributes of a folder or its parents mention a filter.

        Those that do are copied to the scratch work tree, where `git check-attr` reads them.
        """
        if folder in self._filtered_folders:
            return self._filtered_folders[folder]
        path = join(folder, ".gitattributes")
        attributes = b""
        if entry_at(self._stored, path) is Entry.FILE:
            attributes = self._stored.read(path)
        is_inherited = bool(folder) and self._may_be_filtered(parent(folder))
        is_filtered = is_inherited or b"filter" in attributes
        if is_filtered and attributes:
            self._write_to_scratch(path, attributes)
        self._filtered_folders[folder] = is_filtered
        return is_filtered

    def _write_to_scratch(self, path: str, content: bytes) -> None:
        file = self._scratch / path
        # A crafted tree can hold a folder named `..`.
        if file.resolve().is_relative_to(self._scratch.resolve()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

    def name(self, path: str) -> str | None:
        """Return the name of the filter that git stores a file through, if any."""
        if not (self._may_be_filtered(parent(path)) or self._is_any_set_up):
            return None
        assert self._process.stdin and self._process.stdout
        os.write(self._process.stdin.fileno(), os.fsencode(f"./{path}\0"))
        # Git answers with the path, the attribute and its value, and ends each with a NUL.
        answer = b""
        while answer.count(0) < 3:
            more = os.read(self._process.stdout.fileno(), 4096)
            if not more:
                raise self._objects.failure()
            answer += more
        name = os.fsdecode(answer.split(b"\0")[2])
        if name in ("unspecified", "unset", "set"):
            return None
        return name

    def _is_plain(self, path: str) -> bool:
        """Return whether a file can have no filter but Git LFS, whose blobs are easy to recognise."""
        return not (self._may_be_filtered(parent(path)) or self.are_opaque)

    def open(self, path: str) -> IO[bytes]:
        """Return a file as a checkout would write it."""
        blob = self._stored.open(path)
        name = None
        if not self._is_plain(path):
            name = self.name(path)
        is_pointer = blob.read(len(LFS_POINTER)) == LFS_POINTER
        blob.seek(0)
        if is_pointer:
            name = "lfs"
        elif name is None or name == "lfs":
            return blob
        with blob:
            text = self._smudge(name, path, blob.read())
        if text.startswith(LFS_POINTER):
            hint = "Run `git lfs install`, and unset GIT_LFS_SKIP_SMUDGE."
            raise _unjudged(path, "lfs", "did not fetch it", hint)
        return io.BytesIO(text)

    def _read(self, path: str) -> bytes:
        if self._is_plain(path):
            raw = self._stored.read(path)
            if not raw.startswith(LFS_POINTER):
                return raw
        with self.open(path) as stream:
            return stream.read(MAX_BYTES + 1)

    def _smudge_command(self, name: str, path: str) -> list[str] | None:
        """Return the arguments with which git undoes a filter, or None if the filter needs no undoing."""
        config = self._git.config
        smudge = config.get(f"filter.{name}.smudge")
        if smudge:
            # As an alias it runs in git's own shell, whatever the work tree's attributes say today.
            script = smudge.replace("%f", shlex.quote(path))
            return ["-c", f"alias.lorelint-smudge=!{script}", "lorelint-smudge"]
        if config.get(f"filter.{name}.process"):
            item = self._stored.item(path)
            assert item and item.oid
            return ["-c", f"filter.{name}.required=true", "cat-file", "--filters", f"--path={path}", item.oid]
        if config.get(f"filter.{name}.clean"):
            return None
        if name == "lfs":
            hint = "Install Git LFS, and run `git lfs install`."
        else:
            command = shlex.join(("git", "config", f"filter.{name}.smudge", "cat"))
            hint = f"Set it up. If it leaves files readable, it is enough to run `{command}`."
        raise _unjudged(path, name, "is not set up here", hint)

    def _smudge(self, name: str, path: str, blob: bytes) -> bytes:
        """Return what a filter makes of a blob on its way to the work tree."""
        command = self._smudge_command(name, path)
        if command is None:
            return blob
        process = self._git.start(*command)
        text, complaint = process.communicate(blob)
        if process.returncode:
            raise _unjudged(path, name, "failed", f"It said: {summary(complaint)}.")
        return text


def _unjudged(path: str, name: str, what: str, hint: str) -> GitError:
    return GitError(
        f"Git stores {path} through the filter `{name}`, which {what}, so the change cannot be judged. {hint}"
    )
