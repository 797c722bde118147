"""One worker process: RQ wakes it, and threads keep its lease and its chores going."""

import contextlib
import logging
import os
import secrets
import signal
import socket
import threading
import time
from types import FrameType
from typing import Any

from django.conf import settings
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import DequeueTimeout
from rq.serializers import JSONSerializer

from portal.operations.database import is_up_to_date
from portal.submissions.models import Worker
from portal.workers.abilities import Abilities
from portal.workers.gpu_ownership import own_gpus
from portal.workers.leftovers import remove_leftovers
from portal.workers.periodic import every, survive
from portal.workers.runner import Runner
from portal.workers.sweeper import Sweeper
from portal.workers.wake import rq_queue

logger = logging.getLogger(__name__)

_runner: Runner


def run_next() -> str | None:
    """The RQ job. It names no evaluation, so losing or repeating it does no harm."""
    done: list[str | None] = []
    survive(lambda: done.append(_runner.run_next()))
    return done[0] if done else None


def run_worker(gpus: str) -> None:
    global _runner
    while not is_up_to_date():
        logger.warning("Waiting for `rexbench serve` to bring the database up to date.")
        time.sleep(5)
    with contextlib.ExitStack() as stack:
        name = f"{socket.gethostname()}.{os.getpid()}"
        _runner = Runner(name, Abilities(own_gpus(gpus, stack)))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _shut_down)
        _start_chores(stack)
        while not _runner.draining:
            with contextlib.suppress(RedisError):
                # In one process, so that no work horse can outlive its worker.
                _Listener(
                    [rq_queue()],
                    name=f"{name}.{secrets.token_hex(2)}",
                    connection=rq_queue().connection,
                    serializer=JSONSerializer,
                ).work(logging_level="CRITICAL")
            if not _runner.draining and not run_next():
                time.sleep(1)


def _start_chores(stack: contextlib.ExitStack) -> None:
    lease, ended = settings.LEASE_SECONDS, threading.Event()

    def survey() -> None:
        _runner.abilities.survey()
        _runner.report()
        if problem := _runner.abilities.sandbox_problem:
            logger.error("No sandbox works, so nothing will run. %s", problem)

    every(min(lease / 8, 1), _runner.keep_lease, ended)
    every(lease / 8, Sweeper(), ended)
    every(lease, remove_leftovers, ended)
    stack.callback(survive, Worker.objects.filter(name=_runner.name).delete)
    for thread in (every(lease / 4, _runner.report, ended), every(lease, survey, ended)):
        stack.callback(thread.join, 5)
    stack.callback(ended.set)


def _shut_down(number: int, frame: FrameType | None) -> None:
    _runner.draining = True
    _runner.aborting |= number == signal.SIGINT


class _Listener(SimpleWorker):
    # RQ would wait seven minutes for a Redis that has gone silent.
    connection_timeout = 3

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        _shut_down(signum, frame)

    def subscribe(self) -> None:
        """RQ's remote commands act on a work horse, and there is none."""

    def dequeue_job_and_maintain_ttl(self, timeout: int | None, max_idle_time: Any = None) -> Any:
        """Look at the database each second, in case a job was lost or woke the wrong worker."""
        with contextlib.suppress(RedisError):
            # If Redis has forgotten us, we return to be registered again.
            while not _runner.draining and self.connection.hexists(self.key, "birth"):
                self.heartbeat()
                try:
                    return Queue.dequeue_any(
                        self.queues, 1, connection=self.connection, serializer=self.serializer
                    )
                except DequeueTimeout:
                    run_next()
        return None
