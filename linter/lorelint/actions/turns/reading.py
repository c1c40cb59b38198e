"""Reads the JSON in a model's reply."""

import json
from typing import Any

from lorelint.actions.turns.errors import TurnError, refusal
from lorelint.documents.json import load_json, nesting
from lorelint.documents.text import Malformed, normalized
from lorelint.lore.replies import after_reasoning
from lorelint.model import Refused
from lorelint.regex import regex
from lorelint.wording import quoted

LARGEST_TURN = 64 * 1024

_FENCE = regex(r"(`{3,}+|~{3,}+)[ \t]*+\w*+\s*+")
_SHORTER = "Answer again with fewer and shorter memories, and finish the JSON."
_ONE_OBJECT = 'Answer with one JSON object and nothing else: `{"memories": [{"body": "…"}]}`.'


def _unreadable(message: str, hint: str = _ONE_OBJECT, rule: str = "invalid-json") -> Exception:
    return refusal([TurnError(None, rule, message, hint)])


def _as_text(turn: object) -> str:
    try:
        text = turn if isinstance(turn, str | bytes) else json.dumps(turn, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        raise _unreadable("it holds something that JSON cannot") from None
    raw = text if isinstance(text, bytes) else text[: LARGEST_TURN + 1].encode(errors="surrogatepass")
    if len(raw) > LARGEST_TURN:
        message = f"it is larger than the limit of {LARGEST_TURN // 1024} KiB"
        raise _unreadable(message, _SHORTER, "turn-too-large")
    try:
        return normalized(raw.decode()).strip()
    except UnicodeDecodeError:
        raise _unreadable("it is not UTF-8 text", "Send it as UTF-8.") from None


def parsed(turn: object) -> dict[str, Any]:
    """A turn's values, from a mapping, from JSON, or from JSON in a code fence."""
    text = _as_text(turn)
    try:
        text = text if text.startswith("{") else after_reasoning(text)
    except Refused:
        raise _unreadable("it is cut off inside the reasoning", "Think less, and finish the JSON.") from None
    if not text.startswith("{") and (fence := _FENCE.search(text)):
        text, closing, _ = text[fence.end() :].rpartition(fence[1])
        if not closing:
            raise _unreadable("its code fence is never closed, so it may be cut off", _SHORTER)
    try:
        data = load_json(text)
    except Malformed as error:
        raise _not_json(error, text.rstrip()) from None
    if not isinstance(data, dict):
        raise _unreadable("it is not a JSON object")
    return data


def _not_json(error: Malformed, text: str) -> Exception:
    if not text:
        return _unreadable("it is empty")
    if text.startswith("{") and nesting(text)[-1] > 0:
        return _unreadable("it is cut off before its last `}`", _SHORTER)
    near = f", at {quoted(' '.join(text[error.span[0] :][:200].split()), 40)}" if error.span else ""
    return _unreadable(f"it is not valid JSON{near}: {error.message}")
