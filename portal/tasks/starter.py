"""Putting the starter suite, which ships with the product, on a site."""

import dataclasses

from evaluator.report import Report
from evaluator.task import STARTER, load_task
from portal.tasks import adding, samples
from portal.tasks.models import Suite, TaskImport


def add_starter_suite() -> Suite:
    """Adds what is missing of it."""
    suite, _ = Suite.objects.get_or_create(
        slug="starter",
        defaults={
            "title": "Starter",
            "description": "Four small research extensions that run in seconds on any machine. "
            "Their gold solutions are public, so they are for trying the site out.",
            "position": 1,
            "hints_public": True,
            "gold_public": True,
        },
    )
    present = set(suite.tasks.values_list("slug", flat=True))
    for slug in sorted(set(samples.task_slugs()) - present):
        # Not validating them again spares every first start the wait.
        seconds = load_task(STARTER / slug).targets.calibration["seconds"]
        request = adding.draft_import(STARTER / slug, suite)
        request.state = TaskImport.State.FINISHED
        note = "It was validated by this project's tests, not on this machine."
        report = Report(problems=[], warnings=[note], gold_seconds=seconds)
        request.report = dataclasses.asdict(report)
        adding.activate(request)
    return suite
