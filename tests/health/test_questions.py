"""Questions with a number, a negation or a superlative, in both languages."""

import re

import pytest

from tests.health.support import ago, store
from tests.health.test_health_tool import dates


@pytest.fixture
def ask(diary, health):
    """Twenty nights of 7h 01m to 7h 20m, but for a short and a long one, and four attacks."""
    figures = {ago(n): {"sleep": 420 + n, "steps": 7000 + 20 * n, "resting_hr": 50 + n} for n in range(1, 21)}
    figures[ago(9)]["sleep"], figures[ago(15)]["sleep"], figures[ago(12)]["steps"] = 250, 560, 12_000
    figures[ago(20)]["steps"] = 19_000
    store(diary.home, figures)
    health(action="log_migraine", date="2026-01-10", severity=9, medication="Ibalgin 400", notes="aura")
    health(action="log_migraine", date="2026-02-01", until="2026-02-03", severity=4, medication="ibuprofen 600 mg")
    health(action="log_migraine", date="2026-02-14", severity=7, notes="bez aury")
    health(action="log_migraine", date="2026-02-28", until="2026-03-01", severity=3)
    for day in ("2026-01-20", "2026-02-17"):
        health(action="log_period", date=day)
    for n in range(1, 7):
        health(action="log", metric="coffee", value=n % 3, date=str(ago(n)), notes="no headache")
        health(action="log", metric="weight", value=70 + n, date=str(ago(n)))
        health(action="log", metric="mood", value=min(n, 5), date=str(ago(n)))
    return lambda words: health(action="query", query=words)


COUNTED = {
    "19 days with sleep of more than 7h 00m, of 20": "slept more than 7 hours|kolik dní jsem spala víc než 7 hodin",
    "0 days with sleep of less than 4h 00m": "when did I sleep less than 4 hours|kdy jsem spala méně než 4 hodiny",
    "1 day with sleep of more than 7h 30m": "sleep over 7.5 hours|spánek nad 7,5 h|spala přes sedm a půl hodiny",
    "11 days with sleep of at least 7h 10m": "slept at least 7h 10m|sleep 7:10 or more|spánek aspoň 430 minut",
    "1 day with sleep of at most 7h 00m": "I didn't sleep more than 7 hours|spala nejvýše 7 hodin",
    "1 day with sleep of less than 5h 00m": "sleep < 5|nespala jsem ani 5 hodin",
    "1 day with sleep of at least 4h 00m and at most 5h": "sleep between 4 and 5 hours|spala mezi 4 a 5 hodinami",
    "10 days with steps of more than 7,200": "how many days did I walk more than 7200 steps|víc kroků než 7 200",
    "2 days with steps of at least 10,000": "10k+ steps|did I hit 10,000 steps|aspoň 10 tisíc kroků",
    "2 days with resting heart rate of more than 68 bpm": "resting heart rate above 68 bpm|klidový tep nad 68",
    "2 days with weight of more than 74,": "weight over 74 kg|vážila jsem víc než 74 kg",
    "2 days with coffee of exactly 0, of 6": "days without coffee|kolik dní jsem nepila kafe",
    "2 attacks with a severity of at least 7/10": "severe migraines|silné migrény|migraines of 7/10 or more",
    "2 days with mood of less than 3": "mood worse than 3|nálada horší než 3|horší nálada než 3",
    "3 days with mood of more than 3": "mood better than 3|nálada lepší než 3",
    "3 days with mood of at most 3": "mood 3 or worse|nálada 3 a horší|mood no better than 3|mood not better than 3",
    "3 days with mood of at least 4": "mood 4 or better|nálada 4 nebo lepší|mood ≥ 4",
    "1 day with mood of exactly 3": "mood 3|how many days was my mood 3|kolikrát jsem měla náladu 3",
    "2 attacks with a severity of more than 6/10": "migraines worse than 6|migrény horší než 6",
    "2 days with steps of more than 10,000": "přes 10.000 kroků|over 10,000 steps|přes 10 000 kroků",
    "4 days with weight of more than 72.5,": "weight over 72.500 kg|váha nad 72,500 kg",
    "The one before the last began on Saturday 2026-02-14, 19 days ago": "second to last migraine|předposlední migréna|"
    "the migraine before last|penultimate migraine|how long since my second-last migraine",
    "The one before the last began on Tuesday 2026-01-20": "second to last period|předposlední menstruace",
    "1 attack with a length of more than 2 days": "migraines longer than 2 days|migrény delší než 2 dny",
    "23 days with no migraine, of 28": "migraine-free days in February|kolik dní jsem v únoru neměla migrénu",
    "1 matching day, with a dose of ibuprofen logged as 400": "ibuprofen 400 mg|kolikrát jsem si vzala Ibalgin 400",
    "2026-02: 15\n2026-03: 4": "sleep over 7 hours by month|spánek přes 7 hodin po měsících",
    "was Sunday 2026-03-01, 4 days ago": "when did I last have a headache|kdy mě naposledy bolela hlava|"
    "how long since my last migraine|jak dlouho jsem neměla migrénu|how long have I been migraine-free|"
    "kolik dní od poslední migrény|how bad was my last migraine|jak silná byla poslední migréna",
    "Next start: about 2026-03-1": "when is my next period|kdy mám příští menstruaci|kdy to mám dostat|"
    "is my period late|which day of my cycle is it|kdy budu mít ovulaci|days until my period|kolik dní do menstruace",
    "Nothing is stored by which to count days with distance": "walked more than 5 km|ušla jsem přes 5 km",
    'This takes no account of "wine"': "bad sleep after wine|sleep under 6 hours after wine",
    "1 matching day": "migraines with aura|migrény s aurou",
    "2 periods started": "what day did my period start",
    "2026-01-01 to 2026-12-31: 4 attacks": "migraines 2026",
}
LISTED = {
    "last three migraines|poslední tři migrény": ["2026-02-28", "2026-02-14", "2026-02-01"],
    "second to last migraine|předposlední migréna": ["2026-02-28", "2026-02-14"],
    "worst migraine|nejhorší migréna|my worst headache": ["2026-01-10", "2026-02-14", "2026-02-01", "2026-02-28"],
    "2 longest migraines|dvě nejdelší migrény": ["2026-02-01", "2026-02-28"],
    "last severe migraine|poslední silná migréna": ["2026-02-14", "2026-01-10"],
    "2 worst nights|dvě nejhorší noci": [str(ago(9)), str(ago(1))],
    "top 2 days by steps": [str(ago(20)), str(ago(12))],
}
NOT_UNDERSTOOD = {
    "when did I sleep 8 hours": "8",
    "sleep over 5 kg": "5",
    "weight under 157 lbs": "157",
    "more than 3 migraines": "3",
    "migraines on more than 2 days": "2",
    "more than 3 bad nights": "3",
    "víc než tři migrény": "tři",
    "migraine after less than 6 hours of sleep": "6",
    "migraines without aura": "without",
    "migréna bez léků po měsících": "bez",
    "kdy jsem si nevzala ibuprofen": "nevzala",
    "days I didn't take ibuprofen": "didn't",
    "2 triptans": "2",
    "coffee worse than 2": "2",
    "mood happier than 3": "3",
    "mood 3 or so": "3",
    "mood 3 at best": "3",
    "mood roughly 3": "3",
    "nálada do 3": "3",
    "nálada veselejší než 3": "3",
    "migraines of 7/10 or so": "7/10",
    "ibuprofen 400 or stronger": "400",
    "ibuprofen stronger than 400 mg": "400",
}


def test_a_count_says_which_condition_it_used(ask):
    for said, questions in COUNTED.items():
        for question in questions.split("|"):
            assert re.search(rf"(?<![0-9]){re.escape(said)}", ask(question)), question


def test_days_are_listed_in_the_order_asked_for(ask):
    for questions, days in LISTED.items():
        for question in questions.split("|"):
            assert dates(ask(question)) == days, question


def test_the_highest_day_is_first_though_it_has_no_baseline(ask):
    for question in ("most steps", "kdy jsem ušla nejvíc kroků"):
        assert dates(ask(question))[0] == str(ago(20))


def test_nothing_is_counted_if_a_number_or_a_negation_is_not_understood(ask):
    for question, word in NOT_UNDERSTOOD.items():
        assert ask(question).startswith(f'Not understood here: "{word}". So nothing was counted.'), question
    for question in ("sleep over " + "9" * 400, "steps over 1" + ",000" * 200, "bez 1 " * 1600):
        assert ask(question).startswith("Not understood")


def test_a_migraine_during_a_period_need_not_be_on_its_first_day(ask, health):
    health(action="log_migraine", date="2026-02-19")
    assert dates(ask("migraines during my period")) == dates(ask("migréna při menstruaci")) == ["2026-02-19"]


def test_a_reply_quotes_only_what_was_typed(ask):
    for question in ("hrozná migréna na chatě", "příští migréna", "bolesti hlavy", "Ibalgin", "špatný spánek po víně"):
        assert all(quote in question for quote in re.findall(r'"([^"]+)"', ask(question))), question
    assert '"Migrény" and "aurou"' in ask("Migrény s aurou")


def test_a_time_that_is_left_out_is_not_the_one_counted(diary):
    for question in (
        "migrény kromě prosince|migrény mimo prosinec|migrény, ale ne v prosinci|migraines not in December|"
        "migraines except for last month|migraines outside December|sleep under 6 hours excluding yesterday|"
        "migraines that weren't in 2025|migraines in 2025 except December|migrény letos kromě února|"
        "migraines except 2025|migrény až na prosinec"
    ).split("|"):
        assert "time" in diary.refusal("health", action="query", query=question), question


def test_separate_times_are_not_counted_with_the_days_between(diary):
    question = "migraines in September and November"
    for tool, action in (("health", "query"), ("diary_search", "count")):
        assert "without 2025-10-01 to 2025-10-31" in diary.refusal(tool, action=action, query=question)
