"""What a field is for, or what a name stands for. It is all plain text, so a writer's words stay words."""

from collections.abc import Sequence

from lsprotocol import types as lsp

from lorelint.model import KeyPath, dotted
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.report.plain import printable, shortened
from lorelint.schema.expected import expected
from lorelint.schema.validate import Schema
from lorelint.server.editor_support import editor_supports, fields_line
from lorelint.server.links import Destination, name_under
from lorelint.server.session import OpenFile
from lorelint.server.words import word_at
from lorelint.wording import spelled

_MAX_LENGTH = 2000


def plain_text(*paragraphs: object) -> lsp.MarkupContent:
    """Return the paragraphs that are not empty as one text, which the editor will not read as Markdown."""
    text = "\n\n".join(str(paragraph).strip() for paragraph in paragraphs if paragraph)
    lines = [printable(line) for line in shortened(text, _MAX_LENGTH).split("\n")]
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n".join(lines))


def schema_at(document: OpenFile, keys: KeyPath) -> tuple[Schema | None, KeyPath]:
    """Return the schema of the record that a key path from the file's top leads into, and the path's rest."""
    kind = document.file.kind
    schema = document.state.config.reader(kind).schema
    if not kind.records:
        return schema, keys
    depth = len(kind.records.steps)
    # The key path is not inside any of the file's records.
    if not kind.records.names(keys[:depth]):
        return None, ()
    return schema, keys[depth:]


def _describe_field(document: OpenFile, keys_in_file: KeyPath) -> lsp.MarkupContent | None:
    """Return what the schema says of a field. A list's item with no description gets the list's."""
    schema, keys = schema_at(document, keys_in_file)
    if schema is None or not keys:
        return None
    outline = schema.at(keys)
    if outline is None:
        return None
    if isinstance(keys[-1], int) and "description" not in outline:
        return _describe_field(document, keys_in_file[:-1])
    parent = schema.at(keys[:-1]) or {}
    if keys[-1] in parent.get("required", ()):
        heading = f"{dotted(keys)} (required)"
    else:
        heading = f"{dotted(keys)} (optional)"
    accepted = expected(outline).replace("`", "")
    if accepted:
        heading += f": {accepted}"
    return plain_text(heading, outline.get("description"))


def _key_summary(record: Record, keys: KeyPath) -> Sequence[object]:
    """Return a key, and on one line the mapping that is its value."""
    value = record.get(*keys)
    if not isinstance(value, dict):
        return [keys[-1]]
    return [keys[-1], ", ".join(f"{name}: {spelled(item)}" for name, item in value.items())]


def _file_summary(record: Record, state: State) -> Sequence[object]:
    """Return what a pack says of a file, or else its path and its body. One with no body is shown whole."""
    for support in editor_supports(state):
        summary = support.summary(record)
        if summary:
            return summary
    if record.prose is None:
        return [record.path, record.text]
    return [record.path, record.prose]


def describe_destination(document: OpenFile, destination: Destination) -> lsp.MarkupContent:
    """Return a preview of what a name leads to."""
    path = destination.path
    record = destination.record
    if record:
        return plain_text(record.label or path, fields_line(record, list(record.fields)))
    if destination.offset:
        return plain_text(path, document.project.content(path).text[destination.offset :])
    file = document.state.file(path)
    if file is None or file.kind.format.is_lines:
        text = document.project.content(path).text
        is_binary = "\0" in text
        if is_binary:
            return plain_text(path)
        return plain_text(path, text)
    record = document.state.read(file)
    if destination.keys:
        return plain_text(*_key_summary(record, destination.keys))
    return plain_text(*_file_summary(record, document.state))


def hover(document: OpenFile, offset: int) -> lsp.Hover | None:
    """Describe what the name at the cursor leads to, or else the field that the cursor is in."""
    name = name_under(document, offset)
    if name:
        return lsp.Hover(describe_destination(document, name.destination), document.content.range(name.span))
    word = word_at(document.text, document.file.kind.format, offset)
    if word is None:
        return None
    description = _describe_field(document, word.full_keys)
    if description is None:
        return None
    return lsp.Hover(description, document.content.range(word.span))
