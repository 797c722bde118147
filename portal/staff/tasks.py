"""The pages of tasks and their versions."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, reverse

from portal.staff import audit, badges, fleet
from portal.staff.contents import contents_of
from portal.staff.downloads import download
from portal.staff.flips import flips_of
from portal.staff.import_operations import Calibrate
from portal.staff.preview import preview
from portal.staff.record import RecordAdmin
from portal.staff.task_forms import InstructionsForm
from portal.staff.task_operations import Abandon, Restore, Retire
from portal.submissions.progress import duration
from portal.tasks.models import Suite, Task, TaskVersion


class TaskAdmin(RecordAdmin[Task]):
    heading, template = "Tasks", "staff/task.html"
    change_list_template = "staff/task_list.html"
    operations = [Abandon, Retire, Restore]
    list_display = ["name", "status", "title", "suite", "version", "gold_runs_for"]
    list_filter = ["suite", "retired"]
    search_fields = ["slug", "title"]
    search_help_text = "Name or title"
    ordering = ["suite__position", "suite__slug", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        tasks = super().get_queryset(request).select_related("suite", "version")
        return tasks.defer("paper", "instructions", "version__public")

    @admin.display(ordering="slug")
    def name(self, task: Task) -> str:
        return task.slug

    def status(self, task: Task) -> str:
        return badges.of_task(task)

    @admin.display(ordering="version__gold_seconds")
    def gold_runs_for(self, task: Task) -> str | None:
        return duration(task.version.gold_seconds) if task.version else None

    def details(self, request: HttpRequest, row: Task) -> dict[str, Any]:
        newest = row.next_version or row.version
        return {
            "title": row.title,
            "flips": newest and flips_of(request, row, newest),
            "obstacles": fleet.obstacles_to_version(newest.pk) if newest else [],
            "versions": row.versions.defer("public").order_by("-id"),
            "imports": row.suite.imports.filter(slug=row.slug).defer("log", "spec")[:10],
            "preview": preview(request, row.instructions),
        }

    def pages(self) -> list[URLPattern]:
        return [self.route("instructions/", self.import_instructions, "instructions")]

    def import_instructions(self, request: HttpRequest) -> HttpResponse:
        sent = (request.POST, request.FILES) if request.method == "POST" else ()
        waiting = Suite.objects.filter(tasks__isnull=False, tasks__version=None)
        form = InstructionsForm(*sent, initial={"suite": waiting.first()})
        if form.is_valid() and (slugs := form.save()):
            suite = form.cleaned_data["suite"]
            audit.did(request, suite.tasks.filter(slug__in=slugs), "Imported its instructions.")
            messages.success(request, f"Imported the instructions of {', '.join(slugs)}.")
            return redirect(
                reverse("admin:tasks_task_changelist", query={"suite__id__exact": suite.pk})
            )
        context = {"title": "Import instructions", "form": form}
        return self.draw(request, "staff/instructions_form.html", context)


class VersionAdmin(RecordAdmin[TaskVersion]):
    heading, template = "Task versions", "staff/version.html"
    operations = [Calibrate]
    list_display = ["__str__", "task", "added"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[TaskVersion]:
        versions = super().get_queryset(request).select_related("task__suite")
        return versions.defer("public", "task__paper", "task__instructions")

    def details(self, request: HttpRequest, row: TaskVersion) -> dict[str, Any]:
        audit.saw(request, row, f"Viewed the targets, settings and gold's files of {row.task}.")
        return {
            "contents": contents_of(row),
            "flips": flips_of(request, row.task, row),
        }

    def pages(self) -> list[URLPattern]:
        return [self.route("<str:object_id>/bundle/", self.bundle, "bundle")]

    def bundle(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        version = self.row(request, object_id)
        what = f"the bundle of {version.task}, with gold and targets"
        return download(request, version, version.archive, name=f"{version.task}.tar", what=what)
