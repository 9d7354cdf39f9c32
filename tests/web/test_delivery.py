"""What the server does with a form that comes late or twice, and the files of the installed app."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from diary.access.caller import OWNER
from diary.errors import StoreError
from diary.health import logs
from diary.journal import entries, listing
from tests.support import CODING
from tests.support.web import PIXEL, Reader, signed_in, words


def sender(reader):
    token = reader.get("/outbox").json()["token"]

    def send(action, receipt, files=None, **fields):
        data = fields | {"csrf": token, "receipt": receipt}
        return reader.post(f"/day/today/{action}", data=data, files=files, headers={"X-Recall-Outbox": "1"}).json()

    return send


def written(site):
    return listing.page(site.home, OWNER, listing.Selection("*"), 50, 0).entries


def logged(site, kind):
    with site.home.db.read() as conn:
        return logs.live(conn, kind)


def test_the_same_item_sent_many_times_at_once_and_a_week_later_acts_once(site, owner, clock):
    send = sender(owner)

    def both(_):
        entry = send("write", "a", {"files": ("pear.gif", PIXEL)}, content="Pears")
        return entry["saved"], send("metric", "b", name="coffee", value="1", add="yes")["saved"]

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(both, range(6))) == {("a", "b")}
    clock.advance(days=6)
    assert both(None) == ("a", "b")
    assert len(written(site)) == len(logged(site, "metric")) == 1
    assert owner.get("/attachment/1").content == PIXEL
    send("write", "another", content="Pears")
    assert len(written(site)) == 2


def test_a_receipt_commits_with_its_write_or_not_at_all(site, owner, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    send = sender(owner)
    with monkeypatch.context() as before_the_commit:
        before_the_commit.setattr(entries, "derive", fail)
        assert send("write", "a", content="Pears") == {"later": "The disk is full."}
    assert "blank" in send("write", "a", content=" ")["refused"]
    assert owner.get("/outbox?receipt=a").json() == {"received": False}
    monkeypatch.setattr(site.home.search, "after_write", fail)
    assert send("write", "a", content="Pears")["saved"] == send("write", "a", content="Pears")["saved"]
    assert len(written(site)) == 1 and owner.get("/outbox?receipt=a").json() == {"received": True}
    with signed_in(site, CODING) as lesser:
        assert lesser.get("/outbox?receipt=a").json() == {"received": False}


@pytest.mark.parametrize(
    ("moment", "zone", "expected"),
    [
        ("2026-03-02T23:30:00.000Z", "Asia/Tokyo", "2026-03-03T08:30:00+09:00"),
        ("2026-03-02T23:30:00.000Z", "UTC", "2026-03-03T00:30:00+01:00"),
        ("2026-03-02T23:30:00.000Z", "Etc/Unknown", "2026-03-03T00:30:00+01:00"),
        ("2031-01-01T00:00:00.000Z", "Europe/Prague", "2026-03-05T14:07:00+01:00"),
    ],
)
def test_a_late_item_has_the_time_and_day_of_where_it_was_written(site, owner, moment, zone, expected):
    send = sender(owner)
    send("write", "a", content="Pears", written=moment, written_zone=zone)
    send("dose", "b", medication="ibuprofen 400 mg", written=moment, written_zone=zone)
    (entry,), (dose,) = written(site), logged(site, "dose")
    assert (entry.at.isoformat(), f"{dose.day}T{dose.time}") == (expected, expected[:16])


def test_two_doses_that_arrive_together_stay_two_and_a_bad_one_is_refused_in_words(site, owner):
    send = sender(owner)
    for hour in ("05", "11"):
        send("dose", hour, medication="ibuprofen 400 mg", written=f"2026-03-04T{hour}:00:00Z", written_zone="UTC")
    assert [dose.time for dose in logged(site, "dose")] == ["06:00", "12:00"]
    assert "must be a number" in send("metric", "a", name="coffee", value="lots")["refused"]
    assert "must be a time" in send("write", "b", content="Pears", written="0001-01-01T00:00+12:00")["refused"]


def test_the_app_can_be_installed_without_signing_in(site):
    with Reader(site) as stranger:
        manifest = stranger.get("/manifest.webmanifest").json()
        for icon in manifest["icons"]:
            picture = Image.open(io.BytesIO(stranger.get(site.url + icon["src"]).content))
            assert (picture.format, "{}x{}".format(*picture.size)) == ("PNG", icon["sizes"])
        assert {icon["purpose"] for icon in manifest["icons"]} == {"any", "maskable"}


def test_a_share_that_no_worker_took_is_offered_and_never_saved_unasked(site, owner):
    shared = {"title": "Pears", "text": "Ripe: https://example.org/", "url": "https://example.org/"}
    with Reader(site) as stranger:
        for reader in (owner, stranger):
            page = reader.post("/share", data=shared, headers={"Sec-Fetch-Site": "none"}).text
            assert "Pears Ripe: https://example.org/" in words(page) and page.count("example.org") == 1
            assert "Pears" not in reader.post("/share", data=shared, headers={"Sec-Fetch-Site": "cross-site"}).text
    assert written(site) == []
