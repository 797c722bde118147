"""The notice on a demo's board while its sample agents are being evaluated."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django_htmx.http import trigger_client_event

from leaderboard import suites
from leaderboard.views import public
from portal.operations.health import online_workers


@dataclass(frozen=True)
class Samples:
    running: int
    why_stuck: str

    @property
    def stamp(self) -> str:
        return f"{self.running}{'-stuck' if self.why_stuck else ''}"


def samples() -> Samples:
    running = sum(suite.running_samples for suite in suites.listings())
    problems = [worker.problem for worker in online_workers()] if running else []
    return Samples(running, problems[0] if problems and all(problems) else "")


@public
def arrivals(request: HttpRequest) -> HttpResponse:
    """Polled by the notice. Tells the page when it is out of date."""
    response = HttpResponse()
    if request.GET.get("running") != samples().stamp:
        trigger_client_event(response, "arrived")
    return response
