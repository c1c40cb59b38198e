"""The generated reference: a page for each rule, and the schemas as downloads."""

import json
import posixpath
import re
from collections.abc import Sequence
from importlib import resources

from lorelint.report import rule_pages
from lorelint.rules.registry import RULES
from lorelint.rules.rule import Rule
from lorelint.schema.derive import render
from lorelint.schema.load import SHIPPED_KINDS, Schemas

Nav = list[str | dict[str, "str | Nav"]]

SPEC = tuple(f"{kind}-schema.md" for kind in SHIPPED_KINDS)
_PAGE_LINK = re.compile(r"\[([^\]\[]+)\]\(([\w./-]+\.md)(?:#[\w-]+)?\)")


def rule_files(own: Sequence[Rule] = ()) -> dict[str, str]:
    pages = {f"rules/{rule.name}.md": rule_pages.page(rule.name, own) for rule in (*RULES.values(), *own)}
    return {"rules/index.md": rule_pages.index_page(own), **pages}


def rule_nav(at: str, own: Sequence[Rule]) -> Nav:
    topics: Nav = [
        {topic: [f"{at}rules/{rule.name}.md" for rule in rules]}
        for topic, rules in rule_pages.topics(own).items()
    ]
    return [{"All rules": f"{at}rules/index.md"}, *topics]


def schema_files(schemas: Schemas) -> dict[str, str]:
    """The schemas in force, and the page that offers them."""
    lines = [
        "# Schemas",
        "",
        "These are the JSON Schemas that lorelint holds files to. Each stands alone, so an editor or a",
        "game engine can use it as it is. `lorelint schema show KIND` prints the same.",
        "",
        "The shipped ones are of draft 2020-12, with no `format` and no unusual keyword. With ajv, import",
        "`ajv/dist/2020`; it needs no option or plugin. An optional field may be `null`, which is how YAML",
        "reads an empty `tags:`. Another tool checks only the shape of a date or a time, so `0003-14-40`",
        "passes there. Keep each `$comment` in a copy: it tells lorelint to check the rest.",
        "",
        "| Download | Its fields |",
        "|---|---|",
    ]
    files = {}
    for kind in SHIPPED_KINDS:
        name, page = f"{kind}.schema.json", f"[{kind.title()}](../{kind}-schema.md)"
        files[f"schemas/{name}"] = render(schemas.published(kind))
        is_own = schemas[kind] is not schemas.shipped(kind)
        fields = f"This project's own, which may differ from {page}" if is_own else page
        lines.append(f"| [{name}]({name}){{ download={json.dumps(name)} }} | {fields} |")
    return {"schemas/index.md": "\n".join(lines) + "\n", **files}


def shipped_pages() -> dict[str, str]:
    """The pages of the manual that come with the package."""
    root = resources.files("lorelint.pages")
    templates = sorted(f"templates/{page.name}" for page in root.joinpath("templates").iterdir())
    names = [*SPEC, "field-tables.md", "settings.md", *(name for name in templates if name.endswith(".md"))]
    return {name: root.joinpath(name).read_text(encoding="utf-8") for name in names}


def without_dead_links(files: dict[str, str]) -> dict[str, str]:
    """Links to the parts of the manual that are not among these files become plain words."""

    def mended(name: str, text: str) -> str:
        def link(match: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
            return match[0] if target in files else match[1]

        return _PAGE_LINK.sub(link, text) if name.endswith(".md") else text

    return {name: mended(name, text) for name, text in files.items()}
