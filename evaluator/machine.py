"""Whether this machine can run a task, and with what."""

import functools
import os
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluator import assets, gpus
from evaluator.errors import Fault
from evaluator.gpus import Gpu
from evaluator.sandbox.backends import Sandbox, choose
from evaluator.task import Task


@dataclass(frozen=True, kw_only=True)
class Equipment:
    sandbox: Sandbox
    scorer_sandbox: Sandbox | None
    gpus: tuple[Gpu, ...]
    # Digests of the images and mounts outside the task folder, which may differ between machines.
    assets: dict[str, str]

    def describe(self) -> dict[str, str]:
        return {
            "backend": self.sandbox.backend.name,
            "image": self.sandbox.image_digest,
            "hardware": ", ".join([_processor(), *(gpu.name for gpu in self.gpus)]),
        }


def equip(task: Task, owned: Sequence[Gpu] | None, expected: Mapping[str, str]) -> Equipment:
    """Raises `Fault` if something is missing, so that it can't count against a patch."""
    spec = task.spec
    cards = gpus.assign(spec.run, owned)
    found = _checked_mounts(task)
    for name in spec.scorer.secrets if spec.scorer else ():
        if not os.environ.get(name):
            raise Fault(f"The scorer needs the secret {name}, which is not set on this machine.")
    sandboxes = [choose(container, task.folder) for container in spec.containers]
    for container, sandbox in zip(spec.containers, sandboxes, strict=True):
        if container.image and assets.is_external(container.image):
            found[container.image] = sandbox.image_digest
    for source, digest in found.items():
        if expected.get(source, digest) != digest:
            raise Fault(
                f"{source} is not what the task was calibrated with. "
                "Copy it again, or calibrate again."
            )
    return Equipment(
        sandbox=sandboxes[0],
        scorer_sandbox=sandboxes[1] if spec.scorer else None,
        gpus=cards,
        assets=dict(sorted(found.items())),
    )


def _checked_mounts(task: Task) -> dict[str, str]:
    """The outlines of those outside the task folder. The task's digest covers the others."""
    outlines = {}
    for mount in task.spec.all_mounts:
        path = assets.locate(mount.source, task.folder)
        listing = assets.entries(path)
        assets.check_mount(path, listing, read_only=mount.mode == "read-only")
        if assets.is_external(mount.source):
            outlines[mount.source] = assets.outline(listing)
    return outlines


@functools.cache
def _processor() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
