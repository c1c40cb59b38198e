"""Says what is wrong with a file's front matter or a soul's blocks."""

import re

from lorelint.documents.fences import Block
from lorelint.documents.recovery.mending import Mended, Names, known_key
from lorelint.documents.text import line_span
from lorelint.model import Fault, KeyPath, Place, Span
from lorelint.regex import regex
from lorelint.wording import quoted

_SHAPE = "A file starts with a `---` line, then one field on each line, then another `---` line."
_GLUED = regex(r"^(?!---[ \t]*$).*?---", re.MULTILINE)
_CAUSES = {
    "squashed": ("the line breaks between the fields are lost", _SHAPE),
    "glued": ("a `---` around the fields is not three dashes alone on their line", _SHAPE),
    "unclosed": ("the `---` line that ends the fields is missing", "Add it under the last field."),
    "unopened": ("the `---` line above the fields is missing", "Add it as the file's first line."),
    "doubled": ("there are two `---` lines above the fields, and one belongs there", "Delete the first."),
    "late": (
        "the `---` that starts the fields is not at the very start of the file",
        "Delete the blank lines and spaces before it.",
    ),
    "wrapped": ("the whole file is wrapped in a code fence (```)", "Delete the two ``` lines."),
    "chatter": (
        "other text stands before the `---` that starts the fields",
        "Delete that text, or move it below the second `---`.",
    ),
    "long dash": (
        "a long dash stands where `---` should, as word processors make it",
        "Type three plain hyphens in its place.",
    ),
}


def front_matter_fault(text: str, mended: Mended | None, names: Names) -> Fault:
    hint = _SHAPE
    if mended:
        message, hint = _CAUSES[mended.cause]
        if mended.cause == "glued" and (glued := _GLUED.search(text)):
            line = text.count("\n", 0, glued.start()) + 1
            message = f"the `---` on line {line} is not three dashes alone on their line"
    elif not text.strip():
        message = "this file is empty"
    elif not text.lstrip().startswith("---") and not known_key(names).search(text):
        message = "this file has no fields at its top"
    else:
        message = "it is not clear where the fields start and end"
        hint = f"{_SHAPE} Put those line breaks in, and look for a field's name that is damaged."
    return Fault("broken-front-matter", Place(), message, hint, hides=True)


def _block_damage(name: str, found: list[Block], text: str) -> tuple[Span | None, str, str]:
    if not found:
        if near := re.search(rf"(?im)^ {{0,3}}(`{{3,}}+|~{{3,}}+)[^\n]{{0,20}}?\b{name}\b.{{0,20}}$", text):
            hint = f"Make it exactly {near[1]}{name}, and see that the block above it is closed."
            return near.span(), f"this line does not start a `{name}` block, so there is none", hint
        heading = text.find(f"## {name.title()}")
        hint = f"Under `## {name.title()}`, start it with the line ```{name} and end it with the line ```."
        return line_span(text, heading) if heading >= 0 else None, f"there is no `{name}` block", hint
    if len(found) == 1:
        fence = text[slice(*found[0].opening)].strip().removesuffix(name).strip()
        hint = f"End it with a line that holds only {fence}."
        return found[0].opening, f"the `{name}` block is never closed", hint
    inside = "" if all(block.closed for block in found) else ", some inside others"
    message = f"there are {len(found)} `{name}` blocks{inside}, and a soul has only one"
    return (
        found[1].opening,
        message,
        "Keep the one that is right, and move the others' text out of the blocks.",
    )


def wrapper_fault(keys: KeyPath, span: Span) -> Fault:
    """The one fault of fields that all stand under the extra name at `keys`."""
    line = quoted(f"{keys[-1]}:")
    message = f"the fields stand under an extra {line}, where an engine will not find them"
    hint = f"Keep every field. Take away only {line} itself, and move the lines under it to the left."
    return Fault("missing-field", Place(keys, "key", span), message, hint)


def is_wrapper(fault: Fault) -> bool:
    return fault.rule == "missing-field" and fault.place.part == "key"


def block_fault(name: str, found: list[Block], text: str) -> Fault:
    """Why the blocks of one name are not exactly one, properly closed."""
    span, message, hint = _block_damage(name, found, text)
    return Fault("broken-soul", Place((name,) if span else (), span=span), message, hint, hides=True)
