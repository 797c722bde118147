"""The command lines of our own child processes."""

import shutil
import sys

from evaluator.errors import Fault

# -P: a folder named portal or evaluator in the current one must not stand in for ours.
PYTHON = [sys.executable, "-P", "-m"]

_GRANIAN = (
    "--interface wsgi --no-ws --log-level error --blocking-threads 8 "
    # By default a request that has waited for a second gets a 503.
    "--backpressure 1024 --backpressure-timeout 10000 "
    "--respawn-failed-workers --workers-kill-timeout 3"
)


def redis_server() -> str:
    if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
        raise Fault("Redis is not installed. Run: sudo apt-get install redis-server")
    return program


def web_server(address: str, port: int, processes: int) -> list[str]:
    """All but the application to serve."""
    # Otherwise each thread keeps the memory of its largest request for itself, and NumPy starts one
    # for each core.
    frugal = ["env", "MALLOC_ARENA_MAX=1", "OPENBLAS_NUM_THREADS=1"]
    where = ["--host", address, "--port", str(port), "--workers", str(processes)]
    return [*frugal, *PYTHON, "granian", *_GRANIAN.split(), *where]
