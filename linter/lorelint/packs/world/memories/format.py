"""The format of a memory: Markdown with front matter, of which engines may write several into one file."""

import re
from itertools import pairwise

from lorelint.documents.document import Document
from lorelint.documents.fences import FENCE_LINE
from lorelint.documents.formats import MARKDOWN, FrontMatter, Shape
from lorelint.documents.recovery import DASHES, FieldNames, further_headers, salvage, without_fences
from lorelint.documents.rendering import without_comments
from lorelint.model import Fault, Place
from lorelint.regex import regex

# White space, `# headings`, and headings underlined with `=`.
_ONLY_HEADINGS = regex(r"(?:\s|#{1,6} .*+|.++\n=++(?!\S))*+")
_CODE_FENCE_AT_END = regex(r"\n(?P<line>```(?P<language>\w*)[ \t]*\n)\Z")


class MemoryFormat(FrontMatter):
    may_run_together = True
    wordless_fields = ("faded", "fade_date", "generated")

    def parse(self, document: Document, shape: Shape) -> None:
        """Parse a memory, and add a fault if another memory's front matter follows in its body."""
        super().parse(document, shape)
        if document.data is None:
            return
        offsets = further_headers(document.text[document.body_start :], shape.names)
        if not offsets:
            return
        start = document.body_start + offsets[0]
        place = Place(span=(start, start + len("---")))
        message = f"this file holds {len(offsets) + 1} memories, and each needs a file of its own"
        hint = "The second starts here. Move it, and any after it, into new files."
        document.faults += (Fault("multiple-memories", place, message, hint, hides=True),)

    def split(self, name: str, text: str, body_start: int, names: FieldNames) -> list[str]:
        """Return the memories in a file. The first is the one that the file's name stands for.

        Fields with no prose, or only a heading, are a false start of the next memory that has some, unless
        they have the name's date and it has another. A false start comes last, or is left out if that memory
        repeats its every line.
        """
        memories = _cut_into_memories(text, body_start, names)
        first = _first_with_prose(memories, names)
        if first == 0:
            return memories
        date_of_name = _date_numbers(name)
        date_with_prose = _date_of(memories[first], names)
        if _date_of(memories[0], names) == date_of_name and date_with_prose not in ([], date_of_name):
            return memories

        repeated_lines = {"", *memories[first].split("\n")}
        ordered = memories[first:]
        for false_start in memories[:first]:
            if not repeated_lines.issuperset(false_start.split("\n")):
                ordered.append(false_start)
        return ordered


MEMORY_FORMAT = MemoryFormat(MARKDOWN.name, MARKDOWN.endings)


def _cut_into_memories(text: str, body_start: int, names: FieldNames) -> list[str]:
    """Cut a file into its memories, each as it stands, less any `---` line that only separated them."""
    cuts = [0]
    for offset in further_headers(text[body_start:], names):
        start = body_start + offset
        cuts.append(start - len(_opening_fence_of_next(text[cuts[-1] : start])))
    if len(cuts) == 1:
        return [text]
    memories = [_without_separator(text[start:end]) for start, end in pairwise(cuts)]
    last = text[cuts[-1] :]
    memories.append(last.removesuffix("\n") + "\n")
    return memories


def _opening_fence_of_next(memory: str) -> str:
    """Return the last line of a memory if it opens a code fence around the next memory, or else nothing."""
    # A fence's line is short, so only the end is searched.
    fence = _CODE_FENCE_AT_END.search(memory[-30:])
    if not fence:
        return ""
    # A bare fence may as well close something in this memory.
    if not fence["language"] and len(FENCE_LINE.findall(memory)) % 2 == 0:
        return ""
    return fence["line"]


def _without_separator(memory: str) -> str:
    """Remove the dashes at a memory's end that only part it from the next memory."""
    memory = memory.removesuffix("\ufeff").rstrip()
    # The first two runs of dashes enclose the memory's own fields.
    while memory.endswith("---") and len(DASHES.findall(memory)) > 2:
        before_dashes = memory.rstrip("-")
        if before_dashes[-1:].isalnum():
            break  # Dashes straight after a word are the writer's: "I said wait---".
        memory = before_dashes.rstrip()
    return memory + "\n"


def _first_with_prose(memories: list[str], names: FieldNames) -> int:
    """Return the index of the first memory whose body is more than headings, or 0 if there is none."""
    for index, memory in enumerate(memories):
        _, body = salvage(memory, names)
        if not _ONLY_HEADINGS.fullmatch(without_fences(without_comments(body))):
            return index
    return 0


def _date_of(memory: str, names: FieldNames) -> list[int]:
    """Return the numbers in the `date` of a memory's text, even if its front matter is broken."""
    fields, _ = salvage(memory, names)
    return _date_numbers(str(fields.get("date")))


def _date_numbers(text: str) -> list[int]:
    """Return the first three numbers in a text, so that `412-3-9` and `0412-03-09` are equal."""
    numbers = re.findall(r"[0-9]{1,9}", text)
    return [int(number) for number in numbers[:3]]
