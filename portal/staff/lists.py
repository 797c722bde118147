"""What the admin's pages for every kind of row have in common: a list and a history."""

from datetime import datetime
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.safestring import SafeString

from portal.staff.operation import Row


def moment(time: datetime) -> str:
    return f"{time:%-d %b %Y, %H:%M}"


def page_of(request: HttpRequest, rows: QuerySet[Row], size: int = 50) -> Page[Row]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


class ListAdmin(admin.ModelAdmin[Row]):
    heading: ClassVar[str]

    view_on_site = False
    # Django's defaults count and draw more than is quick.
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def action_checkbox(self, obj: Row) -> SafeString:
        """Django's own renders three templates for each row."""
        return format_html(
            '<input type="checkbox" name="{}" value="{}" class="action-select" '
            'aria-label="Select {}">',
            *(ACTION_CHECKBOX_NAME, obj.pk, obj),
        )

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, [("", "Choose what to do with the selected")])

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        # Pages write an agent as "framework + model", and people paste that.
        return self.search(request, queryset, search_term.replace(" + ", " ")), False

    def search(self, request: HttpRequest, rows: QuerySet[Row], term: str) -> QuerySet[Row]:
        return super().get_search_results(request, rows, term)[0]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.heading})

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        row = self.row(request, object_id)
        kind = ContentType.objects.get_for_model(row)
        entries = LogEntry.objects.filter(content_type=kind, object_id=str(row.pk))
        page = page_of(request, entries.select_related("user").order_by("-id"))
        return self.draw(
            request, "staff/history.html", {"title": "History", "row": row, "page": page}
        )

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Django's does not say which way a switch went, such as the one that makes an admin."""
        message: Any = super().construct_change_message(request, form, formsets, add)
        if form.changed_data and not add:
            message[0]["changed"]["fields"] = [_change(form[name]) for name in form.changed_data]
        return message

    def row(self, request: HttpRequest, object_id: str) -> Row:
        if (row := self.get_object(request, object_id)) is None:
            raise Http404
        return row

    def draw(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        frame = {"opts": self.opts, "heading": self.heading}
        return render(request, template, self.admin_site.each_context(request) | frame | context)


def _change(field: forms.BoundField) -> str:
    if isinstance(field.field, forms.BooleanField):
        return f"{field.label} to {'on' if field.data else 'off'}"
    return str(field.label)
