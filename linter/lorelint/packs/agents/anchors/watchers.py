"""When an anchor comes to mind: the words that name it, and the circumstances that it watches for."""

from collections.abc import Mapping

from lorelint.documents.phrases import folded, mentions
from lorelint.packs.agents.anchors.grammar import Parsed, decode, parse
from lorelint.packs.agents.anchors.tokens import Lexicon
from lorelint.packs.world.fading.schedule import Fields, tag_key


def is_named(folded_text: str, key: str, fields: Fields) -> bool:
    """Whether a text has the key, subject or role as whole words. A key's words may stand apart."""
    apart = key.replace("-", " ").replace("_", " ")
    names = (key, apart, fields.get("subject", ""), fields.get("role", ""))
    return any(mentions(folded_text, name) for name in names)


def matching_watchers(
    present: Mapping[str, str | None], fields: Fields, dense: Parsed, lexicon: Lexicon
) -> int:
    """How many of the present time, mood and location an anchor watches for, in its fields or its string."""

    def senses(*texts: str) -> set[str]:
        """Each text as it stands and as it reads, so that `🌙` and `night` are one time."""
        readings = (decode(parse(text, lexicon)) for text in texts)
        return {tag_key(folded(text)) for text in (*texts, *readings)} - {""}

    own = fields.get("watchers", {})
    return sum(
        not senses(now).isdisjoint(senses(own.get(kind, ""), *dense.watchers.get(kind, ())))
        for kind, now in present.items()
        if now
    )
