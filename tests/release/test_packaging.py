"""What a user gets: the wheel, installed away from this checkout."""

import json
import shutil
import sys
import zipfile

import pytest

from gates import copy_of_checkout
from mcp_client import connect
from worlds import CHECKOUT, Scratch

pytestmark = pytest.mark.slow

PROGRAM = "venv/Scripts/lorelint.exe" if sys.platform == "win32" else "venv/bin/lorelint"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the wheel in it. It is built from the sdist, so that is tried too."""
    folder = Scratch(tmp_path_factory.mktemp("packaging"))
    source = copy_of_checkout(folder.root / "source")
    source.execute(sys.executable, "-m", "build", "--outdir", folder.root)
    shutil.rmtree(source.root)
    return folder


@pytest.fixture(scope="module")
def wheel(built):
    (file,) = built.root.glob("*.whl")
    return file


@pytest.fixture(scope="module")
def installed(built, wheel):
    """Runs the installed program on a copy of the example world."""
    built.execute(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, "-m", "pip", "--python", "venv")
    built.execute(*pip, "install", "--no-compile", f"{wheel}[site,server,mcp]")
    project = Scratch(built.root / "project")
    shutil.copytree(CHECKOUT / "world", project.root / "world")
    project.run = lambda *arguments, **options: project.execute(built.root / PROGRAM, *arguments, **options)
    return project


def test_the_wheel_holds_all_the_code_and_data_and_nothing_else(wheel):
    def files(folder, pattern="**/*"):
        found = (file for file in (CHECKOUT / folder).glob(pattern) if file.is_file())
        return {file.relative_to(CHECKOUT / folder).as_posix() for file in found if file.suffix != ".pyc"}

    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    pages = {name for name in names if name.startswith("lorelint/pages/")}
    expected = {f"lorelint/{name}" for name in files("linter/lorelint")}
    expected |= {f"lorelint/{folder}/{name}" for folder in ("schemas", "templates") for name in files(folder)}
    assert names - pages == expected
    assert pages >= {f"lorelint/pages/{name}" for name in files("docs", "*-schema.md")}


def test_check_and_the_reference(installed):
    report = json.loads(installed.run("check", "--strict", "--format", "json").stdout)
    assert report["files"] > 30
    assert "memory-deleted" in installed.run("rules", "memory-deleted").stdout
    assert "weight:" in installed.run("template", "memory").stdout
    assert "| `weight` |" in installed.run("schema", "show", "memory", "--page").stdout


def test_site(installed):
    installed.run("site", "--out", "../atlas")
    pages = (installed.root.parent / "atlas").rglob("*.html")
    assert any("Maud Tarrow" in page.read_text("utf-8") for page in pages)


def test_server(installed):
    def framed(**message):
        text = json.dumps({"jsonrpc": "2.0"} | message)
        return f"Content-Length: {len(text)}\r\n\r\n{text}"

    start = {"processId": None, "rootUri": installed.root.as_uri(), "capabilities": {}}
    session = framed(id=1, method="initialize", params=start) + framed(id=2, method="shutdown")
    assert "completionProvider" in installed.run("server", stdin=session + framed(method="exit")).stdout


def test_mcp(installed, built):
    body = "I lent the stranger my ladder. It came back without a rung."
    with connect(installed, program=built.root / PROGRAM) as agent:
        assert "maud-tarrow" in json.dumps(agent.tools()["apply"].input_schema)
        assert "memories[0].type" in agent.refusal(
            "apply", npc="pim", turn={"memories": [{"body": body, "type": "dream"}]}
        )
        [path] = agent.ask("apply", npc="pim", turn={"memories": [{"body": body}]})["written"]
        assert body in installed.read(path)
        assert agent.ask("recall", npc="pim", query="Rungs?")["memories"][0]["text"] == body
        assert agent.ask("check")["passed"]
    (installed.root / path).unlink()
