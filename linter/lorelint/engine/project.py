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


def _rule_names() -> Iterator[str]:
    """Loads the rules only if the settings name any: recall and the ledger have no use for them."""
    from lorelint.rules.registry import RULES

    yield from RULES


class Project:
    """A root and its configuration. `start` is the folder that relative paths are counted from.

    One that `sees_ignored` files spares git a walk through the whole tree.
    """

    def __init__(self, start: StrPath = ".", *, sees_ignored: bool = False) -> None:
        self._sees_ignored = sees_ignored
        self.root = find_root(Path(start))
        self.start = Path(start).resolve()
        self._config: Config | None = None
        self._spellings: dict[str, dict[str, list[str]]] = {}

    @property
    def config(self) -> Config:
        if self._config is None:
            self._config = Config.of(Disk(self.root), _rule_names())
        return self._config

    def disk(self) -> Disk:
        """The files as they are now, less those that git ignores."""
        return Disk(self.root) if self._sees_ignored else Disk(self.root, ignored_paths(self.root))

    def state(self) -> State:
        return State(self.disk(), self.config)

    def state_with_ignored(self) -> State:
        """With the files that git ignores, so git is not asked. A ledger binds its agent even then."""
        return State(Disk(self.root), self.config)

    def relative(self, path: StrPath, field: str = "paths") -> str:
        """A path from an argument, as a path from the root."""
        whole = Path(os.path.normpath(self.start / path))
        # The way to the root may pass through a link, as /tmp does on macOS. Below it, none is followed.
        for outer in (self.root, *reversed(whole.parents), whole):
            if whole.is_relative_to(outer) and (outer == self.root or outer.resolve() == self.root):
                return self._as_on_disk(whole.relative_to(outer).parts)
        raise LoreError(f"{os.fspath(path)} is outside this project, whose root is {self.root}.", field=field)

    def _as_on_disk(self, names: tuple[str, ...]) -> str:
        """Where letter case makes no difference, a path may be typed in another than its own."""
        path = ""
        for name in names:
            here = self.root / path
            if name != name.swapcase() and all(
                os.path.lexists(here / each) for each in (name, name.swapcase())
            ):
                if path not in self._spellings:
                    self._spellings[path] = by_folded(os.listdir(here))
                alike = list(map(composed, self._spellings[path].get(folded(name), ())))
                name = alike[0] if alike and composed(name) not in alike else name
            path = join(path, name)
        return path

    def existing(self, path: StrPath) -> str:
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
