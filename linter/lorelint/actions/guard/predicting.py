"""Works out which files a call of a tool writes, and what they will hold."""

import os
from collections.abc import Container, Mapping
from typing import Any

from lorelint.actions.guard import patches
from lorelint.actions.guard.events import Tool, ToolCall, patch_in, text_at
from lorelint.actions.guard.patches import Unpredictable

Writes = dict[str, bytes | None]
"""By each file's full path, its new bytes, or None if it is deleted."""


def _full_path(folder: str, path: str) -> str:
    """Return the file that a write to a path reaches, through any symbolic links."""
    return os.path.realpath(os.path.join(folder, os.path.expanduser(path)))


def _deleted_path(folder: str, path: str) -> str:
    """Return what deleting a path removes. Of a symbolic link, that is only the link."""
    parent, name = os.path.split(path)
    return os.path.join(_full_path(folder, parent), name)


def _sections(call: ToolCall) -> list[patches.Section]:
    return patches.read_sections(patch_in(call.arguments) or "")


def written_paths(call: ToolCall, folder: str) -> list[str]:
    """Return the full paths that a call names. There are none for a call that may write anywhere."""
    if call.tool is Tool.SHELL:
        return []
    if call.tool is Tool.PATCH:
        paths = []
        for section in _sections(call):
            paths.append(_full_path(folder, section.path))
            paths.append(_full_path(folder, section.new_path))
        return list(dict.fromkeys(paths))
    path = text_at(call.arguments, "file_path", "path")
    if not path:
        return []
    if call.tool is Tool.DELETE:
        return [_deleted_path(folder, path)]
    return [_full_path(folder, path)]


def _read(path: str) -> bytes:
    """Return a file's bytes, or none if there is no such file."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as stream:
        return stream.read()


def _decoded(raw: bytes) -> str:
    """Return a file's text as an agent edits it: with LF line ends and no BOM."""
    from lorelint.documents.text import normalized

    try:
        return normalized(raw.decode())
    except UnicodeDecodeError:
        raise Unpredictable from None


def _encoded(original: bytes, text: str) -> bytes:
    """Return an edited text as bytes, with the original's BOM and line ends, or raise `Unpredictable`."""
    from lorelint.documents.text import encode_like

    try:
        return encode_like(original, text)
    except UnicodeEncodeError:
        raise Unpredictable from None


def _replaced(text: str, edit: Mapping[str, Any]) -> str:
    """Return a text after one edit.

    Raise `Unpredictable` unless the old words are there exactly, since an agent may then match them loosely.
    """
    old = text_at(edit, "old_string", "old_str")
    new = text_at(edit, "new_string", "new_str")
    if old is None or new is None:
        raise Unpredictable
    old = old.replace("\r\n", "\n")
    new = new.replace("\r\n", "\n")
    if not old:
        # That is how an edit makes a file.
        if text.strip():
            raise Unpredictable
        return new
    count = text.count(old)
    replaces_all = edit.get("replace_all") or edit.get("allow_multiple")
    if count == 0 or (count > 1 and not replaces_all):
        raise Unpredictable
    return text.replace(old, new)


def _edited(path: str, arguments: Mapping[str, Any]) -> bytes:
    """Return a file's bytes after an edit, or after each in a list of them."""
    edits = arguments.get("edits", [arguments])
    if not isinstance(edits, list) or not all(isinstance(edit, Mapping) for edit in edits):
        raise Unpredictable
    original = _read(path)
    text = _decoded(original)
    for edit in edits:
        text = _replaced(text, edit)
    return _encoded(original, text)


def _patched(call: ToolCall, folder: str, unguarded: Container[str]) -> Writes:
    """Return what a patch writes. Each section starts from what the earlier ones left."""
    writes: Writes = {}
    for section in _sections(call):
        path = _full_path(folder, section.path)
        if path in unguarded and section.new_path == section.path:
            continue
        if section.deletes_file:
            writes[_deleted_path(folder, section.path)] = None
        elif section.adds_file:
            writes[path] = _encoded(b"", patches.added_text(section))
        else:
            original = writes.get(path, _read(path)) or b""
            text = patches.updated_text(section, _decoded(original))
            if section.new_path != section.path:
                writes[_deleted_path(folder, section.path)] = None
            writes[_full_path(folder, section.new_path)] = _encoded(original, text)
    return writes


def predict_writes(call: ToolCall, folder: str, unguarded: Container[str] = ()) -> Writes:
    """Return what a call that names its files will write, or raise `Unpredictable`.

    A patch's edits of the `unguarded` files are left out, so that a doubt about them hides no loss.
    """
    if call.tool is Tool.PATCH:
        return _patched(call, folder, unguarded)
    [path] = written_paths(call, folder)
    if call.tool is Tool.DELETE:
        return {path: None}
    if call.tool is Tool.EDIT:
        return {path: _edited(path, call.arguments)}
    content = text_at(call.arguments, "content", "file_text", "contents")
    if content is None:
        raise Unpredictable
    return {path: content.encode(errors="replace")}
