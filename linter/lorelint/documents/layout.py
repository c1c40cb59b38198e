"""The one layout in which lorelint writes YAML values and new documents."""

import io
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lorelint.regex import regex

_WORD = regex(r"[a-z][a-z0-9_-]*")
# Printable ASCII, without `"` and `\`.
_NEEDS_NO_ESCAPE = regex(r"[ !#-\[\]-~]*")
# Other programs may read YAML 1.1, where these words are not text.
_RESERVED = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))


class Bare(str):
    """Text to write without quotes where that is safe: a value of an enum, or a field's name."""


class BlockList(list[object]):
    """A list that YAML gets as a block, unless it replaces one that has a style of its own."""


def _in_quotes(text: str) -> str:
    """Return a text in double quotes on one line. The YAML library is loaded only if it may need escapes."""
    if _NEEDS_NO_ESCAPE.fullmatch(text):
        return f'"{text}"'
    from ruamel.yaml import YAML

    writer = YAML(typ="safe", pure=True)
    writer.default_style = '"'  # type: ignore[assignment]
    writer.width = 1 << 30  # Never wrap.
    stream = io.StringIO()
    writer.dump(str(text), stream)
    return stream.getvalue().rstrip("\n")


def inline(value: object) -> str:
    """Return a value as YAML on one line."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")  # Never with an exponent.
    if isinstance(value, Bare) and _WORD.fullmatch(value) and value not in _RESERVED:
        return value
    if isinstance(value, str):
        return _in_quotes(value)
    if isinstance(value, list | tuple):
        items = [inline(bare_if_text(item)) for item in value]
        return "[" + ", ".join(items) + "]"
    if isinstance(value, Mapping):
        fields = [field_line(key, item) for key, item in value.items()]
        return "{" + ", ".join(fields) + "}"
    return str(value)


def bare_if_text(value: object) -> object:
    """Mark a text to be written without quotes where that is safe. Return any other value as it is."""
    if isinstance(value, str):
        return Bare(value)
    return value


def field_line(key: str, value: object) -> str:
    """Return a field as one line of YAML."""
    return f"{inline(Bare(key))}: {inline(value)}"


def item_lines(value: object) -> list[str]:
    """Return the lines of one item of a block list, with its dash and no indentation."""
    if not isinstance(value, Mapping) or not value:
        return [f"- {inline(value)}"]
    first, *rest = [field_line(key, item) for key, item in value.items()]
    return [f"- {first}"] + [f"  {line}" for line in rest]


def document(fields: Mapping[str, object], body: str) -> str:
    """Return the text of a new Markdown file, with its fields in the order given."""
    import frontmatter
    from frontmatter.default_handlers import YAMLHandler

    class OneLayout(YAMLHandler):
        def export(self, metadata: dict[str, object], **_: Any) -> str:
            return "\n".join(field_line(key, value) for key, value in metadata.items())

    post = frontmatter.Post(body.strip())
    post.metadata.update(fields)
    return frontmatter.dumps(post, handler=OneLayout()) + "\n"
