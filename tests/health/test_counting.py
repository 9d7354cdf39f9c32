import pytest

from tests.health.support import ago, log_id, store
from tests.health.test_health_tool import dates

FEBRUARY = {"since": "2026-02-01", "until": "2026-02-28"}


@pytest.fixture
def ask(health, cli):
    """The reply about February, which must not depend on the door or on where the span is given."""

    def asked(words):
        reply = health(action="query", query=words, limit=50, **FEBRUARY)
        assert health(action="query", query=f"{words} in February", limit=50) == reply
        assert cli("health", "show", words, "in February", "-n", 50).strip() == reply
        return reply

    return asked


def test_a_drug_is_counted_by_the_days_of_its_doses(with_model, health, ask):
    for day in range(1, 10):
        health(action="log_migraine", date=f"2026-02-{day:02}", medication="Sumatriptan 50 mg")
    health(action="log_migraine", date="2026-02-09", medication="sumatriptan 100 mg")
    health(action="log_migraine", date="2026-02-11", until="2026-02-14", medication="Zomig, naproxen")
    health(action="log_migraine", date="2026-02-16", medication="amitriptyline", notes="no triptan today")
    health(action="remove", id=log_id(health(action="log_migraine", date="2026-02-18", medication="rizatriptan")))
    health(action="log", metric="eletriptan", value=1, date="2026-02-20")
    health(action="log", metric="eletriptan", value=0, date="2026-02-21")
    health(action="log_migraine", date="2026-03-01", medication="sumatriptan and aspirin")
    for words in ("triptan", "triptans", "how many days did I take a triptan for migraine"):
        reply = ask(words)
        assert reply.startswith("2026-02-01 to 2026-02-28: 11 matching days")
        assert [int(day[-2:]) for day in dates(reply)] == [20, 11, *range(9, 0, -1)]
    assert "not counted: amitriptyline; naproxen." in reply and "in notes, not counted: 2026-02-16." in reply
    for words, number in (("aspirin", 0), ("triptan and naproxen", 1), ("sumatriptan or naproxen", 10)):
        assert f": {number} matching day" in ask(words)
    assert ": 11 medication days" in ask("medication")
    whole = health(action="query", query="triptan")
    assert whole.startswith("12 matching days") and "Showing 7" in whole


def test_migraines_are_counted_as_attacks_and_as_days(health, ask):
    assert "has none of these days" in ask("migraines")
    health(action="log_migraine", date="2026-01-30", until="2026-02-01")
    assert "0 attacks, 1 migraine day" in ask("migraines")
    health(action="log_migraine", date="2026-02-10", until="2026-02-12", notes="aura")
    health(action="log_migraine", date="2026-02-20")
    assert "2 attacks, 5 migraine days" in ask("migraines") == ask("how many migraine attacks") == ask("migraine days")
    assert health(action="query", query="migraines").startswith("3 attacks, 7 migraine days")
    assert ": 1 matching day" in ask("migraines with aura")


def test_two_starts_of_one_period_count_once(health, ask):
    for day in ("2026-02-03", "2026-02-04"):
        health(action="log_period", date=day)
    assert ": 1 period started" in ask("periods")


def test_a_day_logged_as_0_is_not_a_day_with_it(diary, health, ask):
    for day, cups in (("2026-02-03", 2), ("2026-02-04", 0), ("2026-02-05", 1)):
        health(action="log", metric="coffee", value=cups, date=day)
    store(diary.home, {ago(10): {"weather_code": 61}, ago(11): {"weather_code": 0}}, "open_meteo")
    assert "3 days logged, 2 with it and 1 at 0" in ask("how many days with coffee")
    assert dates(ask("rain")) == [str(ago(10))]


def test_what_can_only_be_ranked_has_no_count(with_model, diary, health, ask, cli):
    health(action="log", metric="mood", value=2, date="2026-02-03", notes="quarrel with my sister")
    sum(diary.home.search.build())
    for reply in (ask("an argument in the family"), health(action="query", query="an argument in the family")):
        assert "closest days in meaning, and no count" in reply and "matching day" not in reply
        assert dates(reply) == ["2026-02-03"]
    cli.json("health", "show", "an argument in the family")
    assert "no count" in cli.stderr
