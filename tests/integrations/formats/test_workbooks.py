from datetime import date, time, timedelta

from tests.support.diary_exports import warnings, written
from tests.support.importing import counts, exported, imported, refusal, zipped

DAY, NEXT, THIRD = (date(2025, 3, day) for day in (10, 11, 12))
STYLES = {date: 1, time: 2, timedelta: 3}


def cell(value):
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
    style = STYLES.get(type(value), 0)
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute)
    elif isinstance(value, date):
        value -= date(1899, 12, 30)
    return f'<c s="{style}"><v>{value / timedelta(1) if style else value}</v></c>'


def workbook(tmp_path, sheets, before="", after=""):
    """`before` and `after` are XML that stands around each sheet's rows."""
    formats = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 14, 20, 46))
    names = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="r{{}}" Type="{kind}/{{}}" Target="{{}}"/>'.format
    links = "".join(link(n, "worksheet", f"worksheets/{n}.xml") for n in range(len(sheets)))
    files = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": f"<Relationships>{link(0, 'officeDocument', 'xl/workbook.xml')}</Relationships>",
        "xl/styles.xml": f"<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>",
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for n, rows in enumerate(sheets.values()):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        files[f"xl/worksheets/{n}.xml"] = f"<worksheet>{before}<sheetData>{data}</sheetData>{after}</worksheet>"
    return zipped(tmp_path / "a.xlsx", files)


def figures():
    return {line["day"][8:]: line["values"] for line in exported("measured")}


def test_every_sheet_is_read_with_its_real_dates_times_and_lengths(tmp_path):
    sheets = {
        "Deník": [
            ["Můj deník"],
            ["Datum", "Čas", "Zápis", "Váha\n(kg)", "Spánek", "Běh", "Vzdálenost"],
            [DAY, time(7, 5), "Fazole,\ndéšť", "68,2", time(7, 30), timedelta(hours=25), 1.234],
        ],
        "Steps": [["Day", "Value"], [NEXT, 900]],
        "Habits": [["", DAY, NEXT, THIRD], ["Tea", 1, 2, 3]],
        "Legend": [["Mood", "Meaning"], [1, "bad"]],
    }
    path = workbook(tmp_path, sheets)
    assert "Legend" in warnings(imported(path))
    assert written() == [("2025-03-10T07:05", "Fazole,\ndéšť")]
    assert figures() == {
        "10": {"body_mass": 68.2, "sleep": 450, "běh": 1500, "distance": 1.234, "tea": 1},
        "11": {"steps": 900, "tea": 2},
        "12": {"tea": 3},
    }
    assert counts(imported(path, "--decimal-comma")) == (0, 4, 0)


def test_a_merged_date_belongs_to_each_of_its_rows(tmp_path):
    merged = '<mergeCells><mergeCell ref="A1:A2"/></mergeCells>'
    imported(workbook(tmp_path, {"List1": [[DAY, "Beans"], ["", "Rain"]]}, after=merged))
    assert written() == [("2025-03-10T12:00", "Beans"), ("2025-03-10T12:00", "Rain")]


def test_sheets_that_disagree_or_are_vast_are_refused(tmp_path):
    sheets = {name: [["Date", "Weight"], [DAY, kg]] for name, kg in (("Mine", 68), ("Theirs", 90))}
    assert "different values" in refusal("import", workbook(tmp_path, sheets))
    assert "over the limit" in refusal("import", workbook(tmp_path, sheets, '<dimension ref="A1:XFD1048576"/>'))
    assert figures() == {}


def test_merged_headers_months_as_sheets_and_tables_side_by_side_are_read(tmp_path):
    sheets = {
        "A": [
            ["Date", "Blood pressure", "", "Sleep", ""],
            ["", "Sys", "Dia", "Hours", "Quality"],
            [DAY, 120, 80, 7, 4],
        ],
        "März 2025": [["Tag", "Schritte"], [11, 900], ["Summe", 900]],
        "B": [["Date", "Tea", "", "Date", "Mood"], [THIRD, 1, "", date(2025, 3, 13), 2], ["", "", "", THIRD, 3]],
    }
    imported(workbook(tmp_path, sheets))
    assert figures() == {
        "10": {"blood_pressure_systolic": 120, "blood_pressure_diastolic": 80, "sleep": 420, "sleep_quality": 4},
        "11": {"steps": 900},
        "12": {"tea": 1, "mood": 3},
        "13": {"mood": 2},
    }
