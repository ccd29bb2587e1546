"""Print the table of speeds. BENCH_SCALE=0.1 makes the inputs a tenth of the size."""

import argparse
import importlib
import multiprocessing
import os
import sys
import tempfile
import time

import pytest

from benchmarks.table import HEADER, MissingError, not_run

NAMES = (
    "classify", "replay", "readers", "training", "backtest", "lab", "commands", "sources",
    "stores", "history", "dashboard", "cluster",
)  # fmt: skip


def leave_settings_behind(empty_file):
    """No benchmark may reach its user's own store, sources or pager."""
    for name in list(os.environ):
        if name.upper().startswith("EUROSENT_") and name != "EUROSENT_TEST_DATA":
            del os.environ[name]
    os.environ |= {"EUROSENT_CONFIG": empty_file, "EUROSENT_SOURCES": "none"}
    # Idle threads spin, which would be charged to whichever side did not think of this.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def print_rows(name):
    try:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(row, flush=True)
    except (MissingError, pytest.skip.Exception) as missing:
        print(not_run(name, missing), flush=True)
    except ModuleNotFoundError as missing:
        print(not_run(name, f"{missing.name} is not installed"), flush=True)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is called {unknown.pop()}; choose from {', '.join(NAMES)}")
    print(HEADER, flush=True)
    failed = False
    for name in names:
        # A process for each, so that none inherits another's caches or memory.
        started = time.monotonic()
        process = multiprocessing.get_context("fork").Process(target=print_rows, args=[name])
        process.start()
        process.join()
        if process.exitcode:
            failed = True
            print(not_run(name, "it failed, as shown on standard error"), flush=True)
        print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    sys.exit(failed)


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".toml") as no_settings:
        leave_settings_behind(no_settings.name)
        main()
