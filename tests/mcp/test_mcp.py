"""`lorelint mcp`, through the SDK's client. The tests share two servers, and each gets a new world."""

import json
import shutil
import subprocess
import sys

import jsonschema
import pytest

import lorelint
from lorelint.mcp.answers import LARGEST_ANSWER
from lorelint.sources import installation
from mcp_client import connect
from systems import symlink
from worlds import ADA, BODY, BRAM, CHECKOUT, CORA, MEMORY, NPCS, SOUL, Scratch, environment, memory, soul

pytestmark = pytest.mark.slow

ROOF = "I mended the roof. It still leaks on my bed."
TURN = {"memories": [{"body": ROOF, "witnesses": [CORA]}], "current_state": "Damp."}
LESSON = {
    "outcome": {"result": "failure", "confidence": 0.9},
    "learnings": {"MUST_NOT_DO": ["Rewrite a memory"], "triggers": {"Rewrite a memory": ["retcon"]}},
}
COOK = {"type": "role", "subject": "Bo", "summary": "Bo cooks.", "text": "α cook", "date": "0002-01-01"}
WRITERS = {"apply", "ledger_save", "anchor_ingest", "anchor_update", "anchor_expire"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """It lies in another project, which no tool may reach."""
    outer = Scratch(tmp_path_factory.mktemp("outer"))
    outer.write("lorelint.toml", "")
    outer.write(f"{NPCS}/outsider/soul.md", soul("outsider"))
    outer.remember("outsider", "0001-01-01", "secret", "I hid the silver. Nobody knows.")
    outer.write("project/lorelint.toml", "")
    return Scratch(outer.root / "project")


@pytest.fixture(autouse=True)
def world(served):
    for item in served.root.iterdir():
        shutil.rmtree(item) if item.is_dir() and not item.is_symlink() else item.unlink()
    served.write("lorelint.toml", "")
    return served.populate()


@pytest.fixture(scope="module")
def agent(served):
    with connect(served) as connected:
        yield connected


@pytest.fixture(scope="module")
def reader(served):
    with connect(served, "--read-only") as connected:
        yield connected


def test_the_tools_are_named_as_in_python_and_explain_themselves(agent, reader, world):
    lorelint.anchor_ingest(world.root, "cook", **COOK)
    tools = agent.tools()
    kept = {name for name in lorelint.__all__ if name.startswith(("ledger_", "anchor_"))}
    assert set(tools) == {"recall", "prompt", "show", "check", "query", "apply", *kept}
    assert set(tools) - set(reader.tools()) == WRITERS
    assert all(tool.annotations.read_only_hint for tool in reader.tools().values())
    assert not any(tools[name].annotations.read_only_hint for name in WRITERS)
    guide = (CHECKOUT / "docs/guides/mcp.md").read_text(encoding="utf-8")
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and f"`{tool.name}`" in guide
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())
    assert list(tools["apply"].input_schema["properties"]) == ["npc", "turn"]


def test_only_the_tools_that_a_project_has_a_use_for_are_offered(agent, world):
    always = {"check", "query", "ledger_load", "ledger_checklist", "ledger_verify", "ledger_save"}
    assert set(agent.tools()) == always | {"recall", "prompt", "show", "apply"}
    shutil.rmtree(world.root / "world")
    assert set(agent.tools()) == always


def test_a_turn_is_refused_mended_written_and_recalled(agent, world):
    world.commit()
    before = world.files()
    told = agent.refusal("apply", npc=BRAM, turn={"memories": [{"body": ROOF, "witnesses": ["cora-red"]}]})
    assert "memories[0].witnesses[0]" in told and CORA in told
    assert world.files() == before
    assert len(agent.ask("apply", npc=BRAM, turn=TURN)["written"]) == 3
    assert agent.ask("apply", npc=BRAM, turn=json.dumps(TURN))["written"] == []
    assert agent.ask("recall", npc=BRAM, query="leaking roofs", tags=None)["memories"][0]["text"] == ROOF
    assert all(part in agent.ask("prompt", npc=BRAM, query="roof") for part in ("Damp.", ROOF))
    assert agent.ask("prompt", npc=BRAM, query="roof", format="json")["memories"][0]["text"] == ROOF
    assert agent.ask("check", base="HEAD")["passed"]
    assert "Name a branch" in agent.refusal("check", base="a\0b")


def test_check_judges_the_world_a_change_and_a_text(agent, world):
    def rules(**arguments):
        return [finding["rule"] for finding in agent.ask("check", **arguments)["findings"]]

    world.commit()
    assert rules(paths=[MEMORY], text=memory(subject="ghost")) == ["unknown-npc"]
    assert rules(paths=[MEMORY], text=memory(ROOF), base="HEAD") == ["memory-rewritten"]
    world.edit(SOUL, "warm", "fiery")
    assert (rules(), rules(base="HEAD")) == ([], ["core-changed"])


def test_the_ledgers_loop(agent):
    assert agent.ask("ledger_save", agent="scribe", payload=LESSON)["status"] == "saved"
    assert "Rewrite a memory" in json.dumps(agent.ask("ledger_load"))
    answers = [item | {"compliant": True} for item in agent.ask("ledger_checklist")["items"]]
    assert agent.ask("ledger_verify", action="Add a memory", answers=answers)["decision"] == "proceed"
    assert agent.ask("ledger_verify", action="Retcon the flood")["decision"] == "revise"


def test_an_anchors_life(agent, world):
    path = agent.ask("anchor_ingest", key="cook", **COOK)["path"]
    assert "`anchor_update`" in agent.refusal("anchor_ingest", key="cook", **COOK)
    agent.ask("anchor_update", key="cook", date="0002-02-01", text="α cook ∇ sailor")
    [found] = agent.ask("anchor_recall", text="Where is Bo?", conversation="quay")["anchors"]
    assert found["decoded"] == agent.ask("anchor_decode", dense="α cook ∇ sailor")
    assert agent.ask("anchor_recent", conversation="quay") == {"keys": ["cook"]}
    assert agent.ask("anchor_expire", date="0009-01-01", older_than=1) == {"archived": ["cook"]}
    assert "archived: true" in world.read(path)


def test_read_only_writes_nothing_at_all(reader, world):
    lorelint.ledger_save(world.root, "scribe", LESSON)
    lorelint.anchor_ingest(world.root, "cook", **COOK)
    shutil.rmtree(world.root / ".lorelint")
    before = world.files()
    assert "read-only" in reader.refusal("apply", npc=BRAM, turn=TURN)
    assert "read-only" in reader.refusal("anchor_recall", text="Bo", date="0003-01-01")
    assert reader.ask("anchor_recall", text="Bo")["anchors"]
    assert reader.ask("ledger_verify", action="retcon")["decision"] == "revise"
    assert reader.ask("check")["passed"]
    assert "memories" in [table["name"] for table in reader.ask("query")["tables"]]
    assert reader.ask("query", sql="select count(*) as n from npcs")["rows"] == [{"n": 3}]
    assert "only read" in reader.refusal("query", sql="delete from npcs")
    assert world.files() == before and not (world.root / ".lorelint").exists()


def test_edits_on_disk_are_seen_and_settings_too(agent, world):
    def choices():
        return json.dumps(agent.tools()["apply"].input_schema)

    assert agent.ask("recall", npc=ADA, query="sandbag")["memories"][0]["text"] == BODY
    world.edit(MEMORY, "sandbags", "barrels")
    assert agent.ask("recall", npc=ADA, query="sandbag")["memories"] == []
    turn = {"memories": [{"body": ROOF, "subject": "weather"}]}
    assert "weather" in agent.refusal("apply", npc=BRAM, turn=turn) and "weather" not in choices()
    world.write("lorelint.toml", "subjects = [")
    assert "lorelint.toml" in agent.refusal("show", npc=BRAM) and CORA not in choices()
    world.write("lorelint.toml", 'subjects = ["player", "town", "weather"]')
    assert agent.ask("apply", npc=BRAM, turn=turn)["written"] and "weather" in choices()


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("recall", {"npc": "ada-red"}, ADA),
        ("recall", {}, "`npc`"),
        ("recall", {"npc": ADA, "words": "flood"}, "`query`"),
        ("recall", {"npc": ADA, "limit": 9999}, "`limit`"),
        ("apply", {"npc": ADA, "turn": TURN, "date": "0009-01-01"}, "`date`"),
        ("apply", {"npc": ADA, "turn": 7}, "JSON object"),
        ("apply", {"npc": ADA, "turn": {"memories": [{"body": "I ran. " * 20_000}]}}, "limit"),
        ("check", {"text": "I ran."}, "exactly one path"),
        ("ledger_save", {"agent": "scribe", "payload": {"outcome": {}}}, "`learnings`"),
        ("ledger_save", {"agent": "scribe", "payload": LESSON, "at": "9000-01-01T00:00:00Z"}, "`at`"),
        ("ledger_verify", {"action": "Rest"}, "`ledger_save`"),
        ("anchor_ingest", {"key": "cook", **COOK, "type": "poem"}, "`identity`"),
        ("amend", {"paths": [MEMORY]}, "no tool `amend`"),
    ],
)
def test_a_refusal_says_what_to_do(agent, world, tool, arguments, said):
    before = world.files()
    assert said in agent.refusal(tool, **arguments)
    assert world.files() == before


def test_no_tool_reaches_outside_the_root(agent, world):
    outer = Scratch(world.root.parent)
    theirs = outer.root / NPCS / "outsider"
    symlink(world.root / NPCS / "outsider", theirs)
    symlink(world.root / NPCS / BRAM / "memories", theirs / "memories")
    for name in ("anchors", "memory"):
        symlink(world.root / "world" / name, theirs)
    before = outer.files()
    assert "symbolic link" in agent.call("prompt", npc="outsider").content[1].text
    assert agent.ask("recall", npc="outsider", query="silver")["memories"] == []
    assert "silver" not in agent.call("show", npc="outsider").model_dump_json()
    agent.refusal("apply", npc="outsider", turn=TURN)
    for npc in (f"../../../../{NPCS}/outsider", str(theirs), "town:../../../world/town", "a\0"):
        for tool in ("recall", "prompt", "show"):
            agent.refusal(tool, npc=npc)
        agent.refusal("apply", npc=npc, turn=TURN)
    for path in ("..", str(theirs), f"{NPCS}/outsider/soul.md", f"{NPCS}/outsider/absent.md", "a\0"):
        assert "outside" in agent.refusal("check", paths=[path])
        assert "outside" in agent.refusal("check", paths=[path], text=memory())
    for name in ("scribe", "../../../../scribe", str(outer.root / "scribe")):
        agent.refusal("ledger_save", agent=name, payload=LESSON)
        agent.refusal("anchor_ingest", key=name, **COOK)
    agent.refusal("apply", npc=BRAM, turn=TURN)
    for tool, arguments in (
        ("recall", {"npc": BRAM, "query": "silver"}),
        ("show", {"npc": BRAM}),
        ("check", {}),
    ):
        assert "silver" not in agent.call(tool, **arguments).model_dump_json()
    assert {path: raw for path, raw in outer.files().items() if "/.lorelint/" not in path} == before
    (world.root / "lorelint.toml").unlink()
    assert "root" in agent.refusal("show", npc="outsider")


def test_answers_are_bounded_and_say_so(agent, world):
    for number in range(60):
        world.remember(BRAM, "0001-01-01", f"note-{number:02}", type="daydream")
    world.remember(CORA, "0001-01-01", "saga", "I rowed on. " * 20_000)
    report, page = agent.ask("check"), agent.ask("show", npc=BRAM, offset=20)
    assert (report["passed"], len(report["findings"])) == (False, 50) and report["total"] > 60
    assert (page["total"], len(page["memories"])) == (60, 20)
    assert page["memories"][0]["id"] == "0001-01-01_note-39.md"
    saga = agent.ask("recall", npc=CORA, query="rowing")
    assert "truncated" in saga and len(json.dumps(saga)) < LARGEST_ANSWER
    world.edit(SOUL, "Born on a barge", "Born on a barge " * 5_000)
    assert agent.ask("prompt", npc=ADA).endswith("the middle is left out.)")
    warnings = agent.call("recall", npc=BRAM, query="note").structured_content["warnings"]
    assert "note-00" in warnings[0] and warnings[10:] == ["And 50 more."]
    prompt = agent.call("prompt", npc=BRAM)
    assert prompt.structured_content is None and "note-00" in prompt.content[1].text


def test_standard_output_holds_only_the_protocol(world):
    world.remember(ADA, "0001-01-01", "broken", type="daydream")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        [sys.executable, "-m", "lorelint", "mcp", "-C", world.root], env=environment(), **pipes
    ) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        assert send(id=1, method="initialize", params=hello)["serverInfo"]["name"] == "lorelint"
        send(method="notifications/initialized")
        assert "broken" in str(
            send(id=2, method="tools/call", params={"name": "recall", "arguments": {"npc": ADA}})
        )
        assert server.communicate(timeout=60)[0] == "" and server.returncode == 0


def test_without_the_extra_the_command_says_how_to_get_it(monkeypatch):
    from lorelint.cli.servers import mcp

    monkeypatch.setattr(installation.util, "find_spec", lambda _: None)
    with pytest.raises(lorelint.LoreError, match=r"needs the `mcp` extra.*pip install.*\[mcp\]"):
        mcp.main([], standalone_mode=False)
