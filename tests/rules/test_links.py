"""Links and headings in bodies: what is reported, mended, and carried along by a move."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelint.actions.fix import fix
from lorelint.documents.headings import Headings
from lorelint.documents.links import links_in
from lorelint.editing.renaming import Renamer
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking import cache
from lorelint.engine.checking.run import check_state
from lorelint.engine.fixing.loop import FixLoop
from lorelint.model import Refused
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.rules.registry import RULES
from lorelint.sources.disk import Disk
from worlds import Scratch, rules

SETTINGS = '[[collections]]\nname = "n"\nfiles = "**/*.md"\nfront_matter = "optional"\nlinks = true\n'
NOTE = "log/one.md"
MIRE = """---
title: Not a heading
---
# The `Mire`: *why?*
## Ford
Wet. ^wet-1
### North
## Ford
## ⚠️ Risks & costs
## Own {#mine}
Café
----
<a name="Old"></a>

```
# Code
```
"""


@pytest.fixture
def repo(tmp_path):
    repo = Scratch(tmp_path)
    repo.write("lorelint.toml", SETTINGS)
    repo.write("places/Mire.md", MIRE)
    for path in ("places/St. Anne v1.2.md", "places/Cafe\u0301.md", "img/old map (1).png", ".trash/Lost.txt"):
        repo.write(path, "Here.\n")
    return repo


def workspace_of(repo):
    return Workspace(disk := Disk(repo.root), Config.of(disk, RULES))


SOUND = r"""
[[mire]] [[Mire.md]] [[ places/Mire | x ]] [[../places/Mire]] [[St. Anne v1.2]] [[Café]]
![[old map (1).png|90]]
[[Mire#The Mire why]] [[Mire#Ford#North]] [[Mire#^wet-1]] [[#Here]] [[Mire#]] [[Mire#café]] [[_TOC_]]
[a](../places/Mire.md#the-mire-why) [a](../places/Mire#ford-1) [a](../places/Mire.md#%EF%B8%8F-risks--costs)
[a](../places/Mire.md#mine) [a](../places/Mire.md#old) [a](../places/Mire.md?plain=1#L10-L12) [a](#top) [a](#)
[a](../places/Mire.md#caf%C3%A9) [a](../places/Caf%C3%A9.md "t") [a](#here) [a]() [a](..) [a](../img/)
![a](<../img/old map (1).png>) ![a](../img/old%20map%20\(1\).png?raw=true) [a](../img/old%20map%20(1).png#x)
[a](mailto:a@b.c) [a](obsidian://open) [a](//host/x) <a@b.c> [a](../../issues/1) [[1]](https://example.org)
[[{{date}}]] [[<% tp.title %>]] [a]({{site.url}}/x) [a](${base}/x) $[[1,2]]$ \[[no]] %% [[gone]] %% [^1]
[[RFC 1]] [[2]][rfc 1] <img src="gone.png"> `[[gone]]` <!-- [[gone]] -->
"""


def test_what_works_is_not_reported(repo):
    blocks = "| a |\n|-|\n| [[Mire\\|x]] |\n\n[^1]: gone\n\n[//]: gone\n"
    blocks += "[rfc 1]: https://example.org\n\n%%\n\n[[gone]]\n\n%%\n\n    [[gone]]\n"
    repo.write(NOTE, f"# Here\n{SOUND}\n{blocks}")
    assert [found.offending for found in repo.check()] == []


@pytest.mark.parametrize(
    ("text", "offending", "hint"),
    [
        ("é [[Mira|x]]", "Mira", "`Mire`"),
        ("| a | b |\n|-|-|\n| $5 | [[Gone|x]] |\n|$6|", "Gone", "add that file"),
        ("[[ire]]", "ire", "`Mire`"),
        ("[[Lost.txt]]", "Lost.txt", "add that file"),
        ("[[./Mire]]", "./Mire", "`../places/Mire`"),
        ("[[Mire#Fort]]", "Mire#Fort", "`Ford`"),
        ("[[Mire#North#Ford]]", "Mire#North#Ford", ""),
        ("[[Mire#^wet-2]]", "Mire#^wet-2", "Name a block"),
        ("[[Mire#Code]]", "Mire#Code", ""),
        ("[[Mire#title: Not a heading]]", "Mire#title: Not a heading", ""),
        ("[a](../places/Mire.md#ford-2)", "../places/Mire.md#ford-2", "`ford`"),
        ("[a](../places/mire.md)", "../places/mire.md", "`../places/Mire.md`"),
        ("[![a](gone.png)](https://example.org)", "gone.png", ""),
        ("[![a](https://example.org)](gone.md)", "gone.md", ""),
        ("[a][B] [b]\n\n> [b]: <go ne.md> 't'", "go ne.md", ""),
        ("[a](www.example.org)", "www.example.org", "https://"),
        ("100%% sure of [[gone]]", "gone", ""),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_dead_link_is_reported_where_it_is_written(repo, text, offending, hint, saved):
    repo.write(NOTE, saved(f"---\na: é\n---\n{text}\n"))
    [found] = repo.check()
    assert (found.rule, found.offending) == ("broken-link", offending)
    assert hint in found.hint


def test_a_file_that_git_ignores_does_not_count(repo):
    repo.write(".gitignore", "img/\n")
    repo.write(NOTE, "[a](../img)\n")
    repo.commit()
    assert rules(repo.check()) == ["broken-link"]


def test_links_are_mended_in_one_edit_when_one_file_has_the_name(repo):
    repo.write("a/Twin.md", "")
    repo.write("b/Twin.md", "")
    text = "[[{}Mire#Ford|é]] ![a]({}old%20map%20{}.png) [t](Twin.md) [me](x/one.md)\r\n" * 30
    repo.write(NOTE, text.format(*["old/", "", "(1)"] * 30))
    workspace = workspace_of(repo)
    FixLoop(workspace, unsafe=True).run()
    assert workspace.log == [NOTE]
    assert workspace.content(NOTE).decode() == text.format(*["places/", "../img/", "%281%29"] * 30)


@pytest.mark.parametrize(
    ("body", "missing"),
    [("### CONTEXT:", 0), ("📌 *Context*\n---", 0), ("## Contexts", 1), ("`# Context`", 1)],
)
def test_a_required_heading(repo, body, missing):
    repo.write("lorelint.toml", SETTINGS.replace("**", "log") + 'headings = ["Context"]\n')
    repo.write(NOTE, body)
    assert rules(repo.check()) == ["missing-heading"] * missing


def test_a_move_keeps_each_links_style_and_every_other_byte(repo):
    repo.write("lorelint.toml", SETTINGS + 'references = { at = "n" }\n')
    text = (
        '\ufeff---\r\nat: "[[{0}]]"\r\n---\r\n[[{0}#Ford|Mire]] [[{1}/{0}.md]] `[[Mire]]` %% [[{0}]] %%\r\n'
        '[Mire](../{1}/{2}.md#ford "Mire") [a](<../{1}/{0}>) <a href="../{1}/{2}.md"> [[{3}Fen 2]]\r\n\r\n'
        "[unused]: ../{1}/{2}.md\r\n"
    )
    repo.write(NOTE, text.format("Mire", "places", "Mire", ""))
    repo.write("far/away/Fen 2.md", "")
    own = "[a]({0}img) [b]({1}gone.md) [c]({0}../out) [d](#top) [[Café]]\n"
    repo.write("places/Mire.md", own.format("../", ""))
    Renamer(workspace := workspace_of(repo)).move("places/Mire.md", "w/x/Fen 2.md")
    assert workspace.content(NOTE).decode() == text.format("Fen 2", "x", "Fen%202", "away/").replace(
        "../x", "../w/x"
    )
    assert workspace.content("w/x/Fen 2.md").decode() == own.format("../../", "../../places/")


def test_a_field_that_is_a_wikilink_follows_too(repo):
    repo.write("lorelint.toml", SETTINGS + 'id = "id"\nreferences = { by = "n" }\n')
    repo.write(NOTE, """---\nid: Mire\nby: "[[Mire]]"\nnear: ['[[Mire|it]]']\n---\n[[Mire]]\n""")
    Renamer(workspace := workspace_of(repo)).move("places/Mire.md", "places/Al's.md")
    record = workspace.state.read(workspace.state.file(NOTE))
    assert record.data == {"id": "Mire", "by": "[[Mire]]", "near": ["[[Al's|it]]"]}
    assert record.text.endswith("---\n[[Al's]]\n")


def test_a_name_that_no_wikilink_can_have_is_refused(repo):
    repo.write(NOTE, "[[Mire]]\n")
    with pytest.raises(Refused, match="Choose a name without"):
        Renamer(workspace := workspace_of(repo)).move("places/Mire.md", "places/No #1.md")
    assert not workspace.log


PATHS = [f"{folder}{name}.md" for folder in ("", "d/", "d/e/", "f/") for name in ("aa", "bb", "c_c")]


def note(dice):
    def link():
        path, heading = dice.choice(PATHS), dice.choice(["", "#x", "#y"])
        name = path.rpartition("/")[2]
        escaped = name.replace("a", "%61").replace("_", "\\_")
        return dice.choice(
            [f"[[{name[:-3]}{heading}]]", f"[[{path}]]", f"[t]({escaped}{heading})", f"[t](../{path})"]
        )

    return f"# {dice.choice('xy')}\n\n{link()} {link()}\n"


@pytest.mark.parametrize("seed", range(30))
def test_after_any_moves_every_link_leads_where_it_did(repo, seed):
    dice = random.Random(seed)
    paths = [repo.write(path, note(dice)) for path in dice.sample(PATHS, 7)]
    renamer = Renamer(workspace := workspace_of(repo))

    def targets(path):
        return [
            workspace.state.link_targets.of(each, path) for each in links_in(workspace.content(path).decode())
        ]

    before = {path: targets(path) for path in paths}
    for new in dice.sample(sorted(set(PATHS) - set(paths)), 3):
        renamer.move(workspace.current_path(dice.choice(paths)), new)
    renamer.move("d", "g/h")
    for path, old in before.items():
        for was, now in zip(old, targets(workspace.current_path(path)), strict=True):
            assert was is None or now == workspace.current_path(was)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_gate_the_cache_and_the_fix_loop_agree_with_a_plain_check(repo, seed, monkeypatch):
    monkeypatch.setattr(cache, "_FINE_TICK_NS", 0)
    dice, elsewhere = random.Random(seed), 0
    for path in dice.sample(PATHS, 6):
        repo.write(path, note(dice))

    def marks(findings):
        return {(found.path, found.offending) for found in findings}

    def checked(**options):
        return check_state(State(disk := Disk(repo.root), Config.of(disk, RULES)), **options).findings

    for _ in range(10):
        repo.commit()
        before, path = marks(checked(cache=True)), dice.choice(PATHS)
        repo.write(path, note(dice))
        if dice.random() < 0.4:
            (repo.root / path).unlink()
        assert checked(cache=True) == checked()
        added = marks(checked()) - before
        assert added <= marks(repo.staged()) <= marks(checked())
        elsewhere += sum(where != path for where, _ in added)
    assert elsewhere
    left = FixLoop(workspace_of(repo), unsafe=True).run().report().findings
    fix(repo.root, unsafe=True)
    assert left == checked() and not any(found.fix for found in left)


PIECES = [*"[]()<>!|\\#`$é😀 \n", "[[", "]]", "](", "]: ", "%%", "a", "\n\n", "> ", "- ", "|-|\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_links_in_order(text):
    edges = [at for link in links_in(text) for at in (link.start, link.name_end, link.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    assert all(each.offset < len(text) for each in Headings(text).all)
