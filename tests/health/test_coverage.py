from diary.access.caller import OWNER
from diary.health.migraine import forecast
from tests.health.support import TODAY, ago
from tests.health.test_migraines import table


def covered(cli):
    return {month["month"]: month["days_known"] for month in cli.json("migraine", "history")["months"]}


def log(health, *days):
    return [health(action="log_migraine", date=day) for day in days]


def test_a_remembered_attack_makes_no_months_free_of_migraine(diary, health, cli):
    remembered, prompt = log(health, "2025-10-10", "2026-02-27")
    assert "not covered" in remembered and "not covered" not in prompt
    months = table(cli("migraine", "report", "-o", "-"), "months")
    assert (months[1][1:], months[4][1:]) == ([*"1–––10"], [*"100025"])
    assert "2025-12: migraines not tracked" in health(action="report")
    assert "has none of these days" in health(action="query", query="migraines in December")
    assert forecast.outlook(diary.home, OWNER, TODAY).days_known == 7
    health(action="regimen", medication="Ajovy", date="2025-11-01")
    (step,) = cli.json("health", "regimen")[0]["steps"]
    assert (step["before"]["covered"], step["after"]["covered"]) == (0, 7)


def test_remembered_attacks_alone_raise_no_forecast(diary, health):
    log(health, "2025-03-01", "2025-05-01", "2025-07-01", "2025-09-01", "2025-11-01")
    assert forecast.outlook(diary.home, OWNER, TODAY).base_rate < 0.1


def test_coverage_goes_on_from_the_day_that_logging_began(health, cli, clock):
    log(health, "2025-10-10")
    clock.advance(days=200)
    assert sum(covered(cli).values()) == 1 + 201


def test_a_diary_that_is_copied_in_counts_without_a_stray_memory_before_it(health, cli):
    log(health, "2025-09-01", "2025-11-10", "2025-12-01", "2026-01-10")
    assert list(covered(cli).values()) == [1, 0, 21, 31, 31, 28, 5]


def test_a_diary_that_fell_silent_ends_with_its_last_attack(health, cli):
    log(health, "2025-06-01", "2025-06-20", "2025-07-10")
    assert sum(covered(cli).values()) == 40 + 1
    cli("migraine", "mark", "2025-07-11", "--free")
    assert sum(covered(cli).values()) == (TODAY - ago(277)).days + 1


def test_an_imported_history_counts_however_sparse_but_not_the_years_after_it(cli, tmp_path):
    (export := tmp_path / "buddy.csv").write_text(
        "#,Started,Lasted,Pain Level,Helpful Medication,Notes\n1,1/14/23 13:12,,7,,\n2,8/20/23 10:00,,5,,\n"
    )
    cli("import", export)
    months = covered(cli)
    assert (months["2023-05"], months["2023-08"], months["2024-05"]) == (31, 20, 0)
