"""Whatever is played, each step is refused whole, or leaves a world that `check` and the gate pass."""

import os
import random

import pytest

import lorelint
from worlds import TRAITS, soul

STEPS = 16
SEEDS = int(os.environ.get("LORELINT_SEEDS", "2"))


class Game:
    """Plays random steps in a world. Each method is one sort of step."""

    def __init__(self, world, seed):
        self.world = world
        self.root = world.root
        self.dice = random.Random(seed)
        self.number = 0

    def _paths(self, pattern):
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob(pattern))

    def _folders(self):
        return [path.removesuffix("/soul.md") for path in self._paths("world/*/npcs/*/soul.md")]

    def _npcs(self):
        return [folder.rpartition("/")[2] for folder in self._folders()]

    def _memory(self):
        return self.dice.choice(self._paths("world/*/npcs/*/memories/*.md") or ["nothing.md"])

    def turn(self):
        dice = self.dice
        npc = dice.choice(self._npcs())
        others = [other for other in self._npcs() if other != npc]
        traits = dice.sample(TRAITS.split()[:3], 2)
        drifts = [{"trait": trait, "drift": dice.choice((-0.1, 0.05))} for trait in traits]
        memory = {
            "body": f"I will not forget day {self.number}. Maybe it mattered.",
            "gist": dice.choice(("the barn burned", "the mill flooded", None)),
            "subject": dice.choice((*others, "player")),
            "weight": dice.choice((0.2, 0.8)),
            "tags": dice.sample(("barn", "mill"), dice.randint(0, 1)),
            "witnesses": dice.sample(others, dice.randint(0, 2)),
            "onlookers": dice.sample(others, dice.randint(0, 2)),
            "wounds": drifts[: dice.randint(0, 1)],
            "growth": drifts[1 : dice.randint(1, 2)],
        }
        lorelint.apply(self.root, npc, {"memories": [memory]})

    def gossip(self):
        lorelint.rumor(self.root, self._memory(), [self.dice.choice(self._npcs())])

    def time(self):
        lorelint.advance(self.root, steps=self.dice.randint(1, 8))

    def death(self):
        """No command kills, so this is a writer's edit: the NPC dies on their own today."""
        path = f"{self.dice.choice(self._folders())}/soul.md"
        text = self.world.read(path)
        today = text.partition("last_simulated: ")[2].partition("\n")[0]
        self.world.write(path, text.replace("alive: true", f"alive: false\ndied: {today}"))

    def move(self):
        folder = self.dice.choice(self._folders())
        town = self.dice.choice(("town", "port", "ford"))
        lorelint.rename(self.root, folder, f"world/{town}/npcs/{folder.rpartition('/')[2]}")

    def new_id(self):
        lorelint.rename(self.root, self.dice.choice(self._npcs()), f"someone-{self.number}")

    def new_slug(self):
        lorelint.rename(self.root, self._memory(), f"event-{self.number}")

    def retraction(self):
        lorelint.retract(self.root, self._memory(), "Cut")


def errors(findings):
    return [finding for finding in findings if finding.severity is lorelint.Severity.ERROR]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_step_is_refused_whole_or_passes(world, seed):
    world.write("world/port/npcs/dell/soul.md", soul("dell"))
    world.commit()
    is_on_branch = seed % 2 == 1
    if is_on_branch:
        # The gate then judges all the steps together.
        world.git("switch", "-c", "play")
    game = Game(world, seed)
    steps = [game.turn, game.retraction] * 3
    steps += [game.gossip, game.time, game.death, game.move, game.new_id, game.new_slug]
    played = []
    for game.number in range(STEPS):
        step = game.dice.choice(steps)
        before = world.files()
        try:
            step()
        except lorelint.LoreError:
            assert world.files() == before, (played, step.__name__)
            continue
        played.append(step.__name__)
        assert not errors(world.check()), played
        assert not errors(world.staged()), played
        if game.dice.random() < 0.7:
            world.commit()
            played.append("commit")
    assert "turn" in played
    if not is_on_branch:
        # A draft is renamed without a record, which `audit` takes for a loss.
        world.commit()
        assert lorelint.audit(world.root).passed(), played
