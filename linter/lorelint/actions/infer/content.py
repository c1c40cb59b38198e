"""Tells a repository's content from its tooling, and names a set of files with patterns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from lorelint.documents.formats import BY_ENDING
from lorelint.documents.text import Malformed
from lorelint.groups import grouped
from lorelint.records import globs
from lorelint.records.state import State
from lorelint.sources.snapshot import (
    Entry,
    Snapshot,
    base_name,
    is_left_alone,
    join,
    parent,
    walk,
    with_parents,
    within,
)

_MANY = 3
"""So many files of one name are taken out by that name, and not one by one."""
_SPARE_PATTERNS = 20
_TOOL_FOLDER = re.compile(
    r"\..*|node_modules|bower_components|third[-_]party|venv|site-packages|__\w+__|.*\.egg-info|dist"
    r"|_site|_layouts|_includes|_default|schemas?|testdata|(.*[\W_])?templat(es?|er)",
    re.IGNORECASE,
)
# In a vault, these are plain words.
_CODE_FOLDER = re.compile(r"vendor|build|target|coverage|archetypes|tests?|fixtures", re.IGNORECASE)
_HUGO_FOLDERS = ("public", "resources", "i18n")
# These are not even mentioned as left out.
_NEVER_CONTENT = re.compile(
    r"(?i)\.(git.*|lorelint|obsidian|trash|venv)|node_modules|schemas|archetypes|.*templat.*"
)
_TOOL_FILE = re.compile(
    r"(package|composer|deno|bower|jsr|manifest|renovate|vercel|biome|turbo|nx|angular|firebase)\.json"
    r"|(pyproject|cargo|lorelint|netlify|hugo|book|ruff|rustfmt|wrangler|mise|lychee|_?typos)\.toml"
    r"|(mkdocs|action|codecov|environment|pubspec|pnpm-workspace|hugo|taskfile|crowdin)\.ya?ml"
    r"|(.*[-_.])?(config|schema|shrinkwrap)\.(json|ya?ml|toml)"
    r"|(.*\.|(packages?|pnpm|skills|conda)-)lock\.(json|ya?ml)"
    r"|([tj]sconfig|(docker-)?compose|openapi|swagger)([-.].*)?\.(json|ya?ml)"
    r"|(licen[cs]e|contributing|code[-_]of[-_]conduct|readme)([-_.]\w+)?\.md|.*\.excalidraw\.md",
    re.IGNORECASE,
)
_ABOUT_THE_PROJECT = re.compile(
    r"(changelog|changes|history|security|authors|notice|claude|agents)\.md", re.I
)
# Such as `template.md`, `00-adr-template-short.md` and `_template-post.md`.
_TEMPLATE = re.compile(
    r"[\W_\d]*(\w+[-_. ]+)?template([-_ ](bare|minimal|full|short|long))*\.\w+|_?template[-_ ].*\.md", re.I
)
_SITE_SETTINGS = re.compile(
    r"(hugo|config)\.(toml|ya?ml)|_config\.yml|(astro|docusaurus|\.?eleventy)\..*[jt]s"
    r"|mkdocs\.yml|book\.toml|docs\.json|\.vitepress|quartz\.config\.ts"
)


def ending(path: str) -> str:
    return base_name(path).rpartition(".")[2]


def stem(path: str) -> str:
    return base_name(path).rpartition(".")[0]


def is_readme(path: str) -> bool:
    return base_name(path) == "README.md"


def has_known_format(path: str) -> bool:
    return ending(path).lower() in BY_ENDING


def is_tooling(path: str, in_vault: bool = False) -> bool:
    """Return whether a file is a template, or there for some tool, going by its own name."""
    name = base_name(path)
    if _TOOL_FILE.fullmatch(name) or _TEMPLATE.fullmatch(name):
        return True
    if in_vault and not stem(path).isupper():
        return False  # A vault may well have a note called `History`.
    return _ABOUT_THE_PROJECT.fullmatch(path) is not None


def is_tool_folder(path: str, in_vault: bool = False) -> bool:
    """Return whether a folder holds some tool's files or code, going by its own name."""
    name = base_name(path)
    if _TOOL_FOLDER.fullmatch(name):
        return True
    if in_vault:
        return False
    return path == "themes" or _CODE_FOLDER.fullmatch(name) is not None


def is_vault(snapshot: Snapshot, folder: str = "") -> bool:
    """Return whether a folder is the top of an Obsidian vault."""
    return ".obsidian" in snapshot.list(folder)


def is_site(snapshot: Snapshot, folder: str = "") -> bool:
    """Return whether a generator builds a site from a folder, so that a link may be a route."""
    return any(_SITE_SETTINGS.fullmatch(name) for name in snapshot.list(folder))


def is_unclaimed(state: State, path: str) -> bool:
    """Return whether a file is neither checked already, nor excluded, nor a schema."""
    if state.units_holding(path) or state.config.excludes(path):
        return False
    if path in state.settings.schemas.values():
        return False
    return all(path != collection.schema for collection in state.settings.collections)


def matches_any(patterns: Sequence[str], path: str) -> bool:
    return any(globs.matches(pattern, path) for pattern in patterns)


def _is_unchecked_on_purpose(state: State, path: str) -> bool:
    """Return whether an unchecked file lies in a pack's own folder, or was taken out of a collection."""
    if any(content.holds(path) for content in state.contents):
        return True
    return any(matches_any(collection.patterns, path) for collection in state.settings.collections)


def _is_candidate(state: State, path: str, in_vault: bool) -> bool:
    """Return whether a file could be in a new collection."""
    if not has_known_format(path):
        return False
    if not is_readme(path) and (is_left_alone(base_name(path)) or is_tooling(path, in_vault)):
        return False
    return is_unclaimed(state, path) and not _is_unchecked_on_purpose(state, path)


def _may_hold_content(state: State, folder: str) -> bool:
    """Return whether a folder that looks like a tool's has notes or logs that nothing checks."""
    if _NEVER_CONTENT.fullmatch(base_name(folder)):
        return False
    try:
        for path, _ in walk(state.snapshot, folder):
            if ending(path) in ("md", "jsonl") and is_unclaimed(state, path) and not is_tooling(path):
                return True
    except Malformed:
        pass  # What cannot be listed cannot be described.
    return False


def _entries(snapshot: Snapshot, folder: str) -> Mapping[str, Entry]:
    """Return a folder's entries, or none if it cannot be listed."""
    try:
        return snapshot.list(folder)
    except Malformed:
        return {}


class Content(NamedTuple):
    """The files that could be in a new collection, and the tools' folders that may hold more. Both sorted."""

    paths: list[str]
    skipped_folders: list[str]


def find_content(state: State) -> Content:
    """Search a whole repository for content that nothing checks yet."""
    in_vault = is_vault(state.snapshot)
    is_hugo = is_site(state.snapshot) and "content" in state.snapshot.list("")
    paths = []
    skipped_folders = []
    pending = [""]
    while pending:
        folder = pending.pop()
        for name, entry in _entries(state.snapshot, folder).items():
            path = join(folder, name)
            if entry is Entry.FOLDER:
                if not is_tool_folder(path, in_vault) and not (is_hugo and path in _HUGO_FOLDERS):
                    pending.append(path)
                elif _may_hold_content(state, path):
                    skipped_folders.append(path)
            elif entry is Entry.FILE and _is_candidate(state, path, in_vault):
                paths.append(path)
    return Content(sorted(paths), sorted(skipped_folders))


def has_unchecked_content(state: State) -> bool:
    """Return whether `infer` would have any file to look at, other than READMEs."""
    return any(not is_readme(path) for path in find_content(state).paths)


# Naming files with patterns


def literal(path: str) -> str:
    """Return the pattern that matches one path."""
    escaped = re.sub(r"[*?\[]", r"[\g<0>]", path)
    # `?` stands in for what the settings would misread or refuse: a leading `!`, a drive's colon, a brace,
    # a backslash, and characters that cannot be typed.
    return re.sub(r"^!|(?<=^.):|[{\\\x00-\x1f\x7f\ud800-\udfff]", "?", escaped)


def common_folder(paths: Sequence[str]) -> str:
    """Return the deepest folder that holds all of some files."""
    folder = parent(paths[0])
    while not all(within(path, folder) for path in paths):
        folder = parent(folder)
    return folder


def _widest_exclusion(path: str, kept: Set[str]) -> str:
    """Return the `!` pattern for a file, or for the largest folder around it that holds nothing `kept`."""
    outermost = path
    while parent(outermost) not in kept:
        outermost = parent(outermost)
    if outermost == path:
        return f"!{literal(path)}"
    return f"!{literal(outermost)}/**"


def exclusions(snapshot: Snapshot, patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Return `!` patterns that take out all that some patterns match besides `paths`."""
    kept = with_parents(paths)
    exclusion_by_path = {}
    for pattern in patterns:
        for path, _, _ in globs.find(snapshot, pattern):
            if path not in kept:
                exclusion_by_path[path] = _widest_exclusion(path, kept)

    kept_names = {base_name(path) for path in paths}
    for name, namesakes in grouped(exclusion_by_path, base_name).items():
        separate_exclusions = {exclusion_by_path[path] for path in namesakes}
        if name not in kept_names and len(separate_exclusions) >= _MANY:
            by_name = join(literal(common_folder(namesakes)), f"**/{literal(name)}")
            exclusion_by_path.update(dict.fromkeys(namesakes, f"!{by_name}"))
    return sorted(set(exclusion_by_path.values()))


def patterns_for(snapshot: Snapshot, paths: Sequence[str], expects_new_files: bool) -> tuple[str, ...]:
    """Return a `files` setting for some paths. If it `expects_new_files`, it prefers wildcards."""
    if len(paths) == 1 and not expects_new_files:
        return (literal(paths[0]),)
    names = {base_name(path) for path in paths}
    if len(names) == 1 and (len(paths) > 1 or is_readme(paths[0])):
        name_patterns = [literal(base_name(paths[0]))]
    else:
        name_patterns = sorted({f"*.{ending(name)}" for name in names})
    folder = common_folder(paths)
    prefix = literal(folder)
    if any(parent(path) != folder for path in paths):
        prefix = join(prefix, "**")
    patterns = [join(prefix, name_pattern) for name_pattern in name_patterns]
    files = (*patterns, *exclusions(snapshot, patterns, paths))

    most = len(paths)
    if expects_new_files:
        most += _SPARE_PATTERNS
    if len(files) > most:
        return tuple(literal(path) for path in paths)
    return files


def _shared_folders(paths: Sequence[str], others: Set[str]) -> set[str]:
    """Return the subfolders in which a wildcard for `paths` would have to exclude `others` one by one."""
    own_names = {base_name(path) for path in paths}
    name_counts = Counter(base_name(path) for path in others)
    folders = set()
    for path in others:
        name = base_name(path)
        is_excluded_by_name = name not in own_names and name_counts[name] >= _MANY
        # No wildcard matches a README.
        if parent(path) and not is_excluded_by_name and not is_readme(path):
            folders.add(parent(path))
    return folders


def patterns_for_loose(snapshot: Snapshot, paths: Sequence[str], all_paths: Set[str]) -> tuple[str, ...]:
    """Return a `files` setting for notes that fit no other collection. `all_paths` are in any collection.

    A note among the files of another collection is named outright, so that no new file is in both.
    """
    shared_folders = _shared_folders(paths, all_paths - set(paths))
    named = [path for path in paths if parent(path) in shared_folders]
    if not named or is_readme(paths[0]):
        return patterns_for(snapshot, paths, expects_new_files=True)
    # A `!` would take the named ones out too, so each folder of the rest has its own pattern.
    wildcards = set()
    for path in paths:
        if parent(path) not in shared_folders:
            wildcards.add(join(literal(parent(path)), f"*.{ending(path)}"))
    patterns = sorted(wildcards)
    return (*patterns, *map(literal, named), *exclusions(snapshot, patterns, paths))
