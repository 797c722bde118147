"""What a back end is asked to run, and what it has to provide."""

import csv
import io
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from evaluator.errors import Fault
from evaluator.gpus import Gpu
from evaluator.spec import Limits, Step

# The watchdog decides when a limit is passed. The kernel's limits lie beyond, to protect the host
# between two looks, and count threads as well as processes.
SPARE_THREADS = 4096


@dataclass(frozen=True)
class Bind:
    source: Path
    target: str
    writable: bool = False
    # The upper and work folders, if the source is the lower side of an overlay.
    overlay: tuple[Path, Path] | None = None

    @property
    def mount_option(self) -> str:
        """The value of `--mount`, which Apptainer, Podman and Docker all read as CSV."""
        fields = ["type=bind", f"source={self.source}", f"destination={self.target}"]
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(fields if self.writable else [*fields, "ro"])
        return line.getvalue()


@dataclass(frozen=True, kw_only=True)
class Job:
    # An empty folder of ours, next to everything that the run can write to.
    home: Path
    image: str | None
    steps: tuple[Step, ...]
    cwd: str = "/tmp"
    env: Mapping[str, str] = field(default_factory=dict)
    binds: tuple[Bind, ...] = ()
    timeout_seconds: float = 60
    limits: Limits = field(default_factory=Limits)
    network: bool = False
    gpus: tuple[Gpu, ...] = ()
    # Folders that must stay out of sight even if they lie in the host's /usr.
    hidden: tuple[Path, ...] = ()

    @property
    def devices(self) -> list[Path]:
        return list(dict.fromkeys(device for gpu in self.gpus for device in gpu.devices))


class Backend(ABC):
    """Starts `SHELL` as process 1 of a container, with our standard input and output."""

    SHELL = ("bash", "--noprofile", "--norc", "-s")

    name: ClassVar[str]
    executable: ClassVar[str]
    how_to_install: ClassVar[str]
    # Whether the container has a memory cgroup of its own, under /sys/fs/cgroup.
    has_cgroup: ClassVar[bool] = False

    @property
    def program(self) -> str:
        if not (path := shutil.which(self.executable)):
            raise Fault(f"{self.name} is not installed. {self.how_to_install}")
        return path

    def version(self) -> str:
        """Raises `Fault` if it is not there, or does not answer."""
        return first_line(self.program, "--version")

    @property
    def has_overlays(self) -> bool:
        return False

    @abstractmethod
    def command(self, job: Job) -> list[str]: ...

    @abstractmethod
    def identify(self, image: str | None) -> str:
        """A digest of the image. Raises `Fault` if this machine does not have it."""

    def environment(self) -> dict[str, str]:
        """The launcher's own. A run can read it in some back ends, so it holds no secret."""
        return {}

    def first_process(self, job: Job, launcher: int) -> int | None:
        """The process whose descendants are the run."""
        return launcher

    def ran_out_of_memory(self, job: Job) -> bool:
        return False

    def cleanup_command(self, job: Job) -> list[str]:
        """What ends the container, if killing the launcher's session does not."""
        return []


def first_line(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Fault(f"{command[0]} does not work: {error}") from error
    if done.returncode:
        raise Fault(done.stderr.strip().partition("\n")[0] or f"{command[0]} does not work.")
    return done.stdout.strip().partition("\n")[0]


def inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
