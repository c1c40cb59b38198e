"""Reads the JSON in a model's reply."""

import json
from typing import Any

from lorelint.documents.json import load_json, nesting
from lorelint.documents.text import Malformed, normalized
from lorelint.model import Refused
from lorelint.packs.world.model_output.debris import REASONING, tidied
from lorelint.packs.world.model_output.replies import after_reasoning
from lorelint.packs.world.turns.errors import TurnError, refusal
from lorelint.regex import regex
from lorelint.wording import quoted

LARGEST_TURN = 64 * 1024

_FENCE = regex(r"(`{3,}+|~{3,}+)[ \t]*+\w*+\s*+")
# The opening tag is often part of the prompt. In a JSON text, what follows a tag would have `\"`.
_END_OF_REASONING = regex(rf'</(?:{REASONING})>\s*+(?=\{{\s*+"|```|~~~)')
_OBJECT = regex(r'\{\s*+"')
_SHORTER = "Answer again with fewer and shorter memories, and finish the JSON."
_ESCAPES = 'Inside a text, write a quotation mark as `\\"` and a line break as `\\n`.'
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


def _past_reasoning(text: str) -> str:
    try:
        text = after_reasoning(text)
    except Refused:
        raise _unreadable("it is cut off inside the reasoning", "Think less, and finish the JSON.") from None
    end = None if text.startswith(("{", "```", "~~~")) else _END_OF_REASONING.search(text)
    return text[end.end() :] if end else text


def _json_in(reply: str) -> str:
    """A reply less its reasoning, its last tags, and a code fence with the chatter around it."""
    text = reply if reply.startswith("{") else _past_reasoning(reply)
    if text.startswith("{") or not (fence := _FENCE.search(text)):
        whole, brace, tail = text.rpartition("}")
        return whole + brace if tail and not tidied(tail).strip() else text
    inside, closing, below = text[fence.end() :].rpartition(fence[1])
    if not closing:
        raise _unreadable("its code fence is never closed, so it may be cut off", _SHORTER)
    if _OBJECT.search(text[: fence.start()] + below):
        raise _unreadable("it has JSON outside its code fence too")
    return inside


def parsed(turn: object, mended: set[str]) -> dict[str, Any]:
    """A turn's values, from a mapping or a reply. `mended` is told if anything around them is left out."""
    reply = _as_text(turn)
    if (text := _json_in(reply)) != reply:
        mended.add("model-debris")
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
    # A stray quotation mark upsets the count of brackets too, but stops the decoder well before the end.
    rest = text[error.span[0] :] if error.span else ""
    if text.startswith("{") and nesting(text)[-1] > 0 and '"' not in rest[1:].replace('\\"', ""):
        return _unreadable("it is cut off before its last `}`", _SHORTER)
    near = f", at {quoted(' '.join(text[error.span[0] :][:200].split()), 40)}" if error.span else ""
    hint = _ESCAPES if text.startswith("{") and text.endswith("}") else ""
    return _unreadable(f"it is not valid JSON{near}: {error.message}", f"{_ONE_OBJECT} {hint}".strip())
