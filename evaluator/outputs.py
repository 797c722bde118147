"""Taking a run's result files out of its stage. Nothing there is trusted."""

import stat
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.stage import THE_RUNS_DOING, Stage, covered

MAX_FILES = 100_000


@dataclass(frozen=True)
class Outputs:
    folder: Path
    files: dict[str, Path] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def collect(stage: Stage, into: Path) -> Outputs:
    """Move the plain files that the task names. Outputs that can't be taken whole are none."""
    links = stage.layers[""].links_above(stage.task.spec.outputs)
    remarks = [f"{link!r} is a link, so no output behind it was read." for link in links]
    outputs = Outputs(into, remarks=remarks)
    try:
        for name, path in _find(stage, outputs.remarks).items():
            outputs.files[name] = target = into / name
            for folder in reversed(target.relative_to(into).parents):
                (into / folder).mkdir(exist_ok=True)
                (into / folder).chmod(0o755)
            path.parent.chmod(0o755)
            path.rename(target).chmod(0o644)
    except (_TooMuch, OSError) as error:
        if isinstance(error, OSError) and error.errno not in THE_RUNS_DOING:
            raise
        return Outputs(into, remarks=[f"The outputs were not read: {error}"])
    return outputs


class _TooMuch(Exception):
    pass


def _find(stage: Stage, remarks: list[str]) -> dict[str, Path]:
    spec, found, size = stage.task.spec, dict[str, Path](), 0
    # Whatever an overlay's lower side had under these names was deleted before the run.
    for prefix, layer in stage.layers.items():
        for inner in covered(layer.upper, spec.outputs, prefix):
            name, path = prefix + inner, layer.upper / inner
            status = path.lstat()
            if name in stage.read_only or stat.S_ISCHR(status.st_mode):
                continue
            if not stat.S_ISREG(status.st_mode):
                if len(remarks) < 10:
                    remarks.append(f"{name!r} is a link or a special file, so it was not read.")
                continue
            found[name], size = path, size + status.st_size
            if size > spec.limits.outputs:
                raise _TooMuch(f"they pass limits.outputs, {spec.limits.outputs.human_readable()}.")
            if len(found) > MAX_FILES:
                raise _TooMuch(f"there are more than {MAX_FILES:,} files.")
    return found
