"""The page that tells a person what an agent saved."""

from collections.abc import Iterator, Mapping
from typing import Any

from lorelint.documents.phrases import one_line
from lorelint.regex import regex
from lorelint.wording import spelled

_HEADINGS = {"MUST_DO": "Must do", "MUST_NOT_DO": "Must not do"}
# What has a meaning anywhere in a line, and what has one only at its start.
_MARKUP = regex(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#>=]|(?<=\d)[.)](?=\s|$)")


def _text(value: object) -> str:
    """A value as words that Markdown shows as they are."""
    return _MARKUP.sub(r"\\\g<0>", one_line(spelled(value)))


def _bullets(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            items = item if isinstance(item, list) else [item]
            yield f"- {_text(name)}: {', '.join(map(_text, items))}"
    else:
        yield from (f"- {_text(item)}" for item in (value if isinstance(value, list) else [value]))


def session_report(agent: str, entry: Mapping[str, Any]) -> str:
    """An entry as Markdown. Nothing in it can add a heading, link or tag to the page."""
    learnings = entry["learnings"]
    parts = {"outcome": entry["outcome"]} | (
        learnings if isinstance(learnings, dict) else {"learnings": learnings}
    )
    blocks = [f"# Session {entry['session_id']}", f"Saved by {_text(agent)} at {entry['timestamp']}."]
    for name, value in parts.items():
        if bullets := "\n".join(_bullets(value)):
            heading = _HEADINGS.get(name) or name.replace("_", " ").capitalize()
            blocks += [f"## {_text(heading)}", bullets]
    return "\n\n".join(blocks) + "\n"
