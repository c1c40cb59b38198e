"""The engine guide's loops, against a local server that errs once."""

import json
import re
import shutil
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

import lorelint
from turns import FIRE, turn
from worlds import ADA, BODY, CHECKOUT

PAGE = (CHECKOUT / "docs/guides/engine.md").read_text(encoding="utf-8")
PLAY = f"play('{ADA}', 'The barn burns. The stranger runs for water.')"
PROGRAMS = {
    "engine.py": (sys.executable, "-c", f"import engine; print(engine.{PLAY}[0])"),
    "engine.mjs": ("node", "-e", f"import('./engine.mjs').then(async e => console.log((await e.{PLAY})[0]))"),
}


@pytest.fixture
def model():
    replies, requests = [turn(witnesses=["nobody"]), turn()], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": {"content": json.dumps(replies.pop(0))}}]}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_loop_gives_the_errors_back_and_saves_the_second_reply(world, model, name):
    if not shutil.which(PROGRAMS[name][0]):
        pytest.skip("Node is not installed")
    world.write(name, re.search(rf'title="{name}"\n(.*?)^```$', PAGE, re.MULTILINE | re.DOTALL)[1])
    url, requests = model
    done = world.execute(*PROGRAMS[name], env={"MODEL_URL": url, "no_proxy": "127.0.0.1"})
    assert FIRE in world.read(done.stdout.strip())
    first, second = requests
    assert first["response_format"]["json_schema"]["schema"] == lorelint.turn_schema(
        world.root, ADA, bounded=True
    )
    assert "The barn burns." in first["messages"][-1]["content"]
    assert BODY in first["messages"][-1]["content"].partition("## Your Memories")[2]
    assert "memories[0].witnesses[0]" in second["messages"][-1]["content"]
