import functools
from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse

from portal.staff import badges, dashboard
from portal.staff.operation import name_of, url_of
from portal.submissions.progress import duration

register = template.Library()

_SECTIONS = {
    "Dashboard": "index",
    "Review": "submissions_submission_review",
    "Submissions": "submissions_submission_changelist",
    "Evaluations": "submissions_evaluation_changelist",
    "Agents": "submissions_agent_changelist",
    "Tasks": "tasks_task_changelist",
    "Imports": "tasks_taskimport_changelist",
    "Suites": "tasks_suite_changelist",
    "Accounts": "accounts_user_changelist",
    "Queues": "django_rq_dashboard_changelist",
    "Audit log": "admin_logentry_changelist",
}

register.filter("admin_url", url_of)
register.filter("name", name_of)
register.filter("duration", duration)
register.filter("account_badges", badges.of_account)
register.filter("agent_badges", badges.of_agent)
register.filter("evaluation_badge", badges.of_evaluation)
register.filter("import_badge", badges.of_import)
register.filter("submission_badges", badges.of_submission)
register.filter("task_badge", badges.of_task)
register.simple_tag(dashboard.gather, name="dashboard")


@functools.cache
def _section_urls() -> dict[str, str]:
    return {label: reverse(f"admin:{name}") for label, name in _SECTIONS.items()}


@register.simple_tag
def sections(request: HttpRequest) -> dict[str, Any]:
    urls = _section_urls()
    path = request.path.replace("/taskversion/", "/task/")
    within = [label for label, url in urls.items() if path.startswith(url)]
    current = max(within, key=lambda label: len(urls[label]), default="")
    return {"links": urls.items(), "current": current, "at_top": path == urls.get(current)}
