"""What is odd about a draft as a whole, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from django.utils.text import get_text_list

from evaluator.hints import HintLevel
from portal.drafts.review import File, Review
from portal.submissions.grid import Place
from portal.uploads.layout import first_few


def problems_in(review: Review) -> list[str]:
    return [
        *first_few([conflict(place, claims) for place, claims in review.conflicts.items()]),
        *first_few([_unplaced(patch) for patch in review.unplaced]),
        *notes_on(review),
    ]


def notes_on(review: Review) -> list[str]:
    """What may be as the researcher meant it, and so bars nothing."""
    return [*review.draft.notes, *first_few(list(_copied_runs(review.patches)))]


def _copied_runs(patches: Iterable[File]) -> Iterator[str]:
    """A deterministic agent repeats itself too, so the files can't say whether it ran twice."""
    runs = defaultdict(list)
    for patch in patches:
        logs = sorted(log.digest for log in patch.logs)
        runs[patch.place[1:]].append((patch.place.task, patch.digest, *logs))
    alike = defaultdict(list)
    for (level, run), files in runs.items():
        alike[level, tuple(files)].append(str(run))
    for (level, _), numbers in alike.items():
        if len(numbers) > 1:
            shown = numbers if len(numbers) <= 5 else [*numbers[:4], f"{len(numbers) - 4} more"]
            yield (
                f"Runs {get_text_list(shown, 'and')} ({HintLevel(level).label.lower()}) have the "
                "very same patches and logs. If they are copies of one run, send only that one."
            )


def conflict(place: Place, claims: Sequence[File]) -> str:
    more = f" and {len(claims) - 3:,} more" if len(claims) > 3 else ""
    files = " and ".join(patch.name for patch in claims[:3])
    return f"{files}{more} claim one place: {place}. Keep one, or give each its own run."


def _unplaced(patch: File) -> str:
    if patch.place.task:
        return f"{patch.name} is left out: this site does not evaluate {patch.place.task} now."
    return f"{patch.name} is left out: its name does not say clearly which task it is for."
