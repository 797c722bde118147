"""Which results count. Nothing reaches the public but through these queries."""

import re

from django.db.models import Count, Q, QuerySet

from evaluator.verdict import Outcome
from leaderboard.entries import Profile
from portal.submissions.models import Agent, Submission

# XML can't hold control characters, and a change of direction would reorder the text around it.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")

_PUBLIC_AGENT = {"published": True, "hidden_reason": "", "owner__is_active": True}
_PUBLIC_SUBMISSION = Q(scored=True, **{f"agent__{k}": v for k, v in _PUBLIC_AGENT.items()})


def public_agents() -> QuerySet[Agent]:
    return Agent.objects.filter(**_PUBLIC_AGENT)


def _public_submissions() -> QuerySet[Submission]:
    return Submission.objects.filter(_PUBLIC_SUBMISSION).order_by()


def counted() -> QuerySet[Submission]:
    """The submissions whose current evaluations make up the scores."""
    return _public_submissions().filter(state=Submission.State.FINISHED, void_note="")


def voided() -> QuerySet[Submission]:
    return _public_submissions().exclude(void_note="")


def running_samples() -> QuerySet[Submission]:
    return _public_submissions().filter(agent__sample=True, state=Submission.State.RUNNING)


def unpublished_evaluations(suite_id: int) -> dict[int, int]:
    """By account: the patches that it sent to a suite, and whose verdicts no board will show."""
    sent = Q(runs__evaluations__current=True) & ~Q(runs__evaluations__outcome=Outcome.MISSING_PATCH)
    return dict(
        Submission.objects.filter(edition__suite=suite_id)
        .exclude(_PUBLIC_SUBMISSION, void_note="")
        .exclude(state=Submission.State.WITHDRAWN)
        .order_by()
        .values_list("agent__owner")
        .annotate(count=Count("runs__evaluations", filter=sent))
    )


def profile(agent: Agent) -> Profile:
    return Profile(
        key=str(agent.pk),
        framework=_printable(agent.framework),
        model=_printable(agent.model),
        owner=_printable(agent.owner.public_name),
        affiliation=_printable(agent.owner.affiliation),
        paper_url=_web_address(agent.paper_url),
        code_url=_web_address(agent.code_url),
        sample=agent.sample,
    )


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _web_address(url: str) -> str:
    return url if url.lower().startswith(("https://", "http://")) else ""
