"""Decides how a collection's links are checked, by trying each way."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lorelint.actions.infer.content import common_folder, is_site, is_vault, stem
from lorelint.documents.field_path import FieldPath
from lorelint.documents.links import links_in
from lorelint.engine.checking.run import check_state
from lorelint.records.config import Config
from lorelint.records.links import links_in_fields
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.settings import Collection
from lorelint.sources.snapshot import with_parents
from lorelint.wording import counted

# A wikilink, or a link or definition whose destination is no URL, absolute path or template's tag.
_LOCAL_LINK = re.compile(r"\[\[[^\[\]\n]+\]\]|(?:\]\(|^\[[^\]\n]+\]: +)(?![a-z]+:|/|\{)", re.MULTILINE)
# A link that looks like a site's route: `@site/a`, `~/a`, `a.html`, or `a/b` with no ending.
_ROUTE_LINK = re.compile(r"\]\((?:(?:@\w*|~)/|(?![a-z]+:|/)[^)\s#]*(?:\.html|/[\w-]*)[)#])")
# The page that a route names: all after its alias, or else its last step.
_PAGE_IN_ROUTE = re.compile(r"^[@~]\w*/(?P<path>.+)|(?:^|/)(?P<name>[^/.]+)(?:/|\.html)?$")
_SLUG_OF_SEVERAL_WORDS = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)+")


def with_only(state: State, collections: Sequence[Collection]) -> State:
    """Return a state of the same files, whose settings have only these collections."""
    settings = replace(state.settings, collections=tuple(collections))
    return State(state.snapshot, Config(state.snapshot, settings))


def are_linked_by(key: str, records: Sequence[Record]) -> bool:
    """Return whether wikilinks call records by a field that is not their file's name, as agents' notes do."""
    values = [record.get(key) for record in records]
    names = [value for value in values if isinstance(value, str)]
    if len(set(names)) < len(names):
        return False
    other_names = {name for name in names if _SLUG_OF_SEVERAL_WORDS.fullmatch(name)}
    other_names -= {stem(record.name).lower() for record in records}
    if not other_names:
        return False
    linked_names = set()
    for record in records:
        for link in links_in(record.text, record.body_start):
            if link.is_wiki:
                linked_names.add(link.name)
    return len(other_names & linked_names) > 1


def _count_matches(pattern: re.Pattern[str], records: Sequence[Record]) -> int:
    return sum(len(pattern.findall(record.text, record.body_start)) for record in records)


def _count_broken(state: State, collection: Collection, paths: list[str], loose_links: bool) -> int:
    """Return how many broken links `check` would report in a collection."""
    trial = collection._replace(links=True, loose_links=loose_links, references={}, file_name=None)
    report = check_state(with_only(state, [trial]), paths)
    return sum(finding.rule == "broken-link" for finding in report.findings)


def _has_route(state: State, records: Sequence[Record]) -> bool:
    """Return whether a link that GitHub could not follow names a page as a site would, like `intro.html`."""
    targets = state.link_targets
    for record in records:
        for link in links_in(record.text, record.body_start):
            page = _PAGE_IN_ROUTE.search(link.name)
            if link.is_wiki or not page or targets.of(link, record.path) is not None:
                continue
            if targets.find("", page["path"] or page["name"], True):
                return True
    return False


def _has_field_links(state: State, collection: Collection, records: Sequence[Record]) -> bool:
    """Return whether fields hold wikilinks that no reference checks, and some of them lead somewhere."""
    references = [FieldPath.of(path) for path in collection.references]
    for record in records:
        for keys, _, link in links_in_fields(record.data):
            is_reference = any(reference.names(keys) for reference in references)
            if not is_reference and state.link_targets.of(link, record.path):
                return True
    return False


class _LinkTrial:
    """Counts a collection's local links, and those that would be broken without `loose_links`."""

    def __init__(self, state: State, collection: Collection, records: Sequence[Record], paths: list[str]):
        self._state = state
        self._collection = collection
        self._records = records
        self._paths = paths
        folders = {"", *with_parents([common_folder(paths)])}
        self._in_site = any(is_site(state.snapshot, folder) for folder in folders)
        self.in_vault = any(is_vault(state.snapshot, folder) for folder in folders)
        self.total = _count_matches(_LOCAL_LINK, records)
        self.broken = 0
        if self.total:
            self.broken = _count_broken(state, collection, paths, loose_links=False)

    def count_loose(self) -> int:
        """Return how many links only `loose_links` accepts, or 0 if the collection is better without it."""
        if not self.broken:
            return 0
        id_field = self._collection.id
        links_by_id = id_field and not self.in_vault and are_linked_by(id_field, self._records)
        has_many_routes = _count_matches(_ROUTE_LINK, self._records) * 4 > self.total
        if not (self._in_site or self.in_vault or links_by_id or has_many_routes):
            return 0
        loose = self.broken - _count_broken(self._state, self._collection, self._paths, loose_links=True)
        if loose > 0 and (links_by_id or self._is_habit(loose)):
            return loose
        return 0

    def _is_habit(self, loose: int) -> bool:
        """Return whether so many loose links are a way of writing. A few among many are slips."""
        if loose * 20 < self.total:
            return False
        return loose > 2 or (self._in_site and _has_route(self._state, self._records))


def with_links(
    state: State, collection: Collection, records: Sequence[Record], paths: list[str]
) -> tuple[Collection, str | None]:
    """Return a collection with its links checked as strictly as suits them, and any remark for its owner."""
    trial = _LinkTrial(state, collection, records, paths)
    loose = trial.count_loose()
    broken = trial.broken - loose
    if broken >= 5 and broken > (trial.total - loose) * 0.85 and not trial.in_vault:
        return collection, (
            f"links are not checked, because {counted(broken, 'link')}, nearly all, would count as broken. "
            "To see them, add `links = true`."
        )
    field_links = _has_field_links(state, collection, records)
    collection = collection._replace(links=True, field_links=field_links, loose_links=loose > 0)
    if not loose:
        return collection, None
    return collection, (
        f"`loose_links` accepts {counted(loose, 'link')} that GitHub could not follow, "
        "but a site, Obsidian or an agent may. To see them, take it out."
    )
