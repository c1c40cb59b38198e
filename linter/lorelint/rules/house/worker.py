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

_MOST_SECONDS = 2
# 2 GiB.
_MOST_BYTES = 2 << 30
_LARGEST_FLOAT = 10**308
_ARITHMETIC = {"_+_": operator.add, "_-_": operator.sub, "_*_": operator.mul, "_/_": operator.truediv}


def _send(*message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _as_cel_value(value: Any) -> Any:
    """Return a value in a form that CEL accepts. One unacceptable value makes CEL refuse a whole record."""
    if isinstance(value, str):
        # Lone surrogates and NUL characters are replaced.
        return value.encode(errors="replace").decode().replace("\0", "\ufffd")
    if isinstance(value, dict):
        group = {}
        for key, item in value.items():
            cel_key = key if isinstance(key, int) else str(key)
            group[_as_cel_value(cel_key)] = _as_cel_value(item)
        return group
    if isinstance(value, list):
        return [_as_cel_value(item) for item in value]
    if isinstance(value, int) and abs(value) >= 1 << 63:  # CEL's integers have 64 bits.
        return float(max(min(value, _LARGEST_FLOAT), -_LARGEST_FLOAT))
    return value


def _find(kind: str, name: object) -> Any:
    """Ask lorelint for the fields of a record, for an expression's `find`."""
    if name is None:
        return None
    _send("find", kind, str(name))
    return _as_cel_value(pickle.load(sys.stdin.buffer))


def _find_declaration() -> cel.FunctionDecl:
    """Declare `find(kind, id)` to CEL, once for each type that an id may have."""
    overloads = []
    for number, id_type in enumerate((cel.Type.STRING, cel.Type.INT, cel.Type.DOUBLE, cel.Type.NULL)):
        overloads.append(cel.Overload(f"find{number}", cel.Type.DYN, [cel.Type.STRING, id_type], impl=_find))
    return cel.FunctionDecl("find", overloads)


def _mixed_arithmetic(name: str) -> cel.FunctionDecl:
    """Declare an operator between a whole number and a decimal, which CEL itself lacks."""
    overloads = []
    for number, operands in enumerate(([cel.Type.INT, cel.Type.DOUBLE], [cel.Type.DOUBLE, cel.Type.INT])):
        overloads.append(cel.Overload(f"{name}{number}", cel.Type.DOUBLE, operands, impl=_ARITHMETIC[name]))
    return cel.FunctionDecl(name, overloads)


def _environment() -> cel.Env:
    """Return CEL's own environment, with `find`, and with arithmetic between whole numbers and decimals."""
    # This only withdraws the checker's declarations, to make room. The usual arithmetic still runs.
    withdrawn = ", ".join(f"{{name: '{name}'}}" for name in _ARITHMETIC)
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"stdlib: {{exclude_functions: [{withdrawn}]}}"),
        variables=dict.fromkeys(("self", "body", "path", "owner", "old"), cel.Type.DYN),
        functions=[_find_declaration(), *map(_mixed_arithmetic, _ARITHMETIC)],
        extensions=[ext_strings.ExtStrings()],
    )


def _limit_time(seconds: int) -> None:
    """Have the system end this process after some seconds of work from now on. 0 lifts the limit."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        # Windows has no timer of processor time, so there it is the clock's, with room for a busy machine.
        faulthandler.dump_traceback_later(10 * seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def _limit_memory() -> None:
    """Have the system refuse this process more memory than it may have, and write no core dump of it."""
    if sys.platform != "win32":
        import resource

        for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _MOST_BYTES)):
            with suppress(ValueError, OSError):  # It is lower already, or this is macOS.
                resource.setrlimit(limit, (most, most))


def main() -> None:
    """Answer each expression on standard input with its truth value, the text of its error, or None."""
    environment = _environment()
    compiled = cache(lambda expression: environment.compile(expression, disable_check=True))
    _limit_memory()
    _send("ready")
    while True:
        expression, variables = pickle.load(sys.stdin.buffer)
        data = _as_cel_value(variables)
        answer = None
        _limit_time(_MOST_SECONDS)
        try:
            result = compiled(expression).eval(data=data)
            if result.type() in (cel.Type.BOOL, cel.Type.ERROR):
                answer = result.value()
        except RuntimeError as error:
            answer = str(error)
        _limit_time(0)
        _send("answer", answer)


if __name__ == "__main__":
    main()
