"""Searches the files of a commit for a pattern, without their passing through this process."""

from collections.abc import Iterator, Set
from functools import partial

from lorelint.sources.git.repository import Repository
from lorelint.sources.snapshot import join

# Git's own threads wait for one another to unpack, and double the work. Separate processes do not.
_GREP = (
    *("-c", "core.warnAmbiguousRefs=false", "grep", "--threads=1", "--max-depth=0", "--text"),
    *("--no-textconv", "--no-color", "--no-recurse-submodules", "-ziEl", "-f", "-"),
)
# What Git LFS keeps in a file's place does not show what the file says.
_IN_A_POINTER = "//git-lfs"
# A command line on Windows holds 32,767 characters.
_MOST_TOPS_NAMED = 50
_TREES_FOR_A_PROCESS = 400


def _grep(git: Repository, pattern: str, trees: list[str]) -> list[str]:
    """Return the matching files that lie directly in some trees, each as its tree's id, `:` and its name."""
    # In another locale it is slower, and in a Turkish one `I` is no `i`.
    process = git.start(*_GREP, *trees, "--", env={"LC_ALL": "C"})
    return (git.answer(process, f"{pattern}|{_IN_A_POINTER}".encode()) or "").split("\0")[:-1]


def _matches(git: Repository, pattern: str, trees: list[str]) -> Iterator[str]:
    """Yield what `_grep` finds, from several processes at once if there are many trees."""
    if len(trees) <= _TREES_FOR_A_PROCESS:
        yield from _grep(git, pattern, trees)
        return
    from concurrent.futures import ThreadPoolExecutor

    shares = (trees[at : at + _TREES_FOR_A_PROCESS] for at in range(0, len(trees), _TREES_FOR_A_PROCESS))
    with ThreadPoolExecutor() as pool:
        for rows in pool.map(partial(_grep, git, pattern), shares):
            yield from rows


def search(git: Repository, root: str, pattern: str, tops: Set[str]) -> set[str] | None:
    """Return the files that may match an extended regular expression, whatever the case of A to Z.

    `root` is a tree's id. Of its folders, only `tops` are sure to be searched. Return None if a submodule
    is among them.
    """
    # On macOS git composes the accents in an argument, which then misses a name that is stored apart.
    named_tops: Set[str] = set()
    if len(tops) <= _MOST_TOPS_NAMED and all(top and top.isascii() for top in tops):
        named_tops = tops
    folders_by_tree = {root: [""]}
    for row in git.fields("ls-tree", "-rdz", root, "--", *named_tops):
        columns, _, path = row.partition("\t")
        _, object_type, oid = columns.split()
        if object_type != "tree":
            return None
        folders_by_tree.setdefault(oid, []).append(path)
    paths = set()
    for match in _matches(git, pattern, list(folders_by_tree)):
        oid, _, name = match.partition(":")
        for folder in folders_by_tree[oid]:
            paths.add(join(folder, name))
    return paths
