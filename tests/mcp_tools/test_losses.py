"""Long entries, two windows, cancelled calls, retries and odd tags: nothing is lost, doubled or garbled."""

import json
import re
import subprocess
import threading
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress

import pytest

from diary.mcp_tools import server
from tests.support import CODING, OWNER, RECALL, eventually, ids, in_process, recall, recall_json
from tests.support.http import serving

LONG = {
    "prose": "".join(f"On day {n} we walked {n * 7 % 23} km. " for n in range(1_500)),
    "repeats": "the same again " * 2_900,
    "a short second page": "".join(f"word{n:05} " for n in range(1_630)),
}


def text_of(diary, id):
    with diary.home.db.read() as conn:
        return conn.exec_driver_sql("SELECT content FROM entries WHERE id = ?", (id,)).scalar_one()


@pytest.mark.parametrize("kind", LONG)
def test_a_first_page_cannot_replace_the_whole(diary, kind):
    whole = LONG[kind]
    id = diary.write(whole)
    reply = diary.get(id)
    page = reply.partition("\n")[2].partition("\n\n[Characters")[0]
    for content in (reply, reply.partition("\n")[2], page, f"Edited: {page}", f"{page[:8_000]}{page[8_100:]} More."):
        assert "action=replace" in diary.refusal("diary", action="update", id=id, content=content, revision=1)
    assert text_of(diary, id) == whole
    diary.call("diary", action="update", id=id, content=f"Edited: {whole}")
    reply = diary.call("diary", action="update", id=id, content="Short.")
    assert f"from {len(whole) + 8:,} to 6 characters, which is {len(whole) + 2:,} fewer" in reply


def test_an_excerpt_cannot_replace_the_whole(diary):
    diary.call("diary_day", action="plan", content=LONG["prose"])
    excerpt = diary.call("diary_day").partition(") ---\n")[2]
    assert "cut reply" in diary.refusal("diary_day", action="plan", content=excerpt)
    diary.call("memory", content=LONG["prose"][:5_000])
    assert "cut reply" in diary.refusal("memory", action="update", id=1, content=diary.call("memory_search"))


def test_the_lines_around_an_entry_do_not_get_into_it(diary):
    id = diary.write("Walked.\n(cold; restricted)", tags="hills")
    diary.call("diary", action="update", id=id, content=diary.get(id).replace("Walked", "Ran"))
    assert text_of(diary, id) == "Ran.\n(cold; restricted)"


def test_a_part_of_a_long_entry_is_changed_alone(diary):
    id = diary.write(LONG["prose"])
    assert "1500 times" in diary.refusal("diary", action="replace", id=id, find="walked", content="ran")
    assert "0 times" in diary.refusal("diary", action="replace", id=id, find="swam", content="ran")
    assert "limit of 1 MB" in diary.refusal("diary", action="replace", id=id, find="swam", content="x" * 1_000_001)
    for _ in range(2):
        diary.call("diary", action="replace", id=id, find="day 7 we", content="day 7 we all")
    for _ in range(2):
        diary.call("diary", action="append", id=id, content="The end.")
    assert text_of(diary, id) == LONG["prose"].replace("day 7 we", "day 7 we all") + "\n\nThe end."


@pytest.mark.parametrize(("first", "second"), [(OWNER, OWNER), (OWNER, CODING), (CODING, OWNER), (CODING, CODING)])
def test_of_two_windows_the_second_is_told_to_read_again(guarded, first, second):
    def read(secret):
        revision = int(re.search(r"\(revision (\d+);", guarded.get(id, secret=secret))[1])
        return {"action": "update", "id": id, "revision": revision, "secret": secret}

    id = guarded.write("Draft", secret=CODING)
    for round in range(2):
        one, other = read(first), read(second)
        guarded.call("diary", content=f"First {round}", **one)
        assert "is unchanged" in guarded.call("diary", content=f"First {round}", **one)
        assert "Get it again" in guarded.refusal("diary", content="Second", **other)
    guarded.call("diary", content="Second", **read(second))


@pytest.mark.parametrize("date", [None, "today", "yesterday", "2026-03-01 08:00"])
def test_a_retried_entry_is_answered_with_the_first_by_any_server(folder, diary, clock, date):
    first = diary.call("diary", content="Tea", date=date)
    clock.advance(minutes=4)
    with in_process(folder, clock) as restarted:
        assert restarted.call("diary", content="Tea", date=date) == first
    clock.advance(minutes=7)
    assert diary.write("Tea", date=date) == 2


def test_a_write_that_differs_or_was_deleted_is_no_retry(guarded):
    owner = {"secret": OWNER, "restricted": False}
    made = [
        guarded.write("Tea", **how) for how in (owner, {"secret": CODING}, {"secret": OWNER}, owner | {"tags": "a"})
    ]
    guarded.call("diary", action="delete", id=2, secret=CODING)
    assert [*made, guarded.write("Tea", secret=CODING)] == [1, 2, 3, 4, 5]


def test_a_retried_plan_line_is_added_once(diary, clock):
    for line in ("Gym", "Gym", "Call", "Gym", "Call"):
        clock.advance(seconds=30)
        diary.call("diary_day", action="plan", content=line, append=True)
    clock.advance(minutes=11)
    assert diary.call("diary_day", action="plan", content="Gym", append=True).endswith("---\nGym\nCall\nGym")


@contextmanager
def locked(home):
    held, done = threading.Event(), threading.Event()

    def hold():
        with home.db.write():
            held.set()
            done.wait()

    holder = threading.Thread(target=hold)
    holder.start()
    held.wait()
    try:
        yield
    finally:
        done.set()
        holder.join()


def cancel_a_write(session, home):
    with locked(home):
        call = session.portal.start_task_soon(session.client.call_tool, "diary", {"content": "Cancelled"})
        ((*_, cancellation),) = eventually(lambda: list(server._in_flight.values()))
        call.cancel()
        with suppress(CancelledError):
            call.result()
        eventually(lambda: cancellation.requested, 20)
    eventually(lambda: not server._in_flight)
    assert session.write("Kept") == 1


def test_a_cancelled_call_does_nothing(diary):
    cancel_a_write(diary, diary.home)


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "legacy"), ("/mcp", "auto"), ("/sse", "legacy")])
def test_a_call_cancelled_over_http_does_nothing(folder, clock, migrated, path, mode):
    with serving(folder, clock) as site, site.mcp(site.key(), path, mode) as session:
        session.tools()
        cancel_a_write(session, site.home)


@pytest.mark.slow
@pytest.mark.parametrize("cancelled", [False, True])
def test_closing_the_pipe_does_not_take_a_write_back(diary, cancelled):
    def send(method, answered=False, **message):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **message}) + "\n")
        process.stdin.flush()
        return answered and process.stdout.readline()

    with subprocess.Popen([RECALL, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}}
        send("initialize", True, id=1, params=client)
        send("notifications/initialized")
        with locked(diary.home):
            send("tools/call", id=2, params={"name": "diary", "arguments": {"content": "Piped"}})
            send("tools/call", True, id=3, params={"name": "diary_time", "arguments": {}})
            if cancelled:
                send("notifications/cancelled", params={"requestId": 2})
                send("tools/call", True, id=4, params={"name": "diary_time", "arguments": {}})
            process.stdin.close()
    assert diary.write("Next") == (1 if cancelled else 2)


@pytest.mark.parametrize(
    "tags",
    [
        '["běh", "travel"]',
        "['běh','travel']",
        "[běh, travel]",
        "#běh #travel",
        "#běh,#travel",
        '["#běh", "#travel"]',
        ["běh", "travel"],
    ],
)
def test_tags_are_understood_however_they_are_listed(diary, tags):
    id = diary.write("Ran in Vienna", tags=tags)
    assert re.match(r"--- Entry #1 \(.*\) \[běh, ?travel\] ---", diary.get(id))
    diary.call("memory", content="Ran in Vienna", tags=tags)
    for wanted in ("#travel", "beh", "BĚH", tags):
        assert ids(diary.call("diary_search", action="list", tags=wanted)) == [id]
        assert "Vienna" in diary.call("memory_search", tags=wanted)


def test_a_hash_inside_a_tag_stays(diary):
    recall("write", "Learned", "--tags", "C#, issue #12", "--tag", "#work")
    assert recall_json("search", "learned", "--tag", "#work")["results"][0]["tags"] == ["C#", "issue #12", "work"]


def test_the_text_null_is_an_argument_left_out(diary):
    nulls = dict.fromkeys(("tags", "date", "scope", "restricted", "conversationId", "secret", "action"), "null")
    id = diary.write("null", **nulls)
    assert diary.get(id).startswith("--- Entry #1 (2026-03-05 14:07) ---\nnull\n")
    assert diary.find("null", tags="null", since="null", limit="null") == [id]


def test_only_a_tool_that_does_nothing_but_add_says_so(diary):
    adding = [t.name for t in diary.tools() if not (t.annotations.read_only_hint or t.annotations.destructive_hint)]
    assert adding == ["diary_time"]


def test_a_ranking_of_memories_is_not_passed_off_as_a_count(diary):
    for start in range(0, 250, 50):
        notes = [f"Walnut shelf {number} holds crate {number * 37}." for number in range(start, start + 50)]
        diary.call("memory", action="batch", content=json.dumps(notes))
    assert "and no count" in diary.call("memory_search", query="walnut")
    assert "and no count" not in diary.call("memory_search", query="3700")


def test_a_hashtag_may_be_a_number(diary):
    entry = diary.write("Plans", tags="#goals #2026")
    for wanted in ("goals", "2026"):
        assert f"Entry #{entry}" in diary.call("diary_search", action="list", tags=wanted)


def test_a_plans_heading_does_not_end_up_in_its_text(diary):
    diary.call("diary_day", action="plan", content="Dentist")
    view = diary.call("diary_day")
    diary.call("diary_day", action="plan", content=view[view.index("--- Plan") :] + "\nGym")
    assert diary.call("diary_day") == view + "\nGym"


def test_a_retried_summary_of_no_session_is_the_first(diary, clock):
    def summarize():
        return diary.call("memory", action="summarize", content="Moved the cache to Redis.", workspace="global")

    first = summarize()
    assert summarize() == first
    clock.advance(hours=1)
    assert summarize() != first
