"""The site's API."""

import io
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from portal.client.errors import Failure, Unreachable

Json = dict[str, Any]
Report = Callable[[int, int | None], None]
T = TypeVar("T")

# Seconds between the tries of a request that is safe to repeat.
PAUSES = (0.5, 1.0, 2.0)
_TOKEN_ADVICE = "Make an API token on your account's page, and put it in REXBENCH_TOKEN."


class Site:
    def __init__(self, url: str, token: str = "") -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        self._token = token.strip()
        if not self.url.lower().startswith(("http://", "https://")):
            raise Failure("Set REXBENCH_URL to the site's address, with its https:// or http://.")
        if not (self._token.isascii() and self._token.isprintable()):
            raise Failure(f"REXBENCH_TOKEN holds characters that no token has. {_TOKEN_ADVICE}")
        try:
            self._http = httpx.Client(
                base_url=f"{self.url}/api/v1/",
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                # The site unpacks an upload, or builds a kit, before it answers.
                timeout=httpx.Timeout(600, connect=10),
            )
        except httpx.InvalidURL as error:
            raise Failure(f"REXBENCH_URL is not a valid address: {error}") from error

    @classmethod
    def from_environment(cls, *, needs_token: bool = True) -> "Site":
        site = cls(os.environ.get("REXBENCH_URL", ""), os.environ.get("REXBENCH_TOKEN", ""))
        if needs_token and not site._token:
            raise Failure(f"REXBENCH_TOKEN is not set. {_TOKEN_ADVICE}")
        return site

    def get(self, *path: str) -> Json:
        return _persistently(lambda: self._ask("GET", path, timeout=60))

    def tasks_of(self, suite: str) -> list[str]:
        return [task["slug"] for task in self.get("suites", suite)["tasks"]]

    def post(self, *path: str, json: Json | None = None) -> Json:
        """Only for requests that do no harm when repeated."""
        return _persistently(lambda: self._ask("POST", path, json=json))

    def delete(self, *path: str) -> None:
        with self._request("DELETE", path):
            pass

    def upload(self, *path: str, data: Json, archive: Path, report: Report) -> Json:
        with _Watched(archive, report) as stream:
            return self._ask("POST", path, data=data, files={"files": (archive.name, stream)})

    def send_files(self, *path: str, files: Iterable[tuple[str, str, Path]], **query: bool) -> Json:
        """Each file is a field, the name to send it under, and where it is."""
        with ExitStack() as opened:
            parts = [
                (field, (name, opened.enter_context(file.open("rb"))))
                for field, name, file in files
            ]
            return self._ask("POST", path, params=query, files=parts)

    def download(self, *path: str, to: Path, report: Report) -> None:
        def attempt() -> None:
            with self._request("GET", path) as response, to.open("wb") as target:
                total = int(response.headers.get("Content-Length", 0)) or None
                for chunk in response.iter_bytes():
                    target.write(chunk)
                    report(response.num_bytes_downloaded, total)

        _persistently(attempt)

    def _ask(self, method: str, path: tuple[str, ...], **options: Any) -> Json:
        with self._request(method, path, **options) as response:
            answer = _json(response)
        if answer is None:
            # Such as the sign-in page of a hotel's network, or a proxy's notice of maintenance.
            raise Unreachable(self._wrong_site(response))
        return answer

    @contextmanager
    def _request(
        self, method: str, path: tuple[str, ...], **options: Any
    ) -> Iterator[httpx.Response]:
        url = "/".join(quote(part, safe="", errors="replace") for part in path)
        try:
            with self._http.stream(method, url, **options) as response:
                if not response.is_success:
                    raise self._failure(response)
                yield response
        except httpx.RequestError as error:
            raise Unreachable(
                f"{self.url} did not answer ({str(error) or type(error).__name__}). "
                "Check REXBENCH_URL and your connection, and try again."
            ) from error

    def _failure(self, response: httpx.Response) -> Failure:
        status, detail = response.status_code, (_json(response) or {}).get("detail")
        if isinstance(detail, list):
            detail = " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in detail)
        if status == httpx.codes.UNAUTHORIZED:
            return Failure(f"{self.url} does not accept this token. {_TOKEN_ADVICE}")
        if response.is_server_error or status == httpx.codes.TOO_MANY_REQUESTS:
            return Unreachable(detail or f"{self.url} is not working (HTTP {status}). Try again.")
        if detail:
            return Failure(detail)
        if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            return Failure(f"The upload is larger than {self.url} takes. Tell its admins.")
        return self._wrong_site(response)

    def _wrong_site(self, response: httpx.Response) -> Failure:
        if location := response.headers.get("Location"):
            # Following it could hand the token to another host.
            moved = location.partition("/api/v1/")[0]
            return Failure(f"{self.url} redirects to {moved}. If that is right, set REXBENCH_URL.")
        return Failure(
            f"{self.url} did not answer as a RExBench site does (HTTP {response.status_code}). "
            "Check REXBENCH_URL."
        )


def _json(response: httpx.Response) -> Json | None:
    response.read()
    try:
        answer = response.json()
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def _persistently(attempt: Callable[[], T]) -> T:
    for pause in PAUSES:
        try:
            return attempt()
        except Unreachable:
            time.sleep(pause)
    return attempt()


def pauses(longest: float) -> Iterator[float]:
    """For polling: quick at first, since much is over in a moment, then gentle on the site."""
    return (min(0.1 * (1 + count), longest) for count in itertools.count())


class _Watched(io.FileIO):
    def __init__(self, path: Path, report: Report) -> None:
        super().__init__(path)
        self._report = report
        self._size = path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        self._report(self.tell(), self._size)
        return super().read(size)
