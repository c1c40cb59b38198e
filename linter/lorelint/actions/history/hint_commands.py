"""The shell commands in the gate's hints. Each works in the folder where the writer stands."""

import os
import posixpath
from pathlib import Path
from typing import NamedTuple

from lorelint.engine.project import Project
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.repository import Repository
from lorelint.wording import command_line


class _Stored(NamedTuple):
    """How git reaches one file: the start of a command for its repository, and its paths in that."""

    git_command: str
    checkout: Checkout
    revision: str
    old_path: str
    new_path: str


class HintCommands:
    """The `Change.command` for a change from `base`, whose commit the commands call `revision`."""

    def __init__(self, project: Project, git: Repository, base: Checkout, revision: str) -> None:
        self._root = project.root
        self._git = git
        self._base = base
        self._revision = revision
        self._here = project.start
        # Git runs a hook from the top, and says in this variable where its own command was typed.
        if "GIT_PREFIX" in os.environ:
            self._here = git.top / os.environ["GIT_PREFIX"]

    def __call__(self, verb: str, path: str) -> str:
        git_commands = {"show": self._show, "add": self._add, "restore": self._restore}
        if verb in git_commands:
            return git_commands[verb](path)
        return self._own_command(verb, path)

    def _relative_path(self, folder: Path) -> str:
        """Return the relative path to a folder, with `/`, which every shell on Windows takes too."""
        return os.path.relpath(folder, self._here).replace(os.sep, "/")

    def _own_command(self, verb: str, path: str) -> str:
        """Return one of lorelint's commands, such as `amend`, with a path as its argument."""
        if not self._here.is_relative_to(self._root):
            return command_line("lorelint", "-C", self._relative_path(self._root), verb, path)
        folder = self._here.relative_to(self._root).as_posix()
        return command_line("lorelint", verb, posixpath.relpath(path, folder))

    def _locate(self, path: str) -> _Stored:
        """Return how git reaches a file: in this repository, or in the submodule that holds it."""
        holder, old_path = self._base.holder(path)
        repository = holder.stored.objects.repository
        if not repository.is_submodule:
            return _Stored("git", holder, self._revision, old_path, self._git.prefix + path)
        git_command = command_line("git", "-C", self._relative_path(repository.top))
        return _Stored(git_command, holder, str(holder.stored.commit)[:12], old_path, old_path)

    def _pathspec(self, path: str) -> str:
        """Return a path from the top of a repository, quoted, in a form that git reads the same anywhere."""
        if _is_pattern(path):
            return command_line(f":(top,literal){path}")
        if self._here == self._git.top and not self._git.prefix:
            return command_line(path)
        return command_line(f":/{path}")

    def _show(self, path: str) -> str:
        """Return the command that prints a file as the base has it."""
        stored = self._locate(path)
        old_version = command_line(f"{stored.revision}:{stored.old_path}")
        if stored.checkout.filter(stored.old_path):
            # `git show` would print only the pointer of Git LFS, or the cipher text of git-crypt.
            return f"{stored.git_command} cat-file --filters {old_version}"
        return f"{stored.git_command} show {old_version}"

    def _add(self, path: str) -> str:
        stored = self._locate(path)
        return f"{stored.git_command} add {self._pathspec(stored.new_path)}"

    def _restore(self, path: str) -> str:
        """Return the command that brings a file back, or none if that would overwrite anything."""
        stored = self._locate(path)
        if not _is_free(self._root / path):
            return ""
        # Restoring would overwrite what is staged at that path too.
        if stored.new_path in stored.checkout.stored.objects.repository.staged_paths:
            return ""
        pathspec = self._pathspec(stored.new_path)
        source = f"--source={stored.revision}"
        if stored.old_path == stored.new_path:
            return f"{stored.git_command} restore {source} --staged --worktree -- {pathspec}"
        # The root has moved, and git restores a file only to the path that it has in its source.
        # The root's path is absolute: pasted in another folder, a relative one would write the file there.
        git_in_root = ("git", "-C", self._root.as_posix(), "--work-tree=.")
        if _is_pattern(stored.new_path):
            path = f":(literal){path}"
        restore = command_line(*git_in_root, "restore", f"{source}:{self._base.prefix}", "--", path)
        return f"{restore} && git add {pathspec}"


def _is_pattern(path: str) -> bool:
    """Return whether git would read a path as a pattern, which could take other files along."""
    return any(character in path for character in "*?[\\")


def _is_free(path: Path) -> bool:
    """Return whether nothing stands at a path, and no file stands where it needs a folder."""
    if os.path.lexists(path):
        return False
    folder = path.parent
    while not os.path.lexists(folder):
        folder = folder.parent
    return folder.is_dir()
