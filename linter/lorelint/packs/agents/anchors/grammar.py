"""The grammar of an anchor's dense string: its faults, its watchers and its meaning in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lorelint.model import Span
from lorelint.packs.agents.anchors.tokens import DenseToken, Lexicon, tokenize

MAX_DEPTH = 64
MAX_LENGTH = 150
"""An anchor with more words, symbols and operators than this is long."""

_MAX_FAULTS = 50
_TERMS = ("word", "symbol", "unknown")
"""The kinds of token that an operator can apply to."""
_IS = "α"
_NOT = "∇"
_PUNCTUATED = {"{": "(", "}": ")", "Δ": "note:"}
_LOOKALIKES = {"∆": "Δ", "△": "Δ", "▽": "∇", "⍺": "α", "∝": "α", "≡": "Ξ", "｛": "{", "｝": "}", "；": ";"}


class GrammarFault(NamedTuple):
    """One mistake, with its offsets in the dense string."""

    span: Span
    message: str
    hint: str


@dataclass(frozen=True)
class ParsedDense:
    """A parsed dense string.

    `faults` are the first fifty, in order. `length` counts words, symbols and operators. `watchers`
    has the times, moods and locations that the string names, except those under "not".
    """

    tokens: tuple[DenseToken, ...]
    faults: tuple[GrammarFault, ...]
    length: int
    watchers: Mapping[str, tuple[str, ...]]


def parse(dense: str, lexicon: Lexicon) -> ParsedDense:
    """Parse a dense string. Whatever is wrong with it is in the result's `faults`."""
    tokens = tuple(tokenize(dense, lexicon))
    faults = sorted([*_unknown_symbols(tokens), *_StructureCheck().run(tokens)])
    length = sum(token.kind in _TERMS or token.kind == "operator" for token in tokens)
    return ParsedDense(tokens, tuple(faults[:_MAX_FAULTS]), length, _watchers(tokens, lexicon))


def decode(parsed: ParsedDense) -> str:
    """Return a dense string in words, on one line: "is captain, containing (ship; crew), not pirate"."""
    parts: list[str] = []
    previous: DenseToken | None = None
    is_after_separator = False
    is_in_clause = False
    for token in parsed.tokens:
        if token.kind == "separator":
            is_after_separator = True
            is_in_clause = False
            continue
        reading = _PUNCTUATED.get(token.text, token.reading)
        if previous is not None:
            parts.append(_gap(previous, token, is_after_separator, is_in_clause))
            if token.watcher and previous.kind == "symbol" and not is_after_separator:
                # Run together, a captain and a moon would read "captain night".
                reading = f"({token.watcher}: {reading})"
        parts.append(reading)
        if token.kind == "open":
            is_in_clause = False
        elif token.kind not in _TERMS:
            is_in_clause = True
        previous = token
        is_after_separator = False
    return "".join(parts)


def _gap(previous: DenseToken, token: DenseToken, is_after_separator: bool, is_in_clause: bool) -> str:
    """Return the space or punctuation to write between two tokens."""
    if previous.kind == "open" or token.kind == "close":
        return ""
    if is_after_separator:
        return "; "
    # A lone comma or full stop is read as a word, and takes no space before it.
    if token.kind == "word" and not token.text.strip(".,"):
        return ""
    # Words that no operator governs are the subject of an "is" that follows them.
    starts_clause = token.kind == "operator" and (is_in_clause or token.text != _IS)
    needs_pause = starts_clause or previous.kind == "close"
    if needs_pause and not previous.reading.endswith((",", ".")):
        return ", "
    return " "


def _unknown_symbols(tokens: Sequence[DenseToken]) -> Iterator[GrammarFault]:
    """Yield a fault for the first use of each unknown symbol, since one lexicon entry settles them all."""
    first_uses: dict[str, Span] = {}
    for token in tokens:
        if token.kind == "unknown":
            first_uses.setdefault(token.text, token.span)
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


@dataclass
class _Group:
    """An open brace, and the operator that applies to the group which it starts."""

    brace: DenseToken
    operator: DenseToken | None


class _StructureCheck:
    """Finds the braces that do not pair up, and the operators that apply to nothing."""

    def __init__(self) -> None:
        self._faults: list[GrammarFault] = []
        self._groups: list[_Group] = []
        # The operator that is still waiting for its word, symbol or group.
        self._pending: DenseToken | None = None
        # Where the last term ends. A group that opened after this is empty so far.
        self._content_end = 0

    def run(self, tokens: Sequence[DenseToken]) -> list[GrammarFault]:
        """Return the faults in a dense string's tokens. Stop at a brace that is nested too deep."""
        for token in tokens:
            if token.kind in _TERMS:
                self._pending = None
                self._content_end = token.span[1]
            elif token.kind == "open":
                if len(self._groups) == MAX_DEPTH:
                    message = f"braces are nested more than {MAX_DEPTH} deep"
                    self._report(token, message, "Close some groups before opening this one.")
                    return self._faults
                self._groups.append(_Group(token, self._pending))
                self._pending = None
            elif token.kind == "close":
                self._close_group(token)
            elif token.kind == "operator":
                self._report_pending(next_operator=token)
                self._pending = token
            else:
                self._report_pending()
        self._report_pending()
        for group in self._groups:
            self._report(
                group.brace, "this `{` is never closed", "Add `}` where its group ends, or remove it."
            )
        return self._faults

    def _close_group(self, brace: DenseToken) -> None:
        """End the innermost group. Report a `}` with no group, and an operator whose group is empty."""
        if not self._groups:
            self._report(brace, "this `}` closes nothing", "Remove it, or add `{` where its group starts.")
            return
        self._report_pending()
        group = self._groups.pop()
        is_empty = self._content_end <= group.brace.span[0]
        if group.operator and is_empty:
            self._report_dangling(group.operator)
            self._content_end = brace.span[1]

    def _report_pending(self, next_operator: DenseToken | None = None) -> None:
        """Report the operator that is waiting, if any, now that nothing can follow it."""
        if self._pending is None:
            return
        self._report_dangling(self._pending, next_operator)
        # One fault is enough: do not call the group around it empty as well.
        self._content_end = self._pending.span[1]
        self._pending = None

    def _report_dangling(self, operator: DenseToken, next_operator: DenseToken | None = None) -> None:
        """Report an operator that applies to nothing. `next_operator` is one that directly follows it."""
        hint = "Write what it applies to straight after it, or remove it."
        if next_operator:
            hint = (
                f"What follows belongs to `{next_operator.text}` alone. "
                "Keep one of the two, or put a word between them."
            )
        self._report(operator, f"`{operator.text}` ({operator.reading}) has no word or symbol after it", hint)

    def _report(self, token: DenseToken, message: str, hint: str) -> None:
        self._faults.append(GrammarFault(token.span, message, hint))


def _watchers(tokens: Sequence[DenseToken], lexicon: Lexicon) -> dict[str, tuple[str, ...]]:
    """Return the times, moods and locations that the tokens name, each once, except those under "not"."""
    terms = list(_affirmed_terms(tokens))
    watchers = {}
    for watcher, table in lexicon.watchers.items():
        meanings = [table[term] for term in terms if term in table]
        if meanings:
            watchers[watcher] = tuple(dict.fromkeys(meanings))
    return watchers


def _affirmed_terms(tokens: Sequence[DenseToken]) -> Iterator[str]:
    """Yield the words and symbols that no "not" applies to."""
    # One item for the string as a whole, and one for each brace that is open.
    is_group_negated = [False]
    is_after_not = False
    for token in tokens:
        is_negated = is_after_not or is_group_negated[-1]
        if token.kind not in _TERMS:
            if token.kind == "open":
                is_group_negated.append(is_negated)
            elif token.kind == "close" and len(is_group_negated) > 1:
                is_group_negated.pop()
            is_after_not = token.text == _NOT
        elif is_negated:
            continue
        elif token.kind == "word":
            yield token.text.rstrip(".,")
        else:
            yield token.text
