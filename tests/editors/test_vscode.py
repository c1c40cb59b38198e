"""The VS Code extension, as packed, in code-server: VS Code itself, served to a browser on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from programs import chromium
from worlds import CHECKOUT, MEMORY, Scratch, memory

CODE_SERVER = os.environ.get("CODE_SERVER") or shutil.which("code-server")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CODE_SERVER, reason="there is no code-server on PATH, and CODE_SERVER names none"),
]

EXTENSION = CHECKOUT / "editors/vscode"
LORELINT = Path(sys.executable).with_name("lorelint")
PATIENCE = 180_000
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "git.enabled": False,
    "files.autoSave": "off",
    "security.workspace.trust.startupPrompt": "always",
}


@pytest.fixture(scope="module")
def vsix():
    Scratch(EXTENSION).execute("npm", "run", "vsix")
    return EXTENSION / "lorelint.vsix"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Scratch(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def address(vsix, home):
    """A code-server that has the extension, and no lorelint on its PATH."""
    home.write(".local/share/code-server/User/settings.json", json.dumps(SETTINGS))
    folders = [str(Path(CODE_SERVER).parent), *os.environ["PATH"].split(os.pathsep)]
    path = os.pathsep.join(each for each in folders if not Path(each, "lorelint").exists())
    env = {"HOME": str(home.root), "PATH": path, "EXTENSIONS_GALLERY": "{}"}
    subprocess.run([CODE_SERVER, "--install-extension", vsix], env=env, check=True)
    options = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy"
    with subprocess.Popen(
        [CODE_SERVER, *options.split()], env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://127\S+", line)))
        finally:
            os.killpg(server.pid, signal.SIGKILL)


class Window:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.text = page.locator(".editor-instance .view-lines")
        self.underlined = page.locator(".editor-instance .squiggly-error")
        self.messages = page.locator(".notifications-toasts")

    def open(self, world, path, trust=True):
        payload = json.dumps(
            [["openFile", f"vscode-remote://{urlsplit(self.address).netloc}{world.root / path}"]]
        )
        self.page.goto(f"{self.address}?folder={world.root}&payload={payload}")
        self.press("Yes, I trust the authors" if trust else "No, I don't trust the authors")
        self.text.wait_for()

    def press(self, button):
        self.page.get_by_role("button", name=button).click()

    def type_over(self, word, letters):
        self.text.click()
        self.page.keyboard.press("Control+f")
        self.page.get_by_role("textbox", name="Find", exact=True).fill(word)
        self.page.locator(".editor-instance .currentFindMatch").wait_for()
        self.page.keyboard.press("Escape")
        self.page.keyboard.type(letters)

    def says(self, words):
        expect(self.messages).to_contain_text(words, timeout=PATIENCE)


@pytest.fixture
def window(address, tmp_path):
    """It leaves a picture of itself in the test's folder, which pytest keeps after a failure."""
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        page.set_default_timeout(PATIENCE)
        yield Window(page, address)
        page.screenshot(path=tmp_path / "window.png")


def install(scratch, venv, script=f'exec "{LORELINT}" "$@"'):
    """A lorelint that leaves a file beside itself when it runs."""
    program = scratch.root / scratch.write(f"{venv}/bin/lorelint", f'#!/bin/sh\n: > "$0.ran"\n{script}\n')
    program.chmod(0o755)
    return program.with_suffix(".ran")


def test_once_trusted_it_underlines_what_is_typed_and_applies_a_fix(window, world):
    ran, before = install(world, ".venv"), world.read(MEMORY)
    window.open(world, MEMORY, trust=False)
    window.page.keyboard.press("F1")
    window.page.keyboard.type("lorelint: Start")
    window.page.get_by_text(re.compile("No matching commands|similar commands")).first.wait_for()
    window.page.keyboard.press("Escape")
    assert not ran.exists()

    window.page.locator(".statusbar").get_by_text("Restricted Mode").click()
    window.page.get_by_role("button", name="Trust", exact=True).click()
    window.page.get_by_text("You trust this folder").wait_for()
    window.press("Close Modal Editor")
    window.type_over("0.6", "0,8")
    window.underlined.wait_for()
    window.page.keyboard.press("F8")
    window.page.locator(".marker-widget", has_text="Write `weight: 0.8`.").wait_for()
    assert world.read(MEMORY) == before

    window.page.keyboard.press("Control+.")
    window.page.locator(".action-widget", has_text="0.8").wait_for()
    window.page.keyboard.press("Enter")
    window.underlined.wait_for(state="detached")
    expect(window.text).to_contain_text(re.compile(r"weight:\s0\.8"))


def test_a_setting_names_the_program_and_a_file_of_any_ending_is_served(window, tmp_path):
    project = Scratch(tmp_path / "my project")
    settings = '[[tool.lorelint.collections]]\nfiles = "items/*.item"\nformat = "json"\n'
    project.write("pyproject.toml", settings)
    project.write("items/egg.item", '{"price": 3}')
    project.write(".vscode/settings.json", json.dumps({"lorelint.path": "my tools/bin/lorelint"}))
    passed_over = install(project, ".venv")
    window.open(project, "items/egg.item")
    window.says('lorelint.path is "my tools/bin/lorelint", but there is no such program')
    install(project, "my tools")
    window.press("Try again")
    window.type_over("3", "3 eggs")
    window.underlined.wait_for()
    assert not passed_over.exists()


def test_it_says_how_to_install_lorelint_and_then_its_extra(window, world):
    world.write(MEMORY, memory(type="rumour"))
    window.open(world, MEMORY)
    window.says("lorelint was not found")
    window.press("Copy command")

    without_pygls = "import sys; sys.modules['pygls'] = None; from lorelint.cli import main; main()"
    install(world, "venv", f'exec "{sys.executable}" -c "{without_pygls}" "$@"')
    window.press("Try again")
    window.says("needs the `server` extra. Run: ")
    assert window.page.evaluate("navigator.clipboard.readText()") == 'pipx install ".[site,server]"'

    install(world, "venv")
    window.press("Try again")
    window.underlined.wait_for()


WINDOWS = {"isWindows": True, "home": r"C:\Users\Zoë", "PATH": r'.;"C:\My Tools";'}
POSIX = {"isWindows": False, "home": "/home/zoe", "PATH": "/usr/bin::bin"}


@pytest.mark.parametrize(
    ("machine", "setting", "folder", "expected"),
    [
        (
            WINDOWS,
            "",
            r"D:\game",
            [
                r"D:\game\.venv\Scripts\lorelint.exe",
                r"D:\game\venv\Scripts\lorelint.exe",
                r"C:\My Tools\lorelint.exe",
                r"C:\Users\Zoë\.local\bin\lorelint.exe",
            ],
        ),
        (WINDOWS, r' "E:\a b\lorelint.exe" ', r"D:\game", [r"E:\a b\lorelint.exe"]),
        (WINDOWS, "~/tools/lorelint", r"D:\game", [r"C:\Users\Zoë\tools\lorelint.exe"]),
        (POSIX, "${workspaceFolder}/env/bin/lorelint", "/game", ["/game/env/bin/lorelint"]),
        (POSIX, "lorelint", "/game", ["/usr/bin/lorelint"]),
    ],
)
def test_where_it_looks(vsix, machine, setting, folder, expected):
    arguments = json.dumps([setting, [folder], machine])
    script = f"JSON.stringify(require('./out/program').candidates(...{arguments}))"
    assert json.loads(Scratch(EXTENSION).execute("node", "-p", script).stdout) == expected
