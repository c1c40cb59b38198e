"""`new memory` and `rumor`."""

import json
from concurrent.futures import ThreadPoolExecutor

import frontmatter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint import describe, memory_from_reply, new_memory, rumor
from lorelint.model import LoreError, Refused
from worlds import ADA, BODY, BRAM, CHECKOUT, CORA, FLOOD, MEMORY, NPCS, Scratch, memory, rules, soul

OTHER = "I mended the roof. It still leaks on my bed."
FADED = {"faded": "true", "fade_date": '"0001-09-01"', "weight": "0.2"}


def loaded(world, path):
    return frontmatter.load(str(world.root / path))


def kill(world, npc, **fields):
    world.write(f"{NPCS}/{npc}/soul.md", soul(npc, alive="false", **fields))


@pytest.mark.parametrize(
    ("kind", "weight", "source"),
    [
        ("interaction", "0.7", "direct"),
        ("observation", "0.45", "direct"),
        ("rumor", "0.25", "rumor"),
        ("secondhand", "0.45", "rumor"),
    ],
)
def test_the_type_implies_the_weight_and_the_source(world, kind, weight, source):
    [path] = new_memory(world.root, BRAM, "roof", {"type": kind}, OTHER).paths
    assert path == f"{NPCS}/{BRAM}/memories/0002-05-01_roof.md"
    usual = {"date": '"0002-05-01"', "emotional_valence": "neutral"}
    assert world.read(path) == memory(OTHER, type=kind, weight=weight, source=source, **usual)


def test_witnesses_hear_of_it_and_what_is_echoed_returns(world):
    kill(world, CORA)
    own, theirs = (world.remember(npc, "0001-01-01", "leak", tags="[Roof]", **FADED) for npc in (ADA, BRAM))
    unrelated = world.remember(ADA, "0001-01-02", "quarrel", subject=BRAM, **FADED)
    world.remember(ADA, "0002-01-02", "made-up", subject=BRAM)
    world.commit()
    witnesses = [word for npc in (BRAM, BRAM, CORA, ADA) for word in ("--witness", npc)]
    done = world.run("new", "memory", ADA, "roof", "--tag", "roof", "--body", OTHER, *witnesses)
    path, rumor, *returned = done.stdout.splitlines()
    assert loaded(world, path)["witnesses"] == [BRAM, CORA, ADA]
    assert loaded(world, rumor)["origin"] == f"{ADA}/0002-05-01_roof.md"
    assert returned == [own, theirs]
    assert "Cora Reed is dead" in done.stderr
    assert [finding.path for finding in world.check()] == [unrelated]
    assert not world.staged()


def test_a_draft_is_reported_until_it_is_written(world):
    new_memory(world.root, BRAM, "roof", {})
    assert rules(world.check()) == ["empty-body"]


def test_a_warning_is_given_while_the_memory_can_still_be_changed(world):
    assert "body-length" in describe(new_memory(world.root, BRAM, "roof", {}, "I slept."))[0]


def test_a_town_remembers_on_its_peoples_today(world):
    [path] = new_memory(world.root, "town", "flood", {"subject": "the river"}, OTHER).paths
    assert path == "world/town/environment/memories/0002-05-01_flood.md"
    world.write("world/port/npcs/dov/soul.md", soul("dov", last_simulated='"0001-02-03"'))
    with pytest.raises(LoreError, match="`town:port` or `town:town`"):
        new_memory(world.root, "town", "gale", {}, OTHER)
    [path] = new_memory(world.root, "town:port", "gale", {}, OTHER).paths
    assert path == "world/port/environment/memories/0001-02-03_gale.md"
    assert not world.check()


@pytest.mark.parametrize(
    ("npc", "slug", "options", "body", "code"),
    [
        ("nobody", "roof", {}, OTHER, 2),
        (BRAM, "roof", {"witnesses": ("nobody",)}, OTHER, 2),
        (BRAM, "The Roof", {}, OTHER, 1),
        (BRAM, "a" * 300, {}, OTHER, 1),
        (BRAM, "roof", {"date": "../../x"}, OTHER, 1),
        (BRAM, "roof", {"weight": ".nan"}, OTHER, 1),
        (BRAM, "roof", {"weight": "true"}, OTHER, 1),
        (BRAM, "roof", {"subject": "nobody"}, OTHER, 1),
        (BRAM, "roof", {}, "", 1),
        (BRAM, "roof", {}, "bad \udcff byte", 1),
        (BRAM, "roof", {}, f"{OTHER}\n{memory()}", 1),
        (CORA, "roof", {"date": "0002-02-02"}, OTHER, 1),
        ("town", "roof", {"witnesses": (ADA,)}, OTHER, 1),
        (ADA, FLOOD[11:-3], {"date": FLOOD[:10]}, OTHER, 1),
    ],
)
def test_a_refusal_writes_nothing(world, npc, slug, options, body, code):
    kill(world, CORA, died='"0002-02-01"')
    before = world.files()
    with pytest.raises(LoreError) as refusal:
        new_memory(world.root, npc, slug, options, body)
    assert refusal.value.exit_code == code
    assert world.files() == before


def test_the_dead_may_gain_a_memory_from_their_lifetime(world):
    kill(world, CORA, died='"0002-02-01"')
    world.commit()
    assert new_memory(world.root, CORA, "roof", {}, OTHER).paths[0].endswith("/0002-02-01_roof.md")
    assert not world.staged()


def test_a_file_that_git_ignores_is_not_overwritten(world):
    path = world.remember(BRAM, "0002-05-01", "roof")
    world.write(".gitignore", "*roof*\n")
    world.commit()
    with pytest.raises(Refused, match=path):
        new_memory(world.root, BRAM, "roof", {}, OTHER)


def test_a_projects_own_schema_decides_the_fields(world):
    schema = json.loads((CHECKOUT / "schemas/memory.schema.json").read_text(encoding="utf-8"))
    schema["properties"] |= {"place": {"type": "string"}, "type": {"enum": ["dream", "deed"]}}
    del schema["properties"]["emotional_valence"]
    schema["required"] = [*(name for name in schema["required"] if name != "emotional_valence"), "place"]
    world.write("own.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nmemory = "own.json"\n')
    with pytest.raises(Refused, match="requires `place`"):
        new_memory(world.root, BRAM, "roof", {}, OTHER)
    fields = loaded(world, new_memory(world.root, BRAM, "roof", {}).paths[0]).metadata
    assert (fields["type"], fields["place"], "emotional_valence" in fields) == ("dream", "", False)
    assert "# place - " in world.run("template", "memory").stdout


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.text(min_size=1).filter(str.strip), st.sampled_from(["no", "1e3", "null", "0003-04-12", "a: b", "é"])
)
def test_any_text_reads_back_in_another_parser(tmp_path_factory, subject, tag):
    world = Scratch(tmp_path_factory.mktemp("text")).populate()
    [path] = new_memory(world.root, "town", "x", {"subject": subject, "tags": (tag,)}, OTHER).paths
    post = loaded(world, path)
    assert (post["subject"], post["tags"], post["date"], post.content) == (
        subject,
        [tag],
        "0002-05-01",
        OTHER,
    )
    assert world.read(path).count("\n") == 13


@pytest.mark.slow
def test_commands_at_once_lose_nothing(world):
    def remember(day):
        options = ("--date", "0002-04-01", "--witness", CORA, "--body", f"I saw it {day} times. I did.")
        world.run("new", "memory", (ADA, BRAM)[day % 2], f"roof-{day // 2}", *options)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(remember, range(4)))
    assert len(list((world.root / NPCS / CORA / "memories").iterdir())) == 4
    assert not world.check()


@pytest.mark.parametrize(
    "raw",
    [
        memory(),
        "\ufeff" + memory().replace("\n", "\r\n"),
        memory().replace("\n", ""),
        f"```markdown\n{memory()}```",
        f"Here it is:\n\n```markdown\n{memory()}```\n\nPoor woman!\n\n---\n\nMore?",
        f"```markdown\n{memory()}```\nTo read it:\n```python\nload()\n```",
        f"```yaml\n{memory('```')}\n{BODY}".replace("\n\n```", "\n```"),
        f"<think>\nA draft:\n{memory(OTHER)}</think>\n\n{memory()}",
        f"A flood, then.\n</think>\n\n```\n{memory()}```",
        f"<answer>\n{memory()}</answer>",
        memory(f"{BODY}</content>\n</invoke>"),
        memory(date="0002/03/10", subject="Player", weight="'0.6'", faded=None, fade_date=None),
        memory(type=None).replace("null\n", "null\ntype: 'interaction'\n"),
    ],
)
def test_a_models_output_gets_the_one_layout(world, raw):
    [path] = memory_from_reply(world.root, BRAM, "flood", raw.encode()).paths
    assert path.endswith("/0002-03-10_flood.md")
    assert world.read(path) == memory()


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_the_words_left_out_of_a_reply_are_told(world, fence):
    raw = memory(gist='"the cellar flooded</think>"')
    outcome = memory_from_reply(world.root, BRAM, "flood", f"Sure!\n{fence}md\n{raw}{fence}\nPoor Bram!")
    saved = loaded(world, outcome.paths[0])
    assert (saved.content, saved["gist"]) == (BODY, "the cellar flooded")
    assert describe(outcome)[:2] == tuple(
        f"Left out as the model's own: `{words}`" for words in ("Sure!", "Poor Bram!")
    )


@pytest.mark.parametrize(
    ("body", "chatter"),
    [
        (f"I read her note.\n\n```\nLet me know if you want more.\n```\n\n{OTHER}", ""),
        (f"{OTHER} I said wait---", "\nPoor Bram!"),
        (f"{OTHER}\n\n---", "\nPoor Bram!"),
    ],
)
def test_a_fenced_reply_ends_at_its_own_fence(world, body, chatter):
    [path] = memory_from_reply(world.root, BRAM, "note", f"```md\n{memory(body)}```{chatter}").paths
    assert loaded(world, path).content == body


def test_output_without_a_date_is_of_today_and_keeps_its_comments(world):
    raw = memory(date=None, weight="0.6 # a guess", tags='["a # b"]', **{"x-model": "\n  heat: 0.9"})
    [path] = memory_from_reply(world.root, BRAM, "flood", raw.encode()).paths
    assert path.endswith("/0002-05-01_flood.md")
    assert 'tags: ["a # b"]\nx-model: {heat: 0.9}\n# a guess\n---\n' in world.read(path)


def test_each_memory_in_the_output_gets_its_file_and_its_rumors(world):
    world.write("lorelint.toml", '[aliases]\ntype = { musing = "observation" }\n')
    broken = world.remember(BRAM, "0002-01-01", "old", type="Interaction")
    world.commit()
    raw = memory() + memory(OTHER, date='"0002-04-01"', type="musing", witnesses=f"[{CORA}]")
    paths = memory_from_reply(world.root, BRAM, "spring", raw.replace("\n", "").encode()).paths
    names = ["0002-03-10_spring.md", "0002-04-01_spring-2.md", "0002-04-01_heard-spring-2.md"]
    assert [path.rpartition("/")[2] for path in paths] == names
    assert [loaded(world, path).content for path in paths[:2]] == [BODY, OTHER]
    assert [finding.path for finding in world.check()] == [broken]
    assert not world.staged()


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"\xff\xfe",
        b"a" * (1024 * 1024 + 1),
        BODY.encode(),
        f"Here it is:\n{memory()}".encode(),
        f"```markdown\n{memory()}".encode(),
        f'{memory()}\n---\ndate: "0002-0'.encode(),
        f"{memory()}\n```markdown\n{memory(OTHER)}".encode(),
        f"<think>\n{memory()}".encode(),
        memory()[:-8].encode(),
        memory(f"{OTHER}\n</think>\n{BODY}").encode(),
        memory(BODY + "\\n" + memory(OTHER).replace("\n", "\\n")).encode(),
        memory("").encode(),
        memory(date='"0002-03-31"').encode(),
        memory(witnesses=f"[{CORA}, 7]").encode(),
        (memory() + memory(OTHER, weight="heavy")).encode(),
    ],
    ids=lambda raw: str(len(raw)),
)
def test_output_with_an_error_left_is_refused_whole(world, raw):
    before = world.files()
    with pytest.raises(Refused):
        memory_from_reply(world.root, BRAM, "flood", raw)
    assert world.files() == before


def test_a_rumor_is_told_once_and_can_be_passed_on(world):
    world.commit()
    [first] = rumor(world.root, MEMORY, [BRAM, BRAM]).paths
    [second] = rumor(world.root, first, [CORA], date="0002-04-02").paths
    assert second.endswith("/0002-04-02_heard-player-fought-the-flood.md")
    assert [loaded(world, path)["weight"] for path in (first, second)] == [0.24, 0.1]
    assert "Bram Tull" in loaded(world, second).content
    again = rumor(world.root, first, [CORA])
    assert (again.paths, describe(again)) == ((), ("Cora Reed has heard it already.",))
    assert not world.staged()


def test_a_rumor_in_the_writers_words_is_not_marked_generated(world):
    taken = world.remember(BRAM, FLOOD[:10], f"heard-{FLOOD[11:-3]}")
    [path] = rumor(world.root, MEMORY, [BRAM], body="Ada says so.\r\nMaybe.").paths
    assert path == taken.replace(".md", "-2.md")
    assert world.read(path).endswith(f'origin: "{ADA}/{FLOOD}"\n---\n\nAda says so.\nMaybe.\n')


@pytest.mark.parametrize(
    ("hearer", "options", "reason"),
    [
        (ADA, {}, "Ada Reed's own"),
        (CORA, {}, "is dead"),
        ("nobody", {}, "no NPC"),
        (BRAM, {"date": "0002-03-09"}, "later `date`"),
        (BRAM, {"body": ""}, "Nothing was written"),
    ],
)
def test_a_refused_rumor_reaches_nobody(world, hearer, options, reason):
    kill(world, CORA)
    before = world.files()
    with pytest.raises(LoreError, match=reason):
        rumor(world.root, MEMORY, [BRAM, hearer], **options)
    assert world.files() == before


def test_a_faulty_memory_or_a_towns_is_not_passed_on(world):
    towns = world.write(f"world/town/environment/memories/{FLOOD}", memory())
    world.write(MEMORY, memory(weight="heavy"))
    for path, reason in ((towns, "no teller"), (MEMORY, "errors to mend")):
        with pytest.raises(Refused, match=reason):
            rumor(world.root, path, [BRAM])


@pytest.mark.parametrize("is_known", [True, False])
def test_a_rumor_carries_its_origins_gist_if_the_schema_has_that_field(world, is_known):
    schema = json.loads((CHECKOUT / "schemas/memory.schema.json").read_text(encoding="utf-8"))
    if not is_known:
        del schema["properties"]["gist"]
    world.write("own.json", json.dumps(schema))
    world.write("lorelint.toml", '[schemas]\nmemory = "own.json"\n')
    options = ("--gist", "the roof fell in", "--witness", CORA, "--body", OTHER)
    own, heard = world.run("new", "memory", BRAM, "roof", *options).stdout.split()
    assert 'gist: "the roof fell in"\n' in world.read(own)
    assert ("the roof fell in" in world.read(heard)) is is_known
    assert rules(world.check()) == ([] if is_known else ["unknown-field"])


def test_a_models_text_keeps_the_end_that_yaml_would_drop(world):
    [path] = memory_from_reply(world.root, BRAM, "gate", memory(gist="gate #3 fell")).paths
    assert loaded(world, path)["gist"] == "gate #3 fell"


def test_a_rumor_does_not_know_how_the_teller_felt(world):
    bodies = set()
    for day, valence in enumerate(("positive", "neutral", "negative"), 1):
        path = world.remember(ADA, f"0002-01-0{day}", "cora-won", emotional_valence=valence)
        bodies.add(loaded(world, rumor(world.root, path, [BRAM]).paths[0]).content)
    [body] = bodies
    assert "Cora won" in body


def test_a_project_words_its_own_rumors(world):
    world.write("lorelint.toml", '\n[rumor]\nwordings = "words.toml"\n')
    assert "lorelint.toml:3: `rumor.wordings` is `words.toml`" in world.run("check", code=2).stderr
    world.write("words.toml", world.run("template", "rumors").stdout.replace("the stranger", "the pilgrim"))
    assert "the pilgrim fought the flood" in world.read(rumor(world.root, MEMORY, [BRAM]).paths[0])
