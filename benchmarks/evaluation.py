"""Checking, claiming and evaluating patches, beside bare git, cp and bubblewrap."""

import csv
import heapq
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import compare
from benchmarks.seeding import start_django
from tests import tiny

# Files, and the bytes in each.
CODEBASES = {"40 files": (40, 4_000), "16,000 files": (16_000, 4_000), "800 MB": (80, 10_000_000)}
_BARE_RUN = """
cp -R "$0" "$1" && cd "$1" && git apply "$2" &&
env -i bwrap --unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin \
  --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --bind . /stage \
  --chdir /stage bash -e run.sh >/dev/null
"""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def shell(script: str, *arguments: Path) -> float:
    return seconds(lambda: subprocess.run(["sh", "-ec", script, *arguments], check=True))


def module(number: int, size: int) -> str:
    line = f"value_{number} = {{}}  # {'padding ' * 8}\n"
    return "".join(map(line.format, range(size // len(line))))


def add_task(count: int, size: int) -> Any:
    from tests import factories

    text = {f"codebase/part{n // 100}/module{n}.py": module(n, size) for n in range(count)}
    suite = factories.make_real_suite(f"size-{count}", tasks=(), quota=100_000)
    return factories.add_real_task(suite, "task", files=text)


def measure_checks(name: str, task: Any, scratch: Path) -> None:
    from portal.submissions.checks import check_patches
    from portal.tasks import store
    from tests.factories import make_patch

    codebase, chance, pairs = store.checkout(task.version).codebase, random.Random(0), []
    modules = sorted(codebase.glob("part*/*.py"))
    for number in range(180):
        patch = tiny.diff("run_final.sh", None, f"python main.py --run {number}\n")
        for path in chance.sample(modules, 2):
            old = path.read_text()
            new = old.replace(" = 7 ", f" = {number} + 1 ").replace(" = 30 ", " = 0 ")
            patch += tiny.diff(str(path.relative_to(codebase)), old, new)
        (scratch / f"{number}.patch").write_bytes(patch)
        pairs.append((task.version, make_patch("task", patch).digest))
    loop = 'cd "$0"; for patch in "$1"/*.patch; do git apply --check "$patch"; done'
    floor = median(shell(loop, codebase, scratch) for _ in range(3))
    checks: dict[Any, Any] = {}
    ours = seconds(lambda: checks.update(check_patches(pairs)))
    assert [check.outcome for check in checks.values()] == [""] * 180
    compare(f"checking 180 patches, {name}", ours, floor, "≤ 6×")


def measure_evaluation(name: str, task: Any, scratch: Path, rounds: int) -> None:
    from portal.submissions.models import Evaluation
    from portal.tasks import store
    from tests import factories

    codebase, owner = store.checkout(task.version).codebase, factories.make_user()
    runner, ours, floors = factories.make_runner(), [], []
    script, target = (_BARE_RUN, "≤ 5×, or 100 ms") if rounds > 5 else ('cp -R "$0" "$1"', "≤ 0.5×")
    for number in range(rounds + 1):
        patch = tiny.script(f"echo 'score: 2' # {number}")
        (scratch / "patch").write_bytes(patch)
        factories.submit(owner, task.suite, {"task": patch})
        ours.append(seconds(runner.run_next))
        floors.append(shell(script, codebase, scratch / "copy", scratch / "patch"))
        shutil.rmtree(scratch / "copy")
    assert Evaluation.objects.filter(owner=owner, outcome="success").count() == rounds + 1
    # The first round also finds out what the sandbox can do.
    compare(f"queued to verdict, {name}", median(ours[1:]), median(floors[1:]), target)


def measure_claims() -> None:
    from portal.lifecycle import leases, queue
    from portal.submissions.models import Evaluation, Turn
    from tests import factories

    suite = factories.make_real_suite("queue", tasks=[f"t{n}" for n in range(10)], quota=100_000)
    versions = list(suite.tasks.values_list("version", flat=True))
    owners = [factories.make_user() for _ in range(10)]
    digest = factories.make_patch("t0", tiny.CORRECT).digest
    times = []
    for runs in (1, 99):
        for number, owner in enumerate(owners):
            agent = factories.make_agent(model=f"{runs} {number}", owner=owner)
            waiting = {"state": "queued", "patch": digest, "expected_seconds": number}
            factories.make_submission(agent, suite, [[waiting] * 10] * runs, state="running")
            Turn.objects.get_or_create(owner=owner)
        taken = []
        for _ in range(40):
            taken.append(seconds(lambda: queue.claim_evaluation("benchmark", versions)))
            leases.give_back(Evaluation.objects.get(state="running"))
        times.append(median(taken))
    Evaluation.objects.filter(state="queued").delete()
    compare("a claim with 10,000 queued, against 100", times[1], times[0], "≤ 2×")


def measure_makespan() -> None:
    """Four workers, real sandboxes, and the paper's run times at 50 ms for each minute."""
    import leaderboard
    from tests import factories

    table = next(Path(leaderboard.__file__).parent.rglob("tasks.csv")).read_text()
    sleeps = {
        row["slug"]: float(row["gold_minutes"]) / 20 for row in csv.DictReader(table.split("\n"))
    }
    suite = factories.make_real_suite("paper", tasks=())
    for slug, duration in sleeps.items():
        factories.add_real_task(suite, slug, seconds=duration)
    runners = [factories.make_runner(f"worker {number}") for number in range(4)]
    for runner in runners:
        runner.run_next()
    patches = {slug: tiny.script(f"sleep {duration}") for slug, duration in sleeps.items()}
    factories.submit(factories.make_user(), suite, patches)

    def work_together() -> None:
        threads = [threading.Thread(target=list, args=[iter(r.run_next, None)]) for r in runners]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    bound = max(sum(sleeps.values()) / 4, *sleeps.values())
    compare("one full run on four workers", seconds(work_together), bound, "≤ 1.1×")
    free_at = [0.0] * 4
    for _, duration in sorted(sleeps.items()):
        heapq.heapreplace(free_at, free_at[0] + duration)
    compare("  alphabetical order, with no overhead", max(free_at), bound, "")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start_django(f"{folder}/data")
        print("evaluation")
        measure_claims()
        measure_makespan()
        for name, (count, size) in CODEBASES.items():
            task = add_task(count, size)
            if size < 100_000:
                measure_checks(name, task, Path(folder))
            measure_evaluation(name, task, Path(folder), rounds=20 if count == 40 else 5)


if __name__ == "__main__":
    main()
