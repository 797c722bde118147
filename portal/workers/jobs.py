"""The two kinds of work. Each returns the step that stores its result, which may need retrying."""

import dataclasses
import io
from collections.abc import Callable, Sequence

from evaluator.evaluate import evaluate
from evaluator.gpus import Gpu
from evaluator.verdict import Outcome, Verdict, file_recall
from portal import blobs
from portal.lifecycle import leases, verdicts
from portal.submissions.checks import check_patches
from portal.submissions.models import Attempt, Evaluation
from portal.tasks import store, validation
from portal.tasks.models import TaskImport
from portal.workers.periodic import survive

Finish = Callable[[], bool]


def run_evaluation(evaluation: Evaluation, gpus: Sequence[Gpu], stop: Callable[[], bool]) -> Finish:
    if twin := _verdict_of_twin(evaluation):
        return lambda: verdicts.finish(evaluation, *twin)
    task = store.checkout(evaluation.version)
    verdict = evaluate(task, blobs.read(evaluation.patch), gpus=gpus, stop=stop)
    provenance = {**verdict.provenance, "task version": evaluation.version.digest}
    verdict = dataclasses.replace(verdict, provenance=provenance)

    def finish() -> bool:
        output = blobs.put(io.BytesIO(verdict.log.encode())) if verdict.log else ""
        return verdicts.finish(evaluation, verdict, output)

    return finish


def run_import(request: TaskImport, gpus: Sequence[Gpu], stop: Callable[[], bool]) -> Finish:
    def progress(line: str) -> None:
        survive(lambda: leases.note(request, line))

    archive, report = validation.validate(request, gpus=gpus, stop=stop, progress=progress)
    return lambda: verdicts.finish_import(request, archive, report)


def _verdict_of_twin(evaluation: Evaluation) -> tuple[Verdict, str] | None:
    """On a deterministic task, patches that leave the same files need only one run."""
    version, earlier = evaluation.version, evaluation.replaces
    is_rerun = earlier and (earlier.version_id, earlier.patch) == (version.pk, evaluation.patch)
    if is_rerun or not version.spec["run"]["deterministic"]:
        return None
    [check] = check_patches([(version, evaluation.patch)]).values()
    ran = Attempt.objects.filter(
        evaluation__fingerprint=check.fingerprint, evaluation__version=version
    ).exclude(outcome="")
    twin = ran.select_related("evaluation").order_by("id").last() if check.fingerprint else None
    if twin is None:
        return None
    verdict = Verdict(
        outcome=Outcome(twin.outcome),
        file_recall=file_recall(check.touched, version.gold_files),
        touched=tuple(check.touched),
        fingerprint=check.fingerprint,
        repairs=tuple(check.repairs),
        feedback=twin.evaluation.feedback,
        exception=twin.evaluation.exception,
        metrics=twin.metrics,
        reasons=tuple(twin.reasons),
        seconds=twin.seconds or 0,
        provenance={
            "same run as": str(twin.evaluation),
            **twin.provenance,
            "patch": evaluation.patch,
        },
    )
    return verdict, twin.output
