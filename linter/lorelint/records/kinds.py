"""The kinds of file. A project's collections are declared with the same type as the built-in kinds."""

from dataclasses import dataclass
from typing import Literal

from lorelint.settings import Collection

Form = Literal["front matter", "front matter and blocks", "blocks", "yaml", "json", "lines", "text", "none"]


@dataclass(frozen=True, eq=False)
class Kind:
    """How a kind of file is read. Rules pick kinds by `name`; `schema` is a shipped schema's name."""

    name: str
    form: Form
    schema: str | None = None
    append_only: bool = False
    collection: Collection | None = None
    without: tuple[str, ...] = ()


MEMORY = Kind("memory", "front matter", "memory", append_only=True)
TOWN_MEMORY = Kind("memory", "front matter", "memory", append_only=True, without=("witnesses",))
SOUL = Kind("soul", "front matter and blocks", "soul", append_only=True)
TOWN = Kind("town", "blocks", "town", append_only=True)
LEDGER = Kind("ledger", "lines", "ledger", append_only=True)
AMENDMENTS = Kind("amendment", "lines", "amendment", append_only=True)
ANCHOR = Kind("anchor", "front matter", "anchor")
LEXICON = Kind("lexicon", "yaml", "lexicon")
PERSONA = Kind("persona", "text")
MISPLACED = Kind("misplaced", "none", append_only=True)
ABSENT_SOUL = Kind("absent soul", "none")
BLOCKED = Kind("blocked", "none")
"""A link, submodule or unreadable folder that stands where content might be."""

FORMS: dict[str, Form] = {
    "md": "front matter",
    "markdown": "front matter",
    "mdx": "front matter",
    "yaml": "yaml",
    "yml": "yaml",
    "json": "json",
    "jsonl": "lines",
    "ndjson": "lines",
}


def collection_kinds(collection: Collection) -> dict[str, Kind]:
    """A collection's kind for each file name ending."""
    return {
        end: Kind("record", form, None, collection.append_only, collection) for end, form in FORMS.items()
    }
