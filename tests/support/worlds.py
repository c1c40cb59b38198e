"""Small worlds in real folders, and real git repositories, for tests to work on."""

import atexit
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import forks
import lorelint
from programs import required
from systems import require_name

CHECKOUT = Path(__file__).parents[2]
NPCS = "world/town/npcs"
ADA, BRAM, CORA = "ada-reed", "bram-tull", "cora-reed"
SOUL = f"{NPCS}/{ADA}/soul.md"
FLOOD = "0002-03-10_player-fought-the-flood.md"
MEMORY = f"{NPCS}/{ADA}/memories/{FLOOD}"
BODY = "I watched the stranger carry sandbags all night. My cellar stayed dry."
TRAITS = "trust hope bitterness ambition greed empathy courage suspicion loyalty resentment"


def memory(body=BODY, **fields):
    """A memory's text. Values are raw YAML, and None leaves a field out."""
    usual = {
        "date": '"0002-03-10"',
        "type": "interaction",
        "subject": '"player"',
        "emotional_valence": "positive",
        "weight": "0.6",
        "source": "direct",
        "faded": "false",
        "fade_date": "null",
    }
    header = "".join(f"{name}: {value}\n" for name, value in (usual | fields).items() if value is not None)
    return f"---\n{header}---\n\n{body}\n"


def soul(npc, temperament="warm", growth=None, **fields):
    """A soul's text. `growth` is the file name of a memory for it to cite."""
    usual = {
        "id": f'"{npc}"',
        "name": f'"{npc.replace("-", " ").title()}"',
        "age": "41",
        "occupation": '"cooper"',
        "home": '"Quay Lane"',
        "economic_status": "modest",
        "relationship_status": '"single"',
        "faction": "null",
        "alive": "true",
        "last_simulated": '"0002-05-01"',
    }
    header = "".join(f"{name}: {value}\n" for name, value in (usual | fields).items() if value is not None)
    traits = "".join(f"  {name}: {{seed: 0.5, current: 0.5}}\n" for name in TRAITS.split())
    grown = " []"
    if growth:
        grown = (
            f'\n  - event_ref: "{growth}"\n    trait_affected: trust\n'
            f'    drift_amount: 0.05\n    since_date: "{growth[:10]}"'
        )
    return (
        f"---\n{header}---\n\n## Core\n\n```core\ntemperament: {temperament}\nvalues: [thrift, kin]\n"
        "moral_grain: pragmatic\nquirks: [hums at work]\n"
        "backstory: Born on a barge, and never left the quay.\n"
        f"```\n\n## Lived\n\n```lived\ntraits:\n{traits}tendencies: [rises early]\nwounds: []\n"
        f"growth:{grown}\ncurrent_state: Busy with the spring orders.\n```\n"
    )


def environment():
    """The environment less the settings of the user's git and of any hook or CI job around the tests."""
    outer = ("GIT_", "PRE_COMMIT", "GITHUB_", "FORCE_COLOR", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(outer)}
    identity = {"NAME": "Writer", "EMAIL": "writer@example.org"}
    return inherited | {
        "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"])),
        # Git for Windows knows this name too, and its system's settings turn on `autocrlf`.
        "GIT_CONFIG_GLOBAL": "/dev/null",
        "GIT_CONFIG_NOSYSTEM": "1",
        # Every commit would start one more process, to find nothing to tidy.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "maintenance.auto",
        "GIT_CONFIG_VALUE_0": "false",
        **{f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in identity.items()},
    }


@cache
def _empty_repository():
    """The `.git` of a new repository. To copy it is quicker than to run `git init` for each test."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # The sample hooks would be half the files that a test writes and removes.
    Scratch(folder).git("init", "-q", "-b", "main", "--template=")
    for name in ("hooks", "info"):
        (folder / ".git" / name).mkdir()
    return folder / ".git"


def _ended(done, code):
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), done.stdout + done.stderr
    return done


class Scratch:
    """A folder to make a world in."""

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def populate(self):
        """Three NPCs, and one memory that Ada's soul cites. It has no finding."""
        self.write(SOUL, soul(ADA, growth=FLOOD))
        self.write(f"{NPCS}/{BRAM}/soul.md", soul(BRAM, "suspicious"))
        self.write(f"{NPCS}/{CORA}/soul.md", soul(CORA, "anxious"))
        self.write(MEMORY, memory())
        return self

    def write(self, path, content):
        require_name(path)
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def edit(self, path, old, new):
        text = self.read(path)
        assert old in text
        return self.write(path, text.replace(old, new, 1))

    def remember(self, npc, date, slug, body=None, **fields):
        """Writes a memory with a body of its own, and gives its path."""
        body = body or f"I was there for {slug} on {date}. Maybe it mattered."
        return self.write(
            f"{NPCS}/{npc}/memories/{date}_{slug}.md", memory(body, **{"date": f'"{date}"'} | fields)
        )

    def files(self):
        """The bytes of every file but git's and lorelint's own state."""
        found = {
            file.relative_to(self.root).as_posix(): file for file in self.root.rglob("*") if file.is_file()
        }
        return {
            path: file.read_bytes()
            for path, file in found.items()
            if not path.startswith((".git/", ".lorelint/"))
        }

    def execute(self, *command, code=0, stdin="", env=None, cwd="."):
        """Runs a program, which must exit with `code` unless that is None."""
        program, *arguments = map(str, command)
        done = subprocess.run(
            # Left to itself, Windows would take the `bash` that starts its Linux.
            [required(program) if program in ("git", "sh", "bash") else program, *arguments],
            cwd=self.root / cwd,
            env=environment() | (env or {}),
            input=stdin.encode(),
            capture_output=True,
        )
        done.stdout, done.stderr = (
            io.TextIOWrapper(io.BytesIO(raw), "utf-8").read() for raw in (done.stdout, done.stderr)
        )
        return _ended(done, code)

    def spawn(self, *arguments, **options):
        """Runs lorelint in a new interpreter, for a test of what it inherits or imports."""
        return self.execute(sys.executable, "-m", "lorelint", *arguments, **options)

    def run(self, *arguments, code=0, stdin="", env=None, cwd="."):
        """Runs lorelint, in a fork that has its imports behind it wherever that comes to the same."""
        whole = environment() | (env or {})
        if not forks.can_run(whole):
            return self.spawn(*arguments, code=code, stdin=stdin, env=env, cwd=cwd)
        return _ended(forks.run([str(part) for part in arguments], self.root / cwd, whole, stdin), code)

    def git(self, *arguments, **options):
        return self.execute("git", *arguments, **options).stdout.strip()

    def commit(self):
        """Commits everything, in a new repository if there is none, and gives the commit's id."""
        if not (self.root / ".git").exists():
            shutil.copytree(_empty_repository(), self.root / ".git", copy_function=shutil.copyfile)
        self.git("add", "-A")
        summary = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", "Change")
        return re.search(r"([0-9a-f]{40,64})\] Change", summary)[1]

    def check(self):
        return lorelint.check(self.root).findings

    def staged(self, **options):
        """The findings in committing everything now."""
        from lorelint import check_change

        self.git("add", "-A")
        return check_change(self.root, staged=True, **options).findings


def rules(findings):
    return sorted(finding.rule for finding in findings)
