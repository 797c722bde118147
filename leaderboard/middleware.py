"""Answers requests for the leaderboard from memory, ahead of all other middleware."""

import sys
from collections.abc import Callable

from django import db
from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified

from leaderboard.cache import RevisionCache

_PREFIXES = ("/leaderboard/", "/api/v1/leaderboard")
_CAPACITY_BYTES = 2_000_000
# Covers the key and the headers, and so bounds the number of small responses.
_OVERHEAD_BYTES = 6_000
_LONGEST_ADDRESS = 1_000


def _weigh(response: HttpResponse) -> int:
    shareable = response.status_code == 200 and not response.cookies
    return len(response.content) + _OVERHEAD_BYTES if shareable else sys.maxsize


def public_cache(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    responses = RevisionCache(_CAPACITY_BYTES, _weigh)

    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_same_for_everyone(request):
            return get_response(request)
        meta = request.META
        key = (
            request.scheme,
            meta.get("HTTP_HOST"),
            request.path,
            meta.get("QUERY_STRING"),
            "gzip" in meta.get("HTTP_ACCEPT_ENCODING", ""),
        )
        try:
            response = responses.get(key, lambda: get_response(request))
        except db.Error:
            # Nothing that is held can be known to be fresh. The usual path explains an outage.
            return get_response(request)
        if response.status_code != 200:
            return response
        return _copy(response, meta.get("HTTP_IF_NONE_MATCH"))

    return middleware


def _is_same_for_everyone(request: HttpRequest) -> bool:
    path, cookies = request.path, request.META.get("HTTP_COOKIE", "")
    # Pages end in a slash. Unlike files, they have a header and messages for the visitor.
    is_personal = path.endswith("/") and (
        settings.SESSION_COOKIE_NAME in cookies or CookieStorage.cookie_name in cookies
    )
    return (
        request.method == "GET"
        and (path == "/" or path.startswith(_PREFIXES))
        and len(path) + len(request.META.get("QUERY_STRING", "")) < _LONGEST_ADDRESS
        and not is_personal
    )


def _copy(kept: HttpResponse, known_etag: str | None) -> HttpResponse:
    """Django closes the response that it is given, so each request needs its own."""
    if known_etag and known_etag == kept.get("ETag"):
        names = filter(kept.has_header, ("ETag", "Cache-Control", "Vary"))
        return HttpResponseNotModified(headers={name: kept[name] for name in names})
    response = HttpResponse(kept.content)
    # Checking each header again would take longer than all the rest of the request.
    response.headers = kept.headers
    response.cookies = kept.cookies
    return response
