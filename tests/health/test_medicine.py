import random
from collections import defaultdict
from contextlib import closing
from datetime import date, timedelta

import pytest

from diary.access.caller import OWNER
from diary.health import medicine_log, migraine_log, treatment_response
from diary.health.logs import days_from
from diary.store import sqlite3
from tests.health.support import TODAY, ago, log_id
from tests.health.test_migraines import table
from tests.support import configure, on_disk


@pytest.fixture
def take(health):
    def taken(medication, *days):
        return [health(action="log_dose", medication=medication, date=f"2026-02-{day:02}") for day in days]

    return taken


def february(cli):
    (month,) = cli.json("health", "medication", "--since", "2026-02-01", "--until", "2026-02-28")
    return month


def test_days_are_counted_by_drug_and_class_with_or_without_an_attack(health, cli, take):
    health(action="log_migraine", date="2026-02-01", medication="Sumatriptan, Ibuprofen")
    health(action="log_migraine", date="2026-02-02", medication="none")
    take("Imigran 50", 1, 3)
    take("Zomig", 3)
    take("topiramate", 4)
    health(action="log", metric="ibalgin", value=400, date="2026-02-05")
    health(action="log", metric="caffeine", value=200, date="2026-02-06")
    assert february(cli) == {
        "month": "2026-02",
        "days": 3,
        "by_drug": {"sumatriptan": 2, "ibuprofen": 2, "zolmitriptan": 1},
        "by_class": {"triptan": 2, "nsaid": 2},
        "overuse": [],
        "unclassed": [],
        "not_counted": [],
        "whole_month": True,
    }
    history = cli.json("migraine", "history", "--since", "2026-02-01")
    assert history["counts"] == {"attacks": 2, "migraine_days": 2, "medication_days": 3}
    doses = [(dose["medication"], dose["drug"]) for dose in history["attacks"][0]["doses"]]
    assert doses == [("Sumatriptan", "sumatriptan"), ("Ibuprofen", "ibuprofen"), ("Imigran 50", "sumatriptan")]
    assert "took Sumatriptan, Ibuprofen, Imigran 50 (log #3)" in health(action="query", date="2026-02-01")
    for words, days in (("triptan", 2), ("triptany", 2), ("Imigran", 2), ("Zomigu", 1), ("NSAIDs", 2), ("Relpax", 0)):
        assert health(action="query", query=words).startswith(f"{days} matching day"), words
    assert health(action="query", query="how many days with painkillers").startswith("3 medication days")
    assert health(action="medication") == cli("health", "medication").strip()


def test_a_dose_says_where_the_month_stands_from_two_days_before_a_limit(health, cli, take):
    replies = take("sumatriptan", *range(1, 10))
    assert ["limit" in reply for reply in replies] == [False] * 7 + [True] * 2
    assert replies[-1].endswith("In February 2026: triptan on 9 days. The ICHD-3 limit is 10 days a month.")
    assert february(cli)["overuse"] == []
    assert "triptan on 10 days" in cli("migraine", "log", "2026-02-10", "-m", "Maxalt")
    assert "triptan on 11 days" in health(action="log_migraine", date="2026-02-11", medication="Maxalt")
    assert "Logged for Wednesday 2026-02-11" in health(action="log_dose", id=11, medication="Zomig")
    assert february(cli)["overuse"] == ["triptan"]
    assert "limit" not in health(action="log_dose", medication="sumatriptan") + take("ibuprofen", 12)[0]


@pytest.mark.parametrize(
    ("first", "second", "days", "reached"),
    [("Advil", "Aleve", 15, "nsaid"), ("Advil", "Tylenol", 15, "non_opioid"), ("Advil", "Zomig", 10, "multiple")],
)
def test_drugs_reach_a_limit_together(cli, take, first, second, days, reached):
    take(first, *range(1, 7))
    take(second, *range(7, days))
    assert february(cli)["overuse"] == []
    assert f"on {days} days" in take(second, days)[0] and february(cli)["overuse"] == [reached]


def test_the_question_about_too_many_painkillers_gets_the_medication_days(health, take):
    assert health(action="query", query="am I taking too many painkillers").startswith("No acute medication")
    take("Excedrin", *range(1, 11))
    answer = health(action="medication")
    assert "A limit was reached in 1 month: 2026-02" in answer and "combination 10 (limit 10, reached)" in answer
    for question in (
        "Am I taking too many painkillers?",
        "do I use triptans too often",
        "medication overuse",
        "am I over the limit with pain killers",
        "Beru moc léků proti bolesti?",
        "neberu příliš mnoho prášků",
        "nadužívám analgetika?",
        "beru moc triptanů",
    ):
        assert health(action="query", query=question) == answer, question


def test_an_unknown_drug_is_unclassed_until_the_owner_classes_it(diary, health, cli, take):
    assert "Unclassed, so counted as other and toward no limit: zorblax" in take("Zorblax 20 mg", 1)[0]
    assert (february(cli)["by_class"], february(cli)["unclassed"]) == ({"other": 1}, ["zorblax"])
    classed = log_id(health(action="classify", medication="Zorblax", drugClass="Opioid"))
    assert "Unclassed" not in take("půl zorblaxu", 2)[0]
    assert (february(cli)["by_drug"], february(cli)["by_class"]) == ({"zorblax": 2}, {"opioid": 2})
    assert health(action="query", query="opioids").startswith("2 matching days")
    undo = log_id(cli("health", "classify", "zorblax", "preventive"))
    assert february(cli)["days"] == 0
    for log in (undo, classed):
        health(action="remove", id=log)
    assert february(cli)["by_class"] == {"other": 2}
    assert "Did you mean" in diary.refusal("health", action="classify", medication="x y", drugClass="tryptan")


def test_a_retry_doubles_no_dose_and_nothing_is_no_dose(diary, health, clock):
    first = health(action="log_dose", medication="ibuprofen 400")
    clock.advance(minutes=4)
    assert f"as log #{log_id(first)}, so nothing was added" in health(action="log_dose", medication="ibuprofen 400")
    assert health(action="log_dose", medication="ibuprofen 400", date="today 08:00").startswith("Logged")
    for bad, cause in (
        ({"medication": "none"}, "names no dose"),
        ({"medication": "Advil", "date": "2027-01-01"}, "future"),
    ):
        assert cause in diary.refusal("health", action="log_dose", **bad)


def test_one_dose_is_removed_and_the_rest_of_its_log_stays(diary, health, cli, take):
    attack = log_id(health(action="log_migraine", date="2026-02-01", severity=7, medication="Treximet a Paralen 500"))
    alone = log_id(take("Zomig", 1)[0])
    cli("health", "remove", attack, "-m", "sumatriptan")
    assert "severity 7/10; took naproxen, Paralen 500, Zomig" in health(action="query", date="2026-02-01")
    assert "Its doses: naproxen, paracetamol" in diary.refusal("health", action="remove", id=attack, medication="Zomig")
    health(action="remove", id=attack, medication="naproxen, paracetamol")
    assert february(cli)["by_drug"] == {"zolmitriptan": 1}
    health(action="remove", id=alone + 2)
    assert february(cli)["by_drug"] == {"zolmitriptan": 1, "naproxen": 1, "paracetamol": 1}
    health(action="remove", id=attack)
    assert "took Zomig" in health() and "Migraine" not in health()
    health(action="remove", id=alone, medication="zomig")
    assert health().startswith("No health data yet")


@pytest.mark.parametrize(
    "more",
    [
        {"action": "remove", "id": 1},
        {"action": "medication"},
        {"action": "medication", "by": "week"},
        {"action": "log_dose", "value": 2},
        {"action": "classify", "drugClass": "none such"},
    ],
)
def test_a_medication_past_the_limit_is_refused_and_never_cut(diary, cli, take, more):
    take("Zomig", 1)
    assert "limit of 200 characters" in diary.refusal("health", medication="Zomig 5 mg".ljust(200) + "x", **more)
    assert february(cli)["by_drug"] == {"zolmitriptan": 1}


def test_a_preventive_has_one_dose_at_a_time(diary, health, cli):
    def now():
        return health(action="query", query="what dose am I on").splitlines()[0]

    assert now().startswith("No preventive is logged")
    health(action="regimen", medication="Topamax 50 mg", date="2026-02-01")
    cli("health", "regimen", "topiramát 25 mg", "--date", "2026-01-01")
    assert now() == "Taking now: Topamax 50 mg since 2026-02-01."
    assert health(action="regimen", medication="topamax 50mg").startswith("Logged already")
    assert health(action="regimen", medication="topiramate") == health(action="regimen")
    for question in (
        "jakou dávku beru",
        "is the preventive working",
        "zabírá profylaxe?",
        "what am I taking?",
        "topiramate",
    ):
        assert health(action="query", query=question) == health(action="regimen"), question
    end = health(action="regimen", medication="topiramate", until="2026-02-20")
    assert now() == "No preventive is being taken now."
    assert "ended on 2026-02-20" in diary.refusal("health", action="regimen", medication="stop topiramate")
    health(action="remove", id=log_id(end))
    health(action="regimen", medication="stop topiramate", date="yesterday")
    health(action="regimen", medication="topiramate 100 mg")
    (found,) = cli.json("health", "regimen")
    assert [step["step"] for step in found["steps"]] == ["start", "dose", "end", "start"]
    assert found["current"] == "topiramate 100 mg"
    for bad, cause in (
        ({"medication": "propranolol", "until": "today"}, "has no start"),
        ({"medication": "propranolol and Ajovy"}, "one drug at a time"),
        ({"until": "today"}, "Name the drug"),
    ):
        assert cause in diary.refusal("health", action="regimen", **bad)


def test_a_dose_under_a_regimen_is_no_acute_day_unless_it_is_a_painkiller(health, cli, take):
    for drug in ("Vydura 75 mg", "Zorblax 5 mg", "naproxen 500 mg"):
        health(action="regimen", medication=drug, date="2026-02-10", until="2026-02-20")
        take(drug, 9, 10, 20, 21)
    assert february(cli)["by_drug"] == {"naproxen": 4, "rimegepant": 2, "zorblax": 2}


@pytest.fixture
def treated(health):
    """Eight migraine days in every 28 for 12 weeks, then two for 8 weeks on a preventive."""
    for day in [*range(139, 55, -7)]:
        health(action="log_migraine", date=str(ago(day)), until=str(ago(day - 1)), severity=8, medication="Imigran")
    for day in range(50, 0, -14):
        health(action="log_migraine", date=str(ago(day)), severity=4, medication="Sumatriptan, Ibuprofen", notes="mine")
    health(action="regimen", medication="topiramate 50 mg", date=str(ago(55)))


def test_migraine_days_are_compared_over_the_days_covered(treated, health, cli):
    def periods():
        (step,) = cli.json("health", "regimen")[0]["steps"]
        sides = (step["before"], step["after"])
        return [(side["migraine_days"], side["covered"], side["rate"] and side["rate"]["value"]) for side in sides]

    assert periods() == [(24, 84, 8), (4, 56, 2)]
    reply = health(action="regimen")
    assert "8.0 (4.9 to 12.1) migraine days per 28, from 24 migraine days in 84 days covered" in reply
    assert "Change: -6.0 (-10.3 to -1.8)." in reply
    cli("migraine", "mark", ago(139), "--until", ago(63))
    assert periods() == [(2, 7, None), (4, 56, 2)] and "a rate needs 14" in health(action="regimen")


def test_the_interval_of_a_change_holds_no_change_when_attacks_last_for_days():
    dice, days = random.Random(21), days_from(ago(167), TODAY)

    def misses():
        ill, tracked = False, {}
        for day in days:
            ill = tracked[day] = dice.random() < (0.55 if ill else 0.12)
        before, after = (treatment_response.period(tracked, days[at], days[at + 83]) for at in (0, 84))
        change = treatment_response.difference(after, before)
        return not change.low <= 0 <= change.high

    assert 0.01 < sum(misses() for _ in range(1000)) / 1000 < 0.08


def test_the_report_has_preventives_classes_and_peaks_as_text_and_as_a_page(treated, health, cli, folder):
    text = health(action="report")
    assert "2026-02: 2 attacks, 2 migraine days, 2 medication days; peak 4/10; triptan 2" in text
    assert "Days by drug: sumatriptan 16, ibuprofen 4." in text and "Taking now: topiramate 50 mg" in text
    assert "http://127.0.0.1:3000/app/health/report?months=6" in text and "mine" not in text
    assert cli("migraine", "report", "--text").strip() == text
    assert "topiramate" not in health(action="report", since="2025-11-01", until="2025-12-31")
    page = cli("migraine", "report", "-o", "-", "--months", 3)
    assert table(page, "classes") == [["Peak severity", *"84–"], ["Triptan (10)", *"320"], ["NSAID (15)", *"220"]]
    assert table(page, "preventives")[1][1:] == [
        "8.0 (4.9 to 12.1)",
        "2.0 (0.8 to 4.8)",
        "-6.0 (-10.3 to -1.8)",
        "84, 56",
    ]
    configure(folder, oAuthBaseUrl="https://diary.example.org/recall")
    assert health(action="report").endswith("https://diary.example.org/recall/app/health/report?months=6")


def test_imported_and_original_logs_are_read_the_same_way(original, cli, tmp_path):
    with closing(sqlite3.connect(original / "recall.db")) as conn, conn:
        conn.execute("INSERT INTO migraine_log VALUES ('2020-01-05', 5, 'Sumatriptan a Ibalgin', NULL, '2020-01-05')")
    (export := tmp_path / "buddy.csv").write_text(
        "#,Started,Lasted,Pain Level,Helpful Medication,Unhelpful Medication,Notes\n"
        '1,1/14/20 13:12,01h 00m,7,"Imigran, Excedrin",No medication,\n'
    )
    cli("import", export)
    (month,) = cli.json("health", "medication", "--since", "2020-01-01", "--until", "2020-01-31")
    assert month["by_class"] == {"triptan": 2, "nsaid": 1, "combination": 1}
    assert "took Sumatriptan a Ibalgin" in cli("health", "show", "2020-01-05")


def test_medicine_survives_an_export_and_is_erased_from_the_trash(health, cli, take, folder, tmp_path, monkeypatch):
    dose = log_id(take("zeppelinq, Advil, Zomig", 1)[0])
    health(action="remove", id=dose, medication="Advil")
    classed = log_id(health(action="classify", medication="zeppelinq", drugClass="ergot"))
    started = log_id(health(action="regimen", medication="xylophonq 5 mg", date="2026-01-01", until="2026-02-01"))
    for _ in range(2):
        health(action="log", metric="coffee", value=1, add=True)

    def seen():
        return february(cli), cli.json("health", "regimen"), cli.json("health", "show", "today")[0]["values"]

    before = seen()
    cli("export", tmp_path / "all.zip")
    for log in (dose, classed, started, started + 1):
        health(action="remove", id=log)
    cli("trash", "empty", "--yes")
    assert not [word for word in (b"zeppelinq", b"xylophonq") if word in on_disk(folder)]
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "imported"))
    cli("import", tmp_path / "all.zip")
    assert seen() == before and before[0]["by_class"] == {"ergot": 1, "triptan": 1}


# What may be typed, and what it is.
CABINET = {
    "Imigran 50 mg": [("sumatriptan", "triptan")],
    "půl sumatriptanu": [("sumatriptan", "triptan")],
    "Maxalt": [("rizatriptan", "triptan")],
    "2x Ibalgin 400": [("ibuprofen", "nsaid")],
    "Aleve 0,5 tbl": [("naproxen", "nsaid")],
    "Tylenol": [("paracetamol", "paracetamol")],
    "co-codamol 30/500": [("paracetamol/codeine", "combination")],
    "Tramal": [("tramadol", "opioid")],
    "Nurtec": [("rimegepant", "gepant")],
    "Zorblax": [("zorblax", "other")],
    "Topamax 25": [],
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_generated_year_agrees_with_an_independent_count(diary, health, cli, seed):
    dice, taken, ill = random.Random(seed), set(), set()
    weights = [dice.random() ** 3 for _ in CABINET]
    for day in days_from(date(2025, 1, 1), date(2025, 12, 30)):
        if dice.random() > 0.15 + day.month % 4 / 5:
            continue
        typed = dice.choices(list(CABINET), weights, k=dice.randint(1, 2))
        text, way = dice.choice([", ", " a ", " and ", "; "]).join(typed), dice.random()
        if way < 0.3:
            migraine_log.migraine(diary.home, OWNER, when=f"{day} 22:00", medication=text)
            ill.add(day)
            if way < 0.1:
                migraine_log.migraine(diary.home, OWNER, when=f"{day + timedelta(1)} 01:30", medication="Zomig")
                ill.add(day + timedelta(1))
                taken.add((day + timedelta(1), "zolmitriptan", "triptan"))
        else:
            logged = medicine_log.dose(diary.home, OWNER, text, str(day))
            if way > 0.9:
                medicine_log.remove_dose(diary.home, OWNER, logged.log.id, typed.pop())
        taken |= {(day, *drug) for name in typed for drug in CABINET[name]}

    span = ("--since", "2025-01-01", "--until", "2025-12-31")
    months = cli.json("health", "medication", *span)
    history = cli.json("migraine", "history", *span[:2], "--as-of", "2025-12-31")["months"]
    assert len(months) == 12 and any(month["overuse"] for month in months)
    for number, (month, counts) in enumerate(zip(months, history, strict=True), 1):
        drugs, classes = defaultdict(set), defaultdict(set)
        for day, drug, of in (dose for dose in taken if dose[0].month == number):
            drugs[drug].add(day)
            classes[of].add(day)
        assert month["by_drug"] == {drug: len(days) for drug, days in drugs.items()}
        assert month["by_class"] == {of: len(days) for of, days in classes.items()}
        assert month["days"] == counts["medication_days"] == len(set().union(*drugs.values()))
        assert counts["migraine_days"] == sum(day.month == number for day in ill)
        limits = {"triptan": 10, "combination": 10, "opioid": 10, "nsaid": 15, "paracetamol": 15}
        over = {of for of, limit in limits.items() if len(classes[of]) >= limit}
        if not over & {"nsaid", "paracetamol"} and len(classes["nsaid"] | classes["paracetamol"]) >= 15:
            over.add("non_opioid")
        mixed = classes["triptan"] | classes["combination"] | classes["opioid"]
        if not over and mixed and len(mixed | classes["nsaid"] | classes["paracetamol"]) >= 10:
            over.add("multiple")
        assert set(month["overuse"]) == over
    triptans = len({day for day, _, of in taken if of == "triptan"})
    assert health(action="query", query="triptan").startswith(f"{triptans} matching day")


def test_the_spreadsheet_has_only_what_was_taken_as_medication(health, cli, tmp_path):
    health(action="remove", id=log_id(health(action="log_dose", medication="Zomig, Advil")), medication="Zomig")
    health(action="regimen", medication="Ajovy 225 mg")
    health(action="classify", medication="Zorblax", drugClass="ergot")
    cli("export", tmp_path / "sheet", "--format", "csv")
    row = next(tmp_path.rglob("health.csv")).read_text().splitlines()[1]
    assert row.endswith('"Advil","Preventive from this day: Ajovy 225 mg"')
