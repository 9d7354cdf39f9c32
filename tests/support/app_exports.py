"""Invented exports in the shapes that eight apps write."""

from datetime import datetime

from diary.store import sqlite3

JOURNEY = {
    "text": '<p dir="auto">Ferry to <strong>Waiheke</strong> &amp; back.<br>2*3 my_boat</p><ul><li>figs</li></ul>',
    "date_journal": 1714595400123,
    "id": "1714595400123-3fe8",
    "timezone": "Pacific/Auckland",
    "type": "html",
    "address": "Quay Street",
    "lat": 1.7976931348623157e308,
    "favourite": True,
    "weather": {"description": "Drizzle"},
    "photos": ["1714595400123-3fe8-a.jpg"],
    "tags": ["boats"],
}
DIARIUM = [
    {
        "date": "2024-05-02T21:15:07.4882812",
        "heading": "Bread &amp; jam",
        "html": "<p>It <i>rose</i>.</p><p>Twice.</p>",
        "rating": 4,
        "location": [50.1, 14.4],
        "tags": ["baking"],
        "people": ["Mum"],
        "tracker": ["Loaves: 2"],
        "weather": "12°C",
    },
    {"date": "2024-05-03T08:00:00", "heading": "", "html": "Rain", "tags": []},
]
_UPDATED = {"dateUpdated": "Sat May 04 2024 23:30:00 GMT-0700"}
MINI_DIARY = {
    "metadata": {"application": "Mini Diary", "version": "3.3.0"} | _UPDATED,
    "entries": {
        "2024-05-02": _UPDATED | {"title": "Bread", "text": "It **rose**."},
        "2024-05-03": _UPDATED | {"title": "", "text": "Rain"},
    },
}


def apple_page(header, text="Cold water.", title="", assets=""):
    """With its tags nested as wrongly as Apple's."""
    return (
        "<!DOCTYPE html><html><head><style>span.s3 {text-decoration: line-through}</style></head><body>\n"
        f'<p class="p1"><span class="s1"><div class=\'pageContainer\'> <div class="pageHeader">{header}</div> '
        f'<div class="assetGrid">{assets}</div><div class=\'title\'></span><span class="s2">{title}</span>'
        "<span class=\"s1\"></div><div class='bodyText'></span></p>\n"
        f'<p class="p2"><span class="s2">{text}</span></p>\n<p class="p1"><span class="s1"></div></div></span></p>\n'
        "</body></html>"
    )


APPLE_PAGE = apple_page(
    "Thursday, 2 May 2024",
    'Cold &amp; <span class="s3">grim</span> clear.',
    "Swim",
    '<div id="P" class="gridItem assetType_photo"><img src="../Resources/P%201.heic" class="asset_image"/></div>'
    '<div id="V" class="gridItem assetType_video"><video><source src="../Resources/V.mov"/></video>'
    '<div class="durationText">0:07</div></div>'
    '<div id="M" class="gridItem assetType_genericMap"><img src="../Resources/M.heic"/></div>'
    '<div id="S" class="gridItem assetType_stateOfMind"><div class="gridItemOverlayHeader">Calm</div></div>',
)


def _flo_event(day, category, name, **properties):
    when = {"date": f"2025-03-{day - 1:02} 23:00:00", "local_date": f"2025-03-{day:02} 00:00:00"}
    return when | {"category": category, "subcategory": name, "properties": properties}


def _flo_cycle(first, last, **more):
    return {"period_start_date": f"{first} 00:00:00.0", "period_end_date": f"{last} 00:00:00.0"} | more


FLO = {
    "operationalData": {
        "cycles": [
            _flo_cycle("2025-03-02", "2025-03-05", period_intensity='{"0": 3, "1": 1, "9": 2}', pregnant=False),
            _flo_cycle("2025-03-30", "2025-04-03", updated_at="2025-03-10 08:00:00.0"),
            _flo_cycle("2024-01-05", "2024-01-09", pregnant=True),
        ],
        "notes": [
            {"date": "2025-03-03 00:00:00.0", "text": "Stayed in."},
            {"date": "2025-03-04 00:00:00.0", "text": "Taken back.", "deleted": True},
        ],
    },
    "pointEventsManualData": {
        "point_events_manual_v2": [
            _flo_event(2, "Symptom", "DrawingPain"),
            _flo_event(12, "Weight", "Weight", value=61.29999923),
            _flo_event(12, "Temperature", "Basal", value=36.59999847),
            _flo_event(12, "Symptom", "EverythingIsFine"),
            _flo_event(14, "Fluid", "Bloody"),
            _flo_event(14, "Sex", "SexProtected"),
            _flo_event(14, "Sport", "Yoga"),
        ]
    },
}
GARMIN_DAYS = [
    {
        "calendarDate": "2025-03-10",
        "totalSteps": 8200,
        "totalDistanceMeters": 6150,
        "totalKilocalories": 2310.0,
        "restingHeartRate": 55,
        "currentDayRestingHeartRate": 52,
        "averageSpo2Value": -1,
        "wellnessStartTimeGmt": "2025-03-10T05:00:00.0",
        "wellnessStartTimeLocal": "2025-03-10T00:00:00.0",
    },
    {"calendarDate": "2025-03-11", "totalKilocalories": 1700.0, "restingHeartRate": 55},
    {"calendarDate": {"date": "Mar 12, 2019 12:00:00 AM"}, "totalSteps": 300},
]
GARMIN_NIGHTS = [
    {"retro": False},
    {
        "sleepStartTimestampGMT": "2025-03-10T04:00:00.0",
        "sleepEndTimestampGMT": "2025-03-10T11:30:00.0",
        "calendarDate": "2025-03-10",
        "deepSleepSeconds": 3600,
        "lightSleepSeconds": 16200,
        "remSleepSeconds": 5400,
        "awakeSleepSeconds": 1800,
        "sleepScores": {"overallScore": 81},
        "napList": [{"napStartTimestampGMT": "2025-03-10T23:10:00.0", "napEndTimestampGMT": "2025-03-10T23:30:00.0"}],
    },
    {
        "sleepStartTimestampGMT": "2025-03-11T03:00:00.0",
        "sleepEndTimestampGMT": "2025-03-11T11:00:00.0",
        "calendarDate": "2025-03-11",
        "sleepWindowConfirmationType": "UNCONFIRMED",
    },
]
OURA_TRENDS = (
    "date,Sleep Score,Total Sleep Duration,Total Bedtime ,Bedtime Start,Bedtime End,Average Resting Heart Rate,"
    "Temperature Deviation (°C),Steps,Total Burn,Readiness Score\n"
    "2025-03-13,80,26100,28800,2025-03-12T23:00:00.000+01:00,2025-03-13T07:00:00.000+01:00,57.5,-0.25,8200,2300,77\n"
    "2025-03-14,,,,,,,,0,1650,\n"
)
OURA = {
    "App Data/sleepmodel.csv": "id;average_heart_rate;average_hrv;bedtime_end;bedtime_start;day;hrv;"
    "total_sleep_duration;type\n"
    'a;54.5;41;2025-03-13T07:00:00.000-05:00;2025-03-12T23:00:00.000-05:00;2025-03-13;"{""items"": [1]}";26100;'
    "long_sleep\n"
    "b;70;20;2025-03-13T19:30:00.000-05:00;2025-03-13T19:00:00.000-05:00;2025-03-14;;1500;late_nap\n"
    "c;60;30;2025-03-14T07:00:00.000-05:00;2025-03-14T01:00:00.000-05:00;2025-03-14;;20000;deleted\n",
    "App Data/dailysleep.csv": 'id;contributors;day;score\na;{"deep_sleep": 90};2025-03-13;80\n',
    "App Data/dailyreadiness.csv": "id;day;score;temperature_deviation\na;2025-03-13;66;-0.25\n",
    "App Data/dailyactivity.csv": "id;active_calories;day;high_activity_time;score;steps;total_calories\n"
    "a;400;2025-03-13;600;71;8200;2300\nb;0;2025-03-14;0;;0;1650\n",
    "App Data/dailyspo2.csv": 'id;day;spo2_percentage\na;2025-03-13;{"average": 96.5}\nb;2025-03-14;{"average": 0.0}\n',
    "App Data/enhancedtag.csv": "id;comment;custom_tag_name;start_day;tag_type_code\n"
    "a;Two glasses;;2025-03-13;tag_generic_alcohol\n",
    "App Data/ringbatterylevel.csv": "timestamp;level\n2025-03-13T08:00:00.000Z;80\n",
}


def health_connect(path, **tables):
    """Writes an export. A row is its app, one or two times with their offsets, and its own columns."""

    def stored(written):
        moment = datetime.fromisoformat(f"2025-03-{written}")
        return int(moment.timestamp() * 1000), int(moment.utcoffset().total_seconds())

    conn = sqlite3.connect(path)
    conn.execute("PRAGMA journal_mode=WAL")
    for name, rows in tables.items():
        for number, (app, *times, own) in enumerate(rows):
            edges = ("start_", "end_") if len(times) == 2 else ("",)
            row = {"app_info_id": app} | own
            for edge, written in zip(edges, times, strict=True):
                row[f"{edge}time"], row[f"{edge}zone_offset"] = stored(written)
            stages, beats = row.pop("stages", ()), row.pop("beats", ())
            _insert(conn, f"{name}_record_table", {"row_id": number} | row)
            for first, last, kind in stages:
                span = {"stage_start_time": stored(first)[0], "stage_end_time": stored(last)[0]}
                _insert(conn, "sleep_stages_table", {"parent_key": number, "stage_type": kind} | span)
            for at, pulse in beats:
                sample = {"parent_key": number, "beats_per_minute": pulse, "epoch_millis": stored(at)[0]}
                _insert(conn, "heart_rate_record_series_table", sample)
    conn.commit()
    conn.close()
    return path


def _insert(conn, table, row):
    conn.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
    conn.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))
