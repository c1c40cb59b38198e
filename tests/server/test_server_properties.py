"""The server's shortcuts, held equal to the long way round."""

import io
import json
import tempfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from lorelint.documents import formats
from lorelint.documents.fields import field_nodes
from lorelint.documents.text import normalized
from lorelint.documents.values import value_at
from lorelint.packs.world.souls.blocks import BLOCKS_UNDER_FIELDS
from lorelint.server.editor_text import EditorText
from lorelint.server.live import LiveProject
from lorelint.server.words import being_typed, words
from worlds import ADA, BRAM, FLOOD, MEMORY, NPCS, SOUL, Scratch, memory, soul

VERSIONS = {
    MEMORY: [memory(), memory(witnesses=f"[{BRAM}]"), memory(subject="Old Tom"), memory(subject="dan"), "x"],
    SOUL: [soul(ADA, growth=FLOOD), soul(ADA, growth="0002-03-10_heard.md")],
    f"{NPCS}/{BRAM}/soul.md": [soul(BRAM), soul(BRAM, alive="false"), soul(BRAM, name="Old Tom")],
    f"{NPCS}/{BRAM}/memories/0002-03-10_heard.md": [memory(), memory(origin=f"{ADA}/{FLOOD}")],
    f"{NPCS}/dan/soul.md": [soul("dan")],
    "quests/a.yaml": ["giver: dan\n", "about: 0002-03-10_heard\n"],
    "g/memory/ledger/a_memory.jsonl": ["oops\n"],
    "agents/a/PERSONA_PROMPT.md": ["Hello.\n"],
}
SETTINGS = f"""[[collections]]
files = "quests/*.yaml"
references = {{ giver = "npc", about = "{NPCS}/{BRAM}/memories/{{}}.md" }}
"""
MOVES = st.sampled_from(
    [(verb, path, text) for path, texts in VERSIONS.items() for text in texts for verb in ("type", "write")]
    + [(verb, path, None) for path in VERSIONS for verb in ("type", "write")]
)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(st.tuples(MOVES, st.sampled_from([0, 1, 99, 99])), min_size=5, max_size=14))
def test_live_findings_are_those_of_checking_everything(moves):
    with tempfile.TemporaryDirectory() as folder:
        world, unsaved, shown = Scratch(folder).populate(), {}, {}
        world.write("lorelint.toml", SETTINGS)
        live = LiveProject(world.root)

        def put(path, text):
            (world.root / path).unlink(missing_ok=True) if text is None else world.write(path, text)

        def work(steps):
            all(live.step() for _ in range(steps))
            shown.update({path: live.findings(path) for path in live.touched})
            live.touched.clear()

        work(99)
        for (verb, path, text), steps in moves:
            if verb == "type":
                unsaved[path] = text
                live.edit(path, text)
            else:
                put(path, text)
                live.changed_on_disk({path})
            work(steps)
        work(99)
        for path, text in unsaved.items():
            if text is not None:
                put(path, text)
        assert [found for path in sorted(shown) for found in shown[path]] == list(world.check())


# The emitter leaves a leading colon unquoted where no parser can read it back.
NAMES = st.text("abé😀 :#'\",[{-", min_size=1, max_size=5).filter(lambda name: name[0] != ":")
DATA = st.dictionaries(
    NAMES,
    st.recursive(
        NAMES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
        max_leaves=8,
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.slow
@example({"a": [{"b": "c"}, {"d": ["e"]}, "f"]}, True)
@example({"a :-": "b :c"}, False)
@given(DATA, st.sampled_from([True, False, None, "json"]))
def test_words_agree_with_the_parser_on_sound_text(data, style):
    if style == "json":
        text = json.dumps(data, indent=1, ensure_ascii=False)
    else:
        writer, stream = YAML(typ="safe", pure=True), io.StringIO()
        writer.default_flow_style, writer.width = style, 10_000
        writer.dump(data, stream)
        text = stream.getvalue()
    parsed = {
        keys: (node.value, value_at(data, keys))
        for keys, node in field_nodes(text).items()
        if isinstance(value_at(data, keys), str)
    }
    found = words(text, formats.JSON if style == "json" else formats.YAML)
    assert {word.keys: (word.span, word.text) for word in found if word.role != "key"} == parsed


PIECES = st.sampled_from([*"\n\n  :-[]{},\"'#|\\a😀", "---\n", "```lived\n", ": ", "- "])


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(PIECES).map("".join),
    st.lists(PIECES).map("".join),
    st.sampled_from([formats.YAML, formats.JSONL, BLOCKS_UNDER_FIELDS]),
)
def test_the_word_being_typed_is_around_the_cursor_and_on_its_line(before, after, form):
    word, _ = being_typed(before + after, form, len(before))
    assert word is None or (word.span[0] <= len(before) <= word.span[1] and "\n" not in word.typed)


@given(st.text("a\r\n\ufeff😀é\u2028\x0c"), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_positions_lead_back_to_their_offsets(source, encoding):
    sheet = EditorText(source, encoding)
    for offset in range(len(normalized(source)) + 1):
        assert sheet.offset(sheet.position(offset)) == offset
