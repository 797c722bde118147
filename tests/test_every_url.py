"""Every URL, with every method, as a visitor, another user, the owner and an admin."""

import io
import zipfile
from fnmatch import fnmatch

import pytest
from django.core import mail as django_mail
from django.db import transaction
from django.test import Client
from django.urls import get_resolver
from django.utils.regex_helper import normalize

from portal import mail
from portal.accounts.tokens import issue_token
from portal.drafts.models import Draft
from portal.lifecycle import closing
from portal.submissions.models import Evaluation
from portal.tasks.models import Suite, TaskImport
from tests import factories, tiny
from tests.submissions.researcher import Researcher, with_logs

ANYONE = {"visitor", "other", "owner", "admin"}
SIGNED_IN = {"other", "owner", "admin"}
OWNER_AND_ADMINS = {"owner", "admin"}
OWNER = {"owner"}
ADMINS = {"admin"}
# Steps in the middle of a flow, and forms that the admin site has turned off: no admin need get
# in, but nobody else may.
AT_MOST_ADMINS = "at most admins"
# allauth's own pages, which it guards itself. They must still leak nothing and never fail.
ALLAUTH = "allauth"

EXPECTED = {
    "leaderboard figures arrivals agent_results task_results compare leaderboard_csv": ANYONE,
    "leaderboard_latex bibtex feed badge about health tasks task kit": ANYONE,
    "api:openapi-json api:openapi-view api:suites api:suite api:kit": ANYONE,
    "api:leaderboard api:leaderboard_entry api:leaderboard_compare api:leaderboard_suites": ANYONE,
    "profile tokens account_data export_data delete_account upload submissions": SIGNED_IN,
    "api:drafts api:submissions": SIGNED_IN,
    "submission evaluation api:submission": OWNER_AND_ADMINS,
    "revoke_token agent_links publish unpublish cancel": OWNER,
    "draft draft_submit draft_discard draft_left_out draft_file draft_place": OWNER,
    "api:draft api:draft_submit api:draft_files api:draft_file api:draft_place": OWNER,
    "api:cancel api:publish api:unpublish api:fill": OWNER,
    "health_details metrics": ADMINS,
    "evaluation_output sample_upload api:api-root": set(),
    "admin:*": AT_MOST_ADMINS,
    "account_* mfa_*": ALLAUTH,
}

# Planted where only admins may read. The script prints them without holding them.
TARGET, MEASURED, PRINTED = "0.7719283", "0.4455667", "PRINTED-BY-THE-RUN"
PRIVATE = (TARGET, MEASURED, PRINTED, "GOLD-MARK", "gold_only.py", "TOML-MARK")
# Planted where the owner may read too.
OWNERS = ("PATCH-MARK", "The log of", "Secret agent")


def printing(digits, then=""):
    halves = f"{digits[:5]}''{digits[5:]}"
    return tiny.script(f"# PATCH-MARK\necho PRINTED''-BY-THE-RUN\necho score: {halves}\n{then}")


@pytest.fixture
def world(db):
    """The people, and the values to put into URLs."""
    suite = Suite.objects.create(slug="toy", title="Toy")
    gold = tiny.script(f"echo score: {TARGET}") + tiny.diff("gold_only.py", None, "# GOLD-MARK\n")
    for slug in ("alpha", "beta", "gamma", "delta"):
        targets = {"metrics": {"score": float(TARGET)}}
        task = factories.add_real_task(
            suite, slug, gold=gold, targets=targets, run='env = {A = "TOML-MARK"}'
        )
    owner = Researcher()
    files = with_logs(
        {
            "alpha": printing(TARGET),
            "beta": printing(MEASURED),
            "gamma": printing(
                TARGET, f"python -c \"raise KeyError('{TARGET[:5]}' '{TARGET[5:]}')\""
            ),
        }
    )
    submission = owner.submit(owner.draft(files))
    owner.submit(owner.draft(files), agent="Secret agent")
    factories.drain()
    evaluations = Evaluation.objects.filter(run__submission=submission["id"]).order_by("task__slug")
    outcomes = [each.outcome for each in evaluations]
    assert outcomes == ["success", "wrong_result", "missing_patch", "crashed"]
    agent = evaluations[0].run.submission.agent
    closing.set_published(agent, True)
    other = factories.make_agent("Another")
    factories.make_submission(other, suite, [["success"] * 4])
    draft = Draft.objects.get(pk=owner.draft(files)["id"])

    shared = {"suite": "toy", "slug": "alpha", "task": "alpha", "level": "default", "run": 1}
    shared |= {"hint_level": "default", "key": agent.pk, "entry_id": f"{agent.pk}-default"}
    shared |= {"pk": submission["id"], "id": submission["id"], "object_id": suite.pk}
    patch = draft.patches()[0].pk
    special = {
        "*draft*": [{"pk": draft.pk, "id": draft.pk, "number": patch, "file": patch}],
        "agent_links publish unpublish": [{"pk": agent.pk}],
        "revoke_token": [{"pk": owner.user.api_tokens.get().pk}],
        "evaluation*": [{"number": each.pk} for each in evaluations],
        "api:fill": [{"task": "delta"}],
        "*compare": [{"query": f"a={agent.pk}-default&b={other.pk}-default"}],
        "admin:tasks_task_*": [{"object_id": task.pk}],
        "admin:tasks_taskversion_*": [{"object_id": task.version_id}],
        "admin:tasks_taskimport_*": [{"object_id": TaskImport.objects.first().pk}],
        "admin:submissions_agent_*": [{"object_id": agent.pk}],
        "admin:submissions_submission_*": [{"object_id": submission["id"]}],
        "admin:submissions_evaluation_*": [{"object_id": each.pk} for each in evaluations],
        "admin:accounts_user_*": [{"object_id": owner.user.pk}],
        "admin:django_rq_*": [{"queue_index": 0}],
        "admin:app_list": [{"app_label": "tasks"}],
    }
    people = {
        "visitor": None,
        "other": factories.make_user(),
        "owner": owner.user,
        "admin": factories.make_user(is_staff=True, is_superuser=True),
    }
    return people, lambda name: [shared | each for each in look_up(special, name) or [{}]]


def look_up(table, name):
    """The value for this URL name. An exact name wins over a pattern."""
    for matches in (str.__eq__, fnmatch):
        for names, value in table.items():
            if any(matches(name, each) for each in names.split()):
                return value
    return None


def routes(patterns=None, prefix="", namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if hasattr(pattern, "url_patterns"):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, regex, inner)
        else:
            yield f"{namespace}{pattern.name}", *normalize(regex)[0]


def text_of(response):
    body = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(body)):
        archive = zipfile.ZipFile(io.BytesIO(body))
        body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return body.decode(errors="replace") + str(response.headers)


def got_in(response):
    to_sign_in = "/login/" in response.get("Location", "")
    return response.status_code not in (401, 403, 404, 405) and not to_sign_in


def answers(user, name, address):
    """A response for each method. Nothing that a request changes is kept."""
    api = name.startswith("api:")
    for method in ("get", "post", "patch", "delete") if api else ("get", "post"):
        with transaction.atomic():
            client = Client(raise_request_exception=False)
            if user and api:
                client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(user, 'Walk')}"
            elif user:
                client.force_login(user)
            response = getattr(client, method)(address, **body_for(name, method))
            if name == "draft_submit" and response.get("Location", "").startswith("/drafts/"):
                response = client.get(response["Location"])  # A GET only points to the draft.
            yield response, text_of(response)
            transaction.set_rollback(True)


def body_for(name, method):
    """Well-formed, so that the API gets as far as asking whose the thing is."""
    if name in ("api:draft_submit", "api:draft_file") and method != "delete":
        fields = {"agent": "A", "model": "M", "task": "beta", "hint_level": "hints", "run": 2}
        return {"data": fields, "content_type": "application/json"}
    return {}


def test_every_url_has_an_expectation():
    names = {name for name, *_ in routes()}
    assert {name for name in names if look_up(EXPECTED, name) is None} == set()
    listed = {name for group in EXPECTED for name in group.split() if "*" not in name}
    assert listed - names == set()


@pytest.mark.parametrize("role", sorted(ANYONE))
def test_each_role_gets_what_is_theirs_and_nothing_private(world, role):
    people, values_for = world
    wrong, seen = [], set()
    for name, template, parameters in routes():
        admitted = False
        for values in values_for(name):
            path = template % {parameter: values.get(parameter, 1) for parameter in parameters}
            address = f"/{path}?{'' if 'admin' in name else 'suite=toy&'}{values.get('query', '')}"
            for response, text in answers(people[role], name, address):
                admitted |= got_in(response)
                found = {marker for marker in (*PRIVATE, *OWNERS) if marker in text}
                seen |= found
                allowed = {"admin": {*PRIVATE, *OWNERS}, "owner": OWNERS}.get(role, ())
                if found.difference(allowed) or response.status_code == 500:
                    wrong.append((address, response.status_code, found))
        expected = look_up(EXPECTED, name)
        if expected == AT_MOST_ADMINS:
            if admitted and role != "admin" and name not in ("admin:login", "admin:logout"):
                wrong.append((name, "let in"))
        elif expected != ALLAUTH and admitted != (role in expected):
            wrong.append((name, "let in" if admitted else "kept out"))
    assert wrong == []
    if role == "admin":
        assert seen >= {*PRIVATE, *OWNERS}, "the walk must be able to see a marker"


def test_no_email_holds_anything_private(world):
    mail.send_pending("https://example.org")
    assert len(django_mail.outbox) == 2
    sent = "".join(message.subject + message.body for message in django_mail.outbox)
    assert "1 of 4 succeeded" in sent
    assert [marker for marker in PRIVATE if marker in sent] == []
