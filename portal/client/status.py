"""`rexbench status`: where a submission stands."""

import sys
import time
from collections import Counter

from portal.client import progress
from portal.client.errors import Unreachable
from portal.client.site import Json, Site, pauses
from portal.client.terminal import indented, note, say, table

_ENDS = ("finished", "withdrawn")
_AWAY = "The site is not answering; still waiting."
_COLOURS = {"success": "green", None: None}


def wait(site: Site, submission_id: str) -> Json:
    """Outlasts any outage of the site, once it has answered at all."""
    submission = site.get("submissions", submission_id)
    is_away = False
    with progress.bar("Evaluating") as bar:
        for pause in pauses(longest=10):
            if _is_over(submission):
                break
            states = [each["state"] for each in submission["evaluations"]]
            bar(states.count("finished"), len(states), _AWAY if is_away else submission["progress"])
            time.sleep(pause)
            try:
                submission, is_away = site.get("submissions", submission_id), False
            except Unreachable:
                # Where there is no bar to say it.
                if not is_away and not sys.stderr.isatty():
                    note(_AWAY)
                is_away = True
    return submission


def show(submission: Json) -> None:
    evaluations = submission["evaluations"]
    kind = "trial" if submission["trial"] else "published" if submission["published"] else "private"
    say(f"{submission['agent']} with {submission['model']} on {submission['suite']} ({kind})\n")
    header, *lines = table(
        ("Task", "Hint level", "Run", "Result", "Recall"), map(_row, evaluations)
    )
    say(header)
    for each, line in zip(evaluations, lines, strict=True):
        say(line, colour=_COLOURS.get(each["outcome"], "red"))
        for remark in _remarks(each):
            say(indented(remark))
    counts = Counter(map(_result, evaluations)).most_common()
    tally = ", ".join(f"{count} {result}" for result, count in counts)
    state = submission["state"] if _is_over(submission) else "running"
    say(f"\n{state.capitalize()}: {tally}.\n{submission['progress']}".rstrip())
    for label, key in (("Voided", "void_note"), ("Hidden from the board", "hidden_reason")):
        if submission[key]:
            say(f"{label} by an admin: {submission[key]}", colour="yellow")
    say(submission["url"])


def _is_over(submission: Json) -> bool:
    """A patch that fills a gap may still run after the submission has finished."""
    states = {each["state"] for each in submission["evaluations"]}
    return submission["state"] in _ENDS and states <= {"finished"}


def _remarks(evaluation: Json) -> list[str]:
    """One line below the table speaks for all that are queued."""
    is_telling = evaluation["state"] != "queued" and evaluation["outcome"] != "success"
    remark = evaluation["feedback"] or (evaluation["progress"] if is_telling else "")
    return [text for text in (remark, *evaluation["repairs"]) if text]


def _row(evaluation: Json) -> tuple[object, ...]:
    recall = "" if evaluation["file_recall"] is None else f"{evaluation['file_recall']:.0%}"
    place = (evaluation["task"], evaluation["hint_level"], evaluation["run"])
    return *place, _result(evaluation), recall


def _result(evaluation: Json) -> str:
    return str(evaluation["outcome"] or evaluation["state"]).replace("_", " ")
