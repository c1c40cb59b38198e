"""Where a project's hook and workflow are to install lorelint from."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lorelint.model import LoreError
from lorelint.sources.installation import installed_from
from lorelint.wording import quoted

_ARCHIVES = (".whl", ".tar.gz", ".tgz", ".zip")
_URL = re.compile(r"(?P<scheme>https?|ssh|git)://(?:(?P<login>[^/]*)@)?(?P<host>[^/@?#]+)(?P<path>/[^?#]+).*")
_SCP = re.compile(r"(?P<login>[\w.-]+)@(?P<host>[\w.-]+):(?P<path>[^?#]+)")
_PLAIN = re.compile(r"[\w.~%+:@/=,\[\]-]+", re.ASCII)
UNPINNED = "HEAD"


class Provenance(NamedTuple):
    """`revision` is None for what is no git repository. `had_secret` means that one was left out."""

    url: str
    revision: str | None
    had_secret: bool = False

    @property
    def requirement(self) -> str:
        """What pip installs."""
        if self.revision is None:
            return self.url
        return f"git+{self.url}" + ("" if self.revision == UNPINNED else f"@{self.revision}")


def is_on_this_machine(source: str) -> bool:
    return source.removeprefix("git+").startswith("file:")


def _git(*arguments: str) -> str | None:
    # A repository other than the project's is asked, and nobody is there to type a password.
    steering = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in steering}
    try:
        done = subprocess.run(
            ["git", *arguments],
            env=environment | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            timeout=8,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None


def _local(path: Path, revision: str | None) -> Provenance:
    """A clone counts as a git repository only if pre-commit would find the hooks committed in it."""
    inside = "--git-dir", str(path / ".git" if (path / ".git").exists() else path)
    wanted = revision or "HEAD"
    if _git(*inside, "cat-file", "-e", f"{wanted}:.pre-commit-hooks.yaml") is not None:
        revision = _git(*inside, "rev-parse", f"{wanted}^{{commit}}")
    return Provenance(path.as_uri(), revision)


def _split_revision(path: str) -> tuple[str, str | None]:
    before, _, after = path.rpartition("@")
    return (before, after) if before and after and after[0] != "-" and before[-1] != "/" else (path, None)


def _remote(text: str, revision: str | None) -> Provenance:
    parts = _URL.fullmatch(text) or _SCP.fullmatch(text)
    if not parts:
        # The text is not repeated, since it may hold a password.
        raise LoreError(
            "The source is neither a URL nor a file or folder that exists. "
            "Give the URL that you would pass to `git clone`, with `@REVISION` after it to pin one."
        )
    scheme, login = parts.groupdict().get("scheme", "ssh"), parts["login"] or ""
    path, named = _split_revision(parts["path"])
    # Over ssh the user's name is part of the address. Anywhere else it may itself be a token.
    user = login.partition(":")[0] if scheme == "ssh" else ""
    url = f"{scheme}://{user}{'@' * bool(user)}{parts['host']}/{path.lstrip('/')}"
    if not _PLAIN.fullmatch(url + (named or "")):
        raise LoreError(f"The source {quoted(url, 200)} holds a character that a URL cannot.")
    had_secret = login != user or "?" in text
    if path.endswith(_ARCHIVES):
        return Provenance(url, None, had_secret)
    newest = revision or named or (_git("ls-remote", "--", url, "HEAD") or "").partition("\t")[0]
    return Provenance(url, newest or UNPINNED, had_secret)


def _of(text: str, revision: str | None = None) -> Provenance:
    text = text.strip().removeprefix("git+")
    if text.startswith("file:"):
        text = url2pathname(urlsplit(text).path)
    elif not os.path.exists(text) and not os.path.exists(_split_revision(text)[0]):
        return _remote(text, revision)
    if not os.path.exists(text) and revision is None:
        text, revision = _split_revision(text)
    return _local(Path(text).resolve(), revision)


def provenance(source: str | None) -> Provenance | None:
    """`--source` if it is given, or else where this copy came from, if that is known."""
    if source is not None:
        return _of(source)
    installed = installed_from()
    return installed and _of(installed.url, installed.commit)
