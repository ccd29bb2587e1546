"""The kernels compile on first use. Say so, and see that they have somewhere to be kept."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_KERNELS = "eurosent_core.kernels.arrays"
_KEPT = "Later starts are quick."
_NOT_KEPT = "To keep them for later starts, set NUMBA_CACHE_DIR to a folder that you can write to."


def find_cache_folder() -> None:
    """A service's home is often read-only. numba would then compile, and matplotlib list the
    fonts and complain, at every start.
    """
    if sys.platform == "win32" or _can_write(os.environ.get("XDG_CACHE_HOME") or "~/.cache"):
        return
    from tempfile import gettempdir

    with suppress(OSError):
        folder = Path(gettempdir(), f"eurosent-cache-{os.geteuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        # What is kept here is run as code, so nobody else may have put it there.
        if found.st_uid == os.geteuid() and not (folder.is_symlink() or found.st_mode & 0o077):
            os.environ["XDG_CACHE_HOME"] = str(folder)
            os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))


def _can_write(folder: str) -> bool:
    with suppress(OSError, RuntimeError):  # the user may have no home at all
        path = Path(folder).expanduser().absolute()
        nearest = next(filter(Path.exists, (path, *path.parents)))
        return nearest.is_dir() and os.access(nearest, os.W_OK)
    return False


def announce_compiling() -> None:
    sys.meta_path.insert(0, _AwaitKernels())


class _AwaitKernels:
    """Finds no module. It waits for a command that needs numba, which the others never load."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == _KERNELS:
            _listen()


def _listen() -> None:
    import logging

    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, started: Any) -> None:
            if not self.given:
                self.given = True
                # A service has its log format by now; any other command prints the bare line.
                logging.getLogger("eurosent").warning(
                    "Compiling eurosent's kernels, which can take a minute. %s",
                    _KEPT if started.data["dispatcher"].stats.cache_path else _NOT_KEPT,
                )

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Notice())
