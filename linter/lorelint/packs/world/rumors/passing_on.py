"""Work out the slug and the weight of what is heard or seen, from those of the original memory."""

import re
from decimal import ROUND_HALF_UP, Decimal

_HEARD = r"\A(?:heard-)+"


def rumor_slug(slug: str) -> str:
    """Return the slug of a rumor of the memory with this slug."""
    return "heard-" + re.sub(_HEARD, "", slug)


def sighting_slug(slug: str) -> str:
    """Return the slug of an onlooker's memory, from that of the memory that lists them."""
    return "saw-" + re.sub(_HEARD, "", slug).removeprefix("saw-")


def rumor_weight(weight: float, factor: float) -> float:
    """Return the weight times the factor, in decimal, rounded half up to two places."""
    exact = Decimal(str(weight)) * Decimal(str(factor))
    return float(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))
