"""Serve an aiohttp application on a port, or say why that cannot be done."""

import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from eurosent_core.errors import InputError


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    """Yields the address to open in a browser."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await _open(runner, host, port)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        yield f"http://{f'[{shown}]' if ':' in shown else shown}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


async def _open(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop the program that has it, or choose another "
                "with --port."
            ) from None
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Check --host and --port."
        ) from None
