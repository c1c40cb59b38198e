"""Every format that a file can have."""

from lorelint.documents.formats.blocks import Blocks
from lorelint.documents.formats.data import DataFile, JsonLines
from lorelint.documents.formats.format import Format
from lorelint.documents.formats.front_matter import FrontMatter
from lorelint.documents.syntax import JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX

MARKDOWN = FrontMatter("markdown", ("md", "markdown", "mdx"))
YAML = DataFile("yaml", ("yaml", "yml"), YAML_SYNTAX)
JSON = DataFile("json", ("json",), JSON_SYNTAX)
TOML = DataFile("toml", ("toml",), TOML_SYNTAX)
JSONL = JsonLines("jsonl", ("jsonl", "ndjson"), JSON_SYNTAX)
BLOCKS_ALONE = Blocks("blocks")
BLOCKS_UNDER_FIELDS = Blocks("front matter and blocks", header=MARKDOWN)
TEXT = Format("text")

BY_NAME = {each.name: each for each in (MARKDOWN, YAML, JSON, JSONL, TOML)}
"""The formats that a collection may have."""
BY_ENDING = {ending: each for each in BY_NAME.values() for ending in each.endings}
