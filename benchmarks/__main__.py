"""`python -m benchmarks` runs them all. Each gets a process, and a data folder, of its own."""

import subprocess
import sys

for name in ("leaderboard", "pages", "uploads", "actions", "evaluation"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
