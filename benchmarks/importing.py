"""Peak memory and CPU time of `recall import`, for generated exports of two sizes.

python benchmarks/importing.py [--megabytes 1000] [--only apple|takeout]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from common import RECALL, scratch

FIRST = datetime(2012, 1, 1)
SMALLER = 4
WATCH = (
    'sourceName="Kim’s Watch" sourceVersion="10.1" device="&lt;&lt;HKDevice: 0x2831&gt;, name:Apple Watch, '
    'manufacturer:Apple Inc., model:Watch, hardware:Watch6,1, software:10.1&gt;"'
)
PHONE = 'sourceName="Kim’s iPhone" sourceVersion="17.1"'


def apple_day(day: datetime, rng: random.Random) -> Iterator[str]:
    def record(kind: str, source: str, minute: int, minutes: int, rest: str, child: str = "") -> str:
        start, end = (f"{day + timedelta(minutes=n)} +0100" for n in (minute, minute + minutes))
        tag = f' <Record type="HK{kind}" {source} creationDate="{end}" startDate="{start}" endDate="{end}" {rest}'
        return f"{tag}>\n  {child}\n </Record>\n" if child else f"{tag}/>\n"

    def quantity(name: str, source: str, minute: int, minutes: int, unit: str, value: float, child: str = "") -> str:
        return record(f"QuantityTypeIdentifier{name}", source, minute, minutes, f'unit="{unit}" value="{value}"', child)

    motion = '<MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="1"/>'
    for minute in range(0, 1440, 4):
        yield quantity("HeartRate", WATCH, minute, 0, "count/min", rng.randint(50, 130), motion)
    for minute in range(420, 1380):
        yield quantity("ActiveEnergyBurned", WATCH, minute, 1, "kcal", round(rng.random(), 3))
    for minute in range(420, 1380, 10):
        yield quantity("BasalEnergyBurned", WATCH, minute, 10, "kcal", 11.2)
        for source in (WATCH, PHONE):
            yield quantity("StepCount", source, minute, 10, "count", rng.randint(1, 200))
            yield quantity("DistanceWalkingRunning", source, minute, 10, "km", round(rng.random() / 7, 4))
    for minute in range(-60, 405, 15):
        stage = rng.choice(["AsleepCore", "AsleepDeep", "AsleepREM", "Awake"])
        value = f'value="HKCategoryValueSleepAnalysis{stage}"'
        yield record("CategoryTypeIdentifierSleepAnalysis", WATCH, minute, 15, value)


def apple(archive: zipfile.ZipFile, size: int) -> int:
    rng, days = random.Random(1), 0
    with archive.open("apple_health_export/export.xml", "w", force_zip64=True) as file:
        size -= file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_GB">\n')
        while size > 0:
            size -= file.write("".join(apple_day(FIRST + timedelta(days), rng)).encode())
            days += 1
        file.write(b"</HealthData>\n")
    return days


def takeout_day(day: datetime, rng: random.Random) -> dict[str, str]:
    minutes = [(day + timedelta(minutes=n), rng.choice([0, rng.randint(1, 40)])) for n in range(1440)]
    steps = [{"dateTime": f"{at:%m/%d/%y %H:%M:%S}", "value": str(count)} for at, count in minutes]
    pulses = [
        {"dateTime": f"{step['dateTime'][:-2]}{second:02}", "value": {"bpm": rng.randint(50, 130), "confidence": 2}}
        for step in steps
        for second in (0, 20, 40)
    ]
    rows = [f"{at.isoformat()}Z,{count},{device}" for at, count in minutes if count for device in ("Tracker", "Phone")]
    return {
        f"Global Export Data/steps-{day.date()}.json": json.dumps(steps),
        f"Global Export Data/heart_rate-{day.date()}.json": json.dumps(pulses),
        f"Physical Activity_GoogleData/steps_{day.date()}.csv": "\n".join(["timestamp,steps,data source", *rows]),
    }


def takeout(archive: zipfile.ZipFile, size: int) -> int:
    rng, days = random.Random(1), 0
    while size > 0:
        for name, text in takeout_day(FIRST + timedelta(days), rng).items():
            archive.writestr(f"Takeout/Fitbit/{name}", text)
            size -= len(text)
        days += 1
    return days


def measure(name: str, write: Callable[[zipfile.ZipFile, int], int], megabytes: int) -> float:
    with scratch() as home:
        path, report = Path(home.folder, "export.zip"), Path(home.folder, "report.json")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            days = write(archive, megabytes * 10**6)
        with report.open("w") as output:
            process = subprocess.Popen([RECALL, "import", path, "--json"], env=home.env, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        found = json.loads(report.read_text()) if status == 0 else {}
    if found.get("added") != days or found["skipped"]:
        sys.exit(f"{name}: {days} days were written, but the import reported {found}")
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{name}: {megabytes} MB, {days} days, {seconds:.1f} s of CPU, peak {peak / 10**6:.0f} MB", flush=True)
    return seconds


def main() -> None:
    writers = {"apple": apple, "takeout": takeout}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="of the larger export, unpacked")
    parser.add_argument("--only", choices=writers)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else writers:
        small, large = (measure(name, writers[name], arguments.megabytes // part) for part in (SMALLER, 1))
        print(f"{name}: {SMALLER} times the size took {large / small:.2f} times as long", flush=True)


if __name__ == "__main__":
    main()
