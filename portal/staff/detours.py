"""Addresses of Django's admin that have a better page elsewhere, or no use."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect


def app_index(request: HttpRequest, app_label: str, extra_context: Any = None) -> HttpResponse:
    """The row of tabs already lists an app's pages, so go to the first."""
    for app in admin.site.get_app_list(request, app_label):
        return redirect(app["models"][0]["admin_url"])
    raise Http404


def without_unused(get_urls: Callable[[], list[Any]]) -> list[Any]:
    """No page links to these two, and they would query django-rq's model, which has no table."""
    unused = ("view_on_site", "autocomplete")
    return [url for url in get_urls() if getattr(url, "name", None) not in unused]


def password_change(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    """The account pages have rate limits."""
    return redirect("account_change_password")
