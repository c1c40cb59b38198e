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

_LOCAL_LINK = re.compile(r"\[\[[^\[\]\n]+\]\]|(?:\]\(|^\[[^\]\n]+\]: +)(?![a-z]+:|/|\{)", re.MULTILINE)
_ROUTE = re.compile(r"\]\((?:(?:@\w*|~)/|(?![a-z]+:|/)[^)\s#]*(?:\.html|/[\w-]*)[)#])")


def with_only(state: State, collections: Sequence[Collection]) -> State:
    settings = replace(state.settings, collections=tuple(collections))
    return State(state.snapshot, Config(state.snapshot, settings))


def are_linked_by(key: str, records: Sequence[Record]) -> bool:
    """Whether wikilinks call records by a field that is not their file's name, as an agent's notes do."""
    names = [name for each in records if isinstance(name := each.get(key), str)]
    others = {name for name in names if re.fullmatch(r"[a-z0-9]+(?:[-_][a-z0-9]+)+", name)}
    others -= {stem(each.name).lower() for each in records}
    if not others or len(set(names)) < len(names):
        return False
    links = (link for each in records for link in links_in(each.text, each.body_start) if link.is_wiki)
    return len(others & {link.name for link in links}) > 1


def _broken(state: State, collection: Collection, paths: list[str], is_loose: bool) -> int:
    trial = collection._replace(links=True, loose_links=is_loose, references={}, file_name=None)
    return sum(each.rule == "broken-link" for each in check_state(with_only(state, [trial]), paths).findings)


def _has_route(state: State, records: Sequence[Record]) -> bool:
    """Whether a link that GitHub could not follow names a page as a site would: `intro.html`, `../intro/`."""
    targets = state.link_targets
    return any(
        (route := re.search(r"^[@~]\w*/(.+)|(?:^|/)([^/.]+)(?:/|\.html)?$", link.name))
        and targets.of(link, each.path) is None
        and targets.find("", route[1] or route[2], True)
        for each in records
        for link in links_in(each.text, each.body_start)
        if not link.is_wiki
    )


def _has_field_links(state: State, collection: Collection, records: Sequence[Record]) -> bool:
    """Whether fields hold wikilinks that no reference checks, and some of them lead somewhere."""
    references = list(map(FieldPath.of, collection.references))
    return any(
        not any(field.names(keys) for field in references) and state.link_targets.of(link, each.path)
        for each in records
        for keys, _, link in links_in_fields(each.data)
    )


def with_links(
    state: State, collection: Collection, records: Sequence[Record], paths: list[str]
) -> tuple[Collection, str | None]:
    """The collection with its links checked as strictly as suits them, and what its owner should know."""
    folders = {"", *with_parents([common_folder(paths)])}
    in_site, in_vault = (any(test(state.snapshot, each) for each in folders) for test in (is_site, is_vault))
    total = sum(len(_LOCAL_LINK.findall(each.text, each.body_start)) for each in records)
    broken = _broken(state, collection, paths, False) if total else 0
    routes = sum(len(_ROUTE.findall(each.text, each.body_start)) for each in records) if broken else 0
    by_id = bool(broken and collection.id and not in_vault and are_linked_by(collection.id, records))
    is_loose, remark = False, None
    if broken and (in_site or in_vault or by_id or routes * 4 > total):
        spared = broken - _broken(state, collection, paths, True)
        # A few such links among many are slips, and no way of writing.
        is_habit = spared * 20 >= total and (spared > 2 or (in_site and _has_route(state, records)))
        if is_loose := spared > 0 and (by_id or is_habit):
            broken, total = broken - spared, total - spared
            remark = (
                f"`loose_links` accepts {counted(spared, 'link')} that GitHub could not follow, "
                "but a site, Obsidian or an agent may. To see them, take it out."
            )
    if broken >= 5 and broken > total * 0.85 and not in_vault:
        return collection, (
            f"links are not checked, because {counted(broken, 'link')}, nearly all, would count as broken. "
            "To see them, add `links = true`."
        )
    in_fields = _has_field_links(state, collection, records)
    return collection._replace(links=True, field_links=in_fields, loose_links=is_loose), remark
