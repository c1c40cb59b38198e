"""The built sites, in a real browser."""

import json
import os
import re
import sys
import threading
from functools import cache, partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect, sync_playwright

from lorelint import build_site
from lorelint.cli import lorelint
from lorelint.rules.registry import RULES
from lorelint.site import publisher
from programs import chromium
from transcripts import COMMAND
from worlds import ADA, BRAM, CHECKOUT, CORA, FLOOD, NPCS, Scratch, memory, soul

pytestmark = pytest.mark.slow

MARKUP = "\"'></title></svg></pre><img class=evil src=x onerror=ran=1><script>ran=1</script>"
BODY = f"I saw a zeppelin. {MARKUP}\n\n# [Click](javascript:ran=1) **me** {{{{ 6 * 7 }}}} &amp;"

VERSE = "Row, my love\nthe tide is low."
PHONE = {"width": 390, "height": 800}
TOLD = {
    "phrase": "I said that a memory was deleted by the sea. Nobody minded, and nobody asked why.",
    "same-words": "A sea, a memory, the sea. Deleted, deleted was the memory by a sea.",
    "curly": "I didn’t take O’Hara’s boat. It’s his.",
    "accents": "Zoë kept a café on the Straße in Łódź. ΟΔΥΣΣΕΎΣ met her at the ﬁre, № ５.",
    "chinese": "我在河边看见了一只白鹤。它飞走了。",
    "chinese-apart": "白天的河很长。鹤在一边，我只看见山了。",
    "japanese": "きのう水車小屋でカギをなくしました。ざんねんです。",
    "hindi": "मैंने नदी के किनारे एक नाव देखी। वह खाली थी।",
}
FOUND_FIRST = {
    "memory was deleted by the sea": "Phrase",
    "a memory was del": "Phrase",
    "didn't take o'hara's": "Curly",
    "didnt take": "Curly",
    "zoe kept a cafe": "Accents",
    "Zoe\u0308 kept a café": "Accents",
    "οδυσσευς met her at the fire no 5": "Accents",
    "一只白鹤": "Chinese",
    "水車小屋": "Japanese",
    "ｶｷﾞをなくし": "Japanese",
    "नदी के किनारे": "Hindi",
    "zepelin": "Heard it",
    "0002-04-01_curly.md": "Curly",
    f"{ADA}/{FLOOD}": "Player fought the flood",
    f"--> {NPCS}/{ADA}/memories/{FLOOD}:3:7": "Player fought the flood",
    BRAM: "Bram Tull",
    "index": "Will",
    "Will": "Will",
    "golden egg": "Golden egg",
    "error[memory-deleted]:": "memory-deleted",
    "warning[fade-due]: nothing has stirred Zoë's memory of the sea": "fade-due",
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The atlas of a world that has markup wherever a writer can put it, and errors too."""
    world, text = Scratch(tmp_path_factory.mktemp("world")).populate(), json.dumps(MARKUP)
    odd = "<img class=evil src=x onerror=ran=1> \"#?%'" if os.name == "posix" else "odd #%'"
    marked = soul("mallory", text, "nothing.md", name=json.dumps(MARKUP[:79]), occupation=text, home=text)
    for old in ("  hope", "thrift", "nothing.md", "Busy with the spring orders."):
        marked = marked.replace(f'"{old}"', old).replace(old.strip(), text)
    world.write(f"{NPCS}/mallory/soul.md", f"{marked}\n{MARKUP}\n")
    world.remember("mallory", "0002-03-11", "heard-it", BODY, origin=f"{ADA}/{FLOOD}", tags=f"[{text}]")
    world.remember(BRAM, "0002-03-12", "wrong", subject=text, emotional_valence=text, **{text: text})
    world.write(f"{NPCS}/{odd}/memories/{odd}.md", memory(BODY, origin=f"{ADA}/{FLOOD}"))
    world.write(f"{NPCS}/{BRAM}/memories/0002-03-13_mangled.md", MARKUP)
    world.write(f"{NPCS}/index/soul.md", soul("index", name="Will"))
    world.write(f"world/{odd}/environment/town.md", f"# {MARKUP}\n")
    lesson = {"timestamp": "2026-01-01T00:00:00Z", "outcome": "success", "learning": MARKUP}
    world.write(f"world/memory/ledger/{odd}_memory.jsonl", json.dumps(lesson))
    for slug, body in TOLD.items():
        world.remember(CORA, "0002-04-01", slug, body)
    light = {"subject": BRAM, "type": "observation", "weight": "0.2", "tags": "[Old Hat]"}
    world.remember(CORA, "0002-01-01", "hat", **light)
    faded = {"subject": BRAM, "weight": "0.1", "faded": "true", "fade_date": '"0002-04-01"'}
    world.remember(CORA, "0002-01-02", "song", VERSE, **faded)
    world.write(
        "lorelint.toml", '[[collections]]\nfiles = "notes/*"\nlinks = true\nreferences = { by = "npc" }'
    )
    world.write(
        f"notes/{odd}.md",
        f"---\ntitle: {text}\n{text}: [{text}]\nby: {ADA}\n---\n{BODY}\n[[egg.json|{MARKUP}]]",
    )
    world.write("notes/loot.md", f"---\na: 1\n---\nRoll{'|Prize' * 9}\n-{'|-' * 9}\n6{'|Candlestick' * 9}\n")
    world.write("notes/egg.json", json.dumps({"name": "Golden egg", MARKUP: {MARKUP: MARKUP}}))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(publisher, "_MAX_UNFOLDED_PAGES", 4)
        patch.setattr(publisher, "_MIN_PAGES_IN_A_FOLD", 2)
        build_site(world.root, world.root / "my site")
    return world.root / "my site"


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    out = tmp_path_factory.mktemp("manual")
    Scratch(CHECKOUT).execute(sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", out)
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture
def page(browser):
    """A page that fails its test if it asks the network for anything, misses a file, or has an error."""
    context, trouble = browser.new_context(), []

    def refuse(route):
        trouble.append(route.request.url)
        route.abort()

    def is_outside(url):
        return url.startswith("http") and urlsplit(url).hostname != "127.0.0.1"

    context.route(is_outside, refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    yield page
    context.close()
    assert not trouble


def search(page, words):
    if not page.locator("dialog.search").is_visible():
        page.get_by_role("button", name="Search").click()
    page.get_by_role("searchbox").fill(words)
    page.locator(".search ol[aria-busy=false]").wait_for(state="attached")
    return page.locator(".search li a")


class Addresses(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.ids, self.links, self.loaded = set(), set(), set()
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        found = dict(attrs)
        self.ids.add(found.get("id"))
        (self.links if tag == "a" else self.loaded).update(filter(None, map(found.get, ("href", "src"))))


@pytest.mark.parametrize("which", ["site", "manual"])
def test_every_link_resolves_and_every_resource_is_local(which, request):
    root, read = request.getfixturevalue(which), cache(Addresses)
    files = list(root.rglob("*.html"))
    assert len(files) > len(RULES)
    for file in files:
        inside = {link for link in read(file).links if not link.startswith("https://")}
        for link in inside | read(file).loaded:
            url = urlsplit(urljoin(file.as_uri(), link))
            target = Path(url2pathname(url.path))
            assert url.scheme == "file" and target.is_relative_to(root) and target.is_file(), (file, link)
            assert not url.fragment or unquote(url.fragment) in read(target).ids, (file, link)


def test_a_reader_can_follow_a_growth_to_its_memory_and_on_to_its_rumor(page, site):
    page.goto((site / "index.html").as_uri())
    page.locator(".card", has_text="Ada Reed").click()
    page.locator(".drift a").click()
    cited = page.locator(".memory:has(:target)")
    expect(cited).to_be_in_viewport()
    expect(cited).to_contain_text("My cellar stayed dry.")
    cited.locator("a[href^=npc-mallory]").click()
    expect(page.locator(".memory:has(:target)")).to_contain_text("zeppelin")


def test_search_puts_first_what_the_reader_means(page, site):
    page.goto((site / "health.html").as_uri())
    for query, title in FOUND_FIRST.items():
        expect(search(page, query).first.locator("strong"), query).to_have_text(title)
    search(page, "ada reed")
    page.keyboard.press("Enter")
    expect(page.locator(".atlas h1")).to_have_text("Ada Reed")


def test_search_loads_nothing_until_it_is_opened_and_marks_what_it_finds(page, site):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url.rpartition("/")[2]))
    page.goto((site / "index.html").as_uri(), wait_until="networkidle")
    assert [name for name in loaded if "search" in name] == ["search.css", "search.js"]
    page.keyboard.press("/")
    expect(search(page, "STRASSE in lodz").first.locator("mark")).to_have_text(["Straße in Łódź"])
    expect(search(page, "qqqq")).to_have_count(0)
    expect(page.locator(".search [role=status]")).to_have_text("Nothing was found.")


def test_a_phrase_from_any_memory_of_the_example_world_gives_that_memory_first(page, manual):
    bodies = {
        file: file.read_text(encoding="utf-8").split("\n---\n")[1].split()
        for file in sorted(CHECKOUT.glob("world/*/npcs/*/memories/*.md"))
    }
    assert len(bodies) > 20
    page.goto((manual / "index.html").as_uri())
    for file, words in bodies.items():
        first = search(page, " ".join(words[len(words) // 2 :][:5])).first
        assert first.get_attribute("href").endswith(f"npc-{file.parent.parent.name}.html#{file.stem}")


def test_filters_narrow_the_memories_and_give_way_to_a_link(page, site):
    page.goto((site / f"npc-{CORA}.html").as_uri())
    shown = page.locator(".memory:visible h3")
    everything = shown.all_inner_texts()
    for field, value, titles in [
        ("Type", "observation", ["Hat"]),
        ("Subject", "Bram Tull", ["Hat", "Song"]),
        ("Tag", "old-hat", ["Hat"]),
        ("Fading", "faded", ["Song"]),
        ("Fading", "will fade", ["Hat"]),
    ]:
        page.get_by_role("combobox", name=field).select_option(value)
        expect(shown).to_have_text(titles)
        page.get_by_role("button", name="Show all").click()
    page.get_by_label("Weight up to").fill("0.2")
    expect(shown).to_have_text(["Hat", "Song"])
    page.get_by_label("Weight from").fill("0.15")
    expect(shown).to_have_text(["Hat"])
    expect(page.locator(".filters output")).to_have_text(f"1 of {len(everything)} shown.")
    page.locator(".timeline a[href$=song] use").click()
    expect(page.locator(".memory:has(:target)")).to_be_in_viewport()
    expect(shown).to_have_text(everything)


def test_a_verse_keeps_its_lines_and_a_rumor_can_be_read_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    page.goto((site / f"npc-{CORA}.html").as_uri())
    assert page.locator(".memory.faded .voice").inner_text() == VERSE
    page.goto((site / "rumors.html").as_uri())
    names = [name.bounding_box() for name in page.locator(".spread .name:visible").all()]
    assert len(names) == 3
    assert all(box["height"] >= 14 and box["x"] + box["width"] <= PHONE["width"] for box in names)


def test_a_notes_table_keeps_its_heads_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    page.goto((site / "index.html").as_uri())
    search(page, "candlestick").click()
    expect(page.get_by_role("cell", name="Roll")).to_be_in_viewport(ratio=1)


def test_a_long_menu_is_folded_and_loses_nobody(page, site):
    page.goto((site / "index.html").as_uri())
    everyone = page.locator(".card[href^=npc-]").evaluate_all("all => all.map(a => a.href)")
    parts = page.locator(".md-nav--primary a", has_text="–").evaluate_all("all => all.map(a => a.href)")
    assert len(parts) == 3
    in_menu = set()
    for part in parts:
        page.goto(part)
        in_menu.update(page.locator(".md-nav--primary a:visible").evaluate_all("all => all.map(a => a.href)"))
    assert in_menu >= set(everyone)


@pytest.fixture(scope="module")
def every_page(manual, tmp_path_factory):
    """All of the manual on one page, without the theme's script, which would take minutes over it."""
    article = re.compile(r"(?<=<article).*(?=</article>)", re.DOTALL)
    files = [file for file in sorted(manual.rglob("*.html")) if "atlas" not in file.relative_to(manual).parts]
    texts = [article.search(file.read_text(encoding="utf-8"))[0].partition(">")[2] for file in files]
    content = re.sub("<img .*?>", "", "".join(texts))
    home = re.sub(r'<script src="[^"]*bundle.*?</script>', "", (manual / "index.html").read_text("utf-8"))
    whole = article.sub(lambda found: f"{found[0].partition('>')[0]}>{content}", home)
    whole = whole.replace(
        "<body", '<body style="display: none"'
    )  # Or it is laid out anew as each part loads.
    file = tmp_path_factory.mktemp("whole") / "index.html"
    file.write_text(whole.replace("<head>", f'<head><base href="{manual.as_uri()}/">'), encoding="utf-8")
    return file.as_uri()


def test_copy_takes_the_commands_alone(page, manual, every_page):
    page.add_init_script("addEventListener('copy', () => window.copied = document.activeElement.value)")
    page.goto((manual / "tutorial.html").as_uri())
    page.locator(".language-console", has_text="empty-body").get_by_title("Copy to clipboard").click()
    assert page.evaluate("copied") == "lorelint check"
    page.goto((manual / "rules/dangling-event-ref.html").as_uri())
    buttons = page.get_by_title("Copy to clipboard")
    expect(buttons).not_to_have_count(0)
    expect(buttons.filter(visible=True)).to_have_count(0)

    source = "".join(file.read_text(encoding="utf-8") for file in (CHECKOUT / "docs").rglob("*.md"))
    blocks = re.findall(r"```console\n(.*?)```", source, re.DOTALL)
    commands = [re.sub(r" +# exits \d", "", "\n".join(COMMAND.findall(block))) for block in blocks]
    page.goto(every_page)
    offered = page.locator(".language-console").evaluate_all("all => all.map(each => each.dataset.copy)")
    assert sorted(offered) == sorted(commands)
    # zsh takes no comment at its prompt.
    assert not re.search("[#$…]", "".join(page.locator(".language-sh").all_inner_texts()))


SIDEWAYS = """[...document.querySelectorAll("html, .md-typeset__scrollwrap, table, pre > code")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.innerText.slice(0, 60))"""


def test_on_a_phone_no_table_or_report_runs_off_the_screen(page, manual, every_page):
    page.set_viewport_size(PHONE)
    page.goto(every_page)
    assert page.locator("h2", has_text="What to do").count() == len(RULES)
    page.evaluate("document.body.removeAttribute('style')")
    assert page.evaluate(SIDEWAYS) == []
    page.goto((manual / "memory-schema.html").as_uri())
    row = page.locator("tr", has_text="How it felt")
    row.scroll_into_view_if_needed()
    for cell in (row.locator("td").first, row.locator("td").last):
        expect(cell).to_be_in_viewport(ratio=1)


def test_a_pasted_report_finds_its_rule_in_the_manual(page, manual):
    page.goto((manual / "index.html").as_uri())
    search(page, "error[memory-deleted]:").first.click()
    expect(page.locator("#what-to-do + p")).to_contain_text("Put it back")


def test_tab_enters_the_menu_only_when_it_is_open(page, manual):
    def stops():
        found = []
        for _ in range(12):
            page.keyboard.press("Tab")
            found += page.locator(".md-sidebar--primary :focus").all_inner_texts()
        return found

    page.set_viewport_size(PHONE)
    page.goto((manual / "tutorial.html").as_uri())
    assert stops() == []
    page.get_by_role("button", name="Menu").press("Enter")
    expect(page.locator(".md-sidebar--primary")).to_be_visible()
    assert stops()


def test_search_finds_a_memory_in_the_served_manual(page, manual):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=manual)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            search(page, "dumpling").filter(has_text="Pim would say anything").click()
            expect(page.locator(".atlas h1")).to_have_text("Maud Tarrow")
            expect(page.locator(".memory:has(:target)")).to_be_in_viewport()
            page.wait_for_load_state("networkidle")
        finally:
            server.shutdown()


def is_harmless(page):
    return page.evaluate("!('ran' in window) && !document.querySelector('.evil, a[href^=javascript]')")


def test_a_writers_markup_stays_text_and_every_page_fits_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    for file in site.glob("*.html"):
        page.goto(file.as_uri())
        assert is_harmless(page), file
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, file
    page.goto((site / "npc-mallory.html").as_uri())
    assert page.locator(".memory .voice").all_inner_texts() == BODY.split("\n\n")
    assert page.title().startswith(MARKUP[:79])


def test_markup_stays_text_in_search_results(page, site):
    page.goto((site / "index.html").as_uri())
    for words in ("zeppelin", "mallory", MARKUP):
        expect(search(page, words).filter(has_text="<img").first).to_be_visible()
        assert is_harmless(page)


def test_the_colours_follow_the_system_and_the_switch(page, site):
    def brightness():
        return page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")

    page.emulate_media(color_scheme="dark")
    page.goto((site / "index.html").as_uri())
    assert brightness() < 60
    page.get_by_title("Switch to light").click()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "default")
    assert brightness() > 200


def test_the_manual_has_its_generated_pages_and_no_source_code(manual):
    assert {file.stem for file in (manual / "rules").iterdir()} == {"index", *RULES}
    assert (manual / "templates/memory.html").is_file()
    for schema in (CHECKOUT / "schemas").glob("*.json"):
        assert (manual / "schemas" / schema.name).read_bytes() == schema.read_bytes()
    assert Addresses(manual / "commands.html").ids >= {"ledger-save", *lorelint.list_commands(None)}
    assert not [*manual.rglob("*.py"), *manual.rglob("*.pyc")]
