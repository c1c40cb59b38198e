"""One project's findings, kept current by checking again only what a change can reach."""

from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from lorelint.documents.text import MAX_BYTES, Malformed, decode
from lorelint.engine.checking.lint import lint
from lorelint.model import Finding, LoreError, in_order
from lorelint.records.config import Config
from lorelint.records.dependencies import Dependencies, changed_by, staleness
from lorelint.records.state import Memo, State
from lorelint.records.units import Unit
from lorelint.rules.registry import RULES
from lorelint.rules.ruleset import house_rules
from lorelint.server.watched import Watched
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, entry_at, is_under, parent, within


class _Checked(NamedTuple):
    findings: dict[str, list[Finding]]
    dependencies: dict[str, Dependencies]


class Live:
    """A root, as the disk and the editor's unsaved texts have it.

    Settings and schemas count once they are saved. While they are broken, `trouble` says how, and
    `world` stays under the last sound ones, or is None if there never were any. `touched` gathers the
    files whose findings may have changed, for whoever shows them to empty.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.disk = root, Watched(root)
        self.state: State | None = None
        self._troubles: dict[str | None, str] = {}
        self.touched: set[str] = set()
        self._unsaved: dict[str, bytes] = {}
        self._edited: set[str] = set()
        self._stale: set[str] = {""}
        self._memo: Memo = {}
        self._units: dict[str, list[Unit]] = {}
        self._checked: dict[str, _Checked] = {}
        self._due: set[str] = set()
        self._latest = ""

    @property
    def trouble(self) -> str | None:
        return self._troubles.get(None) or next(iter(self._troubles.values()), None)

    def edit(self, path: str, text: str | None) -> None:
        """Takes an open file's text, or None once it is closed."""
        if text is None:
            self._unsaved.pop(path, None)
            self._stale.add(path)
        else:
            self._unsaved[path] = text.encode(errors="surrogatepass")
            self._edited.add(path)
        self._latest = path

    def changed_on_disk(self, paths: Set[str]) -> None:
        self._stale |= paths

    def findings(self, path: str) -> tuple[Finding, ...]:
        holding = (self._checked[unit].findings for unit in _upward(path) if unit in self._checked)
        return in_order(list(dict.fromkeys(found for files in holding for found in files.get(path, ()))))

    def current(self) -> State | None:
        """The world with every change so far. What those changes reach falls due to be checked."""
        if not self._edited and not self._stale:
            return self.state
        before, edited, stale = self.state, self._edited, self._stale
        self._edited, self._stale = set(), set()
        config = before.config if before else None
        if stale:
            stale = self.disk.forget(stale)
            config = self._configuration(config)
        if config is None:
            return None
        self.state = state = State(self._overlay(), config, memo=self._memo)
        self._units = {}
        for unit in state.units:
            self._units.setdefault(unit.path, []).append(unit)
        for gone in self._checked.keys() - self._units.keys():
            self.touched.update(self._checked.pop(gone).findings)
            self._troubles.pop(gone, None)
        if before is None or before.config is not config:
            self._due = set(self._units)
        else:
            self._due = (self._due & self._units.keys()) | self._reached(state, edited | stale)
        for path in stale:
            self._memo.pop(path, None)
        self.touched |= {path for path in edited if not self._due.intersection(_upward(path))}
        return state

    def _configuration(self, before: Config | None) -> Config | None:
        try:
            config = Config.of(self.disk, RULES)
            config.excludes("")
            house_rules(config)
        except LoreError as error:
            self._troubles[None] = str(error)
            return before
        self._troubles.pop(None, None)
        if before and (before.fingerprint, before.settings.text) == (
            config.fingerprint,
            config.settings.text,
        ):
            return before
        self._memo.clear()
        return config

    def _overlay(self) -> Overlay:
        overlay = Overlay(self.disk)
        for path, content in self._unsaved.items():
            if self._stands_for_file(path):
                overlay.write(path, content)
        return overlay

    def _stands_for_file(self, path: str) -> bool:
        """Whether `lorelint check` would read this text once it is saved."""
        entry = entry_at(self.disk, path)
        if entry is None:
            return not is_under(path, set(self.disk.ignored))
        if entry is not Entry.FILE:
            return False
        # An editor sends good text even for a file that it keeps, and will save, in another encoding.
        try:
            raw = b"" if path.lower().endswith(".jsonl") else self.disk.read(path)
            decode(raw if len(raw) <= MAX_BYTES else b"")
        except Malformed:
            return False
        return True

    def _reached(self, state: State, paths: set[str]) -> set[str]:
        """The paths of the units that are new, or whose findings rest on something that has changed."""
        is_stale = staleness(state, changed_by(paths))

        def is_due(path: str, units: list[Unit]) -> bool:
            known = self._checked[path].dependencies if path in self._checked else {}
            return list(known) != [unit.key for unit in units] or any(map(is_stale, known.values()))

        return {path for path, units in self._units.items() if is_due(path, units)}

    def step(self) -> bool:
        """Checks the unit that is most pressing, and says whether there was one."""
        state = self.current()
        if state is None or not self._due:
            return False
        watching = (unit for path in (self._latest, *self._unsaved) for unit in _upward(path))
        path = next((unit for unit in watching if unit in self._due), None)
        path = min(self._due) if path is None else path
        self._due.remove(path)
        self._troubles.pop(path, None)
        dependencies: dict[str, Dependencies] = {}
        findings: dict[str, list[Finding]] = {}
        try:
            for unit in self._units[path]:
                result = lint(state, unit)
                dependencies[unit.key] = result.dependencies
                for found in result.findings:
                    findings.setdefault(found.path, []).append(found)
        except LoreError as error:
            # Some faults of a schema show only when a file is held to it.
            self._troubles[path] = str(error)
        old = self._checked[path].findings if path in self._checked else {}
        self.touched.update(old, findings, (file for file in self._unsaved if within(file, path)))
        self._checked[path] = _Checked(findings, dependencies)
        return True


def _upward(path: str) -> list[str]:
    """A path, and each folder around it."""
    found = [path]
    while path:
        found.append(path := parent(path))
    return found
