"""Proposes collections for a repository, and adds them to its settings."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import tomlkit

from lorelint.actions.arguments import checked
from lorelint.actions.infer import content, grouping
from lorelint.actions.infer.drafting import Draft, begin, complete, name_for
from lorelint.actions.infer.grouping import Group, Sample
from lorelint.actions.infer.growth import only_grew
from lorelint.actions.infer.settings_text import as_toml, with_collections
from lorelint.actions.setup.init import main_branch
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import write as transact
from lorelint.model import LoreError
from lorelint.packs import TARGETS
from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.records.state import State
from lorelint.settings import OWN_FILE, Collection, Settings
from lorelint.slugs import numbered
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import Entry, join, with_parents
from lorelint.wording import choices, counted, quoted

_PAGES = "schemas"
_ALL_PAGES = f"{_PAGES}/*-schema.md"


@dataclass(frozen=True)
class Inferred:
    """`settings` is the TOML of the new collections, and `pages` each new field table, by its path.

    `notes` say what was found and what was left out. `written` are the files that were changed.
    """

    settings: str = ""
    pages: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    written: tuple[str, ...] = ()


def _pattern_from_root(project: Project, workspace: Workspace, given: str) -> str:
    """Return a pattern argument as the settings need it. A folder stands for its commonest sort of file."""
    path = project.relative(given.removeprefix("!"))
    entry = workspace.state.entry(path)
    pattern = content.literal(path) if entry else path
    if given.startswith("!"):
        return f"!{pattern}"
    if entry is not Entry.FOLDER:
        return pattern
    endings: Counter[str] = Counter()
    for inner_path, _, _ in globs.find(workspace.held, join(pattern, "**")):
        if content.has_known_format(inner_path):
            endings[content.ending(inner_path)] += 1
    commonest = max(endings, key=lambda ending: endings[ending], default="md")
    return join(pattern, f"**/*.{commonest}")


def _is_tooling_under(pattern: str, path: str) -> bool:
    """Return whether a file is tooling, or lies in a tool's folder that a pattern does not name outright."""
    if content.is_tooling(path):
        return True
    named_part = re.split(r"[*?]", pattern)[0]
    return any(content.is_tool_folder(folder) for folder in with_parents([path]) if folder not in named_part)


def _paths_matching(workspace: Workspace, pattern: str) -> list[str]:
    """Return the files that a given pattern names. A wildcard passes over templates and tooling."""
    matches = []
    for path, entry, is_match in globs.find(workspace.held, pattern):
        if is_match and entry is Entry.FILE and content.has_known_format(path):
            matches.append(path)
    if not matches:
        raise LoreError(f"{quoted(pattern, 300)} matches no Markdown, YAML, JSON, JSONL or TOML file.")
    without_tooling = [path for path in matches if not _is_tooling_under(pattern, path)]
    if not without_tooling and (len(matches) == 1 or "**" not in pattern):
        return matches  # So narrow a pattern can only have meant these.
    return without_tooling


def _given_paths(workspace: Workspace, given: Collection) -> list[str]:
    """Return the files that the given patterns name, less those that are checked already."""
    matches = set()
    for pattern in given.patterns:
        matches.update(_paths_matching(workspace, pattern))
    paths = []
    for path in sorted(matches):
        if not is_taken_out(given, path) and content.is_unclaimed(workspace.state, path):
            paths.append(path)
    return paths


def _given_files_setting(state: State, group: Group, given: Collection) -> tuple[str, ...]:
    """Return the patterns that were given, with exclusions for what they match besides a group."""
    files = given.files
    for exclusion in content.exclusions(state.snapshot, given.patterns, group.paths):
        if not is_taken_out(given, exclusion.removeprefix("!")):
            files += (exclusion,)
    return files


def _without_own_files(files: tuple[str, ...]) -> tuple[str, ...]:
    """Return a `files` setting that does not take in what `infer` itself writes."""
    collection = Collection(files)
    for own in (OWN_FILE, _ALL_PAGES):
        if content.matches_any(collection.patterns, own) and not is_taken_out(collection, own):
            files += (f"!{own}",)
    return files


def _paths_in(groups: list[Group]) -> set[str]:
    paths = set()
    for group in groups:
        paths.update(group.paths)
    return paths


def _require_usable_name(name: str, group_count: int, taken: set[str | None]) -> None:
    if group_count > 1:
        reason = f"these files make {group_count} collections"
    elif name in taken:
        reason = "a collection has it already"
    else:
        return
    raise LoreError(f"The name {quoted(name)} cannot be used, because {reason}. Leave out --name.")


def _begin_drafts(state: State, groups: list[Group], given: Collection) -> list[Draft]:
    """Return a draft for each group, with its name and its `files`."""
    taken_names = {collection.name for collection in state.settings.collections}
    if given.name:
        _require_usable_name(given.name, len(groups), taken_names)
    all_paths = _paths_in(groups)
    have_same_files = len({tuple(group.paths) for group in groups}) == 1
    drafts = []
    for group in groups:
        if given.files and have_same_files:
            files = _given_files_setting(state, group, given)
        elif group.is_loose:
            files = content.patterns_for_loose(state.snapshot, group.paths, all_paths)
        else:
            files = content.patterns_for(state.snapshot, group.paths, expects_new_files=group.is_of_files)
        name = given.name or name_for(group, taken_names)
        taken_names.add(name)
        drafts.append(begin(group, name, _without_own_files(files)))
    return drafts


def _first_three(paths: Sequence[str]) -> str:
    text = ", ".join(paths[:3])
    if len(paths) > 3:
        text += ", …"
    return text


def _notes_on_ungrouped(samples: list[Sample], groups: list[Group]) -> Iterator[str]:
    """Yield why some of the files that were read are in no collection."""
    grouped_paths = _paths_in(groups)
    unlike = []
    for sample in samples:
        if sample.path in grouped_paths:
            continue
        if sample.fault:
            yield f"Left out {sample.path}: {sample.fault}. Once that is mended, run `lorelint infer` again."
        elif not content.is_readme(sample.path):
            unlike.append(sample.path)
    if unlike:
        count = counted(len(unlike), "file")
        yield f"Left out {count} in which no records alike were found: {_first_three(unlike)}"


def _notes_on_folders(state: State, skipped_folders: list[str]) -> Iterator[str]:
    """Yield why a search of the whole repository left some folders out."""
    for pack_content in state.contents:
        note = pack_content.mistaken_folder_note()
        if note:
            yield note
    if skipped_folders:
        yield (
            f"Left out what may be a tool's: {_first_three(skipped_folders)}. "
            f"To describe such a folder, name it: `lorelint infer {shlex.quote(skipped_folders[0])}`."
        )


def _notes_on_drafts(project: Project, drafts: Sequence[Draft]) -> Iterator[str]:
    """Yield what each new collection holds, and what its owner should know of it."""
    for draft in drafts:
        size = counted(len(draft.group.samples), "file")
        if not draft.group.is_of_files:
            size = f"{counted(len(draft.records), 'record')} in {size}"
        yield f"{draft.name}: {size}"
        for remark in draft.remarks:
            yield f"  {remark}"
    growing = only_grew(project.root, [draft.collection for draft in drafts])
    if growing:
        yield (
            f"In git's history, {choices(growing, 'and')} only ever grew. "
            "To keep it so, add `append_only = true`."
        )


def _nothing_found_note(settings: Settings) -> str:
    if settings.collections:
        return "Found nothing that the settings do not cover already."
    return (
        "Found no collection of Markdown, YAML, JSON or TOML files. "
        "To describe some files all the same, name them: `lorelint infer 'notes/*.md'`."
    )


def _add_page(workspace: Workspace, name: str, page: str) -> str:
    """Add a collection's field table, and return its path. One that says something else is never replaced."""
    number = 1
    while True:
        path = f"{_PAGES}/{numbered(name, number)}-schema.md"
        if not workspace.is_taken_in_any_case(path) or workspace.content(path) == page.encode():
            break
        number += 1
    if not workspace.is_taken(path):
        workspace.create(path, page)
    return path


def _add_pages(workspace: Workspace, drafts: Sequence[Draft]) -> dict[str, str]:
    """Add each draft's field table and make it the draft's schema. Return the tables by their paths."""
    pages = {}
    for draft in drafts:
        if draft.page:
            path = _add_page(workspace, draft.name, draft.page)
            draft.collection = draft.collection._replace(schema=path)
            pages[path] = draft.page
    return pages


def _without_exclusion_of_pages(collection: Collection) -> Collection:
    files = tuple(pattern for pattern in collection.files if pattern != f"!{_ALL_PAGES}")
    return collection._replace(files=files)


def _add_to_settings(
    project: Project, workspace: Workspace, settings: Settings, collections: list[Collection]
) -> None:
    """Add collections to the settings file. A new file also names the main branch, if it is not the usual."""
    if settings.file:
        workspace.rewrite(settings.file, with_collections(settings.text, collections, settings.file))
        return
    text = ""
    git = find_repository(project.root)
    if git:
        branch = main_branch(git)
        if branch != Settings.branch:
            text = f"branch = {tomlkit.string(branch).as_string()}\n"
    workspace.create(OWN_FILE, with_collections(text, collections, OWN_FILE))


def _find_groups(workspace: Workspace, given: Collection) -> tuple[list[Group], list[str]]:
    """Return the groups among the given files, or among all files, and notes on what is left out."""
    state = workspace.state
    if given.files:
        samples = [grouping.read_sample(state, path) for path in _given_paths(workspace, given)]
        if not samples:
            return [], []
        groups = grouping.group_as_given(samples)
        return groups, list(_notes_on_ungrouped(samples, groups))
    paths, skipped_folders = content.find_content(state)
    samples = [grouping.read_sample(state, path) for path in paths]
    groups = grouping.discover_groups(samples)
    return groups, [*_notes_on_ungrouped(samples, groups), *_notes_on_folders(state, skipped_folders)]


def _plan(project: Project, workspace: Workspace, patterns: Sequence[str], name: str | None) -> Inferred:
    """Work out the new collections, and put their settings and pages into a workspace."""
    settings = workspace.config.settings
    given_files = tuple(_pattern_from_root(project, workspace, pattern) for pattern in patterns)
    given = Collection(given_files, name)
    groups, left_out_notes = _find_groups(workspace, given)
    if not groups:
        return Inferred(notes=(*left_out_notes, _nothing_found_note(settings)))

    drafts = _begin_drafts(workspace.state, groups, given)
    complete(workspace.state, drafts)
    pages = _add_pages(workspace, drafts)
    collections = [draft.collection for draft in drafts]
    if not pages and not any(globs.find(workspace.held, _ALL_PAGES)):
        # With no page to take out, `check` would call that pattern unused.
        collections = [_without_exclusion_of_pages(collection) for collection in collections]
    _add_to_settings(project, workspace, settings, collections)
    notes = (*_notes_on_drafts(project, drafts), *left_out_notes)
    return Inferred(as_toml(collections, settings.file), pages, notes)


@checked
def infer(
    root: StrPath = ".", patterns: Sequence[str] = (), *, name: str | None = None, write: bool = False
) -> Inferred:
    """Describe the files that no collection holds yet, as settings and field tables.

    `patterns`, counted from `root`, name the files of one collection, which `name` names. Without
    any, the repository's collections are found. `write` adds them to the settings and saves the pages.
    Raises `LoreError` for a pattern that matches nothing, or a name that cannot be used.
    """
    project = Project(root)
    if name is not None and (name in TARGETS or not re.fullmatch(r"\w[\w .-]*", name)):
        raise LoreError(f"{quoted(name)} cannot name a collection. Use a plain word, such as `quests`.")
    if not write:
        return _plan(project, Workspace(project.disk(), project.config), patterns, name)

    inferred = Inferred()  # It stays empty if the call only finishes an interrupted one.

    def plan(workspace: Workspace) -> None:
        nonlocal inferred
        inferred = _plan(project, workspace, patterns, name)

    outcome = transact(project, plan, purpose=repr(("infer", *patterns, name)))
    details = [event.detail for event in outcome.events if event.detail]
    return replace(inferred, notes=(*inferred.notes, *details), written=outcome.paths)
