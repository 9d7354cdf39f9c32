import pytest

from integrations.formats.health import apple
from tests.support import configure
from tests.support.importing import counts, imported, zipped
from tests.support.trackers import figures, import_text, logged, reasons, remarks, shown, spans


def record(kind, value, start, end=None, source="Watch", unit=None, offset="+0100", **metadata):
    """Times are `DD HH:MM` in January 2025."""
    group = "Quantity" if unit else "Category"
    times = [f"2025-01-{moment}:00 {offset}" for moment in (start, end or start)]
    tag = (
        f'<Record type="HK{group}TypeIdentifier{kind}" sourceName="{source}"'
        + f' startDate="{times[0]}" endDate="{times[1]}"'
        + (f' unit="{unit}" value="{value}"' if unit else f' value="HKCategoryValue{value}"')
    )
    children = "".join(f'<MetadataEntry key="{key}" value="{text}"/>' for key, text in metadata.items())
    return f"{tag}>{children}</Record>" if children else f"{tag}/>"


def steps(count, start="10 09:00", end="10 09:10", source="Watch", **more):
    return record("StepCount", count, start, end, source, "count", **more)


def sleep(level, start, end, source="Watch"):
    return record("SleepAnalysis", f"SleepAnalysis{level}", start, end, source)


def flow(level, day, **metadata):
    return record("MenstrualFlow", f"VaginalBleeding{level}", f"{day} 12:00", **metadata)


def export(*records, before=""):
    return f'<?xml version="1.0"?>\n{before}<HealthData>\n' + "\n".join(records) + "\n</HealthData>\n"


@pytest.fixture
def bring(tmp_path):
    return lambda *records, flags=(), **more: import_text(tmp_path, "health.xml", export(*records, **more), *flags)


def test_phone_and_watch_are_not_added(bring):
    bring(steps(800), steps(760, source="Phone"))
    assert figures() == {"2025-01-10": {"steps": 800}}


def test_a_watch_is_one_device_however_it_is_spelt_and_no_minute_counts_twice(bring):
    again = steps(800, "10 08:00", "10 08:10", "Kim's Watch", offset="+0000")
    half_new = steps(100, "10 09:05", "10 09:15", "Kim&apos;s\xa0Watch")
    bring(steps(500, "10 18:00", "10 18:10", "Kim’s Watch"), steps(800, source="Kim's Watch"), again, half_new)
    assert figures()["2025-01-10"]["steps"] == 500 + 800 + 50


def test_a_malformed_dtd_is_skipped(bring):
    report = bring(steps(800), before="<!DOCTYPE HealthData [<!ATTLIST X a CDATA #IMPLIED <!ELEMENT Y EMPTY>]>")
    assert counts(report) == (1, 0, 0)
    assert figures() == {"2025-01-10": {"steps": 800}}


def test_the_file_is_chosen_by_its_root(tmp_path):
    files = {
        "helse/eksport.xml": export(steps(800)),
        "helse/export_cda.xml": "<ClinicalDocument><a HealthData></ClinicalDocument>",
        "helse/electrocardiograms/ecg.csv": "date,value\n2025-01-01,3\n",
    }
    report = imported(zipped(tmp_path / "eksport.zip", files))
    assert figures() == {"2025-01-10": {"steps": 800}}
    assert "electrocardiograms (1), export_cda.xml (1)" in remarks(report)


def test_two_exports_in_a_folder_count_once(tmp_path):
    (tmp_path / "both").mkdir()
    for name in ("old.zip", "new.zip"):
        zipped(tmp_path / "both" / name, {"export.xml": export(steps(800), sleep("Asleep", "09 23:00", "10 06:00"))})
    imported(tmp_path / "both")
    assert figures() == {"2025-01-10": {"steps": 800, "sleep": 420}}


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (steps(5)[:70], "not well-formed"),
        (steps(5).replace('"count"', '"count'), "not well-formed"),
        (steps("many"), "'many' as a number"),
        (steps("nan"), "'nan' as a number"),
        (steps("&lol;"), "'&lol;' as a number"),
        (steps("5\0"), "as a number"),
        (steps(""), "no value"),
        (steps(-5), "not a possible value"),
        (steps(5, "32 09:00"), "as a time"),
        (steps(5).replace("2025", "0001"), "year 1"),
        (steps(5, "10 10:00", "10 09:00"), "ends before"),
        (record("BodyMass", 70, "10 09:00", unit="bananas"), "'bananas' is not one of kg"),
        (sleep("Dreaming", "10 01:00", "10 02:00"), "not a kind of sleep"),
        ("<Record/>", "no type"),
    ],
)
def test_a_bad_record_costs_only_itself(bring, bad, reason):
    report = bring(steps(800), bad, steps(40, "10 12:00", "10 12:10"))
    (problem,) = reasons(report)
    assert problem.startswith("health.xml, line 4: ")
    assert reason in problem
    assert figures() == {"2025-01-10": {"steps": 840}}


def test_entities_are_never_expanded(bring):
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 30))
    report = bring(steps(800, source="&e29;"), before=f'<!DOCTYPE HealthData [<!ENTITY e0 "ha">{laughs}]>')
    assert counts(report) == (1, 0, 0)


def test_a_file_cut_short_gives_what_it_has_and_says_so(tmp_path):
    report = import_text(tmp_path, "export.xml", export(steps(800), steps(40, "10 12:00", "10 12:10"))[:-60])
    assert "cut short" in reasons(report)[-1]
    assert figures() == {"2025-01-10": {"steps": 800}}


@pytest.mark.parametrize("chunk", [300, 317, 1_000_000])
def test_quirks_of_real_files_at_any_chunk_size(bring, monkeypatch, chunk):
    monkeypatch.setattr(apple, "CHUNK_CHARS", chunk)
    report = bring(
        steps(1, source="Wat\x0bch >"),
        steps(2, "10 10:00", "10 10:10").replace("endDate", "startDate"),
        steps(4, "10 11:00", "10 11:10").replace('"', "'"),
        steps(8, "10 12:00", "10 12:10").replace(" unit", "\r\n   unit"),
        f"<!-- {steps(100, '10 13:00', '10 13:10')} -->",
        f'<Correlation type="X">{steps(200, "10 14:00", "10 14:10")}</Correlation>',
        steps(16, "10 15:00", "10 15:10"),
    )
    assert counts(report) == (1, 0, 0)
    assert figures()["2025-01-10"]["steps"] == 31


def test_a_day_is_that_of_the_records_zone_else_of_the_home(bring):
    bring(steps(1, "10 23:30", "10 23:31", offset="+0000"), steps(2, "20 02:00", "20 02:01", HKTimeZone="America/Lima"))
    assert figures() == {"2025-01-11": {"steps": 1}, "2025-01-19": {"steps": 2}}


def test_a_home_in_utc_keeps_the_phones_days(bring, folder):
    configure(folder, timezone="UTC")
    bring(steps(1, "10 21:00", "10 21:01", offset="-0800"))
    assert figures() == {"2025-01-10": {"steps": 1}}


def test_a_night_is_one_devices_and_belongs_to_the_morning(bring):
    bring(
        sleep("AsleepREM", "11 03:20", "11 06:30"),
        sleep("AsleepCore", "10 23:00", "10 23:50"),
        sleep("AsleepDeep", "10 23:50", "11 03:00"),
        sleep("AsleepUnspecified", "10 23:00", "11 03:00"),
        sleep("Awake", "11 03:00", "11 03:20"),
        sleep("AsleepCore", "11 14:00", "11 14:30"),
        sleep("InBed", "10 22:30", "11 07:00", "Phone"),
        sleep("Asleep", "10 23:10", "11 06:00", "Ring"),
        sleep("InBed", "11 23:00", "12 07:00", "Phone"),
    )
    stages = {"sleep_light": 50, "sleep_deep": 190, "sleep_rem": 190, "sleep_awake": 20}
    assert figures() == {
        "2025-01-11": {"sleep": 430, "sleep_in_bed": 510, "nap": 30, **stages},
        "2025-01-12": {"sleep_in_bed": 480},
    }
    assert "Sleep: 23:00 to 06:30, asleep 7h 10m" in shown("2025-01-11")


@pytest.mark.parametrize(
    ("kind", "value", "unit", "expected"),
    [
        ("OxygenSaturation", 0.96, "%", {"spo2": 96}),
        ("OxygenSaturation", 96, "%", {"spo2": 96}),
        ("HeartRateVariabilitySDNN", 44, "ms", {"hrv_sdnn": 44}),
        ("BodyMass", 154, "lb", {"body_mass": 69.85}),
        ("BasalBodyTemperature", 97.7, "degF", {"basal_temperature": 36.5}),
        ("DistanceWalkingRunning", 2, "mi", {"distance": 3.22}),
    ],
)
def test_units(bring, kind, value, unit, expected):
    bring(record(kind, value, "10 09:00", unit=unit))
    assert figures() == {"2025-01-10": expected}


def test_periods_follow_flow_and_the_first_day_mark(bring):
    bring(
        flow("Heavy", "02", HKMenstrualCycleStart=1),
        flow("Light", "02", HKMenstrualCycleStart=0),
        flow("Light", "06", HKMenstrualCycleStart=0),
        flow("None", "07"),
        record("IntermenstrualBleeding", "NotApplicable", "16 12:00"),
        record("MenstrualFlow", "MenstrualFlowUnspecified", "28 00:00", "31 00:00", HKMenstrualCycleStart=1),
    )
    assert spans("period") == [("2025-01-02", "2025-01-06"), ("2025-01-28", "2025-01-30")]
    assert figures()["2025-01-02"] == {"menstrual_flow": 3}
    assert figures()["2025-01-16"] == {"spotting": 1}


def test_a_headache_is_no_migraine_and_can_be_found(bring):
    bring(
        record("Headache", "SeveritySevere", "10 14:00", "10 18:00"),
        record("Headache", "SeverityNotPresent", "15 12:00"),
    )
    assert figures() == {"2025-01-10": {"headache": 1, "headache_severity": 3, "headache_duration": 240}}
    assert not logged("migraine")
    assert "headache for 4h 00m, headache severity severe" in shown("headache")


def test_what_is_left_out_is_counted(bring):
    sex = record("SexualActivity", "NotApplicable", "10 22:00")
    noise = record("EnvironmentalAudioExposure", 60, "10 09:00", unit="dBASPL")
    said = remarks(bring(sex, noise, noise, '<Me HKCharacteristicTypeIdentifierDateOfBirth="1990-01-01"/>'))
    assert "EnvironmentalAudioExposure (2)" in said
    assert "--intimate: SexualActivity (1)" in said
    assert not figures()
    bring(sex, flags=["--intimate"])
    assert figures() == {"2025-01-10": {"sex": 1}}


def test_the_longer_export_stands_in_either_order(bring):
    short = [steps(800), sleep("Asleep", "09 23:00", "10 06:00"), sleep("Asleep", "10 23:00", "10 23:40")]
    bring(*short)
    assert counts(bring(*short)) == (0, 1, 0)
    bring(*short, steps(40, "10 23:00", "10 23:01"), sleep("Asleep", "10 23:40", "11 06:00"))
    whole = {"2025-01-10": {"steps": 840, "sleep": 420}, "2025-01-11": {"sleep": 420}}
    assert figures() == whole
    bring(steps(800))
    assert figures() == whole
