"""Runs a command in a fork of a process that has already imported lorelint, which is most of its cost.

That process does nothing else, so no cache or patch of a test reaches a command. Each fork has its own
folder, environment, streams and exit code, as a new process would.
"""

import atexit
import gc
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import current_thread, main_thread

STREAMS = "stdin", "stdout", "stderr"
# Python or the C library reads these only as a process starts.
_AT_START = "PYTHON", "LC_", "LANG", "TZ"
_LOADED_ON_USE = "filelock", "frontmatter", "jsonschema_rs", "pyromark", "rapidfuzz", "ruamel.yaml", "yaml"
_NOT_PRELOADED = (
    *("lorelint.__main__", "lorelint.mcp", "lorelint.server", "lorelint.site"),
    "lorelint.rules.house.worker",
)


def _at_start(env):
    return {name: value for name, value in env.items() if name.startswith(_AT_START)}


_USUAL = _at_start(os.environ)
_USUAL.pop("PYTHONDONTWRITEBYTECODE", None)


def can_run(env):
    """Forks take turns, so commands that a test starts from threads, to race them, need processes."""
    return hasattr(os, "fork") and current_thread() is main_thread() and _at_start(env) == _USUAL


@cache
def _parent():
    env = {name: value for name, value in os.environ.items() if not name.startswith(_AT_START)} | _USUAL
    pipes = dict.fromkeys(STREAMS[:2], subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-P", __file__], env=env, text=True, **pipes)
    atexit.register(process.communicate)
    return process


def run(arguments, cwd, env, stdin):
    """What `subprocess.run` would give for `lorelint` with these arguments."""
    with tempfile.TemporaryDirectory() as folder:
        given, *printed = files = [Path(folder, name) for name in STREAMS]
        given.write_bytes(stdin.encode())
        print(json.dumps([arguments, cwd, env, files], default=str), file=_parent().stdin, flush=True)
        code = int(_parent().stdout.readline())
        return subprocess.CompletedProcess(arguments, code, *(file.read_text("utf-8") for file in printed))


def _be_the_command(arguments, cwd, env, files):
    for number, (name, file) in enumerate(zip(STREAMS, files, strict=True)):
        mode = "w" if number else "r"
        with open(file, f"{mode}b") as opened:
            os.dup2(opened.fileno(), number)
        setattr(sys, name, open(number, mode, encoding="utf-8", closefd=False))  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["lorelint", *arguments]
    try:
        import_module("lorelint.cli").main()
    except SystemExit as stop:
        return stop.code or 0
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _preload(package):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name not in _NOT_PRELOADED:
            imported = import_module(module.name)
            if module.ispkg:
                _preload(imported)


def _serve():
    _preload(import_module("lorelint"))
    for name in _LOADED_ON_USE:
        import_module(name)
    gc.freeze()
    for request in sys.stdin:
        if not (child := os.fork()):
            try:
                os._exit(_be_the_command(*json.loads(request)))
            except BaseException:
                traceback.print_exc()
                sys.stderr.flush()
            finally:
                os._exit(1)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
