"""What the atlas must not publish: comments, drafts and excluded files, and what findings say of them."""

import io
import json
import re
from collections.abc import Callable, Mapping
from typing import IO

from lorelint.documents import formats
from lorelint.documents.document import Document
from lorelint.documents.formats import Shape
from lorelint.documents.links import prepared_for_parser
from lorelint.documents.rendering import comment_spans, obsidian_comment_spans, without_comments
from lorelint.documents.text import MAX_BYTES, Malformed, normalized, spliced
from lorelint.engine.checking.run import check_state
from lorelint.model import Finding, Report, Span
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import Entry, entry_at, join, walk

_MAX_PAGE_BYTES = 64 * MAX_BYTES + 1
_YES = ("true", "yes", "on")
_NO = ("false", "no", "off")
# The fields by which site generators and Obsidian Publish hold a page back.
_DRAFT_MARKS = {"draft": _YES, "publish": _NO, "published": _NO}
# A line of YAML or TOML that gives a field a one-word value.
_FIELD_LINE = re.compile(r"""^["']?(\w+)["']?[ \t]*[:=][ \t]*["']?(\w+)""", re.MULTILINE)
_COMMENT_FINDERS = (obsidian_comment_spans, comment_spans)
# Any character but white space and the marks that open and close a comment.
_COMMENTED = re.compile(r"[^\s<!>%-]")
_ANY_PAGE = Shape(is_collection=True, may_lack_fields=True)
_WITHHELD = "The details involve text that the atlas leaves out. Run `lorelint check` to see them."


def public_text(record: Record) -> str:
    """Return a record's text, less the comments of both sorts if it is Markdown."""
    if not record.kind.format.has_prose and not _is_markdown(record.path):
        return record.text
    body = record.text[record.body_start :]
    for find_comments in _COMMENT_FINDERS:
        # What is indented below an admonition is prose, in which a comment is one.
        spans = find_comments(prepared_for_parser(body))
        body = spliced(body, [(span, "") for span in spans])
    return record.text[: record.body_start] + without_comments(body)


def _masked(text: str, spans: list[Span]) -> str:
    """Replace the letters in some spans with dots. Lines, columns and the comments' marks stay."""
    return spliced(text, [((start, end), _COMMENTED.sub("·", text[start:end])) for start, end in spans])


def _is_markdown(path: str) -> bool:
    _, _, ending = path.rpartition(".")
    return ending.lower() in formats.MARKDOWN.endings


def _parse_page(raw: bytes) -> Document:
    """Read any Markdown file as far as it can be made out, whether or not it is in a collection."""
    page = Document()
    page.text = normalized(raw.decode(json.detect_encoding(raw), "replace"))
    page.body_start = 0
    page.regions = ()
    page.faults = ()
    page.data = None
    formats.MARKDOWN.parse(page, _ANY_PAGE)
    return page


def _with_masked_comments(raw: bytes) -> bytes:
    """Return a Markdown file with the text of its comments replaced by dots."""
    if b"%%" not in raw and b"<!--" not in raw:
        return raw
    # Bytes that are not UTF-8 stay, so that the file is as unreadable as it was.
    text = normalized(raw.decode("utf-8-sig", "surrogateescape"))
    body_start = _parse_page(raw).body_start
    body = text[body_start:]
    for find_comments in _COMMENT_FINDERS:
        body = _masked(body, list(find_comments(prepared_for_parser(body))))
    return (text[:body_start] + body).encode(errors="surrogateescape")


def _is_marked_as_draft(page: Document) -> bool:
    """Return whether a page has a field such as `draft: true` or `publish: false`."""
    fields = list((page.data or {}).items())
    if page.faults:
        # A slip in the front matter must not publish the note.
        fields += _FIELD_LINE.findall(page.text)
    return any(str(value).lower() in _DRAFT_MARKS.get(name.lower(), ()) for name, value in fields)


class PublicFiles:
    """A snapshot of a project without its excluded files and drafts, and with its comments masked."""

    def __init__(self, state: State) -> None:
        self._files = state.snapshot
        self._excludes: Callable[[str], bool] = state.config.excludes
        self._hidden: dict[str, bool] = {}
        self._listings: dict[str, dict[str, Entry]] = {}

    def hides(self, path: str) -> bool:
        """Return whether a file is excluded, or is marked as a draft."""
        if path not in self._hidden:
            self._hidden[path] = self._excludes(path) or self._is_draft(path)
        return self._hidden[path]

    def _is_draft(self, path: str) -> bool:
        if not _is_markdown(path) or entry_at(self._files, path) is not Entry.FILE:
            return False
        try:
            return _is_marked_as_draft(_parse_page(self._files.read(path)))
        except Malformed:
            return False

    def _shows(self, path: str, entry: Entry) -> bool:
        """Return whether a file is public, or a folder holds any public file."""
        if entry is not Entry.FOLDER:
            return not self.hides(path)
        return any(not self.hides(inner) for inner, _ in walk(self._files, path))

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            entries = self._files.list(folder).items()
            shown = {name: entry for name, entry in entries if self._shows(join(folder, name), entry)}
            self._listings[folder] = shown
        return self._listings[folder]

    def read(self, path: str) -> bytes:
        """Return a file's bytes, with the comments masked if it is Markdown."""
        raw = self._files.read(path)
        if not _is_markdown(path):
            return raw
        if len(raw) > MAX_BYTES:
            with self._files.open(path) as stream:
                raw = stream.read(_MAX_PAGE_BYTES)
        return _with_masked_comments(raw)

    def open(self, path: str) -> IO[bytes]:
        if _is_markdown(path):
            return io.BytesIO(self.read(path))
        return self._files.open(path)

    def identity(self, path: str) -> str | None:
        return None


def _identity(finding: Finding) -> tuple[str, int, int, str, str]:
    return finding.path, finding.line, finding.column, finding.rule, finding.message


def public_report(state: State, files: PublicFiles, report: Report) -> Report:
    """Return the findings in the files that are shown, in words that give nothing else away.

    Any rule may quote any file. So the files are checked again with all that is hidden taken away,
    and a finding keeps its words only if that check gives them too.
    """
    shown = [finding for finding in report.findings if not files.hides(finding.path)]
    if not shown:
        return Report(report.files, ())
    paths = sorted({finding.path for finding in shown})
    public_check = check_state(State(files, state.config, memo={}), paths)
    public_findings = {_identity(finding): finding for finding in public_check.findings}
    rules = rules_of(state).by_name
    findings = []
    for finding in shown:
        public_finding = public_findings.get(_identity(finding))
        if public_finding:
            findings.append(public_finding._replace(fix=finding.fix))
        else:
            summary = rules[finding.rule].summary
            findings.append(finding._replace(message=summary, hint=_WITHHELD, excerpt="", offending=""))
    return Report(report.files, tuple(findings))
