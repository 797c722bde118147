"""The public pages. None needs a sign-in."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe
from pydantic import BaseModel, ValidationError

from leaderboard.cache import RevisionCache

View = Callable[..., HttpResponse]
Query = TypeVar("Query", bound=BaseModel)

_CHARACTERS_CACHED = 500_000
_contents: RevisionCache[tuple[str, SafeString]] = RevisionCache(
    _CHARACTERS_CACHED, lambda page: len(page[1])
)


def revalidated(view: View) -> View:
    """Compressed, and checked on every use, so that unpublishing takes effect at once."""
    return gzip_page(conditional_page(cache_control(no_cache=True)(view)))


def public(view: View) -> View:
    @wraps(view)
    def explained(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except BadRequest as error:
            return render(request, "leaderboard/bad_address.html", {"problem": error}, status=400)

    return require_safe(revalidated(explained))


def parse(request: HttpRequest, query: type[Query]) -> Query:
    try:
        return query.model_validate(request.GET.dict())
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise BadRequest(f"The value of “{problem['loc'][0]}” is not valid. {reason}.") from None


def page(
    request: HttpRequest,
    template: str,
    key: tuple[Any, ...],
    context: Callable[[], Mapping[str, Any]],
) -> HttpResponse:
    """The content is made without the request and shared. The frame is each visitor's own."""

    def build() -> tuple[str, SafeString]:
        values = dict(context())
        return values["title"], mark_safe(render_to_string(f"leaderboard/{template}", values))

    title, content = _contents.get((template, *key), build)
    return render(request, "leaderboard/page.html", {"title": title, "content": content})
