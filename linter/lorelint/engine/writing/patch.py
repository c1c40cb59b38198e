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
    raw = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda byte: b"\\%03o" % byte[0][0], raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped


def _file(old_path: str, new_path: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    left, right = _name(f"a/{old_path}"), _name(f"b/{new_path}")
    yield b"diff --git %s %s\n" % (left, right)
    if old is None:
        yield b"new file mode 100644\n"
    elif old_path != new_path:
        yield b"rename from %s\nrename to %s\n" % (_name(old_path), _name(new_path))
    if (old or b"") != new:
        yield b"--- %s\n+++ %s\n" % (b"/dev/null" if old is None else left, right)
        lines = diff_bytes(unified_diff, io.BytesIO(old or b"").readlines(), io.BytesIO(new).readlines())
        for line in islice(lines, 2, None):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def patch(workspace: Workspace, prefix: str) -> bytes:
    """`prefix` is the root's path from the top of the repository, which is where git counts from."""
    written, origin = workspace.written(), workspace.overlay.origin
    pieces: list[bytes] = []
    for path in sorted({*written, *workspace.overlay.moved}):
        old = workspace.original(path) if path in written else b""
        source = path if old is None else origin(path)
        pieces += _file(prefix + source, prefix + path, old, written.get(path, b""))
    return b"".join(pieces)
