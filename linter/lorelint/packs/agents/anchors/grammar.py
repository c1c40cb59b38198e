"""The grammar of an anchor's dense string: its faults, its watchers and how it reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lorelint.model import Span
from lorelint.packs.agents.anchors.tokens import Lexicon, Token, tokenize

MAX_DEPTH = 64
MAX_LENGTH = 150
"""An anchor with more words, symbols and operators than this is long."""

_MAX_FAULTS = 50
_TERMS = ("word", "symbol", "unknown")
_LOOKALIKES = {"∆": "Δ", "△": "Δ", "▽": "∇", "⍺": "α", "∝": "α", "≡": "Ξ", "｛": "{", "｝": "}", "；": ";"}


class GrammarFault(NamedTuple):
    """One mistake, with its offsets in the dense string."""

    span: Span
    message: str
    hint: str


@dataclass(frozen=True)
class Parsed:
    """A dense string, read.

    `faults` are the first fifty, in order. `length` counts words, symbols and operators. `watchers`
    has the meanings of the watcher symbols found, by kind, but for those under "not".
    """

    tokens: tuple[Token, ...]
    faults: tuple[GrammarFault, ...]
    length: int
    watchers: Mapping[str, tuple[str, ...]]


def parse(dense: str, lexicon: Lexicon) -> Parsed:
    """Read a dense string. Whatever is wrong with it is in the result's `faults`."""
    tokens = tuple(tokenize(dense, lexicon))
    faults = sorted([*_unknown_symbols(tokens), *_structure_faults(tokens)])
    length = sum(token.kind in _TERMS or token.kind == "operator" for token in tokens)
    return Parsed(tokens, tuple(faults[:_MAX_FAULTS]), length, _watchers(tokens, lexicon))


def decode(parsed: Parsed) -> str:
    """The string in words, on one line: "is captain, containing (ship; crew), not pirate"."""
    parts: list[str] = []
    previous: Token | None = None
    new_segment = in_clause = False
    for token in parsed.tokens:
        if token.kind == "separator":
            new_segment, in_clause = True, False
            continue
        if previous is None or previous.kind == "open" or token.kind == "close":
            gap = ""
        elif new_segment:
            gap = "; "
        else:
            gap = _gap(previous, token, in_clause)
        reading = {"{": "(", "}": ")", "Δ": "note:"}.get(token.text, token.reading)
        if token.watches and previous and previous.kind == "symbol" and not new_segment:
            # Run together, a captain and a moon would read "captain night".
            reading = f"({token.watches}: {reading})"
        parts += (gap, reading)
        in_clause = token.kind != "open" and (in_clause or token.kind not in _TERMS)
        previous, new_segment = token, False
    return "".join(parts)


def _gap(previous: Token, token: Token, in_clause: bool) -> str:
    if token.kind == "word" and not token.text.strip(".,"):
        return ""
    # Words that no operator governs are the subject of an "is" that follows them.
    new_clause = token.kind == "operator" and (in_clause or token.text != "α")
    pause = new_clause or previous.kind == "close"
    return ", " if pause and not previous.reading.endswith((",", ".")) else " "


def _unknown_symbols(tokens: Sequence[Token]) -> Iterator[GrammarFault]:
    # One line in the lexicon mends every use of a symbol, so only the first is reported.
    first_uses = {token.text: token.span for token in reversed(tokens) if token.kind == "unknown"}
    for symbol, span in first_uses.items():
        shown = f"`{symbol[:20]}`"
        if not symbol[0].isprintable():
            shown = f"an invisible character (U+{ord(symbol[0]):04X})"
            hint = "Delete it."
        elif symbol in _LOOKALIKES:
            hint = f"Did you mean `{_LOOKALIKES[symbol]}`? The two only look alike."
        else:
            hint = "Add it with its meaning under `symbols` in `lexicon.yaml`, or write a word instead."
        yield GrammarFault(span, f"{shown} is not in the lexicon", hint)


def _structure_faults(tokens: Sequence[Token]) -> Iterator[GrammarFault]:
    # Each open brace, with the operator that applies to its group.
    groups: list[tuple[Token, Token | None]] = []
    waiting: Token | None = None
    terms_end = 0
    for token in tokens:
        if token.kind in _TERMS:
            waiting, terms_end = None, token.span[1]
        elif token.kind == "open":
            if len(groups) == MAX_DEPTH:
                message = f"braces are nested more than {MAX_DEPTH} deep"
                yield GrammarFault(token.span, message, "Close some groups before opening this one.")
                return
            groups.append((token, waiting))
            waiting = None
        elif token.kind == "close" and not groups:
            yield GrammarFault(
                token.span, "this `}` closes nothing", "Remove it, or add `{` where its group starts."
            )
        else:
            if waiting:
                yield _idle(waiting, token if token.kind == "operator" else None)
                terms_end = waiting.span[1]  # The group around it is not empty as well.
            waiting = token if token.kind == "operator" else None
            if token.kind == "close":
                brace, operator = groups.pop()
                if operator and terms_end <= brace.span[0]:
                    yield _idle(operator)
                    terms_end = token.span[1]
    if waiting:
        yield _idle(waiting)
    for brace, _ in groups:
        yield GrammarFault(
            brace.span, "this `{` is never closed", "Add `}` where its group ends, or remove it."
        )


def _idle(operator: Token, rival: Token | None = None) -> GrammarFault:
    hint = "Write what it applies to straight after it, or remove it."
    if rival:
        hint = (
            f"What follows belongs to `{rival.text}` alone. Keep one of the two, or put a word between them."
        )
    return GrammarFault(
        operator.span, f"`{operator.text}` ({operator.reading}) has no word or symbol after it", hint
    )


def _watchers(tokens: Sequence[Token], lexicon: Lexicon) -> dict[str, tuple[str, ...]]:
    affirmed = list(_affirmed(tokens))
    found = {
        kind: tuple(dict.fromkeys(table[symbol] for symbol in affirmed if symbol in table))
        for kind, table in lexicon.watchers.items()
    }
    return {kind: meanings for kind, meanings in found.items() if meanings}


def _affirmed(tokens: Sequence[Token]) -> Iterator[str]:
    """The words and symbols that no "not" governs."""
    denied_groups = [False]
    denied = False
    for token in tokens:
        if token.kind in _TERMS:
            if not (denied or denied_groups[-1]):
                yield token.text.rstrip(".,") if token.kind == "word" else token.text
            continue
        if token.kind == "open":
            denied_groups.append(denied or denied_groups[-1])
        elif token.kind == "close" and len(denied_groups) > 1:
            denied_groups.pop()
        denied = token.text == "∇"
