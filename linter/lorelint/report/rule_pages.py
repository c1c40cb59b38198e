"""The rules, explained for the terminal and for the manual, from their docstrings and first cases."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorelint.actions.arguments import require_type
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Severity
from lorelint.report.plain import printable
from lorelint.rules.examples import Case, Section, cases
from lorelint.rules.registry import RULES, TOPICS
from lorelint.rules.rule import HistoryRule, Rule
from lorelint.rules.ruleset import rules_of
from lorelint.wording import fence_for, quoted, suggestion

_WIDTH = 100
_LEVELS = {
    Severity.ERROR: "This is an error",
    Severity.WARNING: "This is a warning",
    Severity.OFF: "This rule is off",
}
_COMMANDS = {"safe": "`lorelint fix`", "unsafe": "`lorelint fix --unsafe`", None: ""}


class _Listing(NamedTuple):
    language: str
    text: str


def topics(own: Sequence[Rule]) -> dict[str, Sequence[Rule]]:
    """Every rule, with a project's `own` last."""
    return {**TOPICS, **({"House rules": own} if own else {})}


def _rule(name: str, own: Sequence[Rule]) -> Rule:
    rules = RULES | {rule.name: rule for rule in own}
    if name not in rules:
        hint = suggestion(name, rules, "`lorelint rules` lists them.")
        raise LoreError(f"There is no rule named {quoted(name)}. {hint}")
    return rules[name]


def _markdown(rule: Rule, text: str) -> str:
    """Some of a rule's description. A house rule's is only text, whatever marks it holds."""
    if not rule.is_own:
        return text
    return re.sub(r"[\\`*_{}\[\]|!~+=:-]|(?<!&)#", lambda mark: f"&#{ord(mark[0])};", html.escape(text))


def _edits(edits: list[Section]) -> Iterator[str | _Listing]:
    for verb, path, text in edits:
        if verb == "delete":
            yield f"`{path}` is deleted."
        elif verb == "move":
            yield f"`{path}` becomes `{text.strip()}`."
        elif verb == "edit":
            yield from (f"In `{path}`:", _Listing("diff", text))
        else:
            yield f"`{path}`{'' if verb == 'file' else f', saved as {verb.title()}'}:"
            yield _Listing("text", text)


def _example(case: Case) -> Iterator[str | _Listing]:
    yield case.caption
    if case.published:
        yield from _edits(case.published)
        yield "That is published. Then comes this change."
    yield from _edits(case.edits)
    yield f"`lorelint check{'' if case.published is None else ' --staged'}` reports:"
    yield _Listing("text", case.report)
    if case.command or case.remedy:
        yield f"`{case.command}` settles it." if case.command else "Here is one way to mend it."
        yield from _edits(case.remedy)


def _standing(rule: Rule) -> str:
    said = f"{_LEVELS[rule.severity]}, unless `[rules]` in the settings says otherwise."
    if isinstance(rule, HistoryRule):
        said += " It judges a change, by the settings from before that change. No comment silences it."
    elif rule.english:
        said += " It reads English, so it passes over other scripts, and any other `language` turns it off."
    return said


def listing(own: Sequence[Rule] = ()) -> str:
    """Every rule on a line: its name, severity, fix and summary."""
    width, lines = max(len(rule.name) for rule in (*RULES.values(), *own)), []
    for topic, rules in topics(own).items():
        lines.append(topic)
        for rule in rules:
            fix = {"safe": "fix", "unsafe": "fix*"}.get(rule.fixes or "", "")
            lines.append(f"  {rule.name:{width}}  {rule.severity:7}  {fix:4}  {printable(rule.summary)}")
        lines.append("")
    lines.append(f"fix: {_COMMANDS['safe']} can often mend it. fix*: {_COMMANDS['unsafe']} can.")
    return "\n".join([*lines, "`lorelint rules NAME` explains a rule, with an example.\n"])


def rules_text(name: str | None = None, root: StrPath = ".") -> str:
    """The list of rules, or one rule explained, as plain text. `root` gives the house rules."""
    require_type("name", name, str | None)
    require_type("root", root, StrPath)
    own: Sequence[Rule] = ()
    remark = ""
    try:
        own = () if name in RULES else rules_of(Project(root).config).own
    except LoreError as error:
        # The list is what mends a misspelt rule in the settings.
        remark = f"\nAny house rules are left out. {printable(str(error))}\n"
    return listing(own) + remark if name is None else explanation(name, own)


def explanation(name: str, own: Sequence[Rule] = ()) -> str:
    """One rule as plain text. Raises `LoreError`, with the nearest name, if there is no such rule."""
    rule = _rule(name, own)
    example = () if rule.is_own else ("Example", *_example(cases(name)[0]))
    paragraphs = (printable(each.replace("\n", " ")) for each in rule.doc.split("\n\n"))
    parts = [name, *paragraphs, _standing(rule), *example]
    blocks = (
        textwrap.fill(part, _WIDTH, break_long_words=False, break_on_hyphens=False)
        if isinstance(part, str)
        else textwrap.indent(part.text.rstrip("\n"), "    ")
        for part in parts
    )
    # Wrapping may have brought `::` to the start of a line.
    lines = "\n\n".join(blocks).split("\n")
    return "".join(f"{printable(line)}\n" for line in lines)


def _fenced(listing: _Listing) -> str:
    fence = fence_for(listing.text, least=3)
    return f"{fence}{listing.language}\n{listing.text}{fence}"


def page(name: str, own: Sequence[Rule] = ()) -> str:
    """One rule as the Markdown of `rules/<name>.md`."""
    rule = _rule(name, own)
    standing = _standing(rule).replace("the settings says", "[the settings](../settings.md) says")
    if rule.is_own:
        parts: list[str | _Listing] = [f"# {name}", _markdown(rule, rule.doc), standing]
    else:
        why, _, remedy = rule.doc.rpartition("\n\n")
        parts = [f"# {name}", why, standing, "## What to do", remedy, "## Example", *_example(cases(name)[0])]
    return "\n\n".join(part if isinstance(part, str) else _fenced(part) for part in parts) + "\n"


def index_page(own: Sequence[Rule] = ()) -> str:
    """The Markdown of `rules/index.md`."""
    lines = [
        "# Rules",
        "",
        "An error fails the check. A warning fails it only with `--strict`. [The settings](../settings.md)",
        "can change either, and say how to silence a rule for one file. `lorelint rules NAME` prints a",
        "rule's page in the terminal.",
    ]
    for topic, rules in topics(own).items():
        lines += [
            "",
            f"## {topic}",
            "",
            "| Rule | Default | What it finds | Often mended by |",
            "|---" * 4 + "|",
        ]
        lines += [
            f"| [{rule.name}]({rule.name}.md) | {rule.severity} | {_markdown(rule, rule.summary)} "
            f"| {_COMMANDS[rule.fixes]} |"
            for rule in rules
        ]
    return "\n".join(lines) + "\n"
