"""Writes a valid world of any size: `python benchmarks/generate.py FOLDER MEMORIES`."""

import random
import sys
from pathlib import Path

from lorelint.documents.layout import Bare, field_line

TRAITS = (
    *("trust", "hope", "bitterness", "ambition", "greed"),
    *("empathy", "courage", "suspicion", "loyalty", "resentment"),
)
THINGS = ("mill", "bridge", "harvest", "market", "well", "chapel", "orchard", "ferry", "forge", "granary")
DEEDS = ("mended", "watched", "argued-at", "sang-at", "guarded", "left", "sold", "flooded")
SENTENCES = (
    "I was at the {thing} before the bell, with the frost still on the rails.",
    "Nobody asked me what I thought of it, and I did not offer.",
    "My hands remembered the work better than my head did.",
    "We stood about for an hour and said less than we meant.",
    "It cost me {number} pennies, and I have counted them more than once.",
    "I keep going back to the way the light fell on the {thing}.",
)
WEIGHTS = {"interaction": (50, 90), "observation": (30, 60), "secondhand": (30, 60)}


def npc_id(number: int) -> str:
    return f"villager-{number:05}"


def _day(dice: random.Random) -> str:
    return f"{dice.randint(1, 9):04}-{dice.randint(1, 12):02}-{dice.randint(1, 30):02}"


def text_of(fields: dict[str, object], body: str) -> str:
    return "---\n" + "".join(f"{field_line(*pair)}\n" for pair in fields.items()) + f"---\n\n{body}\n"


def memory(dice: random.Random, number: int, npcs: int) -> tuple[str, dict[str, object], str]:
    """A memory's file name, fields and body."""
    date, thing, kind = _day(dice), dice.choice(THINGS), dice.choice(list(WEIGHTS))
    fields: dict[str, object] = {
        "date": date,
        "type": Bare(kind),
        "subject": dice.choice(("player", "player", "town", npc_id(dice.randrange(npcs)))),
        "emotional_valence": Bare(dice.choice(("positive", "neutral", "negative"))),
        "weight": dice.randint(*WEIGHTS[kind]) / 100,
        "source": Bare("rumor" if kind == "secondhand" else "direct"),
        "faded": False,
        "fade_date": None,
    }
    if dice.random() < 0.5:
        fields["tags"] = dice.sample(THINGS, dice.randint(1, 3))
    told = " ".join(dice.sample(SENTENCES, dice.randint(1, 3))).format(thing=thing, number=number + 2)
    body = f"{told} That makes {number + 1} things that I will not forget."
    return f"{date}_{dice.choice(DEEDS)}-the-{thing}-{number}.md", fields, body


def _soul(dice: random.Random, npc: str, cited: str) -> str:
    seeds = {trait: dice.randint(20, 80) / 100 for trait in TRAITS}
    traits = "".join(
        f"  {trait}:\n    seed: {seed}\n    current: {round(seed - 0.05 * (trait == 'trust'), 2)}\n"
        for trait, seed in seeds.items()
    )
    return f"""---
id: "{npc}"
name: "{npc.replace("-", " ").title()}"
age: {dice.randint(16, 80)}
occupation: "Keeper of the {dice.choice(THINGS)}"
home: "Beside the {dice.choice(THINGS)}"
economic_status: modest
relationship_status: "single"
faction: null
alive: true
last_simulated: "0009-12-30"
---

## Core

```core
temperament: "{dice.choice(("warm", "stoic", "anxious", "bold"))}"
values:
  - "honest work"
  - "a quiet street"
moral_grain: pragmatic
quirks:
  - "hums while counting"
backstory: >
  Came over the pass at {dice.randint(5, 15)} with a handcart, and has
  looked after the {dice.choice(THINGS)} ever since.
```

## Lived

```lived
traits:
{traits}tendencies:
  - "checks the locks twice"
wounds:
  - event_ref: "{cited}"
    trait_affected: trust
    drift_amount: -0.05
    since_date: "{cited[:10]}"
growth: []
current_state: "Tired, and waiting for the thaw."
```
"""


def make_world(root: Path, memories: int, per_npc: int = 50) -> None:
    """One memory in 25 has a witness, who has the rumor of it. Rumors count among the `memories`."""
    dice, npcs = random.Random(1), max(memories // per_npc, 1)
    owed: list[tuple[str, dict[str, object], str]] = []
    for index in range(npcs):
        npc = npc_id(index)
        folder = Path(root, "world/town/npcs", npc, "memories")
        folder.mkdir(parents=True)
        files, owed = owed, []
        for number in range(len(files), per_npc):
            name, fields, body = memory(dice, number, npcs)
            if number % 25 == 24 and index + 1 < npcs:
                heard = {**fields, "type": Bare("rumor"), "source": Bare("rumor"), "weight": 0.2}
                heard |= {"faded": True, "fade_date": "0010-01-01", "origin": f"{npc}/{name}"}
                gossip = f"I heard that {npc} has tale number {number} to tell. Maybe it is true."
                owed.append((name.replace("_", "_heard-"), heard, gossip))
                fields["witnesses"] = [npc_id(index + 1)]
            files.append((name, fields, body))
        for name, fields, body in files:
            (folder / name).write_text(text_of(fields, body), encoding="utf-8")
        (folder.parent / "soul.md").write_text(_soul(dice, npc, files[-1][0]), encoding="utf-8")


if __name__ == "__main__":
    make_world(Path(sys.argv[1]), int(sys.argv[2]))
