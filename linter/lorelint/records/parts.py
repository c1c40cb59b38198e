"""The memories inside a broken file, each as the record that a repair would make of it."""

from lorelint.documents.layout import field_line
from lorelint.documents.prose import visible
from lorelint.documents.recovery import salvage
from lorelint.records.read import Reader
from lorelint.records.record import Record

_MOST_MENDS = 4


def _mended(reader: Reader, like: Record, text: str) -> Record:
    record = reader.text(like.path, like.name, text)
    for _ in range(_MOST_MENDS):
        mended = reader.mended(record.text) if record.has_fault("broken-front-matter") else None
        if mended is None:
            break
        record = reader.text(like.path, like.name, mended.text)
    return record


def recovered(reader: Reader, like: Record, text: str) -> Record:
    """A text as a record with its front matter mended, or else with whatever can be salvaged."""
    record = _mended(reader, like, text)
    if record.data is not None or not reader.kind.format.has_prose:
        return record
    fields, prose = salvage(record.text, reader.names)
    header = "".join(f"{field_line(key, value)}\n" for key, value in fields.items())
    record = reader.text(like.path, like.name, f"---\n{header}---\n")
    record.data, record.prose = record.data or {}, visible(prose)
    return record


def parts(reader: Reader, record: Record) -> list[Record]:
    """Each memory that a file holds, with its `data` and `prose`. A sound file is its own one part."""
    if record.prose is not None:
        return [record]
    whole = _mended(reader, record, record.text)
    texts = [whole.text]
    if reader.kind.format.may_run_together:
        # With no telling where the first body starts, skip only the opening dashes.
        texts = reader.kind.format.split(
            record.name, whole.text, whole.body_start or whole.text.find("---") + 3, reader.names
        )
    found = [recovered(reader, record, text) for text in texts]
    for part in found:
        if part.prose is None:
            part.prose = visible(part.text[part.body_start :])
    return found
