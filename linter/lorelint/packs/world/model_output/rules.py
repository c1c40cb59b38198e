"""The rules about what a model, or a hasty hand, leaves behind in a memory that is otherwise valid."""

from collections.abc import Iterator

from lorelint.documents.rendering import with_comments_as_spaces
from lorelint.documents.text import spliced
from lorelint.documents.values import WAS_PREFIX
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.prose import is_unfinished
from lorelint.packs.world.model_output.debris import Debris, find_debris, strip_debris
from lorelint.records.record import Record
from lorelint.rules.rule import UNSAFE, Problem, at, rule, silence
from lorelint.wording import quoted

_DESCRIPTIONS = {
    "reasoning": "a tag of a model's reasoning",
    "tool call": "the start of a model's call to a tool",
    "tag": "a tag that a model left behind",
    "remark": "a model's remark to whoever asked it",
    "json": "a piece of the JSON around a model's reply",
    "escape": "where a line break was meant",
}
_MAX_WORD_SHOWN = 40
_DELETE_BY_HAND = (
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
    # The search is made again in the body as it is written, whose offsets lead to places in the file.
    body_start, body_end = memory.body_span()
    body = memory.text[body_start:body_end]
    pieces = find_debris(body)
    if not pieces:
        return
    # Point first at what only a person can take out.
    uncertain = [piece for piece in pieces if piece.extent is None]
    piece = (uncertain or pieces)[0]

    fix = None
    clean_body = strip_debris(body)
    if not find_debris(clean_body):
        clean_text = spliced(memory.text, [((body_start, body_end), clean_body)])
        fix = Fix((Rewrite(clean_text),), safe=False)

    start, end = piece.marks[0]
    if piece.kind == "fence":
        message = "this memory holds a stray code fence"
    else:
        message = f"this memory holds {quoted(body[start:end])}, {_DESCRIPTIONS[piece.kind]}"
    place = Place(span=(body_start + start, body_start + end))
    yield Problem(place, message, _debris_hint(piece, is_fixable=fix is not None), fix)


def _debris_hint(piece: Debris, is_fixable: bool) -> str:
    """Return the advice on a piece of debris, by its kind and by how much must be deleted with it."""
    if piece.kind == "escape":
        return "Start a new line in its place. If it is part of a path, put that in backticks."
    if not is_fixable:
        return _DELETE_BY_HAND
    if piece.extent == piece.marks[0]:
        return "Delete it."
    return "Delete it, with the model's own words."


@rule("unfinished-body", Severity.WARNING, "memory")
def unfinished_body(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory stops in the middle of a sentence.

    The model probably ran out of room. A text may end in any stop, dash, quotation mark or emoji, and
    verse, lists, signatures and scripts without capital letters need none.

    Finish the sentence, or end it with `…` if the NPC trails off. Once it is published, that takes
    `lorelint amend`.
    """
    prose = memory.prose
    if not prose or prose.endswith(".") or not is_unfinished(prose):
        return
    if find_debris(prose):
        return  # `model-debris` reports this memory, and its ending may be the model's.
    last_word = prose.split()[-1][-_MAX_WORD_SHOWN:]
    body = with_comments_as_spaces(memory.text[memory.body_start :])
    end = memory.body_start + len(body.rstrip())
    start = max(end - len(last_word), memory.body_start)
    yield Problem(
        Place(span=(start, end)),
        f"this memory stops in the middle of a sentence, at {quoted(last_word)}",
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
    for key, old_value in fields.items():
        name = key.removeprefix(WAS_PREFIX)
        if not key.startswith(WAS_PREFIX) or name not in fields:
            continue
        replaced = "a missing value" if old_value is None else quoted(old_value)
        yield Problem(
            at(name),
            f"{quoted(name)} is {quoted(fields[name])}, which only stands in for {replaced}",
            f"Choose a better value or keep this one, and delete the {quoted(key)} line.",
        )


RULES = (model_debris, unfinished_body, stand_in)
