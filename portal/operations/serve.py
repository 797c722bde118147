"""`rexbench serve`: the site, its Redis and its workers, as children of one process."""

import contextlib
import fcntl
import ipaddress
import signal
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from django.conf import settings

from evaluator import gpus
from portal import mail, staticfiles
from portal.errors import Refusal
from portal.operations import demo, retention
from portal.operations.database import migrate_database
from portal.operations.programs import PYTHON, redis_server, web_server
from portal.operations.supervisor import Child, wait_or_kill
from portal.workers.leftovers import remove_leftovers
from portal.workers.periodic import every
from portal.workers.sweeper import Sweeper


def serve(*, host: str, port: int, workers: int, web_workers: int) -> None:
    address, family = _free_address(host, port)
    redis = [] if settings.REDIS_URL else [_redis()]
    with _only_server():
        migrate_database()
        loopback = ipaddress.ip_address(address).is_loopback
        if settings.PUBLIC_URL or not loopback:
            demo.refuse_in_public()
        if not (loopback or settings.PUBLIC_URL):
            raise Refusal("Set REXBENCH_PUBLIC_URL to the address that visitors will type.")
        staticfiles.collect()
        greeting = demo.prepare() if settings.DEMO else []
        name = f"[{address}]" if family == socket.AF_INET6 else address
        _supervise(
            services=[*redis, _web(address, port, web_workers)],
            workers=_workers(workers),
            url=f"http://{name}:{port}",
            greeting=greeting,
        )


def _supervise(
    *, services: list[Child], workers: list[Child], url: str, greeting: list[str]
) -> None:
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, frame: received.append(number))
    site_url, ended = settings.PUBLIC_URL or url, threading.Event()
    _start_chores(site_url, ended)
    announced = False
    try:
        while not received:
            for child in (*services, *workers):
                child.keep_running()
            if not announced and (announced := _answers(url)):
                lines = [f"RExBench is running at {site_url}/", *greeting, "Ctrl-C stops it."]
                print("\n".join(["", *lines, ""]), flush=True)
            time.sleep(0.1)
        if received == [signal.SIGTERM]:
            print("The workers finish their runs first. A second signal stops them.", flush=True)
            for worker in workers:
                worker.send(signal.SIGTERM)
            while len(received) == 1 and any(worker.running() for worker in workers):
                time.sleep(0.1)
    finally:
        ended.set()
        # All at once: a worker needs only the database to give its run back.
        for child in (*services, *workers):
            child.send(signal.SIGINT if child in workers else signal.SIGTERM)
        wait_or_kill([*services, *workers], 30)


def _start_chores(site_url: str, ended: threading.Event) -> None:
    def send_mail() -> None:
        if not mail.send_pending(site_url):
            ended.wait(60)

    every(settings.LEASE_SECONDS / 8, Sweeper(), ended)
    every(2, send_mail, ended)
    every(600, retention.clean_up_if_due, ended)
    every(600, remove_leftovers, ended)


def _redis() -> Child:
    folder = Path(settings.REDIS_SOCKET).parent
    folder.mkdir(mode=0o700, exist_ok=True)
    options = ["--port", "0", "--unixsocket", str(settings.REDIS_SOCKET), "--unixsocketperm", "600"]
    options += ["--save", "", "--dir", str(folder), "--logfile", "redis.log"]
    return Child("Redis", [redis_server(), *options])


def _web(address: str, port: int, processes: int) -> Child:
    options = ["--working-dir", str(settings.DATA_DIR), "portal.wsgi:application"]
    return Child("The web server", [*web_server(address, port, processes), *options])


def _workers(count: int) -> list[Child]:
    cards = [card.uuid for card in gpus.discover()] if count else []
    shares = [",".join(cards[number::count]) or "none" for number in range(count)]
    return [
        Child(f"Worker {number}", [*PYTHON, "portal.cli", "worker", "--gpus", share])
        for number, share in enumerate(shares, 1)
    ]


def _free_address(host: str, port: int) -> tuple[str, socket.AddressFamily]:
    """granian would share a busy port with another granian, and say nothing."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server((str(address[0]), port), family=family).close()
    except OSError as error:
        raise Refusal(f"Can't listen on {host}:{port}: {error.strerror}. Try --port.") from error
    return str(address[0]), family


@contextlib.contextmanager
def _only_server() -> Iterator[None]:
    with Path(settings.DATA_DIR, "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Refusal(f"Another `rexbench serve` is using {settings.DATA_DIR}.") from error
        yield


def _answers(url: str) -> bool:
    try:
        opener = build_opener(ProxyHandler({}))
        opener.addheaders = [("Host", "localhost")]
        opener.open(f"{url}/healthz", timeout=1).close()
    except OSError:
        return False
    return True
