"""Nothing that a caller sends, and nothing that they are shown, gets into the activity log."""

from diary.access import activity
from tests.canary.world import LESSER, marks
from tests.support import OWNER, recall
from tests.support.http import bearer, serving


def test_the_log_holds_no_text_and_no_secret(guarded, folder, clock, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "canarysession")
    last = guarded.write("canaryownercontent walnut", tags="canaryownertag", restricted=False, secret=OWNER)
    guarded.call("diary", action="update", id=last, content="canaryownerafter walnut", secret=OWNER)
    for secret in (OWNER, *LESSER):
        guarded.attempt("diary_search", query="canaryquery walnut", tags="canarytag", secret=secret)
        guarded.attempt("diary_search", action="list", scope="canaryscope", secret=secret)
        guarded.attempt("diary", action="history", id=last, secret=secret)
        guarded.attempt("diary", action="canaryaction", canaryargument="canaryvalue", secret=secret)
        guarded.attempt("canarytool", secret=secret)
        guarded.attempt("health", action="log", metric="canarymetric", value=1, notes="canarynotes", secret=secret)
        if secret == OWNER:
            clock.advance(hours=1)
    with serving(folder, clock) as site:
        key = site.key("privileged")
        for token in (key, "canarytoken"):
            for path in ("/api/v1/health/sync", "/api/v1/canarypath", "/mcp", "/app/day/canaryday"):
                headers = bearer(token) | {"User-Agent": "canaryagent", "X-Recall-Secret": "canarysecret"}
                site.post(f"{path}?canaryparameter", headers=headers, json={"canaryfield": 1})
    activity.flush()
    with guarded.home.db.read() as conn:
        rows = conn.exec_driver_sql("SELECT * FROM activity").all()
    recall("search", "canarycommand")
    with guarded.home.db.read() as conn:
        rows += conn.exec_driver_sql("SELECT * FROM activity").all()
    assert {row.door for row in rows} >= {"stdio", "http", "api", "command"}
    assert {row.outcome for row in rows} == {"ok", "refused", "invalid"}
    assert marks(str(rows)) == set()
    assert not [secret for secret in (OWNER, key, *filter(None, LESSER)) if secret in str(rows)]
