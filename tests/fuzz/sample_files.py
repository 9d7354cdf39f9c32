"""A small valid export of each app that Recall imports, and the other files that it reads."""

import base64
import json

from tests.fuzz.inputs import Json, as_lines
from tests.fuzz.samples import MARKDOWN, PROMPTS
from tests.support import app_exports

_DAY_ONE = {
    "uuid": "A",
    "creationDate": "2024-05-02T10:00:00Z",
    "timeZone": "Europe/Dublin",
    "text": "Tea\\. ![](dayone-moment://P1)",
    "tags": ["tea"],
    "starred": True,
    "location": {"placeName": "Howth", "timeZoneName": "GMT+1"},
    "photos": [{"identifier": "P1", "md5": "ab", "type": "jpeg"}],
}
_RICH = {"creationDate": "2024-05-03T10:00:00Z", "timeZone": "GMT+0530", "richText": '{"contents": [{"text": "Rain"}]}'}
_CLASSIC = """<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict>
<key>Creation Date</key><date>2013-06-09T23:30:00Z</date><key>Entry Text</key><string>Noodles</string>
<key>Time Zone</key><string>Asia/Tokyo</string><key>Tags</key><array><string>food</string></array>
<key>Steps</key><integer>12</integer>
<key>Location</key><dict><key>Locality</key><string>Tokyo</string></dict></dict></plist>"""
_DAYLIO = {
    "customMoods": [{"id": 2, "custom_name": "", "mood_group_id": 2}],
    "tags": [{"id": 1, "name": "tea"}],
    "assets": [{"id": 1, "checksum": "ab", "type": 1}],
    "dayEntries": [
        {"year": 2023, "month": 0, "day": 24, "hour": 0, "minute": 5, "timeZoneOffset": -18_000_000, "mood": 2}
        | {"note": "<b>Tea</b>&#33;", "tags": [1], "assets": [1]},
        {"datetime": 1674536700000, "timeZoneOffset": 0, "mood": 2},
    ],
}
_BLOCK = "65cbb772-fb79-462d-87c8-6f0dad751dee"
_FITBIT_NIGHT = {
    "logId": 11,
    "dateOfSleep": "2025-03-14",
    "startTime": "2025-03-13T23:00:00.000",
    "endTime": "2025-03-14T07:00:00.000",
    "minutesAsleep": 440,
    "mainSleep": True,
    "levels": {
        "summary": {"deep": {"minutes": 80}},
        "data": [{"dateTime": "2025-03-13T23:00:00.000", "level": "wake", "seconds": 60}],
    },
}


def _apple(kind, rest, inside=""):
    when = 'startDate="2025-01-10 01:00:00 +0100" endDate="2025-01-10 06:10:00 +0100"'
    return f'<Record type="HK{kind}" sourceName="Watch" {when} {rest}>{inside}</Record>\n'


EXPORTS = {
    "a diary with dates": {"Diary.md": "# 2024\n\n## Saturday, March 9th 21:15\nTea\n\n## 10. 3. 2024: Rain\n#home\n"},
    "several tables": {
        "a.csv": "Body\nDate,Weight\n2024-03-09,150 lbs\n\nWeek,Duration,Bedtime\n2024-03-09,7h 5m,23:00\n"
    },
    "iCalendar": {
        "a.ics": "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;TZID=Europe/Prague:20240309T211500\nSUMMARY:Tea\nEND:VEVENT\n"
        "BEGIN:VEVENT\nDTSTART;VALUE=DATE:20240310\nDURATION:P2D\nSUMMARY:Trip\nEND:VEVENT\nEND:VCALENDAR\n"
    },
    "Day One": {"Travel.json": Json({"metadata": {"version": "1.0"}, "entries": [_DAY_ONE, _RICH]})},
    "Day One Classic": {"entries/AB.doentry": _CLASSIC},
    "jrnl text": {"journal.txt": "[2024-03-09 09:15:42 PM] Tea @eva *\nMore.\n\n[Sat Mar 9 21:15:42 2024] Cake\n"},
    "jrnl JSON": {
        "jrnl.json": Json(
            {
                "tags": {"@a": 1},
                "entries": [{"title": "Tea", "body": "@a", "date": "2024-03-09", "time": "21:15", "tags": ["@a"]}],
            }
        )
    },
    "Daylio CSV": {
        "daylio.csv": "full_date,date,weekday,time,mood,activities,note_title,note\n"
        '2024-03-10,March 10,Sunday,9:00 pm,good,tea | books,Title,"a<br>b"\n'
    },
    "Daylio backup": {
        "backup.daylio": Json(_DAYLIO, lambda value: base64.b64encode(json.dumps(value).encode()).decode())
    },
    "Obsidian": {
        "Daily/2024-03-09 Saturday.md": f"---\ntags: [a, b]\nmood: 4\n---\n{MARKDOWN}![[tree.gif|20]]",
        ".obsidian/daily-notes.json": Json({"folder": "Daily", "format": "YYYY-MM-DD [x]dddd", "template": "T/day"}),
        "tree.gif": "GIF89a",
    },
    "Logseq": {
        "journals/2024_03_09.md": f"title:: Mar 9th, 2024\n- Tea #[[a b]]\n  id:: {_BLOCK}\n"
        f"- (({_BLOCK}))\n  tags:: a, b\n",
        "logseq/config.edn": '{:journal/file-name-format "yyyy_MM_dd"\n :journals-directory "journals"}',
    },
    "Apple Health": {
        "export.xml": '<?xml version="1.0"?>\n<HealthData>\n'
        + _apple("QuantityTypeIdentifierStepCount", 'unit="count" value="800"')
        + _apple("QuantityTypeIdentifierBodyMass", 'unit="lb" value="150.5"')
        + _apple(
            "CategoryTypeIdentifierSleepAnalysis",
            'value="HKCategoryValueSleepAnalysisAsleepDeep"',
            '<MetadataEntry key="HKTimeZone" value="Asia/Tokyo"/>',
        )
        + _apple("CategoryTypeIdentifierMenstrualFlow", 'value="HKCategoryValueVaginalBleedingLight"')
        + _apple("CategoryTypeIdentifierHeadache", 'value="HKCategoryValueSeverityMild"')
        + "</HealthData>\n"
    },
    "Fitbit JSON": {
        "Takeout/Fitbit/sleep-2025-03-01.json": Json([_FITBIT_NIGHT]),
        "Takeout/Fitbit/steps-2025-03-01.json": Json([{"dateTime": "03/14/25 03:00:00", "value": "10"}]),
        "Takeout/Fitbit/heart_rate-2025-03-14.json": Json([{"dateTime": "03/14/25 03:00:00", "value": {"bpm": 60}}]),
        "Takeout/Fitbit/Profile.csv": "full_name,timezone\nKim,America/Chicago\n",
    },
    "Fitbit CSV": {
        "Takeout/Fitbit/steps_2025-03-01.csv": "timestamp,steps,data source\n2025-03-14T08:00:00Z,100,Sense\n",
        "Takeout/Fitbit/UserSleeps.csv": "sleep_id,minutes_asleep,start_utc_offset,sleep_start,"
        "end_utc_offset,sleep_end\n"
        "1,400,+01:00,2025-03-13 22:00:00+0000,+01:00,2025-03-14 06:00:00+0000\n",
        "Takeout/Fitbit/UserSleepStages.csv": "sleep_id,sleep_stage_type,sleep_stage_start,sleep_stage_end\n"
        "1,DEEP,2025-03-13 22:00:00+0000,2025-03-13 23:00:00+0000\n",
        "Takeout/Fitbit/sleep_score.csv": "sleep_log_entry_id,timestamp,overall_score\n1,2025-03-14T07:00:00Z,80\n",
        "Takeout/Fitbit/menstrual_health_cycles.csv": "period_start_date,period_end_date\n2025-03-01,2025-03-05\n",
    },
    "drip": {
        "drip.csv": "date,temperature.value,bleeding.value,bleeding.exclude,pain.migraine,note.value\n"
        "2025-04-01,36.6,2,false,true,Tired\n2025-04-02,,1,,,\n"
    },
    "Clue": {
        "measurements.json": Json(
            [
                {"date": "2025-05-01", "type": "period", "value": {"option": "heavy"}},
                {"date": "2025-05-02", "type": "pain", "value": [{"option": "migraine"}]},
                {"date": "2025-05-02", "type": "bbt", "value": {"celsius": 36.6}},
                {"date": "2025-05-03", "type": "note", "value": "Tired"},
            ]
        ),
        "old.cluedata": Json({"data": [{"day": "2020-05-01T00:00:00Z", "period": "light", "tags": ["a"]}]}),
    },
    "Migraine Buddy": {
        "buddy.csv": "Date,Time Period,Description,Notes\n2025-06-13,Morning,Flight,Long\n\n"
        "#,Started,Lasted,Start UTC Offset (min),End UTC Offset (min),Pain Level,Helpful Medication,Notes\n"
        '1,2025-06-14 08:00,26h 00m,60,120,7,"Sumatriptan, Tea",After the flight\n'
    },
    "Journey": {"a.json": Json(app_exports.JOURNEY)},
    "Apple Journal": {
        "Entries/2024-05-02.html": app_exports.APPLE_PAGE,
        "Resources/M.json": Json({"placeName": "Lido"}),
    },
    "Diarium": {"Diarium.json": Json(app_exports.DIARIUM)},
    "Mini Diary": {"export.json": Json(app_exports.MINI_DIARY)},
    "Flo": {"flo.json": Json(app_exports.FLO)},
    "Garmin": {"UDSFile.json": Json(app_exports.GARMIN_DAYS), "sleepData.json": Json(app_exports.GARMIN_NIGHTS)},
    "Oura": app_exports.OURA | {"trends.csv": app_exports.OURA_TRENDS},
    "CSV of entries": {
        "diary.csv": 'My diary\nDate;Time;Text;Tags\n2024-03-09;21:15;"Tea; cake";a, b\n19.3.2024;;Rain;\n'
    },
    "CSV of figures": {
        "figures.csv": 'date,weight (kg),sleep,mood\n2026-03-01,"1,061.5",7:30,4\n3/19/2024,-2e1,8,50%\n'
    },
    "JSON Lines": {
        "diary.jsonl": Json(
            [
                {"date": "2026-03-05T14:07", "content": "Tea", "tags": ["a"], "restricted": True, "scope": "orchard"},
                {"date": "5. 3. 2026", "content": "Cake", "tags": "a, b"},
            ],
            as_lines,
        )
    },
}
CYCLES = '# starts\n2026-01-01\n"5. 2. 2026";light;"a;b"\nMarch 1, 2026, late\n'
REPO = {
    "package.json": Json(
        {
            "packageManager": "pnpm@9.1.0",
            "scripts": {"test": "vitest", "lint": "eslint ."},
            "devDependencies": {"prettier": "3"},
        }
    ),
    "pyproject.toml": '[project]\ndependencies = ["pytest>=8"]\n[dependency-groups]\ndev = ["mypy"]\n'
    "[tool.ruff.format]\nx = 1\n",
    "Makefile": ".PHONY: test\nbuild check: a.o\n\tcc a.o\nX := 1\n",
    "api/Cargo.toml": '[workspace]\nmembers = ["a"]\n',
    ".github/workflows/ci.yml": "jobs:\n  a:\n    steps:\n      - run: uv run pytest -q\n"
    "      - run: |\n          go vet ./...\n",
    "CLAUDE.md": f"---\nglobs: '*.py'\n---\n# Rules\n\nDon't:\n- use `any`\n  - in **tests**\n\n"
    f"{PROMPTS[4]}\n\n{MARKDOWN}",
    "CONTRIBUTING.md": f"Style\n=====\n\n1. {PROMPTS[0]}\n2. {PROMPTS[2]}\n",
    ".git/config": '[remote "origin"]\n\turl = git@github.com:acme/other.git\n',
}
_HOOKS = {
    "SessionStart": [{"matcher": "a", "hooks": [{"type": "command", "command": "recall hook start", "timeout": 5}]}]
}
_SERVERS = {"recall": {"command": "recall", "args": ["serve"], "env": {"A": "b"}}, "other": {"url": "u"}}
AGENT_FILES = {
    ".json": Json({"mcpServers": _SERVERS, "servers": _SERVERS, "mcp": _SERVERS, "hooks": _HOOKS, "version": 1}),
    ".jsonc": '// Mine\n{\n  "mcp": {"other": {"command": ["a", 1.5e3]}, /* b */},\n  "hooks": {},\n}\n',
    ".toml": '# Mine\nmodel = "a"\nat = 2026-03-05\n\n[mcp_servers.other] # b\nargs = [\n"a",\n]\n'
    '[mcp_servers.recall]\ncommand = "recall"\nenv = {A = "b"}\n[[list]]\nx.y = 1\n',
    ".md": "# Mine\n\n<!-- recall:begin (`recall setup` rewrites this block) -->\nOld\n<!-- recall:end -->\n",
}
