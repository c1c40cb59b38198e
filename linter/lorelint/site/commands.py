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


def _prose(text: str) -> str:
    """Only backticks are marks in a help text."""
    one_line = re.sub(r"(`[^`]*`)|--\w[\w-]*", lambda flag: flag[1] or f"`{flag[0]}`", " ".join(text.split()))
    return re.sub(r"(`[^`]*`)|[<&*_|\[\\]", lambda mark: mark[1] or f"&#{ord(mark[0])};", one_line)


def _section(context: click.Context) -> Iterator[str]:
    command, name = context.command, context.command_path.partition(" ")[2]
    yield f"{'#' * (name.count(' ') + 3)} {name}"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        _, is_verbatim, lines = paragraph.partition("\b\n")
        yield f"````text\n{lines}\n````" if is_verbatim else _prose(paragraph)
    records = (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
    if options := list(filter(None, records)):
        rows = (f"| `{flags.replace('|', ', ')}` | {_prose(words)} |" for flags, words in options)
        yield "\n".join(["| Option | |", "|---|---|", *rows])
    if isinstance(command, click.Group):
        yield from _sections(command, context, command.list_commands(context))


def _sections(group: click.Group, context: click.Context, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if (command := group.get_command(context, name)) and not command.hidden:
            yield from _section(click.Context(command, context, name))


def commands_page(program: click.Group, groups: Mapping[str, Iterable[str]]) -> str:
    """`groups` has the commands' names under each heading."""
    context, parts = click.Context(program, info_name=program.name), [_INTRODUCTION]
    for heading, names in groups.items():
        parts += [f"## {heading}", *_sections(program, context, names)]
    return "\n\n".join(parts) + "\n"
