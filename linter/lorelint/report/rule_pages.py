"""The rules, explained for the terminal and for the manual, from their docstrings and first cases."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorelint.actions.arguments import require_type
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Severity
from lorelint.packs import load_all
from lorelint.report.plain import printable
from lorelint.rules import registry
from lorelint.rules.examples import Case, Section, cases
from lorelint.rules.registry import RULES
from lorelint.rules.rule import HistoryRule, Rule
from lorelint.rules.ruleset import house_rules
from lorelint.wording import fence_for, quoted, suggestion

_WIDTH = 100
_SEVERITIES = {
    Severity.ERROR: "This is an error",
    Severity.WARNING: "This is a warning",
    Severity.OFF: "This rule is off",
}
_FIX_COMMANDS = {"safe": "`lorelint fix`", "unsafe": "`lorelint fix --unsafe`", None: ""}
_FIX_MARKS = {"safe": "fix", "unsafe": "fix*", None: ""}
# The marks that Markdown or one of its extensions reads. A `#` after `&` belongs to an escaped character.
_MARKDOWN_MARK = r"[\\`*_{}\[\]|!~+=:-]|(?<!&)#"

Topics = dict[str, Sequence[Rule]]


class _CodeBlock(NamedTuple):
    language: str
    text: str


Block = str | _CodeBlock
"""A paragraph, or a block of code."""


def topics(own: Sequence[Rule], packs: registry.Packs | None = None) -> Topics:
    """Return the rules of some packs, or of all, under their headings. A project's `own` come last."""
    result = registry.topics(load_all() if packs is None else packs)
    if own:
        result["House rules"] = own
    return result


def _find_rule(name: str, own: Sequence[Rule], packs: registry.Packs | None = None) -> Rule:
    """Return the rule of a name, as some packs or all extend it. Raise `LoreError` if there is none."""
    for rules in topics(own, packs).values():
        for rule in rules:
            if rule.name == name:
                return rule
    if name in RULES:
        return RULES[name]
    hint = suggestion(name, [*RULES, *(rule.name for rule in own)], "`lorelint rules` lists them.")
    raise LoreError(f"There is no rule named {quoted(name)}. {hint}")


def _describe_edits(edits: list[Section]) -> Iterator[Block]:
    """Yield the paragraphs and code that show each file edit in a rule's example."""
    for verb, path, text in edits:
        if verb == "delete":
            yield f"`{path}` is deleted."
        elif verb == "move":
            yield f"`{path}` becomes `{text.strip()}`."
        elif verb == "edit":
            yield f"In `{path}`:"
            yield _CodeBlock("diff", text)
        elif verb == "file":
            yield f"`{path}`:"
            yield _CodeBlock("text", text)
        else:
            yield f"`{path}`, saved as {verb.title()}:"
            yield _CodeBlock("text", text)


def _describe_case(case: Case) -> Iterator[Block]:
    """Yield a rule's example: what the files hold, what is reported, and how to mend it."""
    yield case.caption
    if case.published:
        yield from _describe_edits(case.published)
        yield "That is published. Then comes this change."
    yield from _describe_edits(case.edits)
    if case.published is None:
        yield "`lorelint check` reports:"
    else:
        yield "`lorelint check --staged` reports:"
    yield _CodeBlock("text", case.report)
    if case.command:
        yield f"`{case.command}` settles it."
    elif case.remedy:
        yield "Here is one way to mend it."
    yield from _describe_edits(case.remedy)


def _describe_severity(rule: Rule, settings: str = "the settings") -> str:
    """Return the paragraph that says how severe a rule is, and when it applies."""
    text = f"{_SEVERITIES[rule.severity]}, unless `[rules]` in {settings} says otherwise."
    if isinstance(rule, HistoryRule):
        text += " It judges a change, by the settings from before that change. No comment silences it."
    elif rule.english:
        text += " It reads English, so it passes over other scripts, and any other `language` turns it off."
    return text


# For the terminal


def _topics_not_in_use(in_use: Topics) -> Topics:
    """Return the built-in rules that are not among those in use, under their headings."""
    names_in_use: set[str] = set()
    for rules in in_use.values():
        names_in_use.update(rule.name for rule in rules)
    result: Topics = {}
    for heading, rules in topics(()).items():
        others = [rule for rule in rules if rule.name not in names_in_use]
        if others:
            result[heading] = others
    return result


def _topic_lines(listed: Topics, name_width: int) -> Iterator[str]:
    """Yield each heading, and below it a line for each rule: its name, severity, fix and summary."""
    for heading, rules in listed.items():
        yield heading
        for rule in rules:
            mark = _FIX_MARKS[rule.fixes]
            yield f"  {rule.name:{name_width}}  {rule.severity:7}  {mark:4}  {printable(rule.summary)}"
        yield ""


def listing(own: Sequence[Rule] = (), packs: registry.Packs | None = None) -> str:
    """Return a line for each rule. Given the `packs` in use, list the rules of the others last."""
    name_width = max(len(name) for name in [*RULES, *(rule.name for rule in own)])
    in_use = topics(own, packs)
    lines = list(_topic_lines(in_use, name_width))
    not_in_use = _topics_not_in_use(in_use)
    if not_in_use:
        lines += ["The rules below are for kinds of file that this project does not have.", ""]
        lines += _topic_lines(not_in_use, name_width)
    lines.append(f"fix: {_FIX_COMMANDS['safe']} can often mend it. fix*: {_FIX_COMMANDS['unsafe']} can.")
    lines.append("`lorelint rules NAME` explains a rule, with an example.")
    return "\n".join(lines) + "\n"


def rules_text(name: str | None = None, root: StrPath = ".") -> str:
    """Return the list of rules, or one rule explained, as plain text.

    `root` is the project whose house rules are included, and whose rules are listed first.
    """
    require_type("name", name, str | None)
    require_type("root", root, StrPath)
    try:
        state = Project(root).state_with_ignored()
        own = house_rules(state.config)
        packs = state.packs
    except LoreError as error:
        # The list is still shown, since it is what helps to correct a misspelt rule in the settings.
        if name is None:
            return listing() + f"\nAny house rules are left out. {printable(str(error))}\n"
        return explanation(name)
    if name is None:
        return listing(own, packs)
    return explanation(name, own, packs)


def _as_plain_text(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(block, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return textwrap.indent(block.text.rstrip("\n"), "    ")


def explanation(name: str, own: Sequence[Rule] = (), packs: registry.Packs | None = None) -> str:
    """Return one rule's page as plain text. Raise `LoreError` if there is no such rule."""
    rule = _find_rule(name, own, packs)
    blocks: list[Block] = [name]
    for paragraph in rule.doc.split("\n\n"):
        blocks.append(printable(paragraph.replace("\n", " ")))
    blocks.append(_describe_severity(rule))
    if not rule.is_own:
        blocks.append("Example")
        blocks += _describe_case(cases(name)[0])
    text = "\n\n".join(_as_plain_text(block) for block in blocks)
    # Wrapping may have brought `::`, which a CI runner takes for a command, to the start of a line.
    return "".join(f"{printable(line)}\n" for line in text.split("\n"))


# For the manual


def _escape_if_own(rule: Rule, text: str) -> str:
    """Return some of a rule's description as Markdown. A house rule's is only text, whatever it holds."""
    if not rule.is_own:
        return text
    return re.sub(_MARKDOWN_MARK, lambda mark: f"&#{ord(mark[0])};", html.escape(text))


def _as_markdown(block: Block) -> str:
    if isinstance(block, str):
        return block
    fence = fence_for(block.text, least=3)
    return f"{fence}{block.language}\n{block.text}{fence}"


def page(name: str, own: Sequence[Rule] = (), packs: registry.Packs | None = None) -> str:
    """Return one rule's page, `rules/<name>.md`."""
    rule = _find_rule(name, own, packs)
    severity = _describe_severity(rule, settings="[the settings](../settings.md)")
    blocks: list[Block] = [f"# {name}"]
    if rule.is_own:
        blocks += [_escape_if_own(rule, rule.doc), severity]
    else:
        # The last paragraph of a built-in rule's docstring says what to do.
        reason, _, remedy = rule.doc.rpartition("\n\n")
        blocks += [reason, severity, "## What to do", remedy, "## Example"]
        blocks += _describe_case(cases(name)[0])
    return "\n\n".join(_as_markdown(block) for block in blocks) + "\n"


def index_page(own: Sequence[Rule] = (), packs: registry.Packs | None = None) -> str:
    """Return the page that lists the rules, `rules/index.md`."""
    lines = [
        "# Rules",
        "",
        "An error fails the check. A warning fails it only with `--strict`. [The settings](../settings.md)",
        "can change either, and say how to silence a rule for one file. `lorelint rules NAME` prints a",
        "rule's page in the terminal.",
    ]
    for heading, rules in topics(own, packs).items():
        lines += ["", f"## {heading}", ""]
        lines += ["| Rule | Default | What it finds | Often mended by |", "|---|---|---|---|"]
        for rule in rules:
            link = f"[{rule.name}]({rule.name}.md)"
            summary = _escape_if_own(rule, rule.summary)
            lines.append(f"| {link} | {rule.severity} | {summary} | {_FIX_COMMANDS[rule.fixes]} |")
    return "\n".join(lines) + "\n"
