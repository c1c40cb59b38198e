"""A tool's answer or refusal as a result, of a size that leaves a model room to think."""

import json
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from mcp.types import CallToolResult, TextContent

from lorelint.actions.skipped import Skipped
from lorelint.mcp.tool import Answer
from lorelint.model import Refused
from lorelint.regex import regex
from lorelint.report.plain import encodable, printable, shortened

LARGEST_ANSWER = 40_000
_MOST_LINES = 10
_LONGEST_LINE = 400
_COMMAND = regex(r"`lorelint (anchor|ledger) (\w+)[^`]*`")


def _within(value: Any, items: int, letters: int) -> Any:
    if isinstance(value, Mapping):
        # An answer's own keys are few, so only a writer's group is ever cut.
        pairs = islice(value.items(), max(items, 12))
        return {_within(str(key), items, letters): _within(item, items, letters) for key, item in pairs}
    if isinstance(value, list | tuple):
        return [_within(item, items, letters) for item in value[:items]]
    return shortened(encodable(value), letters) if isinstance(value, str) else value


def _dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _fitted(answer: dict[str, Any]) -> dict[str, Any]:
    """The answer whole if it fits, and otherwise with shorter lists and texts, and a note that says so."""
    fitted: dict[str, Any] = _within(answer, LARGEST_ANSWER, LARGEST_ANSWER)
    items, letters = 512, 8_000
    while len(_dumped(fitted)) > LARGEST_ANSWER:
        note = f"Too long to give whole. Lists stop after {items} items, and texts keep {letters} characters."
        fitted = _within(answer, items, letters) | {"truncated": f"{note} Ask for less at a time."}
        items, letters = items // 2, max(letters // 2, 100)
    return fitted


def _lines(things: Sequence[object]) -> list[str]:
    lines = [shortened(printable(str(thing)), _LONGEST_LINE) for thing in things[:_MOST_LINES]]
    return lines + ([f"And {len(things) - len(lines):,} more."] if len(things) > len(lines) else [])


def _text(text: str) -> TextContent:
    text = encodable(text)
    if len(text) > LARGEST_ANSWER:
        note = "\n(Too long to give whole, so the middle is left out.)"
        text = shortened(text, LARGEST_ANSWER - len(note)) + note
    return TextContent(type="text", text=text)


def answered(answer: Answer, skipped: Sequence[Skipped]) -> CallToolResult:
    """Return a tool's answer as a result, with a warning for each file or line that it skipped."""
    warnings = _lines(skipped)
    if isinstance(answer, str):
        result = CallToolResult(content=[_text(answer)])
        if warnings:
            result.content.append(_text("\n".join(["Warnings:", *warnings])))
        return result
    if warnings:
        # Where a result has structured content, many clients show the model nothing else.
        answer = {"warnings": warnings, **answer}
    text = _dumped(_fitted(answer))
    return CallToolResult(content=[_text(text)], structured_content=json.loads(text))


def refused(error: Exception) -> CallToolResult:
    """Where a hint names a command, the model is told of the tool that does the same."""
    findings = error.findings if isinstance(error, Refused) else ()
    causes = [f"{each.field or each.path}: {each.message}. {each.hint or ''}".strip() for each in findings]
    text = "\n".join((str(error), *_lines(causes), *getattr(error, "__notes__", ())))
    return CallToolResult(content=[_text(_COMMAND.sub(r"`\1_\2`", text))], is_error=True)
