"""A bad argument is refused by the function itself, which names it. The command names its flag."""

import inspect

import pytest

import lorelint
from worlds import ADA, BODY, BRAM, FLOOD, MEMORY

FUNCTIONS = [
    name
    for name in lorelint.__all__
    if inspect.isfunction(getattr(lorelint, name)) and name != "memory_section"
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_refuses_a_first_argument_of_the_wrong_type(name):
    function = getattr(lorelint, name)
    first, *rest = inspect.signature(function).parameters.values()
    others = {each.name: "" for each in rest if each.default is each.empty}
    with pytest.raises(lorelint.LoreError, match="type `float`") as refusal:
        function(1.5, **others)
    assert refusal.value.field == first.name


@pytest.mark.parametrize(
    ("name", "arguments", "field"),
    [
        ("advance", {"steps": -3}, "steps"),
        ("advance", {"steps": "3"}, "steps"),
        ("advance", {"steps": 1.5}, "steps"),
        ("advance", {"steps": True}, "steps"),
        ("advance", {}, "steps"),
        ("advance", {"steps": 1, "to": "0003-01-01"}, "steps"),
        ("advance", {"to": "soon"}, "to"),
        ("advance", {"steps": 1, "diff": "no"}, "diff"),
        ("check", {"jobs": "2"}, "jobs"),
        ("check", {"paths": "world"}, "paths"),
        ("check_change", {"staged": True, "base": "HEAD", "head": "HEAD"}, "head"),
        ("check_change", {"staged": True, "head": "HEAD"}, "base"),
        ("check_change", {"exact": True}, "base"),
        ("fix", {"only": "invalid-field"}, "only"),
        ("fix", {"only": ["invalid-feld"]}, "only"),
        ("fade", {"npcs": [7]}, "npcs"),
        ("fade", {"npcs": ["nobody"]}, "npcs"),
        ("reactivate", {"paths": []}, "paths"),
        ("rumor", {"path": MEMORY, "hearers": []}, "hearers"),
        ("rumor", {"path": MEMORY, "hearers": [ADA]}, "hearers"),
        ("new_memory", {"npc": ADA, "slug": "A b"}, "slug"),
        ("new_memory", {"npc": ADA, "slug": "a", "fields": {"witnesses": BRAM}}, "witnesses"),
        ("new_memory", {"npc": ADA, "slug": "a", "fields": {"subject": object()}}, "subject"),
        ("new_memory", {"npc": ADA, "slug": "a", "fields": {"x-mood": object()}}, "x-mood"),
        ("new_wound", {"npc": ADA, "memory": FLOOD, "trait": "hope", "drift": float("nan")}, "drift"),
        ("new_wound", {"npc": ADA, "memory": FLOOD, "trait": "hoop", "drift": 0.05}, "trait"),
        ("rename", {"old": ADA, "new": BRAM}, "new"),
        ("amend", {"paths": [MEMORY], "reason": " "}, "reason"),
        ("template", {"kind": "../soul"}, "kind"),
        ("schema_show", {"kind": "poem"}, "kind"),
        ("recall", {"npc": ADA, "limit": "3"}, "limit"),
        ("anchor_expire", {"date": "0003-01-01", "older_than": -1}, "older_than"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(world, name, arguments, field):
    before = world.files()
    with pytest.raises(lorelint.LoreError) as refusal:
        getattr(lorelint, name)(world.root, **arguments)
    error = refusal.value
    assert error.field == field
    assert str(error) == f"{error.message} {error.hint or ''}".strip()
    assert "--" not in str(error)
    assert str(error).isprintable()
    assert world.files() == before


@pytest.mark.parametrize("jobs", [-1, 0, 1000])
def test_any_number_of_jobs_gives_the_same_report(world, jobs):
    assert lorelint.check(world.root, jobs=jobs) == lorelint.check(world.root)


def test_none_is_the_default_and_any_iterable_is_a_list(world):
    assert lorelint.check(world.root, (path for path in [MEMORY])).files == 1
    fields = {"witnesses": [BRAM], "weight": 0.7, "tags": None}
    assert len(lorelint.new_memory(world.root, ADA, "roof", fields, f"{BODY} Again.").made) == 2
    assert lorelint.prompt(world.root, ADA, rules=None) == lorelint.prompt(world.root, ADA)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (("advance",), 2, "Error: Give either --to DATE or --steps N."),
        (("advance", "--to", "to"), 2, "lorelint: --to `to` is not a date"),
        (("check", "--exact"), 2, "Error: --head and --exact need --base."),
        (("rumor", MEMORY, "--to", ADA), 1, "Name someone else after --to."),
        (("rumor", MEMORY, "--to", BRAM, "--date", "0001-01-01"), 1, "Give a later --date."),
        (("new", "npc", "dov", "--name", " "), 2, "--name is empty."),
    ],
)
def test_the_command_names_the_flag(world, arguments, code, said):
    assert said in world.run(*arguments, code=code).stderr
