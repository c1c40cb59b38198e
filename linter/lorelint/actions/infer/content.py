"""Tells a repository's content from its tooling, and names a set of files with patterns."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from lorelint.documents.formats import BY_ENDING
from lorelint.documents.text import Malformed
from lorelint.lore.names import is_left_alone
from lorelint.records import globs
from lorelint.records.world import World
from lorelint.sources.snapshot import Entry, Snapshot, base_name, join, parent, with_parents, within

_TOOL_FOLDER = re.compile(
    r"\..*|node_modules|bower_components|vendor|third[-_]party|venv|site-packages|__\w+__|.*\.egg-info"
    r"|dist|build|target|coverage|_site|_layouts|_includes|_default|archetypes|schemas?|tests?|fixtures|testdata"
    r"|(.*[\W_])?templat(es?|er)",
    re.IGNORECASE,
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
)


def ending(path: str) -> str:
    return base_name(path).rpartition(".")[2]


def stem(path: str) -> str:
    return base_name(path).rpartition(".")[0]


def is_tooling(path: str) -> bool:
    """Whether a file is a template, or there for some tool, going by its own name."""
    name = base_name(path)
    return bool(_TOOL_FILE.fullmatch(name) or _TEMPLATE.fullmatch(name) or _ABOUT_THE_PROJECT.fullmatch(path))


def is_tool_folder(path: str) -> bool:
    return path == "themes" or bool(_TOOL_FOLDER.fullmatch(base_name(path)))


def is_site(snapshot: Snapshot) -> bool:
    """Whether a generator builds a site from the files, so that a link may be a route and not a path."""
    return any(map(_SITE_SETTINGS.fullmatch, snapshot.list("")))


def is_free(world: World, path: str) -> bool:
    """Whether a file is neither checked already, nor excluded, nor a schema."""
    settings = world.settings
    schemas = (*settings.schemas.values(), *(each.schema for each in settings.collections))
    return not (world.units_holding(path) or world.config.excludes(path) or path in schemas)


def _is_passed_over(world: World, path: str) -> bool:
    """Whether a file lies in the game's world, or a collection takes it out, and so on purpose."""
    patterns = (pattern for each in world.settings.collections for pattern in each.patterns)
    is_in_world = bool(world.settings.world and within(path, world.settings.world) and world.folders)
    return is_in_world or any(globs.matches(pattern, path) for pattern in patterns)


def content_paths(world: World) -> Iterator[str]:
    """The files that could be in a new collection."""
    pending = [""]
    is_hugo = is_site(world.snapshot) and "content" in world.snapshot.list("")
    skipped = ("public", "resources", "i18n") if is_hugo else ()
    while pending:
        folder = pending.pop()
        with suppress(Malformed):
            for name, entry in world.snapshot.list(folder).items():
                path = join(folder, name)
                if entry is Entry.FOLDER and not is_tool_folder(path) and path not in skipped:
                    pending.append(path)
                elif entry is Entry.FILE and ending(name).lower() in BY_ENDING and not is_left_alone(name):
                    is_new = is_free(world, path) and not _is_passed_over(world, path)
                    yield from [path] if is_new and not is_tooling(path) else ()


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
    """What takes out all that the patterns match besides `paths`: whole folders, where it can."""
    kept, found = with_parents(paths), set()
    for pattern in patterns:
        for path, *_ in globs.find(snapshot, pattern):
            outer = path
            while outer not in kept and parent(outer) not in kept:
                outer = parent(outer)
            if outer not in kept:
                found.add(f"!{literal(outer)}{'/**' * (outer != path)}")
    return sorted(found)


def patterns_for(snapshot: Snapshot, paths: Sequence[str], is_open: bool) -> tuple[str, ...]:
    """A `files` for these paths. If it `is_open`, it would rather be long than miss new files."""
    if len(paths) == 1 and not is_open:
        return (literal(paths[0]),)
    folder, names = common_folder(paths), set(map(base_name, paths))
    deep = "**/" * any(parent(path) != folder for path in paths)
    is_one_name = len(names) == 1 and len(paths) > 1
    ends = map(literal, names) if is_one_name else sorted({f"*.{ending(name)}" for name in names})
    patterns = [join(literal(folder), deep + end) for end in ends]
    found = (*patterns, *exclusions(snapshot, patterns, paths))
    return found if len(found) <= len(paths) + 20 * is_open else tuple(map(literal, paths))


def patterns_for_loose(snapshot: Snapshot, paths: Sequence[str], held: Set[str]) -> tuple[str, ...]:
    """A note among the files `held` by another collection is named, so that no new one is in both."""
    shared = set(map(parent, held - set(paths))) - {""}
    among = [path for path in paths if parent(path) in shared]
    rest = [path for path in paths if parent(path) not in shared]
    if not among:
        return patterns_for(snapshot, paths, True)
    # A `!` would take the named ones out too, so each folder of the rest has its own pattern.
    patterns = sorted({join(literal(parent(path)), f"*.{ending(path)}") for path in rest})
    return (*patterns, *map(literal, among), *exclusions(snapshot, patterns, paths))
