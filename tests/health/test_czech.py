import re

import pytest

from tests.health.support import ago, store
from tests.health.test_health_tool import dates


@pytest.fixture
def logged(diary, health):
    store(diary.home, {ago(n): {"sleep": {3: 300, 20: 240}.get(n, 450), "steps": 8000 + n} for n in range(40)})
    health(action="log_migraine", date="2026-01-02", severity=8, notes="silná migréna, poslední kapka")
    health(action="log_migraine", date="2026-02-10", until="2026-02-11", medication="Sumatriptan", notes="s aurou")
    health(action="log_migraine", date="2026-03-02", medication="ibuprofen", notes="po kávě")
    health(action="log_period", date="2026-02-14")
    for day, cups in (("2026-02-03", 3), ("2026-03-01", 1), ("2026-03-04", 0)):
        health(action="log", metric="káva", value=cups, date=day)
        health(action="log", metric="mood", value=cups + 1, date=day)


PAIRS = [
    ("last migraine", "poslední migréna", "2026-03-02"),
    ("when did I last have a migraine?", "Kdy jsem měla naposledy migrénu?", "2026-03-02"),
    ("my first migraine", "moje první migréna", "2026-01-02"),
    ("how many migraines in February", "kolik jsem měl v únoru migrén", "2026-02-10"),
    ("recent migraines", "migrény v poslední době", "2026-03-02"),
    ("migraines with aura", "migrény s aurou", "2026-02-10"),
    ("when did I last take a triptan", "kdy jsem si naposledy vzala triptan", "2026-02-10"),
    ("how many days with medication", "kolik dní jsem brala léky", "2026-03-02"),
    ("when was my last period", "kdy mi začala poslední menstruace", "2026-02-14"),
    ("worst sleep", "nejhorší spánek", str(ago(20))),
    ("when did I last sleep badly", "kdy jsem naposledy špatně spal", str(ago(3))),
    ("how did I sleep last week?", "Jak jsem spala minulý týden?", "2026-03-01"),
    ("how many steps in the past month", "kolik kroků za poslední měsíc", "2026-03-05"),
    ("when did I last have coffee", "kdy jsem naposledy pil kafe", "2026-03-01"),
    ("best mood", "nejlepší nálada", "2026-02-03"),
]


def unquoted(reply):
    return re.sub(r'"[^"]*"', "", reply)


def test_a_question_has_the_same_answer_in_czech(logged, health):
    for english, czech, first in PAIRS:
        reply = health(action="query", query=czech)
        assert dates(reply)[0] == first, czech
        assert unquoted(reply) == unquoted(health(action="query", query=english)), english


def test_last_night_is_the_one_that_ended_this_morning(health, cli):
    assert "Thursday 2026-03-05" in health(action="log", metric="sleep", value=400, date="last night")
    assert "Thursday 2026-03-05" in cli("health", "log", "sleep", 410, "--date", "včera v noci")
    assert "Wednesday 2026-03-04" in health(action="log", metric="wine", value=2, date="last night")
    for asked in ({"query": "jak jsem spal včera v noci"}, {"query": "sleep last night"}, {"date": "last night"}):
        assert "asleep 6h 50m" in health(action="query", **asked)
