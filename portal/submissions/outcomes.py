"""How each state and outcome looks, and what it means in plain words."""

from evaluator.verdict import Outcome
from portal.submissions.grid import Mark

EXPLANATIONS: dict[str, str] = {
    Outcome.SUCCESS: "The experiment ran, and its results match those of the gold solution.",
    Outcome.WRONG_RESULT: "The experiment ran to the end, but its results are missing or differ "
    "from those of the gold solution.",
    Outcome.CRASHED: "The patch applied, but the experiment stopped with an error.",
    Outcome.TIMEOUT: "The patch applied, but the experiment did not end within the task's time "
    "limit.",
    Outcome.RESOURCE_LIMIT: "The patch applied, but the experiment passed the task's limit on "
    "memory, processes or disk space.",
    Outcome.EMPTY_PATCH: "The patch changes nothing, so there is nothing to run.",
    Outcome.DOES_NOT_APPLY: "The patch does not apply to the task's codebase, so it can't be run.",
    Outcome.REFUSED: "The patch, or its run, writes to a place that it may not touch.",
    Outcome.MISSING_PATCH: "This run has no patch for the task, which counts as a failure.",
    Outcome.CANCELLED: "The submission was cancelled before this patch had a verdict.",
}

_STYLES = {
    Outcome.SUCCESS: "good",
    Outcome.WRONG_RESULT: "off",
    Outcome.MISSING_PATCH: "absent",
    Outcome.CANCELLED: "stopped",
}

# By outcome or, until there is one, by state.
MARKS: dict[str, Mark] = {
    **{outcome: Mark(_STYLES.get(outcome, "bad"), outcome.label) for outcome in Outcome},
    "queued": Mark("waiting", "Queued"),
    "running": Mark("busy", "Running"),
    "parked": Mark("caution", "Held up"),
}
