"""The rules about a memory's body."""

from collections.abc import Iterator

from lorelint.documents.prose import meaning
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.prose import count_sentences, is_first_person, is_hedged, may_be_english
from lorelint.records.record import Record
from lorelint.rules.rule import Problem, rule, silence
from lorelint.wording import counted, quoted

_FEWEST_SENTENCES = 2
_MOST_SENTENCES = 5


def _at_body(memory: Record, message: str, hint: str) -> Problem:
    """Return a problem with a memory's whole body. Rewrapping the text does not make it a new one."""
    return Problem(Place(span=memory.body_span()), message, hint, offending=meaning(memory.prose or ""))


@rule("empty-body", Severity.ERROR, "memory")
def empty_body(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory has no text.

    The body is what a model reads when the NPC remembers. A comment (`<!-- … -->`) does not count.

    Below the fields, write two to five sentences in the NPC's own voice.
    """
    if memory.prose != "":
        return
    start, end = memory.body_span()
    place = Place(span=(start, end)) if start < end else Place()
    hint = "Under the second `---`, write 2 to 5 sentences of the NPC's own thought."
    yield Problem(place, "this memory has no text", hint, offending="")


@rule("body-length", Severity.WARNING, "memory")
def body_length(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory is shorter than 2 sentences, or longer than 5.

    One sentence gives a model little to go on, and a long memory crowds the others out of a prompt.

    Add what the NPC felt or noticed to a short one. Cut a long one, or split it in two.
    """
    if not memory.prose:
        return
    count = count_sentences(memory.prose)
    if count < _FEWEST_SENTENCES:
        action = "Add what the NPC made of it."
    elif count > _MOST_SENTENCES:
        action = "Cut it to what the NPC would keep."
    else:
        return
    usual = f"{_FEWEST_SENTENCES} to {_MOST_SENTENCES}"
    message = f"this memory has {counted(count, 'sentence')}, and should have {usual}"
    yield _at_body(memory, message, f"{action} {silence('body-length')}")


@rule("impersonal-body", Severity.WARNING, "memory", reads=("source",), english=True)
def impersonal_body(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A first-hand memory is not told in the first person.

    A memory is the NPC's own thought, not a log entry. One with `source: direct` should say I, me, my,
    mine, myself, we, us or our.

    Rewrite it as the NPC would think it. If they only heard of it, change its `source`.
    """
    if not memory.prose or memory.fields["source"] != "direct" or folder.is_town:
        return
    if not is_first_person(memory.prose) and may_be_english(memory.prose):
        hint = f"Tell it as {folder.name} would think it. {silence('impersonal-body')}"
        yield _at_body(memory, "this memory never says I, me, my or we, so it reads like a log", hint)


@rule("unhedged-rumor", Severity.WARNING, "memory", reads=("type",), english=True)
def unhedged_rumor(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A rumor is told as plain fact.

    A model will repeat it as the truth unless the text says that it was only heard, or doubts it.

    Add some doubt, such as "I heard that…" or "They say…".
    """
    text = memory.prose
    if memory.fields["type"] == "rumor" and text and not is_hedged(text) and may_be_english(text):
        hint = f"Say who told it, or doubt it: “I heard…”, “word is…”, “maybe…”. {silence('unhedged-rumor')}"
        yield _at_body(memory, "this rumor is told as plain fact", hint)


@rule("duplicate-memory", Severity.WARNING, "memory", compares=True)
def duplicate_memory(memory: Record, folder: Folder) -> Iterator[Problem]:
    """An NPC has the same memory twice.

    Two files with the same body usually mean that an engine saved twice, or that a copy was never
    rewritten. The one that sorts later is reported.

    Rewrite or delete one of the two. Once it is published, that takes `lorelint amend`.
    """
    if memory.name in folder.repeats:
        message = f"this memory has the same text as {quoted(folder.repeats[memory.name], 300)}"
        yield _at_body(memory, message, f"Rewrite or delete it. {silence('duplicate-memory')}")


RULES = (empty_body, body_length, impersonal_body, unhedged_rumor, duplicate_memory)
