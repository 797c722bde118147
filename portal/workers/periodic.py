"""Chores that go on beside a run that takes hours."""

import logging
import threading
from collections.abc import Callable

from django.db import DatabaseError, InterfaceError, close_old_connections, connection

from portal.operations.outages import outage

logger = logging.getLogger(__name__)


def survive(chore: Callable[[], object]) -> bool:
    """Whether it went well. After an outage, the next call connects again."""
    try:
        if not connection.in_atomic_block:
            close_old_connections()
        chore()
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The database does not answer: %s", str(error).partition("\n")[0])
        connection.close()
    except Exception as error:
        logger.error("This will be tried again: %s", error, exc_info=not outage(error))
    else:
        return True
    return False


def every(seconds: float, chore: Callable[[], object], until: threading.Event) -> threading.Thread:
    def repeat() -> None:
        while not until.is_set():
            survive(chore)
            until.wait(seconds)
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    return thread
