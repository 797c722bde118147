"""What an admin does to one row: a button, a page that explains it, and an audit entry."""

from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from evaluator.errors import TaskError
from portal.errors import Refusal
from portal.staff import audit
from portal.submissions.models import Submission
from portal.tasks.models import TaskVersion

Row = TypeVar("Row", bound=Model)


def url_of(row: Model, page: str = "change") -> str:
    return reverse(admin_urlname(row._meta, page), args=[row.pk])  # type: ignore[arg-type]


def remark_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3})
    return forms.CharField(label=label, help_text=help_text, max_length=1000, widget=widget)


def name_of(row: Model) -> str:
    """A submission's or a version's own name is only a code."""
    if isinstance(row, TaskVersion):
        return f"{row.task}, version {row}"
    return f"Submission {row}" if isinstance(row, Submission) else str(row)


class Operation(Generic[Row]):
    name: ClassVar[str]
    label: ClassVar[str]
    # The classes of its button.
    style: ClassVar[str] = "secondary"
    # Otherwise its button acts at once, which suits what is harmless or easily undone.
    asks_first: ClassVar[bool] = True
    form: ClassVar[type[forms.Form]] = forms.Form

    def __init__(self, request: HttpRequest, row: Row) -> None:
        self.request, self.row = request, row
        self.next_page = url_of(row)

    def offered(self) -> bool:
        return True

    def explanation(self) -> str:
        return ""

    def warning(self) -> str:
        return ""

    def facts(self) -> dict[str, str]:
        """What helps to decide, by label."""
        return {}

    def perform(self, answers: dict[str, Any]) -> str:
        """Returns a sentence on what happened, for the admin and for the audit log."""
        raise NotImplementedError

    @property
    def url(self) -> str:
        return url_of(self.row, self.name)

    def respond(self) -> HttpResponse:
        request = self.request
        if not self.offered():
            messages.warning(
                request, f"“{self.label}” does not apply to {name_of(self.row)} as it is now."
            )
            return redirect(self.next_page)
        form = self.form(request.POST if request.method == "POST" else None, label_suffix="")
        if form.is_valid():
            try:
                happened = self.perform(form.cleaned_data)
            except (Refusal, TaskError, OSError) as refusal:
                form.add_error(None, str(refusal))
            else:
                audit.did(request, [self.row], happened)
                messages.success(request, happened)
                return redirect(self.next_page)
        context = {"title": self.label, "operation": self, "form": form}
        return render(request, "staff/confirm.html", admin.site.each_context(request) | context)
