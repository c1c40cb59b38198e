"""Whatever is done to a world, `fix` loses no sentence, settles, and writes what the gate accepts."""

import re
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint import describe, fix
from worlds import ADA, BRAM, CORA, NPCS, Scratch, memory

SETTINGS = """
[aliases]
type = { musing = "observation" }
emotional_valence = { "*" = "neutral" }
subject = { "*" = "{self}" }
[defaults]
weight = 0.2
"""
QUESTS = f"""
[[collections]]
files = "quests/*.yaml"
references = {{ about = "{NPCS}/{ADA}/memories/{{}}" }}
"""
VALUES = {
    "date": ['"0002-03-10"', "0002/03/10", '"2-3-10"', '"0002-03-11"', None],
    "type": ["interaction", "Rumor", "musing", "dream", "“observation”"],
    "subject": ['"player"', "Player", '"Bram Tull"', '"the weather"', CORA],
    "emotional_valence": ["positive", '"calm, mostly"', "NEGATIVE", "[a, b]"],
    "weight": ["0.6", '"0.1"', "0,25", "0.9", "7", None],
    "source": ["direct", "Rumor  # so they say"],
    "faded": ["false", "no", "yes", None],
    "fade_date": ["null", '"null"', '"0002/03/10"', None],
    "witnesses": [None, f"[{BRAM}]", '["Cora Reed", nobody]'],
    "tgas": [None, "[flood]"],
}
MANGLINGS = (
    lambda text: text,
    lambda text: text.replace("\n", ""),
    lambda text: text.replace("\n", " "),
    lambda text: text.replace("---\n", "---", 1),
    lambda text: text.replace("---\n\n", "---"),
    lambda text: text.replace("---\n\n", "\n", 1),
    lambda text: text.removeprefix("---\n"),
    lambda text: text + "---\n",
    lambda text: f"```markdown\n{text}```\n",
    lambda text: "\n" + text,
    lambda text: text.replace("\n", "\r\n"),
)
NAMES = ("0002-03-10_day-{}.md", "0002-03-10_Day {}.md", "2-3-10 day {}.md", "day-{}.md")

headers = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in VALUES.items()})
parts = st.lists(st.tuples(headers, st.sampled_from(MANGLINGS)), min_size=1, max_size=3)
files = st.tuples(st.sampled_from((ADA, BRAM)), st.sampled_from(NAMES), parts, st.sampled_from(MANGLINGS))


def sentences(world):
    text = b"".join(world.files().values()).decode()
    return sorted(re.findall(r"I kept tally \d+ of \d+\. It was: mine - all of it\.", text))


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(files, min_size=1, max_size=3), st.booleans(), st.booleans())
def test_fixing_a_mangled_world(written, unsafe, aliased):
    with tempfile.TemporaryDirectory() as folder:
        world = Scratch(folder).populate()
        world.edit(f"{NPCS}/{BRAM}/soul.md", "0002-05-01", "0003-05-01")
        for number, (npc, name, memories, mangle_all) in enumerate(written):
            texts = (
                mangle(memory(f"I kept tally {index} of {number}. It was: mine - all of it.", **fields))
                for index, (fields, mangle) in enumerate(memories)
            )
            world.write(f"{NPCS}/{npc}/memories/{name.format(number)}", mangle_all("".join(texts)))
            # Its name as it is, and the one that `fix` may give it.
            for index, known in enumerate((name, NAMES[0])):
                world.write(f"quests/{number}-{index}.yaml", f'about: "{known.format(number)}"\n')
        world.write("lorelint.toml", QUESTS)
        world.commit()
        world.write("lorelint.toml", SETTINGS * aliased + QUESTS)
        before = sentences(world)

        outcome, report = fix(world.root, unsafe=unsafe)

        assert sentences(world) == before
        assert not [
            note for note in describe(outcome) if "history would refuse" in note or "could not" in note
        ]
        assert report.findings == world.check()
        assert not {found.fix for found in report.findings} & {"safe", unsafe and "unsafe"}
        assert fix(world.root, unsafe=unsafe).outcome.paths == ()
        assert [found for found in world.staged() if found.severity == "error"] == []
