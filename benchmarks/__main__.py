"""Print the table of speeds: python -m benchmarks [NAME...]"""

import argparse
import importlib
import multiprocessing
import sys
import time

from benchmarks.table import HEADER, MissingError, not_run

NAMES = ("classify", "replay", "readers")


def print_rows(name):
    try:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(row, flush=True)
    except MissingError as missing:
        print(not_run(name, missing), flush=True)
    except ModuleNotFoundError as missing:
        print(not_run(name, f"{missing.name} is not installed"), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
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
    main()
