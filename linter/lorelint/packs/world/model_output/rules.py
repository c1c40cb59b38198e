"""What a model, or a hasty hand, leaves behind in a file that is otherwise sound."""

from collections.abc import Iterator

from lorelint.documents.rendering import comments_blanked
from lorelint.documents.text import spliced
from lorelint.documents.values import WAS
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.prose import is_unfinished
from lorelint.packs.world.model_output.debris import find_debris, tidied
from lorelint.records.record import Record
from lorelint.rules.rule import UNSAFE, Problem, at, rule, silence
from lorelint.wording import quoted

_WHAT = {
    "reasoning": "a tag of a model's reasoning",
    "tool call": "the start of a model's call to a tool",
    "tag": "a tag that a model left behind",
    "fence": "a stray code fence",
    "remark": "a model's remark to whoever asked it",
    "json": "a piece of the JSON around a model's reply",
    "escape": "where a line break was meant",
}
_BY_HAND = (
    "Delete it, and any words that are the model's and not the NPC's. Once it is published, deleting words "
    "needs `lorelint amend`."
)


@rule("model-debris", Severity.WARNING, "memory", repair=UNSAFE)
def model_debris(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's text holds a model's scaffolding.

    That is a tag of its reasoning or of a call to a tool, a stray code fence and the chatter after it, the
    end of a JSON reply, an offer of another version, or `\\n` for a line break. The next model would read it
    as the NPC's thought. Comments, code, and a tag that is a word in a sentence are left alone.

    Delete the scaffolding. `lorelint fix --unsafe` takes it out, even of a published memory. Words go too
    only if they stand between two tags, or are cut off by one and read as the model's own talk, such as
    "The user wants…" or "Let me know if…".
    """
    if not memory.prose or not find_debris(memory.prose):
        return
    start, end = memory.body_span()
    body = memory.text[start:end]
    pieces, clear = find_debris(body), tidied(body)
    for piece in [piece for piece in pieces if not piece.extent][:1] or pieces[:1]:
        first, last = piece.marks[0]
        hint, fix = _BY_HAND, None
        if not find_debris(clear):
            fix = Fix((Rewrite(spliced(memory.text, [((start, end), clear)])),), safe=False)
            has_words = piece.extent != piece.marks[0]
            hint = "Delete it, with the model's own words." if has_words else "Delete it."
        if piece.kind == "escape":
            hint = "Start a new line in its place. If it is part of a path, put that in backticks."
        message = f"this memory holds {quoted(body[first:last])}, {_WHAT[piece.kind]}"
        if piece.kind == "fence":
            message = f"this memory holds {_WHAT['fence']}"
        yield Problem(Place(span=(start + first, start + last)), message, hint, fix)


@rule("unfinished-body", Severity.WARNING, "memory")
def unfinished_body(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory stops in the middle of a sentence.

    The model probably ran out of room. A text may end in any stop, dash, quotation mark or emoji, and
    verse, lists, signatures and scripts without capital letters need none.

    Finish the sentence, or end it with `…` if the NPC trails off. Once it is published, that takes
    `lorelint amend`.
    """
    prose = memory.prose
    if prose and prose[-1] != "." and is_unfinished(prose) and not find_debris(prose):
        word = prose.split()[-1][-40:]
        end = memory.body_start + len(comments_blanked(memory.text[memory.body_start :]).rstrip())
        yield Problem(
            Place(span=(max(end - len(word), memory.body_start), end)),
            f"this memory stops in the middle of a sentence, at {quoted(word)}",
            f"Finish the sentence, or end it with `…` if the NPC trails off. {silence('unfinished-body')}",
        )


@rule("stand-in", Severity.OFF, "memory")
def stand_in(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory holds a value that `lorelint fix` guessed.

    A `*` under `[aliases]`, or an entry under `[defaults]`, writes a stand-in, and keeps what the field
    held in an `x-was-` line. Turn this rule on to list them.

    Choose a better value or keep this one, and delete the `x-was-` line. A stand-in may be replaced even
    once it is published.
    """
    fields = memory.data or {}
    for mark, was in fields.items():
        if mark.startswith(WAS) and (name := mark.removeprefix(WAS)) in fields:
            instead = "a missing value" if was is None else quoted(was)
            yield Problem(
                at(name),
                f"{quoted(name)} is {quoted(fields[name])}, which only stands in for {instead}",
                f"Choose a better value or keep this one, and delete the {quoted(mark)} line.",
            )


RULES = (model_debris, unfinished_body, stand_in)
