"""The processor: partition p of the posts topic, scored, to partition p of the scored topic."""

import asyncio
from collections import defaultdict

import structlog
from faust.exceptions import ProducerSendError
from prometheus_client import Counter

from eurosent.cluster.processor.app import build_app
from eurosent.cluster.processor.inbox import Inbox, Parcel
from eurosent.cluster.processor.runs import Run, Runs
from eurosent.cluster.processor.scoring import score_records
from eurosent.runtime.service import Service, until_one_ends
from eurosent.settings import Settings
from eurosent.wire.connection import BrokerError, explained
from eurosent.wire.group import Membership
from eurosent.wire.records import Outgoing, headers_for
from eurosent.wire.rejects import pack_reject
from eurosent.wire.scored import KIND
from eurosent.wire.topics import ensure_topics, names
from eurosent_core import Classifier

PORT = 8052
_REJECTS_AT_ONCE = 500

log = structlog.get_logger()


async def run_processor(service: Service, settings: Settings, classifier: Classifier) -> None:
    # The first call may compile for longer than the group waits for a member.
    await asyncio.to_thread(classifier.classify, ["Euro area output grows"])
    await service.retry(
        "kafka", lambda: asyncio.to_thread(ensure_topics, settings), BrokerError, writes=False
    )
    log.info("Scoring.", model=classifier.model_id)
    await _Processor(service, settings, classifier).run()


class _Processor:
    def __init__(self, service: Service, settings: Settings, classifier: Classifier) -> None:
        self._service, self._settings, self._classifier = service, settings, classifier
        self._names = names(settings)
        self._inbox, self._runs = Inbox(), Runs(service, settings)
        self._agent_failure: asyncio.Future[None] = asyncio.Future()
        self._app = build_app(settings, self._inbox.put, self._agent_failure)
        consumer = self._app.consumer
        self._member = Membership(
            service,
            settings,
            consumer.partitions,
            consumer.commit_offsets,
            lambda: self._app.rebalancing,
        )
        registry = service.registry
        self._terms = Counter("eurosent_terms", "Words read.", registry=registry)
        self._unknown_terms = Counter(
            "eurosent_unknown_terms", "Words read that the model lacks.", registry=registry
        )

    async def run(self) -> None:
        try:
            await until_one_ends(
                self._work(),
                self._run_faust(),
                asyncio.wait_for(self._agent_failure, None),
                self._member.keep_committing(),
                self._member.keep_measuring_lag(self._names.processor, self._names.posts),
            )
        finally:
            await self._member.leave(self._app.stop)

    async def _run_faust(self) -> None:
        with explained(self._settings):
            await self._app.start()
            if not self._app.crashed:
                self._service.started()
            await self._app.wait_until_stopped()
            raise self._app.crash_reason or RuntimeError("Faust has stopped.")

    async def _work(self) -> None:
        while not self._service.stop.is_set():
            by_partition = defaultdict(list)
            for parcel in await self._inbox.take(timeout_s=0.5):
                by_partition[parcel[0].partition].append(parcel)
            await asyncio.gather(*map(self._forward_all, by_partition.values()))

    async def _forward_all(self, parcels: list[Parcel]) -> None:
        for run in await self._runs.join(parcels):
            await self._forward(run)

    async def _forward(self, run: Run) -> None:
        # One record at a time, so that a pulse cannot overtake posts whose send has failed. The
        # offset moves last: dying before it repeats the records, and the store drops repeats.
        for scored, value in score_records(run, self._classifier):
            for start in range(0, len(scored.rejects), _REJECTS_AT_ONCE):
                rejects = scored.rejects[start : start + _REJECTS_AT_ONCE]
                await self._send([pack_reject(self._names.rejects, each) for each in rejects])
            partition = run.records[0].partition
            await self._send([Outgoing(self._names.scored, partition, value, headers_for(KIND))])

            self._service.posts.inc(len(scored.rows))
            self._service.rejects.inc(len(scored.rejects))
            self._terms.inc(scored.terms)
            self._unknown_terms.inc(scored.unknown_terms)
            if scored.rejects:
                log.warning("Rejected.", count=len(scored.rejects), first=scored.rejects[0].where)
        self._member.finish(run.records[-1:])

    async def _send(self, records: list[Outgoing]) -> None:
        async def attempt() -> None:
            with explained(self._settings):
                try:
                    receipts = [
                        await self._app.producer.send(topic, key, value, partition, None, headers)
                        for topic, partition, value, headers, key in records
                    ]
                except ProducerSendError as error:
                    raise error.__cause__ or error from None
                except AssertionError:  # how aiokafka meets a partition that is new to it
                    raise BrokerError("A new partition is not known yet.") from None
                await asyncio.gather(*receipts)

        await self._service.retry("send", attempt, BrokerError)
