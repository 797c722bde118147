"""The state of each kind of row, as a coloured word."""

import functools
from typing import Any

from django.utils.html import format_html, format_html_join

from evaluator.verdict import Outcome
from portal.submissions.models import Agent, Evaluation, Submission
from portal.tasks.models import Task, TaskImport

_STATES = {"queued": "", "running": "info", "parked": "error", "finished": "", "withdrawn": ""}
_OUTCOMES = {
    Outcome.SUCCESS: "success",
    Outcome.WRONG_RESULT: "warning",
    Outcome.MISSING_PATCH: "",
    Outcome.CANCELLED: "",
}


@functools.cache
def badge(text: str, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


def of_evaluation(evaluation: Evaluation) -> str:
    if not evaluation.outcome:
        return _of_state(evaluation.state)
    outcome = Outcome(evaluation.outcome)
    return badge(outcome.label, _OUTCOMES.get(outcome, "error"))


def of_submission(submission: Submission) -> str:
    return _joined(
        _of_state(submission.state),
        not submission.scored and badge("Trial"),
        submission.verified and badge("Verified", "success"),
        bool(submission.void_note) and badge("Void", "error"),
    )


def of_agent(agent: Agent) -> str:
    return _joined(
        badge("Published", "success") if agent.published else badge("Private"),
        bool(agent.hidden_reason) and badge("Hidden", "error"),
        agent.sample and badge("Sample"),
    )


def of_account(user: Any) -> str:
    """Of a row from the accounts' pages, which work out `confirmed`."""
    return _joined(
        badge("Approved", "success") if user.approved else badge("Not approved", "warning"),
        not user.confirmed and badge("Email unconfirmed"),
        user.is_staff and badge("Admin", "info"),
        not user.is_active and badge("Inactive", "error"),
    )


def of_task(task: Task) -> str:
    if task.retired:
        return badge("Retired")
    if task.next_version_id:
        return badge("Re-evaluating", "info")
    return badge("Active", "success") if task.active else badge("Not imported", "warning")


def of_import(request: TaskImport) -> str:
    if request.activated_at:
        return badge("Activated")
    if request.state != TaskImport.State.FINISHED:
        return _of_state(request.state)
    return badge("Ready to activate", "success") if request.valid else badge("Not valid", "error")


def _of_state(state: str) -> str:
    return badge(state.capitalize(), _STATES[state])


def _joined(*badges: str | bool) -> str:
    return format_html_join(" ", "{}", ([each] for each in badges if each))
