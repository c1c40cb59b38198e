"""The built sites, in a real browser."""

import json
import os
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

from lorelint.cli import lorelint
from lorelint.rules import RULES
from programs import required
from worlds import ADA, BRAM, CHECKOUT, FLOOD, NPCS, Scratch, memory, soul

pytestmark = pytest.mark.slow

OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
MARKUP = "\"'></title></svg></pre><img class=evil src=x onerror=ran=1><script>ran=1</script>"
BODY = f"I saw a zeppelin. {MARKUP}\n\n# [Click](javascript:ran=1) **me** {{{{ 6 * 7 }}}} &amp;"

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
    done = world.run("site", "--out", "my site")
    assert done.stdout == f"{Path('my site', 'index.html')}\n"
    assert done.stderr.count("\n") == 1, done.stderr
    assert "The Health page lists them." in done.stderr
    return world.root / "my site"


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    out = tmp_path_factory.mktemp("manual")
    Scratch(CHECKOUT).execute(sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", out)
    return out


@pytest.fixture(scope="module")
def browser():
    chromium = required("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())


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
    box = page.get_by_role("textbox", name="Search")
    box.click()
    box.press_sequentially(words)
    return page.locator(".md-search-result__link")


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


@pytest.mark.parametrize(("words", "name"), [("ada reed", "Ada Reed"), ("Will", "Will")])
def test_search_finds_an_npc_without_a_server(page, site, words, name):
    page.goto((site / "health.html").as_uri())
    first = search(page, words).first
    expect(first.locator("h1")).to_have_text(name)
    first.click()
    expect(page.locator(".atlas h1")).to_have_text(name)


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


@pytest.mark.parametrize("words", ["zeppelin", "src=x", "mallory"])
def test_markup_stays_text_in_search_results(page, site, words):
    page.goto((site / "index.html").as_uri())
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
