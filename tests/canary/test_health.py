"""Health is the owner's alone: to any lesser caller, a diary with it looks exactly like one without."""

import pytest

from diary.access import throttle
from diary.access.caller import CODING as CODING_CALLER
from diary.errors import Refused
from diary.health.migraine import history as past
from diary.health.migraine import report
from diary.health.sync import exchange, status
from diary.mcp_tools.health import TOOL
from tests.canary import world
from tests.health.support import TODAY, store
from tests.support import CODING, ORCHARD, OWNER
from tests.support.http import bearer, serving

SHARED = {"canaryownermigraine", "canaryownerdose", "canaryownerperiod"}
MARKS = SHARED | {"canaryownermetric", "canaryownerlog", "canaryownersynced"}
ARGUMENTS = {
    "query": [{"query": words} for words in ("today", "this week", "walnut", "bad sleep", "")],
    "log": [{"metric": "mood", "value": 1}, {"metric": "unknown"}, {"metric": "migraine"}],
    "log_migraine": [{}, {"id": 1, "notes": "probe"}, {"id": 99, "notes": "probe"}],
    "remove": [{"id": 1}, {"id": 99}],
    "insights": [{}, {"metric": "canaryownermetri"}],
}


def plant(session):
    def health(**arguments):
        return session.call("health", secret=OWNER, **arguments)

    health(action="log_migraine", notes="canaryownermigraine walnut", medication="canaryownerdose")
    health(action="log_period", notes="canaryownerperiod walnut")
    health(action="log", metric="canaryownermetric", value=3, notes="canaryownerlog walnut")
    health(action="log_period", date="2026-02-01", notes="canaryownerremoved")
    health(action="remove", id=4)
    store(session.home, {TODAY: {"sleep": 200, "pressure_change": -12, "canaryownersynced": 1}})
    status.record(session.home, session.home.gate.identify(OWNER), status.FITBIT, "sign in again")
    health(action="forecast")


def seek(session, secret):
    probes = [("health", {"action": action, **more}) for action in TOOL.actions for more in ARGUMENTS.get(action, [{}])]
    for scope in (None, "*", "orchard"):
        probes += [
            ("diary_day", {"scope": scope, **more}) for more in ({}, {"date": "tomorrow"}, {"until": "2026-03-13"})
        ]
        probes += [("diary_day", {"scope": scope, "action": "history"})]
        probes += [
            ("diary_search", {"scope": scope, "action": "query", "query": q}) for q in ("walnut", "migraine risk")
        ]
    return [session.attempt(tool, secret=secret, **arguments) for tool, arguments in probes]


@pytest.fixture(autouse=True)
def unthrottled(monkeypatch):
    monkeypatch.setattr(throttle, "LONGEST_DELAY", 0)


def test_no_lesser_caller_sees_a_trace_or_changes_a_thing(guarded):
    guarded.write("A walnut for all", restricted=False, secret=OWNER)
    before = {secret: seek(guarded, secret) for secret in world.LESSER}
    plant(guarded)
    owners = guarded.call("diary_day", secret=OWNER)
    for secret, replies in before.items():
        assert seek(guarded, secret) == replies
        context = guarded.attempt("diary_search", query="walnut migraine", secret=secret)[1]
        assert world.marks(context) == set() and "risk" not in context
    assert guarded.call("diary_day", secret=OWNER) == owners and world.marks(owners) == MARKS
    assert world.marks(str(seek(guarded, OWNER))) >= MARKS


def test_the_report_is_refused_to_a_lesser_caller(guarded):
    plant(guarded)
    for gather in (
        lambda caller: report.gather(guarded.home, caller, TODAY, 6),
        lambda caller: past.between(guarded.home, caller, None, TODAY),
    ):
        with pytest.raises(Refused):
            gather(CODING_CALLER)


def test_a_sync_key_reads_period_and_migraine_logs_and_nothing_else(guarded, folder, clock):
    plant(guarded)
    guarded.write("canaryownercontent", tags="migraine", date="yesterday", secret=OWNER)
    with serving(folder, clock) as site:
        key = site.key("sync")
        assert world.marks(site.get(exchange.PATH, headers=bearer(key)).text) == SHARED
        assert [site.ping(key, path).status_code for path in ("/mcp", "/", "/message")] == [403] * 3
        lesser = [
            (None, ""),
            (site.key(), ""),
            (site.key(), CODING),
            (site.key("coding"), OWNER),
            (site.key(scope="orchard"), ORCHARD),
        ]
        for token, secret in lesser:
            headers = bearer(token) | {"X-Recall-Secret": secret}
            for response in (
                site.get(exchange.PATH, headers=headers),
                site.post(exchange.PATH, json={}, headers=headers),
            ):
                assert response.status_code in (401, 403) and world.marks(response.text) == set()
