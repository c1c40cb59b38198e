"""`drift-mismatch`."""

import pytest

from lorelint.engine.gating.judging import breaches_in
from lorelint.engine.project import Project
from lorelint.engine.writing.write import ProjectWorkspace
from worlds import ADA, FLOOD, SOUL, rules, soul

OTHER = "0002-03-11_storm.md"


def ada(current, *amounts, seed=0.5, causes=(FLOOD, OTHER)):
    wounds = ", ".join(
        f"{{event_ref: {cause}, trait_affected: hope, drift_amount: {amount}, since_date: 0002-04-01}}"
        for cause, amount in zip(causes, amounts, strict=False)
    )
    text = soul(ADA).replace("hope: {seed: 0.5, current: 0.5}", f"hope: {{seed: {seed}, current: {current}}}")
    return text.replace("wounds: []", f"wounds: [{wounds}]")


MISMATCH = ["drift-mismatch"]
CASES = {
    "a move with its wound": (ada(0.5), ada(0.4, -0.1), []),
    "a wound with no move": (ada(0.5), ada(0.5, -0.1), MISMATCH),
    "two wounds and one move": (ada(0.5), ada(0.4, -0.1, -0.05), MISMATCH),
    "a move with only an old wound": (ada(0.4, -0.1), ada(0.3, -0.1), MISMATCH),
    "a move with no wound at all": (ada(0.5), ada(0.3), ["unexplained-drift"]),
    "an old mismatch": (ada(0.2, -0.1), ada(0.1, -0.1, -0.1), []),
    "a mismatch put right": (ada(0.2, -0.1), ada(0.4, -0.1), []),
    "a wound written down late": (ada(0.4), ada(0.4, -0.1), []),
    "a sum made in binary": (ada(0.2, seed=0.2), ada(0.2 + 0.1, 0.1, seed=0.2), []),
    "a stop at the top": (ada(0.95, seed=0.95), ada(1, 0.1, seed=0.95), []),
    "a stop at the top, and a fall": (ada(0.95, seed=0.95), ada(0.9, 0.1, -0.1, seed=0.95), []),
    "a lost wound": (ada(0.35, -0.1, -0.05), ada(0.35, -0.1), ["soul-rewound"]),
    "an amount that is no number": (ada(0.5), ada(0.3, -0.1, "much"), ["invalid-field"]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_move_is_held_to_its_causes(world, case):
    before, after, expected = CASES[case]
    world.remember(ADA, "0002-03-11", "storm")
    world.write(SOUL, before)
    world.commit()
    world.write(SOUL, after)
    assert rules(world.staged()) == expected


def test_it_holds_up_no_fix(world):
    world.write(SOUL, ada(0.4, -0.1))
    workspace = ProjectWorkspace(Project(world.root))
    workspace.rewrite(SOUL, ada(0.3, -0.1))
    assert not list(breaches_in(workspace))
    workspace.rewrite(SOUL, ada(0.3, -0.1, seed=0.4))
    assert [hit.rule.name for hit in breaches_in(workspace)] == ["core-changed"]


def test_lowering_it_loosens_the_gate(world):
    world.commit()
    world.write("lorelint.toml", '[rules]\ndrift-mismatch = "off"\n')
    assert rules(world.staged()) == ["gate-loosened"]
