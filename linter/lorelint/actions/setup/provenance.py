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
# Git's short form of an ssh address: `user@host:path`.
_SCP_ADDRESS = re.compile(r"(?P<login>[\w.-]+)@(?P<host>[\w.-]+):(?P<path>[^?#]+)")
_URL_CHARACTERS = re.compile(r"[\w.~%+:@/=,\[\]-]+", re.ASCII)
# In a hook, these would point git at the project's own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_GIT_TIMEOUT_SECONDS = 8
UNPINNED = "HEAD"


class Provenance(NamedTuple):
    """A source of lorelint. `revision` is None for what is no git repository, such as an archive."""

    url: str
    revision: str | None
    had_secret: bool = False
    """Whether a password or a token was left out of `url`."""

    @property
    def requirement(self) -> str:
        """What pip installs."""
        if self.revision is None:
            return self.url
        if self.revision == UNPINNED:
            return f"git+{self.url}"
        return f"git+{self.url}@{self.revision}"


def is_on_this_machine(source: str) -> bool:
    return source.removeprefix("git+").startswith("file:")


def _ask_git(*arguments: str) -> str | None:
    """Run git on a repository other than the project's. Return its output, or None if it fails or is slow."""
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        process = subprocess.run(
            ["git", *arguments],
            # Nobody is there to type a password. In a new session, ssh cannot ask for one either.
            env=environment | {"GIT_TERMINAL_PROMPT": "0"},
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=_GIT_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if process.returncode != 0:
        return None
    return process.stdout.decode(errors="replace").strip()


def _split_revision(text: str) -> tuple[str, str | None]:
    """Split `PATH@REVISION`. Do not split at an `@` that starts a name, or that has `-` after it."""
    path, _, revision = text.rpartition("@")
    if not path or not revision or path.endswith("/") or revision.startswith("-"):
        return text, None
    return path, revision


def _local_source(path: Path, revision: str | None) -> Provenance:
    """Return a source on this machine, pinned to a commit if pre-commit would find the hooks in that."""
    git_dir = path / ".git"
    if not git_dir.exists():
        git_dir = path
    wanted = revision or "HEAD"
    if _ask_git("--git-dir", str(git_dir), "cat-file", "-e", f"{wanted}:.pre-commit-hooks.yaml") is not None:
        revision = _ask_git("--git-dir", str(git_dir), "rev-parse", f"{wanted}^{{commit}}")
    return Provenance(path.as_uri(), revision)


def _newest_commit(url: str) -> str:
    """Return the commit at a remote's HEAD, or `UNPINNED` if the remote does not answer."""
    answer = _ask_git("ls-remote", "--", url, "HEAD")
    if not answer:
        return UNPINNED
    commit, _, _ = answer.partition("\t")
    return commit


def _remote_source(text: str, revision: str | None) -> Provenance:
    """Return the source at a URL or an ssh address, less any password or token."""
    address = _URL.fullmatch(text) or _SCP_ADDRESS.fullmatch(text)
    if not address:
        # The text is not repeated, since it may hold a password.
        raise LoreError(
            "The source is neither a URL nor a file or folder that exists. "
            "Give the URL that you would pass to `git clone`, with `@REVISION` after it to pin one."
        )
    scheme = address.groupdict().get("scheme", "ssh")
    login = address["login"] or ""
    path, revision_in_url = _split_revision(address["path"])
    # Over ssh the user's name is part of the address. Anywhere else it may itself be a token.
    user = ""
    if scheme == "ssh":
        user, _, _ = login.partition(":")
    host = address["host"]
    if user:
        host = f"{user}@{host}"
    url = f"{scheme}://{host}/{path.lstrip('/')}"
    if not _URL_CHARACTERS.fullmatch(url + (revision_in_url or "")):
        raise LoreError(f"The source {quoted(url, 200)} holds a character that a URL cannot.")
    had_secret = login != user or "?" in text
    if path.endswith(_ARCHIVES):
        return Provenance(url, None, had_secret)
    return Provenance(url, revision or revision_in_url or _newest_commit(url), had_secret)


def _parse_source(text: str, revision: str | None = None) -> Provenance:
    """Return the source that a URL or a path names. Either may end in `@REVISION`."""
    text = text.strip().removeprefix("git+")
    is_file_url = text.startswith("file:")
    if is_file_url:
        text = url2pathname(urlsplit(text).path)
    if os.path.exists(text):
        return _local_source(Path(text).resolve(), revision)
    path, revision_in_path = _split_revision(text)
    if not is_file_url and not os.path.exists(path):
        return _remote_source(text, revision)
    if revision is not None:
        return _local_source(Path(text).resolve(), revision)
    return _local_source(Path(path).resolve(), revision_in_path)


def provenance(source: str | None) -> Provenance | None:
    """Return the source that the user named, or else the one that this copy came from, if that is known."""
    if source is not None:
        return _parse_source(source)
    installed = installed_from()
    if installed is None:
        return None
    return _parse_source(installed.url, installed.commit)
