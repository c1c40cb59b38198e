"""A dotted key that is too long is refused before tomllib spends gigabytes on it."""

import tomllib

import pytest

import lorelint
from lorelint.documents import toml
from lorelint.documents.text import MAX_DEPTH, Malformed

KEY = ".".join("a" * 40_000)
QUOTED_KEY = " . ".join(['"a.#"', "'\"'", "b"] * 5_000)
QUOTES = "'" * 3


@pytest.fixture
def no_parser(monkeypatch):
    monkeypatch.setattr(tomllib, "loads", lambda *_, **__: pytest.fail("tomllib was given the key"))


@pytest.mark.parametrize("key", [KEY, QUOTED_KEY], ids=["bare", "quoted"])
@pytest.mark.parametrize(
    "form",
    [
        "KEY = 1",
        "[KEY]",
        "[[KEY]]",
        "x = { y = '#', KEY = 1 }",
        'x = [{ y = """a"""", KEY = 1 }]',
        f"x = {QUOTES}a\\{QUOTES} # it's\nKEY = 1",
    ],
)
def test_a_long_key_is_refused_wherever_it_stands(no_parser, form, key):
    with pytest.raises(Malformed, match="deep"):
        toml.load(form.replace("KEY", key))


@pytest.mark.parametrize(
    "form", ['x = "KEY"', "x = 'KEY'", 'x = """\n\\"""KEY"""', f"x = {QUOTES}\nKEY{QUOTES}", "x = 1 # KEY"]
)
def test_dots_in_a_text_or_comment_are_no_key(form):
    assert list(toml.load(form.replace("KEY", KEY))) == ["x"]


def test_the_longest_key_that_is_allowed_is_read():
    assert list(toml.load(".".join("a" * MAX_DEPTH) + " = 1.5")) == ["a"]


@pytest.mark.parametrize("file", ["lorelint.toml", "pyproject.toml"])
def test_a_long_key_in_the_settings_is_refused(world, no_parser, file):
    world.write(file, f"# lorelint\n{KEY} = 1\n")
    with pytest.raises(lorelint.LoreError, match=f"{file}: .*deep"):
        lorelint.check(world.root)
