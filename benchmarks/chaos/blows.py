"""The ways to harm a stage. Each sends posts of its own, and leaves every program running."""

import shutil
import signal
import time
from collections.abc import Callable
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from eurosent.wire.connection import SESSION_TIMEOUT_S, open_admin
from eurosent.wire.group import COMMIT_EVERY_S
from eurosent.wire.topics import change_topics, topic_config

# Pulses pass and posts do not, so whatever a service is stuck on holds posts.
_TOO_FEW_BYTES = "4000"
_AIM_S = 30


class Blow(NamedTuple):
    strike: Callable
    portions: int = 1


def _aim(stage, name):
    """Send posts, and return a program of that kind as soon as it is seen to work on them."""
    stage.feed.finish()
    if name != "collector":
        # Only the victim's kind has to be well again, so one blow's harm runs on into the next.
        stage.wait_ready(name)
        victim = stage.chance.choice(stage.programs[name])
    witness = victim if name in ("processor", "aggregator") else None
    before = _work_done(stage, name, witness) if witness or name == "redis" else 0
    stage.feed.send()
    if name in ("collector", "broker"):
        witness = stage.feed.collector
        victim = witness if name == "collector" else victim
    deadline = time.monotonic() + _AIM_S

    def is_time():
        if time.monotonic() > deadline or (witness and not witness.running):
            return True
        at_work = _work_done(stage, name, witness) > before
        stage.blows_at_work += at_work
        return at_work

    stage.wait(is_time, f"work for the {name}", every_s=0.05)
    return victim


def _work_done(stage, name, witness):
    if name == "redis":
        return stage.store.totals().read
    return witness.metric("eurosent_service_posts_total") or 0


def _kill_and_launch(stage, program):
    program.kill()
    if program.process.returncode != -signal.SIGKILL:  # it had ended already
        stage.demand_clean_exit(program)
    program.launch()


def kill(name, stage):
    _kill_and_launch(stage, _aim(stage, name))


def restart(name, stage):
    victim = _aim(stage, name)
    victim.terminate()
    stage.demand_clean_exit(victim)
    victim.launch()


def freeze(name, stage):
    """It loses its partitions, and wakes believing that it still has them."""
    victim = _aim(stage, name)
    victim.process.send_signal(signal.SIGSTOP)
    time.sleep(SESSION_TIMEOUT_S + 3)
    victim.process.send_signal(signal.SIGCONT)


def refuse_and_kill(name, stage):
    """Kill it while the next hop refuses its posts, after it has had time to save its place."""
    stage.settle()
    stage.wait_ready(*stage.programs)
    before = _failures(stage.programs.get(name, []))
    with _next_hop_refusing(stage, name):
        stage.feed.send()
        victims = stage.programs.get(name) or [stage.feed.collector]
        # Counting its tries, not seconds, gives it the same chances on a busy machine.
        for _ in range(4):
            stage.wait(lambda: _failures(victims) > before, f"the {name} to be refused")  # noqa: B023
            time.sleep(COMMIT_EVERY_S)
            before = _failures(victims)
        stage.blows_at_work += 1
        for victim in victims:
            _kill_and_launch(stage, victim)


def _failures(services):
    return sum(service.metric("eurosent_commit_failures_total") or 0 for service in services)


@contextmanager
def _next_hop_refusing(stage, name):
    if name == "aggregator":
        stage.store.backend.client.config_set("min-replicas-to-write", 1)
        yield
        stage.store.backend.client.config_set("min-replicas-to-write", 0)
        return
    topic = stage.cluster.names.posts if name == "collector" else stage.cluster.names.scored
    with open_admin(stage.cluster.settings) as admin:
        usual = topic_config(admin, topic)["max.message.bytes"]
        change_topics(admin, [topic], {"max.message.bytes": _TOO_FEW_BYTES})
        yield
        change_topics(admin, [topic], {"max.message.bytes": usual})


def delay_a_write(stage):
    """One write of counts reaches Redis only after later ones, so it must be turned away."""
    stage.settle()
    delay = stage.relay.delay_next_counts()
    stage.feed.send()
    stage.wait(delay.held.is_set, "a write of counts")
    stage.feed.send()
    stage.settle()
    delay.released.set()
    stage.wait(delay.answered.is_set, "the answer to the late write")
    stage.blows_at_work += 1


def roll_back_redis(stage):
    """Redis comes back from a snapshot, and lacks posts that it has acknowledged."""
    stage.settle()
    stage.store.backend.client.save()
    stage.feed.send()
    stage.settle()
    stage.redis.kill()
    folder = stage.redis.folder
    shutil.rmtree(folder / "appendonlydir")
    (folder / "dump.rdb").rename(folder / "appendonly.aof")
    stage.redis.launch()
    stage.blows_at_work += 1


def flush_redis(stage):
    stage.verify()  # the rebuilding would hide what earlier blows did to the store
    _aim(stage, "redis")
    stage.store.backend.client.flushall()


_SERVICES = ("collector", "processor", "aggregator")
KILLS = {f"kill {name}": Blow(partial(kill, name)) for name in (*_SERVICES, "broker", "redis")}
BLOWS = {
    **KILLS,
    **{f"restart {name}": Blow(partial(restart, name)) for name in _SERVICES[1:]},
    **{f"freeze {name}": Blow(partial(freeze, name)) for name in _SERVICES[1:]},
    **{f"refuse and kill {name}": Blow(partial(refuse_and_kill, name)) for name in _SERVICES},
    "delay a write": Blow(delay_a_write, portions=2),
    "roll back redis": Blow(roll_back_redis),
    "flush redis": Blow(flush_redis),
}
