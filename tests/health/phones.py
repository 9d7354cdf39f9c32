"""A phone that posts to the real server, and the bodies that its apps send."""

from datetime import UTC, datetime, timedelta

from diary.access.caller import OWNER
from diary.health import days
from diary.health.sync import push, status
from tests.health.support import TODAY, stored
from tests.support.http import bearer


class Phone:
    def __init__(self, site):
        self.site, self.home, self.key = site, site.home, site.key("push")

    def post(self, body, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        response = self.site.post(push.PATH, json=body, headers=bearer(self.key) | named)
        assert response.status_code == 200, response.text
        return response.json()

    def send(self, body, **headers):
        """Posts a body in which nothing is wrong, and returns today's values."""
        assert self.post(body, **headers)["problems"] == []
        return self.on()

    def on(self, day=TODAY):
        return stored(self.home, day)

    def day(self, day=TODAY):
        return days.on(self.home, OWNER, [day])[0]

    def notices(self):
        return status.notices(self.home, OWNER)


def at(clock="00:00", day=TODAY, offset="+0100"):
    return f"{day} {clock}:00 {offset}"


def row(qty, date=None, source=None):
    return {"date": date or at(), "qty": qty} | ({} if source is None else {"source": source})


def metric(name, *rows, units="count"):
    return {"data": {"metrics": [{"name": name, "units": units, "data": list(rows)}]}}


def steps(*rows):
    return metric("step_count", *rows)


def slept(*rows):
    return metric("sleep_analysis", *rows, units="hr")


def spans(start, stages):
    moment = datetime.fromisoformat(start)
    for name, minutes in stages:
        yield name, moment, (moment := moment + timedelta(minutes=minutes))


def segments(*stages, start="2026-03-04T23:00+01:00", source="Watch"):
    written = "{:%Y-%m-%d %H:%M:%S %z}".format
    return [
        {"startDate": written(first), "endDate": written(last), "value": name, "source": source}
        | {"qty": (last - first) / timedelta(hours=1)}
        for name, first, last in spans(start, stages)
    ]


def summary(start="2026-03-04 23:00:00 +0100", end="2026-03-05 07:00:00 +0100", **hours):
    return {"date": at(), "sleepStart": start, "sleepEnd": end, "source": "Watch"} | hours


def android(**arrays):
    return {"timestamp": "2026-03-05T13:07:00.120Z", "app_version": "1.9.15"} | arrays


def utc(moment):
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def origin(app):
    return {"metadata": {"data_origin": app}} if app else {}


def walked(count, start, end, app=None):
    return {"count": count, "start_time": utc(start), "end_time": utc(end)} | origin(app)


def session(*stages, start="2026-03-04T23:00+01:00", app="com.example.band"):
    """A stage named None is a part of the session that has no stage."""
    found = list(spans(start, stages))
    listed = [
        {"stage": code, "start_time": utc(first), "end_time": utc(last), "duration_seconds": (last - first).seconds}
        for code, first, last in found
        if code
    ]
    length = 60 * sum(minutes for _, minutes in stages)
    return {"session_end_time": utc(found[-1][2]), "duration_seconds": length, "stages": listed} | origin(app)
