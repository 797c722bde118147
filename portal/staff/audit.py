"""The record of what admins did, and of the private material that they saw."""

from collections.abc import Iterable

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest

from portal.submissions.access import signed_in

# Django's own kinds of entry are 1 to 3.
SIGHT = 4


def did(request: HttpRequest, rows: Iterable[Model], what: str) -> None:
    """One entry for each of the rows."""
    LogEntry.objects.log_actions(signed_in(request).pk, rows, CHANGE, what)


def saw(request: HttpRequest, row: Model, what: str) -> None:
    """Call it before the response is sent: if the entry can't be written, nothing is shown."""
    LogEntry.objects.log_actions(signed_in(request).pk, [row], SIGHT, what)
