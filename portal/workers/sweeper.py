"""Requeuing the work of dead workers. The site and every worker take part."""

import logging
import time

from django.conf import settings

from portal.lifecycle import leases, queue, versions

logger = logging.getLogger(__name__)


class Sweeper:
    """Call it several times in each lease period."""

    def __init__(self) -> None:
        self._watching_since = self._last_look = float("-inf")

    def __call__(self) -> None:
        # After an outage every lease looks expired, so the workers first get time to renew.
        watching_since, self._watching_since = self._watching_since, float("inf")
        queue.end_idle_turns()
        versions.advance_all()
        now = time.monotonic()
        if now - self._last_look > settings.LEASE_SECONDS / 2:
            watching_since = now
        self._last_look = now
        if now - watching_since >= settings.LEASE_SECONDS and (count := leases.requeue_expired()):
            logger.warning("Took back %d expired leases.", count)
        self._watching_since = min(watching_since, now)
