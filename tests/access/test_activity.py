from contextlib import closing
from datetime import date

import pytest

from diary.access import activity, oauth
from diary.access.caller import CODING as A_CODER
from diary.access.caller import OWNER as THE_OWNER
from diary.errors import Refused
from diary.exports import export
from diary.overview import activity as log
from diary.store import activity_writer, sqlite3
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, eventually, over_stdio, recall, recall_json
from tests.support.http import OAUTH, bearer, serving

SESSION = "0b5f3c1e-7a52-4d0c-9f3e-2c6d8a41b7e9"


def events(home, **wanted):
    return log.timeline(home, THE_OWNER, log.Filter(**wanted), 200)[::-1]


def test_a_row_says_who_read_or_changed_what(guarded):
    private = guarded.write("a walnut of my own", secret=OWNER)
    shared = guarded.write("a walnut for the orchard", secret=ORCHARD)
    guarded.query("walnut", secret=ORCHARD)
    guarded.refusal("diary", action="get", id=private, secret=CODING)
    guarded.call("diary_day", action="plan", content="dig", secret=CODING)
    guarded.call("diary_day", secret=CODING)
    guarded.call("health", action="log_period", secret=OWNER)
    guarded.refusal("diary_search", secret="wrong")
    assert [(e.level, e.scope, e.name, e.action, e.outcome, e.read, e.changed) for e in events(guarded.home)] == [
        ("privileged", None, "diary", "write", "ok", (), (f"entry:{private}",)),
        ("scoped", "orchard", "diary", "write", "ok", (), (f"entry:{shared}",)),
        ("scoped", "orchard", "diary_search", "query", "ok", (f"entry:{shared}",), ()),
        ("coding", None, "diary", "get", "invalid", (), ()),
        ("coding", None, "diary_day", "plan", "ok", (), ("day:2026-03-05",)),
        ("coding", None, "diary_day", "view", "ok", ("day:2026-03-05",), ()),
        ("privileged", None, "health", "log_period", "ok", (), ("health:2026-03-05",)),
        (None, None, "diary_search", "context", "refused", (), ()),
    ]
    assert [event.action for event in log.timeline(guarded.home, THE_OWNER, log.Filter(item=f"entry:{shared}"))] == [
        "query",
        "write",
    ]


def test_over_http_the_client_is_the_key_or_the_app(folder, clock):
    configure(folder, **GUARDED, **OAUTH)
    with serving(folder, clock) as site:
        key, login = site.key("coding"), site.log_in("/sse")
        with site.mcp(key) as session:
            session.write("by key")
        with site.mcp(login.access, "/sse") as session:
            session.get(1, secret=OWNER)
        site.get("/health")
        site.get("/api/v1/health/sync", headers=bearer(site.key("sync")))
        site.ping("a stranger's guess")
        eventually(lambda: len(events(site.home)) == 4)
        oauth.revoke(site.home.gate, THE_OWNER, None)
        assert [(e.door, e.who, e.level, e.name, e.outcome) for e in events(site.home)] == [
            ("http", "test (key 1)", "coding", "diary", "ok"),
            ("http", "Claude (grant 1)", "privileged", "diary", "ok"),
            ("api", "test (key 2)", "privileged", "/api/v1/health/sync", "ok"),
            ("http", "unknown", None, "/mcp", "refused"),
        ]
        assert [event.read for event in events(site.home, client="Claude")] == [("entry:1",)]
        summary = {
            group.key: (group.calls, group.changes, group.refusals) for group in log.clients(site.home, THE_OWNER)
        }
        assert summary == {"key 1": (1, 1, 0), "grant 1": (1, 0, 0), "key 2": (1, 0, 0), "unknown": (1, 0, 1)}


@pytest.mark.slow
def test_tool_calls_and_commands_of_one_agent_session_are_grouped():
    with over_stdio(CLAUDE_CODE_SESSION_ID=SESSION) as server:
        server.write("by a tool")
    recall("write", "by a command", CLAUDE_CODE_SESSION_ID=SESSION)
    recall("key", "revoke", "7", fails=True, CLAUDE_CODE_SESSION_ID="")
    rows = [(row["door"], row["name"], row["action"], row["outcome"]) for row in recall_json("activity")]
    assert rows == [
        ("command", "key", "revoke", "invalid"),
        ("command", "write", None, "ok"),
        ("stdio", "diary", "write", "ok"),
    ]
    (group,) = recall_json("activity", "--by", "session")
    assert (group["key"], group["calls"], group["changes"]) == (SESSION, 2, 2)
    _, line = recall("activity", "--session", SESSION[:8], "--entry", "2").stdout.splitlines()
    assert "command line" in line and line.endswith("changed entry 2")


def test_a_read_does_not_wait_for_its_row_and_the_row_waits_for_the_lock(diary):
    diary.write("walnut")
    with closing(sqlite3.connect(diary.home.db.path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "walnut" in diary.get(1)
        assert "get" not in [event.action for event in events(diary.home)]
    assert eventually(lambda: [event for event in events(diary.home) if event.action == "get"])


def test_a_log_that_cannot_be_written_fails_no_call(diary):
    with diary.home.db.write() as conn:
        conn.exec_driver_sql("DROP TABLE activity")
    entry = diary.write("walnut")
    activity.flush()
    assert "walnut" in diary.get(entry)


def test_refusals_fold_and_push_out_no_answered_call(guarded, clock, monkeypatch):
    monkeypatch.setitem(activity_writer.ROWS, "refused", 3)
    guarded.write("walnut", secret=OWNER)
    for _ in range(5):
        clock.advance(hours=1)
        for number in range(10):
            guarded.refusal("diary", action="get", id=number)
            if number == 4:
                activity.flush()
    assert [(event.outcome, event.times) for event in events(guarded.home)] == [("ok", 1), *[("refused", 10)] * 3]


def test_it_is_bounded_by_rows_age_and_ids(diary, clock, monkeypatch):
    monkeypatch.setitem(activity_writer.ROWS, "ok", 4)
    monkeypatch.setattr(activity, "ITEMS", 2)
    for number in range(6):
        diary.write(f"entry {number}")
    diary.call("diary_search", action="list")
    *writes, listing = events(diary.home)
    assert [event.changed for event in writes] == [("entry:4",), ("entry:5",), ("entry:6",)]
    assert (len(listing.read), listing.more) == (2, True)
    clock.advance(days=91)
    diary.call("diary_time")
    assert [event.name for event in events(diary.home)] == ["diary_time"]
    assert diary.home.db.peek("SELECT count(*) FROM activity", {}) == 1


def test_filters_and_pages(diary, clock):
    for number in range(12):
        diary.write(f"entry {number}")
        clock.advance(days=number % 2)
    assert [event.changed for event in events(diary.home, item="entry:1")] == [("entry:1",)]
    assert len(events(diary.home, since=date(2026, 3, 6), until=date(2026, 3, 7))) == 4
    assert len(events(diary.home, since=date.min, until=date.max, changes_only=True)) == 12
    first = log.timeline(diary.home, THE_OWNER, limit=5)
    assert first + log.timeline(diary.home, THE_OWNER, before=first[-1].id) == events(diary.home)[::-1]


@pytest.mark.parametrize("listing", [log.timeline, log.clients, log.sessions])
def test_only_the_privileged_read_it(diary, listing):
    with pytest.raises(Refused):
        listing(diary.home, A_CODER)


EVERYTHING = {"entry:1", "entry:2", "day:2026-03-05", "health:2026-03-05", "memory:1"}


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("export out.jsonl", EVERYTHING),
        ("export out.jsonl --scope orchard", {"entry:2"}),
        ("export out --format markdown", {"entry:1", "entry:2", "day:2026-03-05"}),
        ("export out.csv", {"health:2026-03-05"}),
        ("export out.ics", {"day:2026-03-05"}),
    ],
)
def test_a_bulk_read_records_what_it_read(guarded, tmp_path, command, read):
    guarded.write("walnut", secret=OWNER)
    guarded.write("pear", secret=ORCHARD)
    guarded.call("diary_day", action="plan", content="dig", secret=OWNER)
    guarded.call("health", action="log_period", secret=OWNER)
    guarded.call("memory", action="save", content="The shed is red.", workspace="shed", secret=OWNER)
    recall(*command.replace("out", str(tmp_path / "out")).split())
    (event,) = events(guarded.home, door="command")
    assert (event.level, set(event.read)) == ("privileged", read)


def test_a_long_export_is_recorded_whole_as_ranges(guarded, tmp_path, monkeypatch):
    monkeypatch.setattr(activity, "ITEMS", 2)
    for number in range(1, 14):
        guarded.write(f"entry {number}", secret=OWNER if number in (2, 12) else ORCHARD)
    for day in ("2026-02-28", "2026-03-01"):
        guarded.call("diary_day", action="plan", date=day, content="dig", secret=ORCHARD)
    with activity.recording(guarded.home.db.path, guarded.home.clock(), "command", "export"):
        export.write_export(guarded.home, THE_OWNER, tmp_path / "out.jsonl", None, "orchard")
    (event,) = events(guarded.home, door="command")
    assert (event.read, event.more) == (("day:2026-02-28..2026-03-01", "entry:1", "entry:3..11", "entry:13"), False)
    found = [number for number in range(120) if events(guarded.home, door="command", item=f"entry:{number}")]
    assert found == [1, *range(3, 12), 13]
    assert events(guarded.home, door="command", item="day:2026-03-01") == [event]
    assert events(guarded.home, door="command", item="memory:5") == []
