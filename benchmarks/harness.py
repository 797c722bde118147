"""The site and its floor under the same server, and how figures are taken and printed."""

import contextlib
import http.client
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

from portal.operations.programs import web_server

TARGET_FLOORS = 200
WEB_WORKERS = 2
Headers = dict[str, str]

urlpatterns = [path("", lambda request: HttpResponse("ok"))]


def floor() -> Any:
    """The view above, behind the middleware that `startproject` sets up."""
    middleware = [
        "middleware.security.SecurityMiddleware",
        "contrib.sessions.middleware.SessionMiddleware",
        "middleware.common.CommonMiddleware",
        "middleware.csrf.CsrfViewMiddleware",
        "contrib.auth.middleware.AuthenticationMiddleware",
        "contrib.messages.middleware.MessageMiddleware",
        "middleware.clickjacking.XFrameOptionsMiddleware",
    ]
    settings.configure(
        ROOT_URLCONF=__name__,
        SECRET_KEY="floor",
        ALLOWED_HOSTS=["127.0.0.1"],
        INSTALLED_APPS=[f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")],
        MIDDLEWARE=[f"django.{name}" for name in middleware],
    )
    return get_wsgi_application()


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port, self.pid = port, pid

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)

    def rate(self, address: str) -> float:
        command = ["wrk", "-t1", "-c16", "-d2s", "-H", "Accept-Encoding: gzip"]
        url = f"http://127.0.0.1:{self.port}{address}"
        report = subprocess.check_output([*command, url], text=True)
        assert "Non-2xx" not in report, report
        return float(report.split("Requests/sec:")[1].split()[0])


@contextlib.contextmanager
def serving(*target: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = web_server("127.0.0.1", port, WEB_WORKERS)
    with subprocess.Popen([*command, *target]) as process:
        try:
            server = Server(port, process.pid)
            while process.poll() is None:
                with contextlib.suppress(ConnectionError):
                    fetch(server.connect(), "/")
                    break
                time.sleep(0.1)
            server.rate("/")
            yield server
        finally:
            process.terminate()


@contextlib.contextmanager
def site_and_floor() -> Iterator[tuple[Server, Server]]:
    if not shutil.which("wrk"):
        sys.exit("This benchmark needs wrk. On Debian or Ubuntu: sudo apt-get install wrk")
    with (
        serving("portal.wsgi:application") as site,
        serving("--factory", f"{__name__}:floor") as bare,
    ):
        yield site, bare


class Page(NamedTuple):
    address: str
    headers: Headers

    method: str = "GET"


def headers_of(researcher: Any) -> Headers:
    cookie = researcher.pages.cookies.output(attrs=[], header="").strip()
    return {"Cookie": cookie, **researcher.authorization}


def timed(
    connection: http.client.HTTPConnection, page: Page, body: Any = None
) -> tuple[float, int, bytes]:
    """The seconds, the status and the content."""
    start = time.perf_counter()
    connection.request(page.method, page.address, body, page.headers)
    response = connection.getresponse()
    content = response.read()
    return time.perf_counter() - start, response.status, content


def fetch(
    connection: http.client.HTTPConnection, address: str, cookie: str = ""
) -> tuple[float, bytes]:
    page = Page(address, {"Accept-Encoding": "gzip", "Cookie": cookie})
    seconds, status, content = timed(connection, page)
    assert status == 200, (address, status)
    return seconds, content


def floor_seconds(bare: Server) -> float:
    """The quickest of many requests. Their mean would flatter, since it holds every hiccup."""
    connection = bare.connect()
    return min(timed(connection, Page("/", {}))[0] for _ in range(1000))


def in_floors(seconds: float, floor: float) -> str:
    return f"{seconds / floor:,.0f} floors ({seconds * 1000:.1f} ms)"


def report(label: str, figure: str, target: str) -> None:
    print(f"  {label:<42} {figure:<34} {target}", flush=True)


def compare(label: str, ours: float, floor: float, target: str) -> None:
    report(label, f"{ours / floor:.2f}× ({ours * 1000:,.0f} ms / {floor * 1000:,.0f} ms)", target)


def report_memory(when: str, site: Server) -> None:
    """Of the largest worker. Libraries' code counts as resident, though all workers share it."""
    workers = psutil.Process(site.pid).children()
    statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    peak, own = (
        max(int(status.split(field)[1].split()[0]) for status in statuses) * 1024 / 1e6
        for field in ("VmHWM:", "RssAnon:")
    )
    report(f"a worker, {when}", f"{peak:.0f} MB at most; {own:.0f} MB its own", "< 150")
