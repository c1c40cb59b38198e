"""Ends the server with its editor, which may die and leave the server's input open in some other child."""

import os
import sys
import threading
import time
from contextlib import suppress


def _wait_for(process_id: int) -> None:
    """Return once a process has ended."""
    if sys.platform == "win32":
        # There, `os.kill` cannot ask after a process without harming it.
        import _winapi

        with suppress(OSError):
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        with suppress(ProcessLookupError):
            while True:
                # Signal 0 only asks whether the process exists. Another user's process refuses even that.
                with suppress(PermissionError):
                    os.kill(process_id, 0)
                time.sleep(0.5)


def end_with(process_id: int) -> None:
    """End this process as soon as another has ended."""

    def watch() -> None:
        _wait_for(process_id)
        # Nothing needs tidying. The protocol asks for 1 from a server that was not told to shut down.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
