"""The site's reference: a page for each rule, the spec's pages, and the schemas as downloads."""

import json
import posixpath
import re
from collections.abc import Container, Sequence
from importlib import resources

from lorelint import packs
from lorelint.records.state import State
from lorelint.report import rule_pages
from lorelint.rules.ruleset import house_rules
from lorelint.schema.derive import render
from lorelint.schema.load import SHIPPED_KINDS

Nav = list[str | dict[str, "str | Nav"]]
"""A menu as mkdocs takes it: pages, and titles that each have a page or a menu."""

_PAGE_LINK = re.compile(r"\[(?P<words>[^\]\[]+)\]\((?P<page>[\w./-]+\.md)(?:#[\w-]+)?\)")
_SCHEMAS_INTRODUCTION = """# Schemas

These are the JSON Schemas that lorelint holds files to. Each stands alone, so an editor or a
game engine can use it as it is. `lorelint schema show KIND` prints the same.

The shipped ones are of draft 2020-12, with no `format` and no unusual keyword. With ajv, import
`ajv/dist/2020`; it needs no option or plugin. An optional field may be `null`, which is how YAML
reads an empty `tags:`. Another tool checks only the shape of a date or a time, so `0003-14-40`
passes there. Keep each `$comment` in a copy: it tells lorelint to check the rest.

| Download | Its fields |
|---|---|
"""


def _unused_kinds(state: State) -> set[str]:
    """Return the names of the schemas and templates of the packs that a project does not use."""
    in_use = {content.pack for content in state.contents}
    names = set()
    for entry in packs.ENTRIES:
        if entry.name not in in_use:
            names.update([*entry.kinds, *entry.fixed_schemas, *entry.templates])
    return names


def schema_kinds(state: State) -> Sequence[str]:
    """Return the names of the shipped schemas that a project has a use for."""
    unused = _unused_kinds(state)
    return [kind for kind in SHIPPED_KINDS if kind not in unused]


def rule_files(state: State) -> dict[str, str]:
    """Return the page of each rule that applies to a project, and their index, by path."""
    own_rules = house_rules(state.config)
    files = {"rules/index.md": rule_pages.index_page(own_rules, state.packs)}
    for rules in rule_pages.topics(own_rules, state.packs).values():
        for rule in rules:
            files[f"rules/{rule.name}.md"] = rule_pages.page(rule.name, own_rules, state.packs)
    return files


def rule_nav(folder: str, state: State) -> Nav:
    """Return the menu of the `rule_files`, for when they are put into a folder of the site."""
    nav: Nav = [{"All rules": f"{folder}rules/index.md"}]
    for topic, rules in rule_pages.topics(house_rules(state.config), state.packs).items():
        nav.append({topic: [f"{folder}rules/{rule.name}.md" for rule in rules]})
    return nav


def schema_files(state: State) -> dict[str, str]:
    """Return the schemas in force, and the page that offers them, by path."""
    schemas = state.config.schemas
    index = _SCHEMAS_INTRODUCTION
    files = {}
    for kind in schema_kinds(state):
        name = f"{kind}.schema.json"
        files[f"schemas/{name}"] = render(schemas.published(kind))
        fields = f"[{kind.title()}](../{kind}-schema.md)"
        if schemas[kind] is not schemas.shipped(kind):
            fields = f"This project's own, which may differ from {fields}"
        index += f"| [{name}]({name}){{ download={json.dumps(name)} }} | {fields} |\n"
    return {"schemas/index.md": index, **files}


def shipped_pages(state: State) -> dict[str, str]:
    """Return those of the manual's pages that come with the package and that a project has a use for."""
    root = resources.files("lorelint.pages")
    paths = [f"{kind}-schema.md" for kind in schema_kinds(state)]
    paths += ["field-tables.md", "settings.md"]
    unused = _unused_kinds(state)
    for name in sorted(page.name for page in root.joinpath("templates").iterdir()):
        if name.endswith(".md") and name.removesuffix(".md") not in unused:
            paths.append(f"templates/{name}")
    return {path: root.joinpath(path).read_text(encoding="utf-8") for path in paths}


def _page_without_dead_links(path: str, text: str, existing_paths: Container[str]) -> str:
    """Return a page's text, with only the words of each link to a page that does not exist."""

    def replacement(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link["page"]))
        if target in existing_paths:
            return link[0]
        return link["words"]

    return _PAGE_LINK.sub(replacement, text)


def without_dead_links(files: dict[str, str]) -> dict[str, str]:
    """Return some files with each link to a page that is not among them turned into plain words."""
    new_files = dict(files)
    for path, text in files.items():
        if path.endswith(".md"):
            new_files[path] = _page_without_dead_links(path, text, files)
    return new_files
