"""The `eurosent` command. Each module in `commands/` adds the commands of its own `app`."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import NoReturn

import typer

from eurosent.cli import commands
from eurosent.cli.first_start import announce_compiling, find_cache_folder
from eurosent_core.errors import InputError

USAGE_ERROR = 2
LISTED_FIRST = ("run", "replay", "backtest", "classify", "model")


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Reads posts about the eurozone economy and tells you when the mood really shifts.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    found = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in dict.fromkeys([*LISTED_FIRST, *found]):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").app)
    return app


def main() -> None:
    # Our matrices are small; starting a BLAS thread a core costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and batches make millions of objects and few cycles: look for those less often.
    gc.set_threshold(50_000, 5, 5)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    find_cache_folder()
    announce_compiling()
    try:
        build_app()(prog_name="eurosent")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    finally:
        gc.freeze()  # spares the interpreter a last look through every object


def _fail(message: str) -> NoReturn:
    print(f"eurosent: {message}", file=sys.stderr)
    sys.exit(USAGE_ERROR)
