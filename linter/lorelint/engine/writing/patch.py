"""A workspace's changes as a patch that `git apply` takes."""

import io
import os
import re
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff
from itertools import islice

from lorelint.editing.workspace import Workspace

_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")


def _name(path: str) -> bytes:
    """Return a path as git writes it in a patch: in quotes, with octal escapes, unless it is plain."""
    raw = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda byte: b"\\%03o" % ord(byte[0]), raw)
    if escaped == raw and b" " not in raw:
        return raw
    return b'"%s"' % escaped


def _file(old_path: str, new_path: str, old: bytes | None, new: bytes | None) -> Iterator[bytes]:
    """Yield the lines of one file's patch. `old` is None for a new file, and `new` for a deleted one."""
    old_name = _name(f"a/{old_path}")
    new_name = _name(f"b/{new_path}")
    yield b"diff --git %s %s\n" % (old_name, new_name)
    if old is None:
        yield b"new file mode 100644\n"
        old_name = b"/dev/null"
        old = b""
    if new is None:
        yield b"deleted file mode 100644\n"
        new_name = b"/dev/null"
        new = b""
    if old_path != new_path:
        yield b"rename from %s\nrename to %s\n" % (_name(old_path), _name(new_path))
    if old == new:
        return
    yield b"--- %s\n+++ %s\n" % (old_name, new_name)
    lines = diff_bytes(unified_diff, io.BytesIO(old).readlines(), io.BytesIO(new).readlines())
    for line in islice(lines, 2, None):  # Its own two lines of names are blank.
        yield line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


def patch(workspace: Workspace, prefix: str) -> bytes:
    """Return a workspace's changes as a patch. `prefix` is the root's path from the repository's top."""
    written = workspace.written()
    lines: list[bytes] = []
    for path in sorted({*written, *workspace.overlay.moved}):
        old_path = workspace.overlay.origin(path)
        if path not in written:
            lines += _file(prefix + old_path, prefix + path, b"", b"")
            continue
        old = workspace.original(path)
        if old is None:
            old_path = path
        lines += _file(prefix + old_path, prefix + path, old, written[path])
    for path in workspace.deletions:
        lines += _file(prefix + path, prefix + path, workspace.original(path), None)
    return b"".join(lines)
