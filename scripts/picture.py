"""Draws docs/images/check.svg: what `lorelint check` prints after two slips in the example world."""

import io
import shutil
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

import lorelint
from lorelint.cli.console import report_context
from lorelint.report import render

CHECKOUT = Path(__file__).parent.parent
PICTURE = CHECKOUT / "docs/images/check.svg"
SLIPS = [
    ("pim/memories/0012-06-24_put-my-boat-money-in.md", "source: direct", "source: Direct"),
    ("pim/soul.md", "smokehouse-roof.md", "smokehose-roof.md"),
]
# rich's own frame would fetch a font from the web.
FRAME = """<svg viewBox="0 0 {width} {height}" role="img" xmlns="http://www.w3.org/2000/svg">
<title>lorelint check points at two errors, and says how to mend them</title>
<style>
.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
font-size: {char_height}px }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def session() -> Text:
    """Return the command and its coloured output, from a copy of the world with the slips in it."""
    with tempfile.TemporaryDirectory() as root:
        npcs = shutil.copytree(CHECKOUT / "world", Path(root, "world")) / "town/npcs"
        Path(root, "lorelint.toml").touch()
        for path, right, wrong in SLIPS:
            text = (npcs / path).read_text(encoding="utf-8")
            if right not in text:
                raise SystemExit(f"{path} no longer holds `{right}`. Choose another slip.")
            (npcs / path).write_text(text.replace(right, wrong, 1), encoding="utf-8")
        report = lorelint.check(root)
        printed = render(report, "text", report_context(report, color=True))
    return Text.from_ansi(f"$ lorelint check\n{printed.rstrip()}")


def main() -> None:
    text = session()
    width = max(map(len, text.plain.splitlines())) + 1
    console = Console(file=io.StringIO(), record=True, width=width, color_system="truecolor")
    console.print(text)
    picture = console.export_svg(title="", code_format=FRAME, unique_id="check")
    PICTURE.parent.mkdir(exist_ok=True)
    lines = [line.strip() for line in picture.splitlines() if line.strip()]
    PICTURE.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
