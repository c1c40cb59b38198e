"""Takes docs/images/atlas.png from the example world. Needs the `dev` extra, and Chromium on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from lorelint import build_site

ROOT = Path(__file__).parent.parent
OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)


def main() -> None:
    chromium = shutil.which("chromium")
    if chromium is None:
        sys.exit("There is no `chromium` on PATH.")
    with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
        build_site(ROOT, site)
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())
        page = browser.new_page(viewport={"width": 1240, "height": 885}, color_scheme="light")
        page.goto(Path(site, "npc-example_npc.html").as_uri())
        page.screenshot(path=ROOT / "docs/images/atlas.png", animations="disabled")


if __name__ == "__main__":
    main()
