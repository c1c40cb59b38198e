"""The command line: arguments and exit codes."""

import gc
import io
import os
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

import click

from lorelint.cli.console import change_directory, complain, tell_notes, warn
from lorelint.engine.writing import receipts
from lorelint.model import VERSION, LoreError

# The commands by who needs them. Each names its module, which is imported only when it runs.
GROUPS = {
    "For everyone": {
        "check": "cli.check",
        "fix": "cli.fix",
        "rules": "cli.reference",
        "rename": "cli.rename",
        "amend": "cli.check",
        "site": "cli.site",
    },
    "For a world's writers": {
        "new": "packs.world.cli",
        "rumor": "packs.world.cli",
        "show": "packs.world.cli",
        "advance": "packs.world.fading.cli",
        "fade": "packs.world.fading.cli",
        "reactivate": "packs.world.fading.cli",
        "template": "cli.reference",
    },
    "For whoever looks after the repository": {
        "init": "cli.setup",
        "infer": "cli.infer",
        "schema": "cli.reference",
        "diff": "cli.diff",
        "audit": "cli.audit",
        "restore": "cli.audit",
    },
    "For engines and agents": {
        "apply": "packs.world.turns.cli",
        "recall": "packs.world.recall.cli",
        "prompt": "packs.world.recall.cli",
        "ledger": "packs.agents.ledger.cli",
        "anchor": "packs.agents.anchors.cli",
        "mcp": "cli.mcp",
    },
    "Run by git, pre-commit or an editor": {
        "hook": "cli.check",
        "merge": "cli.merge",
        "server": "cli.server",
    },
}
_COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}
# These report each piece of work as they go, and not by exiting.
_SERVERS = ("server", "mcp")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            from lorelint.wording import suggestion

            ctx.fail(f"No such command {cmd_name!r}. {suggestion(cmd_name, _COMMANDS)}".strip())
        command: click.Command = getattr(import_module(f"lorelint.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for heading, names in GROUPS.items():
            rows = [
                (name.ljust(width), self.get_command(ctx, name).get_short_help_str(200)) for name in names
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@change_directory
@click.version_option(VERSION, prog_name="lorelint")
@click.pass_context
def lorelint(context: click.Context) -> None:
    """Keep a game's world, or any content in git, sound and append-only.

    `lorelint COMMAND --help` explains a command.

    \b
    Example:
      lorelint check
    """
    if context.obj is not None and context.invoked_subcommand not in _SERVERS:
        context.obj.enter_context(receipts.reporting())


def _tell_of_pending_work() -> None:
    from lorelint.settings.find import find_root

    with suppress(LoreError, OSError):
        if notice := receipts.pending(find_root(Path())):
            warn(f"lorelint: {notice}")


def _run() -> int | None:
    """Ends in `Abort` after Ctrl-C, having said if that came too late."""
    with ExitStack() as until_exit:
        try:
            # On Windows click would expand `%TEMP%`, `$$`, `~` and wildcards, in a memory's text too.
            code: int | None = lorelint.main(
                prog_name="lorelint", standalone_mode=False, obj=until_exit, windows_expand_args=False
            )
        except click.Abort as error:
            tell_notes(error.__cause__)
            if receipts.has_written():
                warn("lorelint: Stopped, but all was written by then. A repeat will not do it twice.")
            raise
        _tell_of_pending_work()
        return code


def main() -> None:
    # Records hold no cycles, and looking for some after every few files costs a tenth of the time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.platform == "win32":
        # Or Windows would run a `git.exe` that lies in the folder being checked.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        sys.exit(_run())
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        _tell_of_pending_work()
        sys.exit(130)
    except LoreError as error:
        complain(error)
        sys.exit(error.exit_code)
    except OSError as error:
        tell_notes(error)
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        warn(f"lorelint: {where}{error.strerror or error}")
        sys.exit(2)
    except MemoryError:
        warn("lorelint: There is not enough memory. Raise the limit on it, or close other programs.")
        _tell_of_pending_work()
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter a last look through everything on its way out.
