"""Tells a repository's content from its tooling, and names a set of files with patterns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from lorelint.documents.formats import BY_ENDING
from lorelint.documents.text import Malformed
from lorelint.groups import grouped
from lorelint.packs.world.folders import World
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
_TOOL_FOLDER = re.compile(
    r"\..*|node_modules|bower_components|third[-_]party|venv|site-packages|__\w+__|.*\.egg-info|dist"
    r"|_site|_layouts|_includes|_default|schemas?|testdata|(.*[\W_])?templat(es?|er)",
    re.IGNORECASE,
)
# In a vault, these are plain words.
_CODE_FOLDER = re.compile(r"vendor|build|target|coverage|archetypes|tests?|fixtures", re.IGNORECASE)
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


def is_tooling(path: str, in_vault: bool = False) -> bool:
    """Whether a file is a template, or there for some tool, going by its own name."""
    name = base_name(path)
    is_about = _ABOUT_THE_PROJECT.fullmatch(path) and (not in_vault or stem(path).isupper())
    return bool(_TOOL_FILE.fullmatch(name) or _TEMPLATE.fullmatch(name) or is_about)


def is_tool_folder(path: str, in_vault: bool = False) -> bool:
    is_for_code = path == "themes" or bool(_CODE_FOLDER.fullmatch(base_name(path)))
    return bool(_TOOL_FOLDER.fullmatch(base_name(path))) or (is_for_code and not in_vault)


def is_vault(snapshot: Snapshot, folder: str = "") -> bool:
    return ".obsidian" in snapshot.list(folder)


def is_site(snapshot: Snapshot, folder: str = "") -> bool:
    """Whether a generator builds a site from the files, so that a link may be a route and not a path."""
    return any(map(_SITE_SETTINGS.fullmatch, snapshot.list(folder)))


def is_free(state: State, path: str) -> bool:
    """Whether a file is neither checked already, nor excluded, nor a schema."""
    settings = state.settings
    schemas = (*settings.schemas.values(), *(each.schema for each in settings.collections))
    return not (state.units_holding(path) or state.config.excludes(path) or path in schemas)


def _is_passed_over(state: State, path: str) -> bool:
    """Whether a file lies in the game's world, or a collection takes it out, and so on purpose."""
    patterns = (pattern for each in state.settings.collections for pattern in each.patterns)
    is_in_world = bool(
        state.settings.world and within(path, state.settings.world) and World.of(state).folders
    )
    return is_in_world or any(globs.matches(pattern, path) for pattern in patterns)


def _holds_notes(state: State, folder: str) -> bool:
    paths = (path for path, _ in walk(state.snapshot, folder) if ending(path) in ("md", "jsonl"))
    return any(is_free(state, path) and not is_tooling(path) for path in paths)


def content_paths(state: State, passed: list[str]) -> Iterator[str]:
    """The files that could be in a new collection. `passed` gains the tools' folders that may hold some."""
    pending, in_vault = [""], is_vault(state.snapshot)
    is_hugo = is_site(state.snapshot) and "content" in state.snapshot.list("")
    skipped = ("public", "resources", "i18n") if is_hugo else ()
    while pending:
        folder = pending.pop()
        with suppress(Malformed):
            for name, entry in state.snapshot.list(folder).items():
                path = join(folder, name)
                if entry is Entry.FOLDER and not is_tool_folder(path, in_vault) and path not in skipped:
                    pending.append(path)
                elif entry is Entry.FOLDER:
                    if not _NEVER_CONTENT.fullmatch(name) and _holds_notes(state, path):
                        passed.append(path)
                elif entry is Entry.FILE and ending(name).lower() in BY_ENDING:
                    is_content = is_readme(path) or not (is_left_alone(name) or is_tooling(path, in_vault))
                    if is_content and is_free(state, path) and not _is_passed_over(state, path):
                        yield path


def has_unchecked_content(state: State) -> bool:
    return not all(map(is_readme, content_paths(state, [])))


def literal(path: str) -> str:
    """The pattern for one path. `?` stands in for what the settings would read as something else."""
    escaped = re.sub(r"[*?\[]", r"[\g<0>]", path)
    return re.sub(r"^!|(?<=^.):|[{\\\x00-\x1f\x7f\ud800-\udfff]", "?", escaped)


def common_folder(paths: Sequence[str]) -> str:
    folder = parent(paths[0])
    while not all(within(path, folder) for path in paths):
        folder = parent(folder)
    return folder


def exclusions(snapshot: Snapshot, patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    """What takes out all that the patterns match besides `paths`: whole folders, or one name in many."""
    kept, outers = with_parents(paths), dict[str, str]()
    for pattern in patterns:
        for path, *_ in globs.find(snapshot, pattern):
            outer = path
            while outer not in kept and parent(outer) not in kept:
                outer = parent(outer)
            if outer not in kept:
                outers[path] = f"!{literal(outer)}{'/**' * (outer != path)}"
    by_name = grouped(outers, base_name)
    for name in by_name.keys() - set(map(base_name, paths)):
        if len({outers[path] for path in by_name[name]}) >= _MANY:
            pattern = join(literal(common_folder(by_name[name])), f"**/{literal(name)}")
            outers.update(dict.fromkeys(by_name[name], f"!{pattern}"))
    return sorted(set(outers.values()))


def patterns_for(snapshot: Snapshot, paths: Sequence[str], is_open: bool) -> tuple[str, ...]:
    """A `files` for these paths. If it `is_open`, it would rather be long than miss new files."""
    if len(paths) == 1 and not is_open:
        return (literal(paths[0]),)
    folder, names = common_folder(paths), set(map(base_name, paths))
    deep = "**/" * any(parent(path) != folder for path in paths)
    is_one_name = len(names) == 1 and (len(paths) > 1 or is_readme(paths[0]))
    ends = map(literal, names) if is_one_name else sorted({f"*.{ending(name)}" for name in names})
    patterns = [join(literal(folder), deep + end) for end in ends]
    found = (*patterns, *exclusions(snapshot, patterns, paths))
    return found if len(found) <= len(paths) + (20 if is_open else 0) else tuple(map(literal, paths))


def patterns_for_loose(snapshot: Snapshot, paths: Sequence[str], held: Set[str]) -> tuple[str, ...]:
    """A note among the files `held` by another collection is named, so that no new one is in both."""
    others = held - set(paths)
    # Files that all have one name are taken out by that name, and no wildcard matches a README.
    names = Counter(map(base_name, others)) - Counter(dict.fromkeys(map(base_name, paths), len(held)))
    shared = {parent(path) for path in others if names[base_name(path)] < _MANY and not is_readme(path)}
    shared.discard("")
    among = [path for path in paths if parent(path) in shared]
    rest = [path for path in paths if parent(path) not in shared]
    if not among or is_readme(paths[0]):
        return patterns_for(snapshot, paths, True)
    # A `!` would take the named ones out too, so each folder of the rest has its own pattern.
    patterns = sorted({join(literal(parent(path)), f"*.{ending(path)}") for path in rest})
    return (*patterns, *map(literal, among), *exclusions(snapshot, patterns, paths))
