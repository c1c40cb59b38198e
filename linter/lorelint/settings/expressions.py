"""What can be told of a house rule's expression without running it. CEL's own checker is asked.

That checker reports only in text, so its words have to be matched here.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from lorelint.regex import regex
from lorelint.wording import choices, quoted, suggestion

NAMES = ("self", "body", "path", "owner", "old")
"""The variables that an expression can use."""

_FUNCTIONS = (
    "find has size all exists exists_one filter map contains startsWith endsWith matches lowerAscii "
    "upperAscii trim split join replace substring indexOf int double string timestamp duration type"
)
_ISSUE = regex(r"<input>:(\d+):(\d+): (.*)")
# An operator between an int and a double. The checker refuses `size(body) > 1.5`, which runs correctly.
_MIXED_NUMBERS = regex(r"overload for '(?:_[-+*/<>=!]+_|@in|_\?_:_)' (?=.*\bint\b)(?=.*\bdouble\b)")
_SYNTAX_HINT = "Write `==` for equals, `&&` for and, `||` for or, `!` for not, and text in straight quotes."
_TYPE_WORDS = {
    "int": "a number",
    "int64": "a number",
    "uint": "a number",
    "uint64": "a number",
    "double": "a number",
    "null": "an empty value",
    "null_type": "an empty value",
    "string": "text",
    "bool": "true or false",
    "list": "a list",
    "map": "a group of fields",
}
_FUNCTION_WORDS = {"<iter_range>": "a loop", "_[_]": "`[ ]`"}


class _Issue(NamedTuple):
    line: int
    column: int
    text: str


def _issues_in(error: RuntimeError) -> list[_Issue]:
    """Return the issues that the checker's error lists, apart from those that it is wrong about."""
    issues = [_Issue(int(line), int(column), text) for line, column, text in _ISSUE.findall(str(error))]
    # An error that gives no line and column is taken to be about the expression's size.
    if not issues:
        return [_Issue(1, 1, "it is too long, or too deeply nested")]
    return [issue for issue in issues if not _MIXED_NUMBERS.search(issue.text)]


@lru_cache(maxsize=256)
def _issues(expression: str, without: str = "") -> list[_Issue]:
    """Return what keeps an expression from compiling. `without` is one of `NAMES` to leave undefined."""
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_strings

    text = cel.Type.STRING
    anything = cel.Type.DYN
    variables = dict.fromkeys(NAMES, anything) | {"body": text, "path": text}
    variables.pop(without, None)
    environment = cel.NewEnv(
        variables=variables,
        functions=[cel.FunctionDecl("find", [cel.Overload("find", anything, [text, anything])])],
        extensions=[ext_strings.ExtStrings()],
    )
    try:
        result_type = environment.compile(expression).return_type()
    except RuntimeError as error:
        return _issues_in(error)
    if result_type not in (cel.Type.BOOL, anything):
        return [_Issue(1, 1, "it must come out as true or false")]
    return []


def _unknown_name_fault(name: str) -> str:
    """Return sentences that say that an expression uses an unknown name, and what it can use instead."""
    advice = f"It can use {choices((*NAMES, 'find'), 'and')}. A field is written `self.{name}`."
    hint = suggestion(name, (*NAMES, *_FUNCTIONS.split()), advice)
    return f"there is no {quoted(name)}. {hint}"


def _syntax_fault(expression: str, issue: _Issue) -> str:
    """Return sentences that quote an expression from the place where the checker gave up."""
    lines = expression.split("\n")[issue.line - 1 :]
    rest = "\n".join(lines)[issue.column - 1 :].strip()
    if not rest:
        return "it ends too soon."
    return f"it makes no sense from {quoted(rest)} on. {_SYNTAX_HINT}"


def fault_in(expression: str) -> str | None:
    """Return sentences that say why an expression does not compile, or None if it does."""
    issues = _issues(expression)
    if not issues:
        return None
    issue = issues[0]
    undeclared = re.match(r"undeclared reference to '\.?([^'.]*)", issue.text)
    if undeclared:
        return _unknown_name_fault(undeclared[1])
    if issue.text.startswith("Syntax error"):
        return _syntax_fault(expression, issue)
    misuse = re.match(
        r"found no matching overload for '(?P<function>.*)' applied to '(?P<types>.*)'", issue.text
    )
    if misuse:
        return misused(misuse["function"], misuse["types"]) + "."
    return f"{issue.text}."


def misused(function: str, types: str) -> str:
    """Return words for a function or an operator that was given the wrong types, from CEL's names."""
    given = [_TYPE_WORDS[name] for name in re.findall(r"\w+", types) if name in _TYPE_WORDS]
    # CEL writes an operator as `_+_` or `@in`.
    subject = _FUNCTION_WORDS.get(function) or quoted(re.sub("[_@]", "", function))
    return f"{subject} cannot be used on {' and '.join(given) or 'that kind of value'}"


def uses(expression: str, name: str) -> bool:
    """Return whether an expression that compiles needs one of `NAMES`."""
    # The name may be only part of a text or a field, so see whether it still compiles without it.
    return name in expression and bool(_issues(expression, without=name))
