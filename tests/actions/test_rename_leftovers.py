"""What `rename` carries along, what stops it, and what it leaves alone."""

import pytest

import lorelint
from systems import symlink
from worlds import Scratch

OVEN = "docs/guide/oven.md"
SETTINGS = """exclude = ["vendor/"]

[[collections]]
files = "docs/**/*.md"
front_matter = "optional"
links = true
loose_links = true
"""


@pytest.fixture
def site(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", SETTINGS)
    scratch.write(OVEN, "Hot.\n")
    scratch.write("docs/fr/guide/oven.md", "Chaud.\n")
    return scratch


@pytest.mark.parametrize(
    "text",
    [
        "[Small ($5)](docs/guide/{0}.md) or [large ($10)](docs/guide/{0}.md)",
        "[Cheap ($$)](docs/guide/{0}.md) or [dear ($$$)](docs/guide/{0}.md), 5$ [[{0}]] 10$",
        '<a HREF = "docs/guide/{0}.md">a</a> <a href=docs/guide/{0}.md>b</a>',
        '!!! tip\n\n    === "Tab"\n\n        [a](docs/guide/{0}.md) [b]\n\n    [b]: docs/guide/{0}.md',
        '---\nup: "[[{0}]]"\nsee: ["Both [[{0}|it]] and [this](docs/guide/{0}.md)"]\n---\n',
        '+++\nup = "[[{0}]]"\n+++\n',
        "[a](docs/guide/{0}/)",
    ],
)
def test_a_link_is_carried_in_markdown_outside_every_collection(site, text):
    site.write("README.md", text.format("oven"))
    lorelint.rename(site.root, OVEN, "kiln")
    assert site.read("README.md") == text.format("kiln")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/a.md", "[a](/guide/oven/#heat) [b](guide/oven.md)"),
        ("docs/fr/a.md", "[a](/guide/oven)"),
        ("docs/a.md", "[a](/manual/guide/oven.html)"),
        ("docs/guide/a.md", "[a](../oven/)"),
        ("docs/other/a.md", "[a](oven.md)"),
        ("docs/a.md", "[a]({% link guide/oven.md %})"),
        ("docs/a.md", "[a]({{ site.baseurl }}/guide/oven/)"),
        ("docs/a.md", '[a]({{< relref "oven" >}})'),
        ("docs/a.md", '```\n--8<-- "docs/guide/oven.md"\n```'),
        ("docs/a.md", "<div>\n[a](guide/oven.md)\n</div>"),
        ("docs/a.mdx", '<Tabs>\n\n    <Card to="/guide/oven" />\n\n</Tabs>'),
        ("docs/a.md", "---\nnext: guide/oven.md\n---\n"),
        ("docs/a.md", "---\nup: [[oven]]\n---\n"),
        ("docs/a.md", "```dataview\nLIST FROM [[oven]]\n```"),
        ("docs/a.md", b"Caf\xe9 [[oven]]"),
        ("docs/a.md", "[a](guide/oven.md)".encode("utf-16")),
        ("mkdocs.yml", "nav:\n  - The oven: guide/oven.md  # hot\n"),
        ("mkdocs.yml", "nav: [a.md, guide/oven.md]\n"),
        ("site.yml", "nav:\n  - home\n  - oven\n"),
        ("docs.json", '{"navigation": [{"pages": ["home", "oven"]}]}'),
        ("pages.csv", "title,page\nHot,guide/oven.md\n"),
        ("docs/a.md", "---\nnext: oven\n---\n"),
        ("docs/a.md", "```{include} guide/oven.md\n```"),
        ("sidebars.js", "export default {docs: ['oven']};\n"),
        ("docs/map.canvas", '{"nodes":[{"type":"file","file":"guide/oven.md"}]}'),
        ("docs/map.canvas", '{"nodes":[{"type":"text","text":"See [[oven]]"}]}'),
    ],
)
def test_what_cannot_be_carried_is_listed_and_only_force_goes_ahead(site, path, text):
    site.write(path, text)
    before = site.files()
    with pytest.raises(lorelint.Refused) as refusal:
        lorelint.rename(site.root, OVEN, "kiln")
    assert [finding.path for finding in refusal.value.findings] == [path]
    assert site.files() == before
    outcome = lorelint.rename(site.root, OVEN, "kiln", force=True)
    assert [event.path for event in outcome.events if event.kind == "not-carried"] == [path]
    assert site.read("docs/guide/kiln.md") == "Hot.\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "docs/a.md",
            "---\ntags: [oven]\ntitle: oven\n---\nThe oven is in guide/oven.md, or `guide/oven.md`.",
        ),
        ("docs/a.md", "```\n[a](guide/oven.md)\n```\n\n    [[oven]]\n\n<!-- [a](/guide/oven) -->"),
        (
            "docs/a.md",
            '[a](/fr/guide/oven/) [b](/shop/oven) [c](https://a.org/guide/oven) {{< a b="oven" >}}',
        ),
        ("docs/a.md", "[a](/guide/oven-door) [b](/guide/oven.png) [c](./oven.md)"),
        ("docs/a.md", b"Caf\xe9 with an oven"),
        ("docs/fr/tips/a.md", "[[oven]] [[guide/oven]] [a](../guide/oven.md) [b](guide/oven.md)"),
        ("docs/a.md", "---\npermalink: guide/oven\naliases:\n  - /guide/oven/\n---\n"),
        ("tools/build.py", 'page = folder / "oven.md"\n'),
        ("docs/fr/menu.yml", "- guide/oven.md\n"),
        ("notes.yml", "# See guide/oven.md\nabout: We keep guide/oven.md short.\n"),
        (".obsidian/workspace.json", f'{{"lastOpenFiles": ["{OVEN}"]}}'),
        ("mkdocs.yml", "nav:\n  - Oven:\n    - a.md\nplugins:\n  - oven\n"),
        ("tools.csv", "name,heat\noven,200\n"),
        ("vendor/a.md", "[a](../docs/guide/oven.md) [b](/guide/oven)"),
        ("world/amendments.jsonl", f'{{"path": "{OVEN}", "reason": "A slip"}}\n'),
    ],
)
def test_prose_and_other_files_names_are_left_alone(site, path, text):
    site.write(path, text)
    before = site.files()[path]
    lorelint.rename(site.root, OVEN, "kiln")
    assert site.files()[path] == before


def test_a_page_that_sets_its_own_route_keeps_it(site):
    site.write(OVEN, "---\npermalink: /guide/oven/\n---\n")
    site.write("docs/a.md", "[a](/guide/oven/)\n")
    assert lorelint.rename(site.root, OVEN, "kiln").paths == ("docs/guide/kiln.md",)


@pytest.mark.parametrize(
    ("old", "new", "route", "other_route"),
    [
        ("_posts/2020-01-02-fair.md", "2020-01-02-market", "/2020/01/02/fair.html", "/2019/01/02/fair.html"),
        ("_posts/2020-01-02-fair.md", "2020-01-03-fair", "/news/2020/01/02/fair/", "/2020/01/fair/"),
        ("_posts/2020-01-02-fair.md", "2020-01-02-market", "/blog/fair/", "/blog/fair-day/"),
        ("content/posts/fair.md", "market", "/2020/01/fair/", "/shop/fair/"),
        ("content/town/fair.de.md", "markt.de", "/de/town/fair/", "/de/shop/fair/"),
    ],
)
def test_a_route_that_a_site_makes_up_stops_it(site, old, new, route, other_route):
    site.write(f"docs/{old}", "Come.\n")
    site.write("docs/a.md", f"[a]({route}) [b]({other_route})\n")
    with pytest.raises(lorelint.Refused) as refusal:
        lorelint.rename(site.root, f"docs/{old}", new)
    assert [finding.offending for finding in refusal.value.findings] == [route]


def test_a_symbolic_link_stops_it(site):
    symlink(site.root / "README.md", OVEN)
    with pytest.raises(lorelint.Refused, match=r"README\.md"):
        lorelint.rename(site.root, OVEN, "kiln")


@pytest.mark.parametrize("sign", [".obsidian/app.json", "publish.css"])
def test_a_wikilink_does_not_leave_its_vault(site, sign):
    site.write(f"docs/fr/{sign}", "{}")
    site.write("docs/Well.md", "Deep.\n")
    site.write("docs/fr/a.md", "[[Well]]\n")
    lorelint.rename(site.root, "docs/Well.md", "Spring")
    assert site.read("docs/fr/a.md") == "[[Well]]\n"


def test_a_moved_page_keeps_no_relative_path_that_cannot_be_carried(site):
    site.write("docs/guide/fire.png", b"\0")
    site.write(OVEN, "---\ncover: fire.png\n---\n![Fire](fire.png)\n")
    with pytest.raises(lorelint.Refused) as refusal:
        lorelint.rename(site.root, OVEN, "docs/old/")
    assert [(finding.path, finding.line) for finding in refusal.value.findings] == [(OVEN, 2)]


def test_a_moved_page_does_not_leave_a_srcset_behind(site):
    site.write("docs/guide/fire.png", b"\0")
    site.write(OVEN, '<img src="fire.png" srcset="fire.png 2x">\n')
    with pytest.raises(lorelint.Refused) as refusal:
        lorelint.rename(site.root, OVEN, "docs/old/")
    assert [finding.offending for finding in refusal.value.findings] == ["fire.png"]


def test_the_command_lists_each_place(site):
    site.write("mkdocs.yml", "nav:\n  - guide/oven.md\n")
    refused = site.run("rename", OVEN, "kiln", code=1).stderr
    assert "mkdocs.yml:2:5" in refused and "--force" in refused
    assert "mkdocs.yml:2" in site.run("rename", OVEN, "kiln", "--force", code=0).stderr


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("[Small ($5)](a.md) or [large ($10)](b.md)", ["a.md", "b.md"]),
        ("From $5, see [[c]], up to ($10). $f[x](y)$ $$[[z]]$$", ["c"]),
        ("!!! tip\n\n    [a](a.md)\n\nCode:\n\n    [b](b.md)", ["a.md"]),
    ],
)
def test_check_sees_the_same_links(site, text, dead):
    site.write("docs/page.md", text)
    assert [finding.offending for finding in site.check()] == dead
