"""Runs the commands that a page of the manual shows, and holds what they print to the page.

In a `console` block, a line that starts with `$ ` is a command. It goes on after a final `\\`, and to
the end of a `<<'EOF'` text. The lines below it are its output, in which `…` stands for anything. A
command that ends in `# exits 1` must exit so, and any other with 0. A block with `title="path"` is
saved at that path. A `sh` block is not run.
"""

import re

from worlds import CHECKOUT

_BLOCK = re.compile(r"^(`{3,})(\w*)([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ([^\n]*<<'EOF'.*?\nEOF|(?:[^\n]*\\\n)*[^\n]*)\n", re.MULTILINE | re.DOTALL)
_NO_IDENTITY = """unset EMAIL GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}
export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_PARAMETERS="'user.useConfigOnly=true'"
"""


def _squeezed(text):
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def follow(page, scratch, anonymous=False):
    """Follows a page, named from the top of the checkout, in a `Scratch`. Git may not know who we are."""
    start = "exec 2>&1\n" + _NO_IDENTITY * anonymous
    commands = 0
    for _, language, options, text in _BLOCK.findall((CHECKOUT / page).read_text(encoding="utf-8")):
        if title := re.search(r'title="([^"]+)"', options):
            scratch.write(title[1], text)
        elif language == "console":
            _, *pieces = COMMAND.split(text)
            for command, shown in zip(pieces[::2], pieces[1::2], strict=True):
                code = re.search(r"# exits (\d)$", command, re.MULTILINE)
                done = scratch.execute("bash", "-c", start + command, code=int(code[1]) if code else 0)
                pattern = ".*".join(map(re.escape, _squeezed(shown).split("…")))
                assert re.fullmatch(pattern, _squeezed(done.stdout), re.DOTALL), f"$ {command}\n{done.stdout}"
                commands += 1
    assert commands, f"{page} shows no command"
