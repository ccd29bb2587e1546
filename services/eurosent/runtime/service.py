"""What the three services share: their own metrics, health, retries and a clean stop."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import Any, TypeVar

import structlog
from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from eurosent.runtime.clock import pause
from eurosent.runtime.listening import listening

# Under the ten seconds that Docker allows between SIGTERM and SIGKILL.
STOP_GRACE_S = 8
RETRY_S = 1
REMINDER_S = 60

Result = TypeVar("Result")
log = structlog.get_logger()


class StoppedError(Exception):
    """The service was told to stop while it waited. What it held was never acknowledged."""


class Service:
    """It is healthy while nothing is in `problems`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stop = asyncio.Event()
        self.problems = {"start": "It is starting."}
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.posts = self._counter("service_posts", "Posts that this process has passed on.")
        self.rejects = self._counter("service_rejects", "Rejects that this process has passed on.")
        self.commit_failures = self._counter(
            "commit_failures", "Failed writes of posts, counts, cursors or offsets."
        )
        self.lag = Gauge(
            "eurosent_consumer_lag_records",
            "Records past the committed offsets of this process's partitions.",
            ["service"],
            registry=self.registry,
        )
        self._logged_at: dict[str, float] = {}

    def _counter(self, name: str, meaning: str) -> Counter:
        counter = Counter(f"eurosent_{name}", meaning, ["service"], registry=self.registry)
        return counter.labels(self.name)

    def problem(self) -> str | None:
        return " ".join(dict.fromkeys(self.problems.values())) or None

    def started(self) -> None:
        self.problems.pop("start", None)
        log.info(f"The {self.name} is running.")

    def fail(self, task: str, sentence: str) -> None:
        self.problems[task] = sentence
        # When one fault stops several tasks, only the first of them logs it.
        first = next(name for name, problem in self.problems.items() if problem == sentence)
        if (
            task == first
            and time.monotonic() - self._logged_at.get(task, -REMINDER_S) >= REMINDER_S
        ):
            self._logged_at[task] = time.monotonic()
            log.warning(f"{sentence} Still trying.", task=task)

    def recover(self, task: str) -> None:
        if self.problems.pop(task, None) and self._logged_at.pop(task, None):
            log.info("It works again.", task=task)

    async def pause(self, seconds: float) -> None:
        await pause(self.stop, seconds)

    async def retry(
        self,
        task: str,
        attempt: Callable[[], Awaitable[Result]],
        retry_on: type[Exception],
        *,
        writes: bool = True,
    ) -> Result:
        """Repeat `attempt` while it raises `retry_on`. The service is unhealthy meanwhile."""
        while True:
            try:
                result = await attempt()
            except retry_on as error:
                self.commit_failures.inc(writes)
                self.fail(task, str(error))
                await self.pause(RETRY_S)
                if self.stop.is_set():
                    raise StoppedError from None
            else:
                self.recover(task)
                return result

    def serving(self, host: str, port: int | None) -> AbstractAsyncContextManager[object]:
        """/healthz and /metrics, unless there is no port."""
        app = web.Application()
        app.add_routes([web.get("/healthz", self._health), web.get("/metrics", self._metrics)])
        return nullcontext() if port is None else listening(app, host, port)

    async def _health(self, _: web.Request) -> web.Response:
        problems = list(dict.fromkeys(self.problems.values()))
        body = {"service": self.name, "healthy": not problems, "problems": problems}
        return web.json_response(body, status=503 if problems else 200)

    async def _metrics(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(self.registry), headers=headers)

    def run(self, main: Callable[[], Coroutine[Any, Any, None]], *, stopped_code: int = 0) -> int:
        """Run `main` and return the exit code. SIGTERM and Ctrl-C set `stop`, which it obeys."""

        def leave() -> None:
            # A client may hang on a dead server. Exiting is safe, as every step survives kill -9.
            log.warning("Stopped without waiting any longer. Unfinished work will be repeated.")
            os._exit(stopped_code)

        def ask_to_stop() -> None:
            self.stop.set()
            deadline = threading.Timer(STOP_GRACE_S, leave)
            deadline.daemon = True
            deadline.start()

        async def stoppable() -> None:
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, ask_to_stop)
            with suppress(StoppedError):
                await main()

        if not logging.getLogger().isEnabledFor(logging.DEBUG):
            # They report a missing broker ten times a second; `fail` says it once a minute.
            for library in ("kafka", "aiokafka"):
                logging.getLogger(library).setLevel(logging.CRITICAL)
        asyncio.run(stoppable())
        log.info(f"The {self.name} has stopped.")
        return stopped_code if self.stop.is_set() else 0


async def until_one_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run side by side. The first to end cancels the rest, so no service lives on in part."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
