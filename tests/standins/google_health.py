"""Google's sign-in and Health API v4, as strict as the real ones are reported to be."""

import base64
import hashlib
import json
import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from urllib.parse import parse_qsl, urlencode

from tests.standins.scripted import Scripted

CLIENT = {"installed": {"client_id": "client-1", "client_secret": "client-secret-1"}}
REFRESH_TOKEN = "refresh-token-1"
SCOPE = "https://www.googleapis.com/auth/googlehealth.{}.readonly".format
SLEEP, ACTIVITY, METRICS = map(SCOPE, ("sleep", "activity_and_fitness", "health_metrics_and_measurements"))

DAILY = {
    "daily-resting-heart-rate": {"beatsPerMinute": "61"},
    "daily-heart-rate-variability": {
        "averageHeartRateVariabilityMilliseconds": 42.5,
        "deepSleepRootMeanSquareOfSuccessiveDifferencesMilliseconds": 48.0,
        "nonRemHeartRateBeatsPerMinute": "55",
    },
    "daily-oxygen-saturation": {"averagePercentage": 96.1, "lowerBoundPercentage": 93, "upperBoundPercentage": 98.4},
    "daily-respiratory-rate": {"breathsPerMinute": 14.8},
    "daily-sleep-temperature-derivations": {"nightlyTemperatureCelsius": 33.9, "baselineTemperatureCelsius": 33.6},
    "daily-heart-rate-zones": {
        "heartRateZones": [{"heartRateZoneType": "MODERATE", "minBeatsPerMinute": "110", "maxBeatsPerMinute": "134"}]
    },
}
TOTALS = {
    "time-in-heart-rate-zone": {
        "timeInHeartRateZones": [
            {"heartRateZone": "LIGHT", "duration": "72000s"},
            {"heartRateZone": "MODERATE", "duration": "1500.000s"},
        ]
    },
    "active-zone-minutes": {"sumInFatBurnHeartZone": "25", "sumInCardioHeartZone": "8"},
    "steps": {"countSum": "7412"},
    "distance": {"millimetersSum": "5400000"},
    "floors": {"countSum": "9"},
    "active-minutes": {
        "activeMinutesRollupByActivityLevel": [
            {"activityLevel": level, "activeMinutesSum": minutes}
            for level, minutes in (("LIGHT", "200"), ("MODERATE", "20"), ("VIGOROUS", "17"))
        ]
    },
    "total-calories": {"kcalSum": 2105.5},
}
NIGHT = (("AWAKE", 10), ("LIGHT", 260), ("DEEP", 80), ("REM", 100))


def error(code, status, reason=None, **metadata):
    details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason or "", "metadata": metadata}]
    return code, {
        "error": {
            "code": code,
            "message": "No.",
            "status": status,
            **({"details": details} if reason or metadata else {}),
        }
    }


def sleep(start, stages=NIGHT, end_offset=None, **metadata):
    """A record that begins at a local time with its offset, such as 2026-03-04T23:10+01:00."""
    begin = moment = datetime.fromisoformat(start)
    offset = int(begin.utcoffset().total_seconds())

    def interval(first, last, last_offset=offset):
        edges = {"startTime": first, "endTime": last}
        times = {name: f"{edge.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z" for name, edge in edges.items()}
        return times | {"startUtcOffset": f"{offset}s", "endUtcOffset": f"{last_offset}s"}

    timeline, totals = [], defaultdict(int)
    for level, minutes in stages:
        timeline.append({"type": level, **interval(moment, moment := moment + timedelta(minutes=minutes))})
        totals[level] += minutes
    whole, awake = sum(totals.values()), totals.get("AWAKE", 0)
    summary = {"minutesInSleepPeriod": str(whole), "minutesAsleep": str(whole - awake), "minutesAwake": str(awake)}
    rows = [{"type": level, "minutes": str(minutes), "count": "1"} for level, minutes in totals.items()]
    return {
        "interval": interval(begin, moment, offset if end_offset is None else end_offset),
        "type": "CLASSIC" if "ASLEEP" in totals else "STAGES",
        "stages": timeline,
        "metadata": {"processed": True, **metadata},
        "summary": summary | {"stagesSummary": rows},
        "createTime": "2026-01-01T01:02:03.456789Z",
    }


class GoogleHealth(Scripted):
    def __init__(self):
        super().__init__()
        self.data, self.sleeps = defaultdict(dict), []
        self.granted, self.token_extras, self.denies = [SLEEP, ACTIVITY, METRICS], {}, False
        self.most_days = dict.fromkeys(TOTALS, 90) | {"active-minutes": 14, "total-calories": 14}
        self.page_size, self.empty_first_page, self.inclusive_end = 1440, False, False
        self.refuses_sleep_filters, self.calls_a_token = False, 10**6
        self.seconds, self.arrivals = None, []
        """With a function in `seconds` that tells the time, the 301st request of a minute is refused."""
        self.exchanged = []
        """(schema, body) of everything that the discovery document describes."""
        self._consent, self._tokens = None, {}

    def wear(self, first, last):
        """The same full day on each of these."""
        for day in (first + timedelta(n) for n in range((last - first).days + 1)):
            self.sleeps.append(sleep(f"{day - timedelta(1)}T23:10+01:00", mainSleep=True))
            for kind, body in (DAILY | TOTALS).items():
                self.data[kind][day] = body

    def answer(self, request):
        if request.path == "/o/oauth2/v2/auth":
            return self._ask_consent(request.query)
        if request.path == "/token":
            return self._token(dict(parse_qsl(request.body.decode())))
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not self._tokens.get(token):
            return error(401, "UNAUTHENTICATED")
        self._tokens[token] -= 1
        if self.seconds:
            self.arrivals.append(self.seconds())
            if sum(arrival > self.seconds() - 60 for arrival in self.arrivals) > 300:
                return error(429, "RESOURCE_EXHAUSTED")
        if request.path == "/v4/users/me/identity":
            return self._sent("Identity", {"name": "users/me/identity", "healthUserId": "111"})
        found = re.fullmatch(r"/v4/users/me/dataTypes/([a-z-]+)/dataPoints(:\w+)?", request.path)
        kind, verb = found.groups() if found else (None, None)
        if (SLEEP if kind == "sleep" else METRICS if kind in DAILY else ACTIVITY) not in self.granted:
            return error(403, "PERMISSION_DENIED", "MISSING_OAUTH_SCOPE")
        if (request.method, verb) == ("POST", ":dailyRollUp") and kind in TOTALS:
            return self._roll_up(kind, json.loads(request.body))
        if (request.method, verb) == ("GET", ":reconcile") and kind in (*DAILY, "sleep"):
            return self._reconcile(kind, request.query)
        if (request.method, verb, kind) == ("GET", None, "sleep") and "filter" not in request.query:
            newest_first = sorted(self.sleeps, key=lambda record: record["interval"]["endTime"], reverse=True)
            points = [{"dataSource": {}, "sleep": record} for record in newest_first]
            return self._page("ListDataPointsResponse", "dataPoints", points, request.query, 25)
        return 404, "<html>Not Found</html>"

    def _ask_consent(self, query):
        fixed = {"response_type": "code", "access_type": "offline", "code_challenge_method": "S256"}
        loopback = query["redirect_uri"].startswith("http://127.0.0.1:")
        if not (loopback and fixed.items() <= query.items()) or "include_granted_scopes" in query:
            return 400, "<html>invalid_request</html>"
        self._consent = query
        answer = {"error": "access_denied"} if self.denies else {"code": "code/1"}
        return 302, "", {"Location": f"{query['redirect_uri']}/?{urlencode(answer | {'state': query['state']})}"}

    def _token(self, form):
        if "client_secret" not in form:
            return 400, {"error": "invalid_request"}
        if not CLIENT["installed"].items() <= form.items():
            return 401, {"error": "invalid_client"}
        reply = {"access_token": f"access-{len(self._tokens)}", "expires_in": 3599, "token_type": "Bearer"}
        if form["grant_type"] == "authorization_code":
            consent, self._consent = self._consent, None
            digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            proof = form["code"], digest.decode().rstrip("="), form["redirect_uri"]
            if not consent or proof != ("code/1", consent["code_challenge"], consent["redirect_uri"]):
                return 400, {"error": "invalid_grant"}
            reply |= {"refresh_token": REFRESH_TOKEN} if consent.get("prompt") == "consent" else {}
            reply |= self.token_extras
        elif form.get("refresh_token") != REFRESH_TOKEN:
            return 400, {"error": "invalid_grant"}
        self._tokens[reply["access_token"]] = self.calls_a_token
        return 200, reply | {"scope": " ".join(self.granted)}

    def _reconcile(self, kind, query):
        member = "sleep.interval.civil_end_time" if kind == "sleep" else f"{kind.replace('-', '_')}.date"
        bounds = re.fullmatch(rf'{member} >= "([\d-]+)" AND {member} < "([\d-]+)"', query.get("filter", ""))
        if not bounds or (kind == "sleep" and self.refuses_sleep_filters):
            return error(400, "INVALID_ARGUMENT", "INVALID_DATA_POINT_FILTER")
        first, end = map(date.fromisoformat, bounds.groups())
        if first >= end:
            return error(400, "INVALID_ARGUMENT", "INVALID_TIME_RANGE")
        if kind == "sleep":
            points = [{"sleep": record} for record in self.sleeps if first <= _end_day(record) < end]
        else:
            days = ((day, body) for day, body in self.data[kind].items() if first <= day < end)
            points = [{_key(kind): {"date": _date(day), **body}} for day, body in days]
        return self._page("ReconcileDataPointsResponse", "dataPoints", points, query, 25 if kind == "sleep" else 1440)

    def _roll_up(self, kind, body):
        self.exchanged.append(("DailyRollUpDataPointsRequest", body))
        first, end = (date(**body["range"][edge]["date"]) for edge in ("start", "end"))
        if body.get("windowSizeDays") != 1 or "pageSize" in body or first >= end:
            return error(400, "INVALID_ARGUMENT")
        if (end - first).days > self.most_days[kind]:
            most = str(self.most_days[kind])
            return error(400, "INVALID_ARGUMENT", "INVALID_ROLLUP_QUERY_DURATION", maxDurationDays=most)
        points = [
            {
                "civilStartTime": {"date": _date(day), "time": {}},
                "civilEndTime": {"date": _date(day + timedelta(1)), "time": {}},
                **({} if total is None else {_key(kind): total}),
            }
            for day, total in self.data[kind].items()
            if first <= day < end + timedelta(self.inclusive_end)
        ]
        return self._page("DailyRollUpDataPointsResponse", "rollupDataPoints", points, body, 1440)

    def _page(self, schema, key, points, request, most):
        if self.empty_first_page and "pageToken" not in request:
            return self._sent(schema, {"nextPageToken": "0"})
        start = int(request.get("pageToken", 0))
        stop = start + min(most, self.page_size)
        page = {key: points[start:stop]} if points else {}
        return self._sent(schema, page | ({"nextPageToken": str(stop)} if stop < len(points) else {}))

    def _sent(self, schema, body):
        self.exchanged.append((schema, body))
        return 200, body


def _key(kind):
    return re.sub("-(.)", lambda match: match[1].upper(), kind)


def _date(day):
    return {"year": day.year, "month": day.month, "day": day.day}


def _end_day(record):
    interval = record["interval"]
    return (datetime.fromisoformat(interval["endTime"]) + timedelta(seconds=int(interval["endUtcOffset"][:-1]))).date()
