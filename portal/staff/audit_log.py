"""The page that lists what `audit` recorded."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import ADDITION, DELETION, LogEntry
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from portal.staff.audit import SIGHT
from portal.staff.lists import moment
from portal.staff.record import RecordAdmin


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("change", "Changes"), ("sight", "Views and downloads")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "sight":
            return queryset.filter(action_flag=SIGHT)
        return queryset.exclude(action_flag=SIGHT) if self.value() == "change" else queryset


class AuditLogAdmin(RecordAdmin[LogEntry]):
    heading = "Audit log"
    list_display = ["when", "by", "subject", "what"]
    list_display_links = None
    list_select_related = ["user", "content_type"]
    list_filter = [KindFilter, "action_time"]
    search_fields = ["user__email", "object_repr", "change_message", "content_type__model"]
    search_help_text = "Admin, subject or action"
    ordering = ["-id"]

    @admin.display(ordering="id", description="When (UTC)")
    def when(self, entry: LogEntry) -> str:
        return f"{moment(entry.action_time)}:{entry.action_time:%S}"

    @admin.display(ordering="user__email", description="Admin")
    def by(self, entry: LogEntry) -> str:
        return entry.user.email

    def subject(self, entry: LogEntry) -> str:
        kind = entry.content_type.name.capitalize() if entry.content_type else ""
        name = entry.object_repr
        name = name if name.startswith(kind) else f"{kind}: {name}"
        url = entry.action_flag != DELETION and entry.get_admin_url()
        return format_html('<a href="{}">{}</a>', url, name) if url else name

    @admin.display(description="Action")
    def what(self, entry: LogEntry) -> str:
        plain = {ADDITION: "Added.", DELETION: "Deleted."}
        return entry.get_change_message() or plain.get(entry.action_flag, "")

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:admin_logentry_changelist")  # A row says all there is.
