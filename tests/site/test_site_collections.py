"""The pages of a project's own collections."""

import json
import re
from html import unescape
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelint.engine.project import Project
from lorelint.site import atlas, bodies, build, collections, reference
from worlds import ADA, Scratch

SETTINGS = """
exclude = ["*draft*"]

[[collections]]
name = "notes"
files = "notes/**/*.md"
front_matter = "optional"
links = true
references = { carries = { to = "items", split = "," }, by = "npc" }

[[collections]]
name = "items"
files = "items.json"
records = "[]"
id = "id"
references = { "recipe.~" = "items", upgrades = "items" }
"""
MARKS = [
    *"\n\"'<>[]()|`*$#é ",
    *("<img src=x>", "[[", "]]", "![a](", "[^", "]: ", "http://", "javascript:", "&lt;", "\n\n", "\n-|-\n"),
]
ITEMS = [
    {"id": "egg", "name": "Egg"},
    {"id": "pan", "name": "Pan", "upgrades": "wok"},
    {"id": 7, "name": "Omelette", "recipe": {"egg": 2}},
    {"id": "fork", "name": "Fork", "upgrades": 7},
]


@pytest.fixture
def vault(tmp_path):
    scratch = Scratch(tmp_path)
    scratch.write("lorelint.toml", SETTINGS)
    scratch.write("items.json", json.dumps(ITEMS))
    scratch.write("notes/people/Zoë.md", "---\ncarries: egg, pan\n---\nHello.\n\n## Debts\n\nMany.\n")
    return scratch


class Site:
    def __init__(self, project):
        self.pages = list(atlas.pages(build.survey_of(Project(project.root)), "rules/"))
        self.urls = {entry.title: entry.url for page in self.pages for entry in page.entries}

    def html(self, title):
        """The page of what has a title, or its part of a shared page."""
        name, _, anchor = self.urls[title].partition("#")
        [html] = [page.html for page in self.pages if f"{page.name}.html" == name]
        return html.partition(f'id="{anchor}"')[2].partition("</article>")[0] if anchor else html

    def words(self, title):
        return " ".join(unescape(re.sub(r"<[^>]*>", "", self.html(title))).split())

    def links(self, title):
        found = re.findall(r'<a href="([^"]*)"[^>]*>([^<]*)</a>', self.html(title))
        return {unescape(words): url for url, words in found}


def test_a_project_without_a_world_has_its_collections_and_no_empty_pages(vault):
    site = Site(vault)
    assert [page.title for page in site.pages if page.is_in_menu] == ["Atlas", "Notes", "Items", "Health"]
    assert "NPC" not in site.pages[0].html
    assert site.links("Items") == {item["name"]: site.urls[item["name"]] for item in ITEMS}


def test_links_of_each_style_lead_to_the_note_or_its_heading_and_are_listed_there(vault):
    body = "[[zoë|She]] has [debts](people/Zo%C3%AB.md#debts), **not** [[Nobody]]. `[[Zoë]]` <!-- secret -->"
    vault.write("notes/mill.md", f'---\nowner: "[[Zoë]]"\n---\n# Mill\n\n{body}\n')
    site = Site(vault)
    links, (page, _, anchor) = site.links("Mill"), site.links("Mill")["debts"].partition("#")
    assert links["She"] == links["Zoë"] == page == site.urls["Zoë"]
    assert re.search(rf'<h2 id="{anchor}"[^>]*>Debts</h2>', site.html("Zoë"))
    assert site.words("Mill").endswith("She has debts, not [[Nobody]]. [[Zoë]]")
    assert '[[<span class="broken">Nobody</span>]]' in site.html("Mill")
    assert site.words("Zoë").endswith("Referred to by 1 record Mill Notes · owner")


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("é *a* **b** `[[c|d]]`\ne", "é <em>a</em> <strong>b</strong> <code>[[c|d]]</code><br>e"),
        ("3. a\n   - [x] b", '<ol start="3"><li>a<ul><li>☑ b</li></ul></li></ol>'),
        ("a|b\n-|-\n[[Zoë|c]]|d|e", '<td><a href="ZOE">c</a></td><td>d</td><td>e</td></tr>'),
        ("é [a][z]\n\n[z]: people/Zoë.md", 'é <a href="ZOE">a</a>'),
        ("[a](gone.md) $5 or 6$", 'a (<span class="broken">gone.md</span>) $5 or 6$'),
        ("![a](https://example.org/a.png)", '<a href="https://example.org/a.png" rel="noreferrer">a</a>'),
        ("[a](javascript:b) <i>c</i> &lt;d>", "a (javascript:b) &lt;i&gt;c&lt;/i&gt; &lt;d&gt;"),
        ("```\n<b> [[Zoë]]\n```", "<pre>&lt;b&gt; [[Zoë]]</pre>"),
    ],
)
def test_a_note_is_laid_out_as_its_markdown_says_and_its_html_stays_text(vault, markdown, html):
    vault.write("notes/mill.md", markdown)
    site = Site(vault)
    assert html.replace("ZOE", site.urls["Zoë"]) in re.sub(r'\n| dir="auto"', "", site.html("mill"))


@given(st.lists(st.sampled_from(MARKS), max_size=30).map("".join))
def test_no_markdown_gives_a_tag_or_an_address_of_the_writers_own(markdown):
    view = SimpleNamespace(body=markdown, outline=[])
    for tag in re.findall(r"<[^>]*>?", bodies.rendered(view, [])):
        assert re.fullmatch(r'</?(?!img)\w+( (dir|id|class|start|rel)="[\w-]+"| href="http://[^"<]*")*>', tag)


def test_a_note_is_searched_as_it_is_read(vault):
    vault.write("notes/mill.md", "# Mill\nAsk **about** [[Zoë|the miller]] & [her](people/Zoë.md).\n- a\n- b")
    [text] = [entry.text for page in Site(vault).pages for entry in page.entries if entry.id == "mill"]
    assert text == "Ask about the miller & her. a b"


def test_a_reference_leads_to_one_record_among_those_of_a_file(vault):
    site = Site(vault)
    assert (site.links("Zoë")["egg"], site.links("Zoë")["pan"]) == (site.urls["Egg"], site.urls["Pan"])
    assert site.links("Omelette")["egg"] == site.urls["Egg"]
    assert site.links("Fork")["7"] == site.urls["Omelette"]
    assert site.words("Egg").endswith("2 records Omelette Items · recipe Zoë Notes · carries")
    assert "Referred" not in site.words("Fork")


def test_a_finding_stands_by_its_own_record_even_on_a_shared_line(vault):
    site = Site(vault)
    assert [item["name"] for item in ITEMS if "dangling" in site.words(item["name"])] == ["Pan"]
    assert '<span class="broken">wok</span>' in site.html("Pan")
    assert f'href="{site.urls["Pan"]}"' in site.html("Health")


def test_an_npc_lists_the_records_that_name_them(world):
    world.write("lorelint.toml", SETTINGS)
    world.write("notes/quest.md", f"---\nby: {ADA}\n---\n")
    site = Site(world)
    assert site.links("quest")[ADA] == site.urls["Ada Reed"]
    assert site.links("Ada Reed")["quest"] == site.urls["quest"]


def test_many_records_run_over_several_pages(vault, monkeypatch):
    monkeypatch.setattr(collections, "_RECORDS_ON_A_PAGE", 3)
    site = Site(vault)
    assert site.urls["Fork"].startswith("collection-items.2.html#")
    assert site.links("Omelette")["Fork"] == site.urls["Fork"]


def test_an_excluded_note_is_in_no_page_and_no_search(vault):
    vault.write("notes/draft.md", "A secret about [[Zoë]].")
    vault.write("notes/mill.md", "See [[draft]].")
    site = Site(vault)
    assert "secret" not in repr(site.pages)
    assert site.words("mill").endswith("See [[draft]].")


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("---\na: [\n---\nThe wheel turns.", "The wheel turns."),
        ("The café wheel".encode("cp1252"), "wheel"),
        ("\ufeff---\r\na: 1\r\n---\r\nThe wheel\r\n===\r\nturns", "The wheel"),
        (b"\0\1\2", "unreadable-file"),
        ("", "mill"),
        ("#\n> # a\n\n<h2>b</h2>\n\n# [[Zoë]] #\n[a [[Zoë]] b](mill.md#a)", "a <h2>b</h2>"),
    ],
)
def test_a_note_in_any_state_has_a_page(vault, content, shown):
    vault.write("notes/mill.md", content)
    site = Site(vault)
    [title] = [entry.title for page in site.pages for entry in page.entries if entry.id == "mill"]
    assert shown in site.words(title)


@pytest.mark.parametrize(
    "note",
    [
        "Shown. %% secret %%",
        "# Shown %% secret %%\n",
        "Shown.\n\n%%\n# A secret\n\n```\nsecret\n%%\n\nMore. %% secret %%",
        "Shown.\n\n%% never closed\n\nsecret",
        "Shown `%%`. %% secret %% <!-- %% --> %% secret %%",
        "| Shown |\n|-|\n| a | %% secret %%",
        "Shown [[gone]] %% secret %% <!-- secret -->",
        "Shown [[#The secre]]\n\n%%\n## The secret\n%%",
        "---\na: [\n---\nShown. %% secret %% <!-- secret -->",
        "Shown caf\xe9. %% secret %%".encode("cp1252"),
        "Shown. %% secret %%".encode("utf-16"),
    ],
)
def test_a_comment_is_in_no_page_and_no_search(vault, note):
    vault.write("notes/mill.md", note)
    published = repr(Site(vault).pages)
    assert "Shown" in published
    assert "secret" not in published


def test_what_only_looks_like_a_comment_is_published(vault):
    vault.write("notes/mill.md", "Oak <!--\n\nPine `%% a %%`\n\n```\n%% b\n```\n\nElm --> 5%% ash")
    assert Site(vault).words("mill").endswith("Oak <!-- Pine %% a %% %% b Elm --> 5%% ash")


def test_a_link_in_a_comment_is_no_backlink(vault):
    vault.write("notes/mill.md", "Oak. %% [[Zoë]] %%")
    assert "Referred" not in Site(vault).words("Zoë")


@pytest.mark.parametrize(
    "header",
    [
        "---\ndraft: true\n---",
        "+++\ndraft = true\n+++",
        "---\n{publish: false}\n---",
        "---\npublished: no\n---",
        "---\ndraft: true\na: [\n---",
        "---\ndraft: true",
    ],
)
def test_a_draft_is_in_no_page_no_backlink_and_no_finding(vault, header):
    vault.write("notes/secret.md", f"{header}\n# A secret\n\n[[Zoë]] and [[a secret]]")
    vault.write("notes/mill.md", "---\ndraft: false\n---\nShown. [[secrat]]\n\ndraft: true")
    site = Site(vault)
    assert "Shown" in site.words("mill")
    assert "secret" not in repr(site.pages)


def test_no_finding_names_what_is_in_an_excluded_file(vault):
    settings = SETTINGS.replace('"items.json"', '"items*.json"')
    vault.write("lorelint.toml", settings)
    vault.write("items-draft.json", json.dumps([{"id": "secret-sword"}]))
    vault.write("notes/draft.md", "## The secret is Wren")
    vault.write("notes/mill.md", "---\ncarries: secrat-sword\n---\n[[draft#The secrat is Wren]] [[Zoë#Debt]]")
    site = Site(vault)
    assert "secret" not in repr(site.pages)
    assert "there is no item secrat-sword" in site.words("Health")
    assert "Run lorelint check to see them" in site.words("Health")
    assert "Did you mean Debts?" in site.words("Health")


def test_a_vault_gets_no_page_of_a_pack(tmp_path):
    vault = Scratch(tmp_path)
    vault.write("lorelint.toml", '[[collections]]\nfiles = "*.md"\nfront_matter = "optional"\nlinks = true\n')
    vault.write("a.md", "See [[b]].\n")
    survey = build.survey_of(Project(vault.root))
    html = "".join(page.html for page in atlas.pages(survey, "rules/"))
    assert "broken-link" in html
    assert not re.search("npc|memor|rumor|town|agent|world", html, re.IGNORECASE)
    pages = reference.shipped_pages(survey.state) | reference.rule_files(survey.state)
    assert {"settings.md", "rules/broken-link.md"} <= set(pages)
    assert not {"soul-schema.md", "templates/ledger.md", "rules/fade-due.md"} & set(pages)
