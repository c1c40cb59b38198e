"""Opens the project that a folder belongs to."""

import os
from collections.abc import Iterator
from pathlib import Path

from lorelint.documents.text import composed
from lorelint.model import LoreError
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.settings.find import find_root
from lorelint.sources.disk import Disk
from lorelint.sources.git.repository import ignored_paths
from lorelint.sources.portability import by_folded, folded
from lorelint.sources.snapshot import join

StrPath = str | os.PathLike[str]


def rule_names() -> Iterator[str]:
    """Yield the built-in rules' names. The import waits until the settings need them, as many never do."""
    from lorelint.rules.registry import RULES

    yield from RULES


class Project:
    """A root and its configuration. `start` is the folder that relative paths are counted from.

    With `sees_ignored`, the files that git ignores are not left out, which spares git a walk of the tree.
    `config` takes the place of the configuration on disk.
    """

    def __init__(
        self,
        start: StrPath = ".",
        *,
        sees_ignored: bool = False,
        config: Config | None = None,
        root: Path | None = None,
    ) -> None:
        self._sees_ignored = sees_ignored
        self.root = root or find_root(Path(start))
        self.start = Path(start).resolve()
        self._config = config
        self._names_by_folder: dict[str, dict[str, list[str]]] = {}

    @property
    def config(self) -> Config:
        """The configuration on disk, which is read when it is first asked for."""
        if self._config is None:
            self._config = Config.of(Disk(self.root), rule_names())
        return self._config

    def disk(self) -> Disk:
        """Return the files as they are now, less those that git ignores."""
        if self._sees_ignored:
            return Disk(self.root)
        return Disk(self.root, ignored_paths(self.root))

    def state(self) -> State:
        """Return the project as it is on disk."""
        return State(self.disk(), self.config)

    def state_with_ignored(self) -> State:
        """Return the project as it is on disk, with the files that git ignores. Git is not run."""
        return State(Disk(self.root), self.config)

    def relative(self, path: StrPath, field: str = "paths") -> str:
        """Return a path from the argument `field` as a path from the root."""
        absolute = Path(os.path.normpath(self.start / path))
        if absolute.is_relative_to(self.root):
            return self._as_on_disk(absolute.relative_to(self.root))
        # The way to the root may pass through a link, as /tmp does on macOS. Below it, none is followed.
        for ancestor in (*reversed(absolute.parents), absolute):
            if ancestor.resolve() == self.root:
                return self._as_on_disk(absolute.relative_to(ancestor))
        raise LoreError(f"{os.fspath(path)} is outside this project, whose root is {self.root}.", field=field)

    def _as_on_disk(self, typed: Path) -> str:
        """Return a path from the root in the letter case that it has on disk."""
        path = ""
        for name in typed.parts:
            path = join(path, self._name_on_disk(path, name))
        return path

    def _name_on_disk(self, folder: str, name: str) -> str:
        """Return a name as its folder lists it. That differs only where the file system ignores case."""
        directory = self.root / folder
        other_case = name.swapcase()
        if (
            name == other_case
            or not os.path.lexists(directory / name)
            or not os.path.lexists(directory / other_case)
        ):
            return name
        if folder not in self._names_by_folder:
            self._names_by_folder[folder] = by_folded(os.listdir(directory))
        listed = [composed(spelling) for spelling in self._names_by_folder[folder].get(folded(name), ())]
        if listed and composed(name) not in listed:
            return listed[0]
        return name

    def existing(self, path: StrPath) -> str:
        """Return what `relative` does, but refuse a path at which there is nothing."""
        relative = self.relative(path)
        if not os.path.lexists(self.root / relative):
            raise LoreError(f"There is no file or folder {os.fspath(path)}.", field="paths")
        return relative

    def no_content(self, state: State) -> LoreError:
        """Return the error for a project in which there is nothing to check."""
        sentences = [f"Found nothing to check in {self.root}."]
        sentences += [content.explain_no_content() for content in state.contents]
        sentences.append(
            "Run `lorelint infer` to describe the files that are here, or `lorelint init` to start a world, "
            "or check the paths in the settings."
        )
        return LoreError(" ".join(sentence for sentence in sentences if sentence))
