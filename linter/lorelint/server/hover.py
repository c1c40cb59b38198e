"""What a field is for, or what a name stands for. It is all plain text, so a writer's words stay words."""

from lsprotocol import types as lsp

from lorelint.model import KeyPath, dotted
from lorelint.records.record import Record
from lorelint.report.plain import printable, shortened
from lorelint.schema.expected import expected
from lorelint.schema.validate import Schema
from lorelint.server.links import TRAITS, Destination, target_under
from lorelint.server.session import Page
from lorelint.server.words import word_at
from lorelint.wording import spelled

_LONGEST = 2000


def plain(*paragraphs: object) -> lsp.MarkupContent:
    text = shortened("\n\n".join(str(part).strip() for part in paragraphs if part), _LONGEST)
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n".join(map(printable, text.split("\n"))))


def schema_at(page: Page, keys: KeyPath) -> tuple[Schema | None, KeyPath]:
    """The schema of the record that a key path from the file's top leads into, and the rest of that path."""
    records = page.file.kind.records
    depth = len(records.steps) if records else 0
    if records and not records.names(keys[:depth]):
        return None, ()
    return page.state.config.reader(page.file.kind).schema, keys[depth:]


def about_field(page: Page, path: KeyPath) -> lsp.MarkupContent | None:
    schema, keys = schema_at(page, path)
    if schema is None or not keys or (outline := schema.at(keys)) is None:
        return None
    if isinstance(keys[-1], int) and "description" not in outline:
        return about_field(page, path[:-1])
    wanted = expected(outline).replace("`", "")
    required = keys[-1] in (schema.at(keys[:-1]) or {}).get("required", ())
    heading = f"{dotted(keys)} ({'required' if required else 'optional'})"
    return plain(f"{heading}: {wanted}" if wanted else heading, outline.get("description"))


def _facts(record: Record, *names: str) -> str:
    return ", ".join(f"{name}: {spelled(record.fields[name])}" for name in names if name in record.fields)


def about_target(page: Page, target: Destination) -> lsp.MarkupContent:
    if target.record:
        return plain(target.record.label or target.path, _facts(target.record, *target.record.fields))
    file = page.state.file(target.path)
    if target.offset:
        return plain(target.path, page.view.sheet(target.path).text[target.offset :])
    if file is None or file.kind.format.is_lines:
        text = page.view.sheet(target.path).text
        return plain(target.path, "" if "\0" in text else text)
    record = page.state.read(file)
    if target.trait:
        trait = record.get(*TRAITS, target.trait)
        levels = trait.items() if isinstance(trait, dict) else ()
        return plain(target.trait, ", ".join(f"{name}: {spelled(level)}" for name, level in levels))
    if file.kind.name == "soul":
        facts = _facts(record, "age", "occupation", "alive")
        return plain(record.get("name") or target.path, facts, record.get("lived", "current_state"))
    heading = _facts(record, "date", "type", "subject", "emotional_valence", "weight", "faded")
    return plain(heading or target.path, record.text if record.prose is None else record.prose)


def hover(page: Page, offset: int) -> lsp.Hover | None:
    if found := target_under(page, offset):
        return lsp.Hover(about_target(page, found[1]), page.sheet.range(found[0]))
    word = word_at(page.sheet.text, page.file.kind.format, offset)
    if word is None:
        return None
    keys = (*word.keys, word.text) if word.role == "key" else word.keys
    content = about_field(page, keys)
    return lsp.Hover(content, page.sheet.range(word.span)) if content else None
