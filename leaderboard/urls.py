from django.urls import include, path

from leaderboard.api import router
from leaderboard.views import about, agent, arrivals, board, compare, downloads, task
from portal.api import api

api.add_router("/leaderboard", router)

# The middleware shares these between visitors, so none may depend on who asks.
_shared = [
    path("figures.json", board.figures, name="figures"),
    path("arrivals", arrivals.arrivals, name="arrivals"),
    path("agents/<slug:key>/", agent.agent, name="agent_results"),
    path("tasks/<slug:suite>/<slug:slug>/", task.task, name="task_results"),
    path("compare/", compare.head_to_head, name="compare"),
    path("entries.csv", downloads.csv, name="leaderboard_csv"),
    path("entries.tex", downloads.latex, name="leaderboard_latex"),
    path("rexbench.bib", downloads.bibtex, name="bibtex"),
    path("feed.atom", downloads.feed, name="feed"),
    path("badges/<slug:entry_id>.svg", downloads.badge, name="badge"),
]

# The portal adds its routers as it is imported, which must come before `api.urls`.
_portal = include("portal.urls")

urlpatterns = [
    path("", board.leaderboard, name="leaderboard"),
    path("leaderboard/", include(_shared)),
    path("about/", about.about, name="about"),
    path("api/v1/", api.urls),
    path("", _portal),
]
