"""The list of suites, and each one's settings and editions."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse

from evaluator.errors import TaskError
from evaluator.task import check_slug
from portal.staff import badges
from portal.staff.lists import ListAdmin
from portal.tasks.models import Suite


class SuiteForm(forms.ModelForm[Suite]):
    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        try:
            check_slug(slug)
        except TaskError as error:
            raise forms.ValidationError(str(error)) from error
        return slug

    def clean_quota_days(self) -> int:
        days: int = self.cleaned_data["quota_days"]
        if not 1 <= days <= 3650:
            raise forms.ValidationError("Choose a period of 1 to 3,650 days.")
        return days


class SuiteAdmin(ListAdmin[Suite]):
    heading = "Suites"
    form = SuiteForm
    change_form_template = "staff/suite.html"
    list_display = ["title", "slug", "active_tasks", "patch_quota", "hints", "gold"]
    sortable_by = ()
    ordering = ["position", "slug"]
    actions = None
    fieldsets = [
        (None, {"fields": ["title", "slug", "description", "position"]}),
        ("Rules", {"fields": ["hints_public", "gold_public", "complete_only"]}),
        ("Fair use", {"fields": ["quota", "quota_days", "gpus_need_approval"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Suite]:
        listed = Q(tasks__retired=False)
        active = Count("tasks", filter=listed & Q(tasks__version__isnull=False))
        return Suite.objects.annotate(listed=Count("tasks", filter=listed), active=active)

    def active_tasks(self, suite: Any) -> str:
        return f"{suite.active} of {suite.listed}"

    @admin.display(description="Quota")
    def patch_quota(self, suite: Suite) -> str:
        return f"{suite.quota:,} patches in {suite.quota_days} days"

    def hints(self, suite: Suite) -> str:
        return "Public" if suite.hints_public else "For approved accounts"

    def gold(self, suite: Suite) -> str:
        return badges.badge("Public", "warning") if suite.gold_public else "Private"

    def get_readonly_fields(self, request: HttpRequest, obj: Suite | None = None) -> list[str]:
        return ["slug"] if obj else []  # Addresses and people's scripts hold it.

    def has_delete_permission(self, request: HttpRequest, obj: Suite | None = None) -> bool:
        return False

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if suite := context["original"]:
            scored = Count("submissions", filter=Q(submissions__scored=True))
            editions = suite.editions.annotate(scored=scored).order_by("-number")
            context["editions"] = editions.prefetch_related("tasks")
        return super().render_change_form(request, context, *args, **kwargs)
