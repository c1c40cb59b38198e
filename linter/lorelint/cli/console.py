"""What every command needs to read its input and to print."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from lorelint import packs
from lorelint.engine.writing import receipts
from lorelint.model import LoreError, Refused, Report, UsageError
from lorelint.report import FORMATS, Context, render
from lorelint.report.plain import printable

if TYPE_CHECKING:
    import rich.progress

    from lorelint.engine.checking.run import Progress

_MAX_INPUT_BYTES = 1024 * 1024
_MAX_HINTS = 10
_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 4
# The key in click's `meta` for the path from where the command was typed to where `-C` has led.
_ENTERED_FOLDER = "lorelint.entered"
_SECONDS_BEFORE_BAR = 1
_SECONDS_BETWEEN_BAR_UPDATES = 0.1


# Options and arguments


def _enter_folder(context: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder:
        context.meta[_ENTERED_FOLDER] = os.path.join(context.meta.get(_ENTERED_FOLDER, ""), folder)
        os.chdir(folder)


def from_start(path: str) -> str:
    """Return a path as it is reached from the folder where the command was typed, which `-C` has left."""
    return os.path.join(click.get_current_context().meta.get(_ENTERED_FOLDER, ""), path)


change_directory = click.option(
    "-C",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    callback=_enter_folder,
    expose_value=False,
    is_eager=True,
    help="Start from this folder.",
)
report_format = click.option(
    "--format", "format_", type=click.Choice(FORMATS), default="text", help="How to write the findings."
)


def _expand_wildcards(_: click.Context, __: click.Parameter, arguments: tuple[str, ...]) -> tuple[str, ...]:
    """Expand `*` and `?` on Windows, where no shell but Git Bash does, and no file's name can hold them."""
    if sys.platform != "win32":
        return arguments
    import glob

    paths = []
    for argument in arguments:
        matches = []
        if "*" in argument or "?" in argument:
            # A `[` may be part of a name, so it is escaped.
            matches = sorted(glob.glob(argument.replace("[", "[[]"), recursive=True))
        paths += matches or [argument]
    return tuple(paths)


def paths_argument(name: str, metavar: str) -> Callable[[Any], Any]:
    """Declare an argument for any number of paths, or for at least one if `metavar` is not in brackets."""
    is_required = not metavar.startswith("[")
    return click.argument(name, nargs=-1, metavar=metavar, required=is_required, callback=_expand_wildcards)


# Input


def source_name(source: str) -> str:
    """Return what a message calls a file that is given as an argument, where `-` is standard input."""
    if source == "-":
        return "standard input"
    return source


def read_bytes(source: str) -> bytes:
    """Read a file, or standard input for `-`. Of one past 1 MiB, read only enough to refuse it."""
    if source != "-":
        with open(source, "rb") as stream:
            return stream.read(_MAX_INPUT_BYTES + 1)
    if sys.stdin is None:
        return b""
    return sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)


def read_text(source: str) -> str:
    """Read a file, or standard input for `-`, as text."""
    from lorelint.documents.text import Malformed, decode

    try:
        return decode(read_bytes(source))
    except Malformed as error:
        raise LoreError(f"{source_name(source)}: {error.message}. {error.hint}") from None


# Output


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _write(stream: TextIO | None, text: str) -> None:
    """Write to a standard stream, which may be missing, and raise only if that loses a result."""
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python flushes the stream again as it exits, and would then print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # If the reader has had enough, or only a remark is lost, the exit code still gives the verdict.
        if not _is_closed_pipe(error) and stream is not sys.stderr:
            raise OSError(error.errno, error.strerror, "standard output") from None


@contextmanager
def after_writing(has_written: bool = False) -> Iterator[None]:
    """Turn a failure to print into a warning, if the command has changed files by now."""
    try:
        yield
    except OSError as error:
        if not (has_written or receipts.has_written()):
            raise
        warn(f"lorelint: the work is done, but its result could not be printed: {error.strerror}.")


def emit(text: str) -> None:
    """Write a result to standard output, exactly as given."""
    _write(sys.stdout, text)


def emit_bytes(content: bytes) -> None:
    """Write a result in which every byte counts, such as a patch."""
    if sys.stdout is None:
        return
    if sys.platform == "win32" and sys.stdout.isatty():
        # The console would read bytes in its old code page.
        emit(content.decode(errors="replace"))
        return
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(content)
    except OSError as error:
        if not _is_closed_pipe(error):
            raise


def say(line: str) -> None:
    """Write one line to standard output, escaped so that a writer's text can do nothing to a terminal."""
    with after_writing():
        emit(printable(line) + "\n")


def warn(line: str) -> None:
    """Write one line to standard error, escaped so that a writer's text can do nothing to a terminal."""
    _write(sys.stderr, printable(line) + "\n")


def _enable_escape_codes(terminal: TextIO) -> bool:
    """Return whether a terminal obeys escape codes. A Windows console must first be told to."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel = ctypes.windll.kernel32
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(terminal.fileno()))
        mode = ctypes.c_ulong()
        if not kernel.GetConsoleMode(handle, ctypes.byref(mode)):
            return False
        return bool(kernel.SetConsoleMode(handle, mode.value | _ENABLE_VIRTUAL_TERMINAL_PROCESSING))
    return True


def _wants_color() -> bool:
    """Return whether standard output is a terminal that shows colours, and that the user allows to."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return _is_terminal(sys.stdout) and _enable_escape_codes(sys.stdout)


class _DelayedBar:
    """A progress bar that appears only once the work has taken a while. `stack` removes it again."""

    def __init__(self, title: str, stack: ExitStack) -> None:
        self._title = title
        self._stack = stack
        self._next_update = time.monotonic() + _SECONDS_BEFORE_BAR
        self._bar: rich.progress.Progress | None = None

    def _show(self) -> "rich.progress.Progress":
        # Importing rich takes longer than most checks do.
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True)
        bar = rich.progress.Progress(console=console, transient=True, auto_refresh=False)
        self._stack.enter_context(bar)
        bar.add_task(self._title)
        return bar

    def advance(self, done: int, total: int) -> None:
        if time.monotonic() < self._next_update:
            return
        self._next_update = time.monotonic() + _SECONDS_BETWEEN_BAR_UPDATES
        if self._bar is None:
            self._bar = self._show()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)


@contextmanager
def progress_bar(title: str) -> Iterator["Progress | None"]:
    """Give a function that advances a progress bar, or None if standard error is no terminal."""
    if not _is_terminal(sys.stderr):
        yield None
        return
    with ExitStack() as stack:
        yield _DelayedBar(title, stack).advance


# Reports


def _rule_docs(report: Report) -> dict[str, str]:
    """Return the description of each rule that a report names."""
    if not report.findings:
        return {}
    from lorelint.engine.project import Project
    from lorelint.rules.registry import RULES
    from lorelint.rules.ruleset import house_rules

    names = {finding.rule for finding in report.findings}
    docs = {name: RULES[name].doc for name in sorted(names) if name in RULES}
    if len(docs) < len(names):
        # What was judged may be a commit, and the settings on disk half written.
        with suppress(LoreError):
            for rule in house_rules(Project().config):
                docs[rule.name] = rule.doc
    return docs


def report_context(report: Report, color: bool, prefix: str = "", strict: bool = False) -> Context:
    """Return what a format needs to render a report. `prefix` is the project's folder in its repository."""
    return Context(_rule_docs(report), prefix, color, strict)


def _repository_prefix() -> str:
    """Return the path from the top of the repository to the project, which is empty without git."""
    from lorelint.settings.find import find_root
    from lorelint.sources.git.repository import find_repository

    repository = find_repository(find_root(Path()))
    if repository is None:
        return ""
    return repository.prefix


def write_report(report: Report, format_: str, output: str | None = None, strict: bool = False) -> int:
    """Write a report to the file `output`, or else to standard output, and return the exit code."""
    if output == "-":
        output = None
    color = output is None and _wants_color()
    context = report_context(report, color, _repository_prefix(), strict)
    text = render(report, format_, context)
    if output is None:
        with after_writing():
            emit(text)
    else:
        Path(output).write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    summary_file = os.environ.get("GITHUB_STEP_SUMMARY")
    if format_ == "github" and summary_file:
        from lorelint.report import step_summary

        with open(summary_file, "a", encoding="utf-8") as stream:
            stream.write(step_summary(report, context))
    return 0 if report.passed(strict) else 1


# Errors


def _flag_for(argument: str) -> str:
    """Return the command line's flag for an argument of a Python function."""
    for entry in packs.ENTRIES:
        if argument in entry.flags:
            return entry.flags[argument]
    return f"--{argument.replace('_', '-')}"


@contextmanager
def usage() -> Iterator[None]:
    """Show the command's usage if its function finds that the arguments do not go together."""
    try:
        yield
    except UsageError as error:
        raise click.UsageError(error.with_arguments_spelled(_flag_for)) from None


def warn_of_notes(error: BaseException | None) -> None:
    """Print the notes on an exception, which are what the command had to say before it failed."""
    for note in getattr(error, "__notes__", ()):
        warn(note)


def print_error(error: LoreError) -> None:
    """Print an error, after its notes and the findings that caused it."""
    warn_of_notes(error)
    if isinstance(error, Refused) and error.findings:
        paths = {finding.path for finding in error.findings}
        report = Report(len(paths), error.findings)
        _write(sys.stderr, render(report, "concise", report_context(report, color=False)))
        hints = [finding.hint for finding in error.findings[:_MAX_HINTS] if finding.hint]
        for hint in dict.fromkeys(hints):
            warn(f"  = {hint}")
    warn(f"lorelint: {error.with_arguments_spelled(_flag_for)}".replace("\n", " "))
