"""The command line: arguments and exit codes."""

import gc
import io
import os
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import click

from lorelint import packs
from lorelint.cli.console import change_directory, print_error, warn, warn_of_notes
from lorelint.engine.writing import receipts
from lorelint.model import VERSION, LoreError

_HEADINGS = {
    "everyone": "For everyone",
    "writers": "For a world's writers",
    "maintainers": "For whoever looks after the repository",
    "programs": "For engines and agents",
    "tools": "Run by git, pre-commit or an editor",
}
# By who needs them, the core's commands. Each names its module, which is imported only when it runs.
_CORE_COMMANDS = {
    "everyone": {
        "check": "cli.check",
        "fix": "cli.fix",
        "rules": "cli.reference",
        "rename": "cli.fix",
        "amend": "cli.check",
        "query": "cli.query",
        "site": "cli.reference",
    },
    "writers": {"template": "cli.reference"},
    "maintainers": {
        "init": "cli.setup",
        "infer": "cli.setup",
        "schema": "cli.reference",
        "diff": "cli.history",
        "audit": "cli.history",
        "restore": "cli.history",
    },
    "programs": {"guard": "cli.guard", "mcp": "cli.servers"},
    "tools": {"hook": "cli.check", "merge": "cli.history", "server": "cli.servers"},
}
# These report each piece of work as they go, and not by exiting.
_SERVERS = ("server", "mcp")


def _command_groups() -> dict[str, dict[str, str]]:
    """Return the module of every command, by the heading in `--help` and then by the command's name."""
    groups: dict[str, dict[str, str]] = {}
    for audience, heading in _HEADINGS.items():
        groups[heading] = {}
        for entry in packs.ENTRIES:
            for name, module in entry.commands.get(audience, {}).items():
                groups[heading][name] = f"packs.{entry.name}.{module}"
        groups[heading].update(_CORE_COMMANDS[audience])
    return groups


GROUPS = _command_groups()


def _command_modules() -> dict[str, str]:
    """Return the module of every command, by the command's name."""
    modules: dict[str, str] = {}
    for group in GROUPS.values():
        modules.update(group)
    return modules


_MODULES = _command_modules()


class _LazyCommands(click.Group):
    """Imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            from lorelint.wording import suggestion

            ctx.fail(f"No such command {cmd_name!r}. {suggestion(cmd_name, _MODULES)}".strip())
        module = import_module(f"lorelint.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Padding to one width lines the summaries up across all the sections.
        width = max(len(name) for name in _MODULES)
        for heading, names in GROUPS.items():
            rows = []
            for name in names:
                summary = self.get_command(ctx, name).get_short_help_str(200)
                rows.append((name.ljust(width), summary))
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@change_directory
@click.version_option(VERSION, prog_name="lorelint")
@click.pass_context
def lorelint(context: click.Context) -> None:
    """Keep content in git sound and append-only: notes, data, ledgers or a game's world.

    `lorelint COMMAND --help` explains a command.

    \b
    Example:
      lorelint check
    """
    if context.obj is not None and context.invoked_subcommand not in _SERVERS:
        context.obj.enter_context(receipts.reporting())


def _warn_of_pending_work() -> None:
    """Say so if an interrupted command has left changes half written."""
    from lorelint.settings.find import find_root

    with suppress(LoreError, OSError):
        notice = receipts.pending(find_root(Path()))
        if notice:
            warn(f"lorelint: {notice}")


def _run() -> int | None:
    """Run the command, and return its exit code. After Ctrl-C raise `Abort`, and say if it came too late."""
    with ExitStack() as until_exit:
        try:
            # On Windows click would expand `%TEMP%`, `$$`, `~` and wildcards, even in free text.
            code: int | None = lorelint.main(
                prog_name="lorelint", standalone_mode=False, obj=until_exit, windows_expand_args=False
            )
        except click.Abort as error:
            warn_of_notes(error.__cause__)
            if receipts.has_written():
                warn("lorelint: Stopped, but all was written by then. A repeat will not do it twice.")
            raise
        _warn_of_pending_work()
        return code


def _prepare_process() -> None:
    """Set up the garbage collector, the standard streams and the environment."""
    # Records hold no cycles, and looking for some after every few files costs a tenth of the time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.platform == "win32":
        # Or Windows would run a `git.exe` that lies in the folder being checked.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


def _print_os_error(error: OSError) -> None:
    warn_of_notes(error)
    message = error.strerror or str(error)
    if isinstance(error.filename, str | bytes):
        message = f"{os.fsdecode(error.filename)}: {message}"
    warn(f"lorelint: {message}")


def _is_guard(arguments: list[str]) -> bool:
    """Return whether a command line asks for `guard`, even if its options are wrong."""
    for previous, argument in pairwise(["", *arguments]):
        if previous != "-C" and not argument.startswith("-"):
            return argument == "guard"
    return False


def main() -> None:
    """Run the command line, and turn each sort of failure into a message and an exit code."""
    _prepare_process()
    failure_code = 2
    if _is_guard(sys.argv[1:]):
        failure_code = 1  # An agent takes 2 for a refusal, which would stop all its work.
    try:
        sys.exit(_run())
    except click.ClickException as error:
        error.show()
        sys.exit(failure_code)
    except (click.Abort, KeyboardInterrupt):
        _warn_of_pending_work()
        sys.exit(130)
    except LoreError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        _print_os_error(error)
        sys.exit(failure_code)
    except MemoryError:
        warn("lorelint: There is not enough memory. Raise the limit on it, or close other programs.")
        _warn_of_pending_work()
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter a last look through everything on its way out.
