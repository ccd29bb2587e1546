"""The HTTP server: the dashboard, its API, /metrics and /healthz."""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TextIO

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from eurosent.health.sources import source_health
from eurosent.history.history import History
from eurosent.history.reader import CachingReader
from eurosent.reports.page import asset, render
from eurosent.runtime.clock import Clock
from eurosent.runtime.listening import listening
from eurosent.settings.web import WebSettings
from eurosent.store import Store, StoreError
from eurosent.web.api import Api, Query
from eurosent.web.guard import AUTHORISED, add_headers, guard, require_protection
from eurosent.web.times import with_iso_times
from eurosent_core import Classifier
from eurosent_core.errors import InputError

LARGEST_BODY = 16 * 2**20
# Under the 30 seconds for which the page waits, so that it can tell the cause.
LONGEST_WAIT_S = 25

_SCRIPTS = (
    *("dom.js", "chart.js", "view.js", "tiles.js", "status.js"),
    *("api.js", "corrections.js", "stories.js", "dashboard.js"),
)


@asynccontextmanager
async def serve(
    store: Store,
    settings: WebSettings,
    clock: Clock,
    *,
    registry: CollectorRegistry,
    classifier: Classifier,
    history: History | None = None,
    notice: str = "",
    healthy: Callable[[], str | None] | None = None,
) -> AsyncIterator[str]:
    """Yields the page's address. `healthy` returns what is wrong with the process, or None."""
    require_protection(settings)
    api = Api(store, clock, classifier, CachingReader(history) if history else None)
    # Threads of their own: requests that wait for a history must not hold up the counting.
    story_threads = ThreadPoolExecutor(2, "stories")

    def story_handler(work: Callable[[Query], object]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            answer = asyncio.wrap_future(story_threads.submit(work, request.query))
            try:
                return _json(await asyncio.wait_for(answer, LONGEST_WAIT_S))
            except TimeoutError:
                place = f"The history in {history.folder.title}" if history else "The store"
                raise StoreError(
                    f"{place} gave no answer in {LONGEST_WAIT_S} seconds. Check that it can be "
                    "reached."
                ) from None

        return handle

    async def metrics(_: web.Request) -> web.Response:
        body = await asyncio.to_thread(generate_latest, registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def health(request: web.Request) -> web.Response:
        problem, sources = healthy() if healthy else None, []
        try:
            sources = source_health(await asyncio.to_thread(store.progress), clock.now())
        except StoreError as error:
            problem = str(error)
        details = {"reason": problem, "sources": sources} if request[AUTHORISED] else {}
        return _json({"ok": not problem, **details}, 503 if problem else 200)

    async def explain(request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(api.explain, await request.read()))

    async def corrections(request: web.Request) -> web.Response:
        text = await asyncio.to_thread(api.corrections_csv, await request.read())
        return web.Response(text=text, content_type="text/csv")

    app = web.Application(
        middlewares=[guard(settings), _errors_as_json], client_max_size=LARGEST_BODY
    )
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get("/", _static(render("dashboard.html", notice=notice), "text/html")),
            web.get("/page.css", _static(asset("page.css"), "text/css")),
            web.get("/page.js", _static(asset(*_SCRIPTS), "text/javascript")),
            web.get("/metrics", metrics),
            web.get("/healthz", health),
            web.get("/api/status", _json_handler(api.status)),
            web.get("/api/view", _json_handler(api.view)),
            web.get("/api/stories", story_handler(api.stories)),
            web.get("/api/uncertain", story_handler(api.uncertain)),
            web.get("/api/counts.csv", _csv_handler(api.counts_csv, "counts.csv")),
            web.get("/api/alerts.csv", _csv_handler(api.alerts_csv, "alerts.csv")),
            web.post("/api/explain", explain),
            web.post("/api/corrections.csv", corrections),
        ]
    )
    try:
        async with listening(app, settings.host, settings.port) as url:
            yield url
    finally:
        story_threads.shutdown(wait=False, cancel_futures=True)


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except StoreError as error:
        return _json({"error": str(error)}, 503)
    except (InputError, msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        return _json({"error": str(error)}, 400)


def _json(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(with_iso_times(value))
    return web.Response(body=body, status=status, content_type="application/json")


def _static(text: str, content_type: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(text=str(text), content_type=content_type)

    return handle


def _json_handler(work: Callable[[Query], object]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(work, request.query))

    return handle


def _csv_handler(write: Callable[[Query, TextIO], None], name: str) -> Handler:
    """Spooled to disk: years of counts need no memory, and a failure is not a cut-off file."""

    async def handle(request: web.Request) -> web.StreamResponse:
        with io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="") as spool:
            await asyncio.to_thread(write, request.query, spool)
            spool.seek(0)
            response = web.StreamResponse(
                headers={
                    "Content-Type": "text/csv; charset=utf-8",
                    "Content-Disposition": f'attachment; filename="eurosent-{name}"',
                }
            )
            await response.prepare(request)
            while block := spool.buffer.read(2**18):
                await response.write(block)
            return response

    return handle
