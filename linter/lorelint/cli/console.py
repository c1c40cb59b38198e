"""What every command needs to read its input and to print."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO

import click

from lorelint.engine.writing import receipts
from lorelint.model import LoreError, Refused, Report, UsageError
from lorelint.report import FORMATS, Context, render
from lorelint.report.plain import printable

if TYPE_CHECKING:
    from lorelint.engine.checking.run import Progress

_LARGEST_INPUT = 1024 * 1024
_OBEY_ESCAPE_CODES = 4
_ENTERED = "lorelint.entered"
# The flags that are not named after their arguments.
_FLAGS = {"hearers": "--to", "reply": "--from", "tags": "--tag", "witnesses": "--witness"}


def _enter(context: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder:
        context.meta[_ENTERED] = os.path.join(context.meta.get(_ENTERED, ""), folder)
        os.chdir(folder)


def from_start(path: str) -> str:
    """A path as it is reached from where the command was typed, which `-C` has left."""
    return os.path.join(click.get_current_context().meta.get(_ENTERED, ""), path)


change_directory = click.option(
    "-C",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    callback=_enter,
    expose_value=False,
    is_eager=True,
    help="Start from this folder.",
)
report_format = click.option(
    "--format", "format_", type=click.Choice(FORMATS), default="text", help="How to write the findings."
)


def _matching(pattern: str) -> list[str]:
    """No shell on Windows but Git Bash expands `*` and `?`, and no name there holds them."""
    if sys.platform != "win32" or not {"*", "?"} & set(pattern):
        return [pattern]
    import glob

    return sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True)) or [pattern]


def paths_argument(name: str, metavar: str) -> Callable[[Any], Any]:
    """Any number of paths, or at least one if `metavar` is not in brackets."""
    return click.argument(
        name,
        nargs=-1,
        metavar=metavar,
        required=not metavar.startswith("["),
        callback=lambda _, __, given: tuple(path for each in given for path in _matching(each)),
    )


def _has_no_reader(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # If the reader has had enough, or only a remark is lost, the exit code still gives the verdict.
        if not _has_no_reader(error) and stream is not sys.stderr:
            raise OSError(error.errno, error.strerror, "standard output") from None


@contextmanager
def after_writing(has_written: bool = False) -> Iterator[None]:
    """For telling what was done. Once files have changed, a failure to print is no failure of the command."""
    try:
        yield
    except OSError as error:
        if not (has_written or receipts.has_written()):
            raise
        warn(f"lorelint: the work is done, but its result could not be printed: {error.strerror}.")


def emit(text: str) -> None:
    """Writes a result to standard output, exactly as given."""
    _write(sys.stdout, text)


def emit_bytes(content: bytes) -> None:
    """Writes a result in which every byte counts, such as a patch."""
    if sys.platform == "win32" and sys.stdout and sys.stdout.isatty():
        # The console would read bytes in its old code page.
        emit(content.decode(errors="replace"))
    elif sys.stdout:
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(content)
        except OSError as error:
            if not _has_no_reader(error):
                raise


def say(line: str) -> None:
    """Writes one line of result, in which a writer's text can do nothing to a terminal."""
    with after_writing():
        emit(printable(line) + "\n")


def warn(line: str) -> None:
    """Writes one line to standard error, likewise."""
    _write(sys.stderr, printable(line) + "\n")


def is_colorful(stream: TextIO | None) -> bool:
    if not (stream and stream.isatty()) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # The console prints escape codes as they are, unless it can be told to obey them.
        system, mode = ctypes.windll.kernel32, ctypes.c_ulong()
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        is_console = system.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(is_console and system.SetConsoleMode(handle, mode.value | _OBEY_ESCAPE_CODES))
    return True


def report_context(
    color: bool, prefix: str = "", strict: bool = False, found: Report | None = None
) -> Context:
    if found and not found.findings:
        return Context({}, prefix, color, strict)
    from lorelint.engine.project import Project
    from lorelint.rules.registry import RULES
    from lorelint.rules.ruleset import house_rules

    rules = RULES
    if found and any(finding.rule not in RULES for finding in found.findings):
        with suppress(LoreError):  # What was judged may be a commit, and the settings on disk half written.
            rules = {**RULES, **{rule.name: rule for rule in house_rules(Project().config)}}
    return Context({name: rule.doc for name, rule in rules.items()}, prefix, color, strict)


def tell_notes(error: BaseException | None) -> None:
    """What a command had to say before it failed."""
    for note in getattr(error, "__notes__", ()):
        warn(note)


def _flag(field: str) -> str:
    return _FLAGS.get(field, f"--{field.replace('_', '-')}")


@contextmanager
def usage() -> Iterator[None]:
    """Shows the command's usage if its function finds that the arguments do not go together."""
    try:
        yield
    except UsageError as error:
        raise click.UsageError(error.worded(_flag)) from None


def complain(error: LoreError) -> None:
    tell_notes(error)
    if isinstance(error, Refused) and error.findings:
        report = Report(len({finding.path for finding in error.findings}), error.findings)
        _write(sys.stderr, render(report, "concise", report_context(False)))
        for hint in dict.fromkeys(finding.hint for finding in error.findings[:10] if finding.hint):
            warn(f"  = {hint}")
    warn(f"lorelint: {error.worded(_flag)}".replace("\n", " "))


def read_bytes(source: str) -> bytes:
    """A file, or standard input for `-`. Of one past 1 MiB, only enough to refuse it."""
    if source == "-":
        return sys.stdin.buffer.read(_LARGEST_INPUT + 1) if sys.stdin else b""
    with open(source, "rb") as stream:
        return stream.read(_LARGEST_INPUT + 1)


def read_text(source: str) -> str:
    from lorelint.documents.text import Malformed, decode

    try:
        return decode(read_bytes(source))
    except Malformed as error:
        raise LoreError(
            f"{'standard input' if source == '-' else source}: {error.message}. {error.hint}"
        ) from None


@contextmanager
def progress_bar(doing: str) -> Iterator["Progress | None"]:
    """A bar that appears on a terminal once the work has taken a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    due, bar = time.monotonic() + 1, None
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            nonlocal due, bar
            if time.monotonic() < due:
                return
            due = time.monotonic() + 0.1
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(
                    Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
                )
                bar.add_task(doing)
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)

        yield advance


def deliver(report: Report, format_: str, output: str | None = None, strict: bool = False) -> int:
    """Writes a report where it is wanted, and gives the exit code."""
    from pathlib import Path

    from lorelint.settings.find import find_root
    from lorelint.sources.git.repository import find_repository

    repository = find_repository(find_root(Path()))
    to_file = output not in (None, "-")
    context = report_context(
        not to_file and is_colorful(sys.stdout), repository.prefix if repository else "", strict, report
    )
    text = render(report, format_, context)
    if to_file:
        Path(str(output)).write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    else:
        with after_writing():
            emit(text)
    if format_ == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        from lorelint.report import step_summary

        with open(summary, "a", encoding="utf-8") as stream:
            stream.write(step_summary(report, context))
    return 0 if report.passed(strict) else 1
