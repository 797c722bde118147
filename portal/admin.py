"""Puts the pages of `portal.staff` on the admin site."""

from functools import partial

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django_rq.models import Dashboard

from portal.staff import detours
from portal.staff.agents import AgentAdmin
from portal.staff.audit_log import AuditLogAdmin
from portal.staff.evaluations import EvaluationAdmin
from portal.staff.imports import ImportAdmin
from portal.staff.queues import QueuesAdmin
from portal.staff.submissions import SubmissionAdmin
from portal.staff.suites import SuiteAdmin
from portal.staff.tasks import TaskAdmin, VersionAdmin
from portal.submissions.models import Agent, Evaluation, Submission
from portal.tasks.models import Suite, Task, TaskImport, TaskVersion

admin.site.app_index = detours.app_index  # type: ignore[method-assign,assignment]
admin.site.password_change = detours.password_change  # type: ignore[method-assign,assignment]
admin.site.get_urls = partial(detours.without_unused, admin.site.get_urls)  # type: ignore[method-assign]
admin.site.index_template = "staff/dashboard.html"
admin.site.index_title = "Dashboard"
admin.site.empty_value_display = "–"

admin.site.register(Suite, SuiteAdmin)
admin.site.register(Task, TaskAdmin)
admin.site.register(TaskVersion, VersionAdmin)
admin.site.register(TaskImport, ImportAdmin)
admin.site.register(Agent, AgentAdmin)
admin.site.register(Submission, SubmissionAdmin)
admin.site.register(Evaluation, EvaluationAdmin)
admin.site.register(LogEntry, AuditLogAdmin)
admin.site.unregister(Dashboard)
admin.site.register(Dashboard, QueuesAdmin)
