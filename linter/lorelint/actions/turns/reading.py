"""Reads a model's reply as a turn, and holds its shape and its texts to what may be saved."""

import json
from collections.abc import Iterator
from typing import Any

from lorelint.actions.authoring.souls import LARGEST_DRIFT
from lorelint.actions.turns.errors import TurnError, error_at, refusal
from lorelint.actions.turns.schema import memory_fields, state_fields
from lorelint.documents.json import load_json, nesting
from lorelint.documents.text import Malformed, composed, normalized
from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.lore.prose import visible
from lorelint.model import KeyPath
from lorelint.records.config import Config
from lorelint.records.souls import DRIFT_LISTS, traits
from lorelint.records.units import Folder
from lorelint.regex import regex
from lorelint.rules.remedies import readings
from lorelint.schema.validate import Schema
from lorelint.wording import choices, quoted, suggestion

LARGEST_TURN = 64 * 1024
MOST_MEMORIES = 20
MOST_ITEMS = 50

_FENCE = regex(r"(`{3,}+|~{3,}+)[ \t]*+\w*+\s*+")
_UNSAVABLE = regex("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MARKUP = regex(r"(?m)^[ \t]*+(?:---|\+\+\+|#{1,6} |<{7}|>{7})|```|~~~|<!--")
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


def _group(fields: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(required), "additionalProperties": False}


def _list(items: dict[str, Any], most: int = MOST_ITEMS) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _shape(config: Config, folder: Folder) -> Schema:
    """What `apply` reads. A memory's own fields are left to the rules, which know the aliases."""
    text = {"type": "string"}
    known = list(traits(folder.soul)) if folder.soul else []
    step = {"type": "number", "minimum": -LARGEST_DRIFT, "maximum": LARGEST_DRIFT}
    drift = _group({"trait": text | ({"enum": known} if known else {}), "drift": step}, "trait", "drift")
    memory: dict[str, Any] = {name: {"maxItems": MOST_ITEMS} for name in memory_fields(config, folder)}
    memory |= dict.fromkeys(("body", "gist", "slug"), text)
    memory |= {} if folder.is_town else dict.fromkeys(DRIFT_LISTS, _list(drift))
    state = {name: _list(text) if name == "tendencies" else text for name in state_fields(config, folder)}
    document = _group({"memories": _list(_group(memory, "body"), MOST_MEMORIES), **state})
    return Schema(document, config.settings.calendar, lambda _: False)


def _is_blank(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _without_blanks(value: Any, keys: KeyPath = ()) -> Any:
    """A model that must write every key has these ways to say nothing. A field's own value is left whole."""
    if isinstance(value, list):
        return [_without_blanks(item, (*keys, index)) for index, item in enumerate(value)]
    if isinstance(value, dict) and (len(keys) < 3 or keys[2] in DRIFT_LISTS):
        return {
            key: _without_blanks(item, (*keys, key)) for key, item in value.items() if not _is_blank(item)
        }
    return value


def _places(value: object, keys: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    yield keys, value
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield from _places(item, (*keys, key))


def _put(turn: dict[str, Any], keys: KeyPath, value: object) -> None:
    holder: Any = value_at(turn, keys[:-1])
    holder[keys[-1]] = value


def _unknown(shape: Schema, keys: KeyPath) -> TurnError:
    name, known = str(keys[-1]), shape.names_at(keys[:-1])
    hint = suggestion(name, known, f"Leave it out. The fields here are {choices(known, 'and')}.")
    return error_at(keys, "unknown-field", f"{quoted(name)} is not a field of a turn here", hint)


def _shape_errors(turn: dict[str, Any], shape: Schema, mended: set[str]) -> Iterator[TurnError]:
    # A schema lets a writer's own `x-` fields pass, but they are not a model's to set.
    for keys, _ in _places(turn):
        if keys and is_own(keys[-1]) and shape.names_at(keys[:-1]) and shape.at(keys) is None:
            yield _unknown(shape, keys)
    for fault in () if shape.surely_valid(turn) else shape.faults(turn):
        keys = fault.place.keys
        meant = (
            each for each in readings(value_at(turn, keys), shape.at(keys) or {}) if shape.accepts(keys, each)
        )
        if fault.rule == "unknown-field":
            yield _unknown(shape, keys)
        elif (value := next(meant, ABSENT)) is not ABSENT:
            _put(turn, keys, value)
            mended.add(fault.rule)
        else:
            yield error_at(keys, fault.rule, fault.message, fault.hint)


def _text_errors(turn: dict[str, Any], mended: set[str]) -> Iterator[TurnError]:
    for keys, value in list(_places(turn)):
        if not isinstance(value, str) or keys[-1] == "slug":
            continue
        text = composed(normalized(value)).strip()
        if keys[-1] == "gist":
            text = " ".join(text.split())
        if found := _UNSAVABLE.search(text):
            message = f"this holds the character U+{ord(found[0]):04X}, which is not text"
            yield error_at(keys, "invalid-field", message, "Leave it out.")
        elif keys[-1] in ("body", "gist") and (found := _MARKUP.search(text)):
            message = f"this holds {quoted(found[0].strip())}, which is markup"
            yield error_at(keys, "invalid-field", message, "Write plain sentences only.")
        elif keys[-1] == "body" and not visible(text):
            yield error_at(keys, "empty-body", "this memory has no text", "Write 2 to 5 sentences.")
        else:
            _put(turn, keys, text)


def well_formed(data: dict[str, Any], config: Config, folder: Folder, mended: set[str]) -> dict[str, Any]:
    """The turn less what is absent, with its slips mended and their rules added to `mended`."""
    turn: dict[str, Any] = _without_blanks(data)
    memories = turn.get("memories")
    for holder in (turn, *(memories if isinstance(memories, list) else ())):
        if isinstance(holder, dict) and holder.pop("date", None) is not None:
            mended.add("date-mismatch")
    errors = list(_text_errors(turn, mended))
    errors += _shape_errors(turn, _shape(config, folder), mended)
    if errors:
        raise refusal(errors)
    return turn
