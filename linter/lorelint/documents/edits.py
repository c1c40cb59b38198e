"""Edits to YAML text that leave every other byte alone.

Each edit is read back and compared with what was meant, so an odd layout can refuse an edit but
never corrupt one.
"""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from lorelint.documents.fields import field_nodes, load_fields_or_list
from lorelint.documents.layout import Bare, BlockList, bare_if_text, field_line, inline, item_lines
from lorelint.documents.text import Malformed, line_end, line_start, spliced
from lorelint.documents.values import Node, Nodes, value_at
from lorelint.model import KeyPath, Refused, Span, dotted


def _as_yaml(data: Any) -> str:
    """Return fields or a list as YAML in lorelint's own layout, to compare with an edited text."""
    if isinstance(data, list):
        return inline(data)
    return "\n".join(field_line(key, value) for key, value in data.items())


def _confirmed(text: str, expected: Any, keys: KeyPath) -> str:
    """Return an edited text if it reads as the expected data. If not, refuse the edit of `keys`."""
    try:
        if load_fields_or_list(text) == load_fields_or_list(_as_yaml(expected)):
            return text
    except Malformed:
        pass
    raise Refused(f"`{dotted(keys)}` is laid out in a way that lorelint cannot edit safely. Edit it by hand.")


def _editable_data(text: str) -> Any:
    """Return a copy of a text's data, since the reader shares values between texts."""
    return copy.deepcopy(load_fields_or_list(text))


def _indent_of(text: str, node: Node) -> str:
    """Return as many spaces as there are characters before a value on its line."""
    start, _ = node.value
    return " " * (start - line_start(text, start))


def _parent_of(data: Any, keys: KeyPath) -> Any:
    """Return the list or mapping that holds, or would hold, the value at a key path."""
    parent = value_at(data, keys[:-1])
    if not isinstance(parent, dict | list):
        raise Refused(f"There is no `{dotted(keys[:-1])}` to hold `{keys[-1]}`.")
    return parent


def comments(text: str) -> list[tuple[int, str]]:
    """Return the offset and the text of each comment in a YAML text."""
    if "#" not in text:
        return []
    # Blank out every key and every string, so that each `#` that is left starts a comment.
    data = load_fields_or_list(text)
    characters = list(text)
    for keys, node in field_nodes(text).items():
        if node.key:
            _blank_out(characters, *node.key)
        if isinstance(value_at(data, keys), str):
            start, end = node.value
            if text.startswith(("|", ">"), start, end):
                start = line_end(text, start)  # A comment may follow the sign of a block of text.
            _blank_out(characters, start, end)
    return [(comment.start(), comment[0]) for comment in re.finditer(r"#.*", "".join(characters))]


def _blank_out(characters: list[str], start: int, end: int) -> None:
    """Replace the characters in a range with spaces, but keep the line breaks."""
    for index in range(start, min(end, len(characters))):
        if characters[index] != "\n":
            characters[index] = " "


def _inline_replacement(text: str, node: Node, written: str) -> tuple[Span, str]:
    """Return the edit that puts a value beside its key. Comments within the old value move behind it."""
    start, end = node.value
    # A block stands below its key, so all from the colon on is replaced.
    if node.block and node.key:
        _, key_end = node.key
        start = text.index(":", key_end) + 1
        written = f" {written}"
    elif start == end:
        written = f" {written}"
        if text[end : line_end(text, end)] == " ":
            end += 1  # That space would be left at the end of the line.
    if "#" in text[start:end]:
        for offset, comment in comments(text):
            if start <= offset < end:
                written += f"  {comment}"
    return (start, end), written


def one_item_a_line(text: str, nodes: Nodes, keys: KeyPath, items: Sequence[str]) -> str | None:
    """Lay out items like the bracketed list at `keys`, if its own items start on a line of their own."""
    if not items or (*keys, 0) not in nodes:
        return None
    start, end = nodes[keys].value
    opening = re.match(r"\[(\n[ \t]*)", text[start:end])
    closing = re.search(r",?\n[ \t]*\]\Z", text[start:end])
    if not opening or not closing:
        return None
    return opening[0] + f",{opening[1]}".join(items) + closing[0]


def _block_replacement(
    text: str, nodes: Nodes, keys: KeyPath, old: list[Any], new: Sequence[object], is_quoted: bool
) -> tuple[Span, str]:
    """Return the edit that replaces a block list. An item that stays keeps its lines, and comments stay."""
    start, _ = nodes[keys].value
    indent = _indent_of(text, nodes[keys])
    unused: dict[str, list[Span]] = {}
    end = start
    for index, item in enumerate(old):
        # An item's lines include the comments above it.
        item_start = end
        _, value_end = nodes[(*keys, index)].value
        end = line_end(text, value_end)
        unused.setdefault(inline(item), []).append((item_start, end))

    pieces = []
    for item in new:
        spans = unused.get(inline(item))
        if not spans:
            pieces += [f"\n{indent}{line}" for line in item_lines(_as_item(item, is_quoted))]
            continue
        item_start, item_end = spans.pop(0)
        # The old first item starts at its dash, without the line break that the others start with.
        if item_start == start:
            pieces.append(f"\n{indent}")
        pieces.append(text[item_start:item_end])

    # The comments of the items that go are kept, at the end of the list.
    dropped = list(chain.from_iterable(unused.values()))
    for offset, comment in comments(text):
        if any(item_start <= offset < item_end for item_start, item_end in dropped):
            pieces.append(f"\n{indent}{comment}")
    return (start, end), "".join(pieces).lstrip()


def _as_item(value: object, is_quoted: bool) -> object:
    """Return a value for a list whose texts are in quotes, or are not."""
    if is_quoted:
        return value
    return bare_if_text(value)


def _value_replacement(text: str, nodes: Nodes, keys: KeyPath, old: object, new: object) -> tuple[Span, str]:
    """Return the edit that replaces a value. A list that replaces a list keeps its style."""
    if not (isinstance(old, list) and old and isinstance(new, list | tuple) and new):
        return _inline_replacement(text, nodes[keys], inline(new))
    first_item_start, _ = nodes[(*keys, 0)].value
    is_quoted = text.startswith(('"', "'"), first_item_start)
    if nodes[keys].block:
        return _block_replacement(text, nodes, keys, old, new, is_quoted)
    items = [inline(_as_item(item, is_quoted)) for item in new]
    written = one_item_a_line(text, nodes, keys, items) or f"[{', '.join(items)}]"
    return _inline_replacement(text, nodes[keys], written)


def _append_in_brackets(text: str, nodes: Nodes, keys: KeyPath, last: str | int | None, written: str) -> str:
    """Add to the bracketed list or mapping at `keys`. `last` is its last index or key, if it has one."""
    if last is None:
        bracket, _ = nodes[keys].value
        position = bracket + 1
    else:
        _, position = nodes[(*keys, last)].value
        written = f", {written}"
    return text[:position] + written + text[position:]


def _add_field(text: str, keys: KeyPath, value: object, order: Sequence[str]) -> str:
    """Add an absent field below the last sibling that precedes it in `order`, or else at the end."""
    name = str(keys[-1])
    parent = keys[:-1]
    line = field_line(name, value)
    siblings = list(_parent_of(load_fields_or_list(text), keys))
    nodes = field_nodes(text)
    if not parent and not siblings and _holds_nothing(nodes):
        if not text:
            return line
        return f"{text}\n{line}"
    if not nodes[parent].block:
        last = siblings[-1] if siblings else None
        return _append_in_brackets(text, nodes, parent, last, line)

    above = siblings
    if keys[-1] in order:
        earlier = order[: order.index(name)]
        above = [sibling for sibling in siblings if sibling in earlier]
    indent = _indent_of(text, nodes[parent])
    if not above:
        start, _ = nodes[parent].value
        return f"{text[:start]}{line}\n{indent}{text[start:]}"
    _, value_end = nodes[(*parent, above[-1])].value
    position = line_end(text, value_end)
    return f"{text[:position]}\n{indent}{line}{text[position:]}"


def _holds_nothing(nodes: Nodes) -> bool:
    """Return whether a text has no value at all, not even `{}`. It may have comments."""
    return () not in nodes or nodes[()].value == (0, 0)


def _as_block(text: str, nodes: Nodes, keys: KeyPath, items: Sequence[object]) -> str:
    """Replace the bracketed list at `keys` with a block of items below its key. Its parent is a block."""
    start, end = nodes[keys].value
    end_of_line = line_end(text, end)
    indent = _indent_of(text, nodes[keys[:-1]]) + "  "
    lines = [text[:start].rstrip() + text[end:end_of_line]]
    for item in items:
        lines += [indent + line for line in item_lines(item)]
    return "\n".join(lines) + text[end_of_line:]


def set_values(text: str, values: Mapping[KeyPath, object], order: Callable[[KeyPath], Sequence[str]]) -> str:
    """Replace values, and add each absent field after those that precede it in its mapping's `order`."""
    data = _editable_data(text)
    old_nodes = field_nodes(text)
    replacements = []
    for keys, value in values.items():
        if keys in old_nodes:
            replacements.append(_value_replacement(text, old_nodes, keys, value_at(data, keys), value))
    text = spliced(text, replacements)

    for keys, value in values.items():
        parent = _parent_of(data, keys)
        if keys not in old_nodes:
            text = _add_field(text, keys, value, order(keys[:-1]))
        # A list that had items keeps its layout. Only a new or empty one is made a block.
        had_style = (*keys, 0) in old_nodes
        if isinstance(value, BlockList) and value and not had_style:
            nodes = field_nodes(text)
            if nodes[keys[:-1]].block:
                text = _as_block(text, nodes, keys, value)
        parent[keys[-1]] = value
    first_keys, *_ = values
    return _confirmed(text, data, first_keys)


def rename_key(text: str, keys: KeyPath, name: str) -> str:
    """Give the field at a key path another name."""
    data = _editable_data(text)
    parent = _parent_of(data, keys)
    if name in parent:
        raise Refused(f"`{dotted(keys)}` cannot be renamed, since `{name}` stands beside it already.")
    parent[name] = parent.pop(keys[-1])
    start, end = field_nodes(text)[keys].key or (0, 0)
    return _confirmed(text[:start] + inline(Bare(name)) + text[end:], data, keys)


def append_entry(text: str, keys: KeyPath, entry: Mapping[str, object]) -> str:
    """Add a mapping to the end of a list, in the style that the list has. An empty list becomes a block."""
    data = _editable_data(text)
    items = _parent_of(data, (*keys, 0))
    nodes = field_nodes(text)
    node = nodes[keys]
    start, end = node.value
    if node.block:
        indent = _indent_of(text, node)
        written = "".join(f"\n{indent}{line}" for line in item_lines(entry))
        position = line_end(text, end)
        edited = text[:position] + written + text[position:]
    elif items:
        edited = _append_in_brackets(text, nodes, keys, len(items) - 1, inline(entry))
    elif nodes[keys[:-1]].block and "#" not in text[start:end]:
        edited = _as_block(text, nodes, keys, [entry])
    else:
        edited = _append_in_brackets(text, nodes, keys, None, inline(entry))
    items.append(dict(entry))
    return _confirmed(edited, data, keys)
