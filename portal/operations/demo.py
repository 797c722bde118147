"""`serve --demo`: the starter suite, two sign-ins, and sample agents that really get evaluated."""

import io
import secrets

from django.conf import settings

from evaluator.hints import HintLevel
from portal import blobs
from portal.accounts.models import User
from portal.errors import Refusal
from portal.lifecycle import intake
from portal.submissions.models import Agent
from portal.tasks import samples
from portal.tasks.models import Suite
from portal.tasks.starter import add_starter_suite

ADMIN = "demo-admin@example.org"
RESEARCHER = "demo-researcher@example.org"
_SAMPLE_OWNER = "demo-samples@example.org"

_KINDS: dict[str, samples.Kind] = {"c": "correct", "w": "wrong", "x": "crashing"}
# The patch that each sample agent hands in: a word for each run, a letter for each task.
_AGENTS = {
    ("Sample planner", "Sample model L"): ("cwcc ccwc", "cccc ccwc", "cccc cccc"),
    ("Sample planner", "Sample model S"): ("cxww cwwc", "cwwc cwcc", "cwcc ccwc"),
    ("Sample editor", "Sample model S"): ("xxww wxxc", "wxwc cxww", "cxwc cwxc"),
}


def prepare() -> list[str]:
    """Add what is not there yet. Returns the lines to show, with fresh passwords."""
    suite = add_starter_suite()
    lines = ["", "Demo sign-ins:"]
    for email, name in ((RESEARCHER, "Demo researcher"), (ADMIN, "Demo admin")):
        account, password = _account(email, name), secrets.token_urlsafe(12)
        account.is_staff = account.is_superuser = email == ADMIN
        account.set_password(password)
        account.save()
        lines.append(f"  {email:<30} {password}")
    owner = _account(_SAMPLE_OWNER, "Demo samples")
    for (framework, model), levels in _AGENTS.items():
        agent, _ = Agent.objects.get_or_create(
            owner=owner, framework=framework, model=model, sample=True, defaults={"published": True}
        )
        if not agent.submissions.exists():
            _submit(agent, suite, levels)
    return [*lines, "", "The sample agents are on the starter suite's board: /?suite=starter"]


def refuse_in_public() -> None:
    if settings.DEMO:
        raise Refusal("The demo confirms anyone's email address, so it serves only on loopback.")
    if User.objects.filter(email__in=(ADMIN, RESEARCHER), is_active=True).exists():
        raise Refusal(
            "This data folder has the demo's accounts, so it is not served on a public address. "
            f"Use another REXBENCH_DATA_DIR, or deactivate {ADMIN} and {RESEARCHER}."
        )


def _account(email: str, name: str) -> User:
    return User.objects.filter(email=email).first() or User.objects.create_user(email, name=name)


def _submit(agent: Agent, suite: Suite, levels: tuple[str, ...]) -> None:
    patches = [
        intake.Patch(
            task=slug,
            hint_level=level,
            run=number,
            digest=blobs.put(io.BytesIO(samples.sample_patch(slug, _KINDS[letter]))),
            name=f"{slug}/{_KINDS[letter]}.patch",
            logs={"agent.log": blobs.put(io.BytesIO(samples.sample_log(slug, _KINDS[letter])))},
        )
        for level, runs in zip(HintLevel, levels, strict=True)
        for number, run in enumerate(runs.split(), 1)
        for slug, letter in zip(samples.task_slugs(), run, strict=True)
    ]
    intake.submit(
        owner=agent.owner,
        suite=suite,
        framework=agent.framework,
        model=agent.model,
        scored=True,
        patches=patches,
        upload_name="Sample patches",
    )
