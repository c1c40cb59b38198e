"""Return the slug and the weight of a rumor, from those of the memory that is passed on."""

import re
from decimal import ROUND_HALF_UP, Decimal

_HEARD = r"\A(?:heard-)+"


def rumor_slug(slug: str) -> str:
    """Return the slug of a rumor of the memory with this slug."""
    return "heard-" + re.sub(_HEARD, "", slug)


def rumor_weight(weight: float, factor: float) -> float:
    """Return the weight times the factor, in decimal, rounded half up to two places."""
    exact = Decimal(str(weight)) * Decimal(str(factor))
    return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))
