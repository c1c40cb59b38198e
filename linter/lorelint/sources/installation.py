"""Where this copy of lorelint came from. It is on no package index, so that is the only way to name it."""

import json
import os
import sys
from importlib import metadata, util
from typing import NamedTuple

from lorelint.model import LoreError
from lorelint.wording import command_line

_EXTRAS = {
    "site": ("mkdocs", "material"),
    "server": ("pygls",),
    "mcp": ("mcp", "mcp_types"),
    "rules": ("cel_expr_python",),
}


class Source(NamedTuple):
    """`commit` is known only for an install from a git URL. Otherwise `url` is a folder's or a wheel's."""

    url: str
    commit: str | None = None
    editable: bool = False


def installed_from() -> Source | None:
    """Return where pip took this copy from, if it recorded that."""
    try:
        record = json.loads(metadata.distribution("lorelint").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if "url" not in record:
        return None
    commit = record.get("vcs_info", {}).get("commit_id")
    return Source(record["url"], commit, record.get("dir_info", {}).get("editable", False))


def has_extra(extra: str) -> bool:
    return all(map(util.find_spec, _EXTRAS[extra]))


def _how_to_install(extra: str) -> str:
    """Return a sentence with the command that adds an extra to this copy of lorelint."""
    # PowerShell runs no program whose name is in quotes, which a backslash would need in Git Bash.
    python = sys.executable.replace(os.sep, "/")
    install = [python, "-m", "pip", "install"]
    source = installed_from()
    if source is None:
        return f"In a clone of lorelint, run: {command_line(*install, f'.[{extra}]')}"
    if source.editable:
        from urllib.parse import urlsplit
        from urllib.request import url2pathname

        folder = url2pathname(urlsplit(source.url).path)
        return f"Run: {command_line(*install, '-e', f'{folder}[{extra}]')}"
    url = source.url
    if source.commit:
        url = f"git+{source.url}@{source.commit}"
    return f"Run: {command_line(*install, f'lorelint[{extra}] @ {url}')}"


def require_extra(extra: str) -> None:
    """Raise an error that says how to install an extra, unless it is installed."""
    if has_extra(extra):
        return
    how = _how_to_install(extra)
    if extra == "rules":
        raise LoreError(
            f"A house rule with `require` needs the `rules` extra. {how} "
            "(For the hook, add `cel-expr-python` to its `additional_dependencies` "
            "in .pre-commit-config.yaml.) That package is not built for Windows on ARM, Alpine Linux or "
            "Python 3.15 and later. There, use another system or Python, such as `ubuntu-latest` on GitHub."
        )
    raise LoreError(f"`lorelint {extra}` needs the `{extra}` extra. {how}")
