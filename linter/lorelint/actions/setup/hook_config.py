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
from lorelint.model import Refused

CONFIG = ".pre-commit-config.yaml"


def _entry(source: Provenance | None, folder: str) -> str:
    """An item of `repos`. Without a repository of hooks to name, it spells the hook out."""
    if source and source.revision:
        lines = [f"- repo: {inline(source.url)}", f"  rev: {inline(source.revision)}"]
        hook = []
    else:
        lines = ["- repo: local"]
        hook = ["name: lorelint", "entry: lorelint hook", f"language: {'python' if source else 'system'}"]
        hook += [f"additional_dependencies: {inline([source.requirement])}"] if source else []
        hook += ["always_run: true", "pass_filenames: false"]
        hook += ["stages: [pre-commit, pre-merge-commit, pre-push, manual]"]
    hook += [f"args: {inline(['-C', folder])}"] if folder else []
    return "\n".join([*lines, "  hooks:", "    - id: lorelint", *(f"      {line}" for line in hook)]) + "\n"


def _yaml() -> YAML:
    # Not lorelint's own reader: this file is pre-commit's, which allows anchors and aliases.
    return YAML(typ="safe", pure=True)


def _checks(repository: Any, folder: str) -> bool:
    """Whether an item of `repos` already runs the check on a folder."""
    for hook in repository.get("hooks") or ():
        words = [*str(hook.get("entry", "")).split(), *map(str, hook.get("args") or ())]
        place = words[words.index("-C") + 1] if "-C" in words[:-1] else "."
        is_ours = hook.get("id") == "lorelint" or "lorelint hook" in " ".join(words)
        if is_ours and posixpath.normpath(place) == (folder or "."):
            return True
    return False


def _is_provisional(repository: Any) -> bool:
    """Whether an item holds only the check, from a source that works on one machine."""
    hook, *others = repository["hooks"]
    sources = (repository.get("repo"), *(hook.get("additional_dependencies") or ()))
    is_local = hook.get("language") == "system" or any(is_on_this_machine(str(each)) for each in sources)
    return is_local and not others


def _lines_of(text: str, node: Any) -> tuple[int, int]:
    """The lines of a list or item without brackets, less the comments and blank lines after it."""
    start, end = line_span(text, node.start_mark.index)[0], node.end_mark.index
    lines = text[start:end].split("\n")
    while lines[-1].strip()[:1] in ("", "#"):
        lines.pop()
    return start, start + len("\n".join(lines)) + 1


def _placed(text: str, entry: str, instead_of: int | None) -> str:
    top = _yaml().compose(text)
    key, items = next(((k, v) for k, v in (top.value if top else ()) if k.value == "repos"), (None, None))
    if key is None or items is None:
        return f"{text}repos:\n{textwrap.indent(entry, '  ')}"
    if not items.value or items.id == "scalar":
        colon = text.index(":", key.end_mark.index) + 1
        after = max(items.end_mark.index, colon) if items.value != "" else colon
        end = line_span(text, after)[1] + 1
        return text[:colon] + text[after:end] + textwrap.indent(entry, "  ") + text[end:]
    if items.flow_style:
        at = items.value[-1].end_mark.index
        return f"{text[:at]}, {json.dumps(_yaml().load(entry)[0])}{text[at:]}"
    start, end = _lines_of(text, items if instead_of is None else items.value[instead_of])
    dash = text.rfind("-", 0, items.value[0].start_mark.index)
    indent = " " * (dash - line_span(text, dash)[0])
    return text[: end if instead_of is None else start] + textwrap.indent(entry, indent) + text[end:]


def with_hook(text: str, source: Provenance | None, folder: str, is_chosen: bool) -> str:
    """The configuration with the hook in it.

    A source that the user has chosen replaces the one in an entry that works on one machine only.
    """
    entry, ended = _entry(source, folder), text if text.endswith("\n") or not text else f"{text}\n"
    try:
        config = _yaml().load(ended) or {}
        items, [new] = list(config.get("repos") or ()), _yaml().load(entry)
        at = next((index for index, item in enumerate(items) if _checks(item, folder)), None)
        if at is None:
            items.append(new)
        elif is_chosen and _is_provisional(items[at]) and items[at]["repo"] != (source and source.url):
            items[at] = new
        else:
            return text
        edited = _placed(ended, entry, at)
        if _yaml().load(edited) == config | {"repos": items}:
            return edited
    except (YAMLError, AttributeError, TypeError, ValueError, RecursionError):
        pass
    raise Refused(
        f"{CONFIG} is not laid out as pre-commit expects, so the hook cannot be added and nothing was "
        "written. `pre-commit validate-config` says what is wrong. Mend it, then run `lorelint init` again."
    )
