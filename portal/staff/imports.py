"""The pages that take a task folder through calibration and validation."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern

from portal.staff import audit, badges, bundles, fleet
from portal.staff.contents import contents_of
from portal.staff.downloads import download
from portal.staff.evaluation_operations import Retry
from portal.staff.import_operations import Activate, Calibrate, CancelImport, Reactivate
from portal.staff.operation import url_of
from portal.staff.preview import preview
from portal.staff.record import RecordAdmin
from portal.staff.task_forms import ImportForm
from portal.submissions.access import signed_in
from portal.tasks.models import TaskImport

State = TaskImport.State


class ImportAdmin(RecordAdmin[TaskImport]):
    heading, template = "Imports", "staff/import.html"
    change_list_template = "staff/task_list.html"
    operations = [Activate, Retry, Reactivate, Calibrate, CancelImport]
    list_display = ["name", "status", "suite", "created_by", "added"]
    list_filter = ["suite", "state"]
    search_fields = ["slug"]
    search_help_text = "Task name"

    def get_queryset(self, request: HttpRequest) -> QuerySet[TaskImport]:
        return super().get_queryset(request).select_related("suite", "created_by")

    @admin.display(ordering="slug")
    def name(self, row: TaskImport) -> str:
        return str(row)

    def status(self, row: TaskImport) -> str:
        return badges.of_import(row)

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        sent = (request.POST, request.FILES) if request.method == "POST" else ()
        form = ImportForm(*sent, initial=request.GET.dict())
        if form.is_valid() and (queued := form.queue(signed_in(request))):
            source = form.cleaned_data["bundle"] or form.cleaned_data["folder"]
            audit.did(request, [queued], f"Imported it into {queued.suite.slug} from {source}.")
            return redirect(url_of(queued))
        return self.draw(
            request, "staff/import_form.html", {"title": "Import a task", "form": form}
        )

    def details(self, request: HttpRequest, row: TaskImport) -> dict[str, Any]:
        # Nothing private is shown before the end, so watching does not fill the audit log.
        if finished := row.state == State.FINISHED:
            audit.saw(request, row, "Viewed its report, targets and settings.")
        contents = contents_of(row)
        return {
            "finished": finished,
            "live": row.state in (State.QUEUED, State.RUNNING),
            "obstacles": fleet.obstacles_to_import(row) if row.state == State.QUEUED else [],
            "log": bundles.without_scratch(row.log).strip(),
            "problems": list(map(bundles.without_scratch, row.report.get("problems", []))),
            "contents": contents,
            "preview": preview(request, contents.instructions if contents else {}),
            "task": row.suite.tasks.filter(slug=row.slug).only("slug", "suite").first(),
        }

    def pages(self) -> list[URLPattern]:
        return [self.route("<str:object_id>/bundle/", self.bundle, "bundle")]

    def bundle(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        row, what = self.row(request, object_id), "the bundle, with gold and targets"
        return download(request, row, row.archive, name=f"{row.slug}.tar", what=what)
