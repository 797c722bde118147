"""Sites of the paper's size and of ten times that, and uploads for them."""

import contextlib
import os
import random
import tempfile
import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.db.models import CharField, F
from django.db.models.functions import Cast
from django.test import Client, override_settings
from django.utils import timezone

from tests import tiny
from tests.servers import redis_server

AGENTS = {"usual": 14, "large": 140}
RUNS = 5
SUITE = "rexbench"
PAPER = (
    "## A section\n\n" + "A sentence of a *paper*, with a number like 0.25 in it. " * 30 + "\n\n"
)
LEVELS = ("default", "hints", "more_detailed_hints")


def start_django(data: str) -> None:
    """On a new SQLite database in this folder."""
    # An installed program has its bytecode.
    for name in ("DATABASE_URL", "REXBENCH_STORE_URL", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    os.environ.update(REXBENCH_DATA_DIR=data, DJANGO_SETTINGS_MODULE="portal.settings")
    django.setup()
    call_command("migrate", verbosity=0)


def prepare_site() -> str:
    """The paper's suite, with its tasks active. Returns a signed-in visitor's cookie."""

    from portal import staticfiles
    from portal.tasks.models import Task
    from tests.factories import make_user

    staticfiles.collect()
    for size, task in enumerate(Task.objects.all(), 1):
        task.version = task.versions.create(spec={}, gold_seconds=1, gold_lines=10 * size)
        task.save()
    client = Client()
    client.force_login(make_user())
    return f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"


@transaction.atomic
def add_runs(number: int, levels: int = 3, runs: int = RUNS) -> None:
    """For the agent with this number, which is made if it is new."""
    from evaluator.hints import HintLevel
    from portal.submissions.models import Agent
    from portal.tasks.models import Suite
    from tests.factories import make_agent, make_submission

    names = {"framework": f"Framework {number % 9}", "model": f"Model {number}"}
    agent = Agent.objects.filter(**names).first() or make_agent(**names)
    chance = random.Random(number)
    odds = [chance.betavariate(0.3, 0.7) for _ in range(12)]

    def result(odd: float) -> dict[str, Any]:
        failure = chance.choice(["wrong_result", "crashed", "timeout", "does_not_apply"])
        return {
            "outcome": "success" if chance.random() < odd else failure,
            "file_recall": chance.choice([1, 1, 2 / 3, 0.5]),
            "cost_usd": chance.lognormvariate(0, 1),
            "agent_seconds": chance.uniform(50, 900),
            "turns": chance.randint(2, 100),
            "prompt_tokens": chance.randint(3_000, 2_000_000),
            "output_tokens": chance.randint(3_000, 40_000),
        }

    for level in list(HintLevel)[:levels]:
        results = [[result(odd) for odd in odds] for _ in range(runs)]
        make_submission(agent, Suite.objects.get(), results, level)


@contextlib.contextmanager
def large_site() -> Iterator[None]:
    """Sets Django up on a data folder that lasts as long as the block."""
    with tempfile.TemporaryDirectory() as data, redis_server() as redis:
        os.environ.update(redis.env_for_site, REXBENCH_LEASE_SECONDS="3600")
        start_django(data)
        with override_settings(
            ALLOWED_HOSTS=["testserver"],
            PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        ):
            seed()
            yield


def seed() -> None:
    from portal.submissions.models import Evaluation, Worker
    from portal.tasks.models import Suite, Task
    from tests.factories import add_real_task, make_patch

    prepare_site()
    Suite.objects.update(quota=100_000)
    for minutes, task in enumerate(Task.objects.all(), 1):
        files = {"paper/paper.md": PAPER * 40}
        add_real_task(task.suite, task.slug, 600.0 * minutes, files=files)
    for number in range(AGENTS["large"]):
        add_runs(number)
    patch = make_patch("any", tiny.CORRECT)
    Evaluation.objects.update(
        patch=patch.digest, logs=patch.logs, fingerprint=Cast("id", CharField())
    )
    add_attempts(Evaluation.objects.all(), output=patch.digest)
    versions = list(Task.objects.values_list("version", flat=True))
    for number in range(4):
        Worker.objects.create(name=f"worker-{number}", seen_at=timezone.now(), serves=versions)


def add_attempts(evaluations: Any, output: str) -> None:
    from portal.submissions.models import Attempt

    evaluations.update(attempt=1, finished_at=F("created_at") + timedelta(hours=1))
    Attempt.objects.bulk_create(
        Attempt(evaluation_id=pk, number=1, outcome=outcome, metrics={"score": 2}, output=output)
        for pk, outcome in evaluations.values_list("id", "outcome")
    )


@transaction.atomic
def queue_for_others(accounts: int) -> None:
    from portal.submissions.models import Turn
    from portal.tasks.models import Suite, Task
    from tests.factories import make_agent, make_submission

    seconds = Task.objects.values_list("version__gold_seconds", flat=True)
    run = [{"state": "queued", "expected_seconds": each} for each in seconds]
    for _ in range(accounts):
        agent = make_agent()
        make_submission(agent, Suite.objects.get(), [run] * 3 * RUNS, state="running")
        Turn.objects.create(owner=agent.owner, served_at=timezone.now())


def study(runs_per_level: int, levels: tuple[str, ...] = LEVELS) -> dict[str, bytes]:
    """The files of an upload. No two are alike, so that nothing is spared as a repeat."""
    from portal.tasks.models import Task

    files = {}
    for task in Task.objects.values_list("slug", flat=True):
        for folder in (f"{x}/run{n + 1}/{task}" for x in levels for n in range(runs_per_level)):
            files[f"{folder}/agent.patch"] = tiny.script(f"echo {uuid.uuid4()}\n" * 100)
            files[f"{folder}/agent.log"] = random.randbytes(10_000).hex("\n", 40).encode()
    return files
