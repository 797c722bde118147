"""The schema of `task.toml`. docs/task-format.md describes each key."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ByteSize, Field, model_validator

from evaluator.errors import TaskError
from evaluator.fields import Count, NumberRegex, Regex, RelativePath, Seconds, Size, Table, Variable
from evaluator.reading import read_text, validated

PLACEHOLDER = "FILL_IN"
SLUG = r"[a-z0-9]+(-[a-z0-9]+)*"
BackendName = Literal["bubblewrap", "apptainer", "podman", "docker"]
Kind = Literal["model", "data", "algorithm", "evaluation"]


class Step(Table):
    run: str = Field(min_length=1)
    env: dict[Variable, str] = {}
    cwd: RelativePath | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        return {"run": value} if isinstance(value, str) else value


class Container(Table):
    """The keys that the run and the scorer have in common."""

    image: str | None = None
    backend: BackendName | None = None
    env: dict[Variable, str] = {}

    @property
    def backends(self) -> tuple[BackendName, ...]:
        """The back ends that can run this image, most preferred first."""
        return (self.backend,) if self.backend else self._suitable()

    def _suitable(self) -> tuple[BackendName, ...]:
        if self.image is None:
            return ("bubblewrap",)
        if self.image.startswith("oci:"):
            return ("podman", "docker")
        return ("apptainer",) if self.image.endswith(".sif") else ("bubblewrap", "apptainer")

    @model_validator(mode="after")
    def _backend_suits_image(self) -> Self:
        if self.backend and self.backend not in self._suitable():
            choices = " or ".join(self._suitable())
            raise ValueError(f"backend {self.backend!r} can't run this image; use {choices}")
        return self


class Run(Container):
    steps: tuple[Step, ...] = Field(min_length=1)
    timeout_seconds: Seconds = 43200
    deterministic: bool = True
    outputs: tuple[RelativePath, ...] = ()
    protected: tuple[RelativePath, ...] = ()
    gpus: int = Field(default=0, ge=0)
    gpu_type: str | None = None
    gpu_optional: bool = False

    @model_validator(mode="after")
    def _gpu_keys_need_gpus(self) -> Self:
        if (self.gpu_type or self.gpu_optional) and not self.gpus:
            raise ValueError("gpu_type and gpu_optional need gpus = 1 or more")
        return self


class Limits(Table):
    memory: Size = ByteSize(16 << 30)
    processes: Count = 1024
    disk: Size = ByteSize(20 << 30)
    log: Size = ByteSize(4 << 20)
    outputs: Size = ByteSize(1 << 30)


class Mount(Table):
    source: str = Field(min_length=1)
    target: RelativePath
    mode: Literal["read-only", "copy-on-write"] = "read-only"


class CellPattern(Table):
    regex: Regex


class Metric(Table):
    name: str = Field(min_length=1)
    file: RelativePath | None = None
    exclude: tuple[RelativePath, ...] = ()
    regex: NumberRegex | None = None
    json_path: tuple[Annotated[int, Field(strict=True)] | str, ...] | None = Field(
        default=None, alias="json"
    )
    column: str | None = None
    row: Literal["first", "last"] | dict[str, str | tuple[str, ...] | CellPattern] | None = None
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    pick: Literal["only", "first", "last", "mean"] = "only"
    count: Count | None = None
    tolerance: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @property
    def from_scorer(self) -> bool:
        return self.regex is None and self.json_path is None and self.column is None

    @model_validator(mode="after")
    def _one_reader(self) -> Self:
        if self.json_path is not None and self.column is not None:
            raise ValueError("has both json and column; keep one")
        if self.column is None and (self.row is not None or self.delimiter):
            raise ValueError("row and delimiter need a column")
        if self.file is None and self.exclude:
            raise ValueError("exclude needs a file")
        if self.from_scorer and self.model_fields_set - {"name", "tolerance"}:
            raise ValueError("needs regex, json or column to say where the number is")
        return self


class Scorer(Container):
    command: str = Field(min_length=1)
    timeout_seconds: Seconds = 3600
    network: bool = False
    secrets: tuple[Variable, ...] = ()


class Variant(Table):
    name: str = Field(pattern=f"^{SLUG}$")
    env: dict[Variable, str] = {}
    mounts: tuple[Mount, ...] = ()


class Spec(Table):
    title: str = Field(min_length=1, max_length=200)
    summary: str = Field(default="", max_length=500)
    kinds: tuple[Kind, ...] = ()
    run: Run
    limits: Limits = Limits()
    mounts: tuple[Mount, ...] = ()
    metrics: tuple[Metric, ...] = Field(min_length=1)
    scorer: Scorer | None = None
    variants: tuple[Variant, ...] = ()

    @property
    def outputs(self) -> tuple[str, ...]:
        """Every pattern that is cleared before the run and collected after it."""
        read = (metric.file for metric in self.metrics if metric.file)
        return tuple(dict.fromkeys((*self.run.outputs, *read)))

    @property
    def run_names(self) -> tuple[str | None, ...]:
        """None for the main run, then the variants."""
        return (None, *(variant.name for variant in self.variants))

    @property
    def containers(self) -> tuple[Container, ...]:
        return (self.run, self.scorer) if self.scorer else (self.run,)

    @property
    def all_mounts(self) -> tuple[Mount, ...]:
        return (*self.mounts, *(mount for variant in self.variants for mount in variant.mounts))

    @property
    def sources(self) -> tuple[str, ...]:
        """Every image and mount source."""
        images = (container.image for container in self.containers if container.image)
        return tuple(dict.fromkeys((*images, *(mount.source for mount in self.all_mounts))))

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        _unique("metrics have the name", (metric.name for metric in self.metrics))
        _unique("variants have the name", (variant.name for variant in self.variants))
        return self

    @model_validator(mode="after")
    def _mounts_fit_together(self) -> Self:
        targets = [mount.target for mount in self.mounts]
        _unique("mounts have the target", targets)
        for target in targets:
            if any(target.startswith(f"{other}/") for other in targets):
                raise ValueError(f"mounts: the target {target!r} lies inside another mount")
        for variant in self.variants:
            for mount in variant.mounts:
                if mount.target not in targets:
                    raise ValueError(
                        f"variants: {variant.name!r} has a mount at {mount.target!r}, "
                        "which replaces none of the task's mounts"
                    )
        return self

    @model_validator(mode="after")
    def _scorer_matches_metrics(self) -> Self:
        scored = [metric.name for metric in self.metrics if metric.from_scorer]
        if scored and not self.scorer:
            raise ValueError(f"metrics: {scored[0]!r} needs regex, json or column, or a [scorer]")
        if self.scorer and not scored:
            raise ValueError("scorer: no metric uses it; give one only a name")
        if self.scorer and not self.outputs:
            raise ValueError("run.outputs: list the files that the scorer reads")
        return self


def _unique(what: str, values: Iterable[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"two {what} {value!r}")


def read_spec(path: Path) -> Spec:
    text = read_text(path)
    marked = [
        f"{path}, line {number}: replace {PLACEHOLDER}: {line.strip()}"
        for number, line in enumerate(text.splitlines(), 1)
        if PLACEHOLDER in line and not line.lstrip().startswith("#")
    ]
    if marked:
        raise TaskError("\n".join(marked))
    try:
        return validated(Spec, tomllib.loads(text), path)
    except tomllib.TOMLDecodeError as error:
        raise TaskError(f"{path}: {error}") from error
