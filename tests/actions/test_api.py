"""The public names, the pages that teach them, and the example world that those pages use."""

import dataclasses
import inspect
import pkgutil
import re
import shutil

import pytest

import lorelint
from lorelint.cli import lorelint as command_line
from lorelint.packs import load_all
from lorelint.packs.agents.ledger.persona import holds_protocol
from lorelint.report import notes
from transcripts import follow
from worlds import CHECKOUT, Scratch

PAGE = (CHECKOUT / "docs/api.md").read_text(encoding="utf-8")


@pytest.fixture
def example(tmp_path):
    shutil.copytree(CHECKOUT / "world", tmp_path / "world")
    (tmp_path / "lorelint.toml").touch()
    return Scratch(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("guide", ["ledger", "anchors"])
def test_a_guide_works_in_an_empty_repository(tmp_path, guide):
    scratch = Scratch(tmp_path)
    scratch.commit()
    follow(f"docs/guides/{guide}.md", scratch)


@pytest.mark.slow
def test_the_recall_guide_works_on_the_example_world(example):
    follow("docs/guides/recall.md", example)


def test_the_reference_pages_examples_run_and_only_they_print(example, monkeypatch, capfd):
    monkeypatch.chdir(example.root)
    printed = []
    code = "\n".join(re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
    exec(code, {"print": lambda *values: printed.append(values)})
    assert printed
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [name for name in lorelint.__all__ if name != "__version__"])
def test_each_public_name_is_documented_as_it_is(name):
    thing = getattr(lorelint, name)
    assert thing.__doc__
    if inspect.isfunction(thing):
        signature = inspect.signature(thing)
        shown = [
            given.replace(
                annotation=given.empty, default=given.empty if given.name == "on_skip" else given.default
            )
            for given in signature.parameters.values()
        ]
        assert f"`{name}{inspect.Signature(shown)}`" in PAGE
    else:
        [row] = re.findall(rf"^\| `{name}` \|.*", PAGE, re.MULTILINE)
        is_data = dataclasses.is_dataclass(thing)
        fields = (
            [field.name for field in dataclasses.fields(thing)] if is_data else getattr(thing, "_fields", ())
        )
        assert [field for field in fields if f"`{field}`" not in row] == []


def commands(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        is_group = hasattr(command, "list_commands")
        yield from commands(command, f"{name} ") if is_group else [prefix + name]


def test_the_page_the_public_names_and_the_commands_agree():
    functions = set(re.findall(r"^[- ] `(\w+)\(.*`<br>$", PAGE, re.MULTILINE))
    classes = set(re.findall(r"^\| `([A-Z]\w+)` \|", PAGE, re.MULTILINE))
    assert {*functions, *classes, "__version__"} == set(lorelint.__all__)
    table = PAGE.partition("| Command | Function |")[2].partition("\n\n")[0]
    named = {row: re.findall(r"`(\w+)`", rest) for row, rest in re.findall(r"\| `([\w ]+)` \|(.*)", table)}
    behind = {name for each in commands(command_line) for name in named.get(each, [each.replace(" ", "_")])}
    assert behind == functions - {"describe", "memory_section"}
    assert [command for command, names in named.items() if not names] == ["server", "mcp"]


def test_each_kind_of_event_is_documented():
    table = PAGE.partition("| `kind` |")[2].partition("\n\n")[0]
    kinds = set(notes._WORDINGS).union(*(pack.event_wordings() for pack in load_all()))
    assert set(re.findall(r'`"([\w-]+)"`', table)) == kinds


def test_no_module_hides_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(lorelint.__path__)} & set(lorelint.__all__)


def test_no_other_name_is_offered():
    assert not hasattr(lorelint, "load_file")


def test_the_example_world_has_something_for_each_system(example):
    assert example.check() == ()
    assert holds_protocol(example.read("world/agents/chronicler/PERSONA_PROMPT.md"))
    assert lorelint.ledger_load(example.root, on_skip=pytest.fail).must_not_do
    assert lorelint.recall(example.root, "example_npc", ["ferry"], on_skip=pytest.fail)
    found = lorelint.anchor_recall(example.root, "Hesper, Osric Penn, the clapper", mood="grieving")
    assert [anchor.key for anchor in found] == ["hesper", "night-watch", "the-clapper"]
    assert found[0].decoded.startswith(
        "Hesper is ferrywoman, connected to the ferry and the river; is grieving"
    )
