"""The program that evaluates expressions for `evaluation.py`. It imports nothing of lorelint's.

CEL counts the turns of loops, but not how large a value grows or what a pattern costs, and it cannot be
interrupted. So it runs in a process that the system ends when it passes a bound.
"""

import faulthandler
import operator
import pickle
import signal
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings

_SECONDS, _BYTES = 2, 2 << 30
_ARITHMETIC = {"_+_": operator.add, "_-_": operator.sub, "_*_": operator.mul, "_/_": operator.truediv}


def _send(*message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _plain(value: Any) -> Any:
    """A value as CEL can hold it. One that it cannot would spoil all the fields beside it."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    if isinstance(value, dict):
        return {
            _plain(key if isinstance(key, int) else str(key)): _plain(item) for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, int) and abs(value) >= 1 << 63:
        return float(max(min(value, 10**308), -(10**308)))
    return value


def _find(kind: str, name: object) -> Any:
    if name is None:
        return None
    _send("find", kind, str(name))
    return _plain(pickle.load(sys.stdin.buffer))


def _environment() -> cel.Env:
    """CEL's own, with `find`, and with arithmetic between whole numbers and decimals."""
    of = cel.Type
    ids = (of.STRING, of.INT, of.DOUBLE, of.NULL)
    finds = [cel.Overload(f"find{n}", of.DYN, [of.STRING, each], impl=_find) for n, each in enumerate(ids)]
    functions = [cel.FunctionDecl("find", finds)]
    for name, work in _ARITHMETIC.items():
        pairs = enumerate(([of.INT, of.DOUBLE], [of.DOUBLE, of.INT]))
        overloads = [cel.Overload(f"{name}{n}", of.DOUBLE, pair, impl=work) for n, pair in pairs]
        functions.append(cel.FunctionDecl(name, overloads))
    # This only withdraws the checker's declarations, to make room. The usual arithmetic still runs.
    withdrawn = ", ".join(f"{{name: '{name}'}}" for name in _ARITHMETIC)
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"stdlib: {{exclude_functions: [{withdrawn}]}}"),
        variables=dict.fromkeys(("self", "body", "path", "owner", "old"), of.DYN),
        functions=functions,
        extensions=[ext_strings.ExtStrings()],
    )


def _allow(seconds: int) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        # Windows has no timer of processor time, so there it is the clock's, with room for a busy machine.
        faulthandler.dump_traceback_later(10 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    env = _environment()
    compiled = cache(lambda expression: env.compile(expression, disable_check=True))
    if sys.platform != "win32":
        import resource

        for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _BYTES)):
            with suppress(ValueError, OSError):  # It is lower already, or this is macOS.
                resource.setrlimit(limit, (most, most))
    _send("ready")
    while True:
        expression, variables = pickle.load(sys.stdin.buffer)
        data = _plain(variables)
        _allow(_SECONDS)
        try:
            value = compiled(expression).eval(data=data)
            answer = value.value() if value.type() in (cel.Type.BOOL, cel.Type.ERROR) else None
        except RuntimeError as error:
            answer = str(error)
        _allow(0)
        _send("answer", answer)


if __name__ == "__main__":
    main()
