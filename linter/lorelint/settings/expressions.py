"""What can be told of a house rule's expression without running it. CEL's own checker is asked."""

import re
from functools import lru_cache

from lorelint.regex import regex
from lorelint.wording import choices, quoted, suggestion

NAMES = ("self", "body", "path", "owner", "old")
_FUNCTIONS = (
    "find has size all exists exists_one filter map contains startsWith endsWith matches lowerAscii "
    "upperAscii trim split join replace substring indexOf int double string timestamp duration type"
)
_ISSUE = regex(r"<input>:(\d+):(\d+): (.*)")
# The checker refuses `size(body) > 1.5`, which the evaluator gets right.
_MIXED_NUMBERS = regex(r"overload for '(?:_[-+*/<>=!]+_|@in|_\?_:_)' (?=.*\bint\b)(?=.*\bdouble\b)")
_SYNTAX = "Write `==` for equals, `&&` for and, `||` for or, `!` for not, and text in straight quotes."


@lru_cache(maxsize=256)
def _issues(expression: str, without: str = "") -> list[tuple[int, int, str]]:
    """Each with its line and column."""
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_strings

    text, anything = cel.Type.STRING, cel.Type.DYN
    env = cel.NewEnv(
        variables={name: text if name in ("body", "path") else anything for name in NAMES if name != without},
        functions=[cel.FunctionDecl("find", [cel.Overload("find", anything, [text, anything])])],
        extensions=[ext_strings.ExtStrings()],
    )
    try:
        gives = env.compile(expression).return_type()
    except RuntimeError as error:
        found = _ISSUE.findall(str(error)) or [(1, 1, "it is too long, or too deeply nested")]
        return [(int(row), int(at), said) for row, at, said in found if not _MIXED_NUMBERS.search(said)]
    return [] if gives in (cel.Type.BOOL, anything) else [(1, 1, "it must come out as true or false")]


def fault_in(expression: str) -> str | None:
    """Why an expression does not compile, in sentences."""
    for row, column, said in _issues(expression):
        if unknown := re.match(r"undeclared reference to '\.?([^'.]*)", said):
            known = f"It can use {choices((*NAMES, 'find'), 'and')}. A field is written `self.{unknown[1]}`."
            hint = suggestion(unknown[1], (*NAMES, *_FUNCTIONS.split()), known)
            return f"there is no {quoted(unknown[1])}. {hint}"
        if said.startswith("Syntax error"):
            rest = "\n".join(expression.split("\n")[row - 1 :])[column - 1 :].strip()
            return f"it makes no sense from {quoted(rest)} on. {_SYNTAX}" if rest else "it ends too soon."
        if misuse := re.match(r"found no matching overload for '(.*)' applied to '(.*)'", said):
            return f"{misused(misuse[1], misuse[2])}."
        return f"{said}."
    return None


def misused(function: str, types: str) -> str:
    """Words for a function or an operator that was given the wrong kinds of value."""
    words = {
        **dict.fromkeys(("int", "int64", "uint", "uint64", "double"), "a number"),
        **dict.fromkeys(("null", "null_type"), "an empty value"),
        "string": "text",
        "bool": "true or false",
        "list": "a list",
        "map": "a group of fields",
    }
    given = " and ".join(words[name] for name in re.findall(r"\w+", types) if name in words)
    name = {"<iter_range>": "a loop", "_[_]": "`[ ]`"}.get(function) or quoted(re.sub("[_@]", "", function))
    return f"{name} cannot be used on {given or 'that kind of value'}"


def uses(expression: str, name: str) -> bool:
    """Whether an expression that compiles needs one of `NAMES`."""
    return name in expression and bool(_issues(expression, without=name))
