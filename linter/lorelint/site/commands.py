"""The manual's page on the commands: what `--help` prints, as prose and tables that fit any screen."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping

import click

_INTRODUCTION = """# Commands

`lorelint COMMAND --help` prints the same in a terminal, and `lorelint -C DIR COMMAND` starts from another
folder. Results go to standard output, and everything else to standard error. The exit code is one of these:

| Exit code | Meaning |
|---|---|
| 0 | It is done. There were warnings at most. |
| 1 | The content is at fault: there are errors, or a write was refused. |
| 2 | It could not run: the arguments, the settings or the state of git are wrong. |"""

# Each pattern matches code in backticks first, so that what is inside stays as it is.
_CODE_OR_FLAG = re.compile(r"(?P<code>`[^`]*`)|--\w[\w-]*")
_CODE_OR_MARK = re.compile(r"(?P<code>`[^`]*`)|[<&*_|\[\\]")
# click starts a paragraph with this to keep its lines from being wrapped.
_VERBATIM = "\b\n"


def _as_markdown(help_text: str) -> str:
    """Return a help text on one line, with its flags set as code, and Markdown's other marks escaped."""
    text = " ".join(help_text.split())
    text = _CODE_OR_FLAG.sub(lambda match: match["code"] or f"`{match[0]}`", text)
    return _CODE_OR_MARK.sub(lambda match: match["code"] or f"&#{ord(match[0])};", text)


def _option_rows(context: click.Context) -> list[str]:
    """Return a table's row for each of a command's options that is not hidden."""
    rows = []
    for parameter in context.command.params:
        if not isinstance(parameter, click.Option):
            continue
        help_record = parameter.get_help_record(context)
        if help_record:
            flags, help_text = help_record
            rows.append(f"| `{flags.replace('|', ', ')}` | {_as_markdown(help_text)} |")
    return rows


def _command_blocks(context: click.Context) -> Iterator[str]:
    """Yield the blocks of Markdown that describe a command, and then its subcommands."""
    command = context.command
    _, *names = context.command_path.split()
    # A command's heading is `###`, below its group's `##`. A subcommand's is one deeper.
    heading_marks = "#" * (len(names) + 2)
    yield f"{heading_marks} {' '.join(names)}"
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield f"`{usage}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        if _VERBATIM in paragraph:
            _, _, lines = paragraph.partition(_VERBATIM)
            yield f"````text\n{lines}\n````"
        else:
            yield _as_markdown(paragraph)
    rows = _option_rows(context)
    if rows:
        yield "\n".join(["| Option | |", "|---|---|", *rows])
    if isinstance(command, click.Group):
        yield from _group_blocks(command, context, command.list_commands(context))


def _group_blocks(group: click.Group, context: click.Context, names: Iterable[str]) -> Iterator[str]:
    """Yield the blocks of Markdown that describe some of a group's commands."""
    for name in names:
        command = group.get_command(context, name)
        if command and not command.hidden:
            yield from _command_blocks(click.Context(command, context, name))


def commands_page(program: click.Group, groups: Mapping[str, Iterable[str]]) -> str:
    """Return the page as Markdown. `groups` has the commands' names under each heading."""
    context = click.Context(program, info_name=program.name)
    blocks = [_INTRODUCTION]
    for heading, names in groups.items():
        blocks.append(f"## {heading}")
        blocks += _group_blocks(program, context, names)
    return "\n\n".join(blocks) + "\n"
