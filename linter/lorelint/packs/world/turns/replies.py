"""What is wrong with a turn, in words that can go back to the model that wrote it."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from lorelint.documents.field_path import undotted
from lorelint.documents.json import load_json, nesting
from lorelint.documents.text import Malformed, normalized
from lorelint.model import Finding, KeyPath, Refused, dotted
from lorelint.packs.world.model_output.debris import REASONING_TAGS, tidied
from lorelint.packs.world.model_output.replies import skip_reasoning
from lorelint.regex import regex
from lorelint.rules.rule import silence
from lorelint.wording import quoted

_MOST_ERRORS = 20
CANNOT_APPLY = "cannot-apply"
"""The `rule` of an error that no other turn would escape: the world or the call is at fault."""


class TurnError(NamedTuple):
    """`field` is a path in the turn, such as `memories[0].type`, or None if the whole turn is at fault."""

    field: str | None
    rule: str
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        return f"{self.field or 'The turn'}: {self.message.removesuffix('.')}. {self.hint or ''}".strip()


class TurnRefused(Refused):
    """A turn has `errors`, and nothing was written. As text, it lists them for the model."""

    errors: tuple[TurnError, ...] = ()


def refusal(errors: Iterable[TurnError]) -> TurnRefused:
    """It has each rule once for a field. A value that was set aside is not called missing as well."""
    distinct: dict[object, TurnError] = {}
    faulty: set[str | None] = set()
    for error in sorted(errors, key=lambda error: error.rule != CANNOT_APPLY):
        if error.rule != "missing-field" or error.field not in faulty:
            distinct.setdefault((error.field, error.rule) if error.field else error, error)
        faulty.add(error.field)
    first = tuple(distinct.values())[:_MOST_ERRORS]
    refused = TurnRefused("\n".join(("Nothing was written.", *map(str, first))), field=first[0].field)
    refused.errors = first
    return refused


def error_at(keys: KeyPath, rule: str, message: str, hint: str | None = None) -> TurnError:
    return TurnError(dotted(keys) or None, rule, message, hint or None)


def of_memory(index: int, finding: Finding) -> TurnError:
    """A finding in the file that one of the turn's memories would become."""
    keys = undotted(finding.field) or ("body",)
    if finding.rule == "multiple-memories":
        return error_at(
            ("memories", index, *keys), "invalid-field", "the body holds fields", "Write only prose."
        )
    hint = (finding.hint or "").replace(silence(finding.rule), "").strip()
    return error_at(("memories", index, *keys), finding.rule, finding.message, hint)


LARGEST_TURN = 64 * 1024
_FENCE = regex(r"(`{3,}+|~{3,}+)[ \t]*+\w*+\s*+")
# The opening tag is often part of the prompt. In a JSON text, what follows a tag would have `\"`.
_END_OF_REASONING = regex(rf'</(?:{REASONING_TAGS})>\s*+(?=\{{\s*+"|```|~~~)')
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
        text = skip_reasoning(text)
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
