"""Installs lorelint and its rivals side by side, and gives the rivals' commands.

The rivals hold each memory's front matter to the eight required fields, and do nothing else.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
PYTHON_PACKAGES = ("python-frontmatter==1.3.0", "jsonschema==4.26.0", "mdsmith==0.57.0")
NODE_PACKAGES = ("gray-matter@4.0.3", "ajv@8.20.0")
_DATE = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"


def _fields() -> dict[str, tuple[dict[str, object], str]]:
    """Each required field, in JSON Schema and in mdsmith's language."""
    shipped = json.loads((CHECKOUT / "schemas/memory.schema.json").read_bytes())["properties"]
    choices = {name: shipped[name]["enum"] for name in ("type", "emotional_valence", "source")}
    return {
        **{name: ({"enum": words}, " | ".join(map(json.dumps, words))) for name, words in choices.items()},
        "date": ({"type": "string", "pattern": _DATE}, f'=~"{_DATE}"'),
        "subject": ({"type": "string"}, "string"),
        "weight": ({"type": "number", "minimum": 0, "maximum": 1}, "number & >=0 & <=1"),
        "faded": ({"type": "boolean"}, "bool"),
        "fade_date": ({"type": ["string", "null"], "pattern": _DATE}, f'null | =~"{_DATE}"'),
    }


class Rivals:
    def __init__(self, folder: Path) -> None:
        self.folder, self.bin = folder, folder / "venv/bin"
        self.lorelint = str(self.bin / "lorelint")

    def _run(self, *command: object) -> None:
        subprocess.run(list(map(str, command)), cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def install(self) -> None:
        """lorelint is installed afresh each time, from a wheel of this checkout, as users have it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        source = self.folder / "source"
        shutil.rmtree(source, ignore_errors=True)
        shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
        if not (self.folder / "mdsmith.json").exists():
            self._run(sys.executable, "-m", "venv", "venv")
            self._run(self.bin / "pip", "install", "-q", source, *PYTHON_PACKAGES)
            self._run("npm", "install", "--silent", "--prefix", ".", *NODE_PACKAGES)
            self._configure()
        self._run(self.bin / "pip", "install", "-q", "--force-reinstall", "--no-deps", source)
        shutil.copy(HERE / "ajv.cjs", self.folder)

    def _configure(self) -> None:
        fields = _fields()
        schema = {"required": list(fields), "properties": {name: both[0] for name, both in fields.items()}}
        (self.folder / "schema.json").write_text(json.dumps({"type": "object", **schema}))
        # mdsmith lists its rules in the settings that it starts a project with. All go off but the schema's.
        self._run(self.bin / "mdsmith", "init")
        listed = (self.folder / ".mdsmith.yml").read_text().partition("rules:\n")[2]
        names = re.findall(r"^    ([\w-]+):", re.split(r"^\S", listed, flags=re.MULTILINE)[0], re.MULTILINE)
        front = {name: both[1] for name, both in fields.items()} | {
            "tags?": "[...string]",
            "witnesses?": "[...string]",
            "origin?": "string",
        }
        settings = {
            "rules": {name: False for name in names if name != "required-structure"},
            "kinds": {"memory": {"schema": {"frontmatter": front}}},
            "kind-assignment": [{"glob": ["**/memories/*.md"], "kinds": ["memory"]}],
        }
        (self.folder / "mdsmith.json").write_text(json.dumps(settings))

    def script(self, target: object = "world") -> list[object]:
        return [self.bin / "python", HERE / "script.py", self.folder / "schema.json", target]

    def ajv(self) -> list[object]:
        return ["node", self.folder / "ajv.cjs", self.folder / "schema.json", "world"]

    def mdsmith(self) -> list[object]:
        return [self.bin / "mdsmith", "check", "-c", self.folder / "mdsmith.json", "world"]

    def walk(self) -> list[object]:
        return [self.bin / "python", HERE / "walk.py", "world"]
