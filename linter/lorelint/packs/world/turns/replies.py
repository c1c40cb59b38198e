"""Read the JSON in a model's reply, and word the errors that go back to the model."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from lorelint.documents.field_path import parse_key_path
from lorelint.documents.json import load_json, nesting
from lorelint.documents.text import Malformed, normalized
from lorelint.model import Finding, KeyPath, Refused, dotted
from lorelint.packs.world.model_output.debris import REASONING_TAGS, strip_debris
from lorelint.packs.world.model_output.replies import skip_reasoning
from lorelint.regex import regex
from lorelint.rules.rule import silence
from lorelint.wording import quoted

CANNOT_APPLY = "cannot-apply"
"""The `rule` of an error that no other turn would escape: the world or the call is at fault."""

_MAX_ERRORS = 20
_MAX_TURN_BYTES = 64 * 1024

_OPENING_FENCE = regex(r"(?P<fence>`{3,}+|~{3,}+)[ \t]*+\w*+\s*+")
# A closing tag that JSON or a fence follows. Inside a JSON string, a quotation mark after it would be `\"`.
_END_OF_REASONING = regex(rf'</(?:{REASONING_TAGS})>\s*+(?=\{{\s*+"|```|~~~)')
_START_OF_OBJECT = regex(r'\{\s*+"')
_SHORTER_HINT = "Answer again with fewer and shorter memories, and finish the JSON."
_ESCAPES_HINT = 'Inside a text, write a quotation mark as `\\"` and a line break as `\\n`.'
_ONE_OBJECT_HINT = 'Answer with one JSON object and nothing else: `{"memories": [{"body": "…"}]}`.'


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


def turn_refusal(errors: Iterable[TurnError]) -> TurnRefused:
    """Return the exception for some errors, with each rule once for a field and `cannot-apply` first."""
    distinct: dict[object, TurnError] = {}
    reported_fields: set[str | None] = set()
    for error in sorted(errors, key=lambda error: error.rule != CANNOT_APPLY):
        # An invalid value is set aside, and must not then be called missing as well.
        if error.rule == "missing-field" and error.field in reported_fields:
            continue
        reported_fields.add(error.field)
        if error.field:
            distinct.setdefault((error.field, error.rule), error)
        else:
            distinct.setdefault(error, error)
    shown = tuple(distinct.values())[:_MAX_ERRORS]
    lines = ["Nothing was written."] + [str(error) for error in shown]
    refusal = TurnRefused("\n".join(lines), field=shown[0].field)
    refusal.errors = shown
    return refusal


def error_at(keys: KeyPath, rule: str, message: str, hint: str | None = None) -> TurnError:
    """Return an error about the field of a turn at a key path."""
    return TurnError(dotted(keys) or None, rule, message, hint or None)


def memory_error(index: int, finding: Finding) -> TurnError:
    """Turn a finding in the file that one of a turn's memories would become into an error of the turn."""
    keys_in_memory = parse_key_path(finding.field) or ("body",)
    keys = ("memories", index, *keys_in_memory)
    if finding.rule == "multiple-memories":
        return error_at(keys, "invalid-field", "the body holds fields", "Write only prose.")
    # A model cannot follow the advice on silencing a rule.
    hint = (finding.hint or "").replace(silence(finding.rule), "").strip()
    return error_at(keys, finding.rule, finding.message, hint)


class ParsedTurn(NamedTuple):
    """A turn's values. It `had_debris` if the reply held anything around them."""

    data: dict[str, Any]
    had_debris: bool


def parse_turn(turn: object) -> ParsedTurn:
    """Parse a turn, given as a mapping or as a model's reply. Raise `TurnRefused` if it is unreadable."""
    reply = _as_text(turn)
    json_text = _extract_json(reply)
    try:
        data = load_json(json_text)
    except Malformed as error:
        raise _syntax_error(error, json_text.rstrip()) from None
    if not isinstance(data, dict):
        raise _unreadable("it is not a JSON object")
    return ParsedTurn(data, had_debris=json_text != reply)


def _unreadable(message: str, hint: str = _ONE_OBJECT_HINT, rule: str = "invalid-json") -> TurnRefused:
    return turn_refusal([TurnError(None, rule, message, hint)])


def _as_text(turn: object) -> str:
    """Return a turn as text of a bounded size. A mapping becomes JSON, so that it meets the same limits."""
    if not isinstance(turn, str | bytes):
        try:
            turn = json.dumps(turn, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError):
            raise _unreadable("it holds something that JSON cannot") from None
    if isinstance(turn, str):
        # One character beyond the limit is enough to be refused, so the rest is not encoded.
        turn = turn[: _MAX_TURN_BYTES + 1].encode(errors="surrogatepass")
    if len(turn) > _MAX_TURN_BYTES:
        message = f"it is larger than the limit of {_MAX_TURN_BYTES // 1024} KiB"
        raise _unreadable(message, _SHORTER_HINT, "turn-too-large")
    try:
        return normalized(turn.decode()).strip()
    except UnicodeDecodeError:
        raise _unreadable("it is not UTF-8 text", "Send it as UTF-8.") from None


def _extract_json(reply: str) -> str:
    """Return a reply without its reasoning, its last tags, or a code fence and the chatter around that."""
    text = reply
    if not text.startswith("{"):
        text = _without_reasoning(text)
    opening = _OPENING_FENCE.search(text)
    if text.startswith("{") or opening is None:
        return _without_trailing_debris(text)
    above = text[: opening.start()]
    inside, closing, below = text[opening.end() :].rpartition(opening["fence"])
    if not closing:
        raise _unreadable("its code fence is never closed, so it may be cut off", _SHORTER_HINT)
    if _START_OF_OBJECT.search(above + below):
        raise _unreadable("it has JSON outside its code fence too")
    return inside


def _without_reasoning(text: str) -> str:
    """Return a reply from the end of its reasoning. Raise `TurnRefused` if it is cut off inside that."""
    try:
        text = skip_reasoning(text)
    except Refused:
        raise _unreadable("it is cut off inside the reasoning", "Think less, and finish the JSON.") from None
    if text.startswith(("{", "```", "~~~")):
        return text
    # The opening tag is often part of the prompt.
    closing_tag = _END_OF_REASONING.search(text)
    if closing_tag:
        return text[closing_tag.end() :]
    return text


def _without_trailing_debris(text: str) -> str:
    """Drop what follows the last `}`, if that is nothing but debris."""
    body, brace, tail = text.rpartition("}")
    if strip_debris(tail).strip():
        return text
    return body + brace


def _syntax_error(error: Malformed, text: str) -> TurnRefused:
    """Explain to a model why its text is not JSON."""
    if not text:
        return _unreadable("it is empty")
    unparsed = ""
    where = ""
    if error.span:
        unparsed = text[error.span[0] :]
        excerpt = " ".join(unparsed[:200].split())
        where = f", at {quoted(excerpt, 40)}"
    has_open_brackets = text.startswith("{") and nesting(text)[-1] > 0
    # A stray quotation mark upsets the count of brackets too, but stops the decoder well before the end.
    has_later_quotes = '"' in unparsed[1:].replace('\\"', "")
    if has_open_brackets and not has_later_quotes:
        return _unreadable("it is cut off before its last `}`", _SHORTER_HINT)
    hint = _ONE_OBJECT_HINT
    if text.startswith("{") and text.endswith("}"):
        hint += " " + _ESCAPES_HINT
    return _unreadable(f"it is not valid JSON{where}: {error.message}", hint)
