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
        self._stored, self._objects, self._git = stored, stored.objects, stored.objects.repository
        self._named: dict[str, bool] = {}
        # A comparison reads a file several times running, and each time would wait for git.
        self.read = lru_cache(maxsize=32)(self._read)

    @cached_property
    def _is_any_set_up(self) -> bool:
        return any(key.startswith("filter.") for key in self._git.config)

    @cached_property
    def are_opaque(self) -> bool:
        """Whether a filter is set up whose blobs, unlike those of LFS, cannot be told from plain ones."""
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

    def _copy_attributes(self, folder: str) -> bool:
        """Copies those of a folder and its parents that speak of filters, and says whether any does."""
        if folder not in self._named:
            path = join(folder, ".gitattributes")
            text = self._stored.read(path) if entry_at(self._stored, path) is Entry.FILE else b""
            is_named = bool(folder and self._copy_attributes(parent(folder))) or b"filter" in text
            if (
                is_named
                and text
                and (file := self._scratch / path).resolve().is_relative_to(self._scratch.resolve())
            ):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text)
            self._named[folder] = is_named
        return self._named[folder]

    def name(self, path: str) -> str | None:
        if not (self._copy_attributes(parent(path)) or self._is_any_set_up):
            return None
        requests, answers, answer = self._process.stdin, self._process.stdout, b""
        assert requests and answers
        os.write(requests.fileno(), os.fsencode(f"./{path}\0"))
        while answer.count(0) < 3:
            if not (more := os.read(answers.fileno(), 4096)):
                raise self._objects.failure()
            answer += more
        name = os.fsdecode(answer.split(b"\0")[2])
        return None if name in ("unspecified", "unset", "set") else name

    def open(self, path: str) -> IO[bytes]:
        blob = self._stored.open(path)
        name = self.name(path) if self._copy_attributes(parent(path)) or self.are_opaque else None
        is_pointer = blob.read(len(LFS_POINTER)) == LFS_POINTER
        blob.seek(0)
        if not is_pointer and name in (None, "lfs"):
            return blob
        with blob:
            text = self._smudge("lfs" if is_pointer else str(name), path, blob.read())
        if text.startswith(LFS_POINTER):
            raise _unjudged(
                path, "lfs", "did not fetch it", "Run `git lfs install`, and unset GIT_LFS_SKIP_SMUDGE."
            )
        return io.BytesIO(text)

    def _read(self, path: str) -> bytes:
        is_plain = not (self._copy_attributes(parent(path)) or self.are_opaque)
        if is_plain and not (raw := self._stored.read(path)).startswith(LFS_POINTER):
            return raw
        with self.open(path) as stream:
            return stream.read(MAX_BYTES + 1)

    def _smudge(self, name: str, path: str, blob: bytes) -> bytes:
        smudge, server, clean = (
            self._git.config.get(f"filter.{name}.{key}") for key in ("smudge", "process", "clean")
        )
        if smudge:
            # As an alias it runs in git's own shell, whatever the work tree's attributes say today.
            command = [
                "-c",
                f"alias.lorelint-smudge=!{smudge.replace('%f', shlex.quote(path))}",
                "lorelint-smudge",
            ]
        elif server:
            item = self._stored.item(path)
            assert item and item.oid
            command = [
                "-c",
                f"filter.{name}.required=true",
                "cat-file",
                "--filters",
                f"--path={path}",
                item.oid,
            ]
        elif clean:
            return blob
        else:
            plain = shlex.join(("git", "config", f"filter.{name}.smudge", "cat"))
            other = f"Set it up. If it leaves files readable, it is enough to run `{plain}`."
            hint = "Install Git LFS, and run `git lfs install`." if name == "lfs" else other
            raise _unjudged(path, name, "is not set up here", hint)
        process = self._git.start(*command)
        text, complaint = process.communicate(blob)
        if process.returncode:
            raise _unjudged(path, name, "failed", f"It said: {summary(complaint)}.")
        return text


def _unjudged(path: str, name: str, what: str, hint: str) -> GitError:
    return GitError(
        f"Git stores {path} through the filter `{name}`, which {what}, so the change cannot be judged. {hint}"
    )
