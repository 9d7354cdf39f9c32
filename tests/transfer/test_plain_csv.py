import pytest

from tests.support import CODING
from tests.support.importing import counts, exported, imported, refusal, zipped

ENTRIES = 'date,time,text,tags\n2026-03-14,00:05,"Pear, žlutá\nsecond line","a, b"\n2026-03-02,12:30,Plum,\n'
METRICS = "date,weight,steps\n2026-03-14,70.5,12345\n2026-03-02,,0\n"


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
        "Date;Weight;Steps\n14.03.2026;70,5;12.345\n02.03.2026;n/a;0\n",
        'date,weight,steps,\n14-Mar-26,70.5,"12,345",\n2-Mar-26,-,0,\n',
        "date;weight;steps\n14/03/2026;70,5;12\xa0345\ndate;weight;steps\n02/03/2026;;0\n",
    ],
)
def test_metrics_read_the_same_however_they_were_saved(load, content):
    assert counts(load(content)) == (2, 0, 0)
    assert figures() == {"2026-03-02": {"steps": 0}, "2026-03-14": {"steps": 12345, "weight": 70.5}}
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
        b"2026-01-02,caf\xe9",
        b"2026-01-03,",
        b"2026-01-04,c, d",
    ]
    report = load(b"\n".join([b"date,text", *rows]))
    reasons = {problem["line"]: problem["reason"] for problem in report["problems"]}
    causes = {2: "does not exist", 3: "as a date", 5: "UTF-8", 6: "no text"}
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[line] for line, cause in causes.items())
    assert [content for _, content, _ in entries()] == ["never closed", "c, d"]


def test_a_decimal_comma_between_commas_is_not_taken_for_two_cells(load):
    report = load("date,weight,steps\n2026-01-01,70,5,900\n2026-01-02,71,oops\n2026-01-03,72,5")
    assert [problem["place"] for problem in report["problems"]] == ["a.csv, line 2", "a.csv, line 3, column steps"]
    assert figures() == {"2026-01-02": {"weight": 71}, "2026-01-03": {"steps": 5, "weight": 72}}


def test_rows_of_one_day_are_never_added_up(load):
    assert "mean" in load("date,steps\n2026-01-01,800\n2026-01-01,760\n")["warnings"][0]
    assert figures() == {"2026-01-01": {"steps": 780}}


def test_a_sheet_of_both_keeps_its_words_for_the_owner(guarded, load):
    load("id,date,mood,sleep,pressure,notes,place\n1,2026-01-01,4,7.5,120,Pear,Brno\n", "--unrestricted")
    assert entries() == [("2026-01-01T12:00", "Pear\n\nPlace: Brno", [])]
    assert figures() == {"2026-01-01": {"mood": 4, "my_pressure": 120, "sleep_hours": 7.5}}
    assert guarded.find("pear", secret=CODING) == []


def test_as_entries_keeps_numbers_in_the_text(load):
    load("date,mood,notes\n2026-01-01,4,Pear\n", "--as", "entries")
    assert (entries(), figures()) == ([("2026-01-01T12:00", "Pear\n\nMood: 4", [])], {})


def test_as_metrics_names_the_text_that_it_leaves_out(load):
    assert "notes" in load("date,mood,notes\n2026-01-01,4,Pear\n", "--as", "metrics")["warnings"][0]
    assert (entries(), figures()) == ([], {"2026-01-01": {"mood": 4}})


def test_a_number_may_have_its_unit_after_it(load):
    load("date,weight\n2026-01-01,70.5 kg\n2026-01-02,７１kg\n")
    assert figures() == {"2026-01-01": {"weight": 70.5}, "2026-01-02": {"weight": 71}}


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
    assert (entries(), figures()) == ([], {"2026-01-01": {"weight_kg": 70, "steps": 9000}})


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
