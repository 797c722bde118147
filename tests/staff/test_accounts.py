import pytest

from portal.staff.operation import url_of
from tests.factories import make_agent, make_submission, make_suite, make_user
from tests.staff.helpers import words

pytestmark = pytest.mark.usefixtures("admin")


def test_the_audit_log_says_which_way_a_switch_went(client):
    user = make_user()
    fields = {"name": "Renamed", "is_active": "on", "is_staff": "on"}
    inline = {"allowances-TOTAL_FORMS": 0, "allowances-INITIAL_FORMS": 0}
    client.post(url_of(user), fields | inline)
    log = words(client.get("/admin/admin/logentry/"))
    assert "Changed Name or team, Approved to off and Admin to on." in log


@pytest.mark.parametrize("kind", ["agent", "evaluation"])
def test_an_accounts_page_leads_to_its_work_alone(client, kind):
    suite, agents = make_suite(tasks=["alpha"]), [make_agent(), make_agent()]
    for agent in agents:
        make_submission(agent, suite, [["success"]])
    owner = agents[0].owner
    link = f"/admin/submissions/{kind}/?owner__id__exact={owner.pk}"
    assert link in client.get(url_of(owner)).text
    assert [row.owner for row in client.get(link).context["cl"].result_list] == [owner]
