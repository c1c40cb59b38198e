"""Edits to YAML text that leave every other byte alone.

Each edit is read back and compared with what was meant, so an odd layout can refuse an edit but
never corrupt one.
"""

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

from lorelint.documents.fields import field_nodes, load_list
from lorelint.documents.layout import Bare, Block, field_line, inline, item_lines
from lorelint.documents.text import Malformed, line_span, spliced
from lorelint.documents.values import Node, Nodes, value_at
from lorelint.model import KeyPath, Refused, Span, dotted


def _written(values: Any) -> str:
    if isinstance(values, list):
        return inline(values)
    return "\n".join(field_line(*pair) for pair in values.items())


def _confirmed(text: str, meant: Any, keys: KeyPath) -> str:
    try:
        if load_list(text) == load_list(_written(meant)):
            return text
    except Malformed:
        pass
    raise Refused(f"`{dotted(keys)}` is laid out in a way that lorelint cannot edit safely. Edit it by hand.")


def _column(text: str, offset: int) -> int:
    return offset - line_span(text, offset)[0]


def _holder(fields: dict[str, Any], keys: KeyPath) -> Any:
    parent = value_at(fields, keys[:-1])
    if not isinstance(parent, dict | list):
        raise Refused(f"There is no `{dotted(keys[:-1])}` to hold `{keys[-1]}`.")
    return parent


def _parent(text: str, keys: KeyPath) -> tuple[dict[str, Any], Any]:
    """A copy of all the fields, and within it whatever holds the value at `keys`."""
    fields = copy.deepcopy(load_list(text))
    return fields, _holder(fields, keys)


def comments(text: str) -> list[tuple[int, str]]:
    """Each comment among some fields, and where it starts."""
    if "#" not in text:
        return []
    fields, masked = load_list(text), list(text)
    for keys, node in field_nodes(text).items():
        start, end = node.value if isinstance(value_at(fields, keys), str) else (0, 0)
        if text[start:end].startswith(("|", ">")):
            start = min(line_span(text, start)[1], end)
        for first, last in ((start, end), node.key or (0, 0)):
            masked[first:last] = (char if char == "\n" else " " for char in text[first:last])
    return [(found.start(), found[0]) for found in re.finditer(r"#.*", "".join(masked))]


def _replacement(text: str, node: Node, written: str) -> tuple[Span, str]:
    start, end = node.value
    if node.block and node.key:
        start, written = text.index(":", node.key[1]) + 1, f" {written}"
    elif start == end:
        written, end = f" {written}", end + (text[end : line_span(text, end)[1]] == " ")
    if "#" in text[start:end]:
        written += "".join(f"  {comment}" for offset, comment in comments(text) if start <= offset < end)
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


def _as_item(value: object, is_quoted: bool) -> object:
    return Bare(value) if isinstance(value, str) and not is_quoted else value


def _block_replacement(
    text: str, nodes: Nodes, keys: KeyPath, old: list[Any], new: Sequence[object], is_quoted: bool
) -> tuple[Span, str]:
    """Replace a block list. An item that stays keeps its lines, and every comment is kept."""
    start = nodes[keys].value[0]
    indent = " " * _column(text, start)
    unused: dict[str, list[Span]] = {}
    end = start
    for index, item in enumerate(old):
        # An item's lines include the comments above it.
        item_start = end
        end = line_span(text, nodes[(*keys, index)].value[1])[1]
        unused.setdefault(inline(item), []).append((item_start, end))

    pieces = []
    for item in new:
        spans = unused.get(inline(item))
        if not spans:
            pieces += [f"\n{indent}{line}" for line in item_lines(_as_item(item, is_quoted))]
            continue
        item_start, item_end = spans.pop(0)
        if item_start == start:
            pieces.append(f"\n{indent}")
        pieces.append(text[item_start:item_end])

    dropped = list(chain.from_iterable(unused.values()))
    for offset, comment in comments(text):
        if any(item_start <= offset < item_end for item_start, item_end in dropped):
            pieces.append(f"\n{indent}{comment}")
    return (start, end), "".join(pieces).lstrip()


def _value_replacement(text: str, nodes: Nodes, keys: KeyPath, old: object, new: object) -> tuple[Span, str]:
    """Replace a value. A list that replaces a list keeps its style."""
    if not (isinstance(old, list) and old and isinstance(new, list | tuple) and new):
        return _replacement(text, nodes[keys], inline(new))
    is_quoted = text.startswith(('"', "'"), nodes[(*keys, 0)].value[0])
    if nodes[keys].block:
        return _block_replacement(text, nodes, keys, old, new, is_quoted)
    items = [inline(_as_item(item, is_quoted)) for item in new]
    written = one_item_a_line(text, nodes, keys, items) or f"[{', '.join(items)}]"
    return _replacement(text, nodes[keys], written)


def _inside_brackets(text: str, nodes: Nodes, last: KeyPath | None, holder: Node, written: str) -> str:
    at = holder.value[0] + 1 if last is None else nodes[last].value[1]
    return text[:at] + ("" if last is None else ", ") + written + text[at:]


def _inserted(text: str, keys: KeyPath, siblings: list[str], line: str, order: Sequence[str]) -> str:
    nodes, parent = field_nodes(text), keys[:-1]
    if not siblings and not parent and not nodes.get((), Node(None, (0, 0))).value[1]:
        return f"{text}\n{line}" if text else line
    if not nodes[parent].block:
        return _inside_brackets(
            text, nodes, (*parent, siblings[-1]) if siblings else None, nodes[parent], line
        )
    earlier = order[: order.index(str(keys[-1]))] if keys[-1] in order else siblings
    before = [name for name in siblings if name in earlier]
    first = nodes[parent].value[0]
    indent = " " * _column(text, first)
    if not before:
        return f"{text[:first]}{line}\n{indent}{text[first:]}"
    at = line_span(text, nodes[(*parent, before[-1])].value[1])[1]
    return f"{text[:at]}\n{indent}{line}{text[at:]}"


def _as_block(text: str, keys: KeyPath, items: Sequence[object]) -> str:
    """Turn a list that was just written in brackets into a block, unless brackets surround it too."""
    nodes = field_nodes(text)
    holder = nodes[keys[:-1]]
    if not holder.block:
        return text
    start, end = nodes[keys].value
    line_end = line_span(text, end)[1]
    indent = " " * (_column(text, holder.value[0]) + 2)
    lines = [text[:start].rstrip() + text[end:line_end]]
    for item in items:
        lines += [indent + line for line in item_lines(item)]
    return "\n".join(lines) + text[line_end:]


def set_values(text: str, values: Mapping[KeyPath, object], order: Callable[[KeyPath], Sequence[str]]) -> str:
    """Replaces values, and adds each absent field after those that precede it in its mapping's `order`."""
    fields = copy.deepcopy(load_list(text))
    nodes = field_nodes(text)
    replacements = []
    for keys, value in values.items():
        if keys in nodes:
            replacements.append(_value_replacement(text, nodes, keys, value_at(fields, keys), value))
    text = spliced(text, replacements)
    for keys, value in values.items():
        parent = _holder(fields, keys)
        if keys not in nodes:
            siblings = list(_holder(load_list(text), keys))  # In the text's order, with those just added.
            text = _inserted(text, keys, siblings, field_line(str(keys[-1]), value), order(keys[:-1]))
        had_style = (*keys, 0) in nodes
        if isinstance(value, Block) and value and not had_style:
            text = _as_block(text, keys, value)
        parent[keys[-1]] = value
    return _confirmed(text, fields, next(iter(values)))


def rename_key(text: str, keys: KeyPath, name: str) -> str:
    fields, parent = _parent(text, keys)
    if name in parent:
        raise Refused(f"`{dotted(keys)}` cannot be renamed, since `{name}` stands beside it already.")
    parent[name] = parent.pop(keys[-1])
    start, end = field_nodes(text)[keys].key or (0, 0)
    return _confirmed(text[:start] + inline(Bare(name)) + text[end:], fields, keys)


def append_entry(text: str, keys: KeyPath, entry: Mapping[str, object]) -> str:
    """Adds a mapping to the end of a list, in the style that the list has."""
    fields, items = _parent(text, (*keys, 0))
    nodes = field_nodes(text)
    node, holder = nodes[keys], nodes[keys[:-1]]
    start, end = node.value
    if node.block or (not items and holder.block and "#" not in text[start:end]):
        depth = _column(text, start) if node.block else _column(text, holder.value[0]) + 2
        written = "".join(f"\n{' ' * depth}{line}" for line in item_lines(entry))
        at = line_span(text, end)[1]
        head = text[:at] if node.block else text[:start].rstrip() + text[end:at]
        edited = head + written + text[at:]
    else:
        edited = _inside_brackets(
            text, nodes, (*keys, len(items) - 1) if items else None, node, inline(entry)
        )
    items.append(dict(entry))
    return _confirmed(edited, fields, keys)
