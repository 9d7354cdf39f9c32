from statistics import fmean

from tests.health.support import TODAY, ago, log_id, store, stored


def test_a_year_of_mood_is_one_short_reply(diary, health, cli):
    moods = {ago(n): 1 + n * n % 5 for n in range(365) if not 100 < n < 120}
    store(diary.home, {day: {"mood": mood, "sleep": 400, "steps": 100} for day, mood in moods.items()}, "daylio")
    weeks = health(action="query", query="mood", by="week")
    assert len(weeks) < 5_000 and len(weeks.splitlines()) == 1 + 53 and "2025-11-10: no data" in weeks
    months = health(action="query", query="mood", by="month", since="2025-01-01")
    mean = fmean(mood for day, mood in moods.items() if day.month == 2)
    assert f"2026-02: {round(mean, 2):g} (1 to 5; 28 days)" in months and "asleep" not in months
    for asked in ({"query": "nálada po měsících"}, {"query": "my mood by month"}, {"metric": "mood", "by": "month"}):
        assert health(action="query", since="2025-01-01", **asked) == months
    assert cli.json("health", "show", "mood", "--by", "month")[-2]["values"]["mood"]["mean"] == mean
    everything = health(action="query", by="month")
    assert "2026-03: asleep 6h 40m (5), steps 100 (4), mood 3 (5)" in everything and len(everything) < 5_000
    assert "day, week or month" in diary.refusal("health", action="query", query="mood", by="decade")


def test_attacks_and_doses_are_counted_by_month(health):
    health(action="log_migraine", date="2026-02-27", until="2026-03-01", medication="Zomig")
    assert health(action="query", query="mood", by="month").endswith("nothing is stored.")
    assert health(action="query", query="migraines", by="month").splitlines()[1:] == [
        "2026-02: 1 attack, 2 migraine days (2 days covered), 1 medication day",
        "2026-03: 0 attacks, 1 migraine day, 0 medication days",
    ]
    assert health(action="query", query="triptans", by="month").splitlines()[1:] == ["2026-02: 1", "2026-03: 0"]
    for question in ("how many days a month do I take triptans", "Kolik dní v měsíci beru triptany?"):
        assert health(action="query", query=question) == health(action="query", query="triptans", by="month")


def test_every_cup_counts_and_a_possible_retry_is_named(diary, health, cli, clock):
    first, second = (health(action="log", metric="coffee", value=1, add=True) for _ in range(2))
    assert "retry" not in first and "The day's total is 2." in second and "only a retry, remove log #2" in second
    clock.advance(minutes=11)
    assert cli("health", "log", "coffee", 0.5, "--add").endswith("The day's total is 2.5.\n")
    assert "That day still has Log #3: coffee 1.5" in health(action="remove", id=log_id(first))
    assert "coffee +0.5 (1.5 in all)" in health(action="query", date="today")
    health(action="log", metric="coffee", value=4)
    health(action="log", metric="coffee", add=True)
    assert stored(diary.home) == {"coffee": 5}


def test_adding_starts_from_a_trackers_figure_and_keeps_its_unit(diary, health):
    store(diary.home, {TODAY: {"sleep": 400}})
    assert "total is 7h 00m" in health(action="log", metric="sleep", value=20, add=True)
    assert "cannot be negative" in diary.refusal("health", action="log", metric="sleep", value=-500, add=True)
    assert stored(diary.home) == {"sleep": 420}
