"""Adds lorelint's hook to a `.pre-commit-config.yaml`, leaving the rest of the file as it is."""

import json
import posixpath
import textwrap
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lorelint.actions.setup.provenance import Provenance, is_on_this_machine
from lorelint.documents.layout import inline
from lorelint.documents.text import line_span
from lorelint.model import Refused, Span

CONFIG = ".pre-commit-config.yaml"


def _yaml() -> YAML:
    # Not lorelint's own reader: this file is pre-commit's, which allows YAML's aliases.
    return YAML(typ="safe", pure=True)


def _local_hook_lines(source: Provenance | None) -> list[str]:
    """Return the fields that pre-commit would otherwise read from lorelint's repository."""
    lines = ["name: lorelint", "entry: lorelint hook"]
    if source:
        lines.append("language: python")
        lines.append(f"additional_dependencies: {inline([source.requirement])}")
    else:
        lines.append("language: system")
    lines.append("always_run: true")
    lines.append("pass_filenames: false")
    lines.append("stages: [pre-commit, pre-merge-commit, pre-push, manual]")
    return lines


def _item_text(source: Provenance | None, folder: str) -> str:
    """Return the item of `repos` that checks a folder. With no repository to name, spell the hook out."""
    if source and source.revision:
        lines = [f"- repo: {inline(source.url)}", f"  rev: {inline(source.revision)}"]
        hook_lines = []
    else:
        lines = ["- repo: local"]
        hook_lines = _local_hook_lines(source)
    if folder:
        hook_lines.append(f"args: {inline(['-C', folder])}")
    lines += ["  hooks:", "    - id: lorelint"]
    lines += [f"      {line}" for line in hook_lines]
    return "\n".join(lines) + "\n"


def _checks_folder(hook: Any, folder: str) -> bool:
    """Return whether a hook is lorelint's check, and runs on a folder of the repository."""
    words = str(hook.get("entry", "")).split()
    words += [str(argument) for argument in hook.get("args") or ()]
    if hook.get("id") != "lorelint" and "lorelint hook" not in " ".join(words):
        return False
    checked_folder = "."
    if "-C" in words[:-1]:
        checked_folder = words[words.index("-C") + 1]
    return posixpath.normpath(checked_folder) == (folder or ".")


def _index_of_check(items: list[Any], folder: str) -> int | None:
    """Return the index of the item of `repos` that checks a folder, if there is one."""
    for index, item in enumerate(items):
        if any(_checks_folder(hook, folder) for hook in item.get("hooks") or ()):
            return index
    return None


def _can_be_replaced(item: Any, source: Provenance | None) -> bool:
    """Return whether an item holds only the check, from another source that works on one machine only."""
    if source and item.get("repo") == source.url:
        return False
    hook, *other_hooks = item["hooks"]
    if other_hooks:
        return False
    if hook.get("language") == "system":
        return True
    urls = [item.get("repo"), *(hook.get("additional_dependencies") or ())]
    return any(is_on_this_machine(str(url)) for url in urls)


def _line_span_of(text: str, node: Any) -> Span:
    """Return the whole lines of a list or item without brackets, less trailing comments and blank lines."""
    start, _ = line_span(text, node.start_mark.index)
    lines = text[start : node.end_mark.index].split("\n")
    while not lines[-1].strip() or lines[-1].lstrip().startswith("#"):
        lines.pop()
    return start, start + len("\n".join(lines)) + 1


def _with_first_item(text: str, key: Any, empty_list: Any, item: str) -> str:
    """Return the text with an item in place of an empty `repos`, whose value may be `[]`, `null` or blank."""
    value_start = text.index(":", key.end_mark.index) + 1
    value_end = value_start
    if empty_list.value != "":
        value_end = max(value_start, empty_list.end_mark.index)
    _, line_end = line_span(text, value_end)
    next_line = line_end + 1
    # The rest of the line may be a comment.
    return text[:value_start] + text[value_end:next_line] + textwrap.indent(item, "  ") + text[next_line:]


def _with_item_in_list(text: str, items: Any, item: str, replaced_index: int | None) -> str:
    """Return the text with an item at the end of the list `items`, or in place of one that is in it."""
    if items.flow_style:
        [data] = _yaml().load(item)
        end = items.value[-1].end_mark.index
        return f"{text[:end]}, {json.dumps(data)}{text[end:]}"
    if replaced_index is None:
        _, end = _line_span_of(text, items)
        start = end
    else:
        start, end = _line_span_of(text, items.value[replaced_index])
    first_dash = text.rfind("-", 0, items.value[0].start_mark.index)
    line_start, _ = line_span(text, first_dash)
    indent = " " * (first_dash - line_start)
    return text[:start] + textwrap.indent(item, indent) + text[end:]


def _with_item(text: str, item: str, replaced_index: int | None) -> str:
    """Return the text with an item put into `repos`, which is added if it is missing."""
    document = _yaml().compose(text)
    if document:
        for key, items in document.value:
            if key.value != "repos":
                continue
            if not items.value or items.id == "scalar":
                return _with_first_item(text, key, items, item)
            return _with_item_in_list(text, items, item, replaced_index)
    return f"{text}repos:\n{textwrap.indent(item, '  ')}"


def _edited(text: str, source: Provenance | None, folder: str, is_chosen: bool) -> str | None:
    """Return the configuration with the hook in it, or None if the edit would change anything else."""
    complete_text = text
    if text and not text.endswith("\n"):
        complete_text += "\n"
    config = _yaml().load(complete_text) or {}
    items = list(config.get("repos") or ())
    item_text = _item_text(source, folder)
    [new_item] = _yaml().load(item_text)
    index = _index_of_check(items, folder)
    if index is None:
        items.append(new_item)
    elif is_chosen and _can_be_replaced(items[index], source):
        items[index] = new_item
    else:
        return text
    new_text = _with_item(complete_text, item_text, index)
    if _yaml().load(new_text) != config | {"repos": items}:
        return None
    return new_text


def with_hook(text: str, source: Provenance | None, folder: str, is_chosen: bool) -> str:
    """Return pre-commit's configuration with a hook that checks a folder of the repository.

    A source that the user has chosen replaces the one in an item that works on one machine only.
    """
    try:
        new_text = _edited(text, source, folder, is_chosen)
    except (YAMLError, AttributeError, TypeError, ValueError, RecursionError):
        # The file may hold anything, such as a text where a mapping belongs.
        new_text = None
    if new_text is None:
        raise Refused(
            f"{CONFIG} is not laid out as pre-commit expects, so the hook cannot be added and nothing was "
            "written. `pre-commit validate-config` says what is wrong. Mend it, then run `lorelint init` "
            "again."
        )
    return new_text
