import re

import pytest

from tests.support import CODING
from tests.support.importing import command, counts, exported, imported, refusal, zipped

ENTRIES = 'date,time,text,tags\n2026-03-14,00:05,"Pear, žlutá\nsecond line","a, b"\n2026-03-02,12:30,Plum,\n'
PRESSURE = {"blood_pressure_systolic": 120, "blood_pressure_diastolic": 80}
BODY = {"body_mass": 68.2, "body_fat": 22.4, "sleep": 450, **PRESSURE}
METRICS = "date,weight,steps\n2026-03-14,70.5,12345\n2026-03-02,,90\n"


@pytest.fixture
def load(tmp_path):
    def load(content, *flags, door=imported):
        (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return door(tmp_path / "a.csv", *flags)

    return load


def refused(path, *flags):
    return refusal("import", path, *flags)


def entries():
    return [(line["date"][:16], line["content"], line["tags"]) for line in exported("entry")]


def figures():
    return {line["day"]: line["values"] for line in exported("measured")}


@pytest.mark.parametrize(
    "content",
    [
        ENTRIES,
        "\ufeff" + ENTRIES.replace("\n", "\r\n"),
        "My diary\nDate: 5 March 2026,,,\n\n" + ENTRIES.replace("date,time,text", " Date ,TIME,Text") + ",,,\n\n",
        'sep=;\nDatum;Čas;Zápis;Štítky\n14. 3. 2026;0:05;"Pear, žlutá\nsecond line";a, b\n2. 3. 2026;12:30;Plum\n',
        'text\tdate\ttags\n"Pear, žlutá\nsecond line"\t3/14/26 12:05\u202fAM\ta;b\nPlum\t3/2/26 12:30 p.m.\t\n',
        'timestamp,text,tags\n2026-03-13T23:05:00Z,"Pear, žlutá\nsecond line",a|b\n"March 2, 2026 at 12:30",Plum,',
    ],
)
def test_entries_read_the_same_however_they_were_saved(load, content):
    assert counts(load(content)) == (2, 0, 0)
    assert entries() == [("2026-03-14T00:05", "Pear, žlutá\nsecond line", ["a", "b"]), ("2026-03-02T12:30", "Plum", [])]


@pytest.mark.parametrize(
    "content",
    [
        METRICS,
        "Date;Weight;Steps\n14.03.2026;70,5;12.345\n02.03.2026;n/a;90\n",
        'date,weight,steps,\n14-Mar-26,70.5,"12,345",\n2-Mar-26,-,90,\n',
        "date;weight;steps\n14/03/2026;70,5;12\xa0345\ndate;weight;steps\n02/03/2026;;90\n",
    ],
)
def test_metrics_read_the_same_however_they_were_saved(load, content):
    assert counts(load(content)) == (2, 0, 0)
    assert figures() == {"2026-03-02": {"steps": 90}, "2026-03-14": {"steps": 12345, "body_mass": 70.5}}
    assert counts(load(METRICS)) == (0, 2, 0)


def test_what_could_be_read_in_two_ways_needs_a_flag(load):
    content = "date;weight\n02/03/2026;1,234\n"
    assert "line 2: the date '02/03/2026' is ambiguous" in load(content, door=refused)
    assert "--decimal-comma" in load(content, "--month-first", door=refused)
    assert figures() == {}
    load(content, "--month-first", "--decimal-comma")
    assert figures() == {"2026-02-03": {"weight": 1.234}}


def test_a_bad_row_is_named_and_stops_nothing(load):
    rows = [
        b"2026-02-30,a",
        b"soon,b",
        b'2026-01-01,"never closed',
        b"2026-01-03,",
        b"2026-01-04,c, d",
    ]
    report = load(b"\n".join([b"date,text", *rows]))
    reasons = {problem["line"]: problem["reason"] for problem in report["problems"]}
    causes = {2: "does not exist", 3: "as a date", 5: "no text"}
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[line] for line, cause in causes.items())
    assert [content for _, content, _ in entries()] == ["never closed", "c, d"]


def test_a_decimal_comma_between_commas_is_not_taken_for_two_cells(load):
    report = load("date,weight,steps\n2026-01-01,70,5,900\n2026-01-02,71,oops\n2026-01-03,72,5")
    assert [problem["place"] for problem in report["problems"]] == ["a.csv, line 2", "a.csv, line 3, column steps"]
    assert figures() == {"2026-01-02": {"body_mass": 71}, "2026-01-03": {"steps": 5, "body_mass": 72}}


def test_a_sheet_of_both_keeps_its_words_for_the_owner(guarded, load):
    load("id,date,mood,sleep,pressure,notes,place\n1,2026-01-01,4,7.5,120,Pear,Brno\n", "--unrestricted")
    assert entries() == [("2026-01-01T12:00", "Pear\n\nPlace: Brno", [])]
    assert figures() == {"2026-01-01": {"mood": 4, "my_pressure": 120, "sleep": 450}}
    assert guarded.find("pear", secret=CODING) == []


def test_as_entries_keeps_numbers_in_the_text(load):
    load("date,mood,notes\n2026-01-01,4,Pear\n", "--as", "entries")
    assert (entries(), figures()) == ([("2026-01-01T12:00", "Pear\n\nMood: 4", [])], {})


def test_as_metrics_names_the_text_that_it_leaves_out(load):
    assert "notes" in load("date,mood,notes\n2026-01-01,4,Pear\n", "--as", "metrics")["warnings"][0]
    assert (entries(), figures()) == ([], {"2026-01-01": {"mood": 4}})


def test_a_number_may_have_its_unit_after_it(load):
    load("date,weight\n2026-01-01,70.5 kg\n2026-01-02,７１kg\n")
    assert figures() == {"2026-01-01": {"body_mass": 70.5}, "2026-01-02": {"body_mass": 71}}


def test_a_spreadsheets_day_numbers_are_named(load):
    assert "Format the column as dates" in load("date,weight\n46095,70\n", door=refused)


def test_a_nul_in_one_cell_does_not_hide_the_table(load):
    assert counts(load("date,text\n2026-01-01,Pear and plum\0\n")) == (1, 0, 0)


@pytest.mark.parametrize(
    "content",
    [
        "My diary, export date 2026\ndate,text\n2026-01-01,Pear\n",
        "Diary by date,from my phone\ndate,text\n2026-01-01,Pear\n",
        "Date,March 2026\n\nDate,Text\n2026-01-01,Pear\n",
        "Day,Entry Date,Text\nThursday,2026-01-01,Pear\n",
    ],
)
def test_the_date_column_is_the_one_with_dates_below_it(load, content):
    assert counts(load(content)) == (1, 0, 0)
    assert entries() == [("2026-01-01T12:00", "Pear", [])]


def test_a_row_that_mentions_a_date_is_not_the_header(load):
    assert counts(load("date,text\nno date,Plum\n2026-01-01,Pear\n")) == (1, 0, 1)


def test_a_time_that_cannot_be_read_does_not_cost_the_words(load):
    assert "noon" in load("date,time,text\n2026-01-01,morning,Pear\n2026-01-02,0:00,Plum\n")["warnings"][0]
    assert entries() == [("2026-01-01T12:00", "Pear\n\nTime: morning", []), ("2026-01-02T00:00", "Plum", [])]


def test_a_time_may_be_a_length_and_weekdays_make_no_entries(load):
    load("date,weekday,time\n2026-01-01,Thu,45\n")
    assert (entries(), figures()) == ([], {"2026-01-01": {"time": 45}})


def test_rows_that_name_their_metric_are_not_averaged_together(load):
    load("date,metric,value,unit\n2026-01-01,Weight,70,kg\n2026-01-01,steps,9000,\n")
    assert (entries(), figures()) == ([], {"2026-01-01": {"body_mass": 70, "steps": 9000}})


def test_dates_that_may_begin_with_a_short_year_are_not_guessed(load):
    assert "could begin with the year" in load("date,text\n24-01-15,Pear\n24-01-16,Plum\n", door=refused)
    load("date,text\n15-01-24,Pear\n16-01-24,Plum\n")
    assert [at for at, *_ in entries()] == ["2024-01-15T12:00", "2024-01-16T12:00"]


def test_a_flag_for_one_file_does_not_misread_the_others(tmp_path):
    files = {
        "a.csv": 'date,text,weight\n12/25/2025,Pear,70.5\n01/02/2025,Plum,"1,234"\n',
        "b.csv": "date;weight\n03/04/2025;1,234\n",
    }
    path = zipped(tmp_path / "sheets.zip", files)
    assert "b.csv, line 2" in refused(path)
    assert counts(imported(path, "--day-first", "--decimal-comma")) == (1, 4, 0)
    assert [at[:10] for at, *_ in entries()] == ["2025-12-25", "2025-01-02"]
    weights = {day: values["weight"] for day, values in figures().items()}
    assert weights == {"2025-01-02": 1234, "2025-04-03": 1.234, "2025-12-25": 70.5}


@pytest.mark.parametrize(
    "content",
    [
        "Body\nDate,Weight\n2025-03-10,68.2\n\nFoods\nDate,Calories In\n2025-03-10,0\n\n"
        'Walks\nDate,Steps\n2025-03-10,"9,412"',
        "Date,Weight\n2025-03-10,68.2\nDate,Steps\n2025-03-10,9412\n",
        "Date;Weight;\n10.3.2025;68,2;\n;;\nSteps;When;\n9412;10.3.2025;\n",
        "Weight\nDate,Value\n2025-03-10,68.2\n\nSteps\nDate,Value\n2025-03-10,9412\n",
        "Measured,Weight\n2025-03-10 07:00,68.2\n\nDate,Steps\n2025-03-10,9412\n",
    ],
)
def test_each_of_several_tables_has_its_own_columns(load, content):
    assert counts(load(content)) == (1, 0, 0)
    assert figures() == {"2025-03-10": {"body_mass": 68.2, "steps": 9412}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Date,Weight,,Date,Steps\n2025-03-10,68,,2025-03-12,900\n", "side by side"),
        (
            "Date,Calories,Note\n2025-03-10,1800,x\n\nDate,Calories,Steps\n2025-03-10,2100,5\n",
            "two tables have a column",
        ),
        ("date,steps\n2026-01-01,800\n2026-01-01,760\n", "parts of the day or two counts"),
        ("Date,Weight\n2025-03-10,68.2\n\nFoods\n2025-03-10,1800\n", "line 4 seems to start another table"),
        ("startDate,endDate\n2025-01-04,2025-01-08\n", "does not say of what"),
    ],
)
def test_a_sheet_that_leaves_its_meaning_open_is_refused(load, content, cause):
    assert cause in load(content, door=refused)
    assert (entries(), figures()) == ([], {})


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("date,time,steps,mood\nD,8:00,1200,2\nD,12:00,3000,4\nD,12:00,3000,3\n", {"steps": 4200, "mood": 3}),
        ("date,time,steps,source\nD,9:00,800,Watch\nD,9:00,760,Phone\nD,19:00,100,Watch\n", {"steps": 900}),
        ("date,time,calories,fat\nD,8:00,300,0\nD,13:00,700,20\nD,19:00,500,5\n", {"my_calories": 1500, "fat": 25}),
        ("date,fat,waist,coffee\nD 07:00,22.4,0,0\nD 21:00,0,0,0\n", {"fat": 22.4, "coffee": 0}),
        ("date,steps,floors,calories burned,mood\nD,0,0,1500,3\n", {"mood": 3}),
        ("date,weight,run,water\nD,150.4 lbs,800 m,500 ml\n", {"body_mass": 68.22, "run_m": 800, "water_ml": 500}),
        ("date,weight,sleep,nap\nD,10 st 10 lb,7:30,1h05\n", {"body_mass": 68.04, "sleep": 450, "nap": 65}),
        ("Week,Quality,Duration,Bedtime\nD,Fair,7h 12min,11:20 PM\n2025-03-11,--,--,--\n", {"sleep": 432}),
        ("date,Total Sleep Duration,Deep Sleep Duration\nD,26100,1200\n", {"sleep": 435, "sleep_deep": 20}),
        ("Start Time,End Time,Minutes Asleep\n2025-03-09 11:05PM,D 7:00AM,430\n", {"sleep": 430}),
        ("date,Weight (lbs),Sleep (seconds)\nD,150.4,26100\n", {"body_mass": 68.22, "sleep": 435}),
        ("date,weight,unit\nD,150.4,lb\n", {"body_mass": 68.22}),
        ("Week,Weight\nD,150.4\xa0lbs\n", {"body_mass": 68.22}),
        ("date,weight\nD,150.4\n", {"weight": 150.4}),
        ("date,weight,reps\nD,60,8\n", {"weight": 60, "reps": 8}),
        ("date,time,distance\nD 08:00,00:30:10,5\nD 18:00,00:30:10,5\n", {"distance": 10}),
        ("Datum;Váha (kg);Tuk;Spánek (h);Tlak\nD;68,2;22,4;7:30;120/80\n", BODY),
        ("date,weight kg,body fat,hours slept,SYS,DIA\nD,68.2,0.224,7.5,120,80\n", BODY),
        (
            "date,Kroky,Distance (mi),Calories Burned\nD,900,2,2100\n",
            {"steps": 900, "distance": 3.22, "calories": 2100},
        ),
        ("date,Resting Heart Rate,BBT (°F)\nD,58,97.7\n", {"resting_hr": 58, "basal_temperature": 36.5}),
        ("date,pulse,heart rate\nD,58,90\n", {"pulse": 58, "heart_rate": 90}),
        ("date,Minutes Asleep,work (h)\nD,20,7h 30min\n", {"sleep": 20, "work_(h)": 7.5}),
        ("date,yoga,alcohol\nD,x,no\n", {"yoga": 1, "alcohol": 0}),
        ("date,distance km,duration\nD,5,21:30\n", {"distance": 5, "duration": 21.5}),
        ("datum;čas;káva\nD;8:00;1\n;14:00;2\n", {"káva": 3}),
        ("timestamp,weight kg,,60\n1741590000,68,,70\n", {"body_mass": 68}),
        ("date,weight,fatRate\nD,68,22.1\n", {"body_mass": 68, "body_fat": 22.1}),
        ("Cycle start time,Strain\nD 23:05,9\n", {"strain": 9}),
        ("time,weight,fat\nD 06:10:00+0000,68.2,null\n", {"body_mass": 68.2}),
    ],
)
def test_a_days_figures_are_what_its_rows_mean(load, content, values):
    assert load(re.sub(r"\bD\b", "2025-03-10", content))["skipped"] == 0
    assert (entries(), exported("log"), figures()) == ([], [], {"2025-03-10": values})


@pytest.mark.parametrize(
    "content",
    [
        "date,period\n2025-01-04,yes\n2025-01-05,yes\n2025-01-06,no\n2025-02-02,yes\n",
        "date,flow\n2025-01-04,Heavy\n2025-01-05,light\n2025-01-20,spotting\n2025-02-02,medium\n",
        "Period start,Period end\n2025-01-04,2025-01-05\n2025-02-02,\n",
        "Datum;Menstruace\n4.1.2025;silná\n5.1.2025;slabá\n2.2.2025;ano\n",
    ],
)
def test_a_sheet_of_periods_gives_periods(load, content):
    load(content)
    assert [(log["day"], log["until"]) for log in exported("log")] == [
        ("2025-01-04", "2025-01-05"),
        ("2025-02-02", None),
    ]
    assert entries() == []


def test_a_later_table_without_dates_is_skipped_whole(load):
    report = load('Date,Steps\n2025-03-10,900\n\nFood Log\nMeal,Food,Calories\nLunch,Egg,"1,090"\nTea,Bun,200\n')
    assert counts(report) == (1, 0, 1)
    assert "meal, food, calories has no column of dates" in report["problems"][0]["reason"]


def test_the_column_of_dates_is_found_below_a_row_of_dashes(load):
    load("Week,Steps\n,-\n2025-03-10,900\n")
    assert figures() == {"2025-03-10": {"steps": 900}}


def test_a_dry_run_shows_each_column_and_a_flag_overrides_it(load):
    content = "date,written,kolik,room,secret\n2025-03-01,2025-03-10,150.4,12,Pear\n"
    shown = load(content, "--dry-run", door=lambda *given: command("import", *given))
    assert "date: the date" in shown and "kolik: the metric kolik, as a daily mean ('150.4' is 150.4)" in shown
    assert "no column 'rom'. Its columns are date, written" in load(content, "--column", "rom=text", door=refused)
    told = ("Written=date", "date=skip", "kolik=weight lb", "room=label", "secret=text")
    load(content, *(f"--column={each}" for each in told))
    assert figures() == {"2025-03-10": {"body_mass": 68.22}}
    assert entries() == [("2025-03-10T12:00", "Pear\n\nRoom: 12", [])]


def test_a_column_of_migraines_gives_attacks(load):
    load("datum;migréna;káva\n10.3.2025;ano;2\n12.3.2025;ne;1\n")
    assert [(log["kind"], log["day"]) for log in exported("log")] == [("migraine", "2025-03-10")]


@pytest.mark.parametrize("content", ["Period start\n2025-01-04\n", "Date,Period started\n2025-01-04,yes\n"])
def test_a_period_may_be_known_by_its_start_alone(load, content):
    load(content)
    assert [(log["kind"], log["day"]) for log in exported("log")] == [("period", "2025-01-04")]


def test_units_may_stand_below_the_header(load):
    load("Date,Weight,Distance\n,lb,mi\n2025-03-10,98,3\n")
    assert figures() == {"2025-03-10": {"body_mass": 44.45, "distance": 4.83}}


@pytest.mark.parametrize(
    "content",
    [
        "Year,Month,Day,Weight (kg),BMR (kcal)\n2026,March,14,70,1400\n,,14,70,1400\n",
        "Březen 2026;;\nDen;Körpergewicht;BMR (kcal)\n14.;70,0;1400\n2.;;\n",
        'Time,Weight,BMR (kcal),\n" Mar 14, 2026",\n7:05 AM,69 kg,1400,\n9:05 PM,71 kg,1400,\n',
    ],
)
def test_a_date_may_be_spread_over_columns_or_rows(load, content):
    assert load(content)["skipped"] == 0
    assert (figures(), entries()) == ({"2026-03-14": {"body_mass": 70, "bmr_(kcal)": 1400}}, [])


def test_a_day_whose_month_nothing_names_is_skipped(load):
    assert load("March 2026\nDay,Steps\n31,10\n1,20\nMay 2026\n1,30\n")["skipped"] == 1
    assert figures() == {"2026-03-31": {"steps": 10}, "2026-05-01": {"steps": 30}}


def test_a_night_in_stages_belongs_to_the_day_of_waking(load):
    load("from,to,light (s),deep (s),rem (s)\n2026-03-13T23:05:00+01:00,2026-03-14T06:45:00+01:00,14400,5400,5400\n")
    assert figures() == {"2026-03-14": {"sleep": 420, "sleep_light": 240, "sleep_deep": 90, "sleep_rem": 90}}


@pytest.mark.parametrize(
    "content",
    [
        "Začátek;Konec;Délka cyklu\n4.1.2026;8.1.2026;29\n",
        "Period start,Period length\n2026-01-04,5\n",
        "Datum;Menstruace\n4.1.2026;1. den\n6.1.2026;3. den\n8.1.2026;5. den\n",
        "Date,Event\n2026-01-08,Period Ends\n2026-01-04,Period Starts\n",
    ],
)
def test_a_period_may_be_given_by_its_length_or_as_two_events(load, content):
    load(content)
    assert ([(log["day"], log["until"]) for log in exported("log")], entries()) == ([("2026-01-04", "2026-01-08")], [])


def test_steps_are_never_a_fraction(load):
    load('Date,Steps\n2026-03-14,"10,200"\n')
    assert figures() == {"2026-03-14": {"steps": 10200}}
