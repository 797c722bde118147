"""One run of a task's steps on a patched codebase, and the numbers that it gave."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evaluator import gpus
from evaluator.crash import Crash, explain
from evaluator.errors import Fault
from evaluator.machine import Equipment
from evaluator.outputs import Outputs, collect
from evaluator.protection import Protection
from evaluator.readers import StdoutReader, Unreadable, read_file_metric
from evaluator.sandbox.job import Job
from evaluator.sandbox.run import Ending, run
from evaluator.scorer import score
from evaluator.spec import Variant
from evaluator.stage import Changes, Stage
from evaluator.task import Task
from evaluator.verdict import Outcome
from evaluator.workspace import make_folder, workspace

_LIMITS = {
    "time": "The run did not finish within the task's time limit.",
    "memory": "The run used more memory than the task allows.",
    "processes": "The run started more processes than the task allows.",
    "disk": "The run wrote more to disk than the task allows.",
}


@dataclass(frozen=True, kw_only=True)
class Measurement:
    ending: Ending
    # None if the run executed.
    failure: Outcome | None = None
    crash: Crash = field(default_factory=Crash)
    values: Mapping[str, float | None] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Experiment:
    task: Task
    changes: Changes
    equipment: Equipment
    stop: Callable[[], bool] = lambda: False

    def measure(self, variant: Variant | None = None, seed: int = 0) -> Measurement:
        try:
            with workspace() as folder:
                return self._measure(folder, variant, seed)
        except OSError as error:
            raise Fault(f"The run could not be set up or read: {error}") from error

    def _measure(self, folder: Path, variant: Variant | None, seed: int) -> Measurement:
        spec, sandbox = self.task.spec, self.equipment.sandbox
        stage = Stage(
            self.task, self.changes, variant, folder, overlay=sandbox.backend.has_overlays
        )
        job = Job(
            home=make_folder(folder / "sandbox"),
            image=sandbox.image,
            steps=spec.run.steps,
            cwd="/stage",
            env={**spec.run.env, **(variant.env if variant else {}), "REXBENCH_SEED": str(seed)},
            binds=tuple(stage.binds),
            timeout_seconds=spec.run.timeout_seconds,
            limits=spec.limits,
            gpus=self.equipment.gpus,
            hidden=(self.task.folder,),
        )
        stdout, protection = StdoutReader(spec.metrics), Protection(stage)
        with gpus.in_use(job.gpus):
            ending = run(sandbox.backend, job, on_stdout=stdout.feed, stop=self.stop)

        if ending.limit:
            return _failed(ending, ending.failure, Crash(_LIMITS[ending.limit]))
        if ending.failure:
            return _failed(ending, ending.failure, explain(ending, self.task, self.changes))
        if name := protection.changed_file():
            feedback = f"The run changed {name}, which is protected."
            return _failed(ending, Outcome.REFUSED, Crash(feedback))
        return self._read(ending, collect(stage, make_folder(folder / "outputs")), stdout)

    def _read(self, ending: Ending, outputs: Outputs, stdout: StdoutReader) -> Measurement:
        values: dict[str, float | None] = {}
        reasons = list(outputs.remarks)
        scores: Mapping[str, float | None] = {}
        if self.equipment.scorer_sandbox and not (outputs.remarks and not outputs.files):
            try:
                scores = score(self.task, self.equipment.scorer_sandbox, outputs.folder, self.stop)
            except Unreadable as error:
                reasons.append(str(error))
        for metric in self.task.spec.metrics:
            try:
                if metric.file:
                    values[metric.name] = read_file_metric(metric, outputs.files)
                elif not metric.from_scorer:
                    values[metric.name] = stdout.read(metric)
                elif scores.get(metric.name) is None:
                    raise Unreadable("The scorer gave no finite number for it.")
                else:
                    values[metric.name] = scores[metric.name]
            except Unreadable as error:
                values[metric.name] = None
                reasons.append(f"{metric.name}: {error}")
        return Measurement(ending=ending, values=values, reasons=tuple(reasons))


def _failed(ending: Ending, failure: Outcome | None, crash: Crash) -> Measurement:
    return Measurement(ending=ending, failure=failure, crash=crash, reasons=(crash.feedback,))
