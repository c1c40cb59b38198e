from typing import NamedTuple

KINDS = ["quickfix"]


class Abilities(NamedTuple):
    a: bool
    b: tuple


def code_actions(*a):
    return []
