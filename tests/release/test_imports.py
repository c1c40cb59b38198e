"""What the modules import: no circle, and little for a clean `check`, which writers wait for."""

import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import grimp
import pytest

from worlds import CHECKOUT

CHECK = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
from lorelint.cli import main
main()
"""
THIRD_PARTY = {"click", "jsonschema_rs"}
HEAVY = (
    "asyncio",
    "difflib",
    "html",
    "importlib.metadata",
    "importlib.resources",
    "logging",
    "multiprocessing",
    "lorelint.changes",
    "lorelint.engine.fixing",
    "lorelint.engine.gating",
    "lorelint.engine.writing.transaction",
    "lorelint.report.formats.sarif",
    "lorelint.rules.history",
    "lorelint.schema.derive",
    "lorelint.server",
    "lorelint.site",
    "lorelint.sources.git.objects",
)


def within(modules, *packages):
    """Those of the modules that are one of the packages, or inside one."""
    return {name for name in modules if f"{name}.".startswith(tuple(f"{each}." for each in packages))}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("lorelint", exclude_type_checking_imports=True, cache_dir=None)


@pytest.mark.slow
def test_a_clean_check_imports_only_what_it_needs(world, graph):
    world.commit()
    loaded = set(world.execute(sys.executable, "-c", CHECK, "check").stderr.split())
    installed = {name.partition(".")[0] for name in loaded} & set(packages_distributions())
    assert installed - {"lorelint"} == THIRD_PARTY
    assert within(loaded, *HEAVY) == set()
    assert within(HEAVY, "lorelint") <= graph.modules
    assert within(loaded, "lorelint.actions") == {
        f"lorelint.actions{m}" for m in ("", ".arguments", ".check")
    }
    assert within(loaded, "lorelint.cli") == {"lorelint.cli", "lorelint.cli.check", "lorelint.cli.console"}


@pytest.mark.slow
def test_no_module_imports_itself_by_way_of_others(graph):
    """An import inside a function counts too. The sorter's error names the circle."""
    imports = {}
    for module in graph.modules:
        named = graph.find_modules_directly_imported_by(module)
        # To reach a module, Python runs each package around it that has not begun to run.
        around = {each for each in graph.modules if within(named, each) and not within([module], each)}
        imports[module] = named | around
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_pyproject_lists_every_package():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    source = CHECKOUT / "linter"
    folders = {".".join(file.parent.relative_to(source).parts) for file in source.glob("lorelint/**/*.py")}
    assert sorted(listed["packages"]) == sorted(folders | set(listed["package-dir"]))
