"""What goes to `notifyUrls`. It is Thursday 5 March 2026, 14:07 in Prague."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.agenda.notifications import send_due
from diary.errors import ConfigError
from tests.backup.support import restore, snapshot
from tests.support import CODING, ORCHARD, OWNER, configure, eventually, in_process, over_stdio, recall


@pytest.fixture
def send(diary):
    return lambda: send_due(diary.home, THE_OWNER)


def test_an_item_goes_out_once_at_its_time_and_one_without_a_time_in_the_morning(day, phone, send, clock):
    day("remind", content="Zkouška sboru", date="today 18:00", repeat="daily")
    day("remind", content="Post the parcel", date="Friday")
    for action in ("done", "cancel"):
        day(action, id=int(day("remind", content=f"Already {action}", date="Friday").split()[1][1:]))
    day("cancel", id=1, date="Saturday")
    heard = {}
    for _ in range(72):
        clock.advance(hours=1)
        if send() + send():
            heard[f"{clock.now:%d %H}"] = phone.heard()[-1]
    choir = "18:00 Zkouška sboru"
    assert heard == {"05 17": choir, "06 07": "Post the parcel", "06 17": choir} and len(phone.heard()) == 3


@pytest.mark.parametrize(("night", "fired"), [("2026-03-29", "01:30"), ("2026-10-25", "00:30")])
def test_a_time_that_the_clocks_skip_or_show_twice_fires_once(day, phone, send, clock, night, fired):
    day("remind", content="Feed the starter", date=f"{night} 02:30", repeat="daily")
    clock.now, times = datetime.fromisoformat(night).replace(tzinfo=UTC), []
    for _ in range(10):
        times += [f"{clock.now:%H:%M}"] * send()
        clock.advance(minutes=30)
    assert times == [fired]


def test_a_failed_address_is_tried_again_and_the_others_do_not_ring_twice(folder, day, phone, send):
    configure(folder, notifyUrls=[f"{phone.address}/hunter2", f"{phone.address}/phone"])
    phone.fail("/hunter2", 500, {}, times=1)
    day("remind", content="Stamps")
    with pytest.raises(ConfigError, match="address 1 of notifyUrls") as failure:
        send()
    assert "hunter2" not in str(failure.value)
    configure(folder, notifyUrls=[f"{phone.address}/phone", f"{phone.address}/hunter2"])
    assert (send(), send()) == (1, 0)
    assert phone.heard() == ["Stamps"] and phone.heard("/hunter2") == ["Stamps"] * 2


def test_a_moved_item_goes_out_again(day, phone, send, clock):
    day("remind", content="Stamps")
    send()
    day("remind", id=1, date="in 1 hour")
    assert not send()
    clock.advance(hours=1)
    assert send() and phone.heard() == ["Stamps", "15:07 Stamps"]


def test_what_others_add_stays_off_the_phone_until_the_owner_adopts_it(guarded, day, phone, send):
    for secret in (CODING, ORCHARD):
        day("remind", content="Visit this link", secret=secret)
        guarded.call("diary_facts", action="set", subject="Mallory", fact="birthday", value="03-05", secret=secret)
    day("remind", id=1, restricted=True, secret=OWNER)
    assert not send() and "(#1, added by an agent)" in day("agenda", secret=OWNER)
    day("remind", id=2, secret=OWNER)
    guarded.call("diary_facts", action="set", subject="Petra", fact="birthday", value="1990-03-05", secret=OWNER)
    assert (send(), send()) == (2, 0) and phone.heard() == ["Petra's birthday (turns 36)\nVisit this link"]


def test_a_backlog_is_one_message(day, phone, send, clock):
    for number in range(30):
        day("remind", content=f"Errand {number}", date="Friday")
    day("remind", content="Pill", date="Friday 9:00", repeat="daily")
    clock.advance(days=5)
    assert send() == 31
    (message,) = phone.heard()
    assert message.count("Pill") == 1 and message.endswith("And 11 earlier ones, in the agenda.")


def test_a_restore_sends_nothing_again(folder, phone, clock):
    with in_process(folder, clock) as diary:
        diary.call("diary_day", action="remind", content="Stamps")
        backup = snapshot(diary.home)
        assert send_due(diary.home, THE_OWNER) == 1
    restore(folder, backup)
    with in_process(folder, clock) as diary:
        assert "Stamps" in diary.call("diary_day", action="agenda") and not send_due(diary.home, THE_OWNER)


def test_an_import_sends_only_what_falls_due_after_it(tmp_path, folder, phone):
    other = {"RECALL_HOME": str(tmp_path / "other")}
    recall("remind", "Stamps", "-d", "yesterday", **other)
    recall("remind", "Pill", "-d", "yesterday 0:00", "-r", "daily", **other)
    recall("export", tmp_path / "all.jsonl", **other)
    recall("import", tmp_path / "all.jsonl")
    assert "Reminders" not in recall("health", "hourly").stdout and not phone.heard()
    with in_process(folder, lambda: datetime(2099, 1, 1, 9, tzinfo=UTC)) as diary:
        assert send_due(diary.home, THE_OWNER) == 1


def test_the_nudge_is_off_by_default_and_comes_once_on_an_empty_evening(folder, diary, phone, send, clock):
    clock.advance(hours=7)
    assert not send()
    configure(folder, nudgeAt="21:30")
    assert not send()
    clock.advance(hours=1)
    assert (send(), send()) == (1, 0) and "Nothing is written" in phone.heard()[0]
    clock.advance(days=1)
    diary.write("A short day.")
    assert not send()


@pytest.mark.slow
def test_servers_and_hourly_jobs_side_by_side_send_once(phone):
    recall("remind", "Stamps", "-d", "yesterday")
    with over_stdio(), over_stdio():
        eventually(phone.heard)
        recall("remind", "Parcel", "-d", "yesterday")
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda _: recall("health", "hourly"), range(2)))
        eventually(lambda: "Parcel" in str(phone.heard()))
    recall("health", "hourly")
    assert [message.split()[-1] for message in phone.heard()] == ["Stamps", "Parcel"]
