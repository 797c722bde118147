"""Taking one piece of work, and holding on to it until its result is stored."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from evaluator.errors import NoVerdict, Stopped
from portal import revision
from portal.lifecycle import leases, queue, verdicts
from portal.lifecycle.leases import Claimed
from portal.mail import tell_admins
from portal.operations.outages import outage
from portal.stores import StoreUnavailable
from portal.submissions.models import Evaluation, Worker
from portal.workers import fitness, jobs
from portal.workers.abilities import Abilities
from portal.workers.periodic import survive
from portal.workers.wake import wake

logger = logging.getLogger(__name__)

# Faults in a row on this many different pieces of work point at the worker, not at the work.
FAULTS_BEFORE_PAUSE = 3
PAUSE_IN_LEASES = 15


class Runner:
    def __init__(self, name: str, abilities: Abilities) -> None:
        self.name, self.abilities = name, abilities
        self.draining = False
        self.aborting = False
        self._work: Claimed | None = None
        self._lost: Claimed | None = None
        self._renewed_at = 0.0
        self._faulted: set[str] = set()
        self._paused_until = 0.0
        self._disk_trouble = self._store_trouble = ""
        self._reported_problem: str | None = None
        self._reporting = threading.Lock()

    @property
    def paused(self) -> bool:
        return time.monotonic() < self._paused_until

    @property
    def trouble(self) -> str:
        """Why it takes no work for now. Submitters read this too."""
        pause = "It is pausing after repeated faults." if self.paused else ""
        return self._disk_trouble or self._store_trouble or pause

    def run_next(self) -> str | None:
        """The name of the work that it did, if there was any."""
        self._disk_trouble = fitness.disk_trouble()
        self._store_trouble = self._store_trouble and fitness.store_trouble()
        if self.draining or self.trouble or not (work := self._claim()):
            return None
        self._work, self._renewed_at = work, time.monotonic()
        wake()
        try:
            self._run(work)
        finally:
            self._work = None
        wake()
        return str(work)

    def keep_lease(self) -> None:
        """Call it every second: it is also how a cancelled run comes to stop."""
        if not (work := self._work):
            return
        if time.monotonic() - self._renewed_at < settings.LEASE_SECONDS / 8:
            still_ours = leases.held(work).exists()
        else:
            still_ours, self._renewed_at = leases.renew(work), time.monotonic()
        if not still_ours:
            self._lost = work

    def report(self) -> None:
        abilities = self.abilities
        with self._reporting:
            problem = abilities.sandbox_problem or self.trouble
            Worker(
                name=self.name,
                seen_at=timezone.now(),
                gpus=[gpu.name for gpu in abilities.gpus],
                backends=abilities.backends,
                serves=[] if self.draining or self.trouble else abilities.versions,
                obstacles=abilities.obstacles_by_name(),
                problem=problem,
            ).save()
            if problem != self._reported_problem:
                revision.bump()  # The demo's front page tells of it.
                self._reported_problem = problem

    def _claim(self) -> Claimed | None:
        for request in queue.waiting_imports():
            if not self.abilities.obstacle_to(request) and (
                claimed := queue.claim_import(self.name, request)
            ):
                return claimed
        evaluation = queue.claim_evaluation(self.name, self.abilities.versions)
        if evaluation is None and self.abilities.survey_new():
            self.report()
            evaluation = queue.claim_evaluation(self.name, self.abilities.versions)
        return evaluation

    def _run(self, work: Claimed) -> None:
        def stop() -> bool:
            return self.aborting or self._lost is work

        try:
            if isinstance(work, Evaluation):
                finish = jobs.run_evaluation(work, self.abilities.gpus, stop)
            else:
                finish = jobs.run_import(work, self.abilities.gpus, stop)
        except Stopped:
            self._insist(lambda: leases.give_back(work))
        except Exception as error:
            self._fail(work, error)
        else:
            self._insist(lambda: self._finish(work, finish))

    def _finish(self, work: Claimed, finish: jobs.Finish) -> None:
        try:
            if self._lost is not work and finish():
                self._faulted.clear()
        except Exception as error:
            if outage(error) or isinstance(error, OSError):
                raise
            self._fail(work, error)  # Waiting won't mend it, and would hold the lease for ever.

    def _fail(self, work: Claimed, error: Exception) -> None:
        expected = isinstance(error, NoVerdict | OSError) or outage(error)
        logger.warning("%s has no verdict: %s", work, error, exc_info=None if expected else error)
        reason = verdicts.storable(str(error) if expected else repr(error))
        self._store_trouble = fitness.store_trouble() if isinstance(error, StoreUnavailable) else ""
        if self._store_trouble:  # Otherwise a few minutes' outage would park the whole queue.
            self._insist(lambda: leases.give_back(work, reason))
        else:
            self._insist(lambda: leases.fault(work, reason))
            self._count_fault(work)

    def _insist(self, change: Callable[[], object]) -> None:
        """Hours of work are not dropped because the database or the store is away for a while."""
        while not survive(change) and not self.aborting:
            time.sleep(min(settings.LEASE_SECONDS / 8, 2))

    def _count_fault(self, work: Claimed) -> None:
        self._faulted.add(str(work))
        if len(self._faulted) >= FAULTS_BEFORE_PAUSE:
            seconds = settings.LEASE_SECONDS * PAUSE_IN_LEASES
            self._faulted.clear()
            self._paused_until = time.monotonic() + seconds
            logger.error("Faults on several tasks in a row. Pausing for %d seconds.", seconds)
            tell_admins(
                f"The worker {self.name} keeps faulting",
                f"It takes no work for {seconds:.0f} seconds, and then tries again.",
                reverse("admin:index"),
            )
