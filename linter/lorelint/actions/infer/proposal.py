"""Proposes collections for a repository, and adds them to its settings."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import tomlkit

from lorelint.actions.arguments import checked
from lorelint.actions.infer import content, grouping
from lorelint.actions.infer.drafting import Draft, begin, complete, name_for
from lorelint.actions.infer.growth import only_grew
from lorelint.actions.infer.settings_text import as_toml, with_collections
from lorelint.actions.setup.init import main_branch
from lorelint.documents.formats import BY_ENDING
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import write as transact
from lorelint.model import LoreError
from lorelint.packs.world.folders import World
from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.records.state import State
from lorelint.settings import OWN_FILE, Collection, Settings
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


def _patterns(project: Project, workspace: Workspace, given: Sequence[str]) -> Iterator[str]:
    """From the root. A folder stands for the kind of file that it has most of."""
    for each in given:
        mark, path = "!" * each.startswith("!"), project.relative(each.removeprefix("!"))
        entry = workspace.state.entry(path)
        pattern = content.literal(path) if entry else path
        if entry is Entry.FOLDER and not mark:
            inside = globs.find(workspace.held, join(pattern, "**"))
            ends = Counter(end for path, *_ in inside if (end := content.ending(path)).lower() in BY_ENDING)
            pattern = join(pattern, f"**/*.{max(ends, key=ends.__getitem__, default='md')}")
        yield mark + pattern


def _matched(workspace: Workspace, files: Collection) -> list[str]:
    """The files that some patterns name. A wildcard passes over templates and tooling."""
    found = set[str]()
    for pattern in files.patterns:
        matches = [
            path
            for path, entry, is_match in globs.find(workspace.held, pattern)
            if is_match and entry is Entry.FILE and content.ending(path).lower() in BY_ENDING
        ]
        if not matches:
            raise LoreError(f"{quoted(pattern, 300)} matches no Markdown, YAML, JSON, JSONL or TOML file.")
        named = re.split(r"[*?]", pattern)[0]
        plain = [
            path
            for path in matches
            if not content.is_tooling(path)
            and not any(content.is_tool_folder(each) for each in with_parents([path]) if each not in named)
        ]
        found.update(plain or (matches if len(matches) == 1 or "**" not in pattern else ()))
    return sorted(path for path in found if not is_taken_out(files, path))


def _files(state: State, group: grouping.Group, given: Collection | None, held: set[str]) -> tuple[str, ...]:
    """The patterns that were given, if they are this group's alone, less what `infer` itself writes."""
    files = given.files if given else ()
    if given and files:
        others = content.exclusions(state.snapshot, given.patterns, group.paths)
        files += tuple(each for each in others if not is_taken_out(given, each[1:]))
    elif group.is_loose:
        files = content.patterns_for_loose(state.snapshot, group.paths, held)
    else:
        files = content.patterns_for(state.snapshot, group.paths, group.is_of_files)
    found = Collection(files)
    for own in (OWN_FILE, _ALL_PAGES):
        if any(globs.matches(each, own) for each in found.patterns) and not is_taken_out(found, own):
            files += (f"!{own}",)
    return files


def _some(paths: Sequence[str]) -> str:
    return ", ".join(paths[:3]) + ", …" * (len(paths) > 3)


def _drafts(workspace: Workspace, given: Collection, notes: list[str]) -> list[Draft]:
    state, drafts, passed = workspace.state, list[Draft](), list[str]()
    if given.files:
        paths = [path for path in _matched(workspace, given) if content.is_free(state, path)]
    else:
        paths = sorted(content.content_paths(state, passed))
    samples = [grouping.sample(state, path) for path in paths]
    groups = grouping.as_one(samples) if given.files and samples else grouping.discovered(samples)
    taken = {each.name for each in state.settings.collections}
    if given.name and groups and (len(groups) > 1 or given.name in taken):
        reason = (
            f"these files make {len(groups)} collections" if groups[1:] else "a collection has it already"
        )
        raise LoreError(f"The name {quoted(given.name)} cannot be used, because {reason}. Leave out --name.")
    held = {path for group in groups for path in group.paths}
    are_one = len({tuple(each.paths) for each in groups}) == 1
    for group in groups:
        files = _files(state, group, given if are_one else None, held)
        drafts.append(begin(group, given.name or name_for(group, taken), files))
        taken.add(drafts[-1].name)
    notes += [
        f"Left out {each.path}: {each.fault}. Once that is mended, run `lorelint infer` again."
        for each in samples
        if each.fault and each.path not in held
    ]
    left = (each.path for each in samples if not each.fault and each.path not in held)
    if rest := [path for path in left if not content.is_readme(path)]:
        notes.append(
            f"Left out {counted(len(rest), 'file')} in which no records alike were found: {_some(rest)}"
        )
    has_no_soul = World.of(state).folders and not any(
        state.entry(each.soul_path) for each in World.of(state).folders
    )
    if has_no_soul and state.settings.world and not given.files:
        notes.append(
            f"Left out {quoted(state.settings.world)}, which is read as a game's towns and NPCs. If it holds "
            'your own notes, put `world = "."` at the top of the settings, and run `lorelint infer` again.'
        )
    if passed:
        notes.append(
            f"Left out what may be a tool's: {_some(sorted(passed))}. "
            f"To describe such a folder, name it: `lorelint infer {shlex.quote(min(passed))}`."
        )
    return drafts


def _place_page(workspace: Workspace, draft: Draft, page: str) -> str:
    """A page that says something else is never overwritten."""

    names = (draft.name + f"-{number}" * (number > 1) for number in count(1))
    paths = (f"{_PAGES}/{name}-schema.md" for name in names)
    is_taken = workspace.is_taken_in_any_case
    path = next(each for each in paths if not is_taken(each) or workspace.content(each) == page.encode())
    if not workspace.is_taken(path):
        workspace.create(path, page)
    draft.collection = draft.collection._replace(schema=path)
    return path


def _notes(project: Project, drafts: Sequence[Draft]) -> Iterator[str]:
    for draft in drafts:
        files = counted(len(draft.group.samples), "file")
        records = "" if draft.group.is_of_files else f"{counted(len(draft.records), 'record')} in "
        yield f"{draft.name}: {records}{files}"
        yield from (f"  {remark}" for remark in draft.remarks)
    if grown := only_grew(project.root, [draft.collection for draft in drafts]):
        yield (
            f"In git's history, {choices(sorted(map(str, grown)), 'and')} only ever grew. "
            "To keep it so, add `append_only = true`."
        )


def _plan(project: Project, workspace: Workspace, patterns: Sequence[str], name: str | None) -> Inferred:
    settings, notes = workspace.config.settings, list[str]()
    drafts = _drafts(workspace, Collection(tuple(_patterns(project, workspace, patterns)), name), notes)
    if not drafts:
        if settings.collections:
            return Inferred(notes=(*notes, "Found nothing that the settings do not cover already."))
        hint = "To describe some files all the same, name them: `lorelint infer 'notes/*.md'`."
        return Inferred(notes=(*notes, f"Found no collection of Markdown, YAML, JSON or TOML files. {hint}"))
    complete(workspace.state, drafts)
    pages = {_place_page(workspace, draft, draft.page): draft.page for draft in drafts if draft.page}
    collections = [draft.collection for draft in drafts]
    if not pages and not any(globs.find(workspace.held, _ALL_PAGES)):
        # With no page to take out, `check` would call that pattern unused.
        collections = [
            each._replace(files=tuple(it for it in each.files if it != f"!{_ALL_PAGES}"))
            for each in collections
        ]
    if settings.file:
        workspace.rewrite(settings.file, with_collections(settings.text, collections, settings.file))
    else:
        git = find_repository(project.root)
        branch = main_branch(git) if git else Settings.branch
        start = f"branch = {tomlkit.string(branch).as_string()}\n" * (branch != Settings.branch)
        workspace.create(OWN_FILE, with_collections(start, collections, OWN_FILE))
    return Inferred(as_toml(collections, settings.file), pages, (*_notes(project, drafts), *notes))


@checked
def infer(
    root: StrPath = ".", patterns: Sequence[str] = (), *, name: str | None = None, write: bool = False
) -> Inferred:
    """Describes the files that no collection holds yet, as settings and field tables.

    `patterns`, counted from `root`, name the files of one collection, which `name` names. Without
    any, the repository's collections are found. `write` adds them to the settings and saves the pages.
    Raises `LoreError` for a pattern that matches nothing, or a name that cannot be used.
    """
    project, found = Project(root), list[Inferred]()
    if name is not None and (name == "npc" or not re.fullmatch(r"\w[\w .-]*", name)):
        raise LoreError(f"{quoted(name)} cannot name a collection. Use a plain word, such as `quests`.")

    def plan(workspace: Workspace) -> None:
        found.append(_plan(project, workspace, patterns, name))

    if not write:
        plan(Workspace(project.disk(), project.config))
        return found[0]
    outcome = transact(project, plan, purpose=repr(("infer", *patterns, name)))
    result = found[0] if found else Inferred()
    return replace(
        result,
        notes=(*result.notes, *(event.detail for event in outcome.events if event.detail)),
        written=outcome.paths,
    )
