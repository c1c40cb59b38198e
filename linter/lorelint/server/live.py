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
from lorelint.server.watched import WatchedDisk, parent_folders
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, entry_at, is_under, within


class _Result(NamedTuple):
    """The last check of the units at one path: findings by file, and dependencies by the unit's key."""

    findings: dict[str, list[Finding]]
    dependencies: dict[str, Dependencies]


def _possible_unit_paths(path: str) -> list[str]:
    """Return the paths that a unit which holds a file could have."""
    return [path, *parent_folders(path)]


def _is_same_config(old: Config, new: Config) -> bool:
    # Findings in the settings point into their text, so a change to a comment counts.
    return old.fingerprint == new.fingerprint and old.settings.text == new.settings.text


class LiveProject:
    """A project as the disk and the editor's unsaved texts have it.

    Settings and schemas count once they are saved. While they are invalid, `config_error` says how, and
    `state` stays under the last valid ones, or is None if there never were any. `touched` gathers the
    files whose findings may have changed, for whoever shows them to empty.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.disk = WatchedDisk(root)
        self.state: State | None = None
        self.touched: set[str] = set()
        self._unsaved: dict[str, bytes] = {}
        self._last_edited = ""
        self._memo: Memo = {}
        # What has changed since `state` was made. At first that is everything.
        self._edited: set[str] = set()
        self._changed_on_disk: set[str] = {""}
        # These four go by the units' paths.
        self._units: dict[str, list[Unit]] = {}
        self._results: dict[str, _Result] = {}
        self._due: set[str] = set()
        self._schema_errors: dict[str, LoreError] = {}
        self._settings_error: LoreError | None = None

    @property
    def config_error(self) -> LoreError | None:
        """What is wrong with the settings or a schema, if anything is."""
        return self._settings_error or next(iter(self._schema_errors.values()), None)

    def edit(self, path: str, text: str | None) -> None:
        """Take an open file's text, or None once it is closed."""
        if text is None:
            self._unsaved.pop(path, None)
            self._changed_on_disk.add(path)
        else:
            self._unsaved[path] = text.encode(errors="surrogatepass")
            self._edited.add(path)
        self._last_edited = path

    def changed_on_disk(self, paths: Set[str]) -> None:
        """Note that these files or folders must be read again."""
        self._changed_on_disk |= paths

    def findings(self, path: str) -> tuple[Finding, ...]:
        """Return a file's findings from its last check. One that two units report is given once."""
        findings: list[Finding] = []
        for unit_path in _possible_unit_paths(path):
            if unit_path in self._results:
                findings += self._results[unit_path].findings.get(path, ())
        return in_order(list(dict.fromkeys(findings)))

    def current_state(self) -> State | None:
        """Return the state with every change so far, and mark the units that those changes reach as due."""
        if not self._edited and not self._changed_on_disk:
            return self.state
        edited = self._edited
        changed_on_disk = self._changed_on_disk
        self._edited = set()
        self._changed_on_disk = set()
        old_config = None
        if self.state:
            old_config = self.state.config
        config = old_config
        if changed_on_disk:
            changed_on_disk = self.disk.forget(changed_on_disk)
            config = self._reload_config(old_config)
        if config is None:
            return None
        state = State(self._overlay(), config, memo=self._memo)
        self.state = state
        self._list_units(state)
        if config is old_config:
            self._due &= self._units.keys()
            self._due |= self._units_reached(state, edited | changed_on_disk)
        else:
            self._due = set(self._units)
        for path in changed_on_disk:
            self._memo.pop(path, None)
        for path in edited:
            # No check will touch this file, but the editor must still hear of its new version.
            if self._due.isdisjoint(_possible_unit_paths(path)):
                self.touched.add(path)
        return state

    def _reload_config(self, old_config: Config | None) -> Config | None:
        """Return the configuration on disk, or the old one if that is the same or the new one is invalid."""
        try:
            config = Config.of(self.disk, RULES)
            # Patterns and house rules are compiled on first use, which is when their errors show.
            config.excludes("")
            house_rules(config)
        except LoreError as error:
            self._settings_error = error
            return old_config
        self._settings_error = None
        if old_config and _is_same_config(old_config, config):
            return old_config
        self._memo.clear()
        return config

    def _overlay(self) -> Overlay:
        """Return the disk with the unsaved texts laid over it."""
        overlay = Overlay(self.disk)
        for path, content in self._unsaved.items():
            if self._would_be_checked_as_sent(path):
                overlay.write(path, content)
        return overlay

    def _would_be_checked_as_sent(self, path: str) -> bool:
        """Return whether `lorelint check` would read an open file's text once it is saved."""
        entry = entry_at(self.disk, path)
        if entry is None:
            return not is_under(path, set(self.disk.ignored))
        if entry is not Entry.FILE:
            return False
        if path.lower().endswith(".jsonl"):
            # Its lines are decoded one by one, so no bad byte makes the whole file unreadable.
            return True
        # An editor sends good text even for a file that it keeps, and will save, in another encoding.
        try:
            raw = self.disk.read(path)
            if len(raw) <= MAX_BYTES:
                decode(raw)
        except Malformed:
            return False
        return True

    def _list_units(self, state: State) -> None:
        """Take the units of a new state, and drop the results of those that are gone."""
        self._units = {}
        for unit in state.units:
            self._units.setdefault(unit.path, []).append(unit)
        for path in self._results.keys() - self._units.keys():
            self.touched.update(self._results.pop(path).findings)
            self._schema_errors.pop(path, None)

    def _units_reached(self, state: State, changed_paths: set[str]) -> set[str]:
        """Return the paths of the units that are new, or whose findings rest on something that changed."""
        is_stale = staleness(state, changed_by(changed_paths))
        reached = set()
        for path, units in self._units.items():
            if path not in self._results:
                reached.add(path)
                continue
            dependencies = self._results[path].dependencies
            are_same_units = list(dependencies) == [unit.key for unit in units]
            if not are_same_units or any(map(is_stale, dependencies.values())):
                reached.add(path)
        return reached

    def _most_urgent(self) -> str:
        """Return the due path to check next: that of the file edited last, of an open file, or the first."""
        for path in (self._last_edited, *self._unsaved):
            for unit_path in _possible_unit_paths(path):
                if unit_path in self._due:
                    return unit_path
        return min(self._due)

    def _check(self, state: State, path: str) -> _Result:
        """Check the units at a path."""
        result = _Result(findings={}, dependencies={})
        self._schema_errors.pop(path, None)
        try:
            for unit in self._units[path]:
                unit_result = lint(state, unit)
                result.dependencies[unit.key] = unit_result.dependencies
                for finding in unit_result.findings:
                    result.findings.setdefault(finding.path, []).append(finding)
        except LoreError as error:
            # Some faults of a schema show only when a file is held to it.
            self._schema_errors[path] = error
        return result

    def step(self) -> bool:
        """Check the most urgent of the due units, and return whether there was one."""
        state = self.current_state()
        if state is None or not self._due:
            return False
        path = self._most_urgent()
        self._due.remove(path)
        result = self._check(state, path)
        if path in self._results:
            self.touched.update(self._results[path].findings)
        self.touched.update(result.findings)
        self.touched.update(file for file in self._unsaved if within(file, path))
        self._results[path] = result
        return True
