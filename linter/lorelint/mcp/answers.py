"""Turns a tool's answer or error into a result that is small enough to leave a model room to think."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from itertools import islice
from typing import Any

from mcp.types import CallToolResult, TextContent

from lorelint.actions.skipped import Skipped
from lorelint.mcp.tool import Answer
from lorelint.model import Refused
from lorelint.regex import regex
from lorelint.report.plain import encodable, printable, shortened

LARGEST_ANSWER = 40_000
_MAX_LINES = 10
_MAX_LINE_LENGTH = 400
# No answer has more keys of its own, so only a mapping that a writer made is ever cut.
_MIN_KEYS_KEPT = 12
# A subcommand in a hint, with any arguments: `lorelint GROUP COMMAND --flag`.
_SUBCOMMAND = regex(r"`lorelint (?P<group>\w+) (?P<command>\w+)[^`]*`")


def _truncated(value: Any, max_items: int, max_length: int) -> Any:
    """Return a copy of a value in which every list, mapping and text is cut to these limits."""
    if isinstance(value, Mapping):
        mapping = {}
        for key, item in islice(value.items(), max(max_items, _MIN_KEYS_KEPT)):
            mapping[_truncated(str(key), max_items, max_length)] = _truncated(item, max_items, max_length)
        return mapping
    if isinstance(value, list | tuple):
        return [_truncated(item, max_items, max_length) for item in value[:max_items]]
    if isinstance(value, str):
        return shortened(encodable(value), max_length)
    return value


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_within_limit(answer: dict[str, Any]) -> str:
    """Return an answer as JSON. If too long, shorten its lists and texts, with a note that says so."""
    text = _as_json(_truncated(answer, LARGEST_ANSWER, LARGEST_ANSWER))
    max_items = 512
    max_length = 8_000
    while len(text) > LARGEST_ANSWER:
        shorter = _truncated(answer, max_items, max_length)
        shorter["truncated"] = (
            f"Too long to give whole. Lists stop after {max_items} items, and texts keep {max_length} "
            "characters. Ask for less at a time."
        )
        text = _as_json(shorter)
        max_items //= 2
        max_length = max(max_length // 2, 100)
    return text


def _first_lines(items: Sequence[object]) -> list[str]:
    """Return a line for each of the first few items, and one that counts the rest."""
    lines = [shortened(printable(str(item)), _MAX_LINE_LENGTH) for item in items[:_MAX_LINES]]
    if len(items) > _MAX_LINES:
        lines.append(f"And {len(items) - _MAX_LINES:,} more.")
    return lines


def _text_content(text: str) -> TextContent:
    text = encodable(text)
    if len(text) > LARGEST_ANSWER:
        note = "\n(Too long to give whole, so the middle is left out.)"
        text = shortened(text, LARGEST_ANSWER - len(note)) + note
    return TextContent(type="text", text=text)


def answer_result(answer: Answer, skipped: Sequence[Skipped]) -> CallToolResult:
    """Return a tool's answer as a result, with a warning for each file or line that it skipped."""
    warnings = _first_lines(skipped)
    if isinstance(answer, str):
        result = CallToolResult(content=[_text_content(answer)])
        if warnings:
            result.content.append(_text_content("\n".join(["Warnings:", *warnings])))
        return result
    if warnings:
        # Where a result has structured content, many clients show the model nothing else.
        answer = {"warnings": warnings, **answer}
    text = _json_within_limit(answer)
    return CallToolResult(content=[_text_content(text)], structured_content=json.loads(text))


def _with_tools_for_commands(text: str, tool_names: Container[str]) -> str:
    """Replace each `lorelint GROUP COMMAND` in a text with the tool `GROUP_COMMAND`, if there is one."""

    def replacement(match: re.Match[str]) -> str:
        name = f"{match['group']}_{match['command']}"
        if name in tool_names:
            return f"`{name}`"
        return match[0]

    return _SUBCOMMAND.sub(replacement, text)


def error_result(error: Exception, tool_names: Container[str] = ()) -> CallToolResult:
    """Return an error as a result, with the findings that caused it."""
    causes = []
    if isinstance(error, Refused):
        for finding in error.findings:
            cause = f"{finding.field or finding.path}: {finding.message}. {finding.hint or ''}"
            causes.append(cause.strip())
    lines = [str(error), *_first_lines(causes), *getattr(error, "__notes__", ())]
    text = _with_tools_for_commands("\n".join(lines), tool_names)
    return CallToolResult(content=[_text_content(text)], is_error=True)
