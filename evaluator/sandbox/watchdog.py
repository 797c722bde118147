"""Measuring a run from outside. Limits on address space would break CUDA."""

import contextlib
import os
import re
import shutil
import stat
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from evaluator.errors import Fault
from evaluator.sandbox.job import SPARE_THREADS, Job
from evaluator.workspace import work_dir

# With less than this free, a run's failure says nothing about the patch.
_LEAST_FREE_BYTES = 8 << 20
_LEAST_FREE_INODES = 10_000
# NumPy says the last, having asked for the room before it writes.
_NO_ROOM = re.compile("No space left on device|Disk quota exceeded|Not enough free space")
_SHORTEST_PAUSE = 0.01
# Each look is followed by a pause this many times as long, so looking takes little of a core.
_PAUSE_FACTOR = 30
_FIELD = re.compile(r"^(\w+):\s+(\d+)", re.MULTILINE)


class Watchdog:
    def __init__(self, job: Job, first_process: Callable[[], int | None]) -> None:
        self._job, self._first_process = job, first_process
        self._container: Path | None = None
        self._members: list[Path] = []
        self._size_before = _size(job.home.parent)
        self._kills_before = _oom_kills()
        self._due = {self._look_at_processes: 0.0, self.look_at_disk: 0.0}
        self._next_search = 0.0
        self._host_was_short = False

    def passed_limit(self) -> str | None:
        """The name of a limit that the run has passed. Cheap to call often."""
        now = time.monotonic()
        if not self._next_search:
            self._next_search = now + 2 * _SHORTEST_PAUSE  # A trivial run is over by then.
        if not self._container:
            if now < self._next_search:
                return None
            self._container, self._next_search = self._find_container(), now + 0.5
        for look, due in self._due.items():
            if (began := time.monotonic()) >= due:
                if limit := look():
                    return limit
                pause = (time.monotonic() - began) * _PAUSE_FACTOR
                self._due[look] = time.monotonic() + min(max(pause, _SHORTEST_PAUSE), 10)
        return None

    def look_at_disk(self) -> str | None:
        folder = self._job.home.parent
        used = _size(folder) - self._size_before + self._unlinked_size()
        if used > self._job.limits.disk:
            return "disk"
        host = os.statvfs(folder)
        free = host.f_bavail * host.f_frsize
        if free < _LEAST_FREE_BYTES:
            raise Fault(f"The disk that holds {work_dir()} is full.")
        few_inodes = host.f_files > 0 and host.f_favail < _LEAST_FREE_INODES
        self._host_was_short |= few_inodes or used + free < self._job.limits.disk
        return None

    def host_ran_out_of_disk(self, log: str) -> bool:
        """A run that fails may take its files along. Its word counts only if room was short."""
        return self._host_was_short and bool(_NO_ROOM.search(log))

    def host_ran_out_of_memory(self) -> bool:
        return _oom_kills() > self._kills_before

    def _look_at_processes(self) -> str | None:
        if not self._container:
            return None
        with contextlib.suppress(OSError):
            proc = self._container / "proc"
            self._members = [proc / name for name in os.listdir(proc) if name.isdigit()]
        limits = self._job.limits
        statuses = [_fields(member / "status") for member in self._members]
        threads = sum(status.get("Threads", 0) for status in statuses)
        # One of them is the driver.
        if max(len(self._members) - 1, threads - SPARE_THREADS // 2) > limits.processes:
            return "processes"
        if self._memory(statuses, "RssAnon", "RssShmem") <= limits.memory:
            return None
        # Forked workers share most of their pages. Counting each page once is slow, but fair.
        shares = [
            {"Pss_Anon": status.get("RssAnon", 0), **_fields(member / "smaps_rollup")}
            for member, status in zip(self._members, statuses, strict=True)
        ]
        return "memory" if self._memory(shares, "Pss_Anon", "Pss_Shmem") > limits.memory else None

    def _memory(self, processes: list[dict[str, int]], private: str, shared: str) -> int:
        """Mapped files, such as models, are left out: the kernel can drop their pages."""
        in_files = 0
        with contextlib.suppress(OSError):
            in_files = shutil.disk_usage(f"{self._container}/dev/shm").used
        mapped = sum(fields.get(shared, 0) for fields in processes) * 1024
        return sum(fields.get(private, 0) for fields in processes) * 1024 + max(mapped, in_files)

    def _unlinked_size(self) -> int:
        """Temporary files take space while they are open, but have no name for du to find."""
        sizes = {}
        for member in self._members:
            with contextlib.suppress(OSError), os.scandir(member / "fd") as descriptors:
                shared_memory = os.stat(f"{self._container}/dev/shm").st_dev
                for descriptor in descriptors:
                    status = descriptor.stat()
                    unlinked = stat.S_ISREG(status.st_mode) and not status.st_nlink
                    if unlinked and status.st_dev != shared_memory:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
        return sum(sizes.values())

    def _find_container(self) -> Path | None:
        """Its root as the driver sees it. The /proc in there lists the run and nothing else."""
        with contextlib.suppress(psutil.Error):
            if first := self._first_process():
                family = [first, *(each.pid for each in psutil.Process(first).children(True))]
                depth = len(_namespace_ids(os.getpid()))
                for pid in family:
                    if _namespace_ids(pid)[depth:] == ["1"]:
                        return Path(f"/proc/{pid}/root")
        return None


def _read(path: Path | str) -> str:
    with contextlib.suppress(OSError), open(path, errors="replace") as file:
        return file.read()
    return ""


def _fields(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value in _FIELD.findall(_read(path))}


def _namespace_ids(pid: int) -> list[str]:
    return _read(f"/proc/{pid}/status").partition("\nNSpid:")[2].partition("\n")[0].split()


def _oom_kills() -> int:
    return int(_read("/proc/vmstat").partition("\noom_kill ")[2].partition("\n")[0] or 0)


def _size(folder: Path) -> int:
    # du copes with files that vanish as it counts, and with any depth.
    command = ["du", "-sxB1", str(folder)]
    size, complete = _count(command)
    if complete or not os.geteuid() or not shutil.which("unshare"):
        return size
    # The run's files are ours, so in a user namespace we can read folders that it has locked.
    return max(size, _count(["unshare", "--map-root-user", *command])[0])


def _count(command: list[str]) -> tuple[int, bool]:
    report = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    return int(report.stdout.partition(b"\t")[0] or 0), not report.returncode
