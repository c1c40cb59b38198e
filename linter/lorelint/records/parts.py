"""The records inside an unreadable file, each as a repair would make it."""

from lorelint.documents.layout import field_line
from lorelint.documents.prose import visible
from lorelint.documents.recovery import salvage
from lorelint.records.read import Reader
from lorelint.records.record import Record

# Each mend corrects one mistake, and a file may have several.
_MOST_MENDS = 4


def _read_mended(reader: Reader, like: Record, text: str) -> Record:
    """Read a text at the path of the record `like`, and mend its front matter for as long as that helps."""
    record = reader.text(like.path, like.name, text)
    for _ in range(_MOST_MENDS):
        if not record.has_fault("broken-front-matter"):
            break
        mended = reader.mended(record.text)
        if mended is None:
            break
        record = reader.text(like.path, like.name, mended.text)
    return record


def recovered(reader: Reader, like: Record, text: str) -> Record:
    """Return a text as a record at the path of `like`, with its front matter mended if it can be.

    If its fields still cannot be parsed, pick out those that can be recognized, and take the rest as prose.
    """
    record = _read_mended(reader, like, text)
    if record.data is not None or not reader.kind.format.has_prose:
        return record
    fields, prose = salvage(record.text, reader.names)
    header = "".join(f"{field_line(key, value)}\n" for key, value in fields.items())
    record = reader.text(like.path, like.name, f"---\n{header}---\n")
    record.data = record.data or {}
    record.prose = visible(prose)
    return record


def parts(reader: Reader, record: Record) -> list[Record]:
    """Return each record that a file holds, with its `data` and `prose`.

    A readable file is one record. An unreadable one is read as a repair would leave it, and may give
    several: a program may have written two memories into one file, each with its own front matter.
    """
    if record.prose is not None:
        return [record]
    mended = _read_mended(reader, record, record.text)
    texts = [mended.text]
    if reader.kind.format.may_run_together:
        # With no telling where the first body starts, skip only the opening dashes.
        body_start = mended.body_start or mended.text.find("---") + len("---")
        texts = reader.kind.format.split(record.name, mended.text, body_start, reader.names)
    records = [recovered(reader, record, text) for text in texts]
    for part in records:
        if part.prose is None:
            part.prose = visible(part.text[part.body_start :])
    return records
