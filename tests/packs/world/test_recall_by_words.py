"""Recall by words."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lorelint
from lorelint.packs.world.recall.ranking import Memory
from lorelint.packs.world.recall.search import WordIndex
from worlds import BRAM, Scratch

BODIES = {
    "bridge": "I nearly froze on the bridges that winter. Nobody came, and I won't forget it.",
    "harvest": "We lost the harvest to Mira’s goats. You know what they are like.",
    "cafe": "I met Søren at the cafe\u0301 by the well. His race was won.",
    "plough": "Will broke my plough. 收成很好。",
    "chinese": "我在桥上差点冻死。你没有来。",
    "granary": "我记得粮仓着火了。",
    "japanese": "私の納屋が燃えています。ランタンを貸したのです。",
    "rice": "私はおにぎりを食べました。ねこが見ていた。",
    "korean": "나는 다리에서 기다렸다.",
    "hindi": "मैंने किताब खो दी।",
    "russian": "Ёлка стояла у мельницы.",
    "thai": "ฉันรอที่สะพานทั้งคืน",
}


def slugs(world, query, *tags, **options):
    found = lorelint.recall(world.root, BRAM, tags, query=query, **{"limit": 99} | options)
    return [memory.id[11:-3] for memory in found]


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    world = Scratch(tmp_path_factory.mktemp("told")).populate()
    for slug, body in BODIES.items():
        world.remember(BRAM, "0001-01-01", slug, body)
    return world


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("Do you remember the BRIDGE?", "bridge"),
        ("harvests", "harvest"),
        ("harvesting", "harvest"),
        ("Mira's", "harvest"),
        ("What’s Mira doing?", "harvest"),
        ("CAFÉ", "cafe"),
        ("cafe", "cafe"),
        ("soren", "cafe"),
        ("wells", "cafe"),
        ("The well, I mean.", "cafe"),
        ("won", "cafe"),
        ("ｂｒｉｄｇｅ", "bridge"),
        ("❤️bridge", "bridge"),
        ("你还记得那座桥吗？", "chinese"),
        ("粮仓", "granary"),
        ("你好，粮仓呢？", "granary"),
        ("Do you know Will?", "plough"),
        ("Will you cross the bridge?", "bridge"),
        ("納屋を覚えていますか？", "japanese"),
        ("ﾗﾝﾀﾝ", "japanese"),
        ("おにぎりはどこですか", "rice"),
        ("ねこ", "rice"),
        ("다리를 기억해?", "korean"),
        ("किताब", "hindi"),
        ("елка", "russian"),
        ("สะพาน", "thai"),
        ('bridge" NOT (winter', "bridge"),
        ("-bridge AND ^dragon*", "bridge"),
        ("words:bridge\0\udcff", "bridge"),
    ],
)
def test_words_find_their_memory(told, query, found):
    assert slugs(told, query) == [found]


@pytest.mark.parametrize(
    "query",
    [
        "",
        " ",
        "the you",
        "Won’t you? I know what it's about",
        "hi",
        "Well, how are you? Oh well.",
        "brid*",
        '"',
        "OR",
        "कातिब",
        "你是我的吗",
        "私はあなたです",
        "0001 md",
    ],
)
def test_common_words_and_syntax_find_nothing(told, query):
    assert slugs(told, query) == []


@settings(max_examples=60)
@given(st.text(max_size=30))
def test_no_text_beside_a_word_hides_it(told, text):
    assert "bridge" in slugs(told, f"{text} bridge {text}")


def test_tags_come_first_and_then_rare_words(world):
    world.remember(BRAM, "0001-01-01", "both", "I saw the otter.", tags="[mill]")
    world.remember(BRAM, "0001-05-01", "tag", "I saw nothing.", tags="[mill]", weight="0.9")
    world.remember(BRAM, "0001-01-01", "rare", "I saw the otter.")
    for day in range(1, 4):
        world.remember(BRAM, f"0002-01-0{day}", f"usual-{day}", "I saw the river.")
    world.remember(BRAM, "0002-01-01", "faded", "I saw the otter.", faded="true", fade_date='"0002-02-01"')
    assert slugs(world, "river otters", "mill") == ["both", "tag", "rare", "usual-3", "usual-2", "usual-1"]
    assert slugs(world, "river otters", "mill", limit=1) == ["both"]
    assert slugs(world, "", "mill") == slugs(world, "the", "mill") == ["tag", "both"]


def test_an_edit_on_disk_is_seen_and_a_comment_is_not(world):
    path = world.remember(BRAM, "0001-01-01", "note", "I saw the otter. <!-- heron -->")
    assert (slugs(world, "otter"), slugs(world, "heron")) == (["note"], [])
    world.edit(path, "otter", "stoat")
    assert (slugs(world, "otter"), slugs(world, "stoat")) == ([], ["note"])
    (world.root / path).unlink()
    assert slugs(world, "stoat") == []


def test_a_gist_is_searched(world):
    world.remember(BRAM, "0001-01-01", "note", "I could not move.", gist='"the stranger burned the barn"')
    assert slugs(world, "burning barns") == ["note"]


_TEXTS = st.lists(st.sampled_from(["mill", "weir", "otter", "桥"]), max_size=4).map(" ".join)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(st.dictionaries(st.sampled_from("abc\udcff"), st.tuples(_TEXTS, _TEXTS)), max_size=5))
def test_a_kept_index_scores_as_a_new_one_does(states):
    kept = WordIndex()
    for state in states:
        memories = [Memory(name, {"gist": gist}, body) for name, (body, gist) in state.items()]
        scores = kept.scores(memories, "mill 桥")
        assert scores == WordIndex().scores(memories, "mill 桥")
        assert set(scores) == {name for name in state if {"mill", "桥"} & set(" ".join(state[name]).split())}


def test_any_thread_may_ask(told):
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda word: slugs(told, word), ["bridge", "harvest"] * 4))
            == [["bridge"], ["harvest"]] * 4
        )


def test_a_query_past_the_limit_is_refused(told):
    assert slugs(told, "bridge".ljust(10_000)) == ["bridge"]
    assert "--query is longer than 10,000" in told.run("recall", BRAM, "--query", "a" * 10_001, code=2).stderr


def test_the_commands_keep_to_the_budget(told):
    [found] = json.loads(told.run("recall", BRAM, "--query", "bridge", "--format", "json").stdout)
    assert (found["text"], found["relevance"]) == (BODIES["bridge"], 1)
    assert 0 < len(told.run("recall", BRAM, "--query", "bridge harvest", "--budget", "25").stdout) <= 100
    assert BODIES["bridge"] in told.run("prompt", BRAM, "--query", "bridge").stdout
    assert "Your Memories" not in told.run("prompt", BRAM).stdout


def test_a_perception_without_end_is_refused(told):
    perception = {}
    perception["location"] = perception
    with pytest.raises(lorelint.LoreError, match="nested"):
        lorelint.prompt(told.root, BRAM, perception=perception, query="bridge")


@pytest.mark.parametrize(
    ("conversation", "query", "found"),
    [
        ("Player: The goats?\nBram: Hm.\nPlayer: Really?\n\n\n\n", "", ["harvest"]),
        ("Player: The goats?\nPlayer: The cafe?", "", ["cafe", "harvest"]),
        ("Player: The cafe?\nPlayer: The goats?", "", ["harvest", "cafe"]),
        ("Player: The goats?\n" + "Bram: Hm.\n" * 4, "", []),
        ("Player: The goats?", "cafe", ["cafe"]),
        pytest.param("hm " * 9_000 + "goats", "", ["harvest"], id="longer than a query may be"),
    ],
)
def test_a_prompt_without_a_query_recalls_by_the_last_lines(told, conversation, query, found):
    prompt = lorelint.prompt(told.root, BRAM, conversation=conversation, query=query)
    lines = [line for line in prompt.splitlines() if line.startswith("- (relevance")]
    assert len(lines) == len(found)
    for line, slug in zip(lines, found, strict=True):
        assert BODIES[slug][:12] in line
