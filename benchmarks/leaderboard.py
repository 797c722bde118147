"""The leaderboard's speed, beside a bare Django view under the same server.

Run `python -m benchmarks.leaderboard` in a checkout. It needs `wrk`, which makes the load.
"""

import gzip
import re
import tempfile
from statistics import median

from benchmarks.harness import (
    TARGET_FLOORS,
    Server,
    fetch,
    floor_seconds,
    in_floors,
    report,
    report_memory,
    site_and_floor,
)
from benchmarks.seeding import AGENTS, RUNS, add_runs, prepare_site, start_django

PUBLIC = {"page": "/", "JSON": "/api/v1/leaderboard", "CSV": "/leaderboard/entries.csv"}
SIGNED_IN = {
    "page": "/",
    "figures": "/leaderboard/figures.json",
    "agent": "/leaderboard/agents/1/",
    "task": "/leaderboard/tasks/rexbench/cogs/",
    "head to head": "/leaderboard/compare/",
}
ROUNDS = 3


def measure_throughput(site: Server, bare: Server) -> None:
    """The best of several rounds that take turns, since other work only ever slows one down."""
    rounds = [[bare.rate("/"), *map(site.rate, PUBLIC.values())] for _ in range(ROUNDS)]
    floor_rate, *rates = map(max, zip(*rounds, strict=True))
    report("floor", f"{floor_rate:,.0f}/s", "")
    for name, rate in zip(PUBLIC, rates, strict=True):
        report(
            f"{name}, anonymous", f"{rate / floor_rate:.0%} of the floor ({rate:,.0f}/s)", "≥ 70%"
        )


def measure_latency(site: Server, bare: Server, cookie: str, scale: int) -> None:
    floor = min(floor_seconds(bare) for _ in range(ROUNDS))
    report("floor, one connection", f"{floor * 1000:.3f} ms", "")
    connection = site.connect()

    def report_median(label: str, times: list[float], target: int) -> None:
        report(label, in_floors(median(times), floor), f"≤ {target:,}")

    for name, address in PUBLIC.items():
        times = []
        for number in range(5):
            add_runs(number, levels=1, runs=1)
            times.append(fetch(connection, address)[0])
        report_median(f"{name}, first after a new result", times, 400 * scale)
    for name, address in SIGNED_IN.items():
        times = [fetch(connection, address, cookie)[0] for _ in range(9)]
        report_median(f"{name}, signed in", times, TARGET_FLOORS)
    times = [fetch(connection, f"/?q={number}")[0] for number in range(9)]
    report_median("page, with a filter not seen before", times, TARGET_FLOORS)


def measure_size(site: Server) -> None:
    connection = site.connect()
    _, page = fetch(connection, "/")
    styles = re.findall(r'rel="stylesheet" href="(.+?)"', gzip.decompress(page).decode())
    size = len(page) + sum(len(fetch(connection, style)[1]) for style in styles)
    report("bytes before the table is readable", f"{size / 1000:.0f} kB", "< 60")
    for number in range(400):
        fetch(connection, f"/leaderboard/figures.json?q=model&page={number + 1}")
        fetch(connection, f"/?q=model&page={number + 1}")
    report_memory("after 800 addresses", site)


def main() -> None:
    with tempfile.TemporaryDirectory() as data:
        start_django(data)
        cookie, seeded = prepare_site(), 0
        with site_and_floor() as (site, bare):
            for size, agents in AGENTS.items():
                for number in range(seeded, agents):
                    add_runs(number)
                seeded = agents
                print(f"{size}: {agents * 3 * RUNS:,} runs of 12 tasks, and the paper's entries")
                measure_throughput(site, bare)
                measure_latency(site, bare, cookie, agents // AGENTS["usual"])
            measure_size(site)


if __name__ == "__main__":
    main()
