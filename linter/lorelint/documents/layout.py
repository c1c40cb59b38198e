"""The one layout in which lorelint writes values and new documents."""

import io
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lorelint.regex import regex

_WORD = regex(r"[a-z][a-z0-9_-]*")
_NEEDS_NO_ESCAPE = regex(r"[ !#-\[\]-~]*")
# Game engines may read YAML 1.1, where these words are not text.
_RESERVED = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))


class Bare(str):
    """Text to write without quotes where that is safe: a value of an enum, or a trait's name."""


def _in_quotes(text: str) -> str:
    if _NEEDS_NO_ESCAPE.fullmatch(text):
        return f'"{text}"'
    from ruamel.yaml import YAML

    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_style, writer.width = '"', 1 << 30  # type: ignore[assignment]
    writer.dump(str(text), stream)
    return stream.getvalue().rstrip("\n")


def inline(value: object) -> str:
    """A value as YAML on one line."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")
    if isinstance(value, str):
        bare = isinstance(value, Bare) and _WORD.fullmatch(value) and value not in _RESERVED
        return value if bare else _in_quotes(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(inline(Bare(item) if isinstance(item, str) else item) for item in value)}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(field_line(key, item) for key, item in value.items())}}}"
    return str(value)


class Block(list[object]):
    """A list that YAML gets as a block, unless it replaces one that has a style of its own."""


def field_line(key: str, value: object) -> str:
    return f"{inline(Bare(key))}: {inline(value)}"


def item_lines(value: object) -> list[str]:
    """Return the lines of one item of a block list, with its dash and no indentation."""
    if not isinstance(value, Mapping) or not value:
        return [f"- {inline(value)}"]
    first, *rest = [field_line(key, item) for key, item in value.items()]
    return [f"- {first}", *(f"  {line}" for line in rest)]


def document(fields: Mapping[str, object], body: str) -> str:
    """A new Markdown file, with its fields in the order given."""
    import frontmatter
    from frontmatter.default_handlers import YAMLHandler

    class OneLayout(YAMLHandler):
        def export(self, metadata: dict[str, object], **_: Any) -> str:
            return "\n".join(field_line(key, value) for key, value in metadata.items())

    post = frontmatter.Post(body.strip())
    post.metadata.update(fields)
    return frontmatter.dumps(post, handler=OneLayout()) + "\n"
